//! The part of `unroll` that copies the trips of one loop.
//!
//! The copies follow each other in the loop's body, and break from it as the original did, so
//! nesting does not grow with their number. After a full unrolling the loop is only a wrapper that
//! never repeats, which `dead-cf` removes or makes a switch.

use tepui_ir::spv::LoopControl;
use tepui_ir::{Block, Construct, Editor, Exit, Function, Inst, Renames, Snippet, Value};
use tepui_loops::Count;

use super::continues::{handed_to, straighten};

/// What to do with a loop.
#[derive(Clone, Copy, Debug)]
pub(super) enum Unrolling {
    Full(Count),
    Partial { factor: u64, count: Option<Count> },
}

/// The block after the if of `test`, if that ends the header of the loop `construct` and only
/// breaks or goes on. The last trip then needs nothing from that block on.
pub(super) fn after_top_test(
    function: &Function,
    construct: Construct,
    test: Inst,
) -> Option<Block> {
    let header = function.first_block(function.regions(construct)[0]);
    let branch = function.construct_after(header).filter(|_| function.block_of(test) == header)?;
    let mut exits =
        function.regions(branch).iter().map(|&a| function.exit(function.first_block(a)));
    exits.all(|exit| matches!(exit, Exit::End | Exit::Break(_))).then(|| function.merge(branch))
}

/// Whether the if before `rest` has no code and no results.
fn is_bare_test(function: &Function, rest: Block) -> bool {
    let mut arms = function.construct_before(rest).into_iter().flat_map(|at| function.regions(at));
    arms.all(|&arm| function.is_empty(arm)) && function.phis(rest).next().is_none()
}

/// Unrolls the loop `construct`, which is closed and has no continue in a switch.
pub(super) fn unroll(
    function: &mut Editor<'_>,
    construct: Construct,
    how: Unrolling,
    renames: &mut Renames,
) {
    renames.clear();
    match how {
        Unrolling::Full(count) => {
            Trips::new(function, construct, Some(count), renames).all(function, count)
        }
        Unrolling::Partial { factor, count } => {
            Trips::new(function, construct, count, renames).several(function, factor, count);
        }
    }
}

/// A straightened loop, whose body is the first trip, and which more trips are added to.
struct Trips<'a> {
    construct: Construct,
    phis: Vec<Inst>,
    /// What the first trip has for those phis.
    next: Vec<Value>,
    /// The terminator of the test that sets the count.
    test: Option<Inst>,
    end: Inst,
    /// From the first trip to the latest.
    renames: &'a mut Renames,
}

impl<'a> Trips<'a> {
    fn new(
        function: &mut Editor<'_>,
        construct: Construct,
        count: Option<Count>,
        renames: &'a mut Renames,
    ) -> Self {
        let (body, continuing) = (function.regions(construct)[0], function.regions(construct)[1]);
        let (header, test) = (function.first_block(body), count.map(Count::test));
        let back_edge = function.terminator(function.last_block(continuing));
        let rest = test.and_then(|test| after_top_test(function, construct, test));
        let last_test = straighten(function, construct, function.start(rest.unwrap_or(header)));
        let end = function.terminator(function.last_block(body));
        Self {
            construct,
            phis: function.phis(header).collect(),
            next: handed_to(function, function.last_block(continuing), header),
            test: if test == Some(back_edge) { last_test } else { test },
            end,
            renames,
        }
    }

    fn all(mut self, function: &mut Editor<'_>, count: Count) {
        let construct = self.construct;
        let header = function.first_block(function.regions(construct)[0]);
        let start = function.start(header);
        let top =
            self.test.and_then(|test| Some((test, after_top_test(function, construct, test)?)));
        let short = top.map(|(_, rest)| function.copy(start, function.start(rest)));
        // A test that is sure to pass is left out of the copies, if nothing else goes with it.
        let gap = top.filter(|&(_, rest)| count.is_decided() && is_bare_test(function, rest));
        let whole = match gap {
            // Copying what is never pasted would cost a deep nest its size at every level.
            _ if count.repeats() <= short.is_some().into() => Vec::new(),
            Some((test, rest)) => {
                vec![function.copy(start, test), function.copy(function.start(rest), self.end)]
            }
            None => vec![function.copy(start, self.end)],
        };
        let added = whole.iter().map(Snippet::size).sum::<usize>() * count.repeats() as usize;
        function.reserve(added, 0);
        for trip in 1..=count.repeats() {
            if trip == 1 || gap.is_none() {
                self.pass_test(function, count);
            }
            let last = short.as_ref().filter(|_| trip == count.repeats());
            self.add(function, last.map_or(&whole, std::slice::from_ref));
        }
        self.set_test(function, !count.stays_if());
        function.set_exit(function.block_of(self.end), Exit::Break(construct), None, |_| None);
        for phi in self.phis {
            function.replace(phi, function.phi_operand(phi, function.head(construct)));
        }
        function.set_hints(construct, &[]);
    }

    fn several(mut self, function: &mut Editor<'_>, factor: u64, count: Option<Count>) {
        let header = function.first_block(function.regions(self.construct)[0]);
        let whole = [function.copy(function.start(header), self.end)];
        for copy in 0..factor {
            if copy > 0 {
                self.add(function, &whole);
            }
            if let Some(count) = count.filter(|count| count.repeats() % factor != copy) {
                self.pass_test(function, count);
            }
        }
        let latch = function.last_block(function.regions(self.construct)[1]);
        for (&phi, &next) in self.phis.iter().zip(&self.next) {
            function.set_phi_operand(phi, latch, self.renames.value(next));
        }
        // What the old hints said of trips is no longer true.
        function.set_hints(self.construct, &[LoopControl::DontUnroll.0]);
    }

    /// Adds a trip that is made of `parts`.
    fn add(&mut self, function: &mut Editor<'_>, parts: &[Snippet]) {
        let values: Vec<Value> = self.next.iter().map(|&next| self.renames.value(next)).collect();
        self.phis.iter().zip(values).for_each(|(&phi, value)| self.renames.bind(phi, value));
        parts.iter().for_each(|part| function.paste(part, self.end, self.renames));
    }

    /// Lets the latest trip, which is not the last, go on if the count says that it does.
    fn pass_test(&self, function: &mut Editor<'_>, count: Count) {
        if count.is_decided() {
            self.set_test(function, count.stays_if());
        }
    }

    /// Settles the test of the latest trip, so that the count does not rest on what folds.
    fn set_test(&self, function: &mut Editor<'_>, outcome: bool) {
        if let Some(test) = self.test.and_then(|test| self.renames.value(test.into()).as_inst()) {
            let outcome = function.globals_mut().bool(outcome);
            function.set_operand(test, 0, outcome);
        }
    }
}
