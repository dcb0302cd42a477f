//! Each kind of memory, and atomics.

use tepui::interp::Binding;
use tepui_testing::bytes;

use crate::{agrees, dispatch, glsl};

#[test]
fn buffers_and_push_constants_are_laid_out_as_decorated() {
    let module = glsl(
        "layout(binding = 1, std140) uniform In { float list[2]; layout(row_major) mat2x3 rows; };
        layout(push_constant) uniform Push { uint one; uint16_t halves[2]; };
        layout(binding = 0) buffer Bytes { uint8_t bytes[]; };
        void main() {
            o[0] = uint(list[one] + (rows * vec2(1, 2))[one]);
            o[1] = o.length();
            for (uint i = 0; i < 4; i++) if (i <= one) o[1] += halves[i];
            bytes[9] = uint8_t(bytes.length());
        }",
    );
    let mut dispatch = dispatch(3);
    let floats: Vec<u32> = (0..20u8).map(|word| f32::from(word).to_bits()).collect();
    dispatch.buffers.insert(Binding::new(0, 1), bytes(&floats));
    dispatch.push_constants = bytes(&[1, 0x0005_0003]);
    agrees(&module, &dispatch);
}

#[test]
fn tables_private_and_local_arrays() {
    let module = glsl(
        "layout(local_size_x = 4) in;
        const uint SQUARES[12] = {0, 1, 4, 9, 16, 25, 36, 49, 64, 81, 100, 121};
        struct Pair { bool is_set; double value; };
        Pair pairs[12];
        void main() {
            uint local[12] = SQUARES;
            local[id] = SQUARES[id + 7];
            for (uint i = 0; i < 12; i++) pairs[i] = Pair(i > id, local[i]);
            o[id] = uint(pairs[id].value) + uint(pairs[3 - id].is_set);
        }",
    );
    agrees(&module, &dispatch(4));
}

#[test]
fn arrays_of_buffers_and_device_addresses() {
    let module = glsl(
        "#extension GL_EXT_buffer_reference_uvec2 : enable
        layout(buffer_reference) buffer Node;
        layout(buffer_reference, std430) buffer Node { Node next; uint value; };
        layout(push_constant) uniform Push { Node head; };
        layout(binding = 1) buffer In { uint x[]; } all[3];
        void main() {
            for (Node at = head; uint64_t(at) != 0; at = at.next) o[0] = o[0] * 10 + at.value++;
            o[1] = all[o[0] % 10].x[1] + all[o[0] % 10].x.length() + Node(uvec2(head)).value;
        }",
    );
    let (mut dispatch, list) = (dispatch(2), Binding::new(9, 9));
    dispatch.buffers.insert(Binding::new(0, 1).with_element(2), bytes(&[7, 8]));
    dispatch.buffers.insert(list, Vec::new());
    let head = dispatch.address(list).unwrap();
    dispatch.buffers.insert(list, [head + 16, 4, 0, 2].map(u64::to_le_bytes).concat());
    dispatch.push_constants = head.to_le_bytes().into();
    agrees(&module, &dispatch);
}

#[test]
fn no_atomic_is_lost_between_threads() {
    let module = glsl(
        "#extension GL_EXT_shader_atomic_int64 : enable
        #extension GL_EXT_shader_atomic_float : enable
        #extension GL_EXT_shader_atomic_float2 : enable
        layout(local_size_x = 4) in;
        layout(binding = 1) buffer Others { int64_t wide; float sum; float most; };
        shared uint total;
        void main() {
            uint n = gl_GlobalInvocationID.x;
            total = 0; barrier(); atomicAdd(total, n); barrier();
            atomicAdd(o[0], total); atomicXor(o[1], n * n); atomicMax(o[2], n);
            if (atomicCompSwap(o[3], 0, 7) == 0) atomicAdd(o[4], 1);
            memoryBarrierBuffer();
            atomicMin(wide, -int64_t(n) << 33); atomicAdd(sum, 0.5); atomicMax(most, float(n));
        }",
    );
    let mut dispatch = dispatch(5);
    dispatch.buffers.insert(Binding::new(0, 1), vec![0; 16]);
    dispatch.groups[0] = 400;
    agrees(&module, &dispatch);
}

#[test]
fn a_pointer_may_be_chosen_at_run_time() {
    let source = include_str!("../count.tir")
        .replace("tir 1", "tir 1\ncapabilities Shader, VariablePointers")
        .replace(
            "entry ",
            "@other: ptr<StorageBuffer, @Counter> = Variable StorageBuffer #[DescriptorSet(0), Binding(1)]\nentry ",
        )
        .replace(
            "  %old:",
            "%spare: ptr<StorageBuffer, u32> = AccessChain @other, 0u32
            %is_first: bool = GroupNonUniformElect 3u32
            %chosen: ptr<StorageBuffer, u32> = Select %is_first, %count, %spare
            ControlBarrier 2u32, 2u32, 0u32
            %0: u32 = AtomicIAdd %chosen, 1u32, 0u32, 100u32
            %old:",
        );
    let mut dispatch = dispatch(1);
    dispatch.buffers.insert(Binding::new(0, 1), vec![0; 4]);
    agrees(&tepui::ir::text::parse(&source).unwrap(), &dispatch);
}
