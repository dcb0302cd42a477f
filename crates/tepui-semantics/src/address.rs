//! A pointer taken apart, and what the declarations say of the memory that it reaches.

use tepui_ir::spv::{BuiltIn, Capability, Decoration, StorageClass};
use tepui_ir::{Globals, Op, Qualifiers, Short, Type, TypeKind, Value, View};

use crate::ByteAddress;
use crate::layout::leaf_size;

/// The qualifiers that one member gives to any access that covers it.
const SPREADING: Qualifiers =
    Qualifiers::VOLATILE.union(Qualifiers::COHERENT).union(Qualifiers::INVARIANT);
/// How many nested types are searched for such a member, before one is assumed.
const MAX_NESTED: usize = 64;

/// Through how many copies and steps of arithmetic a pointer is traced. What it has come to then is
/// taken to point anywhere. Steps into a type need no limit, since types have one.
const MAX_DETOURS: usize = 8;

/// A pointer taken apart: the object that it starts from, and the indices that lead into that.
///
/// An index that is the same SSA value in two addresses is taken to have the same value, so
/// addresses from different trips of a loop must not be asked whether they are the same.
///
/// ```
/// use tepui_semantics::{Address, Overlap};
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
    path: Short<Value>,
    is_exact: bool,
    /// For a lowered pointer, where it points and at how many bytes.
    bytes: Option<(ByteAddress, u32)>,
}

impl Address {
    /// The address in `pointer`, if it is a pointer.
    pub fn of(function: View<'_>, pointer: Value) -> Option<Self> {
        let class = function.globals().storage_class(function.ty(pointer))?;
        let mut address =
            Self { root: pointer, class, path: Short::new(), is_exact: true, bytes: None };
        let mut detours = 0;
        while let Some(inst) = address.root.as_inst() {
            let (op, operands) = (function.op(inst), function.operands(inst));
            if op.is_chain() && operands.len() > 1 {
                operands[1..].iter().rev().for_each(|&index| address.path.push(index));
                address.root = operands[0];
            } else if let Some(base) = function.base(inst) {
                detours += 1;
                address.is_exact &=
                    (op.is_chain() || op == Op::CopyObject) && detours < MAX_DETOURS;
                address.root = base;
                if detours == MAX_DETOURS {
                    break;
                }
            } else {
                break;
            }
        }
        if !address.is_exact {
            address.path.clear();
            let size = function
                .globals()
                .pointee(function.ty(pointer))
                .and_then(|ty| leaf_size(function.globals(), ty));
            address.bytes = ByteAddress::of(function, pointer).zip(size);
        }
        address.path.reverse();
        Some(address)
    }

    /// The [root](Self::root) of the address in `pointer`, or `pointer` itself if it is no pointer.
    #[inline]
    pub fn root_of(function: View<'_>, mut pointer: Value) -> Value {
        let mut detours = 0;
        while let Some(inst) = pointer.as_inst().filter(|_| detours < MAX_DETOURS) {
            pointer = match (function.op(inst).is_chain(), function.operands(inst)) {
                (true, &[base, _, ..]) => base,
                _ => {
                    let Some(base) = function.base(inst) else { break };
                    detours += 1;
                    base
                }
            };
        }
        pointer
    }

    /// The variable, parameter or other pointer that the address starts from.
    #[inline]
    pub fn root(&self) -> Value {
        self.root
    }

    /// The storage class.
    #[inline]
    pub fn class(&self) -> StorageClass {
        self.class
    }

    /// The indices from the root, unless pointer arithmetic or a change of type is among them.
    #[inline]
    pub fn path(&self) -> Option<&[Value]> {
        self.is_exact.then_some(&self.path)
    }

    #[inline]
    pub(crate) fn bytes(&self) -> Option<(ByteAddress, u32)> {
        self.bytes
    }

    /// Whether the root is a variable, and not a pointer that comes from somewhere.
    #[inline]
    pub fn is_variable(&self, function: View<'_>) -> bool {
        function.def(self.root).op.is_variable()
    }

    /// The built-in that the root is, or that the first member of a block on the path is.
    pub fn built_in(&self, function: View<'_>) -> Option<BuiltIn> {
        let (globals, root) = (function.globals(), self.root.as_global()?);
        let literals = if globals
            .qualifiers(globals.annotations(root))
            .contains(Qualifiers::BUILT_IN)
        {
            globals.decoration(root, Decoration::BuiltIn)?
        } else {
            let levels = std::iter::successors(self.pointee(function), |&ty| globals.element(ty));
            let (depth, block) = levels.enumerate().last()?;
            globals.qualifiers_of_any_member(block).contains(Qualifiers::BUILT_IN).then_some(())?;
            let member = globals.bits(*self.path.get(depth)?)?.try_into().ok()?;
            globals.member_decoration(block, member, Decoration::BuiltIn)?
        };
        literals.first().copied().map(BuiltIn)
    }

    /// Whether the memory holds the same throughout an invocation.
    pub fn is_constant(&self, function: View<'_>) -> bool {
        let is_constant = match self.class {
            // `Volatile` on a handle speaks of what is behind the handle.
            StorageClass::UniformConstant => return true,
            StorageClass::Input => !self.is_changing_built_in(function),
            StorageClass::PushConstant | StorageClass::ShaderRecordBufferKHR => true,
            StorageClass::Uniform if !self.is_buffer(function) => true,
            // Without `Restrict`, it may still be written through another variable. Other shaders
            // may write it in any case, which `Coherent` lets this one see (SPIR-V, Decoration).
            _ => {
                self.has(function, Qualifiers::RESTRICT)
                    && self.has(function, Qualifiers::NON_WRITABLE)
                    && self.is_variable(function)
                    && !self.has(function, Qualifiers::COHERENT)
            }
        };
        is_constant && !self.is_volatile(function)
    }

    /// Whether a declaration makes the memory volatile (SPIR-V, Decoration).
    #[inline]
    pub fn is_volatile(&self, function: View<'_>) -> bool {
        self.may_have(function, Qualifiers::VOLATILE)
    }

    /// Whether a declaration says that other invocations may read or write the memory at any time.
    /// The Vulkan memory model says so on each [access](crate::MemoryAccess) instead.
    #[inline]
    pub fn is_coherent(&self, function: View<'_>) -> bool {
        self.is_volatile(function)
            || !self.is_own() && self.may_have(function, Qualifiers::COHERENT)
    }

    /// Whether the memory can be read at any time: it is in range, needs no binding, and no other
    /// invocation writes it.
    ///
    /// A buffer may be unbound, or shorter than its type, where nothing reads it, and an array of
    /// inputs may be declared with more vertices than a primitive has (Vulkan, Shader Out-of-Bounds
    /// Memory Access).
    pub fn is_always_readable(&self, function: View<'_>) -> bool {
        let globals = function.globals();
        let Some((path, ty)) = self.path().zip(self.pointee(function)) else { return false };
        let is_there = match self.class {
            StorageClass::Input => globals.element(ty).is_none() && !self.is_in_array(function),
            class => self.is_own() || class == StorageClass::PushConstant,
        };
        is_there && self.is_variable(function) && is_in_bounds(globals, ty, path)
    }

    /// Whether no other invocation can reach the memory.
    #[inline]
    pub(crate) fn is_own(&self) -> bool {
        matches!(self.class, StorageClass::Function | StorageClass::Private)
    }

    /// Whether the application binds the memory, and shaders can write it.
    pub(crate) fn is_buffer(&self, function: View<'_>) -> bool {
        match self.class {
            StorageClass::StorageBuffer
            | StorageClass::PhysicalStorageBuffer
            | StorageClass::Image => true,
            StorageClass::Uniform => !self.is_block(function),
            _ => false,
        }
    }

    /// Whether the root is a `Block`, or an array of them.
    pub(crate) fn is_block(&self, function: View<'_>) -> bool {
        let globals = function.globals();
        self.pointee(function).is_some_and(|ty| {
            let list = globals.annotations(globals.innermost(ty).global());
            globals.qualifiers(list).contains(Qualifiers::BLOCK)
        })
    }

    /// What the root points to, if it is typed.
    #[inline]
    pub(crate) fn pointee(&self, function: View<'_>) -> Option<Type> {
        function.globals().pointee(function.ty(self.root))
    }

    fn is_in_array(&self, function: View<'_>) -> bool {
        self.steps(function).any(|(ty, _)| function.globals().element(ty).is_some())
    }

    /// Each composite on the path, with the index into it as far as that decides the type.
    fn steps<'a>(&'a self, function: View<'a>) -> impl Iterator<Item = (Type, u32)> + 'a {
        let (globals, mut next) = (function.globals(), self.pointee(function));
        self.path.iter().map_while(move |&index| {
            let (ty, index) = (next?, globals.bits(index).unwrap_or(0) as u32);
            next = globals.member(ty, index);
            Some((ty, index))
        })
    }

    /// As [`Self::has`], where a pointer from who knows where may have whatever the module uses.
    #[inline]
    fn may_have(&self, function: View<'_>, wanted: Qualifiers) -> bool {
        let is_declared = || {
            self.is_variable(function)
                || self.class == StorageClass::PhysicalStorageBuffer && self.is_block(function)
        };
        function.globals().used_qualifiers().contains(wanted)
            && (self.has(function, wanted) || !is_declared())
    }

    /// Whether the root or a member on the path has `wanted` or, if that spreads, a member of what
    /// the path leads to.
    pub(crate) fn has(&self, function: View<'_>, wanted: Qualifiers) -> bool {
        let globals = function.globals();
        let list = match (self.root.as_global(), self.root.as_inst()) {
            (Some(global), _) => globals.annotations(global),
            (_, inst) => inst.map(|inst| function.annotations(inst)).unwrap_or_default(),
        };
        if globals.qualifiers(list).contains(wanted) {
            return true;
        }
        // A copy of a block in a variable of the invocation's own has only the type in common.
        if !globals.used_member_qualifiers().contains(wanted) || self.is_own() {
            return false;
        }
        let mut reached = self.pointee(function);
        for (ty, index) in self.steps(function) {
            if globals.member_qualifiers(ty, index).contains(wanted) {
                return true;
            }
            reached = globals.member(ty, index);
        }
        SPREADING.contains(wanted)
            && reached.is_none_or(|ty| holds_member_with(globals, ty, wanted))
    }

    /// Older modules do not mark these inputs volatile (Vulkan, Standalone SPIR-V Validation,
    /// VulkanMemoryModel-04678; SPV_EXT_demote_to_helper_invocation).
    fn is_changing_built_in(&self, function: View<'_>) -> bool {
        self.built_in(function).is_some_and(|built_in| {
            matches!(built_in, BuiltIn::HelperInvocation | BuiltIn::RayTmaxKHR)
                || tells_subgroup(built_in) && traces_rays(function)
        })
    }
}

/// Whether `built_in` changes if its invocation moves to another subgroup.
pub fn tells_subgroup(built_in: BuiltIn) -> bool {
    use BuiltIn as B;
    matches!(
        built_in,
        B::SMIDNV
            | B::WarpIDNV
            | B::SubgroupSize
            | B::SubgroupLocalInvocationId
            | B::SubgroupEqMask
            | B::SubgroupGeMask
            | B::SubgroupGtMask
            | B::SubgroupLeMask
            | B::SubgroupLtMask
    )
}

/// Whether the module is one for the stages that trace rays, whose invocations may change subgroups.
pub fn traces_rays(function: View<'_>) -> bool {
    let mut capabilities = function.header().capabilities.iter();
    capabilities.any(|&it| matches!(it, Capability::RayTracingKHR | Capability::RayTracingNV))
}

/// Whether `indices` are constants that each lie within what they index, starting from a `ty`.
pub(crate) fn is_in_bounds(globals: &Globals, ty: Type, indices: &[Value]) -> bool {
    let step = |ty: Type, &index: &Value| {
        let index = u32::try_from(globals.bits(index)?).ok()?;
        globals.member(ty, index).filter(|_| Some(index) < globals.member_count(ty))
    };
    indices.iter().try_fold(ty, step).is_some()
}

/// Whether a member of `ty`, at any depth, has `wanted`.
pub(crate) fn holds_member_with(globals: &Globals, ty: Type, wanted: Qualifiers) -> bool {
    let (mut open, mut left) = (Short::from_slice(&[ty]), MAX_NESTED);
    while let Some(ty) = open.pop().map(|ty| globals.innermost(ty)) {
        if let TypeKind::Struct { count } = globals.kind(ty) {
            if globals.qualifiers_of_any_member(ty).contains(wanted) || left < count as usize {
                return true;
            }
            left -= count as usize;
            open.extend((0..count).filter_map(|index| globals.member(ty, index)));
        }
    }
    false
}
