//! The manual is true: its commands run, and its links lead somewhere.
//!
//! The `sh` and `console` blocks of a page run in order, in a scratch copy of `docs/`. A `console`
//! block also gives what its commands print, with `…` for any text. Cargo and the scripts of `.ci`
//! would run this very test, so of their commands it checks only that what they name exists.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use serde_json::Value;
use walkdir::WalkDir;

use crate::{Sandbox, root};

/// Notes Cargo's arguments, and stands in for it where it would run the command.
const PRELUDE: &str = r#"
exec 2>&1
cargo() {
  echo "$*" >>"$CARGO_LINES"
  if [[ $* =~ ^run( .*)?\ -p\ tepui-cli( .*)?\ --\  ]]; then
    while [[ $1 != -- ]]; do shift; done
    tepui "${@:2}"
  fi
}
"#;

#[derive(Default)]
struct Page {
    path: PathBuf,
    /// The language and the text of each block of code.
    blocks: Vec<(String, String)>,
    /// The arguments of each `cargo` command that stands in a sentence or a table.
    cargo_lines: String,
    links: Vec<String>,
    anchors: Vec<String>,
}

impl Page {
    fn all() -> Vec<Self> {
        let top = WalkDir::new(root()).max_depth(1).into_iter();
        let paths = top.chain(WalkDir::new(root().join("docs"))).map(|e| e.unwrap().into_path());
        let pages = paths.filter(|path| path.extension().is_some_and(|kind| kind == "md"));
        pages.map(|path| Self::parse(&fs::read_to_string(&path).unwrap(), path)).collect()
    }

    fn parse(source: &str, path: PathBuf) -> Self {
        let (mut page, mut text) = (Self { path, ..Self::default() }, String::new());
        let mut language = String::new();
        for event in Parser::new_ext(source, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(name))) => {
                    (language, text) = (name.into_string(), String::new());
                }
                Event::Start(Tag::Heading { .. }) => text.clear(),
                // Capitals stand for what the reader fills in.
                Event::Code(code)
                    if code.starts_with("cargo ") && !code.contains(char::is_uppercase) =>
                {
                    page.cargo_lines.extend([&code["cargo ".len()..], "\n"]);
                }
                Event::Text(more) | Event::Code(more) => text += &more,
                Event::End(TagEnd::CodeBlock) => {
                    page.blocks.push((std::mem::take(&mut language), text.clone()));
                }
                Event::End(TagEnd::Heading(_)) => {
                    text.retain(|c| c.is_alphanumeric() || "-_ ".contains(c));
                    page.anchors.push(text.to_lowercase().replace(' ', "-"));
                }
                _ => {}
            }
        }
        page
    }

    fn broken_links(&self) -> Vec<String> {
        let resolves = |link: &str| {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let path = self.path.with_file_name(file);
            let has_anchor = |page: &Self| page.anchors.iter().any(|known| known == anchor);
            match (file, anchor) {
                ("", _) => has_anchor(self),
                (_, "") => path.exists(),
                _ => fs::read_to_string(&path)
                    .is_ok_and(|text| has_anchor(&Self::parse(&text, path))),
            }
        };
        let broken = self.links.iter().filter(|link| !link.contains("://") && !resolves(link));
        broken.map(|link| format!("the link to {link} leads nowhere")).collect()
    }

    fn broken_commands(&self, packages: &[Value]) -> Vec<String> {
        let (sandbox, mut faults) = (checkout(), Vec::new());
        sandbox.write("cargo-lines", &self.cargo_lines);
        for (language, text) in &self.blocks {
            match language.as_str() {
                "sh" | "bash" => faults.extend(run(&sandbox, text).err()),
                "console" => faults.extend(replay(&sandbox, text).err()),
                _ => {}
            }
        }
        let lines = String::from_utf8(sandbox.read("cargo-lines")).unwrap();
        faults.extend(lines.lines().filter_map(|line| check_cargo(line, packages).err()));
        faults
    }
}

/// As much of the repository as commands may use. Its scripts are there, and do nothing.
fn checkout() -> Sandbox {
    let sandbox = Sandbox(tempfile::tempdir().unwrap());
    sandbox.copy(&root().join("docs"), "docs");
    ["target", ".ci"].iter().for_each(|name| fs::create_dir(sandbox.path(name)).unwrap());
    for script in fs::read_dir(root().join(".ci")).unwrap() {
        symlink("/usr/bin/true", sandbox.path(".ci").join(script.unwrap().file_name())).unwrap();
    }
    sandbox
}

/// What `script` prints.
fn run(sandbox: &Sandbox, script: &str) -> Result<String, String> {
    let mut bash = sandbox.tool("bash");
    bash.args(["-euo", "pipefail", "-c", &format!("{PRELUDE}{script}")]);
    bash.env("HOME", sandbox.path("")).env("CARGO_LINES", sandbox.path("cargo-lines"));
    let output = bash.output().unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.success() { Ok(said) } else { Err(format!("this fails:\n{script}\n{said}")) }
}

fn replay(sandbox: &Sandbox, transcript: &str) -> Result<(), String> {
    for exchange in format!("\n{transcript}").split("\n$ ").skip(1) {
        let (command, expected) = exchange.split_once('\n').unwrap_or((exchange, ""));
        // A transcript may show a command that fails. What it prints tells which way it went.
        let said = run(sandbox, &format!("{command} || true"))?;
        if !fits(said.trim_end(), expected.trim_end()) {
            return Err(format!("`{command}` prints something else:\n{said}"));
        }
    }
    Ok(())
}

fn fits(text: &str, pattern: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('…') else { return text == pattern };
    text.strip_prefix(start).is_some_and(|text| {
        (0..=text.len()).any(|at| text.get(at..).is_some_and(|text| fits(text, rest)))
    })
}

/// Checks that the packages, targets, profiles and paths on a command line of Cargo's exist.
fn check_cargo(line: &str, packages: &[Value]) -> Result<(), String> {
    let words: Vec<&str> = line.split(' ').take_while(|&word| word != "--").collect();
    let chosen: Vec<&str> = words.windows(2).filter(|w| w[0] == "-p").map(|w| w[1]).collect();
    let is_chosen = |p: &&Value| chosen.is_empty() || chosen.iter().any(|&name| p["name"] == name);
    let targets =
        || packages.iter().filter(is_chosen).flat_map(|p| p["targets"].as_array().unwrap());
    let manifest = fs::read_to_string(root().join("Cargo.toml")).unwrap();
    let exists = |flag: &str, name: &str| match flag {
        "-p" => packages.iter().any(|package| package["name"] == name),
        "--example" | "--bench" | "--test" | "--bin" => {
            targets().any(|target| target["name"] == name && target["kind"][0] == flag[2..])
        }
        "--path" | "--manifest-path" => root().join(name).exists(),
        "--profile" => manifest.contains(&format!("[profile.{name}]")),
        _ => true,
    };
    if let Some(pair) = words.windows(2).find(|pair| !exists(pair[0], pair[1])) {
        return Err(format!("`cargo {line}`: there is no {}", pair[1]));
    }
    let is_fuzzer = |name: &&str| {
        root().join(format!("fuzz/fuzz_targets/{}.rs", name.replace('-', "_"))).exists()
    };
    match words.windows(2).any(|pair| pair == ["fuzz", "run"]) && !words.iter().any(is_fuzzer) {
        true => Err(format!("`cargo {line}` names no fuzz target")),
        false => Ok(()),
    }
}

fn packages() -> Vec<Value> {
    let flags = ["metadata", "--no-deps", "--offline", "--format-version=1"];
    let output = Command::new(env!("CARGO")).args(flags).current_dir(root()).output().unwrap();
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    metadata["packages"].as_array().unwrap().clone()
}

fn check_every_page(faults_of: impl Fn(&Page) -> Vec<String>) {
    let (pages, mut faults) = (Page::all(), String::new());
    for page in &pages {
        let name = page.path.strip_prefix(root()).unwrap().display();
        faults_of(page).iter().for_each(|fault| faults += &format!("{name}: {fault}\n"));
    }
    assert!(pages.len() > 5 && faults.is_empty(), "{faults}");
}

#[test]
fn every_command_runs() {
    let packages = packages();
    check_every_page(|page| page.broken_commands(&packages));
}

#[test]
fn every_link_leads_somewhere() {
    check_every_page(Page::broken_links);
}

#[test]
fn faults_in_a_page_are_found() {
    let (page, packages) = (|text: &str| Page::parse(text, root().join("docs/a.md")), packages());
    for block in [
        "sh\ntepui verify missing.spv\ntrue",
        "sh\ncargo run -q -p tepui-cli -- verify missing.spv",
        "sh\ncargo test -p tepui-nothing",
        "sh\ncargo bench -p tepui-ir --bench time",
        "sh\ncargo +nightly fuzz run nothing",
        "sh\n.ci/nothing",
        "console\n$ tepui --version\ntepui …nothing",
    ] {
        assert_eq!(
            page(&format!("```{block}\n```")).broken_commands(&packages).len(),
            1,
            "{block}"
        );
    }
    assert_eq!(page("Run `cargo doc -p nothing`.").broken_commands(&packages).len(), 1);
    let links = page("# A `b`\n[](#a-b) [](ir.md#rules) [](#c) [](ir.md#c) ![](nothing.png)");
    assert_eq!(links.broken_links().len(), 3);
}

#[test]
fn every_pass_has_its_place_on_the_page_of_passes() {
    let page = fs::read_to_string(root().join("docs/passes.md")).unwrap();
    for pass in tepui::opt::passes() {
        assert!(page.contains(&format!("`{}`", pass.name())), "{pass:?}");
    }
}
