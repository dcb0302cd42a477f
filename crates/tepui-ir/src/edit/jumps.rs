//! Sending jumps elsewhere, with the values that they carry.
//!
//! To be rid of early returns or continues, [wrap](Editor::wrap) the code that they skip in a
//! construct that runs once, [gather](Editor::gather) them into breaks from it, and take the old
//! jump once after it. The same invocations meet at the same place, and nesting grows by one.
//!
//! ```text
//! if c { return a }               switch { if c { break }; work; break }
//! work; return b          =>      return phi(a, b)
//! ```

use rustc_hash::FxHashMap;

use crate::function::Short;
use crate::{
    Block, Construct, ConstructKind, Def, Editor, Exit, Function, Inst, Region, Scalar, Type, Value,
};

impl Function {
    /// What the phis that `block` leads to get from it.
    pub fn outgoing(&self, block: Block) -> Short<Value> {
        let phis = self.succs(block).flat_map(|succ| self.phis(succ));
        phis.map(|phi| self.phi_operand(phi, block)).collect()
    }

    /// The jump that does what running off the end of `region` does, if there is one.
    pub fn jump_for_end(&self, region: Region) -> Option<Exit> {
        let owner = self.owner(region)?;
        match (self.kind(owner), self.region_index(region)) {
            (ConstructKind::Switch, _) => Some(Exit::Break(owner)),
            (ConstructKind::Loop, 0) => Some(Exit::Continue(owner)),
            _ => None,
        }
    }

    /// The exit of `block`, with the end of a case or of a loop's body spelled as a jump.
    pub fn explicit_exit(&self, block: Block) -> Exit {
        match self.exit(block) {
            Exit::End => self.jump_for_end(self.region_of(block)).unwrap_or(Exit::End),
            exit => exit,
        }
    }

    /// What the jump that ends `block` hands over: the result, or the values for phis.
    fn carried(&self, block: Block) -> Short<Value> {
        match self.exit(block) {
            Exit::Return => Short::from_slice(self.operands(self.terminator(block))),
            _ => self.outgoing(block),
        }
    }
}

impl Editor<'_> {
    /// Ends `block` with `exit`, which is no [`Exit::RepeatIf`]. `values` are the result of a
    /// return, or go to the phis on the edge if that is new.
    pub fn jump_with(&mut self, block: Block, exit: Exit, values: &[Value]) {
        let mut values = values.iter().copied();
        let result = if exit == Exit::Return { values.next() } else { None };
        self.set_exit(block, exit, result, |_| values.next());
    }

    /// Makes `block` leave as `model` does, whose exit must mean the same in both places. If
    /// `block` leads to `model`, the phis there are looked through.
    pub fn copy_exit(&mut self, model: Block, block: Block) {
        self.copy_exit_as(model, block, self.exit(model));
    }

    /// As [`Self::copy_exit`], where `exit` is what leads from `block` to the same place.
    pub fn copy_exit_as(&mut self, model: Block, block: Block, exit: Exit) {
        let end = self.terminator(model);
        let is_pred = self.succs(block).any(|succ| succ == model);
        let seen = |value| if is_pred { self.value_from(value, model, block) } else { value };
        let operands: Short<Value> = self.operands(end).iter().copied().map(seen).collect();
        let values: Short<Value> = self.outgoing(model).into_iter().map(seen).collect();
        let (op, mut values) = (self.op(end), values.into_iter());
        self.set_exit(block, exit, None, |_| values.next());
        self.rewrite(self.terminator(block), Def::new(op, Type::VOID, &operands));
        self.set_location(self.terminator(block), self.location(end));
    }

    /// Sends every predecessor of `block`, which has only phis, straight to where it leads.
    pub fn bypass(&mut self, block: Block) {
        while let Some(&pred) = self.preds(block).last() {
            self.copy_exit(block, pred);
        }
        self.truncate(self.first(block));
    }

    /// Puts `from` and the rest of its region into a new loop or switch, which runs once.
    ///
    /// The region is a function's body, a loop's body or a case, and does not fall through. The
    /// wrapper ends in the jump that it ended in, and the block after the wrapper is left
    /// unreachable. A break from a loop can pass through switches, but a continue cannot pass
    /// through a loop.
    pub fn wrap(&mut self, from: Inst, kind: ConstructKind) -> Construct {
        let last = self.last_block(self.region_of(self.block_of(from)));
        let (end, exit) = (self.terminator(last), self.explicit_exit(last));
        let wrapper = match kind {
            ConstructKind::Loop => self.insert_loop(from),
            _ => {
                let selector = self.globals.u32(0);
                self.insert_switch(from, selector)
            }
        };
        let (inside, after) = (self.regions(wrapper)[0], self.merge(wrapper));
        self.move_range(from, end, self.terminator(self.first_block(inside)));
        self.copy_exit_as(after, self.last_block(inside), exit);
        self.set_exit(after, Exit::Unreachable, None, |_| None);
        wrapper
    }

    /// Makes `jumps`, which all return or all lead to one block, take `exit` instead. Gives what
    /// they carried as it arrives where that leads: the result, or a value for each phi of the old
    /// target. On other edges into that place it is undefined.
    ///
    /// # Panics
    /// If `exit` leads nowhere, or there is no jump.
    pub fn gather(&mut self, jumps: &[Block], exit: Exit) -> Short<Value> {
        let originals: Short<Inst> = self.succs(jumps[0]).flat_map(|old| self.phis(old)).collect();
        let rows: FxHashMap<Block, Short<Value>> =
            jumps.iter().map(|&jump| (jump, self.carried(jump))).collect();
        jumps.iter().for_each(|&jump| self.jump_with(jump, exit, &[]));
        let join = self.succs(jumps[0]).next().expect("the exit leads to a block");
        let mut values = rows[&jumps[0]].clone();
        for (column, value) in values.iter_mut().enumerate().rev() {
            let ty = self.ty(*value);
            // A pointer or a handle gets no phi just for the sake of edges that do not need it.
            let needs_no_undef = self.preds(join).len() == jumps.len() || !self.globals.is_data(ty);
            if needs_no_undef && jumps.iter().all(|jump| rows[jump][column] == *value) {
                continue;
            }
            let phi = self.add_open_phi(join, ty);
            for edge in 0..self.preds(join).len() {
                let operand = rows.get(&self.preds(join)[edge]).map(|row| row[column]);
                let operand = operand.unwrap_or_else(|| self.globals.undef(ty));
                self.set_operand(phi, edge, operand);
            }
            originals.get(column).inspect(|&&original| self.inherit_metadata(original, phi));
            *value = phi.into();
        }
        values
    }

    /// Makes `jumps`, which all take the same exit out of `construct`, break from that instead,
    /// with a flag that has them jump again just after it. Gives the block that does so. Uses
    /// after the construct may need their dominance repaired.
    pub fn relay(&mut self, jumps: &[Block], construct: Construct) -> Block {
        let (exit, merge) = (self.explicit_exit(jumps[0]), self.merge(construct));
        let others = self.preds(merge).len();
        let values = self.gather(jumps, Exit::Break(construct));
        let bool = self.globals.scalar_type(Scalar::Bool);
        let (no, yes) = (self.globals.bool(false), self.globals.bool(true));
        // New edges come last.
        let mut flags = std::iter::repeat_n(no, others);
        let has_jumped = self.add_phi(merge, bool, |_| flags.next().unwrap_or(yes));
        let test = self.insert_if(self.start(merge), has_jumped.into());
        let again = self.first_block(self.regions(test)[0]);
        self.jump_with(again, exit, &values);
        again
    }
}
