//! Types, constants, global variables and entry points.

use smallvec::SmallVec;
use tepui_ir::spv::{Capability, EnumKind, StorageClass};
use tepui_ir::{
    Class, Def, EntryPoint, Error, Global, Globals, Module, Op, OpSet, Props, Scalar, Type,
    TypeKind, Value,
};

use crate::describe::global_error;
use crate::operands::{check_result, is_defined_global, is_unmodelled, may_be_no_value};
use crate::rules::Rules;
use crate::{Check, annotations, cycles, ensure};

/// The most members that one SPIR-V instruction can put together.
const LONGEST_VECTOR: u32 = 65532;

pub(crate) fn check(module: &Module, rules: &mut Rules<'_>) -> Result<(), Error> {
    let globals = module.globals();
    // The second round looks through operands, so the first makes sure of them all. A cycle has
    // a member that refers to itself or to a later one, and most modules have no such global.
    let mut looking_ahead: Vec<Global> = Vec::new();
    for global in globals.iter() {
        let located = |cause| global_error(globals, global, cause);
        if check_references(globals, global).map_err(located)? {
            looking_ahead.push(global);
        }
    }
    if let Some(global) = cycles::find(looking_ahead, |global| parts(globals, global)) {
        return Err(global_error(globals, global, "it is defined in terms of itself"));
    }
    for global in globals.iter() {
        check_meaning(module, global, rules)
            .and_then(|()| annotations::check(globals, globals.annotations(global), Some(global)))
            .map_err(|cause| global_error(globals, global, cause))?;
    }
    module.entry_points().iter().try_for_each(|entry| {
        check_entry_point(module, entry)
            .map_err(|cause| Error::new(format!("entry point `{}`: {cause}", entry.name)))
    })
}

/// Checks that what `global` refers to exists, and says whether any of it is not older.
#[inline]
fn check_references(globals: &Globals, global: Global) -> Check<bool> {
    let def = globals.def(global);
    check_result(globals, globals.info(def.op), def)?;
    let mut looks_ahead = def.ty != Type::VOID && def.ty.global() >= global;
    for &operand in def.operands {
        ensure(is_defined_global(globals, operand), "an operand is not a defined global")?;
        looks_ahead |= operand.as_global() >= Some(global);
    }
    Ok(looks_ahead)
}

/// What `global` refers to, except by references that may close a cycle.
fn parts(globals: &Globals, global: Global) -> impl Iterator<Item = Global> {
    let def = globals.def(global);
    let is_struct = |value: Value| value.as_global().map(|g| globals.op(g)) == Some(Op::TypeStruct);
    let may_loop = match def.op {
        Op::TypePointer => {
            def.literals == [StorageClass::PhysicalStorageBuffer.0] && is_struct(def.operands[0])
        }
        op => op == Op::ExtInst || globals.info(op).props().contains(Props::DEBUG),
    };
    let operands = if may_loop { &[] } else { def.operands };
    let ty = (def.ty != Type::VOID).then(|| def.ty.global());
    operands.iter().filter_map(|value| value.as_global()).chain(ty)
}

#[inline]
fn check_meaning(module: &Module, global: Global, rules: &mut Rules<'_>) -> Check {
    let globals = module.globals();
    let def = globals.def(global);
    let info = globals.info(def.op);
    if let Some(ty) = globals.as_type(global.into()) {
        return check_type(module, ty, def, rules);
    }
    match def.op {
        Op::ConstantTrue | Op::ConstantFalse | Op::SpecConstantTrue | Op::SpecConstantFalse => {
            ensure(rules.is_scalar(def.ty, Class::Bool), "its type must be the Boolean")
        }
        Op::Constant | Op::SpecConstant => check_number(globals, def),
        Op::ConstantNull => {
            let is_handle = matches!(
                globals.op(def.ty.global()),
                Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage
            );
            ensure(def.ty != Type::VOID && !is_handle, "its type has no null value")
        }
        Op::ConstantComposite
        | Op::SpecConstantComposite
        | Op::ConstantCompositeReplicateEXT
        | Op::SpecConstantCompositeReplicateEXT => {
            let are_constant = def.operands.iter().all(|&member| is_constant(globals, member));
            ensure(are_constant, "its members must be constants")?;
            check_as(globals, def.op, def, rules)
        }
        Op::SpecConstantOp => {
            let op = Op::from_encoding(OpSet::Core, def.literals[0]).ok_or("an unknown opcode")?;
            let props = globals.info(op).props();
            let computes = props.is_pure()
                && !props.intersects(Props::TYPE | Props::CONSTANT | Props::CONVERGENT)
                && !def.operands.is_empty()
                && !is_variable(op);
            ensure(computes, "its op cannot be computed at specialization")?;
            check_as(globals, op, def.with_literals(&def.literals[1..]), rules)
        }
        Op::Variable | Op::UntypedVariableKHR => {
            let is_local = def.literals == [StorageClass::Function.0];
            ensure(!is_local, "a global variable cannot have the Function storage class")?;
            check_as(globals, def.op, def, rules)
        }
        Op::Undef => check_as(globals, def.op, def, rules),
        // In a graph, where it may also take a part of a tensor.
        Op::CompositeExtract if module.header().capabilities.contains(&Capability::GraphARM) => {
            Ok(())
        }
        Op::GraphEndARM => check_graph(globals, def),
        Op::Function => {
            let func = globals.as_func(global.into());
            ensure(func.is_some_and(|func| module.contains(func)), "it names no function")
        }
        op => {
            let is_record = op == Op::DebugPrintf || info.props().contains(Props::DEBUG);
            let may_be_global = is_record || is_unmodelled(info) || op.builtin().is_none();
            ensure(may_be_global, "the op cannot stand outside a function")
        }
    }
}

/// The end of a graph lists its instructions.
fn check_graph(globals: &Globals, end: Def<'_>) -> Check {
    let mut ops = end
        .operands
        .iter()
        .filter_map(|member| member.as_global())
        .map(|member| globals.op(member));
    ensure(ops.next() == Some(Op::GraphARM), "a graph must start with GraphARM")?;
    let may_be_member = |op: Op| {
        matches!(op, Op::GraphInputARM | Op::GraphSetOutputARM | Op::ExtInst | Op::CompositeExtract)
            || globals.info(op).encoding().is_some_and(|(set, _)| set != OpSet::Core)
    };
    ensure(
        ops.all(may_be_member),
        "a graph holds only inputs, outputs, extracts and extended instructions",
    )
}

/// Holds `def` to the type rule of `op`.
fn check_as(globals: &Globals, op: Op, def: Def<'_>, rules: &mut Rules<'_>) -> Check {
    let mut types: SmallVec<[Type; 8]> = SmallVec::new();
    for (index, &operand) in def.operands.iter().enumerate() {
        let ty = value_type(globals, operand);
        if ty == Type::VOID && !may_be_no_value(globals, op, index) {
            return Err(format!("operand {} gives no value", index + 1).into());
        }
        types.push(ty);
    }
    rules.check(
        &globals.info(op),
        Def::new(op, def.ty, def.operands).with_literals(def.literals),
        &types,
    )
}

/// The type of the value that a global gives; void if it gives none.
#[inline]
pub(crate) fn value_type(globals: &Globals, value: Value) -> Type {
    let global = value.as_global().filter(|&global| globals.op(global) != Op::Function);
    global.map_or(Type::VOID, |global| globals.ty(global))
}

pub(crate) fn is_variable(op: Op) -> bool {
    matches!(op, Op::Variable | Op::UntypedVariableKHR)
}

/// Whether `value` is undefined or a constant, perhaps only after specialization.
fn is_constant(globals: &Globals, value: Value) -> bool {
    value_type(globals, value) != Type::VOID
        && value.as_global().is_some_and(|global| !is_variable(globals.op(global)))
}

fn check_number(globals: &Globals, def: Def<'_>) -> Check {
    let (bits, is_signed) = match globals.kind(def.ty) {
        TypeKind::Scalar(Scalar::Int { bits, signed }) => (bits.into(), signed),
        TypeKind::Scalar(Scalar::Float { bits }) => (bits.into(), false),
        TypeKind::ForeignNumber { bits, .. } => (bits, false),
        _ => return Err("its type must be a number".into()),
    };
    let words = bits.div_ceil(32) as usize;
    ensure(def.literals.len() == words, "its number of words does not fit its type")?;
    let (high, spare) = (def.literals[words - 1], bits.wrapping_neg() % 32);
    let padded = match is_signed {
        true => ((high << spare).cast_signed() >> spare).cast_unsigned(),
        false => high << spare >> spare,
    };
    ensure(padded == high, "its value does not fit its type")
}

#[inline]
fn check_type(module: &Module, ty: Type, def: Def<'_>, rules: &Rules<'_>) -> Check {
    let globals = module.globals();
    let part = |value: Value| {
        let part = globals.as_type(value).filter(|&part| part != Type::VOID);
        part.ok_or("it must be made of types other than void")
    };
    let is_scalar =
        |ty: Type| matches!(globals.kind(ty), TypeKind::Scalar(_) | TypeKind::ForeignNumber { .. });
    let is_integer = |value: Value| {
        is_constant(globals, value) && rules.is_scalar(value_type(globals, value), Class::Int)
    };
    match (def.op, def.operands, def.literals) {
        (Op::TypeVoid, ..) => ensure(ty == Type::VOID, "there is only one void type"),
        (Op::TypeInt | Op::TypeFloat, _, [0, ..]) => Err("its width is zero".into()),
        (Op::TypeInt, _, &[_, signed]) => ensure(signed <= 1, "its signedness must be 0 or 1"),
        (Op::TypeVector, &[element], &[count]) => {
            ensure(is_scalar(part(element)?), "its components must be scalars")?;
            let may_be_long = || module.header().capabilities.contains(&Capability::LongVectorEXT);
            let fits =
                matches!(count, 2..=16) || (matches!(count, 1..=LONGEST_VECTOR) && may_be_long());
            ensure(fits, "it has too few or too many components")
        }
        (Op::TypeMatrix, &[column], &[count]) => {
            let is_column = match globals.kind(part(column)?) {
                TypeKind::Vector { element, .. } => rules.is_scalar(element, Class::Float),
                _ => false,
            };
            ensure(is_column, "its columns must be vectors of floats")?;
            ensure((2..=4).contains(&count), "it must have 2, 3 or 4 columns")
        }
        (Op::TypeArray, &[element, length], _) => {
            check_data(globals, ty, globals.is_data(part(element)?))?;
            let is_length = is_integer(length) && !globals.is_undef(length);
            ensure(is_length, "its length must be an integer constant")?;
            let is_positive = |bits: u64| match globals.kind(value_type(globals, length)) {
                TypeKind::Scalar(int @ Scalar::Int { signed: true, .. }) => {
                    int.sign_extend(bits) > 0
                }
                _ => bits > 0,
            };
            ensure(globals.bits(length).is_none_or(is_positive), "its length must be at least 1")
        }
        (Op::TypeRuntimeArray | Op::TypeNodePayloadArrayAMDX, &[element], _) => {
            Ok(part(element).map(drop)?)
        }
        (Op::TypeStruct, members, _) => {
            let mut is_data = true;
            for &member in members {
                is_data &= globals.is_data(part(member)?);
            }
            check_data(globals, ty, is_data)
        }
        (Op::TypePointer | Op::TypeImage | Op::TypeFunction, operands, _) => {
            let are_types = operands.iter().all(|&operand| globals.as_type(operand).is_some());
            ensure(are_types, "its operands must be types")
        }
        (Op::TypeSampledImage, &[image], _) => {
            ensure(globals.op(part(image)?.global()) == Op::TypeImage, "it needs an image type")
        }
        (
            Op::TypeVectorIdEXT | Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV,
            [element, sizes @ ..],
            _,
        ) => {
            ensure(is_scalar(part(*element)?), "its components must be scalars")?;
            ensure(sizes.iter().all(|&size| is_integer(size)), "it takes integer constants")
        }
        _ => Ok(()),
    }
}

/// Whether a type is data is settled when it is defined, taking later members to be data.
fn check_data(globals: &Globals, ty: Type, holds_data: bool) -> Check {
    ensure(globals.is_data(ty) == holds_data, "a member must be defined before it")
}

fn check_entry_point(module: &Module, entry: &EntryPoint) -> Check {
    ensure(EnumKind::ExecutionModel.find(entry.model.0).is_some(), "its stage is not known")?;
    let is_defined = module.contains(entry.func) && !module.view(entry.func).is_import();
    ensure(is_defined, "its function is not defined")?;
    let (function, globals) = (module.view(entry.func), module.globals());
    let is_plain = function.params().is_empty() && function.returns() == Type::VOID;
    ensure(is_plain, "its function cannot have parameters or a result")?;
    let is_listable =
        |&global: &Global| globals.contains(global) && is_variable(globals.op(global));
    ensure(entry.interface.iter().all(is_listable), "its interface must hold global variables")
}
