//! Resolves a local handle that is stored in several places, but always from the same global.
//!
//! ```text
//! var t                                     var index
//! if c { t = maps[i] }              =>      if c { index = i }
//! else { t = maps[j] }                      else { index = j }
//! use(t)                                    use(maps[index])
//! ```
//!
//! Before its first store the variable is undefined, and may as well be from that global too.

use tepui_ir::spv::StorageClass;
use tepui_ir::{Editor, Error, Flags, Inst, Op, Type, Value, View};
use tepui_pass::{Context, FunctionPass};

use super::faults::Handles;

pub(crate) struct OneOrigin;

impl FunctionPass for OneOrigin {
    fn name(&self) -> &str {
        "one-origin"
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        let (view, mut handles) = (function.view(), Handles::default());
        let holds_handle = |&inst: &Inst| {
            let held = view.globals().pointee(view.ty(inst));
            view.op(inst) == Op::Variable
                && view.operands(inst).is_empty()
                && held.is_some_and(|ty| handles.are_in(view, ty))
        };
        let variables: Vec<Inst> = view.insts(view.entry()).filter(holds_handle).collect();
        for variable in variables {
            resolve(function, variable);
        }
        Ok(())
    }
}

/// A handle or a pointer, as a way from a global.
struct Origin {
    root: Value,
    indices: Vec<Value>,
    /// Whether the value is what lies there, and not the pointer.
    is_loaded: bool,
    is_non_uniform: bool,
}

impl Origin {
    fn of(function: View<'_>, value: Value) -> Option<Self> {
        let is_loaded = function.def(value).op == Op::Load;
        let pointer = if is_loaded { function.def(value).operands[0] } else { value };
        let class = function.globals().storage_class(function.ty(pointer))?;
        let (root, indices) = match (function.def(pointer).op, function.def(pointer).operands) {
            (Op::AccessChain | Op::InBoundsAccessChain, [root, indices @ ..]) => (*root, indices),
            _ => (pointer, &[][..]),
        };
        let parts = [value, pointer].into_iter().chain(indices.iter().copied());
        let mut flags = parts.filter_map(|part| Some(function.flags(part.as_inst()?)));
        let is_non_uniform = flags.any(|flags| flags.contains(Flags::NON_UNIFORM));
        (root.as_global().is_some() && (!is_loaded || class == StorageClass::UniformConstant))
            .then(|| Self { root, indices: indices.to_vec(), is_loaded, is_non_uniform })
    }
}

fn resolve(function: &mut Editor<'_>, variable: Inst) -> Option<()> {
    let view = function.view();
    let (mut stores, mut reads) = (Vec::new(), Vec::new());
    for used in view.uses(variable) {
        match (view.op(used.user), used.index) {
            (Op::Load | Op::ImageTexelPointer, 0) => reads.push(used.user),
            (Op::Store, 0) => {
                stores.push((used.user, Origin::of(view, view.operands(used.user)[1])?));
            }
            _ => return None,
        }
    }
    let first = &stores.first()?.1;
    let shape = |origin: &Origin| (origin.root, origin.indices.len(), origin.is_loaded);
    stores.iter().all(|(_, origin)| shape(origin) == shape(first)).then_some(())?;
    let carried = carried_indices(view, &stores)?;

    let is_non_uniform = stores.iter().any(|(_, origin)| origin.is_non_uniform);
    let flags = if is_non_uniform { Flags::NON_UNIFORM } else { Flags::empty() };
    let mut cells: Vec<(usize, Value)> = Vec::new();
    for (at, ty) in carried {
        let cell = function.before(variable).variable(ty);
        for (store, origin) in &stores {
            let (mut b, index) = (function.before(*store), origin.indices[at]);
            let index = if b.ty(index) == ty { index } else { b.emit(Op::Bitcast, ty, &[index]) };
            b.store(cell, index);
        }
        cells.push((at, cell));
    }
    for read in reads {
        let flags = flags | function.flags(read) & Flags::NON_UNIFORM;
        let (mut b, mut indices) = (function.before(read), first.indices.clone());
        cells.iter().for_each(|&(at, cell)| indices[at] = b.load(cell));
        let mut b = b.with_flags(flags);
        let pointer = if indices.is_empty() { first.root } else { b.access(first.root, &indices) };
        if first.is_loaded {
            function.set_operand(read, 0, pointer);
            function.set_flags(read, function.flags(read) | flags);
        } else {
            function.replace(read, pointer);
        }
    }
    stores.iter().for_each(|&(store, _)| function.remove(store));
    function.remove(variable);
    Some(())
}

/// The positions of the indices that need a variable, each with a type for it.
fn carried_indices(function: View<'_>, stores: &[(Inst, Origin)]) -> Option<Vec<(usize, Type)>> {
    let (globals, first) = (function.globals(), &stores[0].1);
    let width = |index: Value| globals.shape(function.ty(index)).map(|(scalar, _)| scalar.bits());
    let (mut carried, mut ty) = (Vec::new(), globals.pointee(function.ty(first.root))?);
    for (at, &index) in first.indices.iter().enumerate() {
        let mut all = stores.iter().map(|(_, origin)| origin.indices[at]);
        let bits = globals.bits(index);
        if bits.is_none() || all.clone().any(|other| globals.bits(other) != bits) {
            let is_struct = globals.op(ty.global()) == Op::TypeStruct;
            (!is_struct && all.all(|other| width(other) == width(index))).then_some(())?;
            carried.push((at, function.ty(index)));
        }
        ty = globals.member(ty, bits.unwrap_or(0) as u32)?;
    }
    Some(carried)
}
