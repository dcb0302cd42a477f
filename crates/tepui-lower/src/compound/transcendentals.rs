//! Transcendental functions in terms of `Exp2`, `Log2`, `Sin`, `Cos` and `Sqrt`.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, LN_2, LOG2_E, PI, SQRT_2};

use tepui_ir::{Builder, Op, Value};

use crate::calc::{calc, number};
use crate::lowering::{Attempt, Old};

pub(super) fn expand(b: &mut Builder<'_>, old: &Old) -> Attempt<Option<Value>> {
    Ok(Some(match (old.op, &*old.operands) {
        (Op::Radians, &[x]) => calc!(b, FMul(x, { PI / 180.0 })),
        (Op::Degrees, &[x]) => calc!(b, FMul(x, { 180.0 / PI })),
        (Op::InverseSqrt, &[x]) => calc!(b, FDiv(1, Sqrt(x))),
        (Op::Exp, &[x]) => calc!(b, Exp2(FMul(x, LOG2_E))),
        (Op::Log, &[x]) => calc!(b, FMul(Log2(x), LN_2)),
        // Zero has powers, but no logarithm.
        (Op::Pow, &[x, y]) => calc!(b, Select(FOrdEqual(x, 0), 0, Exp2(FMul(y, Log2(x))))),
        (Op::Tan, &[x]) => calc!(b, FDiv(Sin(x), Cos(x))),
        (Op::Asin, &[x]) => calc!(b, Atan2(x, Sqrt(FMul(FSub(1, x), FAdd(1, x))))),
        (Op::Acos, &[x]) => calc!(b, Atan2(Sqrt(FMul(FSub(1, x), FAdd(1, x))), x)),
        (Op::Atan, &[x]) => calc!(b, Atan2(x, 1)),
        (Op::Atan2, &[y, x]) => atan2(b, y, x),
        (Op::Sinh, &[x]) => calc!(b, FMul(FSub(Exp(x), Exp(FNegate(x))), 0.5)),
        (Op::Cosh, &[x]) => calc!(b, FMul(FAdd(Exp(x), Exp(FNegate(x))), 0.5)),
        (Op::Tanh, &[x]) => {
            // A negative exponent cannot overflow.
            let small = calc!(b, Exp2(FMul(FAbs(x), { -2.0 * LOG2_E })));
            let size = calc!(b, FDiv(FSub(1, small), FAdd(1, small)));
            with_sign_of(b, size, x)
        }
        (Op::Asinh, &[x]) => {
            let size = calc!(b, Log(FAdd(FAbs(x), Sqrt(FAdd(FMul(x, x), 1)))));
            with_sign_of(b, size, x)
        }
        (Op::Acosh, &[x]) => calc!(b, Log(FAdd(x, Sqrt(FMul(FSub(x, 1), FAdd(x, 1)))))),
        (Op::Atanh, &[x]) => calc!(b, FMul(Log(FDiv(FAdd(1, x), FSub(1, x))), 0.5)),
        _ => return Ok(None),
    }))
}

fn with_sign_of(b: &mut Builder<'_>, size: Value, x: Value) -> Value {
    calc!(b, Select(FOrdLessThan(x, 0), FNegate(size), size))
}

/// Symmetries bring the angle within π/8 of zero, where seven terms of the series are off by at
/// most 1.3e-7.
fn atan2(b: &mut Builder<'_>, y: Value, x: Value) -> Value {
    let (rise, run) = (calc!(b, FAbs(y)), calc!(b, FAbs(x)));
    let slope = calc!(b, FDiv(FMin(rise, run), FMax(rise, run)));
    let is_far = calc!(b, FOrdLessThan({ SQRT_2 - 1.0 }, slope));
    let t = calc!(b, Select(is_far, FDiv(FSub(slope, 1), FAdd(slope, 1)), slope));
    let (square, last) = (calc!(b, FMul(t, t)), number(b, b.ty(t), 1.0 / 13.0));
    let series = [11.0, 9.0, 7.0, 5.0, 3.0, 1.0_f64]
        .into_iter()
        .fold(last, |rest, n| calc!(b, FSub({ 1.0 / n }, FMul(square, rest))));
    let angle = calc!(b, FMul(t, series));
    let angle = calc!(b, Select(is_far, FAdd(angle, FRAC_PI_4), angle));
    let angle = calc!(b, Select(FOrdLessThan(run, rise), FSub(FRAC_PI_2, angle), angle));
    let angle = calc!(b, Select(FOrdLessThan(x, 0), FSub(PI, angle), angle));
    with_sign_of(b, angle, y)
}
