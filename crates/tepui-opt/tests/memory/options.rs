//! The rules for dead globals, specialization, and other choices that options make.

use tepui_ir::{Error, Module, text};
use tepui_opt::{GlobalOptions, Level, Options, SpecValue};

fn run(passes: &[&str], source: &str, set: impl Fn(&mut GlobalOptions)) -> Result<Module, Error> {
    let (mut module, mut options) = (text::parse(source).unwrap(), Options::default());
    set(&mut options.globals);
    for name in passes {
        tepui_opt::pass(name, &options)?.run(&mut module)?;
        tepui_verify::verify(&module).unwrap();
    }
    Ok(module)
}

const SHADER: &str = r#"tir 1
spirv 1.4
@Block = TypeStruct f32 #[Block]
@Image = TypeImage f32, 2D, 0, 0, 0, 1, Unknown
@Sampled = TypeSampledImage @Image
@condition: ptr<Uniform, @Block> = Variable Uniform #[Binding(0)]
@sampler: ptr<UniformConstant, @Sampled> = Variable UniformConstant #[Binding(1)]
@initialized: ptr<UniformConstant, f32> = Variable UniformConstant, 1.0f32 #[Location(0)]
@output: ptr<Output, f32> = Variable Output #[Location(0)]
@size: vec3<u32> = ConstantComposite 8u32, 1u32, 1u32 #[BuiltIn(WorkgroupSize)]

@bound: ptr<Uniform, @Block> = Variable Uniform #[Binding(2)]
@located: ptr<UniformConstant, f32> = Variable UniformConstant #[Location(1)]
@input: ptr<Input, f32> = Variable Input #[Location(0)]
@private: ptr<Private, f32> = Variable Private
@gain: f32 = SpecConstant 0.5 #[SpecId(3)]
@Unused = TypeStruct i32

entry Fragment "main" @main(@condition, @sampler, @output, @input)

fn @main() {
  %0: ptr<Uniform, f32> = AccessChain @condition, 0u32
  %1: f32 = Load %0
  %2: @Sampled = Load @sampler
  %3: vec4<f32> = ImageSampleImplicitLod %2, vec2<f32>(0.0, 0.0)
  %4: f32 = CompositeExtract %3, 0
  %5: bool = FOrdLessThan %1, %4
  if %5 { Kill }
  %only_dead_code: f32 = Load @input
  return
}

fn @helper() { return }
"#;

const ALWAYS: [&str; 9] =
    ["Block", "Image", "Sampled", "condition", "sampler", "initialized", "output", "size", "main"];
const LINKABLE: [&str; 6] = ["bound", "gain", "helper", "input", "located", "private"];

/// The names that stay beyond those that always do.
fn kept(source: &str, set: impl Fn(&mut GlobalOptions)) -> Vec<String> {
    let module = run(&["dce", "dead-globals"], source, set).unwrap();
    let globals = module.globals();
    let names = globals.iter().filter_map(|global| globals.name(global));
    let (always, mut others): (Vec<_>, Vec<_>) = names.partition(|name| ALWAYS.contains(&&**name));
    assert_eq!(always.len(), ALWAYS.len(), "{always:?}");
    others.sort();
    others
}

#[test]
fn a_linked_module_loses_all_that_is_unused() {
    assert_eq!(kept(SHADER, |_| {}), [""; 0]);
}

#[test]
fn an_unlinked_module_keeps_all_that_another_could_use() {
    assert_eq!(kept(SHADER, |options| options.unlinked = true), LINKABLE);
    let exporting = SHADER.replace("@helper()", r#"@helper() #[LinkageAttributes("h", Export)]"#);
    assert_eq!(kept(&exporting, |_| {}), LINKABLE);
    assert_eq!(kept(&SHADER.replace("entry Fragment", "//"), |_| {}), LINKABLE);
}

#[test]
fn an_import_does_not_make_a_module_unlinked() {
    let import = r#"import fn @helper() #[LinkageAttributes("h", Import)]"#;
    assert_eq!(kept(&SHADER.replace("fn @helper() { return }", import), |_| {}), [""; 0]);
}

#[test]
fn each_option_preserves_its_own_kind() {
    assert_eq!(kept(SHADER, |options| options.preserve_bindings = true), ["bound", "located"]);
    assert_eq!(kept(SHADER, |options| options.preserve_interface = true), ["input"]);
    assert_eq!(kept(SHADER, |options| options.preserve_spec_constants = true), ["gain"]);
}

#[test]
fn members_stay_for_reflection() {
    let source = SHADER.replace("f32 #[Block]", "f32, f32 #[Block, 0: Offset(0), 1: Offset(4)]");
    let has_both = |set: fn(&mut GlobalOptions)| {
        text::print(&run(&["dead-members"], &source, set).unwrap()).contains("Offset(4)")
    };
    assert!(!has_both(|_| {}));
    assert!(has_both(|options| options.preserve_bindings = true));
    assert!(has_both(|options| options.unlinked = true));
}

#[test]
fn early_versions_load_blocks_whole_only_for_size_and_only_if_all_is_there() {
    let source = "tir 1
        @Pair = TypeStruct u32, u32 #[Block, 0: Offset(0), 1: Offset(4)]
        @all: ptr<PushConstant, @Pair> = Variable PushConstant
        @half: ptr<PushConstant, @Pair> = Variable PushConstant
        @guarded: ptr<Uniform, @Pair> = Variable Uniform
        fn @f(%c: bool) {
          %0: ptr<PushConstant, u32> = AccessChain @all, 0u32
          %1: ptr<PushConstant, u32> = AccessChain @all, 1u32
          %2: ptr<PushConstant, u32> = AccessChain @half, 1u32
          %3: ptr<Uniform, u32> = AccessChain @guarded, 0u32
          %4: ptr<Uniform, u32> = AccessChain @guarded, 1u32
          %5: u32 = Load %0
          %6: u32 = Load %1
          %7: u32 = Load %2
          if %c { %8: u32 = Load %3 }
          if %c { %9: u32 = Load %4 }
          return
        }";
    let loaded_whole = |level| {
        let (mut module, mut options) = (text::parse(source).unwrap(), Options::default());
        options.level = level;
        tepui_opt::pass("merge-loads", &options).unwrap().run(&mut module).unwrap();
        let text = text::print(&module);
        ["Load @all", "Load @half", "Load @guarded"].map(|load| text.contains(load))
    };
    assert_eq!(loaded_whole(Level::Speed), [false; 3]);
    assert_eq!(loaded_whole(Level::Size), [true, true, false]);
}

const KERNEL: &str = r#"tir 1
@count: i32 = SpecConstant 2 #[SpecId(0)]
@width: u32 = SpecConstant 1 #[SpecId(1)]
@length: i32 = SpecConstantOp IMul, @count, 4i32
@size: vec3<u32> = SpecConstantComposite @width, 1u32, 1u32 #[BuiltIn(WorkgroupSize)]
@x: u32 = SpecConstantOp CompositeExtract, @size, 0
@table: ptr<Workgroup, [u32; @length]> = Variable Workgroup

entry GLCompute "main" @main()

fn @main() {
  %all: [u32; @length] = Load @table
  %0: ptr<Workgroup, u32> = AccessChain @table, @count
  Store %0, @x
  return
}
"#;

fn given(id: u32, value: &str) -> (u32, SpecValue) {
    (id, SpecValue::Text(value.into()))
}

fn specialized(set: impl Fn(&mut GlobalOptions)) -> Result<String, String> {
    let module = run(&["specialize", "dead-globals"], KERNEL, set);
    module.map(|module| text::print(&module)).map_err(|error| error.to_string())
}

fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no `{part}` in\n{text}"));
}

#[test]
fn fixing_one_constant_leaves_the_others_open() {
    let text = specialized(|options| options.spec_values.extend([given(0, "3")])).unwrap();
    let fixed = ["ptr<Workgroup, [u32; 12i32]>", "[u32; 12i32] = Load", "@table, 3i32"];
    assert_has(&text, &fixed);
    assert_has(&text, &["SpecConstant 1 #[SpecId(1)]", "Store %0, @x"]);
    assert!(!text.contains("SpecId(0)"), "{text}");
}

#[test]
fn freezing_takes_new_defaults_and_reaches_the_workgroup_size() {
    let text = specialized(|options| {
        options.spec_defaults.insert(1, SpecValue::Bits(64));
        options.freeze_spec_constants = true;
    })
    .unwrap();
    let size = "= ConstantComposite 64u32, 1u32, 1u32 #[BuiltIn(WorkgroupSize)]";
    assert_has(&text, &[size, "[u32; 8i32]", "Store %0, 64u32"]);
    assert!(!text.contains("Spec"), "{text}");
}

#[test]
fn a_new_default_stays_open() {
    let text = specialized(|options| options.spec_defaults.extend([given(0, "7")])).unwrap();
    assert_has(&text, &["SpecConstant 7 #[SpecId(0)]", "[u32; @length]"]);
}

#[test]
fn an_empty_array_keeps_a_length_that_spirv_allows() {
    let text = specialized(|options| options.spec_values.extend([given(0, "0")])).unwrap();
    assert_has(&text, &["SpecConstantOp IAdd, 0i32, 0i32", "[u32; @0]"]);
}

#[test]
fn bad_specializations_name_their_cause() {
    let error = |id, value| specialized(|o| o.spec_values.extend([given(id, value)])).unwrap_err();
    assert_has(&error(9, "1"), &["no specialization constant has the id 9; the module has 0, 1"]);
    assert_has(&error(1, "-1"), &["constant 1 (`width`): `-1` is not an unsigned integer of 32"]);
    assert_has(&error(0, "-1"), &["makes the length `length` of an array -4"]);
}

#[test]
fn values_are_checked_against_the_type() {
    let bits = |ty: &str, value: SpecValue| {
        let constant = if ty == "bool" { "SpecConstantTrue" } else { "SpecConstant 1" };
        let source = format!("tir 1\n@c: {ty} = {constant} #[SpecId(0)]");
        let module = run(&["specialize"], &source, |o| o.spec_values.extend([(0, value.clone())]));
        let module = module.ok()?;
        let globals = module.globals();
        globals.bits(globals.iter().find(|&global| globals.name(global).is_some())?.into())
    };
    for (ty, text, expected) in [
        ("bool", " False ", Some(0)),
        ("bool", "2", None),
        ("i8", "-128", Some(0x80)),
        ("i8", "128", None),
        ("i8", "0xFF", Some(0xff)),
        ("i8", "-0x10", Some(0xf0)),
        ("u8", "256", None),
        ("u32", "1.0", None),
        ("u32", "", None),
        ("u64", "18446744073709551615", Some(u64::MAX)),
        ("f16", "1.5", Some(0x3e00)),
        ("f16", "1e6", None),
        ("f32", "-inf", Some(0xff80_0000)),
        ("f32", "1,5", None),
        ("f64", "2", Some(2.0_f64.to_bits())),
    ] {
        assert_eq!(bits(ty, SpecValue::Text(text.into())), expected, "{text} as {ty}");
    }
    assert_eq!(bits("bool", SpecValue::Bits(4)), Some(1));
    assert_eq!(bits("u16", SpecValue::Bits(0x1_0000)), None);
}

#[test]
fn each_of_many_entry_points_keeps_the_inputs_that_it_reaches() {
    // Each function reads its own input and calls the next.
    const COUNT: usize = 70;
    let each = |line: &dyn Fn(usize) -> String| (0..COUNT).map(line).collect::<String>();
    let all = each(&|i| format!(", @in{i}"));
    let source = [
        "tir 1\n".to_owned(),
        each(&|i| format!("@in{i}: ptr<Input, f32> = Variable Input\n")),
        each(&|i| format!("entry Vertex \"f{i}\" @f{i}({})\n", &all[2..])),
        each(&|i| format!("fn @f{i}() {{ %0: f32 = Load @in{i}; FunctionCall @f{} }}\n", i + 1)),
        format!("fn @f{COUNT}() {{}}"),
    ];
    let mut module = text::parse(&source.concat()).unwrap();
    let inputs = module.entry_points()[0].interface.clone();
    tepui_opt::pass("dead-globals", &Options::default()).unwrap().run(&mut module).unwrap();
    for (at, entry) in module.entry_points().iter().enumerate() {
        assert_eq!(entry.interface, inputs[at..]);
    }
}

#[test]
fn a_conversion_is_left_to_a_device_that_rounds_toward_zero() {
    for (mode, stays) in [("RoundingModeRTZ(16)", true), ("RoundingModeRTZ(64)", false)] {
        let source = format!(
            r#"tir 1
            spirv 1.4
            capabilities Shader, Float16, RoundingModeRTZ
            @wide: f32 = SpecConstant 1.0009 #[SpecId(0)]
            @narrow: f16 = SpecConstantOp FConvert, @wide
            entry GLCompute "main" @main()
            fn @main() #[mode {mode}] {{}}"#
        );
        let module = run(&["specialize"], &source, |it| it.freeze_spec_constants = true).unwrap();
        assert_eq!(text::print(&module).contains("FConvert"), stays, "{mode}");
    }
}
