//! Files as the command wrote them in version 1 of the text format. Every release must open them,
//! and they must compute what they did. Add to them, and change none.
//!
//! All come from one shader, whose source is in `debug.tir`.

use tepui::interp::{self, Binding, Dispatch};
use tepui::ir::{Module, text};
use tepui::lower::LoweredOps;
use tepui::{Options, opt, spirv, verify};
use tepui_testing::{bytes, disassemble, validate, words};

const PLAIN: &str = include_str!("version-1/plain.tir");
const DEBUG: &str = include_str!("version-1/debug.tir");
const LOWERED: &str = include_str!("version-1/lowered.tir");

fn results(module: &Module) -> Vec<u32> {
    let (mut dispatch, numbers) = (Dispatch::default(), Binding::new(0, 0));
    dispatch.buffers.insert(numbers, bytes(&[0, 1, 2, 3]));
    interp::run_hosted(module, &mut dispatch, &mut LoweredOps::default()).unwrap();
    words(&dispatch.buffers[&numbers])
}

#[test]
fn stored_files_compute_what_they_did() {
    for file in [PLAIN, DEBUG, LOWERED] {
        let mut module = text::parse(file).unwrap();
        verify::verify(&module).unwrap();
        assert_eq!(results(&module), [733, 233, 543, 313]);
        opt::pipeline(&Options::default()).run(&mut module).unwrap();
        assert_eq!(results(&module), [733, 233, 543, 313]);
    }
}

#[test]
fn stored_files_keep_their_names_and_debug_information_in_spirv() {
    for (file, kept) in
        [(PLAIN, ["OpName %calls", "SpecId 0"]), (DEBUG, ["DebugValue", "DebugInlinedAt"])]
    {
        let module = spirv::write(&text::parse(file).unwrap()).unwrap();
        validate(&module);
        let assembly = disassemble(&module);
        assert!(kept.iter().all(|part| assembly.contains(part)), "{assembly}");
    }
}
