//! Pointers that lowering has turned into sums of bytes.

use tepui_ir::{Op, Short, Value, View};

/// How many instructions of a sum are looked at.
const MAX_STEPS: usize = 16;
/// The most that is said of an address's alignment.
const MAX_ALIGNMENT: u32 = 1 << 12;

/// A lowered pointer taken apart: it points `offset + constant` bytes past `base`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ByteAddress {
    /// The pointer to the start of the memory or, for a device address, a 64-bit integer.
    pub base: Value,
    /// The part of the offset that is not constant, if there is one.
    pub offset: Option<Value>,
    /// The rest. The sum wraps around, at 32 bits unless it is a device address.
    pub constant: i64,
}

impl ByteAddress {
    /// The name of the declared op that adds a number of bytes to a pointer.
    pub const OP: &str = "tepui.offset";

    /// `pointer` taken apart, if that op gives it, or an integer is converted to it.
    pub fn of(function: View<'_>, pointer: Value) -> Option<Self> {
        let def = function.def(pointer);
        match (def.op, def.operands) {
            (Op::ConvertUToPtr, &[sum]) => {
                let (rest, constant) = peel(function, sum);
                let (base, def) = (rest?, function.def(rest?));
                Some(match (def.op, def.operands) {
                    (Op::IAdd, &[base, offset]) => {
                        let (offset, more) = peel(function, offset);
                        Self { base, offset, constant: constant.wrapping_add(more) }
                    }
                    _ => Self { base, offset: None, constant },
                })
            }
            (op, &[base, offset])
                if op.builtin().is_none() && function.globals().info(op).name() == Self::OP =>
            {
                let (offset, constant) = peel(function, offset);
                Some(Self { base, offset, constant: (constant as i32).into() })
            }
            _ => None,
        }
    }

    /// A power of two that the distance from the base is a multiple of.
    pub fn alignment(self, function: View<'_>) -> u32 {
        let zeros = self.offset.map_or(u32::MAX, |offset| trailing_zeros(function, offset));
        1 << zeros.min(self.constant.trailing_zeros()).min(MAX_ALIGNMENT.ilog2())
    }
}

/// `sum` as a value, unless it is constant, plus a constant.
fn peel(function: View<'_>, mut sum: Value) -> (Option<Value>, i64) {
    let globals = function.globals();
    let number =
        |value| Some(globals.shape(function.ty(value))?.0.sign_extend(globals.bits(value)?));
    let mut constant = 0_i64;
    for _ in 0..MAX_STEPS {
        let def = function.def(sum);
        let (rest, part) = match (def.op, def.operands) {
            _ if let Some(last) = number(sum) => return (None, constant.wrapping_add(last)),
            (Op::IAdd, &[a, b]) if let Some(part) = number(b) => (a, part),
            (Op::IAdd, &[a, b]) if let Some(part) = number(a) => (b, part),
            (Op::ISub, &[a, b]) if let Some(part) = number(b) => (a, part.wrapping_neg()),
            _ => break,
        };
        (sum, constant) = (rest, constant.wrapping_add(part));
    }
    (Some(sum), constant)
}

/// The fewest low bits that are zero in any term of `sum`.
fn trailing_zeros(function: View<'_>, sum: Value) -> u32 {
    let known = |value| function.globals().bits(value);
    let (mut terms, mut least, mut steps) = (Short::from_slice(&[(sum, 0_u32)]), u32::MAX, 0);
    while let Some((term, zeros)) = terms.pop() {
        let def = function.def(term);
        steps += 1;
        match (def.op, def.operands) {
            _ if let Some(bits) = known(term) => least = least.min(zeros + bits.trailing_zeros()),
            _ if steps > MAX_STEPS => least = least.min(zeros),
            (Op::IAdd | Op::ISub | Op::BitwiseOr, &[a, b]) | (Op::Select, &[_, a, b]) => {
                terms.extend([(a, zeros), (b, zeros)])
            }
            (Op::IMul, &[a, b]) if let Some(by) = known(b) => {
                terms.push((a, zeros + by.trailing_zeros()))
            }
            (Op::ShiftLeftLogical, &[a, b]) if let Some(by @ ..64) = known(b) => {
                terms.push((a, zeros + by as u32))
            }
            (Op::BitwiseAnd, &[_, b]) if known(b).is_some() => terms.push((b, zeros)),
            (Op::UConvert | Op::SConvert, &[a]) => terms.push((a, zeros)),
            (Op::Bitcast, &[a])
                if matches!(function.globals().shape(function.ty(a)), Some((_, 1))) =>
            {
                terms.push((a, zeros))
            }
            _ => least = least.min(zeros),
        }
    }
    least
}
