//! `accumulators`: keeps in a local variable what a loop reads and writes at one address.
//!
//! ```text
//! sums[lane] = 0                          sum = 0
//! loop { sums[lane] += x }        =>      loop { sum += x }
//!                                         sums[lane] = sum
//! ```
//!
//! The store before the loop moves to after it, so the memory is written on the same paths as before.
//! Nothing in between may touch that memory in another way, show it to another invocation, or leave
//! the function. `vars-to-ssa` does the rest.

use tepui_ir::{
    Construct, Def, Editor, Error, Exit, Function, Inst, Op, Props, Short, Type, Value, View,
};
use tepui_loops::Nesting;
use tepui_pass::{Context, FunctionPass};
use tepui_semantics::{Address, can_compute, communicates, is_plain, may_forward};

use super::paths;

/// How many instructions before a loop are searched for stores, and how large the loop may be.
const WINDOW: usize = 32;
const MAX_SIZE: usize = 256;

pub(crate) struct Accumulators;

impl FunctionPass for Accumulators {
    fn name(&self) -> &str {
        "accumulators"
    }

    fn applies(&self, function: &Function) -> bool {
        function.has_branches() && function.count(Op::Store) > 1
    }

    fn run(&self, function: &mut Editor<'_>, context: &mut Context<'_>) -> Result<(), Error> {
        let forest = context.get(Nesting, function.view());
        for construct in
            forest.loops().filter(|&it| forest.is_reachable(function.merge(it))).collect::<Vec<_>>()
        {
            let last = function.prev(function.terminator(function.head(construct)));
            let before = std::iter::successors(last, |&inst| function.prev(inst)).take(WINDOW);
            for store in
                before.filter(|&inst| function.op(inst) == Op::Store).collect::<Short<Inst>>()
            {
                if let Some(accesses) = accesses(function.view(), store, construct) {
                    localize(function, store, construct, &accesses);
                }
            }
        }
        Ok(())
    }
}

/// A load or a store, and the component that it picks if it is not to the whole.
type Access = (Inst, Option<Value>);

/// The accesses to what `store` writes, from there to the end of the loop `construct`, if they can all
/// go to a variable and the loop has a store among them.
fn accesses(function: View<'_>, store: Inst, construct: Construct) -> Option<Short<Access>> {
    let &[pointer, value] = function.operands(store) else { return None };
    let (globals, ty, address) =
        (function.globals(), function.ty(value), Address::of(function, pointer)?);
    let depth = address.path()?.len();
    let is_variable = depth == 0 && pointer.as_inst().is_some();
    if is_variable || globals.shape(ty).is_none() || !can_compute(function, ty) {
        return None;
    }
    let inside = function
        .regions(construct)
        .iter()
        .flat_map(|&region| function.function().blocks_in(region));
    let rest = std::iter::successors(Some(store), |&inst| function.next(inst));
    let (mut found, mut is_written) = (Short::new(), false);
    for (count, inst) in
        rest.chain(inside.flat_map(|block| function.function().insts(block))).enumerate()
    {
        let (op, block) = (function.op(inst), function.block_of(inst));
        let leaves = function.exit(block) == Exit::Return
            || function.stated_props(inst).contains(Props::MAY_TERMINATE);
        if count == MAX_SIZE || leaves || communicates(function, inst) {
            return None;
        }
        let own = matches!(op, Op::Load | Op::Store)
            .then(|| Address::of(function, function.operands(inst)[0]));
        if let Some(own) = own.flatten().filter(|own| address.holds(globals, own)) {
            let component = own.path()?.get(depth).copied();
            let is_bare = is_plain(function, inst) && function.literals(inst).is_empty();
            let may_pass =
                function.operands(inst).get(1).is_none_or(|&it| may_forward(function, it).is_ok());
            (is_bare
                && may_pass
                && component.is_none_or(|it| paths::literal_index(globals, ty, it).is_some()))
            .then_some(())?;
            is_written |= op == Op::Store && block != function.head(construct);
            found.push((inst, component));
        } else if address.may_be_read_by(function, inst)
            || address.may_be_written_by(function, inst)
        {
            return None;
        }
    }
    is_written.then_some(found)
}

fn localize(function: &mut Editor<'_>, store: Inst, construct: Construct, accesses: &[Access]) {
    let (pointer, ty) = (function.operands(store)[0], function.ty(function.operands(store)[1]));
    let variable = function.before(store).variable(ty);
    for &(access, component) in accesses {
        let place =
            component.map_or(variable, |index| function.before(access).access(variable, &[index]));
        function.set_operand(access, 0, place);
    }
    let after = function.start(function.merge(construct));
    let value = function.before(after).load(variable);
    let last = function.insert(after, Def::new(Op::Store, Type::VOID, &[pointer, value]));
    function.copy_metadata(store, last);
}
