//! What is known of calls to a function.

use crate::{Func, Global, Globals, Props};

/// The most that a call to a function may do. Without one, a call may do anything.
///
/// Optimizing a function leaves its summary true. Whoever makes a function do more, or changes its
/// parameters, drops the summaries. They are not written to SPIR-V or to text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// What the call may do apart from the accesses listed below. With [`Props::ANY_MEMORY`], it
    /// may reach memory that they leave out.
    pub props: Props,
    /// For each parameter, whether the call [reads](Props::READS) or [writes](Props::WRITES)
    /// through it.
    pub params: Vec<Props>,
    /// The same for the global variables that it accesses by name.
    pub globals: Vec<(Global, Props)>,
}

impl Summary {
    /// The properties of a call, for those who do not look at the lists.
    pub(crate) fn call_props(&self) -> Props {
        let params = self.params.iter().copied();
        let globals = self.globals.iter().map(|&(_, access)| access | Props::ANY_MEMORY);
        params.chain(globals).fold(self.props, Props::union)
    }
}

impl Globals {
    /// What is known of calls to `func`.
    #[inline]
    pub fn summary(&self, func: Func) -> Option<&Summary> {
        self.summaries[func].as_ref()
    }

    /// Records what is known of calls to `func`, or that nothing is.
    pub fn set_summary(&mut self, func: Func, summary: Option<Summary>) {
        self.revision += u64::from(self.summaries[func] != summary);
        self.summaries[func] = summary;
    }
}
