//! Follows the pointers of one function, and has each access use a base and an offset.

use rustc_hash::FxHashMap;
use tepui_ir::spv::StorageClass;
use tepui_ir::{Builder, Editor, Error, Flags, Inst, Op, Scalar, Type, TypeKind, Value};
use tepui_semantics::layout::{Layouts, MatrixLayout, NO_LAYOUT, array_stride, is_block};

use super::pointer::offset_pointer;
use super::pools::Homes;
use super::{Space, accesses_memory, is_buffer_array, is_chain, is_leaf, is_lowered};
use crate::calc::calc;
use crate::lowering::{Attempt, Budget, Old, builder, finish, remove_unused, rewrite_block};
use crate::ops::Lowered;
use crate::parts::{
    accessed_type, keep_non_uniform, resize, scalar_of, shaped, split_access, unsigned,
};

/// Where a pointer points. For a device address, the numbers have 64 bits.
#[derive(Clone, Copy)]
struct Place {
    base: Value,
    /// The offset is the sum of these two, which are kept apart so that neighbours share the first.
    varying: Option<Value>,
    fixed: u64,
    /// Absent in the natural layout.
    explicit: Option<MatrixLayout>,
    is_device: bool,
}

impl Place {
    /// Goes on by `index` times `stride`.
    fn advance(&mut self, b: &mut Builder<'_>, index: Value, stride: Value) -> Attempt<()> {
        let (bits, scalar) = (if self.is_device { 64 } else { 32 }, scalar_of(b, index)?);
        let known = b.globals().bits(index).zip(b.globals().bits(stride));
        if let Some((index, stride)) = known {
            let bytes = scalar.sign_extend(index).cast_unsigned().wrapping_mul(stride);
            self.fixed = self.fixed.wrapping_add(bytes);
            return Ok(());
        }
        let index = resize(b, Op::SConvert, index, bits);
        let bytes = match b.globals().bits(stride) {
            Some(stride) => calc!(b, IMul(index, stride)),
            None => calc!(b, IMul(index, stride)),
        };
        self.varying = Some(self.varying.map_or(bytes, |sum| calc!(b, IAdd(sum, bytes))));
        Ok(())
    }

    fn offset(self, b: &mut Builder<'_>) -> Value {
        let ty = b.globals_mut().scalar_type(unsigned(if self.is_device { 64 } else { 32 }));
        let fixed = b.globals_mut().constant(ty, self.fixed);
        match self.varying {
            Some(varying) if self.fixed == 0 => varying,
            Some(varying) => calc!(b, IAdd(varying, fixed)),
            None => fixed,
        }
    }
}

pub(super) struct Accesses<'a> {
    pub(super) spaces: &'a [Space],
    pub(super) layouts: &'a Layouts,

    pub(super) homes: [&'a Homes; 2],
    /// Whether shared memory is made of blocks.
    pub(super) is_shared_explicit: bool,
}

/// The places of the chains that have been followed.
type Places = FxHashMap<Value, Place>;

impl Accesses<'_> {
    pub(super) fn lower(&self, function: &mut Editor<'_>) -> Result<(), Error> {
        let (mut places, mut budget) = (Places::default(), Budget::new(function.view()));
        let (reachable, blocks) = (function.reachable(), function.blocks().collect::<Vec<_>>());
        for &block in &blocks {
            if reachable[block] {
                let step = |function: &mut Editor<'_>, inst| self.step(function, inst, &mut places);
                rewrite_block(function, block, &mut budget, step)?;
            } else {
                let end = function.terminator(block);
                let dead: Vec<Inst> = function.insts(block).filter(|&inst| inst != end).collect();
                function.remove_all(&dead);
            }
        }
        for phi in blocks.iter().flat_map(|&block| function.phis(block)).collect::<Vec<Inst>>() {
            for edge in 0..function.operands(phi).len() {
                let end = function.terminator(function.preds(function.block_of(phi))[edge]);
                self.redirect(&mut function.before(end), phi, edge, &places);
            }
        }
        remove_unused(function);
        Ok(())
    }

    /// Where `pointer` points, if that is in memory that is being lowered.
    fn place(&self, function: &Editor<'_>, pointer: Value, places: &Places) -> Option<Place> {
        let (globals, def) = (function.globals(), function.def(pointer));
        let (class, pointee) = globals.storage_class(def.ty).zip(globals.pointee(def.ty))?;
        if let Some(&place) = places.get(&pointer) {
            return Some(place);
        }
        let space = Space::of(class).filter(|space| self.spaces.contains(space))?;
        let is_explicit = match space {
            Space::Scratch | Space::Payloads => false,
            Space::Shared => self.is_shared_explicit,
            _ => true,
        };
        let is_base = match is_chain(def.op) {
            true => is_block(globals, pointee),
            false => !is_buffer_array(globals, def.ty),
        };
        let explicit = is_explicit.then(MatrixLayout::default);
        let is_device = class == StorageClass::PhysicalStorageBuffer;
        let mut place = Place { base: pointer, varying: None, fixed: 0, explicit, is_device };
        if let Some(&(pool, offset)) = self.homes.iter().find_map(|homes| homes.get(&pointer)) {
            place.base = pool;
            match globals.bits(offset) {
                Some(fixed) => place.fixed = fixed,
                None => place.varying = Some(offset),
            }
        }
        let has_layout =
            is_explicit || self.layouts.natural(pointee).is_some() || is_leaf(globals, pointee);
        (is_base && has_layout).then_some(place)
    }

    /// Says whether `inst` has been replaced.
    fn step(&self, function: &mut Editor<'_>, inst: Inst, places: &mut Places) -> Attempt<bool> {
        let is_pointer = |&value: &Value| {
            function
                .globals()
                .storage_class(function.ty(value))
                .and_then(Space::of)
                .is_some_and(|space| self.spaces.contains(&space))
        };
        if !function.operands(inst).iter().any(is_pointer) {
            return Ok(false);
        }
        let old = Old::of(function.view(), inst);
        let place = self.place(function, old.operands[0], places);
        let is_non_uniform =
            |v: &Value| v.as_inst().is_some_and(|i| function.flags(i).contains(Flags::NON_UNIFORM));
        let flags = if old.operands.iter().any(is_non_uniform) {
            Flags::NON_UNIFORM
        } else {
            Flags::empty()
        };
        let flags = flags | function.flags(inst) & Flags::NON_UNIFORM;
        let b = &mut builder(function, inst).with_flags(flags);
        let result = match (place, accessed_type(b.view(), inst)) {
            (Some(place), _) if is_chain(old.op) => {
                places.insert(inst.into(), self.follow(b, &old, place)?);
                return Ok(false);
            }
            // The chain that picks a buffer stays, as the base.
            (None, _)
                if is_chain(old.op)
                    && old.operands.len() > 2
                    && self.picks_buffer(b, old.operands[0]) =>
            {
                let buffer = b.access(old.operands[0], &old.operands[1..2]);
                Some(b.access(buffer, &old.operands[2..]))
            }
            (Some(place), _) if old.op == Op::ArrayLength => {
                Some(self.array_length(b, &old, place)?)
            }
            (_, Some(_)) if old.op == Op::CopyMemory => split_access(b, &old)?,
            (Some(place), Some(ty)) if is_scattered(b, ty, place) => split_access(b, &old)?,
            (Some(place), Some(ty))
                if b.globals().shape(ty).is_some_and(|s| s.0 == Scalar::Bool) =>
            {
                let words = shaped(b, Scalar::U32, ty);
                let mut operands = old.operands.clone();
                operands[0] = self.pointer(b, place, words);
                if old.op == Op::Load {
                    Some(calc!(b, INotEqual({ old.again(b, words, &operands) }, 0)))
                } else {
                    let one = b.globals_mut().constant(words, 1);
                    operands[1] = calc!(b, Select({ operands[1] }, one, 0));
                    old.again(b, Type::VOID, &operands);
                    None
                }
            }
            _ => {
                (0..old.operands.len()).for_each(|index| self.redirect(b, inst, index, places));
                return Ok(false);
            }
        };
        finish(function, inst, result);
        Ok(true)
    }

    fn picks_buffer(&self, function: &Editor<'_>, pointer: Value) -> bool {
        self.spaces.contains(&Space::Buffers)
            && is_buffer_array(function.globals(), function.ty(pointer))
    }

    /// Gives `user` a pointer with an offset, if its operand at `index` is accessed, is a chain or has
    /// moved.
    fn redirect(&self, b: &mut Builder<'_>, user: Inst, index: usize, places: &Places) {
        let old = b.operands(user)[index];
        let is_access = index == 0 && accesses_memory(b.view(), user) && !is_lowered(b.view(), old);
        let Some(place) = self.place(b, old, places) else { return };
        if place.base == old && !is_access {
            return;
        }
        let ty = b.ty(old);
        let pointer = match (place.is_device, b.globals().pointee(ty)) {
            (false, Some(pointee)) => self.pointer(b, place, pointee),
            _ => device_pointer(b, place, ty),
        };
        let pointer = keep_non_uniform(b, old, pointer);
        b.set_operand(user, index, pointer);
    }

    fn pointer(&self, b: &mut Builder<'_>, place: Place, pointee: Type) -> Value {
        let offset = place.offset(b);
        offset_pointer(b, place.base, offset, pointee)
    }

    /// Where the chain `old` leads from `place`.
    fn follow(&self, b: &mut Builder<'_>, old: &Old, mut place: Place) -> Attempt<Place> {
        let (pointer, mut indices) = (b.ty(old.operands[0]), &old.operands[1..]);
        let mut ty = b.globals().pointee(pointer).ok_or(NO_LAYOUT)?;
        if matches!(old.op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain) {
            let stride = match place.explicit {
                Some(_) => array_stride(b.globals(), pointer).map(|stride| b.u32(stride))?,
                None => self.layouts.natural(ty).ok_or(NO_LAYOUT)?.size,
            };
            place.advance(b, indices[0], stride)?;
            indices = &indices[1..];
        }
        for &index in indices {
            let known = b.globals().bits(index).unwrap_or(0) as u32;
            if let TypeKind::Struct { .. } = b.globals().kind(ty) {
                let offset =
                    self.layouts.offset(b.globals_mut(), ty, known, &mut place.explicit)?;
                let one = b.u32(1);
                place.advance(b, one, offset)?;
            } else {
                let stride = self.layouts.stride(b.globals_mut(), ty, place.explicit)?;
                place.advance(b, index, stride)?;
            }
            ty = b.globals().member(ty, known).ok_or(NO_LAYOUT)?;
        }
        Ok(place)
    }

    fn array_length(&self, b: &mut Builder<'_>, old: &Old, mut place: Place) -> Attempt<Value> {
        let block = b.globals().pointee(b.ty(old.operands[0])).ok_or(NO_LAYOUT)?;
        let array = b.globals().member(block, old.literals[0]).ok_or(NO_LAYOUT)?;
        let start =
            self.layouts.offset(b.globals_mut(), block, old.literals[0], &mut place.explicit)?;
        let (stride, word) = (array_stride(b.globals(), array)?, b.ty(start));
        let op = Lowered::Size.op(b.globals_mut());
        let size = b.emit(op, word, &[place.base]);
        let length = calc!(b, UDiv(ISub(UMax(size, start), start), stride));
        let bits = scalar_of(b, old.inst.into())?.bits();
        Ok(resize(b, Op::UConvert, length, bits))
    }
}

/// Whether a `ty` at `place` is more than one run of scalars.
fn is_scattered(function: &Editor<'_>, ty: Type, place: Place) -> bool {
    let is_column = matches!(function.globals().kind(ty), TypeKind::Vector { .. })
        && place.explicit.is_some_and(|matrices| matrices.is_row_major);
    is_column || !is_leaf(function.globals(), ty)
}

fn device_pointer(b: &mut Builder<'_>, place: Place, ty: Type) -> Value {
    let offset = place.offset(b);
    let number = b.ty(offset);
    let address = match b.def(place.base) {
        def if def.op == Op::ConvertUToPtr && b.ty(def.operands[0]) == number => def.operands[0],
        _ => b.emit(Op::ConvertPtrToU, number, &[place.base]),
    };
    let address = calc!(b, IAdd(address, offset));
    b.emit(Op::ConvertUToPtr, ty, &[address])
}
