//! Many locals, long blocks and much memory.

use tepui::ir::Module;

use super::{absorb, locals, salt, stir};
use crate::code::Program;
use crate::expr::less;

/// `n` locals that are live across n/10 ifs, each of which changes ten of them.
pub(super) fn many_variables(n: u32) -> Module {
    Program::new().main(|f, x| {
        let values = locals(f, n);
        for (i, group) in (0..).zip(values.chunks(10)) {
            let (first, second) = group.split_at(group.len() / 2);
            f.set(x, stir(x, i) ^ values[(i * 37 % n) as usize]);
            f.open_if(less(f.input(i), x));
            first.iter().for_each(|&value| f.set(value, value + x));
            f.second_region();
            second.iter().for_each(|&value| f.set(value, value - x));
            f.close();
        }
        absorb(f, x, values);
    })
}

/// One block of `n` statements, each of which needs the one before.
pub(super) fn straight_line(n: u32) -> Module {
    Program::new().main(|f, x| {
        let values = locals(f, 8);
        for i in 0..n {
            let [from, to] = [i, i + 1].map(|at| values[at as usize % values.len()]);
            f.set(to, to - stir(from, i));
        }
        absorb(f, x, values);
    })
}

/// A local array of `n` words with constant indices, and a copy of it with unknown ones.
pub(super) fn big_array(n: u32) -> Module {
    Program::new().main(|f, x| {
        let array = f.array(n);
        (0..n).for_each(|i| f.set(array.at(i), f.input(i) ^ salt(i)));
        let copy = f.local(array);
        f.set(copy.at(f.input(1) % n), x);
        f.set(x, x + copy.at(f.input(2) % n));
        absorb(f, x, (0..n).map(|i| array.at(i)));
    })
}

/// `n` stores to different words of the buffer, with branches between them and their loads.
pub(super) fn buffer_traffic(n: u32) -> Module {
    Program::new().main(|f, x| {
        for i in 0..n {
            f.set(f.word(64 + i), x);
            f.open_if(less(f.input(i), x));
            f.set(x, stir(x, i) + f.word(64 + i / 2));
            f.close();
        }
    })
}
