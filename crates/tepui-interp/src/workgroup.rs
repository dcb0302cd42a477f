//! Workgroups: their fresh memory, and their barriers.

use crate::built_ins::Grid;
use crate::control::{Subgroup, partial_barrier};
use crate::dispatch::Dispatch;
use crate::fault::{Fault, Result};
use crate::fuel::{CLEARED_BYTES_PER_UNIT, Fuel};
use crate::host::Host;
use crate::memory::Memory;
use crate::pointer::{MAX_BYTES, PRIVATE};
use crate::shader::{InitialValue, Shader};

pub(crate) fn run_all(
    shader: &Shader<'_>,
    dispatch: &mut Dispatch,
    host: &mut dyn Host,
) -> Result<()> {
    let Dispatch { groups, fuel, ref push_constants, ref mut buffers, .. } = *dispatch;
    if shader.private_size > MAX_BYTES / shader.invocations() {
        return Err(Fault::unsupported("the private variables take too much memory"));
    }
    let mut memory = Memory {
        private: vec![Vec::new(); shader.invocations() as usize],
        shared: Vec::new(),
        push_constants,
        buffers: buffers.iter_mut().map(|(&binding, bytes)| (binding, &mut bytes[..])).collect(),
        fuel: Fuel::new(fuel),
        log: host.wants_accesses().then(Vec::new),
    };
    if groups.contains(&0) {
        return Ok(());
    }
    for z in 0..groups[2] {
        for y in 0..groups[1] {
            for x in 0..groups[0] {
                let (local_size, subgroup_size) = (shader.local_size, shader.subgroup_size);
                let grid = Grid { groups, group: [x, y, z], local_size, subgroup_size };
                reset(shader, &mut memory, grid)?;
                run_one(shader, &mut memory, grid.group, host)?;
            }
        }
    }
    Ok(())
}

fn reset(shader: &Shader<'_>, memory: &mut Memory<'_>, grid: Grid) -> Result<()> {
    let Shader { private_size, shared_size, .. } = *shader;
    let bytes = private_size * shader.invocations() + shared_size;
    memory.fuel.spend((bytes / CLEARED_BYTES_PER_UNIT).into())?;
    let private = memory.private.iter_mut().map(|bytes| (bytes, private_size));
    for (bytes, size) in private.chain([(&mut memory.shared, shared_size)]) {
        bytes.clear();
        bytes.resize(size as usize, None);
    }
    // An initial value is not an access that the shader makes.
    let log = memory.log.take();
    for (pointer, ty, initial) in &shader.initial_values {
        for invocation in 0..if pointer.allocation == PRIVATE { shader.invocations() } else { 1 } {
            let value = match initial {
                InitialValue::Constant(value) => Some(value.clone()),
                InitialValue::BuiltIn(which) => grid.built_in(*which, invocation),
            };
            if let Some(value) = value {
                memory.store(shader, invocation, *pointer, *ty, &value)?;
            }
        }
    }
    memory.log = log;
    Ok(())
}

fn run_one<'a>(
    shader: &'a Shader<'a>,
    memory: &mut Memory<'a>,
    group: [u32; 3],
    host: &mut dyn Host,
) -> Result<()> {
    let firsts = (0..shader.invocations()).step_by(shader.subgroup_size as usize);
    let subgroups = firsts.map(|first| Subgroup::new(shader, group, first, &mut memory.fuel));
    let mut subgroups: Vec<Subgroup<'a>> = subgroups.collect::<Result<_>>()?;
    let mut resumes = false;
    loop {
        for subgroup in &mut subgroups {
            subgroup.run(memory, host, resumes).map_err(|fault| subgroup.locate(fault))?;
        }
        let Some(stopped) =
            subgroups.iter().find(|subgroup| subgroup.call_stack().next().is_some())
        else {
            return Ok(());
        };
        if subgroups.iter().any(|other| other.call_stack().ne(stopped.call_stack())) {
            return Err(stopped.locate(partial_barrier()));
        }
        resumes = true;
    }
}
