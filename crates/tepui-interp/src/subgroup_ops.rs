//! The ops that the active invocations of a subgroup run together.

use tepui_ir::eval::Datum;
use tepui_ir::eval::parallel::{combiner, identity, scoped_form, source_lane};
use tepui_ir::spv::{GroupOperation, Scope};
use tepui_ir::{Class, Def, Op, Scalar, Value};

use crate::fault::{Fault, Result};
use crate::lanes::{Mask, ballot, lanes, lanes_below};
use crate::step::Step;

impl Step<'_, '_> {
    /// Says whether the instruction is a subgroup op that has a model.
    pub(crate) fn subgroup_op(&mut self) -> Result<bool> {
        let def = self.def();
        let (op, operands) = match (scoped_form(def.op), def.operands) {
            (Some(op), operands) => (op, operands),
            (None, [scope, rest @ ..])
                if self.globals().bits(*scope) == Some(Scope::Subgroup.0.into()) =>
            {
                (def.op, rest)
            }
            _ => return Ok(false),
        };
        if let (Op::SubgroupReadInvocationKHR, &[_, index]) = (def.op, operands)
            && self.differing_lane(index, self.active)?.is_some()
        {
            // This older op leaves only its result undefined.
            return self.map(|step, _| step.undefined_result()).map(|()| true);
        }
        self.check_subgroup_operands(op, operands)?;
        let first = self.active.trailing_zeros();
        match (op, operands) {
            (Op::GroupNonUniformElect, []) => {
                self.map_bits(|_, lane| Ok(Some((lane == first).into())))
            }
            (Op::GroupNonUniformAll | Op::GroupNonUniformAny, &[condition]) => {
                let (votes, active) = (self.votes(condition)?, self.active);
                let wins =
                    |yes| if op == Op::GroupNonUniformAll { yes == active } else { yes != 0 };
                self.map_bits(|_, _| Ok(votes.map(|yes| wins(yes).into())))
            }
            (Op::GroupNonUniformAllEqual, &[value]) => {
                let are_equal = self.are_equal(value)?;
                self.map_bits(|_, _| Ok(are_equal.map(u64::from)))
            }
            (Op::GroupNonUniformBallot, &[condition]) => {
                let votes = self.votes(condition)?;
                self.map(|step, _| votes.map_or_else(|| step.undefined_result(), |v| Ok(ballot(v))))
            }
            (Op::GroupNonUniformInverseBallot, &[mask]) => self.map_bits(|step, lane| {
                Ok(step.mask(mask, lane)?.map(|mask| (mask >> lane) as u64))
            }),
            (Op::GroupNonUniformBallotBitExtract, &[mask, index]) => self.map_bits(|step, lane| {
                let size = step.registers.shader.subgroup_size;
                let index = step.value(index, lane)?.bits().filter(|&index| index < size.into());
                Ok(step.mask(mask, lane)?.zip(index).map(|(mask, index)| (mask >> index) as u64))
            }),
            (Op::GroupNonUniformBallotBitCount, &[mask]) => self.map_bits(|step, lane| {
                let counted = step.contributors(None, lane)?;
                Ok(step.mask(mask, lane)?.map(|mask| (mask & counted).count_ones().into()))
            }),
            (Op::GroupNonUniformBallotFindLSB, &[mask]) => self.map_bits(|step, lane| {
                Ok(step.mask(mask, lane)?.filter(|&m| m != 0).map(|m| m.trailing_zeros().into()))
            }),
            (Op::GroupNonUniformBallotFindMSB, &[mask]) => self.map_bits(|step, lane| {
                Ok(step.mask(mask, lane)?.and_then(Mask::checked_ilog2).map(u64::from))
            }),
            (Op::GroupNonUniformBroadcastFirst, &[value]) => {
                self.map(|step, _| step.value(value, first).cloned())
            }
            (_, &[value, ref cluster @ ..]) if let Some(op) = combiner(op) => {
                self.reduce(op, value, cluster.first().copied())
            }
            (_, &[value, amount, ref cluster @ ..]) if source_lane(op, 0, 0, 1).is_some() => {
                let cluster = self.cluster_size(cluster.first().copied())?;
                self.map(|step, lane| {
                    let amount = step.value(amount, lane)?.bits();
                    let source =
                        amount.and_then(|by| source_lane(op, lane.into(), by, cluster.into()));
                    match source.and_then(|source| u32::try_from(source).ok()) {
                        Some(source) if step.active.unbounded_shr(source) & 1 != 0 => {
                            step.value(value, source).cloned()
                        }
                        _ => step.undefined_result(),
                    }
                })
            }
            _ => return Ok(false),
        }?;
        Ok(true)
    }

    /// Has `bits` give a scalar result in each lane.
    fn map_bits(&mut self, bits: impl Fn(&Self, u32) -> Result<Option<u64>>) -> Result<()> {
        let (scalar, _) = self.globals().shape(self.def().ty).ok_or_else(|| self.unknown_op())?;
        self.map(|step, lane| match bits(step, lane)? {
            Some(bits) => Ok(Datum::scalar(scalar, bits)),
            None => step.undefined_result(),
        })
    }

    /// The lanes in which `condition` holds, if it is defined in all.
    fn votes(&self, condition: Value) -> Result<Option<Mask>> {
        self.lanes().try_fold(Some(0), |votes: Option<Mask>, lane| {
            let vote = self.value(condition, lane)?.bits();
            Ok(votes.zip(vote).map(|(votes, vote)| votes | Mask::from(vote & 1) << lane))
        })
    }

    fn are_equal(&self, value: Value) -> Result<Option<bool>> {
        let first = self.value(value, self.active.trailing_zeros())?;
        let (scalar, _) = first.shape().ok_or_else(|| self.unknown_op())?;
        let op = if scalar.class() == Class::Float { Op::FOrdEqual } else { Op::IEqual };
        self.lanes().try_fold(Some(true), |so_far: Option<bool>, lane| {
            let mut pairs = first.components().zip(self.value(value, lane)?.components());
            Ok(so_far.and_then(|so_far| {
                pairs.try_fold(so_far, |so_far, (a, b)| {
                    let equal =
                        tepui_ir::eval::evaluate_scalar(op, scalar, Scalar::Bool, &[a?, b?]);
                    Some(so_far && equal == Ok(1))
                })
            }))
        })
    }

    /// The bits of a ballot that stand for lanes.
    fn mask(&self, ballot: Value, lane: u32) -> Result<Option<Mask>> {
        let (ballot, size) = (self.value(ballot, lane)?, self.registers.shader.subgroup_size);
        let add =
            |mask: Mask, word| Some(mask | Mask::from(ballot.component(word)?) << (32 * word));
        Ok((0..size.div_ceil(32)).try_fold(0, add).map(|mask| mask & lanes_below(size)))
    }

    fn cluster_size(&self, cluster: Option<Value>) -> Result<u32> {
        let whole = self.registers.shader.subgroup_size;
        match cluster.map(|cluster| self.globals().bits(cluster)) {
            None => Ok(whole),
            Some(Some(size)) if size.is_power_of_two() && size <= whole.into() => Ok(size as u32),
            _ => Err(Fault::undefined("the cluster size is no power of two within the subgroup's")),
        }
    }

    /// The lanes, active or not, that a reduction or a scan takes in for `lane`.
    fn contributors(&self, cluster: Option<Value>, lane: u32) -> Result<Mask> {
        match self.def().literals.first().map(|&code| GroupOperation(code)) {
            Some(GroupOperation::Reduce) => Ok(Mask::MAX),
            Some(GroupOperation::InclusiveScan) => Ok(lanes_below(lane + 1)),
            Some(GroupOperation::ExclusiveScan) => Ok(lanes_below(lane)),
            Some(GroupOperation::ClusteredReduce) => {
                self.cluster_size(cluster).map(|size| lanes_below(size) << (lane & !(size - 1)))
            }
            _ => Err(self.unknown_op()),
        }
    }

    /// Combines from the lowest lane up, going on from the last result where that is a prefix.
    fn reduce(&mut self, op: Op, value: Value, cluster: Option<Value>) -> Result<()> {
        let ty = self.def().ty;
        let (scalar, count) = self.globals().shape(ty).ok_or_else(|| self.unknown_op())?;
        let (mut done, mut total): (Mask, Option<Datum>) = (0, None);
        self.map(|step, lane| {
            let wanted = step.contributors(cluster, lane)? & step.active;
            if done & !wanted != 0 {
                (done, total) = (0, None);
            }
            for other in lanes(wanted & !done) {
                let next = step.value(value, other)?.clone();
                total = Some(match total.take() {
                    Some(total) => step.evaluate(Def::new(op, ty, &[]), &mut [total, next])?,
                    None => next,
                });
            }
            done = wanted;
            let identity =
                || Datum::from_components(scalar, (0..count).map(|_| identity(op, scalar)));
            total.clone().or_else(identity).ok_or_else(|| step.unknown_op())
        })
    }
}
