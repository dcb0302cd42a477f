//! Sets of lanes. A lane is an invocation's number in its subgroup.

use tepui_ir::Scalar;
use tepui_ir::eval::Datum;

/// A bit for each lane.
pub(crate) type Mask = u128;

/// The lanes of `mask`, in increasing order.
pub(crate) fn lanes(mut mask: Mask) -> impl Iterator<Item = u32> + Clone {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros())?;
        mask &= mask - 1;
        Some(lane)
    })
}

pub(crate) fn lanes_below(end: u32) -> Mask {
    !Mask::MAX.unbounded_shl(end)
}

/// `mask` as the four words of a ballot.
pub(crate) fn ballot(mask: Mask) -> Datum {
    let words = (0..4).map(|word| Some((mask >> (32 * word)) as u64));
    Datum::from_components(Scalar::U32, words).expect("four components")
}
