//! What only fragment shaders do.
//!
//! A helper's writes to buffers and images come to nothing, and a pass may still hand it what it
//! wrote. So no fragment reads such memory back into a value that its neighbours could see.

use tepui_ir::{Def, Op, Scalar, Type, Value};

use super::Smith;

impl Smith<'_, '_> {
    /// Whether whole quads get here together. Code that counts on it has barriers, as it were.
    pub(super) fn may_take_derivatives(&self) -> bool {
        self.world.is_fragment() && self.is_uniform()
    }

    pub(super) fn fragment_statement(&mut self) {
        match self.choices.below(8) {
            2..=4 if self.may_take_derivatives() => self.derivative(),
            5 if self.rules.may_return => self.discard(),
            6 => {
                let condition = self.rare_condition();
                self.branch(condition, |smith, is_then| {
                    if is_then {
                        smith.b.emit(Op::DemoteToHelperInvocation, Type::VOID, &[]);
                    }
                });
            }
            7 if self.rules.may_converge => {
                self.traits.has_subgroup_ops = true;
                let is_helper = self.b.emit(Op::IsHelperInvocationEXT, self.world.bool, &[]);
                self.update(is_helper);
            }
            _ => self.interpolation(),
        }
    }

    fn derivative(&mut self) {
        self.traits.has_barriers = true;
        let count = 1 + self.choices.below(3);
        let (ty, bit) = (self.type_of(Scalar::F32, count), self.varying_bit());
        let (value, noise) = (self.expression(ty, 2), self.spread(bit, ty));
        let sum = self.b.binary(Op::FAdd, value, noise);
        let op = self.choices.pick(&[
            Op::DPdx,
            Op::DPdy,
            Op::Fwidth,
            Op::DPdxFine,
            Op::DPdyFine,
            Op::FwidthFine,
            Op::DPdxCoarse,
            Op::DPdyCoarse,
            Op::FwidthCoarse,
        ]);
        let change = self.b.unary(op, sum);
        let tame = self.clamp(change);
        self.declare(tame);
    }

    /// One that leaves most fragments to give a result.
    fn rare_condition(&mut self) -> Value {
        let (bit, other) = (self.varying_bit(), self.condition());
        let is_odd = self.with_constant(Op::INotEqual, bit, 0);
        self.b.binary(Op::LogicalAnd, is_odd, other)
    }

    fn discard(&mut self) {
        (self.traits.may_discard, self.has_returned) = (true, true);
        let condition = self.rare_condition();
        self.branch(condition, |smith, is_then| {
            if is_then {
                let block = smith.b.block();
                smith.b.set_terminate(block, Def::new(Op::Kill, Type::VOID, &[]));
                smith.scope.is_reached = false;
            }
        });
    }

    fn interpolation(&mut self) {
        let Some(interface) = &self.world.interface else { return };
        let mut input = self.choices.pick(&interface.interpolated);
        if self.choices.one_in(3) {
            let component = self.b.u32(self.choices.below(2));
            input = self.b.access(input, &[component]);
        }
        let ty = self.b.globals().pointee(self.b.ty(input)).expect("a typed pointer");
        let kind = if self.rules.may_converge { self.choices.below(6) } else { 0 };
        self.traits.has_subgroup_ops |= kind >= 3;
        let value = match kind {
            3 => self.b.emit(Op::InterpolateAtCentroid, ty, &[input]),
            4 => {
                let sample = self.b.u32(0);
                self.b.emit(Op::InterpolateAtSample, ty, &[input, sample])
            }
            5 => {
                let pair = self.type_of(Scalar::F32, 2);
                let tame = self.expression(pair, 0);
                let offset = self.with_constant(Op::FMul, tame, (1.0_f32 / 512.0).to_bits().into());
                self.b.emit(Op::InterpolateAtOffset, ty, &[input, offset])
            }
            _ => self.b.load(input),
        };
        self.observe_bits(value);
    }
}
