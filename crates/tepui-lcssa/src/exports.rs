//! What it would take to close each loop, found without closing any.

use tepui_ir::{Construct, Table, View};
use tepui_loops::Forest;

use crate::carrier::Carrier;

/// For each loop of a function, the values that are defined in it and used after it.
#[derive(Clone, Debug, Default)]
pub struct Exports(Table<Construct, Tally>);

#[derive(Clone, Copy, Debug, Default)]
struct Tally {
    values: i64,
    has_odd_value: bool,
}

impl Exports {
    /// Those of `function`, whose loops `forest` has. It takes time in the number of uses, however
    /// many loops each leaves.
    pub fn new(function: View<'_>, forest: &Forest) -> Self {
        let (mut tallies, mut around) = (Table::<Construct, Tally>::new(), Vec::new());
        for block in function.blocks().filter(|&block| forest.is_reachable(block)) {
            let Some(home) = forest.loop_of(block) else { continue };
            around.truncate(forest.depth(home) as usize - 1);
            around.push(home);
            for inst in function.insts(block) {
                let users = function.uses(inst).map(|used| function.use_block(used));
                let away = users.filter(|&it| !forest.contains(home, it));
                let shared =
                    away.map(|it| around.partition_point(|&outer| forest.contains(outer, it)));
                // It counts for its own loop and those around, up to one that holds all its uses.
                if let Some(shared) = shared.min() {
                    tallies[home].values += 1;
                    around[..shared].last().inspect(|&&outer| tallies[outer].values -= 1);
                    tallies[home].has_odd_value |=
                        !matches!(Carrier::of(function, inst), Some(Carrier::Phi));
                }
            }
        }
        for inner in forest.loops().rev() {
            if let Some(outer) = forest.parent(inner) {
                tallies[outer].values += tallies[inner].values;
                tallies[outer].has_odd_value |= tallies[inner].has_odd_value;
            }
        }
        Self(tallies)
    }

    /// How many values leave the loop `construct`.
    pub fn count(&self, construct: Construct) -> u64 {
        self.0[construct].values.cast_unsigned()
    }

    /// Whether each of them is sure to go through a phi. If not, ask [`crate::can_close_loop`].
    pub fn are_plain(&self, construct: Construct) -> bool {
        !self.0[construct].has_odd_value
    }
}
