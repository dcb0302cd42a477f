//! Gives WGSL's results where naga picks an op that SPIR-V leaves undefined, or defines otherwise.
//!
//! ```text
//! x << n                         x << (n & 31)
//! SmoothStep(a, b, x)     =>     t * t * (3 - 2 * t), where t = FClamp((x - a) / (b - a), 0, 1)
//! FClamp(x, a, b)                FMin(FMax(x, a), b)
//! ```

use tepui_ir::{Builder, Def, Inst, Module, Op, Type, Value};

use super::code::mend_each;

pub(super) fn mend(module: &mut Module) {
    mend_each(module, |b, inst| match (b.op(inst), b.operands(inst)) {
        (Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic, &[_, amount]) => {
            wrap_shift(b, inst, amount)
        }
        (Op::SmoothStep, &[from, to, x]) => {
            let value = smoothstep(b, from, to, x);
            b.replace(inst, value);
        }
        (Op::FClamp, &[x, low, high]) => clamp(b, inst, x, low, high),
        // IEEE 754 has a NaN unequal to everything.
        (Op::FOrdNotEqual, &[left, right]) => {
            let ty = b.ty(inst);
            b.rewrite(inst, Def::new(Op::FUnordNotEqual, ty, &[left, right]));
        }
        _ => {}
    });
}

/// WGSL, Bit Expressions: the amount is taken modulo the width.
fn wrap_shift(b: &mut Builder<'_>, shift: Inst, amount: Value) {
    let Some((scalar, _)) = b.globals().shape(b.ty(shift)) else { return };
    let (most, ty) = (u64::from(scalar.bits() - 1), b.ty(amount));
    if b.globals().splat_bits(amount).is_none_or(|amount| amount > most) {
        let mask = b.globals_mut().constant(ty, most);
        let amount = b.binary(Op::BitwiseAnd, amount, mask);
        b.set_operand(shift, 1, amount);
    }
}

/// WGSL, `smoothstep`: the first edge may be the greater one.
fn smoothstep(b: &mut Builder<'_>, from: Value, to: Value, x: Value) -> Value {
    let ty = b.ty(x);
    let [zero, one, two, three] = [0, 1, 2, 3].map(|number| small_float(b, ty, number));
    let (distance, span) = (b.binary(Op::FSub, x, from), b.binary(Op::FSub, to, from));
    let share = b.binary(Op::FDiv, distance, span);
    let t = b.apply(Op::FClamp, &[share, zero, one]);
    let (square, double) = (b.binary(Op::FMul, t, t), b.binary(Op::FMul, two, t));
    let rest = b.binary(Op::FSub, three, double);
    b.binary(Op::FMul, square, rest)
}

/// A `number` up to 3 in each component of the float type `ty`.
fn small_float(b: &mut Builder<'_>, ty: Type, number: u8) -> Value {
    let bits = match b.globals().shape(ty).map(|(scalar, _)| scalar.bits()) {
        Some(16) => [0, 0x3c00, 0x4000, 0x4200][usize::from(number)],
        Some(32) => f32::from(number).to_bits().into(),
        _ => f64::from(number).to_bits(),
    };
    b.globals_mut().constant(ty, bits)
}

fn clamp(b: &mut Builder<'_>, inst: Inst, x: Value, low: Value, high: Value) {
    let converts = |user| matches!(b.op(user), Op::ConvertFToS | Op::ConvertFToU);
    if !b.globals().is_constant(low) || !b.globals().is_constant(high) {
        // WGSL, `clamp`: bounds may cross, unless they are constant.
        let raised = b.binary(Op::FMax, x, low);
        let value = b.binary(Op::FMin, raised, high);
        b.replace(inst, value);
    } else if b.uses(inst).any(|used| converts(used.user)) {
        // WGSL, Floating Point Conversion: a NaN gives some integer. In SPIR-V it is undefined
        // behaviour, so it must not come through the clamp that naga puts before a conversion.
        let ty = b.ty(inst);
        b.rewrite(inst, Def::new(Op::NClamp, ty, &[x, low, high]));
    }
}
