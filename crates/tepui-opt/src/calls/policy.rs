//! What the user may choose about inlining.

use std::fmt;
use std::sync::Arc;

use tepui_ir::{Inst, View};

/// Which calls to inline. Start from the default, and set fields.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct InlineOptions {
    /// Whether calls may stay.
    pub mode: InlineMode,
    /// The number of instructions that inlining may add to the module. The default grows with the
    /// module, and is spent in full only if that leaves no call.
    pub budget: Option<usize>,
    /// Asked about each call before the built-in policy is, under [`InlineMode::Auto`].
    pub policy: Option<Arc<dyn InlinePolicy>>,
}

impl fmt::Debug for InlineOptions {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = out.debug_struct("InlineOptions");
        fields.field("mode", &self.mode).field("budget", &self.budget).finish_non_exhaustive()
    }
}

/// Whether calls may stay.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum InlineMode {
    /// Inline what fits the budget, best first, and keep the other calls.
    #[default]
    Auto,
    /// Keep every call that SPIR-V allows to stay.
    None,
    /// Keep only calls to imports. What does not fit the budget becomes loops and a dispatcher.
    All,
}

/// A user's say in which calls are inlined.
///
/// ```
/// use std::sync::Arc;
/// use tepui_opt::{InlineCandidate, InlineChoice, InlinePolicy, Options};
///
/// struct OnlySmall;
///
/// impl InlinePolicy for OnlySmall {
///     fn choose(&self, call: &InlineCandidate<'_>) -> InlineChoice {
///         if call.size <= 20 { InlineChoice::Inline } else { InlineChoice::Keep }
///     }
/// }
///
/// let mut options = Options::default();
/// options.inline.policy = Some(Arc::new(OnlySmall));
/// ```
pub trait InlinePolicy: Send + Sync {
    /// What to do with `call`. Callees come before their callers. Calls to imports, and calls that
    /// SPIR-V does not allow to stay, are not asked about.
    fn choose(&self, call: &InlineCandidate<'_>) -> InlineChoice;
}

/// A call that an [`InlinePolicy`] is asked about.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct InlineCandidate<'a> {
    /// The function that holds the call.
    pub caller: View<'a>,
    /// The call.
    pub call: Inst,
    /// The function called.
    pub callee: View<'a>,
    /// The number of instructions in the callee, with all that is inlined into it.
    pub size: usize,
    /// The number of calls to the callee, this one included.
    pub sites: usize,
}

/// The answer of an [`InlinePolicy`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum InlineChoice {
    /// Inline the call, whatever the budget and the callee's hints say.
    Inline,
    /// Keep the call.
    Keep,
    /// Leave it to the built-in policy.
    Auto,
}
