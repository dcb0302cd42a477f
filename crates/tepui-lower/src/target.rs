//! What a backend can take.

use std::sync::OnceLock;

use tepui_ir::spv::BuiltIn;
use tepui_ir::{Error, Module, Op, OpDecl, Scalar};
use tepui_opt::{Options, ValueOptions};
use tepui_pass::Pipeline;

use crate::memory::Widths;
use crate::op_set::OpSet;
use crate::{
    AccessWidths, DescriptorLayout, Feature, OutOfBounds, Space, compound_ops, derivable_built_ins,
    subgroup_ops,
};

/// Ops that only give code its shape, and that [`Target::only_ops`] leaves a target.
const PLUMBING: [Op; 14] = [
    Op::Phi,
    Op::Exit,
    Op::FunctionCall,
    Op::Variable,
    Op::AccessChain,
    Op::InBoundsAccessChain,
    Op::Load,
    Op::Store,
    Op::CompositeConstruct,
    Op::CompositeExtract,
    Op::CompositeInsert,
    Op::VectorShuffle,
    Op::CopyObject,
    Op::Bitcast,
];

/// A description of what a backend can take. Start from everything, or from a ready-made target,
/// and take away.
///
/// ```
/// use tepui_ir::{Op, OpDecl, Props, Scalar};
/// use tepui_lower::{Feature, Space, Target};
///
/// let target = Target::scalar()
///     .named("acme")
///     .without([Feature::Int64])
///     .without_ops([Op::Fma, Op::BitReverse])
///     .with_ops([Op::InverseSqrt])
///     .without_types([Scalar::Float { bits: 64 }])
///     .byte_offsets(&[Space::Buffers, Space::Shared])
///     .intrinsic(OpDecl::new("acme.saturate").with_props(Props::SPECULATABLE | Props::LANEWISE))
///     .rules("FClamp(a, 0, 1) => @acme.saturate(a)")?
///     .tuned(|options| options.unroll.max_iterations = 8);
/// assert!(target.has_op(Op::InverseSqrt) && !target.has(Feature::Calls));
/// # Ok::<(), tepui_ir::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Target {
    pub(crate) name: String,
    /// A bit for each feature.
    lacking: u64,
    pub(crate) lacking_ops: OpSet,
    pub(crate) lacking_types: Vec<Scalar>,
    pub(crate) width: u32,
    pub(crate) spaces: Vec<Space>,
    pub(crate) accesses: Widths,
    pub(crate) bounds_checks: Option<OutOfBounds>,
    pub(crate) descriptors: Option<DescriptorLayout>,
    pub(crate) lacking_built_ins: Vec<BuiltIn>,
    pub(crate) lanes: u32,
    pub(crate) saves_registers: bool,
    pub(crate) select_limit: u32,
    pub(crate) intrinsics: Vec<OpDecl>,
    pub(crate) options: Options,
    pub(crate) late_rules: Vec<String>,
    pub(crate) early: Pipeline,
    pub(crate) late: Pipeline,
    /// Building it takes half as long as lowering a small shader. [`Self::changed`] drops it.
    pipeline: OnceLock<Pipeline>,
}

/// Where to start.
impl Target {
    /// A target that has everything, so that nothing is lowered. `name` is for messages.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            lacking: 0,
            lacking_ops: OpSet::default(),
            lacking_types: Vec::new(),
            width: u32::MAX,
            spaces: Vec::new(),
            accesses: Widths::default(),
            bounds_checks: None,
            descriptors: None,
            lacking_built_ins: Vec::new(),
            lanes: 128,
            saves_registers: false,
            select_limit: 0,
            intrinsics: Vec::new(),
            options: Options::default(),
            late_rules: Vec::new(),
            early: Pipeline::new(),
            late: Pipeline::new(),
            pipeline: OnceLock::new(),
        }
    }

    /// A machine of scalar registers and flat memory, with ifs, loops and breaks and no other
    /// control flow. It lacks the [`compound_ops`].
    pub fn scalar() -> Self {
        use Space::{Buffers, Device, PushConstants, Scratch, Shared};
        Self::plain("scalar").max_width(1).without([Feature::OutputLoads]).byte_offsets(&[
            Buffers,
            Device,
            PushConstants,
            Shared,
            Scratch,
        ])
    }

    /// As [`Self::scalar`], for a GPU that computes with 32 bits, moves up to 16 bytes at once and has subgroups of up
    /// to 32 lanes. It asks for every other lowering too, but keeps phis and the offsets of filtered samples.
    pub fn gpu() -> Self {
        use Feature as F;
        let words = AccessWidths::up_to(16);
        Self::scalar()
            .named("gpu")
            .without([F::Int64, F::NarrowIntegers, F::Float16, F::ConstantDivisors])
            .without([F::InterfaceVariables, F::EarlyOutputs])
            .without([F::ImageOps, F::Projection, F::Gradients, F::FetchOffsets, F::GatherOffsets])
            .without_ops([
                Op::UDiv,
                Op::SDiv,
                Op::UMod,
                Op::SRem,
                Op::Kill,
                Op::TerminateInvocation,
            ])
            .without_ops([Op::Dot, Op::Any, Op::All])
            .without_ops(subgroup_ops())
            .with_ops([Op::InverseSqrt])
            .without_built_ins(derivable_built_ins())
            .max_subgroup_size(32)
            .byte_offsets(Space::ALL)
            .access_widths(Space::ALL, words.aligned_to(4))
            .access_widths(&[Space::Shared], words)
            .bounds_checks(OutOfBounds::ReadsStart)
            .descriptors(DescriptorLayout::by_binding())
            .save_registers(true)
    }

    /// As [`Self::scalar`], but with registers of four components, with typed memory and without
    /// 64-bit integers.
    pub fn vec4() -> Self {
        Self::plain("vec4").max_width(4).without([Feature::Int64])
    }

    fn plain(name: &str) -> Self {
        use Feature::{
            Aggregates, Calls, Continues, EarlyReturns, Matrices, SpecConstants, Switches,
        };
        Self::new(name)
            .without([
                Matrices,
                Aggregates,
                Switches,
                Continues,
                EarlyReturns,
                Calls,
                SpecConstants,
            ])
            .without_ops(compound_ops())
            .select_arrays_up_to(8)
    }
}

/// What the target has.
impl Target {
    /// This target under another name.
    #[must_use]
    pub fn named(self, name: impl Into<String>) -> Self {
        self.changed(|it| it.name = name.into())
    }

    /// This target with `features`.
    #[must_use]
    pub fn with(self, features: impl IntoIterator<Item = Feature>) -> Self {
        self.changed(|it| {
            features.into_iter().for_each(|feature| it.lacking &= !(1 << feature as u32))
        })
    }

    /// This target without `features`.
    #[must_use]
    pub fn without(self, features: impl IntoIterator<Item = Feature>) -> Self {
        self.changed(|it| {
            features.into_iter().for_each(|feature| it.lacking |= 1 << feature as u32)
        })
    }

    /// This target with the built-in `ops`.
    #[must_use]
    pub fn with_ops(self, ops: impl IntoIterator<Item = Op>) -> Self {
        self.changed(|it| ops.into_iter().for_each(|op| it.lacking_ops.set(op, false)))
    }

    /// This target without the built-in `ops`. Those that are [expandable](crate::expandable_ops)
    /// are lowered, and so are the [`subgroup_ops`], and `Kill` or `DemoteToHelperInvocation` if it has
    /// the other. The rest are errors wherever they cannot be optimized away.
    #[must_use]
    pub fn without_ops(self, ops: impl IntoIterator<Item = Op>) -> Self {
        self.changed(|it| {
            ops.into_iter()
                .filter(|op| op.builtin().is_some())
                .for_each(|op| it.lacking_ops.set(op, true))
        })
    }

    /// This target with no built-in ops but `ops`, and those that only give code its shape: phis,
    /// exits, calls, variables, access chains, loads, stores, copies and bitcasts, and those that
    /// put composites together and take them apart.
    #[must_use]
    pub fn only_ops(self, ops: impl IntoIterator<Item = Op>) -> Self {
        self.without_ops(Op::all()).with_ops(PLUMBING).with_ops(ops)
    }

    /// This target with an op of its own, which is declared in each module that it lowers.
    #[must_use]
    pub fn intrinsic(self, decl: OpDecl) -> Self {
        self.changed(|it| it.intrinsics.push(decl))
    }

    /// This target without `scalars` of any signedness. Nothing lowers them, so a value of such a
    /// type is an error.
    #[must_use]
    pub fn without_types(self, scalars: impl IntoIterator<Item = Scalar>) -> Self {
        self.changed(|it| it.lacking_types.extend(scalars))
    }

    /// This target with vectors of at most `components`, and with none if that is 1 or less.
    /// Narrower than four, it has neither matrices nor aggregates, which could hold wider ones.
    #[must_use]
    pub fn max_width(self, components: u32) -> Self {
        let holders =
            [Feature::Matrices, Feature::Aggregates].into_iter().filter(|_| components < 4);
        self.changed(|it| it.width = components.max(1)).without(holders)
    }

    /// This target with exactly `spaces` reached by byte offsets, and all others by types.
    #[must_use]
    pub fn byte_offsets(self, spaces: &[Space]) -> Self {
        self.changed(|it| it.spaces = spaces.to_vec())
    }

    /// This target loading and storing `spaces` with `widths`, however wide its arithmetic is. It counts for those
    /// that are reached by [byte offsets](Self::byte_offsets).
    #[must_use]
    pub fn access_widths(self, spaces: &[Space], widths: AccessWidths) -> Self {
        self.changed(|it| it.accesses = it.accesses.with(spaces, widths))
    }

    /// This target with bounds checks on the buffers that are reached by [byte offsets](Self::byte_offsets), or with `None`.
    #[must_use]
    pub fn bounds_checks(self, loads: impl Into<Option<OutOfBounds>>) -> Self {
        self.changed(|it| it.bounds_checks = loads.into())
    }

    /// This target [loading descriptors](crate::LoadedDescriptor) from where `layout` says or, with `None`, keeping their variables.
    #[must_use]
    pub fn descriptors(self, layout: impl Into<Option<DescriptorLayout>>) -> Self {
        self.changed(|it| it.descriptors = layout.into())
    }

    /// This target without exactly those of `built_ins` that are [derivable](derivable_built_ins). It counts if the
    /// target lacks [`Feature::InterfaceVariables`].
    #[must_use]
    pub fn without_built_ins(self, built_ins: impl IntoIterator<Item = BuiltIn>) -> Self {
        self.changed(|it| it.lacking_built_ins = built_ins.into_iter().collect())
    }

    /// This target with subgroups of at most `lanes`, which shortens the formulas of the [`subgroup_ops`].
    #[must_use]
    pub fn max_subgroup_size(self, lanes: u32) -> Self {
        self.changed(|it| it.lanes = lanes)
    }
}

/// What it prefers.
impl Target {
    /// This target keeping local arrays of at most `elements` scalars and vectors in registers,
    /// where each access at a varying index costs a select for each element.
    #[must_use]
    pub fn select_arrays_up_to(self, elements: u32) -> Self {
        self.changed(|it| it.select_limit = elements)
    }

    /// This target moving, repeating and ordering instructions so that fewer values are live at once, or not.
    #[must_use]
    pub fn save_registers(self, saves_registers: bool) -> Self {
        self.changed(|it| it.saves_registers = saves_registers)
    }

    /// This target with the optimizer's options changed by `tune`: the level, the costs and budgets
    /// of inlining and unrolling, the values of specialization constants, and so on.
    #[must_use]
    pub fn tuned(self, tune: impl FnOnce(&mut Options)) -> Self {
        self.changed(|it| tune(&mut it.options))
    }

    /// This target with algebraic rules of its own, as [`ValueOptions::add_rules`] takes
    /// them. They see ops before those are expanded, and again after.
    ///
    /// # Errors
    /// If a line is no rule.
    pub fn rules(mut self, text: &str) -> Result<Self, Error> {
        self.options.values.add_rules(text)?;
        Ok(self.changed(|_| {}))
    }

    /// As [`Self::rules`], for rules that wait until all else is lowered and optimized. Fuse
    /// instructions here, where that hides nothing from other passes and sees only the target's types.
    ///
    /// # Errors
    /// If a line is no rule.
    pub fn late_rules(self, text: &str) -> Result<Self, Error> {
        ValueOptions::default().add_rules(text)?;
        Ok(self.changed(|it| it.late_rules.push(text.into())))
    }

    /// This target running `passes` on the optimized module, before anything is lowered.
    #[must_use]
    pub fn early_passes(self, passes: &Pipeline) -> Self {
        self.changed(|it| it.early = it.early.clone().then(passes))
    }

    /// This target running `passes` once values and memory have been lowered. The values that they
    /// bring in are lowered in their turn, and then control flow is.
    #[must_use]
    pub fn late_passes(self, passes: &Pipeline) -> Self {
        self.changed(|it| it.late = it.late.clone().then(passes))
    }
}

/// Questions.
impl Target {
    /// The name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether the target has `feature`.
    pub fn has(&self, feature: Feature) -> bool {
        self.lacking >> feature as u32 & 1 == 0
    }

    /// Whether the target has `op`, on the types that it has. It has every declared op.
    pub fn has_op(&self, op: Op) -> bool {
        !self.lacking_ops.contains(op)
    }

    /// Checks that `module` holds only what the target has.
    ///
    /// # Errors
    /// The first instruction that does not fit, with its op and its source line.
    pub fn check(&self, module: &Module) -> Result<(), Error> {
        crate::check::check(self, module)
    }

    /// All that [`crate::lower`] does, to be observed or to be part of a longer pipeline.
    pub fn pipeline(&self) -> Pipeline {
        self.pipeline.get_or_init(|| crate::order::pipeline(self)).clone()
    }

    fn changed(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        Self { pipeline: OnceLock::new(), ..self }
    }
}
