//! Random control flow, with all that the tree does not have: branches without a merge, early exits
//! and arms that join before their merge. The path taken must survive reading and writing.

use std::fmt::Write;

use fastrand::Rng;
use tepui_ir::{ConstructKind, Exit, Module, Op, Table};
use tepui_testing::{assemble_unchecked, validate};

#[derive(Clone, Default)]
struct Node {
    merge: Option<(usize, Option<usize>)>,
    /// None for a return, one for a branch, two for a condition, three for a switch.
    targets: Vec<usize>,
}

struct Graph {
    nodes: Vec<Node>,
    rng: Rng,
}

impl Graph {
    fn fresh<const N: usize>(&mut self) -> [usize; N] {
        std::array::from_fn(|_| {
            self.nodes.push(Node::default());
            self.nodes.len() - 1
        })
    }

    /// Goes on from `at` until control leaves for one of `exits`, or by one of `jumps`.
    fn grow(&mut self, at: usize, exits: &[usize], jumps: &[usize], depth: u32) {
        let out = self.rng.choice([exits, exits, jumps].concat());
        let (merge, targets) = match if depth == 0 { 0 } else { self.rng.u32(0..7) } {
            0 => (None, out.filter(|_| self.rng.u32(0..12) != 0).into_iter().collect()),
            1 => {
                let [next] = self.fresh();
                self.grow(next, exits, jumps, depth - 1);
                let mut targets: Vec<usize> = out.into_iter().chain([next]).collect();
                self.rng.shuffle(&mut targets);
                (None, targets)
            }
            2..=4 => {
                let [yes, no, join, merge] = self.fresh();
                let allowed = if self.rng.bool() { vec![merge] } else { vec![join, merge, no] };
                self.grow(yes, &allowed, jumps, depth - 1);
                self.grow(no, &allowed[..allowed.len().min(2)], jumps, depth - 1);
                self.grow(join, &[merge], jumps, depth - 1);
                self.grow(merge, exits, jumps, depth - 1);
                (Some((merge, None)), vec![yes, no])
            }
            5 => {
                let [header, body, step, merge] = self.fresh();
                let step = if self.rng.u32(0..4) == 0 { header } else { step };
                self.grow(body, &[step], &[merge, step], depth - 1);
                self.grow(merge, exits, jumps, depth - 1);
                self.nodes[step].targets = [header, merge][..self.rng.usize(1..=2)].to_vec();
                self.rng.shuffle(&mut self.nodes[step].targets);
                let targets = [body, merge][..self.rng.usize(1..=2)].to_vec();
                self.nodes[header] = Node { merge: Some((merge, Some(step))), targets };
                (None, vec![header])
            }
            _ => {
                let [first, second, merge] = self.fresh();
                let inner = [&jumps[..jumps.len().min(2) / 2 * 2], &[merge]].concat();
                self.grow(first, &[second, merge], &inner, depth - 1);
                self.grow(second, &[merge], &inner, depth - 1);
                self.grow(merge, exits, jumps, depth - 1);
                let mut targets =
                    vec![first, second, self.rng.choice([first, second, merge]).unwrap()];
                self.rng.shuffle(&mut targets);
                (Some((merge, None)), targets)
            }
        };
        self.nodes[at] = Node { merge, targets };
    }

    fn reached(&self, without: Option<usize>) -> Vec<bool> {
        let (mut reached, mut stack) = (vec![false; self.nodes.len()], vec![0]);
        while let Some(at) = stack.pop() {
            if Some(at) != without && !std::mem::replace(&mut reached[at], true) {
                stack.extend(&self.nodes[at].targets);
            }
        }
        reached
    }

    /// For each node, a dominator whose value it reads without a phi.
    fn sources(&self) -> Vec<Option<usize>> {
        let cut: Vec<Vec<bool>> = (0..self.nodes.len()).map(|at| self.reached(Some(at))).collect();
        (0..cut.len()).map(|at| (0..cut.len()).rfind(|&by| by != at && !cut[by][at])).collect()
    }

    /// Each node mixes its number into a value, and branches on the result.
    fn assembly(&self) -> String {
        let (reached, sources) = (self.reached(None), self.sources());
        let mut text = format!("{}%mix = OpConstant %u32 2654435761\n", crate::LIBRARY);
        for number in 0..self.nodes.len().max(31) {
            writeln!(text, "%c{number} = OpConstant %u32 {number}").unwrap();
        }
        text += "%f = OpFunction %u32 None %fn\n%in0 = OpFunctionParameter %u32\n";
        for (at, node) in self.nodes.iter().enumerate() {
            writeln!(text, "%b{at} = OpLabel").unwrap();
            if !reached[at] {
                text += "OpUnreachable\n";
                continue;
            }
            let preds =
                (0..reached.len()).filter(|&p| reached[p] && self.nodes[p].targets.contains(&at));
            let pairs: Vec<String> = preds.map(|pred| format!("%out{pred} %b{pred}")).collect();
            if at != 0 {
                writeln!(text, "%in{at} = OpPhi %u32 {}", pairs.join(" ")).unwrap();
            }
            let source = sources[at].map_or("%c0".to_owned(), |source| format!("%out{source}"));
            writeln!(
                text,
                "%a{at} = OpIAdd %u32 %in{at} %c{at}\n%m{at} = OpIMul %u32 %a{at} %mix
                %out{at} = OpIAdd %u32 %m{at} {source}
                %top{at} = OpShiftRightLogical %u32 %out{at} %c30\n%low{at} = OpULessThan %bool %top{at} %c2"
            )
            .unwrap();
            text += &match node.merge {
                Some((merge, Some(step))) => format!("OpLoopMerge %b{merge} %b{step} None\n"),
                Some((merge, None)) => format!("OpSelectionMerge %b{merge} None\n"),
                None => String::new(),
            };
            text += &match node.targets[..] {
                [a] => format!("OpBranch %b{a}\n"),
                [a, b] => format!("OpBranchConditional %low{at} %b{a} %b{b}\n"),
                [a, b, other] => format!("OpSwitch %top{at} %b{other} 0 %b{a} 1 %b{b}\n"),
                _ => format!("OpReturnValue %out{at}\n"),
            };
        }
        text + "OpFunctionEnd"
    }

    fn run(&self, sources: &[Option<usize>], mut value: u32) -> Option<u32> {
        let (mut at, mut outs) = (0, vec![0; self.nodes.len()]);
        for _ in 0..200 {
            value = value.wrapping_add(at as u32).wrapping_mul(2_654_435_761);
            value = value.wrapping_add(sources[at].map_or(0, |source| outs[source]));
            outs[at] = value;
            at = match self.nodes[at].targets[..] {
                [a] => a,
                [a, b] => [a, b][value as usize >> 31],
                [a, b, other] => [a, b, other, other][value as usize >> 30],
                _ => return Some(value),
            };
        }
        None
    }
}

/// Runs the module's function, which has only the ops that the graphs and the reader use.
fn run(module: &Module, input: u32) -> u32 {
    let f = module.view(module.funcs().next().unwrap());
    let mut values: Table<_, Option<u32>> = Table::new();
    values[f.params()[0]] = Some(input);
    let (mut from, mut block) = (f.entry(), f.entry());
    loop {
        let before = values.clone();
        let read = |values: &Table<_, Option<u32>>, value: tepui_ir::Value| {
            value
                .as_inst()
                .map_or(f.globals().bits(value).map(|bits| bits as u32), |inst| values[inst])
        };
        for inst in f.insts(block) {
            let operand = |index: usize| read(&values, f.operands(inst)[index]).unwrap();
            values[inst] = match f.op(inst) {
                Op::Phi => read(&before, f.phi_operand(inst, from)),
                Op::IAdd => Some(operand(0).wrapping_add(operand(1))),
                Op::IMul => Some(operand(0).wrapping_mul(operand(1))),
                Op::ShiftRightLogical => Some(operand(0) >> operand(1)),
                Op::ULessThan => Some((operand(0) < operand(1)).into()),
                Op::IEqual => Some((operand(0) == operand(1)).into()),
                _ => f.operands(inst).first().map(|_| operand(0)),
            };
        }
        let operand = values[f.terminator(block)];
        let index = match f.exit(block) {
            Exit::Return => return operand.unwrap(),
            Exit::RepeatIf(when) => usize::from(operand != Some(when.into())),
            Exit::Construct(c) if f.kind(c) == ConstructKind::Switch => {
                let cases = || f.regions(c).iter().map(|&case| f.labels(case));
                let listed =
                    cases().position(|case| case.values.contains(&operand.unwrap().into()));
                listed.or_else(|| cases().position(|case| case.is_default)).unwrap()
            }
            _ => usize::from(operand == Some(0)),
        };
        (from, block) = (block, f.succs(block).nth(index).unwrap());
    }
}

#[test]
fn the_path_taken_survives_reading_and_writing() {
    let mut finished_runs = 0;
    for seed in 0..100 {
        let mut graph = Graph { nodes: vec![Node::default()], rng: Rng::with_seed(seed) };
        graph.grow(0, &[], &[], 2 + seed as u32 % 3);
        let assembly = graph.assembly();
        let read = |words: &[u32]| {
            tepui_spirv::read(words)
                .unwrap_or_else(|error| panic!("seed {seed}: {error}\n{assembly}"))
        };
        let module = read(&assemble_unchecked(&assembly, 3));
        let written = tepui_spirv::write(&module).unwrap();
        println!("seed {seed}");
        validate(&written);
        let (again, sources) = (read(&written), graph.sources());
        for input in 0..40 {
            if let Some(expected) = graph.run(&sources, input) {
                assert_eq!([run(&module, input), run(&again, input)], [expected; 2], "seed {seed}");
                finished_runs += 1;
            }
        }
    }
    assert!(finished_runs > 2000, "{finished_runs}");
}
