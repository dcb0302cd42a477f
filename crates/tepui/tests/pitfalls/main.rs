//! Small shaders of kinds that optimizers are known to get wrong, through the standard pipelines.

mod calls;
mod control;
mod debug;
mod effects;
mod hlsl;
mod interface;
mod loops;

use tepui::ir::Module;
use tepui::{Level, Options};
use tepui_interp::{Binding, Dispatch};
use tepui_testing::{assemble, bytes, compile, disassemble, validate, words};

/// How many words the buffer of each shader has.
const WORDS: usize = 32;

/// A compute shader of `lanes` invocations, whose `source` may use the buffer `uint io[32]`.
fn compute(lanes: u32, source: &str) -> Vec<u32> {
    let source = format!(
        "#version 450
        #extension GL_EXT_control_flow_attributes : require
        layout(local_size_x = {lanes}) in;
        layout(binding = 0) buffer Io {{ uint io[{WORDS}]; }};
        {source}"
    );
    compile("in.comp", &source, &[])
}

/// The same in SPIR-V 1.`minor` assembly. `body` follows the label `%start` of `%main`, and may use
/// `%bool`, `%uint`, the constants `%u0` to `%u7`, and the pointers `%io0` to `%io7`.
fn assembled(minor: u8, sections: Sections<'_>, body: &str) -> Vec<u32> {
    let Sections { declarations, mode, globals } = sections;
    let each = |line: fn(u32) -> String| (0..8).map(line).collect::<String>();
    let constants = each(|i| format!("%u{i} = OpConstant %uint {i}\n"));
    let pointers = each(|i| format!("%io{i} = OpAccessChain %word %io %u0 %u{i}\n"));
    let (variables, rest): (Vec<&str>, Vec<&str>) =
        body.lines().partition(|line| line.contains("OpVariable"));
    let (variables, rest) = (variables.join("\n"), rest.join("\n"));
    let text = format!(
        "OpCapability Shader
        {declarations}
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main \"main\" %io
        {mode}
        OpDecorate %words ArrayStride 4
        OpDecorate %Io Block
        OpMemberDecorate %Io 0 Offset 0
        OpDecorate %io DescriptorSet 0
        OpDecorate %io Binding 0
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %bool = OpTypeBool
        %uint = OpTypeInt 32 0
        {constants}
        %words = OpTypeRuntimeArray %uint
        %Io = OpTypeStruct %words
        %block = OpTypePointer StorageBuffer %Io
        %word = OpTypePointer StorageBuffer %uint
        %io = OpVariable %block StorageBuffer
        {globals}
        %main = OpFunction %void None %signature
        %start = OpLabel
        {variables}
        {pointers}
        {rest}
        OpReturn
        OpFunctionEnd"
    );
    assemble(&text, minor)
}

/// What a shader in assembly has outside its function.
#[derive(Clone, Copy)]
struct Sections<'a> {
    declarations: &'a str,
    mode: &'a str,
    globals: &'a str,
}

const PLAIN: Sections<'static> =
    Sections { declarations: "", mode: "OpExecutionMode %main LocalSize 1 1 1", globals: "" };

/// A valid result of optimization.
struct Output {
    level: Level,
    words: Vec<u32>,
    text: String,
}

impl Output {
    /// How many instructions have all of `tokens` in their assembly text.
    fn count(&self, tokens: &str) -> usize {
        let has_all = |line: &&str| {
            tokens.split(' ').all(|token| line.split([' ', '|']).any(|other| other == token))
        };
        self.text.lines().filter(has_all).count()
    }

    #[track_caller]
    fn assert_count(&self, tokens: &str, expected: usize) {
        assert_eq!(
            self.count(tokens),
            expected,
            "`{tokens}` for {:?} in\n{}",
            self.level,
            self.text
        );
    }
}

/// The results of `-O` and `-Os`.
fn optimized(input: &[u32]) -> [Output; 2] {
    optimized_with(input, |_| {})
}

fn optimized_with(input: &[u32], choose: impl Fn(&mut Options)) -> [Output; 2] {
    [Level::Speed, Level::Size].map(|level| {
        let mut options = Options::default();
        options.level = level;
        choose(&mut options);
        let words = tepui::optimize(input, &options).unwrap();
        validate(&words);
        Output { level, text: disassemble(&words), words }
    })
}

/// Buffers of random words, every other one of them small so that comparisons go both ways.
fn buffers() -> impl Iterator<Item = Vec<u32>> {
    let mut random = fastrand::Rng::with_seed(1);
    let limits = [u32::MAX, 7].into_iter().cycle().take(32);
    limits.map(move |limit| (0..WORDS).map(|_| random.u32(..=limit)).collect())
}

/// What `module` leaves in a buffer that held `io`.
fn run(module: &Module, io: &[u32], specialization: &[(u32, u64)]) -> Vec<u32> {
    let (mut dispatch, binding) = (Dispatch::default(), Binding::new(0, 0));
    dispatch.buffers.insert(binding, bytes(io));
    dispatch.specialization.extend(specialization.iter().copied());
    tepui_interp::run(module, &mut dispatch).unwrap();
    words(&dispatch.buffers[&binding])
}

/// Checks that `shader` does to a buffer what `model` does.
fn assert_computes(shader: &[u32], specialization: &[(u32, u64)], model: impl Fn(&mut [u32])) {
    let module = tepui::spirv::read(shader).unwrap();
    for io in buffers() {
        let mut expected = io.clone();
        model(&mut expected);
        assert_eq!(run(&module, &io, specialization), expected, "from {io:?}");
    }
}

/// The results of `-O` and `-Os`, once they and `input` have been seen to do what `model` does.
fn checked(input: &[u32], model: impl Fn(&mut [u32])) -> [Output; 2] {
    assert_computes(input, &[], &model);
    let outputs = optimized(input);
    outputs.iter().for_each(|output| assert_computes(&output.words, &[], &model));
    outputs
}
