//! The steps that control-flow edits are made of. Between them a function is not well formed.

use crate::function::{BlockData, Short};
use crate::{Block, Construct, Editor, Exit, Inst, Op, Region, Value};

impl Editor<'_> {
    /// Records an edge. Each phi of `to` gets an operand that is yet to be set: the phi itself.
    pub(super) fn add_edge(&mut self, from: Block, to: Block) {
        let function = &mut *self.function;
        function.blocks[from].edge_hint = function.preds(to).len() as u32;
        function.blocks[to].preds.push(from);
        self.for_each_phi(to, |editor, phi| editor.function.push_operand(phi, phi.into()));
    }

    /// `edit` must leave the phis of `block` where they are.
    #[inline]
    fn for_each_phi(&mut self, block: Block, mut edit: impl FnMut(&mut Self, Inst)) {
        let mut phi = Inst(self.blocks[block].first);
        while self.insts.get(phi).is_some_and(|data| data.op == Op::Phi) {
            edit(self, phi);
            phi = Inst(self.insts[phi].next);
        }
    }

    /// Records an edge, with an operand for each phi of `to`: what `value` gives, or undefined.
    pub(super) fn add_edge_with(
        &mut self,
        from: Block,
        to: Block,
        value: &mut dyn FnMut(Inst) -> Option<Value>,
    ) {
        self.add_edge(from, to);
        let index = self.preds(to).len() - 1;
        self.for_each_phi(to, |editor, phi| {
            let ty = editor.ty(phi);
            let value = value(phi).unwrap_or_else(|| editor.globals.undef(ty));
            editor.set_operand(phi, index, value);
        });
    }

    /// Forgets an edge and its phi operands. The last edge takes its position.
    pub(super) fn remove_edge(&mut self, from: Block, to: Block) {
        let (index, last) = (self.pred_index(to, from), self.preds(to).len() - 1);
        self.for_each_phi(to, |editor, phi| {
            editor.set_operand(phi, index, editor.operands(phi)[last]);
            editor.function.truncate_operands(phi, last);
            editor.function.touch(phi);
        });
        self.function.blocks[to].preds.swap_remove(index);
        if let Some(&moved) = self.preds(to).get(index) {
            self.function.blocks[moved].edge_hint = index as u32;
        }
    }

    /// Moves `from`, the rest of its block and that block's exit to the end of `into`, which has
    /// no terminator. The old block is then the one without.
    pub(super) fn move_tail(&mut self, from: Inst, into: Block) {
        let function = &mut *self.function;
        let old = function.block_of(from);
        for succ in function.succs(old).collect::<Short<Block>>() {
            let index = function.pred_index(succ, old);
            function.blocks[succ].preds[index] = into;
        }
        let BlockData { exit, next, edge_hint, .. } = function.blocks[old];
        let data = &mut function.blocks[into];
        (data.exit, data.next, data.edge_hint) = (exit, next, edge_hint);
        function.blocks[old].exit = Exit::Unreachable;
        if let Exit::Construct(construct) = exit {
            function.constructs[construct].head = into;
        }
        function.move_insts(from, into);
        function.touch_control();
    }

    /// Makes `new` the last block of its region if `old` was.
    pub(super) fn hand_over_end(&mut self, region: Region, old: Block, new: Block) {
        if self.last_block(region) == old {
            self.function.regions[region].last = new;
        }
    }

    /// Deletes the blocks from `first` to `last`, in the order of `blocks()`, with the constructs
    /// that they lead into and the edges that leave them. Edges into them are the caller's.
    pub(super) fn delete_blocks(&mut self, first: Block, last: Block, mut doomed: Vec<Inst>) {
        let after = |&block: &Block| if block == last { None } else { self.next_block(block) };
        let blocks: Short<Block> = std::iter::successors(Some(first), after).collect();
        blocks.iter().for_each(|&block| self.function.blocks[block].preds.clear());
        // Backwards, so that edges mostly go in the reverse of the order that they came in.
        for &block in blocks.iter().rev() {
            for succ in self.succs(block).collect::<Short<Block>>() {
                if !self.preds(succ).is_empty() {
                    self.remove_edge(block, succ);
                }
            }
            doomed.extend(self.insts_with_debug(block));
        }
        for &block in &blocks {
            if let Some(construct) = self.construct_after(block) {
                self.forget_construct(construct);
            }
        }
        self.remove_all(&doomed);
        self.function.touch_control();
    }

    pub(super) fn forget_construct(&mut self, construct: Construct) {
        self.function.constructs[construct].regions.clear();
    }
}
