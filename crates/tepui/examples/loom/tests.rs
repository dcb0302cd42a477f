//! The backend's code, run in the simulator, gives the interpreter's results for the shader as it
//! was read.

use tepui::interp::Dispatch;
use tepui::ir::Module;
use tepui::ir::spv::ExecutionModel;
use tepui::opt::SpecValue;
use tepui_smith::{Choices, Program};

use crate::machine::{Arg, Code, Instr};
use crate::{backend, simulator};

/// Fixes the module at the entry point and the constants that `dispatch` asks for.
fn settle(module: &mut Module, dispatch: &Dispatch) {
    module.entry_points_mut().truncate(1);
    let mut options = tepui::Options::default();
    let values = dispatch.specialization.iter().map(|(&id, &bits)| (id, SpecValue::Bits(bits)));
    options.globals.spec_defaults = values.collect();
    tepui::opt::pass("specialize", &options).unwrap().run(module).unwrap();
}

/// `TEPUI_SEEDS` asks for more of them.
fn check_generated(stage: ExecutionModel) {
    for seed in 0..std::env::var("TEPUI_SEEDS").map_or(30, |seeds| seeds.parse().unwrap()) {
        let Program { mut module, mut dispatch, .. } =
            Program::for_stage(stage, &mut Choices::from_seed(seed));
        let mut expected = dispatch.clone();
        tepui::interp::run(&module, &mut expected).unwrap();
        settle(&mut module, &dispatch);
        let program =
            backend::compile(module).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        simulator::run(&program, stage, &mut dispatch);
        // The sign of a zero is no part of a generated program's result.
        for run in [&mut expected, &mut dispatch] {
            let words =
                run.draw.outputs.iter_mut().flatten().flat_map(|outputs| outputs.values_mut());
            words.filter(|word| **word == 1 << 31).for_each(|word| *word = 0);
        }
        assert_eq!(dispatch.buffers, expected.buffers, "seed {seed}");
        assert_eq!(dispatch.draw.outputs, expected.draw.outputs, "seed {seed}");
        assert!(dispatch.images == expected.images, "seed {seed}");
    }
}

#[test]
fn generated_vertex_shaders() {
    check_generated(ExecutionModel::Vertex);
}

#[test]
fn generated_fragment_shaders() {
    check_generated(ExecutionModel::Fragment);
}

#[test]
fn generated_compute_shaders() {
    check_generated(ExecutionModel::GLCompute);
}

#[test]
fn only_a_divergent_loop_takes_a_mask() {
    let compile = |bound: &str| {
        let source = format!(
            "layout(push_constant) uniform Push {{ uint count; }}; layout(local_size_x = 8) in;
             void main() {{ for (uint i = 0; i < {bound}; i++) atomicAdd(o[id], i); }}"
        );
        backend::compile(tepui::spirv::read(&tepui_testing::compute(&source)).unwrap())
            .unwrap()
            .code
    };
    let counts = |it: &&Instr| matches!(it, Instr(to, Code::Alu(..), args) if args[..] == [to[0], Arg::Imm(1)]);
    let steps_uniformly =
        |code: &[Instr]| matches!(code.iter().find(counts).unwrap().0[..], [Arg::U(_)]);
    let masks = |code: &[Instr]| code.iter().filter(|it| it.1 == Code::Ballot).count();
    let (uniform, divergent) = (compile("count"), compile("id"));
    assert!(steps_uniformly(&uniform), "{uniform:?}");
    // The bounds check takes one in both. The divergent loop's test and its break take two more.
    assert_eq!([masks(&uniform), masks(&divergent)], [1, 3]);
}

#[test]
fn what_loom_lacks_is_named() {
    let words = tepui_testing::compute("void main() { o[0] = uint(sqrt(double(o[1]))); }");
    let error = backend::compile(tepui::spirv::read(&words).unwrap()).err().unwrap().to_string();
    assert!(error.contains("function `main`") && error.contains("loom"), "{error}");
}
