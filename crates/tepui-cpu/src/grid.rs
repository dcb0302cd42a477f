//! Deals the workgroups of a dispatch out to threads.

use std::num::NonZero;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64};
use std::{panic, thread};

use tepui::interp::{Dispatch, Fault};

use crate::compiled::Compiled;
use crate::regions::Memory;
use crate::workgroup::{Worker, out_of_fuel};

/// How many batches there are for each thread: enough to even out the work, and few enough that
/// threads seldom touch what they share.
const BATCHES: u64 = 64;

/// How many invocations or trips of a loop a unit of the dispatch's fuel pays for. Native code is
/// that much quicker than the interpreter, and the default fuel serves both.
const TRIPS_PER_FUEL: u64 = 10;

/// The work that is left.
struct Queue {
    count: u64,
    batch: u64,
    next: AtomicU64,
    fuel: AtomicI64,
    has_failed: AtomicBool,
}

pub(crate) fn run(
    shader: &Compiled,
    threads: Option<NonZero<usize>>,
    dispatch: &mut Dispatch,
) -> Result<(), Fault> {
    let fuel = dispatch.fuel.saturating_mul(TRIPS_PER_FUEL);
    let (groups, fuel) = (dispatch.groups, fuel.try_into().unwrap_or(i64::MAX));
    let count = i64::try_from(groups.map(i128::from).iter().product::<i128>());
    let count = count.map_err(|_| out_of_fuel())?.cast_unsigned();
    let threads = match count {
        0 | 1 => 1,
        _ => threads.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZero::get),
    };
    let threads = count.clamp(1, threads as u64);
    let queue = Queue {
        count,
        batch: (count / threads / BATCHES).max(1),
        next: 0.into(),
        fuel: fuel.into(),
        has_failed: false.into(),
    };
    let memory = Memory::new(&shader.interface.regions, dispatch)?;
    let work = || queue.drain(Worker::new(shader, &memory, groups));
    let first_fault = thread::scope(|scope| {
        // If the system gives fewer threads, those that there are do all the work.
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
        let others: Vec<_> = (1..threads).map_while(spawn).collect();
        let own = work();
        let others = others.into_iter().map(|other| other.join());
        let others = others.map(|result| result.unwrap_or_else(|p| panic::resume_unwind(p)));
        others.chain([own]).filter_map(Result::err).min_by_key(|&(group, _)| group)
    });
    match first_fault {
        Some((_, fault)) => Err(fault),
        None if queue.fuel.into_inner() < 0 => Err(out_of_fuel()),
        None => Ok(()),
    }
}

impl Queue {
    /// Batches are taken in order and then finished, so the earliest group that faults always runs.
    fn drain(&self, mut worker: Worker<'_>) -> Result<(), (u64, Fault)> {
        while !self.has_failed.load(Relaxed) {
            let first = self.next.fetch_add(self.batch, Relaxed);
            if first >= self.count {
                break;
            }
            let fuel = self.fuel.load(Relaxed).max(0);
            worker.context.fuel = fuel;
            (first..self.count.min(first + self.batch))
                .try_for_each(|group| worker.run(group).map_err(|fault| (group, fault)))
                .inspect_err(|_| self.has_failed.store(true, Relaxed))?;
            self.fuel.fetch_sub(fuel - worker.context.fuel, Relaxed);
        }
        Ok(())
    }
}
