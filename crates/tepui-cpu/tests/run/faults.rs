//! Shaders that go wrong, and the process goes on.

use tepui::Level;
use tepui::interp::FaultKind::{self, BadDispatch, OutOfFuel, UndefinedBehavior, Unsupported};
use tepui::interp::{Binding, Fault};
use tepui::ir::text::parse;

use crate::{OUT, compile, dispatch, glsl, run};

#[track_caller]
fn is_fault<T: std::fmt::Debug>(result: Result<T, Fault>, kind: FaultKind, cause: &str) {
    let fault = result.unwrap_err();
    assert!(fault.kind() == kind && fault.to_string().contains(cause), "{fault:?}");
}

/// Runs `source` with four zeros in `o`, and one in the push constants.
#[track_caller]
fn faults(source: &str, kind: FaultKind, cause: &str) {
    let mut dispatch = dispatch(4);
    (dispatch.push_constants, dispatch.fuel) = (vec![0; 4], 10_000);
    is_fault(run(&glsl(source), dispatch, Level::Speed), kind, cause);
}

#[test]
fn every_kind_of_memory_has_bounds() {
    for (declaration, body, cause) in [
        ("", "o[4] = 1;", "bytes 16..20 are not among the 16 of buffer 0:0"),
        ("", "o[1] = o[o[0] - 1];", "bytes 4294967292..4294967296 are not among"),
        ("", "atomicAdd(o[o[0] + 4], 1);", "bytes 16..20"),
        ("layout(push_constant) uniform P { uint x[2]; };", "o[0] = x[1];", "4 of the push"),
        ("shared uint s[9];", "s[o[0] + 9] = 1; o[0] = s[o[1]];", "36 of shared memory"),
        ("shared uint s[9];", "for (int i = 8; i < 10; i++) atomicAdd(s[i], 1);", "bytes 36..40"),
        ("const uint T[9] = {1, 2, 3, 4, 5, 6, 7, 8, 9};", "o[0] = T[o[0] + 9];", "tables"),
        ("", "uint a[9]; a[o[0] + 9] = 1; o[0] = a[o[1]];", "the invocation's variables"),
        ("", "o[0] = gl_WorkGroupID[o[0] + 3];", "the invocation's variables"),
        ("layout(binding = 0) buffer B { uint x; } b[2];", "b[o[0] - 1].x = 1;", "to no buffer"),
    ] {
        faults(&format!("{declaration} void main() {{ {body} }}"), UndefinedBehavior, cause);
    }
}

#[test]
fn a_device_address_leads_only_into_buffers() {
    let module = glsl(
        "layout(buffer_reference, buffer_reference_align = 4) buffer Word { uint value; };
        layout(push_constant) uniform Push { Word word; };
        void main() { atomicAdd(word.value, 1); }",
    );
    let mut dispatch = dispatch(2);
    let shader = compile(&module, &dispatch, Level::Speed).unwrap();
    let (start, host) = (dispatch.address(OUT).unwrap(), dispatch.buffers[&OUT].as_ptr().addr());
    for (address, cause) in [
        (0, "no buffer"),
        (start - 4, "no buffer"),
        (start + (1 << 32), "no buffer"),
        (u64::MAX, "no buffer"),
        (host as u64, "no buffer"),
        (start + 5, "bytes 5..9 are not among the 8"),
        (start + 2, "not aligned"),
    ] {
        dispatch.push_constants = address.to_le_bytes().into();
        is_fault(shader.run(&mut dispatch), UndefinedBehavior, cause);
        assert_eq!(dispatch.buffers[&OUT], [0; 8]);
    }
}

#[test]
fn a_table_cannot_be_written_under_another_class() {
    let source = "tir 1
        op tepui.offset(address, speculatable)
        @table: ptr<Private, [u32; 1]> = Variable Private, null<[u32; 1]> #[NonWritable]
        entry GLCompute \"main\" @main
        fn @main() #[mode LocalSize(1, 1, 1)] {
          %p: ptr<StorageBuffer, u32> = tepui.offset @table, 0u32
          %old: u32 = AtomicIIncrement %p, 1u32, 0u32
        }";
    let result = run(&parse(source).unwrap(), dispatch(1), Level::None);
    is_fault(result, Unsupported, "tepui.offset");
}

#[test]
fn the_earliest_group_at_fault_is_named() {
    let module = glsl(
        "layout(local_size_x = 8) in;
        void main() { atomicAdd(o[0], 7 / (gl_WorkGroupID.x < 700 ? 1 : 6 - id)); }",
    );
    let mut dispatch = dispatch(1);
    dispatch.groups[0] = 2000;
    let cause = "the divisor is zero, or the quotient overflows (invocation 6 of group 700,0,0)";
    is_fault(run(&module, dispatch, Level::Speed), UndefinedBehavior, cause);
}

#[test]
fn a_barrier_needs_the_whole_workgroup() {
    for body in ["if (id != 1) barrier();", "if (id < 4) return; barrier();"] {
        let source = format!("layout(local_size_x = 8) in; void main() {{ {body} o[0] = 1; }}");
        faults(&source, UndefinedBehavior, "only part of the workgroup");
    }
}

#[test]
fn endless_work_ends() {
    faults("void main() { while (o[0] == 0) o[1]++; }", OutOfFuel, "fuel");
    faults("void main() { while (o[0] == 0) barrier(); }", OutOfFuel, "fuel");
    for groups in [[u32::MAX, 1, 1], [u32::MAX; 3]] {
        let mut dispatch = dispatch(1);
        (dispatch.groups, dispatch.fuel) = (groups, 10_000);
        let module = parse(include_str!("../count.tir")).unwrap();
        is_fault(run(&module, dispatch, Level::None), OutOfFuel, "fuel");
    }
}

#[test]
fn memory_and_workgroups_have_limits() {
    let main = "void main() { a[o[0]] = 1; barrier(); o[1] = a[o[2]]; }";
    for declaration in [
        "uint a[1 << 29];",
        "shared uint a[1 << 29];",
        "layout(local_size_x = 1024) in; uint a[1 << 16];",
    ] {
        faults(&format!("{declaration} {main}"), Unsupported, "128 MiB");
    }
    let mut dispatch = dispatch(1);
    dispatch.specialization.insert(0, 0);
    let module = glsl("layout(local_size_x_id = 0) in; void main() { o[0] = 1; }");
    is_fault(run(&module, dispatch, Level::Speed), BadDispatch, "a workgroup needs a size");
}

#[test]
fn what_is_missing_is_named() {
    let unbound = "layout(set = 2, binding = 1) buffer In { uint x[]; };";
    for body in ["o[0] = x[0];", "o[0] = x.length();"] {
        let source = format!("{unbound} void main() {{ {body} }}");
        faults(&source, BadDispatch, "no buffer is bound at 2:1");
    }
    let push = "layout(push_constant) uniform P { uint x, y, z; }; void main() { o[x] = y; }";
    faults(push, BadDispatch, "reads 8 bytes of push constants, and has 4");
    let image = "layout(binding = 1) uniform sampler2D t;";
    let source = format!("{image} void main() {{ o[0] = textureSize(t, 0).x; }}");
    faults(&source, Unsupported, "UniformConstant");
    let clock = "#extension GL_ARB_shader_clock : enable\nvoid main() { o[0] = clock2x32ARB().x; }";
    faults(clock, Unsupported, "ReadClockKHR");
}

#[test]
fn a_run_must_match_what_was_compiled() {
    let module = parse(include_str!("../count.tir")).unwrap();
    let shader = compile(&module, &dispatch(1), Level::None).unwrap();
    let mut others = [(); 4].map(|()| dispatch(1));
    others[0].subgroup_size = 8;
    others[1].specialization.insert(0, 1);
    others[2].entry_point = Some("other".to_owned());
    others[3].buffers = [(Binding::new(0, 1), vec![0; 4])].into();
    for (mut other, cause) in others.into_iter().zip(["size", "special", "`other`", "at 0:0"]) {
        is_fault(shader.run(&mut other), BadDispatch, cause);
    }
}
