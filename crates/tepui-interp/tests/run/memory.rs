//! Layouts, addresses and atomics.

use tepui_interp::Binding;
use tepui_testing::bytes;

use crate::{OUT, dispatch, gives, glsl, run};

#[test]
fn buffers_are_laid_out_as_decorated() {
    let module = glsl(
        "struct Item { float x; vec3 v; };
        layout(binding = 1, std140) uniform In {
            float list[2]; layout(row_major) mat2x3 rows; mat2 columns; Item item;
        };
        void main() {
            o[0] = uint(list[1]); o[1] = uint(rows[1][2]); o[2] = uint(columns[1].x);
            mat2x3 whole = rows; vec3 column = rows[1]; Item copy = item;
            o[3] = uint(whole[0].y); o[4] = uint(column.y); o[5] = uint(copy.v.z);
            o[6] = o.length();
        }",
    );
    let mut dispatch = dispatch(7);
    let positions: Vec<u32> = (0..36u8).map(|word| f32::from(word).to_bits()).collect();
    dispatch.buffers.insert(Binding::new(0, 1), bytes(&positions));
    assert_eq!(run(&module, dispatch).unwrap(), [4, 17, 24, 12, 13, 34, 7]);
}

#[test]
fn views_of_one_binding_share_its_bytes() {
    gives(
        "layout(binding = 0) buffer Bytes { uint8_t bytes[]; };
        layout(binding = 0) buffer Wide { uint64_t wide[]; };
        void main() { bytes[1] = uint8_t(0x12); wide[1] = wide[0] << 24; }",
        &[0x1200, 0, 0, 0x12],
    );
}

#[test]
fn an_array_of_buffers_has_one_for_each_element() {
    let module = glsl(
        "layout(binding = 1) buffer In { uint x; } all[3];
        void main() { o[0] = all[2].x - all[1].x; }",
    );
    let mut dispatch = dispatch(1);
    dispatch.buffers.insert(Binding::new(0, 1).with_element(1), bytes(&[1]));
    dispatch.buffers.insert(Binding::new(0, 2), bytes(&[100]));
    assert!(run(&module, dispatch.clone()).is_err());
    dispatch.buffers.insert(Binding::new(0, 1).with_element(2), bytes(&[8]));
    assert_eq!(run(&module, dispatch).unwrap(), [7]);
}

#[test]
fn device_addresses_lead_to_buffers() {
    let module = glsl(
        "layout(buffer_reference) buffer Node;
        layout(buffer_reference, std430) buffer Node { Node next; uint value; };
        layout(push_constant) uniform Push { Node head; };
        void main() {
            for (Node at = head; uint64_t(at) != 0; at = at.next) o[0] = o[0] * 10 + at.value;
            o[1] = (head + 1).value;
        }",
    );
    let (mut dispatch, list) = (dispatch(2), Binding::new(9, 9));
    dispatch.buffers.insert(list, Vec::new());
    let head = dispatch.address(list).unwrap();
    dispatch.buffers.insert(list, [head + 16, 4, 0, 2].map(u64::to_le_bytes).concat());
    dispatch.push_constants = head.to_le_bytes().into();
    assert_eq!(run(&module, dispatch.clone()).unwrap(), [42, 2]);

    dispatch.push_constants = 16u64.to_le_bytes().into();
    assert_ne!(dispatch.address(OUT), Some(16));
    let fault = run(&module, dispatch).unwrap_err().to_string();
    assert!(fault.contains("no buffer has the address 0x18"), "{fault}");
}

#[test]
fn atomics_give_the_old_value() {
    gives(
        "layout(local_size_x = 6) in;
        void main() {
            atomicAdd(o[0], id);
            atomicMax(o[1], id * 2);
            if (atomicCompSwap(o[2], 0, 7) == 0) atomicAdd(o[3], 1);
        }",
        &[15, 10, 7, 1],
    );
}

#[test]
fn modf_and_frexp_write_through_their_pointers() {
    let source = include_str!("../double.tir")
        .replace("  %id:", "%w: ptr<Function, f32> = Variable Function\n%e: ptr<Function, i32> = Variable Function\n%id:")
        .replace(
            "%new: u32 = IAdd %old, %old",
            "%fraction: f32 = Modf 40.5f32, %w
             %whole: f32 = Load %w
             %mantissa: f32 = Frexp %whole, %e
             %exponent: i32 = Load %e
             %new: u32 = Bitcast %exponent",
        );
    assert_eq!(run(&tepui_ir::text::parse(&source).unwrap(), dispatch(1)).unwrap(), [6]);
}
