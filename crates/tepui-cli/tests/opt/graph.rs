//! `tepui graph`, as Graphviz understands it.

use serde_json::Value;

use crate::Sandbox;

const SHADER: &str = r#"tir 1
fn @leaf() {
}
fn @main(%again: bool) {
  loop {
    if %again {
      FunctionCall @leaf
    } else {
      break
    }
  } continuing {
    FunctionCall @leaf
  }
}
fn @other() {
}"#;

/// The lines of text in each node, and each edge as the first lines of its ends and its label.
fn draw(shader: &str, flags: &str) -> (Vec<Vec<String>>, Vec<String>) {
    let sandbox = Sandbox::new();
    sandbox.write("in.tir", shader);
    sandbox.ok(&format!("graph in.tir {flags} -o out.dot"));
    let graph: Value = serde_json::from_str(&sandbox.ask("dot", &["-Tjson", "out.dot"])).unwrap();
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let text = |item: &Value| -> Vec<String> {
        list(&item["_ldraw_"]).iter().filter_map(|op| Some(op["text"].as_str()?.into())).collect()
    };
    let nodes: Vec<Vec<String>> = list(&graph["objects"]).iter().map(text).collect();
    let describe = |edge: &Value| {
        let [from, to] =
            ["tail", "head"].map(|end| &nodes[edge[end].as_u64().unwrap() as usize][0]);
        format!("{from} -> {to}{}", text(edge).concat().trim_end())
    };
    let mut edges: Vec<String> = list(&graph["edges"]).iter().map(describe).collect();
    edges.sort();
    (nodes, edges)
}

#[test]
fn control_flow_has_the_code_and_the_jumps() {
    let (nodes, edges) = draw(SHADER, "--function main");
    let expected = [
        "block 0: entry -> block 1: loop",
        "block 1: loop -> block 2: then true",
        "block 1: loop -> block 3: else false",
        "block 2: then -> block 4: after if",
        "block 3: else -> block 6: after loop",
        "block 4: after if -> block 5: continuing",
        "block 5: continuing -> block 1: loop",
    ];
    assert_eq!(edges, expected);
    assert!(nodes.iter().any(|node| node == &["block 2: then", "FunctionCall @leaf"]), "{nodes:?}");
}

#[test]
fn each_block_hangs_from_its_immediate_dominator() {
    let shader = "tir 1\nfn @f(%c: bool) {\nif %c {\n%a: bool = LogicalNot %c\n}\n}";
    let expected = ["1: then", "2: else", "3: after if"];
    let expected = expected.map(|block| format!("block 0: entry -> block {block}"));
    assert_eq!(draw(shader, "--kind dominators").1, expected);
}

#[test]
fn calls_are_counted() {
    let (nodes, edges) = draw(SHADER, "--kind calls");
    assert_eq!((nodes.len(), edges), (3, vec!["main -> leaf ×2".to_owned()]));
    assert_eq!(draw(SHADER, "--kind calls --function main").0.len(), 2);
}

#[test]
fn names_stay_text() {
    let shader = r#"tir 1
fn @"\"]; a -> b; <b>&lt;\\N\\l{|}\n größe\\"() {
}"#;
    for kind in ["cfg", "dominators", "calls"] {
        let (nodes, edges) = draw(shader, &format!("--kind {kind}"));
        assert_eq!(nodes[0][0], r#""]; a -> b; <b>&lt;\N\l{|}\n größe\"#);
        assert!(edges.is_empty(), "{edges:?}");
    }
}

#[test]
fn a_long_block_loses_its_middle() {
    let code: String = (0..500).map(|n| format!("%{n}: u32 = Not {n}u32\n")).collect();
    let (nodes, _) = draw(&format!("tir 1\nfn @f() {{\n{code}}}"), "--kind cfg");
    assert_eq!(nodes[1].len(), 61);
    assert_eq!((&*nodes[1][30], &*nodes[1][60]), ("… 442 more lines", "return"));
}

#[test]
fn mistakes_are_named() {
    let sandbox = Sandbox::new();
    assert!(sandbox.ok("graph blur.spv --function weight").contains("weight(i1;"));
    assert!(sandbox.says(1, "graph blur.spv --function weigh").contains("no function `weigh`"));
    assert!(sandbox.says(1, "graph blur.spv -o ./blur.spv").contains("written over blur.spv"));
}
