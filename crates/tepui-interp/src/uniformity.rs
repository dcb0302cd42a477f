//! Values that must be the same in all invocations that run an instruction together.
//!
//! Subgroups run one at a time, so only the lanes of one are compared, even where the promise
//! covers a workgroup or more. An undefined value agrees with any other.

use tepui_ir::spv::StorageClass;
use tepui_ir::{Flags, Op, TypeKind, Value};

use crate::fault::{Fault, Result};
use crate::lanes::{Mask, lanes};
use crate::step::Step;

impl Step<'_, '_> {
    /// The first lane of `mask` in which `value` is not what it is in an earlier one.
    pub(crate) fn differing_lane(&self, value: Value, mask: Mask) -> Result<Option<u32>> {
        let mut first = None;
        for lane in lanes(mask) {
            let datum = self.value(value, lane)?;
            if datum.is_defined() && *first.get_or_insert(datum) != datum {
                return Ok(Some(lane));
            }
        }
        Ok(None)
    }

    fn expect_uniform(&self, value: Value, mask: Mask, what: &str) -> Result<()> {
        self.differing_lane(value, mask)?.map_or(Ok(()), |lane| {
            Err(Fault::undefined(format!("{what} differs between invocations")).in_lane(lane))
        })
    }

    /// SPIR-V, Decoration: `Uniform` and `UniformId`.
    #[inline]
    pub(crate) fn check_uniform_result(&self) -> Result<()> {
        if !self.decorations().is_uniform {
            return Ok(());
        }
        self.expect_uniform(self.inst.into(), self.active, "a value that is decorated Uniform")
    }

    /// SPIR-V, Non-Uniform Instructions. `operands` are those after the scope.
    pub(crate) fn check_subgroup_operands(&self, op: Op, operands: &[Value]) -> Result<()> {
        match (op, operands) {
            (Op::GroupNonUniformBroadcast, &[_, id]) => {
                self.expect_uniform(id, self.active, "the id of a broadcast")
            }
            (Op::GroupNonUniformRotateKHR, &[_, delta, ..]) => {
                self.expect_uniform(delta, self.active, "the distance of a rotation")
            }
            (Op::GroupNonUniformInverseBallot, &[ballot]) => {
                self.expect_uniform(ballot, self.active, "the ballot")
            }
            (Op::GroupNonUniformQuadBroadcast, &[_, index]) => {
                let mut quads =
                    (0..self.registers.width).step_by(4).map(|at| self.active & 0xf << at);
                quads.try_for_each(|quad| {
                    self.expect_uniform(index, quad, "the index within a quad")
                })
            }
            _ => Ok(()),
        }
    }

    /// Checks how the pointers that the instruction reads or writes through were indexed.
    #[inline]
    pub(crate) fn check_accessed_pointers(&mut self) -> Result<()> {
        let count = self.decorations().accessed_pointers.into();
        if count == 0 || self.active.is_power_of_two() {
            return Ok(());
        }
        for &pointer in self.def().operands.iter().take(count) {
            match self.pointer_type(pointer)?.0 {
                StorageClass::PushConstant => self.check_push_constant_indices(pointer)?,
                StorageClass::StorageBuffer | StorageClass::Uniform => {
                    self.check_descriptor(pointer)?
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// As for [buffers](Self::check_descriptor). glslang decorates an image where it is loaded, and not
    /// what combines it with a sampler, so that counts too.
    pub(crate) fn check_handle(&self, handle: Value) -> Result<()> {
        let function = self.function();
        let is_decorated = |value: Value| {
            value.as_inst().is_some_and(|inst| function.flags(inst).contains(Flags::NON_UNIFORM))
        };
        let sources = |value: Value| function.def(value).operands.iter().copied().chain([value]);
        if sources(handle).flat_map(sources).any(is_decorated) {
            return Ok(());
        }
        self.expect_uniform(handle, self.active, "an image or a sampler that is not NonUniform")
    }

    /// Vulkan, Push Constant Interface: arrays are accessed with dynamically uniform indices only.
    /// Vectors and matrices take any.
    fn check_push_constant_indices(&mut self, mut pointer: Value) -> Result<()> {
        let (function, globals) = (self.function(), self.globals());
        while self.differing_lane(pointer, self.active)?.is_some() {
            let def = function.def(pointer);
            let (Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject, [base, indices @ ..]) =
                (def.op, def.operands)
            else {
                break;
            };
            self.memory
                .fuel
                .spend(def.operands.len() as u64 * u64::from(self.active.count_ones()))?;
            let (_, mut ty) = self.pointer_type(*base)?;
            for &index in indices {
                if let TypeKind::Array { .. } = globals.kind(ty) {
                    self.expect_uniform(
                        index,
                        self.active,
                        "an index into an array of push constants",
                    )?;
                }
                ty = globals.member(ty, globals.bits(index).unwrap_or(0) as u32).unwrap_or(ty);
            }
            pointer = *base;
        }
        Ok(())
    }

    /// Vulkan, Runtime SPIR-V Validation, `subgroupSize-10149`: where invocations use different
    /// buffers of an array, the pointer that is accessed is itself `NonUniform`. For an atomic,
    /// glslang decorates only the index, so that counts too.
    fn check_descriptor(&self, pointer: Value) -> Result<()> {
        let function = self.function();
        let is_decorated = |value: &Value| {
            value.as_inst().is_some_and(|inst| function.flags(inst).contains(Flags::NON_UNIFORM))
        };
        let is_atomic = !matches!(self.def().op, Op::Load | Op::Store | Op::CopyMemory);
        if is_decorated(&pointer)
            || is_atomic && function.def(pointer).operands.iter().any(is_decorated)
        {
            return Ok(());
        }
        let mut first = None;
        for lane in self.lanes() {
            let Some(buffer) = self.binding(pointer, lane)? else { continue };
            let first = *first.get_or_insert(buffer);
            if first != buffer && first == buffer.with_element(first.element) {
                let cause = format!(
                    "invocations use the buffers {first} and {buffer} through a pointer that is not NonUniform"
                );
                return Err(Fault::undefined(cause).in_lane(lane));
            }
        }
        Ok(())
    }
}
