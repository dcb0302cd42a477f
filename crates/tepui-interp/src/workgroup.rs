//! Workgroups: their fresh memory, their built-in inputs, and their barriers.

use tepui_ir::Scalar;
use tepui_ir::eval::Datum;
use tepui_ir::spv::BuiltIn;

use crate::control::{Subgroup, lonely_barrier};
use crate::fault::{Fault, Result};
use crate::memory::{MAX_BYTES, Memory, OWN};
use crate::shader::{Shader, Start};
use crate::subgroup_ops::{ballot, below};
use crate::{Dispatch, Host};

pub(crate) fn run_all(
    shader: &Shader<'_>,
    dispatch: &mut Dispatch,
    host: &mut dyn Host,
) -> Result<()> {
    let Dispatch { groups, fuel, ref push_constants, ref mut buffers, .. } = *dispatch;
    if shader.sizes[0] > MAX_BYTES / shader.invocations() {
        return Err(Fault::unsupported("the private variables take too much memory"));
    }
    let mut memory = Memory {
        own: vec![Vec::new(); shader.invocations() as usize],
        shared: Vec::new(),
        push_constants,
        buffers: buffers.iter_mut().map(|(&binding, bytes)| (binding, &mut bytes[..])).collect(),
        fuel,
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
    let [own, shared] = shader.sizes;
    memory.spend((own * shader.invocations() + shared) / 256)?;
    let all = memory.own.iter_mut().map(|bytes| (bytes, own)).chain([(&mut memory.shared, shared)]);
    for (bytes, size) in all {
        bytes.clear();
        bytes.resize(size as usize, None);
    }
    for (pointer, ty, start) in &shader.starts {
        for who in 0..if pointer.allocation == OWN { shader.invocations() } else { 1 } {
            let value = match start {
                Start::Constant(value) => Some(value.clone()),
                Start::BuiltIn(which) => grid.built_in(*which, who),
            };
            value.map_or(Ok(()), |value| memory.store(shader, who, *pointer, *ty, &value))?;
        }
    }
    Ok(())
}

fn run_one<'a>(
    shader: &'a Shader<'a>,
    memory: &mut Memory<'a>,
    group: [u32; 3],
    host: &mut dyn Host,
) -> Result<()> {
    let firsts = (0..shader.invocations()).step_by(shader.subgroup_size as usize);
    let subgroups = firsts.map(|first| Subgroup::new(shader, group, first));
    let mut subgroups: Vec<Subgroup<'a>> = subgroups.collect::<Result<_>>()?;
    let mut resumes = false;
    loop {
        for subgroup in &mut subgroups {
            subgroup.run(memory, host, resumes).map_err(|fault| subgroup.locate(fault))?;
        }
        let Some(stopped) = subgroups.iter().find(|subgroup| subgroup.place().next().is_some())
        else {
            return Ok(());
        };
        if subgroups.iter().any(|other| other.place().ne(stopped.place())) {
            return Err(stopped.locate(lonely_barrier()));
        }
        resumes = true;
    }
}

/// Whether the interpreter provides the input `which`.
pub(crate) fn is_known(which: BuiltIn) -> bool {
    let grid = Grid { groups: [1; 3], group: [0; 3], local_size: [1; 3], subgroup_size: 1 };
    grid.built_in(which, 0).is_some()
}

#[derive(Clone, Copy)]
struct Grid {
    groups: [u32; 3],
    group: [u32; 3],
    local_size: [u32; 3],
    subgroup_size: u32,
}

impl Grid {
    /// The value of an input for the invocation with this local index.
    fn built_in(self, which: BuiltIn, index: u32) -> Option<Datum> {
        let Self { groups, group, local_size: size @ [width, height, depth], subgroup_size } = self;
        let local = [index % width, index / width % height, index / width / height];
        let global = [0, 1, 2].map(|at| group[at].wrapping_mul(size[at]).wrapping_add(local[at]));
        let lane = index % subgroup_size;
        let words: &[u32] = match which {
            BuiltIn::NumWorkgroups => &groups,
            BuiltIn::WorkgroupId => &group,
            BuiltIn::WorkgroupSize => &size,
            BuiltIn::LocalInvocationId => &local,
            BuiltIn::GlobalInvocationId => &global,
            BuiltIn::LocalInvocationIndex => &[index],
            BuiltIn::SubgroupSize => &[subgroup_size],
            BuiltIn::SubgroupId => &[index / subgroup_size],
            BuiltIn::NumSubgroups => &[(width * height * depth).div_ceil(subgroup_size)],
            BuiltIn::SubgroupLocalInvocationId => &[lane],
            BuiltIn::DeviceIndex => &[0],
            BuiltIn::SubgroupEqMask => return Some(ballot(1 << lane)),
            BuiltIn::SubgroupLtMask => return Some(ballot(below(lane))),
            BuiltIn::SubgroupLeMask => return Some(ballot(below(lane + 1))),
            BuiltIn::SubgroupGtMask => {
                return Some(ballot(below(subgroup_size) & !below(lane + 1)));
            }
            BuiltIn::SubgroupGeMask => return Some(ballot(below(subgroup_size) & !below(lane))),
            _ => return None,
        };
        Datum::from_components(Scalar::U32, words.iter().map(|&word| Some(word.into())))
    }
}
