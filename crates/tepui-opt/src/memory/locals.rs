//! What a function does with its local variables, and edits that the memory passes share.

use smallvec::SmallVec;
use tepui_dataflow::Address;
use tepui_ir::spv::{Decoration, MemoryAccess, StorageClass};
use tepui_ir::{
    Annotation, Def, Editor, Flags, Globals, Inst, Op, Props, Type, TypeKind, Use, Value, View,
};

pub(super) type Short<T> = SmallVec<[T; 4]>;

/// The local variables of `function`.
pub(super) fn variables(function: View<'_>) -> SmallVec<[Inst; 16]> {
    let mut variables = SmallVec::new();
    for inst in function.insts_with_debug(function.entry()) {
        if function.op(inst) == Op::Variable {
            variables.push(inst);
        }
    }
    variables
}

/// Whether memory of `class` is read-only whatever is said of it.
pub(super) fn is_read_only(class: StorageClass) -> bool {
    matches!(
        class,
        StorageClass::Input | StorageClass::UniformConstant | StorageClass::PushConstant
    )
}

/// The type of what `pointer`, which is typed, points to.
pub(super) fn pointee(function: View<'_>, pointer: impl Into<Value>) -> Type {
    function.globals().pointee(function.ty(pointer)).unwrap_or(Type::VOID)
}

/// What an instruction does with a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// It gives the same pointer, or one to a part: the operands after the first are indices.
    Chain,
    /// A load, the source of a copy, or the image of a texel pointer.
    Read,
    /// The target of a store or a copy.
    Write,
    /// Anything else, volatile accesses too.
    Escape,
}

impl Role {
    pub(super) fn of(function: View<'_>, Use { user, index }: Use) -> Self {
        let role = match (function.op(user), index) {
            (Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject, 0) => return Self::Chain,
            (Op::ImageTexelPointer, 0) => return Self::Read,
            (Op::Load, 0) | (Op::CopyMemory, 1) => Self::Read,
            (Op::Store | Op::CopyMemory, 0) => Self::Write,
            _ => return Self::Escape,
        };
        if is_plain(function, user) { role } else { Self::Escape }
    }
}

/// Whether a load, store or copy does nothing but move data: it is not volatile, and takes no
/// part in ordering the accesses of different invocations.
pub(super) fn is_plain(function: View<'_>, access: Inst) -> bool {
    let harmless = MemoryAccess::Aligned.0 | MemoryAccess::Nontemporal.0;
    let (first, second) = memory_operands(function.literals(access));
    [first, second].iter().all(|words| words.first().is_none_or(|mask| mask & !harmless == 0))
        && !function.props(access).contains(Props::EFFECT)
}

/// The literals of a copy's target and of its source.
fn memory_operands(literals: &[u32]) -> (&[u32], &[u32]) {
    let is_aligned = literals.first().is_some_and(|mask| mask & MemoryAccess::Aligned.0 != 0);
    match literals.split_at_checked(1 + usize::from(is_aligned)) {
        Some((target, source)) if !source.is_empty() => (target, source),
        _ => (literals, literals),
    }
}

/// Turns a [plain](is_plain) `CopyMemory` of a `ty` into a store, and gives the load that feeds it.
pub(super) fn expand_copy(function: &mut Editor<'_>, copy: Inst, ty: Type) -> Inst {
    let (target, source) = (function.operands(copy)[0], function.operands(copy)[1]);
    let literals = Short::from_slice(function.literals(copy));
    let (stored, loaded) = memory_operands(&literals);
    let load = function.insert(copy, Def::new(Op::Load, ty, &[source]).with_literals(loaded));
    let operands = [target, load.into()];
    function.rewrite(copy, Def::new(Op::Store, Type::VOID, &operands).with_literals(stored));
    load
}

/// `index` as a literal, if it is a constant that is known to lie within `composite`.
pub(super) fn literal_index(globals: &Globals, composite: Type, index: Value) -> Option<u32> {
    let index = u32::try_from(globals.bits(index)?).ok()?;
    (index < globals.member_count(composite)?).then_some(index)
}

/// The longest run of `indices` into a `ty` that can be literals, and the type that it leads to.
pub(super) fn literal_path(
    globals: &Globals,
    mut ty: Type,
    indices: &[Value],
) -> (Short<u32>, Type) {
    let step = |&index: &Value| {
        let index = literal_index(globals, ty, index)?;
        ty = globals.member(ty, index)?;
        Some(index)
    };
    (indices.iter().map_while(step).collect(), ty)
}

/// The way from its root to what `pointer` points to, if all of it can be literals.
pub(super) fn constant_path(function: View<'_>, pointer: Value) -> Option<Short<u32>> {
    let address = Address::of(function, pointer)?;
    let (ty, indices) = (pointee(function, address.root()), address.path()?);
    let (path, _) = literal_path(function.globals(), ty, indices);
    (path.len() == indices.len()).then_some(path)
}

/// Whether the memory at `outer` is certain to hold that at `inner`. This is the cheap half of
/// [`Address::overlap`].
pub(super) fn holds(globals: &Globals, outer: &Address, inner: &Address) -> bool {
    let is_same = |(&a, &b): (&Value, &Value)| {
        a == b || globals.bits(a).is_some_and(|a| globals.bits(b) == Some(a))
    };
    outer.root() == inner.root()
        && outer.path().zip(inner.path()).is_some_and(|(outer, inner)| {
            outer.len() <= inner.len() && outer.iter().zip(inner).all(is_same)
        })
}

/// The part of `composite` at `path`, worked out before `position` unless it is at hand.
pub(super) fn extract(
    function: &mut Editor<'_>,
    position: Inst,
    mut composite: Value,
    mut path: &[u32],
) -> Value {
    while let [index, rest @ ..] = path {
        let def = function.def(composite);
        let has_all = function.globals().member_count(def.ty) == Some(def.operands.len() as u32);
        let member = match def.op {
            Op::CompositeConstruct if has_all => Some(def.operands[*index as usize]),
            _ => function.globals_mut().constant_member(composite, *index),
        };
        match member {
            Some(member) => (composite, path) = (member, rest),
            None => return function.before(position).extract(composite, path),
        }
    }
    composite
}

/// Replaces `load` with the part of `whole` at `path`, and gives that. A `NonUniform` mark moves to
/// the value, where it is harmless to other users.
pub(super) fn replace_with_part(
    function: &mut Editor<'_>,
    load: Inst,
    whole: Value,
    path: &[u32],
) -> Value {
    let known = function.inst_bound();
    let value = extract(function, load, whole, path);
    if let Some(inst) = value.as_inst() {
        let flags = match function.inst_bound() > known {
            true => function.flags(load),
            false => function.flags(inst) | (function.flags(load) & Flags::NON_UNIFORM),
        };
        function.set_flags(inst, flags);
    }
    function.replace(load, value);
    value
}

/// Whether a `ty` is made of at most `limit` parts, nested ones included. Vectors and matrices
/// count as one.
pub(super) fn is_small(globals: &Globals, ty: Type, mut limit: u32) -> bool {
    let mut open: Short<Type> = Short::from_slice(&[ty]);
    while let Some(ty) = open.pop() {
        if is_aggregate(globals, ty) {
            let Some(count) = globals.member_count(ty).filter(|&count| count <= limit) else {
                return false;
            };
            limit -= count;
            open.extend((0..count).filter_map(|index| globals.member(ty, index)));
        }
    }
    true
}

/// Whether `ty` is a struct or an array.
pub(super) fn is_aggregate(globals: &Globals, ty: Type) -> bool {
    matches!(globals.kind(ty), TypeKind::Struct { .. } | TypeKind::Array { .. })
}

/// Everything that is done with one variable. One of these can survey many in turn.
#[derive(Default)]
pub(super) struct Usage {
    /// The pointers derived from it, each after its base.
    pub(super) chains: SmallVec<[Inst; 8]>,
    pub(super) reads: SmallVec<[Inst; 8]>,
    pub(super) writes: SmallVec<[Inst; 8]>,
}

impl Usage {
    /// Lists the uses of `variable`, unless a pointer to it escapes.
    pub(super) fn survey(&mut self, function: View<'_>, variable: Inst) -> bool {
        self.survey_uses(function, function.uses(variable))
    }

    /// The same for a variable that has these direct `uses`.
    pub(super) fn survey_uses(
        &mut self,
        function: View<'_>,
        mut uses: impl Iterator<Item = Use>,
    ) -> bool {
        [&mut self.chains, &mut self.reads, &mut self.writes].into_iter().for_each(SmallVec::clear);
        let (mut is_contained, mut done) = (uses.all(|used| self.note(function, used)), 0);
        while let Some(&chain) = self.chains.get(done).filter(|_| is_contained) {
            is_contained = function.uses(chain).all(|used| self.note(function, used));
            done += 1;
        }
        is_contained
    }

    fn note(&mut self, function: View<'_>, used: Use) -> bool {
        match Role::of(function, used) {
            Role::Chain => self.chains.push(used.user),
            Role::Read => self.reads.push(used.user),
            Role::Write => self.writes.push(used.user),
            Role::Escape => return false,
        }
        true
    }
}

/// Says of a new `variable` that holds physical pointers that they may alias, as SPIR-V demands.
pub(super) fn mark_aliased(function: &mut Editor<'_>, variable: Inst) {
    let globals = function.globals();
    let element = |&ty: &Type| match globals.kind(ty) {
        TypeKind::Array { element, .. } => Some(element),
        _ => None,
    };
    let innermost = std::iter::successors(Some(pointee(function.view(), variable)), element).last();
    if innermost.and_then(|ty| globals.storage_class(ty))
        == Some(StorageClass::PhysicalStorageBuffer)
    {
        function.annotate(variable, Annotation::decoration(Decoration::AliasedPointer, &[]));
    }
}
