//! What is known of a value, in words.

use tepui::facts::{Facts, FloatClasses};
use tepui::ir::{Inst, Scalar, View};

/// None if nothing is known of `inst`.
pub(super) fn describe(facts: &Facts, function: View<'_>, inst: Inst) -> Option<String> {
    let mut parts = Vec::new();
    if let Some(known) = facts.integer(function, inst.into()).filter(|it| it.is_bounded()) {
        let (scalar, _) = function.globals().shape(function.ty(inst))?;
        parts.push(match scalar {
            Scalar::Int { signed: true, .. } => {
                format!("{} to {}", known.signed().start(), known.signed().end())
            }
            _ => format!("{} to {}", known.unsigned().start(), known.unsigned().end()),
        });
        // The range already says which of the highest bits are 0.
        let zeros = known.zeros() & u64::MAX.unbounded_shr(known.unsigned().end().leading_zeros());
        parts.extend((zeros != 0).then(|| format!("zeros {zeros:#x}")));
        parts.extend((known.ones() != 0).then(|| format!("ones {:#x}", known.ones())));
    }
    let classes = facts.float(function, inst.into());
    let names = [
        (FloatClasses::NAN, "NaN"),
        (FloatClasses::INFINITE, "infinite"),
        (FloatClasses::NEGATIVE, "negative"),
        (FloatClasses::ZERO, "zero"),
    ];
    parts.extend(
        names.iter().filter(|it| !classes.contains(it.0)).map(|it| format!("not {}", it.1)),
    );
    (!parts.is_empty()).then(|| parts.join(", "))
}
