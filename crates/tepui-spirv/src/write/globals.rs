//! Types, constants, variables and the other definitions outside functions.

use tepui_ir::{Def, Error, Flags, Global, Op, OpSet, Props, ResultKind, Table, Type, Value, View};

use super::{Ids, Writer, write_def};
use crate::encoding::opcode;

impl Writer<'_> {
    /// Returns those that have to wait until the functions are written.
    pub(super) fn globals(&mut self) -> Result<Vec<Global>, Error> {
        let (mut late, mut is_late) = (Vec::new(), Table::new());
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
            // A record of an unknown set may name a function, but not ahead of its definition.
            let waits = |&value: &Value| {
                globals.as_func(value).is_some() || value.as_global().is_some_and(|g| is_late[g])
            };
            if def.op == Op::ExtInst && def.operands.iter().any(waits) {
                is_late[global] = true;
                late.push(global);
            } else if def.op != Op::Function && !is_marker && !is_leftover {
                self.global(global).map_err(|error| error.context(format_args!("{:?}", def.op)))?;
            }
        }
        Ok(late)
    }

    pub(super) fn global(&mut self, global: Global) -> Result<(), Error> {
        let globals = self.module.globals();
        let (def, info) = (globals.def(global), globals.info(globals.op(global)));
        let is_ahead = |value: &Value| {
            value.as_global().is_some_and(|g| !self.is_written[g])
                && globals.as_func(*value).is_none()
        };
        let looks_ahead = def.operands.iter().any(is_ahead);
        if looks_ahead && info.props().contains(Props::TYPE) {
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
            Op::ExtInst if !self.code.words.is_empty() => &mut self.code,
            _ => &mut self.types,
        };
        let start = section.words.len();
        write_def((section, &mut self.ids), self.module, def, id, Ids::operand)?;
        let is_non_semantic =
            matches!(info.encoding(), Some((OpSet::ShaderDebugInfo, _))) || def.op == Op::ExtInst;
        if looks_ahead
            && is_non_semantic
            && self
                .module
                .header()
                .extensions
                .iter()
                .any(|name| name == "SPV_KHR_relaxed_extended_instruction")
        {
            section.words[start] +=
                u32::from(opcode::EXT_INST_WITH_FORWARD_REFS - opcode::EXT_INST);
        }
        self.is_written[global] = true;
        self.annotate(id, globals.annotations(global), Flags::NONE)
    }

    /// Declares `member` ahead of its definition, if it is a pointer type that is not written yet.
    fn declare_pointer(&mut self, member: Value) {
        let globals = self.module.globals();
        if let Some(ty) = globals.as_type(member)
            && let Some(class) = globals.storage_class(ty)
            && !std::mem::replace(&mut self.is_written[ty.global()], true)
        {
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
