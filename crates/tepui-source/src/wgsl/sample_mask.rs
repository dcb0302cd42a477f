//! Makes each sample mask an array, as Vulkan wants it (VUID-SampleMask-SampleMask-04359).
//!
//! ```text
//! mask: u32, SampleMask            mask: [u32; 1], SampleMask
//! mask = 5                   =>    mask[0] = 5
//! ```

use std::collections::HashSet;

use tepui_ir::spv::{BuiltIn, Decoration};
use tepui_ir::{Def, Module, Op, Value};

use super::code::mend_each;

pub(super) fn mend(module: &mut Module) {
    let globals = module.globals_mut();
    let mut masks: HashSet<Value> = HashSet::new();
    for global in globals.iter().collect::<Vec<_>>() {
        if globals.decoration(global, Decoration::BuiltIn) == Some(&[BuiltIn::SampleMask.0])
            && let Some(word) = globals.pointee(globals.ty(global))
            && let Some(class) = globals.storage_class(globals.ty(global))
        {
            let array = globals.array_type(word, 1);
            let pointer = globals.pointer_type(class, array);
            let literals = globals.def(global).literals.to_vec();
            globals.define(global, Def::new(Op::Variable, pointer, &[]).with_literals(&literals));
            masks.insert(global.into());
        }
    }
    mend_each(module, |b, inst| {
        if let (Op::Load | Op::Store, &[mask, ..]) = (b.op(inst), b.operands(inst))
            && masks.contains(&mask)
        {
            let zero = b.u32(0);
            let word = b.access(mask, &[zero]);
            b.set_operand(inst, 0, word);
        }
    });
}
