//! SSA construction on demand, for one variable: say what it holds at the ends of some blocks,
//! then ask what it holds elsewhere.
//!
//! A query walks back along edges until it meets definitions, and leaves a phi at each join on the
//! way. Those that turn out to merge one value are removed before the query returns.

use rustc_hash::FxHashMap;
use tepui_ir::{Block, Editor, Inst, Type, Value};

/// A variable that is being turned into SSA values. All definitions come before the first query,
/// and control flow does not change in between.
#[derive(Clone, Debug)]
pub struct SsaUpdater {
    ty: Type,
    definitions: FxHashMap<Block, Value>,
    /// What queries have found at the starts of blocks.
    incoming: FxHashMap<Block, Value>,
    /// What the phis that were found needless gave way to.
    replaced: FxHashMap<Inst, Value>,
}

impl SsaUpdater {
    /// A variable of `ty` that is undefined everywhere.
    pub fn new(ty: Type) -> Self {
        let (definitions, incoming, replaced) = Default::default();
        Self { ty, definitions, incoming, replaced }
    }

    /// Says that the variable holds `value` at the end of `block`.
    pub fn define(&mut self, block: Block, value: Value) {
        self.definitions.insert(block, value);
    }

    /// What the variable holds at the end of `block`.
    pub fn at_end(&mut self, function: &mut Editor<'_>, block: Block) -> Value {
        self.definitions.get(&block).copied().unwrap_or_else(|| self.at_start(function, block))
    }

    /// What the variable holds when `block` is entered.
    pub fn at_start(&mut self, function: &mut Editor<'_>, block: Block) -> Value {
        let mut phis: Vec<Inst> = Vec::new();
        let value = self.trace(function, block, &mut phis);
        let mut filled = 0;
        while let Some(&phi) = phis.get(filled) {
            let join = function.block_of(phi);
            for index in 0..function.preds(join).len() {
                let pred = function.preds(join)[index];
                let known = self.definitions.get(&pred).copied();
                let operand = known.unwrap_or_else(|| self.trace(function, pred, &mut phis));
                function.set_operand(phi, index, operand);
            }
            filled += 1;
        }
        self.remove_needless(function, phis);
        self.current(value)
    }

    /// Walks back from the start of `block` to a definition or a join, where it adds to `open` a
    /// phi whose operands are yet to be traced.
    fn trace(&mut self, function: &mut Editor<'_>, block: Block, open: &mut Vec<Inst>) -> Value {
        let mut path: Vec<Block> = Vec::new();
        let mut block = block;
        let value = loop {
            if let Some(&known) = self.incoming.get(&block) {
                break self.current(known);
            }
            path.push(block);
            match *function.preds(block) {
                [] => break function.globals_mut().undef(self.ty),
                [pred] => match self.definitions.get(&pred) {
                    Some(&value) => break value,
                    None => block = pred,
                },
                _ => break (*open.push_mut(function.add_open_phi(block, self.ty))).into(),
            }
        };
        self.incoming.extend(path.into_iter().map(|block| (block, value)));
        value
    }

    fn remove_needless(&mut self, function: &mut Editor<'_>, mut work: Vec<Inst>) {
        while let Some(phi) = work.pop() {
            if !function.contains(phi) {
                continue;
            }
            let mut others = function.operands(phi).iter().filter(|&&value| value != phi.into());
            let first = others.next().copied();
            if others.all(|&other| Some(other) == first) {
                let value = first.unwrap_or_else(|| function.globals_mut().undef(self.ty));
                // So far, only this query's own phis can use it.
                work.extend(function.uses(phi).map(|used| used.user));
                function.replace(phi, value);
                self.replaced.insert(phi, value);
            }
        }
    }

    fn current(&self, mut value: Value) -> Value {
        while let Some(&newer) = value.as_inst().and_then(|phi| self.replaced.get(&phi)) {
            value = newer;
        }
        value
    }
}
