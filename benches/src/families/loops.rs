//! Nests and sequences of loops, and loops that carry much.

use tepui::ir::spv::LoopControl;
use tepui::ir::{Exit, Module};

use super::{absorb, locals, stir};
use crate::code::Program;
use crate::expr::{Var, less};

/// `n` nested loops of 16 trips.
pub(super) fn constant_nest(n: u32) -> Module {
    counted_nest(n, LoopControl::None)
}

/// The same, each asking to be unrolled.
pub(super) fn hinted_nest(n: u32) -> Module {
    counted_nest(n, LoopControl::Unroll)
}

fn counted_nest(n: u32, control: LoopControl) -> Module {
    Program::new().main(|f, x| {
        for _ in 0..n {
            f.open_for(16, control);
        }
        f.set(x, stir(x, 0) + 1);
    })
}

/// `n` nested loops, with a value of each used after all: closing them takes n²/2 phis.
pub(super) fn nest(n: u32) -> Module {
    Program::new().main(|f, x| {
        let (mut loops, mut values) = (Vec::new(), Vec::new());
        for i in 0..n {
            loops.push(f.open_loop());
            let value = f.local(stir(x, i));
            f.set(x, value ^ f.input(i));
            values.push(value);
        }
        for (i, &innermost) in (0..).zip(loops.iter().rev()) {
            f.set(x, stir(x, i) + 1);
            f.jump_if(less(0, x % (n + 5)), Exit::Break(innermost));
            f.close();
        }
        absorb(f, x, values);
    })
}

/// `n` loops in a row, of which every other has a constant count.
pub(super) fn sequence(n: u32) -> Module {
    Program::new().main(|f, x| {
        for i in 0..n {
            let trips = if i % 2 == 0 { 4.into() } else { f.input(i) & 7 };
            let trip = f.open_for(trips, LoopControl::None);
            f.set(x, stir(x, i) ^ trip);
            f.close();
        }
    })
}

/// `n` loops in a row, each of which counts as far as the one before did.
pub(super) fn chain(n: u32) -> Module {
    Program::new().main(|f, x| {
        let mut trips = f.local(2);
        for i in 0..n {
            trips = f.open_for(trips, LoopControl::None);
            f.set(x, stir(x, i));
            f.close();
        }
    })
}

/// One loop with `n` breaks and continues, which make phis of that many edges.
pub(super) fn exits(n: u32) -> Module {
    Program::new().main(|f, x| {
        let only = f.open_loop();
        for i in 0..n {
            f.set(x, stir(x, i) + 1);
            let exit = if i % 2 == 0 { Exit::Break(only) } else { Exit::Continue(only) };
            f.jump_if(less(x, u32::MAX / (n + 1)), exit);
        }
    })
}

/// A loop of `n` conditional swaps in each of two sets of locals. Those of one set are all equal,
/// which only shows in whole cycles of phis.
pub(super) fn phi_web(n: u32) -> Module {
    Program::new().main(|f, x| {
        let distinct = locals(f, n);
        let equal: Vec<Var> = (0..n).map(|_| f.local(x)).collect();
        f.open_for(f.input(1) & 7, LoopControl::None);
        for i in 0..n {
            let (here, there) = (i as usize, ((5 * i + 2) % n) as usize);
            f.set(x, stir(x, i));
            f.open_if(less(distinct[here], x));
            for set in [&distinct, &equal] {
                let held = f.local(set[here]);
                f.set(set[here], set[there]);
                f.set(set[there], held);
            }
            f.close();
        }
        f.close();
        absorb(f, x, [distinct, equal].concat());
    })
}
