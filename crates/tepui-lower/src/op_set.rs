//! A set of built-in ops that takes no search.

use tepui_ir::Op;

#[derive(Clone, Debug, Default)]
pub(crate) struct OpSet(Vec<bool>);

impl OpSet {
    #[inline]
    pub(crate) fn contains(&self, op: Op) -> bool {
        self.0.get(op.index()) == Some(&true)
    }

    pub(crate) fn set(&mut self, op: Op, is_member: bool) {
        self.0.resize(self.0.len().max(op.index() + 1), false);
        self.0[op.index()] = is_member;
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Op> {
        Op::all().filter(|&op| self.contains(op))
    }
}

impl FromIterator<Op> for OpSet {
    fn from_iter<T: IntoIterator<Item = Op>>(ops: T) -> Self {
        let mut all = Self::default();
        ops.into_iter().for_each(|op| all.set(op, true));
        all
    }
}
