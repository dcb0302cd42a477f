//! What an instruction does to memory, by its op, its masks and the declarations of what it reaches.

use std::ops::Range;

use tepui_ir::spv::{EnumKind, ImageOperands, MemoryAccess as Mask, MemorySemantics, StorageClass};
use tepui_ir::{Field, Inst, Op, Props, Qualifiers, Role, TypeKind, Use, Value, View};

use crate::ByteAddress;
use crate::address::Address;
use crate::layout::scalar_size;
use crate::layout::{Layouts, MatrixLayout};
use crate::masks;

const ACCESSES: Props = Props::READS.union(Props::WRITES);
const SHARING: Qualifiers = Qualifiers::VOLATILE.union(Qualifiers::COHERENT);

/// All that `inst` may do. It is [`View::props`], except that an access counts as an
/// [effect](Props::EFFECT) only if it may be volatile.
#[inline]
pub fn effects(function: View<'_>, inst: Inst) -> Props {
    let props = function.stated_props(inst);
    let may_be_volatile = props.intersects(ACCESSES)
        && function.globals().used_qualifiers().contains(Qualifiers::VOLATILE);
    if may_be_volatile && has_volatile_access(function, inst) {
        props | Props::EFFECT
    } else {
        props
    }
}

#[cold]
fn has_volatile_access(function: View<'_>, inst: Inst) -> bool {
    // A callee's summary has its own accesses.
    function.op(inst) != Op::FunctionCall
        && MemoryAccess::all(function, inst).any(|it| it.is_volatile)
}

/// Whether all the accesses of `inst` only move data: none is volatile, coherent or atomic. Only
/// such accesses may be merged, moved, split or dropped.
#[inline]
pub fn is_plain(function: View<'_>, inst: Inst) -> bool {
    let is_bare = matches!(function.op(inst), Op::Load | Op::Store)
        && function.literals(inst).is_empty()
        && !function.globals().used_qualifiers().intersects(SHARING);
    is_bare || are_all_plain(function, inst)
}

fn are_all_plain(function: View<'_>, inst: Inst) -> bool {
    MemoryAccess::all(function, inst).all(|access| access.is_plain())
}

/// Whether `inst` may see what another invocation does while this one runs, or show it something.
/// A loop around it may be a wait.
#[inline]
pub fn communicates(function: View<'_>, inst: Inst) -> bool {
    let props = function.stated_props(inst);
    props.intersects(ACCESSES)
        && (props.contains(Props::EFFECT) && !props.contains(Props::TERMINATOR)
            || !is_plain(function, inst))
}

/// What an instruction does through one pointer or one image.
///
/// ```
/// use tepui_semantics::MemoryAccess;
///
/// let module = tepui_ir::text::parse(
///     "tir 1
///      fn @f(%p: ptr<Workgroup, u32>) { Store %p, 1u32, Volatile|Aligned, 4 }",
/// )?;
/// let function = module.view(module.funcs().next().unwrap());
/// let store = MemoryAccess::of(function, function.first(function.entry())).unwrap();
/// assert!(store.writes && store.is_volatile && !store.reads);
/// assert_eq!(store.alignment, Some(4));
/// # Ok::<(), tepui_ir::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryAccess {
    /// The pointer or the image.
    pub target: Value,
    /// Whether it may read.
    pub reads: bool,
    /// Whether it may write.
    pub writes: bool,
    /// What the instruction says that the address is a multiple of.
    pub alignment: Option<u32>,
    /// Whether it has to happen exactly as often as the code says, and in order.
    pub is_volatile: bool,
    /// Whether other invocations may access the memory meanwhile: it is declared `Coherent`, or
    /// the access is non-private, makes a write available or makes one visible.
    pub is_coherent: bool,
    /// For an atomic, its memory semantics: all bits if they await specialization.
    pub ordering: Option<MemorySemantics>,
}

impl MemoryAccess {
    /// The first access of `inst`, if it makes one through an operand. Only a copy has another.
    pub fn of(function: View<'_>, inst: Inst) -> Option<Self> {
        Self::all(function, inst).next()
    }

    /// The accesses that `inst` makes through its operands. An op with
    /// [`ANY_MEMORY`](Props::ANY_MEMORY) may make others.
    pub fn all(function: View<'_>, inst: Inst) -> impl Iterator<Item = Self> + '_ {
        let (globals, props) = (function.globals(), function.stated_props(inst));
        let info = globals.info(function.op(inst));
        let operands =
            if props.intersects(ACCESSES) { function.function().operands(inst) } else { &[] };
        operands.iter().enumerate().filter_map(move |(index, &target)| {
            let (role, is_pointer) =
                (info.role(index), globals.storage_class(function.ty(target)).is_some());
            let how = match role {
                // A mask has turned what is fetched or sampled into memory.
                Role::Handle => Props::READS,
                Role::Unknown if !is_pointer => Props::empty(),
                role => role.access(props),
            };
            (!how.is_empty()).then(|| Self::new(function, Use { user: inst, index }, how))
        })
    }

    fn new(function: View<'_>, Use { user, index }: Use, how: Props) -> Self {
        let (def, globals) = (function.def(user), function.globals());
        let (info, target) = (globals.info(def.op), def.operands[index]);
        let semantics = def.operands.get(2).filter(|_| info.role(2) == Role::Semantics);
        let ordering =
            semantics.map(|&bits| globals.bits(bits).map_or(u32::MAX, |bits| bits as u32));
        let mut access = Self {
            target,
            reads: how.contains(Props::READS),
            writes: how.contains(Props::WRITES),
            alignment: None,
            is_volatile: ordering.is_some_and(|bits| bits & MemorySemantics::Volatile.0 != 0),
            is_coherent: false,
            ordering: ordering.map(MemorySemantics),
        };
        if !def.literals.is_empty() {
            access.read_masks(function, user, index);
        }
        if globals.used_qualifiers().intersects(SHARING) {
            access.read_declarations(function);
        }
        access
    }

    /// SPIR-V, Memory Operands and Image Operands. An unknown bit is taken to ask for coherence.
    fn read_masks(&mut self, function: View<'_>, inst: Inst, index: usize) {
        use ImageOperands as Texel;
        let (def, mut sets, mut mask) = (function.def(inst), 0, 0);
        // Operands that do not fit the op are the verifier's to report.
        _ = function.globals().info(def.op).fields(
            def.operands,
            def.literals,
            |field| match field {
                Field::Enum(EnumKind::MemoryAccess, bits) => {
                    sets += 1;
                    if sets <= index + 1 {
                        (mask, self.alignment) = (bits, None);
                    }
                }
                Field::Word(bytes) if mask & Mask::Aligned.0 != 0 && sets <= index + 1 => {
                    self.alignment.get_or_insert(bytes);
                }
                Field::Enum(EnumKind::ImageOperands, bits) => {
                    let shared = Texel::MakeTexelAvailable.0
                        | Texel::MakeTexelVisible.0
                        | Texel::NonPrivateTexel.0;
                    self.is_volatile |= bits & Texel::VolatileTexel.0 != 0;
                    self.is_coherent |= bits & shared != 0;
                }
                _ => {}
            },
        );
        self.is_volatile |= mask & Mask::Volatile.0 != 0;
        self.is_coherent |= mask & !(masks::HINTS | Mask::Volatile.0) != 0;
    }

    fn read_declarations(&mut self, function: View<'_>) {
        let globals = function.globals();
        let class = globals.storage_class(function.ty(self.target));
        // Loading an image's handle is no access to the image.
        if class != Some(StorageClass::UniformConstant) {
            let (address, used) = (self.address(function), globals.used_qualifiers());
            let address =
                address.filter(|it| class.is_some() || it.class() == StorageClass::UniformConstant);
            self.is_volatile |= address
                .as_ref()
                .map_or(used.contains(Qualifiers::VOLATILE), |it| it.is_volatile(function));
            self.is_coherent |= address.is_none_or(|it| it.is_coherent(function));
        }
    }

    /// Whether it only moves data.
    #[inline]
    pub fn is_plain(&self) -> bool {
        !self.is_volatile && !self.is_coherent && self.ordering.is_none()
    }

    /// Where the pointer points or, for an image, where its handle was loaded from.
    pub fn address(&self, function: View<'_>) -> Option<Address> {
        Address::of(function, self.target).or_else(|| {
            let def = function.def(self.target);
            (def.op == Op::Load).then(|| Address::of(function, def.operands[0]))?
        })
    }

    /// Once memory is lowered, its base, its offset and the constant part of that.
    pub fn bytes(&self, function: View<'_>) -> Option<ByteAddress> {
        ByteAddress::of(function, self.target)
    }

    /// The most that its address is known to be a multiple of: by what it [says](Self::alignment), by the size
    /// of its scalars, or by its [offset](Self::bytes) from a base that is a multiple of `base`.
    pub fn known_alignment(&self, function: View<'_>, base: u32) -> u32 {
        let globals = function.globals();
        let ty = globals.pointee(function.ty(self.target));
        let natural = ty.and_then(|ty| scalar_size(globals, globals.member(ty, 0).unwrap_or(ty)));
        // Nothing is known of the integer that a device address starts from.
        let bytes =
            self.bytes(function).filter(|it| globals.storage_class(function.ty(it.base)).is_some());
        let by_offset = bytes.map_or(1, |it| it.alignment(function).min(base));
        self.alignment.or(natural).unwrap_or(1).max(by_offset)
    }

    /// The bytes that it covers, counted from the start of its block, if the path there is constant
    /// and the types have an explicit layout.
    pub fn range(&self, function: View<'_>, layouts: &Layouts) -> Option<Range<u64>> {
        let (globals, address) = (function.globals(), Address::of(function, self.target)?);
        if let Some((ByteAddress { offset: None, constant, .. }, size)) = address.bytes() {
            let start = u64::from(constant as u32);
            return Some(start..start + u64::from(size));
        }
        let (mut ty, mut path) = (address.pointee(function)?, address.path()?);
        if address.is_block(function)
            && let Some(block) = globals.element(ty)
        {
            (ty, path) = (block, path.get(1..)?);
        }
        let (mut start, mut matrices) = (0, MatrixLayout::default());
        for &index in path {
            let index = u32::try_from(globals.bits(index)?).ok()?;
            start += match globals.kind(ty) {
                TypeKind::Struct { .. } => {
                    layouts.explicit_offset(ty, index, &mut matrices).ok()?.into()
                }
                _ => u64::from(index) * u64::from(matrices.stride_in(globals, ty).ok()?),
            };
            ty = globals.member(ty, index)?;
        }
        Some(start..start + u64::from(layouts.extent_in(globals, ty, matrices)?))
    }
}

/// What one use does with a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PointerUse {
    /// It gives the same pointer, or one to a part: the operands after the first are indices.
    Chain,
    /// A [plain](is_plain) load or source of a copy, or the image of a texel pointer.
    Read,
    /// The target of a plain store or copy.
    Write,
    /// Anything else.
    Escape,
}

impl PointerUse {
    /// What `used` does with its operand, which is a pointer.
    #[inline]
    pub fn of(function: View<'_>, Use { user, index }: Use) -> Self {
        let kind = match (function.op(user), index) {
            (op, 0) if op.is_chain() || op == Op::CopyObject => return Self::Chain,
            (Op::ImageTexelPointer, 0) => return Self::Read,
            (Op::Load, 0) | (Op::CopyMemory, 1) => Self::Read,
            (Op::Store | Op::CopyMemory, 0) => Self::Write,
            _ => return Self::Escape,
        };
        if is_plain(function, user) { kind } else { Self::Escape }
    }
}
