//! The op table: each op's name, operands, type rule and properties.
//!
//! `generated.rs` has the names and operand layouts of Khronos's grammar, `meanings.rs` says what
//! the ops do, and `roles.rs` what they do with each operand.
//! A module may add its own with [`crate::Globals::declare_op`].

mod layout;
mod meanings;
mod props;
mod roles;
mod signs;

use std::fmt;

use Slot::{Many, One, Optional};
use SlotKind::{Enum, Id, Opcode, Text, Word};
pub use layout::{Counts, Field, Layout, Slot, SlotKind};
pub use props::{Class, Props, TypeRule};
pub use roles::Role;

use crate::eval::Meaning;
use crate::spv::EnumKind as E;
use crate::{Error, Value};

/// An operation. The built-in ones have SPIR-V's names and meanings, whichever instruction set
/// they come from, and can be matched on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Op(u16);

/// The SPIR-V instruction set that an op belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OpSet {
    /// The core specification.
    Core,
    /// `GLSL.std.450`
    Glsl,
    /// `NonSemantic.Shader.DebugInfo.100` and its later revisions.
    ShaderDebugInfo,
    /// `NonSemantic.DebugPrintf`
    DebugPrintf,
    /// `SPV_AMD_gcn_shader`
    AmdGcn,
    /// `SPV_AMD_shader_ballot`
    AmdBallot,
    /// `SPV_AMD_shader_explicit_vertex_parameter`
    AmdVertexParameter,
    /// `SPV_AMD_shader_trinary_minmax`
    AmdMinMax,
    /// `OpenCL.DebugInfo.100`
    OpenClDebugInfo,
    /// `DebugInfo`
    LegacyDebugInfo,
}

/// What an op's SPIR-V form has before its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResultKind {
    /// Nothing.
    None,
    /// A result without a type: a type, a string or an import.
    Untyped,
    /// A result and its type, which may be void.
    Typed,
}

/// An op's row in the table.
#[derive(Clone, Copy, Debug)]
pub struct OpInfo<'a> {
    name: &'a str,
    encoding: Option<(OpSet, u16)>,
    result: ResultKind,
    slots: &'static [Slot],
    counts: Counts,
    props: Props,
    rule: TypeRule,
    roles: &'static [Role],
}

impl<'a> OpInfo<'a> {
    /// The name in the text form.
    pub fn name(self) -> &'a str {
        self.name
    }

    /// The op's instruction set and its number there, if SPIR-V has it.
    #[inline]
    pub fn encoding(self) -> Option<(OpSet, u16)> {
        self.encoding
    }

    /// Whether the op has a result.
    #[inline]
    pub fn result(self) -> ResultKind {
        self.result
    }

    /// The operands and literals that the op takes.
    #[inline]
    pub fn slots(self) -> &'static [Slot] {
        self.slots
    }

    /// The [slots](Self::slots) in short.
    #[inline]
    pub fn counts(self) -> Counts {
        self.counts
    }

    /// What holds for every instruction with this op. [`crate::View::props`] knows more about one.
    #[inline]
    pub fn props(self) -> Props {
        self.props
    }

    /// What the op does with its operand at `index`.
    #[inline]
    pub fn role(self, index: usize) -> Role {
        self.roles[index.min(self.roles.len() - 1)]
    }

    /// How the types of operands and result relate.
    #[inline]
    pub fn rule(self) -> TypeRule {
        self.rule
    }

    /// Visits `operands` and `literals` in the order that SPIR-V has them.
    ///
    /// # Errors
    /// If they do not fit the op's [slots](Self::slots).
    #[inline]
    pub fn fields<'d>(
        self,
        operands: &'d [Value],
        literals: &'d [u32],
        visit: impl FnMut(Field<'d>),
    ) -> Result<(), Error> {
        Layout::new(self.slots).fields(operands, literals, visit)
    }

    const fn new(name: &'a str, result: ResultKind, slots: &'static [Slot]) -> Self {
        let (props, rule) = (Props::UNKNOWN, TypeRule::Unchecked);
        Self {
            name,
            encoding: None,
            result,
            slots,
            counts: Counts::of(slots),
            props,
            rule,
            roles: &[Role::Unknown],
        }
    }
}

macro_rules! ops {
    ($($name:ident = $set:ident $code:literal, $result:ident, [$($slot:expr),*];)*) => {
        #[derive(Clone, Copy)]
        enum Row { Phi, Exit, Function, $($name),* }

        #[expect(non_upper_case_globals)]
        impl Op {
            /// The operand that belongs to the edge by which its block was entered.
            pub const Phi: Self = Self(Row::Phi as u16);
            /// A terminator that only takes its block's [`crate::Exit`]. Its operand, if it has
            /// one, is the condition, the selector or the value returned.
            pub const Exit: Self = Self(Row::Exit as u16);
            /// The global that names a function. Its type is the one that the function returns.
            pub const Function: Self = Self(Row::Function as u16);
        }

        #[expect(non_upper_case_globals, missing_docs)]
        impl Op {
            $(pub const $name: Self = Self(Row::$name as u16);)*
        }

        const COUNT: usize = 3 + [$(Row::$name),*].len();

        static OPS: [OpInfo<'static>; COUNT] = roles::apply(meanings::apply([
            OpInfo::new("Phi", ResultKind::Typed, &[Many(Id)]),
            OpInfo::new("Exit", ResultKind::None, &[Optional(Id)]),
            OpInfo::new("Function", ResultKind::Typed, &[]),
            $(OpInfo {
                encoding: Some((OpSet::$set, $code)),
                ..OpInfo::new(stringify!($name), ResultKind::$result, &[$($slot),*])
            },)*
        ]));
    };
}

include!("generated.rs");

impl Op {
    /// Every built-in op.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..COUNT as u16).map(Self)
    }

    /// The op that has number `code` in `set`.
    #[inline]
    pub fn from_encoding(set: OpSet, code: u32) -> Option<Self> {
        let row = match set {
            OpSet::Core => *CORE_ROWS.get(code as usize)?,
            _ => *EXTENDED_ROWS[set as usize].get(code as usize)?,
        };
        (row != 0).then_some(Self(row))
    }

    /// A small number for tables: the op's place in [`Self::all`], or after those if it is declared.
    /// It may change from one release to the next.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// The row of a built-in op. [`crate::Globals::info`] also knows declared ones.
    #[inline]
    pub fn builtin(self) -> Option<&'static OpInfo<'static>> {
        OPS.get(usize::from(self.0))
    }

    /// Whether it declares a variable, typed or not.
    #[inline]
    pub const fn is_variable(self) -> bool {
        matches!(self, Self::Variable | Self::UntypedVariableKHR)
    }

    /// Whether it gives a pointer to a part of what its first operand points to, picked by the
    /// others, with no pointer arithmetic and no change of type.
    #[inline]
    pub const fn is_chain(self) -> bool {
        matches!(self, Self::AccessChain | Self::InBoundsAccessChain)
    }

    /// Whether it defines a constant whose value awaits specialization.
    #[inline]
    pub const fn is_spec_constant(self) -> bool {
        matches!(
            self,
            Self::SpecConstantTrue
                | Self::SpecConstantFalse
                | Self::SpecConstant
                | Self::SpecConstantComposite
                | Self::SpecConstantCompositeReplicateEXT
                | Self::SpecConstantOp
        )
    }

    /// The position of an op that is not built in among its module's declared ops.
    pub(crate) fn declared_index(self) -> usize {
        usize::from(self.0) - COUNT
    }

    pub(crate) fn from_index(index: usize) -> Option<Self> {
        u16::try_from(index).ok().map(Self)
    }

    pub(crate) fn declared(index: usize) -> Option<Self> {
        u16::try_from(COUNT + index).ok().map(Self)
    }
}

static CORE_ROWS: [u16; 8192] = rows_by_code(OpSet::Core as usize);
static EXTENDED_ROWS: [[u16; 128]; OpSet::LegacyDebugInfo as usize + 1] = {
    let mut sets = [[0; 128]; _];
    let mut set = 1;
    while set < sets.len() {
        sets[set] = rows_by_code(set);
        set += 1;
    }
    sets
};

const fn rows_by_code<const N: usize>(wanted: usize) -> [u16; N] {
    let (mut rows, mut row) = ([0; N], 0);
    while row < COUNT {
        if let Some((set, code)) = OPS[row].encoding
            && set as usize == wanted
        {
            rows[code as usize] = row as u16;
        }
        row += 1;
    }
    rows
}

impl fmt::Debug for Op {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.builtin() {
            Some(info) => out.write_str(info.name),
            None => write!(out, "declared op {}", self.declared_index()),
        }
    }
}

/// An op that is not built in, such as a backend's intrinsic.
///
/// It takes any operands, then any literals, and until told otherwise passes assume that it may
/// do anything.
///
/// ```
/// use tepui_ir::eval::{Datum, EvalError};
/// use tepui_ir::{Module, OpDecl, Props, Scalar};
///
/// let swap = OpDecl::new("acme.swap_bytes").with_props(Props::SPECULATABLE).with_meaning(
///     |_, _, operands| {
///         let [word] = operands else { return Err(EvalError::NoModel) };
///         let bits = word.bits().ok_or(EvalError::UndefinedValue)?;
///         Ok(Datum::scalar(Scalar::U32, (bits as u32).swap_bytes().into()))
///     },
/// );
/// let mut module = Module::default();
/// let op = module.globals_mut().declare_op(swap)?;
/// assert_eq!(module.globals().declared_op("acme.swap_bytes"), Some(op));
/// # Ok::<(), tepui_ir::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct OpDecl {
    name: String,
    props: Props,
    pub(crate) meaning: Option<Meaning>,
    /// The names of its operands, and those of its literals.
    pub(crate) fields: [Vec<String>; 2],
}

impl OpDecl {
    /// An op called `name`.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), props: Props::UNKNOWN, meaning: None, fields: Default::default() }
    }

    /// This op with exactly the properties `props`.
    #[must_use]
    pub fn with_props(self, props: Props) -> Self {
        Self { props, ..self }
    }

    /// This op with names for its `operands` and `literals`, which the text form shows. An instruction has each of them:
    /// an operand that is left out is [`Type::VOID`](crate::Type::VOID), and such a literal is `u32::MAX`.
    #[must_use]
    pub fn with_fields(self, operands: &[&str], literals: &[&str]) -> Self {
        Self {
            fields: [operands, literals]
                .map(|names| names.iter().map(|&name| name.into()).collect()),
            ..self
        }
    }

    /// This op computing what `meaning` does, which is then how it is folded and interpreted if it
    /// is [pure](Props::is_pure). The text form has no meanings: declare the op again once it is
    /// parsed.
    #[must_use]
    pub fn with_meaning(self, meaning: Meaning) -> Self {
        Self { meaning: Some(meaning), ..self }
    }

    #[inline]
    pub(crate) fn info(&self) -> OpInfo<'_> {
        const ROW: OpInfo<'_> = OpInfo::new("", ResultKind::Typed, &[Many(Id), Many(Word)]);
        OpInfo { name: &self.name, props: self.props, ..ROW }
    }
}
