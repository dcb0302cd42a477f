//! Where results go when a caller holds the file, and what an interrupt leaves.

use std::fs::{self, File};
use std::io::{Read, Seek, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use crate::{BLUR, Sandbox};

fn contents(mut file: &File) -> Vec<u8> {
    let mut bytes = Vec::new();
    file.rewind().unwrap();
    file.read_to_end(&mut bytes).unwrap();
    bytes
}

fn with_expected() -> (Sandbox, Vec<u8>) {
    let sandbox = Sandbox::new();
    let expected = sandbox.exits(0, "opt -O0 blur.spv -o -").stdout;
    (sandbox, expected)
}

#[test]
fn an_empty_file_is_written_into_and_any_other_is_replaced() {
    let (sandbox, expected) = with_expected();
    sandbox.write("in/blur.spv", BLUR);
    for line in ["opt -O0 blur.spv -o out/blur.spv", "opt -O0 in -o out"] {
        for (old, seen) in [(&b""[..], &expected[..]), (b"old", b"old")] {
            sandbox.write("out/blur.spv", old);
            let held = File::open(sandbox.path("out/blur.spv")).unwrap();
            sandbox.ok(line);
            assert_eq!(contents(&held), seen);
            assert_eq!(sandbox.read("out/blur.spv"), expected);
        }
    }
}

#[test]
fn a_descriptor_reaches_a_file_without_a_name() {
    let (sandbox, expected) = with_expected();
    for output in ["/dev/stdout", "/dev/fd/1"] {
        let held = tempfile::tempfile().unwrap();
        let mut command = sandbox.command(&format!("opt -O0 blur.spv -o {output}"));
        assert!(command.stdout(held.try_clone().unwrap()).status().unwrap().success());
        assert_eq!(contents(&held), expected);
    }
}

#[test]
fn standard_output_by_name_goes_on_where_the_caller_left_it() {
    let (sandbox, expected) = with_expected();
    let mut held = File::create(sandbox.path("all.bin")).unwrap();
    held.write_all(b"head").unwrap();
    let mut command = sandbox.command("opt -O0 blur.spv -o /dev/stdout");
    assert!(command.stdout(held).status().unwrap().success());
    assert_eq!(sandbox.read("all.bin"), [b"head", &expected[..]].concat());
}

#[test]
fn an_interrupted_folder_holds_only_whole_results() {
    let (sandbox, expected) = with_expected();
    for number in 0..200 {
        sandbox.write(&format!("in/{number:03}.spv"), BLUR);
        if number % 2 == 1 {
            sandbox.write(&format!("out/{number:03}.spv"), "old");
        }
    }
    // Nothing ever writes to it, so the run cannot end by itself.
    sandbox.ask("mkfifo", &["in/last.spv"]);
    let line = ["-c", "trap '' HUP; exec tepui opt -O0 -j 4 in -o out"];
    let mut child = sandbox.tool("sh").args(line).stderr(Stdio::null()).spawn().unwrap();
    while !sandbox.path("out/000.spv").exists() {
        assert_eq!(child.try_wait().unwrap(), None);
    }
    // A signal that its caller ignores neither ends the run nor leaves it unguarded.
    sandbox.ask("sh", &["-c", &format!("kill -HUP {0}; kill -TERM {0}", child.id())]);
    assert_eq!(child.wait().unwrap().signal(), Some(15));
    for path in fs::read_dir(sandbox.path("out")).unwrap().map(|entry| entry.unwrap().path()) {
        let bytes = fs::read(&path).unwrap();
        assert!(path.extension().is_some_and(|it| it == "spv"), "{path:?}");
        assert!(bytes == expected || bytes == b"old", "{path:?}");
    }
}
