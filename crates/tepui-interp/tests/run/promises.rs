//! What a shader promises, and the interpreter holds it to.

use tepui_interp::{Binding, FaultKind};
use tepui_ir::Module;

use crate::{dispatch, glsl, run, tir};

/// Runs with push constants and an array of two buffers, and gives the undefined behaviour.
fn broken_promise(module: &Module) -> Option<String> {
    let mut dispatch = dispatch(4);
    dispatch.push_constants = vec![0; 32];
    dispatch.buffers.extend([0, 1].map(|at| (Binding::new(0, 1).with_element(at), vec![0; 8])));
    let fault = run(module, dispatch).err()?;
    assert_eq!(fault.kind(), FaultKind::UndefinedBehavior, "{fault}");
    Some(fault.to_string())
}

#[track_caller]
fn breaks(module: &Module, cause: &str) {
    let message = broken_promise(module).expect("the run ends well");
    assert!(message.contains(cause), "{message}");
}

#[track_caller]
fn keeps(module: &Module) {
    assert_eq!(broken_promise(module), None);
}

#[test]
fn wrapping_under_a_flag_is_undefined_though_nothing_uses_the_result() {
    for (inst, wraps_signed, wraps_unsigned) in [
        ("u32 = IAdd 2147483646u32, 1u32", false, false),
        ("u32 = IAdd 2147483647u32, 1u32", true, false),
        ("i32 = IAdd -1i32, 1i32", false, true),
        ("u32 = ISub 6u32, 7u32", false, true),
        ("i32 = ISub -2147483648i32, 1i32", true, false),
        ("u8 = IMul 16u8, 8u8", true, false),
        ("i64 = IMul -1i64, -1i64", false, true),
        ("u32 = ShiftLeftLogical 1u32, 31u32", true, false),
        ("i32 = ShiftLeftLogical -1i32, 31u32", false, true),
        ("u32 = ShiftLeftLogical 1u32, 32u32", false, false),
        ("i16 = SNegate -32768i16", true, true),
    ] {
        for (flag, wraps) in [("NoSignedWrap", wraps_signed), ("NoUnsignedWrap", wraps_unsigned)] {
            let message = broken_promise(&tir("", &format!("%x: {inst} #[{flag}]")));
            assert_eq!(
                message.is_some_and(|message| message.contains(flag)),
                wraps,
                "{inst} {flag}"
            );
        }
        keeps(&tir("", &format!("%x: {inst}")));
    }
    let vectors = "%a: vec2<u32> = CompositeConstruct 5u32, 2u32
        %b: vec2<u32> = CompositeConstruct 1u32, %id
        %c: vec2<u32> = ISub %a, %b #[NoUnsignedWrap]";
    breaks(&tir("", vectors), "(5, 2) and (1, 3) (invocation 3");
}

#[test]
fn a_uniform_value_is_the_same_for_those_who_compute_it_together() {
    for decoration in ["Uniform", "UniformId(3u32)", "UniformId(2u32)"] {
        let half = format!("%half: u32 = UDiv %id, 2u32 #[{decoration}]");
        breaks(&tir("", &half), "decorated Uniform differs between invocations (invocation 2");
        keeps(&tir("", &format!("%low: bool = ULessThan %id, 2u32\nif %low {{ {half} }}")));
    }
    keeps(&tir("", "%own: u32 = CopyObject %id #[UniformId(4u32)]"));
}

fn four(declarations: &str, body: &str) -> Module {
    glsl(&format!(
        "#extension GL_EXT_nonuniform_qualifier : require
        layout(local_size_x = 4) in; {declarations} void main() {{ {body} }}"
    ))
}

#[test]
fn arrays_of_push_constants_take_uniform_indices() {
    let push = "layout(push_constant) uniform Push { uvec4 rows[2]; };";
    breaks(&four(push, "o[id] = rows[id / 2].x;"), "an array of push constants differs");
    keeps(&four(push, "if (id < 2) o[id] = rows[id / 2].x; else o[id] = rows[id / 2].y;"));
    keeps(&four(push, "o[id] = rows[1][id];"));
}

#[test]
fn different_buffers_of_an_array_are_accessed_through_a_non_uniform_pointer() {
    let all = "layout(binding = 1) buffer One { uint x, y; } all[2];";
    for access in ["o[id] = all[I].x;", "all[I].y = 1;", "atomicAdd(all[I].y, 1);"] {
        breaks(&four(all, &access.replace('I', "id / 2")), "buffers 0:1 and 0:1:1");
        keeps(&four(all, &access.replace('I', "nonuniformEXT(id / 2)")));
        keeps(&four(all, &format!("if (id >= 2) {}", access.replace('I', "id / 2"))));
    }
}

#[test]
fn the_id_of_a_broadcast_is_uniform() {
    breaks(&four("", "o[id] = subgroupBroadcast(id, id / 2);"), "the id of a broadcast differs");
    keeps(&four("", "if (id < 2) o[id] = subgroupBroadcast(id, id / 2);"));
    breaks(&four("", "o[id] = subgroupQuadBroadcast(id, id / 2);"), "within a quad differs");
    breaks(&four("", "o[id] = uint(subgroupInverseBallot(uvec4(id)));"), "the ballot differs");
    keeps(&four("", "o[id] = subgroupShuffle(id, id / 2);"));
}

#[test]
fn an_index_is_in_bounds_though_nothing_is_accessed() {
    let globals = "@array: ptr<Private, [u32; 3]> = Variable Private
        @vector: ptr<Private, vec3<u32>> = Variable Private";
    for variable in ["@array", "@vector"] {
        let chain = format!("%p: ptr<Private, u32> = AccessChain {variable}, %id");
        breaks(&tir(globals, &chain), "index 3 is out of bounds: the length is 3");
        keeps(&tir(globals, &format!("%fits: bool = ULessThan %id, 3u32\nif %fits {{ {chain} }}")));
    }
    for (index, cause) in [("4u32", "beyond the 16 bytes"), ("-1i32", "index -1 is out of bounds")]
    {
        let chain = format!("%p: ptr<StorageBuffer, u32> = AccessChain @o, 0u32, {index}");
        breaks(&tir("", &chain), cause);
    }
}
