//! Packing and unpacking, with 32-bit integers and floats alone.

use tepui_ir::{Builder, Op, Scalar, Value};

use crate::calc::{calc, exactly, number, reduce};
use crate::lowering::{Attempt, Old, Short};
use crate::parts::{cast, cast_each, members, shaped, vector, width};

pub(super) fn expand(b: &mut Builder<'_>, old: &Old) -> Attempt<Option<Value>> {
    let x = old.operands[0];
    let count = width(b.globals(), old.ty).max(width(b.globals(), b.ty(x)));
    let (bits, mask) = (32 / count, u32::MAX >> (32 - 32 / count.min(32)));
    let convert = |b: &mut Builder<'_>, op, to, x| {
        let ty = shaped(b, to, b.ty(x));
        b.emit(op, ty, &[x])
    };
    Ok(Some(match old.op {
        Op::PackDouble2x32 | Op::UnpackDouble2x32 => cast(b, x, old.ty),
        Op::QuantizeToF16 => {
            let half = to_half(b, x);
            let is_tiny = calc!(b, IEqual(BitwiseAnd(half, 0x7c00), 0));
            let flushed = calc!(b, Select(is_tiny, BitwiseAnd(half, 0x8000), half));
            from_half(b, flushed)
        }
        Op::PackHalf2x16 => {
            let fields = to_half(b, x);
            pack(b, fields, bits)?
        }
        Op::PackUnorm4x8 | Op::PackUnorm2x16 => {
            let steps = calc!(b, RoundEven(FMul(FClamp(x, 0, 1), mask)));
            let fields = convert(b, Op::ConvertFToU, Scalar::U32, steps);
            pack(b, fields, bits)?
        }
        Op::PackSnorm4x8 | Op::PackSnorm2x16 => {
            let steps = calc!(b, RoundEven(FMul(FClamp(x, { -1 }, 1), { mask / 2 })));
            let fields =
                calc!(b, BitwiseAnd({ convert(b, Op::ConvertFToS, Scalar::U32, steps) }, mask));
            pack(b, fields, bits)?
        }
        Op::UnpackHalf2x16 => {
            let fields = unpack(b, Op::ShiftRightLogical, x, bits);
            from_half(b, fields)
        }
        Op::UnpackUnorm4x8 | Op::UnpackUnorm2x16 => {
            let fields = unpack(b, Op::ShiftRightLogical, x, bits);
            calc!(b, FDiv({ convert(b, Op::ConvertUToF, Scalar::F32, fields) }, mask))
        }
        Op::UnpackSnorm4x8 | Op::UnpackSnorm2x16 => {
            let fields = unpack(b, Op::ShiftRightArithmetic, x, bits);
            let steps = convert(b, Op::ConvertSToF, Scalar::F32, fields);
            calc!(b, FMax(FDiv(steps, { mask / 2 }), { -1 }))
        }
        _ => return Ok(None),
    }))
}

fn pack(b: &mut Builder<'_>, fields: Value, bits: u32) -> Attempt<Value> {
    let fields = members(b, fields)?.into_iter().zip(0_u32..);
    let placed: Short<Value> =
        fields.map(|(v, at)| calc!(b, ShiftLeftLogical(v, { at * bits }))).collect();
    Ok(reduce(b, Op::BitwiseOr, &placed))
}

/// The fields of `word`, extended as `shift` does.
fn unpack(b: &mut Builder<'_>, shift: Op, word: Value, bits: u32) -> Value {
    let (word, spare) = (cast_each(b, word, Scalar::U32), b.u32(32 - bits));
    let fields = (0..32 / bits).rev().map(|above| {
        let raised = calc!(b, ShiftLeftLogical(word, { above * bits }));
        b.binary(shift, raised, spare)
    });
    let fields: Short<Value> = fields.collect();
    vector(b, &fields)
}

/// What the exponents of the two formats differ by, in place.
const REBIAS: u32 = (127 - 15) << 23;

/// The bits of the 16-bit floats nearest to `x`, each in a word.
fn to_half(b: &mut Builder<'_>, x: Value) -> Value {
    let word = cast_each(b, x, Scalar::U32);
    let size = calc!(b, BitwiseAnd(word, 0x7fff_ffff));
    let is_odd = calc!(b, BitwiseAnd(ShiftRightLogical(size, 13), 1));
    let normal = calc!(b, ShiftRightLogical(IAdd(ISub(size, { REBIAS - 0xfff }), is_odd), 13));
    // Beside one half, the last place of a float is that of a denormal 16-bit one.
    let aligned = exactly(b, |b| calc!(b, FAdd(FAbs(x), 0.5)));
    let denormal = calc!(b, ISub({ cast_each(b, aligned, Scalar::U32) }, { 0.5_f32.to_bits() }));
    let finite = calc!(b, Select(ULessThan(size, { REBIAS + (1 << 23) }), denormal, normal));
    let nan = number(b, b.ty(word), 0x7e00);
    let half = calc!(b, Select(ULessThan(0x7f80_0000, size), nan, UMin(finite, 0x7c00)));
    calc!(b, BitwiseOr(half, BitwiseAnd(ShiftRightLogical(word, 16), 0x8000)))
}

fn from_half(b: &mut Builder<'_>, half: Value) -> Value {
    let (size, float) = (calc!(b, BitwiseAnd(half, 0x7fff)), shaped(b, Scalar::F32, b.ty(half)));
    let normal = calc!(b, IAdd(ShiftLeftLogical(size, 13), REBIAS));
    let large = calc!(b, Select(ULessThan(size, 0x7c00), normal, IAdd(normal, REBIAS)));
    let steps = b.emit(Op::ConvertUToF, float, &[size]);
    let denormal = calc!(b, FMul(steps, { 2_f64.powi(-24) }));
    let size =
        calc!(b, Select(ULessThan(size, 0x400), { cast_each(b, denormal, Scalar::U32) }, large));
    let word = calc!(b, BitwiseOr(size, ShiftLeftLogical(BitwiseAnd(half, 0x8000), 16)));
    cast(b, word, float)
}
