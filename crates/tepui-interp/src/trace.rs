//! The record of a run: what a transformation has to keep, though no buffer shows it.

use std::collections::{BTreeMap, BTreeSet};

use tepui_ir::{Op, Props};

use crate::access::{Access, Place};
use crate::fault::Result;
use crate::host::Host;
use crate::step::Step;

/// What [`run_traced`](crate::run_traced) has seen.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trace {
    /// For each workgroup and local index, the invocation's volatile accesses in their order.
    pub volatile: BTreeMap<([u32; 3], u32), Vec<Access>>,
    /// Each set of invocations that did something together, once.
    pub meetings: BTreeSet<Meeting>,
}

/// Invocations of one subgroup that ran an instruction together, where it matters who does.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Meeting {
    /// Their workgroup.
    pub group: [u32; 3],
    /// Their local indices, in increasing order.
    pub invocations: Vec<u32>,
    /// What they did.
    pub action: Action,
}

/// What invocations do in a [`Meeting`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Action {
    /// A barrier, a subgroup op or another convergent op.
    Convergent(Op),
    /// An atomic, volatile or coherent read, from where the first of them reads. This is recorded
    /// only under `MaximallyReconvergesKHR`, which settles who runs any instruction together.
    Read(Place),
    /// The same for a write.
    Write(Place),
}

/// Records a run, and passes all else on to the caller's host.
pub(crate) struct Tracer<'h> {
    host: &'h mut dyn Host,
    trace: Trace,
}

impl<'h> Tracer<'h> {
    pub(crate) fn new(host: &'h mut dyn Host) -> Self {
        Self { host, trace: Trace::default() }
    }

    pub(crate) fn into_trace(self) -> Trace {
        self.trace
    }

    fn meet(&mut self, step: &Step<'_, '_>, action: Action) {
        let invocations = step.lanes().map(|lane| step.local_index(lane)).collect();
        self.trace.meetings.insert(Meeting { group: step.group(), invocations, action });
    }
}

impl Host for Tracer<'_> {
    fn execute(&mut self, step: &mut Step<'_, '_>) -> Result<bool> {
        self.host.execute(step)
    }

    fn observe(&mut self, step: &Step<'_, '_>) -> Result<()> {
        let op = step.def().op;
        // The op table says the worst of these two, but neither depends on who else runs it.
        if !matches!(op, Op::FunctionCall | Op::DemoteToHelperInvocation)
            && step.globals().info(op).props().contains(Props::CONVERGENT)
        {
            self.meet(step, Action::Convergent(op));
        }
        self.host.observe(step)
    }

    fn wants_accesses(&self) -> bool {
        true
    }

    fn accessed(&mut self, step: &mut Step<'_, '_>, accesses: &[Access]) {
        for &access in accesses {
            let Access { invocation, place, is_write, is_volatile } = access;
            if is_volatile {
                self.trace.volatile.entry((step.group(), invocation)).or_default().push(access);
            }
            if step.registers.shader.reconverges_maximally
                && place != Place::Private
                && invocation == accesses[0].invocation
            {
                self.meet(step, if is_write { Action::Write(place) } else { Action::Read(place) });
            }
        }
        if self.host.wants_accesses() {
            self.host.accessed(step, accesses);
        }
    }
}
