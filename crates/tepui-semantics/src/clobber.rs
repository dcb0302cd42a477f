//! Which instructions may touch the memory at an address, and which may pass each other.

use tepui_ir::{Inst, Props, View};

use crate::access::{communicates, effects};
use crate::address::Address;
use crate::alias::Overlap;
use crate::legality::may_speculate;
use crate::refusal::{Refusal, Verdict};

impl Address {
    /// Whether `inst` may write to the memory, or make another invocation's write visible.
    pub fn may_be_written_by(&self, function: View<'_>, inst: Inst) -> bool {
        self.may_be_touched_by(function, inst, Props::WRITES) && !self.is_constant(function)
    }

    /// Whether `inst` may read the memory, or let something else see it. A return may also let
    /// the caller see it, which this does not count.
    pub fn may_be_read_by(&self, function: View<'_>, inst: Inst) -> bool {
        self.may_be_touched_by(function, inst, Props::READS)
    }

    fn may_be_touched_by(&self, function: View<'_>, inst: Inst, access: Props) -> bool {
        let (globals, props) = (function.globals(), function.stated_props(inst));
        if !props.contains(access) {
            return false;
        }
        let overlaps = |pointer| {
            Self::of(function, pointer)
                .is_some_and(|it| self.overlap(function, &it) != Overlap::Disjoint)
        };
        let (operands, is_local) = (function.operands(inst), self.is_local(function));
        if let Some(summary) = function.callee(inst).and_then(|callee| globals.summary(callee)) {
            let arguments = operands[1..].iter().copied().zip(summary.params.iter().copied());
            let globals = summary.globals.iter().map(|&(global, how)| (global.into(), how));
            return summary.props.contains(Props::ANY_MEMORY | access) && !is_local
                || arguments.chain(globals).any(|(at, how)| how.contains(access) && overlaps(at));
        }
        // Of the built-in ops, only those that run other code reach private variables unasked.
        let is_safe = is_local || self.is_own() && !props.contains(Props::UNKNOWN);
        let info = globals.info(function.op(inst));
        let mut pointers = operands.iter().enumerate();
        props.contains(Props::ANY_MEMORY) && !is_safe
            || pointers
                .any(|(index, &at)| info.role(index).access(props).contains(access) && overlaps(at))
    }
}

/// What a run of instructions does that may keep another from moving past it, whatever their
/// addresses. The default is a run of none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Obstacles(Props);

impl Obstacles {
    /// These and `inst`.
    #[must_use]
    pub fn with(self, function: View<'_>, inst: Inst) -> Self {
        let mut props = effects(function, inst);
        if communicates(function, inst) {
            props |= Props::EFFECT;
        }
        Self(self.0 | props & (Props::READS | Props::WRITES | Props::EFFECT | Props::MAY_TERMINATE))
    }

    /// Whether anything may move past them.
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    /// Whether `inst`, which [may move](crate::may_move), may do so past them.
    ///
    /// # Errors
    /// The reason, if not.
    pub fn let_pass(self, function: View<'_>, inst: Inst) -> Verdict {
        let props = effects(function, inst);
        if props.contains(Props::WRITES) {
            Refusal::Writes.when(!self.is_empty())
        } else if props.contains(Props::READS) {
            Refusal::MemoryMayChange.when(!(self.0 - Props::READS).is_empty())
        } else if self.0.intersects(Props::EFFECT | Props::MAY_TERMINATE) {
            may_speculate(function, inst)
        } else {
            Ok(())
        }
    }
}
