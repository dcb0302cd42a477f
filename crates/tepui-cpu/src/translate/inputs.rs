//! Built-in inputs, which an invocation works out as it starts and keeps in its frame.

use std::mem::offset_of;

use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value};
use smallvec::smallvec;
use tepui::ir::Op;
use tepui::ir::spv::BuiltIn;

use super::state::{Attempt, Home, Parts, Translator};
use crate::abi::{Context, Shape};

impl Translator<'_> {
    pub(super) fn place_input(&mut self, which: BuiltIn, index: Value) -> Attempt<Home> {
        let words = self.input(which, index)?;
        let start = 8 * self.reserve(words.len().div_ceil(2))? as i32;
        for (&word, at) in words.iter().zip((start..).step_by(4)) {
            self.b.ins().store(MemFlagsData::trusted(), word, self.frame, at);
        }
        Ok(Home::Frame { start, len: 4 * words.len() as u32 })
    }

    /// The words of an input, for the invocation with the local `index`.
    fn input(&mut self, which: BuiltIn, index: Value) -> Attempt<Parts> {
        let Shape { size, subgroup_size } = self.shape;
        Ok(match which {
            BuiltIn::NumWorkgroups => self.triple(offset_of!(Context, groups)),
            BuiltIn::WorkgroupId => self.triple(offset_of!(Context, group)),
            BuiltIn::WorkgroupSize => self.words(&size),
            BuiltIn::LocalInvocationIndex => smallvec![index],
            BuiltIn::LocalInvocationId => {
                let (x, row) =
                    (self.by(Op::UMod, index, size[0]), self.by(Op::UDiv, index, size[0]));
                smallvec![x, self.by(Op::UMod, row, size[1]), self.by(Op::UDiv, row, size[1])]
            }
            BuiltIn::GlobalInvocationId => {
                let group = self.input(BuiltIn::WorkgroupId, index)?;
                let local = self.input(BuiltIn::LocalInvocationId, index)?;
                let along = |axis: usize| {
                    let first = self.b.ins().imul_imm_u(group[axis], i64::from(size[axis]));
                    self.b.ins().iadd(first, local[axis])
                };
                (0..3).map(along).collect()
            }
            BuiltIn::SubgroupSize => self.words(&[subgroup_size]),
            BuiltIn::NumSubgroups => {
                self.words(&[self.shape.invocations().div_ceil(subgroup_size)])
            }
            BuiltIn::SubgroupId => smallvec![self.by(Op::UDiv, index, subgroup_size)],
            BuiltIn::SubgroupLocalInvocationId => {
                smallvec![self.by(Op::UMod, index, subgroup_size)]
            }
            BuiltIn::DeviceIndex => self.words(&[0]),
            _ => {
                let lane = self.by(Op::UMod, index, subgroup_size);
                let next = self.b.ins().iadd_imm_u(lane, 1);
                let ends = self.words(&[0, subgroup_size]);
                match which {
                    BuiltIn::SubgroupEqMask => self.ballot(lane, next),
                    BuiltIn::SubgroupLtMask => self.ballot(ends[0], lane),
                    BuiltIn::SubgroupLeMask => self.ballot(ends[0], next),
                    BuiltIn::SubgroupGtMask => self.ballot(next, ends[1]),
                    BuiltIn::SubgroupGeMask => self.ballot(lane, ends[1]),
                    _ => return Err(format!("the CPU backend has no built-in {which:?}").into()),
                }
            }
        })
    }

    fn words(&mut self, words: &[u32]) -> Parts {
        words.iter().map(|&word| self.constant(I32, word.into())).collect()
    }

    /// The three words of a field of the context.
    fn triple(&mut self, field: usize) -> Parts {
        let (flags, field) = (MemFlagsData::trusted(), field as i32);
        (0..3).map(|axis| self.b.ins().load(I32, flags, self.context, field + 4 * axis)).collect()
    }

    fn by(&mut self, division: Op, x: Value, divisor: u32) -> Value {
        let divisor = self.constant(I32, divisor.into());
        self.divide_unsigned(division, x, divisor)
    }

    /// The ballot of the lanes from `start` up to `end`.
    fn ballot(&mut self, start: Value, end: Value) -> Parts {
        let (bounds, one) = (self.words(&[0, 32]), self.constant(I64, 1));
        let word = |word: i64| {
            let [start, end] = [start, end].map(|lane| {
                let bit = self.b.ins().iadd_imm_s(lane, -32 * word);
                let bit = self.b.ins().smax(bit, bounds[0]);
                let bit = self.b.ins().smin(bit, bounds[1]);
                self.b.ins().ishl(one, bit)
            });
            let between = self.b.ins().isub(end, start);
            self.b.ins().ireduce(I32, between)
        };
        (0..4).map(word).collect()
    }
}
