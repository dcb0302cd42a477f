//! Toy, a made-up machine. A thread has as many 32-bit registers as it likes.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Arg {
    R(usize),
    Imm(u32),
    Id,
}

#[rustfmt::skip]
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Alu {
    Move, Select, Add, Sub, Mul, Mad, Div, And, Or, Xor, Shl, Shr, Sar, Equal, Below, Less,
}

/// `Set` computes into a register, with 0 for the arguments that are left out.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Instr {
    Set(usize, Alu, Vec<Arg>),
    Load { to: usize, buffer: usize, byte: Arg },
    Store { from: Arg, buffer: usize, byte: Arg },
    JumpIfZero(Arg, usize),
    Jump(usize),
    Halt,
}
