//! Accesses to memory by byte offsets.
//!
//! ```text
//! p = AccessChain buffer, 1, i, 2          p = tepui.offset buffer, i * 16 + 24
//! x = Load p                        =>     x = Load p
//! ```
//!
//! Loads, stores and atomics stay what they are, with their scopes and masks, and move only
//! scalars and vectors. `docs/lowering.md` tells what memory looks like afterwards.

use tepui_ir::Qualifiers;
use tepui_semantics::Address;
mod accesses;

mod merging;
mod pointer;
mod pools;
mod robust;
mod space;

use rustc_hash::FxHashSet;
use tepui_ir::spv::{Decoration, StorageClass};
use tepui_ir::{
    Editor, Error, Globals, Inst, Module, Op, Props, Scalar, Type, TypeKind, Value, View,
};
use tepui_pass::{Context, Pass};
use tepui_semantics::{MemoryAccess, is_plain, make_volatile, split_copy};

use crate::parts::accessed_type;
use accesses::Accesses;
use pools::Pools;

pub use merging::AccessWidths;
pub(crate) use merging::{MergeAccesses, SplitAccesses, Widths};
pub(crate) use pointer::moved;
pub use pointer::{BytePointer, measured_buffer};
pub(crate) use robust::BoundsChecks;
pub use robust::OutOfBounds;
pub use space::Space;
use tepui_semantics::layout::{Layouts, is_block, scalar_size};

/// How many bytes a module whose memory has been lowered needs, besides its buffers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Footprint {
    /// For each workgroup.
    pub shared: u64,
    /// For each invocation: the private variable, and the local one of each function.
    pub scratch: u64,
    /// Once, for the tables that no code writes.
    pub constants: u64,
}

impl Footprint {
    /// The sizes of the variables that [`BytePointer`]s in `module` start from.
    ///
    /// # Errors
    /// If one depends on a specialization constant.
    pub fn of(module: &Module) -> Result<Self, Error> {
        let (mut footprint, globals, mut seen) =
            (Self::default(), module.globals(), FxHashSet::default());
        for function in module.funcs().map(|func| module.view(func)) {
            for inst in function.all_insts() {
                let Some(BytePointer { base, .. }) = BytePointer::of(function, inst) else {
                    continue;
                };
                let (def, owner) = (function.def(base), base.as_inst().map(|_| function.func()));
                if def.op != Op::Variable || !seen.insert((owner, base)) {
                    continue;
                }
                let is_constant = base
                    .as_global()
                    .is_some_and(|g| globals.decoration(g, Decoration::NonWritable).is_some());
                let total = match globals.storage_class(def.ty).and_then(Space::of) {
                    Some(Space::Shared) => &mut footprint.shared,
                    Some(Space::Scratch) if is_constant => &mut footprint.constants,
                    Some(Space::Scratch) => &mut footprint.scratch,
                    _ => continue,
                };
                let words = globals.pointee(def.ty).and_then(|ty| globals.member_count(ty));
                let cause = "the size of its memory depends on a specialization constant";
                *total += 4 * u64::from(words.ok_or_else(|| function.error(inst, cause))?);
            }
        }
        Ok(footprint)
    }
}

pub(crate) struct ByteOffsets(pub(crate) Vec<Space>);

impl ByteOffsets {
    /// Whether `inst` reaches one of the spaces by types and indices. Variables of handles and of
    /// cooperative matrices have no bytes, and untyped pointers stay as they are.
    pub(crate) fn wants(&self, function: View<'_>, inst: Inst) -> bool {
        let pointers = match function.op(inst) {
            Op::CopyMemory => 2,
            op => usize::from(op == Op::ArrayLength || accesses_memory(function, inst)),
        };
        function.operands(inst).iter().take(pointers).any(|&it| self.is_typed(function, inst, it))
    }

    fn is_typed(&self, function: View<'_>, inst: Inst, pointer: Value) -> bool {
        let (globals, def) = (function.globals(), function.def(inst));
        let space = globals.storage_class(function.ty(pointer)).and_then(Space::of);
        if !space.is_some_and(|space| self.0.contains(&space)) {
            return false;
        }
        let moves_at_once =
            |ty| is_leaf(globals, ty) && globals.shape(ty).is_none_or(|s| s.0 != Scalar::Bool);
        let is_typed = def.op == Op::ArrayLength
            || !(is_lowered(function, pointer)
                && accessed_type(function, inst).is_none_or(moves_at_once));
        let root = || globals.pointee(function.ty(Address::root_of(function, pointer)));
        is_typed && root().is_some_and(|ty| space != Some(Space::Scratch) || has_bytes(globals, ty))
    }
}

impl ByteOffsets {
    /// Makes an access volatile by its own mask, where it is about to lose the way to a declaration
    /// that says `Volatile` or `Coherent`. Only buffers keep their variables.
    fn keep_qualifiers(&self, function: &mut Editor<'_>) {
        if !function
            .globals()
            .used_qualifiers()
            .intersects(Qualifiers::VOLATILE | Qualifiers::COHERENT)
        {
            return;
        }
        let is_affected = |view: View<'_>, inst: Inst| {
            let loses_them = |access: MemoryAccess| {
                access.address(view).is_some_and(|address| match Space::of(address.class()) {
                    Some(Space::Buffers) => address.is_volatile(view),
                    _ => address.is_coherent(view),
                })
            };
            !is_plain(view, inst) && MemoryAccess::all(view, inst).any(loses_them)
        };
        let view = function.view();
        let changes = |inst: Inst| self.wants(view, inst) || self.changes_origin(view, inst);
        let affected = view.all_insts().filter(|&inst| changes(inst) && is_affected(view, inst));
        for inst in affected.collect::<Vec<Inst>>() {
            // The other side of a copy stays as it is.
            let copied = accessed_type(function.view(), inst)
                .filter(|_| function.op(inst) == Op::CopyMemory);
            for access in copied.map(|ty| split_copy(function, inst, ty)).into_iter().chain([inst])
            {
                if is_affected(function.view(), access) {
                    make_volatile(function, access);
                }
            }
        }
    }

    /// Whether `inst` uses a device address that has been handed on, as by a phi or a call. The access
    /// stays as it is, but the chain that gave the address does not.
    fn changes_origin(&self, function: View<'_>, inst: Inst) -> bool {
        let is_handed_on = |access: MemoryAccess| {
            let class = function.globals().storage_class(function.ty(access.target));
            class == Some(StorageClass::PhysicalStorageBuffer)
                && !matches!(function.def(access.target).op, Op::ConvertUToPtr | Op::Bitcast)
        };
        self.0.contains(&Space::Device) && MemoryAccess::all(function, inst).any(is_handed_on)
    }
}

impl Pass for ByteOffsets {
    fn name(&self) -> &str {
        "lower-memory"
    }

    fn run(&self, module: &mut Module, _: &mut Context<'_>) -> Result<(), Error> {
        let has_work =
            |function: View<'_>| function.all_insts().any(|inst| self.wants(function, inst));
        if !module.funcs().any(|func| has_work(module.view(func))) {
            return Ok(());
        }
        module.edit_each(|function| {
            self.keep_qualifiers(function);
            Ok::<(), Error>(())
        })?;
        let globals = module.globals_mut();
        let is_shared_explicit = globals.iter().map(|global| globals.ty(global)).any(|ty| {
            globals.storage_class(ty) == Some(StorageClass::Workgroup)
                && globals.pointee(ty).is_some_and(|ty| is_block(globals, ty))
        });
        let (layouts, spaces) = (&Layouts::new(globals), &self.0);
        let (global, functions) = Pools::gather(module, layouts, spaces)?;
        for (func, local) in functions {
            module.globals_mut().set_summary(func, None);
            let accesses =
                Accesses { spaces, layouts, homes: [&local, &global], is_shared_explicit };
            accesses.lower(&mut module.edit(func))?;
        }
        Ok(())
    }
}

fn is_chain(op: Op) -> bool {
    op.is_chain() || matches!(op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain | Op::CopyObject)
}

/// Whether `inst` reads or writes where its first operand points.
fn accesses_memory(function: View<'_>, inst: Inst) -> bool {
    let info = function.globals().info(function.op(inst));
    info.props().intersects(Props::READS | Props::WRITES)
        && !info.props().contains(Props::MAY_TERMINATE)
}

/// Whether an access through `pointer` needs no layout.
fn is_lowered(function: View<'_>, pointer: Value) -> bool {
    let def = function.def(pointer);
    BytePointer::of(function, pointer).is_some()
        || function.globals().is_data(def.ty) && !is_chain(def.op)
}

/// Whether one access moves a `ty`.
fn is_leaf(globals: &Globals, ty: Type) -> bool {
    matches!(globals.kind(ty), TypeKind::Vector { .. }) || scalar_size(globals, ty).is_some()
}

/// Whether `ty` is made of numbers, Booleans and device addresses alone.
fn has_bytes(globals: &Globals, ty: Type) -> bool {
    let (mut work, mut seen) = (vec![ty], FxHashSet::default());
    while let Some(ty) = work.pop() {
        let parts = match globals.kind(ty) {
            TypeKind::Struct { count } => count,
            TypeKind::Array { .. } | TypeKind::Matrix { .. } => 1,
            _ if is_leaf(globals, ty) => 0,
            _ => return false,
        };
        work.extend(
            (0..parts).filter_map(|at| globals.member(ty, at)).filter(|&ty| seen.insert(ty)),
        );
    }
    true
}

/// Whether a `pointer` is to an array of buffers, which are not one after another in memory.
fn is_buffer_array(globals: &Globals, pointer: Type) -> bool {
    let element = globals.pointee(pointer).and_then(|ty| match globals.kind(ty) {
        TypeKind::Array { element, .. } | TypeKind::RuntimeArray { element } => Some(element),
        _ => None,
    });
    globals.storage_class(pointer).and_then(Space::of) == Some(Space::Buffers)
        && element.is_some_and(|ty| is_block(globals, ty))
}
