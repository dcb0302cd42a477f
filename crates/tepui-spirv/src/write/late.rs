//! The globals that stand among or after the functions: graphs, and the records that name a
//! function or a part of a graph, which they may not do ahead of its definition.

use tepui_ir::spv::Capability;
use tepui_ir::{Global, Globals, Module, Op, Table, Value, View};

/// The rank of what follows all functions.
const LAST: u32 = u32::MAX;

pub(super) struct Late {
    /// How many functions are written by the time that a global is defined.
    ranks: Table<Global, u32>,
    /// Those that wait, the next one last.
    waiting: Vec<Global>,
    has_graphs: bool,
}

impl Late {
    /// `functions` are in the order that they are written.
    pub(super) fn new<'a>(module: &Module, functions: impl Iterator<Item = View<'a>>) -> Self {
        let (globals, mut ranks) = (module.globals(), Table::new());
        // Records that may refer ahead need not wait for functions.
        if !super::may_look_ahead(module) {
            (1..).zip(functions).for_each(|(rank, function)| ranks[function.global()] = rank);
        }
        let has_graphs = module.header().capabilities.contains(&Capability::GraphARM);
        if has_graphs {
            for end in globals.iter().filter(|&global| globals.op(global) == Op::GraphEndARM) {
                members(globals, end).for_each(|member| ranks[member] = LAST);
            }
        }
        Self { ranks, waiting: Vec::new(), has_graphs }
    }

    /// Says whether `global` is written late. Globals must come in the order of definition.
    #[inline(always)]
    pub(super) fn takes(&mut self, globals: &Globals, global: Global) -> bool {
        if self.has_graphs && self.ranks[global] == LAST {
            // It is written with the end of its graph.
            return true;
        }
        let rank = match globals.op(global) {
            Op::GraphEndARM | Op::GraphEntryPointARM => LAST,
            Op::ExtInst => {
                members(globals, global).map(|named| self.ranks[named]).max().unwrap_or(0)
            }
            _ => 0,
        };
        if rank != 0 {
            self.ranks[global] = rank;
            self.waiting.push(global);
        }
        rank != 0
    }

    /// Settles the order, once all globals have been offered.
    pub(super) fn sort(&mut self, globals: &Globals) {
        self.waiting
            .sort_by_key(|&global| (self.ranks[global], globals.op(global) != Op::GraphEndARM));
        self.waiting.reverse();
    }

    /// Those that follow `function`.
    pub(super) fn after(&mut self, function: View<'_>) -> impl Iterator<Item = Global> {
        let rank = self.ranks[function.global()];
        std::iter::from_fn(move || self.waiting.pop_if(|&mut next| self.ranks[next] <= rank))
    }

    /// Those that follow all functions.
    pub(super) fn rest(self) -> impl Iterator<Item = Global> {
        self.waiting.into_iter().rev()
    }
}

/// The operands of `global`.
pub(super) fn members(globals: &Globals, global: Global) -> impl Iterator<Item = Global> {
    globals.def(global).operands.iter().copied().filter_map(Value::as_global)
}
