//! The lowerings that backends ask for.
//!
//! Describe what your backend can take as a [`Target`], and [`lower`] leaves nothing else. To
//! choose the order yourself, take the lowerings one by one from [`passes`]. Lowered code is still
//! tepui's IR: it verifies, prints and parses, and runs in the interpreter with [`LoweredOps`].
//!
//! ```
//! use tepui_lower::{Target, lower};
//!
//! let mut module = tepui_ir::text::parse(
//!     "tir 1
//!      fn @norm(%x: f32, %y: f32) -> f32 {
//!        %v: vec2<f32> = CompositeConstruct %x, %y
//!        %length: f32 = Length %v
//!        return %length
//!      }",
//! )?;
//! let target = Target::scalar();
//! assert!(target.check(&module).is_err());
//! lower(&mut module, &target)?;
//! assert!(!tepui_ir::text::print(&module).contains("vec2"));
//! # Ok::<(), tepui_ir::Error>(())
//! ```

mod aggregates;
mod calc;
mod capabilities;
mod check;
mod compound;
mod control;
mod copies;
mod feature;
mod fuse;
mod guard;
mod host;
mod indexing;
mod int64;
mod lowering;
mod matrices;
mod memory;
mod narrow;
mod op_set;
mod ops;
mod order;
mod parts;
pub mod passes;
mod registers;
mod resources;
mod schedule;
mod spec_ops;
mod stage;
mod subgroups;
mod target;
mod values;
mod vectors;
mod whole_vectors;

use tepui_ir::{Error, Module};

pub use compound::{compound_ops, expandable_ops};
pub use feature::Feature;
pub use host::LoweredOps;
pub use memory::{AccessWidths, BytePointer, Footprint, OutOfBounds, Space, measured_buffer};
pub use ops::{DescriptorPlace, Io, IoAction, LoadedDescriptor, Texture, TextureAction};
pub use registers::Registers;
pub use resources::DescriptorLayout;
pub use stage::derivable_built_ins;
pub use subgroups::subgroup_ops;
pub use target::Target;

/// Lowers and optimizes `module`, which must be valid, until it holds only what `target` has.
///
/// # Errors
/// If something is left that the target lacks. The message names the op and its source line, and
/// the module is then partly lowered.
pub fn lower(module: &mut Module, target: &Target) -> Result<(), Error> {
    target.pipeline().run(module).map(drop)
}
