//! Subgroup ops, computed on the frames of the invocations that have met at one.

use tepui::Error;
use tepui::ir::eval::parallel::{combiner, identity, scoped_form, source_lane};
use tepui::ir::eval::{FloatModes, evaluate_scalar};
use tepui::ir::spv::{GroupOperation, Scope};
use tepui::ir::{Class, Inst, Op, Scalar, Value, View};

use crate::abi::UNKNOWN_OP;

/// A set of lanes.
type Mask = u128;

const MAX_LANES: usize = Mask::BITS as usize;

#[derive(Debug)]
pub(crate) struct SubgroupOp {
    action: Action,
    /// The type of the first operand, or of its components.
    scalar: Scalar,
    float_modes: FloatModes,
    /// How many lanes work together: the subgroup's size, or that of a cluster.
    span: u32,
    /// The operands that go into the frame.
    pub(crate) operands: Vec<Value>,
}

#[derive(Clone, Copy, Debug)]
enum Action {
    Elect,
    AllEqual,
    Ballot,
    BroadcastFirst,
    Shuffle(Op),
    /// A reduction or a scan with this op.
    Combine(Op, GroupOperation),
    /// A question that each lane asks of its own ballot.
    Ask(Question),
}

#[derive(Clone, Copy, Debug)]
enum Question {
    OwnBit,
    Bit,
    Count(GroupOperation),
    Lowest,
    Highest,
}

/// The frames of a subgroup, and which of them take part.
pub(crate) struct Lanes<'a> {
    pub(crate) frames: &'a mut [u64],
    pub(crate) frame_words: usize,
    /// In increasing order, and at least one.
    pub(crate) active: &'a [usize],
}

impl Lanes<'_> {
    fn words(&mut self, lane: usize) -> &mut [u64] {
        &mut self.frames[lane * self.frame_words..]
    }

    fn value(&self, lane: usize) -> u64 {
        self.frames[lane * self.frame_words]
    }

    /// Replaces the operands of each lane with what `result` makes of them.
    fn map(&mut self, result: impl Fn(usize, &[u64]) -> u64) {
        for &lane in self.active {
            let words = self.words(lane);
            words[0] = result(lane, words);
        }
    }
}

impl SubgroupOp {
    pub(crate) fn of(function: View<'_>, inst: Inst, subgroup_size: u32) -> Result<Self, Error> {
        let (globals, def) = (function.globals(), function.def(inst));
        let is_subgroup = |scope| globals.bits(scope) == Some(Scope::Subgroup.0.into());
        let (op, operands) = match (scoped_form(def.op), def.operands) {
            (Some(op), operands) => (op, operands),
            (None, &[scope, ref operands @ ..]) if is_subgroup(scope) => (def.op, operands),
            _ => return Err(function.error(inst, UNKNOWN_OP)),
        };
        let how = def.literals.first().map_or(GroupOperation::Reduce, |&how| GroupOperation(how));
        let (action, count) = match op {
            _ if how.0 > GroupOperation::ClusteredReduce.0 => {
                return Err(function.error(inst, UNKNOWN_OP));
            }
            Op::GroupNonUniformElect => (Action::Elect, 0),
            Op::GroupNonUniformAll => (Action::Combine(Op::BitwiseAnd, how), 1),
            Op::GroupNonUniformAny => (Action::Combine(Op::BitwiseOr, how), 1),
            Op::GroupNonUniformAllEqual => (Action::AllEqual, 1),
            Op::GroupNonUniformBallot => (Action::Ballot, 1),
            Op::GroupNonUniformBroadcastFirst => (Action::BroadcastFirst, 1),
            Op::GroupNonUniformInverseBallot => (Action::Ask(Question::OwnBit), 1),
            Op::GroupNonUniformBallotBitExtract => (Action::Ask(Question::Bit), 2),
            Op::GroupNonUniformBallotBitCount => (Action::Ask(Question::Count(how)), 1),
            Op::GroupNonUniformBallotFindLSB => (Action::Ask(Question::Lowest), 1),
            Op::GroupNonUniformBallotFindMSB => (Action::Ask(Question::Highest), 1),
            _ if let Some(op) = combiner(op) => (Action::Combine(op, how), 1),
            _ if source_lane(op, 0, 0, 1).is_some() => (Action::Shuffle(op), 2),
            _ => return Err(function.error(inst, UNKNOWN_OP)),
        };
        let (operands, cluster) =
            operands.split_at_checked(count).ok_or_else(|| function.error(inst, UNKNOWN_OP))?;
        let span = cluster.first().map_or(Some(subgroup_size.into()), |&size| globals.bits(size));
        let span = span.filter(|&span| span.is_power_of_two() && span <= subgroup_size.into());
        let cause = "the cluster size is no power of two within the subgroup's";
        let span = span.ok_or_else(|| function.error(inst, cause))? as u32;
        let shape = operands.first().and_then(|&value| globals.shape(function.ty(value)));
        let (scalar, components) = shape.unwrap_or((Scalar::Bool, 1));
        if components > 1 && !matches!(action, Action::Ask(_)) {
            return Err(function.error(inst, "the CPU backend has this op only for scalars"));
        }
        let float_modes = FloatModes::of(globals, function.global());
        Ok(Self { action, scalar, float_modes, span, operands: operands.to_vec() })
    }

    /// Puts each lane's result in the place of its operands.
    pub(crate) fn run(&self, mut lanes: Lanes<'_>) {
        let (active, first) = (lanes.active, lanes.value(lanes.active[0]));
        match self.action {
            Action::Elect => lanes.map(|lane, _| (lane == active[0]).into()),
            Action::BroadcastFirst => lanes.map(|_, _| first),
            Action::AllEqual => {
                let is_float = self.scalar.class() == Class::Float;
                let op = if is_float { Op::FOrdEqual } else { Op::IEqual };
                let are_equal = active.iter().all(|&lane| {
                    let pair = [first, lanes.value(lane)];
                    evaluate_scalar(op, self.scalar, Scalar::Bool, &pair) == Ok(1)
                });
                lanes.map(|_, _| are_equal.into());
            }
            Action::Ballot => {
                let votes = active.iter().filter(|&&lane| lanes.value(lane) != 0);
                let mask: Mask = votes.fold(0, |mask, lane| mask | 1 << lane);
                let ballot = [0, 32, 64, 96].map(|shift| u64::from((mask >> shift) as u32));
                active.iter().for_each(|&lane| lanes.words(lane)[..4].copy_from_slice(&ballot));
            }
            Action::Shuffle(op) => {
                let mut values = [0; MAX_LANES];
                active.iter().for_each(|&lane| values[lane] = lanes.value(lane));
                lanes.map(|lane, operands| {
                    let source = source_lane(op, lane as u64, operands[1], self.span.into());
                    source.and_then(|source| values.get(source as usize).copied()).unwrap_or(0)
                });
            }
            Action::Combine(op, how) => {
                let span = self.span as usize;
                for active in active.chunk_by(|a, b| a ^ b < span) {
                    self.combine(op, how, Lanes { active, frames: lanes.frames, ..lanes });
                }
            }
            Action::Ask(question) => lanes.map(|lane, words| self.answer(question, lane, words)),
        }
    }

    /// Goes from the lowest lane up, so that floats round as in the interpreter.
    fn combine(&self, op: Op, how: GroupOperation, mut lanes: Lanes<'_>) {
        let mut total = None;
        for &lane in lanes.active {
            let (before, value) = (total, lanes.value(lane));
            total = before.map_or(Some(value), |before| {
                self.float_modes
                    .evaluate_scalar(op, self.scalar, self.scalar, &[before, value])
                    .ok()
            });
            let result = match how {
                GroupOperation::ExclusiveScan => before.or_else(|| identity(op, self.scalar)),
                _ => total,
            };
            lanes.words(lane)[0] = result.unwrap_or(0);
        }
        if matches!(how, GroupOperation::Reduce | GroupOperation::ClusteredReduce) {
            lanes.map(|_, _| total.unwrap_or(0));
        }
    }

    fn answer(&self, question: Question, lane: usize, operands: &[u64]) -> u64 {
        let (lane, below) = (lane as u32, |end| !Mask::MAX.unbounded_shl(end));
        let mask = operands[..4].iter().rfold(0, |mask, &word| mask << 32 | Mask::from(word));
        let mask = mask & below(self.span);
        u64::from(match question {
            Question::OwnBit => (mask >> lane) as u32 & 1,
            Question::Bit => mask.unbounded_shr(operands[4] as u32) as u32 & 1,
            Question::Count(GroupOperation::InclusiveScan) => (mask & below(lane + 1)).count_ones(),
            Question::Count(GroupOperation::ExclusiveScan) => (mask & below(lane)).count_ones(),
            Question::Count(_) => mask.count_ones(),
            Question::Lowest => mask.trailing_zeros(),
            Question::Highest => mask.checked_ilog2().unwrap_or(0),
        })
    }
}
