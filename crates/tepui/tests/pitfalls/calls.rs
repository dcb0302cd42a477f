//! Inlining.

use tepui::ir::spv::{ExecutionMode, ExecutionModel};
use tepui::ir::{Annotation, AnnotationKind, Exit, Module};
use tepui_testing::compile;

use crate::{buffers, checked, compute, optimized, run};

/// A fragment shader without inputs or outputs as a compute shader, in which to discard is to
/// return. That is the same only in the entry point, so every call must have been inlined.
fn as_compute(shader: &[u32]) -> Module {
    let mut module = tepui::spirv::read(shader).unwrap();
    let entry = &mut module.entry_points_mut()[0];
    entry.model = ExecutionModel::GLCompute;
    let func = entry.func;
    let mut main = module.edit(func);
    let discards = |&block: &_| main.exit(block) == Exit::Terminate;
    for block in main.blocks().filter(discards).collect::<Vec<_>>() {
        main.set_exit(block, Exit::Return, None, |_| None);
    }
    let size = Annotation::new(AnnotationKind::Mode(ExecutionMode::LocalSize), &[1, 1, 1]);
    let global = main.global();
    module.globals_mut().annotate(global, size);
    module
}

#[test]
fn a_loop_step_may_call_a_function_that_discards() {
    let source = "#version 450
        layout(binding = 0) buffer Io { uint io[32]; };
        uint follow(uint node) {
            uint link = io[node];
            if (link % 7u == 3u) discard;
            return node + 1u + link % 3u;
        }
        void main() {
            uint seen = 0u;
            for (uint node = 0u; node < 10u; node = follow(node)) io[16] = seen |= 1u << node;
            io[17] = ~seen;
        }";
    // Says whether the fragment survives.
    let model = |io: &mut [u32]| {
        let (mut seen, mut node) = (0, 0);
        while node < 10 {
            seen |= 1 << node;
            io[16] = seen;
            if io[node] % 7 == 3 {
                return false;
            }
            node += 1 + io[node] as usize % 3;
        }
        io[17] = !seen;
        true
    };
    for output in optimized(&compile("in.frag", source, &[])) {
        output.assert_count("OpFunctionCall", 0);
        let (module, mut fates) = (as_compute(&output.words), Vec::new());
        for io in buffers() {
            let mut expected = io.clone();
            fates.push(model(&mut expected));
            assert_eq!(run(&module, &io, &[]), expected, "from {io:?}");
        }
        assert!(fates.contains(&true) && fates.contains(&false));
    }
}

#[test]
fn a_callee_in_both_arms_at_every_level_does_not_explode() {
    const LEVELS: u32 = 12;
    let level = |at: u32| {
        let below = at - 1;
        format!(
            "uint walk{at}(uint key) {{
                if (io[{at}] % 2u == 0u) key = walk{below}(key * 3u) + {at}u;
                else key = walk{below}(~key) ^ {at}u;
                return key;
            }}"
        )
    };
    let levels: String = (1..=LEVELS).map(level).collect();
    let source = format!(
        "uint walk0(uint key) {{ return io[key % 16u] - key; }}
        {levels}
        void main() {{ io[31] = walk{LEVELS}(io[0]); }}"
    );
    fn walk(io: &[u32], at: u32, key: u32) -> u32 {
        match (at, io[at as usize] % 2) {
            (0, _) => io[key as usize % 16].wrapping_sub(key),
            (_, 0) => walk(io, at - 1, key.wrapping_mul(3)).wrapping_add(at),
            _ => walk(io, at - 1, !key) ^ at,
        }
    }
    let input = compute(1, &source);
    for output in checked(&input, |io| io[31] = walk(io, LEVELS, io[0])) {
        let (before, after) = (input.len(), output.words.len());
        assert!(after <= 2 * before, "{before} words became {after}");
    }
}

#[test]
fn a_record_that_names_its_own_function_is_no_recursion() {
    let declarations = "OpExtension \"SPV_KHR_non_semantic_info\"
        %notes = OpExtInstImport \"NonSemantic.Notes\"";
    let body = "%note = OpExtInst %void %notes 1 %main\nOpStore %io0 %u3";
    let shader = crate::assembled(4, crate::Sections { declarations, ..crate::PLAIN }, body);
    optimized(&shader).iter().for_each(|output| output.assert_count("OpExtInst", 1));
}
