//! Subgroup ops to ballots, broadcasts and shuffles.
//!
//! ```text
//! Any(c)                  =>     Ballot(c).x != 0
//! ShuffleXor(x, m)        =>     Shuffle(x, lane ^ m)
//! ```
//!
//! A reduction or a scan takes one step for each doubling of the lanes. Each lane points at the
//! nearest active one below it, adds what that holds, and takes over its pointer.

use tepui_ir::spv::{BuiltIn, GroupOperation, Scope};
use tepui_ir::{Builder, Class, Inst, Op, Scalar, Type, Value, View};

use crate::calc::{calc, number, reduce};
use crate::lowering::{Attempt, Lowering, Old, Short};
use crate::op_set::OpSet;
use crate::parts::{member, members, resize, scalar_of};
use crate::stage::{lanes_mask, system_value};

/// Each op that combines the lanes' values, and what it combines two with.
const ARITHMETIC: [(Op, Op); 16] = [
    (Op::GroupNonUniformIAdd, Op::IAdd),
    (Op::GroupNonUniformFAdd, Op::FAdd),
    (Op::GroupNonUniformIMul, Op::IMul),
    (Op::GroupNonUniformFMul, Op::FMul),
    (Op::GroupNonUniformSMin, Op::SMin),
    (Op::GroupNonUniformUMin, Op::UMin),
    (Op::GroupNonUniformFMin, Op::NMin),
    (Op::GroupNonUniformSMax, Op::SMax),
    (Op::GroupNonUniformUMax, Op::UMax),
    (Op::GroupNonUniformFMax, Op::NMax),
    (Op::GroupNonUniformBitwiseAnd, Op::BitwiseAnd),
    (Op::GroupNonUniformBitwiseOr, Op::BitwiseOr),
    (Op::GroupNonUniformBitwiseXor, Op::BitwiseXor),
    (Op::GroupNonUniformLogicalAnd, Op::LogicalAnd),
    (Op::GroupNonUniformLogicalOr, Op::LogicalOr),
    (Op::GroupNonUniformLogicalXor, Op::LogicalNotEqual),
];

/// The ops that hand on one lane's value as it is, besides `Shuffle` and `Broadcast`.
const MOVES: [Op; 7] = [
    Op::GroupNonUniformBroadcastFirst,
    Op::GroupNonUniformShuffleXor,
    Op::GroupNonUniformShuffleUp,
    Op::GroupNonUniformShuffleDown,
    Op::GroupNonUniformRotateKHR,
    Op::GroupNonUniformQuadBroadcast,
    Op::GroupNonUniformQuadSwap,
];

const VOTES: [Op; 9] = [
    Op::GroupNonUniformElect,
    Op::GroupNonUniformAll,
    Op::GroupNonUniformAny,
    Op::GroupNonUniformAllEqual,
    Op::GroupNonUniformInverseBallot,
    Op::GroupNonUniformBallotBitExtract,
    Op::GroupNonUniformBallotBitCount,
    Op::GroupNonUniformBallotFindLSB,
    Op::GroupNonUniformBallotFindMSB,
];

/// The subgroup ops that have a formula in `GroupNonUniformBallot`, `GroupNonUniformBroadcast` and
/// `GroupNonUniformShuffle`, so that a target may lack them.
pub fn subgroup_ops() -> impl Iterator<Item = Op> {
    ARITHMETIC.map(|pair| pair.0).into_iter().chain(MOVES).chain(VOTES)
}

/// Whether `op` gives the bits that its second operand has in some lane.
pub(crate) fn moves_between_lanes(op: Op) -> bool {
    matches!(op, Op::GroupNonUniformShuffle | Op::GroupNonUniformBroadcast) || MOVES.contains(&op)
}

#[derive(Clone)]
pub(crate) struct Subgroups {
    lacking: OpSet,
    /// The most lanes, a power of two.
    lanes: u32,
}

impl Subgroups {
    pub(crate) fn new(lanes: u32, is_lacking: impl Fn(Op) -> bool) -> Self {
        let lacking = subgroup_ops().filter(|&op| is_lacking(op)).collect();
        Self { lacking, lanes: lanes.clamp(1, 128).next_power_of_two() }
    }

    pub(crate) fn is_needed(&self) -> bool {
        self.lacking.iter().next().is_some()
    }

    /// The words of a ballot that can have a lane.
    fn words(&self, b: &mut Builder<'_>, ballot: Value) -> Short<Value> {
        let word = |at| {
            let word = member(b, ballot, at);
            resize(b, Op::UConvert, word, 32)
        };
        (0..self.lanes.div_ceil(32)).map(word).collect()
    }

    fn ballot(&self, b: &mut Builder<'_>, condition: Value) -> Short<Value> {
        let (scope, word) = (b.u32(Scope::Subgroup.0), b.globals_mut().scalar_type(Scalar::U32));
        let ty = b.globals_mut().vector_type(word, 4);
        let ballot = b.emit(Op::GroupNonUniformBallot, ty, &[scope, condition]);
        self.words(b, ballot)
    }

    fn active(&self, b: &mut Builder<'_>) -> Short<Value> {
        let yes = b.bool(true);
        self.ballot(b, yes)
    }

    fn any(&self, b: &mut Builder<'_>, condition: Value) -> Value {
        let words = self.ballot(b, condition);
        calc!(b, INotEqual({ reduce(b, Op::BitwiseOr, &words) }, 0))
    }

    fn arithmetic(&self, b: &mut Builder<'_>, old: &Old, op: Op) -> Attempt<Value> {
        let (how, mut value, lane) = (GroupOperation(old.literals[0]), old.operands[1], lane(b));
        let (mut members, mut lanes) = (self.active(b), self.lanes);
        if how == GroupOperation::ClusteredReduce {
            let size = old.operands.get(2).and_then(|&size| b.globals().bits(size));
            lanes = size.ok_or("its clusters have no known size")?.clamp(1, lanes.into()) as u32;
            let first = calc!(b, BitwiseAnd(lane, { !(lanes - 1) }));
            let end = calc!(b, IAdd(first, lanes));
            members = below(b, &members, end);
            let before = below(b, &members, first);
            members
                .iter_mut()
                .zip(before)
                .for_each(|(all, before)| *all = calc!(b, BitwiseXor({ *all }, before)));
        }
        let earlier = below(b, &members, lane);
        let previous = highest(b, &earlier);
        let mut pointer = previous;
        for left in (0..lanes.ilog2()).rev() {
            let is_first = calc!(b, SLessThan(pointer, 0));
            let source = calc!(b, Select(is_first, lane, pointer));
            let other = across(b, Op::GroupNonUniformShuffle, value, source);
            value = calc!(b, Select(is_first, value, { b.binary(op, other, value) }));
            if left > 0 {
                pointer = across(b, Op::GroupNonUniformShuffle, pointer, source);
            }
        }
        Ok(match how {
            GroupOperation::InclusiveScan => value,
            GroupOperation::ExclusiveScan => {
                let is_first = calc!(b, SLessThan(previous, 0));
                let source = calc!(b, Select(is_first, lane, previous));
                let (other, identity) =
                    (across(b, Op::GroupNonUniformShuffle, value, source), identity(b, op, value)?);
                calc!(b, Select(is_first, identity, other))
            }
            GroupOperation::Reduce | GroupOperation::ClusteredReduce => {
                let is_whole = how == GroupOperation::Reduce;
                let op = if is_whole {
                    Op::GroupNonUniformBroadcast
                } else {
                    Op::GroupNonUniformShuffle
                };
                let last = highest(b, &members);
                across(b, op, value, last)
            }
            _ => return Err("partitions cannot be lowered".into()),
        })
    }

    fn vote(&self, b: &mut Builder<'_>, old: &Old) -> Attempt<Value> {
        Ok(match (old.op, &old.operands[1..]) {
            (Op::GroupNonUniformElect, _) => {
                let active = self.active(b);
                calc!(b, IEqual({ lowest(b, &active) }, { lane(b) }))
            }
            (Op::GroupNonUniformAny, &[condition]) => self.any(b, condition),
            (Op::GroupNonUniformAll, &[condition]) => {
                let fails = calc!(b, LogicalNot(condition));
                calc!(b, LogicalNot({ self.any(b, fails) }))
            }
            (Op::GroupNonUniformAllEqual, &[value]) => {
                let first = b.emit(Op::GroupNonUniformBroadcastFirst, b.ty(value), &old.operands);
                let op = match scalar_of(b, value)?.class() {
                    Class::Bool => Op::LogicalEqual,
                    Class::Float => Op::FOrdEqual,
                    _ => Op::IEqual,
                };
                let each = b.binary(op, value, first);
                let each = members(b, each)?;
                let all = reduce(b, Op::LogicalAnd, &each);
                b.emit(Op::GroupNonUniformAll, old.ty, &[old.operands[0], all])
            }
            (
                Op::GroupNonUniformInverseBallot | Op::GroupNonUniformBallotBitExtract,
                &[ballot, ref index @ ..],
            ) => {
                let index = match index {
                    &[index] => resize(b, Op::UConvert, index, 32),
                    _ => lane(b),
                };
                let words = self.words(b, ballot);
                let word = (1_u32..).zip(&words[1..]).fold(words[0], |other, (at, &word)| {
                    calc!(b, Select(ULessThan(index, { 32 * at }), other, word))
                });
                calc!(
                    b,
                    INotEqual(BitwiseAnd(ShiftRightLogical(word, BitwiseAnd(index, 31)), 1), 0)
                )
            }
            (op, &[ballot]) => {
                // Bits past the size of the subgroup do not count.
                let end = match old.literals.first().copied().map(GroupOperation) {
                    Some(GroupOperation::ExclusiveScan) => lane(b),
                    Some(GroupOperation::InclusiveScan) => calc!(b, IAdd({ lane(b) }, 1)),
                    _ => system_value(b, BuiltIn::SubgroupSize, 0),
                };
                let words = self.words(b, ballot);
                let words = below(b, &words, end);
                let result = match op {
                    Op::GroupNonUniformBallotFindLSB => lowest(b, &words),
                    Op::GroupNonUniformBallotFindMSB => highest(b, &words),
                    _ => {
                        let counts: Short<Value> =
                            words.into_iter().map(|word| calc!(b, BitCount(word))).collect();
                        reduce(b, Op::IAdd, &counts)
                    }
                };
                resize(b, Op::UConvert, result, scalar_of(b, old.inst.into())?.bits())
            }
            _ => return Err("it cannot be lowered".into()),
        })
    }

    fn shuffle(&self, b: &mut Builder<'_>, old: &Old) -> Value {
        let value = old.operands[1];
        let Some(&by) = old.operands.get(2) else {
            let active = self.active(b);
            let first = lowest(b, &active);
            return across(b, Op::GroupNonUniformBroadcast, value, first);
        };
        let (by, lane) = (resize(b, Op::UConvert, by, 32), lane(b));
        let source = match old.op {
            Op::GroupNonUniformShuffleXor => calc!(b, BitwiseXor(lane, by)),
            Op::GroupNonUniformShuffleUp => calc!(b, ISub(lane, by)),
            Op::GroupNonUniformShuffleDown => calc!(b, IAdd(lane, by)),
            Op::GroupNonUniformQuadBroadcast => calc!(b, IAdd(BitwiseAnd(lane, { !3_u32 }), by)),
            Op::GroupNonUniformQuadSwap => calc!(b, BitwiseXor(lane, IAdd(by, 1))),
            _ => {
                let size = match old.operands.get(3) {
                    Some(&cluster) => resize(b, Op::UConvert, cluster, 32),
                    None => system_value(b, BuiltIn::SubgroupSize, 0),
                };
                calc!(
                    b,
                    BitwiseOr(
                        BitwiseAnd(IAdd(lane, by), ISub(size, 1)),
                        BitwiseAnd(lane, SNegate(size))
                    )
                )
            }
        };
        across(b, Op::GroupNonUniformShuffle, value, source)
    }
}

impl Lowering for Subgroups {
    fn name(&self) -> &'static str {
        "lower-subgroups"
    }

    fn wants(&self, function: View<'_>, inst: Inst) -> bool {
        self.lacking.contains(function.op(inst))
    }

    fn rewrite(&self, b: &mut Builder<'_>, old: &Old) -> Attempt<Option<Value>> {
        match ARITHMETIC.iter().find(|pair| pair.0 == old.op) {
            Some(&(_, op)) => self.arithmetic(b, old, op).map(Some),
            None if MOVES.contains(&old.op) => Ok(Some(self.shuffle(b, old))),
            None => self.vote(b, old).map(Some),
        }
    }
}

fn lane(b: &mut Builder<'_>) -> Value {
    system_value(b, BuiltIn::SubgroupLocalInvocationId, 0)
}

/// What `value` is in the lane `source`.
fn across(b: &mut Builder<'_>, op: Op, value: Value, source: Value) -> Value {
    let scope = b.u32(Scope::Subgroup.0);
    b.emit(op, b.ty(value), &[scope, value, source])
}

/// Those of the lanes in `words` that come before `end`.
fn below(b: &mut Builder<'_>, words: &[Value], end: Value) -> Short<Value> {
    words
        .iter()
        .zip(0..)
        .map(|(&word, at)| calc!(b, BitwiseAnd(word, { lanes_mask(b, end, at) })))
        .collect()
}

/// The last lane in `words`, or -1.
fn highest(b: &mut Builder<'_>, words: &[Value]) -> Value {
    let first = calc!(b, FindUMsb({ words[0] }));
    (1_u32..).zip(&words[1..]).fold(first, |lower, (at, &word)| {
        calc!(b, Select(IEqual(word, 0), lower, IAdd(FindUMsb(word), { 32 * at })))
    })
}

/// The first lane in `words`, which have one.
fn lowest(b: &mut Builder<'_>, words: &[Value]) -> Value {
    let each =
        (0_u32..).zip(words).map(|(at, &word)| calc!(b, BitwiseOr(FindILsb(word), { 32 * at })));
    let each: Short<Value> = each.collect();
    reduce(b, Op::UMin, &each)
}

/// What `op` leaves a value like `value` unchanged with.
fn identity(b: &mut Builder<'_>, op: Op, value: Value) -> Attempt<Value> {
    let (ty, ones): (Type, _) = (b.ty(value), scalar_of(b, value)?.mask());
    Ok(match op {
        Op::NMin => number(b, ty, f64::INFINITY),
        Op::NMax => number(b, ty, f64::NEG_INFINITY),
        Op::IMul | Op::FMul => number(b, ty, 1),
        Op::UMin | Op::BitwiseAnd | Op::LogicalAnd => number(b, ty, ones),
        Op::SMin => number(b, ty, ones >> 1),
        Op::SMax => number(b, ty, !(ones >> 1)),
        _ => number(b, ty, 0),
    })
}
