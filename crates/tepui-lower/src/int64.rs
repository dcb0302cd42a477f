//! 64-bit integers to pairs of 32-bit ones.
//!
//! ```text
//! z = x + y               =>     z.low = x.low + y.low
//!                                z.high = x.high + y.high + (z.low < x.low ? 1 : 0)
//! ```
//!
//! It assumes that vectors of them have been split. Typed memory, calls and the ops that [keep
//! values whole](keeps_values_whole) still take and give 64 bits, through a bitcast from or to a
//! vector of two words.

use tepui_ir::{Builder, Globals, Inst, Op, Scalar, Type, Value, View};

use crate::calc::{calc, exactly};
use crate::compound;
use crate::lowering::{Attempt, Lowering, Old, Short};
use crate::memory::BytePointer;
use crate::memory::moved;
use crate::parts::{
    cast, keep_non_uniform, keeps_values_whole, member, narrower_access, resize, scalar_of,
    types_at, vector,
};
use crate::subgroups::moves_between_lanes;
use crate::vectors::{joins_words, regroup};

pub(crate) struct Int64;

/// The low word and the high one.
type Pair = [Value; 2];

const TWO_TO_32: f64 = 4_294_967_296.0;

fn is_long(globals: &Globals, ty: Type) -> bool {
    matches!(globals.shape(ty), Some((Scalar::Int { bits: 64, .. }, 1)))
}

fn words_type(b: &mut Builder<'_>) -> Type {
    let word = b.globals_mut().scalar_type(Scalar::U32);
    b.globals_mut().vector_type(word, 2)
}

/// The words of the 64 bits of `value`, which may be a float or an address too.
fn split(b: &mut Builder<'_>, value: Value) -> Pair {
    let (ty, def) = (words_type(b), b.def(value));
    let words = match (def.op, b.globals().bits(value)) {
        (_, Some(bits)) => return [bits as u32, (bits >> 32) as u32].map(|word| b.u32(word)),
        (Op::Undef, _) => b.globals_mut().undef(ty),
        (Op::Bitcast, _) if b.ty(def.operands[0]) == ty => def.operands[0],
        _ => cast(b, value, ty),
    };
    [0, 1].map(|at| member(b, words, at))
}

fn join(b: &mut Builder<'_>, pair: Pair, ty: Type) -> Value {
    let words = vector(b, &pair);
    cast(b, words, ty)
}

impl Lowering for Int64 {
    fn name(&self) -> &'static str {
        "lower-int64"
    }

    fn wants(&self, function: View<'_>, inst: Inst) -> bool {
        let def = function.def(inst);
        types_at(function, inst).any(|ty| is_long(function.globals(), ty))
            && match def.op {
                Op::CompositeConstruct | Op::CompositeExtract | Op::CompositeInsert => false,
                Op::CompositeConstructReplicateEXT => false,
                Op::Load | Op::Store => BytePointer::of(function, def.operands[0]).is_some(),
                Op::Bitcast if joins_words(function, inst) => {
                    let source =
                        def.operands[0].as_inst().filter(|&i| function.op(i) == Op::Bitcast);
                    !is_long(function.globals(), def.ty)
                        && source.is_some_and(|i| joins_words(function, i))
                }
                Op::ConvertPtrToU | Op::ConvertUToPtr => true,
                op if moves_between_lanes(op) => is_long(function.globals(), def.ty),
                op => compound::INTEGER_DOTS.contains(&op) || !keeps_values_whole(function, inst),
            }
    }

    fn rewrite(&self, b: &mut Builder<'_>, old: &Old) -> Attempt<Option<Value>> {
        let is_long = |b: &Builder<'_>, value| is_long(b.globals(), b.ty(value));
        let pair = match (old.op, &*old.operands) {
            (Op::Load | Op::Store, &[pointer, ..]) => {
                let (ty, mut operands) = (words_type(b), old.operands.clone());
                let pair = moved(b, pointer, 0, ty).expect("only such accesses are wanted");
                operands[0] = keep_non_uniform(b, operands[0], pair);
                if old.op == Op::Store {
                    let pair = split(b, operands[1]);
                    operands[1] = vector(b, &pair);
                }
                let words = narrower_access(b, old, (ty, Some(0)), &operands);
                return Ok((old.op == Op::Load).then(|| cast(b, words, old.ty)));
            }
            (Op::Undef, _) => return Ok(Some(b.globals_mut().undef(old.ty))),
            (Op::Bitcast, &[x]) if b.globals().member_count(b.ty(x)).is_some() => {
                return regroup(b, x, old.ty).map(Some);
            }
            (Op::Bitcast | Op::CopyObject | Op::ConvertPtrToU | Op::ConvertUToPtr, &[x]) => {
                split(b, x)
            }
            (Op::UConvert | Op::SConvert, &[x]) if !is_long(b, x) => {
                let low = resize(b, old.op, x, 32);
                let sign = |b: &mut Builder<'_>| calc!(b, ShiftRightArithmetic(low, 31));
                [low, if old.op == Op::SConvert { sign(b) } else { b.u32(0) }]
            }
            (Op::UConvert | Op::SConvert, &[x]) => {
                let ([low, _], bits) = (split(b, x), scalar_of(b, old.inst.into())?.bits());
                return Ok(Some(resize(b, Op::UConvert, low, bits)));
            }
            (Op::BitCount, &[x]) if is_long(b, x) => {
                let [low, high] = split(b, x);
                let count = calc!(b, IAdd(BitCount(low), BitCount(high)));
                let bits = scalar_of(b, old.inst.into())?.bits();
                return Ok(Some(resize(b, Op::UConvert, count, bits)));
            }
            (Op::ConvertFToU | Op::ConvertFToS, &[x]) => return from_float(b, old, x).map(Some),
            (Op::ConvertUToF | Op::ConvertSToF, &[x]) => return to_float(b, old, x).map(Some),
            (op, &[_, value, ..]) if moves_between_lanes(op) => split(b, value).map(|word| {
                let mut operands = old.operands.clone();
                operands[1] = word;
                old.again(b, b.ty(word), &operands)
            }),
            (Op::Select, &[condition, yes, no]) => {
                let (yes, no) = (split(b, yes), split(b, no));
                select(b, condition, yes, no)
            }
            (Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic, &[x, by]) => {
                let by =
                    if is_long(b, by) { split(b, by)[0] } else { resize(b, Op::UConvert, by, 32) };
                if !is_long(b, x) {
                    return Ok(Some(old.again(b, old.ty, &[x, by])));
                }
                let x = split(b, x);
                shift(b, old.op, x, by)
            }
            (op, &[x, y]) if is_long(b, x) => {
                let ([x0, x1], [y0, y1]) = (split(b, x), split(b, y));
                let is_less = |b: &mut Builder<'_>| {
                    let is_high_less = b.binary(op, x1, y1);
                    calc!(b, LogicalOr(is_high_less, LogicalAnd(IEqual(x1, y1), ULessThan(x0, y0))))
                };
                match op {
                    Op::IEqual => {
                        return Ok(Some(calc!(b, LogicalAnd(IEqual(x0, y0), IEqual(x1, y1)))));
                    }
                    Op::ULessThan | Op::SLessThan => return Ok(Some(is_less(b))),
                    Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor => {
                        [b.binary(op, x0, y0), b.binary(op, x1, y1)]
                    }
                    Op::IAdd => {
                        let (low, high) = (calc!(b, IAdd(x0, y0)), calc!(b, IAdd(x1, y1)));
                        [low, calc!(b, Select(ULessThan(low, x0), IAdd(high, 1), high))]
                    }
                    Op::ISub => {
                        let (low, high) = (calc!(b, ISub(x0, y0)), calc!(b, ISub(x1, y1)));
                        [low, calc!(b, Select(ULessThan(x0, y0), ISub(high, 1), high))]
                    }
                    Op::IMul => {
                        let carry = compound::high_product(b, x0, y0, 16);
                        [
                            calc!(b, IMul(x0, y0)),
                            calc!(b, IAdd(carry, IAdd(IMul(x0, y1), IMul(x1, y0)))),
                        ]
                    }
                    _ => return compound::expand(b, old).map(Some),
                }
            }
            _ => return compound::expand(b, old).map(Some),
        };
        Ok(Some(join(b, pair, old.ty)))
    }

    fn take_apart(&self, b: &mut Builder<'_>, value: Value) -> Attempt<Short<Value>> {
        Ok(Short::from_slice(&split(b, value)))
    }

    fn put_together(&self, b: &mut Builder<'_>, ty: Type, parts: &[Value]) -> Value {
        join(b, [parts[0], parts[1]], ty)
    }
}

fn select(b: &mut Builder<'_>, condition: Value, yes: Pair, no: Pair) -> Pair {
    [0, 1].map(|at| b.select(condition, yes[at], no[at]))
}

/// No word is ever shifted by 32 or more.
fn shift(b: &mut Builder<'_>, op: Op, [low, high]: Pair, by: Value) -> Pair {
    let (is_near, by) = (calc!(b, ULessThan(by, 32)), calc!(b, BitwiseAnd(by, 31)));
    let (rest, zero) = (calc!(b, BitwiseXor(by, 31)), b.u32(0));
    if op == Op::ShiftLeftLogical {
        let moved = calc!(b, ShiftLeftLogical(low, by));
        let crossing = calc!(b, ShiftRightLogical(ShiftRightLogical(low, 1), rest));
        let near = [moved, calc!(b, BitwiseOr(ShiftLeftLogical(high, by), crossing))];
        return select(b, is_near, near, [zero, moved]);
    }
    let moved = b.binary(op, high, by);
    let crossing = calc!(b, ShiftLeftLogical(ShiftLeftLogical(high, 1), rest));
    let fill =
        if op == Op::ShiftRightLogical { zero } else { calc!(b, ShiftRightArithmetic(high, 31)) };
    let near = [calc!(b, BitwiseOr(ShiftRightLogical(low, by), crossing)), moved];
    select(b, is_near, near, [moved, fill])
}

fn from_float(b: &mut Builder<'_>, old: &Old, x: Value) -> Attempt<Value> {
    let [word, single] =
        [Scalar::U32, Scalar::F32].map(|scalar| b.globals_mut().scalar_type(scalar));
    let x = if scalar_of(b, x)?.bits() < 32 { b.emit(Op::FConvert, single, &[x]) } else { x };
    let pair = exactly(b, |b| {
        let size = calc!(b, FAbs(x));
        let high = calc!(b, Floor(FMul(size, { 1.0 / TWO_TO_32 })));
        let low = calc!(b, FSub(size, FMul(high, TWO_TO_32)));
        [low, high].map(|half| b.emit(Op::ConvertFToU, word, &[half]))
    });
    let size = join(b, pair, old.ty);
    Ok(if old.op == Op::ConvertFToU {
        size
    } else {
        calc!(b, Select(FOrdLessThan(x, 0), SNegate(size), size))
    })
}

fn to_float(b: &mut Builder<'_>, old: &Old, x: Value) -> Attempt<Value> {
    if old.op == Op::ConvertSToF {
        let size = calc!(b, SAbs(x));
        let size = b.emit(Op::ConvertUToF, old.ty, &[size]);
        return Ok(calc!(b, Select(SLessThan(x, 0), FNegate(size), size)));
    }
    let [low, high] = split(b, x);
    if scalar_of(b, old.inst.into())?.bits() == 64 {
        let [low, high] = [low, high].map(|word| b.emit(Op::ConvertUToF, old.ty, &[word]));
        return Ok(exactly(b, |b| calc!(b, FAdd(FMul(high, TWO_TO_32), low))));
    }
    // The top 32 bits, the last of them set if any below is, round as all would.
    let (single, excess) =
        (b.globals_mut().scalar_type(Scalar::F32), calc!(b, IAdd(FindUMsb(high), 1)));
    let [top, _] = shift(b, Op::ShiftRightLogical, [low, high], excess);
    let [back, _] = shift(b, Op::ShiftLeftLogical, [top, top], excess);
    let top = calc!(b, Select(IEqual(back, low), top, BitwiseOr(top, 1)));
    let (top, power) = (
        b.emit(Op::ConvertUToF, single, &[top]),
        calc!(b, ShiftLeftLogical(IAdd(excess, 127), 23)),
    );
    let result = calc!(b, FMul(top, { cast(b, power, single) }));
    Ok(if old.ty == single { result } else { b.emit(Op::FConvert, old.ty, &[result]) })
}
