//! Counting by running: for a test without a closed form, the few instructions that it depends on
//! are found by depth-first search over definitions, and evaluated trip by trip.

use tepui_ir::eval::{EvalError, evaluate_scalar};
use tepui_ir::{Inst, Op, Scalar, Value, View};
use tepui_semantics::{Floats, follows_from_operands};

use crate::NoCount;
use crate::count::Verdict;
use crate::scope::Scope;
use crate::variables::copied;

/// The most values that a test may depend on.
const MAX_NODES: usize = 32;

/// The most trips that are run.
const MAX_TRIPS: u64 = 4096;

/// For how long `condition` is `stays_if`.
pub(crate) fn run(scope: Scope<'_>, condition: Value, stays_if: bool) -> Verdict {
    match Slice::new(scope, condition) {
        Ok(slice) => slice.run(condition, stays_if),
        Err(reason) => Verdict::unknown(reason),
    }
}

/// Scalar values, each after its operands.
#[derive(Default)]
struct Slice {
    nodes: Vec<Node>,
}

struct Node {
    value: Value,
    scalar: Scalar,
    source: Source,
}

enum Source {
    Constant(u64),
    /// A phi of the header.
    Carried {
        initial: u64,
        next: Value,
    },
    /// An op, and the positions of its operands.
    Computed(Op, Vec<usize>),
}

impl Slice {
    fn new(scope: Scope<'_>, condition: Value) -> Result<Self, NoCount> {
        let function = scope.function;
        let mut slice = Self::default();
        // What a phi gets on the back edge is a root of its own, so the search meets no cycle.
        let (mut roots, mut path) = (vec![condition], Vec::new());
        while let Some(value) = path.pop().or_else(|| roots.pop()) {
            if slice.position(value).is_some() {
                continue;
            } else if slice.nodes.len() + path.len() >= MAX_NODES {
                return Err(NoCount::TooComplex);
            }
            let (scalar, mut source) = classify(scope, value)?;
            match &mut source {
                Source::Constant(_) => {}
                Source::Carried { next, .. } => roots.push(*next),
                Source::Computed(op, positions) => {
                    let operands = function.def(value).operands;
                    let operands = if *op == Op::CopyObject { &operands[..1] } else { operands };
                    positions.extend(operands.iter().map_while(|&operand| slice.position(operand)));
                    if let Some(&missing) = operands.get(positions.len()) {
                        path.extend([value, missing]);
                        continue;
                    }
                }
            }
            slice.nodes.push(Node { value, scalar, source });
        }
        let is_frozen = |inst: Inst| scope.floats.at(function, inst) == Floats::Frozen;
        if slice.nodes.iter().filter_map(|node| node.value.as_inst()).any(is_frozen) {
            return Err(NoCount::FloatControls);
        }
        Ok(slice)
    }

    fn position(&self, value: Value) -> Option<usize> {
        self.nodes.iter().position(|node| node.value == value)
    }

    fn run(&self, condition: Value, stays_if: bool) -> Verdict {
        let position = |value: Value| self.position(value).expect("the search found it");
        let mut carried: Vec<(usize, usize)> = Vec::new();
        let mut state: Vec<Result<u64, EvalError>> = vec![Ok(0); self.nodes.len()];
        for (at, node) in self.nodes.iter().enumerate() {
            match node.source {
                Source::Constant(bits) => state[at] = Ok(bits),
                Source::Carried { initial, next } => {
                    state[at] = Ok(initial);
                    carried.push((at, position(next)));
                }
                Source::Computed(..) => {}
            }
        }
        let (condition, mut previous) = (position(condition), Vec::new());
        for trip in 0..MAX_TRIPS {
            self.compute(&mut state);
            let doubt = |reason: NoCount| Verdict { holds_for: trip, fails_by: Err(reason) };
            match state[condition] {
                Ok(bits) if bits == u64::from(stays_if) => {}
                Ok(_) => return Verdict::exactly(trip),
                Err(EvalError::NoModel) => return doubt(NoCount::NotCounted),
                Err(_) => return doubt(NoCount::Undefined),
            }
            if carried.iter().all(|&(phi, next)| state[phi] == state[next]) {
                return Verdict::ALWAYS;
            }
            previous.clone_from(&state);
            carried.iter().for_each(|&(phi, next)| state[phi] = previous[next]);
        }
        Verdict { holds_for: MAX_TRIPS, fails_by: Err(NoCount::TooComplex) }
    }

    fn compute(&self, state: &mut [Result<u64, EvalError>]) {
        for (at, node) in self.nodes.iter().enumerate() {
            let Source::Computed(op, operands) = &node.source else { continue };
            let mut bits = [0; MAX_OPERANDS];
            let mut reads = operands.iter().zip(&mut bits);
            let read = reads.try_for_each(|(&from, to)| state[from].map(|value| *to = value));
            let first = self.nodes[operands[0]].scalar;
            state[at] = read
                .and_then(|()| evaluate_scalar(*op, first, node.scalar, &bits[..operands.len()]));
        }
    }
}

const MAX_OPERANDS: usize = 4;

/// Where `value` comes from. Operands are left for the search to fill in.
fn classify(scope: Scope<'_>, value: Value) -> Result<(Scalar, Source), NoCount> {
    let function = scope.function;
    let unknown = || match scope.is_invariant(value) {
        true => reason_for(function, value, NoCount::UnknownInvariant),
        false => NoCount::NotCounted,
    };
    let Some((scalar, 1)) = function.globals().shape(function.ty(value)) else {
        return Err(unknown());
    };
    let Some(inst) = value.as_inst() else {
        return Ok((scalar, Source::Constant(function.globals().bits(value).ok_or_else(unknown)?)));
    };
    if let Some((initial, next)) = scope.carried(inst) {
        let bits = function.globals().bits(initial);
        let initial = bits.ok_or_else(|| reason_for(function, initial, NoCount::UnknownStart))?;
        return Ok((scalar, Source::Carried { initial, next }));
    }
    let (op, operands) = (function.op(inst), function.operands(inst));
    let is_scalar = |&operand: &Value| {
        function.globals().shape(function.ty(operand)).is_some_and(|(_, count)| count == 1)
    };
    if copied(function, inst).is_some() {
        Ok((scalar, Source::Computed(Op::CopyObject, Vec::new())))
    } else if follows_from_operands(function, inst)
        && function.literals(inst).is_empty()
        && (1..=MAX_OPERANDS).contains(&operands.len())
        && operands.iter().all(is_scalar)
        // Its exponent may be narrower than a scalar evaluation takes it to be.
        && op != Op::Ldexp
    {
        Ok((scalar, Source::Computed(op, Vec::new())))
    } else {
        Err(unknown())
    }
}

/// Why nothing follows from `value`, which is no constant.
fn reason_for(function: View<'_>, value: Value, otherwise: NoCount) -> NoCount {
    let globals = function.globals();
    match value.as_global() {
        Some(_) if globals.is_undef(value) => NoCount::Undefined,
        Some(_) if !globals.is_constant(value) => NoCount::SpecConstant,
        _ => otherwise,
    }
}
