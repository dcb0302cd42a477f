//! What stands in `#[…]` after a declaration, a parameter or an instruction.

use super::{Printer, names};
use crate::spv::EnumKind;
use crate::text::syntax::{ANY_SLOTS, hint_slots};
use crate::{Annotation, AnnotationKind, Annotations, Exit, Inst, Line, Op, View};

/// A list of attributes that is being written.
pub(super) struct List {
    is_empty: bool,
    /// The member of the last attribute. Each member starts a line.
    member: Option<u32>,
}

impl Printer<'_> {
    pub(super) fn open_attributes(&self) -> List {
        List { is_empty: true, member: None }
    }

    pub(super) fn close_attributes(&mut self, list: List) {
        if !list.is_empty {
            self.out += if list.member.is_some() { "\n]" } else { "]" };
        }
    }

    /// Makes way for another attribute of the whole.
    pub(super) fn attribute(&mut self, list: &mut List) {
        self.out += if std::mem::take(&mut list.is_empty) { " #[" } else { ", " };
    }

    /// All annotations but the name that the identifier spells. They come last in a list.
    pub(super) fn annotations(&mut self, list: &mut List, annotations: Annotations) {
        let mut entries: Vec<Annotation<'_>> = self.globals.entries(annotations).collect();
        let is_name = |a: &Annotation<'_>| a.kind == AnnotationKind::Name && a.member.is_none();
        if names::spelled_name(self.globals, annotations).is_some()
            && let Some(newest) = entries.iter().position(is_name)
        {
            entries.remove(newest);
        }
        entries.reverse();
        entries.sort_by_key(|entry| entry.member);
        for entry in entries {
            match entry.member {
                Some(member) if list.member != entry.member => {
                    self.out += if std::mem::take(&mut list.is_empty) { " #[" } else { "," };
                    put!(self, "\n  {member}: ");
                    list.member = entry.member;
                }
                _ => self.attribute(list),
            }
            self.annotation(entry);
        }
    }

    fn annotation(&mut self, entry: Annotation<'_>) {
        match entry.kind {
            AnnotationKind::Name => put!(self, "Name"),
            AnnotationKind::Mode(mode) => put!(self, "mode {mode:?}"),
            AnnotationKind::Decoration(decoration) => {
                if EnumKind::Decoration.find(decoration.0).is_none() {
                    put!(self, "decoration ");
                }
                put!(self, "{decoration:?}");
            }
        }
        let slots = entry.kind.slots().unwrap_or(ANY_SLOTS);
        if self.fields("(", slots, entry.operands, entry.literals) {
            self.out.push(')');
        }
    }

    pub(super) fn inst_attributes(&mut self, view: View<'_>, inst: Inst) {
        let mut list = self.open_attributes();
        let block = view.block_of(inst);
        if let Exit::Construct(construct) = view.exit(block)
            && inst == view.terminator(block)
            && view.hints(construct) != [0]
        {
            self.attribute(&mut list);
            self.fields("control(", hint_slots(view.kind(construct)), &[], view.hints(construct));
            self.out.push(')');
        }
        for decoration in view.flags(inst).decorations() {
            self.attribute(&mut list);
            put!(self, "{decoration:?}");
        }
        let source = self.globals.source(view.location(inst));
        if let Some(Line { file, line, column }) = source.line {
            self.attribute(&mut list);
            put!(self, "line(");
            self.value(file);
            put!(self, ", {line}, {column})");
        }
        for (name, record) in
            [("debug_line", source.debug_line), ("debug_scope", source.debug_scope)]
        {
            if let Some(record) = record {
                self.attribute(&mut list);
                let def = self.globals.def(record);
                self.out += name;
                if !matches!(def.op, Op::DebugLine | Op::DebugScope) {
                    self.out.push(' ');
                    self.op(def.op);
                }
                self.out.push('(');
                self.list("", def.operands, |p, &part| p.value(part));
                self.out.push(')');
            }
        }
        self.annotations(&mut list, view.annotations(inst));
        self.close_attributes(list);
    }
}
