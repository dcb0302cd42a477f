//! Runs Loom's programs on the interpreter's dispatches. It borrows the interpreter's rasterizer
//! and filters as its fixed functions, and nothing of how that runs a shader.

mod memory;
mod texture;
mod wave;

use tepui::interp::{Dispatch, Invocation};
use tepui::ir::spv::{BuiltIn, ExecutionModel};

use crate::machine::Program;
use memory::Memory;
use wave::Wave;

/// A wave has as many lanes as a subgroup of `dispatch`, which is at most 32.
pub(crate) fn run(program: &Program, stage: ExecutionModel, dispatch: &mut Dispatch) {
    let (draw, width) = (dispatch.draw.clone(), dispatch.subgroup_size as usize);
    let (invocations, count): (Vec<Invocation<'_>>, _) = match stage {
        ExecutionModel::Vertex => (draw.vertex_invocations().collect(), draw.vertices.len()),
        ExecutionModel::Fragment => {
            (draw.fragment_invocations().collect(), (draw.size[0] * draw.size[1]) as usize)
        }
        _ => return run_grid(program, dispatch),
    };
    dispatch.draw.outputs = vec![None; count];
    for batch in invocations.chunks(width) {
        let mut wave = Wave::new(program, width, batch.len(), batch, &|_, _, _| None);
        wave.run(&mut Memory::new(program, dispatch));
        for (invocation, outputs) in batch.iter().zip(wave.into_outputs()) {
            if outputs.is_some() {
                dispatch.draw.outputs[invocation.index()] = outputs;
            }
        }
    }
}

fn run_grid(program: &Program, dispatch: &mut Dispatch) {
    let (size, groups, width) =
        (program.workgroup.unwrap(), dispatch.groups, dispatch.subgroup_size);
    let split = |index: u32, [x, y, _]: [u32; 3]| [index % x, index / x % y, index / x / y];
    let count: u32 = size.iter().product();
    for group in (0..groups.iter().product()).map(|index| split(index, groups)) {
        let built_ins = |first: u32| {
            move |which, word: usize, lane: u32| {
                let local = split(first + lane, size);
                Some(match which {
                    BuiltIn::NumWorkgroups => groups[word],
                    BuiltIn::WorkgroupId => group[word],
                    BuiltIn::LocalInvocationId => local[word],
                    BuiltIn::GlobalInvocationId => group[word] * size[word] + local[word],
                    BuiltIn::LocalInvocationIndex => first + lane,
                    BuiltIn::SubgroupId => first / width,
                    BuiltIn::NumSubgroups => count.div_ceil(width),
                    _ => return None,
                })
            }
        };
        let all: Vec<_> =
            (0..count).step_by(width as usize).map(|first| (first, built_ins(first))).collect();
        let mut waves: Vec<Wave<'_>> = (all.iter())
            .map(|(first, built_ins)| {
                Wave::new(
                    program,
                    width as usize,
                    width.min(count - first) as usize,
                    &[],
                    built_ins,
                )
            })
            .collect();
        let mut memory = Memory::new(program, dispatch);
        while !waves.is_empty() {
            waves.retain_mut(|wave| wave.run(&mut memory));
        }
    }
}
