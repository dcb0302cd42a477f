//! The interface of one entry point.

use rustc_hash::FxHashSet;
use tepui_ir::spv::{self, Decoration, ExecutionModel, StorageClass};
use tepui_ir::{AnnotationKind, EntryPoint, Func, Global, Globals, Module, Op, Type, TypeKind};
use tepui_semantics::interface::annotations;
use tepui_semantics::layout::{Layouts, is_block};

use crate::{Descriptor, Placement, Slots};

/// What one entry point shows to the outside.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Interface {
    /// The name that an application asks for.
    pub name: String,
    /// The stage.
    pub stage: ExecutionModel,
    /// The size of its workgroups, if it has any and that awaits no specialization.
    pub workgroup_size: Option<[u32; 3]>,
    /// Its inputs, by location and then by built-in.
    pub inputs: Vec<Varying>,
    /// Its outputs, in the same order.
    pub outputs: Vec<Varying>,
    /// What is bound, by set and binding. Before SPIR-V 1.4 an entry point does not say, and has all of the module's.
    pub resources: Vec<Resource>,
    /// The struct of its push constants.
    pub push_constants: Option<Type>,
    /// The memory that it needs of its own.
    pub footprint: Footprint,
}

/// An input or an output. A block counts as its members.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Varying {
    /// The variable.
    pub variable: Global,
    /// Which of its members, if it is a block.
    pub member: Option<u32>,
    /// The name of that member, or of the variable.
    pub name: Option<String>,
    /// Its type, without the array that [is indexed by vertex](Self::is_arrayed).
    pub ty: Type,
    /// Its location or built-in, and how it is interpolated.
    pub placement: Placement,
    /// How many locations its type takes, unless that awaits specialization.
    pub locations: Option<u32>,
    /// Whether the stage sees one for each of several vertices or primitives.
    pub is_arrayed: bool,
}

/// A variable that the application binds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Resource {
    /// Its set, binding, kind and count.
    pub descriptor: Descriptor,
    /// The name of the variable.
    pub name: Option<String>,
    /// The block, image or sampler of one descriptor.
    pub ty: Type,
    /// Whether the code of the entry point mentions it.
    pub is_used: bool,
    /// Whether it, or each of its members, is `NonWritable`.
    pub is_read_only: bool,
    /// The same for `NonReadable`.
    pub is_write_only: bool,
    /// Which input attachment it is.
    pub attachment: Option<u32>,
}

/// How many bytes the variables that an entry point uses take, each aligned as its largest scalar. A figure is
/// absent while it awaits specialization. Optimizing makes them smaller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Footprint {
    /// For each workgroup.
    pub shared: Option<u64>,
    /// For each invocation: the private variables, and the local ones of each function.
    pub scratch: Option<u64>,
}

/// What the entry points of one module have in common.
pub(crate) struct Survey<'a> {
    module: &'a Module,
    /// A copy with the sizes in it.
    sized: Globals,
    layouts: Layouts,
    slots: Slots,
    supplied: Vec<Global>,
}

impl<'a> Survey<'a> {
    pub(crate) fn new(module: &'a Module) -> Self {
        let mut sized = module.globals().clone();
        let is_supplied = |&global: &Global| {
            sized.op(global) == Op::Variable
                && sized
                    .storage_class(sized.ty(global))
                    .is_some_and(tepui_semantics::interface::is_supplied)
        };
        let supplied = sized.iter().filter(is_supplied).collect();
        Self { module, layouts: Layouts::new(&mut sized), sized, slots: Slots::default(), supplied }
    }

    pub(crate) fn interface(&mut self, entry: &EntryPoint) -> Interface {
        let (globals, (used, locals)) = (self.module.globals(), self.mentioned(entry.func));
        let class = |variable: Global| globals.storage_class(globals.ty(variable));
        let [inputs, outputs] = [StorageClass::Input, StorageClass::Output].map(|wanted| {
            let variables = entry.interface.iter().filter(|&&it| class(it) == Some(wanted));
            let mut all: Vec<Varying> =
                variables.flat_map(|&it| self.varyings(it, entry.model)).collect();
            all.sort_by_key(|it| it.placement.slot);
            all
        });
        let supplied =
            if self.module.header().version >= (1, 4) { &entry.interface } else { &self.supplied };
        let mut resources: Vec<Resource> =
            supplied.iter().filter_map(|&it| resource(globals, it, used.contains(&it))).collect();
        resources.sort_by_key(|it| (it.descriptor.set, it.descriptor.binding));
        let pushed = supplied.iter().filter(|&&it| class(it) == Some(StorageClass::PushConstant));
        let mut used: Vec<Global> = used.into_iter().collect();
        used.sort_unstable();
        let pointers = |wanted| {
            used.iter().filter(move |&&it| class(it) == Some(wanted)).map(|&it| globals.ty(it))
        };
        let has_workgroups = matches!(
            entry.model,
            ExecutionModel::GLCompute
                | ExecutionModel::TaskEXT
                | ExecutionModel::MeshEXT
                | ExecutionModel::TaskNV
                | ExecutionModel::MeshNV
        );
        Interface {
            name: entry.name.clone(),
            stage: entry.model,
            workgroup_size: has_workgroups
                .then(|| globals.workgroup_size(globals.name_of(entry.func)))
                .flatten(),
            inputs,
            outputs,
            resources,
            push_constants: pushed
                .min_by_key(|it| used.binary_search(it).is_err())
                .and_then(|&it| globals.pointee(globals.ty(it))),
            footprint: Footprint {
                shared: self.bytes(pointers(StorageClass::Workgroup), true),
                scratch: self.bytes(pointers(StorageClass::Private).chain(locals), false),
            },
        }
    }

    /// The global variables that `func` and its callees mention, and the types of their local ones.
    fn mentioned(&self, func: Func) -> (FxHashSet<Global>, Vec<Type>) {
        let (globals, mut seen, mut locals, mut work) =
            (self.module.globals(), FxHashSet::default(), Vec::new(), vec![func]);
        while let Some(function) = work.pop().map(|func| self.module.view(func)) {
            for inst in function.all_insts() {
                locals.extend((function.op(inst) == Op::Variable).then(|| function.ty(inst)));
                for global in
                    function.operands(inst).iter().filter_map(|operand| operand.as_global())
                {
                    let callee = globals.as_func(global.into());
                    if (callee.is_some() || globals.op(global) == Op::Variable)
                        && seen.insert(global)
                    {
                        work.extend(callee);
                    }
                }
            }
        }
        seen.retain(|&global| globals.op(global) == Op::Variable);
        (seen, locals)
    }

    /// What `pointers` point to, one after another. Blocks that `are_shared` all start at one place.
    fn bytes(&self, pointers: impl Iterator<Item = Type>, are_shared: bool) -> Option<u64> {
        let mut held =
            pointers.filter_map(|ty| self.sized.pointee(ty)).filter(|&ty| self.sized.is_data(ty));
        held.try_fold(0, |end: u64, ty| match self.layouts.natural(ty) {
            _ if are_shared && is_block(&self.sized, ty) => {
                Some(end.max(self.layouts.extent(ty)?.into()))
            }
            Some(room) => {
                Some(end.next_multiple_of(room.alignment.into()) + self.sized.bits(room.size)?)
            }
            None => Some(end),
        })
    }

    fn varyings(&mut self, variable: Global, stage: ExecutionModel) -> Vec<Varying> {
        let globals = self.module.globals();
        let (placement, is_arrayed) = Placement::of(globals, variable, stage);
        let Some(mut ty) = globals.pointee(globals.ty(variable)) else { return Vec::new() };
        ty = globals.element(ty).filter(|_| is_arrayed).unwrap_or(ty);
        let locations = self.slots.locations(globals, ty);
        let whole = Varying {
            variable,
            member: None,
            name: globals.name(variable),
            ty,
            placement,
            locations,
            is_arrayed,
        };
        if !matches!(globals.kind(ty), TypeKind::Struct { .. })
            || !is_block(globals, ty) && placement.slot.is_some()
        {
            return vec![whole];
        }
        let member = |(placement, at): (Placement, u32)| {
            let ty = globals.member(ty, at).expect("it is a member");
            Varying { member: Some(at), name: None, ty, placement, ..whole }
        };
        let mut members: Vec<Varying> = self
            .slots
            .members(globals, ty, placement)
            .iter()
            .copied()
            .zip(0..)
            .map(member)
            .collect();
        members
            .iter_mut()
            .for_each(|member| member.locations = self.slots.locations(globals, member.ty));
        for entry in globals
            .entries(globals.annotations(ty.global()))
            .filter(|it| it.kind == AnnotationKind::Name)
        {
            if let Some(member) = entry.member.and_then(|at| members.get_mut(at as usize)) {
                member.name = Some(spv::unpack_text(entry.literals));
            }
        }
        members
    }
}

fn resource(globals: &Globals, variable: Global, is_used: bool) -> Option<Resource> {
    let (descriptor, ty) = (
        Descriptor::of(globals, variable)?,
        globals.innermost(globals.pointee(globals.ty(variable))?),
    );
    let is_all = |decoration| {
        let found = annotations(globals, variable)
            .filter(|it| it.kind == AnnotationKind::Decoration(decoration));
        let members: FxHashSet<Option<u32>> = found.map(|it| it.member).collect();
        members.contains(&None)
            || globals.member_count(ty).is_some_and(|count| count as usize == members.len())
    };
    Some(Resource {
        descriptor,
        name: globals.name(variable),
        ty,
        is_used,
        is_read_only: is_all(Decoration::NonWritable),
        is_write_only: is_all(Decoration::NonReadable),
        attachment: globals
            .decoration(variable, Decoration::InputAttachmentIndex)
            .and_then(|it| it.first().copied()),
    })
}
