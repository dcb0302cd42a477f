//! A rule at one choice of types, as a question for the solver.
//!
//! It is about one component of the result, and so holds for vectors of any length. Ops that move
//! or sum components are taken with vectors of two and matrices of two by two.

use std::collections::BTreeMap;
use std::fmt::Write;

use tepui_ir::eval::Datum;
use tepui_ir::{Error, Op, Scalar};
use tepui_rules::{Kind, Rule, Term, encode};

use crate::solver::Solver;
use crate::{model, smt, types};

/// A column and a row. A vector is one column.
type Place = (u8, u8);
/// The component that is asked about, which is off the diagonal. A scalar has just this one.
const ASKED: Place = (0, 1);
/// Sums make a term's components double with each level.
const MAX_SCRIPT_BYTES: usize = 1 << 20;

/// The formulas for one component of a term.
#[derive(Clone)]
pub(crate) struct Component {
    pub(crate) value: String,
    pub(crate) is_undefined: String,
}

pub(crate) struct Query {
    /// Assertions that only a counterexample satisfies.
    pub(crate) script: String,
    /// Formulas of which one always holds, and each of which makes the question easier.
    pub(crate) cases: Vec<String>,
    /// That of its widest type.
    pub(crate) width: u32,
    shown: Vec<Shown>,
    replacement_traps: String,
}

/// A line of a counterexample.
struct Shown {
    name: String,
    scalar: Scalar,
    component: Component,
}

impl Query {
    /// # Errors
    /// If an op has no model.
    pub(crate) fn new(rule: &Rule, types: &[Scalar]) -> Result<Self, String> {
        let (script, variables, traps) = Default::default();
        let mut writer = Writer { rule, types, script, names: 0, variables, traps };
        let before = writer.component(&rule.pattern, ASKED)?;
        for condition in &rule.conditions {
            writer.assume(condition)?;
        }
        let traps_before = writer.take_traps();
        let after = writer.component(&rule.replacement, ASKED)?;
        let replacement_traps = writer.take_traps();
        let differs =
            fill("(and (not $A) (or $B (distinct $a $b)))", &[before.clone(), after.clone()]);
        writer.assert(&format!("(and (not {traps_before}) (or {replacement_traps} {differs}))"));

        let scalar = types[rule.pattern.sort];
        let sides = [("pattern", before), ("replacement", after)].map(|(side, component)| Shown {
            name: format!("the {side}"),
            scalar,
            component,
        });
        let (cases, width) = (writer.cases().unwrap_or_default(), types::width(types));
        let shown = writer.variables.into_values().chain(sides).collect();
        Ok(Self { script: writer.script, cases, width, shown, replacement_traps })
    }

    /// Describes the values that `solver` has just found.
    pub(crate) fn counterexample(&self, solver: &mut Solver) -> Result<Vec<String>, Error> {
        let mut value_of = |scalar, formula: &str| solver.number(&smt::bits_of(scalar, formula));
        let traps = value_of(Scalar::Bool, &self.replacement_traps)? == 1;
        let lines = (1..).zip(&self.shown).map(|(count, Shown { name, scalar, component })| {
            Ok(if traps && count == self.shown.len() {
                format!("{name} has undefined behaviour")
            } else if value_of(Scalar::Bool, &component.is_undefined)? == 1 {
                format!("{name} is undefined")
            } else {
                format!("{name} is {}", describe(*scalar, value_of(*scalar, &component.value)?))
            })
        });
        lines.collect()
    }
}

fn describe(scalar: Scalar, bits: u64) -> String {
    let (width, signed) = (scalar.bits(), scalar.sign_extend(bits));
    match Datum::scalar(scalar, bits).to_f64() {
        Some(value) => format!("{value:?} ({bits:#x}, {width} bits)"),
        None if scalar == Scalar::Bool => (bits == 1).to_string(),
        None if signed < 0 => format!("{bits} or {signed} ({bits:#x}, {width} bits)"),
        None => format!("{bits} ({bits:#x}, {width} bits)"),
    }
}

/// A formula of a [model](crate::model) with its operands put in.
pub(crate) fn fill(formula: &str, operands: &[Component]) -> String {
    let names = [("$a", "$A"), ("$b", "$B"), ("$c", "$C"), ("$d", "$D")];
    operands.iter().zip(names).fold(formula.into(), |text, (operand, (value, is_undefined))| {
        text.replace(value, &operand.value).replace(is_undefined, &operand.is_undefined)
    })
}

struct Writer<'a> {
    rule: &'a Rule,
    types: &'a [Scalar],
    script: String,
    names: usize,
    variables: BTreeMap<(usize, Place), Shown>,
    /// The ways in which the ops so far have undefined behaviour.
    traps: Vec<String>,
}

impl Writer<'_> {
    fn assume(&mut self, condition: &Term) -> Result<(), String> {
        let formula = match condition.kind {
            Kind::Test(test) => match model::test(test, self.types[condition.operands[0].sort]) {
                Some(formula) => fill(&formula, &self.operands(condition, ASKED)?),
                None => return Ok(()),
            },
            _ => fill("(and $a (not $A))", &[self.component(condition, ASKED)?]),
        };
        self.assert(&formula);
        Ok(())
    }

    fn component(&mut self, term: &Term, place: Place) -> Result<Component, String> {
        let scalar = self.types[term.sort];
        if let Some(at) = term.kind.variable() {
            return Ok(self.variable(at, scalar, place));
        }
        let Some(op) = term.kind.op() else {
            let width = self.types[self.rule.pattern.sort].bits().into();
            let bits = encode(term.kind.number().unwrap_or(width), scalar).unwrap_or_default();
            return Ok(Component {
                value: smt::literal(scalar, bits),
                is_undefined: "false".into(),
            });
        };
        let traps = self.traps.len();
        let component = self.result(op, term, place)?;
        if term.is_constant {
            // Where folding fails, the rule does not apply.
            let traps = self.traps.split_off(traps).join(" ");
            self.assert(&format!("(not (or {} {traps}))", component.is_undefined));
        }
        Ok(component)
    }

    fn result(
        &mut self,
        op: Op,
        term: &Term,
        place @ (column, row): Place,
    ) -> Result<Component, String> {
        let (operands, scalar) = (&term.operands, self.types[term.sort]);
        let mut product = |first: (usize, Place), second: (usize, Place)| {
            let first = self.component(&operands[first.0], first.1)?;
            let second = self.component(&operands[second.0], second.1)?;
            self.apply(Op::FMul, &[first, second], &[scalar; 2], scalar)
        };
        let [first, second] = match op {
            Op::Transpose => return self.component(&operands[0], (row, column)),
            Op::VectorTimesScalar | Op::MatrixTimesScalar => {
                return product((0, place), (1, ASKED));
            }
            Op::Dot => [0, 1].map(|k| product((0, (0, k)), (1, (0, k)))),
            Op::MatrixTimesVector => [0, 1].map(|k| product((0, (k, row)), (1, (0, k)))),
            Op::VectorTimesMatrix => [0, 1].map(|k| product((1, (row, k)), (0, (0, k)))),
            Op::MatrixTimesMatrix => [0, 1].map(|k| product((0, (k, row)), (1, (column, k)))),
            _ => {
                let types: Vec<_> = operands.iter().map(|term| self.types[term.sort]).collect();
                let operands = self.operands(term, place)?;
                return self.apply(op, &operands, &types, scalar);
            }
        };
        self.apply(Op::FAdd, &[first?, second?], &[scalar; 2], scalar)
    }

    fn operands(&mut self, term: &Term, place: Place) -> Result<Vec<Component>, String> {
        term.operands.iter().map(|operand| self.component(operand, place)).collect()
    }

    fn apply(
        &mut self,
        op: Op,
        operands: &[Component],
        types: &[Scalar],
        result: Scalar,
    ) -> Result<Component, String> {
        let model = model::op(op, types, result).ok_or_else(|| format!("`{op:?}` has no model"))?;
        if self.script.len() > MAX_SCRIPT_BYTES {
            return Err("it is too large".into());
        }
        self.traps.extend(model.traps.map(|traps| fill(&traps, operands)));
        let divides = |term: &Term| matches!(term.kind.op(), Some(Op::UDiv | Op::SDiv));
        let value = model.by_quotient.filter(|_| self.rule.terms().any(divides));
        let is_undefined = model.is_undefined.unwrap_or_else(|| {
            format!("(or false {})", ["$A", "$B", "$C", "$D"][..operands.len()].join(" "))
        });
        Ok(Component {
            value: self.name(result, Some(fill(&value.unwrap_or(model.value), operands))),
            is_undefined: self.name(Scalar::Bool, Some(fill(&is_undefined, operands))),
        })
    }

    fn variable(&mut self, at: usize, scalar: Scalar, place: Place) -> Component {
        if let Some(known) = self.variables.get(&(at, place)) {
            return known.component.clone();
        }
        let is_constant = self.rule.terms().any(|term| term.kind == Kind::Constant(at as u8));
        let component = Component {
            value: self.name(scalar, None),
            is_undefined: self.name(Scalar::Bool, is_constant.then(|| "false".into())),
        };
        let name = match (&self.rule.variables[at], place) {
            (name, ASKED) => name.clone(),
            (name, (column, row)) => format!("{name} in column {column}, row {row}"),
        };
        self.variables.insert((at, place), Shown { name, scalar, component: component.clone() });
        component
    }

    /// A new name for `formula`, or for an unknown.
    fn name(&mut self, scalar: Scalar, formula: Option<String>) -> String {
        self.names += 1;
        let (name, sort) = (format!("t{}", self.names), smt::sort(scalar));
        _ = match formula {
            Some(formula) => writeln!(self.script, "(define-fun {name} () {sort} {formula})"),
            None => writeln!(self.script, "(declare-const {name} {sort})"),
        };
        name
    }

    fn assert(&mut self, formula: &str) {
        _ = writeln!(self.script, "(assert {formula})");
    }

    /// Fixes a variable, if there is one that turns a shift, a division or a select into mere wiring.
    fn cases(&self) -> Option<Vec<String>> {
        let (variable, values) = self.rule.terms().find_map(|term| {
            let counts = 0..u64::from(self.types[term.sort].bits());
            let (at, values): (_, Vec<_>) = match term.kind.op()? {
                Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => {
                    (1, counts.collect())
                }
                Op::UDiv | Op::UMod | Op::SDiv | Op::SRem | Op::SMod
                    if term.operands[1].is_constant =>
                {
                    (1, counts.map(|count| 1 << count).collect())
                }
                Op::Select => (0, vec![0, 1]),
                _ => return None,
            };
            Some((self.variables.get(&(term.operands[at].kind.variable()?, ASKED))?, values))
        })?;
        let case = |bits| {
            format!("(= {} {})", variable.component.value, smt::literal(variable.scalar, bits))
        };
        let mut cases: Vec<_> = values.into_iter().map(case).collect();
        cases.push(format!("(not (or {}))", cases.join(" ")));
        Some(cases)
    }

    fn take_traps(&mut self) -> String {
        format!("(or false {})", std::mem::take(&mut self.traps).join(" "))
    }
}
