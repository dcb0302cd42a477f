//! The ops that lowering declares, each with a view that has its fields by name.

mod descriptor;
mod io;
mod table;
mod texture;

pub use descriptor::{DescriptorPlace, LoadedDescriptor};
pub use io::{Io, IoAction};
pub(crate) use table::Lowered;
pub use texture::{Texture, TextureAction};
