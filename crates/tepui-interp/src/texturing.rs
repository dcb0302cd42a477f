//! Running the ops on images and samplers.

use tepui_ir::eval::Datum;
use tepui_ir::spv::Dim;
use tepui_ir::{Class, Op, Scalar, Type, Value};

use crate::binding::Binding;
use crate::fault::{Fault, Result};
use crate::image::{Texel, TexelPlace};
use crate::image_op::{ImageAction, ImageOp};
use crate::pointer::Pointer;
use crate::sampling::{Detail, Lookup, axes};
use crate::step::Step;
use crate::textures::Handle;

/// About how many additions a filtered lookup takes as long as.
const LOOKUP_FUEL: u64 = 16;

impl Step<'_, '_> {
    /// The value that stands for an image, a sampler or both.
    ///
    /// # Errors
    /// If no image is bound there.
    pub fn handle(&self, image: Option<Binding>, sampler: Option<Binding>) -> Result<Datum> {
        self.memory.textures.handle(image, sampler).map(Datum::from)
    }

    /// Runs the instruction as if it were `op`.
    ///
    /// # Errors
    /// If the image does not fit the op, or an undefined value would get into it.
    pub fn run_image_op(&mut self, op: &ImageOp) -> Result<()> {
        [op.image]
            .into_iter()
            .chain(op.sampler)
            .try_for_each(|handle| self.check_handle(handle))?;
        self.memory.fuel.spend(LOOKUP_FUEL * u64::from(self.active.count_ones()))?;
        self.for_each(|step, lane| match op.action {
            ImageAction::Write => step.write_texel(op, lane),
            ImageAction::Point => step.point_at_texel(op, lane).map(|at| step.set_result(lane, at)),
            _ => {
                let texel = step.answer(op, lane)?;
                step.image_result(op, texel).map(|result| step.set_result(lane, result))
            }
        })
    }

    /// Says whether the instruction is one of SPIR-V's ops on images.
    pub(crate) fn image_op(&mut self) -> Result<bool> {
        let (def, function) = (self.def(), self.function());
        match (def.op, def.operands) {
            (Op::SampledImage, &[image, sampler]) => self.map(|step, lane| {
                Ok(step
                    .combined(image, Some(sampler), lane)?
                    .map_or_else(Pointer::undefined, Datum::from))
            }),
            (Op::Image, &[both]) => self.map(|step, lane| step.value(both, lane).cloned()),
            // All texels are resident.
            (Op::ImageSparseTexelsResident, _) => {
                self.map(|_, _| Ok(Datum::scalar(Scalar::Bool, 1)))
            }
            (_, &[image, ..])
                if let Some(op) = ImageOp::decode(self.globals(), def, function.ty(image)) =>
            {
                self.run_image_op(&op)
            }
            _ => return Ok(false),
        }?;
        Ok(true)
    }

    fn combined(
        &mut self,
        image: Value,
        sampler: Option<Value>,
        lane: u32,
    ) -> Result<Option<Handle>> {
        let mut handle = |value| match self.is_pointer(value) {
            true => self.load(value, lane).map(|datum| Handle::of(&datum)),
            false => self.value(value, lane).map(Handle::of),
        };
        let both = handle(image)?.zip(handle(sampler.unwrap_or(image))?);
        Ok(both.map(|(Handle { image, .. }, Handle { sampler, .. })| Handle { image, sampler }))
    }

    /// The words of the result, unless they are undefined.
    fn answer(&mut self, op: &ImageOp, lane: u32) -> Result<Option<Texel>> {
        let Some(handle) = self.combined(op.image, op.sampler, lane)? else { return Ok(None) };
        let (sampler, extent) = (
            self.memory.textures.sampler(handle),
            self.memory.textures.image(handle.image)?.extent(),
        );
        if op.dim == Dim::Cube && (extent.layers % 6 != 0 || extent.size[0] != extent.size[1]) {
            return Err(Fault::bad_dispatch("the image is no cube, which takes six square layers"));
        }
        Ok(match op.action {
            ImageAction::QueryLevels => Some([extent.levels; 4]),
            ImageAction::QuerySamples => Some([extent.samples; 4]),
            ImageAction::QuerySize => self.integers(op.lod, lane)?[0].and_then(|level| {
                let [width, height, depth] = extent.size_at(level)?;
                let mut sizes = [width, height, depth, 0];
                sizes[axes(op.dim)] = extent.layers / if op.dim == Dim::Cube { 6 } else { 1 };
                Some(sizes)
            }),
            ImageAction::Read => {
                let place = self.texel_place(op, lane)?;
                let image = self.memory.textures.image(handle.image)?;
                place.and_then(|place| image.read(place))
            }
            _ => {
                let Some(lookup) = self.lookup(op, lane)? else { return Ok(None) };
                let channel = self.integers(op.component, lane)?[0];
                let offsets = op.offset.map(|offset| self.value(offset, lane)).transpose()?;
                let four_offsets = offsets.filter(|it| it.shape().is_none()).cloned();
                let image = &*self.memory.textures.image(handle.image)?;
                let gather = |lookup: &Lookup| sampler.gather(image, lookup, channel? as usize);
                match (op.action, four_offsets) {
                    (ImageAction::Gather, None) => gather(&lookup),
                    (ImageAction::Gather, Some(offsets)) => all([0, 1, 2, 3].map(|at| {
                        let offset = offset(integers(&offsets.member(at)?), 2)?;
                        Some(gather(&Lookup { offset, ..lookup })?[3])
                    })),
                    (ImageAction::QueryLod, _) => {
                        let levels = [sampler.level(image, &lookup), lookup.level_of_detail(image)];
                        all(levels)
                            .map(|[a, b]| [a, b, 0.0, 0.0].map(|level| (level as f32).to_bits()))
                    }
                    _ => sampler.sample(image, &lookup),
                }
            }
        })
    }

    fn image_result(&self, op: &ImageOp, words: Option<Texel>) -> Result<Datum> {
        let (globals, ty) = (self.globals(), self.def().ty);
        let vector = |ty: Type, words: Option<Texel>| {
            let (scalar, count) = globals.shape(ty)?;
            let component =
                |at| convert(word_like(scalar), scalar, (*words?.get(at as usize)?).into());
            Datum::from_components(scalar, (0..count).map(component))
        };
        let result = match op.is_sparse {
            true => all([(0, Some([0; 4])), (1, words)]
                .map(|(at, words)| vector(globals.member(ty, at)?, words)))
            .map(Datum::from_members),
            false => vector(ty, words),
        };
        result.ok_or_else(|| self.unknown_op())
    }

    fn write_texel(&mut self, op: &ImageOp, lane: u32) -> Result<()> {
        if self.is_helper(lane) {
            return Ok(());
        }
        let texel = self.value(op.texel.ok_or_else(|| self.unknown_op())?, lane)?.clone();
        let (scalar, count) = texel.shape().ok_or_else(|| self.unknown_op())?;
        let target = self.combined(op.image, None, lane)?.zip(self.texel_place(op, lane)?);
        let (handle, place) =
            target.ok_or_else(|| Fault::undefined("it is undefined which texel is written"))?;
        let image = self.memory.textures.image(handle.image)?;
        let mut words = image.read(place).unwrap_or_default();
        for (word, at) in words.iter_mut().zip(0..count).take(image.channel_count()) {
            let bits =
                texel.component(at).and_then(|bits| convert(scalar, word_like(scalar), bits));
            *word = bits.ok_or_else(|| Fault::undefined("a texel gets an undefined value"))? as u32;
        }
        image.write(place, words);
        Ok(())
    }

    fn point_at_texel(&mut self, op: &ImageOp, lane: u32) -> Result<Datum> {
        let target = self.combined(op.image, None, lane)?.zip(self.texel_place(op, lane)?);
        let Some((handle, place)) = target else { return Ok(Pointer::undefined()) };
        let index = self.memory.textures.image(handle.image)?.index(place);
        let index = index.and_then(|index| index.try_into().ok()).unwrap_or(u32::MAX);
        Ok(Pointer::new(handle.image as u16, index).into())
    }

    /// The components of an integer operand. One that is left out is zero throughout.
    fn integers(&self, value: Option<Value>, lane: u32) -> Result<[Option<u32>; 4]> {
        value.map_or(Ok([Some(0); 4]), |value| self.value(value, lane).map(integers))
    }

    fn texel_place(&self, op: &ImageOp, lane: u32) -> Result<Option<TexelPlace>> {
        let (coordinates, count) = (self.integers(op.coordinates, lane)?, axes(op.dim));
        let [offset, [level, ..], [sample, ..]] = [
            self.integers(op.offset, lane)?,
            self.integers(op.lod, lane)?,
            self.integers(op.sample, lane)?,
        ];
        let pixel =
            self.invocation(lane).and_then(|it| it.pixel()).filter(|_| op.dim == Dim::SubpassData);
        let place = || {
            let [x, y] = pixel.unwrap_or_default();
            let mut position = [x, y, 0];
            for axis in 0..count {
                position[axis] =
                    position[axis].wrapping_add(coordinates[axis]?).wrapping_add(offset[axis]?);
            }
            let layer = if op.is_arrayed || op.dim == Dim::Cube { coordinates[count]? } else { 0 };
            Some(TexelPlace { position, layer, level: level?, sample: sample? })
        };
        Ok(place())
    }

    /// The coordinates after any projection, and what they were divided by.
    fn projected(&self, op: &ImageOp, lane: u32) -> Result<Option<([f32; 3], f32)>> {
        let given = self.floats(op.coordinates.ok_or_else(|| self.unknown_op())?, lane)?;
        let divisor = if op.is_projective { given[coordinate_count(op.dim)] } else { Some(1.0) };
        let both = leading(given, coordinate_count(op.dim)).zip(divisor);
        Ok(both.map(|(point, divisor)| (point.map(|along| along / divisor), divisor)))
    }

    fn detail(&self, op: &ImageOp, lane: u32) -> Result<Option<Detail>> {
        if let Some(lod) = op.lod {
            return Ok(self.floats(lod, lane)?[0].map(Detail::Level));
        }
        let gradient = |axis: u32| -> Result<Option<[f32; 3]>> {
            if let Some(given) = op.gradients {
                return Ok(leading(
                    self.floats(given[axis as usize], lane)?,
                    coordinate_count(op.dim),
                ));
            }
            let Some([from, to]) = self.neighbours(lane, axis, true) else { return Ok(None) };
            let ends = self.projected(op, from)?.zip(self.projected(op, to)?);
            Ok(ends.map(|((from, ..), (to, ..))| [0, 1, 2].map(|at| to[at] - from[at])))
        };
        Ok(all([gradient(0)?, gradient(1)?]).map(Detail::Gradients))
    }

    fn lookup(&self, op: &ImageOp, lane: u32) -> Result<Option<Lookup>> {
        let Some((coordinates, divisor)) = self.projected(op, lane)? else { return Ok(None) };
        let float = |value: Option<Value>| {
            value.map_or(Ok(Some(0.0)), |it| self.floats(it, lane).map(|all| all[0]))
        };
        let (bias, min_lod, reference) =
            (float(op.bias)?, float(op.min_lod)?, float(op.reference)?);
        let layer =
            match op.coordinates.filter(|_| op.is_arrayed && op.action != ImageAction::QueryLod) {
                Some(given) => self.floats(given, lane)?[coordinate_count(op.dim)],
                None => Some(0.0),
            };
        let single_offset =
            op.offset.filter(|&it| self.globals().shape(self.function().ty(it)).is_some());
        let (detail, texels) = (self.detail(op, lane)?, self.integers(single_offset, lane)?);
        let lookup = || {
            Some(Lookup {
                dim: op.dim,
                coordinates,
                layer: layer?,
                detail: detail.unwrap_or(Detail::Undefined),
                bias: bias?,
                min_lod: min_lod?,
                offset: offset(texels, axes(op.dim))?,
                reference: op.reference.and(Some(reference? / divisor)),
            })
        };
        Ok(lookup())
    }
}

fn coordinate_count(dim: Dim) -> usize {
    if dim == Dim::Cube { 3 } else { axes(dim) }
}

fn all<T, const N: usize>(parts: [Option<T>; N]) -> Option<[T; N]> {
    parts.iter().all(Option::is_some).then(|| parts.map(|part| part.expect("all are there")))
}

/// The first `count` of `parts` if they are defined, and then zeros.
fn leading<T: Copy + Default>(parts: [Option<T>; 4], count: usize) -> Option<[T; 3]> {
    all([0, 1, 2].map(|at| if at < count { parts[at] } else { Some(T::default()) }))
}

fn offset(texels: [Option<u32>; 4], count: usize) -> Option<[i32; 3]> {
    leading(texels, count).map(|texels| texels.map(u32::cast_signed))
}

fn integers(datum: &Datum) -> [Option<u32>; 4] {
    [0, 1, 2, 3].map(|at| Some(datum.shape()?.0.sign_extend(datum.component(at)?) as u32))
}

/// What a texel holds a `scalar` as.
fn word_like(scalar: Scalar) -> Scalar {
    match scalar {
        Scalar::Int { signed, .. } => Scalar::Int { bits: 32, signed },
        _ => Scalar::F32,
    }
}

fn convert(from: Scalar, to: Scalar, bits: u64) -> Option<u64> {
    match from {
        _ if from == to => Some(bits),
        _ if from.class() == Class::Float => {
            Datum::float(to, Datum::scalar(from, bits).to_f64()?).bits()
        }
        Scalar::Int { signed: true, .. } => Some(from.sign_extend(bits).cast_unsigned()),
        _ => Some(bits),
    }
}
