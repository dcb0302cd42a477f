//! Random programs that crowd a few words of memory, so that nearly every access meets another.

use std::fmt::Write;

use fastrand::Rng;
use tepui_interp::{Binding, Dispatch};
use tepui_ir::{Module, text};
use tepui_opt::Options;

const PASSES: [&str; 7] = [
    "private-to-local",
    "const-tables",
    "copy-aggregates",
    "forward-stores",
    "dead-stores",
    "split-vars",
    "vars-to-ssa",
];

/// The buffers `@a` and `@b` are bound to the same memory.
const START: &str = r#"tir 1
@Row = distinct TypeArray u32, 2u32 #[ArrayStride(4)]
@Data = TypeStruct @Row, @Row #[Block, 0: Offset(0), 1: Offset(8)]
@a: ptr<StorageBuffer, @Data> = Variable StorageBuffer #[DescriptorSet(0), Binding(0)]
@b: ptr<StorageBuffer, @Data> = Variable StorageBuffer #[DescriptorSet(0), Binding(0)]
@out: ptr<StorageBuffer, @Data> = Variable StorageBuffer #[DescriptorSet(0), Binding(1), Restrict]
@table: @Row = ConstantComposite 5u32, 6u32
@private: ptr<Private, @Row> = Variable Private, @table
entry GLCompute "main" @main

fn @bump(%row: ptr<Function, @Row>) {
  %0: ptr<Function, u32> = AccessChain %row, 0u32
  %1: ptr<StorageBuffer, u32> = AccessChain @b, 1u32, 0u32
  %2: u32 = Load %0
  %3: u32 = Load %1
  Store %0, %3
  Store %1, %2
  return
}

fn @main() #[mode LocalSize(1, 1, 1)] {
  %x: ptr<Function, @Row> = Variable Function
  %y: ptr<Function, @Row> = Variable Function
  %a0: ptr<StorageBuffer, @Row> = AccessChain @a, 0u32
  %a1: ptr<StorageBuffer, @Row> = AccessChain @a, 1u32
  %b1: ptr<StorageBuffer, @Row> = AccessChain @b, 1u32
  %sum: ptr<StorageBuffer, u32> = AccessChain @out, 0u32, 0u32
  CopyMemory %x, %a0
  Store %y, @table
"#;

const ROWS: [(&str, &str); 6] = [
    ("%a0", "StorageBuffer"),
    ("%a1", "StorageBuffer"),
    ("%b1", "StorageBuffer"),
    ("%x", "Function"),
    ("%y", "Function"),
    ("@private", "Private"),
];

struct Program {
    text: String,
    rng: Rng,
    /// The words computed so far that dominate what comes next.
    words: Vec<String>,
}

impl Program {
    fn line(&mut self, line: &str) {
        writeln!(self.text, "{line}").unwrap();
    }

    fn value(&mut self, ty: &str, definition: &str) -> String {
        let name = format!("%v{}", self.text.len());
        self.line(&format!("{name}: {ty} = {definition}"));
        name
    }

    fn word(&mut self) -> String {
        self.words[self.rng.usize(self.words.len().saturating_sub(3)..self.words.len())].clone()
    }

    fn bit(&mut self) -> String {
        let word = self.word();
        self.value("u32", &format!("BitwiseAnd {word}, 1u32"))
    }

    fn condition(&mut self) -> String {
        let bit = self.bit();
        self.value("bool", &format!("IEqual {bit}, 0u32"))
    }

    fn row(&mut self) -> (&'static str, &'static str) {
        ROWS[self.rng.usize(..ROWS.len())]
    }

    fn element(&mut self) -> String {
        let (row, class) = self.row();
        let index =
            if self.rng.u8(..4) == 0 { self.bit() } else { format!("{}u32", self.rng.u8(..2)) };
        self.value(&format!("ptr<{class}, u32>"), &format!("AccessChain {row}, {index}"))
    }

    /// Mixes `word` into the result, and gives the mixture.
    fn observe(&mut self, word: &str) -> String {
        let old = self.value("u32", "Load %sum");
        let scaled = self.value("u32", &format!("IMul {old}, 31u32"));
        let new = self.value("u32", &format!("IAdd {scaled}, {word}"));
        self.line(&format!("Store %sum, {new}"));
        new
    }

    fn region(&mut self, depth: u32, in_loop: bool) {
        let known = self.words.len();
        (0..self.rng.u32(1..4 + 4 * depth)).for_each(|_| self.statement(depth, in_loop));
        self.words.truncate(known);
    }

    fn statement(&mut self, depth: u32, in_loop: bool) {
        match self.rng.u8(..if depth == 0 { 12 } else { 16 }) {
            0..=4 => {
                let element = self.element();
                let word = self.value("u32", &format!("Load {element}"));
                let mixed = self.observe(&word);
                self.words.extend([mixed, word]);
            }
            5..=8 => {
                let (element, word) = (self.element(), self.word());
                self.line(&format!("Store {element}, {word}"));
            }
            9 => {
                let ((to, _), (from, _)) = (self.row(), self.row());
                let all = self.value("@Row", &format!("Load {from}"));
                self.line(&format!("Store {to}, {all}"));
            }
            10 if self.rng.u8(..4) == 0 => self.line("FunctionCall @bump, %y"),
            10 | 11 => {
                let jump =
                    ["return", "break", "continue"][self.rng.usize(..if in_loop { 3 } else { 1 })];
                let (condition, element, word) = (self.condition(), self.element(), self.word());
                self.line(&format!("if {condition} {{\nStore {element}, {word}\n{jump}\n}}"));
            }
            12 | 13 => {
                let condition = self.condition();
                self.line(&format!("if {condition} {{"));
                self.region(depth - 1, in_loop);
                self.line("} else {");
                self.region(depth - 1, in_loop);
                self.line("}");
            }
            _ => {
                let next = format!("%next{}", self.text.len());
                self.line("loop {");
                let trip = self.value("u32", &format!("Phi entry: 0u32, back: {next}"));
                self.words.push(trip.clone());
                self.region(depth - 1, true);
                self.words.pop();
                self.line(&format!("}} continuing {{\n{next}: u32 = IAdd {trip}, 1u32"));
                let more = self.value("bool", &format!("ULessThan {next}, 3u32"));
                self.line(&format!("repeat if {more}\n}}"));
            }
        }
    }
}

fn results(module: &Module, input: &[u8]) -> Dispatch {
    let mut dispatch = Dispatch::default();
    dispatch.buffers.extend([0, 1].map(|binding| (Binding::new(0, binding), input.to_vec())));
    tepui_interp::run(module, &mut dispatch).unwrap();
    dispatch
}

#[test]
fn passes_keep_what_crowded_memory_holds() {
    let passes = PASSES.map(|name| tepui_opt::pass(name, &Options::default()).unwrap());
    let mut changes = [0; PASSES.len()];
    for seed in 0..150 {
        let (text, rng, words) = (START.to_owned(), Rng::with_seed(seed), vec!["7u32".to_owned()]);
        let mut program = Program { text, rng, words };
        program.region(2, false);
        let Program { text, mut rng, .. } = program;
        let mut module = text::parse(&(text + "return\n}")).unwrap();
        let input: Vec<u8> = (0..16).map(|_| rng.u8(..)).collect();
        let expected = results(&module, &input);
        for at in (0..10).map(|_| rng.usize(..PASSES.len())) {
            if passes[at].run(&mut module).unwrap().changed {
                changes[at] += 1;
                tepui_verify::verify(&module).unwrap();
                assert!(results(&module, &input) == expected, "seed {seed}, {}", PASSES[at]);
            }
        }
    }
    assert!(changes.iter().all(|&count| count >= 5), "some pass is hardly tried: {changes:?}");
}
