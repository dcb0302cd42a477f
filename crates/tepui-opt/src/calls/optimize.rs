//! Narrows what goes into and comes out of the calls that stay.
//!
//! ```text
//! fn f(p, k, unused) { g = *p * k; return 0 }          fn f(x) { g = x * 2 }
//! use f(&a, 2, b), f(&c, 2, d)                   =>    f(a); f(c); use 0, 0
//! ```
//!
//! It needs to see every call, so entry points, exports and callbacks keep their signatures.

use tepui_dataflow::{Call, CallGraph, Calls};
use tepui_ir::spv::StorageClass;
use tepui_ir::{
    AnnotationKind, Annotations, Def, Error, Exit, Flags, Func, Inst, Module, Op, Props, Type,
    Value,
};
use tepui_pass::{Context, Pass, Pipeline};
use tepui_semantics::{Address, Overlap};

use super::graph::{call_graph, calls};
use super::summarize::summarize;
use super::unreached::remove_unreached;
use crate::globals::GlobalOptions;

pub(crate) struct OptimizeCalls {
    pub(super) calls: Calls,
    pub(super) cleanup: Pipeline,
}

impl OptimizeCalls {
    pub(crate) fn new(options: &GlobalOptions, cleanup: Pipeline) -> Self {
        Self { calls: calls(options), cleanup }
    }

    /// Applies `narrow` to each function in `order`. What changes is simplified before its turn
    /// and after it, so that one sweep carries a finding through any number of levels.
    fn visit_all<'a>(
        &self,
        module: &mut Module,
        graph: &CallGraph,
        order: impl Iterator<Item = &'a Func>,
        context: &mut Context<'_>,
        narrow: impl Fn(&mut Callee<'_>),
    ) -> Result<(), Error> {
        let revision = |module: &Module, func: Func| module.view(func).revision();
        let order: Vec<(Func, u64)> = order.map(|&func| (func, revision(module, func))).collect();
        for (func, mut seen) in order {
            let mut simplify = |module: &mut Module| {
                if revision(module, func) != seen {
                    self.cleanup.run_within(module, func, context)?;
                    seen = revision(module, func);
                }
                Ok::<(), Error>(())
            };
            simplify(module)?;
            let calls = graph.calls_to(func).iter().copied();
            let is_live = |call: &Call| module.view(call.caller).contains(call.inst);
            let calls: Vec<Call> = calls.filter(is_live).collect();
            if calls.is_empty() || module.view(func).is_import() {
                continue;
            }
            summarize(module, func);
            if !graph.is_pinned(func) {
                narrow(&mut Callee { module, func, calls });
                simplify(module)?;
                summarize(module, func);
            }
        }
        Ok(())
    }
}

impl Pass for OptimizeCalls {
    fn name(&self) -> &str {
        "optimize-calls"
    }

    fn run(&self, module: &mut Module, context: &mut Context<'_>) -> Result<(), Error> {
        if module.funcs().nth(1).is_none() {
            return Ok(());
        }
        let graph = call_graph(self.calls, module)?;
        // A call in a function that cannot run would be left with the old signature.
        remove_unreached(module, &graph, context);
        let up = graph.leaves_first().iter();
        self.visit_all(module, &graph, up.clone(), context, |callee| callee.pass_by_value())?;
        self.visit_all(module, &graph, up.clone().rev(), context, |callee| {
            callee.adopt_constant_arguments();
            callee.drop_unused_result();
        })?;
        self.visit_all(module, &graph, up, context, |callee| {
            callee.hand_out_constant_result();
            callee.drop_unused_result();
            callee.drop_unused_params();
        })?;
        remove_unreached(module, &call_graph(self.calls, module)?, context);
        Ok(())
    }
}

/// A function with all the calls to it.
struct Callee<'a> {
    module: &'a mut Module,
    func: Func,
    calls: Vec<Call>,
}

impl Callee<'_> {
    fn params(&self) -> Vec<Inst> {
        self.module.view(self.func).params().to_vec()
    }

    fn argument(&self, call: &Call, position: usize) -> Value {
        self.module.view(call.caller).operands(call.inst)[position + 1]
    }

    /// The terminators that return.
    fn returns(&self) -> Vec<Inst> {
        let function = self.module.view(self.func);
        let blocks = function.blocks().filter(|&block| function.exit(block) == Exit::Return);
        blocks.map(|block| function.terminator(block)).collect()
    }

    /// Replaces pointers to scalars and vectors that are only read with what they point to.
    /// glslang passes every argument that way.
    fn pass_by_value(&mut self) {
        let Some(summary) = self.module.globals().summary(self.func) else { return };
        let (written, read): (Vec<usize>, Vec<usize>) =
            (0..summary.params.len()).partition(|&at| summary.params[at].contains(Props::WRITES));
        for position in read {
            let param = self.module.view(self.func).params()[position];
            let (globals, ty) = (self.module.globals(), self.module.view(self.func).ty(param));
            let Some(pointee) = globals.pointee(ty).filter(|&ty| globals.shape(ty).is_some())
            else {
                continue;
            };
            if globals.storage_class(ty) != Some(StorageClass::Function)
                || globals.is_decorated(self.module.view(self.func).annotations(param))
                || self.calls.iter().any(|call| self.is_volatile(call, position))
                || written.iter().any(|&other| self.may_alias(position, other))
            {
                continue;
            }
            let mut function = self.module.edit(self.func);
            let (start, flags) = (function.start(function.entry()), function.flags(param));
            let mut b = function.before(start).with_flags(flags);
            let variable = b.variable(pointee);
            b.replace_uses(param, variable);
            b.rewrite(param, Def::new(Op::FunctionParameter, pointee, &[]));
            b.store(variable, param.into());
            for call in &self.calls {
                let pointer = self.argument(call, position);
                let mut caller = self.module.edit(call.caller);
                let value = caller.before(call.inst).load(pointer);
                caller.set_operand(call.inst, position + 1, value);
            }
        }
    }

    fn is_volatile(&self, call: &Call, position: usize) -> bool {
        let caller = self.module.view(call.caller);
        Address::of(caller, self.argument(call, position)).is_some_and(|it| it.is_volatile(caller))
    }

    fn may_alias(&self, first: usize, second: usize) -> bool {
        self.calls.iter().any(|call| {
            let caller = self.module.view(call.caller);
            let [a, b] = [first, second].map(|at| Address::of(caller, self.argument(call, at)));
            a.zip(b).is_some_and(|(a, b)| a.overlap(caller, &b) != Overlap::Disjoint)
        })
    }

    /// Uses the global in place of each parameter that every call passes the same one for.
    fn adopt_constant_arguments(&mut self) {
        for (position, param) in self.params().into_iter().enumerate() {
            let arguments = self.calls.iter().map(|call| self.argument(call, position));
            let annotations = self.module.view(self.func).annotations(param);
            if let Some(constant) = common_global(arguments)
                && !self.module.globals().is_decorated(annotations)
            {
                self.module.edit(self.func).replace_uses(param, constant);
            }
        }
    }

    fn hand_out_constant_result(&mut self) {
        let function = self.module.view(self.func);
        let results = self.returns().into_iter().flat_map(|end| function.function().operands(end));
        let Some(constant) = common_global(results.copied()) else { return };
        for call in &self.calls {
            self.module.edit(call.caller).replace_uses(call.inst, constant);
        }
    }

    fn drop_unused_result(&mut self) {
        let is_used = |call: &Call| self.module.view(call.caller).is_used(call.inst);
        if self.module.view(self.func).returns() == Type::VOID || self.calls.iter().any(is_used) {
            return;
        }
        let returns = self.returns();
        let mut function = self.module.edit(self.func);
        for end in returns {
            function.set_exit(function.block_of(end), Exit::Return, None, |_| None);
        }
        function.set_returns(Type::VOID);
        // A function's decorations describe its result.
        let (global, globals) = (function.global(), function.globals_mut());
        let names =
            globals.filtered(globals.annotations(global), |a| a.kind == AnnotationKind::Name);
        globals.set_annotations(global, names);
        for call in &self.calls {
            let mut caller = self.module.edit(call.caller);
            let watchers: Vec<Inst> = caller.debug_users(call.inst).collect();
            caller.remove_all(&watchers);
            let operands = caller.operands(call.inst).to_vec();
            caller.rewrite(call.inst, Def::new(Op::FunctionCall, Type::VOID, &operands));
            caller.set_flags(call.inst, Flags::empty());
            caller.set_annotations(call.inst, Annotations::NONE);
        }
    }

    fn drop_unused_params(&mut self) {
        let params = self.params();
        let mut function = self.module.edit(self.func);
        let is_used: Vec<bool> = params.iter().map(|&param| function.is_used(param)).collect();
        if !is_used.contains(&false) {
            return;
        }
        (0..params.len()).rev().filter(|&at| !is_used[at]).for_each(|at| function.remove_param(at));
        for call in &self.calls {
            let mut caller = self.module.edit(call.caller);
            let (mut operands, ty) = (caller.operands(call.inst).to_vec(), caller.ty(call.inst));
            let mut stays = [true].iter().chain(&is_used);
            operands.retain(|_| stays.next() == Some(&true));
            caller.rewrite(call.inst, Def::new(Op::FunctionCall, ty, &operands));
        }
    }
}

/// The global that all of `values` are, if there is one.
fn common_global(mut values: impl Iterator<Item = Value>) -> Option<Value> {
    let first = values.next().filter(|value| value.as_global().is_some())?;
    values.all(|other| other == first).then_some(first)
}
