//! The properties that fuzzing and the seeded tests hold tepui to.

mod divergence;
mod facts;
mod gpu;
mod inputs;
mod lowering;
mod outcome;
mod panics;
mod recipes;
mod reduce;
mod trial;
mod watching;

use std::fmt;

use inputs::Format;
use trial::Trial;

use crate::{Choices, Program};

/// A property of tepui, to be tried on many inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Check {
    /// Loop passes, in any order, keep a program valid and its results the same.
    Loops,
    /// So do all passes, with any options.
    Passes,
    /// So do `-O` and `-Os`, with SPIR-V read before and written after.
    Pipeline,
    /// Any bytes are refused, or are SPIR-V that stays valid under `-O`. Nothing panics.
    SpirvRead,
    /// The same for the text form.
    TirParse,
    /// Lowerings, alone or for a target, keep a program valid and its results the same.
    Lower,
    /// So does each lowering for GPUs, and the target `gpu`.
    Gpu,
    /// What is called uniform is equal across the active invocations of a subgroup.
    Divergence,
    /// The known bits, ranges and float classes hold of every value.
    Facts,
}

impl Check {
    /// Every check.
    pub const ALL: [Self; 9] = [
        Self::Loops,
        Self::Passes,
        Self::Pipeline,
        Self::SpirvRead,
        Self::TirParse,
        Self::Lower,
        Self::Gpu,
        Self::Divergence,
        Self::Facts,
    ];

    /// The name of the check, and of its fuzz target.
    pub fn name(self) -> &'static str {
        match self {
            Self::Loops => "loops",
            Self::Passes => "passes",
            Self::Pipeline => "pipeline",
            Self::SpirvRead => "spirv-read",
            Self::TirParse => "tir-parse",
            Self::Lower => "lower",
            Self::Gpu => "gpu",
            Self::Divergence => "divergence",
            Self::Facts => "facts",
        }
    }

    /// Tries the case that `seed` stands for.
    ///
    /// # Errors
    /// What went wrong, on as small a case as could be found.
    pub fn run_seed(self, seed: u64) -> Result<(), Failure> {
        self.run(&mut Choices::from_seed(seed))
    }

    /// Tries a fuzzer's `bytes`. For a check on reading, they are the input itself and, unless
    /// they look like a module, also the choices of a program and of the damage done to it.
    ///
    /// # Errors
    /// As for [`Self::run_seed`].
    pub fn run_bytes(self, bytes: &[u8]) -> Result<(), Failure> {
        match self.format() {
            Some(format) if format.check(bytes)? || format.is_meant(bytes) => Ok(()),
            _ => self.run(&mut Choices::from_bytes(bytes)),
        }
    }

    fn format(self) -> Option<Format> {
        match self {
            Self::SpirvRead => Some(Format::Spirv),
            Self::TirParse => Some(Format::Text),
            _ => None,
        }
    }

    fn run(self, choices: &mut Choices<'_>) -> Result<(), Failure> {
        if let Some(format) = self.format() {
            return format.check(&format.damaged_program(choices)?).map(drop);
        }
        let recipe = match self {
            Self::Lower => return lowering::check(choices),
            Self::Gpu => return gpu::check(choices),
            Self::Divergence => return divergence::check(choices).map(drop),
            Self::Facts => return facts::check(choices).map(drop),
            Self::Loops => recipes::loop_passes(choices),
            Self::Passes => recipes::any_passes(choices),
            _ => recipes::standard(choices),
        };
        let Program { module, dispatch } = Program::for_any_stage(choices);
        Trial { module, dispatch: Some(dispatch), recipe }.check()
    }
}

/// A broken property. It prints as a `.tir` file, whose comments say what goes wrong and with
/// which passes.
#[derive(Clone)]
pub struct Failure {
    summary: String,
    case: String,
}

impl Failure {
    /// What went wrong, in a line.
    pub fn summary(&self) -> &str {
        &self.summary
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.summary.lines().try_for_each(|line| writeln!(out, "// {line}"))?;
        out.write_str(&self.case)
    }
}

impl fmt::Debug for Failure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "\n{self}")
    }
}

impl std::error::Error for Failure {}
