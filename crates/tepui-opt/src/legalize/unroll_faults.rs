//! Unrolls the nearest loop with a count around each fault or, if that cannot be done, one further out.
//!
//! ```text
//! for i in 0..2 { use(pair[i]) }      =>      use(pair[0]); use(pair[1])
//! ```

use tepui_ir::spv::LoopControl;
use tepui_ir::{Construct, ConstructKind, Editor, Error, Inst};
use tepui_loops::LoopAnalysis;
use tepui_pass::{Context, FunctionPass};

use super::faults::Handles;
use crate::loops::Unroll;
use crate::{Level, Options};

pub(crate) struct UnrollFaults(Unroll);

impl FunctionPass for UnrollFaults {
    fn name(&self) -> &str {
        "unroll-faults"
    }

    fn run(&self, function: &mut Editor<'_>, context: &mut Context<'_>) -> Result<(), Error> {
        let faults: Vec<Inst> = Handles::default().faults(function.view());
        if faults.is_empty() {
            return Ok(());
        }
        let loops = context.get(LoopAnalysis, function.view());
        let is_counted = |&at: &Construct| loops.get(at).is_some_and(|l| l.count().is_ok());
        let nearest = |from: Option<Construct>| {
            std::iter::successors(from, |&inner| loops.forest().parent(inner)).find(is_counted)
        };
        let homes = faults.iter().map(|&fault| loops.forest().loop_of(function.block_of(fault)));
        let mut chosen: Vec<Construct> = homes.filter_map(nearest).collect();
        while !chosen.is_empty() {
            chosen.sort_unstable();
            chosen.dedup();
            if self.unroll(function, &chosen, context) {
                break;
            }
            chosen = chosen.iter().filter_map(|&at| nearest(loops.forest().parent(at))).collect();
        }
        Ok(())
    }
}

impl UnrollFaults {
    pub(crate) fn new(options: &Options) -> Self {
        let mut insistent = options.unroll.clone();
        (insistent.max_iterations, insistent.partial_factor, insistent.hints_are_orders) =
            (0, 1, true);
        Self(Unroll::new(insistent, Level::Speed))
    }
    /// Says whether any loop was unrolled.
    fn unroll(
        &self,
        function: &mut Editor<'_>,
        chosen: &[Construct],
        context: &mut Context<'_>,
    ) -> bool {
        let hints: Vec<Vec<u32>> = chosen.iter().map(|&at| function.hints(at).to_vec()).collect();
        chosen.iter().for_each(|&at| function.set_hints(at, &[LoopControl::Unroll.0]));
        let is_unrolled = self.0.apply(function, 0, context);
        for (&at, hints) in chosen.iter().zip(&hints) {
            if function.contains_construct(at) && function.kind(at) == ConstructKind::Loop {
                function.set_hints(at, hints);
            }
        }
        is_unrolled
    }
}
