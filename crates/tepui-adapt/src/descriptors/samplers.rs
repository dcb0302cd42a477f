//! Splits each combined image and sampler, in variables and parameters alike.
//!
//! ```text
//! uniform map: sampler2D                uniform map_image: texture2D, map_sampler: sampler
//! sample(load map)              =>      sample(SampledImage(load map_image, load map_sampler))
//! ```
//!
//! Both keep the binding. It assumes that the module is legalized.

use rustc_hash::FxHashMap;
use tepui_ir::spv::StorageClass;
use tepui_ir::{Def, Editor, Error, Global, Globals, Inst, Module, Op, Type, Value};
use tepui_pass::{Context, Pass};

use super::variables::{drop_old_types, kind_within, list_parts, with_innermost};
use crate::code;

/// The sampler that goes with each value that now stands for images alone.
type Samplers = FxHashMap<Value, Value>;

/// Replaces each combined image sampler with an image and a sampler at the same binding.
#[derive(Clone, Debug)]
pub struct SplitSamplers;

impl Pass for SplitSamplers {
    fn name(&self) -> &str {
        "split-samplers"
    }

    fn run(&self, module: &mut Module, _: &mut Context<'_>) -> Result<(), Error> {
        let globals = module.globals_mut();
        let mut parts: FxHashMap<Global, Vec<Global>> = FxHashMap::default();
        for image in code::variables(globals) {
            let Some(types) = halves(globals, globals.ty(image)) else { continue };
            let [images, samplers] = types.map(|ty| globals.pointee(ty).expect("it is a pointer"));
            code::redefine(globals, image, images);
            let sampler = globals.variable(StorageClass::UniformConstant, samplers, None);
            globals.set_annotations(sampler, globals.annotations(image));
            if let Some(name) = globals.name(image) {
                globals.set_name(image, &format!("{name}_image"));
                globals.set_name(sampler, &format!("{name}_sampler"));
            }
            parts.insert(image, vec![sampler]);
        }
        list_parts(module, &parts);
        let mut samplers: Samplers =
            parts.iter().map(|(&image, sampler)| (image.into(), sampler[0].into())).collect();
        module.edit_each(|function| {
            let all = code::insts(function);
            let mut locals = split_params(function, &mut samplers);
            for inst in all {
                split(function, inst, &mut samplers).ok_or_else(|| {
                    function
                        .view()
                        .error(inst, "cannot split the combined image sampler that it uses")
                })?;
                locals.push(inst);
            }
            locals.into_iter().for_each(|inst| _ = samplers.remove(&inst.into()));
            Ok::<(), Error>(())
        })?;
        drop_old_types(module);
        Ok(())
    }
}

/// The types for the images and for the samplers in `ty`, if it holds combined ones.
fn halves(globals: &mut Globals, ty: Type) -> Option<[Type; 2]> {
    let is_descriptor =
        globals.storage_class(ty).is_none_or(|class| class == StorageClass::UniformConstant);
    (is_descriptor && kind_within(globals, ty) == Op::TypeSampledImage).then_some(())?;
    let image = |globals: &mut Globals, both: Type| {
        globals.as_type(globals.def(both.global()).operands[0]).expect("it is verified")
    };
    let sampler = |globals: &mut Globals, _| {
        let sampler = globals.intern(Def::new(Op::TypeSampler, Type::VOID, &[]));
        globals.as_type(sampler.into()).expect("it is a type")
    };
    Some([with_innermost(globals, ty, image), with_innermost(globals, ty, sampler)])
}

/// The samplers become further parameters, after all others. Gives the old ones.
fn split_params(function: &mut Editor<'_>, samplers: &mut Samplers) -> Vec<Inst> {
    let params = function.params().to_vec();
    for &param in &params {
        let both = function.ty(param);
        let Some([image, sampler]) = halves(function.globals_mut(), both) else { continue };
        let sampler = function.add_param(sampler);
        function.copy_metadata(param, sampler);
        let start = function.start(function.entry());
        divide(function, param, image, sampler, start, samplers);
    }
    params
}

/// Makes `inst` give only the images, of type `ty`. If it gave one combined image, its users get
/// one that is put together before `position`.
fn divide(
    function: &mut Editor<'_>,
    inst: Inst,
    ty: Type,
    sampler: Inst,
    position: Inst,
    samplers: &mut Samplers,
) {
    let both = function.ty(inst);
    code::retype(function, inst, ty);
    if function.globals().op(both.global()) != Op::TypeSampledImage {
        samplers.insert(inst.into(), sampler.into());
        return;
    }
    let combined =
        function.insert(position, Def::new(Op::SampledImage, both, &[sampler.into(); 2]));
    function.replace_uses(inst, combined.into());
    function.set_operand(combined, 0, inst.into());
}

fn split(function: &mut Editor<'_>, inst: Inst, samplers: &mut Samplers) -> Option<()> {
    let (op, ty, mut operands) =
        (function.op(inst), function.ty(inst), function.operands(inst).to_vec());
    if op == Op::FunctionCall {
        for at in 1..operands.len() {
            let argument = function.ty(operands[at]);
            let is_combined = halves(function.globals_mut(), argument).is_some();
            match (samplers.get(&operands[at]), function.def(operands[at])) {
                (Some(&sampler), _) => operands.push(sampler),
                (_, Def { op: Op::SampledImage, operands: &[image, sampler], .. }) => {
                    operands[at] = image;
                    operands.push(sampler);
                }
                _ if is_combined => return None,
                _ => {}
            }
        }
        function.rewrite(inst, Def::new(op, ty, &operands));
    } else if op == Op::CopyObject && function.def(operands[0]).op == Op::SampledImage {
        function.replace(inst, operands[0]);
    } else if operands.iter().any(|operand| samplers.contains_key(operand)) {
        (op.is_chain() || matches!(op, Op::Load | Op::CopyObject | Op::CompositeExtract))
            .then_some(())?;
        let [image, sampler_type] = halves(function.globals_mut(), ty)?;
        let sampler = function.duplicate(inst, inst);
        function.set_operand(sampler, 0, samplers[&operands[0]]);
        code::retype(function, sampler, sampler_type);
        divide(function, inst, image, sampler, function.next(inst)?, samplers);
    }
    Some(())
}
