//! `strip-debug` and `strip-nonsemantic`: remove what only informs tools.
//!
//! ```text
//! x = a + b  #[line 3, name "x"]
//! DebugValue x                        =>      %1 = a + b
//! ```
//!
//! `docs/debug-info.md` says which takes what. The strings, constants, types and extensions that
//! nothing then needs go too.

use tepui_ir::spv::{self, Decoration};
use tepui_ir::{
    AnnotationKind, Annotations, Def, Editor, Error, Global, Globals, Inst, Location, Module, Op,
    OpSet, Props, Table, Value,
};
use tepui_pass::{Context, Pass};

use crate::globals::remove_unneeded;

const NON_SEMANTIC_EXTENSION: &str = "SPV_KHR_non_semantic_info";
const REFLECTION_EXTENSIONS: [&str; 3] =
    ["SPV_GOOGLE_hlsl_functionality1", "SPV_GOOGLE_user_type", "SPV_GOOGLE_decorate_string"];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Strip {
    Debug,
    NonSemantic,
}

impl Pass for Strip {
    fn name(&self) -> &str {
        match self {
            Self::Debug => "strip-debug",
            Self::NonSemantic => "strip-nonsemantic",
        }
    }

    fn run(&self, module: &mut Module, _: &mut Context<'_>) -> Result<(), Error> {
        let globals = module.globals_mut();
        let mut is_doomed: Table<Global, bool> = globals.table();
        for global in globals.definition_order() {
            let def = globals.def(global);
            is_doomed[global] = self.takes(globals, def, |value| is_marked(&is_doomed, value));
            let list = self.what_stays(globals, globals.annotations(global));
            globals.set_annotations(global, list);
        }
        module.edit_each(|function| {
            self.strip_function(function, &is_doomed);
            Ok(())
        })?;
        remove_unneeded(module, |globals, global| is_doomed[global] || is_passive(globals, global));
        self.drop_extensions(module);
        Ok(())
    }

    fn preserves_form(&self) -> bool {
        true
    }
}

impl Strip {
    /// Whether `def` goes, given which of its operands do.
    fn takes(self, globals: &Globals, def: Def<'_>, is_doomed: impl Fn(Value) -> bool) -> bool {
        match (def.op, self) {
            (Op::ExtInst, _) => def.operands.iter().any(|&operand| is_doomed(operand)),
            (Op::ExtInstImport, Self::NonSemantic) => is_non_semantic_import(def),
            (Op::ExtInstImport, Self::Debug) => {
                let name = spv::unpack_text(def.literals);
                name.starts_with("NonSemantic.Shader.DebugInfo.")
                    || matches!(name.as_str(), "OpenCL.DebugInfo.100" | "DebugInfo")
            }
            (Op::Source | Op::SourceContinued | Op::SourceExtension | Op::ModuleProcessed, _) => {
                self == Self::Debug
            }
            (op, _) => self.takes_op(globals, op),
        }
    }

    fn takes_op(self, globals: &Globals, op: Op) -> bool {
        let info = globals.info(op);
        match self {
            Self::Debug => info.props().contains(Props::DEBUG),
            Self::NonSemantic => {
                matches!(info.encoding(), Some((OpSet::ShaderDebugInfo | OpSet::DebugPrintf, _)))
            }
        }
    }

    fn what_stays(self, globals: &mut Globals, list: Annotations) -> Annotations {
        globals.filtered(list, |entry| match entry.kind {
            AnnotationKind::Name => self != Self::Debug,
            AnnotationKind::Decoration(
                Decoration::UserSemantic | Decoration::UserTypeGOOGLE | Decoration::CounterBuffer,
            ) => self != Self::NonSemantic,
            _ => true,
        })
    }

    fn strip_function(self, function: &mut Editor<'_>, is_doomed: &Table<Global, bool>) {
        let code = function.blocks().flat_map(|block| function.insts_with_debug(block));
        let insts: Vec<Inst> = function.params().iter().copied().chain(code).collect();
        let mut goes: Table<Inst, bool> = function.inst_table();
        for &inst in &insts {
            let def = function.def(inst);
            goes[inst] = self.takes(function.globals(), def, |value| {
                value.as_inst().map_or_else(|| is_marked(is_doomed, value), |other| goes[other])
            });
            if goes[inst] {
                continue;
            }
            let list = function.annotations(inst);
            let list = self.what_stays(function.globals_mut(), list);
            function.set_annotations(inst, list);
            let location = match self {
                Self::Debug => Location::NONE,
                Self::NonSemantic => {
                    let mut source = function.globals().source(function.location(inst));
                    source.debug_line.take_if(|marker| is_doomed[*marker]);
                    source.debug_scope.take_if(|marker| is_doomed[*marker]);
                    function.globals_mut().location(source)
                }
            };
            function.set_location(inst, location);
        }
        function.remove_all(&insts.into_iter().filter(|&inst| goes[inst]).collect::<Vec<Inst>>());
    }

    fn drop_extensions(self, module: &mut Module) {
        let is_needless = |name: &String| match name.as_str() {
            NON_SEMANTIC_EXTENSION | "SPV_KHR_relaxed_extended_instruction" => {
                !has_non_semantic(module)
            }
            name => self == Self::NonSemantic && REFLECTION_EXTENSIONS.contains(&name),
        };
        let extensions = &module.header().extensions;
        let kept: Vec<String> = extensions.iter().filter(|e| !is_needless(e)).cloned().collect();
        if kept.len() < extensions.len() {
            module.header_mut().extensions = kept;
        }
    }
}

fn is_marked(marks: &Table<Global, bool>, value: Value) -> bool {
    value.as_global().is_some_and(|global| marks[global])
}

fn is_non_semantic_import(def: Def<'_>) -> bool {
    def.op == Op::ExtInstImport && spv::unpack_text(def.literals).starts_with("NonSemantic.")
}

/// Code needs no import to print: the writer makes one.
fn has_non_semantic(module: &Module) -> bool {
    let globals = module.globals();
    let prints = |func| {
        let function = module.view(func).function();
        let mut insts = function.blocks().flat_map(|block| function.insts(block));
        insts.any(|inst| function.op(inst) == Op::DebugPrintf)
    };
    globals.iter().any(|global| is_non_semantic_import(globals.def(global)))
        || module.funcs().any(prints)
}

/// Whether `global` means nothing unless something names it. An application may know of variables,
/// functions and specialization constants.
fn is_passive(globals: &Globals, global: Global) -> bool {
    let op = globals.op(global);
    matches!(op, Op::String | Op::Undef)
        || globals.info(op).props().intersects(Props::TYPE | Props::CONSTANT)
            && globals.decoration(global, Decoration::BuiltIn).is_none()
}
