//! How often a loop runs, or why that is not known.

use std::fmt;

use tepui_ir::Inst;

/// The most that one run of a loop goes round.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Count {
    pub(crate) repeats: u64,
    pub(crate) test: Inst,
    pub(crate) stays_if: bool,
    pub(crate) is_tested_first: bool,
    pub(crate) is_decided: bool,
    pub(crate) is_exact: bool,
}

impl Count {
    /// How often the back edge is taken. The header runs once more.
    pub fn repeats(self) -> u64 {
        self.repeats
    }

    /// The count as source code would have it: [`Self::repeats`] if the test is the first thing
    /// that the loop does, and otherwise one more.
    pub fn trips(self) -> u64 {
        self.repeats.saturating_add((!self.is_tested_first).into())
    }

    /// Whether the loop cannot be left any sooner.
    pub fn is_exact(self) -> bool {
        self.is_exact
    }

    /// The terminator of the if or of the continuing region that sets the limit. It runs on every
    /// trip that repeats, and ends the loop after [`Self::repeats`] of them.
    pub fn test(self) -> Inst {
        self.test
    }

    /// The value of the [test](Self::test)'s condition with which the loop may go on.
    pub fn stays_if(self) -> bool {
        self.stays_if
    }

    /// Whether the [test](Self::test) lets every earlier trip go on. Other exits still may not.
    pub fn is_decided(self) -> bool {
        self.is_decided
    }
}

/// Why a loop has no [`Count`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NoCount {
    /// Nothing leaves the loop.
    NoExit,
    /// Nothing leads to the back edge, so the loop is only there to be broken from.
    NoRepeat,
    /// Each exit is bypassed on some trips.
    NoTest,
    /// The tests that run on every trip never fail.
    NeverFails,
    /// A test depends on a specialization constant.
    SpecConstant,
    /// A test depends on a counter that does not start at a constant.
    UnknownStart,
    /// A test depends on a bound or a step that is the same on every trip, but is no constant.
    UnknownInvariant,
    /// A test depends on something other than counters, such as a load.
    NotCounted,
    /// A test depends on a result that SPIR-V does not define.
    Undefined,
    /// A test depends on floats, which only the device may compute: the module chooses how they
    /// round or flush, or an `Invariant` output rests on them.
    FloatControls,
    /// A test has no closed form, and is too large to run or runs for too long.
    TooComplex,
}

impl fmt::Display for NoCount {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::NoExit => "the loop has no exit",
            Self::NoRepeat => "the loop never repeats",
            Self::NoTest => "no exit is tested on every trip",
            Self::NeverFails => "the test never fails",
            Self::SpecConstant => "the test depends on a specialization constant",
            Self::UnknownStart => "the counter does not start at a constant",
            Self::UnknownInvariant => "the bound or the step is not a constant",
            Self::NotCounted => "the test depends on a value that is not a counter",
            Self::Undefined => "the test depends on an undefined value",
            Self::FloatControls => "the test depends on floats that only the device may compute",
            Self::TooComplex => "the test has no closed form, and running it takes too long",
        })
    }
}

impl std::error::Error for NoCount {}

/// What is known of a condition that has to hold for a loop to repeat.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Verdict {
    /// It is sure to hold on this many trips.
    pub(crate) holds_for: u64,
    /// It cannot hold on more than this many.
    pub(crate) fails_by: Result<u64, NoCount>,
}

impl Verdict {
    pub(crate) const ALWAYS: Self =
        Self { holds_for: u64::MAX, fails_by: Err(NoCount::NeverFails) };

    pub(crate) fn exactly(trips: u64) -> Self {
        Self { holds_for: trips, fails_by: Ok(trips) }
    }

    pub(crate) fn unknown(reason: NoCount) -> Self {
        Self { holds_for: 0, fails_by: Err(reason) }
    }

    /// The verdict on both conditions together. Of two reasons, it keeps the first that is a doubt.
    pub(crate) fn and(self, other: Self) -> Self {
        let fails_by = match (self.fails_by, other.fails_by) {
            (Ok(ours), Ok(theirs)) => Ok(ours.min(theirs)),
            (Err(_), theirs @ Ok(_)) | (Err(NoCount::NeverFails), theirs) => theirs,
            (ours, Err(_)) => ours,
        };
        Self { holds_for: self.holds_for.min(other.holds_for), fails_by }
    }
}
