//! What a vendor adds for a machine that multiplies 24-bit numbers quickly.

use tepui::ir::eval::{Datum, EvalError};
use tepui::ir::{
    Def, Editor, Globals, Inst, Module, Op, OpDecl, Props, Scalar, Table, Value, View,
};
use tepui::pass::{Analyses, Analysis, Context, FunctionPass};
use tepui::{Error, interp};

pub(crate) fn intrinsics() -> [OpDecl; 3] {
    let commutative = Props::SPECULATABLE | Props::COMMUTATIVE;
    [
        OpDecl::new("acme.mul24").with_props(commutative).with_meaning(multiply_add),
        OpDecl::new("acme.mad24").with_props(commutative).with_meaning(multiply_add),
        OpDecl::new("acme.trace").with_props(Props::EFFECT),
    ]
}

pub(crate) fn declare(module: &mut Module) -> Result<(), Error> {
    let mut intrinsics = intrinsics().into_iter();
    intrinsics.try_for_each(|decl| module.globals_mut().declare_op(decl).map(drop))
}

pub(crate) const RULES: &str = "
    @acme.mul24(a, 0) => 0
    IAdd(@acme.mul24!(a, b), c) => @acme.mad24(a, b, c)";

/// The product of the low 24 bits of two operands, plus any third.
fn multiply_add(_: &Globals, _: Def<'_>, operands: &[Datum]) -> Result<Datum, EvalError> {
    let bits: Option<Vec<u64>> = operands.iter().map(Datum::bits).collect();
    let [a, b, ref addend @ ..] = bits.ok_or(EvalError::UndefinedValue)?[..] else {
        return Err(EvalError::NoModel);
    };
    let product = (a & 0xff_ffff) * (b & 0xff_ffff);
    Ok(Datum::scalar(Scalar::U32, product + addend.first().unwrap_or(&0)))
}

/// Runs `acme.trace`, which has an effect and so needs more than a meaning.
#[derive(Default)]
pub(crate) struct Tracer(pub(crate) Vec<u64>);

impl interp::Host for Tracer {
    fn execute(&mut self, step: &mut interp::Step<'_, '_>) -> Result<bool, interp::Fault> {
        if step.globals().info(step.def().op).name() != "acme.trace" {
            return tepui::lower::LoweredOps::default().execute(step);
        }
        for lane in step.lanes() {
            self.0.extend(step.value(step.def().operands[0], lane)?.bits());
        }
        Ok(true)
    }
}

/// Asks which `u32` values are sure to fit in so many bits.
#[derive(PartialEq)]
pub(crate) struct FitsIn(pub(crate) u32);

pub(crate) struct Narrow {
    bits: u32,
    insts: Table<Inst, bool>,
}

impl Narrow {
    pub(crate) fn contains(&self, function: View<'_>, value: Value) -> bool {
        match value.as_inst() {
            Some(inst) => self.insts[inst],
            None => function.globals().bits(value).is_some_and(|bits| bits >> self.bits == 0),
        }
    }
}

impl Analysis for FitsIn {
    type Output = Narrow;

    fn compute(&self, function: View<'_>, _: &mut Analyses) -> Narrow {
        let mut narrow = Narrow { bits: self.0, insts: Table::new() };
        for inst in insts(function) {
            let mut operands = function.operands(inst).iter();
            let fits = |&value: &Value| narrow.contains(function, value);
            narrow.insts[inst] = match function.op(inst) {
                Op::BitwiseAnd => operands.any(fits),
                Op::BitwiseOr | Op::BitwiseXor | Op::Phi => operands.all(fits),
                _ => false,
            };
        }
        narrow
    }
}

/// The instructions that give a `u32`.
fn insts(function: View<'_>) -> impl Iterator<Item = Inst> {
    let code = function.function();
    let all = code.blocks().flat_map(|block| code.insts(block));
    all.filter(move |&inst| function.globals().shape(function.ty(inst)) == Some((Scalar::U32, 1)))
}

/// Turns products of narrow values into `acme.mul24`.
pub(crate) struct NarrowProducts;

impl FunctionPass for NarrowProducts {
    fn name(&self) -> &str {
        "narrow-products"
    }

    fn run(&self, function: &mut Editor<'_>, context: &mut Context<'_>) -> Result<(), Error> {
        let mul24 = function.globals().declared_op("acme.mul24");
        let mul24 = mul24.ok_or_else(|| Error::new("acme.mul24 is not declared"))?;
        let narrow = context.get(FitsIn(24), function.view());
        for inst in insts(function.view()).collect::<Vec<_>>() {
            if let (Op::IMul, &[a, b]) = (function.op(inst), function.operands(inst))
                && [a, b].iter().all(|&factor| narrow.contains(function.view(), factor))
            {
                let ty = function.ty(inst);
                function.rewrite(inst, Def::new(mul24, ty, &[a, b]));
            }
        }
        Ok(())
    }
}
