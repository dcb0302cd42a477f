//! Whether a module holds only what a target has.

use tepui_ir::{ConstructKind, Error, Exit, Globals, Inst, Module, Op, Scalar, Type, Value, View};
use tepui_pass::{Context, Pass};

use crate::aggregates::Aggregates;
use crate::compound::{expandable_ops, is_cooperative};
use crate::control::is_early_return;
use crate::int64::Int64;
use crate::lowering::Lowering;
use crate::matrices::Matrices;
use crate::memory::ByteOffsets;
use crate::narrow::Narrow;
use crate::parts::types_at;
use crate::resources::Textures;
use crate::stage::StageIo;
use crate::values::has_plain_types;
use crate::{Feature, Registers, Target};

pub(crate) struct Check(pub(crate) Target);

impl Pass for Check {
    fn name(&self) -> &str {
        "check-target"
    }

    fn run(&self, module: &mut Module, _: &mut Context<'_>) -> Result<(), Error> {
        check(&self.0, module)
    }
}

pub(crate) fn check(target: &Target, module: &Module) -> Result<(), Error> {
    let memory = ByteOffsets(target.spaces.clone());
    let textures = Textures::FEATURES
        .iter()
        .any(|&it| !target.has(it))
        .then(|| Textures::without(|it| !target.has(it)));
    let has_spec_constants = !target.has(Feature::SpecConstants) && has_spec_constants(module);
    let is_thorough = has_spec_constants || !target.lacking_types.is_empty();
    for function in module.funcs().map(|func| module.view(func)).filter(|f| !f.is_import()) {
        let registers = (!target.has(Feature::Phis)).then(|| Registers::of(function));
        let is_register = |pointer| registers.as_ref().is_some_and(|all| all.contains(pointer));
        for inst in function.all_insts() {
            let is_typed = || {
                (memory.wants(function, inst) && !is_register(function.operands(inst)[0]))
                    .then(|| "typed access to this memory".into())
            };
            let op = function.op(inst);
            let is_plain = !is_thorough
                && !matches!(op, Op::Exit | Op::FunctionCall | Op::Phi | Op::CopyMemory)
                && target.has_op(op)
                && has_plain_types(function, inst);
            let what = match textures {
                _ if !target.has(Feature::InterfaceVariables) && StageIo::wants(function, inst) => {
                    Some("pointers to inputs and outputs".into())
                }
                Some(textures) if textures.wants(function, inst) => {
                    Some("such op on images".into())
                }
                _ if is_plain => None,
                _ => lacking(target, function, inst),
            };
            if let Some(what) = what.or_else(is_typed) {
                return Err(
                    function.error(inst, format!("the target `{}` has no {what}", target.name))
                );
            }
        }
    }
    Ok(())
}

/// What `inst` needs that `target` has not.
fn lacking(target: &Target, function: View<'_>, inst: Inst) -> Option<String> {
    let (globals, op, block) = (function.globals(), function.op(inst), function.block_of(inst));
    let narrow = Narrow {
        integers: !target.has(Feature::NarrowIntegers),
        floats: !target.has(Feature::Float16),
    };
    if narrow.wants(function, inst) {
        return Some("arithmetic on fewer than 32 bits".into());
    }
    let exit = Some(function.exit(block)).filter(|_| op == Op::Exit);
    let switch = match exit {
        Some(Exit::Construct(construct)) if function.kind(construct) == ConstructKind::Switch => {
            globals.shape(function.ty(function.condition(construct)))
        }
        _ => None,
    };
    let features: [(Feature, &str, &dyn Fn() -> bool); 9] = [
        (Feature::Matrices, "matrices", &|| Matrices.wants(function, inst)),
        (Feature::Aggregates, "structs or arrays as values", &|| Aggregates.wants(function, inst)),
        (Feature::Int64, "64-bit integers", &|| {
            Int64.wants(function, inst) || switch.is_some_and(|(scalar, _)| scalar.bits() == 64)
        }),
        (Feature::Switches, "switches", &|| switch.is_some()),
        (Feature::Continues, "continues", &|| matches!(exit, Some(Exit::Continue(_)))),
        (Feature::EarlyReturns, "early returns", &|| {
            exit.is_some() && is_early_return(&function, block)
        }),
        (Feature::Calls, "calls", &|| op == Op::FunctionCall),
        (Feature::Phis, "phis", &|| op == Op::Phi),
        (Feature::SpecConstants, "specialization constants", &|| {
            function.operands(inst).iter().any(|&value| is_specialized(globals, value))
        }),
    ];
    if let Some((_, what, _)) =
        features.iter().find(|(feature, _, uses)| !target.has(*feature) && uses())
    {
        return Some((*what).into());
    }
    let is_moot = || is_cooperative(function, inst) && expandable_ops().any(|other| other == op);
    if !target.has_op(op) && !is_moot() {
        return Some(globals.info(op).name().into());
    }
    if target.vectors().wants(function, inst) {
        return Some("vectors as wide as this".into());
    }
    let lacks = |ty: Type| {
        let (scalar, _) = globals.shape(ty)?;
        let same =
            |other: &&Scalar| (other.class(), other.bits()) == (scalar.class(), scalar.bits());
        target.lacking_types.iter().find(same)?;
        Some(format!("{}-bit {:?} values", scalar.bits(), scalar.class()).to_lowercase())
    };
    types_at(function, inst).find_map(lacks)
}

pub(crate) fn has_spec_constants(module: &Module) -> bool {
    module.globals().iter().any(|global| module.globals().op(global).is_spec_constant())
}

fn is_specialized(globals: &Globals, value: Value) -> bool {
    value.as_global().is_some_and(|g| globals.op(g).is_spec_constant())
}
