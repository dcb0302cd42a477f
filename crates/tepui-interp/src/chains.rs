//! The ops that make pointers from pointers.

use tepui_ir::eval::Datum;
use tepui_ir::spv::StorageClass;
use tepui_ir::{Type, Value};

use crate::fault::{Fault, Result};
use crate::layout::unsupported_type;
use crate::pointer::{FIRST_BUFFER, Pointer};
use crate::step::Step;

impl Step<'_, '_> {
    /// The pointer that `indices` lead to from `base`, which first moves by `shift` elements.
    ///
    /// An index that is out of bounds is undefined behaviour here, with or without an access,
    /// unless the pointer is a device address (SPIR-V, `OpAccessChain`). An undefined index only
    /// gives an undefined pointer.
    pub(crate) fn access_chain(
        &self,
        base: Value,
        shift: Option<Value>,
        indices: &[Value],
        lane: u32,
    ) -> Result<Datum> {
        let (globals, layouts) = (self.globals(), &self.registers.shader.layouts);
        let number = |value: Value| -> Result<Option<i64>> {
            let datum = self.value(value, lane)?;
            Ok(datum.shape().zip(datum.bits()).map(|((scalar, _), bits)| scalar.sign_extend(bits)))
        };
        let (class, mut ty) = self.pointer_type(base)?;
        let mut pointer = self.value(base, lane)?.bits().map(Pointer::from_bits);
        if let (Some(shift), Some(start)) = (shift, pointer) {
            let stride = match start.is_packed() {
                true => layouts.size(ty)?,
                false => layouts.stride(self.function().ty(base))?,
            };
            pointer =
                number(shift)?.and_then(|count| start.moved(count.checked_mul(stride.into())?));
        }
        let is_logical = class != StorageClass::PhysicalStorageBuffer;
        for &index in indices {
            let Some((whole, index)) = pointer.zip(number(index)?) else {
                return Ok(Pointer::undefined());
            };
            let length = globals.member_count(ty);
            let fitting = u32::try_from(index).ok().filter(|&at| length.is_none_or(|len| at < len));
            let Some(at) = fitting else {
                return match is_logical {
                    true => Err(out_of_bounds(index, length)),
                    false => Ok(Pointer::undefined()),
                };
            };
            let part = globals.member(ty, at).ok_or_else(unsupported_type)?;
            pointer = match is_logical {
                true if class == StorageClass::UniformConstant => {
                    let mut inner = std::iter::successors(Some(part), |&ty| globals.element(ty));
                    let stride = inner.try_fold(1_u32, |all, ty| {
                        all.checked_mul(globals.member_count(ty).unwrap_or(1))
                    });
                    stride.and_then(|stride| whole.moved(at.checked_mul(stride)?.into()))
                }
                true => self.logical_part(whole, ty, part, at)?,
                false => layouts.part(globals, whole, ty, at)?,
            };
            ty = part;
        }
        Ok(pointer.map_or_else(Pointer::undefined, Datum::from))
    }

    /// A pointer to the `part` at `index` of the `ty` at `whole`, unless that is a buffer which is
    /// not bound.
    fn logical_part(
        &self,
        whole: Pointer,
        ty: Type,
        part: Type,
        index: u32,
    ) -> Result<Option<Pointer>> {
        let (globals, layouts) = (self.globals(), &self.registers.shader.layouts);
        let Some((binding, bytes)) = self.memory.buffer(whole) else {
            return layouts.part(globals, whole, ty, index);
        };
        if layouts.is_block(part) && layouts.stride(ty).is_err() {
            let element = binding.with_element(index);
            let found = self.memory.buffers.binary_search_by_key(&element, |buffer| buffer.0);
            let buffer = |at| Pointer::new(at as u16 + FIRST_BUFFER, 0).qualified(whole.qualifiers);
            return Ok(found.ok().map(buffer));
        }
        let pointer = layouts.part(globals, whole, ty, index)?;
        // The buffer may end within the padding of a runtime array's last element.
        let starts_inside = pointer.is_some_and(|part| (part.offset as usize) < bytes.len());
        if globals.member_count(ty).is_none() && !starts_inside {
            let len = bytes.len();
            let cause = format!(
                "index {index} is out of bounds: it leads beyond the {len} bytes of buffer {binding}"
            );
            return Err(Fault::undefined(cause));
        }
        Ok(pointer)
    }

    pub(crate) fn array_length(&self, block: Value, lane: u32) -> Result<Datum> {
        let (globals, layouts, def) = (self.globals(), &self.registers.shader.layouts, self.def());
        let ((at, ty), member) = (self.target(block, lane)?, def.literals[0]);
        let stride = layouts.stride(globals.member(ty, member).ok_or_else(unsupported_type)?)?;
        let start = layouts.part(globals, at, ty, member)?;
        let ((start, (_, bytes)), (scalar, _)) = start
            .zip(self.memory.buffer(at))
            .zip(globals.shape(def.ty))
            .ok_or_else(unsupported_type)?;
        let room = (bytes.len() as u64).saturating_sub(start.offset.into());
        Ok(Datum::scalar(scalar, room.checked_div(stride.into()).ok_or_else(unsupported_type)?))
    }

    /// Has a pointer that is decorated `Volatile` or `Coherent` pass that on to its accesses.
    #[inline]
    pub(crate) fn qualify_result(&mut self) -> Result<()> {
        let qualifiers = self.decorations().result;
        if qualifiers.is_empty() {
            return Ok(());
        }
        self.map(|step, lane| {
            let pointer = step.value(step.inst, lane)?.bits().map(Pointer::from_bits);
            Ok(pointer.map_or_else(Pointer::undefined, |at| at.qualified(qualifiers).into()))
        })
    }
}

#[cold]
fn out_of_bounds(index: i64, length: Option<u32>) -> Fault {
    let bound = length.map_or(String::new(), |length| format!(": the length is {length}"));
    Fault::undefined(format!("index {index} is out of bounds{bound}"))
}
