//! Records what calls to each function may do, so that other passes need not assume the worst.
//!
//! ```text
//! fn f(p, q) { *q = *p + g }    =>    f reads p and g, writes q, and does nothing else
//! ```

use tepui_dataflow::{CallGraph, Calls};
use tepui_ir::spv::StorageClass;
use tepui_ir::{Error, Func, Inst, Module, Props, Summary, Table, Value, View};
use tepui_pass::{Context, Pass};
use tepui_semantics::{Address, MemoryAccess, effects};

use super::graph::{call_graph, calls};
use crate::globals::GlobalOptions;

/// The most global variables that a summary lists. Each is copied into every caller's summary.
const MAX_GLOBALS: usize = 16;

const ACCESS: Props = Props::READS.union(Props::WRITES);

/// What a call has if anything in its callee has it.
const INHERITED: Props =
    Props::EFFECT.union(Props::CONVERGENT).union(Props::MAY_TERMINATE).union(Props::DIVERGENT);

pub(crate) struct SummarizeCalls(Calls);

impl SummarizeCalls {
    pub(crate) fn new(options: &GlobalOptions) -> Self {
        Self(calls(options))
    }
}

impl Pass for SummarizeCalls {
    fn name(&self) -> &str {
        "summarize-calls"
    }

    fn run(&self, module: &mut Module, _: &mut Context<'_>) -> Result<(), Error> {
        if module.funcs().nth(1).is_some() {
            summarize_all(module, &call_graph(self.0, module)?);
        }
        Ok(())
    }
}

pub(super) fn summarize_all(module: &mut Module, graph: &CallGraph) {
    let called = graph.leaves_first().iter().filter(|&&func| !graph.calls_to(func).is_empty());
    called.for_each(|&func| summarize(module, func));
}

/// Works out the summary of `func` from its code and the summaries of its callees.
pub(super) fn summarize(module: &mut Module, func: Func) {
    let function = module.view(func);
    if function.is_import() {
        return;
    }
    let mut survey = Survey { function, summary: Summary::default(), positions: Table::new() };
    survey.summary.params = vec![Props::empty(); function.params().len()];
    for (position, &param) in function.params().iter().enumerate() {
        survey.positions[param] = Some(position);
    }
    for block in function.blocks() {
        function.insts(block).for_each(|inst| survey.visit(inst));
    }
    let summary = survey.summary;
    module.globals_mut().set_summary(func, Some(summary));
}

struct Survey<'a> {
    function: View<'a>,
    summary: Summary,
    /// Where each parameter stands in the list.
    positions: Table<Inst, Option<usize>>,
}

impl Survey<'_> {
    fn visit(&mut self, inst: Inst) {
        let function = self.function;
        let operands = function.function().operands(inst);
        let callee = function.callee(inst).and_then(|callee| function.globals().summary(callee));
        let props = callee.map_or_else(|| effects(function, inst), |summary| summary.props);
        self.add(props & INHERITED);
        if props.contains(Props::ANY_MEMORY) {
            self.add(props & ACCESS | Props::ANY_MEMORY);
        }
        if let Some(callee) = callee {
            let arguments = operands[1..].iter().copied().zip(callee.params.iter().copied());
            let globals = callee.globals.iter().map(|&(global, how)| (global.into(), how));
            return arguments.chain(globals).for_each(|(pointer, how)| self.access(pointer, how));
        }
        for access in MemoryAccess::all(function, inst) {
            let mut how = Props::empty();
            how.set(Props::READS, access.reads);
            how.set(Props::WRITES, access.writes);
            self.access(access.target, how);
            if !access.is_plain() {
                self.add(Props::EFFECT);
            }
        }
    }

    fn add(&mut self, props: Props) {
        self.summary.props |= props;
    }

    fn access(&mut self, pointer: Value, how: Props) {
        let function = self.function;
        let address = (how != Props::empty()).then(|| Address::of(function, pointer));
        let Some(address) = address.flatten() else { return };
        let root = address.root();
        let is_variable = function.def(root).op.is_variable();
        if is_variable && root.as_inst().is_some() {
            return;
        }
        if how.contains(Props::READS) {
            self.add(Props::DIVERGENT);
        }
        if how == Props::READS && address.is_constant(function) {
            return;
        }
        let Summary { params, globals, .. } = &mut self.summary;
        if let Some(position) = root.as_inst().and_then(|inst| self.positions[inst]) {
            params[position] |= how;
        } else if let Some(entry) = globals.iter_mut().find(|entry| root == entry.0.into()) {
            entry.1 |= how;
        } else if let Some(global) = root.as_global()
            && is_variable
            && globals.len() < MAX_GLOBALS
        {
            globals.push((global, how));
        } else {
            // `ANY_MEMORY` leaves out the caller's variables, which such a pointer may be one of.
            if address.class() == StorageClass::Function {
                params.iter_mut().for_each(|param| *param |= how);
            }
            self.add(how | Props::ANY_MEMORY);
        }
    }
}
