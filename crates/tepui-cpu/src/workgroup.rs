//! Runs the invocations of one workgroup after another, on one thread.

use std::ops::Range;

use tepui::interp::{Fault, FaultKind};
use tepui::ir::Inst;

use crate::abi::{Check, Context, ENDED, FAULTED, Hazard, START};
use crate::compiled::Compiled;

use crate::regions::{Memory, Regions};
use crate::stops::StopKind;
use crate::subgroup::Lanes;

pub(crate) struct Worker<'a> {
    shader: &'a Compiled,
    pub(crate) context: Context,
    regions: Regions<'a>,
    frames: Vec<u64>,
    /// The stop that each invocation waits at.
    places: Vec<u32>,
    /// The lanes of the subgroup in hand that go next.
    active: Vec<usize>,
}

impl<'a> Worker<'a> {
    pub(crate) fn new(shader: &'a Compiled, memory: &'a Memory<'a>, groups: [u32; 3]) -> Self {
        let frames = shader.interface.frames;
        Self {
            shader,
            context: Context { groups, ..Context::default() },
            regions: Regions::new(memory),
            frames: vec![0; frames * shader.interface.frame_words],
            places: vec![START; frames],
            active: Vec::new(),
        }
    }

    /// Runs the workgroup with this number, in which X counts fastest.
    pub(crate) fn run(&mut self, group: u64) -> Result<(), Fault> {
        let [width, height, _] = self.context.groups.map(u64::from);
        let id = [group % width, group / width % height, group / width / height];
        self.context.group = id.map(|position| position as u32);
        let count = self.shader.shape.invocations() as usize;
        self.context.fuel -= count as i64;
        if self.context.fuel < 0 {
            return Err(out_of_fuel());
        }
        self.regions.clear_shared();
        if self.shader.interface.stops.is_empty() {
            return (0..count).try_for_each(|index| self.resume(index, 0, START).map(drop));
        }

        self.places.fill(START);
        let size = self.shader.shape.subgroup_size as usize;
        loop {
            for first in (0..count).step_by(size) {
                self.run_subgroup(first..count.min(first + size))?;
            }
            let places = self.places.iter().copied().enumerate();
            let Some((index, stop)) = places.min_by_key(|p| p.1).filter(|p| p.1 != ENDED) else {
                return Ok(());
            };
            if self.places.iter().any(|&other| other != stop) {
                let fault = undefined("only part of the workgroup reaches this barrier");
                return Err(self.locate(
                    fault,
                    self.shader.interface.stops[stop as usize].inst,
                    index,
                ));
            }
        }
    }

    /// Runs `invocations` from the start or a barrier, until the earliest waits at the next one.
    fn run_subgroup(&mut self, invocations: Range<usize>) -> Result<(), Fault> {
        let (interface, first) = (&self.shader.interface, invocations.start);
        self.active.clear();
        self.active.extend(0..invocations.len());
        loop {
            for at in 0..self.active.len() {
                let index = first + self.active[at];
                self.places[index] = self.resume(index, index, self.places[index])?;
            }
            let places = &self.places[invocations.clone()];
            let earliest = places.iter().copied().min().unwrap_or(ENDED);
            let op = match interface.stops.get(earliest as usize).map(|stop| &stop.kind) {
                None | Some(StopKind::Barrier) => return Ok(()),
                Some(StopKind::Meeting) => None,
                Some(StopKind::Op(op)) => Some(op),
            };
            self.active.clear();
            self.active.extend((0..places.len()).filter(|&lane| places[lane] == earliest));
            if let Some(op) = op {
                let frame_words = interface.frame_words;
                let frames = &mut self.frames[first * frame_words..];
                op.run(Lanes { frames, frame_words, active: &self.active });
            }
        }
    }

    /// Runs the invocation `index` in the given `frame`, and says where it has stopped.
    #[inline]
    fn resume(&mut self, index: usize, frame: usize, from: u32) -> Result<u32, Fault> {
        let Compiled { code, interface, .. } = self.shader;
        let frame = &mut self.frames[frame * interface.frame_words..][..interface.frame_words];
        match code.call(&mut self.context, &self.regions.table, frame, index as u32, from) {
            FAULTED => Err(self.fault(index)),
            stop => Ok(stop),
        }
    }

    #[cold]
    fn fault(&self, index: usize) -> Fault {
        let Check { inst, hazard } =
            self.shader.interface.checks[self.context.failed_check as usize];
        let fault = match hazard {
            Hazard::Bounds(bytes) => self.regions.explain(&self.context, bytes),
            Hazard::OwnBounds => undefined("the address is beyond the invocation's variables"),
            Hazard::Misaligned => undefined("the address is not aligned"),
            Hazard::Division => undefined("the divisor is zero, or the quotient overflows"),
            Hazard::Unreachable => undefined("it is reached"),
            Hazard::OutOfFuel => out_of_fuel(),
        };
        self.locate(fault, inst, index)
    }

    fn locate(&self, fault: Fault, inst: Inst, index: usize) -> Fault {
        let (function, [x, y, z]) =
            (self.shader.module.view(self.shader.entry), self.context.group);
        fault.at(function, inst, format_args!("invocation {index} of group {x},{y},{z}"))
    }
}

fn undefined(cause: &str) -> Fault {
    Fault::new(FaultKind::UndefinedBehavior, cause)
}

pub(crate) fn out_of_fuel() -> Fault {
    Fault::new(FaultKind::OutOfFuel, "the fuel has run out")
}
