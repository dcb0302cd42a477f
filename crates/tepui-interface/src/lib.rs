//! What a shader shows to the application and to the stages beside it, as data.

mod descriptor;
mod image;
mod slot;

pub use descriptor::{Descriptor, DescriptorKind};
pub use image::ImageType;
pub use slot::{Interpolation, Placement, Sampling, Slot, Slots};
