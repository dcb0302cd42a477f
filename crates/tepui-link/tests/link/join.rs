use tepui_interp::{Binding, Dispatch};
use tepui_ir::eval::Datum;
use tepui_ir::{Module, OpDecl, Props, Scalar};
use tepui_link::{JoinOptions, Unit, join};

use crate::{glsl, tir, validated};

const DATA: &str = "
@Data = TypeStruct u32 #[Block, 0: Offset(0)]
@data: ptr<StorageBuffer, @Data> = Variable StorageBuffer #[DescriptorSet(0), Binding(0)]";

fn library(name: &str, text: &str) -> Unit {
    tir(name, &format!("capabilities Shader, Linkage\n{text}"))
}

/// A compute shader that stores the `%result` of `body`.
fn shader(declarations: &str, body: &str) -> Unit {
    let text = format!(
        r#"{DATA}
        {declarations}
        entry GLCompute "main" @main
        fn @main() #[mode LocalSize(1, 1, 1)] {{
          {body}
          %p: ptr<StorageBuffer, u32> = AccessChain @data, 0u32
          Store %p, %result
        }}"#
    );
    library("main", &text)
}

fn caller() -> Unit {
    let import = r#"import fn @f(%x: u32) -> u32 #[LinkageAttributes("f", Import)]"#;
    shader(import, "%result: u32 = FunctionCall @f, 20u32")
}

fn adder(name: &str, linkage: &str, amount: u32) -> Unit {
    let text = format!(
        r#"fn @f(%x: u32) -> u32 #[LinkageAttributes("f", {linkage})] {{
          %y: u32 = IAdd %x, {amount}u32
          return %y
        }}"#
    );
    library(name, &text)
}

fn joined(units: &[Unit]) -> Module {
    join(units, &JoinOptions::default()).unwrap()
}

/// What the joined shader leaves in a buffer that held 100, which must not depend on the order of
/// the units or on optimizing.
fn result(units: &[Unit]) -> u32 {
    let reversed: Vec<Unit> = units.iter().rev().cloned().collect();
    let mut optimized = joined(units);
    tepui_opt::pipeline(&Default::default()).run(&mut optimized).unwrap();
    let results = [joined(units), joined(&reversed), optimized].map(|module| {
        assert!(!validated(&module).contains("Linkage"));
        let mut dispatch = Dispatch::default();
        dispatch.buffers.insert(Binding::new(0, 0), tepui_testing::bytes(&[100]));
        tepui_interp::run(&module, &mut dispatch).unwrap();
        tepui_testing::words(&dispatch.buffers[&Binding::new(0, 0)])[0]
    });
    assert_eq!(results, [results[0]; 3]);
    results[0]
}

fn refusal(units: &[Unit]) -> String {
    join(units, &JoinOptions::default()).unwrap_err().to_string()
}

#[test]
fn an_import_calls_its_export() {
    assert_eq!(result(&[caller(), adder("a", "Export", 1)]), 21);
}

#[test]
fn definitions_that_may_repeat_give_way() {
    let once = |name| {
        let mut unit = adder(name, "LinkOnceODR", 2);
        unit.module.header_mut().extensions.push("SPV_KHR_linkonce_odr".into());
        unit
    };
    assert_eq!(result(&[caller(), once("a"), once("b")]), 22);
    assert_eq!(result(&[caller(), once("a"), adder("b", "Export", 3)]), 23);
    assert!(!validated(&joined(&[caller(), once("a")])).contains("OpExtension"));
}

#[test]
fn variables_are_linked_and_resources_shared() {
    let main = shader(
        r#"@count: ptr<Private, u32> = Variable Private #[LinkageAttributes("count", Import)]
        import fn @bump() #[LinkageAttributes("bump", Import)]"#,
        "FunctionCall @bump; %result: u32 = Load @count",
    );
    let mut other = library(
        "a",
        &format!(
            r#"{DATA}
            @count: ptr<Private, u32> = Variable Private, 5u32 #[LinkageAttributes("count", Export)]
            fn @bump() #[LinkageAttributes("bump", Export)] {{
              %p: ptr<StorageBuffer, u32> = AccessChain @data, 0u32
              %a: u32 = Load %p; %b: u32 = Load @count; %sum: u32 = IAdd %a, %b
              Store @count, %sum
            }}"#
        ),
    );
    for version in [(1, 3), (1, 5)] {
        other.module.header_mut().version = version;
        let units = [main.clone(), other.clone()];
        assert_eq!(result(&units), 105);
        assert_eq!(validated(&joined(&units)).matches(" Binding 0").count(), 1);
    }
}

#[test]
fn types_match_by_structure() {
    let main = shader(
        r#"@A = TypeStruct u32, [u32; 2]
        @B = TypeStruct u32, [u32; 2]
        import fn @f(%a: @A, %b: @B) -> u32 #[LinkageAttributes("f", Import)]"#,
        "%a: @A = CompositeConstruct 7u32, null<[u32; 2]>
        %b: @B = CopyLogical %a
        %result: u32 = FunctionCall @f, %a, %b",
    );
    let other = library(
        "a",
        r#"spirv 1.4
        @Pair = TypeArray u32, 2i32
        @C = TypeStruct u32, @Pair
        fn @f(%a: @C, %b: @C) -> u32 #[LinkageAttributes("f", Export)] {
          %x: u32 = CompositeExtract %b, 0
          return %x
        }"#,
    );
    assert_eq!(result(&[main, other]), 7);
}

#[test]
fn a_type_may_refer_to_itself() {
    let node = |offset: u32| {
        format!(
            "capabilities PhysicalStorageBufferAddresses\nspirv 1.5\naddressing PhysicalStorageBuffer64
            @Node = TypeStruct ptr<PhysicalStorageBuffer, @Node> #[Block, 0: Offset({offset})]"
        )
    };
    let signature = r#"fn @f(%n: ptr<Function, @Node>) #[LinkageAttributes("f""#;
    let import = library("a", &format!("{}\nimport {signature}, Import)]", node(0)));
    let export = |offset| library("b", &format!("{}\n{signature}, Export)] {{}}", node(offset)));
    let mut options = JoinOptions::default();
    options.library = true;
    let text = validated(&join([&import, &export(0)], &options).unwrap());
    assert_eq!(text.matches("OpTypeStruct").count(), 1);
    assert!(join([&import, &export(8)], &options).unwrap_err().message().contains("parameter 1"));
}

#[test]
fn a_library_can_be_joined_again() {
    let mut options = JoinOptions::default();
    options.library = true;
    for (first, second) in
        [(caller(), adder("a", "Export", 4)), (adder("a", "Export", 4), caller())]
    {
        let partial = join([&first], &options).unwrap();
        validated(&partial);
        assert_eq!(result(&[Unit::new("partial", partial), second]), 24);
    }
}

#[test]
fn errors_name_the_symbol_and_the_modules() {
    let export =
        |text: &str| library("a", &text.replace('$', r#"#[LinkageAttributes("f", Export)]"#));
    assert_eq!(refusal(&[caller()]), "main imports `f`, which no module exports");
    assert_eq!(
        refusal(&[caller(), adder("a", "Export", 1), adder("b", "Export", 1)]),
        "`f` is exported by a and by b"
    );
    for (text, cause) in [
        ("fn @f() -> u32 $ { return 0u32 }", "it has 0 and 1 parameters"),
        ("fn @f(%x: i32) -> u32 $ { return 0u32 }", "the types of parameter 1 differ"),
        ("fn @f(%x: u32) $ {}", "the types of the result differ"),
        (
            "@f: ptr<Private, u32> = Variable Private $",
            "one is a function, and the other a variable",
        ),
    ] {
        let said = refusal(&[caller(), export(text)]);
        assert_eq!(said, format!("`f` does not match in a and main: {cause}"));
    }
    assert!(refusal(&[adder("a", "Export", 1)]).contains("no module has an entry point"));
    assert!(refusal(&[caller(), caller(), adder("a", "Export", 1)]).contains("point `main` is in"));
}

#[test]
fn recursion_across_modules_names_the_symbols() {
    let half = |own: &str, other: &str| {
        let text = format!(
            r#"import fn @0(%x: u32) -> u32 #[LinkageAttributes("{other}", Import)]
            fn @1(%x: u32) -> u32 #[LinkageAttributes("{own}", Export)] {{
              %y: u32 = FunctionCall @0, %x
              return %y
            }}"#
        );
        library(own, &text)
    };
    let said = refusal(&[caller(), half("f", "g"), half("g", "f")]);
    assert!(said.contains("recursive") && said.contains("`f` calls `g`"), "{said}");
}

#[test]
fn what_a_module_has_only_once_must_agree() {
    let with = |name: &str, text: &str| library(name, text);
    let constant = |value: u32| format!("@n: u32 = SpecConstant {value} #[SpecId(3)]");
    let main = || shader(&constant(1), "%result: u32 = IAdd @n, 1u32");
    assert_eq!(validated(&joined(&[main(), with("a", &constant(1))])).matches("SpecId").count(), 1);
    let size = "@size: vec3<u32> = ConstantComposite 8u32, 1u32, 1u32 #[BuiltIn(WorkgroupSize)]";
    let old_buffer = with("b", "@Old = TypeStruct u32 #[BufferBlock, 0: Offset(0)]");
    for (others, cause) in [
        (vec![with("a", &constant(2))], "specialization constant 3 differs"),
        (vec![with("a", "memory_model Vulkan")], "a has Vulkan"),
        (vec![with("a", size)], "would override that of entry point `main`"),
        (vec![with("a", "spirv 1.4"), old_buffer], "b uses `BufferBlock`"),
    ] {
        let said = refusal(&[vec![main()], others].concat());
        assert!(said.contains(cause), "{said}");
    }
}

/// glslang exports every function under `--no-link`, and imports those that have no body.
#[test]
fn glsl_modules_share_built_ins_and_push_constants() {
    let push = |members: &str| format!("layout(push_constant) uniform Push {{ {members} }} push;");
    let other = |members: &str, flags: &[&str]| {
        let source = format!(
            "{} layout(location = 1) in float fog;
            float shade() {{ return sqrt(gl_FragCoord.x) * push.scale + fog; }}",
            push(members)
        );
        glsl("a.frag", &source, &[&["--no-link"], flags].concat())
    };
    let main = library(
        "main",
        r#"@Push = TypeStruct f32 #[Block, 0: Offset(0)]
        @push: ptr<PushConstant, @Push> = Variable PushConstant
        @at: ptr<Input, vec4<f32>> = Variable Input #[BuiltIn(FragCoord)]
        @out: ptr<Output, f32> = Variable Output #[Location(0)]
        entry Fragment "main" @main(@at, @out)
        import fn @shade() -> f32 #[LinkageAttributes("shade", Import)]
        fn @main() #[mode OriginUpperLeft] {
          %a: vec4<f32> = Load @at; %b: @Push = Load @push
          %c: f32 = FunctionCall @shade; %d: f32 = Sin %c
          Store @out, %d
        }"#,
    );
    for flags in [&[][..], &["-g"], &["-gVS"]] {
        let text = validated(&joined(&[main.clone(), other("float scale;", flags)]));
        assert!(text.contains("\"main\" %at %out %fog"), "{text}");
        assert_eq!(text.matches("\"GLSL.std.450\"\n").count(), 1);
        assert_eq!(text.contains("DebugLine"), flags == ["-gVS"]);
    }
    let said = refusal(&[main, other("float bias, scale;", &[])]);
    assert!(
        said.contains("`push` in main and `push` in a.frag declare the same PushConstant"),
        "{said}"
    );
}

#[test]
fn declared_ops_are_matched_by_name() {
    let unit = |name: &str, ops: &str| {
        let body = format!("{{ %x: u32 = acme.{name} 1u32 }}");
        library(
            name,
            &format!("{ops}\nfn @{name}() #[LinkageAttributes(\"{name}\", Export)] {body}"),
        )
    };
    let mut options = JoinOptions::default();
    options.library = true;
    let a = unit("a", "op acme.a(speculatable)");
    let module = join([&a, &unit("b", "op acme.b\nop acme.a(speculatable)")], &options).unwrap();
    let text = tepui_ir::text::print(&module);
    assert!(text.contains("= acme.a 1u32") && text.contains("= acme.b 1u32"), "{text}");
    let error = join([&a, &unit("b", "op acme.b\nop acme.a")], &options).unwrap_err();
    assert!(error.message().contains("`acme.a`"));
}

#[test]
fn a_declared_op_keeps_the_meaning_that_either_module_gives_it() {
    let main = shader("op acme.answer(speculatable)", "%result: u32 = acme.answer 0u32");
    let mut vendor = library("vendor", "");
    let answer = OpDecl::new("acme.answer").with_props(Props::SPECULATABLE);
    let answer = answer.with_meaning(|_, _, _| Ok(Datum::scalar(Scalar::U32, 42)));
    vendor.module.globals_mut().declare_op(answer).unwrap();
    for units in [[&main, &vendor], [&vendor, &main]] {
        let (mut dispatch, data) = (Dispatch::default(), Binding::new(0, 0));
        dispatch.buffers.insert(data, vec![0; 4]);
        tepui_interp::run(&join(units, &JoinOptions::default()).unwrap(), &mut dispatch).unwrap();
        assert_eq!(dispatch.buffers[&data], [42, 0, 0, 0]);
    }
}
