//! Pointers, and the bytes that they point at.

use tepui_ir::eval::Datum;
use tepui_ir::{Scalar, Type, TypeKind};

use crate::Binding;
use crate::fault::{Fault, FaultKind, Result};
use crate::layout::{stored_scalar, unfit_type};
use crate::shader::Shader;

/// The memory of the invocation that holds the pointer: inputs, private and local variables.
pub(crate) const OWN: u16 = 0;
pub(crate) const SHARED: u16 = 1;
pub(crate) const PUSH_CONSTANTS: u16 = 2;
pub(crate) const FIRST_BUFFER: u16 = 3;

/// How much a value, shared memory, or all invocations' own memory together may take.
pub(crate) const MAX_BYTES: u32 = 1 << 27;
pub(crate) const ADDRESS: Scalar = Scalar::Int { bits: 64, signed: false };

/// A pointer of any storage class. As a value it is 64 bits, so that it needs no special care in
/// phis, selects and memory, and a device address is one too.
#[derive(Clone, Copy)]
pub(crate) struct Pointer {
    pub(crate) offset: u32,
    pub(crate) allocation: u16,
    /// The layout of the matrices in the struct member that this points into.
    pub(crate) matrix_stride: u16,
    pub(crate) is_row_major: bool,
}

impl Pointer {
    pub(crate) const MAX_MATRIX_STRIDE: u16 = u16::MAX >> 1;

    pub(crate) fn new(allocation: u16, offset: u32) -> Self {
        Self { offset, allocation, matrix_stride: 0, is_row_major: false }
    }

    pub(crate) fn from_bits(bits: u64) -> Self {
        Self {
            offset: bits as u32,
            allocation: (bits >> 32) as u16,
            matrix_stride: (bits >> 48) as u16 & Self::MAX_MATRIX_STRIDE,
            is_row_major: bits >> 63 != 0,
        }
    }

    pub(crate) fn bits(self) -> u64 {
        u64::from(self.offset)
            | u64::from(self.allocation) << 32
            | u64::from(self.matrix_stride) << 48
            | u64::from(self.is_row_major) << 63
    }

    pub(crate) fn undefined() -> Datum {
        Datum::from_components(ADDRESS, [None]).expect("one component")
    }

    pub(crate) fn moved(self, bytes: i64) -> Option<Self> {
        Some(Self { offset: bytes.checked_add(self.offset.into())?.try_into().ok()?, ..self })
    }

    pub(crate) fn is_packed(self) -> bool {
        self.allocation < PUSH_CONSTANTS
    }
}

impl From<Pointer> for Datum {
    fn from(pointer: Pointer) -> Self {
        Self::scalar(ADDRESS, pointer.bits())
    }
}

/// All that changes while a workgroup runs, apart from registers.
pub(crate) struct Memory<'a> {
    /// For each invocation: its global variables, then a stack of local ones.
    pub(crate) own: Vec<Vec<Option<u8>>>,
    pub(crate) shared: Vec<Option<u8>>,
    pub(crate) push_constants: &'a [u8],
    pub(crate) buffers: Vec<(Binding, &'a mut [u8])>,
    pub(crate) fuel: u64,
}

fn out_of_bounds() -> Fault {
    Fault::undefined("the address is out of bounds")
}

impl Memory<'_> {
    #[inline]
    pub(crate) fn spend(&mut self, fuel: u32) -> Result<()> {
        let left = self.fuel.checked_sub(fuel.into());
        self.fuel = left.ok_or_else(|| Fault::new(FaultKind::OutOfFuel, "the fuel has run out"))?;
        Ok(())
    }

    pub(crate) fn buffer(&self, pointer: Pointer) -> Option<(Binding, &[u8])> {
        let (binding, bytes) =
            self.buffers.get(usize::from(pointer.allocation.checked_sub(FIRST_BUFFER)?))?;
        Some((*binding, bytes))
    }

    pub(crate) fn load(
        &mut self,
        shader: &Shader<'_>,
        who: u32,
        at: Pointer,
        ty: Type,
    ) -> Result<Datum> {
        self.spend(shader.layouts.size(ty)? / 16)?;
        self.load_parts(shader, who, at, ty)
    }

    fn load_parts(&self, shader: &Shader<'_>, who: u32, at: Pointer, ty: Type) -> Result<Datum> {
        let globals = &*shader.globals;
        if let Some(scalar) = stored_scalar(globals, ty) {
            return Datum::from_components(scalar, [self.read(who, at, scalar)?])
                .ok_or_else(unfit_type);
        }
        let parts = (0..globals.member_count(ty).unwrap_or(0)).map(|index| {
            let part = shader.layouts.part(globals, at, ty, index)?.ok_or_else(out_of_bounds)?;
            self.load_parts(shader, who, part, globals.member(ty, index).ok_or_else(unfit_type)?)
        });
        let parts: smallvec::SmallVec<[Datum; 4]> = parts.collect::<Result<_>>()?;
        Datum::composite(globals, ty, parts).ok_or_else(unfit_type)
    }

    pub(crate) fn store(
        &mut self,
        shader: &Shader<'_>,
        who: u32,
        at: Pointer,
        ty: Type,
        value: &Datum,
    ) -> Result<()> {
        self.spend(shader.layouts.size(ty)? / 16)?;
        self.store_parts(shader, who, at, ty, value)
    }

    fn store_parts(
        &mut self,
        shader: &Shader<'_>,
        who: u32,
        at: Pointer,
        ty: Type,
        value: &Datum,
    ) -> Result<()> {
        let globals = &*shader.globals;
        if let Some(scalar) = stored_scalar(globals, ty) {
            return self.write(who, at, scalar, value.bits());
        }
        if globals.kind(ty) == TypeKind::Opaque {
            return Err(unfit_type());
        }
        (0..globals.member_count(ty).unwrap_or(0)).try_for_each(|index| {
            let part = shader.layouts.part(globals, at, ty, index)?.ok_or_else(out_of_bounds)?;
            let (ty, value) =
                globals.member(ty, index).zip(value.member(index)).ok_or_else(unfit_type)?;
            self.store_parts(shader, who, part, ty, &value)
        })
    }

    fn read(&self, who: u32, at: Pointer, scalar: Scalar) -> Result<Option<u64>> {
        let range = span(at, scalar);
        let append = |bits: u64, byte: u8| bits << 8 | u64::from(byte);
        let tracked = |all: &[Option<u8>]| {
            let bytes = all.get(range.clone())?;
            Some(bytes.iter().rev().try_fold(0, |bits, &byte| Some(append(bits, byte?))))
        };
        let plain =
            |all: &[u8]| Some(Some(all.get(range.clone())?.iter().copied().rfold(0, append)));
        let bits = match at.allocation {
            OWN => tracked(&self.own[who as usize]),
            SHARED => tracked(&self.shared),
            PUSH_CONSTANTS => plain(self.push_constants),
            _ => self.buffer(at).and_then(|(_, bytes)| plain(bytes)),
        };
        bits.ok_or_else(|| self.beyond_end(at, scalar))
    }

    fn write(&mut self, who: u32, at: Pointer, scalar: Scalar, bits: Option<u64>) -> Result<()> {
        let range = span(at, scalar);
        let tracked = match at.allocation {
            OWN => &mut self.own[who as usize],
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
