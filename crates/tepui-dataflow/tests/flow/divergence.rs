//! What is called uniform, and what is not. `tepui-smith` holds the answers to the interpreter.

use tepui_dataflow::Divergence;
use tepui_pass::Analyses;

use crate::parse;

/// Checks that the values of `body` whose names start with `u` are uniform, and those with `d`
/// divergent, and returns whether each loop's exit is uniform.
fn check(body: &str) -> Vec<bool> {
    let module = parse(&format!(
        "@Block = TypeStruct u32 #[Block, 0: Offset(0)]
         @push: ptr<PushConstant, @Block> = Variable PushConstant
         @buffer: ptr<StorageBuffer, @Block> = Variable StorageBuffer
         @coherent: ptr<StorageBuffer, @Block> = Variable StorageBuffer #[Coherent]
         @shared: ptr<Workgroup, u32> = Variable Workgroup
         @own: ptr<Private, u32> = Variable Private
         @lane: ptr<Input, u32> = Variable Input #[BuiltIn(LocalInvocationIndex)]
         @subgroup: ptr<Input, u32> = Variable Input #[BuiltIn(SubgroupId)]
         fn @f(%d_param: u32) {{
           %d: u32 = Load @lane
           %u: u32 = Load @subgroup
           %d_test: bool = IEqual %d, 0u32
           %u_test: bool = IEqual %u, 0u32
           {body}
         }}
         fn @callee() -> u32 {{ return 1u32 }}"
    ));
    let function = module.view(module.funcs().next().unwrap());
    let found = Analyses::new().get(Divergence, function);
    let insts = function.blocks().flat_map(|block| function.function().insts(block));
    for inst in insts.chain(function.params().iter().copied()) {
        if let Some(name) = function.globals().name_in(function.annotations(inst), None) {
            assert_eq!(found.is_uniform(inst), name.starts_with('u'), "%{name} in {body}");
        }
    }
    let loops =
        function.constructs().filter(|&c| function.kind(c) == tepui_ir::ConstructKind::Loop);
    loops.map(|construct| found.is_uniform_exit(construct)).collect()
}

#[test]
fn memory_calls_and_subgroup_ops() {
    check(
        "%u_push: @Block = Load @push
         %d_volatile: @Block = Load @push, Volatile
         %u_buffer: @Block = Load @buffer
         %d_coherent: @Block = Load @coherent
         %u_shared: u32 = Load @shared
         %d_own: u32 = Load @own
         %d_call: u32 = FunctionCall @callee
         %u_first: u32 = GroupNonUniformBroadcastFirst 3u32, %d
         %u_sum: u32 = GroupNonUniformIAdd 3u32, Reduce, %d
         %d_scan: u32 = GroupNonUniformIAdd 3u32, InclusiveScan, %u
         %d_cluster: u32 = GroupNonUniformIAdd 3u32, ClusteredReduce, %d, 2u32
         %u_ballot: vec4<u32> = GroupNonUniformBallot 3u32, %d_test
         %u_count: u32 = GroupNonUniformBallotBitCount 3u32, Reduce, %u_ballot
         %d_ballot: vec4<u32> = CompositeConstruct %d, %d, %d, %d
         %d_count: u32 = GroupNonUniformBallotBitCount 3u32, Reduce, %d_ballot
         %d_elect: bool = GroupNonUniformElect 3u32",
    );
}

#[test]
fn phis_follow_the_branch_that_chooses() {
    check(
        "if %d_test {
           if %u_test {}
           %u_inner: u32 = Phi then: 1u32, else: 2u32
         }
         %d_outer: u32 = Phi then: %u_inner, else: 2u32
         if %d_test { return }
         %u_left: u32 = Phi else: %u
         switch %d {
           case 0 { fallthrough }
           default { %d_fallen: u32 = Phi entry: 1u32, fallthrough: 2u32 }
         }
         switch %u {
           case 0 {
             if %d_test { ^early: break }
             fallthrough
           }
           default {
             %u_fallen: u32 = Phi entry: 1u32, fallthrough: 2u32
             ^late:
           }
         }
         %d_broken: u32 = Phi ^early: 1u32, ^late: 2u32",
    );
}

#[test]
fn a_counter_differs_after_a_loop_that_is_left_apart() {
    for (body, continuing, is_uniform) in [
        ("if %u_test { break }", "", true),
        ("if %d_test { break }", "", false),
        ("", "repeat if %u_test", true),
        ("", "repeat if %d_test", false),
        ("if %d_test { return } if %u_test { break }", "", true),
        ("if %d_test { if %u_test { break } }", "", false),
        ("if %u_test { break } if %d_test { continue }", "", true),
        ("if %d_test { continue } if %u_test { break }", "", false),
        ("if %d_test { continue }", "repeat if %u_test", true),
        ("switch %u { default { if %d_test { break } break loop } }", "", false),
        ("switch %u { default { if %d_test { break } } } if %u_test { break }", "", true),
        ("loop { if %d_test { break } } if %u_test { break }", "", true),
    ] {
        let after = if is_uniform { "u" } else { "d" };
        let exits = check(&format!(
            "loop {{
               %u_i: u32 = Phi entry: 0u32, back: %u_next
               {body}
             }} continuing {{
               %u_next: u32 = IAdd %u_i, 1u32
               {continuing}
             }}
             %{after}_after: u32 = IAdd %u_i, 1u32"
        ));
        assert_eq!(exits[0], is_uniform, "{body} {continuing}");
    }
}

#[test]
fn closing_phis_continues_and_values_from_inner_loops() {
    let exits = check(
        "loop {
           loop {
             %u_i: u32 = Phi entry: 0u32, back: %u_next
             if %u_test { break }
             if %d_test { ^skip: continue }
           } continuing {
             %d_way: u32 = Phi ^skip: 1u32, body: 2u32
             %u_next: u32 = IAdd %u_i, 1u32
           }
           %u_between: u32 = IAdd %u_i, 1u32
           if %d_test { ^out: break }
         }
         %d_closed: u32 = Phi ^out: %u_between
         %d_open: u32 = IAdd %u_i, 1u32",
    );
    assert_eq!(exits, [false, true]);
}

#[test]
fn what_a_subgroup_agreed_on_does_not_outlast_a_shader_call() {
    for (call, is_uniform) in [("", true), ("ExecuteCallableKHR 0u32, @payload", false)] {
        let module = parse(&format!(
            "spirv 1.4
             capabilities Shader, RayTracingKHR, GroupNonUniformBallot
             @payload: ptr<CallableDataKHR, u32> = Variable CallableDataKHR
             fn @f(%lane: u32) {{
               %leader: u32 = GroupNonUniformBroadcastFirst 3u32, %lane
               {call}
             }}"
        ));
        let function = module.view(module.funcs().next().unwrap());
        let found = Analyses::new().get(Divergence, function);
        assert_eq!(found.is_uniform(function.first(function.entry())), is_uniform, "{call}");
    }
}
