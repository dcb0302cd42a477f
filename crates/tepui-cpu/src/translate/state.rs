//! What a translation keeps as it goes, and what it leaves for the run.

use cranelift_codegen::ir as clif;
use cranelift_frontend::FunctionBuilder;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tepui::ir::eval::FloatModes;
use tepui::ir::{Block, Inst, Table, Value, View};

use crate::abi::{Check, Contents, Shape};
use crate::stops::{Stop, Stops};

/// How much shared memory may take, and how much the frames of a workgroup.
pub(super) const MAX_BYTES: usize = 1 << 27;

pub(super) const TOO_LARGE: &str = "the variables take more than 128 MiB";

/// The error is why the instruction in hand cannot be translated.
pub(super) type Attempt<T> = Result<T, std::borrow::Cow<'static, str>>;

pub(super) type Parts = SmallVec<[clif::Value; 4]>;

/// What it takes to run the code.
pub(crate) struct Interface {
    pub(crate) regions: Vec<Contents>,
    /// How many invocations are under way at once, and the size of the frame of each.
    pub(crate) frames: usize,
    pub(crate) frame_words: usize,
    pub(crate) stops: Vec<Stop>,
    pub(crate) checks: Vec<Check>,
}

/// Where the result of an instruction is.
#[derive(Clone, Default)]
pub(super) struct Known {
    pub(super) parts: Parts,
    /// The first word of its copy in the frame, if it outlives a stop.
    pub(super) saved: Option<usize>,
}

#[derive(Clone, Copy)]
pub(super) enum Home {
    /// So many bytes of the frame.
    Frame { start: i32, len: u32 },
    /// The region with this number.
    Region(u32),
    /// One of the regions in the list with this number.
    List(u32),
}

/// Where a check leads if it fails, and the region and offset that it is about.
pub(super) struct Failure(pub(super) clif::Block, pub(super) Option<[clif::Value; 2]>);

pub(super) struct Translator<'a> {
    pub(super) function: View<'a>,
    pub(super) shape: Shape,
    pub(super) float_modes: FloatModes,
    pub(super) stops: &'a Stops,
    pub(super) b: FunctionBuilder<'a>,
    /// The first three parameters of an [`Entry`](crate::abi::Entry).
    pub(super) context: clif::Value,
    pub(super) regions: clif::Value,
    pub(super) frame: clif::Value,
    pub(super) blocks: Table<Block, Option<clif::Block>>,
    /// Where the code goes on after each stop.
    pub(super) resumptions: Vec<clif::Block>,
    pub(super) values: Table<Inst, Known>,
    pub(super) homes: FxHashMap<Value, Home>,
    /// The instruction in hand, and the stretch between stops that the builder is in.
    pub(super) inst: Inst,
    pub(super) stretch: u32,
    /// The checks so far, each with the block that its failure leads to.
    pub(super) failures: Vec<Failure>,
    pub(super) interface: Interface,
}
