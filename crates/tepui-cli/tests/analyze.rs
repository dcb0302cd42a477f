//! `tepui analyze`, run as a user runs it.

use std::fs;
use std::process::{Command, Output};

use serde_json::{Value, json};

const SHADER: &str = "#version 450
layout(constant_id = 0) const uint N = 4;
layout(binding = 0) buffer Data { float d[]; };
void main() {
    for (int i = -2; i < 7; i += 3) {
        for (uint j = 0; j < N; ++j) d[j] += float(i * 4);
    }
    for (float x = 8.0; x > 1.0; x *= 0.5) {
        if (d[0] < x) return;
    }
}";

fn analyze(name: &str, contents: &[u8], flags: &[&str]) -> Output {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), contents).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_tepui"));
    command.current_dir(&folder).args(["analyze", name]).args(flags).output().unwrap()
}

fn report(flags: &[&str]) -> String {
    let words = tepui_testing::compile("loops.comp", SHADER, &["-g"]);
    let output = analyze("loops.spv", &tepui_testing::bytes(&words), flags);
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_text_has_each_count_or_its_reason() {
    let text = report(&[]);
    let lines = |label: &str| -> Vec<&str> {
        text.lines().filter_map(|line| line.trim().strip_prefix(label)).map(str::trim).collect()
    };
    let unknown = "unknown: the test depends on a specialization constant";
    assert_eq!(lines("trips"), ["exactly 3", unknown, "at most 3"]);
    let basic = ["%i = -2, then %i + 3", "%j = 0, then %j + 1", "%x = 8.0, then %x * 0.5"];
    assert_eq!(lines("basic"), basic);
    assert!(lines("derived").iter().any(|line| line.ends_with("= %i * 4")), "{text}");
}

#[test]
fn the_json_has_the_same() {
    let report: Value = serde_json::from_str(&report(&["--json"])).unwrap();
    let column = |key: &str| -> Value {
        report["loops"].as_array().unwrap().iter().map(|found| found[key].clone()).collect()
    };
    assert_eq!(column("trips"), json!([3, null, 3]));
    assert_eq!(column("exact"), json!([true, false, false]));
    assert_eq!(column("depth"), json!([1, 2, 1]));
    assert_eq!(column("exits"), json!([1, 1, 2]));
    assert_eq!(column("line"), json!([5, 6, 8]));
    assert_eq!(column("reason")[1], "the test depends on a specialization constant");
    let counter = json!([{ "name": "%i", "initial": "-2", "next": "%i + 3" }]);
    assert_eq!(column("basic_variables")[0], counter);
}

#[test]
fn a_shader_without_loops_says_so() {
    let output = analyze("flat.tir", b"tir 1\nfn @f() { return }", &[]);
    assert!(output.stdout.starts_with(b"no loops\nf: function\n"), "{output:?}");
}

const BRANCH: &[u8] = b"tir 1
fn @f(%x: vec2<f32>, %c: bool) -> vec2<f32> {
  %all: bool = GroupNonUniformAll 3u32, %c
  if %all { return %x }
  %y: vec2<f32> = FNegate %x
  return %y
}";

#[test]
fn values_are_shown_block_by_block() {
    let expected = "no loops
f: function
  registers  3
  by kind    1 uniform, 3 per lane
  values     1 uniform, 3 divergent
  branches   1 uniform, 0 divergent
  block 1
    registers  3
    uniform    %all
    divergent  %x %c
    goes to    2 3
    branch     uniform
  block 2
    registers  2
    live in    %x
  block 3
    registers  2
    live in    %x
    goes to    4
  block 4
    registers  2
    live in    %x
    divergent  %y
";
    assert_eq!(str::from_utf8(&analyze("f.tir", BRANCH, &["--blocks"]).stdout), Ok(expected));
    let output = analyze("f.tir", BRANCH, &["--blocks", "--json"]);
    let function = &serde_json::from_slice::<Value>(&output.stdout).unwrap()["functions"][0];
    let first = json!({
        "number": 1, "line": null, "registers": 3, "live_in": [], "uniform": ["%all"],
        "divergent": ["%x", "%c"], "successors": [2, 3], "uniform_branch": true, "known": [],
    });
    assert_eq!((&function["registers"], &function["blocks"][0]), (&json!(3), &first));
    assert_eq!(function["values"], json!({ "uniform": 1, "divergent": 3 }));
    assert_eq!(function["blocks"][3]["live_in"], json!(["%x"]));
}

#[test]
fn blocks_only_add_to_what_is_shown() {
    let text = report(&["--blocks"]);
    let blocks = text.strip_prefix(&report(&[])).unwrap();
    assert!(blocks.contains("uniform    %i") && blocks.contains(" at line 9\n"), "{text}");
}

#[test]
fn bad_input_is_an_error_that_names_the_file() {
    let output = analyze("bad.spv", b"not a shader", &["--json"]);
    assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0));
    assert!(String::from_utf8(output.stderr).unwrap().starts_with("error: bad.spv: "));
}
