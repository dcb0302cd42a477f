//! Types, constants, variables and the other definitions outside functions.

use tepui_ir::spv::StorageClass;
use tepui_ir::{Def, Error, Flags, Global, Op, OpSet, Props, ResultKind, Table, Type, Value, View};

use super::late::{Late, members};
use super::{Ids, Writer, limits, row, write_def};
use crate::encoding::opcode;

/// What a type is made of, as far as that bears on writing it.
#[derive(Clone, Copy, Default)]
struct Holds {
    /// Whether it has numbers of fewer than 32 bits.
    narrow_numbers: bool,
    /// How many structs nest directly in each other, this one included.
    structs: u16,
}

impl Writer<'_> {
    /// Writes those that `late` does not take.
    pub(super) fn globals(&mut self, late: &mut Late) -> Result<(), Error> {
        let (mut variables, mut types) = (0, self.module.globals().table());
        let globals = self.module.globals();
        let order = globals.definition_order();
        for &global in order.iter().filter(|&&global| globals.op(global) == Op::ExtInstImport) {
            self.note_import(global);
        }
        for global in order {
            let def = globals.def(global);
            // Interned debug records are lines and scopes, which stand within functions.
            let is_marker =
                globals.is_interned(global) && globals.info(def.op).props().contains(Props::DEBUG);
            // Removing code can leave such a value behind, which SPIR-V does not allow.
            let is_leftover = def.op == Op::Undef && !globals.is_data(def.ty);
            if late.takes(globals, global) || def.op == Op::Function || is_marker || is_leftover {
                continue;
            }
            variables += usize::from(matches!(def.op, Op::Variable | Op::UntypedVariableKHR));
            self.note_type(global, def, &mut types)
                .and_then(|()| self.global(global, false))
                .map_err(|error| error.context(format_args!("{:?}", def.op)))?;
        }
        late.sort(globals);
        limits::GLOBAL_VARIABLES.check(variables)
    }

    /// Works out what `global` holds if it is a type, which is about to be written.
    #[inline]
    fn note_type(
        &mut self,
        global: Global,
        def: Def<'_>,
        types: &mut Table<Global, Holds>,
    ) -> Result<(), Error> {
        let parts = def.operands.iter().filter_map(|part| part.as_global()).map(|part| types[part]);
        let mut holds = match def.op {
            Op::TypeInt | Op::TypeFloat => {
                Holds { narrow_numbers: def.literals[0] < 32, structs: 0 }
            }
            Op::TypeVector
            | Op::TypeMatrix
            | Op::TypeArray
            | Op::TypeRuntimeArray
            | Op::TypeStruct
            | Op::TypePointer
            | Op::TypeVectorIdEXT
            | Op::TypeCooperativeMatrixKHR => parts.fold(Holds::default(), |all, part| Holds {
                narrow_numbers: all.narrow_numbers | part.narrow_numbers,
                structs: all.structs.max(part.structs),
            }),
            _ => return Ok(()),
        };
        holds.structs = if def.op == Op::TypeStruct { holds.structs + 1 } else { 0 };
        // To spirv-val, whatever holds an address also holds the 8- and 16-bit numbers behind it, and
        // needs their capabilities, unless the pointer type was declared ahead.
        let is_struct = |part: &Value| part.as_global().is_some_and(|part| types[part].structs > 0);
        if holds.narrow_numbers
            && def.op == Op::TypePointer
            && def.literals == [StorageClass::PhysicalStorageBuffer.0]
            && def.operands.iter().all(is_struct)
        {
            self.declare_pointer(global.into());
            holds.narrow_numbers = false;
        }
        types[global] = holds;
        limits::STRUCT_DEPTH.check(holds.structs.into())
    }

    /// Writes `global` after a function, or the whole graph that it ends.
    pub(super) fn late_global(&mut self, global: Global) -> Result<(), Error> {
        let globals = self.module.globals();
        if globals.op(global) != Op::GraphEndARM {
            return self.global(global, true);
        }
        members(globals, global).try_for_each(|member| self.global(member, true))?;
        self.code.emit(opcode::GRAPH_END, &[]);
        Ok(())
    }

    pub(super) fn global(&mut self, global: Global, is_late: bool) -> Result<(), Error> {
        let globals = self.module.globals();
        let (def, info) = (globals.def(global), row(globals.op(global))?);
        let is_ahead = |value: &Value| value.as_global().is_some_and(|g| self.written[g] == 0);
        let is_type = info.props().contains(Props::TYPE);
        let is_non_semantic = self.may_look_ahead
            && (matches!(info.encoding(), Some((OpSet::ShaderDebugInfo, _)))
                || def.op == Op::ExtInst);
        let looks_ahead = (is_type || is_non_semantic) && def.operands.iter().any(is_ahead);
        if looks_ahead && is_type {
            def.operands.iter().for_each(|&member| self.declare_pointer(member));
        }
        let id = if info.result() == ResultKind::None { 0 } else { self.ids.global(global) };
        let section = match def.op {
            Op::ExtInstImport => &mut self.imports,
            Op::SamplerImageAddressingModeNV => &mut self.models,
            Op::String | Op::Source | Op::SourceContinued | Op::SourceExtension => {
                &mut self.sources
            }
            Op::ModuleProcessed => &mut self.processes,
            _ if is_late => &mut self.code,
            _ => &mut self.types,
        };
        let start = section.words.len();
        write_def((section, &mut self.ids), info, def, id, Ids::operand)?;
        if looks_ahead && is_non_semantic {
            section.words[start] +=
                u32::from(opcode::EXT_INST_WITH_FORWARD_REFS - opcode::EXT_INST);
        }
        self.written[global] = id;
        self.annotate(id, globals.annotations(global), Flags::empty())
    }

    /// Declares `member` ahead of its definition, if it is a pointer type that is not written yet.
    fn declare_pointer(&mut self, member: Value) {
        let globals = self.module.globals();
        if let Some(ty) = globals.as_type(member)
            && let Some(class) = globals.storage_class(ty)
            && self.written[ty.global()] == 0
        {
            self.written[ty.global()] = self.ids.ty(ty);
            self.types.emit(opcode::TYPE_FORWARD_POINTER, &[self.ids.ty(ty), class.0]);
        }
    }

    /// The id of the type of `function`.
    pub(super) fn function_type(&mut self, function: View<'_>) -> u32 {
        let params = function.params().iter().map(|&param| function.ty(param));
        let types: smallvec::SmallVec<[Value; 8]> =
            [function.returns()].into_iter().chain(params).map(Value::from).collect();
        if let Some(known) = function.globals().find(Def::new(Op::TypeFunction, Type::VOID, &types))
        {
            return self.ids.global(known);
        }
        let words: Vec<u32> = types.iter().map(|&ty| self.ids.operand(ty)).collect();
        *self.function_types.entry(words).or_insert_with_key(|words| {
            let id = self.ids.fresh();
            let start = self.types.begin(opcode::TYPE_FUNCTION);
            self.types.words.push(id);
            self.types.words.extend_from_slice(words);
            self.types.end(start);
            id
        })
    }
}
