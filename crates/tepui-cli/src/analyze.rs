//! `tepui analyze`: each loop with its variables and its count, then each function's values.

mod known;
mod values;

use std::fmt;
use std::path::PathBuf;

use serde_json::json;
use tepui::ir::eval::Datum;
use tepui::ir::{Func, Handle, Inst, Module, Op, Scalar, Table, Value, View};
use tepui::loops::{BasicVariable, Count, DerivedVariable, Loop, LoopAnalysis, NoCount, Step};
use tepui::pass::Analyses;
use tepui::{Error, Options};
use values::FunctionReport;

use crate::failure::{Failure, Result};
use crate::reading::Reading;
use crate::{files, saving};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The shader
    input: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Also show each block: its uniform, divergent and live values, the known ranges, and its register pressure
    #[arg(long)]
    blocks: bool,
    #[command(flatten)]
    reading: Reading,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let mut module = files::load(&args.input, &args.reading)?;
    let mut names: Table<Func, Names> = Table::new();
    module.funcs().for_each(|func| names[func] = stored_names(module.view(func)));
    prepare(&mut module).map_err(Failure::in_file(&args.input))?;
    let reports = reports(&module, &mut names);
    let mut analyses = Analyses::new();
    let functions: Vec<FunctionReport> = (module.funcs().map(|func| module.view(func)))
        .filter(|function| !function.is_import())
        .map(|function| Speller { function, names: &names[function.func()] })
        .map(|speller| FunctionReport::new(&speller, &mut analyses, args.blocks))
        .collect();
    if args.json {
        let all = json!({
            "loops": reports.iter().map(Report::json).collect::<Vec<_>>(),
            "functions": functions.iter().map(FunctionReport::json).collect::<Vec<_>>(),
        });
        return saving::print(&format!("{all:#}\n"));
    }
    let mut text: String = match reports.is_empty() {
        true => "no loops\n".to_owned(),
        false => reports.iter().map(Report::to_string).collect(),
    };
    text.extend(functions.iter().map(FunctionReport::to_string));
    saving::print(&text)
}

/// Turns the variables that front ends keep counters in into values. The loops stay as they are.
fn prepare(module: &mut Module) -> std::result::Result<(), Error> {
    ["split-vars", "vars-to-ssa", "remove-phis"]
        .into_iter()
        .try_for_each(|name| tepui::opt::pass(name, &Options::default())?.run(module).map(drop))
}

/// What the source calls values that have no name of their own.
type Names = Table<Inst, Option<String>>;

/// Names each value after the first variable that it is stored in.
fn stored_names(function: View<'_>) -> Names {
    let mut names = Names::new();
    for inst in function.blocks().flat_map(|block| function.function().insts(block)) {
        if let (Op::Store, &[pointer, value, ..]) = (function.op(inst), function.operands(inst))
            && let Some((variable, value)) = pointer.as_inst().zip(value.as_inst())
            && names[value].is_none()
        {
            names[value] = function.globals().name_in(function.annotations(variable), None);
        }
    }
    names
}

/// Passes the name of each counter of `found` from its next value to its phi.
fn name_counters(function: View<'_>, found: &Loop, names: &mut Names) {
    let latch = function.last_block(function.regions(found.construct())[1]);
    for phi in found.basic_variables().iter().map(BasicVariable::value) {
        if let Some(next) = function.phi_operand(phi, latch).as_inst()
            && let Some(name) = names[next].take()
        {
            (names[next], names[phi]) = (Some(format!("{name}.next")), Some(name));
        }
    }
}

/// What is shown of one loop.
struct Report {
    function: String,
    /// Counted from 1 in each function, in the order of the code.
    number: usize,
    depth: u32,
    source: Option<(String, u32)>,
    exits: usize,
    count: std::result::Result<Count, NoCount>,
    basic: Vec<Variable>,
    derived: Vec<Variable>,
}

struct Variable {
    name: String,
    /// The initial value of a basic variable, or the basic variable of a derived one.
    origin: String,
    /// The next value of a basic variable, or the value of a derived one.
    formula: String,
}

fn reports(module: &Module, names: &mut Table<Func, Names>) -> Vec<Report> {
    let (mut analyses, mut reports) = (Analyses::new(), Vec::new());
    for function in module.funcs().map(|func| module.view(func)) {
        let (loops, names) = (analyses.get(LoopAnalysis, function), &mut names[function.func()]);
        loops.iter().for_each(|found| name_counters(function, found, names));
        reports.extend(loops.iter().zip(1..).map(|(found, number)| {
            let depth = loops.forest().depth(found.construct());
            Report::new(&Speller { function, names }, found, number, depth)
        }));
    }
    reports
}

impl Report {
    fn new(speller: &Speller<'_>, found: &Loop, number: usize, depth: u32) -> Self {
        let function = speller.function;
        let basic = |variable: &BasicVariable| {
            let name = speller.value(variable.value());
            let mut formula = name.clone();
            for (at, &step) in variable.steps().iter().enumerate() {
                formula = speller.step(step, &formula, at > 0);
            }
            Variable { name, origin: speller.value(variable.initial()), formula }
        };
        let derived = |variable: &DerivedVariable| Variable {
            name: speller.value(variable.value()),
            origin: speller.value(variable.basic()),
            formula: speller.step(variable.step(), &speller.value(variable.source()), false),
        };
        let entry = function.terminator(function.head(found.construct()));
        Self {
            function: function.name(),
            number,
            depth,
            source: function.globals().file_and_line(function.location(entry)),
            exits: found.exits().len(),
            count: found.count(),
            basic: found.basic_variables().iter().map(basic).collect(),
            derived: found.derived_variables().iter().map(derived).collect(),
        }
    }

    fn json(&self) -> serde_json::Value {
        let basic =
            |v: &Variable| json!({ "name": v.name, "initial": v.origin, "next": v.formula });
        let derived =
            |v: &Variable| json!({ "name": v.name, "basic": v.origin, "value": v.formula });
        json!({
            "function": self.function,
            "number": self.number,
            "depth": self.depth,
            "file": self.source.as_ref().map(|(file, _)| file),
            "line": self.source.as_ref().map(|(_, line)| line),
            "exits": self.exits,
            "trips": self.count.ok().map(Count::trips),
            "exact": self.count.is_ok_and(Count::is_exact),
            "reason": self.count.err().map(|reason| reason.to_string()),
            "basic_variables": self.basic.iter().map(basic).collect::<Vec<_>>(),
            "derived_variables": self.derived.iter().map(derived).collect::<Vec<_>>(),
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: loop {}", self.function.escape_debug(), self.number)?;
        if let Some((file, line)) = &self.source {
            write!(out, " at {}:{line}", file.replace(char::is_control, "?"))?;
        }
        writeln!(out, "\n  depth    {}\n  exits    {}", self.depth, self.exits)?;
        match self.count {
            Ok(count) if count.is_exact() => writeln!(out, "  trips    exactly {}", count.trips()),
            Ok(count) => writeln!(out, "  trips    at most {}", count.trips()),
            Err(reason) => writeln!(out, "  trips    unknown: {reason}"),
        }?;
        for Variable { name, origin, formula } in &self.basic {
            writeln!(out, "  basic    {name} = {origin}, then {formula}")?;
        }
        self.derived.iter().try_for_each(|v| writeln!(out, "  derived  {} = {}", v.name, v.formula))
    }
}

struct Speller<'a> {
    function: View<'a>,
    names: &'a Names,
}

impl Speller<'_> {
    /// A number, a name, or for a value without one a number that tells it from the others.
    fn value(&self, value: impl Into<Value>) -> String {
        let (function, globals, value) = (self.function, self.function.globals(), value.into());
        let named = |sigil: char, name: Option<String>, index: usize| match name {
            Some(name) if !name.is_empty() => format!("{sigil}{}", name.escape_debug()),
            _ => format!("{sigil}{index}"),
        };
        let scalar = globals.shape(function.ty(value)).map(|(scalar, _)| scalar);
        match (scalar.zip(globals.bits(value)), value.as_inst(), value.as_global()) {
            (Some((scalar, bits)), ..) => number(scalar, bits),
            (_, Some(inst), _) => {
                let own = globals.name_in(function.annotations(inst), None);
                named('%', own.or_else(|| self.names[inst].clone()), inst.index())
            }
            (.., Some(global)) if !globals.is_undef(value) => {
                named('@', globals.name(global), global.index())
            }
            _ => "undef".to_owned(),
        }
    }

    /// The formula for `step` applied to `source`.
    fn step(&self, step: Step, source: &str, is_compound: bool) -> String {
        let name = self.function.globals().info(step.op()).name();
        let Some(operand) = step.operand().map(|operand| self.value(operand)) else {
            return format!("{name}({source})");
        };
        let symbol = match step.op() {
            Op::IAdd | Op::FAdd => "+",
            Op::ISub | Op::FSub => "-",
            Op::IMul | Op::FMul => "*",
            Op::UDiv | Op::SDiv | Op::FDiv => "/",
            Op::ShiftLeftLogical => "<<",
            Op::ShiftRightLogical | Op::ShiftRightArithmetic => ">>",
            _ => name,
        };
        let source = if is_compound { format!("({source})") } else { source.to_owned() };
        match step.is_reversed() {
            true => format!("{operand} {symbol} {source}"),
            false => format!("{source} {symbol} {operand}"),
        }
    }
}

fn number(scalar: Scalar, bits: u64) -> String {
    match (scalar, Datum::scalar(scalar, bits).to_f64()) {
        (Scalar::Float { bits: 64 }, Some(wide)) => format!("{wide:?}"),
        (Scalar::Float { .. }, Some(narrow)) => format!("{:?}", narrow as f32),
        (Scalar::Int { signed: true, .. }, _) => scalar.sign_extend(bits).to_string(),
        _ => bits.to_string(),
    }
}
