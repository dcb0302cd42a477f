//! Arithmetic on 8- and 16-bit numbers to that on 32 bits.
//!
//! ```text
//! a: u8 = load p                  a: u8 = load p; x: u32 = UConvert a
//! b = (a + 1) >> 2         =>     y = ((x + 1) & 255) >> 2
//! store q, b                      store q, UConvert y
//! ```
//!
//! An integer's upper bits are only set right where an op reads them. A float is rounded after each
//! op, by a conversion down and one up. Memory, calls and the ops that
//! [keep values whole](keeps_values_whole) still take and give narrow values, and those go through
//! nothing else but `UConvert`, `FConvert`, `Bitcast` and the vectors that such ops need.

use tepui_ir::eval::evaluate_scalar;
use tepui_ir::{Builder, Class, Globals, Inst, Op, Props, Scalar, Type, TypeRule, Value, View};

use crate::calc::{calc, number};
use crate::compound::{self, may_round_toward_zero};
use crate::lowering::{Attempt, Lowering, Old, Short};
use crate::parts::{cast, keeps_values_whole, resize, shaped, types_at};
use crate::subgroups::moves_between_lanes;

#[derive(Clone, Copy)]
pub(crate) struct Narrow {
    pub(crate) integers: bool,
    pub(crate) floats: bool,
}

/// What an op needs in the upper bits of an operand.
#[derive(Clone, Copy, PartialEq)]
enum Upper {
    Anything,
    Zeros,
    Sign,
}

impl Narrow {
    /// The scalar of `ty`, if it is to be widened.
    fn scalar(self, globals: &Globals, ty: Type) -> Option<Scalar> {
        globals.shape(ty).map(|shape| shape.0).filter(|scalar| match scalar {
            Scalar::Int { bits, .. } => self.integers && *bits < 32,
            Scalar::Float { bits } => self.floats && *bits < 32,
            _ => false,
        })
    }

    fn wide_type(self, b: &mut Builder<'_>, ty: Type) -> Type {
        match self.scalar(b.globals(), ty) {
            Some(Scalar::Float { .. }) => shaped(b, Scalar::F32, ty),
            Some(_) => shaped(b, Scalar::U32, ty),
            None => ty,
        }
    }

    fn widen(self, b: &mut Builder<'_>, value: Value, upper: Upper) -> Value {
        let Some(scalar) = self.scalar(b.globals(), b.ty(value)) else { return value };
        let (ty, bits) = (self.wide_type(b, b.ty(value)), b.globals().splat_bits(value));
        if b.globals().is_undef(value) {
            return b.globals_mut().undef(ty);
        }
        if scalar.class() == Class::Float {
            return match bits
                .and_then(|bits| evaluate_scalar(Op::FConvert, scalar, Scalar::F32, &[bits]).ok())
            {
                Some(bits) => b.globals_mut().constant(ty, bits),
                None => b.emit(Op::FConvert, ty, &[value]),
            };
        }
        if let Some(bits) = bits {
            return number(
                b,
                ty,
                if upper == Upper::Sign { scalar.sign_extend(bits).cast_unsigned() } else { bits },
            );
        }
        let (wide, spare) = (cut_from(b.view(), value), 32 - scalar.bits());
        let word = match wide {
            Some(wide) => cast(b, wide, ty),
            None => b.emit(Op::UConvert, ty, &[value]),
        };
        match upper {
            Upper::Zeros if wide.is_some() => calc!(b, BitwiseAnd(word, { scalar.mask() })),
            Upper::Sign => calc!(b, ShiftRightArithmetic(ShiftLeftLogical(word, spare), spare)),
            _ => word,
        }
    }

    fn narrow(self, b: &mut Builder<'_>, value: Value, ty: Type) -> Value {
        match self.scalar(b.globals(), ty) {
            Some(Scalar::Float { .. }) => b.emit(Op::FConvert, ty, &[value]),
            Some(scalar) => {
                let cut = resize(b, Op::UConvert, value, scalar.bits());
                cast(b, cut, ty)
            }
            None => value,
        }
    }
}

/// The 32-bit integer whose low bits the narrow `value` is.
fn cut_from(function: View<'_>, mut value: Value) -> Option<Value> {
    let shape = |value| function.globals().shape(function.ty(value));
    if let (Op::Bitcast, &[source]) = (function.def(value).op, function.def(value).operands)
        && shape(source)?.1 == shape(value)?.1
    {
        value = source;
    }
    let (Op::UConvert, &[wide]) = (function.def(value).op, function.def(value).operands) else {
        return None;
    };
    (shape(wide)?.0.bits() == 32).then_some(wide)
}

impl Lowering for Narrow {
    fn name(&self) -> &'static str {
        "lower-narrow"
    }

    fn wants(&self, function: View<'_>, inst: Inst) -> bool {
        let (globals, def) = (function.globals(), function.def(inst));
        let Some(scalar) = types_at(function, inst).find_map(|ty| self.scalar(globals, ty)) else {
            return false;
        };
        let bits = |ty| globals.shape(ty).map_or(0, |shape| shape.0.bits());
        match def.op {
            Op::Phi | Op::Select | Op::CopyObject => true,
            Op::UConvert if bits(def.ty) == 32 => cut_from(function, def.operands[0]).is_some(),
            Op::UConvert => bits(function.ty(def.operands[0])) != 32,
            Op::FConvert | Op::Bitcast | Op::VectorShuffle | Op::Undef | Op::Load | Op::Store => {
                false
            }
            Op::CompositeConstruct | Op::CompositeExtract | Op::CompositeInsert => false,
            Op::CompositeConstructReplicateEXT => false,
            op if moves_between_lanes(op) => true,
            op if compound::INTEGER_DOTS.contains(&op) => true,
            // Rounding to nearest first would spoil rounding toward zero.
            _ if scalar.class() == Class::Float && may_round_toward_zero(function, scalar) => false,
            op => {
                op.builtin().is_some()
                    && !keeps_values_whole(function, inst)
                    && globals.shape(def.ty).is_some()
                    || compound::expandable_ops().any(|other| other == op)
                        && !compound::is_cooperative(function, inst)
            }
        }
    }

    fn rewrite(&self, b: &mut Builder<'_>, old: &Old) -> Attempt<Option<Value>> {
        let info = b.globals().info(old.op);
        let is_direct = info.props().contains(Props::LANEWISE) && old.op != Op::BitReverse
            || matches!(info.rule(), TypeRule::Same(Class::Float))
            || matches!(old.op, Op::Select | Op::CopyObject | Op::Dot)
            || moves_between_lanes(old.op);
        if !is_direct {
            return compound::expand(b, old).map(Some);
        }
        let upper = |index: usize| match (old.op, index) {
            (Op::ShiftLeftLogical | Op::ShiftRightArithmetic, 1) => Upper::Zeros,
            (Op::IAdd | Op::ISub | Op::IMul | Op::SNegate | Op::Not | Op::ShiftLeftLogical, _) => {
                Upper::Anything
            }
            (Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor | Op::Select | Op::CopyObject, _) => {
                Upper::Anything
            }
            (op, _) if op.reads_signed() => Upper::Sign,
            _ => Upper::Zeros,
        };
        let operands =
            old.operands.iter().enumerate().map(|(at, &it)| self.widen(b, it, upper(at)));
        let (operands, ty): (Short<Value>, _) = (operands.collect(), self.wide_type(b, old.ty));
        let wide = match old.op {
            Op::UConvert | Op::SConvert => {
                let bits = b.globals().shape(ty).map_or(32, |shape| shape.0.bits());
                resize(b, old.op, operands[0], bits)
            }
            op => b.emit(op, ty, &operands),
        };
        Ok(Some(self.narrow(b, wide, old.ty)))
    }

    fn take_apart(&self, b: &mut Builder<'_>, value: Value) -> Attempt<Short<Value>> {
        Ok(Short::from_slice(&[self.widen(b, value, Upper::Anything)]))
    }

    fn put_together(&self, b: &mut Builder<'_>, ty: Type, parts: &[Value]) -> Value {
        self.narrow(b, parts[0], ty)
    }
}
