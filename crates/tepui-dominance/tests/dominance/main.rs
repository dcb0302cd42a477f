//! Dominance against petgraph and the definitions, and SSA construction against walks of the code.

mod functions;
mod graphs;
mod ssa;
