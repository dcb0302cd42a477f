//! Which code runs each op, and the ops on memory.

use tepui_ir::eval::parallel::atomic_update;
use tepui_ir::eval::{Datum, EvalError};
use tepui_ir::{Def, Op, Props, Scalar, Type, TypeKind, Value};

use crate::fault::{Fault, Result};
use crate::host::Host;
use crate::pointer::{MAX_BYTES, PRIVATE, Pointer};
use crate::step::Step;

impl Step<'_, '_> {
    /// Runs an instruction that is neither a call, a barrier nor a terminator.
    pub(crate) fn execute(&mut self, host: &mut dyn Host) -> Result<()> {
        let def = self.def();
        self.check_accessed_pointers()?;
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
                self.map(|step, lane| step.access_chain(base, None, indices, lane))
            }
            (Op::PtrAccessChain | Op::InBoundsPtrAccessChain, &[base, shift, ref indices @ ..]) => {
                self.map(|step, lane| step.access_chain(base, Some(shift), indices, lane))
            }
            (Op::ArrayLength, &[block]) => self.map(|step, lane| step.array_length(block, lane)),
            (Op::PtrEqual | Op::PtrNotEqual, _) => {
                let op = if def.op == Op::PtrEqual { Op::IEqual } else { Op::INotEqual };
                self.map(|step, lane| {
                    step.compute_on_addresses(Def::new(op, def.ty, def.operands), lane)
                })
            }
            (Op::ConvertPtrToU | Op::Bitcast, &[from]) if self.is_pointer(from) => {
                self.map(|step, lane| step.compute_on_addresses(def, lane))
            }
            (Op::Modf | Op::Frexp, &[value, to]) => {
                self.map(|step, lane| step.split_float(value, to, lane))
            }
            (Op::ExpectKHR, &[value, _]) => self.map(|step, lane| step.value(value, lane).cloned()),
            (Op::AssumeTrueKHR, &[claim]) => self.for_each(|step, lane| {
                let holds = step.value(claim, lane)?.bits() == Some(1);
                holds.then_some(()).ok_or_else(|| Fault::undefined("the assumption does not hold"))
            }),
            (Op::Undef, _) => self.map(|step, _| step.undefined_result()),
            // Every write is seen at once, and nobody reads what is printed.
            (Op::MemoryBarrier | Op::DebugPrintf, _) => Ok(()),
            (op, &[target, _, _, ref rest @ ..]) if atomic_update(op).is_some() => {
                self.map(|step, lane| step.atomic(target, rest, lane))
            }
            (op, _) => {
                let props = self.globals().info(op).props();
                let has_meaning = op.builtin().is_some() || self.globals().meaning(op).is_some();
                let is_done = match props.contains(Props::CONVERGENT) {
                    true => self.fragment_op()? || self.image_op()? || self.subgroup_op()?,
                    false if props.contains(Props::SPECULATABLE) => {
                        has_meaning && self.pure_op()?
                    }
                    false => {
                        self.image_op()? || props.is_pure() && has_meaning && self.pure_op()?
                    }
                };
                if is_done { Ok(()) } else { self.ask_host(host) }
            }
        }
    }

    fn ask_host(&mut self, host: &mut dyn Host) -> Result<()> {
        if let Ok(undefined) = self.undefined_result() {
            self.map(|_, _| Ok(undefined.clone()))?;
        }
        if host.execute(self)? { Ok(()) } else { Err(self.unknown_op()) }
    }

    /// Makes room for a local variable on the stack.
    fn variable(&mut self, init: Option<&Value>, lane: u32) -> Result<Datum> {
        let shader = self.registers.shader;
        let (_, ty) = self.pointer_type(self.inst.into())?;
        let (size, invocation) = (shader.layouts.size(ty)?, self.local_index(lane));
        let stack = &mut self.memory.private[invocation as usize];
        let pointer = Pointer::new(PRIVATE, stack.len() as u32);
        if pointer.offset + size > MAX_BYTES / shader.invocations() {
            return Err(Fault::unsupported("the variables take too much memory"));
        }
        stack.resize((pointer.offset + size) as usize, None);
        if let Some(&init) = init {
            self.memory.store(shader, invocation, pointer, ty, self.registers.get(init, lane)?)?;
        }
        Ok(pointer.into())
    }

    /// `Modf` and `Frexp`, which give one half of their result through a pointer.
    fn split_float(&mut self, value: Value, to: Value, lane: u32) -> Result<Datum> {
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
        let pair = match self.registers.shader.float_modes.evaluate(
            &globals,
            Def::new(op, pair, &[value]),
            &operands,
        ) {
            Err(EvalError::UndefinedValue) => Datum::undefined(&globals, pair),
            result => result.ok(),
        };
        let halves = pair.and_then(|pair| pair.member(0).zip(pair.member(1)));
        let (result, stored) = halves.ok_or_else(|| self.unknown_op())?;
        self.store(to, lane, &stored).map(|()| result)
    }

    /// `rest` holds the operands after the scope and the first memory semantics.
    fn atomic(&mut self, target: Value, rest: &[Value], lane: u32) -> Result<Datum> {
        // Vulkan, Helper Invocations.
        if self.is_helper(lane) {
            return self.undefined_result();
        }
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
