//! Gives each variable a place in the frame, or a region.

use cranelift_codegen::ir::{self as clif, types::I32};
use smallvec::smallvec;
use tepui::interp::Binding;
use tepui::ir::spv::{BuiltIn, Decoration, StorageClass};
use tepui::ir::{AnnotationKind, Op, TypeKind, Value};

use super::state::{Attempt, Home, MAX_BYTES, Parts, TOO_LARGE, Translator};
use super::values::UNKNOWN_TYPE;
use crate::abi::{Contents, NOTHING};

impl Translator<'_> {
    /// Places the variables that the instruction in hand is or mentions. Inputs get their values,
    /// for the invocation with the local `index`.
    pub(super) fn place_variables(&mut self, index: clif::Value) -> Attempt<()> {
        let function = self.function;
        for value in function.operands(self.inst).iter().copied().chain([self.inst.into()]) {
            if function.def(value).op == Op::Variable && !self.homes.contains_key(&value) {
                let home = self.place(value, index)?;
                self.homes.insert(value, home);
            }
        }
        Ok(())
    }

    fn place(&mut self, variable: Value, index: clif::Value) -> Attempt<Home> {
        let (globals, def) = (self.function.globals(), self.function.def(variable));
        let decoration = |which| globals.decoration(variable.as_global()?, which);
        let number = |which| decoration(which)?.first().copied();
        let (class, ty) =
            globals.storage_class(def.ty).zip(globals.pointee(def.ty)).ok_or("it has no type")?;
        // Lowering has made arrays of words of all that the application does not bind.
        let len = || {
            let words = globals.member_count(ty).ok_or(UNKNOWN_TYPE)?;
            words.checked_mul(4).filter(|&len| len as usize <= MAX_BYTES).ok_or(TOO_LARGE)
        };
        let contents = match (class, def.operands) {
            (StorageClass::Input, _) if let Some(which) = number(Decoration::BuiltIn) => {
                return self.place_input(BuiltIn(which), index);
            }
            (StorageClass::Function | StorageClass::Private, []) => {
                let len = len()?;
                let start = 8 * self.reserve(len.div_ceil(8) as usize)? as i32;
                return Ok(Home::Frame { start, len });
            }
            (StorageClass::Private, &[table]) if decoration(Decoration::NonWritable).is_some() => {
                let words = self.function.def(table).operands.iter();
                let words = words.map(|&word| globals.bits(word).unwrap_or(0) as u32);
                let bytes = words.flat_map(u32::to_le_bytes).chain(std::iter::repeat(0));
                Contents::Table(bytes.take(len()? as usize).collect())
            }
            (StorageClass::Workgroup, _) => Contents::Shared(len()?),
            (StorageClass::PushConstant, _) => {
                let offsets = (globals.entries(globals.annotations(ty.global())))
                    .filter(|entry| entry.kind == AnnotationKind::Decoration(Decoration::Offset))
                    .flat_map(|entry| entry.literals);
                Contents::PushConstants { last_member: *offsets.max().unwrap_or(&0), needed: 0 }
            }
            (StorageClass::StorageBuffer | StorageClass::Uniform, _) => {
                let set = number(Decoration::DescriptorSet).unwrap_or(0);
                let binding = number(Decoration::Binding).ok_or("its buffer has no binding")?;
                match globals.kind(ty) {
                    TypeKind::Struct { .. } => Contents::Buffer(Binding::new(set, binding)),
                    _ => Contents::Array(Binding::new(set, binding)),
                }
            }
            _ => return Err(format!("the CPU backend has no such {class:?} variables").into()),
        };
        let number = self.interface.regions.len() as u32;
        Ok(match self.interface.regions.push_mut(contents) {
            Contents::Array(_) => Home::List(number),
            _ => Home::Region(number),
        })
    }

    /// The home of the variable that `pointer` is known to point into.
    pub(super) fn home(&self, pointer: Value) -> Option<Home> {
        self.homes.get(&self.function.root(pointer)).copied()
    }

    /// A pointer to the start of `variable`.
    pub(super) fn start_of(&mut self, variable: Value) -> Attempt<Parts> {
        let region = match self.homes[&variable] {
            Home::Region(number) => number,
            // Accesses find the frame by `home`.
            Home::Frame { .. } => NOTHING,
            Home::List(_) => return Err("an array of buffers can only be indexed".into()),
        };
        Ok(smallvec![self.region(region), self.constant(I32, 0)])
    }
}
