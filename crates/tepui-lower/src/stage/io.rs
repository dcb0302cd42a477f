//! Input and output variables to ops on slots.
//!
//! ```text
//! v = load uv                     x = tepui.input location 2, component 0, perspective
//! store position.y, v.x    =>     tepui.set_output x, Position, word 1
//! ```
//!
//! The variables leave the entry points' interfaces, except one whose pointer is still passed on.

use rustc_hash::{FxHashMap, FxHashSet};
use tepui_interface::{Interpolation, Placement, Sampling, Slot, Slots};
use tepui_ir::spv::StorageClass;
use tepui_ir::{
    Builder, Editor, Error, Flags, Global, Inst, Module, Op, Qualifiers, Scalar, Type, TypeKind,
    Value, View,
};
use tepui_pass::{Context, Pass};
use tepui_semantics::{Address, FloatEnvironment, Floats, is_same_for_all};

use super::entries::{forget_summaries, start};
use crate::calc::calc;
use crate::lowering::{Attempt, Budget, Old, Short, builder, finish, remove_unused, rewrite_block};
use crate::ops::{Io, IoAction, Lowered};
use crate::parts::{cast, member, members, resize, slice, split_access, vector, width};

/// Each op moves at most so many components.
pub(crate) struct StageIo(pub(crate) u32);

impl StageIo {
    /// Whether `inst` accesses an input or an output through a pointer.
    pub(crate) fn wants(function: View<'_>, inst: Inst) -> bool {
        let pointers = match function.op(inst) {
            Op::Load | Op::Store | Op::InterpolateAtCentroid | Op::InterpolateAtSample => 1,
            Op::InterpolateAtOffset | Op::InterpolateAtVertexAMD => 1,
            Op::CopyMemory => 2,
            _ => return false,
        };
        function.operands(inst)[..pointers].iter().any(|&pointer| is_port(function, pointer))
    }
}

fn is_port(function: View<'_>, pointer: Value) -> bool {
    matches!(
        function.globals().storage_class(function.ty(pointer)),
        Some(StorageClass::Input | StorageClass::Output)
    )
}

impl Pass for StageIo {
    fn name(&self) -> &str {
        "lower-io"
    }

    fn run(&self, module: &mut Module, _: &mut Context<'_>) -> Result<(), Error> {
        let mut ports =
            Ports { width: self.0, variables: FxHashMap::default(), slots: Slots::default() };
        let mut initializers = Vec::new();
        for entry in module.entry_points() {
            let (function, globals) = (module.view(entry.func), module.globals());
            for &variable in entry.interface.iter().filter(|&&it| is_port(function, it.into())) {
                ports
                    .variables
                    .entry(variable)
                    .or_insert_with(|| Placement::of(globals, variable, entry.model));
                if let (Op::Variable, &[init]) =
                    (globals.op(variable), globals.def(variable).operands)
                {
                    initializers.push((entry.func, variable, init));
                }
            }
        }
        for (func, variable, init) in initializers {
            let mut function = module.edit(func);
            function.before(start(&function)).store(variable.into(), init);
        }
        let mut still_used = FxHashSet::default();
        module.edit_each(|function| {
            ports.lower(function)?;
            let view = function.view();
            let operands =
                view.function().all_insts().flat_map(|inst| view.function().operands(inst));
            still_used
                .extend(operands.filter_map(|it| it.as_global().filter(|_| is_port(view, *it))));
            Ok::<(), Error>(())
        })?;
        forget_summaries(module);
        for entry in module.entry_points_mut() {
            entry
                .interface
                .retain(|it| !ports.variables.contains_key(it) || still_used.contains(it));
        }
        Ok(())
    }
}

/// Once an `Invariant` output is gone, only its own flag keeps what feeds it from being regrouped.
fn keep_invariance(function: &mut Editor<'_>) {
    if function.globals().used_qualifiers().contains(Qualifiers::INVARIANT) {
        let (view, floats) = (function.view(), FloatEnvironment::new());
        let is_frozen =
            |&inst: &Inst| view.ty(inst) != Type::VOID && floats.at(view, inst) == Floats::Frozen;
        for inst in view.all_insts().filter(is_frozen).collect::<Vec<Inst>>() {
            function.set_flags(inst, function.flags(inst) | Flags::NO_CONTRACTION);
        }
    }
}

struct Ports {
    width: u32,
    /// Where each starts, and whether it is indexed by vertex.
    variables: FxHashMap<Global, (Placement, bool)>,
    slots: Slots,
}

impl Ports {
    fn lower(&mut self, function: &mut Editor<'_>) -> Result<(), Error> {
        keep_invariance(function);
        let mut budget = Budget::new(function.view());
        for block in function.blocks().collect::<Vec<_>>() {
            rewrite_block(function, block, &mut budget, |function, inst| {
                if !StageIo::wants(function.view(), inst) {
                    return Ok(false);
                }
                let old = Old::of(function.view(), inst);
                let Some(result) = self.rewrite(&mut builder(function, inst), &old)? else {
                    return Ok(false);
                };
                finish(function, inst, result);
                Ok(true)
            })?;
        }
        remove_unused(function);
        Ok(())
    }

    /// Gives nothing if the pointer cannot be traced to its variable.
    fn rewrite(&mut self, b: &mut Builder<'_>, old: &Old) -> Attempt<Option<Option<Value>>> {
        let Some(ty) = b.globals().pointee(b.ty(old.operands[0])) else { return Ok(None) };
        let is_whole = b.globals().shape(ty).is_none() && b.globals().storage_class(ty).is_none();
        if old.op == Op::CopyMemory || is_whole {
            return split_access(b, old).map(Some);
        }
        let address = Address::of(b.view(), old.operands[0]).expect("it is a pointer");
        let Some(mut io) = self.follow(b, &address)? else { return Ok(None) };
        let is_built_in = matches!(io.slot, Slot::BuiltIn(..)) && io.vertex.is_none();
        let extra = old.operands.get(1).copied();
        let kind = match old.op {
            Op::Store => Lowered::SetOutput,
            _ if address.class() == StorageClass::Output => Lowered::Output,
            Op::Load if is_built_in && !address.is_constant(b.view()) => Lowered::ChangingSystem,
            Op::Load if is_built_in && is_same_for_all(b.view(), old.inst) => {
                Lowered::UniformSystem
            }
            Op::Load if is_built_in => Lowered::System,
            Op::InterpolateAtSample | Op::InterpolateAtOffset => Lowered::Interpolate,
            _ => Lowered::Input,
        };
        match old.op {
            Op::InterpolateAtCentroid => io.sampling = Sampling::Centroid,
            Op::InterpolateAtSample => io.at_sample = extra,
            Op::InterpolateAtOffset => io.at_offset = extra,
            Op::InterpolateAtVertexAMD => {
                io.vertex = extra.map(|it| resize(b, Op::UConvert, it, 32))
            }
            _ => {}
        }
        if !matches!(b.globals().shape(ty), Some((Scalar::Float { bits: ..64 }, _))) {
            io.interpolation = Interpolation::Flat;
        }
        let relaxed = b.flags(old.inst) & Flags::RELAXED_PRECISION;
        let b = &mut b.before(old.inst).with_flags(relaxed);
        Ok(Some(match extra.filter(|_| old.op == Op::Store) {
            Some(value) => self.store(b, io, value).map(|()| None)?,
            None => Some(self.load(b, io, kind, ty)),
        }))
    }

    /// The op for the first word at `address`.
    fn follow(&mut self, b: &mut Builder<'_>, address: &Address) -> Attempt<Option<Io>> {
        let variable = address.root().as_global().and_then(|root| self.variables.get(&root));
        let Some((&(mut place, is_arrayed), mut path)) = variable.zip(address.path()) else {
            return Ok(None);
        };
        let mut ty = b.globals().pointee(b.ty(address.root())).ok_or("the variable has no type")?;
        let (mut vertex, mut offset) = (None, None);
        if is_arrayed && let Some(&index) = path.split_off_first() {
            vertex = Some(resize(b, Op::UConvert, index, 32));
            ty = b.globals().member(ty, 0).expect("it is an array");
        }
        for &index in path {
            let known = b.globals().bits(index).map(|bits| bits as u32);
            if let (TypeKind::Struct { .. }, Some(member)) = (b.globals().kind(ty), known) {
                place = self.slots.members(b.globals(), ty, place)[member as usize];
            } else {
                let stride = self.slots.stride(b.globals(), ty, place);
                let stride = stride.ok_or("its locations depend on a specialization constant")?;
                match known {
                    Some(index) => {
                        place.slot = place.slot.map(|slot| slot.plus(index.saturating_mul(stride)))
                    }
                    None => {
                        let words = calc!(b, IMul({ resize(b, Op::UConvert, index, 32) }, stride));
                        offset =
                            Some(offset.map_or(words, |sum: Value| calc!(b, IAdd(sum, words))));
                    }
                }
            }
            ty = b.globals().member(ty, known.unwrap_or(0)).expect("the indices fit");
        }
        let Placement { interpolation, sampling, is_per_primitive, .. } = place;
        let io =
            Io::new(IoAction::Input, place.slot.ok_or("it has neither a location nor a built-in")?);
        Ok(Some(Io { vertex, offset, interpolation, sampling, is_per_primitive, ..io }))
    }

    fn load(&self, b: &mut Builder<'_>, io: Io, kind: Lowered, ty: Type) -> Value {
        let (count, element) = (width(b.globals(), ty), b.globals().member(ty, 0).unwrap_or(ty));
        let mut parts = Short::new();
        if is_long(b, element) {
            let word = b.globals_mut().scalar_type(Scalar::U32);
            for at in 0..count {
                let words = [0, 1]
                    .map(|half| Io { slot: io.slot.plus(2 * at + half), ..io }.emit(b, kind, word));
                let words = vector(b, &words);
                parts.push(cast(b, words, element));
            }
        } else {
            for at in (0..count).step_by(self.width as usize) {
                let run = b.globals_mut().vector_type(element, self.width.min(count - at));
                parts.push(Io { slot: io.slot.plus(at), ..io }.emit(b, kind, run));
            }
        }
        if let [only] = *parts { only } else { b.construct(ty, &parts) }
    }

    fn store(&self, b: &mut Builder<'_>, io: Io, value: Value) -> Attempt<()> {
        let (ty, count) = (b.ty(value), width(b.globals(), b.ty(value)));
        let set = |b: &mut Builder<'_>, at: u32, part: Value| {
            if !b.globals().is_undef(part) {
                let io = Io { action: IoAction::SetOutput(part), slot: io.slot.plus(at), ..io };
                io.emit(b, Lowered::SetOutput, Type::VOID);
            }
        };
        if b.globals().is_undef(value) {
            return Ok(());
        }
        if is_long(b, b.globals().member(ty, 0).unwrap_or(ty)) {
            let word = b.globals_mut().scalar_type(Scalar::U32);
            let pair = b.globals_mut().vector_type(word, 2);
            let parts = if count == 1 { Short::from_slice(&[value]) } else { members(b, value)? };
            for (part, at) in parts.into_iter().zip(0..) {
                let words = cast(b, part, pair);
                for half in 0..2 {
                    let word = member(b, words, half);
                    set(b, 2 * at + half, word);
                }
            }
            return Ok(());
        }
        for at in (0..count).step_by(self.width as usize) {
            let run = slice(b, value, at..count.min(at.saturating_add(self.width)));
            set(b, at, run);
        }
        Ok(())
    }
}

fn is_long(b: &Builder<'_>, scalar: Type) -> bool {
    b.globals().shape(scalar).is_none_or(|(scalar, _)| scalar.bits() > 32)
}
