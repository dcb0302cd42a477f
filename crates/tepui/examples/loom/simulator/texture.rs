//! Loom's texture unit.

use std::array::from_fn;

use tepui::interp::{Detail, Dispatch, Lookup, Texel, TexelPlace};
use tepui::ir::Scalar;
use tepui::ir::spv::Dim;
use tepui::lower::TextureAction;

use super::memory::update;
use crate::machine::{Arg, Texturing};

/// What `request` gives in a `lane` at a `pixel`, whose registers and its neighbours' `get` reads.
pub(super) fn answer(
    request: &Texturing,
    [image, sampler]: [u32; 2],
    (lane, pixel): (usize, Option<[u32; 2]>),
    get: &dyn Fn(&[Arg], usize) -> Vec<u32>,
    dispatch: &mut Dispatch,
) -> Option<Texel> {
    let (action, dim, is_arrayed) = (request.action, request.ty.dim, request.ty.is_arrayed);
    let [at, part, data, reference, lod, bias, min_lod, offset] = &request.sources;
    let sampler = dispatch.samplers.values().nth(sampler as usize).copied().unwrap_or_default();
    let image = dispatch.images.values_mut().nth(image as usize)?;
    let words = |args: &[Arg], lane| -> Texel {
        let given = get(args, lane);
        from_fn(|at| given.get(at).copied().unwrap_or(0))
    };
    let float = |args: &[Arg]| f32::from_bits(words(args, lane)[0]);
    let [coordinates, offset, [level, ..], [part, ..]] =
        [at, offset, lod, part].map(|args| words(args, lane));
    let (extent, is_cube) = (image.extent(), dim == Dim::Cube);
    let axes = match dim {
        Dim::_1D | Dim::Buffer => 1,
        Dim::_3D => 3,
        _ => 2,
    };

    let corner = pixel.filter(|_| dim == Dim::SubpassData).unwrap_or_default();
    let along =
        |axis: usize| coordinates[axis].wrapping_add(offset[axis]) + corner.get(axis).unwrap_or(&0);
    let place = TexelPlace {
        position: from_fn(|axis| if axis < axes { along(axis) } else { 0 }),
        layer: if is_arrayed || is_cube { coordinates[axes] } else { 0 },
        level,
        sample: part,
    };

    let count = axes + usize::from(is_cube);
    let point = |lane| -> [f32; 3] {
        let given = words(at, lane);
        from_fn(|axis| if axis < count { f32::from_bits(given[axis]) } else { 0.0 })
    };
    let mut lookup = Lookup::new(dim, point(lane));
    lookup.layer = if is_arrayed { f32::from_bits(coordinates[count]) } else { 0.0 };
    lookup.detail = match lod[..] {
        [] => Detail::Gradients(
            [1, 2]
                .map(|next| from_fn(|axis| point(lane & !3 | next)[axis] - point(lane & !3)[axis])),
        ),
        _ => Detail::Level(f32::from_bits(level)),
    };
    (lookup.bias, lookup.min_lod) = (float(bias), float(min_lod));
    lookup.offset = from_fn(|axis| offset[axis].cast_signed());
    lookup.reference = (!reference.is_empty()).then(|| float(reference));

    match action {
        TextureAction::Sample => sampler.sample(image, &lookup),
        TextureAction::Gather => sampler.gather(image, &lookup, part as usize),
        TextureAction::QueryLod => {
            let levels = [sampler.level(image, &lookup)?, lookup.level_of_detail(image)?, 0.0, 0.0];
            Some(levels.map(|level| (level as f32).to_bits()))
        }
        TextureAction::Write => {
            image.write(place, words(data, lane));
            None
        }
        TextureAction::Point => {
            let old @ [first, green, blue, alpha] = image.read(place)?;
            let new = update(request.atomic?, Scalar::U32, first, &get(data, lane));
            image.write(place, [new, green, blue, alpha]);
            Some(old)
        }
        TextureAction::QuerySize => {
            let (size, layers) =
                (extent.size_at(level)?, extent.layers / if is_cube { 6 } else { 1 });
            Some(from_fn(|axis| if axis < axes { size[axis] } else { layers }))
        }
        TextureAction::QueryLevels => Some([extent.levels; 4]),
        TextureAction::QuerySamples => Some([extent.samples; 4]),
        _ => image.read(place),
    }
}
