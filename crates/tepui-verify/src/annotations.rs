//! Names, decorations, execution modes and source locations.

use tepui_ir::{
    Annotation, AnnotationKind, Annotations, Flags, Global, Globals, Location, Op, Props, spv,
};

use crate::operands::{check_slots, is_defined_global};
use crate::{Check, ensure};

/// Checks the annotations of `owner`, or of an instruction if there is none.
#[inline(always)]
pub(crate) fn check(globals: &Globals, list: Annotations, owner: Option<Global>) -> Check {
    if list == Annotations::NONE { Ok(()) } else { check_list(globals, list, owner) }
}

fn check_list(globals: &Globals, list: Annotations, owner: Option<Global>) -> Check {
    globals.entries(list).try_for_each(|entry| {
        check_entry(globals, entry, owner).map_err(|cause| match entry.kind {
            AnnotationKind::Decoration(kind) => format!("decoration {kind:?}: {cause}").into(),
            AnnotationKind::Mode(mode) => format!("execution mode {mode:?}: {cause}").into(),
            _ => format!("name: {cause}").into(),
        })
    })
}

fn check_entry(globals: &Globals, entry: Annotation<'_>, owner: Option<Global>) -> Check {
    let owner_with = |op: Op| owner.filter(|&owner| globals.op(owner) == op);
    if let Some(member) = entry.member {
        let count = owner_with(Op::TypeStruct).map_or(0, |ty| globals.def(ty).operands.len());
        ensure((member as usize) < count, "there is no such member")?;
    }
    match entry.kind {
        AnnotationKind::Name => {
            let is_text = spv::text_len(entry.literals) == Some(entry.literals.len());
            return ensure(is_text && entry.operands.is_empty(), "it must be one closed text");
        }
        AnnotationKind::Mode(_) => {
            ensure(owner_with(Op::Function).is_some(), "only a function can have one")?;
        }
        AnnotationKind::Decoration(kind) if owner.is_none() => {
            ensure(Flags::from_decoration(kind).is_none(), "on an instruction it must be a flag")?;
        }
        _ => {}
    }
    check_slots(entry.kind.slots().ok_or("it is not known")?, entry.operands, entry.literals)?;
    let are_defined = entry.operands.iter().all(|&value| is_defined_global(globals, value));
    ensure(are_defined, "an operand is not a defined global")
}

pub(crate) fn check_location(globals: &Globals, location: Location) -> Check {
    let source = globals.source(location);
    let are_defined = source.globals().all(|global| globals.contains(global));
    ensure(are_defined, "its location refers to a global that is not defined")?;
    let is_file = source.line.is_none_or(|line| globals.op(line.file) == Op::String);
    ensure(is_file, "the file of its location is not a string")?;
    let is_debug = |global: Global| globals.info(globals.op(global)).props().contains(Props::DEBUG);
    let are_records = source.debug_line.into_iter().chain(source.debug_scope).all(is_debug);
    ensure(are_records, "the line or the scope of its location is not a debug record")
}
