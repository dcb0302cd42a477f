//! Removes the members of uniform and push constant blocks that nothing reads.
//!
//! ```text
//! uniform { a @0, b @4, c @8 }          uniform { c @8 }
//! use(uniform.c)                =>      use(uniform.c)
//! ```
//!
//! The others keep their offsets, so the application's data means what it did. Reflection sees
//! fewer members, so nothing goes from an unlinked module or when bindings are preserved. A struct
//! keeps all its members if anything is done with it but to load it and pick them.

use tepui_ir::spv::{Decoration, StorageClass};
use tepui_ir::{
    Annotation, AnnotationKind, Annotations, Def, Editor, Error, Globals, Inst, Module, Op, Table,
    Type, TypeKind, Value, View,
};
use tepui_pass::{Context, Pass};
use tepui_semantics::is_plain;

use super::roots::is_unlinked;
use crate::GlobalOptions;

pub(crate) struct DeadMembers(pub(crate) GlobalOptions);

impl Pass for DeadMembers {
    fn name(&self) -> &str {
        "dead-members"
    }

    fn run(&self, module: &mut Module, _: &mut Context<'_>) -> Result<(), Error> {
        let globals = module.globals();
        let has_blocks = globals.iter().any(|global| is_block(globals, globals.def(global)));
        if !has_blocks || self.0.preserve_bindings || is_unlinked(module, &self.0) {
            return Ok(());
        }
        let survivors = Members::of(module).survivors(globals);
        if survivors.is_empty() {
            return Ok(());
        }
        let mut kept: Table<Type, &[u32]> = Table::new();
        survivors.iter().for_each(|(ty, members)| kept[*ty] = members);
        module.edit_each(|function| {
            let insts: Vec<Inst> =
                function.blocks().flat_map(|block| function.insts(block)).collect();
            insts.into_iter().for_each(|inst| renumber(function, inst, &kept));
            Ok(())
        })?;
        survivors.iter().for_each(|(ty, members)| shrink(module.globals_mut(), *ty, members));
        Ok(())
    }

    fn preserves_form(&self) -> bool {
        true
    }
}

/// Whether `def` is a variable of uniforms or push constants.
fn is_block(globals: &Globals, def: Def<'_>) -> bool {
    let class = globals.storage_class(def.ty);
    def.op == Op::Variable
        && def.operands.is_empty()
        && matches!(class, Some(StorageClass::Uniform | StorageClass::PushConstant))
}

/// Whether `ty` is, or points to, memory that shaders can write.
fn is_buffer(globals: &Globals, ty: Type) -> bool {
    globals.storage_class(ty) == Some(StorageClass::PhysicalStorageBuffer)
        || globals.decoration(ty.global(), Decoration::BufferBlock).is_some()
}

/// A struct's member that an instruction picks, by its index at this position among the indices.
struct Pick {
    ty: Type,
    member: u32,
    position: usize,
}

/// The members that `inst` picks, if it is an access chain or an extract.
fn picks(function: View<'_>, inst: Inst) -> Option<Vec<Pick>> {
    let (globals, def) = (function.globals(), function.def(inst));
    let (mut ty, count) = match def.op {
        Op::AccessChain | Op::InBoundsAccessChain => {
            (globals.pointee(function.ty(def.operands[0]))?, def.operands.len() - 1)
        }
        Op::CompositeExtract => (function.ty(def.operands[0]), def.literals.len()),
        _ => return None,
    };
    let mut picks = Vec::new();
    for position in 0..count {
        let mut member = 0;
        if let TypeKind::Struct { .. } = globals.kind(ty) {
            let literal = def.literals.get(position).copied();
            member =
                literal.or_else(|| globals.bits(def.operands[position + 1])?.try_into().ok())?;
            picks.push(Pick { ty, member, position });
        }
        ty = globals.member(ty, member)?;
    }
    Some(picks)
}

/// What a module needs of its structs.
struct Members {
    /// The types that must stay as they are, with all that they hold or point to.
    is_pinned: Table<Type, bool>,
    picked: Vec<(Type, u32)>,
}

impl Members {
    fn of(module: &Module) -> Self {
        let globals = module.globals();
        let mut members = Self { is_pinned: globals.table(), picked: Vec::new() };
        for global in globals.iter() {
            let def = globals.def(global);
            match globals.as_type(global.into()) {
                Some(ty) if is_buffer(globals, ty) => members.pin(globals, ty),
                Some(_) => {}
                None if is_block(globals, def) || def.op == Op::Undef => {}
                None => {
                    let types = def.operands.iter().filter_map(|&value| globals.as_type(value));
                    types.chain([def.ty]).for_each(|ty| members.pin(globals, ty));
                }
            }
        }
        for function in module.funcs().map(|func| module.view(func)) {
            for inst in function.blocks().flat_map(|block| function.function().insts(block)) {
                members.visit(function, inst);
            }
        }
        members
    }

    fn visit(&mut self, function: View<'_>, inst: Inst) {
        let globals = function.globals();
        if let Some(picks) = picks(function, inst) {
            self.picked.extend(picks.iter().map(|pick| (pick.ty, pick.member)));
        } else if function.op(inst) != Op::Load || !is_plain(function, inst) {
            let ty = |&value: &Value| globals.as_type(value).unwrap_or_else(|| function.ty(value));
            let types = function.operands(inst).iter().map(ty).chain([function.ty(inst)]);
            types.for_each(|ty| self.pin(globals, ty));
        }
    }

    fn pin(&mut self, globals: &Globals, ty: Type) {
        let (mut next, mut open) = (Some(ty), Vec::new());
        while let Some(ty) = next.take().or_else(|| open.pop()) {
            if !std::mem::replace(&mut self.is_pinned[ty], true) {
                let parts = globals.def(ty.global()).operands.iter();
                open.extend(parts.filter_map(|&part| globals.as_type(part)));
            }
        }
    }

    /// The structs that lose members, each with those that it keeps.
    fn survivors(mut self, globals: &Globals) -> Vec<(Type, Vec<u32>)> {
        self.picked.sort_unstable();
        self.picked.dedup();
        let offset = AnnotationKind::Decoration(Decoration::Offset);
        let can_shrink = |picked: &&[(Type, u32)]| {
            let ty = picked[0].0;
            let offsets =
                globals.entries(globals.annotations(ty.global())).filter(|a| a.kind == offset);
            let count = globals.member_count(ty).unwrap_or(0) as usize;
            !self.is_pinned[ty] && picked.len() < count && offsets.count() == count
        };
        let structs = self.picked.chunk_by(|a, b| a.0 == b.0).filter(can_shrink);
        structs.map(|picked| (picked[0].0, picked.iter().map(|pick| pick.1).collect())).collect()
    }
}

fn new_index(kept: &[u32], member: u32) -> Option<u32> {
    kept.binary_search(&member).ok().map(|index| index as u32)
}

fn renumber(function: &mut Editor<'_>, inst: Inst, kept: &Table<Type, &[u32]>) {
    for Pick { ty, member, position } in picks(function.view(), inst).unwrap_or_default() {
        let Some(index) = new_index(kept[ty], member) else { continue };
        if function.op(inst) == Op::CompositeExtract {
            let (whole, mut path) = (function.operands(inst)[0], function.literals(inst).to_vec());
            path[position] = index;
            let ty = function.ty(inst);
            function
                .rewrite(inst, Def::new(Op::CompositeExtract, ty, &[whole]).with_literals(&path));
        } else {
            let ty = function.ty(function.operands(inst)[position + 1]);
            let index = function.globals_mut().constant(ty, index.into());
            function.set_operand(inst, position + 1, index);
        }
    }
}

fn shrink(globals: &mut Globals, ty: Type, kept: &[u32]) {
    let all = globals.def(ty.global()).operands;
    let members: Vec<Value> = kept.iter().map(|&member| all[member as usize]).collect();
    globals.define(ty.global(), Def::new(Op::TypeStruct, Type::VOID, &members));

    let renumbered = |entry: Annotation<'_>| {
        let member = entry.member.map_or(Some(None), |member| new_index(kept, member).map(Some))?;
        Some((entry.kind, member, entry.operands.to_vec(), entry.literals.to_vec()))
    };
    let entries: Vec<_> =
        globals.entries(globals.annotations(ty.global())).filter_map(renumbered).collect();
    let list =
        entries.iter().rev().fold(Annotations::NONE, |list, (kind, member, operands, literals)| {
            globals.extended(
                list,
                Annotation::new(*kind, literals).of_member(*member).with_operands(operands),
            )
        });
    globals.set_annotations(ty.global(), list);
}
