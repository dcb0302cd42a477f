//! The part of `unroll` that decides, before anything is copied.
//!
//! Loops are taken from the inside out, and each is priced with the growth of those in it. The
//! budget caps the size of the function, not its growth, so it holds however often the pass runs.

use std::cell::OnceCell;
use std::fmt;

use tepui_ir::spv::LoopControl;
use tepui_ir::{Block, Construct, Table, View};
use tepui_lcssa::{Exports, can_close_loop};
use tepui_loops::{Count, Loop, Loops, NoCount};

use super::continues::has_continues;
use super::copies::{Unrolling, after_top_test};
use super::options::UnrollOptions;
use super::payoff::Payoff;
use crate::Level;
use crate::phi_budget::phi_budget;

/// How deep the switches that stand in for continues may nest code. SPIR-V allows 1023.
const MAX_DEPTH: u32 = 1000;

/// How many instructions a hint may add by copying loops that no unrolling will remove. Their trips
/// outweigh whatever is saved around them, and the driver still sees the hint.
const MAX_GROWTH_AROUND_LOOPS: u64 = 64;

/// How many instructions a hint may add under `-Os` on the chance that inner loops then get counts,
/// and the whole nest folds.
const MAX_GROWTH_FOR_COUNTS: u64 = 128;

/// The terminators of an if: its own, and one for each arm.
const TEST_TERMINATORS: u64 = 3;

/// Why a loop stays as it is.
#[derive(Clone, Copy, Debug)]
pub(super) enum Refusal {
    Forbidden,
    NoCount(NoCount),
    TooManyTrips { trips: u64, limit: u32 },
    DoesNotPay,
    OverBudget { size: u64, budget: usize },
    CopiesLoops,
    TooDeep,
    OpenValue,
    TooManyPhis,
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Forbidden => out.write_str("the loop is marked DontUnroll"),
            Self::NoCount(reason) => reason.fmt(out),
            Self::TooManyTrips { trips, limit } => {
                write!(out, "{trips} trips are more than the limit of {limit}")
            }
            Self::DoesNotPay => out.write_str("too little would fold away"),
            Self::OverBudget { size, budget } => {
                write!(out, "the function would have {size} instructions, and may have {budget}")
            }
            Self::CopiesLoops => out.write_str("it is large, and holds a loop that has to stay"),
            Self::TooDeep => out.write_str("the code would nest too deeply"),
            Self::TooManyPhis => out.write_str("too many values would go through too many exits"),
            Self::OpenValue => out.write_str("a value that leaves it cannot go through a phi"),
        }
    }
}

/// What becomes of the loops of a function. Each comes after those nested in it.
#[derive(Default)]
pub(super) struct Plan {
    pub(super) chosen: Vec<(Construct, Unrolling)>,
    pub(super) refused: Vec<(Construct, Refusal)>,
    /// The sum of the sizes of the chosen loops.
    pub(super) covered: u64,
}

impl Plan {
    pub(super) fn new(
        function: View<'_>,
        loops: &Loops,
        options: &UnrollOptions,
        level: Level,
    ) -> Self {
        let may_unroll = |found: &Loop| {
            found.count().is_ok()
                || matches!(Hint::of(function, found.construct()), Hint::Partial(_))
        };
        if options.partial_factor <= 1 && !loops.iter().any(may_unroll) {
            let reasons =
                loops.iter().rev().filter_map(|l| Some((l.construct(), l.count().err()?)));
            let refused = reasons.map(|(construct, why)| (construct, Refusal::NoCount(why)));
            return Self { refused: refused.collect(), ..Self::default() };
        }
        let mut planner = Planner::new(function, loops, options, level);
        let full = planner.plan(|planner, found| Some(planner.full(found)));
        if !full.chosen.is_empty() {
            return full;
        }
        // Partial unrolling is final, so it waits until no other can make a count known.
        let mut partial = planner.plan(|planner, found| planner.partial(found).map(Ok));
        partial.refused.extend(full.refused);
        partial
    }
}

struct Planner<'a> {
    function: View<'a>,
    loops: &'a Loops,
    options: &'a UnrollOptions,
    level: Level,
    payoff: Payoff<'a>,
    /// How many instructions come before each block.
    offsets: Table<Block, u64>,
    /// How deep the function's constructs nest.
    depth: u32,
    /// The size of the function with what is chosen so far.
    size: u64,
    /// How much of that growth is in each loop. It is at least 1 if a loop in it is chosen.
    growth: Table<Construct, u64>,
    /// Whether a loop has a count, or is in one that has.
    under_count: Table<Construct, bool>,
    /// Whether a loop holds another that is not chosen, and cannot be in a later round.
    holds_lasting: Table<Construct, bool>,
    /// Whether a loop directly holds another whose count may become known in its copies.
    holds_waiting: Table<Construct, bool>,
    exports: OnceCell<Exports>,
    /// How many more operands closing phis may have.
    phi_room: u64,
}

impl<'a> Planner<'a> {
    fn new(function: View<'a>, loops: &'a Loops, options: &'a UnrollOptions, level: Level) -> Self {
        let mut offsets = function.block_table();
        let (mut size, mut depth, mut deepest) = (function.params().len() as u64, 0, 0);
        for block in function.blocks() {
            offsets[block] = size;
            size += function.insts(block).count() as u64;
            depth -= u32::from(function.construct_before(block).is_some());
            depth += u32::from(function.construct_after(block).is_some());
            deepest = depth.max(deepest);
        }
        let payoff = Payoff::new(function, loops, options, level);
        let mut under_count: Table<Construct, bool> = Table::new();
        for found in loops.iter() {
            let outer = loops.forest().parent(found.construct());
            under_count[found.construct()] =
                found.count().is_ok() || outer.is_some_and(|o| under_count[o]);
        }
        let (growth, holds_lasting, holds_waiting) = Default::default();
        Self {
            function,
            loops,
            options,
            level,
            payoff,
            offsets,
            depth: deepest,
            size,
            growth,
            under_count,
            holds_lasting,
            holds_waiting,
            exports: OnceCell::new(),
            phi_room: phi_budget(&function) as u64,
        }
    }

    fn plan(
        &mut self,
        mut wish: impl FnMut(&mut Self, &Loop) -> Option<Result<Unrolling, Refusal>>,
    ) -> Plan {
        let mut plan = Plan::default();
        for found in self.loops.iter().rev() {
            let construct = found.construct();
            let is_wrapper = found.count() == Err(NoCount::NoRepeat);
            let wish = if is_wrapper { None } else { wish(self, found) };
            let verdict = wish.map(|how| self.afford(construct, how?));
            match verdict {
                Some(Ok(how)) => {
                    plan.chosen.push((construct, how));
                    plan.covered += self.size_of(construct);
                }
                Some(Err(refusal)) => plan.refused.push((construct, refusal)),
                None => {}
            }
            if let Some(outer) = self.loops.forest().parent(construct) {
                self.growth[outer] += self.growth[construct];
                self.holds_lasting[outer] |= self.holds_lasting[construct]
                    || matches!(verdict, Some(Err(_)))
                        && self.under_count[outer]
                        && !self.payoff.may_get_count(found);
                self.holds_waiting[outer] |= self.level == Level::Size
                    && found.count().is_err()
                    && self.payoff.may_get_count(found);
            }
        }
        plan
    }

    /// A full unrolling, if the loop asks for one or gains from it.
    fn full(&mut self, found: &Loop) -> Result<Unrolling, Refusal> {
        let construct = found.construct();
        let hint = Hint::of(self.function, construct);
        if hint == Hint::Never {
            return Err(Refusal::Forbidden);
        }
        let count = found.count().map_err(Refusal::NoCount)?;
        let limit = match hint {
            Hint::Partial(factor) => factor.max(1),
            Hint::Full if count.is_exact() => 0,
            _ => self.options.max_iterations,
        };
        if limit != 0 && count.trips() > limit.into() {
            return Err(Refusal::TooManyTrips { trips: count.trips(), limit });
        }
        // What a loop is worth shows only once those in it are unrolled and cleaned up.
        let size = self.size_of(construct);
        let is_asked = hint != Hint::None
            && (hint != Hint::Full
                || self.level != Level::Size
                || self.holds_waiting[construct]
                    && self.price(construct, Unrolling::Full(count)) <= MAX_GROWTH_FOR_COUNTS);
        let is_wanted = is_asked
            || self.is_run_once(construct, count)
            || self.growth[construct] == 0 && self.payoff.pays(construct, count, size);
        if is_wanted { Ok(Unrolling::Full(count)) } else { Err(Refusal::DoesNotPay) }
    }

    /// A partial unrolling, if the loop or the options ask for one.
    fn partial(&self, found: &Loop) -> Option<Unrolling> {
        let construct = found.construct();
        let factor = match Hint::of(self.function, construct) {
            Hint::Partial(factor) => factor,
            Hint::None if self.loops.forest().is_innermost(construct) => {
                self.options.partial_factor
            }
            _ => return None,
        };
        (factor > 1).then_some(match found.count() {
            Ok(count) if count.trips() <= factor.into() => Unrolling::Full(count),
            count => Unrolling::Partial { factor: factor.into(), count: count.ok() },
        })
    }

    /// Takes the price of `how` from the budget, if it can be done.
    fn afford(&mut self, construct: Construct, how: Unrolling) -> Result<Unrolling, Refusal> {
        let (function, forest, budget) = (self.function, self.loops.forest(), self.options.budget);
        let growth = self.price(construct, how);
        let size = self.size.saturating_add(growth);
        if growth > 0 && size > budget.min(u32::MAX as usize) as u64 {
            Err(Refusal::OverBudget { size, budget })
        } else if matches!(how, Unrolling::Full(count) if count.trips() > 1)
            && self.holds_lasting[construct]
            && !self.options.hints_are_orders
            && growth > MAX_GROWTH_AROUND_LOOPS
        {
            Err(Refusal::CopiesLoops)
        } else if has_continues(&function, construct)
            && self.depth + forest.depth(construct) > MAX_DEPTH
        {
            Err(Refusal::TooDeep)
        } else {
            self.phi_room = self
                .phi_room
                .checked_sub(self.closing_price(construct, how)?)
                .ok_or(Refusal::TooManyPhis)?;
            self.size = size;
            self.growth[construct] += growth.max(1);
            Ok(how)
        }
    }

    /// How many operands the phis after the loop `construct` gain by `how`.
    fn closing_price(&self, construct: Construct, how: Unrolling) -> Result<u64, Refusal> {
        let (function, forest) = (self.function, self.loops.forest());
        let exports = self.exports.get_or_init(|| Exports::new(function, forest));
        if !exports.are_plain(construct) && !can_close_loop(function, forest, construct) {
            return Err(Refusal::OpenValue);
        }
        let merge = function.merge(construct);
        let (phis, exits) =
            (function.phis(merge).count() as u64, function.preds(merge).len() as u64);
        let copies = match how {
            Unrolling::Full(count) if count.is_exact() && exits == 1 => 0,
            Unrolling::Full(count) => count.repeats(),
            Unrolling::Partial { factor, .. } => factor - 1,
        };
        let new_phis = exports.count(construct);
        Ok((new_phis + phis).saturating_mul(copies).saturating_add(new_phis).saturating_mul(exits))
    }

    /// How many instructions `how` adds, if nothing folds but the tests that it settles.
    fn price(&self, construct: Construct, how: Unrolling) -> u64 {
        let phis = self.header_phis(construct);
        let trip = self.size_of(construct) + self.growth[construct] - phis;
        let count = match how {
            Unrolling::Partial { factor, .. } => return trip.saturating_mul(factor - 1),
            Unrolling::Full(count) if count.repeats() == 0 => return 0,
            Unrolling::Full(count) => count,
        };
        let Some(top) = self.top_test_size(construct, count).filter(|_| count.is_exact()) else {
            let last = self.top_test_size(construct, count).unwrap_or(trip);
            return trip.saturating_mul(count.repeats() - 1).saturating_add(last);
        };
        // No copy keeps a terminator of the test or the loop, and the original loses them too.
        let trips = (trip - TEST_TERMINATORS - 2).max(1).saturating_mul(count.repeats());
        trips.saturating_add(top - phis - TEST_TERMINATORS).saturating_sub(trip + phis)
    }

    /// Whether unrolling would leave one copy of the body at most, and of its test nothing.
    fn is_run_once(&self, construct: Construct, count: Count) -> bool {
        let bare = self.header_phis(construct) + 1 + TEST_TERMINATORS;
        let is_bare = self.top_test_size(construct, count).is_some_and(|size| size <= bare);
        count.repeats() == 0 || count.repeats() == 1 && is_bare
    }

    fn header_phis(&self, construct: Construct) -> u64 {
        let header = self.function.first_block(self.function.regions(construct)[0]);
        self.function.phis(header).count() as u64
    }

    fn top_test_size(&self, construct: Construct, count: Count) -> Option<u64> {
        let rest = after_top_test(&self.function, construct, count.test())?;
        Some(self.size_until(construct, rest))
    }

    fn size_of(&self, construct: Construct) -> u64 {
        self.size_until(construct, self.function.merge(construct))
    }

    fn size_until(&self, construct: Construct, end: Block) -> u64 {
        let header = self.function.first_block(self.function.regions(construct)[0]);
        self.offsets[end] - self.offsets[header]
    }
}

/// What a loop's control says about unrolling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Hint {
    None,
    Never,
    Full,
    Partial(u32),
}

impl Hint {
    pub(super) fn of(function: View<'_>, construct: Construct) -> Self {
        let (hints, partial) = (function.hints(construct), LoopControl::PartialCount.0);
        let has = |control: LoopControl| hints[0] & control.0 != 0;
        // Parameters follow in the order of their bits, of which `DependencyLength` is the lowest.
        let earlier = (hints[0] & (partial - LoopControl::DependencyLength.0)).count_ones();
        match hints.get(1 + earlier as usize) {
            _ if has(LoopControl::DontUnroll) => Self::Never,
            Some(&factor) if has(LoopControl::PartialCount) => Self::Partial(factor),
            _ if has(LoopControl::Unroll) => Self::Full,
            _ => Self::None,
        }
    }
}
