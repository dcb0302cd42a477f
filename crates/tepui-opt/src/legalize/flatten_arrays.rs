//! Gives an array of arrays of resources the one dimension that Vulkan allows.
//!
//! ```text
//! uniform maps[2][3]                uniform maps[6]
//! use(maps[i][j])           =>      use(maps[i * 3 + j])
//! ```
//!
//! It assumes that access chains are joined, so that each picks one resource.

use rustc_hash::FxHashMap;
use tepui_ir::spv::{Decoration, StorageClass};
use tepui_ir::{
    Def, Editor, Error, Flags, Global, Globals, Inst, Module, Op, Scalar, Type, TypeKind, Value,
};

pub(super) fn flatten(module: &mut Module) -> Result<(), Error> {
    let globals = module.globals_mut();
    let nested: Vec<_> = globals.iter().filter_map(|g| Some((g, nest(globals, g)?))).collect();
    let mut strides: FxHashMap<Value, Vec<u32>> = FxHashMap::default();
    for (variable, (class, element, lengths)) in nested {
        let inner = &lengths[1..];
        let too_long = || Error::new("cannot legalize: an array of resources is too long");
        let count = lengths.iter().flatten().try_fold(1, |all: u32, &n| all.checked_mul(n));
        let array = match lengths[0] {
            Some(_) => globals.array_type(element, count.ok_or_else(too_long)?),
            None => {
                let array = [element.into()];
                let array = globals.intern(Def::new(Op::TypeRuntimeArray, Type::VOID, &array));
                globals.as_type(array.into()).expect("it is a type")
            }
        };
        let ty = globals.pointer_type(class, array);
        globals.define(variable, Def::new(Op::Variable, ty, &[]).with_literals(&[class.0]));
        strides.insert(variable.into(), inner.iter().flatten().copied().collect());
    }
    if strides.is_empty() {
        return Ok(());
    }
    module.edit_each(|function| {
        let insts: Vec<Inst> = function.blocks().flat_map(|block| function.insts(block)).collect();
        insts.into_iter().try_for_each(|inst| {
            match function.operands(inst).iter().find_map(|operand| strides.get(operand)) {
                Some(lengths) => join_indices(function, inst, lengths),
                None => Ok(()),
            }
        })
    })
}

/// The class, the element and the lengths of `global`, if it is an array of arrays of resources.
/// The first length alone may be open.
fn nest(globals: &Globals, global: Global) -> Option<(StorageClass, Type, Vec<Option<u32>>)> {
    let class = globals.storage_class(globals.ty(global))?;
    let (mut ty, mut lengths) = (globals.pointee(globals.ty(global))?, Vec::new());
    loop {
        let (element, length) = match globals.kind(ty) {
            TypeKind::Array { element, .. } => (element, Some(globals.member_count(ty)?)),
            TypeKind::RuntimeArray { element } if lengths.is_empty() => (element, None),
            _ => break,
        };
        lengths.push(length);
        ty = element;
    }
    let is_resource = matches!(
        class,
        StorageClass::UniformConstant | StorageClass::Uniform | StorageClass::StorageBuffer
    ) && globals.op(global) == Op::Variable
        && globals.def(global).operands.is_empty()
        && globals.decoration(global, Decoration::Binding).is_some();
    (is_resource && lengths.len() > 1).then_some((class, ty, lengths))
}

fn join_indices(function: &mut Editor<'_>, chain: Inst, lengths: &[u32]) -> Result<(), Error> {
    let (op, ty, mut operands) =
        (function.op(chain), function.ty(chain), function.operands(chain).to_vec());
    if !op.is_chain() || operands.len() < lengths.len() + 2 {
        let cause = "cannot legalize: it takes a whole row of an array of arrays of resources";
        return Err(function.view().error(chain, cause));
    }
    let flags = function.flags(chain) & Flags::NON_UNIFORM;
    let mut b = function.before(chain).with_flags(flags);
    let word = b.globals_mut().scalar_type(Scalar::U32);
    let mut joined = b.u32(0);
    for (index, &length) in
        operands.drain(1..lengths.len() + 2).zip([&1].into_iter().chain(lengths))
    {
        let is_word = b.globals().shape(b.ty(index)).is_some_and(|(scalar, _)| scalar.bits() == 32);
        let index = if is_word { index } else { b.emit(Op::UConvert, word, &[index]) };
        let length = b.u32(length);
        let row = b.emit(Op::IMul, word, &[joined, length]);
        joined = b.emit(Op::IAdd, word, &[row, index]);
    }
    operands.insert(1, joined);
    function.rewrite(chain, Def::new(op, ty, &operands));
    Ok(())
}
