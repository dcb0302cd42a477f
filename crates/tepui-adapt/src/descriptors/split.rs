//! Gives each element of an array of descriptors, and each member of a struct of them, a variable
//! and a binding of its own.
//!
//! ```text
//! uniform maps[3] at 4                  uniform "maps[0]" at 4, "maps[2]" at 6
//! use(maps[0], maps[2])         =>      use("maps[0]", "maps[2]")
//! ```
//!
//! It assumes that calls are inlined and that the indices are constant. Only the first part and
//! those that are used get a variable.

use rustc_hash::FxHashMap;
use tepui_ir::spv::{Decoration, StorageClass};
use tepui_ir::{
    Annotations, Def, Editor, Error, Global, Globals, Inst, Module, Op, Table, Type, TypeKind,
    Value,
};
use tepui_pass::{Context, Pass};
use tepui_semantics::layout::is_block;

use super::variables::{drop_old_types, list_parts, slot};
use crate::code;

/// Splits descriptors that are arrays, structs or both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SplitDescriptors {
    /// Arrays only.
    Arrays,
    /// Structs only, and the arrays that hold them.
    Structs,
    /// Both.
    All,
}

impl Pass for SplitDescriptors {
    fn name(&self) -> &str {
        "split-descriptors"
    }

    fn run(&self, module: &mut Module, _: &mut Context<'_>) -> Result<(), Error> {
        let globals = module.globals_mut();
        let mut splitter = Splitter {
            which: *self,
            counts: count_bindings(globals),
            wholes: FxHashMap::default(),
            leaves: FxHashMap::default(),
            parts: FxHashMap::default(),
        };
        code::variables(globals).into_iter().for_each(|variable| splitter.start(globals, variable));
        module.edit_each(|function| {
            let mut locals = FxHashMap::default();
            let all = code::insts(function);
            // A whole is also its own first part, which the changes below make instructions name.
            let names_whole: Vec<bool> = all
                .iter()
                .map(|&it| function.operands(it).iter().any(|it| splitter.wholes.contains_key(it)))
                .collect();
            for (&inst, names_whole) in all.iter().zip(names_whole) {
                if !names_whole
                    && !function
                        .operands(inst)
                        .iter()
                        .filter_map(|it| it.as_inst())
                        .any(|it| locals.contains_key(&it))
                {
                    continue;
                }
                let followed = splitter.follow(function, inst, &mut locals);
                followed.ok_or_else(|| {
                    function.view().error(
                        inst,
                        "cannot split the descriptors: it does not pick one by constant indices",
                    )
                })?;
            }
            function.remove_all(&Vec::from_iter(
                all.into_iter().filter(|inst| locals.contains_key(inst)),
            ));
            Ok(())
        })?;
        list_parts(module, &splitter.parts);
        drop_old_types(module);
        Ok(())
    }
}

/// How many bindings each type takes.
fn count_bindings(globals: &Globals) -> Table<Type, u32> {
    let mut counts: Table<Type, u32> = Table::new();
    for ty in globals.definition_order().into_iter().filter_map(|it| globals.as_type(it.into())) {
        counts[ty] = match globals.kind(ty) {
            TypeKind::Array { element, .. } => {
                counts[element].saturating_mul(globals.member_count(ty).unwrap_or(1))
            }
            TypeKind::Struct { count } if holds_descriptors(globals, ty) => (0..count)
                .filter_map(|at| globals.member(ty, at))
                .fold(0, |sum, member| counts[member].saturating_add(sum)),
            _ => 1,
        };
    }
    counts
}

fn holds_descriptors(globals: &Globals, ty: Type) -> bool {
    matches!(globals.kind(ty), TypeKind::Struct { count: 1.. })
        && !is_block(globals, ty)
        && !globals.is_data(ty)
}

/// Some or all of a variable that is being split.
#[derive(Clone)]
struct Part {
    whole: Global,
    class: StorageClass,
    annotations: Annotations,
    ty: Type,
    binding: u32,
    name: Option<String>,
}

struct Splitter {
    which: SplitDescriptors,
    counts: Table<Type, u32>,
    wholes: FxHashMap<Value, Part>,
    /// The variable for each binding of a whole.
    leaves: FxHashMap<(Global, u32), Global>,
    /// The variables that each whole has become, besides itself.
    parts: FxHashMap<Global, Vec<Global>>,
}

impl Splitter {
    fn splits(&self, globals: &Globals, ty: Type) -> bool {
        let is_array = globals.element(ty).is_some() && globals.member_count(ty).is_some();
        let has_struct = (is_array || globals.element(ty).is_none())
            && holds_descriptors(globals, globals.innermost(ty));
        is_array && self.which != SplitDescriptors::Structs
            || has_struct && self.which != SplitDescriptors::Arrays
    }

    /// The variable itself becomes its first part, so that whatever names it still names something.
    fn start(&mut self, globals: &mut Globals, whole: Global) {
        let TypeKind::Pointer { class, pointee: Some(ty) } = globals.kind(globals.ty(whole)) else {
            return;
        };
        let Some((_, binding)) = slot(globals, whole).filter(|_| self.splits(globals, ty)) else {
            return;
        };
        let mut part = Part {
            whole,
            class,
            annotations: globals.annotations(whole),
            ty,
            binding,
            name: globals.name(whole),
        };
        self.wholes.insert(whole.into(), part.clone());
        while self.splits(globals, part.ty)
            && let Some(first) = self.member(globals, &part, 0)
        {
            part = first;
        }
        code::redefine(globals, whole, part.ty);
        part.name.iter().for_each(|name| globals.set_name(whole, name));
        self.leaves.insert((whole, binding), whole);
    }

    fn member(&self, globals: &Globals, of: &Part, index: u32) -> Option<Part> {
        let ty =
            globals.member(of.ty, index).filter(|_| Some(index) < globals.member_count(of.ty))?;
        let (skipped, suffix) = if globals.element(of.ty).is_some() {
            (self.counts[ty].checked_mul(index)?, format!("[{index}]"))
        } else {
            let name = globals.name_in(globals.annotations(of.ty.global()), Some(index));
            let before = (0..index)
                .filter_map(|at| globals.member(of.ty, at))
                .try_fold(0, |sum, it| self.counts[it].checked_add(sum))?;
            (before, format!(".{}", name.unwrap_or_else(|| index.to_string())))
        };
        let name = of.name.as_ref().map(|name| format!("{name}{suffix}"));
        Some(Part { ty, binding: of.binding.checked_add(skipped)?, name, ..*of })
    }

    fn variable(&mut self, globals: &mut Globals, part: &Part) -> Value {
        let variable = self.leaves.entry((part.whole, part.binding)).or_insert_with(|| {
            let variable = globals.variable(part.class, part.ty, None);
            globals.set_annotations(variable, part.annotations);
            code::set_number(globals, variable, Decoration::Binding, part.binding);
            part.name.iter().for_each(|name| globals.set_name(variable, name));
            self.parts.entry(part.whole).or_default().push(variable);
            variable
        });
        (*variable).into()
    }

    /// `locals` has the instructions that give more than one variable's worth, and are to go.
    fn follow(
        &mut self,
        function: &mut Editor<'_>,
        inst: Inst,
        locals: &mut FxHashMap<Inst, Part>,
    ) -> Option<()> {
        let def = function.def(inst);
        let (op, ty) = (def.op, def.ty);
        let find = |value: &Value| {
            value.as_inst().map_or_else(|| self.wholes.get(value), |inst| locals.get(&inst))
        };
        let mut part = def.operands.iter().find_map(find)?.clone();
        let mut path: Vec<Value> = match op {
            Op::Load | Op::CopyObject => Vec::new(),
            Op::CompositeExtract => {
                let indices = def.literals.to_vec();
                indices.iter().map(|&index| function.globals_mut().u32(index)).collect()
            }
            _ if op.is_chain() => def.operands[1..].to_vec(),
            _ => return None,
        };
        let globals = function.globals();
        while self.splits(globals, part.ty) && !path.is_empty() {
            part = self.member(globals, &part, globals.bits(path.remove(0))?.try_into().ok()?)?;
        }
        if self.splits(globals, part.ty) {
            locals.insert(inst, part);
            return Some(());
        }
        let variable = self.variable(function.globals_mut(), &part);
        let pointer =
            if path.is_empty() { variable } else { function.before(inst).access(variable, &path) };
        match op {
            Op::CompositeExtract => function.rewrite(inst, Def::new(Op::Load, ty, &[pointer])),
            _ => function.replace(inst, pointer),
        }
        Some(())
    }
}
