//! What native code and the Rust that calls it agree on.

use tepui::interp::Binding;
use tepui::ir::Inst;

/// Runs the invocation with the local `index`, from [`START`] or from a stop. It gives the number of
/// the stop that it has come to, [`ENDED`] or [`FAULTED`].
///
/// `frame` is the invocation's own memory: [`EXCHANGE_WORDS`], then variables, and the values that
/// outlive a stop.
pub(crate) type Entry = unsafe extern "C" fn(
    context: *mut Context,
    regions: *const Region,
    frame: *mut u64,
    index: u32,
    from: u32,
) -> u32;

pub(crate) const START: u32 = u32::MAX;
/// Later than every stop.
pub(crate) const ENDED: u32 = u32::MAX;
pub(crate) const FAULTED: u32 = u32::MAX - 1;

/// How many words a frame starts with for the operands and results of subgroup ops. Each scalar
/// takes one, and is extended with zeros.
pub(crate) const EXCHANGE_WORDS: usize = 5;

/// The state of one thread.
#[derive(Default)]
#[repr(C)]
pub(crate) struct Context {
    /// Each trip of a loop takes one, and it is a fault to go below zero.
    pub(crate) fuel: i64,
    pub(crate) group: [u32; 3],
    pub(crate) groups: [u32; 3],
    /// The number of the [`Check`] that has failed.
    pub(crate) failed_check: u32,
    /// Where the access went, if that was the check of one: an offset, and the address of a region.
    pub(crate) failed_offset: u32,
    pub(crate) failed_region: u64,
}

/// Either `len` bytes, or a list of `len` other regions.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Region {
    pub(crate) base: u64,
    pub(crate) len: u64,
}

/// What a [`Region`] stands for.
#[derive(Clone, Debug)]
pub(crate) enum Contents {
    /// No bytes. Null pointers, and indices and addresses that pick no buffer, lead here.
    Nothing,
    /// A list, in which the high word of a device address picks a buffer.
    Device,
    /// A list: the array of buffers at a binding.
    Array(Binding),
    Buffer(Binding),
    /// So that reading a member takes no check, a run starts only if it has the `needed` bytes.
    PushConstants {
        last_member: u32,
        needed: u32,
    },
    /// So many bytes for each workgroup.
    Shared(u32),
    Table(Box<[u8]>),
}

/// The regions that every shader has, before those of its variables.
pub(crate) const FIXED_REGIONS: [Contents; 2] = [Contents::Nothing, Contents::Device];
pub(crate) const NOTHING: u32 = 0;
pub(crate) const DEVICE: u32 = 1;

/// A test that native code makes before it runs `inst`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Check {
    pub(crate) inst: Inst,
    pub(crate) hazard: Hazard,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Hazard {
    /// An access to so many bytes goes beyond its region.
    Bounds(u32),
    /// An access goes beyond the invocation's own variables.
    OwnBounds,
    Misaligned,
    Division,
    Unreachable,
    OutOfFuel,
}

pub(crate) const UNKNOWN_OP: &str = "the CPU backend cannot run this op";

/// How invocations are grouped.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub(crate) size: [u32; 3],
    pub(crate) subgroup_size: u32,
}

impl Shape {
    pub(crate) fn invocations(self) -> u32 {
        self.size.iter().product()
    }
}
