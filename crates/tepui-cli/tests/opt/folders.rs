use crate::{BLUR, Sandbox};

#[test]
fn a_folder_is_mirrored_with_the_same_bytes_on_any_number_of_threads() {
    let sandbox = Sandbox::new();
    let names = ["a.spv", "deep/er/B.SPV", "deep/with space é.spv"];
    names.iter().for_each(|name| sandbox.write(&format!("in/{name}"), BLUR));
    sandbox.write("in/notes.txt", "not a shader");
    sandbox.ok("opt blur.spv -o expected.spv");
    for jobs in [1, 2, 8] {
        sandbox.ok(&format!("opt -j {jobs} in -o out{jobs}"));
        for name in names {
            assert_eq!(sandbox.read(&format!("out{jobs}/{name}")), sandbox.read("expected.spv"));
        }
        assert!(!sandbox.path(&format!("out{jobs}/notes.txt")).exists());
    }
}

#[test]
fn a_bad_file_is_reported_and_the_rest_go_on() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.spv", &BLUR[..100]);
    sandbox.write("in/b.spv", BLUR);
    let said = sandbox.says(1, "opt in -o in");
    assert!(said.contains("a.spv") && said.contains("1 of 2 files failed"), "{said}");
    assert_eq!(sandbox.read("in/a.spv"), &BLUR[..100]);
    assert_ne!(sandbox.read("in/b.spv"), BLUR);
}

#[test]
fn results_inside_the_input_folder_are_not_taken_up_again() {
    let sandbox = Sandbox::new();
    sandbox.ok("opt . -o out");
    sandbox.ok("opt . -o out");
    assert!(sandbox.path("out/blur.spv").exists() && !sandbox.path("out/out").exists());
}

#[test]
fn a_folder_without_shaders_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.write("in/notes.txt", "");
    assert!(sandbox.says(1, "opt in -o out").contains("no .spv file"));
}

#[test]
fn no_result_is_written_over_another_shader() {
    let sandbox = Sandbox::new();
    ["top/in/a.spv", "top/in/in/a.spv"].iter().for_each(|name| sandbox.write(name, BLUR));
    let said = sandbox.says(1, "opt ./top/in/ -o top");
    assert!(said.contains("in/in/a.spv would be written over another shader"), "{said}");
    assert_eq!(sandbox.read("top/in/a.spv"), BLUR);
    sandbox.ok("opt top/in/in -o top");
}

#[test]
fn a_folder_ends_with_a_summary_and_draws_no_bar_into_a_log() {
    let sandbox = Sandbox::new();
    ["in/a.spv", "in/b.spv"].iter().for_each(|name| sandbox.write(name, BLUR));
    let said = sandbox.says(0, "opt in -o out");
    let [before, after] = ["in/a.spv", "out/a.spv"].map(|name| 2 * sandbox.size(name));
    assert!(said.starts_with("wrote 2 shaders in ") && said.lines().count() == 1, "{said}");
    assert!(said.contains(&format!(": {before} instructions became {after} (-")), "{said}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_terminal_gets_a_progress_bar() {
    let sandbox = Sandbox::new();
    let line = "stty cols 80 rows 24; TERM=xterm tepui opt . -o out";
    let screen = sandbox.ask("script", &["-qec", line, "/dev/null"]);
    let (erased, left) = screen.rsplit_once("\x1b[2K").expect("the bar erases its line");
    assert!(erased.contains("0/1 shaders") && left.starts_with("wrote 1 shader in"), "{screen:?}");
}

#[test]
fn a_folder_does_not_go_into_one_file() {
    let sandbox = Sandbox::new();
    for output in ["-", "blur.spv"] {
        assert!(sandbox.says(1, &format!("opt . -o {output}")).contains("OUT must be one too"));
    }
}
