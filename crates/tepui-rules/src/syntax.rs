//! Rules as trees.

use tepui_ir::eval::Datum;
use tepui_ir::{Class, Op, Scalar};

/// How many variables a rule may have.
pub const MAX_VARIABLES: usize = 8;
/// How many ops one side of a rule may have. Each commutative one doubles a pattern's variants.
pub const MAX_OPS: usize = 10;

/// What a text says.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    /// In the order in which they are tried.
    pub rules: Vec<Rule>,
    /// The declared ops that the text names.
    pub names: Vec<String>,
    /// What declared ops compute, each as a rule from the op to its meaning.
    pub(crate) definitions: Vec<Rule>,
}

/// One rule. A line with lists in braces gives several.
#[derive(Clone, Debug)]
pub struct Rule {
    /// The line that it stands on, from 1.
    pub line: usize,
    /// As written, with one word of each list.
    pub text: String,
    /// The names of its variables.
    pub variables: Vec<String>,
    /// What it matches.
    pub pattern: Term,
    /// What it makes of that.
    pub replacement: Term,
    /// What must all be true.
    pub conditions: Vec<Term>,
    /// Whether every defined result keeps its bits.
    pub is_exact: bool,
    /// The class of each [sort](Term::sort), where the ops decide it.
    pub sorts: Vec<Option<Class>>,
}

/// A part of a rule.
#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    /// What it is.
    pub kind: Kind,
    /// Those of an op or a test.
    pub operands: Vec<Term>,
    /// Whether it is a constant, or outside the pattern and computed from constants.
    pub is_constant: bool,
    /// Terms with the same number here have components of one class and width.
    pub sort: usize,
}

/// A term without its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Any value.
    Variable(u8),
    /// A variable that matches only constants.
    Constant(u8),
    /// The `f64` with these bits in every component, of whichever type the place calls for.
    Number(u64),
    /// As a number: the width of the root's components.
    Width,
    /// The result of an op.
    Apply {
        /// The op.
        head: Head,
        /// Whether it matches only an instruction that the rewrite makes dead.
        must_die: bool,
    },
    /// A condition on what is known of values.
    Test(Test),
}

/// The op of a term.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Head {
    /// One of SPIR-V's.
    BuiltIn(Op),
    /// The one with this place among the names, since each module numbers its declared ops anew.
    Declared(u32),
}

macro_rules! tests {
    ($($test:ident $name:literal $count:literal $doc:literal,)*) => {
        /// What a condition may ask about its operands `a` and `b`. It must hold in every component.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Test {
            $(#[doc = $doc] $test,)*
        }

        impl Test {
            /// Each test with its name and the number of its operands.
            pub(crate) const ALL: &[(Self, &str, usize)] = &[$((Self::$test, $name, $count)),*];
        }
    };
}

tests! {
    Bool "bool" 1 "`a` is a Boolean.",
    Int "int" 1 "`a` is an integer.",
    Signed "signed" 1 "`a` is an integer of a signed type.",
    Unsigned "unsigned" 1 "`a` is an integer of an unsigned type.",
    Float "float" 1 "`a` is a float.",
    Scalar "scalar" 1 "`a` is a scalar.",
    Vector "vector" 1 "`a` is a vector.",
    Bits "bits" 2 "The width of `a` is the number `b`.",
    Below "below" 2 "`a < b`, without signs.",
    AtMost "at_most" 2 "`a <= b`, without signs.",
    SignedBelow "signed_below" 2 "`a < b`, with signs.",
    SignedAtMost "signed_at_most" 2 "`a <= b`, with signs.",
    Disjoint "disjoint" 2 "No bit is set in both `a` and `b`.",
    Within "within" 2 "Every bit that is set in `a` is set in `b`.",
    NotNegative "not_negative" 1 "The sign bit of `a` is clear, or it is a NaN.",
    NotZero "not_zero" 1 "`a` is not zero, of either sign.",
    NotNan "not_nan" 1 "`a` is no NaN.",
    Finite "finite" 1 "`a` is neither infinite nor a NaN.",
    Uniform "uniform" 1 "`a` is the same throughout a subgroup.",
}

impl Kind {
    /// The op, if it is a built-in one.
    #[inline]
    pub fn op(self) -> Option<Op> {
        match self {
            Self::Apply { head: Head::BuiltIn(op), .. } => Some(op),
            _ => None,
        }
    }

    /// The variable, if it is one.
    #[inline]
    pub fn variable(self) -> Option<usize> {
        match self {
            Self::Variable(at) | Self::Constant(at) => Some(at.into()),
            _ => None,
        }
    }

    /// The number, if it is one.
    #[inline]
    pub fn number(self) -> Option<f64> {
        match self {
            Self::Number(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }
}

impl Rule {
    /// Every term, each before its operands.
    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        let mut pending: Vec<_> = self.conditions.iter().rev().collect();
        pending.extend([&self.replacement, &self.pattern]);
        std::iter::from_fn(move || {
            pending.pop().inspect(|term| pending.extend(term.operands.iter().rev()))
        })
    }

    pub(crate) fn sides_mut(&mut self) -> impl Iterator<Item = &mut Term> {
        [&mut self.pattern, &mut self.replacement].into_iter().chain(&mut self.conditions)
    }
}

/// The bits of a number as a `scalar`, if it can be one.
#[inline]
pub fn encode(value: f64, scalar: Scalar) -> Option<u64> {
    match scalar {
        Scalar::Float { .. } => Datum::float(scalar, value).bits(),
        _ => (value as i64 as f64 == value).then(|| (value as i64).cast_unsigned() & scalar.mask()),
    }
}
