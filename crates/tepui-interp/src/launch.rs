//! The invocations that are under way: a workgroup, or one subgroup of a draw.

use tepui_ir::Scalar;
use tepui_ir::spv::BuiltIn;

use crate::built_ins::Grid;
use crate::draw::Invocation;
use crate::lanes::Mask;
use crate::varyings::{Interpolation, Slot, Varyings};

pub(crate) struct Launch<'a> {
    /// In a draw, each subgroup counts as a workgroup.
    pub(crate) grid: Grid,
    /// The vertices or fragments, one for each lane; none in a workgroup.
    pub(crate) invocations: Vec<Invocation<'a>>,
    /// For each of those, the outputs that a host has set.
    pub(crate) outputs: Vec<Varyings>,
    /// The lanes that are helpers from the start, or have been discarded.
    pub(crate) helpers: Mask,
}

impl<'a> Launch<'a> {
    pub(crate) fn new(grid: Grid, invocations: Vec<Invocation<'a>>) -> Self {
        let helpers =
            invocations.iter().rfold(0, |mask, it| mask << 1 | Mask::from(it.is_helper()));
        Self { grid, outputs: vec![Varyings::new(); invocations.len()], invocations, helpers }
    }

    pub(crate) fn len(&self) -> u32 {
        self.grid.local_size.iter().product()
    }

    pub(crate) fn is_helper(&self, lane: u32) -> bool {
        self.helpers >> lane & 1 != 0
    }

    /// As [`Invocation::input`], for the invocation with this local `index`.
    pub(crate) fn input(
        &self,
        index: u32,
        slot: Slot,
        scalar: Scalar,
        how: Interpolation,
        offset: [f32; 2],
    ) -> Option<u32> {
        let invocation = self.invocations.get(index as usize);
        let own = invocation.and_then(|it| it.input(slot, scalar, how, offset));
        match slot {
            Slot::BuiltIn(BuiltIn::HelperInvocation, _) => {
                own.map(|_| self.is_helper(index).into())
            }
            Slot::BuiltIn(which, word) if own.is_none() => {
                Some(self.grid.built_in(which, index)?.component(word)? as u32)
            }
            _ => own,
        }
    }

    /// The invocation with this local `index`, for a message.
    pub(crate) fn describe(&self, index: u32) -> String {
        let (invocation, [x, y, z]) = (self.invocations.get(index as usize), self.grid.group);
        match invocation.map(|it| (it.index(), it.pixel())) {
            Some((_, Some([x, y]))) if self.is_helper(index) => {
                format!("a helper at pixel {x},{y}")
            }
            Some((_, Some([x, y]))) => format!("pixel {x},{y}"),
            Some((vertex, None)) => format!("vertex {vertex}"),
            None => format!("invocation {index} of group {x},{y},{z}"),
        }
    }
}
