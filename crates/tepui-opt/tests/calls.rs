//! Inlining under its options, and on programs too large to write out.

use std::fmt::Write;
use std::sync::Arc;

use tepui_ir::{ConstructKind, Error, Module, Op, Props, text};
use tepui_opt::{InlineCandidate, InlineChoice, InlineMode, InlinePolicy, Options};
use tepui_pass::{Observer, Remark};
use tepui_verify::{Profile, Verifier};

const MIX: &str = "%s: u32 = ShiftRightLogical %x, 15u32
    %t: u32 = BitwiseXor %x, %s
    %r: u32 = IMul %t, 2654435761u32";

/// A module with `functions`, whose `main` applies `@f0` to the first word of a buffer.
fn program(functions: &str) -> Module {
    let source = format!(
        "tir 1
        capabilities Shader, GroupNonUniformArithmetic
        @Data = TypeStruct u32 #[Block, 0: Offset(0)]
        @data: ptr<StorageBuffer, @Data> = Variable StorageBuffer #[DescriptorSet(0), Binding(0)]
        entry GLCompute \"main\" @main()
        fn @main() #[mode LocalSize(1, 1, 1)] {{
            %p: ptr<StorageBuffer, u32> = AccessChain @data, 0u32
            %x: u32 = Load %p
            %r: u32 = FunctionCall @f0, %x
            Store %p, %r
            return
        }}
        {functions}"
    );
    text::parse(&source).unwrap()
}

/// Functions from `%x` to `%r`: `depth` with the code `level`, in which `@next` is the one below,
/// and a last one with the code `leaf`.
fn levels(depth: usize, level: &str, leaf: &str) -> String {
    let mut functions = String::new();
    for at in 0..=depth {
        let code =
            if at == depth { leaf } else { level }.replace("@next", &format!("@f{}", at + 1));
        writeln!(functions, "fn @f{at}(%x: u32) -> u32 {{\n{code}\nreturn %r\n}}").unwrap();
    }
    functions
}

fn tower(depth: usize, level: &str, leaf: &str) -> Module {
    program(&levels(depth, level, leaf))
}

const TWICE: &str = "%a: u32 = FunctionCall @next, %x
    %r: u32 = FunctionCall @next, %a";

/// Two calls in different blocks, which do not reroll.
const BRANCHING: &str = "%a: u32 = FunctionCall @next, %x
    %c: bool = ULessThan %a, 1000000000u32
    if %c { return %a }
    %b: u32 = FunctionCall @next, %a
    %r: u32 = ISub %b, %x";

const SUBGROUP_SUM: &str = "%r: u32 = GroupNonUniformIAdd 3u32, Reduce, %x";

fn options(mode: InlineMode, budget: Option<usize>) -> Options {
    let mut options = Options::default();
    (options.inline.mode, options.inline.budget) = (mode, budget);
    options
}

fn inline(mut module: Module, options: &Options) -> Result<Module, Error> {
    let pipeline = tepui_opt::pass("inline", options)?;
    pipeline.run_observed(&mut module, &mut Verifier::new(Profile::Spirv))?;
    Ok(module)
}

fn optimize(mut module: Module, options: &Options) -> Module {
    let pipeline = tepui_opt::pipeline(options);
    let outcome = pipeline.run_observed(&mut module, &mut Verifier::new(Profile::Spirv)).unwrap();
    assert_eq!(outcome.warnings, [""; 0]);
    module
}

fn count(module: &Module, op: Op) -> usize {
    let functions = module.funcs().map(|func| module.view(func).function());
    let ops = functions.flat_map(|f| f.blocks().flat_map(|b| f.insts(b)).map(|inst| f.op(inst)));
    ops.filter(|&other| other == op).count()
}

fn constructs(module: &Module, kind: ConstructKind) -> usize {
    let functions = module.funcs().map(|func| module.view(func).function());
    functions.map(|f| f.constructs().filter(|&c| f.kind(c) == kind).count()).sum()
}

/// The instructions and their operands, since a phi can be as large as a function.
fn weight(module: &Module) -> usize {
    let functions = module.funcs().map(|func| module.view(func).function());
    let insts = functions.flat_map(|f| f.blocks().flat_map(|b| f.insts(b)).map(|i| f.operands(i)));
    insts.map(|operands| 1 + operands.len()).sum()
}

#[test]
fn recursion_is_an_error_that_names_the_cycle() {
    let function = |name: &str, callee: &str| {
        format!(
            "fn @{name}(%x: u32) -> u32 {{\n%r: u32 = FunctionCall @{callee}, %x\nreturn %r\n}}\n"
        )
    };
    let mutual = [("c", "a"), ("f0", "a"), ("b", "c"), ("a", "b")].map(|(f, g)| function(f, g));
    let cases = [
        (mutual.concat(), ": `a` calls `b` calls `c` calls `a`"),
        (function("f0", "f0"), ": `f0` calls `f0`"),
    ];
    for (functions, cycle) in cases {
        for mode in [InlineMode::Auto, InlineMode::None, InlineMode::All] {
            let error = inline(program(&functions), &options(mode, None)).unwrap_err();
            assert!(error.message().ends_with(cycle), "{error}");
        }
    }
}

#[test]
fn mode_none_keeps_every_call() {
    let module = inline(tower(2, TWICE, MIX), &options(InlineMode::None, None)).unwrap();
    assert_eq!(count(&module, Op::FunctionCall), 5);
}

#[test]
fn mode_none_still_takes_a_call_that_cannot_stay() {
    let functions = "fn @set(%p: ptr<Function, u32>) {\nStore %p, 1u32\nreturn\n}
        fn @f0(%x: u32) -> u32 {
            %pair: ptr<Function, [u32; 2]> = Variable Function
            %part: ptr<Function, u32> = AccessChain %pair, %x
            FunctionCall @set, %part
            %r: u32 = Load %part
            return %r
        }";
    let module = inline(program(functions), &options(InlineMode::None, None)).unwrap();
    assert_eq!((count(&module, Op::FunctionCall), module.funcs().count()), (1, 2));
}

#[test]
fn growth_stays_within_the_budget() {
    for level in [TWICE, BRANCHING] {
        let before = tower(12, level, MIX).size();
        let sizes = [0, 40, 400, 4000].map(|budget| {
            let module = inline(tower(12, level, MIX), &options(InlineMode::Auto, Some(budget)));
            let size = module.unwrap().size();
            assert!(size <= before + budget, "{before} + {budget} became {size}");
            size
        });
        assert!(sizes[3] > before + 1000, "a large budget is used: {sizes:?}");
    }
}

#[test]
fn the_default_budget_inlines_everything_or_little() {
    let small = inline(tower(5, BRANCHING, MIX), &Options::default()).unwrap();
    assert_eq!(count(&small, Op::FunctionCall), 0);
    let large = tower(40, BRANCHING, MIX);
    assert!(inline(large.clone(), &Options::default()).unwrap().size() <= large.size() * 3 / 2);
}

#[test]
fn a_tree_of_calls_on_constants_folds() {
    let level = "%a: u32 = FunctionCall @next, 3u32
        %b: u32 = FunctionCall @next, 5u32
        %c: u32 = IAdd %a, %b
        %r: u32 = BitwiseXor %c, %x";
    let module = optimize(tower(60, level, MIX), &Options::default());
    assert_eq!(count(&module, Op::FunctionCall), 0);
    assert!(module.size() <= 5, "{}", text::print(&module));
}

#[test]
fn a_chain_is_copied_once() {
    let level = "%c: bool = ULessThan %x, 9u32
        if %c {}
        %y: u32 = Phi then: 1u32, else: %x
        %a: u32 = FunctionCall @next, %y
        %r: u32 = IAdd %a, %x";
    let module = inline(tower(500, level, MIX), &options(InlineMode::Auto, Some(0))).unwrap();
    assert_eq!((module.funcs().count(), constructs(&module, ConstructKind::If)), (1, 500));
    let main = module.view(module.entry_points()[0].func);
    assert!(main.inst_bound() < 2 * main.size());
}

#[test]
fn nesting_stays_within_the_limit() {
    let level = "%c: bool = ULessThan %x, 9u32
        if %c { %a: u32 = FunctionCall @next, %x }
        %r: u32 = Phi then: %a, else: %x";
    let module = inline(tower(1100, level, MIX), &Options::default()).unwrap();
    assert_eq!(count(&module, Op::FunctionCall), 1);
    let module = inline(tower(1100, level, MIX), &options(InlineMode::All, None)).unwrap();
    assert_eq!(count(&module, Op::FunctionCall), 0);
}

#[test]
fn many_returns_share_one_wrapper() {
    let test = |n| format!("%c{n}: bool = IEqual %x, {n}u32\nif %c{n} {{ return {n}u32 }}\n");
    let leaf: String = (0..100).map(test).chain([MIX.to_owned()]).collect();
    let module = inline(tower(0, "", &leaf), &Options::default()).unwrap();
    let main = module.view(module.entry_points()[0].func);
    assert_eq!(main.blocks().map(|block| main.enclosing(block).count()).max(), Some(2));
}

#[test]
fn call_free_code_is_linear_in_size() {
    for level in [TWICE, BRANCHING] {
        let [small, large] = [20, 80].map(|depth| {
            let module = optimize(tower(depth, level, MIX), &options(InlineMode::All, None));
            assert_eq!(count(&module, Op::FunctionCall), 0);
            weight(&module)
        });
        assert!(large < 5 * small, "{small} became {large}");
    }
}

#[test]
fn convergent_code_is_rerolled_but_never_dispatched() {
    let all = options(InlineMode::All, Some(0));
    let rerolled = optimize(tower(30, TWICE, SUBGROUP_SUM), &all);
    assert_eq!(count(&rerolled, Op::FunctionCall), 0);
    assert!(count(&rerolled, Op::GroupNonUniformIAdd) < 10);

    let copied = inline(tower(4, BRANCHING, SUBGROUP_SUM), &all).unwrap();
    assert_eq!(constructs(&copied, ConstructKind::Loop), 0);
    assert_eq!(count(&copied, Op::GroupNonUniformIAdd), 16);
}

#[test]
fn nothing_is_dispatched_under_maximal_reconvergence() {
    let loops = |extension: Option<&str>| {
        let mut module = tower(4, BRANCHING, "%r: u32 = IAdd %x, 1u32");
        module.header_mut().extensions.extend(extension.map(str::to_owned));
        constructs(
            &inline(module, &options(InlineMode::All, Some(0))).unwrap(),
            ConstructKind::Loop,
        )
    };
    assert_eq!([loops(None), loops(Some("SPV_KHR_maximal_reconvergence"))], [1, 0]);
}

#[test]
fn what_cannot_be_made_call_free_is_an_error() {
    let error = inline(tower(40, BRANCHING, SUBGROUP_SUM), &options(InlineMode::All, None));
    let error = error.unwrap_err().to_string();
    assert!(error.starts_with("function `main` would grow to at least "), "{error}");
}

#[derive(Default)]
struct Remarks(Vec<String>);

impl Observer for Remarks {
    fn wants_remarks(&self) -> bool {
        true
    }

    fn remark(&mut self, remark: Remark) {
        self.0.push(remark.to_string());
    }
}

#[test]
fn a_policy_overrides_the_budget_and_remarks_say_why_calls_stay() {
    struct KeepTheLeaf;
    impl InlinePolicy for KeepTheLeaf {
        fn choose(&self, call: &InlineCandidate<'_>) -> InlineChoice {
            if call.callee.name() == "f3" { InlineChoice::Keep } else { InlineChoice::Inline }
        }
    }
    let run = |options: &Options| {
        let (mut module, mut remarks) = (tower(3, BRANCHING, MIX), Remarks::default());
        tepui_opt::pass("inline", options)
            .unwrap()
            .run_observed(&mut module, &mut remarks)
            .unwrap();
        (module, remarks.0)
    };
    let mut options = options(InlineMode::Auto, Some(0));
    let (_, remarks) = run(&options);
    assert!(remarks[0].ends_with("and the budget has 0 left"), "{remarks:?}");

    options.inline.policy = Some(Arc::new(KeepTheLeaf));
    let (module, remarks) = run(&options);
    assert_eq!((module.funcs().count(), count(&module, Op::FunctionCall)), (2, 8));
    assert_eq!(remarks, ["in `f2`: call to `f3` kept: the policy says so"; 2]);

    options.inline.mode = InlineMode::None;
    let (module, remarks) = run(&options);
    assert_eq!(remarks.len(), count(&module, Op::FunctionCall));
    assert!(remarks.iter().all(|remark| remark.ends_with("kept: inlining is off")), "{remarks:?}");
}

#[test]
fn a_call_that_picks_a_handle_stays() {
    let module = program(
        "@Sampler = TypeSampler
        @a: ptr<UniformConstant, @Sampler> = Variable UniformConstant
        @b: ptr<UniformConstant, @Sampler> = Variable UniformConstant
        op look()
        fn @pick(%c: bool) -> @Sampler {
            %a: @Sampler = Load @a
            %b: @Sampler = Load @b
            if %c { return %a }
            return %b
        }
        fn @f0(%x: u32) -> u32 {
            %c: bool = IEqual %x, 1u32
            %s: @Sampler = FunctionCall @pick, %c
            %r: u32 = look %s
            return %r
        }",
    );
    let run = |mode| {
        let mut module = module.clone();
        tepui_opt::pass("inline", &options(mode, None))?.run(&mut module)?;
        Ok::<usize, Error>(count(&module, Op::FunctionCall))
    };
    assert_eq!(run(InlineMode::Auto), Ok(1));
    assert!(run(InlineMode::All).unwrap_err().message().contains("returns a handle"));
}

#[test]
fn a_number_that_may_only_be_stored_is_widened_between_states() {
    let level = "%p: ptr<StorageBuffer, u16> = AccessChain @halves, 0u32
        %half: u16 = Load %p
        %a: u32 = FunctionCall @next, %x
        %c: bool = ULessThan %a, 9u32
        if %c { %b: u32 = FunctionCall @next, %a }
        %r: u32 = Phi then: %b, else: %a
        %q: ptr<StorageBuffer, u16> = AccessChain @halves, 1u32
        Store %q, %half";
    let buffer = "@Halves = TypeStruct u16, u16 #[Block, 0: Offset(0), 1: Offset(2)]
        @halves: ptr<StorageBuffer, @Halves> = Variable StorageBuffer\n";
    let functions = buffer.to_owned() + &levels(4, level, MIX);
    let module = inline(program(&functions), &options(InlineMode::All, Some(0))).unwrap();
    assert_eq!(count(&module, Op::FunctionCall), 0);
    assert!(count(&module, Op::SConvert) >= 2, "{}", text::print(&module));
}

#[test]
fn summaries_name_what_is_read_and_written() {
    let mut module = program(
        "@g: ptr<Private, u32> = Variable Private
        @h: ptr<Private, u32> = Variable Private
        fn @copy(%from: ptr<Private, u32>, %to: ptr<Private, u32>, %n: u32) {
            %v: u32 = Load %from
            Store %to, %v
            return
        }
        fn @f0(%x: u32) -> u32 {
            %local: ptr<Function, u32> = Variable Function
            Store %local, %x
            FunctionCall @copy, @g, @h, %x
            %r: u32 = GroupNonUniformIAdd 3u32, Reduce, %x
            return %r
        }",
    );
    tepui_opt::pass("summarize-calls", &Options::default()).unwrap().run(&mut module).unwrap();
    let globals = module.globals();
    let summary = |name: &str| {
        let func = module.funcs().find(|&func| module.view(func).name() == name).unwrap();
        globals.summary(func).unwrap()
    };
    assert_eq!(summary("copy").params, [Props::READS, Props::WRITES, Props::empty()]);
    assert!(summary("copy").props.is_pure() && !summary("copy").props.contains(Props::CONVERGENT));
    let named = summary("f0").globals.iter().map(|&(g, how)| (globals.name(g).unwrap(), how));
    assert!(named.eq([("g".to_owned(), Props::READS), ("h".to_owned(), Props::WRITES)]));
    assert_eq!(summary("f0").props, Props::CONVERGENT | Props::DIVERGENT);
}
