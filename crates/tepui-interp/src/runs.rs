//! A whole run: its workgroups, or the subgroups of a draw, each with fresh memory.

use tepui_ir::spv::ExecutionModel;

use crate::built_ins::Grid;
use crate::control::{Subgroup, partial_barrier};
use crate::dispatch::Dispatch;
use crate::draw::{Draw, Invocation};
use crate::fault::{Fault, Result};
use crate::fuel::{CLEARED_BYTES_PER_UNIT, Fuel};
use crate::host::Host;
use crate::launch::Launch;
use crate::memory::Memory;
use crate::pointer::{MAX_BYTES, PRIVATE};
use crate::shader::Shader;
use crate::textures::Textures;
use crate::varyings::Varyings;

pub(crate) fn run_all(
    shader: &Shader<'_>,
    dispatch: &mut Dispatch,
    host: &mut dyn Host,
) -> Result<()> {
    let Dispatch { groups, fuel, ref push_constants, ref mut buffers, ref mut draw, .. } =
        *dispatch;
    if shader.private_size > MAX_BYTES / shader.invocations() {
        return Err(Fault::unsupported("the private variables take too much memory"));
    }
    let (local_size, subgroup_size) = (shader.local_size, shader.subgroup_size);
    let grid = Grid { groups, group: [0; 3], local_size, subgroup_size };
    let mut memory = Memory {
        private: vec![Vec::new(); shader.invocations() as usize],
        shared: Vec::new(),
        push_constants,
        buffers: buffers.iter_mut().map(|(&binding, bytes)| (binding, &mut bytes[..])).collect(),
        textures: Textures {
            images: dispatch.images.iter_mut().map(|(&binding, image)| (binding, image)).collect(),
            samplers: dispatch.samplers.clone().into_iter().collect(),
        },
        launch: Launch::new(grid, Vec::new()),
        fuel: Fuel::new(fuel),
        log: host.wants_accesses().then(Vec::new),
    };
    let outputs = match shader.entry.model {
        ExecutionModel::Vertex => {
            run_draw(shader, &mut memory, draw.vertex_invocations(), draw.vertices.len(), host)?
        }
        ExecutionModel::Fragment => {
            let pixels = count_pixels(draw, subgroup_size)?;
            run_draw(shader, &mut memory, draw.fragment_invocations(), pixels, host)?
        }
        _ => return run_grid(shader, &mut memory, host),
    };
    draw.outputs = outputs;
    Ok(())
}

fn count_pixels(draw: &Draw, subgroup_size: u32) -> Result<usize> {
    let [width, height] = draw.size.map(u64::from);
    if subgroup_size < 4 {
        return Err(Fault::bad_dispatch("a subgroup of fragments has to hold a quad of 4"));
    } else if width * height > Draw::MAX_PIXELS || width.max(height) > Draw::MAX_PIXELS {
        let cause = format!("a target of {width}x{height} has over {} pixels", Draw::MAX_PIXELS);
        return Err(Fault::unsupported(cause));
    }
    Ok((width * height) as usize)
}

fn run_grid<'a>(
    shader: &'a Shader<'a>,
    memory: &mut Memory<'a>,
    host: &mut dyn Host,
) -> Result<()> {
    let groups = memory.launch.grid.groups;
    if groups.contains(&0) {
        return Ok(());
    }
    for z in 0..groups[2] {
        for y in 0..groups[1] {
            for x in 0..groups[0] {
                memory.launch.grid.group = [x, y, z];
                run_launch(shader, memory, host)?;
            }
        }
    }
    Ok(())
}

/// Gives the `count` outputs of a draw.
fn run_draw<'a>(
    shader: &'a Shader<'a>,
    memory: &mut Memory<'a>,
    mut invocations: impl Iterator<Item = Invocation<'a>>,
    count: usize,
    host: &mut dyn Host,
) -> Result<Vec<Option<Varyings>>> {
    let mut outputs = vec![None; count];
    for number in 0.. {
        let batch: Vec<_> = invocations.by_ref().take(shader.subgroup_size as usize).collect();
        if batch.is_empty() {
            break;
        }
        let grid = Grid {
            group: [number, 0, 0],
            local_size: [batch.len() as u32, 1, 1],
            ..memory.launch.grid
        };
        memory.launch = Launch::new(grid, batch);
        run_launch(shader, memory, host)?;
        for (lane, mut own) in (0..).zip(std::mem::take(&mut memory.launch.outputs)) {
            if !memory.launch.is_helper(lane) {
                for port in &shader.outputs {
                    own.extend(
                        memory
                            .read(lane, port.at, port.scalar)?
                            .map(|bits| (port.slot, bits as u32)),
                    );
                }
                outputs[memory.launch.invocations[lane as usize].index()] = Some(own);
            }
        }
    }
    Ok(outputs)
}

fn reset(shader: &Shader<'_>, memory: &mut Memory<'_>) -> Result<()> {
    let (Shader { private_size, shared_size, .. }, invocations) = (shader, memory.launch.len());
    let bytes = private_size * shader.invocations() + shared_size;
    let ports = (shader.inputs.len() + shader.outputs.len()) as u64 * u64::from(invocations);
    memory.fuel.spend(u64::from(bytes / CLEARED_BYTES_PER_UNIT) + ports)?;
    let private = memory.private.iter_mut().map(|bytes| (bytes, private_size));
    for (bytes, &size) in private.chain([(&mut memory.shared, shared_size)]) {
        bytes.clear();
        bytes.resize(size as usize, None);
    }
    // An initial value is not an access that the shader makes.
    let log = memory.log.take();
    for (pointer, ty, value) in &shader.initial_values {
        for invocation in 0..if pointer.allocation == PRIVATE { invocations } else { 1 } {
            memory.store(shader, invocation, *pointer, *ty, value)?;
        }
    }
    memory.log = log;
    shader
        .inputs
        .iter()
        .try_for_each(|port| (0..invocations).try_for_each(|index| memory.fill(index, port)))
}

fn run_launch<'a>(
    shader: &'a Shader<'a>,
    memory: &mut Memory<'a>,
    host: &mut dyn Host,
) -> Result<()> {
    reset(shader, memory)?;
    let firsts = (0..memory.launch.len()).step_by(shader.subgroup_size as usize);
    let subgroups = firsts.map(|first| Subgroup::new(shader, memory, first));
    let mut subgroups: Vec<Subgroup<'a>> = subgroups.collect::<Result<_>>()?;
    let mut resumes = false;
    loop {
        for subgroup in &mut subgroups {
            subgroup.run(memory, host, resumes).map_err(|fault| subgroup.locate(fault, memory))?;
        }
        let Some(stopped) =
            subgroups.iter().find(|subgroup| subgroup.call_stack().next().is_some())
        else {
            return Ok(());
        };
        if subgroups.iter().any(|other| other.call_stack().ne(stopped.call_stack())) {
            return Err(stopped.locate(partial_barrier(), memory));
        }
        resumes = true;
    }
}
