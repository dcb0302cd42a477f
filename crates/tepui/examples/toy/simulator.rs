//! What Toy's instructions do.

use std::collections::HashMap;

use crate::machine::{Alu, Arg, Instr};

/// Runs `code` as the thread `id`, on `buffers` of words.
pub(crate) fn run(code: &[Instr], id: u32, buffers: &mut [Vec<u32>]) {
    let (mut registers, mut next) = (HashMap::new(), 0);
    loop {
        let read = |arg: &Arg| match *arg {
            Arg::R(register) => registers.get(&register).copied().unwrap_or(0),
            Arg::Imm(number) => number,
            Arg::Id => id,
        };
        let word = |byte: &Arg| read(byte) as usize / 4;
        next += 1;
        match &code[next - 1] {
            Instr::Set(to, alu, args) => {
                let args = [0, 1, 2].map(|at| args.get(at).map_or(0, read));
                registers.insert(*to, compute(*alu, args));
            }
            Instr::Load { to, buffer, byte } => {
                let loaded = buffers[*buffer][word(byte)];
                registers.insert(*to, loaded);
            }
            Instr::Store { from, buffer, byte } => buffers[*buffer][word(byte)] = read(from),
            Instr::JumpIfZero(condition, _) if read(condition) != 0 => {}
            Instr::JumpIfZero(_, to) | Instr::Jump(to) => next = *to,
            Instr::Halt => return,
        }
    }
}

fn compute(alu: Alu, [a, b, c]: [u32; 3]) -> u32 {
    match alu {
        Alu::Move => a,
        Alu::Select => [b, c][usize::from(a == 0)],
        Alu::Add => a.wrapping_add(b),
        Alu::Sub => a.wrapping_sub(b),
        Alu::Mul => a.wrapping_mul(b),
        Alu::Mad => a.wrapping_mul(b).wrapping_add(c),
        Alu::Div => a.checked_div(b).unwrap_or(0),
        Alu::And => a & b,
        Alu::Or => a | b,
        Alu::Xor => a ^ b,
        Alu::Shl => a.wrapping_shl(b),
        Alu::Shr => a.wrapping_shr(b),
        Alu::Sar => a.cast_signed().wrapping_shr(b).cast_unsigned(),
        Alu::Equal => (a == b).into(),
        Alu::Below => (a < b).into(),
        Alu::Less => (a.cast_signed() < b.cast_signed()).into(),
    }
}
