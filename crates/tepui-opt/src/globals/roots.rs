//! The rules for which globals stay although no code uses them.

use tepui_ir::spv::{self, Decoration, StorageClass};
use tepui_ir::{Global, Module, Op, Props, ResultKind, Type};
use tepui_semantics::interface;

use crate::GlobalOptions;

/// Whether another module may use the functions and variables of `module`.
pub(crate) fn is_unlinked(module: &Module, options: &GlobalOptions) -> bool {
    options.unlinked || interface::is_library(module)
}

/// What may go at all.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scope {
    All,
    Constants,
    Functions,
    /// Those that no interface lists.
    Variables,
    /// No global, but whatever an interface lists and its entry point does not use.
    Interfaces,
}

/// The rules for one module.
pub(super) struct Roots<'a> {
    module: &'a Module,
    scope: Scope,
    options: &'a GlobalOptions,
    is_unlinked: bool,
}

impl<'a> Roots<'a> {
    pub(super) fn new(module: &'a Module, scope: Scope, options: &'a GlobalOptions) -> Self {
        Self { module, scope, options, is_unlinked: is_unlinked(module, options) }
    }

    /// Whether `global` stays in the module.
    pub(super) fn stays(&self, global: Global) -> bool {
        let globals = self.module.globals();
        let is_in_scope = match self.scope {
            Scope::All => true,
            Scope::Constants => {
                globals.info(globals.op(global)).props().contains(Props::CONSTANT)
                    || globals.op(global).is_spec_constant()
            }
            Scope::Functions => globals.op(global) == Op::Function,
            Scope::Variables => globals.op(global).is_variable(),
            Scope::Interfaces => false,
        };
        if !is_in_scope || globals.is_interned(global) {
            return !is_in_scope;
        }
        let has = |decoration| globals.decoration(global, decoration).is_some();
        match (globals.op(global), globals.info(globals.op(global)).result()) {
            (Op::Function, _) => self.is_unlinked,
            _ if globals.op(global).is_variable() => self.is_unlinked || self.is_queried(global),
            (Op::DebugInlinedAt, _) => false,
            (Op::String, _) | (_, ResultKind::None) => true,
            (Op::ExtInstImport, _) => self.names_debug_revision(global),
            (_, ResultKind::Untyped) => false,
            // Debug records, and other instructions that are only there to be read.
            _ if globals.ty(global) == Type::VOID => true,
            _ => {
                has(Decoration::BuiltIn)
                    || (self.is_unlinked || self.options.preserve_spec_constants)
                        && has(Decoration::SpecId)
            }
        }
    }

    /// Whether `variable` stays in the interfaces that list it.
    pub(super) fn stays_in_interface(&self, variable: Global) -> bool {
        let globals = self.module.globals();
        self.is_unlinked
            || self.options.preserve_interface
            || !matches!(self.scope, Scope::All | Scope::Interfaces)
            || self.is_queried(variable)
            // The next stage may declare an output as its input.
            || self.scope == Scope::All && globals.storage_class(globals.ty(variable)) == Some(StorageClass::Output)
            || interface::acts_by_being_listed(self.module, variable)
    }

    /// Whether `variable` is a uniform or a resource that the application or another stage may
    /// look for.
    fn is_queried(&self, variable: Global) -> bool {
        let globals = self.module.globals();
        let def = globals.def(variable);
        let has_initializer = def.operands.len() > usize::from(def.op == Op::UntypedVariableKHR);
        match globals.storage_class(def.ty) {
            Some(class) if interface::is_supplied(class) => {
                self.options.preserve_bindings || has_initializer
            }
            _ => {
                self.options.preserve_bindings
                    && globals.decoration(variable, Decoration::Binding).is_some()
            }
        }
    }

    /// Whether `import` says which revision the debug records follow. They do not refer to it.
    fn names_debug_revision(&self, import: Global) -> bool {
        let globals = self.module.globals();
        const PREFIX: &str = "NonSemantic.Shader.DebugInfo.";
        let name = globals.def(import).literals;
        name.len() > PREFIX.len() / 4
            && spv::unpack_text(name).starts_with(PREFIX)
            && globals.iter().any(|global| {
                matches!(globals.op(global), Op::DebugCompilationUnit | Op::DebugSource)
            })
    }
}
