//! Type checking: which terms of a rule have components of the same type, and of what class.

use tepui_ir::{Class, Op, TypeRule};

use crate::syntax::{Kind, Rule, Term, Test};

/// Fills in the sorts of `rule` and of its terms.
pub(crate) fn infer(rule: &mut Rule) -> Result<(), String> {
    // The first sorts are those of the variables.
    let mut sorts = Sorts(vec![Sort::Own(None); rule.variables.len()]);
    for side in rule.sides_mut() {
        sorts.visit(side)?;
    }
    let in_side = |side| move |cause| format!("{side} {cause}");
    sorts.join(rule.replacement.sort, rule.pattern.sort).map_err(in_side("the replacement"))?;
    for condition in &rule.conditions {
        sorts.require(condition.sort, Class::Bool).map_err(in_side("a condition"))?;
    }
    let mut roots = Vec::new();
    rule.sides_mut().for_each(|side| sorts.renumber(side, &mut roots));
    rule.sorts = roots.into_iter().map(|root| sorts.find(root).1).collect();
    let misfit = rule.terms().find_map(|term| {
        let is_whole = matches!(rule.sorts[term.sort], Some(Class::Int | Class::Bool));
        term.kind.number().filter(|number| is_whole && number.fract() != 0.0)
    });
    misfit.map_or(Ok(()), |number| Err(format!("`{number}` stands where no float can")))
}

#[derive(Clone, Copy)]
enum Sort {
    Own(Option<Class>),
    SameAs(usize),
}

struct Sorts(Vec<Sort>);

impl Sorts {
    fn visit(&mut self, term: &mut Term) -> Result<(), String> {
        term.operands.iter_mut().try_for_each(|operand| self.visit(operand))?;
        term.sort = term.kind.variable().unwrap_or_else(|| {
            self.0.push(Sort::Own(None));
            self.0.len() - 1
        });
        let operands: Vec<usize> = term.operands.iter().map(|operand| operand.sort).collect();
        match (term.kind, term.kind.op()) {
            (Kind::Test(test), _) => {
                self.test(test, &operands).map_err(|cause| format!("what is tested {cause}"))
            }
            (_, Some(op)) => (self.op(op, term, &operands))
                .map_err(|cause| format!("an operand of `{op:?}` {cause}")),
            _ => Ok(()),
        }
    }

    fn op(&mut self, op: Op, term: &Term, operands: &[usize]) -> Result<(), String> {
        let (result, all) = (term.sort, [operands, &[term.sort]].concat());
        match (op, op.builtin().map_or(TypeRule::Unchecked, |info| info.rule())) {
            (Op::Select, _) => {
                self.require(operands[0], Class::Bool)?;
                self.alike(&all[1..], None)
            }
            (Op::BitCount, _) if term.is_constant => self.alike(&all, Some(Class::Int)),
            (Op::BitFieldUExtract | Op::BitFieldSExtract | Op::BitFieldInsert, _) => {
                let (values, field) = operands.split_at(operands.len() - 2);
                field.iter().try_for_each(|&sort| self.require(sort, Class::Int))?;
                self.alike(&[values, &[result]].concat(), Some(Class::Int))
            }
            (
                Op::VectorTimesScalar
                | Op::MatrixTimesScalar
                | Op::VectorTimesMatrix
                | Op::MatrixTimesVector
                | Op::MatrixTimesMatrix
                | Op::Transpose
                | Op::Dot
                | Op::Length
                | Op::Distance,
                _,
            ) => self.alike(&all, Some(Class::Float)),
            (Op::Any | Op::All, _) => self.alike(&all, Some(Class::Bool)),
            (_, TypeRule::Same(class)) => self.alike(&all, Some(class)),
            (_, TypeRule::Test(class)) => {
                self.alike(operands, Some(class))?;
                self.require(result, Class::Bool)
            }
            (_, TypeRule::Shift) => {
                self.alike(&[operands[0], result], Some(Class::Int))?;
                self.require(operands[1], Class::Int)
            }
            (_, TypeRule::Convert(from, to)) => {
                self.require(operands[0], from)?;
                self.require(result, to)
            }
            _ => Ok(()),
        }
    }

    fn test(&mut self, test: Test, operands: &[usize]) -> Result<(), String> {
        let class = match test {
            Test::Bits | Test::Scalar | Test::Vector | Test::Uniform => return Ok(()),
            Test::NotNegative | Test::NotZero => return Ok(()),
            Test::Bool => Class::Bool,
            Test::Float | Test::NotNan | Test::Finite => Class::Float,
            Test::Int | Test::Signed | Test::Unsigned | Test::Disjoint | Test::Within => Class::Int,
            Test::Below | Test::AtMost | Test::SignedBelow | Test::SignedAtMost => Class::Int,
        };
        self.alike(operands, Some(class))
    }

    fn alike(&mut self, sorts: &[usize], class: Option<Class>) -> Result<(), String> {
        sorts.iter().try_for_each(|&sort| {
            class.map_or(Ok(()), |class| self.require(sort, class))?;
            self.join(sort, sorts[0])
        })
    }

    fn join(&mut self, sort: usize, with: usize) -> Result<(), String> {
        let ((root, _), (other, class)) = (self.find(sort), self.find(with));
        class.map_or(Ok(()), |class| self.require(root, class))?;
        if root != other {
            self.0[other] = Sort::SameAs(root);
        }
        Ok(())
    }

    fn require(&mut self, sort: usize, class: Class) -> Result<(), String> {
        let noun = |class| match class {
            Class::Bool => "a Boolean",
            Class::Int => "an integer",
            _ => "a float",
        };
        match self.find(sort) {
            (_, Some(known)) if known != class => {
                Err(format!("is {}, and must be {}", noun(known), noun(class)))
            }
            (root, _) => {
                self.0[root] = Sort::Own(Some(class));
                Ok(())
            }
        }
    }

    fn find(&self, mut sort: usize) -> (usize, Option<Class>) {
        loop {
            match self.0[sort] {
                Sort::Own(class) => return (sort, class),
                Sort::SameAs(other) => sort = other,
            }
        }
    }

    /// Numbers the sorts by their place in `roots`, to which it adds new ones.
    fn renumber(&self, term: &mut Term, roots: &mut Vec<usize>) {
        let (root, _) = self.find(term.sort);
        term.sort = roots.iter().position(|&known| known == root).unwrap_or_else(|| {
            roots.push(root);
            roots.len() - 1
        });
        term.operands.iter_mut().for_each(|operand| self.renumber(operand, roots));
    }
}
