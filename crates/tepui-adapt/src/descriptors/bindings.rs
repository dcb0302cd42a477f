//! Gives descriptors other numbers.

use rustc_hash::{FxHashMap, FxHashSet};
use tepui_ir::spv::Decoration;
use tepui_ir::{Error, Func, Global, Module, Op, Table};
use tepui_pass::{Context, Pass};

use super::variables::{kind_within, slot};
use crate::code;

/// Moves the descriptors of the first set to the second.
#[derive(Clone, Debug)]
pub struct MoveDescriptorSet(pub u32, pub u32);

impl Pass for MoveDescriptorSet {
    fn name(&self) -> &str {
        "move-descriptor-set"
    }

    fn run(&self, module: &mut Module, _: &mut Context<'_>) -> Result<(), Error> {
        let globals = module.globals_mut();
        for variable in code::variables(globals) {
            if code::number(globals, variable, Decoration::DescriptorSet) == Some(self.0) {
                code::set_number(globals, variable, Decoration::DescriptorSet, self.1);
            }
        }
        Ok(())
    }
}

/// Raises bindings until no entry point uses two descriptors at one. Their order stays, and of an
/// image and a sampler the sampler moves.
///
/// ```text
/// image at 0, sampler at 0, buffer at 1      =>      image at 0, sampler at 1, buffer at 2
/// ```
#[derive(Clone, Debug)]
pub struct ResolveBindings;

impl Pass for ResolveBindings {
    fn name(&self) -> &str {
        "resolve-bindings"
    }

    fn run(&self, module: &mut Module, _: &mut Context<'_>) -> Result<(), Error> {
        let users = users(module);
        let globals = module.globals_mut();
        let place = |variable| {
            Some((
                slot(globals, variable)?,
                kind_within(globals, globals.ty(variable)) == Op::TypeSampler,
                variable,
            ))
        };
        let mut descriptors: Vec<_> =
            code::variables(globals).into_iter().filter_map(place).collect();
        descriptors.sort_unstable();
        // For each entry point and set, the first binding that is still free.
        let mut free: FxHashMap<(usize, u32), u32> = FxHashMap::default();
        for ((set, old), _, variable) in descriptors {
            let new = users[variable]
                .iter()
                .filter_map(|&entry| free.get(&(entry, set)))
                .fold(old, |a, &b| a.max(b));
            free.extend(users[variable].iter().map(|&entry| ((entry, set), new.saturating_add(1))));
            if new != old {
                code::set_number(globals, variable, Decoration::Binding, new);
            }
        }
        Ok(())
    }
}

/// For each global, the entry points whose code names it.
fn users(module: &Module) -> Table<Global, Vec<usize>> {
    let mut named: Table<Func, FxHashSet<Global>> = Table::new();
    let globals = module.globals();
    for function in module.funcs().map(|func| module.view(func)) {
        let operands =
            function.function().all_insts().flat_map(|inst| function.function().operands(inst));
        let is_wanted = |&global: &Global| {
            globals.op(global) == Op::Function || globals.op(global).is_variable()
        };
        named[function.func()] =
            operands.filter_map(|operand| operand.as_global()).filter(is_wanted).collect();
    }
    let mut users: Table<Global, Vec<usize>> = Table::new();
    for (entry, point) in module.entry_points().iter().enumerate() {
        let mut open = vec![point.func];
        while let Some(func) = open.pop() {
            for &global in &named[func] {
                if users[global].last() != Some(&entry) {
                    users[global].push(entry);
                    open.extend(globals.as_func(global.into()));
                }
            }
        }
    }
    users
}
