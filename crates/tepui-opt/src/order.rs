//! The order of passes in the standard pipelines, and the reasons for it.

use crate::catalog::PassKind::{self, *};

/// Front ends keep everything in variables, where no other pass can see it.
pub(crate) const PROMOTE: &[PassKind] = &[SplitVars, VarsToSsa];

/// What `simplify` cannot do by looking at one instruction. It repeats, with `simplify` in between.
/// An edge that goes leaves phis of one value, and indices that are constant.
pub(crate) const TIDY: &[PassKind] = &[DeadCf, RemovePhis, SplitVars, VarsToSsa];

/// What takes a view of the whole function, and seldom finds anything that the clean-up has left.
pub(crate) const SEE_THROUGH: &[PassKind] = &[Sccp, Dce];

/// Once calls are gone, a private variable mostly has one user.
pub(crate) const GATHER: &[PassKind] = &[Inline, PrivateToLocal];

/// For the calls and global variables that are left after the first clean-up. Summaries come last,
/// when callees do least.
pub(crate) const ACROSS_FUNCTIONS: &[PassKind] = &[OptimizeCalls, UnreadVars, SummarizeCalls];

/// Ranges are dear to ask for, and copies of a loop have none that the loop had not.
pub(crate) const KNOW: &[PassKind] = &[KnownValues, Simplify];

/// What improves code that is already simple.
pub(crate) const IMPROVE: &[PassKind] = &[
    // A variable that goes as a whole need not be followed store by store.
    ConstTables,
    CopyAggregates,
    // A store may be dead once its loads are served.
    ForwardStores,
    DeadStores,
    Accumulators,
    // What arms know and share is out of the way before they are priced.
    KnownConditions,
    MergeArms,
    MergeIfs,
    // Selects empty the inner ifs, and so let the outer ones be flattened.
    IfToSelect,
    FlattenIfs,
    DeadComponents,
];

/// A dead loop is not worth unrolling.
pub(crate) const REMOVE_LOOPS: &[PassKind] = &[DeadLoops, Unroll];

/// Puts each op where it runs least often. Earlier, that would only undo what unrolling is about to fold.
pub(crate) const PLACE: &[PassKind] = &[
    // Regrouping finds what can leave a loop, and a counter needs its stride outside.
    Reassociate,
    Licm,
    ReduceStrength,
    MergeLoads,
    // What has come from different places may be the same, and has left blocks empty.
    Simplify,
    DeadCf,
    Sink,
    KeepBranches,
];

/// Wide loads and fused ops hide things from other passes, and any pass may leave a global unused.
pub(crate) const FINISH: &[PassKind] =
    &[Combine, Simplify, MergeArms, ShareParts, WidePhis, DeadGlobals];
