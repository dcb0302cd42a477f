//! Follows the operands of a value, and remembers what it finds.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use tepui_dominance::{Dominance, DominatorTree};
use tepui_ir::eval::Datum;
use tepui_ir::{
    Block, Class, ConstructKind, Flags, Inst, Op, Scalar, Table, TypeRule, Value, View,
};
use tepui_pass::{Analyses, Analysis};

use crate::floats::FloatClasses;
use crate::guards::{self, Place};
use crate::integer::KnownInteger;
use crate::{arithmetic, built_ins};

/// How far operands are followed, which also bounds the stack.
const MAX_DEPTH: u32 = 8;

/// How many uses of a value are searched for comparisons, and how many operands are joined.
const MAX_USES: usize = 12;
const MAX_CHOICES: usize = 16;

/// Asks for the [`Facts`] of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KnownValues;

impl Analysis for KnownValues {
    type Output = Facts;

    fn compute(&self, function: View<'_>, analyses: &mut Analyses) -> Facts {
        Facts::new(function.has_branches().then(|| analyses.get(Dominance, function)))
    }
}

/// What is known of the values of one function. An answer about a vector holds for each component.
///
/// It stays true while instructions are replaced by others that give the same values, and not once any
/// is moved. The default knows nothing of branches.
#[derive(Debug, Default)]
pub struct Facts {
    dominators: Option<Rc<DominatorTree<Block>>>,
    compared: OnceCell<Table<Inst, bool>>,
    integers: RefCell<FxHashMap<Inst, KnownInteger>>,
    floats: RefCell<FxHashMap<Inst, FloatClasses>>,
}

impl Facts {
    /// The facts of a function that has these `dominators`.
    pub fn new(dominators: Option<Rc<DominatorTree<Block>>>) -> Self {
        Self { dominators, ..Self::default() }
    }

    /// What is known of `value` anywhere, if it is an integer.
    pub fn integer(&self, function: View<'_>, value: Value) -> Option<KnownInteger> {
        Inquiry { facts: self, function, depth: MAX_DEPTH }.integer(value)
    }

    /// As [`Self::integer`], with what the branches that lead to `block` tell.
    pub fn integer_in(
        &self,
        function: View<'_>,
        value: Value,
        block: Block,
    ) -> Option<KnownInteger> {
        Inquiry { facts: self, function, depth: MAX_DEPTH }.integer_at(value, block.into())
    }

    /// What `value` may be, if it is a float.
    pub fn float(&self, function: View<'_>, value: Value) -> FloatClasses {
        Inquiry { facts: self, function, depth: MAX_DEPTH }.float(value)
    }
}

#[derive(Clone, Copy)]
struct Inquiry<'a> {
    facts: &'a Facts,
    function: View<'a>,
    depth: u32,
}

impl Inquiry<'_> {
    /// The inquiry into the operands of `inst`, unless its precision is the device's to choose.
    fn within(self, inst: Inst) -> Option<Self> {
        let is_exact = !self.function.flags(inst).contains(Flags::RELAXED_PRECISION)
            && !self.function.globals().is_decorated(self.function.annotations(inst));
        is_exact.then_some(Self { depth: self.depth.checked_sub(1)?, ..self })
    }

    fn scalar(self, value: Value, class: Class) -> Option<Scalar> {
        let (scalar, _) = self.function.globals().shape(self.function.ty(value))?;
        (scalar.class() == class).then_some(scalar)
    }

    /// The value of a constant.
    fn datum(self, value: Value) -> Option<Datum> {
        let globals = self.function.globals();
        globals.is_constant(value).then(|| Datum::from_constant(globals, value))?
    }

    /// The operands of `inst` that all its components are among, if it only moves them.
    fn choices(&self, inst: Inst) -> Option<&[Value]> {
        let def = self.function.def(inst);
        let choices = match def.op {
            Op::Select => &def.operands[1..],
            Op::VectorShuffle if def.literals.contains(&u32::MAX) => return None,
            Op::CopyObject
            | Op::CompositeExtract
            | Op::CompositeConstruct
            | Op::CompositeInsert
            | Op::VectorShuffle
            | Op::Phi => def.operands,
            _ => return None,
        };
        (choices.len() <= MAX_CHOICES).then_some(choices)
    }

    fn integer(self, value: Value) -> Option<KnownInteger> {
        let any = KnownInteger::any(self.scalar(value, Class::Int)?.mask());
        let Some(inst) = value.as_inst() else {
            let scalar = self
                .function
                .globals()
                .bits(value)
                .map(|bits| KnownInteger::exactly(any.mask, bits));
            return scalar.or_else(|| KnownInteger::of(&self.datum(value)?)).or(Some(any));
        };
        if let Some(&known) = self.facts.integers.borrow().get(&inst) {
            return Some(known);
        }
        let Some(inner) = self.within(inst) else { return Some(any) };
        // A cycle comes back to this.
        self.facts.integers.borrow_mut().insert(inst, any);
        let known = inner.compute(inst, any).map_or(any, KnownInteger::tightened);
        self.facts.integers.borrow_mut().insert(inst, known);
        Some(known)
    }

    fn integer_at(self, value: Value, place: Place) -> Option<KnownInteger> {
        self.guarded(value, place, self.integer(value)?)
    }

    /// `known` with what the comparisons of `value` that guard `place` tell.
    fn guarded(self, value: Value, place: Place, mut known: KnownInteger) -> Option<KnownInteger> {
        let function = self.function;
        let Some((inst, tree)) = value.as_inst().zip(self.facts.dominators.as_deref()) else {
            return Some(known);
        };
        if !self.facts.compared.get_or_init(|| guards::compared(&function))[inst] {
            return Some(known);
        }
        for used in function.uses(inst).take(MAX_USES) {
            let (test, op) = (used.user, function.op(used.user));
            if function.globals().info(op).rule() == TypeRule::Test(Class::Int)
                && let Some(holds) = guards::outcome(&function, tree, test, place)
                && let Some(inner) = self.within(test).and(self.within(inst))
            {
                let other = inner.integer(function.operands(test)[1 - used.index])?;
                known = arithmetic::compared(op, used.index == 1, holds, known, other).tightened();
            }
        }
        Some(known)
    }

    fn compute(self, inst: Inst, any: KnownInteger) -> Option<KnownInteger> {
        let (def, place) = (self.function.def(inst), self.function.block_of(inst).into());
        match (def.op, def.operands) {
            (Op::Phi, _) => self.phi(inst),
            (Op::Load, &[pointer, ..]) => self.built_in(pointer, None, any),
            (Op::CompositeExtract, &[whole]) if self.function.def(whole).op == Op::Load => {
                let pointer = self.within(whole.as_inst()?)?.function.def(whole).operands[0];
                self.built_in(pointer, def.literals.first().copied(), any)
            }
            (Op::Bitcast, &[a]) => self.integer_at(a, place).filter(|known| known.mask == any.mask),
            (op, operands) if arithmetic::is_modelled(op) => {
                self.calculated(op, operands, place, any)
            }
            _ => self.joined(self.choices(inst)?.iter().map(|&choice| (choice, place))),
        }
    }

    fn built_in(
        self,
        pointer: Value,
        component: Option<u32>,
        any: KnownInteger,
    ) -> Option<KnownInteger> {
        let (min, max) = built_ins::bounds(self.function, pointer, component)?.into_inner();
        Some(any.between(min.into(), max.into()))
    }

    fn calculated(
        self,
        op: Op,
        operands: &[Value],
        place: Place,
        any: KnownInteger,
    ) -> Option<KnownInteger> {
        let mut known = [any; 3];
        for (known, &operand) in known.iter_mut().zip(operands) {
            *known = self.integer_at(operand, place)?;
        }
        arithmetic::apply(op, any, known.get(..operands.len())?)
    }

    /// What holds for all of `choices`, each at its place.
    fn joined(self, mut choices: impl Iterator<Item = (Value, Place)>) -> Option<KnownInteger> {
        let (first, place) = choices.next()?;
        let mut joined = self.integer_at(first, place)?;
        for (value, place) in choices {
            joined = joined.or(self.integer_at(value, place)?);
        }
        Some(joined)
    }

    fn phi(self, phi: Inst) -> Option<KnownInteger> {
        let (function, block) = (self.function, self.function.block_of(phi));
        let around = function.owner(function.region_of(block)).filter(|&it| {
            function.kind(it) == ConstructKind::Loop
                && function.first_block(function.regions(it)[0]) == block
        });
        let latch = around.map(|it| function.last_block(function.regions(it)[1]));
        let edges = function
            .preds(block)
            .iter()
            .map(|&block| Place { block, is_back_edge: Some(block) == latch });
        let joined = self.joined(self.choices(phi)?.iter().copied().zip(edges))?;
        let counted = || {
            let next = function
                .phi_operand(phi, latch.filter(|it| function.preds(block).contains(it))?)
                .as_inst()?;
            let (Op::IAdd, &[a, b]) = (function.op(next), function.operands(next)) else {
                return None;
            };
            let step = [(a, b), (b, a)].into_iter().find(|pair| pair.0 == phi.into())?.1;
            self.within(next)?;
            // What was found of it knew nothing of the phi.
            self.facts.integers.borrow_mut().remove(&next);
            let initial = self.integer(function.phi_operand(phi, function.head(around?)))?;
            let stepped = self.integer_at(phi.into(), function.block_of(next).into())?;
            Some(arithmetic::counted(joined, initial, stepped, self.integer(step)?))
        };
        counted().or(Some(joined))
    }

    fn float(self, value: Value) -> FloatClasses {
        let Some(scalar) = self.scalar(value, Class::Float) else { return FloatClasses::all() };
        let Some(inst) = value.as_inst() else {
            return self.datum(value).map_or(FloatClasses::all(), |datum| FloatClasses::of(&datum));
        };
        if let Some(&known) = self.facts.floats.borrow().get(&inst) {
            return known;
        }
        let Some(inner) = self.within(inst) else { return FloatClasses::all() };
        self.facts.floats.borrow_mut().insert(inst, FloatClasses::all());
        let (op, operands) = (self.function.op(inst), self.function.operands(inst));
        let known = if let Some(choices) = self.choices(inst).filter(|choices| !choices.is_empty())
        {
            choices.iter().map(|&choice| inner.float(choice)).collect()
        } else if let Op::ConvertUToF | Op::ConvertSToF = op {
            let integer = inner.integer_at(operands[0], self.function.block_of(inst).into());
            integer.map_or(FloatClasses::all(), |it| {
                FloatClasses::converted(it, op == Op::ConvertSToF, scalar)
            })
        } else {
            let is_square = matches!(operands, [a, b] if a == b && a.as_inst().is_some());
            FloatClasses::after(op, is_square, |at| inner.float(operands[at]))
        };
        self.facts.floats.borrow_mut().insert(inst, known);
        known
    }
}
