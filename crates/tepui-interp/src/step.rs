//! One instruction, as the invocations that run it together see it.

use std::fmt;

use tepui_ir::eval::Datum;
use tepui_ir::spv::StorageClass;
use tepui_ir::{Def, Global, Globals, Inst, Op, Scalar, Type, Value, View};

use crate::binding::Binding;
use crate::decorations::InstDecorations;
use crate::draw::Invocation;
use crate::fault::{Fault, Result};
use crate::lanes::{Mask, lanes};
use crate::layout::{is_handle, unsupported_type};
use crate::memory::Memory;
use crate::pointer::{FIRST_BUFFER, Pointer};
use crate::registers::Registers;
use crate::varyings::{Interpolation, Slot, Varyings};

/// An instruction, run by the active invocations of one subgroup.
///
/// A *lane* is an invocation's number in its subgroup; methods may panic for one that is not
/// active. A pointer is a 64-bit [`Datum`], whose bits are the interpreter's own business.
pub struct Step<'s, 'a> {
    pub(crate) registers: &'s mut Registers<'a>,
    pub(crate) memory: &'s mut Memory<'a>,
    pub(crate) inst: Inst,
    pub(crate) active: Mask,
    /// The local index of lane 0.
    pub(crate) first: u32,
}

impl fmt::Debug for Step<'_, '_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Step").field("inst", &self.inst).finish_non_exhaustive()
    }
}

impl<'a> Step<'_, 'a> {
    /// The function that is running.
    pub fn function(&self) -> View<'a> {
        self.registers.function
    }

    /// The instruction.
    pub fn inst(&self) -> Inst {
        self.inst
    }

    /// Its definition.
    #[inline]
    pub fn def(&self) -> Def<'a> {
        self.function().def(self.inst)
    }

    /// The module's globals, with specialization constants made ordinary.
    #[inline]
    pub fn globals(&self) -> &'a Globals {
        &self.registers.shader.globals
    }

    /// The active lanes, in increasing order.
    pub fn lanes(&self) -> impl Iterator<Item = u32> + Clone + use<> {
        lanes(self.active)
    }

    /// The index of a lane's invocation in its workgroup.
    pub fn local_index(&self, lane: u32) -> u32 {
        self.first + lane
    }

    /// What `value` is in `lane`: an operand, say, or the instruction itself once it has run.
    ///
    /// # Errors
    /// If it is a global that has no value here, such as a buffer that is not bound.
    #[inline]
    pub fn value(&self, value: impl Into<Value>, lane: u32) -> Result<&Datum> {
        self.registers.get(value.into(), lane)
    }

    /// Gives the instruction its result in `lane`.
    #[inline]
    pub fn set_result(&mut self, lane: u32, result: Datum) {
        self.registers.set(self.inst, lane, result);
    }

    /// What `pointer` points at in `lane`.
    ///
    /// # Errors
    /// If the address is undefined or out of bounds.
    pub fn load(&mut self, pointer: Value, lane: u32) -> Result<Datum> {
        let (class, ty) = self.pointer_type(pointer)?;
        // What a helper gets from an atomic is undefined, and it cannot help using that.
        if self.is_helper(lane) && !self.value(pointer, lane)?.is_defined() {
            return self.registers.shader.undefined(ty);
        }
        let at = self.target(pointer, lane)?.0.qualified(self.decorations().reads);
        match class {
            StorageClass::UniformConstant => self.load_handle(at, ty),
            StorageClass::Image => {
                let scalar = self.texel_scalar(ty)?;
                Ok(Datum::scalar(scalar, (*self.memory.textures.word(at)?).into()))
            }
            _ => self.memory.load(self.registers.shader, self.first + lane, at, ty),
        }
    }

    fn load_handle(&self, at: Pointer, ty: Type) -> Result<Datum> {
        let first = self.registers.shader.descriptors.get(usize::from(at.allocation));
        let binding = first
            .filter(|_| is_handle(self.globals(), ty))
            .ok_or_else(unsupported_type)?
            .with_element(at.offset);
        let op = self.globals().op(ty.global());
        let [image, sampler] =
            [Op::TypeSampler, Op::TypeImage].map(|other| (op != other).then_some(binding));
        self.memory.textures.handle(image, sampler).map(Datum::from)
    }

    fn texel_scalar(&self, ty: Type) -> Result<Scalar> {
        let shape =
            self.globals().shape(ty).filter(|&(scalar, count)| scalar.bits() == 32 && count == 1);
        Ok(shape.ok_or_else(unsupported_type)?.0)
    }

    /// Writes `value` to where `pointer` points in `lane`. A helper writes only its own memory.
    ///
    /// # Errors
    /// As for [`Self::load`], or if something undefined would get into a buffer.
    pub fn store(&mut self, pointer: Value, lane: u32, value: &Datum) -> Result<()> {
        let (class, ty) = self.pointer_type(pointer)?;
        let is_own =
            matches!(class, StorageClass::Function | StorageClass::Private | StorageClass::Output);
        if !is_own && self.is_helper(lane) {
            return Ok(());
        }
        let at = self.target(pointer, lane)?.0.qualified(self.decorations().writes);
        match class {
            StorageClass::UniformConstant => {
                Err(Fault::undefined("a descriptor cannot be written"))
            }
            StorageClass::Image => {
                self.texel_scalar(ty)?;
                let bits = value
                    .bits()
                    .ok_or_else(|| Fault::undefined("a texel gets an undefined value"))?;
                self.memory.textures.word(at).map(|word| *word = bits as u32)
            }
            _ => self.memory.store(self.registers.shader, self.first + lane, at, ty, value),
        }
    }

    /// The vertex or the fragment in `lane`, unless the shader is for compute.
    pub fn invocation(&self, lane: u32) -> Option<&Invocation<'a>> {
        self.memory.launch.invocations.get(lane as usize)
    }

    /// Whether `lane` is a helper, from the start or since it was demoted.
    #[inline]
    pub fn is_helper(&self, lane: u32) -> bool {
        self.memory.launch.is_helper(lane)
    }

    /// A word of the inputs of `lane` that is not interpolated, if it is defined. In a compute shader,
    /// those are the built-ins.
    pub fn input(&self, slot: Slot, lane: u32) -> Option<u32> {
        self.memory.launch.input(
            self.first + lane,
            slot,
            Scalar::U32,
            Interpolation::Flat,
            [0.0; 2],
        )
    }

    /// The outputs of `lane` that are in no variable, unless the shader is for compute.
    pub fn outputs(&mut self, lane: u32) -> Option<&mut Varyings> {
        self.memory.launch.outputs.get_mut(lane as usize)
    }

    pub(crate) fn group(&self) -> [u32; 3] {
        self.memory.launch.grid.group
    }

    /// The bytes of the buffer at `binding`, if there is one.
    pub fn buffer(&mut self, binding: Binding) -> Option<&mut [u8]> {
        self.memory.buffers.iter_mut().find(|buffer| buffer.0 == binding).map(|b| &mut *b.1)
    }

    /// Where the buffer is bound that `pointer` points into in `lane`, if there is one.
    ///
    /// # Errors
    /// As for [`Self::value`].
    pub fn binding(&self, pointer: Value, lane: u32) -> Result<Option<Binding>> {
        let at = self.value(pointer, lane)?.bits().map(Pointer::from_bits);
        Ok(at.and_then(|at| self.memory.buffer(at)).map(|(binding, _)| binding))
    }

    /// A pointer to the buffer at `binding`, as volatile and as coherent as `variable` is.
    ///
    /// # Errors
    /// If no buffer is bound there.
    pub fn buffer_pointer(&self, variable: Global, binding: Binding) -> Result<Datum> {
        let position = self.memory.buffers.binary_search_by_key(&binding, |buffer| buffer.0);
        let position = position
            .map_err(|_| Fault::bad_dispatch(format!("no buffer is bound at {binding}")))?;
        let declared =
            Pointer::from_bits(self.registers.shader.value(variable)?.bits().unwrap_or(0));
        Ok(Pointer::new(position as u16 + FIRST_BUFFER, 0).qualified(declared.qualifiers).into())
    }

    /// The bytes of the push constants.
    pub fn push_constants(&self) -> &[u8] {
        self.memory.push_constants
    }

    #[inline]
    pub(crate) fn decorations(&self) -> InstDecorations {
        self.registers.plan.insts[self.inst].decorations
    }

    /// Where `pointer` points, and at what.
    pub(crate) fn target(&self, pointer: Value, lane: u32) -> Result<(Pointer, Type)> {
        let (class, pointee) = self.pointer_type(pointer)?;
        let at = self.value(pointer, lane)?.bits().map(Pointer::from_bits);
        let at =
            at.ok_or_else(|| Fault::undefined("an index is undefined, or leads to no memory"))?;
        if class == StorageClass::PhysicalStorageBuffer && at.allocation < FIRST_BUFFER {
            return Err(Fault::undefined(format!("no buffer has the address {:#x}", at.bits())));
        }
        Ok((at, pointee))
    }

    pub(crate) fn is_pointer(&self, value: Value) -> bool {
        self.globals().storage_class(self.function().ty(value)).is_some()
    }

    pub(crate) fn pointer_type(&self, pointer: Value) -> Result<(StorageClass, Type)> {
        let (globals, ty) = (self.globals(), self.function().ty(pointer));
        let typed = globals.storage_class(ty).zip(globals.pointee(ty));
        typed.ok_or_else(|| Fault::unsupported("the interpreter has no untyped pointers"))
    }

    /// Has `run` do the instruction's work in each lane.
    #[inline]
    pub(crate) fn for_each(
        &mut self,
        mut run: impl FnMut(&mut Self, u32) -> Result<()>,
    ) -> Result<()> {
        self.lanes().try_for_each(|lane| run(self, lane).map_err(|fault| fault.in_lane(lane)))
    }

    /// Has `compute` give the result in each lane.
    #[inline]
    pub(crate) fn map(
        &mut self,
        mut compute: impl FnMut(&mut Self, u32) -> Result<Datum>,
    ) -> Result<()> {
        self.for_each(|step, lane| compute(step, lane).map(|result| step.set_result(lane, result)))
    }

    pub(crate) fn undefined_result(&self) -> Result<Datum> {
        self.registers.shader.undefined(self.def().ty)
    }

    pub(crate) fn unknown_op(&self) -> Fault {
        let name = self.globals().info(self.def().op).name();
        Fault::unsupported(format!("the interpreter cannot run {name}"))
    }
}
