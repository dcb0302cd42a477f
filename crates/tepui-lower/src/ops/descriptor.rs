//! The ops that fetch a descriptor from where the backend keeps it.

use tepui_interface::DescriptorKind;
use tepui_ir::{Builder, Flags, Global, Inst, Type, Value, View};

use super::Lowered;

/// Where a backend keeps the descriptors of one binding. The units are the backend's own: bytes of a
/// descriptor buffer, say, or entries of a binding table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DescriptorPlace {
    /// Which of its tables or heaps.
    pub table: u32,
    /// The offset of the first element in that.
    pub first: u32,
    /// The distance from one element of an array to the next.
    pub stride: u32,
}

/// An instruction that gives the handle of an image, a sampler or an acceleration structure, or the
/// [base](crate::BytePointer::base) of a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoadedDescriptor {
    /// What it gives. The two halves of a combined image and sampler are loaded apart.
    pub kind: DescriptorKind,
    /// What the backend's layout has said of the binding.
    pub place: DescriptorPlace,
    /// The offset of this element in the table, a `u32`: `first + index * stride`.
    pub offset: Value,
    /// Whether the offset may differ between the invocations that run together.
    pub is_non_uniform: bool,
    /// The descriptor set that the shader named.
    pub set: u32,
    /// The binding that it named.
    pub binding: u32,
    /// For a buffer, the variable, whose decorations still say what it may alias.
    pub variable: Option<Global>,
}

impl LoadedDescriptor {
    /// The fields of the instruction that gives `value`, if it is such an instruction.
    pub fn of(function: View<'_>, value: impl Into<Value>) -> Option<Self> {
        let inst: Inst = value.into().as_inst()?;
        let (Lowered::Buffer | Lowered::Handle, [variable, offset], literals) =
            Lowered::read(function, inst)?
        else {
            return None;
        };
        let [table, first, stride, set, binding] = literals.map(|word| word.unwrap_or(u32::MAX));
        Some(Self {
            kind: DescriptorKind::of(function.globals(), function.ty(inst))?,
            place: DescriptorPlace { table, first, stride },
            offset: offset?,
            is_non_uniform: function.flags(inst).contains(Flags::NON_UNIFORM),
            set,
            binding,
            variable: variable.and_then(Value::as_global),
        })
    }

    pub(crate) fn emit(self, b: &mut Builder<'_>, ty: Type) -> Value {
        let kind = if self.variable.is_some() { Lowered::Buffer } else { Lowered::Handle };
        let DescriptorPlace { table, first, stride } = self.place;
        let flags = if self.is_non_uniform { Flags::NON_UNIFORM } else { Flags::empty() };
        let (operands, position) =
            ([self.variable.map(Value::from), Some(self.offset)], b.position());
        let literals = [table, first, stride, self.set, self.binding];
        kind.emit(&mut b.before(position).with_flags(flags), ty, operands, literals.map(Some))
    }
}
