//! Reading a function together with the globals that it refers to.

use std::ops::Deref;

use crate::spv::{Capability, Decoration, MemoryAccess};
use crate::{
    AnnotationKind, Def, Func, Function, Global, Globals, Header, Inst, Op, Props, Scalar, Type,
    TypeKind, Value,
};

/// A function and its module's globals. It answers for any [`Value`], local or global, and
/// dereferences to the [`Function`].
#[derive(Clone, Copy, Debug)]
pub struct View<'a> {
    header: &'a Header,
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
    pub(crate) fn new(header: &'a Header, globals: &'a Globals, function: &'a Function) -> Self {
        Self { header, globals, function }
    }

    /// The module's header.
    #[inline]
    pub fn header(self) -> &'a Header {
        self.header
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

    /// What may be assumed about `inst`: its op's properties, adjusted for its operands.
    ///
    /// A call does what its callee's [summary](crate::Summary) says, a volatile access has an
    /// [effect](Props::EFFECT), and whatever gives a cooperative matrix is
    /// [convergent](Props::CONVERGENT).
    #[inline]
    pub fn props(self, inst: Inst) -> Props {
        let data = &self.function.insts[inst];
        let props = self.globals.info(data.op).props();
        let is_access = props.intersects(Props::READS | Props::WRITES);
        let may_differ = is_access && (data.literals.len != 0 || data.op == Op::FunctionCall)
            || self.globals.has_volatile() | self.globals.has_cooperative();
        if may_differ { self.adjusted_props(inst, props) } else { props }
    }

    #[inline(never)]
    fn adjusted_props(self, inst: Inst, mut props: Props) -> Props {
        let data = &self.function.insts[inst];
        if let Some(summary) = self.callee(inst).and_then(|callee| self.globals.summary(callee)) {
            return summary.call_props();
        }
        if props.intersects(Props::READS | Props::WRITES)
            && (data.literals.len != 0 || self.globals.has_volatile())
            && self.is_volatile(inst)
        {
            props = props | Props::EFFECT;
        }
        if self.globals.has_cooperative()
            && matches!(self.globals.kind(data.ty), TypeKind::CooperativeMatrix { .. })
            && !matches!(data.op, Op::Phi | Op::FunctionParameter | Op::Load | Op::CopyObject)
        {
            props = props.without(Props::SPECULATABLE | Props::LANEWISE) | Props::CONVERGENT;
        }
        props
    }

    fn is_volatile(self, inst: Inst) -> bool {
        use crate::spv::{EnumKind, ImageOperands};
        let def = self.def(inst);
        let mut is_marked = false;
        // Operands that do not fit the op are the verifier's to report.
        _ = self.globals.info(def.op).fields(def.operands, def.literals, |field| {
            is_marked |= match field {
                crate::Field::Enum(EnumKind::MemoryAccess, mask) => mask & MemoryAccess::Volatile.0,
                crate::Field::Enum(EnumKind::ImageOperands, mask) => {
                    mask & ImageOperands::VolatileTexel.0
                }
                _ => 0,
            } != 0;
        });
        is_marked
            || self.globals.has_volatile() && def.operands.iter().any(|&v| self.may_be_volatile(v))
    }

    /// Whether `value` is a pointer or an image that may come from something declared volatile.
    fn may_be_volatile(self, value: Value) -> bool {
        let (globals, ty) = (self.globals, self.ty(value));
        if globals.storage_class(ty).is_none() {
            return globals.op(ty.global()) == Op::TypeImage;
        }
        let root = self.root(value);
        let Some(variable) = root.as_global() else {
            return self.def(root).op != Op::Variable;
        };
        let says_volatile = |global: Global| {
            let volatile = AnnotationKind::Decoration(Decoration::Volatile);
            globals.entries(globals.annotations(global)).any(|entry| entry.kind == volatile)
        };
        let element = |&ty: &Type| match globals.kind(ty) {
            TypeKind::Array { element, .. } | TypeKind::RuntimeArray { element } => Some(element),
            _ => None,
        };
        let block = std::iter::successors(globals.pointee(globals.ty(variable)), element).last();
        says_volatile(variable) || block.is_none_or(|block| says_volatile(block.global()))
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
        !self.header.capabilities.contains(&needed)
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
