//! Keeps an invocation that discards alive as a helper, where its neighbours may still need it.
//!
//! ```text
//! if hidden { Kill }               if hidden { DemoteToHelperInvocation }
//! textureSample(…)           =>    textureSample(…)
//! ```
//!
//! WGSL's `discard` demotes (WGSL, Discard Statement), so derivatives after it are defined. naga
//! ends the invocation. Demoting takes a device feature, so a module in which no derivative can
//! follow a `discard`, and nothing could tell the two apart, keeps `Kill`.

use naga::{Barrier, Block, Expression, Function, GatherMode, SampleLevel, Statement};
use tepui_ir::spv::Capability;
use tepui_ir::{Def, Module, Op, Type};

use super::code::mend_each;
use super::statements::{functions, inner_blocks, visit};

/// What a piece of code may do.
#[derive(Clone, Copy, Default)]
struct Effects {
    discards: bool,
    needs_helpers: bool,
    needs_helpers_after_discard: bool,
}

impl Effects {
    fn or(self, other: Self) -> Self {
        Self {
            discards: self.discards || other.discards,
            needs_helpers: self.needs_helpers || other.needs_helpers,
            needs_helpers_after_discard: self.needs_helpers_after_discard
                || other.needs_helpers_after_discard,
        }
    }

    fn then(self, next: Self) -> Self {
        let needs_helpers_after_discard = self.discards && next.needs_helpers;
        self.or(next).or(Self { needs_helpers_after_discard, ..Self::default() })
    }
}

/// If `source` has to demote, turns each `discard` into a memory barrier, which WGSL has no way to
/// say and after which naga goes on writing code. Tells whether it did.
pub(super) fn mark(source: &mut naga::Module) -> bool {
    // Callees come before their callers.
    let mut known = Vec::new();
    for Function { body, expressions, .. } in functions(source) {
        known.push(effects(body, expressions, &known));
    }
    if !known.iter().any(|function| function.needs_helpers_after_discard) {
        return false;
    }
    for function in functions(source) {
        visit(&mut function.body, &mut |statement| {
            if matches!(statement, Statement::Kill) {
                *statement = Statement::MemoryBarrier(Barrier::WORK_GROUP);
            }
        });
    }
    true
}

fn effects(block: &mut Block, expressions: &naga::Arena<Expression>, known: &[Effects]) -> Effects {
    let none = Effects::default();
    block.iter_mut().fold(none, |before, statement| {
        let inner = inner_blocks(statement).into_iter();
        let inner = inner.fold(none, |all, block| all.or(effects(block, expressions, known)));
        before.then(match statement {
            Statement::Kill => Effects { discards: true, ..none },
            Statement::Call { function, .. } => known[function.index()],
            Statement::Loop { .. } => inner.then(inner),
            Statement::Emit(range) => {
                let needs_helpers = range.clone().any(|it| takes_derivative(&expressions[it]));
                Effects { needs_helpers, ..none }
            }
            Statement::SubgroupGather {
                mode: GatherMode::QuadBroadcast(_) | GatherMode::QuadSwap(_),
                ..
            } => Effects { needs_helpers: true, ..none },
            _ => inner,
        })
    })
}

fn takes_derivative(expression: &Expression) -> bool {
    matches!(
        expression,
        Expression::Derivative { .. }
            | Expression::ImageSample { level: SampleLevel::Auto | SampleLevel::Bias(_), .. }
    )
}

/// Demotes at each place that [`mark`] left.
pub(super) fn demote(module: &mut Module) {
    let header = module.header_mut();
    header.capabilities.push(Capability::DemoteToHelperInvocation);
    if header.version < (1, 6) {
        header.extensions.push("SPV_EXT_demote_to_helper_invocation".into());
    }
    mend_each(module, |b, inst| {
        if b.op(inst) == Op::MemoryBarrier {
            b.rewrite(inst, Def::new(Op::DemoteToHelperInvocation, Type::VOID, &[]));
        }
    });
}
