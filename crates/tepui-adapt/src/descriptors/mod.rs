//! Passes that split, join and renumber descriptors. The application has to bind what they leave.

mod bindings;
mod combine;
mod indices;
mod samplers;
mod split;
mod variables;

pub use bindings::{MoveDescriptorSet, ResolveBindings};
pub use combine::CombineSamplers;
pub use indices::ConstantDescriptorIndices;
pub use samplers::SplitSamplers;
pub use split::SplitDescriptors;
