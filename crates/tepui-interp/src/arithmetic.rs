//! The ops that compute a value from their operands alone.

use smallvec::SmallVec;
use tepui_ir::eval::{Datum, EvalError};
use tepui_ir::spv::FPRoundingMode;
use tepui_ir::{Def, Flags, Op, Scalar};

use crate::fault::{Fault, FaultKind, Result};
use crate::pointer::ADDRESS;
use crate::step::Step;

type Operands = SmallVec<[Datum; 4]>;

impl Step<'_, '_> {
    /// Runs an op without effects, and says whether it has a model.
    pub(crate) fn pure_op(&mut self) -> Result<bool> {
        let (def, flags) = (self.def(), self.function().flags(self.inst));
        let compute = |step: &mut Self, lane| {
            let mut operands = step.operands(def, lane)?;
            if flags.intersects(Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP) {
                check_wrap_flags(def.op, flags, &operands)?;
            }
            step.evaluate(def, &mut operands)
        };
        match self.map(compute) {
            Err(fault) if fault.kind() == FaultKind::Unsupported && !self.is_directed_fma() => {
                Ok(false)
            }
            result => result.map(|()| true),
        }
    }

    /// Computes `def` on pointers, of which it sees only the addresses.
    pub(crate) fn compute_on_addresses(&self, def: Def<'_>, lane: u32) -> Result<Datum> {
        let mut operands = self.operands(def, lane)?;
        for operand in &mut operands {
            if let Some(bits) = operand.bits() {
                *operand = Datum::scalar(ADDRESS, self.memory.address(bits));
            }
        }
        self.evaluate(def, &mut operands)
    }

    #[inline]
    fn operands(&self, def: Def<'_>, lane: u32) -> Result<Operands> {
        let mut operands = Operands::new();
        for &operand in def.operands {
            operands.push(self.value(operand, lane)?.clone());
        }
        Ok(operands)
    }

    /// The result of `def` in the instruction's float modes, with an undefined result as a value.
    pub(crate) fn evaluate(&self, def: Def<'_>, operands: &mut [Datum]) -> Result<Datum> {
        if let [left, right] = operands {
            define_irrelevant(def.op, left, right);
            define_irrelevant(def.op, right, left);
        }
        let modes = self.registers.shader.float_modes;
        let modes = self.decorations().rounding.map_or(modes, |mode| modes.with_rounding(mode));
        match modes.evaluate(self.globals(), def, operands) {
            Ok(result) => Ok(result),
            Err(EvalError::UndefinedValue) => self.registers.shader.undefined(def.ty),
            Err(EvalError::UndefinedBehavior) => Err(Fault::undefined(describe_all(operands))),
            Err(_) if self.is_directed_fma() => {
                Err(Fault::unsupported("the interpreter rounds this op on 64 bits only to nearest"))
            }
            Err(_) => Err(self.unknown_op()),
        }
    }

    /// Whether this is a fused multiply-add that does not round to nearest.
    fn is_directed_fma(&self) -> bool {
        let (def, modes) = (self.def(), self.registers.shader.float_modes);
        let shape = self.globals().shape(def.ty).filter(|_| matches!(def.op, Op::Fma | Op::FmaKHR));
        shape.is_some_and(|(scalar, _)| modes.rounding(scalar) != FPRoundingMode::RTE)
    }
}

/// Wrapping under these decorations is undefined behaviour, whether the result is used or not
/// (SPIR-V, Decoration).
fn check_wrap_flags(op: Op, flags: Flags, operands: &[Datum]) -> Result<()> {
    let (Some(left), Some(right)) = (operands.first(), operands.last()) else { return Ok(()) };
    let Some((scalar, _)) = left.shape() else { return Ok(()) };
    for (flag, name) in
        [(Flags::NO_SIGNED_WRAP, "NoSignedWrap"), (Flags::NO_UNSIGNED_WRAP, "NoUnsignedWrap")]
    {
        let mut pairs = left.components().zip(right.components()).filter_map(|(a, b)| a.zip(b));
        let is_signed = flag == Flags::NO_SIGNED_WRAP;
        if flags.contains(flag) && pairs.any(|(a, b)| wraps(op, scalar, is_signed, a, b)) {
            let operands = describe_all(operands);
            return Err(Fault::undefined(format!("the result wraps under {name}: {operands}")));
        }
    }
    Ok(())
}

fn wraps(op: Op, scalar: Scalar, is_signed: bool, a: u64, b: u64) -> bool {
    let number = |bits: u64| match is_signed {
        true => i128::from(scalar.sign_extend(bits)),
        false => i128::from(bits),
    };
    let exact = match op {
        Op::IAdd => number(a) + number(b),
        Op::ISub => number(a) - number(b),
        Op::IMul => number(a).saturating_mul(number(b)),
        Op::SNegate => -number(a),
        Op::SAbs if is_signed => number(a).abs(),
        // A wider shift only gives an undefined value.
        Op::ShiftLeftLogical if b < scalar.bits().into() => number(a) << b,
        _ => return false,
    };
    exact != number(exact as u64 & scalar.mask())
}

/// Defines the components of `other` that do not matter next to those of `decisive`, as in
/// `false && other`.
fn define_irrelevant(op: Op, decisive: &Datum, other: &mut Datum) {
    let absorbing = match op {
        Op::LogicalAnd | Op::BitwiseAnd | Op::IMul => 0,
        Op::LogicalOr | Op::BitwiseOr => u64::MAX,
        _ => return,
    };
    if let Some((scalar, _)) = other.shape().filter(|_| !other.is_defined()) {
        let fill = |(own, theirs): (Option<u64>, Option<u64>)| {
            own.or(theirs.filter(|&bits| bits == absorbing & scalar.mask()))
        };
        let filled = other.components().zip(decisive.components()).map(fill);
        *other = Datum::from_components(scalar, filled).unwrap_or_else(|| other.clone());
    }
}

fn describe_all(operands: &[Datum]) -> String {
    let operands: Vec<String> = operands.iter().map(describe).collect();
    format!("the operands are {}", operands.join(" and "))
}

fn describe(datum: &Datum) -> String {
    let component = |bits: Option<u64>| match (bits, datum.shape()) {
        (Some(bits), Some((scalar, _))) => match (scalar, Datum::scalar(scalar, bits).to_f64()) {
            (_, Some(float)) => format!("{float:?}"),
            (Scalar::Int { signed: true, .. }, _) => scalar.sign_extend(bits).to_string(),
            _ => bits.to_string(),
        },
        _ => "undefined".to_owned(),
    };
    let components = datum.components().map(component).collect::<Vec<_>>().join(", ");
    if datum.member_count() == 0 { components } else { format!("({components})") }
}
