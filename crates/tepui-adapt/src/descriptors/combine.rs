//! Turns the images at certain bindings into combined image samplers.
//!
//! ```text
//! uniform map: texture2D at 0, how: sampler at 0          uniform map: sampler2D at 0
//! sample(SampledImage(load map, load how))        =>      sample(load map)
//! ```
//!
//! Other uses of the sampler stay, since a combined descriptor can serve as one too. It assumes that
//! calls are inlined.

use rustc_hash::{FxHashMap, FxHashSet};
use tepui_ir::{Def, Editor, Error, Flags, Global, Globals, Inst, Module, Op, Type, Value};
use tepui_pass::{Context, Pass};

use super::variables::{kind_within, slot, with_innermost};
use crate::code;

type Slot = (u32, u32);

/// Combines the image and the sampler at each of these sets and bindings.
#[derive(Clone, Debug)]
pub struct CombineSamplers(pub Vec<(u32, u32)>);

impl Pass for CombineSamplers {
    fn name(&self) -> &str {
        "combine-samplers"
    }

    fn run(&self, module: &mut Module, _: &mut Context<'_>) -> Result<(), Error> {
        let (globals, wanted) =
            (module.globals_mut(), FxHashSet::from_iter(self.0.iter().copied()));
        let (mut images, mut samplers): (FxHashMap<Value, Slot>, FxHashMap<Value, Slot>) =
            Default::default();
        for variable in code::variables(globals) {
            let Some(slot) = slot(globals, variable).filter(|slot| wanted.contains(slot)) else {
                continue;
            };
            match kind_within(globals, globals.ty(variable)) {
                Op::TypeSampler => _ = samplers.insert(variable.into(), slot),
                Op::TypeImage if is_storage(globals, variable) => {
                    return Err(Error::new(format!(
                        "cannot combine: set {}, binding {} is no sampled image",
                        slot.0, slot.1
                    )));
                }
                Op::TypeImage => {
                    images.insert(variable.into(), slot);
                    combine_variable(globals, variable);
                }
                _ => {}
            }
        }
        module.edit_each(|function| {
            let mut sources = Sources { images: images.clone(), samplers: samplers.clone() };
            code::insts(function).into_iter().try_for_each(|inst| {
                sources.follow(function, inst).map_err(|cause| {
                    function.view().error(inst, format_args!("cannot combine: {cause}"))
                })
            })
        })
    }
}

fn is_storage(globals: &Globals, variable: Global) -> bool {
    let image = globals.pointee(globals.ty(variable)).map(|held| globals.innermost(held));
    matches!(image.map(|image| globals.def(image.global()).literals), Some([_, _, _, _, 2, ..]))
}

fn combined(globals: &mut Globals, ty: Type) -> Type {
    with_innermost(globals, ty, |globals, image| {
        let both = globals.intern(Def::new(Op::TypeSampledImage, Type::VOID, &[image.into()]));
        globals.as_type(both.into()).expect("it is a type")
    })
}

fn combine_variable(globals: &mut Globals, variable: Global) {
    let held = globals.pointee(globals.ty(variable)).expect("it holds images");
    let held = combined(globals, held);
    code::redefine(globals, variable, held);
}

/// The values that come from one of the bindings.
struct Sources {
    images: FxHashMap<Value, Slot>,
    samplers: FxHashMap<Value, Slot>,
}

impl Sources {
    fn follow(&mut self, function: &mut Editor<'_>, inst: Inst) -> Result<(), &'static str> {
        let (op, ty, operands) =
            (function.op(inst), function.ty(inst), function.operands(inst).to_vec());
        let passes_on = op.is_chain() || matches!(op, Op::Load | Op::CopyObject);
        let find = |sources: &FxHashMap<Value, Slot>| {
            operands.iter().find_map(|operand| sources.get(operand)).copied()
        };
        match (find(&self.images), find(&self.samplers)) {
            // An element of an array of samplers need not be the one that goes with the image.
            (None, Some(slot)) if op == Op::Load => _ = self.samplers.insert(inst.into(), slot),
            (None, _) => {}
            (Some(slot), None) if passes_on => {
                let both = combined(function.globals_mut(), ty);
                code::retype(function, inst, both);
                self.images.insert(inst.into(), slot);
            }
            (Some(image), Some(sampler)) if op == Op::SampledImage && image == sampler => {
                // A copy, since its users want more than the image.
                function.rewrite(inst, Def::new(Op::CopyObject, ty, &operands[..1]));
            }
            (Some(_), _) => {
                let flags = function.flags(inst) & Flags::NON_UNIFORM;
                for (index, &both) in
                    operands.iter().enumerate().filter(|it| self.images.contains_key(it.1))
                {
                    let def = function.globals().def(function.ty(both).global());
                    let image = def
                        .operands
                        .first()
                        .filter(|_| def.op == Op::TypeSampledImage)
                        .and_then(|&it| function.globals().as_type(it));
                    let image = function.before(inst).with_flags(flags).emit(
                        Op::Image,
                        image.ok_or("it takes a pointer to the image")?,
                        &[both],
                    );
                    function.set_operand(inst, index, image);
                }
            }
        }
        Ok(())
    }
}
