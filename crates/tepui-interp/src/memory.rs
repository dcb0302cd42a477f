//! The bytes that pointers point at.

use tepui_ir::eval::Datum;
use tepui_ir::{Scalar, Type, TypeKind};

use crate::access::{Access, Place};
use crate::binding::Binding;
use crate::decorations::Qualifiers;
use crate::fault::{Fault, Result};
use crate::fuel::Fuel;
use crate::launch::Launch;
use crate::layout::{stored_scalar, unsupported_type};
use crate::pointer::{FIRST_BUFFER, PRIVATE, PUSH_CONSTANTS, Pointer, SHARED};
use crate::ports::Port;
use crate::shader::Shader;
use crate::textures::Textures;

/// All that changes while a workgroup runs, apart from registers. `None` is an undefined byte.
pub(crate) struct Memory<'a> {
    /// For each invocation: its global variables, then a stack of local ones.
    pub(crate) private: Vec<Vec<Option<u8>>>,
    pub(crate) shared: Vec<Option<u8>>,
    pub(crate) push_constants: &'a [u8],
    pub(crate) buffers: Vec<(Binding, &'a mut [u8])>,
    pub(crate) textures: Textures<'a>,
    pub(crate) launch: Launch<'a>,
    pub(crate) fuel: Fuel,
    /// The volatile and coherent accesses of the current instruction, if the host wants them.
    pub(crate) log: Option<Vec<Access>>,
}

fn out_of_bounds() -> Fault {
    Fault::undefined("the address is out of bounds")
}

impl Memory<'_> {
    pub(crate) fn buffer(&self, pointer: Pointer) -> Option<(Binding, &[u8])> {
        let (binding, bytes) =
            self.buffers.get(usize::from(pointer.allocation.checked_sub(FIRST_BUFFER)?))?;
        Some((*binding, bytes))
    }

    /// What a shader may see of a pointer's `bits`: not what decorations have added. Bits that
    /// lead into no buffer were made up by the shader, and stay as they are.
    pub(crate) fn address(&self, bits: u64) -> u64 {
        let pointer = Pointer::from_bits(bits);
        let plain = Pointer::new(pointer.allocation, pointer.offset);
        if self.buffer(pointer).is_some() { plain.bits() } else { bits }
    }

    pub(crate) fn load(
        &mut self,
        shader: &Shader<'_>,
        invocation: u32,
        at: Pointer,
        ty: Type,
    ) -> Result<Datum> {
        self.pay_for_copy(shader, ty)?;
        self.load_parts(shader, invocation, at, ty)
    }

    fn load_parts(
        &mut self,
        shader: &Shader<'_>,
        invocation: u32,
        at: Pointer,
        ty: Type,
    ) -> Result<Datum> {
        let globals = &*shader.globals;
        if let Some(scalar) = stored_scalar(globals, ty) {
            self.note(invocation, at, false);
            return Datum::from_components(scalar, [self.read(invocation, at, scalar)?])
                .ok_or_else(unsupported_type);
        }
        let parts = (0..globals.member_count(ty).unwrap_or(0)).map(|index| {
            let part = shader.layouts.part(globals, at, ty, index)?.ok_or_else(out_of_bounds)?;
            self.load_parts(
                shader,
                invocation,
                part,
                globals.member(ty, index).ok_or_else(unsupported_type)?,
            )
        });
        let parts: smallvec::SmallVec<[Datum; 4]> = parts.collect::<Result<_>>()?;
        Datum::composite(globals, ty, parts).ok_or_else(unsupported_type)
    }

    pub(crate) fn store(
        &mut self,
        shader: &Shader<'_>,
        invocation: u32,
        at: Pointer,
        ty: Type,
        value: &Datum,
    ) -> Result<()> {
        self.pay_for_copy(shader, ty)?;
        self.store_parts(shader, invocation, at, ty, value)
    }

    fn store_parts(
        &mut self,
        shader: &Shader<'_>,
        invocation: u32,
        at: Pointer,
        ty: Type,
        value: &Datum,
    ) -> Result<()> {
        let globals = &*shader.globals;
        if let Some(scalar) = stored_scalar(globals, ty) {
            self.note(invocation, at, true);
            let is_address = !at.is_packed() && globals.storage_class(ty).is_some();
            let bits = value.bits().map(|bits| if is_address { self.address(bits) } else { bits });
            return self.write(invocation, at, scalar, bits);
        }
        if globals.kind(ty) == TypeKind::Opaque {
            return Err(unsupported_type());
        }
        (0..globals.member_count(ty).unwrap_or(0)).try_for_each(|index| {
            let part = shader.layouts.part(globals, at, ty, index)?.ok_or_else(out_of_bounds)?;
            let (ty, value) =
                globals.member(ty, index).zip(value.member(index)).ok_or_else(unsupported_type)?;
            self.store_parts(shader, invocation, part, ty, &value)
        })
    }

    /// Gives an input of an invocation its value.
    pub(crate) fn fill(&mut self, invocation: u32, port: &Port) -> Result<()> {
        let word = self.launch.input(invocation, port.slot, port.scalar, port.how, [0.0; 2]);
        self.write(invocation, port.at, port.scalar, word.map(u64::from))
    }

    fn pay_for_copy(&mut self, shader: &Shader<'_>, ty: Type) -> Result<()> {
        shader.layouts.size(ty)?;
        self.fuel.spend(shader.layouts.copying_fuel(ty).into())
    }

    /// Logs an access to the scalar `at`, if it is volatile or coherent.
    #[inline]
    fn note(&mut self, invocation: u32, at: Pointer, is_write: bool) {
        if at.qualifiers.is_empty() || self.log.is_none() {
            return;
        }
        let place = match (self.buffer(at), at.allocation) {
            (Some((binding, _)), _) => Place::Buffer(binding, at.offset),
            (_, PRIVATE) => Place::Private,
            (_, SHARED) => Place::Shared,
            _ => Place::PushConstants(at.offset),
        };
        let is_volatile = at.qualifiers.contains(Qualifiers::VOLATILE);
        let access = Access { invocation, place, is_write, is_volatile };
        self.log.get_or_insert_default().push(access);
    }

    pub(crate) fn read(&self, invocation: u32, at: Pointer, scalar: Scalar) -> Result<Option<u64>> {
        let range = span(at, scalar);
        let append = |bits: u64, byte: u8| bits << 8 | u64::from(byte);
        let tracked = |all: &[Option<u8>]| {
            let bytes = all.get(range.clone())?;
            Some(bytes.iter().rev().try_fold(0, |bits, &byte| Some(append(bits, byte?))))
        };
        let plain =
            |all: &[u8]| Some(Some(all.get(range.clone())?.iter().copied().rfold(0, append)));
        let bits = match at.allocation {
            PRIVATE => tracked(&self.private[invocation as usize]),
            SHARED => tracked(&self.shared),
            PUSH_CONSTANTS => plain(self.push_constants),
            _ => self.buffer(at).and_then(|(_, bytes)| plain(bytes)),
        };
        bits.ok_or_else(|| self.beyond_end(at, scalar))
    }

    fn write(
        &mut self,
        invocation: u32,
        at: Pointer,
        scalar: Scalar,
        bits: Option<u64>,
    ) -> Result<()> {
        let range = span(at, scalar);
        let tracked = match at.allocation {
            PRIVATE => &mut self.private[invocation as usize],
            SHARED => &mut self.shared,
            PUSH_CONSTANTS => return Err(Fault::undefined("push constants cannot be written")),
            buffer => {
                let buffer = self.buffers.get_mut(usize::from(buffer - FIRST_BUFFER));
                let Some((binding, bytes)) =
                    buffer.and_then(|(b, all)| Some((b, all.get_mut(range)?)))
                else {
                    return Err(self.beyond_end(at, scalar));
                };
                let bits = bits.ok_or_else(|| {
                    let offset = at.offset;
                    Fault::undefined(format!(
                        "byte {offset} of buffer {binding} gets an undefined value"
                    ))
                })?;
                bytes.copy_from_slice(&bits.to_le_bytes()[..bytes.len()]);
                return Ok(());
            }
        };
        for (index, byte) in
            tracked.get_mut(range).ok_or_else(out_of_bounds)?.iter_mut().enumerate()
        {
            *byte = bits.map(|bits| bits.to_le_bytes()[index]);
        }
        Ok(())
    }

    #[cold]
    fn beyond_end(&self, at: Pointer, scalar: Scalar) -> Fault {
        let (what, len) = match self.buffer(at) {
            Some((binding, bytes)) => (format!("buffer {binding}"), bytes.len()),
            None if at.is_packed() || at.allocation != PUSH_CONSTANTS => return out_of_bounds(),
            None => ("the push constants".to_owned(), self.push_constants.len()),
        };
        let range = span(at, scalar);
        Fault::undefined(format!("bytes {range:?} are not among the {len} of {what}"))
    }
}

fn span(at: Pointer, scalar: Scalar) -> std::ops::Range<usize> {
    at.offset as usize..at.offset as usize + scalar.bits().div_ceil(8) as usize
}
