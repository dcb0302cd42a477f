//! Every flag. A test holds this table to the one in `docs/spirv-opt.md`, and that to
//! `spirv-opt --help`.

use tepui::opt::{InlineMode, PassKind as Pass};
use tepui::pass::{FunctionPass, Pipeline};
use tepui::{Level, adapt};

use self::Action::{Command, File, Run, Set};
use crate::environment::Environment;
use crate::flags::{Flags, Step};
use crate::values::{self, Parsed, number};

/// One flag.
#[derive(Debug)]
pub struct Flag {
    name: &'static str,
    pub(crate) value: Value,
    group: Group,
    pub(crate) action: Action,
    help: &'static str,
}

/// Where a flag stands in the help.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    /// It chooses passes.
    Passes,
    /// It tunes inlining or unrolling.
    CallsAndLoops,
    /// It is about constants or floats.
    Values,
    /// It keeps globals.
    WhatStays,
    /// It sets or lifts a limit.
    Limits,
    /// It is there because spirv-opt has it.
    SpirvOpt,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Value {
    None,
    /// A number may follow after `=`.
    Number,
    /// This follows after `=`, or as the next word.
    Required(&'static str),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Action {
    /// It runs these passes, and counts as a choice of passes even if there are none.
    Run(&'static [Pass]),
    Set(fn(&mut Flags, &str) -> Parsed),
    /// It stands for this flag of the command.
    Command(&'static str),
    /// It names a file of flags.
    File,
}

impl Flag {
    /// The name, with its dashes.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What the value stands for, if it needs one.
    pub fn value_name(&self) -> Option<&'static str> {
        if let Value::Required(name) = self.value { Some(name) } else { None }
    }

    /// Where it stands in the help.
    pub fn group(&self) -> Group {
        self.group
    }

    /// What it does, in a line.
    pub fn help(&self) -> &'static str {
        self.help
    }
}

const fn flag(
    name: &'static str,
    value: Value,
    group: Group,
    action: Action,
    help: &'static str,
) -> Flag {
    Flag { name, value, group, action, help }
}

/// Every flag.
#[rustfmt::skip]
pub static FLAGS: &[Flag] = &[
    flag("--level", Value::Required("LEVEL"), Group::Passes, Set(|it, text| level(it, values::level(text)?)),
        "Run the standard pipeline: none, speed or size; -O0, -O and -Os are short for these"),
    flag("--passes", Value::Required("A,B,C"), Group::Passes, Set(named_passes),
        "Run these passes, once each; levels, passes and spirv-opt's flags run in the order given"),
    flag("--inline", Value::Required("WHICH"), Group::CallsAndLoops, Set(|it, text| put(&mut it.options.inline.mode, values::inline_mode(text)?)),
        "Which calls to inline: auto, those that fit the budget; none, only those that must go; or all"),
    flag("--inline-budget", Value::Required("N"), Group::CallsAndLoops, Set(|it, text| put(&mut it.options.inline.budget, Some(number(text)?))),
        "How many instructions inlining may add"),
    flag("--max-unroll-iterations", Value::Required("N"), Group::CallsAndLoops, Set(|it, text| put(&mut it.options.unroll.max_iterations, number(text)?)),
        "The most trips that a loop without a hint may have to be unrolled; 0 for any number"),
    flag("--unroll-budget", Value::Required("N"), Group::CallsAndLoops, Set(|it, text| put(&mut it.options.unroll.budget, number(text)?)),
        "How many instructions unrolling may grow a function to, whatever the hints say"),
    flag("--unroll-factor", Value::Required("N"), Group::CallsAndLoops, Set(|it, text| put(&mut it.options.unroll.partial_factor, number(text)?)),
        "Give innermost loops that stay this many copies of their body"),
    flag("--spec", Value::Required("ID=VALUE"), Group::Values, Set(spec),
        "Fix the specialization constant with this id"),
    flag("--set-spec-const-default-value", Value::Required("ID:VALUE..."), Group::Values, Set(defaults),
        "Give specialization constants new defaults, and leave them open"),
    flag("--freeze-spec-const", Value::None, Group::Values, Set(freeze),
        "Fix all other specialization constants at their defaults"),
    flag("--strict-float", Value::None, Group::Values, Set(|it, _| put(&mut it.options.values.strict_float, true)),
        "Leave out the rewrites that Vulkan allows but that may change a float's bits"),
    flag("--unlinked", Value::None, Group::WhatStays, Set(|it, _| put(&mut it.options.globals.unlinked, true)),
        "Keep all functions and globals, since another module may use them"),
    flag("--preserve-bindings", Value::None, Group::WhatStays, Set(|it, _| put(&mut it.options.globals.preserve_bindings, true)),
        "Keep every uniform and resource, used or not"),
    flag("--preserve-interface", Value::None, Group::WhatStays, Set(|it, _| put(&mut it.options.globals.preserve_interface, true)),
        "Keep every variable of each entry point's interface"),
    flag("--preserve-spec-constants", Value::None, Group::WhatStays, Set(|it, _| put(&mut it.options.globals.preserve_spec_constants, true)),
        "Keep every specialization constant"),
    flag("--target-env", Value::Required("ENV"), Group::Limits, Set(|it, text| put(&mut it.environment, Some(Environment::parse(text)?))),
        "The environment, such as vulkan1.1; a module that is too new for it is an error"),
    flag("--skip-validation", Value::None, Group::Limits, Set(skip_validation),
        "Do not hold the module to --target-env; the IR's own rules are always checked"),
    flag("--max-id-bound", Value::Required("N"), Group::Limits, Set(|it, text| put(&mut it.max_id_bound, Some(number(text)?))),
        "Refuse to write SPIR-V with a higher id bound"),
    flag("-O", Value::None, Group::SpirvOpt, Set(|it, _| level(it, Level::Speed)),
        "Optimize for speed"),
    flag("-Os", Value::None, Group::SpirvOpt, Set(|it, _| level(it, Level::Size)),
        "Optimize for size"),
    flag("-O0", Value::None, Group::SpirvOpt, Set(|it, _| level(it, Level::None)),
        "Cancel the levels given before"),
    flag("-Oconfig", Value::Required("FILE"), Group::SpirvOpt, File,
        "Take flags from this file"),
    flag("--print-all", Value::None, Group::SpirvOpt, Command("--print-after=all"),
        "Print the module after each pass"),
    flag("--time-report", Value::None, Group::SpirvOpt, Command("--stats"),
        "Show the time of each pass"),
    flag("--validate-after-all", Value::None, Group::SpirvOpt, Command("--verify-each"),
        "Verify the module after each pass"),
    flag("--before-hlsl-legalization", Value::None, Group::SpirvOpt, Set(|it, _| put(&mut it.is_unlegalized, true)),
        "Take a module that is yet to be legalized"),
    flag("--relax-logical-pointer", Value::None, Group::SpirvOpt, Set(|it, _| put(&mut it.is_unlegalized, true)),
        "Take a module that is yet to be legalized"),
    flag("--relax-block-layout", Value::None, Group::SpirvOpt, Set(|_, _| Ok(())),
        "No effect"),
    flag("--scalar-block-layout", Value::None, Group::SpirvOpt, Set(|_, _| Ok(())),
        "No effect"),
    flag("--skip-block-layout", Value::None, Group::SpirvOpt, Set(|_, _| Ok(())),
        "No effect"),
    flag("--workgroup-scalar-block-layout", Value::None, Group::SpirvOpt, Set(|_, _| Ok(())),
        "No effect"),
    flag("--relax-struct-store", Value::None, Group::SpirvOpt, Set(|_, _| Ok(())),
        "No effect"),
    flag("--legalize-hlsl", Value::None, Group::SpirvOpt, Set(|it, _| legalize(it, &[Pass::Legalize])),
        "Make what an HLSL front end emits into SPIR-V that Vulkan takes"),
    flag("--fix-storage-class", Value::None, Group::SpirvOpt, Set(|it, _| legalize(it, &[])),
        "Give pointers the class of what they point into"),
    flag("--inline-entry-points-exhaustive", Value::None, Group::SpirvOpt, Set(inline_all),
        "Inline every call"),
    flag("--inline-entry-points-opaque", Value::None, Group::SpirvOpt, Run(&[Pass::Inline]),
        "Inline calls, within a budget"),
    flag("--interpolate-fixup", Value::None, Group::SpirvOpt, Run(&[Pass::TraceInputs]),
        "Point each InterpolateAt at an input"),
    flag("--legalize-multidim-array", Value::None, Group::SpirvOpt, Run(&[Pass::FlattenArrays]),
        "Give arrays of resources one dimension"),
    flag("--strip-debug", Value::None, Group::SpirvOpt, Run(&[Pass::StripDebug]),
        "Remove names, source text, lines and debug records"),
    flag("--strip-nonsemantic", Value::None, Group::SpirvOpt, Run(&[Pass::StripNonsemantic]),
        "Remove non-semantic instructions and reflection decorations"),
    flag("--strip-reflect", Value::None, Group::SpirvOpt, Run(&[Pass::StripNonsemantic]),
        "Remove non-semantic instructions and reflection decorations"),
    flag("--merge-return", Value::None, Group::SpirvOpt, Run(&[Pass::MergeReturns]),
        "Leave each function with one return"),
    flag("--private-to-local", Value::None, Group::SpirvOpt, Run(&[Pass::PrivateToLocal]),
        "Turn private variables into local ones"),
    flag("--scalar-replacement", Value::Number, Group::SpirvOpt, Run(&[Pass::SplitVars]),
        "Split local structs and arrays"),
    flag("--ssa-rewrite", Value::None, Group::SpirvOpt, Run(&[Pass::VarsToSsa]),
        "Turn local variables into SSA values"),
    flag("--eliminate-local-multi-store", Value::None, Group::SpirvOpt, Run(&[Pass::VarsToSsa]),
        "Turn local variables into SSA values"),
    flag("--copy-propagate-arrays", Value::None, Group::SpirvOpt, Run(&[Pass::CopyAggregates]),
        "Read from the source instead of from a copy"),
    flag("--reduce-load-size", Value::Number, Group::SpirvOpt, Run(&[Pass::Combine]),
        "Fit loads to what is read"),
    flag("--ccp", Value::None, Group::SpirvOpt, Run(&[Pass::Sccp]),
        "Propagate constants through branches"),
    flag("--simplify-instructions", Value::None, Group::SpirvOpt, Run(&[Pass::Simplify]),
        "Fold, simplify and number values"),
    flag("--combine-access-chains", Value::None, Group::SpirvOpt, Run(&[Pass::Simplify]),
        "Fold, simplify and number values"),
    flag("--eliminate-insert-extract", Value::None, Group::SpirvOpt, Run(&[Pass::Simplify]),
        "Fold, simplify and number values"),
    flag("--local-redundancy-elimination", Value::None, Group::SpirvOpt, Run(&[Pass::Simplify]),
        "Fold, simplify and number values"),
    flag("--redundancy-elimination", Value::None, Group::SpirvOpt, Run(&[Pass::Simplify]),
        "Fold, simplify and number values"),
    flag("--eliminate-dead-inserts", Value::None, Group::SpirvOpt, Run(&[Pass::DeadComponents]),
        "Remove components that nothing reads"),
    flag("--vector-dce", Value::None, Group::SpirvOpt, Run(&[Pass::DeadComponents]),
        "Remove components that nothing reads"),
    flag("--eliminate-dead-branches", Value::None, Group::SpirvOpt, Run(&[Pass::DeadCf]),
        "Remove branches that decide nothing"),
    flag("--cfg-cleanup", Value::None, Group::SpirvOpt, Run(&[Pass::DeadCf]),
        "Remove branches that decide nothing"),
    flag("--merge-blocks", Value::None, Group::SpirvOpt, Run(&[Pass::DeadCf]),
        "Remove branches that decide nothing"),
    flag("--if-conversion", Value::None, Group::SpirvOpt, Run(&[Pass::IfToSelect]),
        "Turn small ifs into selects"),
    flag("--loop-invariant-code-motion", Value::None, Group::SpirvOpt, Run(&[Pass::Licm]),
        "Move invariant code out of loops"),
    flag("--loop-unroll", Value::None, Group::SpirvOpt, Run(&[Pass::Unroll]),
        "Unroll loops"),
    flag("--eliminate-dead-code-aggressive", Value::None, Group::SpirvOpt, Run(&[Pass::UnreadVars, Pass::DeadStores, Pass::Dce, Pass::DeadLoops, Pass::DeadCf, Pass::DeadGlobals]),
        "Remove all that has no effect"),
    flag("--eliminate-dead-const", Value::None, Group::SpirvOpt, Run(&[Pass::DeadConstants]),
        "Remove unused constants"),
    flag("--eliminate-dead-functions", Value::None, Group::SpirvOpt, Run(&[Pass::DeadFunctions]),
        "Remove unused functions"),
    flag("--eliminate-dead-variables", Value::None, Group::SpirvOpt, Run(&[Pass::DeadVariables]),
        "Remove unused global variables"),
    flag("--eliminate-dead-members", Value::None, Group::SpirvOpt, Run(&[Pass::DeadMembers]),
        "Remove unread members of uniforms and push constants"),
    flag("--remove-unused-interface-variables", Value::None, Group::SpirvOpt, Run(&[Pass::DeadInterface]),
        "Take unused variables off interfaces"),
    flag("--fold-spec-const-op-composite", Value::None, Group::SpirvOpt, Run(&[Pass::Specialize]),
        "Fold what depends only on fixed constants"),
    flag("--fix-opextinst-opcodes", Value::None, Group::SpirvOpt, Run(&[]),
        "Reading and writing leave nothing for it to do"),
    flag("--flatten-decorations", Value::None, Group::SpirvOpt, Run(&[]),
        "Reading and writing leave nothing for it to do"),
    flag("--remove-duplicates", Value::None, Group::SpirvOpt, Run(&[]),
        "Reading and writing leave nothing for it to do"),
    flag("--unify-const", Value::None, Group::SpirvOpt, Run(&[]),
        "Reading and writing leave nothing for it to do"),
    flag("--wrap-opkill", Value::None, Group::SpirvOpt, Run(&[]),
        "Reading and writing leave nothing for it to do"),
    flag("--code-sink", Value::None, Group::SpirvOpt, Run(&[Pass::Sink]),
        "Move code into the branch that needs it"),
    flag("--strength-reduction", Value::None, Group::SpirvOpt, Run(&[Pass::ReduceStrength]),
        "Turn products of loop counters into sums"),
    flag("--loop-peeling", Value::None, Group::SpirvOpt, Run(&[]),
        "Changes nothing"),
    flag("--loop-unswitch", Value::None, Group::SpirvOpt, Run(&[]),
        "Changes nothing"),
    flag("--loop-fission", Value::Required("N"), Group::SpirvOpt, Set(|it, text| number::<u32>(text).map(|_| _ = it.steps())),
        "Changes nothing"),
    flag("--loop-fusion", Value::Required("N"), Group::SpirvOpt, Set(|it, text| number::<u32>(text).map(|_| _ = it.steps())),
        "Changes nothing"),
    flag("--loop-peeling-threshold", Value::Required("N"), Group::SpirvOpt, Set(|it, text| number::<u32>(text).map(|_| _ = it.steps())),
        "Changes nothing"),
    flag("--loop-unroll-partial", Value::Required("N"), Group::SpirvOpt, Set(|it, text| step(it, Step::Unroll(number(text)?))),
        "Unroll loops, and give those that stay N copies of their body"),
    flag("--convert-local-access-chains", Value::None, Group::SpirvOpt, Set(|it, _| function_pass(it, adapt::ForwardLocals)),
        "Forward stores to local variables, where that needs no phi"),
    flag("--eliminate-local-single-block", Value::None, Group::SpirvOpt, Set(|it, _| function_pass(it, adapt::ForwardLocals)),
        "Forward stores to local variables, where that needs no phi"),
    flag("--eliminate-local-single-store", Value::None, Group::SpirvOpt, Set(|it, _| function_pass(it, adapt::ForwardLocals)),
        "Forward stores to local variables, where that needs no phi"),
    flag("--compact-ids", Value::None, Group::SpirvOpt, Set(|it, _| ids(it, false)),
        "Number ids without gaps"),
    flag("--canonicalize-ids", Value::None, Group::SpirvOpt, Set(|it, _| ids(it, true)),
        "Number ids so that modules compress well together"),
    flag("--amd-ext-to-khr", Value::None, Group::SpirvOpt, Set(|it, _| module_pass(it, adapt::AmdToKhr)),
        "Replace AMD's instructions with core ones"),
    flag("--convert-relaxed-to-half", Value::None, Group::SpirvOpt, Set(|it, _| module_pass(it, adapt::RelaxedToHalf)),
        "Compute what has RelaxedPrecision with 16-bit floats"),
    flag("--convert-to-sampled-image", Value::Required("SET:BINDING..."), Group::SpirvOpt, Set(combine_samplers),
        "Combine the images and samplers at these bindings"),
    flag("--descriptor-scalar-replacement", Value::None, Group::SpirvOpt, Set(|it, _| module_pass(it, adapt::SplitDescriptors::All)),
        "Split arrays and structs of descriptors"),
    flag("--descriptor-array-scalar-replacement", Value::None, Group::SpirvOpt, Set(|it, _| module_pass(it, adapt::SplitDescriptors::Arrays)),
        "Split arrays of descriptors"),
    flag("--descriptor-composite-scalar-replacement", Value::None, Group::SpirvOpt, Set(|it, _| module_pass(it, adapt::SplitDescriptors::Structs)),
        "Split structs of descriptors"),
    flag("--eliminate-dead-input-components", Value::None, Group::SpirvOpt, Set(|it, _| module_pass(it, adapt::ShortenInputs)),
        "Shorten a vertex shader's input arrays"),
    flag("--fix-func-call-param", Value::None, Group::SpirvOpt, Set(|it, _| function_pass(it, adapt::CopyArguments)),
        "Pass copies in place of parts of local variables"),
    flag("--graphics-robust-access", Value::None, Group::SpirvOpt, Set(|it, _| function_pass(it, adapt::RobustAccess)),
        "Clamp indices"),
    flag("--modify-maximal-reconvergence", Value::Required("add|remove"), Group::SpirvOpt, Set(|it, text| module_pass(it, adapt::MaximalReconvergence(values::one_of(text, &[("add", true), ("remove", false)])?))),
        "Add or remove the mode MaximallyReconvergesKHR"),
    flag("--relax-float-ops", Value::None, Group::SpirvOpt, Set(|it, _| function_pass(it, adapt::RelaxFloats)),
        "Give RelaxedPrecision to all operations on floats"),
    flag("--remove-dont-inline", Value::None, Group::SpirvOpt, Set(|it, _| function_pass(it, adapt::AllowInlining)),
        "Remove the DontInline hint"),
    flag("--replace-desc-array-access-using-var-index", Value::None, Group::SpirvOpt, Set(|it, _| function_pass(it, adapt::ConstantDescriptorIndices)),
        "Pick descriptors by a switch over constant indices"),
    flag("--replace-invalid-opcode", Value::None, Group::SpirvOpt, Set(|it, _| module_pass(it, adapt::ReplaceInvalidOps)),
        "Remove the ops that the stage does not have"),
    flag("--resolve-binding-conflicts", Value::None, Group::SpirvOpt, Set(|it, _| module_pass(it, adapt::ResolveBindings)),
        "Raise bindings until none is used twice"),
    flag("--split-combined-image-sampler", Value::None, Group::SpirvOpt, Set(|it, _| module_pass(it, adapt::SplitSamplers)),
        "Split combined image samplers"),
    flag("--spread-volatile-semantics", Value::None, Group::SpirvOpt, Set(|it, _| module_pass(it, adapt::SpreadVolatile)),
        "Make volatile the built-ins that may change"),
    flag("--struct-packing", Value::Required("NAME:RULE"), Group::SpirvOpt, Set(|it, text| module_pass(it, values::packing(text)?)),
        "Pack the members of a struct by a rule"),
    flag("--switch-descriptorset", Value::Required("FROM:TO"), Group::SpirvOpt, Set(move_set),
        "Move a descriptor set"),
    flag("--trim-capabilities", Value::None, Group::SpirvOpt, Set(|it, _| module_pass(it, adapt::TrimCapabilities)),
        "Remove unused capabilities and extensions"),
    flag("--upgrade-memory-model", Value::None, Group::SpirvOpt, Set(|it, _| module_pass(it, adapt::UpgradeMemoryModel)),
        "Move to the Vulkan memory model"),
    flag("--workaround-1209", Value::None, Group::SpirvOpt, Set(|it, _| function_pass(it, adapt::BreakForUnreachable)),
        "Break out of loops in place of OpUnreachable"),
];

fn put<T>(place: &mut T, value: T) -> Parsed {
    *place = value;
    Ok(())
}

fn step(flags: &mut Flags, step: Step) -> Parsed {
    flags.steps().push(step);
    Ok(())
}

fn module_pass(flags: &mut Flags, pass: impl tepui::pass::Pass + 'static) -> Parsed {
    step(flags, Step::Made(Pipeline::new().pass(pass)))
}

fn function_pass(flags: &mut Flags, pass: impl FunctionPass + 'static) -> Parsed {
    step(flags, Step::Made(Pipeline::new().each_function(pass)))
}

fn level(flags: &mut Flags, level: Level) -> Parsed {
    if level == Level::None {
        flags.steps().retain(|step| !matches!(step, Step::Level(_)));
    }
    step(flags, Step::Level(level))
}

fn named_passes(flags: &mut Flags, text: &str) -> Parsed {
    let passes = values::passes(text)?;
    flags.is_unlegalized |= passes.contains(&Pass::Legalize);
    flags.steps().extend(passes.into_iter().map(Step::Pass));
    Ok(())
}

fn legalize(flags: &mut Flags, passes: &'static [Pass]) -> Parsed {
    flags.is_unlegalized = true;
    step(flags, Step::Job(passes))
}

/// Front ends skip validation because they have yet to legalize.
fn skip_validation(flags: &mut Flags, _: &str) -> Parsed {
    (flags.skips_validation, flags.is_unlegalized) = (true, true);
    Ok(())
}

fn inline_all(flags: &mut Flags, _: &str) -> Parsed {
    flags.options.inline.mode = InlineMode::All;
    step(flags, Step::Job(&[Pass::Inline]))
}

fn ids(flags: &mut Flags, are_canonical: bool) -> Parsed {
    flags.steps();
    put(&mut flags.has_canonical_ids, are_canonical)
}

fn spec(flags: &mut Flags, text: &str) -> Parsed {
    flags.options.globals.spec_values.extend([values::parse_spec(text)?]);
    Ok(())
}

fn defaults(flags: &mut Flags, text: &str) -> Parsed {
    // We set defaults first, and spirv-opt would find no constant left to set.
    if flags.options.globals.freeze_spec_constants {
        return Err("it must come before --freeze-spec-const".to_owned());
    }
    flags.steps();
    flags.options.globals.spec_defaults.extend(values::defaults(text)?);
    Ok(())
}

fn freeze(flags: &mut Flags, _: &str) -> Parsed {
    flags.steps();
    put(&mut flags.options.globals.freeze_spec_constants, true)
}

fn combine_samplers(flags: &mut Flags, text: &str) -> Parsed {
    let slots = text.split_whitespace().map(values::pair).collect::<Parsed<_>>()?;
    module_pass(flags, adapt::CombineSamplers(slots))
}

fn move_set(flags: &mut Flags, text: &str) -> Parsed {
    let (from, to) = values::pair(text)?;
    module_pass(flags, adapt::MoveDescriptorSet(from, to))
}
