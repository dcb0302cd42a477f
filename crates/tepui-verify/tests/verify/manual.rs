//! The examples of the text form in the manual.

use std::fs;

use tepui_ir::text;
use tepui_verify::verify;

#[test]
fn examples_in_the_manual_are_valid_and_as_printed() {
    let page = fs::read_to_string("../../docs/ir.md").unwrap().replace("\r\n", "\n");
    let examples: Vec<&str> = page.split("```").filter_map(|s| s.strip_prefix("tir\n")).collect();
    assert!(!examples.is_empty());
    for example in examples {
        let module = text::parse(example).unwrap();
        verify(&module).unwrap();
        assert_eq!(text::print(&module), example);
    }
}
