//! Debug information follows the code, and never steers it.

use std::collections::HashMap;

use tepui::ir::{Def, Inst, Module, Op, Source, Type, Value, spv};
use tepui::opt::{InlineMode, pipeline};
use tepui::{Level, Options};
use tepui_smith::{Choices, Program};
use tepui_testing::{compile, disassemble, validate};

const SHADER: &str = "#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Io { uint io[32]; };
struct Pair { uint low, high; };
uint calls;
shared uint unread;
uint triple(uint x) {
    return x * 3u;                                  // line 8
}
uint step_up(inout Pair pair) {
    ++calls;
    if (pair.low > pair.high) return 0u;
    pair.low = triple(pair.low);                    // line 13
    return pair.high - pair.low;
}
void main() {
    Pair pair = Pair(io[0], io[1]);
    uint unused = io[9] / 7u, table[3] = uint[3](4u, 5u, 9u);
    uint sum = 0u;
    calls = 0u;
    for (uint i = 0u; i < io[2]; ++i) {
        if (i == 5u) continue;
        sum += step_up(pair);                       // line 23
    }
    for (uint i = 0u; i < 3u; ++i) io[i + 4u] = sum > i ? table[i] : table[sum % 3u];
    switch (sum) { case 1u: sum = 8u; case 2u: unread = sum; break; default: { uint t = sum; } }
    io[3] = sum + calls;
}";

fn optimize(words: &[u32], choose: impl Fn(&mut Options)) -> Vec<u32> {
    let mut options = Options::default();
    choose(&mut options);
    let words = tepui::optimize(words, &options).unwrap();
    validate(&words);
    words
}

fn strip(words: &[u32]) -> Vec<u32> {
    optimize(words, |options| (options.level, options.strip_debug) = (Level::None, true))
}

/// The text of the functions. The globals may differ in order, so they are numbered as they are met.
fn code(words: &[u32]) -> String {
    let text = tepui::ir::text::print(&tepui::spirv::read(words).unwrap());
    let mut numbers = HashMap::new();
    let renumber = |part: &str| {
        let (old, rest) = part.split_at(part.find(|c: char| !c.is_ascii_digit()).unwrap());
        let next = numbers.len();
        format!("@{}{rest}", numbers.entry(old.to_owned()).or_insert(next))
    };
    text[text.find("\nfn ").unwrap()..].split('@').skip(1).map(renumber).collect()
}

const CHOICES: [fn(&mut Options); 5] = [
    |_| {},
    |options| options.level = Level::Size,
    |options| options.inline.mode = InlineMode::None,
    |options| (options.inline.mode, options.inline.budget) = (InlineMode::All, Some(0)),
    |options| (options.legalize, options.unroll.partial_factor) = (true, 2),
];

#[test]
fn stripping_afterwards_leaves_the_code_that_stripping_first_does() {
    for flag in ["-g", "-gVS"] {
        let input = compile("in.comp", SHADER, &[flag]);
        let bare = strip(&input);
        let text = disassemble(&bare);
        for part in ["Debug", "OpLine", "OpName", "OpString", "OpSource", "non_semantic"] {
            assert!(!text.contains(part), "{part} in\n{text}");
        }
        for choose in CHOICES {
            assert_eq!(code(&strip(&optimize(&input, choose))), code(&optimize(&bare, choose)));
        }
    }
}

/// Gives each instruction a line and a scope, and each value and variable a record.
fn describe_everything(module: &mut Module) {
    let globals = module.globals_mut();
    let file = globals.add(Def::new(Op::String, Type::VOID, &[]).with_literals(&[0])).into();
    let [source, plain] = [(Op::DebugSource, &[file][..]), (Op::DebugExpression, &[])]
        .map(|(op, operands)| Value::from(globals.add(Def::new(op, Type::VOID, operands))));
    for func in module.funcs().collect::<Vec<_>>() {
        let mut function = module.edit(func);
        let insts: Vec<Inst> = function.blocks().flat_map(|block| function.insts(block)).collect();
        for (number, inst) in (0..).zip(insts) {
            let globals = function.globals_mut();
            let n = globals.u32(number);
            let mut at = Source::default();
            let mut marker =
                |op, operands| Some(globals.intern(Def::new(op, Type::VOID, operands)));
            let (line, scope) = ([source, n, n, n, n], [source]);
            (at.debug_line, at.debug_scope) =
                (marker(Op::DebugLine, &line), marker(Op::DebugScope, &scope));
            let fields = [file, source, source, n, n, source, n];
            let record = globals.add(Def::new(Op::DebugLocalVariable, Type::VOID, &fields));
            let location = globals.location(at);
            function.set_location(inst, location);
            let (op, next) = match function.op(inst) {
                Op::Variable => (Op::DebugDeclare, function.next(inst)),
                Op::Phi => (Op::DebugValue, Some(function.start(function.block_of(inst)))),
                _ if function.ty(inst) == Type::VOID
                    || !function.globals().is_data(function.ty(inst)) =>
                {
                    continue;
                }
                _ => (Op::DebugValue, function.next(inst)),
            };
            function.insert(
                next.unwrap(),
                Def::new(op, Type::VOID, &[record.into(), inst.into(), plain]),
            );
        }
    }
}

#[test]
fn debug_information_does_not_change_the_code_of_generated_programs() {
    let run = |words: &[u32], choose: fn(&mut Options)| {
        let mut options = Options::default();
        choose(&mut options);
        tepui::optimize(words, &options).unwrap()
    };
    let strip: fn(&mut Options) =
        |options| (options.level, options.strip_debug) = (Level::None, true);
    for (seed, choose) in (30..60).zip(CHOICES.into_iter().cycle()) {
        let mut module = Program::generate(&mut Choices::from_seed(seed)).module;
        describe_everything(&mut module);
        let input = tepui::spirv::write(&module).unwrap();
        let [late, early] = [run(&run(&input, choose), strip), run(&run(&input, strip), choose)];
        assert_eq!(code(&late), code(&early), "seed {seed}");
    }
}

/// The shader under `-O`, as a debugger would read it.
fn optimized(flag: &str) -> Module {
    tepui::spirv::read(&optimize(&compile("in.comp", SHADER, &[flag]), |_| {})).unwrap()
}

#[test]
fn inlined_code_has_its_own_line_and_those_of_the_calls() {
    for (flag, calls) in [("-g", &[][..]), ("-gVS", &[13, 23])] {
        let module = optimized(flag);
        let (main, globals) = (module.view(module.entry_points()[0].func), module.globals());
        let mut insts = main.blocks().flat_map(|block| main.function().insts(block));
        let location = main.location(insts.find(|&inst| main.op(inst) == Op::IMul).unwrap());
        assert_eq!(globals.file_and_line(location), Some(("in.comp".to_owned(), 8)));

        let scope = globals.source(location).debug_scope;
        let first = scope.and_then(|scope| globals.def(scope).operands.get(1));
        let chain = std::iter::successors(first, |&&at| main.def(at).operands.get(2));
        let lines = chain.map(|&at| globals.bits(main.def(at).operands[0]).unwrap());
        assert_eq!(lines.collect::<Vec<u64>>(), calls);
    }
}

#[test]
fn a_promoted_variable_has_its_values() {
    let module = optimized("-gVS");
    let main = module.view(module.entry_points()[0].func);
    let name = |record: Value| spv::unpack_text(main.def(main.def(record).operands[0]).literals);
    let insts = main.blocks().flat_map(|block| main.function().insts_with_debug(block));
    let values = insts.filter(|&inst| main.op(inst) == Op::DebugValue).map(|i| main.operands(i));
    let of_sum = values.filter(|operands| name(operands[0]) == "sum");
    let ops: Vec<Op> = of_sum.map(|operands| main.def(operands[1]).op).collect();
    assert!(ops.starts_with(&[Op::Constant, Op::Phi, Op::IAdd]), "{ops:?}");
}

#[test]
fn records_grow_with_the_code_that_is_left() {
    // Each function calls the one before, so the innermost code has the longest chain.
    let records = |depth: usize| {
        let link = |i| format!("uint f{}(uint x) {{ return f{i}(x) * x; }}\n", i + 1);
        let source = format!(
            "#version 450
            layout(binding = 0) buffer Io {{ uint io; }};
            uint f0(uint x) {{ return x + 1u; }}
            {}void main() {{ io = f{depth}(io); }}",
            (0..depth).map(link).collect::<String>()
        );
        let mut module = tepui::spirv::read(&compile("in.comp", &source, &["-gVS"])).unwrap();
        pipeline(&Options::default()).run(&mut module).unwrap();
        // Those that were made on the way count too.
        module.globals().bound()
    };
    let (few, many) = (records(40), records(160));
    assert!(many < 5 * few, "{few} globals, and {many} for four times the calls");
}

#[test]
fn values_do_not_multiply_where_code_folds_away() {
    let double = |i| format!("uint f{}(uint x) {{ return f{i}(x) + f{i}(7u); }}\n", i + 1);
    let calls = format!(
        "uint f0(uint x) {{ return 1u; }}\n{}void main() {{ uint own = io; io = f14(own); }}",
        (0..14).map(double).collect::<String>()
    );
    let copies = format!(
        "void main() {{
            uint own = io;
            [[unroll]] for (uint i = 0u; i < 30u; ++i) {{ {} io += i * own; }}
        }}",
        (0..400).map(|i| format!("uint v{i} = i;")).collect::<String>()
    );
    for body in [calls, copies] {
        let source = format!(
            "#version 450
            #extension GL_EXT_control_flow_attributes : require
            layout(binding = 0) buffer Io {{ uint io; }};
            {body}"
        );
        let text = disassemble(&optimize(&compile("in.comp", &source, &["-gVS"]), |_| {}));
        let values = text.matches(" DebugValue ").count();
        assert!((1..4000).contains(&values), "{values} values");
    }
}
