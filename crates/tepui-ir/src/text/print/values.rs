//! Operands, and an op with its fields.

use super::{Printer, names, plan};
use crate::spv::{self, EnumKind};
use crate::text::numbers;
use crate::text::syntax::is_keyword;
use crate::{Def, Field, Global, Layout, Op, Scalar, Slot, Type, TypeKind, Value};

impl Printer<'_> {
    pub(super) fn value(&mut self, value: impl Into<Value>) {
        let value = value.into();
        match value.as_inst() {
            Some(inst) => self.out += self.local_names[inst].as_deref().unwrap_or("%?"),
            None if self.plan.is_inline(value.global()) => self.inline(value.global()),
            None => self.out += self.global_names[value.global()].as_deref().unwrap_or("@?"),
        }
    }

    fn inline(&mut self, global: Global) {
        let globals = self.globals;
        let def = globals.def(global);
        if let Some((scalar, bits)) = self.inline_scalar(global.into()) {
            return self.out += &numbers::format_typed(scalar, bits);
        }
        match globals.kind(Type(global.0)) {
            TypeKind::Void => put!(self, "void"),
            TypeKind::Scalar(scalar) => self.out += &numbers::scalar_name(scalar),
            TypeKind::Vector { element, count } => self.generic(&format!("vec{count}<"), element),
            TypeKind::Matrix { column, count } => self.generic(&format!("mat{count}<"), column),
            TypeKind::Pointer { class, pointee: Some(pointee) } => {
                self.generic(&format!("ptr<{class:?}, "), pointee);
            }
            TypeKind::Array { element, .. } | TypeKind::RuntimeArray { element } => {
                self.out.push('[');
                self.value(element);
                if let Some(&length) = def.operands.get(1) {
                    put!(self, "; ");
                    self.value_or_number(length, Some(Scalar::U32));
                }
                self.out.push(']');
            }
            _ if def.op == Op::Undef => self.generic("undef<", def.ty),
            _ if def.op == Op::ConstantNull => self.generic("null<", def.ty),
            _ => {
                let element = globals.shape(def.ty).map(|(scalar, _)| scalar);
                self.value(def.ty);
                self.list("(", def.operands, |p, &part| p.value_or_number(part, element));
                self.out.push(')');
            }
        }
    }

    fn generic(&mut self, opening: &str, ty: Type) {
        self.out += opening;
        self.value(ty);
        self.out.push('>');
    }

    fn inline_scalar(&self, value: Value) -> Option<(Scalar, u64)> {
        let global = value.as_global().filter(|&global| self.plan.is_inline(global))?;
        let bits = self.globals.bits(value)?;
        let (scalar, _) = self.globals.shape(self.globals.ty(global))?;
        (self.globals.op(global) != Op::ConstantNull).then_some((scalar, bits))
    }

    /// `value`, without its type if it is a number of the `implied` one.
    fn value_or_number(&mut self, value: Value, implied: Option<Scalar>) {
        match self.inline_scalar(value).filter(|&(scalar, _)| Some(scalar) == implied) {
            Some((scalar, bits)) => self.out += &numbers::format(scalar, bits),
            None => self.value(value),
        }
    }

    pub(super) fn op(&mut self, op: Op) {
        match self.globals.info(op).name() {
            name if op.builtin().is_none() && is_keyword(name) => put!(self, "\"{name}\""),
            name => self.out += name,
        }
    }

    pub(super) fn def(&mut self, def: Def<'_>) {
        self.op(def.op);
        if matches!(def.op, Op::Constant | Op::SpecConstant) {
            if let Some((scalar, bits)) = plan::number(self.globals, def.ty, def.literals) {
                return put!(self, " {}", numbers::format(scalar, bits));
            }
            put!(self, " words");
        }
        let [operands, literals] = self.globals.field_names(def.op);
        let is_named = operands.len() + literals.len() > 0
            && (operands.len(), literals.len()) == (def.operands.len(), def.literals.len());
        let operands =
            operands.iter().zip(def.operands).filter(|field| *field.1 != crate::Type::VOID.into());
        let literals = literals.iter().zip(def.literals).filter(|field| *field.1 != u32::MAX);
        if !is_named || operands.clone().count() + literals.clone().count() == 0 {
            self.fields(" ", self.globals.info(def.op).slots(), def.operands, def.literals);
            return;
        }
        let mut gap = " ";
        for (name, &value) in operands {
            put!(self, "{}{name}: ", std::mem::replace(&mut gap, ", "));
            self.value(value);
        }
        for (name, word) in literals {
            put!(self, "{}{name}: {word}", std::mem::replace(&mut gap, ", "));
        }
    }

    /// The fields, with `lead` before the first. Says whether there were any.
    pub(super) fn fields(
        &mut self,
        lead: &str,
        slots: &'static [Slot],
        operands: &[Value],
        literals: &[u32],
    ) -> bool {
        let (start, mut gap) = (self.out.len(), lead);
        let fits = Layout::new(slots).fields(operands, literals, |field| {
            self.out += std::mem::replace(&mut gap, ", ");
            match field {
                Field::Id(value) => self.value(value),
                Field::Word(word) => put!(self, "{word}"),
                Field::Text(words) => {
                    self.out += &names::quoted(&spv::text_bytes(words).collect::<Vec<u8>>());
                }
                Field::Enum(kind, value) => self.enumerant(kind, value),
                Field::Opcode(op, _) => self.op(op),
            }
        });
        if fits.is_err() {
            self.out.truncate(start);
            put!(self, "{lead}?");
            self.list(" ", operands, |p, &operand| p.value(operand));
            put!(self, " {literals:?}");
        }
        self.out.len() > start
    }

    pub(super) fn enumerant(&mut self, kind: EnumKind, value: u32) {
        let mut rest = value;
        loop {
            let part = if kind.is_mask() { rest & rest.wrapping_neg() } else { rest };
            match kind.find(part) {
                Some(enumerant) => self.out += enumerant.name(),
                None => put!(self, "{part}"),
            }
            rest ^= part;
            if rest == 0 {
                return;
            }
            self.out.push('|');
        }
    }
}
