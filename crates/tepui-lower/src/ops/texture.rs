//! The ops on images, SPIR-V's and the lowered ones, in one form.

use tepui_interface::ImageType;
use tepui_ir::spv::ImageOperands;
use tepui_ir::{Builder, Inst, Op, Scalar, Type, TypeKind, Value, View};
use tepui_semantics::MemoryAccess;

use super::Lowered;

/// What a [`Texture`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TextureAction {
    /// Filters. Without a level or gradients, it takes derivatives.
    Sample,
    /// Gives one channel of each of four texels.
    Gather,
    /// Gives the level that sampling would read, and the level of detail.
    QueryLod,
    /// Gives the texel of a sampled image at integer coordinates.
    Fetch,
    /// The same for a storage image or an input attachment.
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

/// An instruction on an image, before or after lowering. The operands mean what they do in SPIR-V.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Texture {
    /// What it does.
    pub action: TextureAction,
    /// The type of the image.
    pub ty: ImageType,
    /// The handle of the image. Until descriptors are lowered, it may hold a sampler too.
    pub image: Value,
    /// The handle that holds the sampler, if the action takes one.
    pub sampler: Option<Value>,
    /// The coordinates, and after them the layer or what they are divided by.
    pub coordinates: Option<Value>,
    /// The depth to compare with.
    pub reference: Option<Value>,
    /// The channel to gather.
    pub component: Option<Value>,
    /// What is written.
    pub texel: Option<Value>,
    /// What is added to the level of detail.
    pub bias: Option<Value>,
    /// The level of detail, or for a fetch or a size the level.
    pub lod: Option<Value>,
    /// How the coordinates change along x and along y.
    pub gradients: Option<[Value; 2]>,
    /// An offset in texels or, for a gather, an array of four.
    pub offset: Option<Value>,
    /// Which sample of a texel.
    pub sample: Option<Value>,
    /// The least level of detail.
    pub min_lod: Option<Value>,
    /// The scope that a texel is made available or visible in.
    pub scope: Option<Value>,
    /// Whether the coordinates and the reference are divided by one more coordinate.
    pub is_projective: bool,
    /// Whether the result is a struct of a residency code and a texel.
    pub is_sparse: bool,
    /// Whether it has to happen exactly as often as the code says.
    pub is_volatile: bool,
    /// Whether other invocations may access the texel meanwhile.
    pub is_coherent: bool,
    /// Whether the channels are signed integers.
    pub is_signed: bool,
}

impl Texture {
    /// `action` on `image`, with no other operand.
    pub(crate) fn new(action: TextureAction, ty: ImageType, image: Value) -> Self {
        Self {
            action,
            ty,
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
            scope: None,
            is_projective: false,
            is_sparse: false,
            is_volatile: false,
            is_coherent: false,
            is_signed: false,
        }
    }

    /// The fields of `inst`, if it works on an image.
    #[inline]
    pub fn of(function: View<'_>, inst: Inst) -> Option<Self> {
        let &image = function.operands(inst).first()?;
        function
            .globals()
            .shape(function.ty(image))
            .is_none()
            .then(|| Self::on(function, inst, image))?
    }

    fn on(function: View<'_>, inst: Inst, image: Value) -> Option<Self> {
        let globals = function.globals();
        let ty = ImageType::of(globals, function.ty(image))?;
        let mut this = Self::new(TextureAction::Sample, ty, image);
        this.is_sparse = matches!(globals.kind(function.ty(inst)), TypeKind::Struct { .. });
        match function.op(inst).builtin() {
            Some(_) => this.with_spirv_operands(function, inst),
            None => this.with_fields(function, inst),
        }
    }

    fn with_fields(self, function: View<'_>, inst: Inst) -> Option<Self> {
        let (kind, operands, literals) = Lowered::read(function, inst)?;
        let [
            _,
            sampler,
            coordinates,
            reference,
            component,
            texel,
            bias,
            lod,
            ddx,
            ddy,
            offset,
            sample,
            min_lod,
            scope,
        ] = operands;
        let [is_projective, is_volatile, is_coherent, is_signed] =
            literals.map(|word| word.is_some());
        let action = match kind {
            Lowered::Sample | Lowered::SampleLod => TextureAction::Sample,
            Lowered::Gather => TextureAction::Gather,
            Lowered::QueryLod => TextureAction::QueryLod,
            Lowered::Fetch => TextureAction::Fetch,
            Lowered::ReadShared if !self.ty.is_storage => TextureAction::Fetch,
            Lowered::Read | Lowered::ReadShared => TextureAction::Read,
            Lowered::Write => TextureAction::Write,
            Lowered::TexelPointer => TextureAction::Point,
            Lowered::QuerySize => TextureAction::QuerySize,
            Lowered::QueryLevels => TextureAction::QueryLevels,
            Lowered::QuerySamples => TextureAction::QuerySamples,
            _ => return None,
        };
        let gradients = ddx.zip(ddy).map(<[Value; 2]>::from);
        Some(Self {
            action,
            sampler,
            coordinates,
            reference,
            component,
            texel,
            bias,
            lod,
            gradients,
            offset,
            sample,
            min_lod,
            scope,
            is_projective,
            is_volatile,
            is_coherent,
            is_signed,
            ..self
        })
    }

    fn with_spirv_operands(mut self, function: View<'_>, inst: Inst) -> Option<Self> {
        use TextureAction as Action;
        let (globals, def) = (function.globals(), function.def(inst));
        // The names of the ops spell out their variants.
        let name = def.op.builtin()?.name().strip_prefix("Image")?.trim_start_matches("Sparse");
        self.action = match def.op {
            Op::ImageQueryLod => Action::QueryLod,
            Op::ImageFetch | Op::ImageSparseFetch => Action::Fetch,
            Op::ImageRead | Op::ImageSparseRead => Action::Read,
            Op::ImageWrite => Action::Write,
            Op::ImageTexelPointer => Action::Point,
            Op::ImageQuerySize | Op::ImageQuerySizeLod => Action::QuerySize,
            Op::ImageQueryLevels => Action::QueryLevels,
            Op::ImageQuerySamples => Action::QuerySamples,
            _ if name.ends_with("Gather") => Action::Gather,
            _ if name.ends_with("plicitLod") => Action::Sample,
            _ => return None,
        };
        self.is_projective = name.starts_with("SampleProj");
        let takes_sampler =
            matches!(self.action, Action::Sample | Action::Gather | Action::QueryLod);
        self.sampler = takes_sampler.then_some(self.image);
        let mut operands = def.operands[1..].iter().copied();
        match self.action {
            Action::QuerySize => self.lod = operands.next(),
            _ => self.coordinates = operands.next(),
        }
        match self.action {
            _ if name.contains("Dref") => self.reference = operands.next(),
            Action::Gather => self.component = operands.next(),
            Action::Write => self.texel = operands.next(),
            Action::Point => self.sample = operands.next().filter(|_| self.ty.is_multisampled),
            _ => {}
        }
        self.is_signed =
            matches!(globals.shape(self.ty.texel), Some((Scalar::Int { signed: true, .. }, _)));
        let mut mask = def.literals.first().copied().unwrap_or(0);
        while mask != 0 {
            let bit = 1 << mask.trailing_zeros();
            mask ^= bit;
            match ImageOperands(bit) {
                ImageOperands::Bias => self.bias = operands.next(),
                ImageOperands::Lod => self.lod = operands.next(),
                ImageOperands::Grad => self.gradients = Some([operands.next()?, operands.next()?]),
                ImageOperands::ConstOffset
                | ImageOperands::Offset
                | ImageOperands::ConstOffsets
                | ImageOperands::Offsets => self.offset = operands.next(),
                ImageOperands::Sample => self.sample = operands.next(),
                ImageOperands::MinLod => self.min_lod = operands.next(),
                ImageOperands::MakeTexelAvailable | ImageOperands::MakeTexelVisible => {
                    self.scope = operands.next()
                }
                ImageOperands::SignExtend => self.is_signed = true,
                ImageOperands::ZeroExtend => self.is_signed = false,
                _ => {}
            }
        }
        if let Some(access) = MemoryAccess::of(function, inst) {
            (self.is_volatile, self.is_coherent) = (access.is_volatile, access.is_coherent);
        }
        Some(self)
    }

    pub(crate) fn emit(self, b: &mut Builder<'_>, ty: Type) -> Value {
        use TextureAction as Action;
        let kind = match self.action {
            Action::Sample if self.lod.is_none() && self.gradients.is_none() => Lowered::Sample,
            Action::Sample => Lowered::SampleLod,
            Action::Gather => Lowered::Gather,
            Action::QueryLod => Lowered::QueryLod,
            Action::Fetch | Action::Read if self.is_volatile || self.is_coherent => {
                Lowered::ReadShared
            }
            Action::Fetch => Lowered::Fetch,
            Action::Read => Lowered::Read,
            Action::Write => Lowered::Write,
            Action::Point => Lowered::TexelPointer,
            Action::QuerySize => Lowered::QuerySize,
            Action::QueryLevels => Lowered::QueryLevels,
            Action::QuerySamples => Lowered::QuerySamples,
        };
        let [ddx, ddy] = [0, 1].map(|axis| Some(self.gradients?[axis]));
        let operands = [
            Some(self.image),
            self.sampler,
            self.coordinates,
            self.reference,
            self.component,
            self.texel,
            self.bias,
            self.lod,
            ddx,
            ddy,
            self.offset,
            self.sample,
            self.min_lod,
            self.scope,
        ];
        let literals = [self.is_projective, self.is_volatile, self.is_coherent, self.is_signed];
        kind.emit(b, ty, operands, literals.map(|is_set| is_set.then_some(1)))
    }
}
