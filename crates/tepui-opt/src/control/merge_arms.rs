//! `merge-arms`: does once, before or after a branch, what all its arms do.
//!
//! ```text
//! if c {                          x = load q
//!     x = load q                  if c { … } else { … }
//!     …; store p, a         =>    store p, phi(a, b)
//! } else {
//!     y = load q
//!     …; store p, b
//! }
//! ```
//!
//! What sinks may differ in one operand, which then goes through a phi. Convergent ops stay where
//! they are, and so does whatever has an index, into descriptors or push constants, that need only be
//! uniform within its arm.

use tepui_ir::eval::Datum;
use tepui_ir::spv::StorageClass;
use tepui_ir::{
    Block, Construct, ConstructKind, Def, Editor, Error, Flags, Function, Inst, Op, Props, Short,
    Type, TypeKind, Value, View,
};
use tepui_pass::{Context, FunctionPass};
use tepui_semantics::{FloatEnvironment, Floats, Obstacles, can_compute, may_forward, may_move};

use super::edges::{body_of, both};
use super::walk::inside_out;
use crate::Level;

/// How many instructions that have no twin are looked past.
const WINDOW: usize = 24;

pub(crate) struct MergeArms(pub(crate) Level);

impl FunctionPass for MergeArms {
    fn name(&self) -> &str {
        "merge-arms"
    }

    fn applies(&self, function: &Function) -> bool {
        function.has_branches()
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        let floats = FloatEnvironment::new();
        inside_out(function, |function, construct| {
            if function.kind(construct) == ConstructKind::If {
                hoist(function, construct);
            }
            let merge = function.merge(construct);
            if function.preds(merge).len() > 1 {
                let mut phis: Vec<Inst> = function.phis(merge).collect();
                let mut position = function.start(merge);
                let pays = |function: View<'_>, stores: &Short<Inst>| {
                    self.0 == Level::Size || are_dear(function, stores)
                };
                while let Some(stores) =
                    last_stores(function.view(), merge).filter(|it| pays(function.view(), it))
                {
                    let Some(sunk) = sink(function, &stores, position, &mut phis) else { break };
                    position = sunk;
                }
                while let Some(phi) = phis.pop() {
                    scale_by_one(function, &floats, phi);
                    if let Some(twins) = sole_inputs(function.view(), phi)
                        && let Some(sunk) = sink(function, &twins, position, &mut phis)
                    {
                        function.replace(phi, twins[0].into());
                        position = sunk;
                    }
                }
            }
        });
        Ok(())
    }
}

/// Whether one store is quicker than `stores`. It is not if an arm would copy a value that it could have
/// stored at once, nor for workgroup memory, which has no descriptor to share.
fn are_dear(function: View<'_>, stores: &[Inst]) -> bool {
    let is_fresh = |&store: &Inst| {
        function.operands(store)[1]
            .as_inst()
            .is_some_and(|it| function.block_of(it) == function.block_of(store))
    };
    let class = function.globals().storage_class(function.ty(function.operands(stores[0])[0]));
    class != Some(StorageClass::Workgroup)
        && (stores.iter().all(is_fresh) || !stores.iter().any(is_fresh))
}

/// Moves what both arms compute in their first blocks to before the if.
fn hoist(function: &mut Editor<'_>, construct: Construct) {
    let [ours, theirs] = both(function, construct).map(|arm| function.first_block(arm));
    let position = function.terminator(function.head(construct));
    let (mut next, mut passed, mut misses) = (function.first(ours), Obstacles::default(), 0);
    while let Some(after) = function.next(next).filter(|_| misses < WINDOW) {
        let (inst, view) = (std::mem::replace(&mut next, after), function.view());
        let twin = view.insts(theirs).take(WINDOW).find(|&other| {
            view.op(other) == view.op(inst)
                && view.operands(other) == view.operands(inst)
                && is_alike(view, inst, other)
        });
        let can_hoist = |&twin: &Inst| {
            let before = view.insts(theirs).take_while(|&other| other != twin);
            let passed = before.fold(passed, |all, other| all.with(view, other));
            may_move(view, inst).and_then(|()| passed.let_pass(view, inst)).is_ok()
        };
        // A test costs least beside its branch.
        let is_test = || view.only_use(inst).is_some_and(|used| view.op(used.user) == Op::Exit);
        match twin.filter(can_hoist).filter(|_| !is_test()) {
            Some(twin) => {
                function.speculate(inst, position);
                function.replace(twin, inst.into());
            }
            None => (passed, misses) = (passed.with(view, inst), misses + 1),
        }
    }
}

/// Whether `a` and `b` are the same but for their operands and names.
fn is_alike(function: View<'_>, a: Inst, b: Inst) -> bool {
    let key = |inst: Inst| {
        let (def, list) = (function.def(inst), function.annotations(inst));
        let decorations = function.globals().is_decorated(list).then_some(list);
        (def.op, def.ty, def.operands.len(), def.literals, function.flags(inst), decorations)
    };
    key(a) == key(b)
}

/// The store that is the last access of memory on each edge to `merge`, if all have one.
fn last_stores(function: View<'_>, merge: Block) -> Option<Short<Inst>> {
    let last_store = |&pred: &Block| {
        let mut tail = body_of(&function, pred).take(WINDOW);
        let last = tail.find(|&inst| !Obstacles::default().with(function, inst).is_empty())?;
        (function.op(last) == Op::Store && may_move(function, last).is_ok()).then_some(last)
    };
    function.preds(merge).iter().map(last_store).collect()
}

/// Makes a `phi` of a vector and a multiple of it one of two multiples, so that only their factors differ.
fn scale_by_one(function: &mut Editor<'_>, floats: &FloatEnvironment, phi: Inst) -> Option<()> {
    let &[a, b] = function.operands(phi) else { return None };
    let (edge, product) =
        [(0, a, b), (1, b, a)].into_iter().find_map(|(edge, vector, other)| {
            let product = other.as_inst().filter(|&it| function.op(it) == Op::VectorTimesScalar)?;
            (function.operands(product)[0] == vector && function.only_use(product).is_some())
                .then_some((edge, product))
        })?;
    (floats.at(function.view(), product) == Floats::Fast).then_some(())?;
    let ty = function.ty(function.operands(product)[1]);
    let one = Datum::float(function.globals().shape(ty)?.0, 1.0)
        .to_constant(function.globals_mut(), ty)?;
    let end = function.terminator(function.preds(function.block_of(phi))[edge]);
    let same = function.duplicate(product, end);
    function.set_operand(same, 1, one);
    function.set_operand(phi, edge, same.into());
    Some(())
}

/// The operands of `phi`, if each is plain arithmetic that nothing else uses. Addresses and
/// declared ops are not: some of their operands may have to be constants.
fn sole_inputs(function: View<'_>, phi: Inst) -> Option<Short<Inst>> {
    let is_plain = |&inst: &Inst| {
        function.only_use(inst).is_some()
            && function.stated_props(inst) & (Props::SPECULATABLE | Props::ADDRESS)
                == Props::SPECULATABLE
            && function.op(inst).builtin().is_some()
            && function.globals().is_data(function.ty(inst))
    };
    function.operands(phi).iter().map(|value| value.as_inst().filter(is_plain)).collect()
}

/// Replaces `twins`, one for each edge to the block of `position`, with the first of them there.
/// Gives the first instruction that it put there, and adds any new phi to `phis`.
fn sink(
    function: &mut Editor<'_>,
    twins: &[Inst],
    position: Inst,
    phis: &mut Vec<Inst>,
) -> Option<Inst> {
    let (view, kept) = (function.view(), twins[0]);
    if !twins.iter().all(|&twin| is_alike(view, kept, twin)) {
        return None;
    }
    let column = |index: usize| twins.iter().map(move |&twin| view.operands(twin)[index]);
    let (mut varying, mut address) = (None, None);
    for (index, &ours) in view.operands(kept).iter().enumerate() {
        if column(index).all(|theirs| theirs == ours) {
            continue;
        }
        let is_store = view.op(kept) == Op::Store;
        if is_store && index == 0 && column(0).all(|theirs| is_same_address(view, ours, theirs)) {
            address = ours.as_inst();
        } else if varying.replace(index).is_some()
            || is_store && index != 1
            || !can_join(view, view.ty(ours))
            || column(index).any(|theirs| {
                view.ty(theirs) != view.ty(ours) || may_forward(view, theirs).is_err()
            })
        {
            return None;
        }
    }
    if let Some(index) = varying {
        let operands: Short<Value> = column(index).collect();
        let flags = operands.iter().filter_map(|value| value.as_inst()).map(|i| view.flags(i));
        let flags = flags.fold(Flags::empty(), Flags::union) & Flags::NON_UNIFORM;
        let (ty, mut operands) = (view.ty(operands[0]), operands.into_iter());
        let merge = function.block_of(position);
        let phi = function.add_phi(merge, ty, |_| operands.next().expect("one for each"));
        function.set_flags(phi, flags);
        function.set_operand(kept, index, phi.into());
        phis.push(phi);
    }
    function.speculate(kept, position);
    twins[1..].iter().for_each(|&twin| function.replace(twin, kept.into()));
    let Some(address) = address else { return Some(kept) };
    let copy = function.duplicate(address, kept);
    function.drop_promises(copy);
    function.set_operand(kept, 0, copy.into());
    Some(copy)
}

fn is_same_address(function: View<'_>, a: Value, b: Value) -> bool {
    let key = |value: Value| -> Option<(Def<'_>, Flags)> {
        let chain = value.as_inst().filter(|&inst| function.op(inst) == Op::AccessChain)?;
        Some((function.def(chain), function.flags(chain)))
    };
    key(a).is_some() && key(a) == key(b)
}

/// Whether a new phi of `ty` is valid, and no copy of an aggregate.
fn can_join(function: View<'_>, ty: Type) -> bool {
    let globals = function.globals();
    let ty = if let TypeKind::Matrix { column, .. } = globals.kind(ty) { column } else { ty };
    globals.shape(ty).is_some() && can_compute(function, ty)
}
