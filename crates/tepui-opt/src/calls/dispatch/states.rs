//! Cuts a function's code into the cases of the dispatcher.
//!
//! A construct with a call in it is taken apart: each of its regions and the block after it start
//! a state, and its edges become changes of state. All other constructs stay as they are.

use rustc_hash::{FxHashMap, FxHashSet};
use tepui_ir::{Block, Construct, ConstructKind, Def, Editor, Exit, Inst, Labels, Op, Type, Value};

use super::Dispatcher;

/// Code that runs without a change of state.
struct Piece {
    state: u32,
    from: Inst,
    to: Inst,
    ending: Ending,
}

enum Ending {
    /// The piece has set the next state.
    Next,
    /// The selector that `to` has picks the next state.
    Switch(Vec<(Labels, u32)>),
    Terminate,
    Unreachable,
}

/// The code that stands in the scratch case.
struct Layout {
    /// The blocks that can run.
    blocks: Vec<Block>,
    is_reachable: FxHashSet<Block>,
    opened: FxHashSet<Construct>,
    /// The states that start at a block, and those that start at a call.
    entries: FxHashMap<Block, u32>,
    resumes: FxHashMap<Inst, u32>,
}

impl Dispatcher {
    /// Moves the code in the scratch case into cases of its own, of which the first is `entry`.
    pub(super) fn cut_into_states(&mut self, function: &mut Editor<'_>, entry: u32) {
        let (layout, calls) = self.survey(function, entry);
        for &block in layout.blocks.iter().filter(|block| layout.entries.contains_key(block)) {
            demote_phis(function, block);
        }
        for &call in &calls {
            self.link(function, call, layout.resumes[&call]);
        }
        let mut leaving = layout.blocks.clone();
        leaving.retain(|&block| self.store_next_state(function, &layout, block));
        let pieces = layout.pieces(function);
        let ends: FxHashSet<Inst> = pieces.iter().map(|piece| piece.to).collect();
        for block in leaving {
            // A jump from within a construct that stays.
            if !ends.contains(&function.terminator(block)) {
                function.set_exit(block, Exit::Continue(self.repeat), None, |_| None);
            }
        }
        pieces.iter().for_each(|piece| self.add_case(function, piece));
        function.remove_all(&calls);
        let scratch = function.first_block(self.scratch);
        function.truncate(function.start(scratch));
        function.set_exit(scratch, Exit::End, None, |_| None);
    }

    /// Finds the constructs to take apart and the calls, and numbers the states.
    fn survey(&mut self, function: &mut Editor<'_>, entry: u32) -> (Layout, Vec<Inst>) {
        let first = function.first_block(self.scratch);
        let (mut blocks, mut is_reachable) = (Vec::new(), FxHashSet::default());
        let (mut calls, mut dead_calls, mut dead_blocks) = (Vec::new(), Vec::new(), Vec::new());
        for block in function.blocks_in(self.scratch) {
            let found = function.insts(block).filter(|&inst| function.op(inst) == Op::FunctionCall);
            if block == first || function.preds(block).iter().any(|p| is_reachable.contains(p)) {
                is_reachable.insert(block);
                blocks.push(block);
                calls.extend(found);
            } else {
                dead_calls.extend(found);
                dead_blocks.push(block);
            }
        }
        function.remove_all(&dead_calls);

        let mut opened = FxHashSet::default();
        let mut entries = FxHashMap::from_iter([(first, entry)]);
        for &call in &calls {
            for (construct, _) in function.enclosing(function.block_of(call)) {
                if construct == self.switch || !opened.insert(construct) {
                    break;
                }
                let firsts = function.regions(construct).iter().map(|&r| function.first_block(r));
                let starts = firsts.chain([function.merge(construct)]);
                entries.extend(
                    starts.filter(|b| is_reachable.contains(b)).map(|b| (b, self.new_state())),
                );
            }
        }
        for block in dead_blocks {
            if let Exit::Break(target) | Exit::Continue(target) = function.exit(block)
                && opened.contains(&target)
            {
                function.set_exit(block, Exit::Unreachable, None, |_| None);
            }
        }
        let resumes = calls.iter().map(|&call| (call, self.new_state())).collect();
        (Layout { blocks, is_reachable, opened, entries, resumes }, calls)
    }

    /// If `block` leads to other states, and not by a switch, adds the code that picks one and
    /// says so.
    fn store_next_state(&self, function: &mut Editor<'_>, layout: &Layout, block: Block) -> bool {
        if function
            .construct_after(block)
            .is_some_and(|c| function.kind(c) == ConstructKind::Switch)
        {
            return false;
        }
        let state = |at: usize| layout.entries.get(&function.succs(block).nth(at)?).copied();
        let (Some(mut first), mut second) = (state(0), state(1)) else { return false };
        if let (Exit::RepeatIf(false), Some(second)) = (function.exit(block), &mut second) {
            std::mem::swap(&mut first, second);
        }
        let terminator = function.terminator(block);
        let mut b = function.before(terminator);
        let mut next = b.u32(first);
        if let Some(second) = second {
            let (condition, otherwise) = (b.operands(terminator)[0], b.u32(second));
            next = b.select(condition, next, otherwise);
        }
        b.store(self.state, next);
        true
    }

    fn add_case(&self, function: &mut Editor<'_>, piece: &Piece) {
        let labels = Labels { values: vec![piece.state.into()], is_default: false };
        let case = function.add_case(self.switch, labels);
        let end = function.terminator(function.first_block(case));
        function.move_range(piece.from, piece.to, end);
        function.set_location(end, function.location(piece.to));
        let (last, operands) = (function.last_block(case), function.operands(piece.to).to_vec());
        match &piece.ending {
            Ending::Next => {}
            Ending::Unreachable => function.set_exit(last, Exit::Unreachable, None, |_| None),
            Ending::Terminate => {
                function
                    .set_terminate(last, Def::new(function.op(piece.to), Type::VOID, &operands));
            }
            Ending::Switch(targets) => {
                let switch = function.insert_switch(end, operands[0]);
                for (index, (labels, state)) in targets.iter().enumerate() {
                    let case = match index {
                        0 => function.regions(switch)[0],
                        _ => function.add_case(switch, Labels::default()),
                    };
                    function.set_labels(case, labels.clone());
                    let state = function.globals_mut().u32(*state);
                    function.before(end).in_region(case, |b| b.store(self.state, state));
                }
            }
        }
    }
}

impl Layout {
    fn pieces(&self, function: &Editor<'_>) -> Vec<Piece> {
        let mut pieces = Vec::new();
        for (mut block, mut state) in
            self.blocks.iter().filter_map(|b| Some((*b, *self.entries.get(b)?)))
        {
            let mut from = function.start(block);
            loop {
                for call in function.insts(block) {
                    let Some(&resume) = self.resumes.get(&call) else { continue };
                    pieces.push(Piece { state, from, to: call, ending: Ending::Next });
                    (state, from) = (resume, call);
                }
                match function.construct_after(block).filter(|c| !self.opened.contains(c)) {
                    Some(construct) if self.is_reachable.contains(&block) => {
                        block = function.merge(construct)
                    }
                    _ => break,
                }
            }
            let (to, ending) = (function.terminator(block), self.ending(function, block));
            pieces.push(Piece { state, from, to, ending });
        }
        pieces
    }

    fn ending(&self, function: &Editor<'_>, block: Block) -> Ending {
        match function.exit(block) {
            _ if !self.is_reachable.contains(&block) => Ending::Unreachable,
            Exit::Unreachable => Ending::Unreachable,
            Exit::Terminate => Ending::Terminate,
            Exit::Construct(switch) if function.kind(switch) == ConstructKind::Switch => {
                let target = |&case| {
                    (function.labels(case).clone(), self.entries[&function.first_block(case)])
                };
                Ending::Switch(function.regions(switch).iter().map(target).collect())
            }
            _ => Ending::Next,
        }
    }
}

/// Replaces each phi of `block` with a variable that the edges store to.
fn demote_phis(function: &mut Editor<'_>, block: Block) {
    for phi in function.phis(block).collect::<Vec<Inst>>() {
        let (ty, start) = (function.ty(phi), function.start(block));
        let mut b = function.before(start);
        let variable = b.variable(ty);
        let value: Value = b.load(variable);
        b.copy_metadata(phi, value.as_inst().expect("a load is an instruction"));
        for index in 0..b.preds(block).len() {
            let operand = b.operands(phi)[index];
            b.go_to(b.terminator(b.preds(block)[index]));
            b.store(variable, operand);
        }
        b.replace(phi, value);
    }
}
