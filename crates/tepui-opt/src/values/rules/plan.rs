//! Building the replacement of a rule that has matched.

use smallvec::SmallVec;
use tepui_ir::eval::{Datum, evaluate};
use tepui_ir::{Def, Flags, Op, Scalar, Short, Type, TypeRule, Value};
use tepui_rules::{Head, Kind, Node};
use tepui_semantics::{can_compute, keeps_range};

use super::matching::Match;
use crate::values::fold::datum;
use crate::values::policy::same_integers;
use crate::values::rewriter::{Changed, Rewriter};

/// What a term outside the pattern comes to.
pub(super) enum Part {
    Value(Value),
    Computed(Datum),
    Step(usize),
}

impl Part {
    /// The answer for a value or for a computed constant. There is none for a new instruction.
    pub(super) fn either<T>(
        &self,
        for_value: impl FnOnce(Value) -> T,
        for_datum: impl FnOnce(&Datum) -> T,
    ) -> Option<T> {
        match self {
            Self::Value(value) => Some(for_value(*value)),
            Self::Computed(datum) => Some(for_datum(datum)),
            Self::Step(_) => None,
        }
    }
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
pub(super) struct Plan<'p, 'a, 'f> {
    pub(super) code: &'p mut Rewriter<'a, 'f>,
    pub(super) found: &'p Match<'p>,
    is_exact: bool,
    steps: SmallVec<[Step; 2]>,
}

impl<'p, 'a, 'f> Plan<'p, 'a, 'f> {
    pub(super) fn new(
        code: &'p mut Rewriter<'a, 'f>,
        found: &'p Match<'p>,
        is_exact: bool,
    ) -> Self {
        Self { code, found, is_exact, steps: SmallVec::new() }
    }

    fn op(&self, term: &Node) -> Option<Op> {
        match term.kind {
            Kind::Apply { head: Head::Declared(name), .. } => {
                self.code.globals().declared_op(&self.found.table.names[name as usize])
            }
            kind => kind.op(),
        }
    }

    /// The type of `term`, if its variables decide it.
    #[inline]
    pub(super) fn type_of(&mut self, term: &Node) -> Option<Type> {
        match term.kind.variable() {
            Some(at) => Some(self.code.ty(self.found.values[at]?)),
            None => self.result_type(self.op(term)?, self.found.table.list(term.operands)),
        }
    }

    fn result_type(&mut self, op: Op, operands: &[Node]) -> Option<Type> {
        match (op, self.code.globals().info(op).rule()) {
            (Op::Select, _) => self.first_type(&operands[1..]),
            (Op::BitCount | Op::VectorTimesScalar, _) | (_, TypeRule::Shift) => {
                self.type_of(&operands[0])
            }
            (Op::MatrixTimesVector, _) => {
                let matrix = self.type_of(&operands[0])?;
                self.code.globals().member(matrix, 0)
            }
            (Op::VectorTimesMatrix, _) => {
                let (vector, matrix) = (self.type_of(&operands[0])?, self.type_of(&operands[1])?);
                let globals = self.code.globals_mut();
                Some(globals.vector_type(globals.member(vector, 0)?, globals.member_count(matrix)?))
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

    #[inline]
    pub(super) fn first_type(&mut self, terms: &[Node]) -> Option<Type> {
        terms.iter().find_map(|term| self.type_of(term))
    }

    #[inline]
    pub(super) fn build(&mut self, term: &Node, ty: Type) -> Option<Part> {
        match term.kind {
            Kind::Variable(at) | Kind::Constant(at) => {
                self.found.values[usize::from(at)].map(Part::Value)
            }
            Kind::Number(_) | Kind::Width => {
                let (scalar, count) = self.code.globals().shape(ty)?;
                let bits = self.found.number(self.code, term.kind, scalar)?;
                let components = std::iter::repeat_n(Some(bits), count as usize);
                Datum::from_components(scalar, components).map(Part::Computed)
            }
            _ => self.compute(self.op(term)?, self.found.table.list(term.operands), ty),
        }
    }

    fn compute(&mut self, op: Op, terms: &[Node], ty: Type) -> Option<Part> {
        let usual = match self.code.globals().info(op).rule() {
            TypeRule::Same(_) | TypeRule::Shift => ty,
            _ if matches!(op, Op::Select | Op::VectorTimesScalar) => ty,
            _ => self.first_type(terms).unwrap_or(ty),
        };
        let types: Short<Type> =
            terms.iter().map(|term| self.type_of(term).unwrap_or(usual)).collect();
        if !self.shapes_fit(op, ty, &types) {
            return None;
        }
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

    /// Whether operands and result agree in class, width and number of components as `op` asks.
    /// The proofs of rules assume so, also of what is folded.
    fn shapes_fit(&self, op: Op, ty: Type, operands: &[Type]) -> bool {
        let globals = self.code.globals();
        let alike = |a: Type, b: Type| a == b || same_integers(globals, a, b);
        let count = |ty: Type| globals.shape(ty).map(|shape| shape.1);
        let class = |ty: Type| globals.shape(ty).map(|shape| shape.0.class());
        match (globals.info(op).rule(), operands) {
            (TypeRule::Same(wanted), _) => {
                class(ty) == Some(wanted) && operands.iter().all(|&other| alike(other, ty))
            }
            (TypeRule::Test(_), &[a, .., b]) => alike(a, b) && count(a) == count(ty),
            (TypeRule::Shift, &[base, shift]) => alike(base, ty) && count(shift) == count(ty),
            (TypeRule::Convert(from, to), &[a]) => {
                (class(a), class(ty)) == (Some(from), Some(to)) && count(a) == count(ty)
            }
            _ => true,
        }
    }

    /// Whether the target has `op`, and SPIR-V allows an instruction with these types. Rules say
    /// nothing of signedness or of which operands are vectors.
    fn is_valid(&self, op: Op, ty: Type, operands: &[Type]) -> bool {
        let (view, globals) = (self.code.view(), self.code.globals());
        let count = |ty: Type| globals.shape(ty).map(|shape| shape.1);
        let bits = |ty: Type| globals.shape(ty).map(|shape| shape.0.bits());
        let is_signed = || matches!(globals.shape(ty), Some((Scalar::Int { signed: true, .. }, _)));
        let fits = match (op, operands) {
            (Op::Select, &[condition, yes, no]) => {
                let is_scalar = count(condition) == Some(1) && view.header().version >= (1, 4);
                (yes, no) == (ty, ty) && (is_scalar || count(condition) == count(ty))
            }
            (Op::UDiv | Op::UMod | Op::UConvert | Op::ConvertFToU, _) if is_signed() => false,
            (Op::UDiv | Op::UMod | Op::BitReverse, _) => operands.iter().all(|&other| other == ty),
            (Op::UConvert | Op::SConvert | Op::FConvert, &[a]) => bits(a) != bits(ty),
            _ => true,
        };
        fits && self.code.policy.has(op) && can_compute(view, ty)
    }

    /// Puts `replacement`, with `flags`, in the place of the root.
    pub(super) fn carry_out(mut self, replacement: &Node, flags: Flags) -> Option<Changed> {
        let (root, ty) = (self.found.root, self.code.ty(self.found.root));
        let result = self.build(replacement, ty)?;
        let result = self.operand(result, ty)?;
        let code = self.code;
        let last = match result {
            Operand::Value(value) if code.ty(value) == ty => {
                if flags.contains(Flags::NON_UNIFORM) {
                    code.set_flags(root, flags);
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
            made.push(code.add(root, Def::new(step.op, step.ty, &operands), flags));
        }
        code.change(root, Def::new(last.op, ty, &resolve(&last, &made)))?;
        code.set_flags(root, flags);
        Some(Changed)
    }
}
