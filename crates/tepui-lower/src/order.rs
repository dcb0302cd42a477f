//! The order of lowerings and optimizations for a target.
//!
//! The optimizer goes first, while code is at its smallest and variables have types. After that,
//! only passes that cannot undo a lowering run, and the last word is always a lowering's.

use tepui_ir::View;
use tepui_ir::spv::AddressingModel;
use tepui_ir::{Error, Module, Op, OpDecl};
use tepui_opt::{InlineMode, Level, Options, PassKind as Kind, sequence};
use tepui_pass::{Context, Pass, Pipeline};

use crate::Space;
use crate::capabilities::Capabilities;
use crate::check::{Check, has_spec_constants};
use crate::control::Switches;
use crate::copies::LargeCopies;
use crate::fuse::Fuse;
use crate::lowering::AsPass;
use crate::memory::MergeAccesses;
use crate::ops::Lowered;
use crate::parts::accessed_type;
use crate::resources::Textures;
use crate::spec_ops::SpecOps;
use crate::values::Values;
use crate::vectors::Vectors;
use crate::whole_vectors::ConfineWideVectors;
use crate::{Feature, Target, passes};

impl Target {
    pub(crate) fn vectors(&self) -> Vectors {
        let int64_width = if self.has(Feature::Int64) { self.width } else { 1 };
        Vectors { width: self.width, int64_width, accesses: self.accesses }
    }

    /// Those of `lowerings` whose features the target lacks.
    fn needed<const N: usize>(&self, lowerings: [(Feature, Pipeline); N]) -> Pipeline {
        let needed = lowerings.iter().filter(|(feature, _)| !self.has(*feature));
        needed.fold(Pipeline::new(), |all, (_, lowering)| all.then(lowering))
    }

    fn optimizer_options(&self) -> Options {
        let mut options = self.options.clone();
        options.globals.freeze_spec_constants |= !self.has(Feature::SpecConstants);
        if !self.has(Feature::Calls) {
            options.inline.mode = InlineMode::All;
        } else if options.level == Level::None {
            options.inline.mode = InlineMode::None;
        }
        self.lacking_ops.iter().for_each(|op| options.values.forbid(op));
        options
    }
}

/// `passes` if they are `wanted`.
fn when(wanted: bool, passes: &Pipeline) -> Pipeline {
    if wanted { passes.clone() } else { Pipeline::new() }
}

/// The passes that stand in several places. Each is made once, so that the manager skips it where nothing has
/// changed, and it looks only at what has.
struct Steps<'a> {
    target: &'a Target,
    options: Options,
    simplify: Pipeline,
    /// The lowerings of values before accesses are merged, and after.
    values: [Pipeline; 2],
}

pub(crate) fn pipeline(target: &Target) -> Pipeline {
    let mut options = target.optimizer_options();
    let start = start(target, &options);
    // These would put together again what has just been taken apart.
    if target.width < 4 {
        options.values.forbid(Op::VectorShuffle);
        options.values.forbid(Op::CompositeInsert);
    }
    let mut last_options = options.clone();
    for text in &target.late_rules {
        last_options.values.add_rules(text).expect("the rules were read when they were added");
    }
    let named = last_options.values.ops_named_by_rules().map(String::from).collect();
    let values =
        |are_merged| Pipeline::new().each_function(AsPass(Values::new(target, are_merged)));
    let merged = values(true);
    let values = [if target.accesses.is_empty() { merged.clone() } else { values(false) }, merged];
    let steps = Steps { target, simplify: sequence(&[Kind::Simplify], &options), options, values };
    (Pipeline::new().pass(Declare { intrinsics: target.intrinsics.clone(), named }))
        .then(&start)
        .only_if(has_locals, &steps.locals())
        .then(&steps.memory())
        .then(&steps.control())
        .then(&when(!target.late_rules.is_empty(), &sequence(&[Kind::Simplify], &last_options)))
        .then(&steps.finish())
}

/// What the optimizer can clean up after, and then the optimizer.
fn start(target: &Target, options: &Options) -> Pipeline {
    let takes_early_stores = !target.has(Feature::EarlyOutputs);
    let mut unspecialized = options.clone();
    unspecialized.globals.freeze_spec_constants = false;
    let keeps_kill = target.has_op(Op::Kill) && !target.has_op(Op::DemoteToHelperInvocation);
    when(
        takes_early_stores || !target.has(Feature::OutputLoads),
        &passes::output_temporaries(takes_early_stores),
    )
    .then(&when(keeps_kill, &passes::demote()))
    .only_if(|module| !has_spec_constants(module), &tepui_opt::pipeline(&unspecialized))
    .only_if(has_spec_constants, &tepui_opt::pipeline(options))
    .then(&when(
        options.level == Level::None,
        &sequence(&[Kind::Inline, Kind::PrivateToLocal], options),
    ))
    .only_if(
        has_spec_constants,
        &target.needed([(Feature::SpecConstants, Pipeline::new().each_function(SpecOps))]),
    )
    .then(&target.early)
}

fn has_locals(module: &Module) -> bool {
    module.funcs().any(|func| module.view(func).count(Op::Variable) > 0)
}

fn has_branches(module: &Module) -> bool {
    module.funcs().any(|func| module.view(func).has_branches())
}

fn has_addresses(module: &Module) -> bool {
    module.header().addressing != AddressingModel::Logical
}

/// Whether a store may feed a load, or cover a part of another, once they are taken apart.
fn stores_composites(module: &Module) -> bool {
    let stores = |function: View<'_>| {
        function.all_insts().any(|inst| {
            let space = || {
                function
                    .globals()
                    .storage_class(function.ty(function.operands(inst)[0]))
                    .and_then(Space::of)
            };
            matches!(function.op(inst), Op::Store | Op::CopyMemory)
                && space().is_some()
                && accessed_type(function, inst)
                    .is_some_and(|ty| function.globals().member(ty, 0).is_some())
        })
    };
    module.funcs().any(|func| stores(module.view(func)))
}

impl Steps<'_> {
    fn optimizes(&self) -> bool {
        self.options.level != Level::None
    }

    fn optional(&self, kinds: &[Kind]) -> Pipeline {
        when(self.optimizes(), &sequence(kinds, &self.options))
    }

    fn tidy(&self) -> Pipeline {
        let branches = sequence(&[Kind::DeadCf, Kind::RemovePhis], &self.options);
        self.simplify.clone().repeat_with(&branches, &self.simplify)
    }

    /// The local variables that the target keeps in registers, to values.
    fn locals(&self) -> Pipeline {
        let promote = sequence(&[Kind::SplitVars, Kind::VarsToSsa], &self.options);
        let composites = self.target.needed([
            (Feature::Aggregates, passes::aggregates()),
            (Feature::Matrices, passes::matrices()),
        ]);
        let indexing =
            Pipeline::new().repeat(&composites).then(&passes::indexing(self.target.select_limit));
        promote.clone().only_if(has_locals, &indexing.then(&promote)).then(&self.tidy())
    }

    /// Values, memory and the interface.
    fn memory(&self) -> Pipeline {
        let (target, [values, merged_values]) = (self.target, &self.values);
        let lacks = |feature| !target.has(feature);
        let copies =
            target.needed([(Feature::Aggregates, Pipeline::new().each_function(LargeCopies))]);
        let forward = values
            .clone()
            .then(&self.simplify)
            .then(&self.optional(&[Kind::ForwardStores]))
            .only_if(has_locals, &self.optional(&[Kind::DeadStores]));
        let bytes = passes::byte_offsets(&target.spaces);
        let io = passes::io(target.width)
            .then(&passes::system_values(target.lacking_built_ins.iter().copied()));
        let textures = Pipeline::new().each_function(AsPass(Textures::without(lacks)));
        // Addresses have to be in one form before their differences show.
        let merge = self
            .simplify
            .clone()
            .only_if(has_branches, &self.optional(&[Kind::Reassociate]).then(&self.simplify))
            .each_function(MergeAccesses(target.accesses));
        (copies.only_if(stores_composites, &forward))
            .then(&bytes)
            .then(&target.descriptors.clone().map(passes::descriptors).unwrap_or_default())
            .then(&when(Textures::FEATURES.into_iter().any(lacks), &textures))
            .then(values)
            // A part of a vector behind a device address is reached by a chain.
            .only_if(has_addresses, &bytes.then(values))
            .then(&when(lacks(Feature::InterfaceVariables), &io))
            .then(&when(!target.accesses.is_empty(), &merge))
            .then(&target.bounds_checks.map(passes::bounds_checks).unwrap_or_default())
            .then(merged_values)
            .then(&self.tidy())
            .then(&self.optional(&[Kind::Licm]))
            .then(&target.late)
    }

    fn control(&self) -> Pipeline {
        let target = self.target;
        let demotes = target.has_op(Op::DemoteToHelperInvocation)
            && !(target.has_op(Op::Kill) && target.has_op(Op::TerminateInvocation));
        let jumps = target.needed([
            (Feature::Switches, passes::switches()),
            (Feature::Int64, Pipeline::new().each_function(Switches(64))),
            (Feature::Continues, passes::continues()),
            (Feature::EarlyReturns, passes::returns()),
        ]);
        when(demotes, &passes::terminate())
            .only_if(has_branches, &jumps)
            .then(&self.values[1])
            .then(&sequence(&[Kind::RemovePhis], &self.options))
            .then(&self.simplify)
    }

    fn finish(&self) -> Pipeline {
        let target = self.target;
        let fuses = self.optimizes() && target.has_op(Op::Fma) && !self.options.values.strict_float;
        (self.values[1].clone())
            .only_if(has_branches, &sequence(&[Kind::Dce, Kind::WidePhis], &self.options))
            .then(&when(fuses, &Pipeline::new().each_function(Fuse)))
            .then(&when(target.saves_registers, &passes::save_registers()))
            .each_function(ConfineWideVectors(target.vectors()))
            .then(&target.needed([(Feature::Phis, passes::phis())]))
            .pass(Capabilities)
            .then(&sequence(&[Kind::DeadGlobals], &self.options))
            .pass(Check(target.clone()))
    }
}

struct Declare {
    intrinsics: Vec<OpDecl>,
    /// The ops that rules name. A misspelled one would silently switch its rule off.
    named: Vec<String>,
}

impl Pass for Declare {
    fn name(&self) -> &str {
        "declare-intrinsics"
    }

    fn run(&self, module: &mut Module, _: &mut Context<'_>) -> Result<(), Error> {
        let globals = module.globals_mut();
        self.intrinsics.iter().try_for_each(|decl| globals.declare_op(decl.clone()).map(drop))?;
        let is_known =
            |name: &str| globals.declared_op(name).is_some() || Lowered::from_name(name).is_some();
        match self.named.iter().find(|name| !is_known(name)) {
            Some(name) => Err(Error::new(format!(
                "a rule names `@{name}`, which the target has not declared with `intrinsic`"
            ))),
            None => Ok(()),
        }
    }
}
