//! Reading a function together with the globals that it refers to.

use std::ops::Deref;

use crate::module::Preamble;
use crate::spv::{Capability, EnumKind, ImageOperands, MemoryAccess};
use crate::{
    Def, EntryPoint, Field, Func, Function, Globals, Header, Inst, Op, Props, Qualifiers, Role,
    Scalar, Type, TypeKind, Value,
};

/// A function and its module's globals. It answers for any [`Value`], local or global, and
/// dereferences to the [`Function`].
#[derive(Clone, Copy, Debug)]
pub struct View<'a> {
    preamble: &'a Preamble,
    globals: &'a Globals,
    function: &'a Function,
}

impl Deref for View<'_> {
    type Target = Function;

    #[inline]
    fn deref(&self) -> &Function {
        self.function
    }
}

impl<'a> View<'a> {
    #[inline]
    pub(crate) fn new(
        preamble: &'a Preamble,
        globals: &'a Globals,
        function: &'a Function,
    ) -> Self {
        Self { preamble, globals, function }
    }

    /// The module's header.
    #[inline]
    pub fn header(self) -> &'a Header {
        &self.preamble.header
    }

    /// The module's entry points.
    #[inline]
    pub fn entry_points(self) -> &'a [EntryPoint] {
        &self.preamble.entry_points
    }

    /// The module's globals.
    #[inline]
    pub fn globals(self) -> &'a Globals {
        self.globals
    }

    /// The function, for as long as the module is borrowed.
    #[inline]
    pub fn function(self) -> &'a Function {
        self.function
    }

    /// The definition of `value`.
    // Callers mostly want one or two of the parts, and inlining drops the rest.
    #[inline(always)]
    pub fn def(self, value: impl Into<Value>) -> Def<'a> {
        let value = value.into();
        match value.as_inst() {
            Some(inst) => self.function.inst_def(inst),
            None => self.globals.def(value.global()),
        }
    }

    /// The type of `value`.
    #[inline]
    pub fn ty(self, value: impl Into<Value>) -> Type {
        let value = value.into();
        match value.as_inst() {
            Some(inst) => self.function.insts[inst].ty,
            None => self.globals.ty(value.global()),
        }
    }

    /// The function that `inst` calls, if it is a call.
    #[inline]
    pub fn callee(self, inst: Inst) -> Option<Func> {
        let is_call = self.op(inst) == Op::FunctionCall;
        is_call.then(|| self.globals.as_func(*self.operands(inst).first()?))?
    }

    /// The pointer that `pointer` was derived from by copies and access chains: a variable, a
    /// parameter, or something that passes cannot see through.
    pub fn root(self, mut pointer: Value) -> Value {
        while let Some(base) = pointer.as_inst().and_then(|inst| self.base(inst)) {
            pointer = base;
        }
        pointer
    }

    /// The pointer that `inst` copies or points into, if it is such an instruction.
    #[inline]
    pub fn base(self, inst: Inst) -> Option<Value> {
        let op = self.op(inst);
        if op != Op::CopyObject && !self.globals.info(op).props().contains(Props::ADDRESS) {
            return None;
        }
        let is_pointer = |value: &Value| self.globals.storage_class(self.ty(*value)).is_some();
        self.operands(inst).iter().copied().find(is_pointer)
    }

    /// The most that `inst` may do: its op's properties, adjusted for its operands.
    ///
    /// A call does what its callee's [summary](crate::Summary) says, and whatever gives a cooperative
    /// matrix is [convergent](Props::CONVERGENT). In a module with anything volatile, every access
    /// counts as an [effect](Props::EFFECT). `tepui-semantics` knows better, and is what passes ask.
    #[inline]
    pub fn props(self, inst: Inst) -> Props {
        let props = self.stated_props(inst);
        let may_be_volatile = self.globals.used_qualifiers().contains(Qualifiers::VOLATILE)
            && props.intersects(Props::READS | Props::WRITES)
            && self.op(inst) != Op::FunctionCall;
        if may_be_volatile { props | Props::EFFECT } else { props }
    }

    /// As [`Self::props`], from the instruction alone: decorations of what it accesses do not count.
    #[inline]
    pub fn stated_props(self, inst: Inst) -> Props {
        let data = &self.function.insts[inst];
        let props = self.globals.info(data.op).props();
        let may_have_mask = data.literals.len != 0
            && !props.contains(Props::SPECULATABLE)
            && data.op.builtin().is_some();
        let may_differ =
            may_have_mask | (data.op == Op::FunctionCall) | self.globals.has_cooperative();
        if may_differ { self.adjusted_props(inst, props) } else { props }
    }

    #[inline(never)]
    fn adjusted_props(self, inst: Inst, mut props: Props) -> Props {
        let def = self.def(inst);
        if let Some(summary) = self.callee(inst).and_then(|callee| self.globals.summary(callee)) {
            return summary.call_props();
        }
        let info = self.globals.info(def.op);
        if let (Op::Load | Op::Store, &[mask, ..]) = (def.op, def.literals) {
            props |= mask_props(Field::Enum(EnumKind::MemoryAccess, mask));
        } else if !def.literals.is_empty()
            && (info.role(0) == Role::Handle || props.intersects(Props::READS | Props::WRITES))
        {
            // Operands that do not fit the op are the verifier's to report.
            _ = info.fields(def.operands, def.literals, |field| props |= mask_props(field));
        }
        if self.globals.has_cooperative()
            && matches!(self.globals.kind(def.ty), TypeKind::CooperativeMatrix { .. })
            && !matches!(def.op, Op::Phi | Op::FunctionParameter | Op::Load | Op::CopyObject)
        {
            props = (props - (Props::SPECULATABLE | Props::LANEWISE)) | Props::CONVERGENT;
        }
        props
    }

    /// Whether `ty` is an 8- or 16-bit number, or a vector of them, that the module's capabilities
    /// only let it load, store and convert. SPIR-V then has no constant or phi of that type.
    #[inline]
    pub fn is_storage_only(self, ty: Type) -> bool {
        let needed = match self.globals.shape(ty) {
            Some((Scalar::Int { bits: 8, .. }, _)) => Capability::Int8,
            Some((Scalar::Int { bits: 16, .. }, _)) => Capability::Int16,
            Some((Scalar::Float { bits: 16 }, _)) => Capability::Float16,
            _ => return false,
        };
        !self.header().capabilities.contains(&needed)
    }

    /// The name of the function, or a stand-in, for messages.
    pub fn name(self) -> String {
        let name = self.globals.name(self.global()).filter(|name| !name.is_empty());
        name.unwrap_or_else(|| format!("{:?}", self.func()))
    }

    /// An error about `inst`, whose message names the function, the op and the source line.
    pub fn error(self, inst: Inst, cause: impl std::fmt::Display) -> crate::Error {
        let what = match self.op(inst) {
            Op::Exit => self.exit_name(self.block_of(inst)),
            op => self.globals.info(op).name(),
        };
        let position = self.blocks().flat_map(|block| self.insts(block)).position(|i| i == inst);
        let mut place = match position {
            Some(position) => format!("instruction {} ({what})", position + 1),
            None => what.to_owned(),
        };
        if let Some((file, line)) = self.globals.file_and_line(self.location(inst)) {
            place += &format!(", from {file}:{line}");
        }
        crate::Error::new(format!("function `{}`, {place}: {cause}", self.name()))
            .at(crate::Place::Inst(self.func(), inst))
    }
}

/// What a mask among an op's literals adds to the op. An access that is volatile, or that makes a write
/// visible to later ones, does more than give a value. Texels that others may write are memory.
fn mask_props(field: Field<'_>) -> Props {
    match field {
        Field::Enum(EnumKind::MemoryAccess, mask)
            if mask & (MemoryAccess::Volatile.0 | MemoryAccess::MakePointerVisible.0) != 0 =>
        {
            Props::EFFECT
        }
        Field::Enum(EnumKind::ImageOperands, mask) => {
            let (mut props, acts) = (
                Props::empty(),
                ImageOperands::VolatileTexel.0 | ImageOperands::MakeTexelVisible.0,
            );
            props.set(Props::EFFECT, mask & acts != 0);
            props.set(
                Props::READS | Props::ANY_MEMORY | Props::DIVERGENT,
                mask & (acts | ImageOperands::NonPrivateTexel.0) != 0,
            );
            props
        }
        _ => Props::empty(),
    }
}
