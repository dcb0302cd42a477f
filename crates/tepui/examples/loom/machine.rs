//! Loom, a made-up machine whose lanes run in step under an execution mask.

use tepui::interface::{DescriptorKind, ImageType, Interpolation, Slot};
use tepui::ir::{Block, Op, Scalar, eval::FloatModes};
use tepui::lower::{Footprint, TextureAction};

/// A word of 32 bits. A narrower number is in its low bits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Arg {
    U(usize), // A register that the lanes share. It is written whatever the mask.
    V(usize), // A register that each lane has. Only active lanes write theirs.
    Exec,     // The mask: a bit for each active lane.
    Imm(u32),
}

/// An address is two words: an offset, and a buffer's number or one of these.
#[rustfmt::skip]
pub(crate) enum Memory { Private = -5, Local, Table, Shared, PushConstants }

/// Each set has a table of descriptors, in which each binding has so many entries.
pub(crate) const ENTRIES: u32 = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Label {
    Start(Block),
    End(Block), // Where a region that ends in this block hands over, even with no lane active.
}

/// What an instruction does, and after the colon which arguments it takes.
#[rustfmt::skip]
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Code {
    Move,                               // Copies: a word for each result.
    Alu(Op, Scalar, Scalar),            // Computes as SPIR-V does, from one type to another.
    Ballot,                             // The active lanes in which the last argument is not 0.
    Shuffle,                            // Reads from another lane: a scope, the value, the lane.
    Derive(Op),                         // Subtracts within a quad: the value.
    Load(u32),                          // Gives numbers of so many bytes each: the address.
    Store(u32, usize),                  // Writes so many of those: the address, the numbers.
    Atomic(Op, Scalar),                 // Gives the old word: the address, the operands.
    Descriptor(DescriptorKind, u32),    // The number of what a table holds: the entry.
    BufferSize,                         // In bytes: the buffer's number.
    Input(Slot, Interpolation, Scalar), // Gives inputs: words to skip, the vertex, x and y.
    Output(Slot),                       // Writes outputs: words to skip, the values.
    Texture(Box<Texturing>),            // Asks the texture unit: the image, the sampler.
    Demote, IsHelper, Barrier, Label(Label),
    Jump { when: bool, to: Label },     // Jumps on a Boolean, or on whether a mask has a bit.
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Texturing {
    pub(crate) action: TextureAction,
    pub(crate) ty: ImageType,
    pub(crate) atomic: Option<Op>,
    /// The coordinates, the channel or sample, what to write, the depth to compare with, the
    /// level, its bias, its least value and the offset. What is left out has no words.
    pub(crate) sources: [Vec<Arg>; 8],
}

/// Results, code and arguments. For a result that is in no `V`, only the first active lane runs.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Instr(pub(crate) Vec<Arg>, pub(crate) Code, pub(crate) Vec<Arg>);

#[derive(Debug, Default)]
pub(crate) struct Program {
    pub(crate) code: Vec<Instr>,
    pub(crate) registers: [usize; 2], // How many `U` and how many `V`.
    pub(crate) table: Vec<u32>,
    pub(crate) footprint: Footprint,
    pub(crate) workgroup: Option<[u32; 3]>,
    pub(crate) float_modes: FloatModes,
}
