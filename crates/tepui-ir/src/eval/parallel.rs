//! What subgroup ops and atomics compute, in terms of ops that an invocation runs by itself.
//!
//! ```
//! use tepui_ir::eval::parallel::{combiner, identity};
//! use tepui_ir::{Op, Scalar};
//!
//! assert_eq!(combiner(Op::GroupNonUniformUMin), Some(Op::UMin));
//! assert_eq!(identity(Op::UMin, Scalar::U32), Some(0xffff_ffff));
//! ```

use super::Datum;
use crate::{Op, Scalar};

/// The subgroup op that means the same as `op`, if that is an older one without a scope operand.
pub fn scoped_form(op: Op) -> Option<Op> {
    Some(match op {
        Op::SubgroupBallotKHR => Op::GroupNonUniformBallot,
        Op::SubgroupFirstInvocationKHR => Op::GroupNonUniformBroadcastFirst,
        Op::SubgroupReadInvocationKHR => Op::GroupNonUniformBroadcast,
        Op::SubgroupAllKHR => Op::GroupNonUniformAll,
        Op::SubgroupAnyKHR => Op::GroupNonUniformAny,
        Op::SubgroupAllEqualKHR => Op::GroupNonUniformAllEqual,
        _ => return None,
    })
}

/// The lane that `lane` reads from, if `op` is a kind of shuffle and `amount` leads to one. Only a
/// rotation looks at `cluster`, a power of two.
pub fn source_lane(op: Op, lane: u64, amount: u64, cluster: u64) -> Option<u64> {
    Some(match op {
        Op::GroupNonUniformBroadcast | Op::GroupNonUniformShuffle => amount,
        Op::GroupNonUniformShuffleXor => lane ^ amount,
        Op::GroupNonUniformShuffleUp => lane.checked_sub(amount)?,
        Op::GroupNonUniformShuffleDown => lane.checked_add(amount)?,
        Op::GroupNonUniformQuadBroadcast if amount < 4 => lane & !3 | amount,
        Op::GroupNonUniformQuadSwap if amount < 3 => lane ^ (amount + 1),
        Op::GroupNonUniformRotateKHR => {
            lane & !(cluster - 1) | lane.wrapping_add(amount) & (cluster - 1)
        }
        _ => return None,
    })
}

/// What `op` combines two values with, if it is a reduction or a scan.
pub fn combiner(op: Op) -> Option<Op> {
    Some(match op {
        Op::GroupNonUniformIAdd => Op::IAdd,
        Op::GroupNonUniformFAdd => Op::FAdd,
        Op::GroupNonUniformIMul => Op::IMul,
        Op::GroupNonUniformFMul => Op::FMul,
        Op::GroupNonUniformSMin => Op::SMin,
        Op::GroupNonUniformUMin => Op::UMin,
        Op::GroupNonUniformFMin => Op::NMin,
        Op::GroupNonUniformSMax => Op::SMax,
        Op::GroupNonUniformUMax => Op::UMax,
        Op::GroupNonUniformFMax => Op::NMax,
        Op::GroupNonUniformBitwiseAnd | Op::GroupNonUniformLogicalAnd => Op::BitwiseAnd,
        Op::GroupNonUniformBitwiseOr | Op::GroupNonUniformLogicalOr => Op::BitwiseOr,
        Op::GroupNonUniformBitwiseXor | Op::GroupNonUniformLogicalXor => Op::BitwiseXor,
        _ => return None,
    })
}

/// The bits that combining no values gives, if `op` is a [`combiner`].
pub fn identity(op: Op, scalar: Scalar) -> Option<u64> {
    match op {
        Op::IMul => Some(1),
        Op::UMin | Op::BitwiseAnd => Some(scalar.mask()),
        Op::SMin => Some(scalar.mask() >> 1),
        Op::SMax => Some(!(scalar.mask() >> 1)),
        Op::FMul => Datum::float(scalar, 1.0).bits(),
        Op::NMin => Datum::float(scalar, f64::INFINITY).bits(),
        Op::NMax => Datum::float(scalar, f64::NEG_INFINITY).bits(),
        Op::IAdd | Op::FAdd | Op::UMax | Op::BitwiseOr | Op::BitwiseXor => Some(0),
        _ => None,
    }
}

/// The op that gives the new value from the old one and the operand, if `op` is an atomic that
/// reads and writes. The operand is 1 where there is none. `CopyObject` stands for an exchange, and
/// `Select` for one that compares first.
pub fn atomic_update(op: Op) -> Option<Op> {
    Some(match op {
        Op::AtomicExchange => Op::CopyObject,
        Op::AtomicCompareExchange => Op::Select,
        Op::AtomicIAdd | Op::AtomicIIncrement => Op::IAdd,
        Op::AtomicISub | Op::AtomicIDecrement => Op::ISub,
        Op::AtomicSMin => Op::SMin,
        Op::AtomicUMin => Op::UMin,
        Op::AtomicSMax => Op::SMax,
        Op::AtomicUMax => Op::UMax,
        Op::AtomicAnd => Op::BitwiseAnd,
        Op::AtomicOr => Op::BitwiseOr,
        Op::AtomicXor => Op::BitwiseXor,
        Op::AtomicFAddEXT => Op::FAdd,
        Op::AtomicFMinEXT => Op::NMin,
        Op::AtomicFMaxEXT => Op::NMax,
        _ => return None,
    })
}
