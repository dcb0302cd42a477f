//! Gives arrays and workgroups the sizes that overrides decide. A size cannot be computed by code,
//! so the getter's instructions become `SpecConstantOp`s.

use std::collections::HashMap;

use naga::Span;
use tepui_ir::spv::{BuiltIn, Decoration, ExecutionMode};
use tepui_ir::{
    Annotation, AnnotationKind, Def, Error, Func, Global, Globals, Inst, Module, Op, Scalar, Type,
    TypeKind, Value,
};

use super::plan::{Axis, Getter, Initializer, LENGTH_MARK, Plan, Workgroup};
use crate::wgsl::code::mend_each;
use crate::wgsl::errors;

/// What a shader's `OpSpecConstantOp` may do with integers and Booleans, in every version.
#[rustfmt::skip]
const ALLOWED: [Op; 29] = [
    Op::SNegate, Op::Not, Op::IAdd, Op::ISub, Op::IMul, Op::UDiv, Op::SDiv, Op::UMod,
    Op::ShiftRightLogical, Op::ShiftRightArithmetic, Op::ShiftLeftLogical,
    Op::BitwiseOr, Op::BitwiseXor, Op::BitwiseAnd,
    Op::LogicalOr, Op::LogicalAnd, Op::LogicalNot, Op::LogicalEqual, Op::LogicalNotEqual,
    Op::IEqual, Op::INotEqual, Op::ULessThan, Op::SLessThan, Op::UGreaterThan, Op::SGreaterThan,
    Op::ULessThanEqual, Op::SLessThanEqual, Op::UGreaterThanEqual, Op::SGreaterThanEqual,
];

pub(in crate::wgsl) fn open(text: &str, module: &mut Module, plan: &Plan) -> Result<(), Error> {
    let getters = Getter::find_all(module);
    let mut sizes = Sizes { text, plan, getters, known: HashMap::new() };
    sizes.open_arrays(module)?;
    match plan.needs_local_size_id() {
        true => plan.workgroups.iter().try_for_each(|it| sizes.set_local_size_id(module, it)),
        false => plan.workgroups.iter().take(1).try_for_each(|it| sizes.set_built_in(module, it)),
    }
}

struct Sizes<'a> {
    text: &'a str,
    plan: &'a Plan,
    getters: HashMap<Getter, Func>,
    /// What the getters return.
    known: HashMap<Func, Value>,
}

impl Sizes<'_> {
    fn open_arrays(&mut self, module: &mut Module) -> Result<(), Error> {
        let mut lengths: HashMap<Type, Value> = HashMap::new();
        for global in module.globals().iter().collect::<Vec<Global>>() {
            let globals = module.globals();
            if let Some(array) = globals.as_type(global.into())
                && let TypeKind::Array { element, length } = globals.kind(array)
                && let Some(index) =
                    globals.bits(length).and_then(|it| it.checked_sub(LENGTH_MARK.into()))
                && let Some(declared) = self.plan.overrides.get(index as usize)
            {
                let length = self.size(module, Getter(index as usize), declared.span)?;
                let operands = [element.into(), length];
                module.globals_mut().define(global, Def::new(Op::TypeArray, Type::VOID, &operands));
                lengths.insert(array, length);
            }
        }
        // naga has clamped the indices to the mark.
        mend_each(module, |b, inst| {
            if let (Op::AccessChain, &[base, index, ..]) = (b.op(inst), b.operands(inst))
                && let Some(&length) =
                    b.globals().pointee(b.ty(base)).and_then(|it| lengths.get(&it))
            {
                let one = b.u32(1);
                let ty = b.ty(one);
                let last = b.emit(Op::ISub, ty, &[length, one]);
                let index = b.emit(Op::UMin, ty, &[index, last]);
                b.set_operand(inst, 1, index);
            }
        });
        Ok(())
    }

    fn set_built_in(&mut self, module: &mut Module, workgroup: &Workgroup) -> Result<(), Error> {
        if workgroup.is_open() {
            let axes = self.axes(module, workgroup)?;
            let globals = module.globals_mut();
            let unsigned = globals.scalar_type(Scalar::U32);
            let ty = globals.vector_type(unsigned, 3);
            let size = globals.add(Def::new(Op::SpecConstantComposite, ty, &axes));
            globals.decorate(size, Decoration::BuiltIn, &[BuiltIn::WorkgroupSize.0]);
        }
        Ok(())
    }

    fn set_local_size_id(
        &mut self,
        module: &mut Module,
        workgroup: &Workgroup,
    ) -> Result<(), Error> {
        if !workgroup.is_open() {
            return Ok(());
        } else if module.header().version < (1, 6) {
            let cause = "an override as a workgroup's size needs Vulkan 1.3, if another entry point \
                has another size";
            return Err(errors::within(self.text, Some(workgroup.span), cause.into()));
        }
        let axes = self.axes(module, workgroup)?;
        let entry = module.view(module.entry_points()[workgroup.entry].func).global();
        let globals = module.globals_mut();
        let fixed = AnnotationKind::Mode(ExecutionMode::LocalSize);
        let others = globals.filtered(globals.annotations(entry), |it| it.kind != fixed);
        globals.set_annotations(entry, others);
        let mode = Annotation::new(AnnotationKind::Mode(ExecutionMode::LocalSizeId), &[]);
        globals.annotate(entry, mode.with_operands(&axes));
        Ok(())
    }

    fn axes(&mut self, module: &mut Module, workgroup: &Workgroup) -> Result<Vec<Value>, Error> {
        let unsigned = module.globals_mut().scalar_type(Scalar::U32);
        let value = |&axis| match axis {
            Axis::Fixed(size) => Ok(module.globals_mut().u32(size)),
            Axis::Open(getter) => {
                let size = self.size(module, getter, workgroup.span)?;
                Ok(retype(module.globals_mut(), size, unsigned))
            }
        };
        workgroup.axes.iter().map(value).collect()
    }

    fn size(&mut self, module: &mut Module, getter: Getter, span: Span) -> Result<Value, Error> {
        let size = self.evaluate(module, self.getters[&getter], &[]).ok_or_else(|| {
            let cause = "a size can only be computed from overrides by arithmetic on integers";
            errors::within(self.text, Some(span), cause.into())
        })?;
        if self.plan.overrides.iter().all(|it| it.initializer != Initializer::Missing) {
            return Ok(size);
        }
        // The module has to be valid before the override is set, too.
        let (globals, ty) = (module.globals(), size.as_global());
        let ty = globals.ty(ty.expect("a size is a global"));
        let one = module.globals_mut().constant(ty, 1);
        Ok(compute(module.globals_mut(), Op::UMax, ty, &[size, one]).unwrap_or(size))
    }

    /// What `func` returns for `arguments`. It is a getter, or one of naga's functions for integer
    /// division, and neither has a branch.
    fn evaluate(&mut self, module: &mut Module, func: Func, arguments: &[Value]) -> Option<Value> {
        if let Some(&known) = self.known.get(&func) {
            return Some(known);
        }
        let view = module.view(func);
        let mut values: HashMap<Inst, Value> =
            view.params().iter().copied().zip(arguments.iter().copied()).collect();
        let end = view.terminator(view.entry());
        let body: Vec<Inst> = view.insts(view.entry()).filter(|&inst| inst != end).collect();
        let returned = *view.operands(end).first().filter(|_| view.constructs().count() == 0)?;
        let look_up = |values: &HashMap<Inst, Value>, value: Value| {
            value.as_inst().map_or(Some(value), |inst| values.get(&inst).copied())
        };
        for inst in body {
            let view = module.view(func);
            let operands = view.operands(inst).iter().map(|&value| look_up(&values, value));
            let operands: Vec<Value> = operands.collect::<Option<_>>()?;
            let (op, ty) = (view.op(inst), view.ty(inst));
            let value = match view.callee(inst) {
                Some(callee) => self.evaluate(module, callee, &operands[1..]),
                None => compute(module.globals_mut(), op, ty, &operands),
            };
            values.insert(inst, value?);
        }
        let result = look_up(&values, returned)?;
        if arguments.is_empty() {
            self.known.insert(func, result);
        }
        Some(result)
    }
}

/// `op` as a specialization constant, if it can be one.
fn compute(globals: &mut Globals, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
    let is_float = |ty| matches!(globals.shape(ty), Some((Scalar::Float { .. }, _)));
    if is_float(ty)
        || operands.iter().any(|it| it.as_global().is_none_or(|it| is_float(globals.ty(it))))
    {
        return None;
    }
    let first_if = match (op, operands) {
        (Op::UMin, _) => Op::ULessThan,
        (Op::SMin, _) => Op::SLessThan,
        (Op::UMax, _) => Op::UGreaterThan,
        (Op::SMax, _) => Op::SGreaterThan,
        (Op::Bitcast | Op::CopyObject, &[value]) => return Some(retype(globals, value, ty)),
        (Op::SAbs, &[value]) => {
            let negated = spec_op(globals, Op::SNegate, ty, &[value]);
            return compute(globals, Op::SMax, ty, &[value, negated]);
        }
        _ if op == Op::Select || ALLOWED.contains(&op) => {
            return Some(spec_op(globals, op, ty, operands));
        }
        _ => return None,
    };
    let boolean = globals.scalar_type(Scalar::Bool);
    let test = spec_op(globals, first_if, boolean, operands);
    Some(spec_op(globals, Op::Select, ty, &[test, operands[0], operands[1]]))
}

/// The integer `value` with the signedness of `ty`. An addition may change that.
fn retype(globals: &mut Globals, value: Value, ty: Type) -> Value {
    if value.as_global().is_some_and(|global| globals.ty(global) == ty) {
        return value;
    }
    let zero = globals.constant(ty, 0);
    spec_op(globals, Op::IAdd, ty, &[value, zero])
}

fn spec_op(globals: &mut Globals, op: Op, ty: Type, operands: &[Value]) -> Value {
    let (_, code) = globals.info(op).encoding().expect("SPIR-V has the op");
    globals.add(Def::new(Op::SpecConstantOp, ty, operands).with_literals(&[code.into()])).into()
}
