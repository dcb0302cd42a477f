//! Lets `storageBarrier` and `textureBarrier` pass data between invocations.
//!
//! ```text
//! var<storage, read_write> data        Coherent var<storage, read_write> data
//! storageBarrier()               =>    storageBarrier()
//! ```
//!
//! In WGSL such a barrier shows a workgroup what its invocations wrote (WGSL, Memory Model). Under
//! SPIR-V's GLSL450 memory model that only holds for `Coherent` variables, and naga makes none.

use tepui_ir::spv::{Decoration, MemoryModel, StorageClass};
use tepui_ir::{Global, Globals, Module, Op};

use super::code::mend_each;

const UNIFORM_MEMORY: u64 = 0x40;
const IMAGE_MEMORY: u64 = 0x800;

pub(super) fn mend(module: &mut Module) {
    if module.header().memory_model != MemoryModel::GLSL450 {
        return;
    }
    let mut ordered = 0;
    mend_each(module, |b, inst| {
        if let (Op::ControlBarrier, &[_, _, semantics]) = (b.op(inst), b.operands(inst)) {
            ordered |= b.globals().bits(semantics).unwrap_or(0);
        }
    });
    let globals = module.globals_mut();
    let is_shared = |&global: &Global| {
        let exempt = [Decoration::NonWritable, Decoration::NonReadable, Decoration::Coherent];
        globals.op(global) == Op::Variable
            && memory_of(globals, global) & ordered != 0
            && exempt.iter().all(|&it| globals.decoration(global, it).is_none())
    };
    for variable in globals.iter().filter(is_shared).collect::<Vec<_>>() {
        globals.decorate(variable, Decoration::Coherent, &[]);
    }
}

/// The bit of a barrier's semantics that covers `variable`, if shaders can write to it.
fn memory_of(globals: &Globals, variable: Global) -> u64 {
    let ty = globals.ty(variable);
    let is_storage_image = |held| {
        let def = globals.def(globals.member(held, 0).unwrap_or(held).global());
        matches!((def.op, def.literals), (Op::TypeImage, [_, _, _, _, 2, ..]))
    };
    match globals.storage_class(ty) {
        Some(StorageClass::StorageBuffer) => UNIFORM_MEMORY,
        _ if globals.pointee(ty).is_some_and(is_storage_image) => IMAGE_MEMORY,
        _ => 0,
    }
}
