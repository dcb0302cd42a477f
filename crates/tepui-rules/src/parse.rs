//! The text of rules.

use tepui_ir::{Error, Op, Slot, SlotKind};

use crate::sorts;
use crate::syntax::{Head, Kind, MAX_OPS, MAX_VARIABLES, Rule, Rules, Term, Test};

type Result<T> = std::result::Result<T, String>;

impl Rules {
    /// Reads rules, one a line.
    ///
    /// # Errors
    /// If a line is no rule, or its types cannot fit.
    pub fn parse(text: &str) -> std::result::Result<Self, Error> {
        let mut rules = Self::default();
        let lines = text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'));
        for (number, line) in (1..).zip(lines) {
            rules
                .read(number, line.split("//").next().unwrap_or_default().trim())
                .map_err(|cause| Error::new(format!("rule on line {number}: {cause}")))?;
        }
        Ok(rules)
    }

    fn read(&mut self, number: usize, line: &str) -> Result<()> {
        for text in expand(line)?.iter().filter(|text| !text.is_empty()) {
            let names = &mut self.names;
            let mut parser = Parser { rest: text, names, variables: Vec::new(), size: 0 };
            let (mut rule, is_definition) = parser.rule(number)?;
            sorts::infer(&mut rule)?;
            match is_definition {
                true => self.define(rule)?,
                false => self.rules.push(rule),
            }
        }
        Ok(())
    }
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
    names: &'a mut Vec<String>,
    /// Each with whether it matches only constants.
    variables: Vec<(&'a str, bool)>,
    /// The ops so far on this side.
    size: usize,
}

impl<'a> Parser<'a> {
    /// Also says whether the rule is written as a definition.
    fn rule(&mut self, line: usize) -> Result<(Rule, bool)> {
        let text = self.rest.to_owned();
        let pattern = self.side(true)?;
        let Kind::Apply { head, .. } = pattern.kind else {
            return Err("a pattern starts with an op".into());
        };
        let is_exact = self.eat("=>");
        let is_definition = !is_exact && matches!(head, Head::Declared(_)) && self.eat("=");
        if !is_exact && !is_definition && !self.eat("~>") {
            return Err(self.expected("`=>` or `~>`"));
        }
        let replacement = self.side(false)?;
        let mut conditions = Vec::new();
        while !is_definition && self.keyword(if conditions.is_empty() { "if" } else { "and" }) {
            conditions.push(self.condition()?);
        }
        if !self.rest.trim().is_empty() {
            return Err(self.expected("the end of the rule"));
        }
        let variables = self.variables.iter().map(|variable| variable.0.into()).collect();
        let sorts = Vec::new();
        let rule =
            Rule { line, text, variables, pattern, replacement, conditions, is_exact, sorts };
        Ok((rule, is_definition))
    }

    fn side(&mut self, is_pattern: bool) -> Result<Term> {
        self.size = 0;
        self.term(is_pattern)
    }

    fn condition(&mut self) -> Result<Term> {
        let Some(&(test, name, count)) = Test::ALL.iter().find(|test| {
            let after = self.rest.trim_start().strip_prefix(test.1);
            after.is_some_and(|after| after.trim_start().starts_with('('))
        }) else {
            return self.side(false);
        };
        self.eat(name);
        self.size = 0;
        let operands = self.operands(false)?;
        if operands.len() != count {
            return Err(format!("`{name}` has {count} operand(s)"));
        }
        if operands.iter().any(|term| !term.is_constant && term.kind.variable().is_none()) {
            return Err(format!("`{name}` tests variables, and what is made of constants"));
        }
        let is_width = |number| [8.0, 16.0, 32.0, 64.0].contains(&number);
        if test == Test::Bits && !operands[1].kind.number().is_some_and(is_width) {
            return Err("the second operand of `bits` is 8, 16, 32 or 64".into());
        }
        Ok(Term { kind: Kind::Test(test), operands, is_constant: false, sort: 0 })
    }

    fn term(&mut self, is_pattern: bool) -> Result<Term> {
        let (is_marked, is_declared) = (self.eat("#"), self.eat("@"));
        let word = self.word();
        if word.is_empty() {
            return Err(self.expected("an op, a variable or a number"));
        }
        self.eat(word);
        let must_die = self.eat("!");
        if is_marked && self.rest.starts_with('(') {
            return Err(format!("`#` goes before a variable, not before the op `{word}`"));
        }
        if is_declared || must_die || self.rest.starts_with('(') {
            let head = if is_declared { self.declared(word) } else { built_in(word)? };
            let (kind, operands) = (Kind::Apply { head, must_die }, self.operands(is_pattern)?);
            let count = operands.len();
            if kind.op().and_then(Op::builtin).is_some_and(|info| !takes(info.slots(), count)) {
                return Err(format!("`{word}` cannot have {count} operand(s) and no literals"));
            }
            let is_constant =
                !is_pattern && !is_declared && operands.iter().all(|term| term.is_constant);
            return Ok(Term { kind, operands, is_constant, sort: 0 });
        }
        let number = |value: f64| Kind::Number(value.to_bits());
        let kind = match word {
            "true" => number(1.0),
            "false" => number(0.0),
            "width" => Kind::Width,
            _ if !word.starts_with(char::is_alphabetic) => {
                number(word.parse().map_err(|_| format!("`{word}` is not a number"))?)
            }
            _ => self.variable(word, is_marked, is_pattern)?,
        };
        let is_constant = !matches!(kind, Kind::Variable(_));
        Ok(Term { kind, operands: Vec::new(), is_constant, sort: 0 })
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

    fn variable(&mut self, name: &'a str, is_marked: bool, is_pattern: bool) -> Result<Kind> {
        let at = match self.variables.iter().position(|known| known.0 == name) {
            Some(at) => at,
            None if !is_pattern => return Err(format!("`{name}` is not in the pattern")),
            None if self.variables.len() == MAX_VARIABLES => {
                return Err(format!("a rule has at most {MAX_VARIABLES} variables"));
            }
            None => {
                self.variables.push((name, false));
                self.variables.len() - 1
            }
        };
        let is_constant = &mut self.variables[at].1;
        *is_constant |= is_marked && is_pattern;
        Ok(if *is_constant { Kind::Constant(at as u8) } else { Kind::Variable(at as u8) })
    }

    fn declared(&mut self, name: &str) -> Head {
        let at = self.names.iter().position(|known| known == name).unwrap_or_else(|| {
            self.names.push(name.into());
            self.names.len() - 1
        });
        Head::Declared(at as u32)
    }

    /// The word that comes next, which may be empty.
    fn word(&self) -> &'a str {
        let is_end = |c: char| !c.is_ascii_alphanumeric() && !"_.-".contains(c);
        self.rest.trim_start().split(is_end).next().unwrap_or_default()
    }

    fn keyword(&mut self, word: &str) -> bool {
        self.word() == word && self.eat(word)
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

fn built_in(name: &str) -> Result<Head> {
    let op = Op::all().find(|op| op.builtin().is_some_and(|info| info.name() == name));
    op.map(Head::BuiltIn)
        .ok_or_else(|| format!("there is no op `{name}`; a declared one is `@{name}`"))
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
