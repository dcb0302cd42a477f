//! Removes the functions that can no longer run.

use tepui_dataflow::CallGraph;
use tepui_ir::{Def, Func, Global, Module, Op, Type, Value};
use tepui_pass::Analyses;

pub(super) fn remove_unreached(module: &mut Module, graph: &CallGraph, analyses: &mut Analyses) {
    retain_functions(module, |func| graph.contains(func), analyses);
}

/// Removes the functions that `keep` rejects, which no code that stays may name.
pub(super) fn retain_functions(
    module: &mut Module,
    keep: impl Fn(Func) -> bool,
    analyses: &mut Analyses,
) {
    let doomed: Vec<Func> = module.funcs().filter(|&func| !keep(func)).collect();
    if doomed.is_empty() {
        return;
    }
    // The older debug sets name a function's code in the global that describes it.
    let globals = module.globals_mut();
    let describes = |global: Global| match globals.op(global) {
        Op::OpenClDebugFunction => Some((global, Op::OpenClDebugInfoNone)),
        Op::LegacyDebugFunction => Some((global, Op::LegacyDebugInfoNone)),
        _ => None,
    };
    for (record, none) in globals.iter().filter_map(describes).collect::<Vec<_>>() {
        let def = globals.def(record);
        let is_doomed = |&value: &Value| globals.as_func(value).is_some_and(|f| !keep(f));
        let Some(at) = def.operands.iter().position(is_doomed) else { continue };
        let (op, mut operands, literals) = (def.op, def.operands.to_vec(), def.literals.to_vec());
        operands[at] = globals.add(Def::new(none, Type::VOID, &[])).into();
        globals.define(record, Def::new(op, Type::VOID, &operands).with_literals(&literals));
    }
    for func in doomed {
        module.remove_function(func);
        analyses.forget(func);
    }
}
