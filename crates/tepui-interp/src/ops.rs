//! The ops that each invocation runs by itself.

use smallvec::SmallVec;
use tepui_ir::eval::parallel::atomic_update;
use tepui_ir::eval::{self, Datum, EvalError};
use tepui_ir::{Def, Op, Props, Scalar, Type, TypeKind, Value};

use crate::fault::{Fault, Result};
use crate::layout::unfit_type;
use crate::memory::{MAX_BYTES, OWN, Pointer};
use crate::{Host, Step};

impl Step<'_, '_> {
    /// Runs an instruction that is neither a call, a barrier nor a terminator.
    pub(crate) fn execute(&mut self, host: &mut dyn Host) -> Result<()> {
        let def = self.def();
        match (def.op, def.operands) {
            (Op::Variable, init) => self.map(|step, lane| step.variable(init.first(), lane)),
            (Op::Load | Op::AtomicLoad, &[from, ..]) => {
                self.map(|step, lane| step.load(from, lane))
            }
            (Op::Store, &[to, value, ..]) | (Op::AtomicStore, &[to, _, _, value]) => {
                self.for_each(|step, lane| step.store(to, lane, &step.value(value, lane)?.clone()))
            }
            (Op::CopyMemory, &[to, from, ..]) => self.for_each(|step, lane| {
                let value = step.load(from, lane)?;
                step.store(to, lane, &value)
            }),
            (Op::AccessChain | Op::InBoundsAccessChain, &[base, ref indices @ ..]) => {
                self.map(|step, lane| step.access(base, None, indices, lane))
            }
            (Op::PtrAccessChain | Op::InBoundsPtrAccessChain, &[base, shift, ref indices @ ..]) => {
                self.map(|step, lane| step.access(base, Some(shift), indices, lane))
            }
            (Op::ArrayLength, &[block]) => self.map(|step, lane| step.array_length(block, lane)),
            (Op::PtrEqual | Op::PtrNotEqual, _) => {
                let op = if def.op == Op::PtrEqual { Op::IEqual } else { Op::INotEqual };
                self.map(|step, lane| step.compute(Def::new(op, def.ty, def.operands), lane))
            }
            (Op::Modf | Op::Frexp, &[value, to]) => {
                self.map(|step, lane| step.split(value, to, lane))
            }
            (Op::ExpectKHR, &[value, _]) => self.map(|step, lane| step.value(value, lane).cloned()),
            (Op::AssumeTrueKHR, &[claim]) => self.for_each(|step, lane| {
                let holds = step.value(claim, lane)?.bits() == Some(1);
                holds.then_some(()).ok_or_else(|| Fault::undefined("the assumption does not hold"))
            }),
            (Op::Undef, _) => self.map(|step, _| step.undefined_result()),
            // Every write is seen at once.
            (Op::MemoryBarrier, _) => Ok(()),
            (op, &[target, _, _, ref rest @ ..]) if atomic_update(op).is_some() => {
                self.map(|step, lane| step.atomic(target, rest, lane))
            }
            (op, _) => {
                let props = self.globals().info(op).props();
                let has_meaning = op.builtin().is_some() || self.globals().meaning(op).is_some();
                let is_done = match props.contains(Props::CONVERGENT) {
                    true => self.subgroup_op()?,
                    false => props.is_pure() && has_meaning && self.pure_op()?,
                };
                if is_done { Ok(()) } else { self.ask(host) }
            }
        }
    }

    fn ask(&mut self, host: &mut dyn Host) -> Result<()> {
        if let Ok(undefined) = self.undefined_result() {
            self.map(|_, _| Ok(undefined.clone()))?;
        }
        if host.execute(self)? { Ok(()) } else { Err(self.unknown_op()) }
    }

    /// Says whether the op has a model.
    fn pure_op(&mut self) -> Result<bool> {
        let def = self.def();
        if def.op == Op::CompositeInsert {
            self.memory.spend(self.registers.shader.layouts.size(def.ty)? / 16)?;
        }
        match self.map(|step, lane| step.compute(def, lane)) {
            Err(fault) if fault.kind() == crate::FaultKind::Unsupported => Ok(false),
            result => result.map(|()| true),
        }
    }

    fn compute(&self, def: Def<'_>, lane: u32) -> Result<Datum> {
        let mut operands: SmallVec<[Datum; 4]> = SmallVec::new();
        for &operand in def.operands {
            operands.push(self.value(operand, lane)?.clone());
        }
        self.evaluate(def, &mut operands)
    }

    /// As [`eval::evaluate`], with undefined results as values.
    pub(crate) fn evaluate(&self, def: Def<'_>, operands: &mut [Datum]) -> Result<Datum> {
        if let [left, right] = operands {
            absorb(def.op, left, right);
            absorb(def.op, right, left);
        }
        match eval::evaluate(self.globals(), def, operands) {
            Ok(result) => Ok(result),
            Err(EvalError::UndefinedValue) => self.registers.shader.undefined(def.ty),
            Err(EvalError::UndefinedBehavior) => {
                let operands: Vec<String> = operands.iter().map(describe).collect();
                Err(Fault::undefined(format!("the operands are {}", operands.join(" and "))))
            }
            Err(_) => Err(self.unknown_op()),
        }
    }

    /// Makes room for a local variable on the stack.
    fn variable(&mut self, init: Option<&Value>, lane: u32) -> Result<Datum> {
        let shader = self.registers.shader;
        let (_, ty) = self.pointer_type(self.inst.into())?;
        let (size, who) = (shader.layouts.size(ty)?, self.local_index(lane));
        self.memory.spend(size / 256)?;
        let stack = &mut self.memory.own[who as usize];
        let pointer = Pointer::new(OWN, stack.len() as u32);
        if pointer.offset + size > MAX_BYTES / shader.invocations() {
            return Err(Fault::unsupported("the variables take too much memory"));
        }
        stack.resize((pointer.offset + size) as usize, None);
        if let Some(&init) = init {
            self.memory.store(shader, who, pointer, ty, self.registers.get(init, lane)?)?;
        }
        Ok(pointer.into())
    }

    /// An index that is undefined or out of bounds only gives an undefined pointer.
    fn access(
        &self,
        base: Value,
        shift: Option<Value>,
        indices: &[Value],
        lane: u32,
    ) -> Result<Datum> {
        let (globals, layouts) = (self.globals(), &self.registers.shader.layouts);
        let number = |value: Value| -> Result<Option<i64>> {
            let datum = self.value(value, lane)?;
            Ok(datum.shape().zip(datum.bits()).map(|((scalar, _), bits)| scalar.sign_extend(bits)))
        };
        let (class, mut ty) = self.pointer_type(base)?;
        let mut pointer = self.value(base, lane)?.bits().map(Pointer::from_bits);
        if let (Some(shift), Some(start)) = (shift, pointer) {
            let stride = match start.is_packed() {
                true => layouts.size(ty)?,
                false => layouts.stride(self.function().ty(base))?,
            };
            pointer =
                number(shift)?.and_then(|count| start.moved(count.checked_mul(stride.into())?));
        }
        for &index in indices {
            let index = number(index)?.and_then(|index| u32::try_from(index).ok());
            let index =
                index.filter(|&index| globals.member_count(ty).is_none_or(|len| index < len));
            let Some((whole, index)) = pointer.zip(index) else { return Ok(Pointer::undefined()) };
            let part = globals.member(ty, index).ok_or_else(unfit_type)?;
            let is_bound = class != tepui_ir::spv::StorageClass::PhysicalStorageBuffer;
            pointer = match self.memory.buffer(whole) {
                Some((first, _))
                    if is_bound && layouts.is_block(part) && layouts.stride(ty).is_err() =>
                {
                    let element = first.with_element(index);
                    let found =
                        self.memory.buffers.binary_search_by_key(&element, |buffer| buffer.0);
                    found.ok().map(|at| Pointer::new(at as u16 + crate::memory::FIRST_BUFFER, 0))
                }
                _ => layouts.part(globals, whole, ty, index)?,
            };
            ty = part;
        }
        Ok(pointer.map_or_else(Pointer::undefined, Datum::from))
    }

    fn array_length(&self, block: Value, lane: u32) -> Result<Datum> {
        let (globals, layouts, def) = (self.globals(), &self.registers.shader.layouts, self.def());
        let ((at, ty), member) = (self.target(block, lane)?, def.literals[0]);
        let stride = layouts.stride(globals.member(ty, member).ok_or_else(unfit_type)?)?;
        let start = layouts.part(globals, at, ty, member)?;
        let ((start, (_, bytes)), (scalar, _)) =
            start.zip(self.memory.buffer(at)).zip(globals.shape(def.ty)).ok_or_else(unfit_type)?;
        let room = (bytes.len() as u64).saturating_sub(start.offset.into());
        Ok(Datum::scalar(scalar, room.checked_div(stride.into()).ok_or_else(unfit_type)?))
    }

    /// `Modf` and `Frexp`, which give one half of their result through a pointer.
    fn split(&mut self, value: Value, to: Value, lane: u32) -> Result<Datum> {
        let (def, (_, other)) = (self.def(), self.pointer_type(to)?);
        let op = if def.op == Op::Modf { Op::ModfStruct } else { Op::FrexpStruct };
        // The module may have no type for the pair. These ops are rare enough to make one afresh.
        let mut globals = tepui_ir::Module::default().globals().clone();
        let halves = [def.ty, other].map(|ty| {
            let (scalar, count) = self.globals().shape(ty).unwrap_or((Scalar::Bool, 1));
            let element = globals.scalar_type(scalar);
            globals.vector_type(element, count)
        });
        let pair: Type = globals.struct_type(&halves);
        let operands = [self.value(value, lane)?.clone()];
        let pair = match eval::evaluate(&globals, Def::new(op, pair, &[value]), &operands) {
            Err(EvalError::UndefinedValue) => Datum::undefined(&globals, pair),
            result => result.ok(),
        };
        let halves = pair.and_then(|pair| pair.member(0).zip(pair.member(1)));
        let (result, stored) = halves.ok_or_else(|| self.unknown_op())?;
        self.store(to, lane, &stored).map(|()| result)
    }

    /// `rest` holds the operands after the scope and the first memory semantics.
    fn atomic(&mut self, target: Value, rest: &[Value], lane: u32) -> Result<Datum> {
        let (def, old) = (self.def(), self.load(target, lane)?);
        let TypeKind::Scalar(scalar) = self.globals().kind(def.ty) else {
            return Err(self.unknown_op());
        };
        let new = match (atomic_update(def.op), rest) {
            (Some(Op::CopyObject), &[value]) => self.value(value, lane)?.clone(),
            (Some(Op::Select), &[_, value, expected]) => {
                match old.bits().zip(self.value(expected, lane)?.bits()) {
                    Some((old, expected)) if old == expected => self.value(value, lane)?.clone(),
                    Some(_) => old.clone(),
                    None => self.undefined_result()?,
                }
            }
            (Some(op), _) => {
                let operand = match rest.first() {
                    Some(&value) => self.value(value, lane)?.clone(),
                    None => Datum::scalar(scalar, 1),
                };
                self.evaluate(Def::new(op, def.ty, &[]), &mut [old.clone(), operand])?
            }
            (None, _) => return Err(self.unknown_op()),
        };
        self.store(target, lane, &new).map(|()| old)
    }
}

/// Defines the components of `other` that do not matter next to those of `decisive`, as in
/// `false && other`.
fn absorb(op: Op, decisive: &Datum, other: &mut Datum) {
    let absorbing = match op {
        Op::LogicalAnd | Op::BitwiseAnd | Op::IMul => 0,
        Op::LogicalOr | Op::BitwiseOr => u64::MAX,
        _ => return,
    };
    if let Some((scalar, _)) = other.shape().filter(|_| !other.is_defined()) {
        let fill = |(own, theirs): (Option<u64>, Option<u64>)| {
            own.or(theirs.filter(|&bits| bits == absorbing & scalar.mask()))
        };
        let filled = other.components().zip(decisive.components()).map(fill);
        *other = Datum::from_components(scalar, filled).unwrap_or_else(|| other.clone());
    }
}

fn describe(datum: &Datum) -> String {
    let component = |bits: Option<u64>| match (bits, datum.shape()) {
        (Some(bits), Some((scalar, _))) => match (scalar, Datum::scalar(scalar, bits).to_f64()) {
            (_, Some(float)) => format!("{float:?}"),
            (Scalar::Int { signed: true, .. }, _) => scalar.sign_extend(bits).to_string(),
            _ => bits.to_string(),
        },
        _ => "undefined".to_owned(),
    };
    let components = datum.components().map(component).collect::<Vec<_>>().join(", ");
    if datum.member_count() == 0 { components } else { format!("({components})") }
}
