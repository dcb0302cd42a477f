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
use crate::memory::{ByteOffsets, Space};
use crate::registers::PhisToRegisters;
use crate::vectors::Vectors;

/// Matrices to their columns.
pub fn matrices() -> Pipeline {
    Pipeline::new().each_function(AsPass(Matrices))
}

/// Vectors to ones of at most `width` components, and to scalars if that is 1 or less.
pub fn vectors(width: u32) -> Pipeline {
    let width = width.max(1);
    Pipeline::new().each_function(AsPass(Vectors { width, int64_width: width })).pass(Capabilities)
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
        .each_function(AsPass(Vectors { width: u32::MAX, int64_width: 1 }))
        .each_function(AsPass(Int64));
    Pipeline::new().each_function(Switches(64)).repeat(&split).pass(Capabilities)
}

/// Those of `ops` that are [expandable](crate::expandable_ops) to others.
pub fn ops(ops: impl IntoIterator<Item = Op>) -> Pipeline {
    let ops: Vec<Op> = ops.into_iter().collect();
    Pipeline::new().each_function(AsPass(Compound::new(|op| ops.contains(&op)))).pass(Capabilities)
}

/// Phis to [`Registers`](crate::Registers): the way out of SSA. It comes last, since optimizations
/// would undo it.
pub fn phis() -> Pipeline {
    Pipeline::new().each_function(PhisToRegisters)
}
