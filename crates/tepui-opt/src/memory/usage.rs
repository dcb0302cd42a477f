//! Everything that a function does with one variable.

use smallvec::SmallVec;
use tepui_ir::{Inst, Use, View};
use tepui_semantics::PointerUse;

/// Everything that is done with one variable. One of these can survey many in turn.
#[derive(Default)]
pub(super) struct Usage {
    /// The pointers derived from it, each after its base.
    pub(super) chains: SmallVec<[Inst; 8]>,
    pub(super) reads: SmallVec<[Inst; 8]>,
    pub(super) writes: SmallVec<[Inst; 8]>,
}

impl Usage {
    /// Lists the uses of `variable`, unless a pointer to it escapes.
    pub(super) fn survey(&mut self, function: View<'_>, variable: Inst) -> bool {
        self.survey_uses(function, function.uses(variable))
    }

    /// The same for a variable that has these direct `uses`.
    pub(super) fn survey_uses(
        &mut self,
        function: View<'_>,
        mut uses: impl Iterator<Item = Use>,
    ) -> bool {
        [&mut self.chains, &mut self.reads, &mut self.writes].into_iter().for_each(SmallVec::clear);
        let (mut is_contained, mut done) = (uses.all(|used| self.note(function, used)), 0);
        while let Some(&chain) = self.chains.get(done).filter(|_| is_contained) {
            is_contained = function.uses(chain).all(|used| self.note(function, used));
            done += 1;
        }
        is_contained
    }

    fn note(&mut self, function: View<'_>, used: Use) -> bool {
        match PointerUse::of(function, used) {
            PointerUse::Chain => self.chains.push(used.user),
            PointerUse::Read => self.reads.push(used.user),
            PointerUse::Write => self.writes.push(used.user),
            PointerUse::Escape => return false,
        }
        true
    }
}
