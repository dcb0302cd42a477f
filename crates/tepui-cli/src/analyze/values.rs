//! What is uniform, what is live, and how many registers that takes.

use std::fmt;

use serde_json::json;
use tepui::dataflow::{Divergence, Liveness, RegisterKind, RegisterPressure};
use tepui::facts::KnownValues;
use tepui::ir::{Block, Inst, Table, Type, View};
use tepui::pass::Analyses;

use super::Speller;

/// What is shown of one function.
pub(super) struct FunctionReport {
    name: String,
    registers: u32,
    /// The peaks of uniform registers and of the others.
    registers_by_kind: [u32; 2],
    values: Tally,
    branches: Tally,
    /// Those that a path reaches, in the order of the code, if they are asked for.
    blocks: Vec<BlockReport>,
}

#[derive(Clone, Copy)]
struct Tally {
    uniform: usize,
    divergent: usize,
}

impl Tally {
    fn of(is_uniform: impl Iterator<Item = bool>) -> Self {
        is_uniform.fold(Self { uniform: 0, divergent: 0 }, |tally, is_uniform| Self {
            uniform: tally.uniform + usize::from(is_uniform),
            divergent: tally.divergent + usize::from(!is_uniform),
        })
    }

    fn json(self) -> serde_json::Value {
        json!({ "uniform": self.uniform, "divergent": self.divergent })
    }
}

struct BlockReport {
    line: Option<u32>,
    registers: u32,
    live_in: Vec<String>,
    uniform: Vec<String>,
    divergent: Vec<String>,
    /// Each value of which anything is known, and what.
    known: Vec<(String, String)>,
    /// Counted from 1, as they are shown.
    successors: Vec<usize>,
    /// Whether the branch is uniform, if there is a choice.
    branch: Option<bool>,
}

impl FunctionReport {
    pub(super) fn new(speller: &Speller<'_>, analyses: &mut Analyses, with_blocks: bool) -> Self {
        let function = speller.function;
        let uniformity = analyses.get(Divergence, function);
        let facts = analyses.get(KnownValues, function);
        let live = analyses.get(Liveness, function);
        let pressure = analyses.get(RegisterPressure, function);
        analyses.forget(function.func());
        let (reachable, mut numbers) = (function.reachable(), Table::<Block, usize>::new());
        let blocks = || function.blocks().filter(|&block| reachable[block]);
        blocks().zip(1..).for_each(|(block, number)| numbers[block] = number);
        let line = |inst: Inst| Some(function.globals().file_and_line(function.location(inst))?.1);
        let branch =
            |block| function.succs(block).nth(1).map(|_| uniformity.is_uniform_branch(block));
        let report = |block: Block| {
            let (uniform, divergent) =
                values(function, block).partition(|&inst| uniformity.is_uniform(inst));
            let spell = |insts: Vec<Inst>| insts.into_iter().map(|v| speller.value(v)).collect();
            BlockReport {
                line: function.insts(block).find_map(line),
                registers: pressure.peak_in(block),
                live_in: spell(live.live_in(block).collect()),
                uniform: spell(uniform),
                divergent: spell(divergent),
                known: values(function, block)
                    .filter_map(|inst| {
                        Some((speller.value(inst), super::known::describe(&facts, function, inst)?))
                    })
                    .collect(),
                successors: function.succs(block).map(|to| numbers[to]).collect(),
                branch: branch(block),
            }
        };
        let values = blocks().flat_map(|block| values(function, block));
        Self {
            name: function.name(),
            registers: pressure.peak(),
            registers_by_kind: [RegisterKind::Uniform, RegisterKind::PerLane]
                .map(|kind| pressure.peak_of(kind)),
            values: Tally::of(values.map(|inst| uniformity.is_uniform(inst))),
            branches: Tally::of(blocks().filter_map(branch)),
            blocks: blocks().filter(|_| with_blocks).map(report).collect(),
        }
    }

    pub(super) fn json(&self) -> serde_json::Value {
        let block = |(block, number): (&BlockReport, usize)| {
            json!({
                "number": number,
                "line": block.line,
                "registers": block.registers,
                "live_in": block.live_in,
                "uniform": block.uniform,
                "divergent": block.divergent,
                "known": block.known.iter().map(|(value, facts)| json!({ "value": value, "facts": facts })).collect::<Vec<_>>(),
                "successors": block.successors,
                "uniform_branch": block.branch,
            })
        };
        let mut all = json!({
            "name": self.name,
            "registers": self.registers,
            "uniform_registers": self.registers_by_kind[0],
            "per_lane_registers": self.registers_by_kind[1],
            "values": self.values.json(),
            "branches": self.branches.json(),
        });
        if !self.blocks.is_empty() {
            all["blocks"] = self.blocks.iter().zip(1..).map(block).collect();
        }
        all
    }
}

/// The parameters and instructions of `block` that have a result.
fn values(function: View<'_>, block: Block) -> impl Iterator<Item = Inst> {
    let code = function.function();
    let params = code.params().iter().copied().filter(move |_| block == code.entry());
    params.chain(code.insts(block)).filter(move |&inst| function.ty(inst) != Type::VOID)
}

impl fmt::Display for FunctionReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{}: function\n  registers  {}", self.name.escape_debug(), self.registers)?;
        let [uniform, per_lane] = self.registers_by_kind;
        writeln!(out, "  by kind    {uniform} uniform, {per_lane} per lane")?;
        for (label, tally) in [("values", self.values), ("branches", self.branches)] {
            writeln!(out, "  {label:9}  {} uniform, {} divergent", tally.uniform, tally.divergent)?;
        }
        for (block, number) in self.blocks.iter().zip(1..) {
            let line = block.line.map(|line| format!(" at line {line}")).unwrap_or_default();
            writeln!(out, "  block {number}{line}\n    registers  {}", block.registers)?;
            let successors = block.successors.iter().map(usize::to_string).collect();
            for (label, list) in [
                ("live in", &block.live_in),
                ("uniform", &block.uniform),
                ("divergent", &block.divergent),
                ("goes to", &successors),
            ] {
                if !list.is_empty() {
                    writeln!(out, "    {label:9}  {}", list.join(" "))?;
                }
            }
            for (value, facts) in &block.known {
                writeln!(out, "    known      {value}: {facts}")?;
            }
            if let Some(is_uniform) = block.branch {
                let kind = if is_uniform { "uniform" } else { "divergent" };
                writeln!(out, "    branch     {kind}")?;
            }
        }
        Ok(())
    }
}
