//! What a shader shows to the application and to the stages beside it, as data.
//!
//! ```
//! use tepui_interface::{DescriptorKind, Reflection, Slot};
//!
//! let module = tepui_ir::text::parse(
//!     "tir 1
//!      @Light = TypeStruct vec3<f32> #[Block, 0: Offset(16)]
//!      @light: ptr<Uniform, @Light> = Variable Uniform #[DescriptorSet(0), Binding(2)]
//!      @uv: ptr<Input, vec2<f32>> = Variable Input #[Location(1)]
//!      entry Fragment \"main\" @main(@uv)
//!      fn @main() {}",
//! )?;
//! let reflection = Reflection::of(&module);
//! let main = &reflection.entry_points[0];
//! assert_eq!(main.inputs[0].placement.slot, Some(Slot::Location(1, 0)));
//! assert_eq!(main.resources[0].descriptor.kind, DescriptorKind::UniformBuffer);
//! assert_eq!(reflection.structs[&main.resources[0].ty].size, Some(28));
//! # Ok::<(), tepui_ir::Error>(())
//! ```

mod descriptor;
mod image;
mod reflection;
mod slot;
mod stage;
mod structs;

pub use descriptor::{Descriptor, DescriptorKind};
pub use image::ImageType;
pub use reflection::{Reflection, SpecConstant};
pub use slot::{Interpolation, Placement, Sampling, Slot, Slots};
pub use stage::{Footprint, Interface, Resource, Varying};
pub use structs::{Member, StructLayout};
