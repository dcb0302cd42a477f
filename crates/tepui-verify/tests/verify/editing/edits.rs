//! Each edit, applied at a random place to a function and to its model.

use fastrand::Rng;
use tepui_ir::ConstructKind::{If, Loop, Switch};
use tepui_ir::{
    Block, Construct, ConstructKind, Def, Editor, Exit, Function, Inst, Labels, Op, Region,
    Renames, Type, Value,
};

use super::model::{Model, Phi, Start};

/// An edit gives up if the function has no place for it.
type Edit = fn(&mut Trial<'_>) -> Option<()>;

pub(crate) const EDITS: &[(&str, Edit)] = &[
    ("insert", |s| s.insert()),
    ("insert_construct", |s| s.insert_construct()),
    ("add_phi", |s| s.add_phi()),
    ("add_case", |s| s.add_case()),
    ("set_exit", |s| s.set_exit()),
    ("paste", |s| s.paste()),
    ("move_range", |s| s.move_range()),
    ("move_range", |s| s.move_range()),
    ("retain_cases", |s| s.retain_cases()),
    ("truncate", |s| s.truncate()),
    ("remove_construct", |s| s.remove_construct()),
    ("inline_region", |s| s.inline_region()),
    ("swap_arms", |s| s.swap_arms()),
    ("remove_all", |s| s.remove_all()),
    ("rewrite", |s| s.rewrite()),
    ("replace", |s| s.replace()),
];

pub(crate) struct Trial<'a> {
    editor: Editor<'a>,
    /// The function before the edit.
    old: &'a Function,
    model: Model,
    rng: &'a mut Rng,
    ty: Type,
    undef: Value,
}

/// Choices.
impl<'a> Trial<'a> {
    pub(crate) fn new(
        mut editor: Editor<'a>,
        old: &'a Function,
        model: Model,
        rng: &'a mut Rng,
    ) -> Self {
        let ty = editor.ty(old.params()[0]);
        let undef = editor.globals_mut().undef(ty);
        Self { editor, old, model, rng, ty, undef }
    }

    pub(crate) fn into_model(self) -> Model {
        self.model
    }

    fn position(&mut self) -> Inst {
        self.model.order[self.rng.usize(..self.model.order.len())]
    }

    fn results(&self) -> Vec<Inst> {
        let sums = self.model.defs.iter().filter(|(_, def)| def.0 == Op::IAdd);
        sums.map(|(inst, _)| inst).chain(self.model.phis.keys()).copied().collect()
    }

    fn value(&mut self) -> Value {
        let results = self.results();
        let inst = self.rng.choice(results).filter(|_| self.rng.bool());
        inst.map_or_else(|| self.editor.globals_mut().u32(self.rng.u32(..)), Value::from)
    }

    fn construct(&mut self, kinds: &[ConstructKind]) -> Option<Construct> {
        let fitting = self.old.constructs().filter(|&c| kinds.contains(&self.old.kind(c)));
        self.rng.choice(fitting.collect::<Vec<Construct>>())
    }

    /// Two positions in one region, and one where the code between them can stand.
    fn range_and_position(&mut self) -> Option<(Inst, Inst, Inst)> {
        let (old, from, position) = (self.old, self.position(), self.position());
        let region = |inst: Inst| old.region_of(old.block_of(inst));
        let later = self.model.order[self.model.index(from)..].iter().copied();
        let to =
            self.rng.choice(later.filter(|&i| region(i) == region(from)).collect::<Vec<_>>())?;
        let code = &self.model.order[self.model.range(from, to)];
        let fits =
            code.iter().filter_map(|inst| self.model.exits.get(inst)).all(|&exit| match exit {
                Exit::Break(c) | Exit::Continue(c) if code.contains(&self.opener(c)) => true,
                _ => self.jumps(old.block_of(position)).contains(&exit) || !is_jump(exit),
            });
        fits.then_some((from, to, position))
    }

    fn opener(&self, construct: Construct) -> Inst {
        self.old.terminator(self.old.head(construct))
    }

    /// The jumps that `block`, and an if after it, may end in.
    fn jumps(&self, block: Block) -> Vec<Exit> {
        let old = self.old;
        let is_continuing = |(c, r)| old.kind(c) == Loop && old.region_index(r) == 1;
        let mut jumps = Vec::new();
        let innermost = old.enclosing(block).find(|&(c, _)| old.kind(c) != If);
        jumps
            .extend(innermost.filter(|&(c, _)| old.kind(c) == Switch).map(|(c, _)| Exit::Break(c)));
        let in_loop = old.enclosing(block).find(|&(c, _)| old.kind(c) == Loop);
        if let Some((target, _)) = in_loop.filter(|&around| !is_continuing(around)) {
            jumps.extend([Exit::Break(target), Exit::Continue(target)].repeat(3));
        }
        if !old.enclosing(block).any(is_continuing) {
            jumps.extend([Exit::Return, Exit::Terminate, Exit::Unreachable]);
        }
        jumps
    }

    /// The places that `exit` leads to from the end of `region`.
    fn targets(&self, region: Region, exit: Exit) -> Vec<Start> {
        let Some(owner) = self.old.owner(region) else { return Vec::new() };
        let (index, start) =
            (self.old.region_index(region), |c, at| Start::Of(self.old.regions(c)[at]));
        match exit {
            Exit::End if self.old.kind(owner) == Loop => vec![start(owner, 1 - index)],
            Exit::End => vec![Start::After(owner)],
            Exit::Break(target) => vec![Start::After(target)],
            Exit::Continue(target) => vec![start(target, 1)],
            Exit::Fallthrough => vec![start(owner, index + 1)],
            Exit::RepeatIf(_) => vec![start(owner, 0), Start::After(owner)],
            _ => Vec::new(),
        }
    }
}

fn is_jump(exit: Exit) -> bool {
    !matches!(exit, Exit::Construct(_) | Exit::End | Exit::Fallthrough | Exit::RepeatIf(_))
}

/// Edits that leave control flow alone.
impl Trial<'_> {
    fn insert(&mut self) -> Option<()> {
        let position = self.position();
        let (op, ty, count) = match self.rng.u8(..4) {
            0 => (Op::DebugValue, Type::VOID, 3),
            _ => (Op::IAdd, self.ty, 2),
        };
        let operands: Vec<Value> = (0..count).map(|_| self.value()).collect();
        let inst = self.editor.insert(position, Def::new(op, ty, &operands));
        self.model.insert(position, [inst]);
        self.model.defs.insert(inst, (op, operands));
        Some(())
    }

    fn add_phi(&mut self) -> Option<()> {
        let old = self.old;
        let block = self.rng.choice(old.blocks().skip(1).collect::<Vec<Block>>())?;
        let operands = old.preds(block).iter().map(|&pred| (old.terminator(pred), self.value()));
        let phi = Phi { place: Start::of(old, block), operands: operands.collect() };
        let inst = self.editor.add_phi(block, self.ty, |pred| phi.operands[&old.terminator(pred)]);
        self.model.phis.insert(inst, phi);
        Some(())
    }

    fn remove_all(&mut self) -> Option<()> {
        let plain = self.model.defs.keys().filter(|inst| !self.model.exits.contains_key(inst));
        let all = plain.chain(self.model.phis.keys()).copied();
        let doomed: Vec<Inst> = all.filter(|_| self.rng.u8(..6) == 0).collect();
        self.editor.remove_all(&doomed);
        doomed.into_iter().for_each(|inst| self.model.replace(inst, self.undef));
        Some(())
    }

    fn rewrite(&mut self) -> Option<()> {
        let (inst, value) = (self.position(), self.value());
        let (op, operands) = self.model.defs.get_mut(&inst).filter(|def| def.1.len() > 1)?;
        match (*op, self.rng.u8(..4)) {
            (_, 0) => {}
            (Op::DebugValue, 1) => operands.push(value),
            (Op::DebugValue, 2) => operands.truncate(3),
            _ => operands[1] = value,
        }
        let ty = self.editor.ty(inst);
        self.editor.rewrite(inst, Def::new(*op, ty, operands));
        Some(())
    }

    fn replace(&mut self) -> Option<()> {
        let (results, value) = (self.results(), self.value());
        let inst = self.rng.choice(results).filter(|&inst| value != inst.into())?;
        self.editor.replace(inst, value);
        self.model.replace(inst, value);
        Some(())
    }
}

/// Edits to the tree.
impl Trial<'_> {
    fn insert_construct(&mut self) -> Option<()> {
        let (position, yes, selector) =
            (self.position(), self.editor.globals_mut().bool(true), self.value());
        let (construct, operand) = match self.rng.u8(..3) {
            0 => (self.editor.insert_if(position, yes), Some(yes)),
            1 => (self.editor.insert_loop(position), None),
            _ => (self.editor.insert_switch(position, selector), Some(selector)),
        };
        let new = &self.editor;
        assert_eq!(new.head(construct), self.old.block_of(position));
        let opener = new.terminator(new.head(construct));
        self.model.insert(position, [opener]);
        self.model.add_terminator(opener, Exit::Construct(construct), operand);
        for &region in new.regions(construct) {
            let end = new.terminator(new.first_block(region));
            self.model.insert(position, [end]);
            self.model.add_terminator(end, Exit::End, None);
        }
        Some(())
    }

    fn add_case(&mut self) -> Option<()> {
        let switch = self.construct(&[Switch])?;
        let labels = Labels { values: vec![self.rng.u32(..).into()], is_default: false };
        let case = self.editor.add_case(switch, labels.clone());
        assert_eq!(self.editor.labels(case), &labels);
        let end = self.editor.terminator(self.editor.first_block(case));
        self.model.insert(self.old.start(self.old.merge(switch)), [end]);
        self.model.add_terminator(end, Exit::End, None);
        for (_, phi) in self.model.phis_at(Start::After(switch)) {
            phi.operands.insert(end, self.undef);
        }
        Some(())
    }

    fn retain_cases(&mut self) -> Option<()> {
        let (old, switch) = (self.old, self.construct(&[Switch])?);
        let (mut doomed, mut is_entered) = (Vec::new(), false);
        for &case in old.regions(switch) {
            let stays = is_entered || old.labels(case).is_default || self.rng.u8(..3) == 0;
            is_entered = stays && old.exit(old.last_block(case)) == Exit::Fallthrough;
            doomed.extend((!stays).then_some(case));
        }
        self.editor.retain_cases(switch, |case| !doomed.contains(&case));
        doomed.into_iter().for_each(|case| self.delete_region(case));
        Some(())
    }

    fn delete_region(&mut self, region: Region) {
        let blocks = self.old.blocks_in(region);
        let insts = blocks.flat_map(|block| self.old.insts_with_debug(block));
        insts.for_each(|inst| self.model.replace(inst, self.undef));
    }

    fn set_exit(&mut self) -> Option<()> {
        let (old, position) = (self.old, self.position());
        let region = old.region_of(old.block_of(position));
        let (block, owner) = (old.last_block(region), old.owner(region));
        let mut exits = self.jumps(block);
        exits.extend(owner.map(|_| Exit::End));
        match owner.map(|owner| (old.kind(owner), old.regions(owner).last() == Some(&region))) {
            Some((Switch, false)) => exits.extend([Exit::Fallthrough; 4]),
            Some((Loop, true)) => exits.extend([true, false].map(Exit::RepeatIf)),
            _ => {}
        }
        let (exit, end, value) = (self.rng.choice(exits)?, old.terminator(block), self.value());
        let operand =
            matches!(exit, Exit::RepeatIf(_)).then(|| self.editor.globals_mut().bool(true));
        let given = self.rng.bool().then_some(value);
        self.model.add_terminator(end, exit, operand);
        if exit == Exit::Terminate {
            self.editor.set_terminate(block, Def::new(Op::Kill, Type::VOID, &[]));
            self.model.defs.insert(end, (Op::Kill, Vec::new()));
        } else {
            self.editor.set_exit(block, exit, operand, |_| given);
        }
        let targets = self.targets(region, exit);
        for phi in self.model.phis.values_mut() {
            match targets.contains(&phi.place) {
                true => _ = phi.operands.entry(end).or_insert(given.unwrap_or(self.undef)),
                false => _ = phi.operands.remove(&end),
            }
        }
        Some(())
    }

    fn truncate(&mut self) -> Option<()> {
        let from = self.position();
        self.jumps(self.old.block_of(from)).contains(&Exit::Unreachable).then_some(())?;
        self.editor.truncate(from);
        let end = self.old.terminator(self.old.block_of(from));
        let tail = self.model.order[self.model.range(from, end)].to_vec();
        for inst in tail {
            self.model.replace(inst, self.undef);
        }
        self.cut_after(end);
        self.model.add_terminator(end, Exit::Unreachable, None);
        Some(())
    }

    /// Deletes what follows the terminator `end` in its region, and its edges.
    fn cut_after(&mut self, end: Inst) {
        let (old, block) = (self.old, self.old.block_of(end));
        let later = old.blocks_in(old.region_of(block)).skip_while(|&b| b != block).skip(1);
        let insts = later.flat_map(|block| old.insts_with_debug(block));
        insts.for_each(|inst| self.model.replace(inst, self.undef));
        self.model.remove_edges(end);
    }

    fn remove_construct(&mut self) -> Option<()> {
        let construct = self.construct(&[If, Loop, Switch])?;
        self.editor.remove_construct(construct);
        assert!(!self.editor.contains_construct(construct));
        self.old.regions(construct).iter().for_each(|&region| self.delete_region(region));
        for inst in self.old.phis(self.old.merge(construct)).chain([self.opener(construct)]) {
            self.model.replace(inst, self.undef);
        }
        Some(())
    }

    fn swap_arms(&mut self) -> Option<()> {
        let construct = self.construct(&[If])?;
        self.editor.swap_arms(construct);
        let [a, b] = [0, 1].map(|at| self.model.region(self.old, self.old.regions(construct)[at]));
        self.model.order[a.start..b.end].rotate_left(a.len());
        Some(())
    }

    fn move_range(&mut self) -> Option<()> {
        let (from, to, position) = self.range_and_position()?;
        let range = self.model.range(from, to);
        (position == from || !range.contains(&self.model.index(position))).then_some(())?;
        self.editor.move_range(from, to, position);
        if position != from {
            let moved: Vec<Inst> = self.model.order.drain(range).collect();
            self.model.insert(position, moved);
        }
        Some(())
    }

    fn inline_region(&mut self) -> Option<()> {
        let (old, construct) = (self.old, self.construct(&[If, Loop, Switch])?);
        let is_loop = old.kind(construct) == Loop;
        let regions = old.regions(construct);
        let region = regions[if is_loop { 0 } else { self.rng.usize(..regions.len()) }];
        let (last, merge, opener) =
            (old.last_block(region), old.merge(construct), self.opener(construct));
        let (end, exit) = (old.terminator(last), old.exit(last));
        let is_barred = |block: Block| match old.exit(block) {
            Exit::Break(target) => target == construct && block != last,
            Exit::Continue(target) => target == construct,
            Exit::Fallthrough => block == last,
            Exit::End => block == last && is_loop,
            _ => false,
        };
        (!old.blocks_in(region).any(is_barred)).then_some(())?;
        self.editor.inline_region(region);

        self.resolve_phis(old.first_block(region), opener);
        let goes_on = exit == Exit::End || exit == Exit::Break(construct);
        if goes_on {
            self.resolve_phis(merge, end);
        }
        // The code goes before the construct, and what is left of that is deleted.
        let range = self.model.region(old, region);
        let kept: Vec<Inst> = self.model.order.drain(range.start..range.end - 1).collect();
        self.model.insert(opener, kept);
        let mut doomed = vec![end];
        regions.iter().filter(|&&r| r != region).for_each(|&other| self.delete_region(other));
        if goes_on {
            doomed.push(opener);
        } else {
            let block = old.region_of(merge);
            let later = old.blocks_in(block).skip_while(|&b| b != merge);
            doomed.extend(later.flat_map(|block| old.insts_with_debug(block)));
            self.model.remove_edges(opener);
            for phi in self.model.phis.values_mut() {
                let carried = phi.operands.get(&end).map(|&value| (opener, value));
                phi.operands.extend(carried);
            }
            self.model.exits.insert(opener, exit);
            self.model.defs.insert(opener, self.model.defs[&end].clone());
        }
        doomed.into_iter().for_each(|inst| self.model.replace(inst, self.undef));
        Some(())
    }

    fn resolve_phis(&mut self, block: Block, edge: Inst) {
        for phi in self.old.phis(block) {
            let value = self.model.phis[&phi].operands[&edge];
            self.model.replace(phi, if value == phi.into() { self.undef } else { value });
        }
    }

    fn paste(&mut self) -> Option<()> {
        let (from, to, position) = self.range_and_position()?;
        let code = self.model.order[self.model.range(from, to)].to_vec();
        (self.model.order.len() + code.len() < 80).then_some(())?;
        let (old, snippet, mut renames) = (self.old, self.old.copy(from, to), Renames::new());
        self.editor.paste(&snippet, position, &mut renames);
        assert_eq!(self.editor.size(), old.size() + snippet.size());

        let copy = |inst: Inst| renames.value(inst.into()).as_inst().unwrap();
        let target = |construct: Construct| renames.construct(construct).unwrap_or(construct);
        let before = self.model.clone();
        self.model.insert(position, code.iter().map(|&inst| copy(inst)));
        for &inst in &code {
            let (op, operands) = &before.defs[&inst];
            let operands = operands.iter().map(|&value| renames.value(value)).collect();
            self.model.defs.insert(copy(inst), (*op, operands));
            let exit = before.exits.get(&inst).map(|&exit| match exit {
                Exit::Construct(construct) => Exit::Construct(target(construct)),
                Exit::Break(construct) => Exit::Break(target(construct)),
                Exit::Continue(construct) => Exit::Continue(target(construct)),
                exit => exit,
            });
            self.model.exits.extend(exit.map(|exit| (copy(inst), exit)));
        }
        for (&inst, phi) in &before.phis {
            let place = match phi.place {
                Start::After(construct) => Start::After(target(construct)),
                Start::Of(region) => {
                    let regions = self.editor.regions(target(old.owner(region)?));
                    Start::Of(regions[old.region_index(region)])
                }
            };
            let edges = phi.operands.iter().filter(|(edge, _)| code.contains(edge));
            let phi = self.model.phis.entry(copy(inst));
            let phi = phi.or_insert(Phi { place, operands: Default::default() });
            phi.operands.extend(edges.map(|(&edge, &value)| (copy(edge), renames.value(value))));
        }
        Some(())
    }
}
