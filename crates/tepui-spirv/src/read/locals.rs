//! Gives the values of a function their ids, and with them their names and decorations.

use tepui_ir::{AnnotationKind, Annotations, Editor, Error, Flags, Inst};

use super::ids::{Ids, Meaning};

#[inline(always)]
pub(super) fn define(
    function: &mut Editor<'_>,
    ids: &mut Ids,
    id: u32,
    inst: Inst,
) -> Result<(), Error> {
    let annotations = ids.define(id, Meaning::Local(function.func(), inst.into()))?;
    if annotations != Annotations::NONE {
        annotate(function, inst, annotations);
    }
    Ok(())
}

#[inline(never)]
fn annotate(function: &mut Editor<'_>, inst: Inst, mut list: Annotations) {
    if function.globals().is_decorated(list) {
        let mut flags = Flags::default();
        list = function.globals_mut().filtered(list, |annotation| {
            let AnnotationKind::Decoration(decoration) = annotation.kind else { return true };
            Flags::from_decoration(decoration).inspect(|&flag| flags |= flag).is_none()
        });
        function.set_flags(inst, flags);
    }
    function.set_annotations(inst, list);
}
