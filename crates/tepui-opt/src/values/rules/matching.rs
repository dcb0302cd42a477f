//! Matching a pattern against an instruction.

use smallvec::SmallVec;
use tepui_ir::{Flags, Inst, Op, Scalar, Value};
use tepui_rules::{Entry, Head, Kind, MAX_OPS, MAX_VARIABLES, Node, Table, encode};
use tepui_semantics::{Floats, follows_from_operands};

use crate::values::rewriter::Rewriter;

pub(super) struct Match<'t> {
    pub(super) table: &'t Table,
    pub(super) root: Inst,
    pub(super) values: [Option<Value>; MAX_VARIABLES],
    /// What was matched below the root.
    inner: SmallVec<[Inst; MAX_OPS]>,
}

impl<'t> Match<'t> {
    #[inline]
    pub(super) fn new(table: &'t Table, root: Inst) -> Self {
        Self { table, root, values: [None; _], inner: SmallVec::new() }
    }

    /// Whether the code has the shape of the pattern.
    #[inline]
    pub(super) fn fits(&mut self, code: &Rewriter<'_, '_>, entry: &Entry) -> bool {
        self.instruction(code, &self.table.nodes[entry.pattern as usize], self.root)
    }

    /// The flags for what replaces the instructions that were matched, if a rule may replace them.
    pub(super) fn flags_if_allowed(
        &self,
        code: &Rewriter<'_, '_>,
        is_exact: bool,
    ) -> Option<Flags> {
        let needed = if is_exact { Floats::Exact } else { Floats::Fast };
        self.inner.iter().chain([&self.root]).try_fold(code.flags(self.root), |flags, &inst| {
            let is_allowed = code.literals(inst).is_empty()
                && follows_from_operands(code.view(), inst)
                && !code.is_decorated(inst)
                // A select only moves floats.
                && (is_exact && code.op(inst) == Op::Select
                    || code.policy.floats(code.view(), inst) >= needed);
            is_allowed.then(|| flags.merged(code.flags(inst)))
        })
    }

    /// The bits of a number or of `width`, as a `scalar`.
    #[inline]
    pub(super) fn number(
        &self,
        code: &Rewriter<'_, '_>,
        kind: Kind,
        scalar: Scalar,
    ) -> Option<u64> {
        let width = || Some(code.globals().shape(code.ty(self.root))?.0.bits().into());
        encode(kind.number().or_else(width)?, scalar)
    }

    fn instruction(&mut self, code: &Rewriter<'_, '_>, pattern: &Node, inst: Inst) -> bool {
        let has_op = match pattern.kind {
            Kind::Apply { head: Head::Declared(name), .. } => {
                code.globals().info(code.op(inst)).name() == self.table.names[name as usize]
            }
            kind => kind.op() == Some(code.op(inst)),
        };
        let (terms, operands) = (self.table.list(pattern.operands), code.operands(inst));
        has_op
            && operands.len() == terms.len()
            && terms.iter().zip(operands).all(|(term, &value)| self.value(code, term, value))
    }

    #[inline]
    fn value(&mut self, code: &Rewriter<'_, '_>, term: &Node, value: Value) -> bool {
        match term.kind {
            Kind::Constant(_) if !code.globals().is_constant(value) => false,
            Kind::Variable(at) | Kind::Constant(at) => {
                *self.values[usize::from(at)].get_or_insert(value) == value
            }
            Kind::Number(_) | Kind::Width => code.globals().splat_bits(value).is_some_and(|bits| {
                let shape = code.globals().shape(code.ty(value));
                shape.and_then(|(scalar, _)| self.number(code, term.kind, scalar)) == Some(bits)
            }),
            Kind::Apply { must_die, .. } => value.as_inst().is_some_and(|inst| {
                // Work from another block might be brought into a loop.
                let dies = |root| {
                    code.only_use(inst).is_some() && code.block_of(inst) == code.block_of(root)
                };
                self.inner.push(inst);
                (!must_die || dies(self.root)) && self.instruction(code, term, inst)
            }),
            Kind::Test(_) => false,
        }
    }
}
