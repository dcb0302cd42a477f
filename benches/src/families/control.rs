//! Ifs and switches.

use tepui::ir::Module;
use tepui::ir::spv::LoopControl;

use super::{salt, stir};
use crate::code::Program;
use crate::expr::less;

/// `n` nested ifs without an else or a side effect.
pub(super) fn if_nest(n: u32) -> Module {
    Program::new().main(|f, x| {
        for i in 0..n {
            f.open_if(less(u32::MAX / (n + 1), x));
            f.set(x, stir(x, i));
        }
    })
}

/// `n` ifs in a row, each with an else.
pub(super) fn if_sequence(n: u32) -> Module {
    Program::new().main(|f, x| {
        for i in 0..n {
            f.open_if(less(f.input(i), x));
            f.set(x, x - salt(i));
            f.second_region();
            f.set(x, stir(x, i));
            f.close();
        }
    })
}

/// A loop around a switch of `n` cases, some of which fall through.
pub(super) fn wide_switch(n: u32) -> Module {
    Program::new().main(|f, x| {
        let trip = f.open_for(f.input(1) & 15, LoopControl::None);
        f.open_switch(x % (n + 1));
        f.set(x, x ^ f.input(2));
        for i in 0..n {
            f.case(i, i % 8 == 7);
            f.set(x, stir(x, i) ^ trip);
        }
    })
}

/// `n` ifs whose conditions are constant, each only once the one before is known.
pub(super) fn decided_ifs(n: u32) -> Module {
    Program::new().main(|f, x| {
        let count = f.local(0);
        for i in 0..n {
            f.open_if(less(count, n));
            f.set(count, count + 1);
            f.set(x, stir(x, i));
            f.second_region();
            f.set(count, x);
            f.close();
        }
    })
}
