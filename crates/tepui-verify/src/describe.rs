//! How messages speak of types and globals.

use std::fmt::Display;

use tepui_ir::{Error, Global, Globals, Handle, Scalar, Type, TypeKind};

/// An error about `global`, which need not be well formed.
#[cold]
pub(crate) fn global_error(globals: &Globals, global: Global, cause: impl Display) -> Error {
    let op = globals.info(globals.op(global)).name();
    Error::new(format!("global {} ({op}): {cause}", label(globals, global)))
}

fn label(globals: &Globals, global: Global) -> String {
    match globals.name(global).filter(|name| !name.is_empty()) {
        Some(name) => format!("`{name}`"),
        None => global.index().to_string(),
    }
}

/// `types`, with commas between them. A long list is cut short.
pub(crate) fn type_list(globals: &Globals, types: &[Type]) -> String {
    const SHOWN: usize = 8;
    let names = types.iter().take(SHOWN).map(|&ty| type_name(globals, ty));
    names.chain((types.len() > SHOWN).then(|| "...".to_owned())).collect::<Vec<_>>().join(", ")
}

/// A short name for `ty`.
pub(crate) fn type_name(globals: &Globals, ty: Type) -> String {
    name_to_depth(globals, ty, 4)
}

fn name_to_depth(globals: &Globals, ty: Type, depth: u32) -> String {
    let inner = |ty: Type| name_to_depth(globals, ty, depth - 1);
    match globals.kind(ty) {
        _ if depth == 0 => "...".to_owned(),
        TypeKind::Void => "void".to_owned(),
        TypeKind::Scalar(Scalar::Bool) => "bool".to_owned(),
        TypeKind::Scalar(Scalar::Int { bits, signed: true }) => format!("i{bits}"),
        TypeKind::Scalar(Scalar::Int { bits, signed: false }) => format!("u{bits}"),
        TypeKind::Scalar(Scalar::Float { bits }) => format!("f{bits}"),
        TypeKind::Vector { element, count } => format!("vec{count}<{}>", inner(element)),
        TypeKind::Matrix { column, count } => format!("mat{count}<{}>", inner(column)),
        TypeKind::Array { element, length } => match globals.bits(length) {
            Some(length) => format!("[{}; {length}]", inner(element)),
            None => format!("[{}; ?]", inner(element)),
        },
        TypeKind::RuntimeArray { element } => format!("[{}]", inner(element)),
        TypeKind::Struct { .. } => format!("struct {}", label(globals, ty.global())),
        TypeKind::Pointer { class, pointee: Some(to) } => format!("ptr<{class:?}, {}>", inner(to)),
        TypeKind::Pointer { class, pointee: None } => format!("ptr<{class:?}>"),
        _ => {
            let op = globals.info(globals.op(ty.global())).name();
            format!("{op} {}", label(globals, ty.global()))
        }
    }
}
