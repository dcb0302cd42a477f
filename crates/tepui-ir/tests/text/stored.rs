//! Files in version 1 of the format, which every release must open. Add to them, and change none.

use tepui_ir::text::{parse, print};

pub(crate) const FILES: [&str; 3] = [
    include_str!("version-1/control.tir"),
    include_str!("version-1/debug.tir"),
    include_str!("version-1/globals.tir"),
];

#[test]
fn stored_files_print_as_they_are_written() {
    for file in FILES {
        let printed = print(&parse(file).unwrap());
        assert!(printed.lines().eq(file.lines()), "printed as:\n{printed}");
    }
}
