//! Which pointers may reach the same memory, and which instructions may touch it.
//!
//! Distinct variables are disjoint, except that two buffers may be bound to the same memory unless
//! one is `Restrict`, and workgroup blocks with an explicit layout all start at the same place.
//! A pointer that comes from a parameter, a phi or memory may point at anything of its class,
//! though a parameter never points at its own function's variables.

use smallvec::SmallVec;
use tepui_ir::spv::{BuiltIn, Decoration, MemoryModel, StorageClass};
use tepui_ir::{AnnotationKind, Global, Inst, Op, Props, Type, TypeKind, Value, View};

/// How the memory of one [`Address`] relates to that of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Overlap {
    /// They share nothing.
    Disjoint,
    /// They are the same object.
    Same,
    /// The first is a composite that holds the second.
    Contains,
    /// The second is a composite that holds the first.
    Within,
    /// They may share something.
    Maybe,
}

/// A pointer taken apart: the object that it starts from, and the indices that lead into that.
///
/// An index that is the same SSA value in two addresses is taken to have the same value, so
/// addresses from different trips of a loop must not be asked whether they are the same.
///
/// ```
/// use tepui_dataflow::{Address, Overlap};
///
/// let module = tepui_ir::text::parse(
///     "tir 1
///      fn @f(%array: ptr<Function, [f32; 8]>, %i: u32) {
///        %first: ptr<Function, f32> = AccessChain %array, 0u32
///        %second: ptr<Function, f32> = AccessChain %array, 1u32
///        %any: ptr<Function, f32> = AccessChain %array, %i
///      }",
/// )?;
/// let function = module.view(module.funcs().next().unwrap());
/// let insts = function.insts(function.entry());
/// let at: Vec<_> = insts.filter_map(|inst| Address::of(function, inst.into())).collect();
/// assert_eq!(at[0].overlap(function, &at[1]), Overlap::Disjoint);
/// assert_eq!(at[0].overlap(function, &at[2]), Overlap::Maybe);
/// # Ok::<(), tepui_ir::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    root: Value,
    class: StorageClass,
    path: SmallVec<[Value; 4]>,
    is_exact: bool,
}

impl Address {
    /// The address in `pointer`, if it is a pointer.
    pub fn of(function: View<'_>, pointer: Value) -> Option<Self> {
        let class = function.globals().storage_class(function.ty(pointer))?;
        let mut address = Self { root: pointer, class, path: SmallVec::new(), is_exact: true };
        while let Some(inst) = address.root.as_inst()
            && let Some(base) = function.base(inst)
        {
            match function.op(inst) {
                Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject => {
                    address.path.extend(function.operands(inst)[1..].iter().rev().copied());
                }
                _ => address.is_exact = false,
            }
            address.root = base;
        }
        if !address.is_exact {
            address.path.clear();
        }
        address.path.reverse();
        Some(address)
    }

    /// The variable, parameter or other pointer that the address starts from.
    pub fn root(&self) -> Value {
        self.root
    }

    /// The storage class.
    pub fn class(&self) -> StorageClass {
        self.class
    }

    /// The indices from the root, unless pointer arithmetic or a change of type is among them.
    pub fn path(&self) -> Option<&[Value]> {
        self.is_exact.then_some(&self.path)
    }

    /// The built-in that the root is, or that the first member of a block on the path is.
    pub fn built_in(&self, function: View<'_>) -> Option<BuiltIn> {
        let (globals, root) = (function.globals(), self.root.as_global()?);
        let of_member = || {
            let levels = std::iter::successors(globals.pointee(globals.ty(root)), |&ty| {
                element(function, ty)
            });
            let (depth, block) = levels.enumerate().last()?;
            let member = globals.bits(*self.path.get(depth)?)?.try_into().ok()?;
            let kind = AnnotationKind::Decoration(Decoration::BuiltIn);
            globals.find_in(globals.annotations(block.global()), kind, Some(member))
        };
        let literals = globals.decoration(root, Decoration::BuiltIn).or_else(of_member)?;
        literals.first().copied().map(BuiltIn)
    }

    /// How this address relates to `other`.
    pub fn overlap(&self, function: View<'_>, other: &Self) -> Overlap {
        if self.root != other.root {
            return match self.roots_may_alias(function, other) {
                true => Overlap::Maybe,
                false => Overlap::Disjoint,
            };
        }
        let (Some(ours), Some(theirs)) = (self.path(), other.path()) else { return Overlap::Maybe };
        // Two elements of an array of buffers may be bound to the same memory.
        let may_repeat =
            self.is_buffer_array(function) && !self.has(function, Decoration::Restrict);
        let mut is_certain = true;
        for (depth, (&a, &b)) in ours.iter().zip(theirs).enumerate().filter(|(_, (a, b))| a != b) {
            let ((a, a_offset), (b, b_offset)) =
                (split_index(function, a), split_index(function, b));
            match (a == b).then_some(a_offset == b_offset) {
                Some(true) if a.is_none() => {}
                _ if depth == 0 && may_repeat => return Overlap::Maybe,
                Some(false) => return Overlap::Disjoint,
                _ => is_certain = false,
            }
        }
        match ours.len().cmp(&theirs.len()) {
            _ if !is_certain => Overlap::Maybe,
            std::cmp::Ordering::Less => Overlap::Contains,
            std::cmp::Ordering::Equal => Overlap::Same,
            std::cmp::Ordering::Greater => Overlap::Within,
        }
    }

    /// Whether the memory holds the same throughout an invocation.
    pub fn is_constant(&self, function: View<'_>) -> bool {
        let is_constant = match self.class {
            StorageClass::Input => !self.is_changing_built_in(function),
            StorageClass::UniformConstant
            | StorageClass::PushConstant
            | StorageClass::ShaderRecordBufferKHR => true,
            StorageClass::Uniform if !self.is_buffer(function) => true,
            // Without `Restrict`, it may still be written through another variable.
            _ => [Decoration::NonWritable, Decoration::Restrict]
                .iter()
                .all(|&d| self.has(function, d)),
        };
        is_constant && !self.has(function, Decoration::Volatile)
    }

    /// Whether other invocations may read or write the memory at any time, so that no access to
    /// it may be merged with another, moved or dropped.
    pub fn is_coherent(&self, function: View<'_>) -> bool {
        // The Vulkan memory model says so on each access instead, as a memory operand.
        let is_shared =
            self.is_buffer(function) && function.header().memory_model != MemoryModel::Vulkan;
        self.has(function, Decoration::Volatile)
            || self.has(function, Decoration::Coherent)
            || is_shared
                && !self.is_variable(function)
                && self.class != StorageClass::PhysicalStorageBuffer
    }

    /// Whether `inst` may write to the memory, or make another invocation's write visible.
    pub fn may_be_written_by(&self, function: View<'_>, inst: Inst) -> bool {
        self.may_be_touched_by(function, inst, Props::WRITES) && !self.is_constant(function)
    }

    /// Whether `inst` may read the memory, or let something else see it. A return may also let
    /// the caller see it, which this does not count.
    pub fn may_be_read_by(&self, function: View<'_>, inst: Inst) -> bool {
        self.may_be_touched_by(function, inst, Props::READS)
    }

    fn may_be_touched_by(&self, function: View<'_>, inst: Inst, access: Props) -> bool {
        let props = function.props(inst);
        if !props.contains(access) {
            return false;
        }
        let overlaps = |pointer: Value| {
            Self::of(function, pointer)
                .is_some_and(|a| self.overlap(function, &a) != Overlap::Disjoint)
        };
        let is_local = self.root.as_inst().is_some() && self.is_variable(function);
        let operands = function.operands(inst);
        if let Some(summary) = function.callee(inst).and_then(|f| function.globals().summary(f)) {
            let arguments = operands[1..].iter().copied().zip(summary.params.iter().copied());
            let globals = summary.globals.iter().map(|&(global, how)| (global.into(), how));
            return summary.props.contains(Props::ANY_MEMORY | access) && !is_local
                || arguments.chain(globals).any(|(at, how)| how.contains(access) && overlaps(at));
        }
        // Of the built-in ops, only those that run other code reach private variables unasked.
        let is_private =
            self.class == StorageClass::Private || self.class == StorageClass::Function;
        let is_safe = is_local || is_private && !props.contains(Props::UNKNOWN);
        let pointers = match (function.op(inst), access) {
            (Op::Store, _) | (Op::CopyMemory, Props::WRITES) => &operands[..1],
            (Op::CopyMemory, _) => &operands[1..2],
            _ => operands,
        };
        props.contains(Props::ANY_MEMORY) && !is_safe || pointers.iter().any(|&p| overlaps(p))
    }

    fn roots_may_alias(&self, function: View<'_>, other: &Self) -> bool {
        let both = |test: &dyn Fn(&Self) -> bool| test(self) && test(other);
        if both(&|a| a.is_buffer(function)) {
            return both(&|a| !a.has(function, Decoration::Restrict));
        }
        if self.class != other.class {
            return false;
        }
        if both(&|a| a.is_variable(function)) {
            let is_laid_out =
                |a: &Self| a.is_untyped(function) || a.has(function, Decoration::Block);
            return self.class == StorageClass::Workgroup && both(&is_laid_out);
        }
        let is_param_and_local = |a: &Self, b: &Self| {
            function.def(a.root).op == Op::FunctionParameter
                && b.root.as_inst().is_some()
                && b.is_variable(function)
        };
        !is_param_and_local(self, other) && !is_param_and_local(other, self)
    }

    /// Older modules do not mark these inputs volatile.
    fn is_changing_built_in(&self, function: View<'_>) -> bool {
        matches!(self.built_in(function), Some(BuiltIn::HelperInvocation | BuiltIn::RayTmaxKHR))
    }

    fn is_variable(&self, function: View<'_>) -> bool {
        matches!(function.def(self.root).op, Op::Variable | Op::UntypedVariableKHR)
    }

    fn is_untyped(&self, function: View<'_>) -> bool {
        function.globals().pointee(function.ty(self.root)).is_none()
    }

    /// Whether the application binds the memory, and shaders can write it.
    fn is_buffer(&self, function: View<'_>) -> bool {
        match self.class {
            StorageClass::StorageBuffer
            | StorageClass::PhysicalStorageBuffer
            | StorageClass::Image => true,
            StorageClass::Uniform => !self.has(function, Decoration::Block),
            _ => false,
        }
    }

    fn is_buffer_array(&self, function: View<'_>) -> bool {
        let pointee = function.globals().pointee(function.ty(self.root));
        self.is_buffer(function)
            && self.class != StorageClass::PhysicalStorageBuffer
            && pointee.is_some_and(|ty| element(function, ty).is_some())
    }

    /// Whether the root, its block type or the block's member on the path has `decoration`. With
    /// no member on the path, any one makes a block volatile or coherent.
    fn has(&self, function: View<'_>, decoration: Decoration) -> bool {
        let (globals, kind) = (function.globals(), AnnotationKind::Decoration(decoration));
        let list = match (self.root.as_global(), self.root.as_inst()) {
            (Some(global), _) => globals.annotations(global),
            (_, inst) => inst.map(|inst| function.annotations(inst)).unwrap_or_default(),
        };
        if globals.is_decorated(list) && globals.find_in(list, kind, None).is_some() {
            return true;
        }
        let pointee = globals.pointee(function.ty(self.root));
        let levels = std::iter::successors(pointee, |&ty| element(function, ty));
        let Some((depth, block)) = levels.enumerate().last() else { return false };
        let block: Global = block.global();
        let member = self.path.get(depth).and_then(|&index| globals.bits(index));
        let spreads = matches!(decoration, Decoration::Volatile | Decoration::Coherent);
        globals.entries(globals.annotations(block)).any(|entry| {
            entry.kind == kind
                && entry.member.is_none_or(|at| member.map_or(spreads, |m| m == u64::from(at)))
        })
    }
}

fn element(function: View<'_>, ty: Type) -> Option<Type> {
    match function.globals().kind(ty) {
        TypeKind::Array { element, .. } | TypeKind::RuntimeArray { element } => Some(element),
        _ => None,
    }
}

/// An index as a value, unless it is constant, plus a constant.
fn split_index(function: View<'_>, index: Value) -> (Option<Value>, u64) {
    let (def, bits) = (function.def(index), |value: Value| function.globals().bits(value));
    match (bits(index), def.op, def.operands) {
        (Some(constant), ..) => (None, constant),
        (_, Op::IAdd, &[a, b]) if let Some(offset) = bits(b) => (Some(a), offset),
        (_, Op::IAdd, &[a, b]) if let Some(offset) = bits(a) => (Some(b), offset),
        _ => (Some(index), 0),
    }
}
