//! Turns private variables into local ones, which the other passes can then promote.
//!
//! ```text
//! private total = 0                     entry main() {
//! entry main() {                =>          var total = 0
//!     total += x                            total += x
//! }                                     }
//! ```
//!
//! A private variable keeps its value from call to call, so the one function that uses it must run
//! at most once in an invocation. Entry points that nothing calls can share a variable, and each
//! gets its own. The global is left, unused, for `dead-globals` to take out of the interfaces.

use tepui_ir::spv::StorageClass;
use tepui_ir::{
    AnnotationKind, ConstructKind, Def, Editor, Error, Flags, Func, Global, Inst, Module, Op,
    Short, Table,
};
use tepui_pass::{Context, Pass};

use super::locals::{self};
use super::privates::{self, PrivateUse};
use super::usage::Usage;
use crate::GlobalOptions;
use crate::globals::is_unlinked;

pub(crate) struct PrivateToLocal(pub(crate) GlobalOptions);

impl Pass for PrivateToLocal {
    fn name(&self) -> &str {
        "private-to-local"
    }

    fn run(&self, module: &mut Module, _: &mut Context<'_>) -> Result<(), Error> {
        if privates::contents(module.globals()).next().is_none() || is_unlinked(module, &self.0) {
            return Ok(());
        }
        let (reached, runs) = count_runs(module);
        let uses = privates::uses(module, reached.into_iter());
        let mut usage = Usage::default();
        for uses in uses.chunk_by(|a, b| a.variable == b.variable) {
            let by_func = || uses.chunk_by(|a, b| a.func == b.func);
            let most = if by_func().count() == 1 { Runs::Once } else { Runs::AsEntry };
            let mut is_written = false;
            let can_move = by_func().all(|uses| {
                let function = module.view(uses[0].func);
                let is_plain = usage.survey_uses(function, uses.iter().map(|at| at.used));
                is_written |= !usage.writes.is_empty();
                is_plain && runs[uses[0].func] <= most
            });
            // A table is better off where it is than filled in on entry.
            let (globals, variable) = (module.globals(), uses[0].variable);
            let pointee = globals.pointee(globals.ty(variable));
            if can_move && (is_written || !pointee.is_some_and(|ty| globals.is_aggregate(ty))) {
                by_func()
                    .for_each(|uses| localize(&mut module.edit(uses[0].func), uses, &mut usage));
            }
        }
        Ok(())
    }

    fn preserves_form(&self) -> bool {
        true
    }
}

/// How often a function may run in one invocation.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Runs {
    #[default]
    Never,
    /// Only as an entry point.
    AsEntry,
    Once,
    Often,
}

/// The functions that the entry points lead to, and how often each may run.
fn count_runs(module: &Module) -> (Vec<Func>, Table<Func, Runs>) {
    let (mut reached, mut runs) = (Vec::new(), Table::<Func, Runs>::new());
    let mut callees: Table<Func, Vec<Func>> = Table::new();
    for entry in module.entry_points() {
        if std::mem::replace(&mut runs[entry.func], Runs::AsEntry) == Runs::Never {
            reached.push(entry.func);
        }
    }
    if module.funcs().nth(1).is_none() {
        return (reached, runs);
    }
    let mut done = 0;
    while let Some(&caller) = reached.get(done) {
        let (function, mut depth) = (module.view(caller), 0);
        let is_loop = |construct| function.kind(construct) == ConstructKind::Loop;
        for block in function.blocks() {
            depth -= usize::from(function.construct_before(block).is_some_and(is_loop));
            for inst in function.insts(block) {
                let operands = function.operands(inst).iter();
                for callee in operands.filter_map(|&value| module.globals().as_func(value)) {
                    let is_single = depth == 0 && function.op(inst) == Op::FunctionCall;
                    reached.extend((runs[callee] == Runs::Never).then_some(callee));
                    runs[callee] = if is_single && runs[callee] < Runs::Once {
                        Runs::Once
                    } else {
                        Runs::Often
                    };
                    callees[caller].push(callee);
                }
            }
            depth += usize::from(function.construct_after(block).is_some_and(is_loop));
        }
        done += 1;
    }
    let mut often: Vec<Func> =
        reached.iter().copied().filter(|&f| runs[f] == Runs::Often).collect();
    while let Some(caller) = often.pop() {
        for &callee in &callees[caller] {
            often.extend(
                (std::mem::replace(&mut runs[callee], Runs::Often) != Runs::Often)
                    .then_some(callee),
            );
        }
    }
    (reached, runs)
}

/// Makes `uses`, which are all of one variable in `function`, use a new local instead.
fn localize(function: &mut Editor<'_>, uses: &[PrivateUse], usage: &mut Usage) {
    let local = add_local(function, uses[0].variable);
    uses.iter().for_each(|at| function.set_operand(at.used.user, at.used.index, local.into()));
    usage.survey(function.view(), local);
    for &chain in &usage.chains {
        let pointee = locals::pointee(function.view(), chain);
        let ty = function.globals_mut().pointer_type(StorageClass::Function, pointee);
        let operands = Short::from_slice(function.operands(chain));
        function.rewrite(chain, Def::new(function.op(chain), ty, &operands));
    }
}

fn add_local(function: &mut Editor<'_>, variable: Global) -> Inst {
    let class = StorageClass::Function;
    let pointee = locals::pointee(function.view(), variable);
    let ty = function.globals_mut().pointer_type(class, pointee);
    let initial = Short::from_slice(function.def(variable).operands);
    let start = function.start(function.entry());
    let local =
        function.insert(start, Def::new(Op::Variable, ty, &initial).with_literals(&[class.0]));
    let annotations = function.globals().annotations(variable);
    let mut flags = Flags::empty();
    let others = function.globals_mut().filtered(annotations, |entry| {
        let AnnotationKind::Decoration(decoration) = entry.kind else { return true };
        let flag = Flags::from_decoration(decoration);
        flags |= flag.unwrap_or_default();
        flag.is_none()
    });
    function.set_annotations(local, others);
    function.set_flags(local, flags);
    local
}
