//! Images, and their texels one by one.

use tepui_ir::Scalar;
use tepui_ir::eval::Datum;
use tepui_ir::spv::ImageFormat;

/// Red, green, blue and alpha: integers or the bits of floats, whichever the shader asks for.
pub type Texel = [u32; 4];

/// The sizes of an [`Image`]. Each is at least 1, and 1 by default.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    /// The width, the height and the depth of the first level.
    pub size: [u32; 3],
    /// How many layers it has. A cube takes six.
    pub layers: u32,
    /// How many levels it has, each half as large as the one before.
    pub levels: u32,
    /// How many samples a texel has.
    pub samples: u32,
}

impl Default for Extent {
    fn default() -> Self {
        Self { size: [1; 3], layers: 1, levels: 1, samples: 1 }
    }
}

impl Extent {
    /// The width, the height and the depth of a level, if there is such a one.
    pub fn size_at(&self, level: u32) -> Option<[u32; 3]> {
        (level < self.levels).then(|| self.size.map(|side| side.unbounded_shr(level).max(1)))
    }

    fn texels_in(&self, level: u32) -> usize {
        let counts = self.size_at(level).into_iter().flatten().chain([self.layers, self.samples]);
        counts.fold(1, |all, count| all.saturating_mul(count as usize))
    }
}

/// Where a texel is in an [`Image`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "the fields are named for what they hold")]
pub struct TexelPlace {
    pub position: [u32; 3],
    pub layer: u32,
    pub level: u32,
    pub sample: u32,
}

/// An image of any kind. The shader's type for it says whether it is a cube, an array or a buffer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    extent: Extent,
    format: ImageFormat,
    texels: Vec<Texel>,
}

impl Image {
    /// An image whose texels are what `fill` gives for 0, 1, 2 and so on, in the order of
    /// [`Self::texels`].
    ///
    /// # Panics
    /// If one of the sizes is 0.
    pub fn from_fn(extent: Extent, fill: impl FnMut(usize) -> Texel) -> Self {
        assert!(
            extent.levels > 0 && extent.texels_in(0) > 0 && !extent.size.contains(&0),
            "an image is not empty"
        );
        let count =
            (0..extent.levels).map(|level| extent.texels_in(level)).fold(0, usize::saturating_add);
        Self { extent, format: ImageFormat::Unknown, texels: (0..count).map(fill).collect() }
    }

    /// This image, keeping of what is written only as much as `format` holds.
    #[must_use]
    pub fn with_format(self, format: ImageFormat) -> Self {
        Self { format, ..self }
    }

    /// The sizes.
    pub fn extent(&self) -> Extent {
        self.extent
    }

    /// All texels: by level, then by layer, z, y, x and sample.
    pub fn texels(&self) -> &[Texel] {
        &self.texels
    }

    /// The texel at `place`, unless that is out of bounds.
    pub fn read(&self, place: TexelPlace) -> Option<Texel> {
        Some(self.texels[self.index(place)?])
    }

    /// Changes the texel at `place`. Out of bounds, nothing happens (Vulkan, Texel Output
    /// Validation Operations).
    pub fn write(&mut self, place: TexelPlace, texel: Texel) {
        if let Some(index) = self.index(place) {
            let (widths, numbers) = channels(self.format);
            for ((channel, word), &bits) in self.texels[index].iter_mut().zip(texel).zip(widths) {
                *channel = numbers.keep(word, bits);
            }
        }
    }

    /// How many words of a texel a write keeps.
    pub(crate) fn channel_count(&self) -> usize {
        channels(self.format).0.len()
    }

    pub(crate) fn texel_mut(&mut self, index: usize) -> Option<&mut Texel> {
        self.texels.get_mut(index)
    }

    pub(crate) fn index(&self, place: TexelPlace) -> Option<usize> {
        let (TexelPlace { position: [x, y, z], layer, level, sample }, extent) =
            (place, self.extent);
        let [width, height, depth] = extent.size_at(level)?;
        let axes =
            [(layer, extent.layers), (z, depth), (y, height), (x, width), (sample, extent.samples)];
        let within = axes.into_iter().try_fold(0, |index, (at, count)| {
            (at < count).then(|| index * count as usize + at as usize)
        });
        Some(within? + (0..level).map(|level| extent.texels_in(level)).sum::<usize>())
    }
}

#[derive(Clone, Copy)]
enum Numbers {
    Float,
    Unorm,
    Snorm,
    Unsigned,
    Signed,
}

impl Numbers {
    /// What is read back from a channel of so many `bits` that `word` was written to.
    fn keep(self, word: u32, bits: u8) -> u32 {
        let (float, ones) = (f32::from_bits(word), u32::MAX >> (32 - bits));
        let steps = |least: f32, count: u32| {
            ((float.clamp(least, 1.0) * count as f32).round() / count as f32).to_bits()
        };
        let half = |value: f32| {
            (Datum::float(Scalar::Float { bits: 16 }, value.into()).to_f64().unwrap_or(0.0) as f32)
                .to_bits()
        };
        match self {
            _ if bits == 32 => word,
            Self::Float if bits == 16 => half(float),
            // These have the exponent of a half, no sign, and a shorter fraction.
            Self::Float => half(float.max(0.0)) & u32::MAX << (28 - bits),
            Self::Unorm => steps(0.0, ones),
            Self::Snorm => steps(-1.0, ones / 2),
            Self::Unsigned => word & ones,
            Self::Signed => Scalar::Int { bits, signed: true }.sign_extend(word.into()) as u32,
        }
    }
}

/// The width of each channel, and what they hold.
fn channels(format: ImageFormat) -> (&'static [u8], Numbers) {
    use {ImageFormat as F, Numbers::*};
    // Each with one, two and four channels.
    #[rustfmt::skip]
    const FAMILIES: [(&[u8; 4], Numbers, [F; 3]); 12] = [
        (&[32; 4], Float, [F::R32f, F::Rg32f, F::Rgba32f]),
        (&[16; 4], Float, [F::R16f, F::Rg16f, F::Rgba16f]),
        (&[16; 4], Unorm, [F::R16, F::Rg16, F::Rgba16]),
        (&[8; 4], Unorm, [F::R8, F::Rg8, F::Rgba8]),
        (&[16; 4], Snorm, [F::R16Snorm, F::Rg16Snorm, F::Rgba16Snorm]),
        (&[8; 4], Snorm, [F::R8Snorm, F::Rg8Snorm, F::Rgba8Snorm]),
        (&[32; 4], Unsigned, [F::R32ui, F::Rg32ui, F::Rgba32ui]),
        (&[16; 4], Unsigned, [F::R16ui, F::Rg16ui, F::Rgba16ui]),
        (&[8; 4], Unsigned, [F::R8ui, F::Rg8ui, F::Rgba8ui]),
        (&[32; 4], Signed, [F::R32i, F::Rg32i, F::Rgba32i]),
        (&[16; 4], Signed, [F::R16i, F::Rg16i, F::Rgba16i]),
        (&[8; 4], Signed, [F::R8i, F::Rg8i, F::Rgba8i]),
    ];
    let in_family = FAMILIES.iter().find_map(|&(widths, numbers, formats)| {
        Some((&widths[..1 << formats.iter().position(|&other| other == format)?], numbers))
    });
    in_family.unwrap_or(match format {
        F::R11fG11fB10f => (&[11, 11, 10], Float),
        F::Rgb10A2 => (&[10, 10, 10, 2], Unorm),
        F::Rgb10a2ui => (&[10, 10, 10, 2], Unsigned),
        _ => (&[32; 4], Unsigned),
    })
}
