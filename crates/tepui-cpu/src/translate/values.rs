//! Values, each as a few of Cranelift's.
//!
//! | type | parts |
//! |---|---|
//! | Boolean | an `I8` that is 0 or 1 |
//! | 16-bit float | its bits, as an `I16` |
//! | other numbers, device addresses | one of that type |
//! | other pointers | the address of a region, and a 32-bit offset |
//! | the vectors and pairs that lowering leaves | one for each member |

use cranelift_codegen::ir::types::{F32, F64, I8, I16, I32, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData};
use smallvec::{SmallVec, smallvec};
use tepui::ir::eval::Datum;
use tepui::ir::spv::StorageClass;
use tepui::ir::{Inst, Op, Scalar, Type, TypeKind, Value};

use super::state::{Attempt, Interface, Known, MAX_BYTES, Parts, TOO_LARGE, Translator};
use crate::abi::NOTHING;

type Types = SmallVec<[clif::Type; 4]>;

pub(super) const UNKNOWN_TYPE: &str = "the CPU backend has no values of this type";

fn scalar_type(kind: TypeKind) -> Attempt<clif::Type> {
    Ok(match kind {
        TypeKind::Scalar(Scalar::Bool | Scalar::Int { bits: 8, .. }) => I8,
        TypeKind::Scalar(Scalar::Int { bits: 16, .. } | Scalar::Float { bits: 16 }) => I16,
        TypeKind::Scalar(Scalar::Int { bits: 32, .. }) => I32,
        TypeKind::Scalar(Scalar::Int { bits: 64, .. }) => I64,
        TypeKind::Scalar(Scalar::Float { bits: 32 }) => F32,
        TypeKind::Scalar(Scalar::Float { bits: 64 }) => F64,
        TypeKind::Pointer { class: StorageClass::PhysicalStorageBuffer, .. } => I64,
        _ => return Err(UNKNOWN_TYPE.into()),
    })
}

impl Translator<'_> {
    /// The types of the parts of a `ty` that is plain data. No bits ever become a region's address.
    pub(super) fn data_types(&self, ty: Type) -> Attempt<Types> {
        let globals = self.function.globals();
        match globals.kind(ty) {
            TypeKind::Void => Ok(Types::new()),
            TypeKind::Vector { count, .. } | TypeKind::Struct { count: count @ ..=2 } => (0..count)
                .map(|at| scalar_type(globals.kind(globals.member(ty, at).ok_or(UNKNOWN_TYPE)?)))
                .collect(),
            kind => Ok(smallvec![scalar_type(kind)?]),
        }
    }

    pub(super) fn types(&self, ty: Type) -> Attempt<Types> {
        if self.is_region_pointer(ty) { Ok(smallvec![I64, I32]) } else { self.data_types(ty) }
    }

    pub(super) fn is_region_pointer(&self, ty: Type) -> bool {
        let class = self.function.globals().storage_class(ty);
        class.is_some_and(|class| class != StorageClass::PhysicalStorageBuffer)
    }

    pub(super) fn type_of(&self, part: clif::Value) -> clif::Type {
        self.b.func.dfg.value_type(part)
    }

    /// Makes `parts` the result of `inst`.
    pub(super) fn define(&mut self, inst: Inst, parts: Parts) -> Attempt<()> {
        let types = parts.iter().map(|&part| self.type_of(part));
        if types.ne(self.types(self.function.ty(inst))?) {
            return Err(UNKNOWN_TYPE.into());
        }
        let is_saved = self.stops.outliving[inst] && self.function.op(inst) != Op::Variable;
        let saved = is_saved.then(|| self.reserve(parts.len())).transpose()?;
        for (&part, word) in parts.iter().zip(saved.iter().flat_map(|&first| first..)) {
            self.store_word(word, part);
        }
        self.values[inst] = Known { parts, saved };
        Ok(())
    }

    pub(super) fn parts(&mut self, value: Value) -> Attempt<Parts> {
        let (globals, def) = (self.function.globals(), self.function.def(value));
        match (def.op, value.as_inst()) {
            (Op::Variable, _) => self.start_of(value),
            (_, Some(inst)) => match self.values[inst].saved {
                Some(first) if self.stops.stretch(inst) != self.stretch => {
                    self.load_words(first, def.ty)
                }
                _ => Ok(self.values[inst].parts.clone()),
            },
            (Op::Undef | Op::ConstantNull, None) => self.zeros(def.ty),
            (_, None) => {
                let constant = Datum::from_constant(globals, value).ok_or(UNKNOWN_TYPE)?;
                let bits = |at| constant.member(at).as_ref().unwrap_or(&constant).bits();
                let types = self.data_types(def.ty)?.into_iter().zip(0..);
                Ok(types.map(|(ty, at)| self.constant(ty, bits(at).unwrap_or(0))).collect())
            }
        }
    }

    pub(super) fn scalar(&mut self, value: Value) -> Attempt<clif::Value> {
        match *self.parts(value)? {
            [part] => Ok(part),
            _ => Err(UNKNOWN_TYPE.into()),
        }
    }

    pub(super) fn constant(&mut self, ty: clif::Type, bits: u64) -> clif::Value {
        match ty {
            F32 => self.b.ins().f32const(f32::from_bits(bits as u32)),
            F64 => self.b.ins().f64const(f64::from_bits(bits)),
            _ => self.b.ins().iconst(ty, (bits & u64::MAX >> (64 - ty.bits())).cast_signed()),
        }
    }

    /// The bits of `part`, if it is an integer constant.
    pub(super) fn known_bits(&self, part: clif::Value) -> Option<u64> {
        let dfg = &self.b.func.dfg;
        match dfg.insts[dfg.value_def(part).inst()?] {
            clif::InstructionData::UnaryImm { imm, .. } => Some(imm.bits().cast_unsigned()),
            _ => None,
        }
    }

    pub(super) fn zeros(&mut self, ty: Type) -> Attempt<Parts> {
        if self.is_region_pointer(ty) {
            return Ok(smallvec![self.region(NOTHING), self.constant(I32, 0)]);
        }
        Ok(self.data_types(ty)?.into_iter().map(|ty| self.constant(ty, 0)).collect())
    }

    pub(super) fn concatenate(&mut self, values: &[Value]) -> Attempt<Parts> {
        let mut parts = Parts::new();
        for &value in values {
            parts.extend(self.parts(value)?);
        }
        Ok(parts)
    }

    pub(super) fn extract(&mut self, whole: Value, path: &[u32]) -> Attempt<Parts> {
        let &[index] = path else { return Err(UNKNOWN_TYPE.into()) };
        Ok(self.parts(whole)?.get(index as usize).into_iter().copied().collect())
    }

    pub(super) fn select(&mut self, condition: Value, yes: Value, no: Value) -> Attempt<Parts> {
        let (condition, yes, no) = (self.scalar(condition)?, self.parts(yes)?, self.parts(no)?);
        let pairs = yes.into_iter().zip(no);
        Ok(pairs.map(|(yes, no)| self.b.ins().select(condition, yes, no)).collect())
    }

    pub(super) fn bitcast(&mut self, value: Value, ty: Type) -> Attempt<Parts> {
        self.data_types(self.function.ty(value))?;
        Ok(match (&*self.parts(value)?, &*self.data_types(ty)?) {
            (&[part], &[ty]) => smallvec![self.reinterpret(part, ty)],
            (&[low, high], &[ty]) if ty.bits() == 64 => {
                let [low, high] = [low, high].map(|half| self.widen(half));
                let high = self.b.ins().ishl_imm_u(high, 32);
                let whole = self.b.ins().bor(low, high);
                smallvec![self.reinterpret(whole, ty)]
            }
            (&[whole], &[I32, I32]) => {
                let whole = self.reinterpret(whole, I64);
                self.halves(whole).into_iter().collect()
            }
            _ => return Err(UNKNOWN_TYPE.into()),
        })
    }

    /// The low and the high word of an `I64`.
    pub(super) fn halves(&mut self, whole: clif::Value) -> [clif::Value; 2] {
        [whole, self.b.ins().ushr_imm_u(whole, 32)].map(|half| self.b.ins().ireduce(I32, half))
    }

    /// The bits of `part` as a `ty` of the same size.
    pub(super) fn reinterpret(&mut self, part: clif::Value, ty: clif::Type) -> clif::Value {
        if self.type_of(part) == ty {
            return part;
        }
        self.b.ins().bitcast(ty, MemFlagsData::new(), part)
    }

    /// The bits of `part`, extended with zeros to 64.
    pub(super) fn widen(&mut self, part: clif::Value) -> clif::Value {
        let bits = self.reinterpret(part, self.type_of(part).as_int());
        self.resize(bits, I64, false)
    }

    /// Makes room for so many `words` in the frame, and gives the first.
    pub(super) fn reserve(&mut self, words: usize) -> Attempt<usize> {
        self.interface.frame_words += words;
        let Interface { frames, frame_words, .. } = self.interface;
        (8 * frames * frame_words <= MAX_BYTES)
            .then_some(frame_words - words)
            .ok_or(TOO_LARGE.into())
    }

    pub(super) fn store_word(&mut self, word: usize, part: clif::Value) {
        self.b.ins().store(MemFlagsData::trusted(), part, self.frame, 8 * word as i32);
    }

    /// The `ty` whose parts are in the words of the frame from `first` on.
    pub(super) fn load_words(&mut self, first: usize, ty: Type) -> Attempt<Parts> {
        let words = self.types(ty)?.into_iter().zip(first as i32..);
        let flags = MemFlagsData::trusted();
        Ok(words.map(|(ty, word)| self.b.ins().load(ty, flags, self.frame, 8 * word)).collect())
    }
}
