//! An instruction on an image, with its operands by name.

use tepui_ir::spv::{Dim, ImageOperands};
use tepui_ir::{Def, Globals, Op, Type, Value};

/// What an [`ImageOp`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ImageAction {
    /// Filters. Without a level or gradients, it takes derivatives.
    Sample,
    /// Gives one channel of each of four texels.
    Gather,
    /// Gives the level that sampling would read, and the level of detail.
    QueryLod,
    /// Gives the texel at integer coordinates.
    Read,
    /// Changes that texel.
    Write,
    /// Gives a pointer to that texel, for an atomic.
    Point,
    /// Gives the size of a level, and then the number of layers.
    QuerySize,
    /// Gives the number of levels.
    QueryLevels,
    /// Gives the number of samples.
    QuerySamples,
}

/// An op on an image. A [`Host`](crate::Host) can describe one of its own in this way, and
/// [have it run](crate::Step::run_image_op). The operands mean what they do in SPIR-V.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields are named for SPIR-V's operands")]
pub struct ImageOp {
    pub action: ImageAction,
    pub dim: Dim,
    pub is_arrayed: bool,
    /// Whether the coordinates and the reference are divided by one more coordinate.
    pub is_projective: bool,
    /// Whether the result is a struct of a residency code and a texel.
    pub is_sparse: bool,
    /// A [handle](crate::Step::handle), which may hold a sampler too.
    pub image: Value,
    /// A handle whose sampler is used instead.
    pub sampler: Option<Value>,
    pub coordinates: Option<Value>,
    pub reference: Option<Value>,
    pub component: Option<Value>,
    pub texel: Option<Value>,
    pub bias: Option<Value>,
    pub lod: Option<Value>,
    pub gradients: Option<[Value; 2]>,
    /// One offset or, for a gather, an array of four.
    pub offset: Option<Value>,
    pub sample: Option<Value>,
    pub min_lod: Option<Value>,
}

impl ImageOp {
    /// An op with no operands but the `image`, which is no array.
    pub fn new(action: ImageAction, dim: Dim, image: Value) -> Self {
        Self {
            action,
            dim,
            is_arrayed: false,
            is_projective: false,
            is_sparse: false,
            image,
            sampler: None,
            coordinates: None,
            reference: None,
            component: None,
            texel: None,
            bias: None,
            lod: None,
            gradients: None,
            offset: None,
            sample: None,
            min_lod: None,
        }
    }

    /// The parts of `def`, if it is one of SPIR-V's ops on an image, a sampled image or a pointer to
    /// an image of type `ty`.
    pub(crate) fn decode(globals: &Globals, def: Def<'_>, mut ty: Type) -> Option<Self> {
        let name = def.op.builtin()?.name().strip_prefix("Image")?;
        let (is_sparse, name) =
            name.strip_prefix("Sparse").map_or((false, name), |rest| (true, rest));
        let action = match name {
            "Gather" | "DrefGather" => ImageAction::Gather,
            "QueryLod" => ImageAction::QueryLod,
            "Fetch" | "Read" => ImageAction::Read,
            "Write" => ImageAction::Write,
            "TexelPointer" => ImageAction::Point,
            "QuerySize" | "QuerySizeLod" => ImageAction::QuerySize,
            "QueryLevels" => ImageAction::QueryLevels,
            "QuerySamples" => ImageAction::QuerySamples,
            _ if name.starts_with("Sample") && name.ends_with("plicitLod") => ImageAction::Sample,
            _ => return None,
        };
        ty = globals.pointee(ty).unwrap_or(ty);
        let mut image = globals.def(ty.global());
        if image.op == Op::TypeSampledImage {
            image = globals.def(image.operands.first()?.as_global()?);
        }
        let (Op::TypeImage, &[dim, _, arrayed, ..]) = (image.op, image.literals) else {
            return None;
        };

        let mut operands = def.operands.iter().copied();
        let mut op = Self::new(action, Dim(dim), operands.next()?);
        (op.is_arrayed, op.is_projective, op.is_sparse) =
            (arrayed != 0, name.contains("Proj"), is_sparse);
        match action {
            ImageAction::QuerySize => op.lod = operands.next(),
            _ => op.coordinates = operands.next(),
        }
        match action {
            _ if name.contains("Dref") => op.reference = operands.next(),
            ImageAction::Gather => op.component = operands.next(),
            ImageAction::Write => op.texel = operands.next(),
            ImageAction::Point => op.sample = operands.next(),
            _ => {}
        }
        let mask = def.literals.first().copied().unwrap_or(0);
        for bit in (0..32).map(|at| mask & 1 << at).filter(|&bit| bit != 0) {
            match ImageOperands(bit) {
                ImageOperands::Bias => op.bias = operands.next(),
                ImageOperands::Lod => op.lod = operands.next(),
                ImageOperands::Grad => op.gradients = Some([operands.next()?, operands.next()?]),
                ImageOperands::ConstOffset
                | ImageOperands::Offset
                | ImageOperands::ConstOffsets
                | ImageOperands::Offsets => {
                    op.offset = operands.next();
                }
                ImageOperands::Sample => op.sample = operands.next(),
                ImageOperands::MinLod => op.min_lod = operands.next(),
                ImageOperands::MakeTexelAvailable | ImageOperands::MakeTexelVisible => {
                    _ = operands.next()
                }
                _ => {}
            }
        }
        Some(op)
    }
}
