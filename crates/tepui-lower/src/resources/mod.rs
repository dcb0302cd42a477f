//! What the application binds: descriptors, and the ops on images.

mod descriptors;
mod textures;

pub use descriptors::DescriptorLayout;
pub(crate) use descriptors::Descriptors;
pub(crate) use textures::Textures;
