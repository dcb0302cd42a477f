//! Accesses by byte offsets to ones as wide as the machine has.
//!
//! ```text
//! a: f32 = load buffer + i + 4              v: vec2<u32> = load buffer + i, Aligned 8
//! b: u32 = load buffer + i          =>      a = Bitcast v.y; b = v.x
//! ```
//!
//! Within a block, plain accesses whose addresses differ by a constant form a group, which ends where
//! something else may touch the memory. A wide load stands where the first of its parts did, and a wide
//! store where the last did. No byte is read that lies outside those that were.

use rustc_hash::FxHashMap;
use tepui_ir::spv::MemoryAccess as Mask;
use tepui_ir::{
    Builder, Def, Editor, Error, Flags, Function, Inst, Op, Props, Scalar, Type, Value, View,
};
use tepui_pass::{Context, FunctionPass};
use tepui_semantics::layout::leaf_size;
use tepui_semantics::{Address, ByteAddress, MemoryAccess, Obstacles, effects, is_plain};

use super::pointer::moved;
use super::space::Space;
use crate::calc::{calc, reduce};
use crate::lowering::{Attempt, Lowering, Old, Short, finish, remove_unused};
use crate::parts::{
    accessed_type, cast, cast_each, keep_non_uniform, member, resize, split_access, unsigned,
    vector, width,
};

/// How many groups of changeable memory are open at once, and how many stores one of them holds.
const MAX_GROUPS: usize = 8;
const MAX_STORES: usize = 64;

/// The loads and stores that a machine has for one [`Space`]: of one scalar, or of whole words.
///
/// The backend starts each buffer, the push constants and each pool at a multiple of 16 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AccessWidths {
    pub(crate) bytes: u32,
    alignment: u32,
}

impl AccessWidths {
    /// Up to `bytes` at once, which is at least 4 and at most 16, from an address that is a multiple of
    /// their number rounded up to a power of two.
    pub fn up_to(bytes: u32) -> Self {
        Self { bytes: bytes.clamp(4, 16), alignment: 16 }
    }

    /// These widths, where a multiple of `bytes` will do for all that are wider. It is at least 4.
    #[must_use]
    pub fn aligned_to(self, bytes: u32) -> Self {
        Self { alignment: bytes.max(4), ..self }
    }

    pub(crate) fn allow(self, bytes: u32, alignment: u32) -> bool {
        bytes <= self.bytes
            && bytes.is_multiple_of(4)
            && alignment >= bytes.next_power_of_two().min(self.alignment)
    }
}

/// The widths of each space that has any.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Widths([Option<AccessWidths>; Space::ALL.len()]);

impl Widths {
    pub(crate) fn with(mut self, spaces: &[Space], widths: AccessWidths) -> Self {
        spaces.iter().for_each(|&space| self.0[space as usize] = Some(widths));
        self
    }

    pub(crate) fn is_empty(self) -> bool {
        self.0.iter().all(Option::is_none)
    }

    /// Those that hold for `inst`, if it is a load or a store of lowered memory.
    pub(crate) fn at(self, function: View<'_>, inst: Inst) -> Option<AccessWidths> {
        let (Op::Load | Op::Store, &[pointer, ..]) = (function.op(inst), function.operands(inst))
        else {
            return None;
        };
        let space = Space::of(function.globals().storage_class(function.ty(pointer))?)?;
        let is_lowered = || match space {
            Space::Device => !function.def(pointer).op.is_chain(),
            _ => ByteAddress::of(function, pointer).is_some(),
        };
        self.0[space as usize].filter(|_| is_lowered())
    }

    /// Whether `inst` moves a vector that the machine can.
    pub(crate) fn allow(self, function: View<'_>, inst: Inst) -> bool {
        let fits = |widths: AccessWidths| {
            let (scalar, count) = function.globals().shape(accessed_type(function, inst)?)?;
            let alignment = MemoryAccess::of(function, inst)?.known_alignment(function, 16);
            Some(scalar.bits() == 32 && widths.allow(4 * count, alignment))
        };
        self.at(function, inst).and_then(fits).unwrap_or(false)
    }
}

/// Takes apart the vectors that the machine cannot move, or all that could be merged again.
#[derive(Clone, Copy)]
pub(crate) struct SplitAccesses {
    pub(crate) widths: Widths,
    pub(crate) takes_all: bool,
}

impl Lowering for SplitAccesses {
    fn name(&self) -> &'static str {
        "split-accesses"
    }

    fn wants(&self, function: View<'_>, inst: Inst) -> bool {
        accessed_type(function, inst).is_some_and(|ty| width(function.globals(), ty) > 1)
            && self.widths.at(function, inst).is_some()
            && (self.takes_all && is_plain(function, inst) || !self.widths.allow(function, inst))
    }

    fn rewrite(&self, b: &mut Builder<'_>, old: &Old) -> Attempt<Option<Value>> {
        split_access(b, old)
    }
}

/// The access to one scalar.
#[derive(Clone, Copy)]
struct Part {
    inst: Inst,
    /// Its place among the accesses of its block.
    time: usize,
    start: i64,
    size: u32,
    alignment: u32,
}

impl Part {
    fn end(self) -> i64 {
        self.start.saturating_add(self.size.into())
    }
}

/// The op, the base and the offset.
type Key = (Op, Value, Option<Value>);

struct Group {
    key: Key,
    widths: AccessWidths,
    /// All that the base leads to, unless that never changes.
    memory: Option<Address>,
    parts: Vec<Part>,
}

pub(crate) struct MergeAccesses(pub(crate) Widths);

impl FunctionPass for MergeAccesses {
    fn name(&self) -> &str {
        "merge-accesses"
    }

    fn applies(&self, function: &Function) -> bool {
        function.count(Op::Load) > 1 || function.count(Op::Store) > 1
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        let before = function.revision();
        for mut group in self.groups(function.view()) {
            group.parts.sort_by_key(|part| (part.start, part.size));
            let mut rest = &group.parts[..];
            while !rest.is_empty() {
                let (count, alignment) = group.longest_run(rest);
                let run = rest.split_off(..count).expect("a run is a prefix");
                if count > 1 {
                    merge(function, group.key.0, run, alignment);
                }
            }
        }
        if function.revision() != before {
            remove_unused(function);
        }
        Ok(())
    }
}

impl MergeAccesses {
    fn groups(&self, function: View<'_>) -> Vec<Group> {
        let (mut groups, mut open, mut constant) =
            (Vec::<Group>::new(), Vec::<usize>::new(), FxHashMap::default());
        for block in function.blocks() {
            for (time, inst) in function.insts(block).enumerate() {
                let props = effects(function, inst);
                if !props.intersects(Props::READS | Props::WRITES | Props::EFFECT) {
                    continue;
                }
                let found = self.part(function, inst, time);
                if props.contains(Props::MAY_TERMINATE) {
                    constant = FxHashMap::default();
                }
                open.retain(|&at| {
                    groups[at].outlives(function, inst, found.map(|it| (it.0, it.2)))
                });
                let Some((key, widths, part)) = found else { continue };
                let known =
                    constant.get(&key).or_else(|| open.iter().find(|&&at| groups[at].key == key));
                if let Some(&at) = known {
                    groups[at].parts.push(part);
                    continue;
                }
                let pointer = function.operands(inst)[0];
                let memory =
                    Address::of(function, key.1).or_else(|| Address::of(function, pointer));
                let memory =
                    memory.filter(|memory| key.0 == Op::Store || !memory.is_constant(function));
                match memory {
                    Some(_) => open.push(groups.len()),
                    None => _ = constant.insert(key, groups.len()),
                }
                if open.len() > MAX_GROUPS {
                    open.remove(0);
                }
                groups.push(Group { key, widths, memory, parts: vec![part] });
            }
            open.clear();
            if !constant.is_empty() {
                constant = FxHashMap::default();
            }
        }
        groups
    }

    fn part(
        &self,
        function: View<'_>,
        inst: Inst,
        time: usize,
    ) -> Option<(Key, AccessWidths, Part)> {
        let (widths, access) = (self.0.at(function, inst)?, MemoryAccess::of(function, inst)?);
        let (ty, globals) = (accessed_type(function, inst)?, function.globals());
        let is_number =
            matches!(globals.shape(ty), Some((Scalar::Int { .. } | Scalar::Float { .. }, 1)));
        let is_bare =
            function.literals(inst).first().is_none_or(|mask| mask & !Mask::Aligned.0 == 0);
        (access.is_plain() && is_bare && (is_number || globals.storage_class(ty).is_some()))
            .then_some(())?;
        let ByteAddress { base, offset, constant, .. } = access.bytes(function)?;
        let (size, alignment) = (leaf_size(globals, ty)?, access.known_alignment(function, 16));
        Some((
            (function.op(inst), base, offset),
            widths,
            Part { inst, time, start: constant, size, alignment },
        ))
    }
}

impl Group {
    /// Whether the group stays open past `inst`, which may be a `part` itself.
    fn outlives(&self, function: View<'_>, inst: Inst, part: Option<(Key, Part)>) -> bool {
        let Some(memory) = &self.memory else { return true };
        match part {
            Some((key, _)) if key.0 == Op::Load && self.key.0 == Op::Load => true,
            Some((key, new)) if key == self.key => {
                self.parts.len() < MAX_STORES
                    && self.parts.iter().all(|old| old.end() <= new.start || new.end() <= old.start)
            }
            None if Obstacles::default()
                .with(function, inst)
                .let_pass(function, self.parts[0].inst)
                .is_ok() =>
            {
                true
            }
            _ => {
                !effects(function, inst).contains(Props::MAY_TERMINATE)
                    && is_plain(function, inst)
                    && !memory.may_be_written_by(function, inst)
                    && (self.key.0 == Op::Load || !memory.may_be_read_by(function, inst))
            }
        }
    }

    /// How many of `parts`, which are in order, one access can do, and what its address is a multiple of.
    fn longest_run(&self, parts: &[Part]) -> (usize, u32) {
        let start = parts[0].start;
        let (mut best, mut end, mut alignment) = ((1, 0), start, 1);
        for (part, count) in parts.iter().zip(1..) {
            let (distance, reach) = (part.start.abs_diff(start), part.end().abs_diff(start));
            // What nothing asked for may be another invocation's, unless nothing can write it.
            let skips_words =
                self.memory.is_none() && distance % 4 == 0 && end.abs_diff(start) % 4 == 0;
            if reach > self.widths.bytes.into()
                || part.start > end && !skips_words
                || distance % u64::from(part.size.min(4)) != 0
            {
                break;
            }
            end = end.max(part.end());
            alignment = alignment.max(part.alignment.min(1 << distance.trailing_zeros().min(31)));
            if self.widths.allow(end.abs_diff(start) as u32, alignment) {
                best = (count, alignment);
            }
        }
        best
    }
}

fn merge(function: &mut Editor<'_>, op: Op, parts: &[Part], alignment: u32) {
    let (start, end) = (parts[0].start, parts.iter().map(|part| part.end()).max().unwrap_or(0));
    let times = parts.iter().copied();
    let leader = if op == Op::Load {
        times.min_by_key(|it| it.time)
    } else {
        times.max_by_key(|it| it.time)
    };
    let leader = leader.expect("there are parts");
    let b = &mut function.before(leader.inst);
    let word = b.globals_mut().scalar_type(Scalar::U32);
    let type_of =
        |b: &Builder<'_>, part: &Part| accessed_type(b.view(), part.inst).expect("it is typed");
    let first = type_of(b, &parts[0]);
    let element = if parts.iter().all(|part| part.size == 4 && type_of(b, part) == first) {
        first
    } else {
        word
    };
    let count = (end - start) as u32 / 4;
    let (ty, old) = (b.globals_mut().vector_type(element, count), b.operands(leader.inst)[0]);
    let pointer = moved(b, old, start - leader.start, ty).expect("the memory is lowered");
    let (pointer, literals) = (keep_non_uniform(b, old, pointer), [Mask::Aligned.0, alignment]);
    let place =
        |part: &Part| ((part.start - start) as u32 / 4, (part.start - start) as u32 % 4 * 8);
    if op == Op::Store {
        let mut words = vec![Short::new(); count as usize];
        for part in parts {
            let ((at, shift), value) = (place(part), b.operands(part.inst)[1]);
            match part.size {
                8 => {
                    let ty = b.globals_mut().vector_type(word, 2);
                    let pair = cast(b, value, ty);
                    (0..2).for_each(|half| words[(at + half) as usize].push(member(b, pair, half)));
                }
                4 => words[at as usize].push(cast(b, value, element)),
                size => {
                    let bits = cast_each(b, value, unsigned(8 * size));
                    words[at as usize].push(calc!(
                        b,
                        ShiftLeftLogical({ resize(b, Op::UConvert, bits, 32) }, shift)
                    ));
                }
            }
        }
        let words: Short<Value> =
            words.iter().map(|pieces| reduce(b, Op::BitwiseOr, pieces)).collect();
        let value = vector(b, &words);
        b.emit_def(Def::new(op, Type::VOID, &[pointer, value]).with_literals(&literals));
        return parts.iter().for_each(|part| function.remove(part.inst));
    }
    let whole = b.emit_def(Def::new(op, ty, &[pointer]).with_literals(&literals));
    let flags =
        parts.iter().map(|part| b.flags(part.inst)).reduce(Flags::merged).unwrap_or_default();
    whole.as_inst().into_iter().for_each(|whole| b.set_flags(whole, flags));
    for part in parts {
        let (b, (at, shift)) = (&mut function.before(part.inst), place(part));
        let mut word = |at| if count == 1 { whole } else { member(b, whole, at) };
        let value = match (part.size, word(at)) {
            (8, low) => {
                let pair = [low, word(at + 1)];
                vector(b, &pair)
            }
            (4, word) => word,
            (size, word) => {
                let low = calc!(b, ShiftRightLogical(word, shift));
                resize(b, Op::UConvert, low, 8 * size)
            }
        };
        finish(function, part.inst, Some(value));
    }
}
