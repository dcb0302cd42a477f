//! Families of compute shaders, each of which grows in one way that optimizers find hard.

mod calls;
mod control;
mod data;
mod loops;

use tepui::ir::Module;

use crate::code::Code;
use crate::expr::{Expr, Var};

/// Shaders of one shape, at any size N. Their own size is linear in N.
#[derive(Clone, Copy, Debug)]
pub struct Family {
    /// The name in reports.
    pub name: &'static str,
    /// What N counts.
    pub growth: Growth,
    /// An N that makes a large but plausible shader.
    pub usual: u32,
    build: fn(u32) -> Module,
}

/// What a [`Family`] has more of as N grows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Growth {
    /// Levels of calls. Inlining them all takes space exponential in N.
    CallTree,
    /// Functions or calls.
    Calls,
    /// Loops.
    Loops,
    /// Branches.
    Branches,
    /// Variables or statements.
    Data,
}

impl Family {
    /// The shader of size `n`, as SPIR-V.
    ///
    /// # Panics
    /// If that is past SPIR-V's limits, as a nest deeper than 1023 is.
    pub fn words(&self, n: u32) -> Vec<u32> {
        tepui::spirv::write(&(self.build)(n)).expect("the shader is within SPIR-V's limits")
    }
}

const fn family(
    name: &'static str,
    growth: Growth,
    usual: u32,
    build: fn(u32) -> Module,
) -> Family {
    Family { name, growth, usual, build }
}

/// Every family.
pub const FAMILIES: &[Family] = &[
    family("inline-explosion", Growth::CallTree, 6, calls::explosion),
    family("inline-explosion-args", Growth::CallTree, 6, calls::explosion_with_arguments),
    family("inline-fib", Growth::CallTree, 8, calls::fibonacci),
    family("inline-const", Growth::CallTree, 6, calls::constant_tree),
    family("call-chain", Growth::Calls, 200, calls::chain),
    family("call-fan", Growth::Calls, 200, calls::fan),
    family("early-returns", Growth::Calls, 200, calls::early_returns),
    family("private-chain", Growth::Calls, 200, calls::private_chain),
    family("unroll-explosion", Growth::Loops, 2, loops::constant_nest),
    family("unroll-hinted", Growth::Loops, 2, loops::hinted_nest),
    family("loop-nest", Growth::Loops, 20, loops::nest),
    family("loop-sequence", Growth::Loops, 100, loops::sequence),
    family("loop-chain", Growth::Loops, 100, loops::chain),
    family("loop-exits", Growth::Loops, 200, loops::exits),
    family("phi-web", Growth::Loops, 100, loops::phi_web),
    family("if-nest", Growth::Branches, 100, control::if_nest),
    family("if-sequence", Growth::Branches, 500, control::if_sequence),
    family("decided-ifs", Growth::Branches, 200, control::decided_ifs),
    family("switch-wide", Growth::Branches, 300, control::wide_switch),
    family("many-variables", Growth::Data, 500, data::many_variables),
    family("straight-line", Growth::Data, 2000, data::straight_line),
    family("big-array", Growth::Data, 500, data::big_array),
    family("buffer-traffic", Growth::Data, 200, data::buffer_traffic),
];

/// An odd constant that differs for each `i`.
fn salt(i: u32) -> u32 {
    (i + 1).wrapping_mul(0x045d_9f3b) << 1 | 1
}

/// A step of a hash. No rule can join it with the next step, or tell anything of its result.
fn stir(value: impl Into<Expr>, i: u32) -> Expr {
    let value = value.into();
    ((value.clone() >> 13) ^ value) * salt(i)
}

/// Makes `x` depend on each of `values`, so that none is dead.
fn absorb(f: &mut Code<'_>, x: Var, values: impl IntoIterator<Item = impl Into<Expr>>) {
    values.into_iter().for_each(|value| f.set(x, x * 33 + value));
}

/// `n` locals, all different.
fn locals(f: &mut Code<'_>, n: u32) -> Vec<Var> {
    (0..n).map(|i| f.local(f.input(i) * salt(i))).collect()
}
