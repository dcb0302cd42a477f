//! Which ops take their integers to have a sign.

use super::Op;

impl Op {
    /// Whether the op reads the integers that it computes with as signed, whatever their types say.
    /// The others read them as unsigned, or give the same bits either way. Shift counts, offsets and
    /// widths of bit fields never have a sign, nor has the second factor of `SUDot`.
    #[rustfmt::skip]
    pub const fn reads_signed(self) -> bool {
        matches!(
            self,
            Self::SDiv | Self::SRem | Self::SMod | Self::SMulExtended | Self::SAbs | Self::SSign
                | Self::SMin | Self::SMax | Self::SClamp | Self::SMin3AMD | Self::SMax3AMD
                | Self::SMid3AMD | Self::SLessThan | Self::SLessThanEqual | Self::SGreaterThan
                | Self::SGreaterThanEqual | Self::SConvert | Self::ConvertSToF
                | Self::ShiftRightArithmetic | Self::BitFieldSExtract | Self::FindSMsb | Self::Ldexp
                | Self::SDot | Self::SUDot | Self::SDotAccSat | Self::SUDotAccSat
                | Self::AtomicSMin | Self::AtomicSMax
                | Self::GroupNonUniformSMin | Self::GroupNonUniformSMax
        )
    }
}
