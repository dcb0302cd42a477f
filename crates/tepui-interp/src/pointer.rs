//! Pointers, and how each fits in 64 bits.

use tepui_ir::Scalar;
use tepui_ir::eval::Datum;

use crate::decorations::Qualifiers;

/// The memory of the invocation that holds the pointer: inputs, private and local variables.
pub(crate) const PRIVATE: u16 = 0;
pub(crate) const SHARED: u16 = 1;
pub(crate) const PUSH_CONSTANTS: u16 = 2;
pub(crate) const FIRST_BUFFER: u16 = 3;

/// How much a value, shared memory, or all invocations' private memory together may take.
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
    /// Those of the variable and of all members on the way here.
    pub(crate) qualifiers: Qualifiers,
}

impl Pointer {
    pub(crate) const MAX_MATRIX_STRIDE: u16 = u16::MAX >> 3;

    pub(crate) fn new(allocation: u16, offset: u32) -> Self {
        Self::from_bits(u64::from(allocation) << 32 | u64::from(offset))
    }

    pub(crate) fn from_bits(bits: u64) -> Self {
        Self {
            offset: bits as u32,
            allocation: (bits >> 32) as u16,
            matrix_stride: (bits >> 48) as u16 & Self::MAX_MATRIX_STRIDE,
            is_row_major: bits >> 61 & 1 != 0,
            qualifiers: Qualifiers::from_bits_retain((bits >> 62) as u8),
        }
    }

    pub(crate) fn bits(self) -> u64 {
        u64::from(self.offset)
            | u64::from(self.allocation) << 32
            | u64::from(self.matrix_stride) << 48
            | u64::from(self.is_row_major) << 61
            | u64::from(self.qualifiers.bits()) << 62
    }

    pub(crate) fn undefined() -> Datum {
        Datum::from_components(ADDRESS, [None]).expect("one component")
    }

    pub(crate) fn moved(self, bytes: i64) -> Option<Self> {
        Some(Self { offset: bytes.checked_add(self.offset.into())?.try_into().ok()?, ..self })
    }

    pub(crate) fn qualified(mut self, qualifiers: Qualifiers) -> Self {
        self.qualifiers |= qualifiers;
        self
    }

    /// Whether this points into memory that has no explicit layout.
    pub(crate) fn is_packed(self) -> bool {
        self.allocation < PUSH_CONSTANTS
    }
}

impl From<Pointer> for Datum {
    fn from(pointer: Pointer) -> Self {
        Self::scalar(ADDRESS, pointer.bits())
    }
}
