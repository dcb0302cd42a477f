//! The images and samplers of a program.

use tepui_interp::{Binding, Dispatch, Extent, Filter, Image, Wrap};
use tepui_ir::spv::{Capability, Dim, ImageFormat, StorageClass};
use tepui_ir::{Def, Globals, Module, Op, Scalar, Type, Value};

use super::buffers::bind;
use super::interface::tame_float;
use crate::Choices;

/// The least width, height and depth of an image, which has three levels.
pub(super) const SIDE: u32 = 8;
/// The descriptor set of images and samplers.
const SET: u32 = 2;

/// An image of tame floats that can be sampled.
#[derive(Clone, Copy)]
pub(super) struct Texture {
    pub(super) variable: Value,
    /// Whether the variable is an array.
    pub(super) is_one_of_two: bool,
    /// Unless the variable holds one too.
    pub(super) sampler: Option<Value>,
    pub(super) image: Type,
    pub(super) combined: Type,
    pub(super) dim: Dim,
    pub(super) is_arrayed: bool,
}

impl Texture {
    /// The texture that is the program's `number`th.
    pub(super) fn new(
        module: &mut Module,
        dispatch: &mut Dispatch,
        choices: &mut Choices<'_>,
        number: u32,
    ) -> Self {
        let is_one_of_two = module.header().version >= (1, 5) && choices.one_in(3);
        let needed = [
            Capability::ImageQuery,
            Capability::ImageGatherExtended,
            Capability::ShaderNonUniform,
            Capability::SampledImageArrayNonUniformIndexing,
        ];
        let capabilities = &mut module.header_mut().capabilities;
        for capability in &needed[..if is_one_of_two { 4 } else { 2 }] {
            capabilities.extend((!capabilities.contains(capability)).then_some(capability));
        }
        let (dim, is_arrayed, size, layers) = choices.pick(&[
            (Dim::_2D, false, [2 * SIDE, SIDE, 1], 1),
            (Dim::_2D, false, [SIDE, SIDE, 1], 1),
            (Dim::_2D, true, [SIDE, 2 * SIDE, 1], 3),
            (Dim::_3D, false, [SIDE; 3], 1),
            (Dim::Cube, false, [SIDE, SIDE, 1], 6),
        ]);
        let globals = module.globals_mut();
        let image = image_type(globals, Scalar::F32, [dim.0, 0, is_arrayed.into(), 0, 1, 0]);
        let combined = intern_type(globals, Op::TypeSampledImage, &[image.into()], &[]);
        let (binding, is_separate) = (Binding::new(SET, 2 * number + 1), choices.one_in(2));
        let sampler_binding = Binding::new(SET, binding.binding + u32::from(is_separate));
        let sampler = is_separate.then(|| {
            let ty = intern_type(globals, Op::TypeSampler, &[], &[]);
            descriptor(globals, ty, "sampler", sampler_binding)
        });
        let one = if is_separate { image } else { combined };
        let ty = if is_one_of_two { globals.array_type(one, 2) } else { one };

        let mut rng = fastrand::Rng::with_seed(choices.word().into());
        for element in 0..=u32::from(is_one_of_two) {
            let extent = Extent { size, layers, levels: 3, samples: 1 };
            let image = Image::from_fn(extent, |_| [(); 4].map(|()| tame_float(&mut rng)));
            dispatch.images.insert(binding.with_element(element), image);
            let sampler =
                dispatch.samplers.entry(sampler_binding.with_element(element)).or_default();
            // A level of detail that a lowering computes is not exact enough to blend by.
            sampler.mipmaps = Filter::Nearest;
            sampler.filter = choices.pick(&[Filter::Nearest, Filter::Linear]);
            sampler.wrap = choices.pick(&[Wrap::Repeat, Wrap::MirroredRepeat, Wrap::ClampToEdge]);
        }
        let variable = descriptor(globals, ty, "texture", binding);
        Self { variable, is_one_of_two, sampler, image, combined, dim, is_arrayed }
    }

    /// How many it takes, without a layer.
    pub(super) fn coordinates(self) -> u32 {
        if self.dim == Dim::_2D { 2 } else { 3 }
    }
}

/// An image of words in two rows, with a column for each of the `invocations`.
pub(super) fn storage_image(
    globals: &mut Globals,
    dispatch: &mut Dispatch,
    invocations: u32,
) -> Value {
    let (binding, format) = (Binding::new(SET, 0), ImageFormat::R32ui);
    let extent = Extent { size: [invocations, 2, 1], ..Extent::default() };
    let image = Image::from_fn(extent, |number| [number as u32, 0, 0, 1]);
    dispatch.images.insert(binding, image.with_format(format));
    let ty = image_type(globals, Scalar::U32, [Dim::_2D.0, 0, 0, 0, 2, format.0]);
    descriptor(globals, ty, "words", binding)
}

fn image_type(globals: &mut Globals, scalar: Scalar, literals: [u32; 6]) -> Type {
    let scalar = globals.scalar_type(scalar);
    intern_type(globals, Op::TypeImage, &[scalar.into()], &literals)
}

fn intern_type(globals: &mut Globals, op: Op, operands: &[Value], literals: &[u32]) -> Type {
    let ty = globals.intern(Def::new(op, Type::VOID, operands).with_literals(literals));
    globals.as_type(ty.into()).expect("the op makes a type")
}

fn descriptor(globals: &mut Globals, ty: Type, name: &str, binding: Binding) -> Value {
    let variable = globals.variable(StorageClass::UniformConstant, ty, None);
    bind(globals, variable, name, binding);
    variable.into()
}
