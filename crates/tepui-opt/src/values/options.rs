//! What users and backends may say about how values are rewritten.

use std::sync::Arc;

use tepui_ir::{Error, Op};

use super::rules::RuleSet;

/// How values may be rewritten.
///
/// ```
/// use tepui_ir::Op;
/// use tepui_opt::Options;
///
/// let mut options = Options::default();
/// options.values.add_rules("FClamp(a, 0, 1) => @gpu.saturate(a)")?;
/// options.values.forbid(Op::Fma);
/// # Ok::<(), tepui_ir::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ValueOptions {
    /// Whether to leave out the rewrites that Vulkan allows but that may change a float's bits.
    pub strict_float: bool,
    pub(super) rules: Option<Arc<RuleSet>>,
    pub(super) forbidden: Vec<Op>,
}

impl ValueOptions {
    /// Adds algebraic rules, one a line, which are tried before the built-in ones.
    ///
    /// A rule is `pattern => replacement`, or `~>` if it may change a float's bits, and may end in
    /// `if condition and condition`.
    /// Terms are ops with their operands in brackets, `@name` for a declared op,
    /// numbers, and variables; `#c` matches only a constant. `docs/rules.md` tells more.
    ///
    /// # Errors
    /// If a line is no such rule. None is added then.
    pub fn add_rules(&mut self, text: &str) -> Result<(), Error> {
        let mut rules = self.rules.as_deref().cloned().unwrap_or_default();
        rules.add(text)?;
        self.rules = Some(Arc::new(rules));
        Ok(())
    }

    /// The names of the declared ops that the added rules mention.
    pub fn ops_named_by_rules(&self) -> impl Iterator<Item = &str> {
        self.rules.iter().flat_map(|rules| rules.names()).map(String::as_str)
    }

    /// Says that the target lacks `op`, so that no rewrite of values brings it in.
    pub fn forbid(&mut self, op: Op) {
        self.forbidden.push(op);
    }
}
