//! All that can be seen of a run, and whether a transformation has kept it.

use std::collections::BTreeSet;

use tepui_interp::{Access, Action, Dispatch, Fault, Host, Meeting, Place, Step, Trace};
use tepui_ir::Module;
use tepui_lower::LoweredOps;

use crate::generate::MAILBOX;

pub(super) struct Outcome {
    dispatch: Dispatch,
    trace: Trace,
}

impl Outcome {
    /// Runs `module` with `slack` times the fuel of `dispatch`.
    pub(super) fn of(module: &Module, dispatch: &Dispatch, slack: u64) -> Result<Self, Fault> {
        let mut dispatch = dispatch.clone();
        dispatch.fuel = dispatch.fuel.saturating_mul(slack);
        let mut trace = tepui_interp::run_traced(module, &mut dispatch, &mut Partner::default())?;
        dispatch.buffers.remove(&MAILBOX);
        // A lowering may keep an access coherent by making it volatile.
        for accesses in trace.volatile.values_mut() {
            accesses.retain(|access| !matches!(access.place, Place::Buffer(MAILBOX, _)));
        }
        trace.volatile.retain(|_, accesses| !accesses.is_empty());
        Ok(Self { dispatch, trace })
    }

    /// The first way in which `found` is not what this outcome allows.
    pub(super) fn difference(&self, found: &Self) -> Option<String> {
        (self.differing_word(found))
            .or_else(|| self.differing_output(found))
            .or_else(|| self.differing_access(found))
            .or_else(|| self.new_meeting(found))
    }

    fn differing_word(&self, found: &Self) -> Option<String> {
        let mut buffers = self.dispatch.buffers.iter().zip(found.dispatch.buffers.values());
        buffers.find_map(|((binding, expected), found)| {
            let mut pairs = words(expected).zip(words(found)).enumerate();
            let (at, (expected, found)) = pairs.find(|(_, (a, b))| a != b)?;
            Some(format!("word {at} of buffer {binding} is {found}, not {expected}"))
        })
    }

    /// The sign of a zero is no part of a result.
    fn differing_output(&self, found: &Self) -> Option<String> {
        let (expected, found) = (&self.dispatch, &found.dispatch);
        if let Some((binding, _)) = expected.images.iter().find(|(at, it)| found.images[at] != **it)
        {
            return Some(format!("image {binding} differs"));
        }
        let mut pairs = expected.draw.outputs.iter().zip(&found.draw.outputs).enumerate();
        pairs.find_map(|(at, pair)| match pair {
            (Some(expected), Some(found)) => expected.iter().find_map(|(slot, &expected)| {
                let found = found.get(slot);
                let is_same =
                    found.is_some_and(|&found| found == expected || (found | expected) << 1 == 0);
                (!is_same).then(|| format!("{slot:?} of output {at} is {found:?}, not {expected}"))
            }),
            (None, None) => None,
            _ => Some(format!("fragment {at} is discarded in only one run")),
        })
    }

    /// A plain access to an invocation's own memory may become volatile, which nobody can notice.
    fn differing_access(&self, found: &Self) -> Option<String> {
        let describe = |access: Option<&Access>| match access {
            Some(access) if access.is_write => format!("a write to {}", access.place),
            Some(access) => format!("a read of {}", access.place),
            None => "none".to_owned(),
        };
        let (expected, found) = (&self.trace.volatile, &found.trace.volatile);
        expected.keys().chain(found.keys()).find_map(|who| {
            let [expected, mut found] =
                [expected, found].map(|all| all.get(who).into_iter().flatten());
            expected.map(Some).chain([None]).enumerate().find_map(|(at, expected)| {
                let found = found.find(|&it| it.place != Place::Private || Some(it) == expected);
                (found != expected).then(|| {
                    let (found, expected) = (describe(found), describe(expected));
                    format!(
                        "volatile access {at} of invocation {} is {found}, not {expected}",
                        who.1
                    )
                })
            })
        })
    }

    /// An unused op may go, and one convergent op may do the work of another. But no invocations
    /// may meet that did not before.
    fn new_meeting(&self, found: &Self) -> Option<String> {
        fn key(meeting: &Meeting) -> ([u32; 3], &[u32], Option<Action>) {
            let access = Some(meeting.action).filter(|it| !matches!(it, Action::Convergent(_)));
            (meeting.group, &meeting.invocations, access)
        }
        let known: BTreeSet<_> = self.trace.meetings.iter().map(key).collect();
        let new = found.trace.meetings.iter().find(|meeting| !known.contains(&key(meeting)))?;
        Some(format!("invocations {:?} newly meet for {:?}", new.invocations, new.action))
    }
}

pub(super) fn words(bytes: &[u8]) -> impl Iterator<Item = u32> + '_ {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word))
}

/// Another device. It answers a request in the first word of a row of the mailbox, but only once
/// the shader has looked for the answer in vain.
#[derive(Default)]
struct Partner {
    lowered: LoweredOps,
    requests: BTreeSet<u32>,
}

impl Host for Partner {
    fn execute(&mut self, step: &mut Step<'_, '_>) -> Result<bool, Fault> {
        self.lowered.execute(step)
    }

    fn wants_accesses(&self) -> bool {
        true
    }

    fn accessed(&mut self, step: &mut Step<'_, '_>, accesses: &[Access]) {
        for access in accesses {
            let Place::Buffer(MAILBOX, offset) = access.place else { continue };
            if access.is_write && offset % 16 == 0 {
                self.requests.insert(offset);
            } else if self.requests.remove(&offset) {
                step.buffer(MAILBOX).expect("it has been read")[offset as usize] ^= 1;
            }
        }
    }
}
