//! `tepui graph`: control flow, dominators or calls, as DOT.

use std::collections::BTreeMap;
use std::fmt::{Display, Write};
use std::path::PathBuf;

use clap::ValueEnum;
use tepui::dominance::DominatorTree;
use tepui::ir::text::Listing;
use tepui::ir::{Block, ConstructKind, Exit, Func, Handle, Module, Table, View};

use crate::failure::{Failure, Result};
use crate::printable::{counted, shortened};
use crate::reading::Reading;
use crate::{files, outputs, saving};

/// Graphviz refuses very long strings and very large nodes, and nobody could read them.
const WIDEST_LINE: usize = 100;
const MOST_LINES: usize = 60;

const STYLE: &str = r##"  graph [fontname="monospace", labeljust=l, style=rounded, color="#a0a8b4"]
  node [fontname="monospace", fontsize=10, shape=box, style=filled, fillcolor="#f3f5f8", margin="0.2,0.06"]
  edge [fontname="monospace", fontsize=10]
"##;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The shader
    input: PathBuf,
    /// Where the graph goes
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    /// What to draw
    #[arg(long, value_enum, default_value = "cfg")]
    kind: Kind,
    /// Draw only this function, or with --kind calls, it and all that it calls
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Kind {
    /// Blocks with their code, and the jumps between them
    Cfg,
    /// Each block under its immediate dominator
    Dominators,
    /// Functions, and how often each calls another
    Calls,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    if !files::is_standard(&args.output) {
        outputs::check_side_output("the graph", &args.output, [args.input.as_path()])?;
    }
    let module = files::load(&args.input, &args.reading)?;
    let funcs = match &args.function {
        Some(name) => called(&module, name).map_err(Failure::in_file(&args.input))?,
        None => module.funcs().collect(),
    };
    let mut dot = Dot(format!("digraph {{\n{STYLE}"));
    match args.kind {
        Kind::Calls => dot.calls(&module, funcs),
        kind => dot.functions(&module, &funcs, kind),
    }
    saving::save(&args.output, (dot.0 + "}\n").as_bytes())
}

/// The functions and entry points called `wanted`. glslang puts parameters after a name, as in
/// `weight(i1;`, and those may be left out.
fn called(module: &Module, wanted: &str) -> std::result::Result<Vec<Func>, String> {
    let is_wanted = |&func: &Func| {
        let name = module.view(func).name();
        name.strip_prefix(wanted).is_some_and(|rest| rest.is_empty() || rest.starts_with('('))
            || module.entry_points().iter().any(|entry| entry.name == wanted && entry.func == func)
    };
    match module.funcs().filter(is_wanted).collect::<Vec<_>>() {
        funcs if funcs.is_empty() => {
            Err(format!("there is no function `{wanted}`; --kind calls shows them all"))
        }
        funcs => Ok(funcs),
    }
}

struct Dot(String);

impl Dot {
    fn line(&mut self, statement: impl Display) {
        _ = writeln!(self.0, "  {statement}");
    }

    fn functions(&mut self, module: &Module, funcs: &[Func], kind: Kind) {
        let mut listing = Listing::new();
        let text = listing.print(module);
        for view in funcs.iter().map(|&func| module.view(func)).filter(|view| !view.is_import()) {
            self.line(format_args!("subgraph cluster_{} {{", view.func().index()));
            self.line(format_args!("  label=\"{}\"", escaped(&view.name())));
            let tree = DominatorTree::new(view.function());
            let mut numbers = Table::<Block, usize>::new();
            view.blocks().enumerate().for_each(|(number, block)| numbers[block] = number);
            let id = |block: Block| format!("f{}b{}", view.func().index(), numbers[block]);

            for block in view.blocks().filter(|&block| tree.contains(block)) {
                let title = format!("block {}{}", numbers[block], role(view, block));
                let code = &text[listing.span(view.func(), block)];
                let label = label(&title, if kind == Kind::Cfg { code } else { "" });
                self.line(format_args!("  {} [label=\"{label}\"]", id(block)));
                if kind == Kind::Cfg {
                    for next in view.succs(block) {
                        let is_back = numbers[next] <= numbers[block];
                        let style = if is_back { ", style=dashed" } else { "" };
                        let (from, to, when) = (id(block), id(next), condition(view, block, next));
                        self.line(format_args!("  {from} -> {to} [label=\" {when}\"{style}]"));
                    }
                } else if let Some(parent) = tree.parent(block) {
                    self.line(format_args!("  {} -> {}", id(parent), id(block)));
                }
            }
            self.line("}");
        }
    }

    /// `funcs`, and all that they call or hand to an instruction as a callback.
    fn calls(&mut self, module: &Module, mut funcs: Vec<Func>) {
        let mut stages = Table::<Func, String>::new();
        for entry in module.entry_points() {
            _ = writeln!(stages[entry.func], "{:?} entry point", entry.model);
        }
        let mut is_drawn = Table::<Func, bool>::new();
        funcs.reverse();
        while let Some(func) = funcs.pop() {
            if std::mem::replace(&mut is_drawn[func], true) {
                continue;
            }
            let (view, id) = (module.view(func), func.index());
            let size = match view.is_import() {
                true => "import".to_owned(),
                false => counted(view.size(), "instruction", "instructions"),
            };
            let label = label(&view.name(), &format!("{}{size}", stages[func]));
            self.line(format_args!("f{id} [label=\"{label}\"]"));

            let mut counts = BTreeMap::<Func, usize>::new();
            let code = view.blocks().flat_map(|block| view.function().insts(block));
            let operands = code.flat_map(|inst| view.function().operands(inst));
            for callee in operands.filter_map(|&operand| module.globals().as_func(operand)) {
                *counts.entry(callee).or_default() += 1;
            }
            for (callee, count) in counts {
                let times = if count > 1 { format!(" [label=\" ×{count}\"]") } else { "".into() };
                self.line(format_args!("f{id} -> f{}{times}", callee.index()));
                funcs.push(callee);
            }
        }
    }
}

/// What `block` is to the constructs around it.
fn role(view: View<'_>, block: Block) -> &'static str {
    let region = view.region_of(block);
    let kind = |construct| view.kind(construct);
    match (view.construct_before(block).map(kind), view.owner(region).map(kind)) {
        (Some(ConstructKind::If), _) => ": after if",
        (Some(ConstructKind::Loop), _) => ": after loop",
        (Some(ConstructKind::Switch), _) => ": after switch",
        (None, Some(ConstructKind::If)) => [": then", ": else"][view.region_index(region)],
        (None, Some(ConstructKind::Loop)) => [": loop", ": continuing"][view.region_index(region)],
        (None, Some(ConstructKind::Switch)) => ": case",
        (None, None) => ": entry",
    }
}

/// When control goes from `block` to `next`, if it has a choice.
fn condition(view: View<'_>, block: Block, next: Block) -> String {
    let region = view.region_of(next);
    match view.exit(block) {
        Exit::Construct(construct) => match view.kind(construct) {
            ConstructKind::If => (view.region_index(region) == 0).to_string(),
            ConstructKind::Loop => String::new(),
            ConstructKind::Switch => {
                let labels = view.labels(region);
                let default = labels.is_default.then(|| "default".to_owned());
                let cases = default.into_iter().chain(labels.values.iter().map(u64::to_string));
                escaped(&cases.collect::<Vec<_>>().join(", "))
            }
        },
        Exit::RepeatIf(repeats) => (view.construct_before(next).is_none() == repeats).to_string(),
        _ => String::new(),
    }
}

/// A title and lines, each flush left. A long text loses its middle.
fn label(title: &str, text: &str) -> String {
    let mut lines: Vec<&str> =
        text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let gap;
    if lines.len() > MOST_LINES {
        let middle = MOST_LINES / 2 - 1..lines.len() - MOST_LINES / 2;
        gap = format!("… {} more lines", middle.len());
        lines.splice(middle, [gap.as_str()]);
    }
    [title].into_iter().chain(lines).map(|line| escaped(line) + "\\l").collect()
}

/// Graphviz expands both backslash escapes and HTML entities in quoted text.
fn escaped(text: &str) -> String {
    shortened(text, WIDEST_LINE).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
