//! Reading, verifying, writing, `link` and `analyze` take work in proportion to their input. Valgrind
//! counts the machine instructions, so a slow walk shows even if it allocates nothing.

use tepui::ir::text;

use crate::Sandbox;

const SIZES: [usize; 2] = [40, 320];

/// How much more each part of the larger input may cost.
const LIMIT: f64 = 1.15;

fn instructions(sandbox: &Sandbox, line: &str) -> f64 {
    let mut args =
        vec!["--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=counts", "tepui"];
    args.extend(line.split(' '));
    sandbox.ask("valgrind", &args);
    let counts = String::from_utf8_lossy(&sandbox.read("counts")).into_owned();
    counts.rsplit_once("summary:").unwrap().1.trim().parse().unwrap()
}

fn assert_linear(shape: impl Fn(usize) -> String) {
    assert_linear_under(&["link -O0 -o out.spv", "analyze"], SIZES, shape);
}

/// `shape` gives the rest of a module in which `@word` is a variable of 32 bits.
fn assert_linear_under(commands: &[&str], sizes: [usize; 2], shape: impl Fn(usize) -> String) {
    let sandbox = Sandbox::new();
    for n in [1].into_iter().chain(sizes) {
        let module = text::parse(&format!(
            "tir 1\n@word: ptr<Workgroup, u32> = Variable Workgroup\n{}",
            shape(n)
        ))
        .unwrap();
        sandbox.write(
            &format!("{n}.spv"),
            tepui_testing::bytes(&tepui::spirv::write(&module).unwrap()),
        );
    }
    for command in commands {
        let count = |n| instructions(&sandbox, &format!("{command} {n}.spv"));
        let start = count(1);
        let [small, large] = sizes.map(|n| (count(n) - start) / (n - 1) as f64);
        assert!(
            large < small * LIMIT,
            "{command}: each part takes {small:.0} instructions, and then {large:.0}"
        );
    }
}

fn each(n: usize, part: impl Fn(usize) -> String) -> String {
    (0..n).map(|i| part(i) + "\n").collect()
}

fn entry(name: &str, body: &str) -> String {
    format!(
        "entry GLCompute \"{name}\" @{name}\nfn @{name}() #[mode LocalSize(1, 1, 1)] {{\n%x: u32 = Load @word\n{body}\n}}"
    )
}

#[test]
fn entry_points_into_one_chain_of_functions() {
    assert_linear(|n| {
        let link = |i| format!("fn @f{i}() {{ Store @word, 1u32; FunctionCall @f{} }}", i + 1);
        let call = |i| entry(&format!("e{i}"), &format!("FunctionCall @f{i}"));
        format!("{}fn @f{n}() {{}}\n{}", each(n, link), each(n, call))
    });
}

#[test]
fn a_wide_block_whose_members_are_all_read() {
    assert_linear(|n| {
        let read = |i| {
            format!(
                "%p{i}: ptr<Uniform, u32> = AccessChain @block, {i}u32; %v{i}: u32 = Load %p{i}; Store @word, %v{i}"
            )
        };
        let marks: String =
            (0..n).map(|i| format!(", {i}: Name(\"m{i}\"), Offset({})", 4 * i)).collect();
        format!(
            "@Block = TypeStruct {} #[Block{marks}]\n@block: ptr<Uniform, @Block> = Variable Uniform #[DescriptorSet(0), Binding(0)]\n{}",
            vec!["u32"; n].join(", "),
            entry("main", &each(n, read))
        )
    });
}

#[test]
fn a_loop_with_many_breaks_that_set_a_variable() {
    assert_linear(|n| {
        let leave =
            |i| format!("%c{i}: bool = IEqual %x, {i}u32; if %c{i} {{ Store %v, {i}u32; break }}");
        entry(
            "main",
            &format!(
                "%v: ptr<Function, u32> = Variable Function\nloop {{\n{}}}\n%y: u32 = Load %v; Store @word, %y",
                each(n, leave)
            ),
        )
    });
}

#[test]
fn a_deep_nest_whose_values_are_all_live_inside() {
    assert_linear(|n| {
        let open =
            |i| format!("%v{i}: u32 = Load @word; %c{i}: bool = ULessThan %v{i}, %x; if %c{i} {{");
        entry(
            "main",
            &format!(
                "{}{}{}",
                each(n, open),
                each(n, |i| format!("Store @word, %v{i}")),
                "}\n".repeat(n)
            ),
        )
    });
}

#[test]
fn many_variables_that_are_given_one_wide_array() {
    assert_linear_under(&["opt --passes copy-aggregates -o out.spv"], [150, 900], |n| {
        let variables =
            each(n, |i| format!("%v{i}: ptr<Function, [u32; {n}]> = Variable Function"));
        let (members, stores) =
            (vec!["%y"; n].join(", "), each(n, |i| format!("Store %v{i}, %all")));
        let body = format!(
            "{variables}%y: u32 = IAdd %x, %x\n%all: [u32; {n}] = CompositeConstruct {members}\n{stores}"
        );
        entry("main", &body)
    });
}

#[test]
fn statistics_of_many_functions_that_are_each_cleaned_up() {
    assert_linear_under(&["opt -O --stats -o out.spv"], SIZES, |n| {
        let function = |i| format!("fn @f{i}() #[control(DontInline)] {{ Store @word, {i}u32 }}");
        each(n, function) + &entry("main", &each(n, |i| format!("FunctionCall @f{i}")))
    });
}
