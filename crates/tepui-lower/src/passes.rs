//! Each lowering by itself, as a pipeline to run or to put into one of your own.
//!
//! None cleans up after itself beyond removing what it has made dead, so follow them with
//! `simplify` and `dce`. [`crate::lower`] does that, and finds their order.
//!
//! ```
//! use tepui_ir::{Op, text};
//! use tepui_lower::passes;
//!
//! let mut module = text::parse(
//!     "tir 1
//!      fn @f(%v: vec2<f32>) -> f32 { %length: f32 = Length %v; return %length }",
//! )?;
//! passes::ops([Op::Length]).then(&passes::vectors(1)).run(&mut module)?;
//! assert!(text::print(&module).contains("Sqrt"));
//! # Ok::<(), tepui_ir::Error>(())
//! ```

use tepui_ir::Op;
use tepui_ir::spv::BuiltIn;
use tepui_pass::Pipeline;

use crate::aggregates::Aggregates;
use crate::capabilities::Capabilities;
use crate::compound::Compound;
use crate::control::{Continues, Returns, Switches};
use crate::copies::LargeCopies;
use crate::indexing::Indexing;
use crate::int64::Int64;
use crate::lowering::AsPass;
use crate::matrices::Matrices;
use crate::memory::{BoundsChecks, MergeAccesses, SplitAccesses, Widths};
use crate::memory::{ByteOffsets, Space};
use crate::narrow::Narrow;
use crate::registers::PhisToRegisters;
use crate::resources::{Descriptors, Textures};
use crate::schedule::{OrderBlocks, SinkValues};
use crate::stage::{DemoteToFlag, OutputTemporaries, StageIo, SystemValues, TerminateToDemote};
use crate::subgroups::Subgroups;
use crate::vectors::Vectors;
use crate::{AccessWidths, DescriptorLayout, Feature, OutOfBounds};

/// Matrices to their columns.
pub fn matrices() -> Pipeline {
    Pipeline::new().each_function(AsPass(Matrices))
}

/// Vectors to ones of at most `width` components, and to scalars if that is 1 or less.
pub fn vectors(width: u32) -> Pipeline {
    let width = width.max(1);
    Pipeline::new()
        .each_function(AsPass(Vectors { width, int64_width: width, accesses: Widths::default() }))
        .pass(Capabilities)
}

/// Structs and arrays to their members, and plain copies of large ones to loops.
pub fn aggregates() -> Pipeline {
    Pipeline::new().each_function(LargeCopies).each_function(AsPass(Aggregates))
}

/// Accesses to `spaces` to ones through a [`BytePointer`](crate::BytePointer).
pub fn byte_offsets(spaces: &[Space]) -> Pipeline {
    if spaces.is_empty() {
        return Pipeline::new();
    }
    Pipeline::new().each_function(LargeCopies).pass(ByteOffsets(spaces.to_vec())).pass(Capabilities)
}

/// Varying indices into local variables of at most `limit` scalars and vectors to selects.
pub fn indexing(limit: u32) -> Pipeline {
    Pipeline::new().each_function(Indexing(limit))
}

/// Switches to ifs.
pub fn switches() -> Pipeline {
    Pipeline::new().each_function(Switches(0))
}

/// Continues to ifs and breaks.
pub fn continues() -> Pipeline {
    Pipeline::new().each_function(Continues)
}

/// Early returns to ifs and breaks, and one return at the end.
pub fn returns() -> Pipeline {
    Pipeline::new().each_function(Returns)
}

/// Arithmetic on 64-bit integers to that on 32-bit ones.
pub fn int64() -> Pipeline {
    let split = Pipeline::new()
        .each_function(AsPass(Vectors {
            width: u32::MAX,
            int64_width: 1,
            accesses: Widths::default(),
        }))
        .each_function(AsPass(Int64));
    Pipeline::new().each_function(Switches(64)).repeat(&split).pass(Capabilities)
}

/// Those of `ops` that are [expandable](crate::expandable_ops) to others.
pub fn ops(ops: impl IntoIterator<Item = Op>) -> Pipeline {
    let ops: Vec<Op> = ops.into_iter().collect();
    Pipeline::new().each_function(AsPass(Compound::new(|op| ops.contains(&op)))).pass(Capabilities)
}

/// Divisions and remainders of integers by constants to multiplications. For the others, name their ops to [`ops`].
pub fn constant_divisors() -> Pipeline {
    let mut compound = Compound::new(|_| false);
    compound.takes_constant_divisors = true;
    Pipeline::new().each_function(AsPass(compound)).pass(Capabilities)
}

/// Arithmetic on 8- and 16-bit integers to that on 32-bit ones.
pub fn narrow_integers() -> Pipeline {
    Pipeline::new().each_function(AsPass(Narrow { integers: true, floats: false }))
}

/// Arithmetic on 16-bit floats to that on 32-bit ones.
pub fn float16() -> Pipeline {
    Pipeline::new().each_function(AsPass(Narrow { integers: false, floats: true }))
}

/// Those of `ops` that are [`subgroup_ops`](crate::subgroup_ops) to ballots, broadcasts and shuffles, for at most so many `lanes`.
pub fn subgroups(lanes: u32, ops: impl IntoIterator<Item = Op>) -> Pipeline {
    let ops: Vec<Op> = ops.into_iter().collect();
    Pipeline::new().each_function(AsPass(Subgroups::new(lanes, |op| ops.contains(&op))))
}

/// Accesses to `spaces` by byte offsets to ones of `widths`, merged where they can be.
pub fn access_widths(spaces: &[Space], widths: AccessWidths) -> Pipeline {
    let widths = Widths::default().with(spaces, widths);
    let split = Pipeline::new().each_function(AsPass(SplitAccesses { widths, takes_all: true }));
    split.each_function(MergeAccesses(widths)).pass(Capabilities)
}

/// Bounds checks on the accesses to buffers by byte offsets.
pub fn bounds_checks(loads: OutOfBounds) -> Pipeline {
    Pipeline::new().each_function(BoundsChecks(loads))
}

/// Inputs and outputs to [`Io`](crate::Io) ops on at most `width` components.
pub fn io(width: u32) -> Pipeline {
    Pipeline::new().pass(StageIo(width.max(1)))
}

/// The [`Io`](crate::Io) ops on those of `built_ins` that are [derivable](crate::derivable_built_ins) to ones on others.
pub fn system_values(built_ins: impl IntoIterator<Item = BuiltIn>) -> Pipeline {
    Pipeline::new().each_function(SystemValues(built_ins.into_iter().collect()))
}

/// The outputs that are loaded or indexed by a value to private variables, which are copied out at the end. With
/// `takes_early_stores`, those that are stored before the end go too.
pub fn output_temporaries(takes_early_stores: bool) -> Pipeline {
    Pipeline::new().pass(OutputTemporaries { takes_early_stores })
}

/// `Kill` and `TerminateInvocation` in entry points to `DemoteToHelperInvocation` and a return.
pub fn terminate() -> Pipeline {
    Pipeline::new().pass(TerminateToDemote)
}

/// `DemoteToHelperInvocation` to a flag that holds back writes, and a `Kill` at the end.
pub fn demote() -> Pipeline {
    Pipeline::new().pass(DemoteToFlag)
}

/// Variables with a binding to [descriptors](crate::LoadedDescriptor) from where `layout` says.
pub fn descriptors(layout: DescriptorLayout) -> Pipeline {
    Pipeline::new().each_function(AsPass(Descriptors(layout)))
}

/// SPIR-V's ops on images to [`Texture`](crate::Texture) ops, without the sources that `lacking` names.
pub fn textures(lacking: &[Feature]) -> Pipeline {
    Pipeline::new().each_function(AsPass(Textures::without(|feature| lacking.contains(&feature))))
}

/// Moves, repeats and orders instructions so that fewer values are live at once. Optimizations would undo it.
pub fn save_registers() -> Pipeline {
    Pipeline::new().each_function(SinkValues).each_function(OrderBlocks)
}

/// Phis to [`Registers`](crate::Registers): the way out of SSA. It comes last, since optimizations
/// would undo it.
pub fn phis() -> Pipeline {
    Pipeline::new().each_function(PhisToRegisters)
}
