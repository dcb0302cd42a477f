//! A self-check of all that a function stores twice.

use super::NONE;
use crate::{Block, Construct, ConstructKind, Error, Exit, Function, Inst, Props, Region, Table};

macro_rules! ensure {
    ($holds:expr, $($message:tt)*) => {
        if !$holds {
            return Err(Error::new(format!($($message)*)));
        }
    };
}

impl Function {
    /// Checks that the links of the tree, the lists of instructions, the use lists, the size and
    /// the predecessors all agree, in linear time.
    ///
    /// Each edit keeps them so, if it is used as documented.
    ///
    /// # Errors
    /// The first disagreement.
    pub fn audit(&self) -> Result<(), Error> {
        let blocks = self.audit_tree()?;
        let insts = self.audit_lists(&blocks)?;
        self.audit_uses(&insts)?;
        for &block in &blocks {
            let is_in_order = self.next_block(block) == self.find_next_block(block);
            ensure!(is_in_order, "{block:?} has the wrong block after it");
        }
        self.audit_edges(&blocks)
    }

    /// Gives the blocks that the tree holds.
    fn audit_tree(&self) -> Result<Vec<Block>, Error> {
        let (mut blocks, mut seen) = (Vec::new(), self.block_table());
        let mut regions: Vec<Region> = vec![self.body()];
        let mut constructs = 0;
        ensure!(self.first_block(self.body()) == self.entry(), "the entry is not the first block");
        while let Some(region) = regions.pop() {
            let (mut block, mut after) = (self.first_block(region), None);
            loop {
                ensure!(!std::mem::replace(&mut seen[block], true), "{block:?} is in two places");
                ensure!(self.region_of(block) == region, "{block:?} has the wrong region");
                ensure!(self.construct_before(block) == after, "{block:?} follows something else");
                blocks.push(block);
                let Exit::Construct(construct) = self.exit(block) else { break };
                self.audit_construct(construct, block)?;
                regions.extend(self.regions(construct));
                (block, after) = (self.merge(construct), Some(construct));
                constructs += 1;
            }
            ensure!(self.last_block(region) == block, "{region:?} has the wrong last block");
        }
        let live = self.constructs.keys().filter(|&c| self.contains_construct(c)).count();
        ensure!(live == constructs, "a construct is neither in the tree nor removed");
        Ok(blocks)
    }

    fn audit_construct(&self, construct: Construct, head: Block) -> Result<(), Error> {
        let regions = self.regions(construct);
        let is_complete = match self.kind(construct) {
            ConstructKind::Switch => !regions.is_empty(),
            _ => regions.len() == 2,
        };
        ensure!(is_complete, "{construct:?} has {} regions", regions.len());
        ensure!(self.head(construct) == head, "{construct:?} has the wrong head");
        for (index, &region) in regions.iter().enumerate() {
            let place = (self.owner(region), self.region_index(region));
            ensure!(place == (Some(construct), index), "{region:?} has the wrong owner or index");
        }
        Ok(())
    }

    /// Gives the parameters, and the instructions that `blocks` hold.
    fn audit_lists(&self, blocks: &[Block]) -> Result<Vec<Inst>, Error> {
        let mut insts = self.params.clone();
        for &param in &self.params {
            ensure!(self.block_of(param) == self.entry(), "{param:?} has the wrong block");
        }
        for &block in blocks {
            // A list that runs in a circle comes to an instruction from two sides.
            let mut prev = NONE;
            for inst in self.insts_with_debug(block) {
                let data = &self.insts[inst];
                ensure!(data.block == block.0, "{inst:?} has the wrong block");
                ensure!(data.prev == prev, "{inst:?} has the wrong instruction before it");
                let is_debug = data.op.builtin().map(|info| info.props().contains(Props::DEBUG));
                ensure!(is_debug != Some(!data.is_debug), "{inst:?} is wrongly hidden or shown");
                insts.push(inst);
                prev = inst.0;
            }
            ensure!(prev != NONE, "{block:?} is empty");
            ensure!(self.blocks[block].last == prev, "{block:?} has the wrong last instruction");
        }
        let live = self.insts.keys().filter(|&inst| self.contains(inst)).count();
        ensure!(live == insts.len(), "an instruction is neither in a block nor removed");
        let size = insts.iter().filter(|&&inst| !self.insts[inst].is_debug).count();
        ensure!(size == self.size, "the size is {size}, but is recorded as {}", self.size);
        let mut census = super::census::Census::new();
        insts.iter().for_each(|&inst| census.add(self.op(inst)));
        ensure!(census == self.census, "the counts of ops are out of date");
        Ok(insts)
    }

    fn audit_uses(&self, insts: &[Inst]) -> Result<(), Error> {
        let mut is_listed = vec![false; self.operands.len()];
        for (inst, data) in &self.insts {
            for (first, is_debug) in data.first_use.into_iter().zip([false, true]) {
                let (mut slot, mut prev) = (first, NONE);
                while slot != NONE {
                    let (at, link) = (slot as usize, self.links[slot as usize]);
                    let user = &self.insts[link.user];
                    let is_use = self.contains(link.user)
                        && user.operands.range().contains(&at)
                        && user.is_debug == is_debug
                        && self.operands[at] == inst.into();
                    ensure!(is_use, "{inst:?} lists a use that is none");
                    ensure!(link.prev == prev, "the use list of {inst:?} is broken");
                    is_listed[at] = true;
                    (slot, prev) = (link.next, slot);
                }
            }
        }
        for &user in insts {
            for at in self.insts[user].operands.range() {
                let value = self.operands[at];
                let is_known = is_listed[at] || value.as_global().is_some();
                ensure!(is_known, "{value:?} does not list its use by {user:?}");
                ensure!(self.links[at].user == user, "an operand of {user:?} has the wrong user");
            }
        }
        Ok(())
    }

    fn audit_edges(&self, blocks: &[Block]) -> Result<(), Error> {
        let mut expected: Table<Block, Vec<Block>> = self.block_table();
        for &block in blocks {
            self.succs(block).for_each(|succ| expected[succ].push(block));
        }
        for &block in blocks {
            let mut preds = self.preds(block).to_vec();
            preds.sort_unstable();
            expected[block].sort_unstable();
            ensure!(preds == expected[block], "{block:?} has the wrong predecessors");
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Module, Op, Scalar};

    /// The parts of `fn(n) { sum = n + n; if true {}; return sum }`.
    struct Parts {
        n: Inst,
        sum: Inst,
        branch: Construct,
        arm: Region,
        merge: Block,
    }

    fn audit_after(corrupt: fn(&mut Function, &Parts)) -> Result<(), Error> {
        let mut module = Module::default();
        let u32 = module.globals_mut().scalar_type(Scalar::U32);
        let func = module.add_function(&[u32], u32);
        let mut b = module.edit(func).into_builder();
        let (n, condition) = (b.params()[0], b.bool(true));
        let sum = b.binary(Op::IAdd, n.into(), n.into());
        let branch = b.if_then(condition, |_| {});
        b.ret(Some(sum));
        let (arm, merge) = (b.regions(branch)[1], b.merge(branch));
        let mut function = module.view(func).function().clone();
        corrupt(&mut function, &Parts { n, sum: sum.as_inst().unwrap(), branch, arm, merge });
        function.audit()
    }

    #[track_caller]
    fn finds(cause: &str, corrupt: fn(&mut Function, &Parts)) {
        let error = audit_after(corrupt).unwrap_err();
        assert!(error.message().contains(cause), "{error}");
    }

    #[test]
    fn a_sound_function_passes() {
        assert_eq!(audit_after(|_, _| {}), Ok(()));
    }

    #[test]
    fn a_broken_tree_is_found() {
        finds("not the first block", |f, p| f.regions[Region(0)].first = p.merge);
        finds("in two places", |f, p| f.constructs[p.branch].merge = Block(0));
        finds("wrong region", |f, p| f.blocks[p.merge].region = p.arm);
        finds("follows something else", |f, p| f.blocks[p.merge].after = None);
        finds("wrong last block", |f, p| f.regions[p.arm].last = p.merge);
        finds("has 1 regions", |f, p| f.constructs[p.branch].regions.truncate(1));
        finds("wrong block after it", |f, p| f.blocks[Block(0)].next = p.merge.0);
        finds("wrong head", |f, p| f.constructs[p.branch].head = p.merge);
        finds("wrong owner or index", |f, p| f.regions[p.arm].index = 0);
        finds("neither in the tree", |f, p| _ = f.constructs.push(f.constructs[p.branch].clone()));
    }

    #[test]
    fn a_broken_list_is_found() {
        finds("wrong block", |f, p| f.insts[p.n].block = p.merge.0);
        finds("wrong block", |f, p| f.insts[p.sum].block = p.merge.0);
        finds("wrong instruction before", |f, p| f.insts[p.sum].next = p.sum.0);
        finds("wrong last instruction", |f, p| f.insts[p.sum].next = NONE);
        finds("is empty", |f, p| f.blocks[p.merge].first = NONE);
        finds("wrongly hidden", |f, p| f.insts[p.sum].is_debug = true);
        finds("neither in a block", |f, p| _ = f.insts.push(f.insts[p.sum].clone()));
        finds("the size is 6, but is recorded as 7", |f, _| f.size += 1);
    }

    #[test]
    fn a_broken_use_list_is_found() {
        finds("does not list its use", |f, p| f.insts[p.sum].first_use[0] = NONE);
        finds("a use that is none", |f, p| f.insts[p.sum].first_use = f.insts[p.n].first_use);
        finds("a use that is none", |f, p| f.insts[p.sum].first_use.reverse());
        finds("is broken", |f, p| {
            let slot = f.insts[p.sum].first_use[0];
            f.links[slot as usize].next = slot;
        });
        finds("wrong user", |f, p| {
            let slot = f.insts[f.terminator(f.entry())].operands.start;
            f.links[slot as usize].user = p.sum;
        });
    }

    #[test]
    fn wrong_predecessors_are_found() {
        finds("wrong predecessors", |f, p| f.blocks[p.merge].preds.truncate(1));
        finds("wrong predecessors", |f, p| f.blocks[p.merge].preds.push(Block(0)));
    }
}
