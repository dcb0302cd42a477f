//! Passes that fit a shader to a platform or an application. No standard pipeline runs them: each
//! does what one of spirv-opt's flags promises, and many change the interface or the precision.
//!
//! ```
//! use tepui_adapt::TrimCapabilities;
//! use tepui_ir::spv::Capability;
//!
//! let mut module = tepui_ir::text::parse("tir 1\ncapabilities Shader, Int64")?;
//! tepui_pass::Pipeline::new().pass(TrimCapabilities).run(&mut module)?;
//! assert_eq!(module.header().capabilities, [Capability::Shader]);
//! # Ok::<(), tepui_ir::Error>(())
//! ```

mod amd;
mod capabilities;
mod census;
mod code;
mod descriptors;
mod half;
mod inputs;
mod invalid_ops;
mod locals;
mod marks;
mod memory_model;
mod packing;
mod robust;
mod volatile;
mod workarounds;

pub use amd::AmdToKhr;
pub use capabilities::TrimCapabilities;
pub use descriptors::{
    CombineSamplers, ConstantDescriptorIndices, MoveDescriptorSet, ResolveBindings,
    SplitDescriptors, SplitSamplers,
};
pub use half::RelaxedToHalf;
pub use inputs::ShortenInputs;
pub use invalid_ops::ReplaceInvalidOps;
pub use locals::ForwardLocals;
pub use marks::{AllowInlining, MaximalReconvergence, RelaxFloats};
pub use memory_model::UpgradeMemoryModel;
pub use packing::{PackStruct, Packing};
pub use robust::RobustAccess;
pub use volatile::SpreadVolatile;
pub use workarounds::{BreakForUnreachable, CopyArguments};
