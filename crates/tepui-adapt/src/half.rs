//! Computes with 16-bit floats where the shader allows less precision.
//!
//! ```text
//! a = x * y  #[RelaxedPrecision]            a = f16(x) * f16(y)
//! b = a + x  #[RelaxedPrecision]     =>     b = a + f16(x)
//! use(b)                                    use(f32(b))
//! ```
//!
//! Variables, images and derivatives stay as they are, so it does most after `vars-to-ssa`.

use rustc_hash::FxHashMap;
use tepui_ir::spv::{Capability, Decoration};
use tepui_ir::{
    AnnotationKind, Builder, Class, Editor, Error, Flags, Globals, Inst, Module, Op, Props, Scalar,
    Table, Type, TypeKind, TypeRule, Value, View,
};
use tepui_pass::{Context, Pass};

use crate::code;

const HALF: Scalar = Scalar::Float { bits: 16 };

/// Turns arithmetic with `RelaxedPrecision` into arithmetic on 16-bit floats, and drops the decoration.
#[derive(Clone, Debug)]
pub struct RelaxedToHalf;

impl Pass for RelaxedToHalf {
    fn name(&self) -> &str {
        "relaxed-to-half"
    }

    fn run(&self, module: &mut Module, _: &mut Context<'_>) -> Result<(), Error> {
        let mut has_halves = false;
        module.edit_each(|function| {
            has_halves |= narrow(function);
            Ok::<(), Error>(())
        })?;
        if has_halves {
            code::require(module, Capability::Float16);
        }
        let globals = module.globals_mut();
        let relaxed = AnnotationKind::Decoration(Decoration::RelaxedPrecision);
        for global in globals.iter().collect::<Vec<_>>() {
            let others = globals.filtered(globals.annotations(global), |it| it.kind != relaxed);
            globals.set_annotations(global, others);
        }
        Ok(())
    }
}

/// Whether `ty` is a 32-bit float, or a vector or a matrix of them.
pub(crate) fn is_single(globals: &Globals, ty: Type) -> bool {
    let column = match globals.kind(ty) {
        TypeKind::Matrix { column, .. } => column,
        _ => ty,
    };
    globals.shape(column).is_some_and(|(scalar, _)| scalar == Scalar::F32)
}

/// Says whether anything was narrowed.
fn narrow(function: &mut Editor<'_>) -> bool {
    let all = [function.params(), &code::insts(function)].concat();
    let (mut is_narrowed, mut was_single): (Table<Inst, bool>, Table<Inst, bool>) =
        Default::default();
    for &inst in &all {
        is_narrowed[inst] = can_narrow(function.view(), inst);
        was_single[inst] = is_single(function.globals(), function.ty(inst));
        function.set_flags(inst, function.flags(inst) - Flags::RELAXED_PRECISION);
    }
    for &inst in all.iter().filter(|&&inst| is_narrowed[inst] && was_single[inst]) {
        let ty = function.ty(inst);
        let ty = with_scalar(function.globals_mut(), ty, HALF);
        code::retype(function, inst, ty);
    }
    let mut converted: FxHashMap<Value, Value> = FxHashMap::default();
    for &user in &all {
        for index in 0..function.operands(user).len() {
            let value = function.operands(user)[index];
            let (is_float, is_half) = match value.as_inst() {
                Some(inst) => (was_single[inst], is_narrowed[inst]),
                None => (
                    is_single(function.globals(), function.ty(value))
                        && function.globals().as_func(value).is_none(),
                    false,
                ),
            };
            if is_float && is_half != is_narrowed[user] {
                let to = if is_half { Scalar::F32 } else { HALF };
                let other = *converted.entry(value).or_insert_with(|| {
                    let position = after(function.view(), value);
                    convert(&mut function.before(position), value, to)
                });
                function.set_operand(user, index, other);
            }
        }
    }
    all.iter().any(|&inst| is_narrowed[inst])
}

fn can_narrow(function: View<'_>, inst: Inst) -> bool {
    let (def, globals) = (function.def(inst), function.globals());
    let info = globals.info(def.op);
    let subject = match (def.op, info.rule()) {
        (Op::QuantizeToF16, _) => return false,
        (_, TypeRule::Test(Class::Float)) => function.ty(def.operands[0]),
        (_, TypeRule::Same(Class::Float) | TypeRule::Convert(Class::Int, Class::Float))
        | (
            Op::Phi
            | Op::Select
            | Op::CopyObject
            | Op::CompositeConstruct
            | Op::CompositeExtract
            | Op::CompositeInsert
            | Op::VectorShuffle
            | Op::VectorExtractDynamic
            | Op::VectorInsertDynamic
            | Op::VectorTimesScalar
            | Op::MatrixTimesScalar
            | Op::VectorTimesMatrix
            | Op::MatrixTimesVector
            | Op::MatrixTimesMatrix
            | Op::OuterProduct
            | Op::Transpose
            | Op::Dot
            | Op::Length
            | Op::Distance
            | Op::Refract
            | Op::Ldexp
            | Op::Determinant
            | Op::MatrixInverse,
            _,
        ) => def.ty,
        _ => return false,
    };
    let is_convertible = |&operand: &Value| {
        let ty = function.ty(operand);
        is_single(globals, ty)
            || globals.shape(ty).is_some_and(|(scalar, _)| scalar.class() != Class::Float)
    };
    function.flags(inst).contains(Flags::RELAXED_PRECISION)
        && !info.props().intersects(Props::CONVERGENT | Props::READS)
        && is_single(globals, subject)
        && def.operands.iter().all(is_convertible)
}

/// The first place where `value` can be used.
fn after(function: View<'_>, value: Value) -> Inst {
    match value.as_inst().map(|inst| (inst, function.op(inst))) {
        None | Some((_, Op::FunctionParameter)) => function.start(function.entry()),
        Some((phi, Op::Phi)) => function.start(function.block_of(phi)),
        Some((inst, _)) => function.next(inst).expect("a terminator gives no value"),
    }
}

/// `ty`, which is a scalar, a vector or a matrix, with other numbers.
fn with_scalar(globals: &mut Globals, ty: Type, scalar: Scalar) -> Type {
    match globals.kind(ty) {
        TypeKind::Matrix { column, count } => {
            let column = with_scalar(globals, column, scalar);
            globals.matrix_type(column, count)
        }
        _ => {
            let element = globals.scalar_type(scalar);
            globals.vector_type(element, globals.member_count(ty).unwrap_or(1))
        }
    }
}

fn convert(b: &mut Builder<'_>, value: Value, to: Scalar) -> Value {
    let from = b.ty(value);
    let ty = with_scalar(b.globals_mut(), from, to);
    let TypeKind::Matrix { count, .. } = b.globals().kind(from) else {
        return b.emit(Op::FConvert, ty, &[value]);
    };
    let column = |index| {
        let column = b.extract(value, &[index]);
        convert(b, column, to)
    };
    let columns: Vec<Value> = (0..count).map(column).collect();
    b.construct(ty, &columns)
}
