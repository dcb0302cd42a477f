//! The ops on images.
//!
//! Sizes are powers of two and coordinates short binary fractions, so a lookup finds the same
//! texels however it is rewritten. No result is [remembered](Smith::remember): it is not tame.

use tepui_ir::spv::{Dim, ImageOperands, Scope, StorageClass};
use tepui_ir::{Def, Flags, Op, Scalar, Type, Value};

use super::Smith;
use super::textures::{SIDE, Texture};

impl Smith<'_, '_> {
    pub(super) fn image_op(&mut self) {
        let Some(texture) = self.choices.recent(self.world.textures.iter().copied()) else {
            return;
        };
        match (self.choices.below(10), self.world.storage_image) {
            (7, _) if texture.dim != Dim::Cube => self.fetch(texture),
            (8, _) => self.query_size(texture),
            (9, Some(image)) => self.storage_image_op(image),
            (6, _) if texture.dim != Dim::_3D && self.rules.may_converge => self.gather(texture),
            _ => self.sample(texture),
        }
    }

    /// The image of `texture` together with its sampler.
    fn sampled_image(&mut self, texture: Texture) -> Value {
        let (mut pointer, mut flags) = (texture.variable, Flags::empty());
        if texture.is_one_of_two {
            let index = match self.choices.one_in(2) {
                true => self.b.u32(self.choices.below(2)),
                false => {
                    flags = Flags::NON_UNIFORM;
                    self.varying_bit()
                }
            };
            pointer = self.b.access(pointer, &[index]);
            self.flag(pointer, flags);
        }
        let mut handle = self.b.load(pointer);
        self.flag(handle, flags);
        if let Some(sampler) = texture.sampler {
            let sampler = self.b.load(sampler);
            handle = self.b.emit(Op::SampledImage, texture.combined, &[handle, sampler]);
        }
        self.flag(handle, flags)
    }

    fn bare_image(&mut self, texture: Texture) -> Value {
        let both = self.sampled_image(texture);
        let image = self.b.emit(Op::Image, texture.image, &[both]);
        self.flag(image, self.b.flags(both.as_inst().expect("an instruction")))
    }

    /// Multiples of 1/64 that are never 0.
    fn fractions(&mut self, count: u32) -> Value {
        let ty = self.type_of(Scalar::F32, count);
        let tame = self.expression(ty, 1);
        let scaled = self.with_constant(Op::FMul, tame, 0.125_f32.to_bits().into());
        self.with_constant(Op::FAdd, scaled, (1.0_f32 / 64.0).to_bits().into())
    }

    /// `vector`, and then `last`.
    fn extended(&mut self, vector: Value, last: Value) -> Value {
        let (scalar, count) = self.shape(self.b.ty(vector)).expect("a vector");
        let ty = self.type_of(scalar, count + 1);
        self.b.construct(ty, &[vector, last])
    }

    fn coordinates(&mut self, texture: Texture) -> Value {
        let (point, float) = (self.fractions(texture.coordinates()), self.type_of(Scalar::F32, 1));
        if !texture.is_arrayed {
            return point;
        }
        let layer = self.expression(float, 0);
        self.extended(point, layer)
    }

    fn offset(&mut self, count: u32) -> Value {
        let texels: Vec<Value> =
            (0..count).map(|_| self.b.i32(self.choices.below(7).cast_signed() - 3)).collect();
        let ty = self.type_of(Scalar::I32, count);
        self.b.globals_mut().composite(ty, &texels)
    }

    fn sample(&mut self, texture: Texture) {
        let is_implicit = self.may_take_derivatives() && !self.choices.one_in(3);
        let is_cube = texture.dim == Dim::Cube;
        let is_projective = !is_cube && !texture.is_arrayed && self.choices.one_in(3);
        let compares = texture.dim != Dim::_3D && self.choices.one_in(4);
        let mut operands = vec![self.coordinates(texture)];
        if is_projective {
            let (condition, [two, half]) = (self.condition(), [2.0, -0.5].map(|it| self.b.f32(it)));
            let divisor = self.b.select(condition, two, half);
            operands[0] = self.extended(operands[0], divisor);
        }
        if compares {
            operands.push(self.fractions(1));
        }
        let mut mask = match (is_implicit, self.choices.one_in(2)) {
            (true, false) => 0,
            (true, true) => ImageOperands::Bias.0,
            (false, false) => ImageOperands::Lod.0,
            (false, true) => ImageOperands::Grad.0,
        };
        match ImageOperands(mask) {
            ImageOperands::Grad => {
                operands.extend([(); 2].map(|()| self.fractions(texture.coordinates())))
            }
            ImageOperands::None => {}
            _ => operands.push(self.fractions(1)),
        }
        if !is_cube && self.choices.one_in(3) {
            mask |= ImageOperands::ConstOffset.0;
            operands.push(self.offset(texture.coordinates()));
        }
        let ops = [
            [Op::ImageSampleExplicitLod, Op::ImageSampleImplicitLod],
            [Op::ImageSampleDrefExplicitLod, Op::ImageSampleDrefImplicitLod],
            [Op::ImageSampleProjExplicitLod, Op::ImageSampleProjImplicitLod],
            [Op::ImageSampleProjDrefExplicitLod, Op::ImageSampleProjDrefImplicitLod],
        ];
        self.traits.has_barriers |= is_implicit;
        let op =
            ops[2 * usize::from(is_projective) + usize::from(compares)][usize::from(is_implicit)];
        operands.insert(0, self.sampled_image(texture));
        self.observe_texel(op, if compares { 1 } else { 4 }, &operands, mask);
    }

    fn gather(&mut self, texture: Texture) {
        self.traits.has_subgroup_ops = true;
        let mut operands = vec![self.coordinates(texture)];
        let op = self.choices.pick(&[Op::ImageGather, Op::ImageGather, Op::ImageDrefGather]);
        operands.push(if op == Op::ImageGather {
            self.b.u32(self.choices.below(4))
        } else {
            self.fractions(1)
        });
        let kinds = [
            ImageOperands::None,
            ImageOperands::ConstOffset,
            ImageOperands::Offset,
            ImageOperands::ConstOffsets,
        ];
        let kind = if texture.dim == Dim::Cube { kinds[0] } else { self.choices.pick(&kinds) };
        let pair = self.type_of(Scalar::I32, 2);
        operands.extend(match kind {
            ImageOperands::ConstOffset => Some(self.offset(2)),
            ImageOperands::Offset => {
                let texels = self.expression(pair, 1);
                Some(self.with_constant(Op::BitwiseAnd, texels, 3))
            }
            ImageOperands::ConstOffsets => {
                let (four, ty) =
                    ([(); 4].map(|()| self.offset(2)), self.b.globals_mut().array_type(pair, 4));
                Some(self.b.globals_mut().composite(ty, &four))
            }
            _ => None,
        });
        operands.insert(0, self.sampled_image(texture));
        self.observe_texel(op, 4, &operands, kind.0);
    }

    /// Stays within the second level, and within two layers.
    fn fetch(&mut self, texture: Texture) {
        let ty = self.type_of(Scalar::I32, texture.coordinates() + u32::from(texture.is_arrayed));
        let position = self.expression(ty, 1);
        let mut operands =
            vec![self.with_constant(Op::BitwiseAnd, position, 1), self.index_below(2)];
        let mut mask = ImageOperands::Lod.0;
        if self.choices.one_in(2) {
            let ty = self.type_of(Scalar::I32, texture.coordinates());
            mask |= ImageOperands::ConstOffset.0;
            operands.push(self.constant(ty, (SIDE / 2 - 2).into()));
        }
        operands.insert(0, self.bare_image(texture));
        self.observe_texel(Op::ImageFetch, 4, &operands, mask);
    }

    fn query_size(&mut self, texture: Texture) {
        let count = 2 + u32::from(texture.dim == Dim::_3D || texture.is_arrayed);
        let (ty, level) = (self.type_of(Scalar::U32, count), self.index_below(2));
        let image = self.bare_image(texture);
        let size = self.b.emit(Op::ImageQuerySizeLod, ty, &[image, level]);
        self.observe(size);
    }

    fn observe_texel(&mut self, op: Op, count: u32, operands: &[Value], mask: u32) {
        let (ty, mask) =
            (self.type_of(Scalar::F32, count), Vec::from_iter((mask != 0).then_some(mask)));
        let texel = self.b.emit_def(Def::new(op, ty, operands).with_literals(&mask));
        self.observe_bits(texel);
    }

    /// Each invocation has a texel in the first row, and all share one in the second.
    fn storage_image_op(&mut self, variable: Value) {
        let ((id, _), value) = (self.invocation(), self.nearby_word());
        let ([zero, one], word) = ([0, 1].map(|bits| self.b.u32(bits)), self.world.word);
        let [pair, four] = [2, 4].map(|count| self.type_of(Scalar::U32, count));
        if self.choices.one_in(3) {
            let ty = self.b.globals_mut().pointer_type(StorageClass::Image, word);
            let position = self.constant(pair, 1);
            let tally = self.b.emit(Op::ImageTexelPointer, ty, &[variable, position, zero]);
            let scope = self.b.u32(Scope::Device.0);
            self.b.emit(Op::AtomicIAdd, word, &[tally, scope, zero, value]);
            return;
        }
        let (image, position) = (self.b.load(variable), self.b.construct(pair, &[id, zero]));
        if self.world.is_fragment() || self.choices.one_in(2) {
            let texel = self.b.construct(four, &[value, one, one, one]);
            self.b.emit(Op::ImageWrite, Type::VOID, &[image, position, texel]);
        } else {
            let texel = self.b.emit(Op::ImageRead, four, &[image, position]);
            self.observe(texel);
        }
    }
}
