//! What may run without the branch that guards it, at what price, and how a select then takes the
//! place of a phi.

use tepui_dataflow::Address;
use tepui_ir::spv::{SelectionControl, StorageClass};
use tepui_ir::{
    Block, Builder, Construct, Function, Inst, Op, Props, Scalar, Type, TypeKind, Value, View,
};

pub(super) fn has_hint(function: &Function, construct: Construct, hint: SelectionControl) -> bool {
    function.hints(construct)[0] & hint.0 != 0
}

/// The most that may run needlessly to spare the branch of `construct`, where `usual` is the most
/// for any other. None if it has to stay a branch.
pub(super) fn budget(function: &Function, construct: Construct, usual: usize) -> Option<usize> {
    // Once a specialization constant is known, whatever it does not select is dead.
    let is_free = has_hint(function, construct, SelectionControl::Flatten)
        || function.condition(construct).as_global().is_some();
    let budget = if is_free { usize::MAX } else { usual };
    (!has_hint(function, construct, SelectionControl::DontFlatten)).then_some(budget)
}

/// The instructions of `block` between its phis and its terminator, last first.
pub(super) fn body_of(function: &Function, block: Block) -> impl Iterator<Item = Inst> + '_ {
    let last = function.prev(function.terminator(block));
    std::iter::successors(last, |&inst| function.prev(inst))
        .take_while(|&inst| function.op(inst) != Op::Phi)
}

/// What is left of `budget` if all of `block` runs unconditionally. None if it must not, or if
/// that costs more.
pub(super) fn spend(function: View<'_>, block: Block, budget: usize) -> Option<usize> {
    body_of(&function, block).try_fold(budget, |left, inst| {
        left.checked_sub(cost(function, inst)).filter(|_| is_speculatable(function, inst))
    })
}

/// About how many vector operations `inst` takes.
fn cost(function: View<'_>, inst: Inst) -> usize {
    let columns = |&value: &Value| match function.globals().kind(function.ty(value)) {
        TypeKind::Matrix { count, .. } => count as usize,
        _ => 1,
    };
    match function.op(inst) {
        // These only name a place or a part.
        Op::AccessChain | Op::CompositeExtract | Op::CompositeConstruct | Op::VectorShuffle => 0,
        _ => function.operands(inst).iter().map(columns).product(),
    }
}

/// Whether `inst` is harmless wherever its operands are at hand.
pub(super) fn is_speculatable(function: View<'_>, inst: Inst) -> bool {
    let (props, globals) = (function.props(inst), function.globals());
    match (function.op(inst), function.operands(inst)) {
        (Op::Load, &[pointer]) => props.is_removable() && is_always_readable(function, pointer),
        (Op::UDiv | Op::UMod | Op::SDiv | Op::SRem | Op::SMod, &[_, divisor]) => {
            let all_ones = globals.shape(function.ty(divisor)).map(|(scalar, _)| scalar.mask());
            globals.splat_bits(divisor).is_some_and(|bits| bits != 0 && Some(bits) != all_ones)
        }
        _ => props.contains(Props::SPECULATABLE),
    }
}

/// Whether `pointer` is within a variable that is always there and that no other invocation
/// writes. A buffer is not: it may be unbound, or shorter than its type, where nothing reads it.
fn is_always_readable(function: View<'_>, pointer: Value) -> bool {
    use StorageClass as Class;
    let globals = function.globals();
    let Some(address) = Address::of(function, pointer) else { return false };
    let step = |ty: Type, &index: &Value| {
        // An array of inputs may be declared with more vertices than a primitive has.
        let is_short =
            address.class() == Class::Input && matches!(globals.kind(ty), TypeKind::Array { .. });
        let index = u32::try_from(globals.bits(index)?).ok()?;
        globals.member(ty, index).filter(|_| !is_short && Some(index) < globals.member_count(ty))
    };
    let path = address.path().zip(globals.pointee(function.ty(address.root())));
    matches!(address.class(), Class::Function | Class::Private | Class::PushConstant | Class::Input)
        && function.def(address.root()).op == Op::Variable
        && path.is_some_and(|(path, ty)| path.iter().try_fold(ty, step).is_some())
}

/// Whether [`Selector::select`] can choose between values of `ty`.
pub(super) fn can_select(function: View<'_>, ty: Type) -> bool {
    match function.globals().kind(ty) {
        TypeKind::Scalar(_) | TypeKind::Vector { .. } => function.globals().shape(ty).is_some(),
        TypeKind::Matrix { .. } | TypeKind::Struct { .. } | TypeKind::Pointer { .. } => {
            function.header().version >= (1, 4) && function.globals().is_data(ty)
        }
        _ => false,
    }
}

/// Builds selects on one condition.
pub(super) struct Selector {
    condition: Value,
    /// Before SPIR-V 1.4, vectors are selected by a vector of conditions.
    splats: Vec<(u32, Value)>,
}

impl Selector {
    pub(super) fn new(condition: Value) -> Self {
        Self { condition, splats: Vec::new() }
    }

    /// `yes` if the condition holds and `no` otherwise, with the flags of `phi`.
    pub(super) fn select(
        &mut self,
        b: &mut Builder<'_>,
        phi: Inst,
        [yes, no]: [Value; 2],
    ) -> Value {
        let (condition, ty) = (self.condition, b.ty(yes));
        let is_bool = ty == b.ty(condition);
        let truth = |value: Value, own: bool| match value == condition {
            true => Some(own),
            false => b.globals().bits(value).filter(|_| is_bool).map(|bits| bits != 0),
        };
        let value = match (truth(yes, true), truth(no, false)) {
            _ if yes == no => return yes,
            (Some(true), Some(false)) => return condition,
            (Some(false), Some(true)) => b.unary(Op::LogicalNot, condition),
            (Some(true), _) => b.binary(Op::LogicalOr, condition, no),
            (_, Some(false)) => b.binary(Op::LogicalAnd, condition, yes),
            _ => {
                let condition = self.condition_for(b, ty);
                b.select(condition, yes, no)
            }
        };
        value.as_inst().into_iter().for_each(|inst| b.copy_metadata(phi, inst));
        value
    }

    fn condition_for(&mut self, b: &mut Builder<'_>, ty: Type) -> Value {
        let count = match b.globals().kind(ty) {
            TypeKind::Vector { count, .. } if b.view().header().version < (1, 4) => count,
            _ => return self.condition,
        };
        if let Some(&(_, splat)) = self.splats.iter().find(|known| known.0 == count) {
            return splat;
        }
        let bool = b.globals_mut().scalar_type(Scalar::Bool);
        let ty = b.globals_mut().vector_type(bool, count);
        let splat = b.construct(ty, &vec![self.condition; count as usize]);
        self.splats.push((count, splat));
        splat
    }
}
