//! Shaders whose results are worked out by hand.

mod drawing;
mod faults;
mod float_modes;
mod hosts;
mod images;
mod memory;
mod promises;
mod together;
mod traces;

use tepui_interp::{Binding, Dispatch, Fault};
use tepui_ir::Module;

const OUT: Binding = Binding::new(0, 0);

fn glsl(source: &str) -> Module {
    tepui_spirv::read(&tepui_testing::compute(source)).unwrap()
}

/// A shader of four invocations, from its `globals` and `body` in the text form. `%id` is the local
/// index, and `%out` points to the invocation's word of the output.
fn tir(globals: &str, body: &str) -> Module {
    let source = format!(
        "tir 1
        @Words = TypeRuntimeArray u32 #[ArrayStride(4)]
        @Out = TypeStruct @Words #[Block, 0: Offset(0)]
        @o: ptr<StorageBuffer, @Out> = Variable StorageBuffer #[DescriptorSet(0), Binding(0)]
        @index: ptr<Input, u32> = Variable Input #[BuiltIn(LocalInvocationIndex)]
        {globals}
        entry GLCompute \"main\" @main
        fn @main() #[mode LocalSize(4, 1, 1)] {{
          %id: u32 = Load @index
          %out: ptr<StorageBuffer, u32> = AccessChain @o, 0u32, %id
          {body}
          return
        }}"
    );
    tepui_ir::text::parse(&source).unwrap()
}

/// A dispatch whose output buffer holds `len` zeros.
fn dispatch(len: usize) -> Dispatch {
    let mut dispatch = Dispatch::default();
    dispatch.buffers.insert(OUT, vec![0; 4 * len]);
    dispatch.subgroup_size = 4;
    dispatch.fuel = 100_000;
    dispatch
}

fn run(module: &Module, mut dispatch: Dispatch) -> Result<Vec<u32>, Fault> {
    tepui_interp::run(module, &mut dispatch)?;
    Ok(tepui_testing::words(&dispatch.buffers[&OUT]))
}

#[track_caller]
fn gives(source: &str, expected: &[u32]) {
    assert_eq!(run(&glsl(source), dispatch(expected.len())).unwrap(), expected);
}

#[test]
fn loops_switches_and_calls() {
    gives(
        "uint first_over(uint limit, inout uint tries) {
            for (uint i = 0;; i++) { tries++; if (i * i > limit) return i; }
        }
        void main() {
            uint tries = 10;
            o[0] = first_over(20, tries);
            o[1] = tries;
            uint i = 0;
            do {
                switch (i) { case 0: o[2] += 1; case 1: o[2] += 10; break; case 2: continue; }
                o[3]++;
            } while (++i < 4);
        }",
        &[5, 16, 21, 3],
    );
}

#[test]
fn phis_take_their_values_all_at_once() {
    let source = include_str!("../double.tir").replace(
        "%new: u32 = IAdd %old, %old",
        "loop {
           %a: u32 = Phi entry: 1u32, back: %b
           %b: u32 = Phi entry: 2u32, back: %a
           %again: bool = Phi entry: true, back: false
         } continuing { repeat if %again }
         %new: u32 = ISub %a, %b",
    );
    assert_eq!(run(&tepui_ir::text::parse(&source).unwrap(), dispatch(1)).unwrap(), [1]);
}

#[test]
fn specialization_decides_values_lengths_and_the_workgroup() {
    let module = glsl(
        "layout(local_size_x_id = 0) in;
        layout(constant_id = 1) const int N = 2;
        layout(constant_id = 2) const bool NEGATE = false;
        void main() {
            int a[N * 2];
            for (int i = 0; i < a.length(); i++) a[i] = i;
            o[id] = NEGATE ? -a[N * 2 - 1] : a[N * 2 - 1];
        }",
    );
    assert_eq!(run(&module, dispatch(3)).unwrap(), [3, 0, 0]);
    let mut special = dispatch(3);
    special.specialization.extend([(0, 2), (1, 5), (2, 1)]);
    assert_eq!(run(&module, special).unwrap(), [9u32.wrapping_neg(), 9u32.wrapping_neg(), 0]);
}

#[test]
fn a_specialization_op_may_give_a_composite() {
    gives(
        "layout(constant_id = 0) const uint A = 77;
        const uvec2 V = uvec3(A, 2, 3).zx;
        void main() { uvec2 v = V; o[0] = v.x; o[1] = v.y; }",
        &[3, 77],
    );
}

#[test]
fn built_ins_follow_the_grid() {
    let module = glsl(
        "layout(local_size_x = 2, local_size_y = 3) in;
        void main() {
            if (gl_GlobalInvocationID != uvec3(3, 2, 1)) return;
            o[0] = id; o[1] = gl_WorkGroupID.x; o[2] = gl_NumWorkGroups.z; o[3] = gl_NumSubgroups;
            o[4] = gl_SubgroupID; o[5] = gl_SubgroupInvocationID; o[6] = gl_SubgroupGeMask.x;
        }",
    );
    let mut grid = dispatch(7);
    grid.groups = [2, 1, 3];
    assert_eq!(run(&module, grid).unwrap(), [5, 1, 3, 2, 1, 1, 0b1110]);
}
