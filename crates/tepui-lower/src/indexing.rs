//! Varying indices into small local variables to selects, so that those can become values.
//!
//! ```text
//! x = load a[i]           =>     x = i == 1 ? load a[1] : load a[0]
//! store a[i], x                  store a[0], i == 0 ? x : load a[0]; store a[1], …
//! ```
//!
//! A variable is left alone unless all that is done with it is to load and store, and all that
//! moves at a varying index is scalars and vectors.

use tepui_ir::spv::StorageClass;
use tepui_ir::{Builder, Editor, Error, Globals, Inst, Op, Type, TypeKind, Value, View};
use tepui_pass::{Context, FunctionPass};
use tepui_semantics::is_plain;

use crate::calc::{calc, reduce};
use crate::lowering::{Short, builder, remove_unused};

/// Lowers the variables that hold at most so many scalars and vectors.
pub(crate) struct Indexing(pub(crate) u32);

impl FunctionPass for Indexing {
    fn name(&self) -> &str {
        "lower-indexing"
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        let view = function.view();
        let is_small = |&inst: &Inst| {
            view.op(inst) == Op::Variable
                && view.globals().storage_class(view.ty(inst)) == Some(StorageClass::Function)
                && view
                    .globals()
                    .pointee(view.ty(inst))
                    .is_some_and(|ty| fits(view.globals(), ty, self.0))
        };
        let variables = view.insts(view.entry()).filter(is_small);
        let accesses: Vec<Access> =
            variables.filter_map(|v| varying_accesses(view, v)).flatten().collect();
        for access in &accesses {
            access.lower(&mut builder(function, access.inst));
        }
        if !accesses.is_empty() {
            remove_unused(function);
        }
        Ok(())
    }
}

/// Whether `ty` is made of at most `limit` scalars and vectors, nested no deeper than that.
fn fits(globals: &Globals, ty: Type, limit: u32) -> bool {
    let (mut work, mut leaves, mut steps) = (vec![ty], 0, 0_u64);
    while let Some(ty) = work.pop() {
        steps += 1;
        match (globals.shape(ty), globals.member_count(ty)) {
            _ if steps > 8 * u64::from(limit) => return false,
            (Some(_), _) => leaves += 1,
            (_, Some(count @ 1..)) if count <= limit => {
                work.extend((0..count).filter_map(|at| globals.member(ty, at)))
            }
            _ => return false,
        }
    }
    leaves <= limit
}

/// A load or a store, with the chains that lead to it from its variable.
struct Access {
    inst: Inst,
    variable: Inst,
    chains: Short<Inst>,
}

fn varying_accesses(function: View<'_>, variable: Inst) -> Option<Vec<Access>> {
    let (mut found, mut work) = (Vec::new(), vec![(variable, Short::new(), false)]);
    while let Some((pointer, chains, varies)) = work.pop() {
        for used in function.uses(pointer) {
            let (inst, def) = (used.user, function.def(used.user));
            match (def.op, used.index) {
                (Op::AccessChain | Op::InBoundsAccessChain, 0) if def.operands.len() > 1 => {
                    let is_varying = |&index: &Value| function.globals().bits(index).is_none();
                    let chains = chains.iter().copied().chain([inst]).collect();
                    work.push((inst, chains, varies || def.operands[1..].iter().any(is_varying)));
                }
                (Op::Load | Op::Store, 0) if varies => {
                    function.globals().shape(function.globals().pointee(function.ty(pointer))?)?;
                    is_plain(function, inst).then_some(())?;
                    found.push(Access { inst, variable, chains: chains.clone() });
                }
                (Op::Load | Op::Store, 0) => {}
                (Op::CopyMemory, _) if !varies => {}
                _ => return None,
            }
        }
    }
    Some(found)
}

impl Access {
    fn lower(&self, b: &mut Builder<'_>) {
        let indices: Short<Value> =
            self.chains.iter().flat_map(|&chain| &b.operands(chain)[1..]).copied().collect();
        let mut ty = b.globals().pointee(b.ty(self.variable)).expect("the variable has a type");
        // Each path that the indices may stand for, with the tests that say so.
        let mut paths: Vec<(Short<Value>, Short<Value>)> = vec![Default::default()];
        for index in indices {
            let known = b.globals().bits(index);
            let count = b.globals().member_count(ty).expect("the variable is small");
            let choices: Vec<(Value, Option<Value>)> = match known {
                Some(_) => vec![(index, None)],
                None => {
                    (0..count).map(|at| (b.u32(at), Some(calc!(b, IEqual(index, at))))).collect()
                }
            };
            let longer = paths.iter().flat_map(|(path, tests)| {
                choices.iter().map(move |&(at, test)| {
                    (
                        path.iter().copied().chain([at]).collect(),
                        tests.iter().copied().chain(test).collect(),
                    )
                })
            });
            paths = longer.collect();
            let is_struct = matches!(b.globals().kind(ty), TypeKind::Struct { .. });
            ty = b
                .globals()
                .member(ty, known.filter(|_| is_struct).unwrap_or(0) as u32)
                .expect("the indices fit");
        }
        let (stored, mut loaded) = (b.operands(self.inst).get(1).copied(), None);
        for (path, tests) in paths {
            let (pointer, is_chosen) =
                (b.access(self.variable.into(), &path), reduce(b, Op::LogicalAnd, &tests));
            let present = b.load(pointer);
            match stored {
                Some(new) => {
                    let value = calc!(b, Select(is_chosen, new, present));
                    b.store(pointer, value);
                }
                None => {
                    loaded = Some(loaded.map_or(present, |other: Value| {
                        calc!(b, Select(is_chosen, present, other))
                    }))
                }
            }
        }
        crate::lowering::finish(b, self.inst, loaded);
    }
}
