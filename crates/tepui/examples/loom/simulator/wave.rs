//! What Loom's instructions do.

use std::collections::HashMap;

use tepui::interface::{Interpolation, Slot};
use tepui::interp::{self, Invocation, Varyings};
use tepui::ir::spv::BuiltIn;
use tepui::ir::{Op, Scalar};
use tepui::lower::TextureAction;

use super::memory::{Memory, read, update, write};
use super::texture;
use crate::machine::{self, Arg, Code, Instr, Label, Program};

const PRIVATE: u32 = machine::Memory::Private as u32;
const LOCAL: u32 = machine::Memory::Local as u32;

/// Gives a word of a built-in of a compute shader, in a lane.
type BuiltIns<'a> = &'a dyn Fn(BuiltIn, usize, u32) -> Option<u32>;

pub(super) struct Wave<'a> {
    program: &'a Program,
    /// How many lanes the machine has, whether or not all are filled.
    width: usize,
    invocations: &'a [Invocation<'a>],
    built_ins: BuiltIns<'a>,
    labels: HashMap<Label, usize>,
    next: usize,
    exec: u32,
    helpers: u32,
    uniform: Vec<u32>,
    lanes: Vec<Lane>,
}

#[derive(Clone)]
struct Lane {
    registers: Vec<u32>,
    /// Its private and its local memory.
    scratch: [Vec<u8>; 2],
    outputs: Varyings,
}

impl<'a> Wave<'a> {
    pub(super) fn new(
        program: &'a Program,
        width: usize,
        filled: usize,
        invocations: &'a [Invocation<'a>],
        built_ins: BuiltIns<'a>,
    ) -> Self {
        let [uniform, registers] = program.registers.map(|count| vec![0; count]);
        let scratch = [(); 2].map(|()| vec![0; program.footprint.scratch as usize]);
        let lanes = vec![Lane { registers, scratch, outputs: Varyings::new() }; filled];
        let helpers = invocations.iter().rfold(0, |mask, it| mask << 1 | u32::from(it.is_helper()));
        let exec = u32::MAX >> (32 - filled);
        let label = |(at, Instr(_, code, _)): (usize, &Instr)| match *code {
            Code::Label(label) => Some((label, at)),
            _ => None,
        };
        let labels = program.code.iter().enumerate().filter_map(label).collect();
        Self {
            program,
            width,
            invocations,
            built_ins,
            labels,
            next: 0,
            exec,
            helpers,
            uniform,
            lanes,
        }
    }

    /// Those of each lane that is no helper.
    pub(super) fn into_outputs(self) -> impl Iterator<Item = Option<Varyings>> {
        (0..)
            .zip(self.lanes)
            .map(move |(at, lane)| (self.helpers >> at & 1 == 0).then_some(lane.outputs))
    }

    /// Says whether it has stopped at a barrier, and not at the end.
    pub(super) fn run(&mut self, memory: &mut Memory<'_>) -> bool {
        while let Some(instr @ Instr(to, code, args)) = self.program.code.get(self.next) {
            self.next += 1;
            let first = if self.exec == 0 { 0 } else { self.exec.trailing_zeros() as usize };
            match *code {
                Code::Barrier => return true,
                Code::Demote => self.helpers |= self.exec,
                Code::Jump { when, to } if (self.get(args[0], first) != 0) == when => {
                    self.next = self.labels[&to]
                }
                Code::Jump { .. } | Code::Label(_) => {}
                _ => {
                    let is_uniform = matches!(to.first(), Some(Arg::U(_) | Arg::Exec));
                    let lanes: Vec<usize> =
                        if is_uniform { vec![first] } else { self.active().collect() };
                    // Every lane reads before any writes. Results that are not given are 0.
                    let results: Vec<_> = lanes
                        .into_iter()
                        .map(|lane| (lane, self.compute(instr, lane, memory)))
                        .collect();
                    for (lane, words) in results {
                        let words = words.into_iter().chain(std::iter::repeat(0));
                        to.iter().zip(words).for_each(|(&to, word)| self.set(to, lane, word));
                    }
                }
            }
        }
        false
    }

    fn active(&self) -> impl Iterator<Item = usize> {
        (0..self.lanes.len()).filter(|lane| self.exec >> lane & 1 != 0)
    }

    fn get(&self, arg: Arg, lane: usize) -> u32 {
        match arg {
            Arg::U(register) => self.uniform[register],
            Arg::V(register) => self.lanes.get(lane).map_or(0, |lane| lane.registers[register]),
            Arg::Exec => self.exec,
            Arg::Imm(word) => word,
        }
    }

    fn set(&mut self, to: Arg, lane: usize, word: u32) {
        match to {
            Arg::U(register) => self.uniform[register] = word,
            Arg::V(register) => self.lanes[lane].registers[register] = word,
            Arg::Exec => self.exec = word,
            Arg::Imm(_) => panic!("a number is written to"),
        }
    }

    fn bytes<'m>(
        &'m mut self,
        number: u32,
        lane: usize,
        memory: &'m mut Memory<'_>,
    ) -> &'m mut [u8] {
        match number {
            PRIVATE | LOCAL => &mut self.lanes[lane].scratch[usize::from(number == LOCAL)],
            _ => memory.bytes(number),
        }
    }

    fn compute(
        &mut self,
        Instr(to, code, args): &Instr,
        lane: usize,
        memory: &mut Memory<'_>,
    ) -> Vec<u32> {
        let words: Vec<u32> = args.iter().map(|&arg| self.get(arg, lane)).collect();
        let word = |at: usize| words.get(at).copied().unwrap_or(0);
        let (is_helper, at) = (self.helpers >> lane & 1 != 0, word(0) as usize);
        let slots = |first: Slot| (0..).map(move |at| rename(first.plus(word(0)).plus(at)));
        let alu = |op, from, to, words: &[u32]| {
            let bits: Vec<u64> = words.iter().map(|&word| word.into()).collect();
            vec![self.program.float_modes.evaluate_scalar(op, from, to, &bits).unwrap_or(0) as u32]
        };
        match *code {
            Code::Move => words.clone(),
            Code::Alu(op, from, to) => alu(op, from, to, &words),
            Code::Ballot => vec![
                self.active()
                    .filter(|&lane| self.get(args[args.len() - 1], lane) != 0)
                    .map(|lane| 1 << lane)
                    .sum(),
            ],
            Code::Shuffle => vec![self.get(args[1], word(2) as usize)],
            Code::IsHelper => vec![is_helper.into()],
            Code::Derive(op) => {
                let axis = usize::from(matches!(op, Op::DPdy | Op::DPdyFine | Op::DPdyCoarse));
                let is_coarse = matches!(op, Op::DPdxCoarse | Op::DPdyCoarse);
                let from = lane & !if is_coarse { 3 } else { 1 << axis };
                let ends = [from | 1 << axis, from].map(|lane| self.get(args[0], lane));
                alu(Op::FSub, Scalar::F32, Scalar::F32, &ends)
            }
            Code::Load(bytes) => {
                let (all, bytes) = (self.bytes(word(1), lane, memory), bytes as usize);
                (0..to.len()).map(|index| read(all, at + index * bytes, bytes)).collect()
            }
            Code::Store(..) | Code::Atomic(..)
                if is_helper && !matches!(word(1), PRIVATE | LOCAL) =>
            {
                vec![]
            }
            Code::Store(bytes, count) => {
                let (all, bytes) = (self.bytes(word(1), lane, memory), bytes as usize);
                (0..count)
                    .zip(&words[2..])
                    .for_each(|(index, &word)| write(all, at + index * bytes, bytes, word));
                vec![]
            }
            Code::Atomic(op, scalar) => {
                let all = memory.bytes(word(1));
                let old = read(all, at, 4);
                write(all, at, 4, update(op, scalar, old, &words[2..]));
                vec![old]
            }
            Code::Descriptor(kind, table) => vec![memory.descriptor(kind, table, word(0))],
            Code::BufferSize => vec![memory.bytes(word(0)).len() as u32],
            Code::Input(first, how, scalar) => {
                let how = match how {
                    Interpolation::Flat if word(1) == 0 => interp::Interpolation::Flat,
                    Interpolation::Flat => interp::Interpolation::Vertex(word(1)),
                    Interpolation::Perspective => interp::Interpolation::Perspective,
                    Interpolation::Linear => interp::Interpolation::Linear,
                };
                let offset = [2, 3].map(|at| f32::from_bits(word(at)));
                let given = |slot| self.invocations.get(lane)?.input(slot, scalar, how, offset);
                slots(first)
                    .take(to.len())
                    .map(|slot| self.system(slot, lane).or_else(|| given(slot)).unwrap_or(0))
                    .collect()
            }
            Code::Output(first) => {
                self.lanes[lane].outputs.extend(slots(first).zip(words[1..].iter().copied()));
                vec![]
            }
            Code::Texture(ref it)
                if is_helper
                    && matches!(it.action, TextureAction::Write | TextureAction::Point) =>
            {
                vec![]
            }
            Code::Texture(ref request) => {
                let pixel = self.invocations.get(lane).and_then(Invocation::pixel);
                let get =
                    |args: &[Arg], lane| args.iter().map(|&arg| self.get(arg, lane)).collect();
                let texel = texture::answer(
                    request,
                    [word(0), word(1)],
                    (lane, pixel),
                    &get,
                    memory.dispatch,
                );
                // A fifth word comes first, and says that all is resident.
                std::iter::repeat_n(0, to.len() / 5).chain(texel.unwrap_or_default()).collect()
            }
            Code::Demote | Code::Barrier | Code::Jump { .. } | Code::Label(_) => {
                unreachable!("the wave as a whole runs these")
            }
        }
    }

    fn system(&self, slot: interp::Slot, lane: usize) -> Option<u32> {
        let interp::Slot::BuiltIn(which, word) = slot else { return None };
        let (own, all) = (1_u32 << lane, u32::MAX >> (32 - self.width));
        let mask = |mask: u32| Some(if word == 0 { mask & all } else { 0 });
        match which {
            BuiltIn::HelperInvocation => Some(self.helpers >> lane & 1),
            BuiltIn::SubgroupSize => Some(self.width as u32),
            BuiltIn::SubgroupLocalInvocationId => Some(lane as u32),
            BuiltIn::SubgroupEqMask => mask(own),
            BuiltIn::SubgroupLtMask => mask(own - 1),
            BuiltIn::SubgroupLeMask => mask(own | (own - 1)),
            BuiltIn::SubgroupGtMask => mask(!(own | (own - 1))),
            BuiltIn::SubgroupGeMask => mask(!(own - 1)),
            _ => (self.built_ins)(which, word as usize, lane as u32),
        }
    }
}

/// The interpreter, as a witness, has slots of its own.
fn rename(slot: Slot) -> interp::Slot {
    match slot {
        Slot::Location(location, component) => interp::Slot::Location(location, component),
        Slot::SecondSource(location, component) => interp::Slot::SecondSource(location, component),
        Slot::BuiltIn(which, word) => interp::Slot::BuiltIn(which, word),
    }
}
