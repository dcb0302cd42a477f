//! Debug records and other non-semantic instructions stand where SPIR-V lets them.

use tepui_testing::assemble;

use crate::round_trip;

/// A vertex shader with `strings`, `globals` and a `body`, and `rest` after its function.
fn shader(imports: &str, globals: &str, body: &str, rest: &str) -> String {
    let text = format!(
        r#"OpCapability Shader
        {imports}
        OpMemoryModel Logical GLSL450
        OpEntryPoint Vertex %main "main"
        %text = OpString "text"
        %void = OpTypeVoid
        %fn = OpTypeFunction %void
        %u32 = OpTypeInt 32 0
        %1 = OpConstant %u32 1
        {globals}
        %main = OpFunction %void None %fn
        %entry = OpLabel
        {body}
        OpReturn
        OpFunctionEnd
        {rest}"#
    );
    round_trip(&assemble(&text, 6))
}

#[test]
fn a_struct_stays_before_the_members_that_name_it() {
    let member = |name: &str, ty: &str, parent: &str| {
        format!(
            "%{name} = OpExtInst %void %set DebugTypeMember %text %{ty} %file 1 1 %{parent} %1 %1 FlagIsPublic\n"
        )
    };
    let composite = |name: &str, members: &str| {
        format!(
            "%{name} = OpExtInst %void %set DebugTypeComposite %text Structure %file 1 1 %unit %text %1 FlagIsPublic {members}\n"
        )
    };
    let globals = [
        "%file = OpExtInst %void %set DebugSource %text
        %unit = OpExtInst %void %set DebugCompilationUnit 1 4 %file HLSL
        %number = OpExtInst %void %set DebugTypeBasic %text %1 Unsigned\n"
            .to_owned(),
        composite("outer", "%a %b"),
        composite("inner", "%c"),
        member("c", "number", "inner"),
        member("b", "inner", "outer"),
        member("a", "number", "outer"),
    ];
    let assembly =
        shader(r#"%set = OpExtInstImport "OpenCL.DebugInfo.100""#, &globals.concat(), "", "");
    assert_eq!(assembly.matches("DebugTypeMember").count(), 3);
}

#[test]
fn a_line_keeps_a_later_operand_that_the_function_defines() {
    let imports = r#"%old = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"
        %set = OpExtInstImport "NonSemantic.Shader.DebugInfo.9999""#;
    let body = "%two = OpIAdd %u32 %1 %1
        %line = OpExtInst %void %set DebugLine %file %1 %1 %1 %1 %two
        %four = OpIMul %u32 %two %two";
    let assembly = shader(imports, "%file = OpExtInst %void %set DebugSource %text", body, "");
    let sum =
        assembly.lines().find(|line| line.contains("OpIAdd")).unwrap().split(' ').next().unwrap();
    let lines: Vec<&str> = assembly.lines().filter(|line| line.contains("DebugLine")).collect();
    assert!(matches!(lines[..], [line] if line.ends_with(sum)), "{assembly}");
}

#[test]
fn a_record_between_functions_stays_before_the_one_that_uses_it() {
    let rest = "%note = OpExtInst %void %set 1 %main
        %other = OpFunction %void None %fn
        %start = OpLabel
        %use = OpExtInst %void %set 2 %note
        OpReturn
        OpFunctionEnd";
    let assembly = shader(r#"%set = OpExtInstImport "NonSemantic.Notes""#, "", "", rest);
    assert_eq!(assembly.matches("OpExtInst ").count(), 2);
}

#[test]
fn a_record_that_may_look_ahead_names_the_function_that_uses_it() {
    let imports = r#"OpExtension "SPV_KHR_relaxed_extended_instruction"
        %set = OpExtInstImport "NonSemantic.Notes""#;
    let note = "%note = OpExtInstWithForwardRefsKHR %void %set 1 %main";
    let assembly = shader(imports, note, "%use = OpExtInst %void %set 2 %note", "");
    assert_eq!(assembly.matches("OpExtInstWithForwardRefsKHR").count(), 1);
}
