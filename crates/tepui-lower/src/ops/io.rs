//! The ops on a stage's inputs, outputs and system values.

use tepui_interface::{Interpolation, Sampling, Slot};
use tepui_ir::spv::BuiltIn;
use tepui_ir::{Builder, Inst, Type, Value, View};

use super::Lowered;

/// What an [`Io`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum IoAction {
    /// Gives an input: a vertex attribute, or what the stage before has put out.
    Input,
    /// Gives a built-in that the machine provides, such as `VertexIndex` or `FragCoord`.
    System,
    /// Gives what an output holds.
    Output,
    /// Writes this value to an output.
    SetOutput(Value),
}

/// An instruction that moves a scalar, or a vector within one location, into or out of the stage. No
/// component has more than 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Io {
    /// What it does.
    pub action: IoAction,
    /// The word of the first component.
    pub slot: Slot,
    /// For an index that is not constant, a `u32` of words to [add](Slot::plus) to the slot.
    pub offset: Option<Value>,
    /// Which vertex or primitive is meant, where the stage sees several. It is a `u32`.
    pub vertex: Option<Value>,
    /// Whether it belongs to a patch or a primitive.
    pub is_per_primitive: bool,
    /// How a fragment's input is interpolated.
    pub interpolation: Interpolation,
    /// Where, unless one of the next two says.
    pub sampling: Sampling,
    /// The number of a sample to interpolate at.
    pub at_sample: Option<Value>,
    /// A vector from the centre of the pixel to interpolate at.
    pub at_offset: Option<Value>,
}

impl Io {
    pub(crate) fn new(action: IoAction, slot: Slot) -> Self {
        Self {
            action,
            slot,
            offset: None,
            vertex: None,
            is_per_primitive: false,
            interpolation: Interpolation::Flat,
            sampling: Sampling::Center,
            at_sample: None,
            at_offset: None,
        }
    }

    /// The fields of `inst`, if it is such an instruction.
    pub fn of(function: View<'_>, inst: Inst) -> Option<Self> {
        let (kind, [value, vertex, offset, at_sample, at_offset], literals) =
            Lowered::read(function, inst)?;
        let [built_in, location, component, source, interpolation, sampling, per_primitive] =
            literals;
        let interpolations =
            [Interpolation::Flat, Interpolation::Perspective, Interpolation::Linear];
        Some(Self {
            action: match kind {
                Lowered::Input | Lowered::Interpolate => IoAction::Input,
                Lowered::System | Lowered::UniformSystem | Lowered::ChangingSystem => {
                    IoAction::System
                }
                Lowered::Output => IoAction::Output,
                Lowered::SetOutput => IoAction::SetOutput(value?),
                _ => return None,
            },
            slot: match (built_in, source) {
                (Some(which), _) => Slot::BuiltIn(BuiltIn(which), component?),
                (_, Some(_)) => Slot::SecondSource(location?, component?),
                _ => Slot::Location(location?, component?),
            },
            offset,
            vertex,
            is_per_primitive: per_primitive.is_some(),
            interpolation: *interpolations.get(interpolation.unwrap_or(0) as usize)?,
            sampling: *[Sampling::Center, Sampling::Centroid, Sampling::Sample]
                .get(sampling.unwrap_or(0) as usize)?,
            at_sample,
            at_offset,
        })
    }

    /// `kind` goes with the action, and says how freely the instruction may move.
    pub(crate) fn emit(self, b: &mut Builder<'_>, kind: Lowered, ty: Type) -> Value {
        let value = if let IoAction::SetOutput(value) = self.action { Some(value) } else { None };
        let (built_in, location, component) = match self.slot {
            Slot::Location(location, component) | Slot::SecondSource(location, component) => {
                (None, Some(location), component)
            }
            Slot::BuiltIn(which, word) => (Some(which.0), None, word),
        };
        let source = matches!(self.slot, Slot::SecondSource(..)).into();
        let [source, how, at, per_primitive] =
            [source, self.interpolation as u32, self.sampling as u32, self.is_per_primitive.into()]
                .map(|it| (it != 0).then_some(it));
        let literals = [built_in, location, Some(component), source, how, at, per_primitive];
        kind.emit(
            b,
            ty,
            [value, self.vertex, self.offset, self.at_sample, self.at_offset],
            literals,
        )
    }
}
