//! Instructions, their order in blocks, and use lists.

use std::iter::from_fn;

use crate::handles::Span;
use crate::{Annotations, Block, Def, Flags, Function, Inst, Location, Op, Type, Value};

/// Ends a linked list, or stands for no block.
pub(crate) const NONE: u32 = u32::MAX;

#[derive(Clone, Debug)]
pub(crate) struct InstData {
    pub(crate) op: Op,
    pub(crate) flags: Flags,
    pub(crate) is_debug: bool,
    pub(crate) ty: Type,
    /// [`NONE`] once the instruction is removed.
    pub(crate) block: u32,
    pub(crate) prev: u32,
    pub(crate) next: u32,
    pub(crate) operands: Span,
    /// How many operands fit before the list must move.
    pub(crate) capacity: u32,
    pub(crate) literals: Span,
    /// The heads of two use lists: by ordinary instructions, and by debug ones.
    pub(crate) first_use: [u32; 2],
    pub(crate) annotations: Annotations,
    pub(crate) location: Location,
    /// The function's revision at the last change, as far as 32 bits can tell.
    pub(crate) changed_at: u32,
}

/// An operand's place in the use list of its value. Globals have no use lists.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    pub(crate) user: Inst,
    pub(crate) prev: u32,
    pub(crate) next: u32,
}

/// One operand of one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    /// The instruction.
    pub user: Inst,
    /// The position among its operands.
    pub index: usize,
}

#[inline]
fn inst_at(index: u32) -> Option<Inst> {
    (index != NONE).then_some(Inst(index))
}

#[inline]
fn visible((inst, data): (Inst, &InstData)) -> Option<Inst> {
    (!data.is_debug).then_some(inst)
}

impl Function {
    /// The op of `inst`.
    #[inline]
    pub fn op(&self, inst: Inst) -> Op {
        self.insts[inst].op
    }

    /// The values that `inst` reads.
    #[inline]
    pub fn operands(&self, inst: Inst) -> &[Value] {
        &self.operands[self.insts[inst].operands.range()]
    }

    /// The literals of `inst`.
    #[inline]
    pub fn literals(&self, inst: Inst) -> &[u32] {
        &self.literals[self.insts[inst].literals.range()]
    }

    #[inline(always)]
    pub(crate) fn inst_def(&self, inst: Inst) -> Def<'_> {
        Def::new(self.op(inst), self.insts[inst].ty, self.operands(inst))
            .with_literals(self.literals(inst))
    }

    /// The flags of `inst`.
    #[inline]
    pub fn flags(&self, inst: Inst) -> Flags {
        self.insts[inst].flags
    }

    /// The name of `inst`, and its decorations other than [`Flags`].
    #[inline]
    pub fn annotations(&self, inst: Inst) -> Annotations {
        self.insts[inst].annotations
    }

    /// Where `inst` came from.
    #[inline]
    pub fn location(&self, inst: Inst) -> Location {
        self.insts[inst].location
    }

    /// Whether `inst` is in the function, and has not been removed.
    #[inline]
    pub fn contains(&self, inst: Inst) -> bool {
        self.insts.get(inst).is_some_and(|data| data.block != NONE)
    }

    /// Whether `inst` may have been made, or have had its definition or flags changed, since the
    /// function was at `revision`. Moving it does not count.
    #[inline]
    pub fn has_changed(&self, inst: Inst, revision: u64) -> bool {
        self.insts[inst].changed_at >= u32::try_from(revision).unwrap_or(u32::MAX)
    }

    #[inline]
    pub(crate) fn stamp(&self) -> u32 {
        u32::try_from(self.revision).unwrap_or(u32::MAX)
    }

    /// Counts a change to `inst`.
    #[inline]
    pub(crate) fn touch(&mut self, inst: Inst) {
        self.insts[inst].changed_at = self.stamp();
        self.revision += 1;
    }

    /// The block that holds `inst`.
    #[inline]
    pub fn block_of(&self, inst: Inst) -> Block {
        Block(self.insts[inst].block)
    }

    /// The instructions of `block`, from its phis to its terminator.
    #[inline]
    pub fn insts(&self, block: Block) -> impl Iterator<Item = Inst> + '_ {
        self.chain(self.blocks[block].first, |data| data.next).filter_map(visible)
    }

    /// As [`Self::insts`], with the debug instructions between them.
    #[inline]
    pub fn insts_with_debug(&self, block: Block) -> impl Iterator<Item = Inst> + '_ {
        self.chain(self.blocks[block].first, |data| data.next).map(|(inst, _)| inst)
    }

    /// The phis of `block`.
    #[inline]
    pub fn phis(&self, block: Block) -> impl Iterator<Item = Inst> + '_ {
        let insts = self.chain(self.blocks[block].first, |data| data.next);
        insts.map_while(|(inst, data)| (data.op == Op::Phi).then_some(inst))
    }

    /// The first instruction of `block`.
    #[inline]
    pub fn first(&self, block: Block) -> Inst {
        self.insts(block).next().expect("a block has a terminator")
    }

    /// The position just after the phis of `block`, for inserting, moving or copying code. It
    /// may be a debug instruction.
    #[inline]
    pub fn start(&self, block: Block) -> Inst {
        let mut insts = self.insts_with_debug(block);
        insts.find(|&inst| self.op(inst) != Op::Phi).expect("a block has a terminator")
    }

    /// The last instruction of `block`, which takes its [exit](Self::exit).
    #[inline]
    pub fn terminator(&self, block: Block) -> Inst {
        Inst(self.blocks[block].last)
    }

    /// The instruction after `inst` in its block. For one that is removed, it is what came after it
    /// then, so that a walk can go on.
    #[inline]
    pub fn next(&self, inst: Inst) -> Option<Inst> {
        self.chain(self.insts[inst].next, |data| data.next).find_map(visible)
    }

    /// The instruction before `inst` in its block.
    #[inline]
    pub fn prev(&self, inst: Inst) -> Option<Inst> {
        self.chain(self.insts[inst].prev, |data| data.prev).find_map(visible)
    }

    /// Where the result of `inst` is used, in no particular order.
    #[inline]
    pub fn uses(&self, inst: Inst) -> impl Iterator<Item = Use> + '_ {
        self.use_list(self.insts[inst].first_use[0])
    }

    /// The debug instructions that mention `inst`.
    pub fn debug_users(&self, inst: Inst) -> impl Iterator<Item = Inst> + '_ {
        self.use_list(self.insts[inst].first_use[1]).map(|used| used.user)
    }

    /// Whether the result of `inst` is used.
    #[inline]
    pub fn is_used(&self, inst: Inst) -> bool {
        self.insts[inst].first_use[0] != NONE
    }

    /// The use of `inst`, if it has exactly one.
    #[inline]
    pub fn only_use(&self, inst: Inst) -> Option<Use> {
        let first = self.insts[inst].first_use[0];
        self.use_list(first).next().filter(|_| self.links[first as usize].next == NONE)
    }

    /// The block at whose end or within which a use reads its value: for a phi, the predecessor.
    #[inline]
    pub fn use_block(&self, used: Use) -> Block {
        let block = self.block_of(used.user);
        if self.op(used.user) == Op::Phi { self.preds(block)[used.index] } else { block }
    }

    /// The operand of `phi` for the edge from `pred`.
    #[inline]
    pub fn phi_operand(&self, phi: Inst, pred: Block) -> Value {
        self.operands(phi)[self.pred_index(self.block_of(phi), pred)]
    }

    #[inline]
    fn use_list(&self, first: u32) -> impl Iterator<Item = Use> + '_ {
        let mut at = first;
        from_fn(move || {
            let &Link { user, next, .. } = self.links.get(at as usize)?;
            let slot = std::mem::replace(&mut at, next);
            Some(Use { user, index: (slot - self.insts[user].operands.start) as usize })
        })
    }

    /// The instructions from `first` on. [`NONE`] is out of bounds, so one test serves as both.
    #[inline]
    fn chain(
        &self,
        first: u32,
        step: impl Fn(&InstData) -> u32,
    ) -> impl Iterator<Item = (Inst, &InstData)> {
        let mut at = first;
        from_fn(move || {
            let data = self.insts.get(Inst(at))?;
            Some((Inst(std::mem::replace(&mut at, step(data))), data))
        })
    }

    /// An instruction that stands nowhere yet.
    #[inline]
    pub(crate) fn new_inst(&mut self, def: Def<'_>, is_debug: bool) -> Inst {
        let inst = self.insts.push(InstData {
            op: def.op,
            flags: Flags::empty(),
            is_debug,
            ty: def.ty,
            block: NONE,
            prev: NONE,
            next: NONE,
            operands: Span { start: self.operands.len() as u32, len: def.operands.len() as u32 },
            capacity: def.operands.len() as u32,
            literals: Span::push(&mut self.literals, def.literals),
            first_use: [NONE; 2],
            annotations: Annotations::NONE,
            location: Location::NONE,
            changed_at: self.stamp(),
        });
        def.operands.iter().for_each(|&value| self.append_operand(inst, value, is_debug));
        self.size += usize::from(!is_debug);
        self.census.add(def.op);
        self.revision += 1;
        inst
    }

    /// Adds to the pool the next operand of `user`, whose span already counts it.
    #[inline(always)]
    pub(crate) fn append_operand(&mut self, user: Inst, value: Value, is_debug: bool) {
        let slot = self.links.len() as u32;
        let head = value.as_inst().map(|def| &mut self.insts[def].first_use[usize::from(is_debug)]);
        let next = head.map_or(NONE, |head| std::mem::replace(head, slot));
        if let Some(second) = self.links.get_mut(next as usize) {
            second.prev = slot;
        }
        self.operands.push(value);
        self.links.push(Link { user, prev: NONE, next });
    }

    /// Puts `inst` into `block`, before `next` or, if that is [`NONE`], last.
    #[inline]
    pub(crate) fn place(&mut self, inst: Inst, block: Block, next: u32) {
        let prev = match inst_at(next) {
            Some(next) => std::mem::replace(&mut self.insts[next].prev, inst.0),
            None => std::mem::replace(&mut self.blocks[block].last, inst.0),
        };
        match inst_at(prev) {
            Some(prev) => self.insts[prev].next = inst.0,
            None => self.blocks[block].first = inst.0,
        }
        let data = &mut self.insts[inst];
        (data.block, data.prev, data.next) = (block.0, prev, next);
    }

    /// Takes `inst` out of its block.
    #[inline]
    pub(crate) fn unplace(&mut self, inst: Inst) {
        let InstData { block, prev, next, .. } = self.insts[inst];
        match inst_at(prev) {
            Some(prev) => self.insts[prev].next = next,
            None => self.blocks[Block(block)].first = next,
        }
        match inst_at(next) {
            Some(next) => self.insts[next].prev = prev,
            None => self.blocks[Block(block)].last = prev,
        }
        self.insts[inst].block = NONE;
    }

    /// Moves `from` and the rest of its block to the end of `into`, which is another.
    pub(crate) fn move_insts(&mut self, from: Inst, into: Block) {
        let (old, joint) = (self.block_of(from), self.blocks[into].last);
        let cut = std::mem::replace(&mut self.insts[from].prev, joint);
        self.blocks[into].last = std::mem::replace(&mut self.blocks[old].last, cut);
        for (block, before, next) in [(old, cut, NONE), (into, joint, from.0)] {
            match inst_at(before) {
                Some(before) => self.insts[before].next = next,
                None => self.blocks[block].first = next,
            }
        }
        let mut next = from;
        while let Some(data) = self.insts.get_mut(next) {
            (data.block, next) = (into.0, Inst(data.next));
        }
    }

    /// Makes the operand in `slot` `value`.
    #[inline]
    pub(crate) fn set_slot(&mut self, slot: usize, value: Value) {
        let is_debug = self.insts[self.links[slot].user].is_debug;
        self.unlink(slot, is_debug);
        self.operands[slot] = value;
        self.link(slot, is_debug);
        self.touch(self.links[slot].user);
    }

    /// Appends an operand, moving the list to the end of the pool if it is full.
    pub(crate) fn push_operand(&mut self, inst: Inst, value: Value) {
        let InstData { operands: old, capacity, is_debug, .. } = self.insts[inst];
        if old.len == capacity {
            let (start, capacity) = (self.operands.len(), (capacity * 2).max(2));
            let unlinked = Link { user: inst, prev: NONE, next: NONE };
            self.operands.resize(start + capacity as usize, value);
            self.links.resize(start + capacity as usize, unlinked);
            for (from, to) in old.range().zip(start..) {
                self.unlink(from, is_debug);
                self.operands[to] = self.operands[from];
                self.link(to, is_debug);
            }
            (self.insts[inst].operands.start, self.insts[inst].capacity) = (start as u32, capacity);
        }
        let slot = self.insts[inst].operands.range().end;
        self.insts[inst].operands.len += 1;
        self.operands[slot] = value;
        self.link(slot, is_debug);
    }

    /// Drops the operands of `inst` from `len` on.
    #[inline]
    pub(crate) fn truncate_operands(&mut self, inst: Inst, len: usize) {
        let InstData { operands, is_debug, .. } = self.insts[inst];
        operands.range().skip(len).for_each(|slot| self.unlink(slot, is_debug));
        self.insts[inst].operands.len = len as u32;
    }

    #[inline]
    fn link(&mut self, slot: usize, is_debug: bool) {
        let Some(def) = self.operands[slot].as_inst() else { return };
        let head = &mut self.insts[def].first_use[usize::from(is_debug)];
        let next = std::mem::replace(head, slot as u32);
        (self.links[slot].prev, self.links[slot].next) = (NONE, next);
        if next != NONE {
            self.links[next as usize].prev = slot as u32;
        }
    }

    #[inline]
    fn unlink(&mut self, slot: usize, is_debug: bool) {
        let Some(def) = self.operands[slot].as_inst() else { return };
        let Link { prev, next, .. } = self.links[slot];
        match prev {
            NONE => self.insts[def].first_use[usize::from(is_debug)] = next,
            _ => self.links[prev as usize].next = next,
        }
        if next != NONE {
            self.links[next as usize].prev = prev;
        }
    }
}
