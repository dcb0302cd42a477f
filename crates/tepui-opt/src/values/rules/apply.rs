//! Matching a rule against an instruction, and building its replacement.

use smallvec::SmallVec;
use tepui_ir::eval::{Datum, evaluate};
use tepui_ir::{Def, Flags, Inst, Op, Scalar, Short, Type, TypeRule, Value};
use tepui_semantics::{Floats, can_compute, follows_from_operands, keeps_range};

use super::{Application, Head, MAX_VARIABLES, Rule, Term};
use crate::values::fold::datum;
use crate::values::policy::same_integers;
use crate::values::rewriter::{Changed, Rewriter};

pub(super) fn apply(rule: &Rule, code: &mut Rewriter<'_, '_>, root: Inst) -> Option<Changed> {
    let flags = code.flags(root);
    let mut found = Match { root, values: [None; _], flags, floats: Floats::Fast };
    if !found.application(code, &rule.pattern, root) {
        return None;
    }
    let needed = if rule.is_exact { Floats::Exact } else { Floats::Fast };
    if found.floats < needed {
        return None;
    }
    let ty = code.ty(root);
    let mut plan = Plan { code, found: &found, is_exact: rule.is_exact, steps: SmallVec::new() };
    if let Some(condition) = &rule.condition {
        let ty = plan.type_of(condition).unwrap_or(ty);
        let Part::Computed(holds) = plan.build(condition, ty)? else { return None };
        holds.components().all(|bits| bits == Some(1)).then_some(())?;
    }
    let result = plan.build(&rule.replacement, ty)?;
    let result = plan.operand(result, ty)?;
    plan.carry_out(result)
}

struct Match {
    root: Inst,
    values: [Option<Value>; MAX_VARIABLES],
    /// For what replaces all the instructions matched.
    flags: Flags,
    /// The least that any of them allows.
    floats: Floats,
}

impl Match {
    fn application(&mut self, code: &Rewriter<'_, '_>, pattern: &Application, inst: Inst) -> bool {
        let (op, globals) = (code.op(inst), code.globals());
        let has_op = match &pattern.head {
            Head::BuiltIn(wanted) => op == *wanted,
            Head::Declared(name) => globals.info(op).name() == &**name,
        };
        let operands = code.operands(inst);
        let fits = has_op
            && operands.len() == pattern.operands.len()
            && pattern.operands.iter().zip(operands).all(|(term, &v)| self.term(code, term, v))
            && code.literals(inst).is_empty()
            && follows_from_operands(code.view(), inst)
            && !code.is_decorated(inst);
        if fits {
            self.flags = self.flags.merged(code.flags(inst));
            // A select only moves floats.
            if op != Op::Select {
                self.floats = self.floats.min(code.policy.floats(code.view(), inst));
            }
        }
        fits
    }

    fn number(&self, code: &Rewriter<'_, '_>, term: &Term, scalar: Scalar) -> Option<u64> {
        match *term {
            Term::Number(value) => encode(value, scalar),
            _ => encode(code.globals().shape(code.ty(self.root))?.0.bits().into(), scalar),
        }
    }

    fn term(&mut self, code: &Rewriter<'_, '_>, term: &Term, value: Value) -> bool {
        match term {
            Term::Constant(_) if !code.globals().is_constant(value) => false,
            Term::Variable(at) | Term::Constant(at) => {
                *self.values[*at].get_or_insert(value) == value
            }
            Term::Number(_) | Term::Width => code.globals().splat_bits(value).is_some_and(|bits| {
                let shape = code.globals().shape(code.ty(value));
                shape.and_then(|(scalar, _)| self.number(code, term, scalar)) == Some(bits)
            }),
            Term::Apply(pattern) => value.as_inst().is_some_and(|inst| {
                // Work from another block might be brought into a loop.
                let dies = || {
                    code.only_use(inst).is_some() && code.block_of(inst) == code.block_of(self.root)
                };
                (!pattern.must_die || dies()) && self.application(code, pattern, inst)
            }),
        }
    }
}

/// The bits of a number as a `scalar`, if it can be one.
pub(super) fn encode(value: f64, scalar: Scalar) -> Option<u64> {
    match scalar {
        Scalar::Float { .. } => Datum::float(scalar, value).bits(),
        _ => (value as i64 as f64 == value).then(|| (value as i64).cast_unsigned() & scalar.mask()),
    }
}

/// What a term of the replacement comes to.
enum Part {
    Value(Value),
    Computed(Datum),
    Step(usize),
}

#[derive(Clone, Copy)]
enum Operand {
    Value(Value),
    Step(usize),
}

struct Step {
    op: Op,
    ty: Type,
    operands: Short<Operand>,
}

/// A replacement, worked out in full before the code changes, since any part may turn out invalid.
struct Plan<'p, 'a, 'f> {
    code: &'p mut Rewriter<'a, 'f>,
    found: &'p Match,
    is_exact: bool,
    steps: SmallVec<[Step; 2]>,
}

impl Plan<'_, '_, '_> {
    fn op(&self, head: &Head) -> Option<Op> {
        let globals = self.code.globals();
        match head {
            Head::BuiltIn(op) => Some(*op),
            Head::Declared(name) => globals.declared_op(name),
        }
    }

    /// The type of `term`, if its variables decide it.
    fn type_of(&mut self, term: &Term) -> Option<Type> {
        let application = match term {
            Term::Variable(at) | Term::Constant(at) => {
                return Some(self.code.ty(self.found.values[*at]?));
            }
            Term::Number(_) | Term::Width => return None,
            Term::Apply(application) => application,
        };
        let (op, operands) = (self.op(&application.head)?, &application.operands[..]);
        match (op, self.code.globals().info(op).rule()) {
            (Op::Select, _) => self.first_type(&operands[1..]),
            (Op::BitCount | Op::VectorTimesScalar, _) | (_, TypeRule::Shift) => {
                self.type_of(&operands[0])
            }
            (_, TypeRule::Same(_)) => self.first_type(operands),
            (_, TypeRule::Test(_)) => {
                let operand = self.first_type(operands)?;
                let (_, count) = self.code.globals().shape(operand)?;
                let bool = self.code.globals_mut().scalar_type(Scalar::Bool);
                Some(self.code.globals_mut().vector_type(bool, count))
            }
            _ => None,
        }
    }

    fn first_type(&mut self, terms: &[Term]) -> Option<Type> {
        terms.iter().find_map(|term| self.type_of(term))
    }

    fn build(&mut self, term: &Term, ty: Type) -> Option<Part> {
        let application = match term {
            Term::Variable(at) | Term::Constant(at) => {
                return self.found.values[*at].map(Part::Value);
            }
            Term::Apply(application) => application,
            Term::Number(_) | Term::Width => {
                let (scalar, count) = self.code.globals().shape(ty)?;
                let components = std::iter::repeat_n(
                    Some(self.found.number(self.code, term, scalar)?),
                    count as usize,
                );
                return Datum::from_components(scalar, components).map(Part::Computed);
            }
        };
        let (op, terms) = (self.op(&application.head)?, &application.operands);
        let usual = match self.code.globals().info(op).rule() {
            TypeRule::Same(_) | TypeRule::Shift => ty,
            _ if op == Op::Select => ty,
            _ => self.first_type(terms).unwrap_or(ty),
        };
        let types: Short<Type> =
            terms.iter().map(|term| self.type_of(term).unwrap_or(usual)).collect();
        let parts: SmallVec<[Part; 3]> = terms
            .iter()
            .zip(&types)
            .map(|(term, &ty)| self.build(term, ty))
            .collect::<Option<_>>()?;
        let known = |part: &Part| match part {
            Part::Value(value) => datum(self.code.globals(), *value),
            Part::Computed(datum) => Some(datum.clone()),
            Part::Step(_) => None,
        };
        if op.builtin().is_some()
            && let Some(data) = parts.iter().map(known).collect::<Option<SmallVec<[_; 3]>>>()
        {
            let result = evaluate(self.code.globals(), Def::new(op, ty, &[]), &data).ok()?;
            let is_good = result.is_defined()
                && (self.is_exact || keeps_range(op, self.code.flags(self.found.root), &result));
            return is_good.then_some(Part::Computed(result));
        }
        if !self.is_valid(op, ty, &types) {
            return None;
        }
        let operands = parts.into_iter().zip(types).map(|(part, ty)| self.operand(part, ty));
        let operands = operands.collect::<Option<_>>()?;
        self.steps.push(Step { op, ty, operands });
        Some(Part::Step(self.steps.len() - 1))
    }

    fn operand(&mut self, part: Part, ty: Type) -> Option<Operand> {
        match part {
            Part::Value(value) => Some(Operand::Value(value)),
            Part::Step(at) => Some(Operand::Step(at)),
            Part::Computed(_) if !can_compute(self.code.view(), ty) => None,
            Part::Computed(datum) => {
                datum.to_constant(self.code.globals_mut(), ty).map(Operand::Value)
            }
        }
    }

    /// Whether the target has `op`, and SPIR-V allows it on these types. Rules say nothing of
    /// signedness or of which operands are vectors.
    fn is_valid(&self, op: Op, ty: Type, operands: &[Type]) -> bool {
        let (view, globals) = (self.code.view(), self.code.globals());
        let alike = |a: Type, b: Type| a == b || same_integers(globals, a, b);
        let count = |ty: Type| globals.shape(ty).map(|shape| shape.1);
        let fits = match (op, globals.info(op).rule(), operands) {
            (Op::Select, _, &[condition, yes, no]) => {
                let is_scalar = count(condition) == Some(1) && view.header().version >= (1, 4);
                (yes, no) == (ty, ty) && (is_scalar || count(condition) == count(ty))
            }
            (Op::UDiv | Op::UMod | Op::BitReverse, ..) => operands.iter().all(|&other| other == ty),
            (_, TypeRule::Same(class), _) => {
                globals.shape(ty).is_some_and(|shape| shape.0.class() == class)
                    && operands.iter().all(|&other| alike(other, ty))
            }
            (_, TypeRule::Test(_), &[a, .., b]) => alike(a, b) && count(a) == count(ty),
            (_, TypeRule::Shift, &[base, shift]) => alike(base, ty) && count(shift) == count(ty),
            _ => true,
        };
        fits && self.code.policy.has(op) && can_compute(view, ty)
    }

    fn carry_out(mut self, result: Operand) -> Option<Changed> {
        let (code, root) = (self.code, self.found.root);
        let ty = code.ty(root);
        let last = match result {
            Operand::Value(value) if code.ty(value) == ty => {
                if self.found.flags.contains(Flags::NON_UNIFORM) {
                    code.set_flags(root, self.found.flags);
                }
                return code.forward(root, value);
            }
            Operand::Value(value) => {
                let can_cast = same_integers(code.globals(), code.ty(value), ty);
                let cast = Step { op: Op::Bitcast, ty, operands: Short::from_slice(&[result]) };
                can_cast.then_some(cast)?
            }
            Operand::Step(_) => self.steps.pop()?,
        };
        let mut made = Short::new();
        let resolve = |step: &Step, made: &[Value]| -> Short<Value> {
            let value = |operand: &Operand| match *operand {
                Operand::Value(value) => value,
                Operand::Step(at) => made[at],
            };
            step.operands.iter().map(value).collect()
        };
        for step in &self.steps {
            let operands = resolve(step, &made);
            made.push(code.add(root, Def::new(step.op, step.ty, &operands), self.found.flags));
        }
        code.change(root, Def::new(last.op, ty, &resolve(&last, &made)))?;
        code.set_flags(root, self.found.flags);
        Some(Changed)
    }
}
