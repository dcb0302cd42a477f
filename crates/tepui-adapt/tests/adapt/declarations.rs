//! The passes that change what a module declares.

use tepui_adapt::{
    AllowInlining, MaximalReconvergence, PackStruct, Packing, ShortenInputs, SpreadVolatile,
    TrimCapabilities,
};
use tepui_ir::spv::{Capability, FunctionControl};
use tepui_testing::compile;

use crate::{apply, each, expect, glsl, try_apply, whole};

#[test]
fn capabilities_that_were_declared_just_in_case_go() {
    use Capability as C;
    let shader = glsl("frag", "#extension GL_KHR_shader_subgroup_basic : require
        layout(binding = 0) writeonly uniform image2D picture; layout(location = 0) flat in double d;
        void main() { if (subgroupElect()) imageStore(picture, ivec2(0), vec4(d)); }");
    let mut module = tepui_spirv::read(&shader).unwrap();
    let (needed, header) = (module.header().capabilities.clone(), module.header_mut());
    header.capabilities.retain(|&it| it != C::GroupNonUniform);
    header.capabilities.extend([
        C::GroupNonUniformVote,
        C::Int64,
        C::MinLod,
        C::StorageImageReadWithoutFormat,
        C::FragmentShaderPixelInterlockEXT,
        C::RayQueryKHR,
        C::DrawParameters,
    ]);
    header
        .extensions
        .extend(["SPV_EXT_fragment_shader_interlock".into(), "SPV_KHR_ray_query".into()]);
    let trimmed = apply(&tepui_spirv::write(&module).unwrap(), &whole(TrimCapabilities));
    expect(&trimmed, &["!OpExtension"]);
    let sorted = |mut list: Vec<Capability>| {
        list.sort();
        list
    };
    assert_eq!(
        sorted(tepui_spirv::read(&trimmed).unwrap().header().capabilities.clone()),
        sorted([needed, vec![C::DrawParameters]].concat())
    );
}

#[test]
fn the_built_ins_of_subgroups_are_volatile_where_rays_are_traced() {
    let source = |more: &str| {
        format!("#version 460
        #extension GL_EXT_ray_tracing : require
        #extension GL_KHR_shader_subgroup_basic : require
        {more}
        layout(binding = 0) buffer Data {{ uint n; }}; void main() {{ n = gl_SubgroupSize + gl_LaunchIDEXT.x; }}")
    };
    for (more, mark) in [
        ("", "OpDecorate %gl_SubgroupSize Volatile"),
        ("#pragma use_vulkan_memory_model", "%gl_SubgroupSize Volatile"),
    ] {
        // glslang does this itself, so undo it.
        let marked = tepui_testing::disassemble(&compile(
            "in.rgen",
            &source(more),
            &["--target-env", "vulkan1.2"],
        ));
        let plain =
            marked.replace("OpDecorate %gl_SubgroupSize Volatile", "").replace(" Volatile", "");
        let spread = apply(&tepui_testing::assemble_unchecked(&plain, 5), &whole(SpreadVolatile));
        expect(&spread, &[mark]);
        assert_eq!(tepui_testing::disassemble(&spread).matches("Volatile").count(), 1);
    }
}

#[test]
fn hints_and_modes_come_and_go() {
    let mut module = tepui_spirv::read(&glsl("comp", "void f() {} void main() { f(); }")).unwrap();
    let callee = module.funcs().last().unwrap();
    module
        .edit(callee)
        .set_control(FunctionControl(FunctionControl::DontInline.0 | FunctionControl::Pure.0));
    let shader = apply(
        &tepui_spirv::write(&module).unwrap(),
        &each(AllowInlining).pass(MaximalReconvergence(true)).pass(MaximalReconvergence(true)),
    );
    expect(&shader, &["!DontInline", "Pure", "%main MaximallyReconvergesKHR"]);
    expect(&apply(&shader, &whole(MaximalReconvergence(false))), &["!econverge"]);
}

#[test]
fn input_arrays_lose_their_unread_ends() {
    let shader = glsl(
        "vert",
        "layout(location = 0) in vec4 fixed_[4]; layout(location = 4) in vec3 open[5];
        void main() { gl_Position = fixed_[1] + open[gl_VertexIndex].x; }",
    );
    expect(
        &apply(&shader, &whole(ShortenInputs)),
        &[
            "OpVariable %_ptr_Input__arr_v4float_uint_2 ",
            "OpVariable %_ptr_Input__arr_v3float_uint_5 ",
        ],
    );
}

#[test]
fn a_struct_is_packed_by_each_rule() {
    let shader = glsl("comp", "layout(binding = 0, std140) buffer Data { float a; layout(offset = 64) vec3 b; float c; vec2 d; mat4 e; float f; };
        void main() { a = b.x + c + d.x + e[0].x + f; }");
    for (rule, offsets) in [
        (Packing::Std140, [0, 16, 28, 32, 48, 112]),
        (Packing::Hlsl, [0, 4, 16, 20, 32, 96]),
        (Packing::Scalar, [0, 4, 16, 20, 28, 92]),
    ] {
        let mut module = tepui_spirv::read(&shader).unwrap();
        whole(PackStruct::new("Data", rule)).run(&mut module).unwrap();
        let wanted: Vec<String> = offsets
            .iter()
            .enumerate()
            .map(|(member, offset)| format!("%Data {member} Offset {offset}\n"))
            .collect();
        expect(
            &tepui_spirv::write(&module).unwrap(),
            &Vec::from_iter(wanted.iter().map(String::as_str)),
        );
    }
    let error = try_apply(&shader, &whole(PackStruct::new("Other", Packing::Std430))).unwrap_err();
    assert_eq!(error.message(), "cannot pack `Other`: no struct has this name");
}
