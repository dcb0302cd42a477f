//! What the lowered ops do in the interpreter.

use tepui_interface::{DescriptorKind, Interpolation, Slot};
use tepui_interp as interp;
use tepui_interp::{Binding, Fault, FaultKind, Host, ImageAction, ImageOp, Step};
use tepui_ir::eval::Datum;
use tepui_ir::{Scalar, Value};

use crate::memory::{BytePointer, measured_buffer};
use crate::ops::{Io, IoAction, LoadedDescriptor, Texture, TextureAction};

type Result<T> = std::result::Result<T, Fault>;

/// Lets the interpreter run lowered code: hand it to [`tepui_interp::run_hosted`], or ask it first
/// in a host of your own.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct LoweredOps;

impl Host for LoweredOps {
    fn execute(&mut self, step: &mut Step<'_, '_>) -> Result<bool> {
        let (function, inst) = (step.function(), step.inst());
        if let Some(pointer) = BytePointer::of(function, inst) {
            each_lane(step, |step, lane| point(step, pointer, lane))?;
        } else if let Some(buffer) = measured_buffer(function, inst) {
            each_lane(step, |step, lane| {
                let bytes = step.binding(buffer, lane)?.and_then(|binding| step.buffer(binding));
                Ok(bytes.map(|bytes| Datum::scalar(Scalar::U32, bytes.len() as u64)))
            })?;
        } else if let Some(io) = Io::of(function, inst) {
            each_lane(step, |step, lane| match io.action {
                IoAction::SetOutput(value) => set_output(step, io, value, lane).map(|()| None),
                _ => read_slots(step, io, lane),
            })?;
        } else if let Some(descriptor) = LoadedDescriptor::of(function, inst) {
            each_lane(step, |step, lane| load_descriptor(step, descriptor, lane))?;
        } else if let Some(texture) = Texture::of(function, inst) {
            step.run_image_op(&image_op(texture))?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }
}

/// The result stays undefined where `compute` gives none.
fn each_lane(
    step: &mut Step<'_, '_>,
    compute: impl Fn(&mut Step<'_, '_>, u32) -> Result<Option<Datum>>,
) -> Result<()> {
    for lane in step.lanes() {
        compute(step, lane)?.into_iter().for_each(|result| step.set_result(lane, result));
    }
    Ok(())
}

/// The value of an operand that counts as 0 if it is left out.
fn number(step: &Step<'_, '_>, value: Option<Value>, lane: u32) -> Result<Option<u32>> {
    value.map_or(Ok(Some(0)), |value| Ok(step.value(value, lane)?.bits().map(|bits| bits as u32)))
}

fn point(step: &Step<'_, '_>, pointer: BytePointer, lane: u32) -> Result<Option<Datum>> {
    let base = step.value(pointer.base, lane)?;
    let sum = base.bits().zip(step.value(pointer.offset, lane)?.bits());
    // The low word of a pointer counts bytes, and the high one names the memory.
    let sum = sum
        .map(|(at, by)| (at >> 32, at.wrapping_add(by)))
        .filter(|(high, sum)| sum >> 32 == *high);
    Ok(base.shape().zip(sum).map(|((scalar, _), (_, sum))| Datum::scalar(scalar, sum)))
}

fn first_slot(step: &Step<'_, '_>, io: Io, lane: u32) -> Result<Option<interp::Slot>> {
    Ok(number(step, io.offset, lane)?.map(|words| match io.slot.plus(words) {
        Slot::Location(location, component) => interp::Slot::Location(location, component),
        Slot::SecondSource(location, component) => interp::Slot::SecondSource(location, component),
        Slot::BuiltIn(which, word) => interp::Slot::BuiltIn(which, word),
    }))
}

fn set_output(step: &mut Step<'_, '_>, io: Io, value: Value, lane: u32) -> Result<()> {
    let (first, value) = (first_slot(step, io, lane)?, step.value(value, lane)?.clone());
    let is_helper = step.is_helper(lane);
    let (Some(first), Some(outputs)) = (first, step.outputs(lane)) else {
        let fault =
            Fault::new(FaultKind::UndefinedBehavior, "it is undefined which output is written");
        return if is_helper { Ok(()) } else { Err(fault) };
    };
    for (word, bits) in (0..).zip(value.components()) {
        match bits {
            Some(bits) => outputs.insert(first.plus(word), bits as u32),
            None => outputs.remove(&first.plus(word)),
        };
    }
    Ok(())
}

fn read_slots(step: &mut Step<'_, '_>, io: Io, lane: u32) -> Result<Option<Datum>> {
    let place = first_slot(step, io, lane)?.zip(number(step, io.vertex, lane)?);
    let shape = step.globals().shape(step.def().ty);
    let Some((((first, vertex), offset), (scalar, count))) =
        place.zip(pixel_offset(step, io, lane)?).zip(shape)
    else {
        return Ok(None);
    };
    let how = match io.interpolation {
        _ if io.vertex.is_some() => interp::Interpolation::Vertex(vertex),
        Interpolation::Flat => interp::Interpolation::Flat,
        Interpolation::Perspective => interp::Interpolation::Perspective,
        Interpolation::Linear => interp::Interpolation::Linear,
    };
    let word = |slot| match (io.action, how) {
        (IoAction::Output, _) => step.outputs(lane)?.get(&slot).copied(),
        (_, interp::Interpolation::Flat) => step.input(slot, lane),
        _ => step.invocation(lane)?.input(slot, scalar, how, offset),
    };
    let words = (0..count).map(|word| first.plus(word)).map(word);
    Ok(Datum::from_components(scalar, words.map(|word| word.map(u64::from))))
}

/// A pixel's only sample is at its centre, and so is its centroid.
fn pixel_offset(step: &Step<'_, '_>, io: Io, lane: u32) -> Result<Option<[f32; 2]>> {
    let Some(offset) = io.at_offset else { return Ok(Some([0.0; 2])) };
    let offset = step.value(offset, lane)?;
    let [right, down] = [0, 1].map(|axis| offset.member(axis)?.to_f64());
    Ok(right.zip(down).map(|(right, down)| [right as f32, down as f32]))
}

fn load_descriptor(
    step: &Step<'_, '_>,
    descriptor: LoadedDescriptor,
    lane: u32,
) -> Result<Option<Datum>> {
    let LoadedDescriptor { kind, place, offset, set, binding, variable, .. } = descriptor;
    let Some(offset) = number(step, Some(offset), lane)? else { return Ok(None) };
    let element = offset.wrapping_sub(place.first).checked_div(place.stride).unwrap_or(0);
    let binding = Binding::new(set, binding).with_element(element);
    match (variable, kind) {
        (Some(variable), _) => step.buffer_pointer(variable, binding),
        (_, DescriptorKind::Sampler) => step.handle(None, Some(binding)),
        _ => step.handle(Some(binding), Some(binding)),
    }
    .map(Some)
}

fn image_op(texture: Texture) -> ImageOp {
    let action = match texture.action {
        TextureAction::Sample => ImageAction::Sample,
        TextureAction::Gather => ImageAction::Gather,
        TextureAction::QueryLod => ImageAction::QueryLod,
        TextureAction::Fetch | TextureAction::Read => ImageAction::Read,
        TextureAction::Write => ImageAction::Write,
        TextureAction::Point => ImageAction::Point,
        TextureAction::QuerySize => ImageAction::QuerySize,
        TextureAction::QueryLevels => ImageAction::QueryLevels,
        TextureAction::QuerySamples => ImageAction::QuerySamples,
    };
    let mut op = ImageOp::new(action, texture.ty.dim, texture.image);
    (op.is_arrayed, op.is_sparse) = (texture.ty.is_arrayed, texture.is_sparse);
    (op.is_projective, op.sampler) = (texture.is_projective, texture.sampler);
    (op.coordinates, op.reference) = (texture.coordinates, texture.reference);
    (op.component, op.texel, op.sample) = (texture.component, texture.texel, texture.sample);
    (op.bias, op.lod, op.min_lod) = (texture.bias, texture.lod, texture.min_lod);
    (op.gradients, op.offset) = (texture.gradients, texture.offset);
    op
}
