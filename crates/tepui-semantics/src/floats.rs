//! How freely the floating-point code of each instruction may change.
//!
//! | what holds | leaves |
//! |---|---|
//! | `RoundingModeRTZ` or `DenormFlushToZero` for its width (SPV_KHR_float_controls) | [`Floats::Frozen`] |
//! | an `Invariant` output may depend on it (SPIR-V, Decoration) | [`Floats::Frozen`] |
//! | `RoundingModeRTE`, `DenormPreserve` or `SignedZeroInfNanPreserve` for its width | [`Floats::Exact`] |
//! | `FPFastMathDefault` without all flags for its width (SPV_KHR_float_controls2) | [`Floats::Exact`] |
//! | `NoContraction`, or a decoration such as `FPFastMathMode` | [`Floats::Exact`] |
//! | none of those (Vulkan, Precision and Operation of SPIR-V Instructions) | [`Floats::Fast`] |
//!
//! An entry point has its own modes. Another function has those of all entry points, and is taken to
//! feed any `Invariant` output. In a module that is yet to be linked, the capabilities say which modes
//! there may be.

use std::cell::OnceCell;

use tepui_ir::eval::Datum;
use tepui_ir::spv::{Capability, ExecutionMode as Mode, FPFastMathMode as Fast};
use tepui_ir::{
    AnnotationKind, Class, EntryPoint, Flags, Global, Globals, Header, Inst, Module, Op,
    Qualifiers, Scalar, Table, Type, TypeRule, Value, View,
};

use crate::invariants::{bystanders, is_invariant};

/// How freely floating-point code may change, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Floats {
    /// Not at all: the device has to compute it, since evaluation might round or flush otherwise.
    Frozen,
    /// Only so that every result keeps its bits.
    Exact,
    /// As Vulkan allows by default: signed zeros, infinities, NaNs and rounding need not be kept.
    Fast,
}

/// For floats of 16, 32 and 64 bits.
#[derive(Clone, Copy, Debug)]
struct ByWidth([Floats; 3]);

impl ByWidth {
    fn limit(&mut self, bits: Option<u32>, most: Floats) {
        for (floats, width) in self.0.iter_mut().zip([16, 32, 64]) {
            if bits.is_none_or(|bits| bits == width) {
                *floats = most.min(*floats);
            }
        }
    }

    #[inline]
    fn of_type(self, globals: &Globals, ty: Type) -> Floats {
        match float_in(globals, ty) {
            Some(scalar) => self.0[scalar.bits() as usize / 32],
            None => Floats::Fast,
        }
    }

    /// Under the modes of all `entries`, or whichever the module could ask for if it is a library.
    fn new(header: &Header, globals: &Globals, entries: Option<&[Global]>) -> Self {
        let mut this = Self([Floats::Fast; 3]);
        for &capability in &header.capabilities {
            use Capability as C;
            this.limit(
                None,
                match (capability, entries) {
                    (C::RoundToInfinityINTEL | C::FunctionFloatControlINTEL, _) => Floats::Frozen,
                    (C::DenormFlushToZero | C::RoundingModeRTZ, None) => Floats::Frozen,
                    (
                        C::DenormPreserve
                        | C::SignedZeroInfNanPreserve
                        | C::RoundingModeRTE
                        | C::FloatControls2,
                        None,
                    ) => Floats::Exact,
                    _ => Floats::Fast,
                },
            );
        }
        entries.into_iter().flatten().for_each(|&entry| this.obey(globals, entry));
        this
    }

    fn obey(&mut self, globals: &Globals, entry: Global) {
        let all = [
            Fast::NotNaN,
            Fast::NotInf,
            Fast::NSZ,
            Fast::AllowRecip,
            Fast::AllowContract,
            Fast::AllowReassoc,
            Fast::AllowTransform,
        ];
        let all = u64::from(all.iter().fold(0, |all, flag| all | flag.0));
        // With any such default, the widths without one have no flags.
        let mut defaults: Option<[Floats; 3]> = None;
        for mode in globals.entries(globals.annotations(entry)) {
            let AnnotationKind::Mode(kind) = mode.kind else { continue };
            let bits = mode.literals.first().copied();
            match (kind, mode.operands) {
                (Mode::DenormFlushToZero | Mode::RoundingModeRTZ, _) => {
                    self.limit(bits, Floats::Frozen)
                }
                (
                    Mode::DenormPreserve
                    | Mode::SignedZeroInfNanPreserve
                    | Mode::RoundingModeRTE
                    | Mode::ContractionOff,
                    _,
                ) => {
                    self.limit(bits, Floats::Exact);
                }
                (Mode::FPFastMathDefault, &[ty, flags]) => {
                    let defaults = defaults.get_or_insert([Floats::Exact; 3]);
                    if let Some(scalar) = globals.as_type(ty).and_then(|ty| float_in(globals, ty))
                        && globals.bits(flags).is_some_and(|flags| flags & all == all)
                    {
                        defaults[scalar.bits() as usize / 32] = Floats::Fast;
                    }
                }
                _ => {}
            }
        }
        self.0
            .iter_mut()
            .zip(defaults.into_iter().flatten())
            .for_each(|(own, most)| *own = most.min(*own));
    }
}

#[derive(Clone, Debug)]
struct Survey {
    widths: ByWidth,
    /// Absent if the function feeds no `Invariant` output. New instructions are not among them.
    bystanders: Option<Table<Inst, bool>>,
}

/// How freely the instructions of one function may change. It looks at the function when it is first
/// asked, and stays true while it [hears](Self::replace) of replacements.
#[derive(Clone, Debug, Default)]
pub struct FloatEnvironment(OnceCell<Survey>);

impl FloatEnvironment {
    /// An environment that has not looked yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// How freely `inst` may change. One that neither takes nor gives floats is [`Floats::Fast`].
    pub fn at(&self, function: View<'_>, inst: Inst) -> Floats {
        let globals = function.globals();
        let operand =
            function.operands(inst).first().map_or(Type::VOID, |&value| function.ty(value));
        let types = [function.ty(inst), operand];
        if !types.iter().any(|&ty| is_float(globals, ty)) {
            return Floats::Fast;
        }
        let survey = self.0.get_or_init(|| Survey::new(function));
        if survey.bystanders.as_ref().is_some_and(|all| !all[inst]) {
            return Floats::Frozen;
        }
        let is_precise = function.flags(inst).contains(Flags::NO_CONTRACTION)
            || globals.is_decorated(function.annotations(inst));
        let own = if is_precise { Floats::Exact } else { Floats::Fast };
        types.iter().fold(own, |least, &ty| least.min(survey.widths.of_type(globals, ty)))
    }

    /// Notes that `heir`, whose operands are among those of `inst` or lead to them, takes its place.
    #[inline]
    pub fn replace(&mut self, inst: Inst, heir: Value) {
        if let Some(Survey { bystanders: Some(all), .. }) = self.0.get_mut()
            && let Some(heir) = heir.as_inst()
        {
            all[heir] &= all[inst];
        }
    }

    /// How freely a constant of `module` that takes or gives `types` may be computed.
    pub fn of_constants(module: &Module) -> impl Fn(&Globals, &[Type]) -> Floats + use<> {
        let entries: Vec<Global> =
            module.entry_points().iter().map(|it| module.view(it.func).global()).collect();
        let known = (!is_library(module.header(), module.entry_points())).then_some(&entries[..]);
        let widths = ByWidth::new(module.header(), module.globals(), known);
        move |globals, types| {
            types.iter().fold(Floats::Fast, |least, &ty| least.min(widths.of_type(globals, ty)))
        }
    }
}

fn is_library(header: &Header, entries: &[EntryPoint]) -> bool {
    entries.is_empty() || header.capabilities.contains(&Capability::Linkage)
}

impl Survey {
    fn new(function: View<'_>) -> Self {
        let (header, globals, entries) =
            (function.header(), function.globals(), function.entry_points());
        let has_invariants = globals.used_qualifiers().contains(Qualifiers::INVARIANT);
        // Without a capability for them there are no modes, and the entry points need no search.
        let anywhere = ByWidth::new(header, globals, None);
        if !has_invariants && anywhere.0 == [Floats::Fast; 3] {
            return Self { widths: anywhere, bystanders: None };
        }
        let mut own = entries.iter().filter(|entry| entry.func == function.func()).peekable();
        if own.peek().is_none() {
            let widths = if is_library(header, entries) {
                anywhere
            } else {
                let all: Vec<Global> =
                    entries.iter().map(|entry| globals.name_of(entry.func)).collect();
                ByWidth::new(header, globals, Some(&all))
            };
            return Self { widths, bystanders: has_invariants.then(Table::new) };
        }
        let mut outputs = own.flat_map(|entry| &entry.interface);
        let feeds_invariant =
            has_invariants && outputs.any(|&it| is_invariant(function, it.into()));
        Self {
            widths: ByWidth::new(header, globals, Some(&[function.global()])),
            bystanders: feeds_invariant.then(|| bystanders(function)),
        }
    }
}

#[inline]
fn float_in(globals: &Globals, ty: Type) -> Option<Scalar> {
    let (scalar, _) = globals.shape(ty).or_else(|| globals.shape(globals.member(ty, 0)?))?;
    (scalar.class() == Class::Float).then_some(scalar)
}

/// Whether `ty` is a float, or a vector or matrix of them.
#[inline]
pub fn is_float(globals: &Globals, ty: Type) -> bool {
    float_in(globals, ty).is_some()
}

/// The least normal number of a float of `bits`.
fn least_normal(bits: u32) -> f64 {
    match bits {
        16 => 1.0 / 16384.0,
        32 => f32::MIN_POSITIVE.into(),
        _ => f64::MIN_POSITIVE,
    }
}

fn floats_of(datum: &Datum) -> impl Iterator<Item = (f64, u32)> + '_ {
    let scalar = datum.shape().map(|(scalar, _)| scalar);
    datum
        .components()
        .filter_map(move |bits| Some((Datum::scalar(scalar?, bits?).to_f64()?, scalar?.bits())))
}

/// Whether `op` on `operands` may be replaced by the `result` that evaluation gives. Frozen code
/// still folds where no device could answer otherwise: nothing is rounded, and nothing is denormal.
pub fn may_fold(floats: Floats, op: Op, operands: &[Datum], result: &Datum) -> bool {
    let only_moves = matches!(
        op,
        Op::Bitcast
            | Op::Select
            | Op::CopyObject
            | Op::CompositeConstruct
            | Op::CompositeExtract
            | Op::VectorShuffle
    );
    if floats > Floats::Frozen || only_moves {
        return true;
    }
    let is_unrounded = match op {
        // Every width holds the integers up to 2048.
        Op::ConvertSToF | Op::ConvertUToF => {
            floats_of(result).all(|(value, _)| value.abs() < 2048.0)
        }
        Op::FNegate | Op::FAbs | Op::ConvertFToS | Op::ConvertFToU => true,
        _ => op.builtin().is_some_and(|info| info.rule() == TypeRule::Test(Class::Float)),
    };
    let is_normal = |(value, bits): (f64, u32)| {
        value == 0.0 || value.is_finite() && value.abs() >= least_normal(bits)
    };
    is_unrounded
        && operands.iter().all(|datum| datum.shape().is_some() && floats_of(datum).all(is_normal))
}

/// Whether the `result` of `op` on constants that were regrouped neither overflows nor vanishes, as
/// they might not have done in their first order. With `RelaxedPrecision` among `flags`, that is
/// within 2^±14 (SPIR-V 2.14, Relaxed Precision).
pub fn keeps_range(op: Op, flags: Flags, result: &Datum) -> bool {
    let may_vanish = !matches!(op, Op::FMul | Op::FDiv);
    floats_of(result).all(|(value, bits)| {
        let (least, most) = match flags.contains(Flags::RELAXED_PRECISION) {
            true => (least_normal(16), 16384.0),
            false => (least_normal(bits), f64::INFINITY),
        };
        value.abs() < most && (may_vanish || value.abs() >= least)
    })
}
