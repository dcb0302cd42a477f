//! Outputs through temporaries, for machines that can only write an output.
//!
//! ```text
//! store colour, a                         store t, a
//! if c { store colour.r, b }      =>      if c { store t.r, b }
//! return                                  store colour, load t; return
//! ```
//!
//! The temporaries are private variables, which the optimizer turns into values. A geometry shader
//! copies them before each vertex that it emits. The outputs of tessellation control and mesh shaders
//! stay, since invocations share them.

use std::collections::{BTreeMap, BTreeSet};

use tepui_ir::spv::{Decoration, ExecutionModel as Stage, StorageClass};
use tepui_ir::{
    Builder, Def, Error, Flags, Func, Global, Globals, Inst, Module, Op, Type, TypeKind, Use,
    Value, View,
};
use tepui_pass::{Context, Pass};
use tepui_semantics::PointerUse;

use super::entries::{forget_summaries, returns};
use crate::lowering::Short;

pub(crate) struct OutputTemporaries {
    /// Whether to take the outputs that are stored before the end too, besides those that are loaded
    /// or indexed by a value.
    pub(crate) takes_early_stores: bool,
}

/// What the code does with one output.
#[derive(Default)]
struct Usage {
    needs_temporary: bool,
    escapes: bool,
    is_accessed_whole: bool,
    /// The members of a block that are mentioned.
    members: BTreeSet<u32>,
    mentions: Vec<(Func, Use)>,
    chains: Vec<(Func, Inst)>,
    entries: Vec<usize>,
}

impl Pass for OutputTemporaries {
    fn name(&self) -> &str {
        "lower-output-loads"
    }

    fn run(&self, module: &mut Module, _: &mut Context<'_>) -> Result<(), Error> {
        let mut outputs = BTreeMap::<Global, Usage>::new();
        for (at, entry) in module.entry_points().iter().enumerate() {
            let is_own = match entry.model {
                Stage::Vertex | Stage::TessellationEvaluation | Stage::Fragment => true,
                stage => stage == Stage::Geometry && module.entry_points().len() == 1,
            };
            for &output in entry.interface.iter().filter(|&&it| is_output(module.globals(), it)) {
                let usage = outputs.entry(output).or_default();
                usage.entries.push(at);
                usage.escapes |= !is_own;
            }
        }
        if outputs.is_empty() {
            return Ok(());
        }
        module.funcs().for_each(|func| self.survey(module.view(func), &mut outputs));
        outputs.retain(|_, usage| usage.needs_temporary && !usage.escapes);
        let mut copies = BTreeMap::<usize, Vec<(Global, Global)>>::new();
        for (&output, usage) in &mut outputs {
            let temporary = redirect(module, output, usage);
            usage
                .entries
                .iter()
                .for_each(|&at| copies.entry(at).or_default().push((output, temporary)));
        }
        for (at, copies) in copies {
            if module.header().version >= (1, 4) {
                module.entry_points_mut()[at].interface.extend(copies.iter().map(|copy| copy.1));
            }
            for (func, position) in ends(module, at) {
                let mut function = module.edit(func);
                for &(output, temporary) in &copies {
                    copy(&mut function.before(position), output, temporary, &outputs[&output]);
                }
            }
        }
        if !outputs.is_empty() {
            forget_summaries(module);
        }
        Ok(())
    }
}

fn is_output(globals: &Globals, global: Global) -> bool {
    globals.op(global) == Op::Variable
        && globals.storage_class(globals.ty(global)) == Some(StorageClass::Output)
}

impl OutputTemporaries {
    fn survey(&self, function: View<'_>, outputs: &mut BTreeMap<Global, Usage>) {
        let (globals, func) = (function.globals(), function.func());
        let ends_once = self.takes_early_stores
            && function.entry_points().iter().any(|entry| entry.func == func)
            && returns(&function).len() == 1;
        let last = Some(function.last_block(function.body())).filter(|_| ends_once);
        let mut work = Vec::new();
        for user in function.all_insts() {
            for (index, operand) in function.operands(user).iter().enumerate() {
                let output = operand.as_global().filter(|&global| is_output(globals, global));
                let Some(usage) = output.and_then(|output| outputs.get_mut(&output)) else {
                    continue;
                };
                usage.mentions.push((func, Use { user, index }));
                let first = function.operands(user).get(1).filter(|_| function.op(user).is_chain());
                usage.is_accessed_whole |= first.is_none();
                usage.members.extend(first.and_then(|&at| globals.bits(at)).map(|at| at as u32));
                work.push(Use { user, index });
                while let Some(used @ Use { user, .. }) = work.pop() {
                    match PointerUse::of(function, used) {
                        PointerUse::Chain => {
                            usage.needs_temporary |= function.operands(user)[1..]
                                .iter()
                                .any(|at| at.as_inst().is_some());
                            usage.chains.push((func, user));
                            work.extend(function.uses(user));
                        }
                        PointerUse::Read => usage.needs_temporary = true,
                        PointerUse::Write => {
                            usage.needs_temporary |=
                                self.takes_early_stores && Some(function.block_of(user)) != last;
                        }
                        PointerUse::Escape => usage.escapes = true,
                    }
                }
            }
        }
    }
}

/// Makes the temporary of `output`, and has the code use that.
fn redirect(module: &mut Module, output: Global, usage: &mut Usage) -> Global {
    let globals = module.globals_mut();
    let mut ty = globals.pointee(globals.ty(output)).expect("the variable is typed");
    let init = globals.def(output).operands.first().copied();
    usage.is_accessed_whole |= init.is_some();
    // The members of a private struct are no built-ins, and have no locations.
    if let (TypeKind::Struct { count }, false) = (globals.kind(ty), usage.is_accessed_whole) {
        let members: Vec<Type> = (0..count).filter_map(|at| globals.member(ty, at)).collect();
        ty = globals.struct_type(&members);
    }
    let temporary = globals.variable(StorageClass::Private, ty, init);
    if globals.decoration(output, Decoration::RelaxedPrecision).is_some() {
        globals.decorate(temporary, Decoration::RelaxedPrecision, &[]);
    }
    for &(func, Use { user, index }) in &usage.mentions {
        module.edit(func).set_operand(user, index, temporary.into());
    }
    for &(func, chain) in &usage.chains {
        let mut function = module.edit(func);
        let (op, operands) = (function.op(chain), Short::from_slice(function.operands(chain)));
        let pointee = function.globals().pointee(function.ty(chain)).expect("the chain is typed");
        let ty = function.globals_mut().pointer_type(StorageClass::Private, pointee);
        function.rewrite(chain, Def::new(op, ty, &operands));
    }
    temporary
}

/// The instructions before which the outputs of an entry point are seen.
fn ends(module: &Module, entry: usize) -> Vec<(Func, Inst)> {
    let entry = &module.entry_points()[entry];
    if entry.model != Stage::Geometry {
        return returns(&module.view(entry.func))
            .into_iter()
            .map(|end| (entry.func, end))
            .collect();
    }
    let emits = |func: Func| {
        let function = module.view(func).function();
        let is_emit =
            move |&inst: &Inst| matches!(function.op(inst), Op::EmitVertex | Op::EmitStreamVertex);
        function.all_insts().filter(is_emit).map(move |inst| (func, inst))
    };
    module.funcs().flat_map(emits).collect()
}

fn copy(b: &mut Builder<'_>, output: Global, temporary: Global, usage: &Usage) {
    let (to, from): (Value, Value) = (output.into(), temporary.into());
    let is_relaxed = b.globals().decoration(output, Decoration::RelaxedPrecision).is_some();
    let (position, flags) =
        (b.position(), if is_relaxed { Flags::RELAXED_PRECISION } else { Flags::empty() });
    let b = &mut b.before(position).with_flags(flags);
    let pointee = |pointer| b.globals().pointee(b.ty(pointer));
    if pointee(to) == pointee(from) {
        let value = b.load(from);
        return b.store(to, value);
    }
    for &member in &usage.members {
        let member = [b.u32(member)];
        let (to, from) = (b.access(to, &member), b.access(from, &member));
        let value = b.load(from);
        b.store(to, value);
    }
}
