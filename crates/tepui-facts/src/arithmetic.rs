//! What integer ops make of what is known of their operands.
//!
//! Nothing rests on wrap flags, which moving an instruction takes away. A result that SPIR-V leaves
//! undefined may be anything.

use tepui_ir::Op;

use crate::integer::KnownInteger as Known;

/// Whether [`unary`] or [`binary`] may know anything of the result of `op`.
pub(crate) fn is_modelled(op: Op) -> bool {
    matches!(
        op,
        Op::Not
            | Op::SNegate
            | Op::SAbs
            | Op::UConvert
            | Op::SConvert
            | Op::BitCount
            | Op::IAdd
            | Op::ISub
            | Op::IMul
            | Op::UDiv
            | Op::UMod
            | Op::SDiv
            | Op::SRem
            | Op::SMod
            | Op::BitwiseAnd
            | Op::BitwiseOr
            | Op::BitwiseXor
            | Op::ShiftLeftLogical
            | Op::ShiftRightLogical
            | Op::ShiftRightArithmetic
            | Op::UMin
            | Op::UMax
            | Op::SMin
            | Op::SMax
            | Op::UClamp
            | Op::SClamp
    )
}

/// The result of a modelled op. `any` is one of which nothing is known.
pub(crate) fn apply(op: Op, any: Known, operands: &[Known]) -> Option<Known> {
    match *operands {
        [a] => Some(unary(op, any, a)),
        [a, b] => Some(binary(op, a, b)),
        [a, low, high] => Some(clamp(op, a, low, high)),
        _ => None,
    }
}

fn unary(op: Op, any: Known, a: Known) -> Known {
    let ((min, max), (low, high)) = (a.bounds(), a.signed_bounds());
    match op {
        Op::Not => any.with_bits(a.ones, a.zeros).signed_between(!high, !low),
        Op::SNegate => any.signed_between(-high, -low).with_trailing_zeros(a.trailing_zeros()),
        Op::SAbs => any.between(0, high.max(-low)),
        Op::UConvert => any.between(min, max).with_bits(a.zeros | !a.mask, a.ones),
        Op::SConvert => any.signed_between(low, high).with_bits(a.zeros, a.ones),
        Op::BitCount => {
            any.between(a.ones.count_ones().into(), (a.mask & !a.zeros).count_ones().into())
        }
        _ => any,
    }
}

/// The result has the width of `a`.
fn binary(op: Op, a: Known, b: Known) -> Known {
    let any = Known::any(a.mask);
    let ((a_min, a_max), (a_low, a_high)) = (a.bounds(), a.signed_bounds());
    let ((b_min, b_max), (b_low, b_high)) = (b.bounds(), b.signed_bounds());
    let are_natural = a_low >= 0 && b_low >= 0;
    match op {
        Op::IAdd => sum_bits(a, b, 0)
            .between(a_min + b_min, a_max + b_max)
            .signed_between(a_low + b_low, a_high + b_high),
        Op::ISub => sum_bits(a, Known { zeros: b.ones, ones: b.zeros, ..b }, 1)
            .between(a_min - b_max, a_max - b_min)
            .signed_between(a_low - b_high, a_high - b_low),
        Op::IMul => {
            let corners = [a_low * b_low, a_low * b_high, a_high * b_low, a_high * b_high];
            let (low, high) = corners
                .iter()
                .fold((i128::MAX, i128::MIN), |(low, high), &it| (low.min(it), high.max(it)));
            (any.between(a_min.saturating_mul(b_min), a_max.saturating_mul(b_max)))
                .signed_between(low, high)
                .with_trailing_zeros(a.trailing_zeros() + b.trailing_zeros())
        }
        // A divisor of zero is undefined behaviour.
        Op::UDiv => any.between((a.min / b.max.max(1)).into(), (a.max / b.min.max(1)).into()),
        Op::UMod => any.between(0, a_max.min(b_max.max(1) - 1)),
        Op::SDiv if are_natural => binary(Op::UDiv, a, b),
        Op::SRem | Op::SMod if are_natural => binary(Op::UMod, a, b),
        Op::SMod if b_low >= 0 => any.between(0, b_max.max(1) - 1),
        Op::BitwiseAnd => {
            any.with_bits(a.zeros | b.zeros, a.ones & b.ones).between(0, a_max.min(b_max))
        }
        Op::BitwiseOr => any
            .with_bits(a.zeros & b.zeros, a.ones | b.ones)
            .between(a_min.max(b_min), a.mask.into()),
        Op::BitwiseXor => {
            any.with_bits(a.zeros & b.zeros | a.ones & b.ones, a.zeros & b.ones | a.ones & b.zeros)
        }
        Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic
            if b.max < a.mask.count_ones().into() =>
        {
            shift(op, a, b.min as u32, b.max as u32)
        }
        Op::UMin => a.or(b).between(0, a_max.min(b_max)),
        Op::UMax => a.or(b).between(a_min.max(b_min), a.mask.into()),
        Op::SMin => a.or(b).signed_between(a_low.min(b_low), a_high.min(b_high)),
        Op::SMax => a.or(b).signed_between(a_low.max(b_low), a_high.max(b_high)),
        _ => any,
    }
}

/// A clamp is undefined unless its bounds are in order.
fn clamp(op: Op, a: Known, low: Known, high: Known) -> Known {
    match op {
        Op::UClamp if low.max <= high.min => binary(Op::UMin, binary(Op::UMax, a, low), high),
        Op::SClamp if low.signed_max <= high.signed_min => {
            binary(Op::SMin, binary(Op::SMax, a, low), high)
        }
        _ => Known::any(a.mask),
    }
}

/// The bits of `a + b + carry`. A bit is known if its two operands and the carry into it are, and a
/// carry is known if it is the same for the least and for the greatest operands.
fn sum_bits(a: Known, b: Known, carry: u64) -> Known {
    let greatest = (!a.zeros).wrapping_add(!b.zeros).wrapping_add(carry);
    let least = a.ones.wrapping_add(b.ones).wrapping_add(carry);
    let known_carries = !(greatest ^ a.zeros ^ b.zeros) | least ^ a.ones ^ b.ones;
    let known = (a.zeros | a.ones) & (b.zeros | b.ones) & known_carries;
    Known::any(a.mask).with_bits(!least & known, least & known)
}

/// `a` shifted by `least` to `most` places, which are fewer than it has.
fn shift(op: Op, a: Known, least: u32, most: u32) -> Known {
    let (any, (min, max), (low, high)) = (Known::any(a.mask), a.bounds(), a.signed_bounds());
    let (zeros, ones) = if least == most { (a.zeros, a.ones) } else { (0, 0) };
    match op {
        Op::ShiftLeftLogical => (any.between(min << least, max << most))
            .with_bits(zeros << least, ones << least)
            .with_trailing_zeros(a.trailing_zeros() + least),
        Op::ShiftRightLogical => {
            any.between(min >> most, max >> least).with_bits(zeros >> least, ones >> least)
        }
        _ => (any
            .signed_between((low >> least).min(low >> most), (high >> least).max(high >> most)))
        .with_bits(zeros >> least, ones >> least),
    }
}

/// `a` where the comparison `op` of it with `b` has come out as `holds`. `a` is the second operand if
/// `is_second`.
pub(crate) fn compared(op: Op, is_second: bool, holds: bool, a: Known, b: Known) -> Known {
    let (is_signed, is_less, is_strict) = match op {
        Op::IEqual | Op::INotEqual if holds == (op == Op::IEqual) => {
            let ((min, max), (low, high)) = (b.bounds(), b.signed_bounds());
            return a.between(min, max).signed_between(low, high).with_bits(b.zeros, b.ones);
        }
        Op::IEqual | Op::INotEqual if b.constant() == Some(a.min) => {
            return a.between(i128::from(a.min) + 1, a.max.into());
        }
        Op::ULessThan => (false, true, true),
        Op::ULessThanEqual => (false, true, false),
        Op::UGreaterThan => (false, false, true),
        Op::UGreaterThanEqual => (false, false, false),
        Op::SLessThan => (true, true, true),
        Op::SLessThanEqual => (true, true, false),
        Op::SGreaterThan => (true, false, true),
        Op::SGreaterThanEqual => (true, false, false),
        _ => return a,
    };
    let (is_less, gap) = (is_less ^ is_second == holds, i128::from(is_strict == holds));
    let (ours, theirs) =
        if is_signed { (a.signed_bounds(), b.signed_bounds()) } else { (a.bounds(), b.bounds()) };
    let (min, max) = if is_less { (ours.0, theirs.1 - gap) } else { (theirs.0 + gap, ours.1) };
    match is_signed {
        _ if min > max => a,
        true => a.signed_between(min, max),
        false => a.between(min, max),
    }
}

/// A `counter` that starts as `initial`, and has `step` added whenever it is `stepped`. While that
/// does not wrap, it moves away from its start.
pub(crate) fn counted(mut counter: Known, initial: Known, stepped: Known, step: Known) -> Known {
    let ((low, high), (step_low, step_high)) = (stepped.signed_bounds(), step.signed_bounds());
    let limit = i128::from(counter.mask >> 1);
    if stepped.max.checked_add(step.max).is_some_and(|most| most <= counter.mask) {
        counter.min = counter.min.max(initial.min);
    }
    if step_low >= 0 && high + step_high <= limit {
        counter.signed_min = counter.signed_min.max(initial.signed_min);
    } else if step_high <= 0 && low + step_low >= !limit {
        counter.signed_max = counter.signed_max.min(initial.signed_max);
    }
    counter.with_trailing_zeros(initial.trailing_zeros().min(step.trailing_zeros()))
}

#[cfg(test)]
mod tests {
    use tepui_ir::Scalar;
    use tepui_ir::eval::evaluate_scalar;

    use super::*;

    const NIBBLE: Scalar = Scalar::Int { bits: 4, signed: false };

    /// Every set of one or two 4-bit numbers, as what is known of it and all that this allows.
    fn samples() -> Vec<(Known, Vec<u64>)> {
        let pairs = (0..16)
            .flat_map(|a| (a..16).map(move |b| Known::exactly(15, a).or(Known::exactly(15, b))));
        let all = pairs.chain([Known::any(15)]).map(Known::tightened);
        all.map(|known| (known, (0..16).filter(|&bits| known.allows(bits)).collect())).collect()
    }

    #[test]
    fn every_result_of_four_bits_is_allowed() {
        let samples = samples();
        let mut claims = 0;
        for op in Op::all().filter(|&op| is_modelled(op)) {
            for ((a, lefts), (b, rights)) in
                samples.iter().flat_map(|a| samples.iter().step_by(3).map(move |b| (a, b)))
            {
                let (one, two) =
                    (unary(op, Known::any(15), *a).tightened(), binary(op, *a, *b).tightened());
                for (&x, &y) in lefts.iter().flat_map(|x| rights.iter().map(move |y| (x, y))) {
                    for (known, operands) in [(one, &[x][..]), (two, &[x, y])] {
                        if let Ok(result) = evaluate_scalar(op, NIBBLE, NIBBLE, operands) {
                            assert!(known.allows(result), "{op:?} {operands:?} is not {known:?}");
                            claims += usize::from(known.is_bounded());
                        }
                    }
                }
            }
        }
        assert!(claims > 100_000, "only {claims} claims were tested");
    }

    #[test]
    fn a_comparison_rules_out_only_what_it_contradicts() {
        let samples = samples();
        let is_test = |op: &Op| {
            op.builtin().unwrap().rule() == tepui_ir::TypeRule::Test(tepui_ir::Class::Int)
        };
        for op in Op::all().filter(is_test) {
            for ((a, lefts), (b, rights)) in
                samples.iter().flat_map(|a| samples.iter().step_by(5).map(move |b| (a, b)))
            {
                for (&x, &y) in lefts.iter().flat_map(|x| rights.iter().map(move |y| (x, y))) {
                    let holds = evaluate_scalar(op, NIBBLE, Scalar::Bool, &[x, y]) == Ok(1);
                    assert!(
                        compared(op, false, holds, *a, *b).tightened().allows(x),
                        "{op:?} {x} {y}"
                    );
                    assert!(
                        compared(op, true, holds, *b, *a).tightened().allows(y),
                        "{op:?} {x} {y}"
                    );
                }
            }
        }
    }
}
