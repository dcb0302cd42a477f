//! The text of rules.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use tepui_ir::{Error, Op, Slot, SlotKind};

use super::{Application, Head, MAX_VARIABLES, Rule, Term};

/// How many ops one side of a rule may have. Each commutative one doubles a pattern's variants.
const MAX_OPS: usize = 10;

type Result<T> = std::result::Result<T, String>;

static OPS: LazyLock<FxHashMap<&str, Op>> = LazyLock::new(|| {
    let mut ops = FxHashMap::with_capacity_and_hasher(Op::all().count(), Default::default());
    ops.extend(Op::all().filter_map(|op| Some((op.builtin()?.name(), op))));
    ops
});

pub(super) fn rules(text: &str) -> std::result::Result<Vec<Rule>, Error> {
    let mut rules = Vec::new();
    for (number, line) in (1..).zip(lines(text)) {
        let located = |cause| Error::new(format!("rule on line {number}: {cause}"));
        for text in line.map_err(located)? {
            rules.push(rule(&text).map_err(located)?);
        }
    }
    Ok(rules)
}

/// For each line, the text of each rule on it.
pub(super) fn lines(text: &str) -> impl Iterator<Item = Result<Vec<String>>> {
    let lines = text.trim_start_matches('\u{feff}').lines();
    lines.map(|line| match line.split("//").next().unwrap_or_default().trim() {
        "" => Ok(Vec::new()),
        line => expand(line),
    })
}

pub(super) fn rule(text: &str) -> Result<Rule> {
    Parser { rest: text, variables: Vec::new(), size: 0 }.rule()
}

/// The built-in op that the text of a rule starts with.
pub(super) fn root(text: &str) -> Option<Op> {
    OPS.get(text.split(|c: char| !c.is_ascii_alphanumeric()).next()?).copied()
}

/// One line for the first words of all lists in braces, one for the second words, and so on.
fn expand(line: &str) -> Result<Vec<String>> {
    let pieces: Vec<&str> = line.split(['{', '}']).collect();
    let count = pieces.get(1).map_or(1, |list| list.split_whitespace().count().max(1));
    let mut lines: Vec<_> = (0..count).map(|_| String::with_capacity(line.len())).collect();
    for (at, piece) in pieces.iter().enumerate() {
        if at % 2 == 0 {
            lines.iter_mut().for_each(|line| line.push_str(piece));
        } else if piece.split_whitespace().count() == count && at + 1 < pieces.len() {
            lines.iter_mut().zip(piece.split_whitespace()).for_each(|(line, word)| *line += word);
        } else {
            return Err("lists in braces must be closed, and equally long".into());
        }
    }
    Ok(lines)
}

struct Parser<'a> {
    rest: &'a str,
    variables: Vec<&'a str>,
    /// The ops so far on this side.
    size: usize,
}

impl<'a> Parser<'a> {
    fn rule(&mut self) -> Result<Rule> {
        let Term::Apply(pattern) = self.side(true)? else {
            return Err("a pattern starts with an op".into());
        };
        let is_exact = self.eat("=>");
        if !is_exact && !self.eat("~>") {
            return Err(self.expected("`=>` or `~>`"));
        }
        let replacement = self.side(false)?;
        let condition = self.eat("if ").then(|| self.side(false)).transpose()?;
        match self.rest.trim().is_empty() {
            true => Ok(Rule { pattern, replacement, condition, is_exact }),
            false => Err(self.expected("the end of the rule")),
        }
    }

    fn side(&mut self, is_pattern: bool) -> Result<Term> {
        self.size = 0;
        self.term(is_pattern)
    }

    fn term(&mut self, is_pattern: bool) -> Result<Term> {
        let (is_constant, is_declared) = (self.eat("#"), self.eat("@"));
        let is_end = |c: char| !c.is_ascii_alphanumeric() && !"_.-".contains(c);
        let (word, rest) = self.rest.split_at(self.rest.find(is_end).unwrap_or(self.rest.len()));
        if word.is_empty() {
            return Err(self.expected("an op, a variable or a number"));
        }
        self.rest = rest;
        let must_die = self.eat("!");
        if is_constant && self.rest.starts_with('(') {
            return Err(format!("`#` goes before a variable, not before the op `{word}`"));
        }
        if is_declared || must_die || self.rest.starts_with('(') {
            let head = match OPS.get(word) {
                _ if is_declared => Head::Declared(word.into()),
                Some(&op) => Head::BuiltIn(op),
                None => {
                    return Err(format!("there is no op `{word}`; a declared one is `@{word}`"));
                }
            };
            let operands = self.operands(is_pattern)?;
            let slots = head.built_in().and_then(Op::builtin).map(|info| info.slots());
            return match slots.is_none_or(|slots| takes(slots, operands.len())) {
                true => Ok(Term::Apply(Application { head, must_die, operands })),
                false => Err(format!(
                    "`{word}` cannot have {} operand(s) and no literals",
                    operands.len()
                )),
            };
        }
        Ok(match word {
            "true" => Term::Number(1.0),
            "false" => Term::Number(0.0),
            "width" => Term::Width,
            _ if !word.starts_with(char::is_alphabetic) => {
                Term::Number(word.parse().map_err(|_| format!("`{word}` is not a number"))?)
            }
            _ if is_constant => Term::Constant(self.variable(word, is_pattern)?),
            _ => Term::Variable(self.variable(word, is_pattern)?),
        })
    }

    fn operands(&mut self, is_pattern: bool) -> Result<Vec<Term>> {
        self.size += 1;
        if self.size > MAX_OPS {
            return Err(format!("a side of a rule has at most {MAX_OPS} ops"));
        }
        if !self.eat("(") {
            return Err(self.expected("`(`"));
        }
        let mut operands = Vec::new();
        while !self.eat(")") {
            if !operands.is_empty() && !self.eat(",") {
                return Err(self.expected("`,` or `)`"));
            }
            operands.push(self.term(is_pattern)?);
        }
        Ok(operands)
    }

    fn variable(&mut self, name: &'a str, is_pattern: bool) -> Result<usize> {
        match self.variables.iter().position(|&known| known == name) {
            Some(index) => Ok(index),
            None if !is_pattern => Err(format!("`{name}` is not in the pattern")),
            None if self.variables.len() == MAX_VARIABLES => {
                Err(format!("a rule has at most {MAX_VARIABLES} variables"))
            }
            None => {
                self.variables.push(name);
                Ok(self.variables.len() - 1)
            }
        }
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expected(&self, what: &str) -> String {
        match self.rest.trim() {
            "" => format!("expected {what} at the end"),
            rest => format!("expected {what} before `{rest}`"),
        }
    }
}

/// Whether `count` operands and no literals fill `slots`.
fn takes(slots: &[Slot], count: usize) -> bool {
    match slots {
        [] => count == 0,
        [Slot::One(SlotKind::Id), rest @ ..] => count > 0 && takes(rest, count - 1),
        [Slot::Many(SlotKind::Id)] => true,
        [Slot::Optional(_), ..] => count == 0,
        _ => false,
    }
}
