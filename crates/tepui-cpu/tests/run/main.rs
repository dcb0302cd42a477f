//! Native code against the interpreter.

mod faults;
mod float_modes;
mod memory;
mod ops;
mod together;

use std::num::NonZero;
use std::process::Command;

use tepui::interp::{self, Binding, Dispatch, Fault};
use tepui::ir::Module;
use tepui::{Level, Options};
use tepui_cpu::Shader;
use tepui_smith::{Choices, Program};

const OUT: Binding = Binding::new(0, 0);

fn glsl(source: &str) -> Module {
    tepui::spirv::read(&tepui_testing::compute(source)).unwrap()
}

/// A dispatch whose output buffer holds `len` zeros.
fn dispatch(len: usize) -> Dispatch {
    let mut dispatch = Dispatch::default();
    dispatch.buffers.insert(OUT, vec![0; 4 * len]);
    dispatch.subgroup_size = 4;
    dispatch
}

/// A shader that takes several threads on any machine.
fn compile(module: &Module, dispatch: &Dispatch, level: Level) -> Result<Shader, Fault> {
    let mut options = Options::default();
    options.level = level;
    Ok(Shader::compile(module.clone(), dispatch, &options)?.with_threads(NonZero::new(3).unwrap()))
}

fn run(module: &Module, mut dispatch: Dispatch, level: Level) -> Result<Dispatch, Fault> {
    compile(module, &dispatch, level)?.run(&mut dispatch)?;
    Ok(dispatch)
}

/// Checks that `module` changes its buffers, and as in the interpreter, optimized or not.
#[track_caller]
fn agrees(module: &Module, dispatch: &Dispatch) {
    let mut expected = dispatch.clone();
    interp::run(module, &mut expected).unwrap();
    assert_ne!(expected, *dispatch);
    for level in [Level::None, Level::Speed] {
        assert_eq!(run(module, dispatch.clone(), level).unwrap(), expected, "{level:?}");
    }
}

/// `TEPUI_SEEDS` asks for more of them.
#[test]
fn generated_programs() {
    let seeds = std::env::var("TEPUI_SEEDS").map_or(30, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        let Program { module, mut dispatch, .. } = Program::generate(&mut Choices::from_seed(seed));
        let native = run(&module, dispatch.clone(), [Level::None, Level::Speed][seed as usize % 2]);
        interp::run(&module, &mut dispatch).unwrap();
        assert_eq!(native, Ok(dispatch), "seed {seed}");
    }
}

#[test]
fn loops_switches_and_calls() {
    let module = glsl(
        "uint first_over(uint limit, inout uint tries) {
            for (uint i = 0;; i++) { tries++; if (i * i > limit) return i; }
        }
        layout(local_size_x = 5) in;
        void main() {
            uint x = id, y = 7, i = 0;
            do {
                switch (int(i + id) - 2) {
                    case -1: x += 100;
                    case 1: x += first_over(x, y); break;
                    case 2: continue;
                    case 6: o[id] = x; return;
                    default: { uint t = x; x = y; y = t; }
                }
                x *= 3;
            } while (++i < 6);
            o[id] = x * 1000 + y;
        }",
    );
    agrees(&module, &dispatch(5));
}

#[test]
fn specialization_decides_values_lengths_and_the_workgroup() {
    let module = glsl(
        "layout(local_size_x_id = 0) in;
        layout(constant_id = 1) const int N = 2;
        layout(constant_id = 2) const bool NEGATE = false;
        shared int s[N * 3];
        void main() {
            for (int i = 0; i < s.length(); i++) s[i] = i;
            o[id] = NEGATE ? -s[N * 3 - 1] : s[N + id];
        }",
    );
    let mut dispatch = dispatch(3);
    agrees(&module, &dispatch);
    dispatch.specialization.extend([(0, 3), (1, 1 << 32 | 5), (2, 2), (77, 1)]);
    agrees(&module, &dispatch);
}

#[test]
fn built_ins_follow_the_grid() {
    let module = glsl(
        "layout(local_size_x = 5, local_size_y = 3, local_size_z = 3) in;
        uint fold(uvec4 v) { return ((v.x * 31 + v.y) * 31 + v.z) * 31 + v.w; }
        void main() {
            uvec3 at = gl_GlobalInvocationID, size = gl_NumWorkGroups * gl_WorkGroupSize;
            o[(at.z * size.y + at.y) * size.x + at.x] = fold(uvec4(
                fold(uvec4(gl_LocalInvocationID, gl_WorkGroupID[id % 3])),
                fold(uvec4(gl_NumSubgroups, gl_SubgroupID, gl_SubgroupInvocationID, gl_SubgroupSize)),
                fold(gl_SubgroupEqMask + 3 * gl_SubgroupLtMask + 5 * gl_SubgroupLeMask),
                fold(gl_SubgroupGtMask + 3 * gl_SubgroupGeMask)));
        }",
    );
    for subgroup_size in [4, 128] {
        let mut dispatch = dispatch(45 * 12);
        (dispatch.groups, dispatch.subgroup_size) = ([2, 3, 2], subgroup_size);
        agrees(&module, &dispatch);
    }
}

#[test]
fn one_shader_serves_several_threads_and_any_grid() {
    let module = tepui::ir::text::parse(include_str!("../count.tir")).unwrap();
    let shader = &compile(&module, &dispatch(1), Level::Speed).unwrap();
    std::thread::scope(|scope| {
        for groups in [0, 1, 2, 10_001] {
            scope.spawn(move || {
                let mut dispatch = dispatch(1);
                dispatch.groups[1] = groups;
                shader.run(&mut dispatch).unwrap();
                assert_eq!(dispatch.buffers[&OUT], (8 * groups).to_le_bytes());
            });
        }
    });
}

#[test]
fn the_library_does_without_the_code_generator() {
    let needs_it = |package| {
        let flags = ["tree", "--locked", "--all-features", "--edges=no-dev", "--package", package];
        let tree = Command::new(env!("CARGO")).args(flags).output().unwrap();
        assert!(tree.status.success(), "{}", String::from_utf8_lossy(&tree.stderr));
        String::from_utf8_lossy(&tree.stdout).contains("cranelift-codegen")
    };
    assert!(needs_it("tepui-cpu") && !needs_it("tepui"));
}
