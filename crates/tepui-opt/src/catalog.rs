//! Every pass, with its name for the command line.

macro_rules! passes {
    ($($kind:ident = $name:literal: $summary:literal;)*) => {
        /// One of the optimizer's passes. [`crate::sequence`] makes a pipeline of them.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum PassKind {
            $(#[doc = $summary] $kind,)*
        }

        pub(crate) const PASSES: &[(PassKind, &str, &str)] = &[$((PassKind::$kind, $name, $summary)),*];
    };
}

passes! {
    Inline = "inline":
        "Replaces calls with the callee's code, leaves first and within a budget";
    OptimizeCalls = "optimize-calls":
        "Propagates constant arguments and results, and removes unused ones";
    MergeReturns = "merge-returns":
        "Leaves each function with one return, at its end";
    SummarizeCalls = "summarize-calls":
        "Records what each call may read, write and do, for other passes to use";
    SplitVars = "split-vars":
        "Gives each member of a local struct or array a variable of its own";
    VarsToSsa = "vars-to-ssa":
        "Turns local variables into SSA values";
    PrivateToLocal = "private-to-local":
        "Turns private variables into local ones";
    ConstTables = "const-tables":
        "Initializes variables that only ever hold one constant, and folds loads from them";
    CopyAggregates = "copy-aggregates":
        "Reads from the source instead of from a local copy of it";
    ForwardStores = "forward-stores":
        "Replaces loads with the values last stored or loaded";
    DeadStores = "dead-stores":
        "Removes stores that are overwritten, never read or change nothing";
    Accumulators = "accumulators": "Keeps in a local variable what a loop reads and writes at one address";
    UnreadVars =  "unread-vars":
        "Removes the stores to private and workgroup variables that nothing reads";
    MergeLoads = "merge-loads":
        "Loads an input vector or a block of uniforms once instead of part by part";
    WidePhis = "wide-phis": "Replaces the phis that have more edges than SPIR-V can hold with variables";
    Simplify = "simplify":
        "Folds constants, applies algebraic rules, shortens chains and numbers values";
    KnownValues = "known-values":
        "Applies the rules that follow from ranges, known bits and the classes of floats";
    Sccp = "sccp":
        "Finds the constants that flow around loops and past branches never taken";
    Reassociate = "reassociate": "Regroups integer sums and products, so that what varies least is combined first";
    DeadComponents =  "dead-components":
        "Removes what computes only components and members that nothing reads";
    ShareParts = "share-parts": "Names a part of a value, or computes one of an address, once where several branches each do so";
    Combine =  "combine":
        "Fuses multiplies and adds, rebuilds vector ops, and fits loads to what is read";
    Dce = "dce":
        "Removes instructions that nothing observable depends on";
    RemovePhis = "remove-phis":
        "Removes phis, and cycles of phis, that stand for one value";
    DeadCf = "dead-cf":
        "Removes branches that decide nothing, unreachable code and needless jumps";
    FlattenIfs = "flatten-ifs":
        "Joins an if with the one that is all it holds";
    IfToSelect = "if-to-select":
        "Turns small ifs and switches into selects";
    KnownConditions = "known-conditions":
        "Replaces values that are known from the branches taken";
    MergeIfs = "merge-ifs":
        "Joins consecutive ifs that go the same way or leave the same way";
    MergeArms = "merge-arms":
        "Moves what all arms of a branch do to before or after it";
    Sink = "sink": "Moves what only one branch needs into that branch";
    KeepBranches = "keep-branches": "Asks the driver not to flatten a uniform branch around an integer division";
    Lcssa =   "lcssa":
        "Sends every value that leaves a loop through a phi after it";
    LcssaVariants = "lcssa-variants":
        "As lcssa, but leaves open the values that are the same on every trip";
    Unroll = "unroll":
        "Replaces loops with copies of their bodies, where that is asked for or pays";
    Licm = "licm":
        "Moves what is the same on every trip out of loops";
    ReduceStrength = "reduce-strength": "Turns a multiple of a loop's counter into a counter of its own";
    DeadLoops =  "dead-loops":
        "Removes loops that have no effect and give no value";
    Specialize = "specialize":
        "Fixes specialization constants or sets their defaults, and folds what follows";
    DeadGlobals = "dead-globals":
        "Removes the functions, variables, types and constants that nothing needs";
    DeadConstants = "dead-constants":
        "Removes only the constants that nothing needs";
    DeadFunctions = "dead-functions":
        "Removes only the functions that nothing needs";
    DeadVariables = "dead-variables":
        "Removes only the global variables that no code uses and no interface lists";
    DeadInterface = "dead-interface":
        "Takes the variables that an entry point does not use, outputs too, off its interface";
    DeadMembers = "dead-members":
        "Removes the members of uniform and push constant blocks that nothing reads";
    Legalize = "legalize":
        "Traces the handles that HLSL keeps in variables and parameters to their globals";
    TraceInputs = "trace-inputs": "Points each InterpolateAt at the input that it was given a copy of";
    FlattenArrays = "flatten-arrays": "Gives each array of arrays of resources one dimension";
    StripDebug = "strip-debug":
        "Removes names, source text, lines and debug records";
    StripNonsemantic = "strip-nonsemantic":
        "Removes the non-semantic instruction sets, and HLSL's reflection decorations";
}

impl PassKind {
    /// The pass called `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        passes().find(|kind| kind.name() == name)
    }

    /// The name.
    pub fn name(self) -> &'static str {
        PASSES[self as usize].1
    }

    /// What the pass does, in a line.
    pub fn summary(self) -> &'static str {
        PASSES[self as usize].2
    }
}

/// Every pass.
pub fn passes() -> impl Iterator<Item = PassKind> {
    PASSES.iter().map(|row| row.0)
}
