//! Counts the machine instructions of reading, of each pass and of writing, with Valgrind's
//! callgrind. Unlike a time, a count is the same on every run, however busy the machine is.
//!
//! The arguments are SPIR-V files and folders of them; without any, it takes the typical shader.
//! `--save` keeps the counts, and later runs on the same arguments show how they have changed.

use std::collections::BTreeMap;
use std::error::Error;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use tepui::ir::Module;
use tepui::pass::Pipeline;
use tepui::{Options, opt, spirv};

type Result<T> = std::result::Result<T, Box<dyn Error>>;
type Counts = BTreeMap<String, u64>;

const MEASURED: &str = "--measured";
const STAGES: [&str; 3] = ["read", "optimize", "write"];

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let has = |flag: &str| arguments.iter().any(|it| it == flag);
    let paths: Vec<&String> = arguments.iter().filter(|it| !it.starts_with("--")).collect();
    if has(MEASURED) {
        return compile_all(&paths);
    }
    let key = BuildHasherDefault::<DefaultHasher>::new().hash_one((&paths, cfg!(debug_assertions)));
    let [profile, baseline] = ["profile", "baseline"].map(|kind| {
        Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("instructions-{key:x}.{kind}"))
    });
    let mut valgrind = Command::new("valgrind");
    valgrind.args(["-q", "--tool=callgrind", "--compress-strings=no", "--separate-recs=1"]);
    valgrind
        .arg(format!("--callgrind-out-file={}", profile.display()))
        .arg(env::current_exe()?)
        .arg(MEASURED)
        .args(&paths);
    if !valgrind.status().map_err(|cause| format!("cannot run valgrind: {cause}"))?.success() {
        return Err("the measured run failed".into());
    }
    let counts = counts_in(&fs::read_to_string(&profile)?);
    if let Some(stage) = STAGES.iter().find(|&&stage| !counts.contains_key(stage)) {
        return Err(format!("the profile does not show `{stage}`").into());
    }
    show(&counts, &counts_in(&fs::read_to_string(&baseline).unwrap_or_default()));
    if has("--save") {
        fs::copy(profile, baseline)?;
    }
    Ok(())
}

fn compile_all(paths: &[&String]) -> Result<()> {
    let pipeline = opt::pipeline(&Options::default());
    let compile = |words: &[u32]| -> Result<()> {
        let mut module = read(words)?;
        optimize(&mut module, &pipeline)?;
        write(&module)
    };
    if paths.is_empty() {
        return compile(&tepui_benches::typical());
    }
    let mut open: Vec<PathBuf> = paths.iter().map(PathBuf::from).collect();
    while let Some(path) = open.pop() {
        if path.is_dir() {
            let entries = fs::read_dir(&path)?
                .map(|entry| Ok(entry?.path()))
                .collect::<Result<Vec<PathBuf>>>()?;
            open.extend(
                entries
                    .into_iter()
                    .filter(|it| it.is_dir() || it.extension().is_some_and(|it| it == "spv")),
            );
            open.sort();
        } else {
            compile(&spirv::words_from_bytes(&fs::read(&path)?)?)
                .map_err(|cause| format!("{}: {cause}", path.display()))?;
        }
    }
    Ok(())
}

#[inline(never)]
fn read(words: &[u32]) -> Result<Module> {
    Ok(black_box(spirv::read(words))?)
}

#[inline(never)]
fn optimize(module: &mut Module, pipeline: &Pipeline) -> Result<()> {
    Ok(black_box(pipeline.run(module)).map(drop)?)
}

#[inline(never)]
fn write(module: &Module) -> Result<()> {
    Ok(black_box(spirv::write(module)).map(drop)?)
}

/// The stage or the pass that a function is. A pass is called through a table, so it is never inlined.
fn label(function: &str) -> Option<&str> {
    let pass = || function.strip_suffix("Pass>::run")?.split_once(" as ")?.0.rsplit("::").next();
    function.strip_prefix("instructions::").filter(|stage| STAGES.contains(stage)).or_else(pass)
}

/// What the calls to each stage and pass cost. In a profile, a call is three lines: the callee, how
/// often it is called, and a position with the cost.
fn counts_in(profile: &str) -> Counts {
    let (mut counts, lines) = (Counts::new(), Vec::from_iter(profile.lines()));
    for call in lines.windows(3) {
        if let Some(label) = call[0].strip_prefix("cfn=").and_then(label) {
            *counts.entry(label.to_owned()).or_default() +=
                call[2].rsplit(' ').next().and_then(|cost| cost.parse().ok()).unwrap_or(0);
        }
    }
    counts
}

fn show(counts: &Counts, baseline: &Counts) {
    let mut passes: Vec<&str> =
        counts.keys().map(String::as_str).filter(|name| !STAGES.contains(name)).collect();
    passes.sort_by_key(|&pass| std::cmp::Reverse(counts[pass]));
    for name in STAGES[..2].iter().chain(&passes).chain(&STAGES[2..]) {
        let (count, indent) = (counts[*name], if STAGES.contains(name) { "" } else { "  " });
        let change = baseline
            .get(*name)
            .map(|&old| format!("{:+9.2}%", (count as f64 / old as f64 - 1.0) * 100.0));
        println!("{:24}{count:12}{}", format!("{indent}{name}"), change.unwrap_or_default());
    }
}
