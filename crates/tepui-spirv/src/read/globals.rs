//! Types, constants, variables and the other definitions outside functions.

use tepui_ir::{Annotations, Error, Global, Layout, Op, SlotKind};

use super::Reader;
use super::decode::Head;
use super::ids::Meaning;
use super::stream::Instruction;
use crate::encoding::{opcode, set_named};

impl<'a> Reader<'a> {
    pub(super) fn global(&mut self, at: Instruction<'a>) -> Result<Global, Error> {
        let head = Head::of(at, &self.ids)?;
        if matches!(at.opcode, opcode::EXT_INST | opcode::EXT_INST_WITH_FORWARD_REFS) {
            self.reserve_operands(head, at)?;
        }
        let def = self.decoder.def(head, &self.ids)?;
        let globals = self.module.globals_mut();
        let Some(id) = head.result else { return Ok(globals.add(def)) };
        let entry = self.ids.entry(id)?;
        let is_decorated = entry.awaits_decoration || globals.is_decorated(entry.annotations);
        let global = match entry.meaning {
            Meaning::Reserved(global) => {
                globals.define(global, def);
                global
            }
            Meaning::Unknown if globals.is_internable(def.op) && !is_decorated => {
                globals.intern(def)
            }
            Meaning::Unknown => globals.add(def),
            _ => return Err(super::ids::defined_twice(id)),
        };
        // Of equal constants or types with different names, the first keeps its name.
        if entry.annotations != Annotations::NONE
            && globals.annotations(global) == Annotations::NONE
        {
            globals.set_annotations(global, entry.annotations);
        }
        let set = (def.op == Op::ExtInstImport).then(|| set_named(def.literals)).flatten();
        entry.meaning = match (set, globals.as_type(global.into())) {
            (Some(set), _) => Meaning::Set(global, set),
            (_, Some(ty)) => Meaning::Type(ty),
            _ => Meaning::Global(global),
        };
        Ok(global)
    }

    /// Lets `id` be referred to before it is defined.
    pub(super) fn reserve(&mut self, id: u32, at: Instruction<'a>) -> Result<(), Error> {
        let entry = self.ids.entry(id)?;
        if let Meaning::Unknown = entry.meaning {
            entry.meaning = Meaning::Reserved(self.module.globals_mut().reserve());
            self.reserved.push((id, at));
        }
        Ok(())
    }

    /// Debug records may refer to later ones.
    fn reserve_operands(&mut self, head: Head<'_>, at: Instruction<'a>) -> Result<(), Error> {
        let mut layout = Layout::new(head.info.slots());
        for &word in head.rest {
            if layout.peek().is_some_and(|slot| slot.kind() == SlotKind::Id) {
                self.reserve(word, at)?;
            }
            layout.fill(word)?;
        }
        Ok(())
    }
}
