//! Which addresses overlap, and which instructions touch them.

use tepui_ir::spv::BuiltIn;
use tepui_ir::{Module, Props, Summary, Value, View, text};
use tepui_semantics::Address;
use tepui_semantics::Overlap::{self, Contains, Disjoint, Maybe, Same, Within};

const SOURCE: &str = "tir 1
@n: u32 = SpecConstant 0
@Pair = TypeStruct u32, [u32; 4]
@Data = TypeStruct u32, u32 #[Block]
@Old = TypeStruct u32 #[BufferBlock]
@Mixed = TypeStruct u32, u32, u32 #[Block, 1: Coherent, 2: NonWritable]
@private: ptr<Private, u32> = Variable Private
@other: ptr<Private, u32> = Variable Private
@shared: ptr<Workgroup, u32> = Variable Workgroup
@laid: ptr<Workgroup, @Data> = Variable Workgroup
@overlaid: ptr<Workgroup, @Data> = Variable Workgroup
@input: ptr<Input, u32> = Variable Input
@volatile: ptr<Input, u32> = Variable Input #[Volatile]
@uniform: ptr<Uniform, @Data> = Variable Uniform
@old: ptr<Uniform, @Old> = Variable Uniform
@buffer: ptr<StorageBuffer, @Data> = Variable StorageBuffer
@readonly: ptr<StorageBuffer, @Data> = Variable StorageBuffer #[NonWritable]
@mixed: ptr<StorageBuffer, @Mixed> = Variable StorageBuffer #[Restrict]
@buffers: ptr<StorageBuffer, [@Data; 2]> = Variable StorageBuffer

fn @f(%i: u32, %j: u32, %param: ptr<Function, u32>, %param2: ptr<Function, u32>, \
%passed: ptr<Private, u32>, %far: ptr<PhysicalStorageBuffer, @Data>) {
  %local: ptr<Function, u32> = Variable Function
  %v: ptr<Function, @Pair> = Variable Function
  %v_0: ptr<Function, u32> = AccessChain %v, 0u32
  %v_1: ptr<Function, [u32; 4]> = AccessChain %v, 1u32
  %v_1_2: ptr<Function, u32> = AccessChain %v, 1u32, 2u32
  %v_1_3: ptr<Function, u32> = AccessChain %v, 1u32, 3u32
  %v_1_i: ptr<Function, u32> = AccessChain %v, 1u32, %i
  %v_1_j: ptr<Function, u32> = AccessChain %v, 1u32, %j
  %v_1_n: ptr<Function, u32> = AccessChain %v, 1u32, @n
  %copy: ptr<Function, [u32; 4]> = CopyObject %v_1
  %copy_2: ptr<Function, u32> = InBoundsAccessChain %copy, 2i32
  %copy_i: ptr<Function, u32> = AccessChain %copy, %i
  %far_0: ptr<PhysicalStorageBuffer, u32> = AccessChain %far, 0u32
  %far_1: ptr<PhysicalStorageBuffer, u32> = AccessChain %far, 1u32
  %beyond: ptr<PhysicalStorageBuffer, u32> = PtrAccessChain %far_0, 1u32
  %buffers_0_0: ptr<StorageBuffer, u32> = AccessChain @buffers, 0u32, 0u32
  %buffers_0_1: ptr<StorageBuffer, u32> = AccessChain @buffers, 0u32, 1u32
  %buffers_1_0: ptr<StorageBuffer, u32> = AccessChain @buffers, 1u32, 0u32
  %mixed_0: ptr<StorageBuffer, u32> = AccessChain @mixed, 0u32
  %mixed_1: ptr<StorageBuffer, u32> = AccessChain @mixed, 1u32
  %mixed_2: ptr<StorageBuffer, u32> = AccessChain @mixed, 2u32
  STATEMENT
}

fn @callee(%a: ptr<Function, u32>, %b: ptr<Function, u32>) {}
";

fn module(statement: &str) -> Module {
    text::parse(&SOURCE.replace("STATEMENT", statement)).unwrap()
}

fn function(module: &Module) -> View<'_> {
    module.view(module.funcs().next().unwrap())
}

fn value(function: View<'_>, name: &str) -> Value {
    let globals = function.globals();
    let insts = function.params().iter().copied().chain(function.insts(function.entry()));
    let mut values = (insts.map(|inst| (inst.into(), function.annotations(inst))))
        .chain(globals.iter().map(|global| (global.into(), globals.annotations(global))));
    values.find(|&(_, list)| globals.name_in(list, None).as_deref() == Some(name)).expect(name).0
}

fn address(function: View<'_>, name: &str) -> Address {
    Address::of(function, value(function, name)).unwrap()
}

#[track_caller]
fn assert_overlaps(cases: &[(&str, Overlap, &str)]) {
    let module = module("");
    let f = function(&module);
    for &(a, expected, b) in cases {
        let reverse = match expected {
            Contains => Within,
            symmetric => symmetric,
        };
        assert_eq!(address(f, a).overlap(f, &address(f, b)), expected, "{a}, {b}");
        assert_eq!(address(f, b).overlap(f, &address(f, a)), reverse, "{b}, {a}");
    }
}

/// Those of the addresses in `names` that pass `test`.
fn those(function: View<'_>, names: &str, test: impl Fn(Address) -> bool) -> String {
    names.split(' ').filter(|name| test(address(function, name))).collect::<Vec<&str>>().join(" ")
}

#[test]
fn an_address_is_a_root_and_a_path() {
    let module = module("");
    let f = function(&module);
    let (element, one) = (address(f, "copy_i"), f.def(value(f, "v_1")).operands[1]);
    assert_eq!((element.root(), element.path()), (value(f, "v"), Some(&[one, value(f, "i")][..])));
    assert_eq!((address(f, "beyond").root(), address(f, "beyond").path()), (value(f, "far"), None));
    assert_eq!(Address::of(f, value(f, "i")), None);
}

#[test]
fn paths_from_one_root_are_compared_index_by_index() {
    assert_overlaps(&[
        ("v_1_2", Same, "copy_2"),
        ("v_1_i", Same, "copy_i"),
        ("v", Contains, "v_1_i"),
        ("copy", Contains, "v_1_3"),
        ("v_1_2", Disjoint, "v_1_3"),
        ("v_0", Disjoint, "v_1_i"),
        ("v_1_i", Maybe, "v_1_j"),
        ("v_1_i", Maybe, "v_1_2"),
        ("v_1_n", Maybe, "v_1_2"),
        ("far_0", Disjoint, "far_1"),
        ("beyond", Maybe, "far_1"),
    ]);
}

#[test]
fn variables_are_disjoint_unless_they_may_be_bound_to_the_same_memory() {
    assert_overlaps(&[
        ("local", Disjoint, "v"),
        ("private", Disjoint, "other"),
        ("private", Disjoint, "shared"),
        ("shared", Disjoint, "laid"),
        ("laid", Maybe, "overlaid"),
        ("buffer", Maybe, "readonly"),
        ("buffer", Maybe, "old"),
        ("buffer", Maybe, "far_0"),
        ("buffer", Disjoint, "uniform"),
        ("buffer", Disjoint, "mixed_0"),
        ("far_0", Maybe, "mixed_0"),
        ("buffers_0_0", Maybe, "buffers_1_0"),
        ("buffers_0_0", Disjoint, "buffers_0_1"),
    ]);
}

#[test]
fn a_parameter_may_point_at_anything_of_its_class_but_local_variables() {
    assert_overlaps(&[
        ("param", Maybe, "param2"),
        ("passed", Maybe, "private"),
        ("param", Disjoint, "local"),
        ("param", Disjoint, "private"),
    ]);
}

#[test]
fn classes_and_decorations_make_memory_constant_or_coherent() {
    let module = module("");
    let f = function(&module);
    let all =
        "local private input volatile uniform old buffer readonly mixed mixed_0 mixed_1 mixed_2";
    assert_eq!(those(f, all, |a| a.is_constant(f)), "input uniform mixed_2");
    assert_eq!(those(f, all, |a| a.is_coherent(f)), "volatile mixed mixed_1");
}

/// What the last statement of `module` may read, and what it may write.
fn touched(module: &Module) -> [String; 2] {
    let f = function(module);
    let inst = f.prev(f.terminator(f.entry())).unwrap();
    let all = "local v_0 param private other shared input buffer";
    [those(f, all, |a| a.may_be_read_by(f, inst)), those(f, all, |a| a.may_be_written_by(f, inst))]
}

#[test]
fn an_instruction_touches_what_it_is_handed_and_what_it_orders() {
    let everything = [
        "local v_0 param private other shared input buffer",
        "local v_0 param private other shared buffer",
    ];
    for (statement, expected) in [
        ("%x: u32 = IAdd %i, %j", ["", ""]),
        ("%x: @Pair = Load %v", ["v_0", ""]),
        ("Store %passed, %i", ["", "private other"]),
        ("CopyMemory %local, @shared", ["shared", "local"]),
        ("ControlBarrier 2u32, 2u32, 264u32", ["shared input buffer", "shared buffer"]),
        ("FunctionCall @callee, %local, %v_0", everything),
    ] {
        assert_eq!(touched(&module(statement)), expected, "{statement}");
    }
    let [_, written] = touched(&module("FunctionCall @callee, %local, %local"));
    assert_eq!(written, "local param private other shared buffer");
}

#[test]
fn a_call_does_what_its_summary_says() {
    let mut module = module("FunctionCall @callee, %local, %v_0");
    let callee = module.funcs().last().unwrap();
    let mut summary = Summary::default();
    summary.params = vec![Props::READS, Props::WRITES];
    summary.globals = vec![(value(function(&module), "other").as_global().unwrap(), Props::WRITES)];
    module.globals_mut().set_summary(callee, Some(summary.clone()));
    assert_eq!(touched(&module), ["local", "v_0 other"]);

    summary.props = Props::WRITES | Props::ANY_MEMORY;
    module.globals_mut().set_summary(callee, Some(summary));
    assert_eq!(touched(&module), ["local", "v_0 param private other shared buffer"]);
}

#[test]
fn a_built_in_is_a_variable_or_a_member_of_a_block() {
    let module = crate::parse(
        "@Vertex = TypeStruct f32, f32 #[Block, 1: BuiltIn(PointSize)]
         @vertices: ptr<Input, [@Vertex; 3]> = Variable Input
         @id: ptr<Input, vec3<u32>> = Variable Input #[BuiltIn(WorkgroupId)]
         fn @f(%i: u32) {
           %x: ptr<Input, u32> = AccessChain @id, 0u32
           %size: ptr<Input, f32> = AccessChain @vertices, %i, 1u32
           %other: ptr<Input, f32> = AccessChain @vertices, 1u32, 0u32
           %whole: ptr<Input, @Vertex> = AccessChain @vertices, 1u32
         }",
    );
    let function = module.view(module.funcs().next().unwrap());
    let all = function.insts(function.entry()).filter_map(|i| Address::of(function, i.into()));
    let found: Vec<_> = all.map(|address| address.built_in(function)).collect();
    assert_eq!(found, [Some(BuiltIn::WorkgroupId), Some(BuiltIn::PointSize), None, None]);
}
