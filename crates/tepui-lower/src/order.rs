//! The order of lowerings and optimizations for a target.
//!
//! The optimizer goes first, while code is at its smallest and variables have types. After that,
//! only passes that cannot undo a lowering run, and the last word is always a lowering's.

use tepui_ir::{Error, Module, Op, OpDecl};
use tepui_opt::{InlineMode, Level, Options, PassKind as Kind, sequence};
use tepui_pass::{Context, Pass, Pipeline};

use crate::capabilities::Capabilities;
use crate::check::Check;
use crate::compound::Compound;
use crate::control::Switches;
use crate::int64::Int64;
use crate::lowering::AsPass;
use crate::ops::Lowered;
use crate::spec_ops::SpecOps;
use crate::vectors::Vectors;
use crate::whole_vectors::ConfineWideVectors;
use crate::{Feature, Target, passes};

impl Target {
    pub(crate) fn vectors(&self) -> Vectors {
        let int64_width = if self.has(Feature::Int64) { self.width } else { 1 };
        Vectors { width: self.width, int64_width }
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
        self.lacking_ops.iter().for_each(|&op| options.values.forbid(op));
        options
    }
}

pub(crate) fn pipeline(target: &Target) -> Pipeline {
    let mut options = target.optimizer_options();
    let optimizes = options.level != Level::None;
    let mut start = tepui_opt::pipeline(&options);
    if !optimizes {
        start = start.then(&sequence(&[Kind::Inline, Kind::PrivateToLocal], &options));
    }

    start = start
        .then(&target.needed([(Feature::SpecConstants, Pipeline::new().each_function(SpecOps))]));

    // These would put together again what has just been taken apart.
    if target.width < 4 {
        options.values.forbid(Op::VectorShuffle);
        options.values.forbid(Op::CompositeInsert);
    }
    let promote = sequence(&[Kind::SplitVars, Kind::VarsToSsa], &options);
    let tidy = Pipeline::new()
        .repeat(&sequence(&[Kind::Simplify, Kind::DeadCf, Kind::RemovePhis, Kind::Dce], &options));
    let optional = |kinds: &[Kind]| sequence(if optimizes { kinds } else { &[] }, &options);

    let composites = target.needed([
        (Feature::Aggregates, passes::aggregates()),
        (Feature::Matrices, passes::matrices()),
    ]);
    let values = (composites.clone())
        .each_function(AsPass(Compound::new(|op| !target.has_op(op))))
        .each_function(AsPass(target.vectors()))
        .then(&target.needed([(Feature::Int64, Pipeline::new().each_function(AsPass(Int64)))]));
    let values = Pipeline::new().repeat(&values);
    let control = target.needed([
        (Feature::Switches, passes::switches()),
        (Feature::Int64, Pipeline::new().each_function(Switches(64))),
        (Feature::Continues, passes::continues()),
        (Feature::EarlyReturns, passes::returns()),
    ]);

    let mut last_options = options.clone();
    for text in &target.late_rules {
        last_options.values.add_rules(text).expect("the rules were read when they were added");
    }
    let named = last_options.values.ops_named_by_rules().map(String::from).collect();
    let declare = Pipeline::new().pass(Declare { intrinsics: target.intrinsics.clone(), named });

    (declare.then(&start).then(&target.early).then(&promote))
        .repeat(&composites)
        .then(&passes::indexing(target.select_limit))
        .then(&promote)
        .then(&tidy)
        .then(&values)
        .then(&optional(&[Kind::Simplify, Kind::ForwardStores, Kind::DeadStores]))
        .then(&passes::byte_offsets(&target.spaces))
        .then(&values)
        .then(&tidy)
        .then(&optional(&[Kind::Licm]))
        .then(&target.late)
        .then(&control)
        .then(&values)
        .then(&sequence(&[Kind::RemovePhis, Kind::Simplify], &last_options))
        .then(&values)
        .then(&sequence(&[Kind::Dce], &options))
        .each_function(ConfineWideVectors(target.vectors()))
        .then(&target.needed([(Feature::Phis, passes::phis())]))
        .pass(Capabilities)
        .then(&sequence(&[Kind::DeadGlobals], &options))
        .pass(Check(target.clone()))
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
