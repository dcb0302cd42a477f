//! What becomes of those of spirv-opt's flags that clap does not know. A test holds the command to
//! the table in `docs/spirv-opt.md`, and that table to `spirv-opt --help`.

use Treatment::{Passes, Refused, Spelled};

#[derive(Clone, Copy)]
pub(super) enum Treatment {
    /// It stands for these flags of ours.
    Spelled(&'static str),
    /// It runs these passes. It counts as a choice of passes even if there are none.
    Passes(&'static str),
    /// It is an error, for this reason.
    Refused(&'static str),
}

/// What becomes of the flag called `name`, and whether `=NUMBER` may follow it.
pub(super) fn look_up(name: &str) -> Option<(Treatment, bool)> {
    let treatment = match name {
        "-O0" => Spelled("--level=none"),
        "-O" => Spelled("--level=speed"),
        "-Os" => Spelled("--level=size"),
        "--print-all" => Spelled("--print-after=all"),
        "--time-report" => Spelled("--stats"),
        "--validate-after-all" => Spelled("--verify-each"),
        "--inline-entry-points-exhaustive" => Spelled("--passes=inline --inline=all"),
        // These relax checks that we never make.
        "--before-hlsl-legalization"
        | "--relax-block-layout"
        | "--relax-logical-pointer"
        | "--relax-struct-store"
        | "--scalar-block-layout"
        | "--skip-block-layout"
        | "--workgroup-scalar-block-layout" => Spelled(""),
        _ => passes_of(name).map(Passes).or_else(|| refusal_of(name).map(Refused))?,
    };
    Some((treatment, matches!(name, "--scalar-replacement" | "--reduce-load-size")))
}

fn passes_of(name: &str) -> Option<&'static str> {
    Some(match name.strip_prefix("--")? {
        "legalize-hlsl" | "interpolate-fixup" | "legalize-multidim-array" => "legalize",
        "strip-debug" => "strip-debug",
        "strip-nonsemantic" | "strip-reflect" => "strip-nonsemantic",
        "inline-entry-points-opaque" => "inline",
        "merge-return" => "merge-returns",
        "private-to-local" => "private-to-local",
        "scalar-replacement" => "split-vars",
        "ssa-rewrite"
        | "convert-local-access-chains"
        | "eliminate-local-multi-store"
        | "eliminate-local-single-block"
        | "eliminate-local-single-store" => "vars-to-ssa",
        "copy-propagate-arrays" => "copy-aggregates",
        "reduce-load-size" => "combine",
        "ccp" => "sccp",
        "simplify-instructions"
        | "combine-access-chains"
        | "eliminate-insert-extract"
        | "local-redundancy-elimination"
        | "redundancy-elimination" => "simplify",
        "eliminate-dead-inserts" | "vector-dce" => "dead-components",
        "eliminate-dead-branches" | "cfg-cleanup" | "merge-blocks" => "dead-cf",
        "if-conversion" => "if-to-select",
        "loop-invariant-code-motion" => "licm",
        "loop-unroll" => "unroll",
        "eliminate-dead-code-aggressive" => {
            "unread-vars,dead-stores,dce,dead-loops,dead-cf,dead-globals"
        }
        "eliminate-dead-const" => "dead-constants",
        "eliminate-dead-functions" => "dead-functions",
        "eliminate-dead-variables" => "dead-variables",
        "eliminate-dead-members" => "dead-members",
        "remove-unused-interface-variables" => "dead-interface",
        "fold-spec-const-op-composite" => "specialize",
        // Reading and writing leave nothing for these to do.
        "compact-ids"
        | "fix-opextinst-opcodes"
        | "fix-storage-class"
        | "flatten-decorations"
        | "remove-duplicates"
        | "unify-const"
        | "wrap-opkill" => "",
        _ => return None,
    })
}

fn refusal_of(name: &str) -> Option<&'static str> {
    Some(match name.strip_prefix("--")? {
        "loop-fission"
        | "loop-fusion"
        | "loop-peeling"
        | "loop-peeling-threshold"
        | "loop-unswitch" => "tepui has no such pass on loops",
        "loop-unroll-partial" => "`--unroll-factor` does this, but to the loops without a hint",
        "code-sink" | "strength-reduction" => "tepui leaves this to the driver",
        "canonicalize-ids" => "ids are always numbered in order of first mention",
        "convert-to-sampled-image"
        | "descriptor-scalar-replacement"
        | "descriptor-array-scalar-replacement"
        | "descriptor-composite-scalar-replacement"
        | "replace-desc-array-access-using-var-index"
        | "resolve-binding-conflicts"
        | "split-combined-image-sampler"
        | "switch-descriptorset" => "tepui does not split, join or renumber descriptors",
        "eliminate-dead-input-components" | "struct-packing" => {
            "tepui does not change the types of inputs or the offsets of members"
        }
        "convert-relaxed-to-half" | "relax-float-ops" => "tepui never lowers precision",
        "graphics-robust-access" => "tepui does not add bounds checks",
        "amd-ext-to-khr"
        | "modify-maximal-reconvergence"
        | "remove-dont-inline"
        | "spread-volatile-semantics"
        | "trim-capabilities"
        | "upgrade-memory-model" => {
            "tepui keeps a module's capabilities, modes, hints and memory model"
        }
        "fix-func-call-param" | "replace-invalid-opcode" | "workaround-1209" => {
            "tepui has no such workaround"
        }
        _ => return None,
    })
}
