//! Definitions, which tell a prover what declared ops compute.

use tepui_ir::Error;

use crate::sorts;
use crate::syntax::{Head, Kind, Rule, Rules, Term};

/// How many terms definitions may add to a rule. One that uses an operand twice doubles it.
const MAX_GROWTH: usize = 1000;

impl Rules {
    pub(crate) fn define(&mut self, definition: Rule) -> Result<(), String> {
        let mut operands = (0..).zip(&definition.pattern.operands);
        if !operands
            .all(|(at, term): (usize, _)| !term.is_constant && term.kind.variable() == Some(at))
        {
            return Err("the operands of an op that is defined are distinct variables".into());
        }
        if definition.terms().skip(1).any(|term| declared(term).is_some()) {
            return Err("a definition has only built-in ops".into());
        }
        if let Some(first) = self.definition(&definition.pattern) {
            return Err(format!("line {} has defined that op", first.line));
        }
        self.definitions.push(definition);
        Ok(())
    }

    /// `rule` with each declared op replaced by its definition.
    ///
    /// # Errors
    /// If one has none, or it does not fit.
    pub fn spelled_out(&self, rule: &Rule) -> Result<Rule, Error> {
        let (mut rule, mut room) = (rule.clone(), MAX_GROWTH);
        let spelled = rule.sides_mut().try_for_each(|side| self.spell_out(side, &mut room));
        spelled.and_then(|()| sorts::infer(&mut rule)).map_err(Error::new)?;
        Ok(rule)
    }

    fn spell_out(&self, term: &mut Term, room: &mut usize) -> Result<(), String> {
        term.operands.iter_mut().try_for_each(|operand| self.spell_out(operand, room))?;
        let Some(name) = declared(term).map(|at| &self.names[at]) else { return Ok(()) };
        let definition = (self.definition(term))
            .ok_or_else(|| format!("no line `@{name}(…) = …` says what that op computes"))?;
        let count = definition.pattern.operands.len();
        if term.operands.len() != count {
            return Err(format!("`@{name}` is defined with {count} operand(s)"));
        }
        *term = substitute(&definition.replacement, &term.operands, room)
            .ok_or("it is too large once its ops are spelled out")?;
        Ok(())
    }

    fn definition(&self, term: &Term) -> Option<&Rule> {
        self.definitions.iter().find(|known| declared(&known.pattern) == declared(term))
    }
}

fn declared(term: &Term) -> Option<usize> {
    match term.kind {
        Kind::Apply { head: Head::Declared(at), .. } => Some(at as usize),
        _ => None,
    }
}

fn substitute(body: &Term, arguments: &[Term], room: &mut usize) -> Option<Term> {
    fn size(term: &Term) -> usize {
        1 + term.operands.iter().map(size).sum::<usize>()
    }
    if let Some(at) = body.kind.variable() {
        *room = room.checked_sub(size(&arguments[at]))?;
        return Some(arguments[at].clone());
    }
    *room = room.checked_sub(1)?;
    let operands = body.operands.iter().map(|operand| substitute(operand, arguments, room));
    // The device computes it, so nothing sees to it that it is defined.
    let is_constant = body.operands.is_empty();
    Some(Term { kind: body.kind, operands: operands.collect::<Option<_>>()?, is_constant, sort: 0 })
}
