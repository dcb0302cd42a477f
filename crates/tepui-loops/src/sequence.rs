//! The closed form for an integer that moves by a constant stride and is compared with a bound.
//!
//! The integers of one width form a circle. A comparison can change its answer only at zero, at the
//! least signed number and around the bound, so it is constant on the arcs between those points,
//! and the question is when the counter first lands on an arc where the loop ends.

use tepui_facts::Facts;
use tepui_ir::eval::evaluate_scalar;
use tepui_ir::{Class, Props, Scalar, TypeRule, Value, View};

use crate::NoCount;
use crate::count::Verdict;

/// An integer that is `start + trip * stride`, wrapping around.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Sequence {
    pub(crate) start: u64,
    pub(crate) stride: u64,
}

/// For how long `condition` is `stays_if`, if it compares a sequence with something bounded.
pub(crate) fn solve(
    function: View<'_>,
    condition: Value,
    stays_if: bool,
    sequence_of: impl Fn(Value) -> Option<Sequence>,
) -> Option<Verdict> {
    let (def, globals) = (function.def(condition), function.globals());
    let info = globals.info(def.op);
    if info.rule() != TypeRule::Test(Class::Int) {
        return None;
    }
    let (side, sequence) = (0..2).find_map(|at| Some((at, sequence_of(def.operands[at])?)))?;
    let bound = def.operands[1 - side];
    let (scalar, _) = globals.shape(function.ty(bound))?;
    let compare = |counter: u64, bound: u64| {
        let operands = if side == 0 { [counter, bound] } else { [bound, counter] };
        evaluate_scalar(def.op, scalar, Scalar::Bool, &operands) == Ok(1)
    };
    let bounds = match globals.bits(bound) {
        Some(bits) => [bits; 2],
        // For an ordering, the ends of a range answer for all of it. For equality they do not.
        None if info.props().contains(Props::COMMUTATIVE) => return None,
        None => range(function, bound, scalar, compare(scalar.mask(), 0) == compare(0, 1))?,
    };
    let leaves = |counter: u64| bounds.iter().all(|&bound| compare(counter, bound) != stays_if);

    let after = |bits: u64| bits.wrapping_add(1) & scalar.mask();
    let mut cuts = [0, least(scalar), bounds[0], after(bounds[0]), bounds[1], after(bounds[1])];
    cuts.sort_unstable();
    let arc = |first: u64| {
        (first, cuts.iter().find(|&&cut| cut > first).map_or(scalar.mask(), |cut| cut - 1))
    };
    let exits = cuts.iter().filter(|&&first| leaves(first)).map(|&first| arc(first));
    let trips = exits.filter_map(|(first, last)| sequence.reaches(scalar, first, last)).min();
    Some(match (trips, bounds[0] == bounds[1]) {
        (Some(trips), true) => Verdict::exactly(trips),
        (None, true) => Verdict::ALWAYS,
        (trips, false) => {
            Verdict { holds_for: 0, fails_by: trips.ok_or(NoCount::UnknownInvariant) }
        }
    })
}

fn least(scalar: Scalar) -> u64 {
    1 << (scalar.bits() - 1)
}

/// The least and the greatest that `value` can be, if anything is known of it.
fn range(function: View<'_>, value: Value, scalar: Scalar, is_signed: bool) -> Option<[u64; 2]> {
    let known = Facts::default().integer(function, value)?;
    let (bounds, all) = match is_signed {
        true => (
            <[i64; 2]>::from(known.signed().into_inner())
                .map(|it| it.cast_unsigned() & scalar.mask()),
            [least(scalar), least(scalar) - 1],
        ),
        false => (known.unsigned().into_inner().into(), [0, scalar.mask()]),
    };
    (bounds != all).then_some(bounds)
}

impl Sequence {
    /// The first trip on which the value lies between `first` and `last`.
    fn reaches(self, scalar: Scalar, first: u64, last: u64) -> Option<u64> {
        let mask = scalar.mask();
        if (first..=last).contains(&(self.start & mask)) {
            return Some(0);
        }
        let [low, high] = [first, last].map(|end| u128::from(end.wrapping_sub(self.start) & mask));
        let trip = least_multiple((self.stride & mask).into(), u128::from(mask) + 1, low, high)?;
        trip.try_into().ok()
    }
}

/// The least `k` with `low <= k * stride % modulus <= high`, where `0 < low <= high < modulus`.
///
/// If the first lap misses, the same is asked of the number of laps, modulo the stride. This is
/// Euclid's algorithm, so it goes no deeper than 93 calls for 64 bits.
fn least_multiple(stride: u128, modulus: u128, low: u128, high: u128) -> Option<u128> {
    if stride == 0 {
        return None;
    }
    let laps = match low.next_multiple_of(stride) <= high {
        true => 0,
        false => {
            least_multiple(modulus % stride, stride, stride - high % stride, stride - low % stride)?
        }
    };
    Some((low + laps * modulus).div_ceil(stride))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Any start is this one turned around the circle, so these are all the 8-bit cases.
    #[test]
    fn every_eight_bit_stride_reaches_every_arc_when_running_does() {
        for stride in 0..256 {
            let mut visits = [u128::MAX; 256];
            (0..256).rev().for_each(|trip| visits[(trip * stride % 256) as usize] = trip);
            for low in 1..256 {
                let mut first = u128::MAX;
                for high in low..256 {
                    first = first.min(visits[high as usize]);
                    let found = least_multiple(stride, 256, low, high).unwrap_or(u128::MAX);
                    assert_eq!(found, first, "{stride} {low} {high}");
                }
            }
        }
    }
}
