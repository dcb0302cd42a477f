//! Edits to the tree: adding, moving and deleting constructs, and changing exits.

use crate::function::{ConstructData, Short};
use crate::{
    Block, Construct, ConstructKind, Def, Editor, Exit, Inst, Labels, Op, Region, Type, Value,
};

impl Editor<'_> {
    /// Splits the block of `position` there, with an if of two empty arms between the halves.
    /// The first half keeps the block's handle.
    pub fn insert_if(&mut self, position: Inst, condition: Value) -> Construct {
        self.insert_construct(position, ConstructKind::If, &[condition], 2)
    }

    /// As [`Self::insert_if`], for a loop whose two regions are empty. It never ends, until a
    /// block in it is given an exit that leaves it.
    pub fn insert_loop(&mut self, position: Inst) -> Construct {
        self.insert_construct(position, ConstructKind::Loop, &[], 2)
    }

    /// As [`Self::insert_if`], for a switch with an empty default case.
    pub fn insert_switch(&mut self, position: Inst, selector: Value) -> Construct {
        let switch = self.insert_construct(position, ConstructKind::Switch, &[selector], 1);
        let case = self.regions(switch)[0];
        self.function.regions[case].labels.is_default = true;
        switch
    }

    fn insert_construct(
        &mut self,
        position: Inst,
        kind: ConstructKind,
        operands: &[Value],
        regions: usize,
    ) -> Construct {
        let head = self.block_of(position);
        let region = self.region_of(head);
        let merge = self.function.new_block(region);
        self.move_tail(position, merge);
        self.hand_over_end(region, head, merge);
        let hints = Short::from_slice(&[0]);
        let data = ConstructData { kind, head, merge, regions: Short::new(), hints };
        let construct = self.function.constructs.push(data);
        self.function.blocks[merge].after = Some(construct);
        self.function.close(head, Exit::Construct(construct), operands);
        self.set_location(self.terminator(head), self.location(position));
        let mut before = head;
        for index in 0..regions {
            let region = self.function.new_region(Some(construct), Exit::End);
            let block = self.first_block(region);
            if kind == ConstructKind::Loop {
                self.add_edge(std::mem::replace(&mut before, block), block);
                if index == 1 {
                    self.add_edge(block, self.first_block(self.regions(construct)[0]));
                }
            } else {
                self.add_edge(head, block);
                self.add_edge(block, merge);
            }
        }
        construct
    }

    /// Adds an empty last case to `switch`. Phis after the switch are undefined on its edge.
    pub fn add_case(&mut self, switch: Construct, labels: Labels) -> Region {
        let case = self.function.new_region(Some(switch), Exit::End);
        self.function.regions[case].labels = labels;
        let block = self.first_block(case);
        self.add_edge(self.head(switch), block);
        let previous = self.last_block(self.regions(switch)[self.region_index(case) - 1]);
        if self.exit(previous) == Exit::Fallthrough {
            self.add_edge(previous, block);
        }
        self.add_edge_with(block, self.merge(switch), &mut |_| None);
        self.function.touch_control();
        case
    }

    /// Deletes the cases of `switch` that `keep` rejects. At least one must stay, and none that
    /// stays may fall through to one that goes.
    pub fn retain_cases(&mut self, switch: Construct, mut keep: impl FnMut(Region) -> bool) {
        let (kept, doomed): (Short<Region>, Short<Region>) =
            self.regions(switch).iter().copied().partition(|&case| keep(case));
        assert!(!kept.is_empty(), "a switch keeps a case");
        for case in doomed.into_iter().rev() {
            self.delete_blocks(self.first_block(case), self.last_block(case), Vec::new());
        }
        for (index, &case) in kept.iter().enumerate() {
            self.function.regions[case].index = index as u32;
        }
        self.function.constructs[switch].regions = kept;
        self.function.reorder(switch);
    }

    /// Changes what leads to `case`.
    pub fn set_labels(&mut self, case: Region, labels: Labels) {
        let changed = *self.labels(case) != labels;
        self.function.regions[case].labels = labels;
        self.touch_if(changed);
    }

    /// Changes the [hints](crate::Function::hints) of `construct`.
    pub fn set_hints(&mut self, construct: Construct, hints: &[u32]) {
        let hints = if hints.is_empty() { &[0] } else { hints };
        self.touch_if(self.hints(construct) != hints);
        self.function.constructs[construct].hints = Short::from_slice(hints);
    }

    /// Lets the arms of an if change places. Its condition is the caller's to negate.
    pub fn swap_arms(&mut self, construct: Construct) {
        self.function.constructs[construct].regions.swap(0, 1);
        for index in 0..2 {
            let arm = self.regions(construct)[index];
            self.function.regions[arm].index = index as u32;
        }
        self.function.reorder(construct);
        self.function.touch_control();
    }

    /// Changes how the last block of a region is left. `operand` is the condition of an
    /// [`Exit::RepeatIf`] or the value of an [`Exit::Return`].
    ///
    /// Edges that stay keep their phi operands. On a new edge, each phi gets what `phi_value`
    /// gives for it, or is undefined.
    ///
    /// # Panics
    /// If the old or the new exit is a construct.
    pub fn set_exit(
        &mut self,
        block: Block,
        exit: Exit,
        operand: Option<Value>,
        mut phi_value: impl FnMut(Inst) -> Option<Value>,
    ) {
        self.redirect(block, exit, &mut phi_value);
        self.rewrite(self.terminator(block), Def::new(Op::Exit, Type::VOID, operand.as_slice()));
    }

    /// Makes the last block of a region leave the shader by `def`, such as an [`Op::Kill`].
    pub fn set_terminate(&mut self, block: Block, def: Def<'_>) {
        self.redirect(block, Exit::Terminate, &mut |_| None);
        self.rewrite(self.terminator(block), def);
    }

    fn redirect(&mut self, block: Block, exit: Exit, value: &mut dyn FnMut(Inst) -> Option<Value>) {
        let is_construct = |exit: Exit| matches!(exit, Exit::Construct(_));
        assert!(!is_construct(exit) && !is_construct(self.exit(block)), "not the end of a region");
        if self.exit(block) == exit {
            return;
        }
        let old: Short<Block> = self.succs(block).collect();
        let new: Short<Block> = self.targets(block, exit).collect();
        for &to in old.iter().filter(|to| !new.contains(to)) {
            self.remove_edge(block, to);
        }
        for &to in new.iter().filter(|to| !old.contains(to)) {
            self.add_edge_with(block, to, value);
        }
        self.function.blocks[block].exit = exit;
        self.function.touch_control();
    }

    /// Deletes `from` and everything after it in its region. Its block is left with
    /// [`Exit::Unreachable`], and uses of what was deleted become undefined.
    pub fn truncate(&mut self, from: Inst) {
        let block = self.block_of(from);
        let (region, terminator) = (self.region_of(block), self.terminator(block));
        let tail = self.insts_with_debug(block).skip_while(|&inst| inst != from);
        let doomed: Vec<Inst> = tail.filter(|&inst| inst != terminator).collect();
        match self.construct_after(block) {
            Some(construct) => {
                self.function.truncate_operands(terminator, 0);
                let first = self.first_block(self.regions(construct)[0]);
                self.delete_blocks(first, self.last_block(region), doomed);
                self.forget_construct(construct);
                self.function.blocks[block].exit = Exit::Unreachable;
                self.function.blocks[block].next = self.blocks[self.last_block(region)].next;
                self.function.regions[region].last = block;
                self.rewrite(terminator, Def::new(Op::Exit, Type::VOID, &[]));
            }
            None => {
                self.set_exit(block, Exit::Unreachable, None, |_| None);
                self.remove_all(&doomed);
            }
        }
    }

    /// Deletes `construct` with all that is in it and the phis after it, and joins the blocks
    /// around it under the handle of the first. Uses of what was deleted become undefined.
    pub fn remove_construct(&mut self, construct: Construct) {
        let (head, merge) = (self.head(construct), self.merge(construct));
        let doomed: Vec<Inst> = self.phis(merge).chain([self.terminator(head)]).collect();
        // Edges to a block without predecessors are passed over, and its phis go anyway.
        self.function.blocks[merge].preds.clear();
        let regions = self.regions(construct);
        let (first, last) = (regions[0], regions[regions.len() - 1]);
        self.delete_blocks(self.first_block(first), self.last_block(last), doomed);
        self.forget_construct(construct);
        self.move_tail(self.start(merge), head);
        self.hand_over_end(self.region_of(head), merge, head);
    }

    /// Moves the code from `from` up to but not including `to`, constructs and all, to just
    /// before `position`.
    ///
    /// `from` and `to` are in one region, in that order, and `position` is outside what moves.
    /// None of the three is a phi. Breaks and continues that move keep their targets.
    pub fn move_range(&mut self, from: Inst, to: Inst, position: Inst) {
        let (first, last, target) =
            (self.block_of(from), self.block_of(to), self.block_of(position));
        if from == to || position == to || position == from {
            return;
        }
        if first == last {
            let mut inst = from;
            while inst != to {
                let next = Inst(self.insts[inst].next);
                self.move_before(inst, position);
                inst = next;
            }
            return;
        }
        if target == last {
            return self.move_range(to, position, from);
        }
        if target == first {
            return self.move_range(position, from, to);
        }
        // Three blocks trade their tails in a circle, through a spare one.
        let (source, destination) = (self.region_of(first), self.region_of(target));
        let spare = self.function.new_block(destination);
        self.move_tail(position, spare);
        self.move_tail(from, target);
        self.move_tail(to, first);
        let mut block = target;
        while block != last {
            block = self.merge(self.construct_after(block).expect("`to` follows `from`"));
            self.function.blocks[block].region = destination;
        }
        self.move_tail(position, last);
        self.hand_over_end(source, last, first);
        self.hand_over_end(destination, target, last);
    }

    /// Replaces a construct with the code of `region`, one of its own, as if control had gone
    /// straight there and could enter none of the others.
    ///
    /// Only the region's last block may break from the construct. It must not fall through,
    /// and if the construct is a loop, nothing may continue it or reach the end of its body.
    /// If the region ends in a jump further out, what followed the construct is deleted too.
    pub fn inline_region(&mut self, region: Region) {
        let construct = self.owner(region).expect("the region belongs to a construct");
        let (head, merge) = (self.head(construct), self.merge(construct));
        let first = self.first_block(region);
        self.resolve_phis(first, head);
        let (end, position) = (self.terminator(self.last_block(region)), self.terminator(head));
        self.move_range(self.start(first), end, position);

        let exit = self.exit(first);
        if self.succs(first).any(|succ| succ == merge) {
            self.resolve_phis(merge, first);
            return self.remove_construct(construct);
        }
        let phis = self.succs(first).flat_map(|succ| self.phis(succ));
        let values: Vec<Value> = phis.map(|phi| self.phi_operand(phi, first)).collect();
        let (op, operands) = (self.op(end), Short::from_slice(self.operands(end)));
        let (block, mut values) = (self.block_of(position), values.into_iter());
        self.set_location(position, self.location(end));
        self.truncate(position);
        self.redirect(block, exit, &mut |_| values.next());
        self.rewrite(position, Def::new(op, Type::VOID, &operands));
    }
}
