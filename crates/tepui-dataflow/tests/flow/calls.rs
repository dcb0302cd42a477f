//! What the call graph reaches, and in which order.

use tepui_dataflow::Calls;
use tepui_ir::{Module, text};
use tepui_pass::Analyses;

const FUNCTIONS: &str = "
    op apply()
    fn @leaf() { return }
    fn @main() {
        FunctionCall @middle
        FunctionCall @leaf
        apply @callback
        return
    }
    fn @callback() { return }
    fn @unused() {
        FunctionCall @leaf
        return
    }
    fn @middle() {
        FunctionCall @leaf
        return
    }";

/// Each function that is reached, with a mark if it is pinned, and the number of calls to it.
fn describe(entry_point: &str, question: Calls) -> Vec<String> {
    let module: Module = text::parse(&format!("tir 1\n{entry_point}\n{FUNCTIONS}")).unwrap();
    let answer = Analyses::new().of_module(question, &module);
    let graph = answer.as_ref().as_ref().unwrap();
    let order = graph.leaves_first();
    for (position, &func) in order.iter().enumerate() {
        assert!(graph.calls_in(func).iter().all(|call| order[..position].contains(&call.callee)));
    }
    let line = |&func| {
        let mark = if graph.is_pinned(func) { "!" } else { "" };
        format!("{}{mark} {}", module.view(func).name(), graph.calls_to(func).len())
    };
    let mut lines: Vec<String> = order.iter().map(line).collect();
    lines.sort();
    lines
}

const MAIN: &str = "entry GLCompute \"main\" @main";

#[test]
fn an_entry_point_reaches_what_it_calls_or_names() {
    assert_eq!(describe(MAIN, Calls::new()), ["callback! 0", "leaf 2", "main! 0", "middle 1"]);
}

#[test]
fn every_function_of_a_library_is_a_root() {
    let all = ["callback! 0", "leaf! 3", "main! 0", "middle! 1", "unused! 0"];
    assert_eq!(describe("", Calls::new()), all);
    assert_eq!(describe(MAIN, Calls::new().unlinked(true)), all);
}
