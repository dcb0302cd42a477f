//! Proves [algebraic rules](tepui_rules) with the SMT solver Z3, which runs as another program.
//!
//! For each choice of types the solver looks for values on which the pattern is defined, the
//! conditions hold, and the replacement is undefined or differs. Only if it shows that there are
//! none, for every choice, is a rule proved.
//!
//! ```no_run
//! use tepui_prove::{Prover, Verdict};
//!
//! let rules = tepui_rules::Rules::parse("SDiv(a, 2) => ShiftRightArithmetic(a, 1)")?;
//! let verdict = Prover::new("z3", Prover::USUAL_EFFORT).prove(&rules, &rules.rules[0])?;
//! assert!(matches!(verdict, Verdict::Refuted(_)));
//! # Ok::<(), tepui_ir::Error>(())
//! ```

mod model;
mod query;
mod smt;
mod solver;
mod types;

use std::fmt;
use std::num::NonZero;
use std::path::PathBuf;

use tepui_ir::Error;
use tepui_rules::{Rule, Rules};

use query::Query;
use solver::{Answer, Solver};

/// What became of the attempt to prove a rule.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// It holds at every width.
    Proved,
    /// It is wrong. Each line has a variable or a side of the rule, with its value.
    Refuted(Vec<String>),
    /// The solver gave up at this width, having proved the narrower ones.
    TooHard(u32),
    /// It cannot be put to the solver, for this reason.
    NotModelled(String),
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Proved => write!(out, "proved"),
            Self::Refuted(_) => write!(out, "refuted"),
            Self::TooHard(bits) => write!(out, "not proved from {bits} bits on, within the effort"),
            Self::NotModelled(reason) => write!(out, "not proved, since {reason}"),
        }
    }
}

/// A solver, which starts when it is first needed.
pub struct Prover(Solver);

impl Prover {
    /// Lets one attempt take a few seconds.
    pub const USUAL_EFFORT: NonZero<u16> = NonZero::new(10).unwrap();

    /// Will run `program` as Z3. An attempt may use `effort` million of its resource units, which
    /// count steps and not time.
    pub fn new(program: impl Into<PathBuf>, effort: NonZero<u16>) -> Self {
        Self(Solver::new(program.into(), u64::from(effort.get()) * 1_000_000))
    }

    /// Tries to prove that `rule`, which is one of `rules`, is exact.
    ///
    /// # Errors
    /// If the solver is missing, or fails.
    pub fn prove(&mut self, rules: &Rules, rule: &Rule) -> Result<Verdict, Error> {
        let queries = rules.spelled_out(rule).map_err(|error| error.to_string()).and_then(|rule| {
            types::choices(&rule)?.iter().map(|types| Query::new(&rule, types)).collect()
        });
        let queries: Vec<Query> = match queries {
            Ok(queries) => queries,
            Err(reason) => return Ok(Verdict::NotModelled(reason)),
        };
        for query in queries {
            match self.0.check(&query.script, &query.cases)? {
                Answer::Impossible => {}
                Answer::Unknown => return Ok(Verdict::TooHard(query.width)),
                Answer::Found => return query.counterexample(&mut self.0).map(Verdict::Refuted),
            }
        }
        Ok(Verdict::Proved)
    }
}
