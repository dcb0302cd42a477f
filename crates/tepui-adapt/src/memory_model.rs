//! Moves a module from the `GLSL450` memory model to Vulkan's (SPV_KHR_vulkan_memory_model).
//!
//! ```text
//! coherent buffer flag          buffer flag
//! flag = 1              =>      store flag, 1, MakePointerAvailable|NonPrivatePointer, QueueFamily
//! ```
//!
//! What declarations said, each access then says itself. Workgroup memory was coherent without a
//! word, and the `Device` scope meant what `QueueFamily` means now. An access that may be coherent
//! is taken to be.

use tepui_ir::spv::{
    Capability, Decoration, ExecutionModel, ImageOperands, MemoryAccess as Mask, MemoryModel,
    MemorySemantics, Scope, StorageClass,
};
use tepui_ir::{
    AnnotationKind, Annotations, Def, Editor, Error, Globals, Inst, Module, Op, Role, Value,
};
use tepui_pass::{Context, Pass};
use tepui_semantics::{MemoryAccess, split_copy};

use crate::code;

/// Upgrades a module to the Vulkan memory model.
#[derive(Clone, Debug)]
pub struct UpgradeMemoryModel;

impl Pass for UpgradeMemoryModel {
    fn name(&self) -> &str {
        "upgrade-memory-model"
    }

    fn run(&self, module: &mut Module, _: &mut Context<'_>) -> Result<(), Error> {
        if module.header().memory_model != MemoryModel::GLSL450 {
            return Ok(());
        }
        let has_patches = module
            .entry_points()
            .iter()
            .any(|entry| entry.model == ExecutionModel::TessellationControl);
        module.edit_each(|function| {
            code::insts(function).into_iter().for_each(|inst| make_plain(function, inst));
            for inst in code::insts(function) {
                mark_access(function, inst);
                rescope(function, inst, has_patches);
            }
            for inst in [function.params(), &code::insts(function)].concat() {
                let list = function.annotations(inst);
                let list = undeclared(function.globals_mut(), list);
                function.set_annotations(inst, list);
            }
            Ok::<(), Error>(())
        })?;
        let globals = module.globals_mut();
        for global in globals.iter().collect::<Vec<_>>() {
            let list = undeclared(globals, globals.annotations(global));
            globals.set_annotations(global, list);
        }
        module.header_mut().memory_model = MemoryModel::Vulkan;
        module.header_mut().version = module.header().version.max((1, 3));
        code::require(module, Capability::VulkanMemoryModel);
        if module.header().version < (1, 5) {
            code::require_extension(module, "SPV_KHR_vulkan_memory_model");
        }
        Ok(())
    }
}

fn undeclared(globals: &mut Globals, list: Annotations) -> Annotations {
    globals.filtered(list, |it| {
        !matches!(it.kind, AnnotationKind::Decoration(Decoration::Coherent | Decoration::Volatile))
    })
}

/// Turns the accesses that cannot have a mask each into loads and stores.
fn make_plain(function: &mut Editor<'_>, inst: Inst) {
    let def = function.def(inst);
    let (op, ty) = (def.op, def.ty);
    let &[first, second, ..] = def.operands else { return };
    let Some(held) = function.globals().pointee(function.ty(second)) else { return };
    let whole = match op {
        Op::CopyMemory => {
            split_copy(function, inst, held);
            return;
        }
        Op::Modf => Op::ModfStruct,
        Op::Frexp => Op::FrexpStruct,
        _ => return,
    };
    let mut b = function.before(inst);
    let pair = b.globals_mut().struct_type(&[ty, held]);
    let pair = b.emit(whole, pair, &[first]);
    let other = b.extract(pair, &[1]);
    b.store(second, other);
    function.rewrite(inst, Def::new(Op::CompositeExtract, ty, &[pair]).with_literals(&[0]));
}

fn mark_access(function: &mut Editor<'_>, inst: Inst) {
    use {ImageOperands as Texel, StorageClass as Class};
    let Some(access) = MemoryAccess::of(function.view(), inst) else { return };
    let def = function.def(inst);
    let (op, ty, mut operands, mut literals) =
        (def.op, def.ty, def.operands.to_vec(), def.literals.to_vec());
    // The bits that share, and the one for volatile.
    let (shared, volatile) = match op {
        Op::Load => (Mask::MakePointerVisible.0 | Mask::NonPrivatePointer.0, Mask::Volatile.0),
        Op::Store => (Mask::MakePointerAvailable.0 | Mask::NonPrivatePointer.0, Mask::Volatile.0),
        Op::ImageRead | Op::ImageSparseRead => {
            (Texel::MakeTexelVisible.0 | Texel::NonPrivateTexel.0, Texel::VolatileTexel.0)
        }
        Op::ImageWrite => {
            (Texel::MakeTexelAvailable.0 | Texel::NonPrivateTexel.0, Texel::VolatileTexel.0)
        }
        _ if access.ordering.is_some() && access.is_volatile => {
            return add_semantics(function, inst, MemorySemantics::Volatile);
        }
        _ => return,
    };
    let scope = match function.globals().storage_class(function.ty(access.target)) {
        Some(Class::Workgroup) => Some(Scope::Workgroup),
        None
        | Some(
            Class::Uniform | Class::StorageBuffer | Class::PhysicalStorageBuffer | Class::Image,
        ) => (access.is_coherent || access.is_volatile).then_some(Scope::QueueFamily),
        Some(_) => None,
    };
    let bits = scope.map_or(0, |_| shared) | if access.is_volatile { volatile } else { 0 };
    if bits != 0 {
        literals.resize(literals.len().max(1), 0);
        literals[0] |= bits;
        operands.extend(scope.map(|scope| function.globals_mut().u32(scope.0)));
        function.rewrite(inst, Def::new(op, ty, &operands).with_literals(&literals));
    }
}

fn rescope(function: &mut Editor<'_>, inst: Inst, has_patches: bool) {
    // A clock's scope is none of memory.
    if function.op(inst) != Op::ReadClockKHR {
        change_constants(function, inst, Role::Scope, |scope| {
            if scope == Scope::Device.0 { Scope::QueueFamily.0 } else { scope }
        });
    }
    // Such a barrier ordered the outputs of a patch without a word.
    if has_patches && function.op(inst) == Op::ControlBarrier {
        let workgroup = function.globals_mut().u32(Scope::Workgroup.0);
        function.set_operand(inst, 1, workgroup);
        let order = |bits| if bits & 0b1_1110 == 0 { MemorySemantics::AcquireRelease.0 } else { 0 };
        change_constants(function, inst, Role::Semantics, |bits| {
            bits | order(bits) | MemorySemantics::OutputMemory.0
        });
    }
    // The model has no sequential consistency, which Vulkan always took for this.
    let total = MemorySemantics::SequentiallyConsistent.0;
    let weaker = match function.op(inst) {
        Op::AtomicLoad => MemorySemantics::Acquire,
        Op::AtomicStore => MemorySemantics::Release,
        _ => MemorySemantics::AcquireRelease,
    };
    change_constants(function, inst, Role::Semantics, |bits| {
        if bits & total == 0 { bits } else { bits & !total | weaker.0 }
    });
}

fn add_semantics(function: &mut Editor<'_>, inst: Inst, more: MemorySemantics) {
    change_constants(function, inst, Role::Semantics, |bits| bits | more.0);
}

/// Changes the operands of `inst` that have `role`.
fn change_constants(
    function: &mut Editor<'_>,
    inst: Inst,
    role: Role,
    change: impl Fn(u32) -> u32,
) {
    for index in 0..function.operands(inst).len() {
        let (globals, old): (_, Value) = (function.globals(), function.operands(inst)[index]);
        if let Some(bits) =
            globals.bits(old).filter(|_| globals.info(function.op(inst)).role(index) == role)
        {
            let ty = function.ty(old);
            let new = function.globals_mut().constant(ty, change(bits as u32).into());
            function.set_operand(inst, index, new);
        }
    }
}
