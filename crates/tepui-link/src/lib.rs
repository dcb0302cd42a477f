//! Two kinds of linking: [`join`] makes one module of several by their imports and exports, and
//! [`stages`] optimizes the shaders of a graphics pipeline across their interfaces.
//!
//! ```
//! use tepui_ir::text::parse;
//! use tepui_link::{JoinOptions, Unit, join};
//!
//! let shader = parse(r#"tir 1
//!     capabilities Shader, Linkage
//!     entry Vertex "main" @main
//!     import fn @work() #[LinkageAttributes("work", Import)]
//!     fn @main() { FunctionCall @work }"#)?;
//! let library = parse(r#"tir 1
//!     capabilities Shader, Linkage
//!     fn @work() #[LinkageAttributes("work", Export)] {}"#)?;
//!
//! let units = [Unit::new("shader", shader), Unit::new("library", library)];
//! let module = join(&units, &JoinOptions::default())?;
//! assert!(module.funcs().all(|func| !module.view(func).is_import()));
//! # Ok::<(), tepui_ir::Error>(())
//! ```

mod join;
mod stages;

use tepui_ir::{Global, Globals, Module, Type, TypeKind};

pub use join::{JoinOptions, join};
pub use stages::{StageReport, stages};

/// A module to be linked, which must pass the verifier.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Unit {
    /// What messages call it, such as the name of its file.
    pub name: String,
    /// The module.
    pub module: Module,
}

impl Unit {
    /// `module`, which messages call `name`.
    pub fn new(name: impl Into<String>, module: Module) -> Self {
        Self { name: name.into(), module }
    }
}

/// How a message speaks of a variable.
fn describe(globals: &Globals, variable: Global) -> String {
    let block = innermost(globals, variable).map(Type::global);
    let name = |global| globals.name(global).filter(|name| !name.is_empty());
    let name = name(variable).or_else(|| name(block?));
    name.map_or_else(|| "an unnamed variable".into(), |name| format!("`{name}`"))
}

/// What `variable` holds, within any arrays.
fn innermost(globals: &Globals, variable: Global) -> Option<Type> {
    let element = |&ty: &Type| match globals.kind(ty) {
        TypeKind::Array { element, .. } | TypeKind::RuntimeArray { element } => Some(element),
        _ => None,
    };
    std::iter::successors(globals.pointee(globals.ty(variable)), element).last()
}
