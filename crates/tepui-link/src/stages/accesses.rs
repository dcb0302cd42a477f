//! Which parts of an input or output the code reads and writes.

use tepui_ir::{Func, Inst, Op, Use, View};
use tepui_semantics::communicates;

use super::layout::Layout;

/// What a pointer points to, or what a loaded value is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Target {
    /// The array that has the whole layout once for each vertex.
    Vertices,
    /// A part of the layout.
    Part(usize),
    /// Something within a part.
    Within(usize),
}

impl Target {
    /// The part that holds all that may be meant.
    pub(super) fn part(self) -> usize {
        match self {
            Self::Vertices => 0,
            Self::Part(part) | Self::Within(part) => part,
        }
    }

    /// The member at `index`, which may not be known.
    fn member(self, layout: &Layout, index: Option<u64>) -> Self {
        match self {
            Self::Vertices => Self::Part(0),
            Self::Part(part) => {
                let mut members = layout.parts[part].members.clone();
                let member = index.and_then(|index| members.nth(index.try_into().ok()?));
                member.map_or(Self::Within(part), Self::Part)
            }
            Self::Within(_) => self,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Access {
    pub(super) func: Func,
    pub(super) inst: Inst,
    pub(super) target: Target,
}

/// All that the code does with one variable.
#[derive(Default)]
pub(super) struct Accesses {
    /// Access chains and copies of pointers.
    pub(super) pointers: Vec<Access>,
    /// Loads and extracts whose results are only taken apart further, if used at all.
    pub(super) steps: Vec<Access>,
    /// Loads and extracts whose results are used.
    pub(super) reads: Vec<Access>,
    pub(super) stores: Vec<Access>,
    /// Anything else that is given a pointer, and so may read or write.
    pub(super) others: Vec<Access>,
}

impl Accesses {
    /// Records what follows from one use of the variable, which points to `whole`.
    pub(super) fn follow(&mut self, function: View<'_>, layout: &Layout, used: Use, whole: Target) {
        let (func, mut stack) = (function.func(), vec![(used, whole)]);
        while let Some((Use { user: inst, index }, mut target)) = stack.pop() {
            let is_plain = index == 0 && !communicates(function, inst);
            let list = match function.op(inst) {
                _ if !is_plain => &mut self.others,
                Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject => {
                    for &index in &function.operands(inst)[1..] {
                        target = target.member(layout, function.globals().bits(index));
                    }
                    stack.extend(function.uses(inst).map(|used| (used, target)));
                    &mut self.pointers
                }
                op @ (Op::Load | Op::CompositeExtract) => {
                    for &index in function.literals(inst).iter().filter(|_| op != Op::Load) {
                        target = target.member(layout, Some(index.into()));
                    }
                    if function.uses(inst).all(|u| function.op(u.user) == Op::CompositeExtract) {
                        stack.extend(function.uses(inst).map(|used| (used, target)));
                        &mut self.steps
                    } else {
                        &mut self.reads
                    }
                }
                Op::Store => &mut self.stores,
                _ => &mut self.others,
            };
            list.push(Access { func, inst, target });
        }
    }

    /// The parts that may be read, each once.
    pub(super) fn parts_read(&self) -> Vec<usize> {
        let mut parts: Vec<usize> =
            self.reads.iter().chain(&self.others).map(|access| access.target.part()).collect();
        parts.sort_unstable();
        parts.dedup();
        parts
    }
}
