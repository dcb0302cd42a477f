//! How many instructions inlining may add.

use tepui_dataflow::{Call, CallGraph};
use tepui_ir::{Error, Func, Module, Table, View};

/// The default budget is this, and [`PER_INSTRUCTION`] for each instruction of the module.
const BASE: usize = 512;
const PER_INSTRUCTION: usize = 16;

/// How far past the budget calls that must be inlined may go before that is an error.
const OVERDRAFT: usize = 1 << 18;

/// The growth that is allowed, and how much of it is used.
#[derive(Debug)]
pub(super) struct Budget {
    is_default: bool,
    initial_size: usize,
    limit: usize,
    /// The limit for callees that do not ask to be inlined.
    unhinted_limit: usize,
    spent: isize,
}

impl Budget {
    pub(super) fn new(module: &Module, limit: Option<usize>) -> Self {
        let (is_default, initial_size) = (limit.is_none(), module.size());
        let limit = limit.unwrap_or(BASE + PER_INSTRUCTION * initial_size);
        Self { is_default, initial_size, limit, unhinted_limit: limit, spent: 0 }
    }

    /// Whether inlining every call fits, even if nothing gets simpler for it.
    pub(super) fn covers_all(&self, module: &Module, graph: &CallGraph) -> bool {
        let sizes = price(module, graph, |_| true);
        let pinned = graph.leaves_first().iter().filter(|&&func| graph.is_pinned(func));
        let after = pinned.map(|&func| sizes[func]).fold(0, usize::saturating_add);
        after.saturating_sub(module.size()) <= self.limit
    }

    /// Lowers a default budget, for a module in which calls will stay. There, a few more copies
    /// would buy little.
    pub(super) fn economize(&mut self, module: &Module) {
        if self.is_default {
            self.unhinted_limit = module.size() / 2;
        }
    }

    /// How many instructions may still be added.
    pub(super) fn room(&self, is_hinted: bool) -> usize {
        let limit = if is_hinted { self.limit } else { self.unhinted_limit };
        limit.saturating_add_signed(-self.spent).min(limit)
    }

    /// Records growth, or shrinkage.
    pub(super) fn spend(&mut self, growth: isize) {
        self.spent += growth;
    }

    /// Refuses to give each of `hosts` a copy of all that it calls, if that is beyond all reason.
    pub(super) fn check_hosts(
        &self,
        module: &Module,
        graph: &CallGraph,
        hosts: &[Func],
    ) -> Result<(), Error> {
        let (mut taken_by, mut total): (Table<Func, Option<Func>>, usize) = Default::default();
        for &host in hosts {
            let mut work = vec![host];
            while let Some(func) = work.pop() {
                total += module.view(func).size();
                let callees = graph.calls_in(func).iter().map(|call| call.callee);
                work.extend(callees.filter(|&callee| taken_by[callee].replace(host) != Some(host)));
            }
            if total.saturating_sub(module.size()) > self.limit.saturating_add(OVERDRAFT) {
                return Err(Error::new(format!(
                    "the module would grow to at least {total} instructions: its entry points share calls that must be inlined, far beyond the budget of {}",
                    self.limit
                )));
            }
        }
        Ok(())
    }

    /// Refuses to let `function` reach `size`, if that or the module's growth is beyond all reason.
    pub(super) fn check(&self, function: View<'_>, size: usize) -> Result<(), Error> {
        let ceiling = self.limit.saturating_add(OVERDRAFT);
        if size.saturating_sub(self.initial_size).max(self.spent.max(0).cast_unsigned()) <= ceiling
        {
            return Ok(());
        }
        Err(Error::new(format!(
            "function `{}` would grow to at least {size} instructions: it makes calls that must \
             be inlined, far beyond the budget of {}",
            function.name(),
            self.limit
        )))
    }
}

/// The size of each function once the calls that `is_taken` accepts are inlined.
pub(super) fn price(
    module: &Module,
    graph: &CallGraph,
    is_taken: impl Fn(&Call) -> bool,
) -> Table<Func, usize> {
    let mut sizes: Table<Func, usize> = Table::new();
    for &func in graph.leaves_first() {
        let taken = graph.calls_in(func).iter().filter(|call| is_taken(call));
        let copies = taken.map(|call| copy_cost(module.view(call.callee), sizes[call.callee]));
        sizes[func] = copies.fold(module.view(func).size(), usize::saturating_add);
    }
    sizes
}

/// The growth from replacing one call with `callee`, when that has `size` instructions. Its
/// parameters, its return and the call go.
pub(super) fn copy_cost(callee: View<'_>, size: usize) -> usize {
    size.saturating_sub(callee.params().len() + 2)
}
