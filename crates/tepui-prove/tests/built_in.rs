//! The optimizer's own rules are proved, but for the widths that the manual lists.

use std::fs;
use std::path::Path;
use std::sync::Mutex;

use tepui_prove::{Prover, Verdict};
use tepui_rules::Rules;

fn read(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

#[test]
fn exact_rules_are_proved_or_listed() {
    let files = ["simplify", "known", "combine"];
    let text = files.map(|name| read(&format!("../tepui-opt/src/values/rules/{name}.rules")));
    let rules = Rules::parse(&text.concat()).unwrap();
    let exact: Vec<_> = rules.rules.iter().filter(|rule| rule.is_exact).collect();
    let (pending, open) = (Mutex::new(exact.iter()), Mutex::new(Vec::new()));
    let next = || pending.lock().unwrap().next();
    let work = || {
        let mut prover = Prover::new("z3", Prover::USUAL_EFFORT);
        while let Some(rule) = next() {
            match prover.prove(&rules, rule).unwrap() {
                Verdict::Proved => {}
                verdict => open.lock().unwrap().push((&rule.text, verdict)),
            }
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().unwrap().get() {
            scope.spawn(work);
        }
    });

    let (open, manual) = (open.into_inner().unwrap(), read("../../docs/rules.md"));
    let is_listed = |(text, verdict): &&(&String, Verdict)| matches!(verdict, Verdict::TooHard(bits @ 32..) if manual.contains(&format!("| `{text}` | {bits} |")));
    let unlisted: Vec<_> = open.iter().filter(|open| !is_listed(open)).collect();
    assert!(unlisted.is_empty(), "{unlisted:#?}");
    assert!(open.len() * 20 <= exact.len(), "{} of {} are not proved", open.len(), exact.len());
}
