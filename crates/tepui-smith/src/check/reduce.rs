//! Making a failing case small.
//!
//! Edits are tried blindly. One is kept if the module still verifies, still has a defined result,
//! and still fails in the same way.

use tepui_ir::spv::StorageClass;
use tepui_ir::{
    Block, Construct, ConstructKind, Editor, Exit, Func, Inst, Module, Op, Value, View,
};

use super::outcome::Outcome;
use super::panics;
use super::recipes::Setting;
use super::trial::{Symptom, Trial};

/// Bounds the time that a reduction takes, in instructions of the modules tried.
const EFFORT: usize = 5_000_000;

#[derive(Clone, Copy)]
enum Edit {
    RemoveConstruct(Construct),
    KeepArm(Construct, usize),
    RemoveCase(Construct, usize),
    DropHints(Construct),
    DropJump(Block),
    Remove(Inst),
    UseConstant(Inst, u64),
    UseOperand(Inst, usize),
}

struct Reducer {
    trial: Trial,
    symptom: Symptom,
    effort: usize,
}

pub(super) fn reduce(trial: Trial, symptom: Symptom) -> (Trial, Symptom) {
    let mut reducer = Reducer { trial, symptom, effort: EFFORT };
    // Edits often make loops endless, and those should not take long to see through.
    if let Some(dispatch) = &mut reducer.trial.dispatch {
        while dispatch.fuel > 1000 && Outcome::of(&reducer.trial.module, dispatch, 1).is_ok() {
            dispatch.fuel /= 2;
        }
        dispatch.fuel *= 4;
    }
    let singles: Vec<Trial> = reducer.trial.single_passes().collect();
    _ = singles.into_iter().any(|single| reducer.offer(single));
    while reducer.shorten_recipe() | reducer.shrink_functions() {}
    if let Ok(sweep) = tepui_opt::pass("dead-globals", &Default::default()) {
        reducer.try_change(|trial| sweep.run(&mut trial.module).is_ok());
    }
    (reducer.trial, reducer.symptom)
}

impl Reducer {
    fn offer(&mut self, candidate: Trial) -> bool {
        self.effort = self.effort.saturating_sub(candidate.module.size());
        match candidate.attempt() {
            Err(symptom) if symptom.kind == self.symptom.kind => {
                (self.trial, self.symptom) = (candidate, symptom);
                true
            }
            _ => false,
        }
    }

    fn try_change(&mut self, change: impl FnOnce(&mut Trial) -> bool) -> bool {
        let mut candidate = self.trial.clone();
        panics::catch(|| change(&mut candidate)) == Ok(true) && self.offer(candidate)
    }

    fn shorten_recipe(&mut self) -> bool {
        let mut progress = false;
        for at in (0..self.trial.recipe.actions.len()).rev() {
            progress |= self.try_change(|trial| {
                trial.recipe.actions.remove(at);
                true
            });
        }
        for at in (0..self.trial.recipe.settings.len()).rev() {
            // Without the values, freezing constants would change the result by itself.
            progress |= self.try_change(|trial| {
                let removed = trial.recipe.settings.remove(at);
                !matches!(
                    (removed, trial.recipe.settings.last()),
                    (Setting::Specialize, Some(Setting::Freeze))
                )
            });
        }
        progress
    }

    fn shrink_functions(&mut self) -> bool {
        let mut progress = false;
        for func in self.trial.module.funcs().rev().collect::<Vec<Func>>() {
            if !is_needed(&self.trial.module, func)
                && self.try_change(|trial| {
                    trial.module.remove_function(func);
                    true
                })
            {
                progress = true;
                continue;
            }
            for edit in edits(self.trial.module.view(func)) {
                if self.effort > 0 && edit.fits(self.trial.module.view(func)) {
                    progress |= self.try_change(|trial| edit.apply(&mut trial.module.edit(func)));
                }
            }
        }
        progress
    }
}

fn is_needed(module: &Module, func: Func) -> bool {
    let calls = |caller: View<'_>| insts(caller).any(|inst| caller.callee(inst) == Some(func));
    module.entry_points().iter().any(|entry| entry.func == func)
        || module.funcs().any(|caller| calls(module.view(caller)))
}

fn insts(function: View<'_>) -> impl Iterator<Item = Inst> + '_ {
    let function = function.function();
    function.blocks().flat_map(|block| function.insts(block))
}

/// Coarse edits first, and users before what they use.
fn edits(function: View<'_>) -> Vec<Edit> {
    let mut edits = Vec::new();
    for construct in function.constructs() {
        let regions = (0..function.regions(construct).len()).rev();
        edits.extend([Edit::RemoveConstruct(construct), Edit::DropHints(construct)]);
        edits.extend(
            regions.flat_map(|at| [Edit::KeepArm(construct, at), Edit::RemoveCase(construct, at)]),
        );
    }
    edits.extend(function.blocks().map(Edit::DropJump));
    let protected = race_guards(function);
    let mut all: Vec<Inst> =
        insts(function).filter(|&inst| function.op(inst) != Op::Exit).collect();
    all.reverse();
    for inst in all {
        edits.push(Edit::Remove(inst));
        if !protected.contains(&inst) {
            edits.extend([1, 0].map(|bits| Edit::UseConstant(inst, bits)));
            edits.extend((0..function.operands(inst).len()).map(|at| Edit::UseOperand(inst, at)));
        }
    }
    edits
}

/// The indices that keep invocations to their own rows. The interpreter would not notice the race
/// that changing one makes, and a pass would be blamed for it.
fn race_guards(function: View<'_>) -> Vec<Inst> {
    let row = |inst: Inst| match function.globals().storage_class(function.ty(inst))? {
        _ if function.op(inst) != Op::AccessChain => None,
        StorageClass::StorageBuffer => function.operands(inst).get(2)?.as_inst(),
        StorageClass::Workgroup => function.operands(inst).get(1)?.as_inst(),
        _ => None,
    };
    let is_id = |&inst: &Inst| {
        let class = |pointer: &Value| function.globals().storage_class(function.ty(*pointer));
        function.operands(inst).first().and_then(class) == Some(StorageClass::Input)
    };
    insts(function).filter_map(row).filter(is_id).collect()
}

impl Edit {
    /// Whether the edit can be made, and would make the function simpler.
    fn fits(self, function: View<'_>) -> bool {
        let has = |construct, index| {
            function.contains_construct(construct) && index < function.regions(construct).len()
        };
        let is_used = |inst| function.contains(inst) && function.is_used(inst);
        match self {
            Self::RemoveConstruct(construct) => has(construct, 0),
            Self::DropHints(construct) => has(construct, 0) && function.hints(construct) != [0],
            Self::KeepArm(construct, index) => {
                has(construct, index) && function.kind(construct) == ConstructKind::If
            }
            Self::RemoveCase(switch, index) => {
                let falls = |&case| function.exit(function.last_block(case)) == Exit::Fallthrough;
                has(switch, index)
                    && function.kind(switch) == ConstructKind::Switch
                    && !function.labels(function.regions(switch)[index]).is_default
                    && !function.regions(switch)[..index].last().is_some_and(falls)
            }
            Self::DropJump(block) => {
                function.blocks().any(|other| other == block)
                    && function.region_of(block) != function.body()
                    && !matches!(function.exit(block), Exit::Construct(_) | Exit::End)
            }
            Self::Remove(inst) => {
                let is_parallel = |global| {
                    let globals = function.globals();
                    globals.storage_class(globals.ty(global)) == Some(StorageClass::Input)
                };
                function.contains(inst)
                    && !function.is_used(inst)
                    && !(function.op(inst) == Op::ControlBarrier
                        && function.globals().iter().any(is_parallel))
            }
            Self::UseConstant(inst, _) => {
                is_used(inst) && function.globals().is_data(function.ty(inst))
            }
            Self::UseOperand(inst, index) => {
                let fits = |&value: &Value| {
                    value != inst.into() && function.ty(value) == function.ty(inst)
                };
                is_used(inst) && function.operands(inst).get(index).is_some_and(fits)
            }
        }
    }

    fn apply(self, function: &mut Editor<'_>) -> bool {
        let was_undefined = undefined_operands(function.view());
        match self {
            Self::RemoveConstruct(construct) => function.remove_construct(construct),
            Self::KeepArm(construct, index) => {
                function.inline_region(function.regions(construct)[index])
            }
            Self::RemoveCase(switch, index) => {
                let doomed = function.regions(switch)[index];
                function.retain_cases(switch, |case| case != doomed);
            }
            Self::DropHints(construct) => function.set_hints(construct, &[]),
            Self::DropJump(block) => function.set_exit(block, Exit::End, None, |_| None),
            Self::Remove(inst) => function.remove(inst),
            Self::UseConstant(inst, bits) => {
                let constant = constant_like(function, inst.into(), bits);
                function.replace(inst, constant);
            }
            Self::UseOperand(inst, index) => function.replace(inst, function.operands(inst)[index]),
        }
        for (inst, index) in undefined_operands(function.view()) {
            if !was_undefined.contains(&(inst, index)) {
                let constant = constant_like(function, function.operands(inst)[index], 1);
                function.set_operand(inst, index, constant);
            }
        }
        true
    }
}

fn undefined_operands(function: View<'_>) -> Vec<(Inst, usize)> {
    let operands = |inst| (0..function.operands(inst).len()).map(move |index| (inst, index));
    let is_undefined =
        |&(inst, at): &(Inst, usize)| function.globals().is_undef(function.operands(inst)[at]);
    insts(function).flat_map(operands).filter(is_undefined).collect()
}

fn constant_like(function: &mut Editor<'_>, value: Value, bits: u64) -> Value {
    let ty = function.ty(value);
    match function.globals().shape(ty) {
        // One as a float's bits would be a denormal.
        Some((scalar, _)) if scalar.class() != tepui_ir::Class::Float => {
            function.globals_mut().constant(ty, bits)
        }
        _ => function.globals_mut().zero(ty),
    }
}
