//! Tests of the text form and the binary one.

mod blobs;
mod errors;
mod hard_input;
mod pass_tests;
mod round_trips;
mod stored;

use tepui_ir::Module;
use tepui_ir::text::{parse, print};

/// The module that the text of `module` gives, which must print the same.
#[track_caller]
fn reread(module: &Module) -> Module {
    let text = print(module);
    let again = parse(&text).unwrap_or_else(|error| panic!("{error} in:\n{text}"));
    assert_eq!(print(&again), text);
    again
}
