//! What a backend can take.

use std::collections::BTreeSet;

use tepui_ir::{Error, Module, Op, OpDecl, Scalar};
use tepui_opt::{Options, ValueOptions};
use tepui_pass::Pipeline;

use crate::{Space, compound_ops};

/// Something that a [`Target`] may lack, and that is then lowered away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Feature {
    /// Matrices as values.
    Matrices,
    /// Structs and arrays as values.
    Aggregates,
    /// Arithmetic on 64-bit integers.
    Int64,
    /// Switches.
    Switches,
    /// Continues.
    Continues,
    /// Returns anywhere but at the end of a function.
    EarlyReturns,
    /// Calls.
    Calls,
    /// Specialization constants. Without them, each becomes the value that
    /// [the options](Target::tuned) give it, or its default.
    SpecConstants,
    /// Phis. Without them, code has [`Registers`](crate::Registers).
    Phis,
}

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
    lacking: Vec<Feature>,
    pub(crate) lacking_ops: BTreeSet<Op>,
    pub(crate) lacking_types: Vec<Scalar>,
    pub(crate) width: u32,
    pub(crate) spaces: Vec<Space>,
    pub(crate) select_limit: u32,
    pub(crate) intrinsics: Vec<OpDecl>,
    pub(crate) options: Options,
    pub(crate) late_rules: Vec<String>,
    pub(crate) early: Pipeline,
    pub(crate) late: Pipeline,
}

/// Where to start.
impl Target {
    /// A target that has everything, so that nothing is lowered. `name` is for messages.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            lacking: Vec::new(),
            lacking_ops: BTreeSet::new(),
            lacking_types: Vec::new(),
            width: u32::MAX,
            spaces: Vec::new(),
            select_limit: 0,
            intrinsics: Vec::new(),
            options: Options::default(),
            late_rules: Vec::new(),
            early: Pipeline::new(),
            late: Pipeline::new(),
        }
    }

    /// A machine of scalar registers and flat memory, with ifs, loops and breaks and no other
    /// control flow. It lacks the [`compound_ops`].
    pub fn scalar() -> Self {
        Self::plain("scalar").max_width(1).byte_offsets(Space::ALL)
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
        Self { name: name.into(), ..self }
    }

    /// This target with `features`.
    #[must_use]
    pub fn with(mut self, features: impl IntoIterator<Item = Feature>) -> Self {
        features.into_iter().for_each(|feature| self.lacking.retain(|&other| other != feature));
        self
    }

    /// This target without `features`.
    #[must_use]
    pub fn without(mut self, features: impl IntoIterator<Item = Feature>) -> Self {
        self.lacking.extend(features);
        self
    }

    /// This target with the built-in `ops`.
    #[must_use]
    pub fn with_ops(mut self, ops: impl IntoIterator<Item = Op>) -> Self {
        ops.into_iter().for_each(|op| _ = self.lacking_ops.remove(&op));
        self
    }

    /// This target without the built-in `ops`. Those that are [expandable](crate::expandable_ops)
    /// are lowered, and the others are errors wherever they cannot be optimized away.
    #[must_use]
    pub fn without_ops(mut self, ops: impl IntoIterator<Item = Op>) -> Self {
        self.lacking_ops.extend(ops.into_iter().filter(|op| op.builtin().is_some()));
        self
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
    pub fn intrinsic(mut self, decl: OpDecl) -> Self {
        self.intrinsics.push(decl);
        self
    }

    /// This target without `scalars` of any signedness. Nothing lowers them, so a value of such a
    /// type is an error.
    #[must_use]
    pub fn without_types(mut self, scalars: impl IntoIterator<Item = Scalar>) -> Self {
        self.lacking_types.extend(scalars);
        self
    }

    /// This target with vectors of at most `components`, and with none if that is 1 or less.
    /// Narrower than four, it has neither matrices nor aggregates, which could hold wider ones.
    #[must_use]
    pub fn max_width(self, components: u32) -> Self {
        let holders =
            [Feature::Matrices, Feature::Aggregates].into_iter().filter(|_| components < 4);
        Self { width: components.max(1), ..self }.without(holders)
    }

    /// This target with exactly `spaces` reached by byte offsets, and all others by types.
    #[must_use]
    pub fn byte_offsets(self, spaces: &[Space]) -> Self {
        Self { spaces: spaces.to_vec(), ..self }
    }
}

/// What it prefers.
impl Target {
    /// This target keeping local arrays of at most `elements` scalars and vectors in registers,
    /// where each access at a varying index costs a select for each element.
    #[must_use]
    pub fn select_arrays_up_to(self, elements: u32) -> Self {
        Self { select_limit: elements, ..self }
    }

    /// This target with the optimizer's options changed by `tune`: the level, the costs and budgets
    /// of inlining and unrolling, the values of specialization constants, and so on.
    #[must_use]
    pub fn tuned(mut self, tune: impl FnOnce(&mut Options)) -> Self {
        tune(&mut self.options);
        self
    }

    /// This target with algebraic rules of its own, as [`ValueOptions::add_rules`] takes
    /// them. They see ops before those are expanded, and again after.
    ///
    /// # Errors
    /// If a line is no rule.
    pub fn rules(mut self, text: &str) -> Result<Self, Error> {
        self.options.values.add_rules(text).map(|()| self)
    }

    /// As [`Self::rules`], for rules that wait until all else is lowered and optimized. Fuse
    /// instructions here, where that hides nothing from other passes and sees only the target's types.
    ///
    /// # Errors
    /// If a line is no rule.
    pub fn late_rules(mut self, text: &str) -> Result<Self, Error> {
        ValueOptions::default().add_rules(text)?;
        self.late_rules.push(text.into());
        Ok(self)
    }

    /// This target running `passes` on the optimized module, before anything is lowered.
    #[must_use]
    pub fn early_passes(self, passes: &Pipeline) -> Self {
        Self { early: self.early.clone().then(passes), ..self }
    }

    /// This target running `passes` once values and memory have been lowered. The values that they
    /// bring in are lowered in their turn, and then control flow is.
    #[must_use]
    pub fn late_passes(self, passes: &Pipeline) -> Self {
        Self { late: self.late.clone().then(passes), ..self }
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
        !self.lacking.contains(&feature)
    }

    /// Whether the target has `op`, on the types that it has. It has every declared op.
    pub fn has_op(&self, op: Op) -> bool {
        !self.lacking_ops.contains(&op)
    }

    /// Checks that `module` holds only what the target has.
    ///
    /// # Errors
    /// The first instruction that does not fit, with its op and its source line.
    pub fn check(&self, module: &Module) -> Result<(), Error> {
        crate::check::check(self, module)
    }

    /// All that [`crate::lower`] does, to be observed, or to be built once for many modules.
    pub fn pipeline(&self) -> Pipeline {
        crate::order::pipeline(self)
    }
}
