//! Names, decorations and execution modes.

use tepui_ir::{Annotation, AnnotationKind, Annotations, Error, Flags, Layout, SlotKind};

use super::Writer;
use crate::encoding::opcode::*;

impl Writer<'_> {
    #[inline(always)]
    pub(super) fn annotate(
        &mut self,
        id: u32,
        list: Annotations,
        flags: Flags,
    ) -> Result<(), Error> {
        if flags != Flags::empty() {
            flags.decorations().for_each(|flag| self.decorations.emit(DECORATE, &[id, flag.0]));
        }
        if list == Annotations::NONE { Ok(()) } else { self.annotations(id, list) }
    }

    fn annotations(&mut self, id: u32, list: Annotations) -> Result<(), Error> {
        self.entries.extend(self.module.globals().entries(list));
        while let Some(annotation) = self.entries.pop() {
            self.annotation(id, &annotation)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn annotation(&mut self, id: u32, annotation: &Annotation<'_>) -> Result<(), Error> {
        let &Annotation { kind, member, operands, literals, .. } = annotation;
        let slots = kind.slots().ok_or_else(|| Error::new(format!("{kind:?} is unknown")))?;
        let has_ids = !operands.is_empty();
        let (section, opcodes, number) = match kind {
            AnnotationKind::Decoration(decoration) => {
                let opcodes = match slots {
                    _ if has_ids => [DECORATE_ID, MEMBER_DECORATE_ID],
                    [first, ..]
                        if first.kind() == SlotKind::Text
                            && slots[slots.len() - 1].kind() == SlotKind::Text =>
                    {
                        [DECORATE_STRING, MEMBER_DECORATE_STRING]
                    }
                    _ => [DECORATE, MEMBER_DECORATE],
                };
                (&mut self.decorations, opcodes, Some(decoration.0))
            }
            AnnotationKind::Mode(mode) => {
                let opcode = if has_ids { EXECUTION_MODE_ID } else { EXECUTION_MODE };
                (&mut self.modes, [opcode; 2], Some(mode.0))
            }
            _ => (&mut self.names, [NAME, MEMBER_NAME], None),
        };
        let start = section.words.len();
        section.push_all(&[opcodes[usize::from(member.is_some())].into(), id]);
        section.push_all(member.as_slice());
        section.push_all(number.as_slice());
        if has_ids {
            let visit = |field| section.field(field, |value| self.ids.operand(value));
            Layout::new(slots).fields(operands, literals, visit)?;
        } else {
            section.push_all(literals);
        }
        section.end(start);
        Ok(())
    }
}
