//! Passes arguments to a dispatched callee, through variables.
//!
//! Pointers and handles cannot be stored. So a callee gets one copy for each way in which they are
//! derived from globals, and only the indices are passed. The caller's own variables are copied in
//! and out instead. That is exact: the callee has no other way to them, and one that is passed
//! twice is copied once.

use tepui_ir::{Builder, Def, Flags, Inst, Op, Props, Type, Value, View};

use crate::memory::can_rebuild;

/// How a call's arguments follow from what is passed: trees of [`Step`]s in prefix order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Shape(Vec<Step>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Step {
    /// A value that is the same throughout the dispatcher.
    Fixed(Value),
    /// What the input variable with this index holds.
    Content(usize, Type, Flags),
    /// The input variable with this index itself.
    Variable(usize),
    /// An instruction, whose operands follow.
    Derived { op: Op, ty: Type, flags: Flags, literals: Vec<u32>, operands: usize },
}

/// What one call passes, in the order of the callee's input variables.
pub(super) struct Arguments {
    inputs: Vec<Input>,
}

enum Input {
    Value(Value),
    Variable { pointer: Value, pointee: Type, is_written: bool },
}

impl Arguments {
    pub(super) fn of(function: View<'_>, call: Inst) -> (Shape, Self) {
        let summary = function.callee(call).and_then(|callee| function.globals().summary(callee));
        let (mut steps, mut this) = (Vec::new(), Self { inputs: Vec::new() });
        for (position, &argument) in function.operands(call)[1..].iter().enumerate() {
            let is_written = summary.is_none_or(|s| s.params[position].contains(Props::WRITES));
            let mut work = vec![(argument, true)];
            while let Some((value, is_whole)) = work.pop() {
                let (def, inst) = (function.def(value), value.as_inst());
                let flags =
                    inst.map_or(Flags::empty(), |inst| function.flags(inst) & Flags::NON_UNIFORM);
                let is_data = function.globals().is_data(def.ty);
                let pointee =
                    function.globals().pointee(def.ty).filter(|&ty| function.globals().is_data(ty));
                steps.push(match (inst, pointee) {
                    // A constant index may have to stay one.
                    (None, _) if !(is_data && is_whole) => Step::Fixed(value),
                    (Some(_), Some(pointee)) if def.op == Op::Variable => {
                        Step::Variable(this.variable(value, pointee, is_written))
                    }
                    _ if !is_data && (def.op.is_variable() || def.op == Op::FunctionParameter) => {
                        Step::Fixed(value)
                    }
                    (Some(inst), _) if can_rebuild(function, inst) => {
                        work.extend(def.operands.iter().rev().map(|&operand| (operand, false)));
                        let (literals, operands) = (def.literals.to_vec(), def.operands.len());
                        Step::Derived { op: def.op, ty: def.ty, flags, literals, operands }
                    }
                    _ => {
                        this.inputs.push(Input::Value(value));
                        Step::Content(this.inputs.len() - 1, def.ty, flags)
                    }
                });
            }
        }
        (Shape(steps), this)
    }

    /// The index of the input for a variable of the caller's.
    fn variable(&mut self, pointer: Value, pointee: Type, is_written: bool) -> usize {
        for (index, input) in self.inputs.iter_mut().enumerate() {
            if let Input::Variable { pointer: known, is_written: was_written, .. } = input
                && *known == pointer
            {
                *was_written |= is_written;
                return index;
            }
        }
        self.inputs.push(Input::Variable { pointer, pointee, is_written });
        self.inputs.len() - 1
    }

    /// Makes the input variables of a callee that is passed such arguments.
    pub(super) fn declare(&self, b: &mut Builder<'_>) -> Vec<Value> {
        let declare = |input: &Input| match *input {
            Input::Value(value) => b.variable(b.ty(value)),
            Input::Variable { pointee, .. } => b.variable(pointee),
        };
        self.inputs.iter().map(declare).collect()
    }

    pub(super) fn copy_in(&self, b: &mut Builder<'_>, variables: &[Value]) {
        for (input, &variable) in self.inputs.iter().zip(variables) {
            let value = match *input {
                Input::Value(value) => value,
                Input::Variable { pointer, .. } => b.load(pointer),
            };
            b.store(variable, value);
        }
    }

    pub(super) fn copy_out(&self, b: &mut Builder<'_>, variables: &[Value]) {
        for (input, &variable) in self.inputs.iter().zip(variables) {
            if let Input::Variable { pointer, is_written: true, .. } = *input {
                let value = b.load(variable);
                b.store(pointer, value);
            }
        }
    }
}

impl Shape {
    /// The arguments as the callee sees them, from its input `variables`.
    pub(super) fn rebuild(&self, b: &mut Builder<'_>, variables: &[Value]) -> Vec<Value> {
        let mut stack: Vec<Value> = Vec::new();
        for step in self.0.iter().rev() {
            let (value, flags) = match *step {
                Step::Fixed(value) => (value, Flags::empty()),
                Step::Variable(index) => (variables[index], Flags::empty()),
                Step::Content(index, _, flags) => (b.load(variables[index]), flags),
                Step::Derived { op, ty, flags, ref literals, operands } => {
                    let operands: Vec<Value> =
                        stack.drain(stack.len() - operands..).rev().collect();
                    (b.emit_def(Def::new(op, ty, &operands).with_literals(literals)), flags)
                }
            };
            if let Some(inst) = value.as_inst().filter(|_| flags != Flags::empty()) {
                b.set_flags(inst, flags);
            }
            stack.push(value);
        }
        stack.reverse();
        stack
    }
}
