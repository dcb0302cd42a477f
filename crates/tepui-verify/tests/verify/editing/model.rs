//! A function as flat lists and maps, on which each edit is a line or two.

use std::collections::BTreeMap;
use std::ops::Range;

use tepui_ir::{Block, Construct, Exit, Function, Inst, Op, Region, Value, View};

/// What a block starts, which stays the same whichever handle the block has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Start {
    Of(Region),
    After(Construct),
}

impl Start {
    pub(crate) fn of(function: &Function, block: Block) -> Self {
        function.construct_before(block).map_or(Self::Of(function.region_of(block)), Self::After)
    }
}

/// An edge is known by the terminator that takes it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Phi {
    pub(crate) place: Start,
    pub(crate) operands: BTreeMap<Inst, Value>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Model {
    /// All instructions but the phis, in the order of the text form.
    pub(crate) order: Vec<Inst>,
    pub(crate) defs: BTreeMap<Inst, (Op, Vec<Value>)>,
    pub(crate) exits: BTreeMap<Inst, Exit>,
    pub(crate) phis: BTreeMap<Inst, Phi>,
}

impl Model {
    pub(crate) fn of(function: View<'_>) -> Self {
        let mut model = Self::default();
        for block in function.blocks() {
            for inst in function.insts_with_debug(block) {
                let operands = function.operands(inst).to_vec();
                if function.op(inst) != Op::Phi {
                    model.order.push(inst);
                    model.defs.insert(inst, (function.op(inst), operands));
                    continue;
                }
                assert_eq!(operands.len(), function.preds(block).len());
                let edges = function.preds(block).iter().map(|&pred| function.terminator(pred));
                let operands = edges.zip(operands).collect();
                model.phis.insert(inst, Phi { place: Start::of(&function, block), operands });
            }
            model.exits.insert(function.terminator(block), function.exit(block));
        }
        model
    }

    pub(crate) fn index(&self, inst: Inst) -> usize {
        self.order.iter().position(|&other| other == inst).unwrap()
    }

    pub(crate) fn range(&self, from: Inst, to: Inst) -> Range<usize> {
        self.index(from)..self.index(to)
    }

    /// All of `region`, up to and including its last terminator.
    pub(crate) fn region(&self, function: &Function, region: Region) -> Range<usize> {
        let end = function.terminator(function.last_block(region));
        self.index(function.start(function.first_block(region)))..self.index(end) + 1
    }

    pub(crate) fn insert(&mut self, position: Inst, insts: impl IntoIterator<Item = Inst>) {
        let at = self.index(position);
        self.order.splice(at..at, insts);
    }

    pub(crate) fn add_terminator(&mut self, inst: Inst, exit: Exit, operand: Option<Value>) {
        self.exits.insert(inst, exit);
        self.defs.insert(inst, (Op::Exit, operand.into_iter().collect()));
    }

    pub(crate) fn phis_at(&mut self, place: Start) -> impl Iterator<Item = (&Inst, &mut Phi)> {
        self.phis.iter_mut().filter(move |(_, phi)| phi.place == place)
    }

    pub(crate) fn remove_edges(&mut self, terminator: Inst) {
        self.phis.values_mut().for_each(|phi| _ = phi.operands.remove(&terminator));
    }

    /// Removes `inst`, and makes its users read `value`.
    pub(crate) fn replace(&mut self, inst: Inst, value: Value) {
        self.order.retain(|&other| other != inst);
        self.defs.remove(&inst);
        self.exits.remove(&inst);
        self.phis.remove(&inst);
        self.remove_edges(inst);
        let of_phis = self.phis.values_mut().flat_map(|phi| phi.operands.values_mut());
        let operands = self.defs.values_mut().flat_map(|def| &mut def.1).chain(of_phis);
        operands.filter(|operand| **operand == inst.into()).for_each(|operand| *operand = value);
    }
}
