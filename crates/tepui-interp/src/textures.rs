//! The images and samplers of a run, and the values that stand for them.

use tepui_ir::eval::Datum;

use crate::binding::Binding;
use crate::fault::{Fault, Result};
use crate::image::Image;
use crate::pointer::{ADDRESS, Pointer};
use crate::sampling::Sampler;

/// Each in the order of their bindings.
pub(crate) struct Textures<'a> {
    pub(crate) images: Vec<(Binding, &'a mut Image)>,
    pub(crate) samplers: Vec<(Binding, Sampler)>,
}

/// An image, a sampler or both, by their positions in [`Textures`]. As a value it is 64 bits.
#[derive(Clone, Copy)]
pub(crate) struct Handle {
    pub(crate) image: u32,
    pub(crate) sampler: u32,
}

impl Handle {
    pub(crate) fn of(datum: &Datum) -> Option<Self> {
        datum.bits().map(|bits| Self { image: bits as u32, sampler: (bits >> 32) as u32 })
    }
}

impl From<Handle> for Datum {
    fn from(handle: Handle) -> Self {
        Self::scalar(ADDRESS, u64::from(handle.sampler) << 32 | u64::from(handle.image))
    }
}

impl Textures<'_> {
    pub(crate) fn handle(
        &self,
        image: Option<Binding>,
        sampler: Option<Binding>,
    ) -> Result<Handle> {
        let find = |binding| {
            let found = self.images.binary_search_by_key(&binding, |image| image.0);
            found.map_err(|_| Fault::bad_dispatch(format!("no image is bound at {binding}")))
        };
        let sampler =
            sampler.and_then(|at| self.samplers.binary_search_by_key(&at, |it| it.0).ok());
        let [image, sampler] =
            [image.map(find).transpose()?, sampler].map(|at| at.map_or(u32::MAX, |at| at as u32));
        Ok(Handle { image, sampler })
    }

    pub(crate) fn image(&mut self, position: u32) -> Result<&mut Image> {
        let image = self.images.get_mut(position as usize).map(|image| &mut *image.1);
        image.ok_or_else(|| Fault::undefined("the handle is not one of an image"))
    }

    pub(crate) fn sampler(&self, handle: Handle) -> Sampler {
        self.samplers
            .get(handle.sampler as usize)
            .map_or_else(Sampler::default, |sampler| sampler.1)
    }

    /// What a texel pointer points at. It holds the positions of an image and of a texel.
    pub(crate) fn word(&mut self, at: Pointer) -> Result<&mut u32> {
        let texel = self.image(at.allocation.into())?.texel_mut(at.offset as usize);
        Ok(&mut texel.ok_or_else(|| Fault::undefined("the texel is out of bounds"))?[0])
    }
}
