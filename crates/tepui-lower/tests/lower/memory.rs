//! Shaders that use memory in every way give the same bytes by byte offsets.

use tepui_interp::{Binding, Dispatch};
use tepui_ir::Module;
use tepui_lower::{AccessWidths, OutOfBounds};
use tepui_lower::{Footprint, Space, Target, lower, passes};
use tepui_opt::SpecValue;

use crate::{compile, parse, run};

const PRELUDE: &str = "#version 460
    #extension GL_EXT_buffer_reference2 : require
    #extension GL_EXT_scalar_block_layout : require
    #extension GL_EXT_shader_explicit_arithmetic_types : require
    #extension GL_EXT_nonuniform_qualifier : require
    #extension GL_EXT_null_initializer : require
    layout(local_size_x = 2) in;
    layout(binding = 0) buffer Out { float results[]; };
    #define ID gl_LocalInvocationIndex\n";

/// Buffers of whole numbers as floats, none twice.
fn dispatch() -> Dispatch {
    let mut dispatch = Dispatch::default();
    let floats =
        |from: u16, count| (from..from + count).flat_map(|n| f32::from(n).to_le_bytes()).collect();
    dispatch.buffers.insert(Binding::new(0, 0), floats(0, 8));
    dispatch.buffers.insert(Binding::new(0, 1), floats(100, 200));
    dispatch.buffers.insert(Binding::new(0, 1).with_element(1), floats(400, 100));
    dispatch.buffers.insert(Binding::new(0, 2), floats(600, 200));
    dispatch.push_constants = floats(900, 32);
    dispatch
}

/// Checks `module` with its memory lowered alone and for several targets, and gives the former.
fn keeps_results(module: &Module, dispatch: &Dispatch) -> Module {
    let expected = run(module, dispatch);
    assert_ne!(expected[0].1, dispatch.buffers[&Binding::new(0, 0)]);
    let values = dispatch.specialization.iter().map(|(&id, &bits)| (id, SpecValue::Bits(bits)));
    let bytes = Target::vec4().byte_offsets(Space::ALL);
    let pairs = bytes.clone().named("pairs").access_widths(Space::ALL, AccessWidths::up_to(8));
    let checked = Target::gpu().named("checked").bounds_checks(OutOfBounds::GivesZero);
    for target in [Target::scalar(), Target::vec4(), bytes, pairs, Target::gpu(), checked] {
        let mut lowered = module.clone();
        let target = target.tuned(|options| {
            options.globals.spec_values = values.clone().collect();
            options.values.strict_float = true;
        });
        lower(&mut lowered, &target).unwrap();
        assert_eq!(run(&lowered, dispatch), expected, "{}", target.name());
    }
    let (mut lowered, target) = (module.clone(), Target::new("bytes").byte_offsets(Space::ALL));
    assert!(target.check(&lowered).is_err());
    passes::byte_offsets(Space::ALL).run(&mut lowered).unwrap();
    target.check(&lowered).unwrap();
    assert_eq!(run(&lowered, dispatch), expected);
    assert!(!passes::byte_offsets(Space::ALL).run(&mut lowered).unwrap().changed);
    lowered
}

fn shader(source: &str) -> Module {
    compile(&format!("{PRELUDE}{source}"))
}

#[test]
fn strides_and_row_major_matrices() {
    let module = shader(
        "struct Item { float a; vec3 b; mat2x3 m[2]; float c[2]; };
         layout(binding = 1, std140, row_major) uniform In { float pad; Item items[2]; vec2 tail; };
         layout(binding = 2, scalar) buffer Both { Item copies[2]; layout(row_major) mat3 rows; };
         layout(push_constant) uniform Push { layout(offset = 16) mat2 turn; };
         void main() {
             copies[ID] = items[1 - ID];
             rows[ID] = items[ID].m[ID] * (turn * tail);
             rows[2][ID] = items[ID].c[ID];
             results[ID] = items[ID].m[1][ID][2 - ID] + turn[ID].y;
         }",
    );
    keeps_results(&module, &dispatch());
}

#[test]
fn arrays_of_buffers_lengths_and_atomics() {
    let module = shader(
        "layout(binding = 1) buffer In { uint count; uint8_t small[3]; uint64_t big; vec3 items[]; } all[2];
         void main() {
             atomicAdd(all[nonuniformEXT(ID)].count, uint(all[nonuniformEXT(ID)].small[2]));
             all[nonuniformEXT(ID)].big += 0xffffffffUL;
             results[ID] = all[ID].items.length() + all[nonuniformEXT(1 - ID)].items[ID].z + results.length();
         }",
    );
    keeps_results(&module, &dispatch());
}

#[test]
fn device_addresses() {
    let module = shader(
        "layout(buffer_reference, buffer_reference_align = 16) buffer Node { vec4 v; float rest[4]; };
         layout(push_constant) uniform Push { Node first; };
         void main() {
             Node node = first + 2;
             for (uint i = 0; i < ID; i++) node = node - 1;
             node.v.yz += node.v.x;
             results[ID] = node.rest[ID + 1] + Node(uint64_t(node) + 64).v.w;
         }",
    );
    let mut dispatch = dispatch();
    dispatch.push_constants = dispatch.address(Binding::new(0, 2)).unwrap().to_le_bytes().into();
    keeps_results(&module, &dispatch);
}

#[test]
fn shared_private_and_local_variables_have_a_natural_layout() {
    let module = shader(
        "struct Cell { uint8_t tag; double wide; bvec2 flags; float16_t low; };
         shared Cell cells[2];
         shared uint count = {};
         float own[3] = float[](1, 2, 3);
         void bump(inout float values[5], uint at) { values[at] += own[at]; }
         void main() {
             cells[ID] = Cell(uint8_t(ID + 1), 0.5, bvec2(ID, 1), 2.0hf);
             atomicAdd(count, 1);
             barrier();
             float values[5] = float[](9, 8, 7, 6, 5), whole;
             int exponent;
             own[ID] = modf(2.25 * count, whole) + frexp(3.0 * count, exponent);
             bump(values, ID);
             Cell other = cells[1 - ID];
             results[ID] = values[ID] + whole + exponent + other.tag + float(other.flags.x) + other.low;
         }",
    );
    let footprint = Footprint::of(&keeps_results(&module, &dispatch())).unwrap();
    assert_eq!(footprint.shared, 2 * 32 + 4);
}

#[test]
fn lengths_may_be_specialized_later() {
    let module = shader(
        "layout(constant_id = 0) const int N = 2;
         shared uint8_t bytes[N];
         shared vec3 rows[N * 2][N];
         shared float last;
         void main() {
             bytes[N - 1 - ID] = uint8_t(ID + 7);
             rows[N * 2 - 1][N - 1 - ID] = vec3(ID + 1);
             if (ID == 0) last = 50;
             barrier();
             results[ID] = bytes[N - 1] + rows[N * 2 - 1][N - 1 - ID].z + last;
         }",
    );
    let mut dispatch = dispatch();
    dispatch.specialization.insert(0, 5);
    let error = Footprint::of(&keeps_results(&module, &dispatch)).unwrap_err();
    assert!(error.message().contains("depends on a specialization constant"), "{error}");
}

#[test]
fn tables_become_data_and_other_initializers_stores() {
    let module = parse(
        "@floats = distinct TypeRuntimeArray f32 #[ArrayStride(4)]
         @Out = TypeStruct @floats #[Block, 0: Offset(0)]
         @out: ptr<StorageBuffer, @Out> = Variable StorageBuffer #[DescriptorSet(0), Binding(0)]
         @id: ptr<Input, u32> = Variable Input #[BuiltIn(LocalInvocationIndex)]
         @three: [f32; 3] = ConstantComposite 1.5f32, 2.5f32, 3.5f32
         @table: ptr<Private, [f32; 3]> = Variable Private, @three
         @state: ptr<Private, [f32; 3]> = Variable Private, @three
         entry GLCompute \"main\" @main(@id)
         fn @main() #[mode LocalSize(2, 1, 1)] {
           %local: ptr<Function, [f32; 3]> = Variable Function, @three
           %i: u32 = Load @id
           %a: ptr<Private, f32> = AccessChain @table, %i
           %b: ptr<Private, f32> = AccessChain @state, %i
           %c: ptr<Function, f32> = AccessChain %local, %i
           %d: ptr<Private, f32> = AccessChain @state, 1u32
           %x: f32 = Load %a
           %y: f32 = Load %c
           %z: f32 = FMul %x, %y
           Store %b, %z
           %to: ptr<StorageBuffer, f32> = AccessChain @out, 0u32, %i
           CopyMemory %to, %d
         }",
    );
    let footprint = Footprint::of(&keeps_results(&module, &dispatch())).unwrap();
    assert_eq!((footprint.shared, footprint.scratch, footprint.constants), (0, 12, 24));
}

#[test]
fn large_arrays_are_copied_in_loops() {
    let module = shader(
        "struct Big { float head; vec2 items[70]; };
         layout(binding = 1) buffer In { Big source; };
         layout(binding = 2) buffer Copy { Big target; };
         void main() {
             Big mine = source;
             barrier();
             source.items[ID].x = -1;
             mine.items[ID + 60].y = 5;
             if (ID == 1) target = mine;
             results[ID] = mine.items[ID].x;
         }",
    );
    assert!(keeps_results(&module, &dispatch()).size() < 200);
}

#[test]
fn a_large_copy_onto_its_own_source_reads_first() {
    let module = shader(
        "layout(buffer_reference, buffer_reference_align = 4) buffer Row { float items[70]; };
         layout(push_constant) uniform Push { uint64_t start; };
         void main() {
             if (ID == 0) {
                 Row(start + 4).items = Row(start).items;
                 results[0] = Row(start).items[70 - 1];
             }
         }",
    );
    let mut dispatch = dispatch();
    dispatch.push_constants = dispatch.address(Binding::new(0, 1)).unwrap().to_le_bytes().into();
    assert!(keeps_results(&module, &dispatch).size() < 200);
}

#[test]
fn a_copy_is_lowered_for_its_source_alone() {
    let mut module = crate::parse(
        "@Data = TypeStruct u32, u32 #[Block, 0: Offset(0), 1: Offset(4), Volatile]
         @data: ptr<StorageBuffer, @Data> = Variable StorageBuffer #[DescriptorSet(0), Binding(0)]
         fn @f(%copy: ptr<Function, u32>) {
           %clock: ptr<StorageBuffer, u32> = AccessChain @data, 1u32
           CopyMemory %copy, %clock
         }",
    );
    passes::byte_offsets(&[Space::Buffers]).run(&mut module).unwrap();
    let listing = tepui_ir::text::print(&module);
    assert!(
        listing.contains("tepui.offset @data, 4u32") && listing.contains("Load %0, Volatile"),
        "{listing}"
    );
}

#[test]
fn a_chosen_address_of_a_volatile_member_stays_volatile() {
    let mut module = crate::parse(
        "capabilities Shader, PhysicalStorageBufferAddresses
         addressing PhysicalStorageBuffer64
         @Data = TypeStruct u32, u32 #[Block, 0: Offset(0), Volatile, 1: Offset(4), Volatile]
         fn @f(%data: ptr<PhysicalStorageBuffer, @Data>, %c: bool) -> u32 {
           %first: ptr<PhysicalStorageBuffer, u32> = AccessChain %data, 0u32
           %second: ptr<PhysicalStorageBuffer, u32> = AccessChain %data, 1u32
           Store %first, 1u32, Aligned, 4
           %chosen: ptr<PhysicalStorageBuffer, u32> = Select %c, %first, %second
           %x: u32 = Load %chosen, Aligned, 4
           return %x
         }",
    );
    passes::byte_offsets(&[Space::Device]).run(&mut module).unwrap();
    let listing = tepui_ir::text::print(&module);
    assert!(listing.contains("Load %chosen, Volatile|Aligned, 4"), "{listing}");
}
