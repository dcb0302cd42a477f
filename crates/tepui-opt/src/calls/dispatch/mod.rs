//! Makes a function call-free by giving each function that it reaches one place in a state machine.
//!
//! ```text
//! fn g() { work }               loop { switch state {
//! fn f() { g(); more; g() }         1: back = 3; state = 2
//!                           =>      2: work; state = back
//!                                   3: more; back = 4; state = 2
//!                                   4: state = 0
//!                                   default: break
//!                               } }
//! ```
//!
//! There is no recursion, so one variable for each callee says where to go back to. Invocations
//! that come from different calls meet in a state, so the code must have no convergent op.

use tepui_ir::Renames;
mod arguments;
mod spill;
mod states;

use arguments::{Arguments, Shape};
use rustc_hash::FxHashMap;
use tepui_ir::spv::LoopControl;
use tepui_ir::{
    Construct, Editor, Error, Exit, Func, Global, Inst, Location, Module, Region, Type, Value, View,
};
use tepui_pass::Context;
use tepui_semantics::{can_merge, may_share_calls};

use super::budget::Budget;
use super::single_exit::make_single_exit;
use super::splice::{Body, prologue};

/// The most cases that SPIR-V allows a switch.
const MAX_STATES: u32 = 16383;

/// The state that leaves the dispatcher.
const DONE: u32 = 0;

/// Whether the code of `function`, whose summary is known, can stand in a dispatcher.
pub(super) fn can_dispatch(function: View<'_>) -> bool {
    let summary = function.globals().summary(function.func());
    summary.is_some_and(|summary| may_share_calls(function, summary.props))
        && (function.returns() == Type::VOID || can_merge(function, function.returns()))
}

/// Takes all that `host` calls, directly or not, into it.
pub(super) fn dispatch(
    module: &mut Module,
    host: Func,
    budget: &Budget,
    context: &mut Context<'_>,
) -> Result<(), Error> {
    let view = module.view(host);
    let message = "calls beyond the inlining budget became a dispatcher";
    context.remark(view, view.first(view.entry()), message);

    let mut dispatcher = Dispatcher::around_body(&mut module.edit(host));
    let mut placed = 0;
    while let Some(instance) = dispatcher.instances.get(placed).cloned() {
        let body = Body::new(&mut module.edit(instance.func));
        budget.check(module.view(host), module.view(host).size() + body.size())?;
        dispatcher.place(&mut module.edit(host), &instance, &body);
        placed += 1;
    }
    let mut function = module.edit(host);
    if dispatcher.states > MAX_STATES {
        return Err(Error::new(format!(
            "function `{}` would grow to {} instructions in {} states without calls, and a SPIR-V \
             switch has at most {MAX_STATES} cases",
            function.view().name(),
            function.size(),
            dispatcher.states
        )));
    }
    let default = function.first_block(dispatcher.scratch);
    function.set_exit(default, Exit::Break(dispatcher.repeat), None, |_| None);
    spill::spill_shared_values(&mut function, dispatcher.switch);
    spill::keep_in_memory(&mut function, dispatcher.states as usize);
    Ok(())
}

/// A callee, for the calls whose arguments have one [`Shape`].
#[derive(Clone)]
struct Instance {
    func: Func,
    global: Global,
    shape: Shape,
    location: Location,
    entry: u32,
    /// The variables for its arguments, its result and the state to go back to.
    inputs: Vec<Value>,
    result: Option<Value>,
    back: Value,
}

struct Dispatcher {
    repeat: Construct,
    switch: Construct,
    /// The default case, where a function's code stands until it is cut into states.
    scratch: Region,
    /// The variable that holds the next state.
    state: Value,
    states: u32,
    instances: Vec<Instance>,
    known: FxHashMap<(Func, Shape), usize>,
}

impl Dispatcher {
    /// Builds the loop and the switch in `function`, and makes states of its own code.
    fn around_body(function: &mut Editor<'_>) -> Self {
        make_single_exit(function);
        let end = function.terminator(function.last_block(function.body()));
        let prologue = prologue(function);
        let repeat = function.insert_loop(end);
        function.set_hints(repeat, &[LoopControl::DontUnroll.0]);
        let (head, header) =
            (function.head(repeat), function.first_block(function.regions(repeat)[0]));
        let (first, done) =
            (function.globals_mut().u32(DONE + 1), function.globals_mut().u32(DONE));
        let switch = function.insert_switch(function.terminator(header), first);
        let scratch = function.regions(switch)[0];
        let scratch_end = function.terminator(function.first_block(scratch));
        function.move_range(
            function.start(function.entry()),
            function.terminator(head),
            scratch_end,
        );
        let start = function.terminator(function.entry());
        prologue.into_iter().for_each(|inst| function.move_before(inst, start));

        let mut b = function.before(start);
        let state = b.variable(b.ty(first));
        b.store(state, first);
        b.go_to(b.terminator(b.head(switch)));
        let (selector, position) = (b.load(state), b.position());
        b.set_operand(position, 0, selector);
        b.go_to(scratch_end);
        b.store(state, done);
        if let Some(&value) = b.operands(end).first() {
            let result = b.variable(b.ty(value));
            b.store(result, value);
            b.go_to(end);
            let value = b.load(result);
            b.set_operand(end, 0, value);
        }
        let (instances, known) = Default::default();
        let mut this = Self { repeat, switch, scratch, state, states: DONE, instances, known };
        let entry = this.new_state();
        this.cut_into_states(function, entry);
        this
    }

    fn new_state(&mut self) -> u32 {
        self.states += 1;
        self.states
    }

    /// Makes states of the code of `instance`.
    fn place(&mut self, function: &mut Editor<'_>, instance: &Instance, body: &Body) {
        let end = function.terminator(function.first_block(self.scratch));
        function.set_location(end, instance.location);
        let mut b = function.before(end);
        let arguments = instance.shape.rebuild(&mut b, &instance.inputs);
        let call = b.call(instance.global, &arguments);
        if let Some(result) = instance.result {
            b.store(result, call);
        }
        let back = b.load(instance.back);
        b.store(self.state, back);
        body.splice(
            function,
            call.as_inst().expect("a call is an instruction"),
            &mut Renames::new(),
        );
        self.cut_into_states(function, instance.entry);
    }

    /// Surrounds `call` with the code that leaves for its callee and the code that comes back, in
    /// state `resume`. The call itself is left unused.
    fn link(&mut self, function: &mut Editor<'_>, call: Inst, resume: u32) {
        let func = function.view().callee(call).expect("a call has a callee");
        let (shape, arguments) = Arguments::of(function.view(), call);
        let count = self.instances.len();
        let index = *self.known.entry((func, shape.clone())).or_insert(count);
        let after = function.next(call).expect("a block has a terminator");
        let mut b = function.before(call);
        if index == count {
            let (global, ty) =
                (b.operands(call)[0].as_global().expect("a callee is global"), b.ty(call));
            let inputs = arguments.declare(&mut b);
            let result = (ty != Type::VOID).then(|| b.variable(ty));
            let number = b.u32(DONE);
            let (back, location, entry) =
                (b.variable(b.ty(number)), b.location(call), self.new_state());
            self.instances.push(Instance {
                func,
                global,
                shape,
                location,
                entry,
                inputs,
                result,
                back,
            });
        }
        let instance = &self.instances[index];
        arguments.copy_in(&mut b, &instance.inputs);
        let (resume, entry) = (b.u32(resume), b.u32(instance.entry));
        b.store(instance.back, resume);
        b.store(self.state, entry);

        b.go_to(after);
        arguments.copy_out(&mut b, &instance.inputs);
        if let Some(result) = instance.result {
            let value = b.load(result);
            b.copy_metadata(call, value.as_inst().expect("a load is an instruction"));
            b.replace_uses(call, value);
        }
    }
}
