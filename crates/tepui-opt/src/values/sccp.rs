//! `sccp`: sparse conditional constant propagation.
//!
//! ```text
//! loop {                                 loop {
//!   %x = Phi 1, %y
//!   %c = IEqual %x, 1              =>
//!   if %c { } else { %z = ... }            if true { } else { %z = ... }
//!   %y = Phi %x, %z
//! }                                      }
//! ```
//!
//! Every value is taken to be a constant, and every edge never to be taken, until shown otherwise.
//! Only values are replaced; `dead-cf` then removes the branches.

use tepui_ir::{
    Block, ConstructKind, Editor, Error, Exit, Function, Inst, Op, Short, Table, Value, View,
};
use tepui_pass::{Context, FunctionPass};

use super::fold::fold;
use super::policy::Policy;
use super::rewriter::Rewriter;
use crate::ValueOptions;

pub(crate) struct Sccp(pub(crate) ValueOptions);

impl FunctionPass for Sccp {
    fn name(&self) -> &str {
        "sccp"
    }

    fn applies(&self, function: &Function) -> bool {
        function.has_branches()
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        if !may_outdo_folding(function.view()) {
            return Ok(());
        }
        let mut solver = Solver {
            facts: function.inst_table(),
            is_reached: function.block_table(),
            taken: function.block_table(),
            edges: Vec::new(),
            changed: Vec::new(),
            constants: Vec::new(),
            code: Rewriter::new(function, Policy::new(&self.0)),
        };
        solver.solve();
        let Solver { mut code, facts, constants, .. } = solver;
        for inst in constants {
            if let Fact::Constant(constant) = facts[inst]
                && code.contains(inst)
            {
                code.forward(inst, constant);
            }
        }
        Ok(())
    }

    fn preserves_form(&self) -> bool {
        true
    }

    fn is_idempotent(&self) -> bool {
        true
    }
}

/// Whether there may be more to find than folding does: a branch on a constant, or a phi that
/// starts as a constant and gets its next value from something that may leave it so.
fn may_outdo_folding(function: View<'_>) -> bool {
    let is_constant = |value: &Value| function.globals().is_constant(*value);
    let may_stay = |value: &Value| {
        let op = value.as_inst().map(|inst| function.op(inst));
        matches!(
            op,
            Some(Op::Phi | Op::Select | Op::LogicalAnd | Op::LogicalOr | Op::BitwiseAnd | Op::IMul)
        )
    };
    function.blocks().any(|block| {
        let is_decided = function.construct_after(block).is_some()
            && function.operands(function.terminator(block)).iter().any(is_constant);
        is_decided
            || function.phis(block).any(|phi| {
                let operands = function.operands(phi);
                let is_header = function.construct_before(block).is_none();
                operands.iter().any(is_constant)
                    && (is_header && operands.iter().any(may_stay)
                        || operands.iter().all(|&operand| operand == operands[0]))
            })
    })
}

/// Whether `phi` goes up by a constant each time round. Evaluating the first trip of every counted
/// loop would be most of the work, and nearly always in vain.
fn is_counter(function: View<'_>, phi: Inst) -> bool {
    let operands = function.operands(phi);
    operands.len() == 2 && operands.iter().filter_map(|next| next.as_inst()).any(|next| {
        matches!(
            (function.op(next), function.operands(next)),
            (Op::IAdd, &[from, step])
                if from == phi.into() && function.globals().bits(step).is_some_and(|step| step != 0)
        )
    })
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Fact {
    /// Nothing that gives the value is known to run.
    #[default]
    Unseen,
    Constant(Value),
    Varying,
}

impl Fact {
    fn meet(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unseen, fact) | (fact, Self::Unseen) => fact,
            _ if self == other => self,
            _ => Self::Varying,
        }
    }
}

/// Which of the edges out of a block are taken.
#[derive(Clone, Copy, Default, PartialEq)]
enum Taken {
    #[default]
    None,
    To(Block),
    All,
}

impl Taken {
    fn leads_to(self, block: Block) -> bool {
        self == Self::All || self == Self::To(block)
    }
}

struct Solver<'a, 'f> {
    code: Rewriter<'a, 'f>,
    facts: Table<Inst, Fact>,
    is_reached: Table<Block, bool>,
    taken: Table<Block, Taken>,
    /// Edges newly taken, and former constants whose users have yet to hear that they vary.
    edges: Vec<(Block, Block)>,
    changed: Vec<Inst>,
    /// What was a constant at some time.
    constants: Vec<Inst>,
}

impl Solver<'_, '_> {
    fn solve(&mut self) {
        self.code.params().iter().for_each(|&param| self.facts[param] = Fact::Varying);
        self.reach(self.code.entry());
        let (mut uses, mut phis) = (Vec::new(), Vec::new());
        loop {
            if let Some(inst) = self.changed.pop() {
                uses.extend(self.code.uses(inst));
                for used in uses.drain(..) {
                    let block = self.code.block_of(used.user);
                    if self.code.op(used.user) != Op::Phi {
                        if self.is_reached[block] {
                            self.visit(used.user);
                        }
                    } else if self.taken[self.code.use_block(used)].leads_to(block) {
                        self.lower(used.user, self.facts[inst]);
                    }
                }
            } else if let Some((from, to)) = self.edges.pop() {
                phis.extend(self.code.phis(to));
                for phi in phis.drain(..) {
                    let fact = match is_counter(self.code.view(), phi) {
                        true => Fact::Varying,
                        false => self.fact(self.code.phi_operand(phi, from)),
                    };
                    self.lower(phi, fact);
                }
                self.reach(to);
            } else {
                return;
            }
        }
    }

    fn reach(&mut self, block: Block) {
        if !std::mem::replace(&mut self.is_reached[block], true) {
            let mut next = Some(self.code.first(block));
            while let Some(inst) = next {
                if self.code.op(inst) != Op::Phi {
                    self.visit(inst);
                }
                next = self.code.next(inst);
            }
        }
    }

    fn fact(&self, value: Value) -> Fact {
        match value.as_inst() {
            Some(inst) => self.facts[inst],
            None if self.code.globals().is_constant(value) => Fact::Constant(value),
            None => Fact::Varying,
        }
    }

    fn lower(&mut self, inst: Inst, fact: Fact) {
        let fact = self.facts[inst].meet(fact);
        // Code is reached in dominance order, so no user has yet seen a value that was unseen.
        match (std::mem::replace(&mut self.facts[inst], fact), fact) {
            (Fact::Unseen, Fact::Constant(_)) => self.constants.push(inst),
            (Fact::Constant(_), Fact::Varying) => self.changed.push(inst),
            _ => {}
        }
    }

    fn visit(&mut self, inst: Inst) {
        if self.code.op(inst) == Op::Exit {
            self.leave(self.code.block_of(inst));
        } else if self.facts[inst] != Fact::Varying {
            let fact = self.evaluate(inst);
            self.lower(inst, fact);
        }
    }

    fn evaluate(&mut self, inst: Inst) -> Fact {
        let (op, operands) = (self.code.op(inst), self.code.operands(inst));
        let bits = |value: Value| match self.fact(value) {
            Fact::Constant(constant) => self.code.globals().splat_bits(constant),
            _ => None,
        };
        // One operand may decide the result alone.
        match (op, operands) {
            (Op::CopyObject, &[value]) => return self.fact(value),
            (Op::Select, &[condition, yes, no]) => match bits(condition) {
                Some(bits) => return self.fact(if bits == 0 { no } else { yes }),
                None if self.fact(yes) == self.fact(no) => return self.fact(yes),
                None => {}
            },
            (Op::LogicalAnd | Op::LogicalOr | Op::BitwiseAnd | Op::IMul, _) => {
                let absorbing = Some(u64::from(op == Op::LogicalOr));
                if let Some(&value) = operands.iter().find(|&&value| bits(value) == absorbing)
                    && self.code.ty(value) == self.code.ty(inst)
                {
                    return self.fact(value);
                }
            }
            _ => {}
        }
        let mut constants = Short::new();
        for &operand in operands {
            match self.fact(operand) {
                Fact::Constant(constant) => constants.push(constant),
                other => return other,
            }
        }
        let (function, policy) = self.code.parts();
        fold(function, policy, inst, &constants).map_or(Fact::Varying, Fact::Constant)
    }

    /// Takes the edges out of `block` that its terminator's operand allows.
    fn leave(&mut self, block: Block) {
        let code = &self.code;
        let bits = match code.operands(code.terminator(block)).first().map(|&v| self.fact(v)) {
            Some(Fact::Unseen) => return,
            Some(Fact::Constant(constant)) => code.globals().bits(constant),
            _ => None,
        };
        let only = bits.and_then(|bits| match code.exit(block) {
            Exit::RepeatIf(repeats) => Some(usize::from((bits != 0) != repeats)),
            Exit::Construct(branch) if code.kind(branch) == ConstructKind::If => {
                Some(usize::from(bits == 0))
            }
            Exit::Construct(switch) => {
                let labels = || code.regions(switch).iter().map(|&case| code.labels(case));
                let listed = labels().position(|labels| labels.values.contains(&bits));
                listed.or_else(|| labels().position(|labels| labels.is_default))
            }
            _ => None,
        });
        let only = only.and_then(|at| code.succs(block).nth(at));
        let before = self.taken[block];
        let now = match only.map(Taken::To) {
            Some(one) if before == Taken::None || before == one => one,
            _ => Taken::All,
        };
        self.taken[block] = now;
        let is_new = |&successor: &Block| now.leads_to(successor) && !before.leads_to(successor);
        code.succs(block).filter(is_new).for_each(|successor| self.edges.push((block, successor)));
    }
}
