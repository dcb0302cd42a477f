//! Call trees, chains and fans. Each is built from its leaf upwards.

use tepui::ir::{Module, Type};

use super::{salt, stir};
use crate::code::Program;
use crate::expr::{call, less};

/// Each function calls the one below twice, and does nothing else.
pub(super) fn explosion(n: u32) -> Module {
    let mut p = Program::new();
    let leaf = p.function([], Type::VOID, |f, []| f.set(f.output(), stir(f.output(), 0) + 1));
    let top = (0..n).fold(leaf, |below, _| {
        p.function([], Type::VOID, |f, []| {
            f.eval(call(below, []));
            f.eval(call(below, []));
        })
    });
    p.main(|f, x| {
        f.eval(call(top, []));
        f.set(x, x ^ f.output());
    })
}

/// The two calls differ in their arguments, share a variable, and have a return between them.
pub(super) fn explosion_with_arguments(n: u32) -> Module {
    let mut p = Program::new();
    let params = [p.uint, p.inout()];
    let leaf = p.function(params, p.uint, |f, [a, state]| {
        f.set(state, stir(state, 0) ^ a);
        f.ret(state + f.input(1));
    });
    let top = (0..n).fold(leaf, |below, i| {
        p.function(params, p.uint, |f, [a, state]| {
            let first = f.local(call(below, [a ^ salt(i), state.address()]));
            f.return_if(less(first & 31, 2), first - a);
            f.set(state, state ^ stir(first, i));
            f.ret(call(below, [first + a, state.address()]) ^ first);
        })
    });
    p.main(|f, x| {
        let result = f.local(call(top, [f.input(2), x.address()]));
        f.set(x, x + result);
    })
}

/// Each function calls the two below it, so no two calls of a function are alike.
pub(super) fn fibonacci(n: u32) -> Module {
    let mut p = Program::new();
    let leaves = [n, n + 1].map(|i| p.mapping(|_, a| stir(a, i)));
    let [_, top] = (0..n).fold(leaves, |[far, near], i| {
        [near, p.mapping(|_, a| call(far, [call(near, [a.into()]) ^ salt(i)]) + a)]
    });
    p.main(|f, x| f.set(x, call(top, [x.into()])))
}

/// A pure tree of calls on constants, which folds to one number if leaves go first.
pub(super) fn constant_tree(n: u32) -> Module {
    let mut p = Program::new();
    let leaf = p.mapping(|_, a| stir(a, 0));
    let top = (0..n).fold(leaf, |below, i| {
        let [left, right] = [i, n + i].map(|seed| call(below, [salt(seed).into()]));
        p.mapping(|_, a| (left ^ a) * 5 + right)
    });
    p.main(|f, x| f.set(x, x ^ call(top, [7.into()])))
}

/// Each function calls the one below once.
pub(super) fn chain(n: u32) -> Module {
    let mut p = Program::new();
    let leaf = p.mapping(|f, a| a ^ f.input(1));
    let top = (0..n).fold(leaf, |below, i| p.mapping(|_, a| call(below, [stir(a, i)]) - a));
    p.main(|f, x| f.set(x, call(top, [x.into()])))
}

/// A chain in which each function has a global of its own, live across its call.
pub(super) fn private_chain(n: u32) -> Module {
    let mut p = Program::new();
    let leaf = p.mapping(|f, a| a ^ f.input(1));
    let top = (0..n).fold(leaf, |below, i| {
        let global = p.private();
        p.mapping(|f, a| {
            f.set(global, stir(a, i));
            call(below, [global.into()]) - global
        })
    });
    p.main(|f, x| f.set(x, call(top, [x.into()])))
}

/// One function with a branch, called `n` times.
pub(super) fn fan(n: u32) -> Module {
    let mut p = Program::new();
    let callee = p.function([p.uint; 2], p.uint, |f, [a, b]| {
        f.open_if(less(b, a));
        f.set(a, a + b);
        f.second_region();
        f.set(a, stir(a, 0));
        f.close();
        f.ret(stir(a, 1) ^ b);
    });
    p.main(|f, x| (0..n).for_each(|i| f.set(x, call(callee, [x.into(), f.input(i)]))))
}

/// A callee with `n` conditional returns in a row.
pub(super) fn early_returns(n: u32) -> Module {
    let mut p = Program::new();
    let callee = p.mapping(|f, a| {
        for i in 0..n {
            f.set(a, stir(a, i));
            f.return_if(less(a, u32::MAX / (n + 1)), a ^ f.input(i));
        }
        a.into()
    });
    p.main(|f, x| f.set(x, x + call(callee, [f.input(1)])))
}
