//! What the lowered ops do in the interpreter.

use tepui_interp::{Binding, Fault, Host, Step};
use tepui_ir::eval::Datum;
use tepui_ir::{Scalar, Value};

use crate::memory::{BytePointer, measured_buffer};

/// Lets the interpreter run lowered code: hand it to [`tepui_interp::run_hosted`], or ask it first
/// in a host of your own.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct LoweredOps;

impl Host for LoweredOps {
    fn execute(&mut self, step: &mut Step<'_, '_>) -> Result<bool, Fault> {
        let (function, inst) = (step.function(), step.inst());
        let (pointer, buffer) = (BytePointer::of(function, inst), measured_buffer(function, inst));
        for lane in step.lanes() {
            let result = match (pointer, buffer) {
                (Some(BytePointer { base, offset, .. }), _) => {
                    let base = step.value(base, lane)?;
                    let sum = base.bits().zip(step.value(offset, lane)?.bits());
                    // The low word of a pointer counts bytes, and the high one names the memory.
                    let sum = sum
                        .map(|(at, by)| (at >> 32, at.wrapping_add(by)))
                        .filter(|(high, sum)| sum >> 32 == *high);
                    base.shape().zip(sum).map(|((scalar, _), (_, sum))| Datum::scalar(scalar, sum))
                }
                (_, Some(buffer)) => binding(step, buffer, lane)
                    .and_then(|binding| step.buffer(binding))
                    .map(|bytes| Datum::scalar(Scalar::U32, bytes.len() as u64)),
                _ => return Ok(false),
            };
            result.into_iter().for_each(|result| step.set_result(lane, result));
        }
        Ok(true)
    }
}

fn binding(step: &Step<'_, '_>, buffer: Value, lane: u32) -> Option<Binding> {
    use tepui_ir::spv::Decoration;
    let function = step.function();
    let variable = function.root(buffer).as_global()?;
    let number = |decoration| Some(*step.globals().decoration(variable, decoration)?.first()?);
    let element = match function.def(buffer).operands.get(1) {
        Some(&index) => step.value(index, lane).ok()?.bits()?.try_into().ok()?,
        None => 0,
    };
    let set = number(Decoration::DescriptorSet).unwrap_or(0);
    Some(Binding::new(set, number(Decoration::Binding)?).with_element(element))
}
