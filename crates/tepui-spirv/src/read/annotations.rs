//! Names, decorations and execution modes. They come before their targets, and wait with the ids.

use tepui_ir::spv::{Decoration, ExecutionMode};
use tepui_ir::{Annotation, AnnotationKind, Error, Slot, SlotKind, Value};

use super::Reader;
use super::ids::Meaning;
use super::stream::Instruction;
use crate::encoding::opcode::*;

pub(super) fn is_annotation(opcode: u16) -> bool {
    matches!(opcode, NAME | MEMBER_NAME | DECORATE..=GROUP_MEMBER_DECORATE)
        || matches!(
            opcode,
            DECORATE_ID | MEMBER_DECORATE_ID | DECORATE_STRING | MEMBER_DECORATE_STRING
        )
}

/// An annotation whose parameters are still words.
struct Raw<'a> {
    target: u32,
    member: Option<u32>,
    kind: AnnotationKind,
    slots: &'static [Slot],
    parameters: &'a [u32],
}

impl<'a> Raw<'a> {
    #[inline(always)]
    fn of(at: Instruction<'a>) -> Result<Self, Error> {
        let ([target], mut parameters) = at.split()?;
        let mut take = || parameters.split_off_first().copied().ok_or_else(|| at.too_short());
        let member = match at.opcode {
            MEMBER_NAME | MEMBER_DECORATE | MEMBER_DECORATE_ID | MEMBER_DECORATE_STRING => {
                Some(take()?)
            }
            _ => None,
        };
        let kind = match at.opcode {
            NAME | MEMBER_NAME => AnnotationKind::Name,
            EXECUTION_MODE | EXECUTION_MODE_ID => AnnotationKind::Mode(ExecutionMode(take()?)),
            _ => AnnotationKind::Decoration(Decoration(take()?)),
        };
        let slots = kind.slots().ok_or_else(|| Error::new(format!("{kind:?} is unknown")))?;
        Ok(Self { target, member, kind, slots, parameters })
    }

    #[inline]
    fn has_ids(&self) -> bool {
        self.slots.iter().any(|slot| slot.kind() == SlotKind::Id)
    }
}

impl<'a> Reader<'a> {
    /// Takes an annotation where it stands, before any definition.
    pub(super) fn early_annotation(&mut self, at: Instruction<'a>) -> Result<(), Error> {
        match at.opcode {
            DECORATION_GROUP => {
                self.ids.define(at.split::<1>()?.0[0], Meaning::DecorationGroup).map(drop)
            }
            GROUP_DECORATE | GROUP_MEMBER_DECORATE => self.apply_group(at),
            _ => {
                let raw = Raw::of(at)?;
                let entry = self.ids.entry(raw.target)?;
                if !matches!(
                    entry.meaning,
                    Meaning::Unknown | Meaning::Set(..) | Meaning::DecorationGroup
                ) && raw.kind != AnnotationKind::Name
                {
                    return Err(Error::new(
                        "a decoration comes after the definition of its target",
                    ));
                }
                if raw.has_ids() {
                    entry.awaits_decoration = true;
                    self.late.push(at);
                    return Ok(());
                }
                self.annotate(&raw)
            }
        }
    }

    /// Takes an execution mode, or a decoration with id operands, once all globals are defined.
    pub(super) fn late_annotation(&mut self, at: Instruction<'_>) -> Result<(), Error> {
        let raw = Raw::of(at)?;
        let func = self.ids.value(raw.target).ok().and_then(|v| self.module.globals().as_func(v));
        if matches!(raw.kind, AnnotationKind::Mode(_)) && func.is_none() {
            return Err(self.ids.is_not(raw.target, "a function"));
        }
        self.annotate(&raw)
    }

    #[inline(always)]
    fn annotate(&mut self, raw: &Raw<'_>) -> Result<(), Error> {
        let mut annotation = Annotation::new(raw.kind, raw.parameters).of_member(raw.member);
        // Literals are taken as they are, and are the verifier's to check.
        if raw.has_ids() {
            let global = |id: u32| self.ids.global(id).map(Value::from);
            self.decoder.fields(raw.slots, raw.parameters, global)?;
            (annotation.operands, annotation.literals) =
                (&self.decoder.operands, &self.decoder.literals);
        }
        let (entry, globals) = (self.ids.entry(raw.target)?, self.module.globals_mut());
        match entry.meaning {
            Meaning::Global(global) | Meaning::Set(global, _) => {
                globals.annotate(global, annotation)
            }
            Meaning::Type(ty) => globals.annotate(ty.global(), annotation),
            // A group may have said the same, and SPIR-V allows most decorations only once.
            _ if self.has_groups && globals.entries(entry.annotations).any(|a| a == annotation) => {
            }
            _ => entry.annotations = globals.extended(entry.annotations, annotation),
        }
        Ok(())
    }

    fn apply_group(&mut self, at: Instruction<'_>) -> Result<(), Error> {
        let ([group], targets) = at.split()?;
        self.has_groups = true;
        let entry = self.ids.get(group);
        if !matches!(entry.meaning, Meaning::DecorationGroup) || entry.awaits_decoration {
            return Err(self.ids.is_not(group, "a group of literal decorations"));
        }
        let globals = self.module.globals_mut();
        let decorations: Vec<(AnnotationKind, Vec<u32>)> = (globals.entries(entry.annotations))
            .filter(|decoration| decoration.kind != AnnotationKind::Name)
            .map(|decoration| (decoration.kind, decoration.literals.to_vec()))
            .collect();
        for target in targets.chunks(if at.opcode == GROUP_DECORATE { 1 } else { 2 }) {
            let entry = self.ids.entry(target[0])?;
            for (kind, literals) in decorations.iter().rev() {
                let decoration = Annotation::new(*kind, literals).of_member(target.get(1).copied());
                if !globals.entries(entry.annotations).any(|other| other == decoration) {
                    entry.annotations = globals.extended(entry.annotations, decoration);
                }
            }
        }
        Ok(())
    }
}
