//! The inputs and outputs of a vertex or a fragment shader, and the draw that feeds them.

use tepui_interp::{Draw, Slot, Varyings};
use tepui_ir::spv::{BuiltIn, Capability, Decoration, ExecutionModel, StorageClass};
use tepui_ir::{Global, Globals, Module, Scalar, Type, Value};

use crate::Choices;

/// The target of a fragment shader. A vertex shader has as many invocations.
pub(super) const TARGET: [u32; 2] = [4, 2];

pub(super) struct Interface {
    /// `VertexIndex` or `FragCoord`.
    pub(super) id: Value,
    /// Those that hold integers and tame floats.
    pub(super) inputs: Vec<Value>,
    /// Vectors of any floats.
    pub(super) interpolated: Vec<Value>,
    pub(super) outputs: Vec<Value>,
    /// The word that the hash ends up in.
    pub(super) result: Value,
}

/// Declares variables of one storage class, at one location after another.
struct Side {
    class: StorageClass,
    /// What each location holds.
    scalars: Vec<Scalar>,
}

impl Interface {
    pub(super) fn new(
        module: &mut Module,
        draw: &mut Draw,
        choices: &mut Choices<'_>,
        stage: ExecutionModel,
    ) -> Self {
        let is_fragment = stage == ExecutionModel::Fragment;
        let has_int64 = module.header().capabilities.contains(&Capability::Int64);
        if is_fragment {
            let header = module.header_mut();
            header.extensions.push("SPV_EXT_demote_to_helper_invocation".to_owned());
            header.capabilities.extend([
                Capability::DerivativeControl,
                Capability::InterpolationFunction,
                Capability::DemoteToHelperInvocation,
            ]);
        }
        let globals = module.globals_mut();
        let [word, float] = [Scalar::U32, Scalar::F32].map(|scalar| globals.scalar_type(scalar));
        let vec4 = globals.vector_type(float, 4);
        let [mut ins, mut outs] = [StorageClass::Input, StorageClass::Output]
            .map(|class| Side { class, scalars: Vec::new() });

        let result = outs.variable(globals, word).into();
        let mut inputs = Vec::new();
        for _ in 0..choices.below(4) {
            let input = ins.any_variable(globals, choices, is_fragment, has_int64);
            if is_fragment {
                globals.decorate(input, Decoration::Flat, &[]);
            }
            inputs.push(input.into());
        }
        let mut outputs = Vec::new();
        for _ in 0..choices.below(3) {
            outputs.push(
                outs.any_variable(globals, choices, !is_fragment, has_int64 && !is_fragment).into(),
            );
        }
        let mut interpolated = Vec::new();
        for _ in 0..if is_fragment { 1 + choices.below(2) } else { 0 } {
            let ty = globals.vector_type(float, 2 + choices.below(3));
            let input = ins.variable(globals, ty);
            let kinds = [None, None, Some(Decoration::NoPerspective), Some(Decoration::Centroid)];
            choices.pick(&kinds).inspect(|&kind| globals.decorate(input, kind, &[]));
            interpolated.push(input.into());
        }
        let id = if is_fragment {
            let bool = globals.scalar_type(Scalar::Bool);
            inputs.push(built_in(globals, StorageClass::Input, bool, BuiltIn::FrontFacing));
            built_in(globals, StorageClass::Input, vec4, BuiltIn::FragCoord)
        } else {
            outputs.push(built_in(globals, StorageClass::Output, vec4, BuiltIn::Position));
            inputs.push(built_in(globals, StorageClass::Input, word, BuiltIn::InstanceIndex));
            built_in(globals, StorageClass::Input, word, BuiltIn::VertexIndex)
        };

        let mut rng = fastrand::Rng::with_seed(choices.word().into());
        let count = if is_fragment { 3 } else { TARGET[0] * TARGET[1] };
        draw.vertices = (0..count).map(|_| ins.values(&mut rng)).collect();
        if is_fragment {
            place_triangle(draw, choices);
        }
        Self { id, inputs, interpolated, outputs, result }
    }
}

/// Half the time, the triangle leaves some pixels to helpers.
fn place_triangle(draw: &mut Draw, choices: &mut Choices<'_>) {
    let far = choices.pick(&[3.0_f32, 1.0]);
    let mut corners = [[-1.0, -1.0], [far, -1.0], [-1.0, far]];
    corners.swap(0, choices.index(2));
    draw.size = TARGET;
    for (vertex, [x, y]) in draw.vertices.iter_mut().zip(corners) {
        let w = choices.pick(&[1.0, 2.0, 0.75]);
        let words = (0..).zip([x * w, y * w, 0.5 * w, w]);
        vertex.extend(words.map(|(at, it)| (Slot::BuiltIn(BuiltIn::Position, at), it.to_bits())));
    }
}

pub(super) fn built_in(
    globals: &mut Globals,
    class: StorageClass,
    ty: Type,
    which: BuiltIn,
) -> Value {
    let variable = globals.variable(class, ty, None);
    globals.decorate(variable, Decoration::BuiltIn, &[which.0]);
    variable.into()
}

impl Side {
    /// Only between the two stages may there be blocks.
    fn any_variable(
        &mut self,
        globals: &mut Globals,
        choices: &mut Choices<'_>,
        is_between: bool,
        has_int64: bool,
    ) -> Global {
        let scalars =
            [Scalar::U32, Scalar::F32, Scalar::I32, Scalar::Int { bits: 64, signed: false }];
        let scalar = choices.pick(&scalars[..3 + usize::from(has_int64)]);
        let (element, count) = (globals.scalar_type(scalar), 1 + choices.below(4));
        let vector = globals.vector_type(element, count);
        let is_fragment_output = !is_between && self.class == StorageClass::Output;
        let ty = match choices.below(6) {
            2 | 3 => globals.array_type(vector, 1 + choices.below(3)),
            4 if scalar == Scalar::F32 && count > 1 && !is_fragment_output => {
                globals.matrix_type(vector, 2)
            }
            5 if is_between => {
                let word = globals.scalar_type(Scalar::U32);
                let members = [vector, globals.array_type(word, 2)];
                let block = globals.struct_type(&members);
                globals.decorate(block.global(), Decoration::Block, &[]);
                return self.variable(globals, block);
            }
            _ => vector,
        };
        let variable = self.variable(globals, ty);
        if scalar.bits() == 32
            && globals.shape(globals.innermost(ty)).is_some()
            && choices.one_in(3)
        {
            globals.decorate(variable, Decoration::Component, &[choices.below(5 - count)]);
        }
        variable
    }

    fn variable(&mut self, globals: &mut Globals, ty: Type) -> Global {
        let variable = globals.variable(self.class, ty, None);
        globals.decorate(variable, Decoration::Location, &[self.scalars.len() as u32]);
        self.occupy(globals, ty);
        variable
    }

    fn occupy(&mut self, globals: &Globals, ty: Type) {
        match globals.shape(ty) {
            Some((scalar, count)) => {
                self.scalars.extend((0..(scalar.bits() * count).div_ceil(128)).map(|_| scalar));
            }
            None => (0..globals.member_count(ty).unwrap_or(0))
                .filter_map(|at| globals.member(ty, at))
                .for_each(|member| self.occupy(globals, member)),
        }
    }

    fn values(&self, rng: &mut fastrand::Rng) -> Varyings {
        let mut values = Varyings::from([(Slot::BuiltIn(BuiltIn::InstanceIndex, 0), 3)]);
        for (location, &scalar) in (0..).zip(&self.scalars) {
            values.extend((0..4).map(|component| {
                (
                    Slot::Location(location, component),
                    match scalar {
                        Scalar::F32 => tame_float(rng),
                        _ if rng.bool() => rng.u32(..6),
                        _ => rng.u32(..),
                    },
                )
            }));
        }
        values
    }
}

pub(super) fn tame_float(rng: &mut fastrand::Rng) -> u32 {
    (f32::from(rng.i8(..)) / 4.0).to_bits()
}
