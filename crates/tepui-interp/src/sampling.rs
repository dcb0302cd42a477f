//! Samplers, and what they make of an image (Vulkan, Image Operations).

use std::array::from_fn;

use smallvec::SmallVec;
use tepui_ir::spv::Dim;

use crate::cube::Face;
use crate::image::{Image, Texel, TexelPlace};

/// How an image is sampled. Start from the default, and set fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sampler {
    /// Between the texels of a level, whether it is magnified or minified.
    pub filter: Filter,
    /// Between levels.
    pub mipmaps: Filter,
    /// What lies beyond the edges. A cube's faces border on each other instead.
    pub wrap: Wrap,
    /// For the ops that have a depth reference.
    pub comparison: Comparison,
}

/// What a [`Sampler`] does between two texels. Integers take [`Self::Nearest`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names are Vulkan's")]
pub enum Filter {
    Nearest,
    #[default]
    Linear,
}

/// The address mode of a [`Sampler`]. A border is zero throughout.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names are Vulkan's")]
pub enum Wrap {
    #[default]
    Repeat,
    MirroredRepeat,
    ClampToEdge,
    ClampToBorder,
}

/// How a depth reference has to relate to a texel to give 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names are Vulkan's")]
pub enum Comparison {
    #[default]
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

/// Where the level of detail of a [`Lookup`] comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Detail {
    /// It is given.
    Level(f32),
    /// It follows from how the coordinates change along x and along y.
    Gradients([[f32; 3]; 2]),
    /// It is undefined, which does no harm if the image has one level.
    Undefined,
}

/// What one invocation asks of a [`Sampler`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Lookup {
    /// How many coordinates there are, and whether they are a direction into a cube.
    pub dim: Dim,
    /// From 0 to 1 across the image, after any projection.
    pub coordinates: [f32; 3],
    /// The layer, or the cube of an array.
    pub layer: f32,
    /// The level of detail.
    pub detail: Detail,
    /// What is added to that.
    pub bias: f32,
    /// What it is then raised to.
    pub min_lod: f32,
    /// In texels of the level.
    pub offset: [i32; 3],
    /// What each texel is compared with.
    pub reference: Option<f32>,
}

impl Lookup {
    /// A lookup at `coordinates` in the first layer and level.
    pub fn new(dim: Dim, coordinates: [f32; 3]) -> Self {
        let (detail, offset) = (Detail::Level(0.0), [0; 3]);
        Self {
            dim,
            coordinates,
            layer: 0.0,
            detail,
            bias: 0.0,
            min_lod: 0.0,
            offset,
            reference: None,
        }
    }

    /// The level of detail in `image` with its bias, which may lie beyond the levels.
    pub fn level_of_detail(&self, image: &Image) -> Option<f64> {
        let level = match self.detail {
            Detail::Level(level) => level.into(),
            Detail::Undefined => return None,
            Detail::Gradients(steps) => {
                let [x, y] = steps.map(|step| self.stretch(image, step.map(f64::from)));
                Some(0.5 * x.max(y).log2()).filter(|_| !(x + y).is_nan())?
            }
        };
        Some(level + f64::from(self.bias)).filter(|level| !level.is_nan())
    }

    /// The square of how many texels of the first level a `step` of the coordinates is long.
    fn stretch(&self, image: &Image, mut step: [f64; 3]) -> f64 {
        if self.dim == Dim::Cube {
            let direction = self.coordinates.map(f64::from);
            let [s, t] = Face::hit_by(direction).0.gradient(direction, step);
            step = [s, t, 0.0];
        }
        let texels =
            step.into_iter().zip(image.extent().size).map(|(by, side)| by * f64::from(side));
        texels.take(axes(self.dim)).map(|by| by * by).sum()
    }
}

/// How many axes a layer has.
pub(crate) fn axes(dim: Dim) -> usize {
    match dim {
        Dim::_1D | Dim::Buffer => 1,
        Dim::_3D => 3,
        _ => 2,
    }
}

/// Texels, and how much each counts.
type Taps = SmallVec<[(f64, Texel); 8]>;

fn blend(taps: &Taps) -> Texel {
    let term = |&(weight, texel): &(f64, Texel), channel: usize| {
        weight * f64::from(f32::from_bits(texel[channel]))
    };
    match taps[..] {
        [(_, only)] => only,
        _ => from_fn(|channel| {
            (taps.iter().map(|tap| term(tap, channel)).sum::<f64>() as f32).to_bits()
        }),
    }
}

impl Sampler {
    /// The filtered texel, unless it is undefined. A comparison gives its result in each channel.
    pub fn sample(&self, image: &Image, lookup: &Lookup) -> Option<Texel> {
        let level = if image.extent().levels == 1 { 0.0 } else { self.level(image, lookup)? };
        let levels = [(1.0 - level.fract(), level as u32), (level.fract(), level as u32 + 1)];
        let mut taps = Taps::new();
        for (weight, level) in levels.into_iter().filter(|&(weight, _)| weight > 0.0) {
            taps.push((
                weight,
                Footprint::new(*self, image, lookup, level, self.filter)?.filter()?,
            ));
        }
        Some(blend(&taps))
    }

    /// One `channel` of each of the four texels that a linear filter takes from the first level.
    pub fn gather(&self, image: &Image, lookup: &Lookup, channel: usize) -> Option<Texel> {
        let footprint = Footprint::new(*self, image, lookup, 0, Filter::Linear)?;
        let corners = [[0, 1, 0], [1, 1, 0], [1, 0, 0], [0, 0, 0]];
        let [a, b, c, d] = corners.map(|corner| footprint.corner(corner)?.get(channel).copied());
        Some([a?, b?, c?, d?])
    }

    /// The level that `lookup` reads. A fraction blends it with the next.
    pub fn level(&self, image: &Image, lookup: &Lookup) -> Option<f64> {
        let level = lookup.level_of_detail(image)?.max(lookup.min_lod.into());
        let level = level.clamp(0.0, (image.extent().levels - 1).into());
        Some(if self.mipmaps == Filter::Nearest { (level + 0.5).ceil() - 1.0 } else { level })
    }
}

/// The texels around a point in one level.
struct Footprint<'a> {
    sampler: Sampler,
    image: &'a Image,
    reference: Option<f32>,
    level: u32,
    /// For a cube, that of its first face.
    layer: u32,
    face: Option<Face>,
    size: [u32; 3],
    /// The first texel, and how far the point is on the way to the next along each axis.
    first: [i64; 3],
    fractions: [f64; 3],
}

impl<'a> Footprint<'a> {
    fn new(
        sampler: Sampler,
        image: &'a Image,
        lookup: &Lookup,
        level: u32,
        filter: Filter,
    ) -> Option<Self> {
        let (extent, mut point, mut face) =
            (image.extent(), lookup.coordinates.map(f64::from), None);
        if lookup.dim == Dim::Cube {
            let (hit, [s, t]) = Face::hit_by(point);
            (face, point) = (Some(hit), [s, t, 0.0]);
        }
        let (size, faces) = (extent.size_at(level)?, if face.is_some() { 6 } else { 1 });
        let layer = (lookup.layer.round_ties_even() as u32)
            .min((extent.layers / faces).checked_sub(1)?)
            * faces;
        let (mut first, mut fractions) = ([0; 3], [0.0; 3]);
        for axis in 0..axes(lookup.dim) {
            let mut at = Some(point[axis] * f64::from(size[axis])).filter(|at| at.is_finite())?;
            if filter == Filter::Linear {
                at -= 0.5;
                fractions[axis] = at - at.floor();
            } else if face.is_some() {
                at = at.min((size[axis] - 1).into());
            }
            first[axis] = at.floor().clamp(-1e18, 1e18) as i64 + i64::from(lookup.offset[axis]);
        }
        let reference = lookup.reference;
        Some(Self { sampler, image, reference, level, layer, face, size, first, fractions })
    }

    fn filter(&self) -> Option<Texel> {
        let mut taps = Taps::new();
        for corner in (0..8).map(|bits| [bits & 1, bits >> 1 & 1, bits >> 2]) {
            let shares = corner.into_iter().zip(self.fractions);
            let weight: f64 =
                shares.map(|(far, share)| if far == 1 { share } else { 1.0 - share }).product();
            if weight > 0.0 {
                taps.push((weight, self.corner(corner)?));
            }
        }
        Some(blend(&taps))
    }

    fn corner(&self, corner: [i64; 3]) -> Option<Texel> {
        let at: [i64; 3] = from_fn(|axis| self.first[axis] + corner[axis]);
        let Some(face) = self.face else {
            let [x, y, z] = from_fn(|axis| self.wrap(at[axis], self.size[axis].into()));
            return match x.zip(y).zip(z) {
                Some(((x, y), z)) => self.texel([x, y, z], 0),
                None => Some(self.compare([0; 4])),
            };
        };
        let (side, [s, t, _]) = (self.size[0], at);
        let [near_s, near_t] = [s, t].map(|at| at.clamp(0, i64::from(side) - 1));
        let on_cube = |at: [i64; 2]| {
            let (face, [s, t]) =
                if at == [near_s, near_t] { (face, at) } else { face.across_edge(at, side) };
            self.texel([s, t, 0], face.0 as u32)
        };
        if s == near_s || t == near_t {
            return on_cube([s, t]);
        }
        // Only three texels meet at a corner of the cube.
        let three = [[near_s, near_t], [s, near_t], [near_s, t]].into_iter();
        Some(blend(&three.map(|at| Some((1.0 / 3.0, on_cube(at)?))).collect::<Option<_>>()?))
    }

    fn wrap(&self, at: i64, side: i64) -> Option<i64> {
        match self.sampler.wrap {
            Wrap::Repeat => Some(at.rem_euclid(side)),
            Wrap::MirroredRepeat => {
                Some(at.rem_euclid(2 * side).min((-1 - at).rem_euclid(2 * side)))
            }
            Wrap::ClampToEdge => Some(at.clamp(0, side - 1)),
            Wrap::ClampToBorder => (0..side).contains(&at).then_some(at),
        }
    }

    fn texel(&self, position: [i64; 3], face: u32) -> Option<Texel> {
        let (position, layer) = (position.map(|at| at as u32), self.layer + face);
        Some(self.compare(self.image.read(TexelPlace {
            position,
            layer,
            level: self.level,
            sample: 0,
        })?))
    }

    fn compare(&self, texel: Texel) -> Texel {
        let (Some(reference), depth) = (self.reference, f32::from_bits(texel[0])) else {
            return texel;
        };
        let passes = match self.sampler.comparison {
            Comparison::Less => reference < depth,
            Comparison::LessOrEqual => reference <= depth,
            Comparison::Greater => reference > depth,
            Comparison::GreaterOrEqual => reference >= depth,
        };
        [f32::from(passes).to_bits(); 4]
    }
}
