//! The instructions of an entry point that an `Invariant` output may depend on.
//!
//! The way leads back from the stores to such outputs: through operands, from a variable to all that
//! may write it, and into every branch condition. A call is taken to store such an output.

use rustc_hash::FxHashMap;
use tepui_ir::spv::StorageClass;
use tepui_ir::{Inst, Op, Props, Qualifiers, Table, Value, View};

use crate::access::MemoryAccess;
use crate::address::Address;

/// Whether `pointer` may reach a part of an output that is `Invariant`.
pub(crate) fn is_invariant(function: View<'_>, pointer: Value) -> bool {
    Address::of(function, pointer).is_some_and(|it| {
        it.class() == StorageClass::Output
            && (it.has(function, Qualifiers::INVARIANT) || !it.is_variable(function))
    })
}

/// For each instruction of `function`, whether it is sure to have no bearing on such an output.
pub(crate) fn bystanders(function: View<'_>) -> Table<Inst, bool> {
    let (mut is_bystander, mut work) = (function.inst_table(), Vec::new());
    let mut global_writers = Vec::new();
    // What writes each local variable and each output, and under `None` all other memory.
    let mut writers: FxHashMap<Option<Value>, Vec<Inst>> = FxHashMap::default();
    let key = |pointer: Value| {
        let root = function.root(pointer);
        function.def(root).op.is_variable().then_some(root).filter(|root| {
            root.as_inst().is_some()
                || function.globals().storage_class(function.ty(*root))
                    == Some(StorageClass::Output)
        })
    };
    for inst in function.all_insts() {
        is_bystander[inst] = true;
        if matches!(function.op(inst), Op::Exit | Op::FunctionCall) {
            work.push(inst);
        }
        for access in MemoryAccess::all(function, inst).filter(|access| access.writes) {
            writers.entry(key(access.target)).or_default().push(inst);
            global_writers.extend(function.root(access.target).as_global().map(|_| inst));
            work.extend(is_invariant(function, access.target).then_some(inst));
        }
    }
    while let Some(inst) = work.pop() {
        if !std::mem::take(&mut is_bystander[inst]) {
            continue;
        }
        work.extend(function.operands(inst).iter().filter_map(|operand| operand.as_inst()));
        if function.stated_props(inst).contains(Props::READS | Props::ANY_MEMORY) {
            work.append(&mut global_writers);
        }
        for access in MemoryAccess::all(function, inst).filter(|access| access.reads) {
            if !access.address(function).is_some_and(|it| it.is_constant(function)) {
                work.extend(writers.remove(&key(access.target)).unwrap_or_default());
            }
        }
    }
    is_bystander
}
