//! What ops and tests mean for one component, in SMT-LIB over operands `$a`, `$b`, `$c` and `$d`.
//!
//! Floats round to nearest even and keep denormals. Rules do not apply under other modes.

use tepui_ir::{Class, Op, Scalar};
use tepui_rules::Test;

use crate::smt::{float_format, literal, resize, sort};

#[derive(Default)]
pub(crate) struct Model {
    pub(crate) value: String,
    /// When the result is undefined, if that is not just when an operand is. `$A` says that `$a` is.
    pub(crate) is_undefined: Option<String>,
    /// When the behaviour is undefined.
    pub(crate) traps: Option<String>,
    /// A remainder in terms of the quotient, which the solver would be slow to find.
    pub(crate) by_quotient: Option<String>,
}

impl Model {
    fn of(value: impl Into<String>) -> Self {
        Self { value: value.into(), ..Self::default() }
    }

    fn undefined_if(self, condition: &str, operands: usize) -> Self {
        let operands = ["$A", "$B", "$C", "$D"][..operands].join(" ");
        Self { is_undefined: Some(format!("(or {operands} {condition})")), ..self }
    }

    fn trapping_if(self, condition: String) -> Self {
        Self { traps: Some(condition), ..self }
    }
}

pub(crate) fn op(op: Op, operands: &[Scalar], result: Scalar) -> Option<Model> {
    let first = *operands.first()?;
    logic(op).or_else(|| match first.class() {
        Class::Int => integer(op, first, result).or_else(|| bit_field(op, operands)),
        Class::Float => float(op, first, result),
        _ => None,
    })
}

fn logic(op: Op) -> Option<Model> {
    let lazy = |value, is_undefined: &str| Model {
        is_undefined: Some(is_undefined.into()),
        ..Model::of(value)
    };
    Some(match op {
        Op::LogicalNot => Model::of("(not $a)"),
        Op::LogicalEqual => Model::of("(= $a $b)"),
        Op::LogicalNotEqual => Model::of("(distinct $a $b)"),
        // What cannot sway the result may be undefined.
        Op::LogicalAnd => lazy("(and $a $b)", "(and (or $A $B) (or $A $a) (or $B $b))"),
        Op::LogicalOr => lazy("(or $a $b)", "(and (or $A $B) (=> $a $A) (=> $b $B))"),
        Op::Select => lazy("(ite $a $b $c)", "(or $A (ite $a $B $C))"),
        _ => return None,
    })
}

fn integer(op: Op, scalar: Scalar, result: Scalar) -> Option<Model> {
    let width = scalar.bits();
    let [zero, one, ones, least] =
        [0, 1, scalar.mask(), 1 << (width - 1)].map(|bits| literal(scalar, bits));
    let binary = |name| Model::of(format!("({name} $a $b)"));
    let choose = |test| Model::of(format!("(ite ({test} $a $b) $a $b)"));
    let divide = |name, is_signed| {
        let overflows = format!("(and {is_signed} (= $b {ones}) (or $A (= $a {least})))");
        binary(name).trapping_if(format!("(or $B (= $b {zero}) {overflows})"))
    };
    let left_by = |quotient| Some(format!("(bvsub $a (bvmul ({quotient} $a $b) $b))"));
    let clamp = |less| {
        Model::of(format!("(ite ({less} $a $b) $b (ite ({less} $c $a) $c $a))"))
            .undefined_if(&format!("({less} $c $b)"), 3)
    };
    let bit = |value: &str, at| format!("((_ extract {at} {at}) {value})");
    // The position of the last one among `positions`, or -1.
    let find = |value: &str, positions: &mut dyn Iterator<Item = u32>| {
        Model::of(positions.fold(ones.clone(), |others, at| {
            format!("(ite (= {} #b1) {} {others})", bit(value, at), literal(scalar, at.into()))
        }))
    };
    let each_bit = |make: &dyn Fn(String) -> String| {
        (0..width).map(|at| make(bit("$a", at))).collect::<Vec<_>>().join(" ")
    };
    Some(match op {
        Op::IAdd => binary("bvadd"),
        Op::ISub => binary("bvsub"),
        Op::IMul => binary("bvmul"),
        Op::UDiv => divide("bvudiv", false),
        Op::UMod => Model { by_quotient: left_by("bvudiv"), ..divide("bvurem", false) },
        Op::SDiv => divide("bvsdiv", true),
        Op::SRem => Model { by_quotient: left_by("bvsdiv"), ..divide("bvsrem", true) },
        Op::SMod => divide("bvsmod", true),
        Op::SNegate => Model::of("(bvneg $a)"),
        Op::SAbs => Model::of(format!("(ite (bvslt $a {zero}) (bvneg $a) $a)")),
        Op::SSign => {
            Model::of(format!("(ite (bvslt $a {zero}) {ones} (ite (= $a {zero}) $a {one}))"))
        }
        Op::UMin => choose("bvult"),
        Op::UMax => choose("bvugt"),
        Op::SMin => choose("bvslt"),
        Op::SMax => choose("bvsgt"),
        Op::UClamp => clamp("bvult"),
        Op::SClamp => clamp("bvslt"),
        Op::Not => Model::of("(bvnot $a)"),
        Op::BitwiseAnd => binary("bvand"),
        Op::BitwiseOr => binary("bvor"),
        Op::BitwiseXor => binary("bvxor"),
        Op::BitReverse => Model::of(format!("(concat {})", each_bit(&|bit| bit))),
        Op::BitCount => {
            let sum = format!("(bvadd {})", each_bit(&|bit| resize(&bit, 1, 8, "zero_extend")));
            Model::of(resize(&sum, 8, result.bits(), "zero_extend"))
        }
        Op::FindILsb => find("$a", &mut (0..width).rev()),
        Op::FindUMsb => find("$a", &mut (0..width)),
        Op::FindSMsb => find(&format!("(ite (bvslt $a {zero}) (bvnot $a) $a)"), &mut (0..width)),
        Op::IEqual => binary("="),
        Op::INotEqual => binary("distinct"),
        Op::ULessThan => binary("bvult"),
        Op::ULessThanEqual => binary("bvule"),
        Op::UGreaterThan => binary("bvugt"),
        Op::UGreaterThanEqual => binary("bvuge"),
        Op::SLessThan => binary("bvslt"),
        Op::SLessThanEqual => binary("bvsle"),
        Op::SGreaterThan => binary("bvsgt"),
        Op::SGreaterThanEqual => binary("bvsge"),
        Op::UConvert => Model::of(resize("$a", width, result.bits(), "zero_extend")),
        Op::SConvert => Model::of(resize("$a", width, result.bits(), "sign_extend")),
        Op::ConvertSToF => Model::of(format!("((_ to_fp {}) RNE $a)", float_format(result))),
        Op::ConvertUToF => {
            Model::of(format!("((_ to_fp_unsigned {}) RNE $a)", float_format(result)))
        }
        _ => return None,
    })
}

/// Shifts and bit fields, whose counts and offsets have widths of their own.
fn bit_field(op: Op, operands: &[Scalar]) -> Option<Model> {
    let (scalar, count) = (operands[0], operands.len());
    let width = scalar.bits();
    let operand = |at: usize, bits| {
        resize(["$a", "$b", "$c", "$d"][at], operands[at].bits(), bits, "zero_extend")
    };
    let shift = |name| {
        let is_too_far = format!("(bvuge $b {})", literal(operands[1], width.into()));
        Model::of(format!("({name} $a {})", operand(1, width))).undefined_if(&is_too_far, 2)
    };
    let field = |value: &dyn Fn(&str, &str) -> String| {
        let end = format!("(bvadd {} {})", operand(count - 2, 65), operand(count - 1, 65));
        Model::of(value(&operand(count - 2, width), &operand(count - 1, width)))
            .undefined_if(&format!("(bvugt {end} (_ bv{width} 65))"), count)
    };
    let [zero, ones, all] = [0, scalar.mask(), width.into()].map(|bits| literal(scalar, bits));
    let extract = |name| {
        field(&|offset, length| {
            let spare = format!("(bvsub {all} {length})");
            let top = format!("(bvshl $a (bvsub {spare} {offset}))");
            format!("(ite (= {length} {zero}) {zero} ({name} {top} {spare}))")
        })
    };
    Some(match op {
        Op::ShiftLeftLogical => shift("bvshl"),
        Op::ShiftRightLogical => shift("bvlshr"),
        Op::ShiftRightArithmetic => shift("bvashr"),
        Op::BitFieldUExtract => extract("bvlshr"),
        Op::BitFieldSExtract => extract("bvashr"),
        Op::BitFieldInsert => field(&|offset, length| {
            let mask = format!("(bvshl (bvnot (bvshl {ones} {length})) {offset})");
            format!("(bvor (bvand $a (bvnot {mask})) (bvand (bvshl $b {offset}) {mask}))")
        }),
        _ => return None,
    })
}

fn float(op: Op, scalar: Scalar, result: Scalar) -> Option<Model> {
    const UNORDERED: &str = "(or (fp.isNaN $a) (fp.isNaN $b))";
    let format = float_format(scalar);
    let [zero, one] = [0, 1].map(|number| format!("((_ to_fp {format}) RNE {number}.0)"));
    let rounded = |name| Model::of(format!("({name} RNE $a $b)"));
    let whole = |mode| format!("(fp.roundToIntegral {mode} $a)");
    let ordered = |test| Model::of(format!("({test} $a $b)"));
    let unordered = |opposite| Model::of(format!("(not ({opposite} $a $b))"));
    // A NaN gives way, and -0 is less than +0.
    let pick = |test, sign, x: &str, y: &str| {
        let ties = format!("(and (fp.eq y x) ({sign} y))");
        format!("(let ((x {x}) (y {y})) (ite (or (fp.isNaN x) ({test} y x) {ties}) y x))")
    };
    let min = |x: &str, y| pick("fp.lt", "fp.isNegative", x, y);
    let max = |x: &str, y| pick("fp.gt", "fp.isPositive", x, y);
    let to_integer = |name, least: i128, bits: u32| {
        // A double holds every float, and both limits, exactly.
        let double = Scalar::Float { bits: 64 };
        let limit = |value: i128| literal(double, (value as f64).to_bits());
        let value = format!("((_ to_fp 11 53) RNE {})", whole("RTZ"));
        let (least, end) = (limit(least), limit(least + (1 << bits)));
        let fits = format!("(let ((x {value})) (and (fp.leq {least} x) (fp.lt x {end})))");
        Model::of(format!("((_ {name} {bits}) RTZ $a)")).trapping_if(format!("(not {fits})"))
    };
    Some(match op {
        Op::FAdd => rounded("fp.add"),
        Op::FSub => Model::of("(fp.add RNE $a (fp.neg $b))"),
        Op::FMul => rounded("fp.mul"),
        Op::FDiv => rounded("fp.div"),
        Op::Fma | Op::FmaKHR => Model::of("(fp.fma RNE $a $b $c)"),
        Op::FNegate => Model::of("(fp.neg $a)"),
        Op::FAbs => Model::of("(fp.abs $a)"),
        Op::Sqrt => {
            Model::of("(fp.sqrt RNE $a)").undefined_if(&format!("(not (fp.geq $a {zero}))"), 1)
        }
        Op::Floor => Model::of(whole("RTN")),
        Op::Ceil => Model::of(whole("RTP")),
        Op::Trunc => Model::of(whole("RTZ")),
        Op::RoundEven => Model::of(whole("RNE")),
        Op::Fract => Model::of(format!("(fp.sub RNE $a {})", whole("RTN"))),
        Op::Step => Model::of(format!("(ite (fp.lt $b $a) {zero} {one})")),
        Op::NMin => Model::of(min("$a", "$b")),
        Op::NMax => Model::of(max("$a", "$b")),
        Op::FMin => Model::of(min("$a", "$b")).undefined_if(UNORDERED, 2),
        Op::FMax => Model::of(max("$a", "$b")).undefined_if(UNORDERED, 2),
        Op::NClamp => Model::of(min(&max("$a", "$b"), "$c")).undefined_if("(fp.gt $b $c)", 3),
        Op::FClamp => Model::of(min(&max("$a", "$b"), "$c"))
            .undefined_if("(fp.isNaN $a) (not (fp.leq $b $c))", 3),
        Op::IsNan => Model::of("(fp.isNaN $a)"),
        Op::IsInf => Model::of("(fp.isInfinite $a)"),
        Op::FOrdEqual => ordered("fp.eq"),
        Op::FOrdLessThan => ordered("fp.lt"),
        Op::FOrdLessThanEqual => ordered("fp.leq"),
        Op::FOrdGreaterThan => ordered("fp.gt"),
        Op::FOrdGreaterThanEqual => ordered("fp.geq"),
        Op::FOrdNotEqual => Model::of("(or (fp.lt $a $b) (fp.gt $a $b))"),
        Op::FUnordEqual => Model::of(format!("(or (fp.eq $a $b) {UNORDERED})")),
        Op::FUnordNotEqual => unordered("fp.eq"),
        Op::FUnordLessThan => unordered("fp.geq"),
        Op::FUnordLessThanEqual => unordered("fp.gt"),
        Op::FUnordGreaterThan => unordered("fp.leq"),
        Op::FUnordGreaterThanEqual => unordered("fp.lt"),
        Op::FConvert if sort(result) == sort(scalar) => Model::of("$a"),
        Op::FConvert => Model::of(format!("((_ to_fp {}) RNE $a)", float_format(result))),
        Op::ConvertFToU => to_integer("fp.to_ubv", 0, result.bits()),
        Op::ConvertFToS => to_integer("fp.to_sbv", -(1 << (result.bits() - 1)), result.bits()),
        _ => return None,
    })
}

/// What `test` says of the values of its operands, if anything.
pub(crate) fn test(test: Test, scalar: Scalar) -> Option<String> {
    let zero = literal(scalar, 0);
    Some(match (test, scalar.class()) {
        (Test::Below, _) => "(bvult $a $b)".into(),
        (Test::AtMost, _) => "(bvule $a $b)".into(),
        (Test::SignedBelow, _) => "(bvslt $a $b)".into(),
        (Test::SignedAtMost, _) => "(bvsle $a $b)".into(),
        (Test::Disjoint, _) => format!("(= (bvand $a $b) {zero})"),
        (Test::Within, _) => "(= (bvand $a $b) $a)".into(),
        (Test::NotNegative | Test::NotZero, Class::Bool) => "false".into(),
        (Test::NotNegative, Class::Int) => format!("(bvsge $a {zero})"),
        (Test::NotZero, Class::Int) => format!("(distinct $a {zero})"),
        (Test::NotNegative, _) => "(not (fp.isNegative $a))".into(),
        (Test::NotZero, _) => "(not (fp.isZero $a))".into(),
        (Test::NotNan, _) => "(not (fp.isNaN $a))".into(),
        (Test::Finite, _) => "(not (or (fp.isNaN $a) (fp.isInfinite $a)))".into(),
        _ => return None,
    })
}

#[cfg(test)]
mod tests;
