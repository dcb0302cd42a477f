//! SPIR-V's ops on images to [ops with named sources](Texture), and those to ones with fewer.
//!
//! ```text
//! both = SampledImage image, sampler
//! ImageSampleProjImplicitLod both, p      =>      tepui.sample image, sampler, p.xy / p.z
//! ```

use tepui_ir::spv::Dim;
use tepui_ir::{Builder, Inst, Op, Scalar, Type, Value, View};

use crate::Feature;
use crate::calc::{calc, reduce};
use crate::lowering::{Attempt, Lowering, Old, Short};
use crate::ops::{Texture, TextureAction as Action};
use crate::parts::{
    keep_non_uniform, member, members, resize, shaped, slice, splat, vector, width,
};

/// Which sources are to go.
#[derive(Clone, Copy, Default)]
pub(crate) struct Textures {
    projection: bool,
    gradients: bool,
    fetch_offsets: bool,
    gather_offsets: bool,
    sample_offsets: bool,
}

impl Textures {
    pub(crate) const FEATURES: [Feature; 6] = [
        Feature::ImageOps,
        Feature::Projection,
        Feature::Gradients,
        Feature::FetchOffsets,
        Feature::GatherOffsets,
        Feature::SampleOffsets,
    ];

    pub(crate) fn without(lacks: impl Fn(Feature) -> bool) -> Self {
        let [_, projection, gradients, fetch_offsets, gather_offsets, sample_offsets] =
            Self::FEATURES.map(lacks);
        Self { projection, gradients, fetch_offsets, gather_offsets, sample_offsets }
    }

    fn takes_offset(self, function: View<'_>, texture: Texture) -> bool {
        let Some(offset) = texture.offset else { return false };
        match texture.action {
            Action::Sample => self.sample_offsets,
            // Four codes of residency cannot be made one, and a gather's level is an extension of AMD's.
            Action::Gather => {
                self.gather_offsets
                    && texture.lod.or(texture.bias).is_none()
                    && !(texture.is_sparse && function.globals().is_aggregate(function.ty(offset)))
            }
            _ => self.fetch_offsets,
        }
    }
}

impl Lowering for Textures {
    fn name(&self) -> &'static str {
        "lower-textures"
    }

    fn wants(&self, function: View<'_>, inst: Inst) -> bool {
        Texture::of(function, inst).is_some_and(|texture| {
            function.op(inst).builtin().is_some()
                || parts(function, texture.image).is_some()
                || self.projection && texture.is_projective
                || self.gradients && texture.gradients.is_some()
                || self.takes_offset(function, texture)
        })
    }

    fn rewrite(&self, b: &mut Builder<'_>, old: &Old) -> Attempt<Option<Value>> {
        let mut texture = Texture::of(b.view(), old.inst).expect("it was wanted");
        if b.globals().storage_class(b.ty(texture.image)).is_some() {
            let image = b.load(texture.image);
            texture.image = keep_non_uniform(b, texture.image, image);
        }
        while let Some((image, sampler)) = parts(b.view(), texture.image) {
            texture.sampler =
                texture.sampler.map(|own| sampler.map_or(own, |it| keep_non_uniform(b, own, it)));
            texture.image = keep_non_uniform(b, texture.image, image);
        }
        let takes_offset = self.takes_offset(b.view(), texture);
        let takes_gradients = self.gradients && texture.gradients.is_some();
        if texture.is_projective && (self.projection || takes_offset) {
            project(b, &mut texture)?;
        }
        if takes_gradients {
            let lod = level_of_detail(b, texture)?;
            texture.lod = Some(
                texture
                    .min_lod
                    .take()
                    .map_or(lod, |least| calc!(b, FMax(lod, { single(b, least) }))),
            );
            texture.gradients = None;
        }
        if let Some(offset) = texture.offset.take_if(|_| takes_offset) {
            if b.globals().is_aggregate(b.ty(offset)) {
                // Each offset names the texel that a gather gives last.
                let each = members(b, offset)?.into_iter().map(|offset| {
                    let four = Texture { offset: Some(offset), ..texture }.emit(b, old.ty);
                    member(b, four, 3)
                });
                let each: Short<Value> = each.collect();
                return Ok(Some(vector(b, &each)));
            }
            texture.coordinates = Some(shifted(b, texture, offset)?);
        }
        if let Some(all) = texture.coordinates.filter(|_| texture.sampler.is_some()) {
            let has_more = texture.is_projective
                || texture.ty.is_arrayed && texture.action != Action::QueryLod;
            let count =
                width(b.globals(), b.ty(all)).min(texture.ty.coordinates() + u32::from(has_more));
            texture.coordinates = Some(slice(b, all, 0..count));
        }
        let result = texture.emit(b, old.ty);
        result.as_inst().into_iter().for_each(|inst| b.copy_metadata(old.inst, inst));
        Ok((old.ty != Type::VOID).then_some(result))
    }
}

/// The image and the sampler that `handle` was put together from.
fn parts(function: View<'_>, handle: Value) -> Option<(Value, Option<Value>)> {
    let def = function.def(handle);
    match (def.op, def.operands) {
        (Op::SampledImage, &[image, sampler]) => Some((image, Some(sampler))),
        (Op::Image | Op::CopyObject, &[whole]) if function.def(whole).op == Op::SampledImage => {
            Some((whole, None))
        }
        _ => None,
    }
}

/// `value`, which has floats, with 32 bits.
fn single(b: &mut Builder<'_>, value: Value) -> Value {
    let ty = shaped(b, Scalar::F32, b.ty(value));
    if b.ty(value) == ty { value } else { b.emit(Op::FConvert, ty, &[value]) }
}

fn to_float(b: &mut Builder<'_>, integers: Value) -> Value {
    let ty = shaped(b, Scalar::F32, b.ty(integers));
    b.emit(Op::ConvertSToF, ty, &[integers])
}

fn coordinates(texture: Texture) -> Attempt<Value> {
    Ok(texture.coordinates.ok_or("it has no coordinates")?)
}

fn project(b: &mut Builder<'_>, texture: &mut Texture) -> Attempt<()> {
    let (all, count) = (coordinates(*texture)?, texture.ty.coordinates());
    if width(b.globals(), b.ty(all)) <= count {
        return Err("it has no coordinate to divide by".into());
    }
    let (point, divisor) = (slice(b, all, 0..count), member(b, all, count));
    texture.coordinates = Some(calc!(b, FDiv(point, { splat(b, divisor, b.ty(point)) })));
    texture.reference =
        texture.reference.map(|depth| calc!(b, FDiv(depth, { single(b, divisor) })));
    texture.is_projective = false;
    Ok(())
}

/// The size of a layer at `level`, in floats.
fn size(b: &mut Builder<'_>, texture: Texture, level: Value) -> Value {
    let (axes, word) = (texture.ty.axes(), b.globals_mut().scalar_type(Scalar::U32));
    let ty = b.globals_mut().vector_type(word, axes + u32::from(texture.ty.is_arrayed));
    let all =
        Texture { lod: Some(level), ..Texture::new(Action::QuerySize, texture.ty, texture.image) }
            .emit(b, ty);
    let layer = slice(b, all, 0..axes);
    to_float(b, layer)
}

/// What the gradients ask for, without anisotropy (Vulkan, Scale Factor Operation).
fn level_of_detail(b: &mut Builder<'_>, texture: Texture) -> Attempt<Value> {
    let (gradients, base) = (texture.gradients.ok_or("it has no gradients")?, b.u32(0));
    let size = size(b, texture, base);
    let mut squares = Short::new();
    for gradient in gradients.map(|it| single(b, it)) {
        let texels = if texture.ty.dim == Dim::Cube {
            let direction = slice(b, coordinates(texture)?, 0..3);
            let (direction, edge) = (single(b, direction), member(b, size, 0));
            on_face(b, direction, gradient, edge)
        } else {
            calc!(b, FMul(gradient, size))
        };
        let each = calc!(b, FMul(texels, texels));
        let each = members(b, each)?;
        squares.push(reduce(b, Op::FAdd, &each));
    }
    // Zero has no logarithm.
    Ok(calc!(b, FMul(Log2(FMax({ reduce(b, Op::FMax, &squares) }, 1e-30)), 0.5)))
}

/// How many texels of its face the `gradient` of a `direction` spans along each axis, which is none along
/// the major one (Vulkan, Cube Map Derivative Transformation).
fn on_face(b: &mut Builder<'_>, direction: Value, gradient: Value, edge: Value) -> Value {
    let [x, y, z] = [0, 1, 2].map(|at| calc!(b, FAbs({ member(b, direction, at) })));
    let (is_z, is_y) =
        (calc!(b, FOrdLessThanEqual(FMax(x, y), z)), calc!(b, FOrdLessThanEqual(x, y)));
    let [major, change] = [direction, gradient].map(|v| {
        let [x, y, z] = [0, 1, 2].map(|at| member(b, v, at));
        calc!(b, Select(is_z, z, Select(is_y, y, x)))
    });
    let (ratio, scale) = (calc!(b, FDiv(change, major)), calc!(b, FDiv(FMul(edge, 0.5), major)));
    let [ratio, scale] = [ratio, scale].map(|it| splat(b, it, b.ty(direction)));
    calc!(b, FMul(FSub(gradient, FMul(direction, ratio)), scale))
}

/// The level nearest to that which a sample reads, as far as the shader can tell.
fn sampled_level(b: &mut Builder<'_>, texture: Texture, point: Value) -> Attempt<Value> {
    let (word, float) =
        (b.globals_mut().scalar_type(Scalar::U32), b.globals_mut().scalar_type(Scalar::F32));
    let query = |action| Texture::new(action, texture.ty, texture.image);
    let mut lod = match (texture.lod, texture.gradients) {
        (Some(lod), _) => single(b, lod),
        (_, Some(_)) => level_of_detail(b, texture)?,
        _ => {
            let ty = b.globals_mut().vector_type(float, 2);
            let both = Texture {
                sampler: texture.sampler,
                coordinates: Some(point),
                ..query(Action::QueryLod)
            }
            .emit(b, ty);
            member(b, both, texture.bias.is_some().into())
        }
    };
    for (op, source) in [(Op::FAdd, texture.bias), (Op::FMax, texture.min_lod)] {
        if let Some(source) = source.map(|it| single(b, it)) {
            lod = b.binary(op, lod, source);
        }
    }
    let nearest = calc!(b, Ceil(FSub(FClamp(lod, 0, 32), 0.5)));
    let (level, levels) =
        (b.emit(Op::ConvertFToU, word, &[nearest]), query(Action::QueryLevels).emit(b, word));
    Ok(calc!(b, UMin(level, ISub(levels, 1))))
}

/// The coordinates of `texture`, moved by `offset` texels.
fn shifted(b: &mut Builder<'_>, texture: Texture, offset: Value) -> Attempt<Value> {
    let (all, axes) = (coordinates(texture)?, texture.ty.axes());
    let (all, offset) = match texture.sampler {
        Some(_) => (single(b, all), to_float(b, offset)),
        None => (resize(b, Op::SConvert, all, 32), resize(b, Op::SConvert, offset, 32)),
    };
    let (point, offset) = (slice(b, all, 0..axes), slice(b, offset, 0..axes));
    let moved = match texture.action {
        Action::Sample => {
            let level = sampled_level(b, texture, point)?;
            calc!(b, FAdd(point, FDiv(offset, { size(b, texture, level) })))
        }
        // To the corner that the four texels share, where rounding cannot pick others.
        Action::Gather => {
            let base = b.u32(0);
            let size = size(b, texture, base);
            calc!(b, FDiv(FAdd(FAdd(Floor(FSub(FMul(point, size), 0.5)), 1), offset), size))
        }
        _ => calc!(b, IAdd(point, offset)),
    };
    let mut components = members(b, moved)?;
    components.extend((axes..width(b.globals(), b.ty(all))).map(|at| member(b, all, at)));
    Ok(vector(b, &components))
}
