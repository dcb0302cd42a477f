//! Out of SSA: phis to registers, which are local variables that are only loaded and stored whole.
//!
//! ```text
//!                                     store r, 0
//! loop {                              loop {
//!     i = phi(0, next)
//!     use i                    =>         a = load r; use a
//!     next = i + 1                        b = load r; next = b + 1; store r, next
//! }                                   }
//! ```
//!
//! A value that shares a register with a phi is stored as soon as it is computed, and loaded right
//! before each use, so that [`Registers`] can tell a backend to emit neither. What is left are
//! moves at the ends of blocks. All other values stay as they are, and so does control flow.

mod coalesce;
mod holders;
mod kinds;
mod moves;

use smallvec::SmallVec;
use tepui_dataflow::Divergence;
use tepui_ir::spv::Decoration;
use tepui_ir::{Annotation, Block, Editor, Error, Flags, Inst, Op, Table, Value};
use tepui_pass::{Context, FunctionPass};

use crate::parts::zero;
use coalesce::Assignment;
pub use holders::Registers;
use moves::Source;

pub(crate) struct PhisToRegisters;

impl FunctionPass for PhisToRegisters {
    fn name(&self) -> &str {
        "phis-to-registers"
    }

    fn run(&self, function: &mut Editor<'_>, context: &mut Context<'_>) -> Result<(), Error> {
        let insts: Vec<Inst> = function.all_insts().collect();
        let (phis, others): (Vec<Inst>, Vec<Inst>) =
            insts.iter().partition(|&&inst| function.op(inst) == Op::Phi);
        if phis.is_empty() {
            return Ok(());
        }
        // This adds copies, so it comes before the choice of registers, which has to see them all.
        let uniformity = context.get(Divergence, function.view());
        for &phi in phis.iter().filter(|&&phi| uniformity.is_uniform(phi)) {
            define_operands(function, phi);
        }
        let assignment = Assignment::new(function.view(), context);
        let mut rewrite = Rewrite { function, assignment, variables: Table::new() };
        // Each new variable comes first.
        phis.iter().rev().for_each(|&phi| rewrite.declare(phi));
        phis.iter().for_each(|&phi| rewrite.copy_if_evicted(phi));
        let reachable = rewrite.function.reachable();
        for inst in others {
            let block = rewrite.function.block_of(inst);
            if inst == rewrite.function.terminator(block) && reachable[block] {
                rewrite.feed_phis(block);
            }
            rewrite.load_operands(inst);
            rewrite.store_result(inst);
        }
        rewrite.mark_uniform_loads(&phis);
        function.remove_all(&phis);
        Ok(())
    }

    fn is_idempotent(&self) -> bool {
        true
    }
}

/// For a uniform phi: a register that is left as it was may hold something else for each invocation.
fn define_operands(function: &mut Editor<'_>, phi: Inst) {
    for edge in 0..function.operands(phi).len() {
        if function.globals().is_undef(function.operands(phi)[edge]) {
            let end = function.terminator(function.preds(function.block_of(phi))[edge]);
            let ty = function.ty(phi);
            let zero = zero(&mut function.before(end), ty);
            function.set_operand(phi, edge, zero);
        }
    }
}

struct Rewrite<'a, 'f> {
    function: &'a mut Editor<'f>,
    assignment: Assignment,
    /// For each register of the assignment.
    variables: Table<Inst, Option<Value>>,
}

impl Rewrite<'_, '_> {
    fn declare(&mut self, phi: Inst) {
        if let Some(register) = self.assignment.register(phi) {
            let ty = self.function.ty(phi);
            self.variables[register].get_or_insert_with(|| self.function.before(phi).variable(ty));
        }
    }

    fn mark_uniform_loads(&mut self, phis: &[Inst]) {
        for register in phis
            .iter()
            .filter(|&&phi| self.assignment.is_uniform(phi))
            .filter_map(|&phi| self.assignment.register(phi))
        {
            let Some(variable) = self.variables[register].take().and_then(Value::as_inst) else {
                continue;
            };
            let users: Vec<Inst> = self.function.uses(variable).map(|used| used.user).collect();
            for user in users {
                if self.function.op(user) == Op::Load {
                    self.function.annotate(user, Annotation::decoration(Decoration::Uniform, &[]));
                }
            }
        }
    }

    /// The variable that `inst` starts out in.
    fn variable(&self, inst: Inst) -> Option<Value> {
        self.variables[self.assignment.register(inst)?]
    }

    /// The variable that holds `value` for as long as it is needed.
    fn home(&self, value: Value) -> Option<Value> {
        self.variable(value.as_inst().filter(|&inst| !self.assignment.is_evicted(inst))?)
    }

    /// Loads `value` from `variable`, before `position`.
    fn load(&mut self, value: Inst, variable: Value, position: Inst) -> Value {
        let flags = self.function.flags(value) & (Flags::NON_UNIFORM | Flags::RELAXED_PRECISION);
        self.function.before(position).with_flags(flags).load(variable)
    }

    fn copy_if_evicted(&mut self, phi: Inst) {
        if let Some(variable) = self.variable(phi).filter(|_| self.assignment.is_evicted(phi)) {
            let copy = self.load(phi, variable, self.function.start(self.function.block_of(phi)));
            self.function.replace_uses(phi, copy);
        }
    }

    fn feed_phis(&mut self, block: Block) {
        let feed = |(phi, value): (Inst, Value)| {
            let source = self.home(value).map_or(Source::Value(value), Source::Register);
            Some((self.variable(phi)?, source))
        };
        let copies: Vec<_> =
            coalesce::fed_by(self.function.view(), block).filter_map(feed).collect();
        let end = self.function.terminator(block);
        moves::copy_at_once(&mut self.function.before(end), &copies);
    }

    fn load_operands(&mut self, user: Inst) {
        let operands = SmallVec::<[Value; 4]>::from_slice(self.function.operands(user));
        for (index, operand) in operands.into_iter().enumerate() {
            if let Some((value, variable)) = operand.as_inst().zip(self.home(operand)) {
                let loaded = self.load(value, variable, user);
                self.function.set_operand(user, index, loaded);
            }
        }
    }

    fn store_result(&mut self, inst: Inst) {
        if let Some((variable, next)) = self.home(inst.into()).zip(self.function.next(inst)) {
            self.function.before(next).store(variable, inst.into());
        }
    }
}
