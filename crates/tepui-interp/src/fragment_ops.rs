//! The ops that only fragment shaders have: derivatives, interpolation and helpers.

use tepui_ir::eval::Datum;
use tepui_ir::spv::BuiltIn;
use tepui_ir::{Def, Op, Scalar, Value};

use crate::fault::Result;
use crate::step::Step;
use crate::varyings::Slot;

impl Step<'_, '_> {
    /// Says whether the instruction is such an op.
    pub(crate) fn fragment_op(&mut self) -> Result<bool> {
        let def = self.def();
        let is_coarse = matches!(def.op, Op::DPdxCoarse | Op::DPdyCoarse | Op::FwidthCoarse);
        match (def.op, def.operands) {
            (Op::DPdx | Op::DPdxFine | Op::DPdxCoarse, &[value]) => {
                self.map(|step, lane| step.derivative(value, lane, 0, is_coarse))
            }
            (Op::DPdy | Op::DPdyFine | Op::DPdyCoarse, &[value]) => {
                self.map(|step, lane| step.derivative(value, lane, 1, is_coarse))
            }
            (Op::Fwidth | Op::FwidthFine | Op::FwidthCoarse, &[value]) => self.map(|step, lane| {
                let size = |axis| {
                    let change = step.derivative(value, lane, axis, is_coarse)?;
                    step.evaluate(Def::new(Op::FAbs, def.ty, &[]), &mut [change])
                };
                step.evaluate(Def::new(Op::FAdd, def.ty, &[]), &mut [size(0)?, size(1)?])
            }),
            // A pixel's only sample is at its centre.
            (Op::InterpolateAtCentroid | Op::InterpolateAtSample, &[input, ..]) => {
                self.map(|step, lane| step.load(input, lane))
            }
            (Op::InterpolateAtOffset, &[input, offset]) => {
                self.map(|step, lane| step.interpolate_at(input, offset, lane))
            }
            (Op::IsHelperInvocationEXT, []) => {
                self.map(|step, lane| Ok(Datum::scalar(Scalar::Bool, step.is_helper(lane).into())))
            }
            (Op::DemoteToHelperInvocation, []) => self.demote(),
            // Fragments run in order anyway.
            (Op::BeginInvocationInterlockEXT | Op::EndInvocationInterlockEXT, []) => Ok(()),
            _ => return Ok(false),
        }?;
        Ok(true)
    }

    /// The two lanes whose difference is a derivative along `axis` in `lane`, if its whole quad is
    /// active (Vulkan, Derivative Operations).
    pub(crate) fn neighbours(&self, lane: u32, axis: u32, is_coarse: bool) -> Option<[u32; 2]> {
        let is_fragment = self.invocation(lane).is_some_and(|it| it.pixel().is_some());
        let first = if is_coarse { lane & !3 } else { lane & !(1 << axis) };
        (is_fragment && self.active >> (lane & !3) & 0xf == 0xf)
            .then_some([first, first | 1 << axis])
    }

    fn derivative(&self, value: Value, lane: u32, axis: u32, is_coarse: bool) -> Result<Datum> {
        let Some([from, to]) = self.neighbours(lane, axis, is_coarse) else {
            return self.undefined_result();
        };
        let mut ends = [self.value(value, to)?.clone(), self.value(value, from)?.clone()];
        self.evaluate(Def::new(Op::FSub, self.def().ty, &[]), &mut ends)
    }

    fn interpolate_at(&self, input: Value, offset: Value, lane: u32) -> Result<Datum> {
        let ((at, ty), ports) = (self.target(input, lane)?, &self.registers.shader.inputs);
        let (scalar, count) = self.globals().shape(ty).ok_or_else(|| self.unknown_op())?;
        let [Some(right), Some(down), ..] = self.floats(offset, lane)? else {
            return self.undefined_result();
        };
        let ports = ports[ports.partition_point(|port| port.at.offset < at.offset)..].iter();
        let words = ports.take(count as usize).map(|port| {
            self.memory
                .launch
                .input(lane, port.slot, port.scalar, port.how, [right, down])
                .map(u64::from)
        });
        let result = Datum::from_components(scalar, words);
        result.filter(|it| it.shape() == Some((scalar, count))).ok_or_else(|| self.unknown_op())
    }

    fn demote(&mut self) -> Result<()> {
        self.memory.launch.helpers |= self.active;
        let inputs = self.registers.shader.inputs.iter();
        let mut flags =
            inputs.filter(|port| port.slot == Slot::BuiltIn(BuiltIn::HelperInvocation, 0));
        flags.try_for_each(|port| {
            self.for_each(|step, lane| step.memory.fill(step.first + lane, port))
        })
    }

    /// The components of `value` as floats. Those that it lacks are undefined.
    pub(crate) fn floats(&self, value: Value, lane: u32) -> Result<[Option<f32>; 4]> {
        let datum = self.value(value, lane)?;
        let float =
            |at| Some(Datum::scalar(datum.shape()?.0, datum.component(at)?).to_f64()? as f32);
        Ok([0, 1, 2, 3].map(float))
    }
}
