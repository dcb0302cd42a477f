//! The command, run as a user runs it.

mod bad_input;
#[cfg(unix)]
mod builds;
mod folders;
mod graph;
mod inspect;
mod link;
mod lower;
#[cfg(unix)]
mod manual;
mod prove;
mod reflect;
mod report;
mod reproducible;
mod run;
#[cfg(unix)]
mod saving;
#[cfg(target_os = "linux")]
mod scaling;
mod single_files;
#[cfg(feature = "source")]
mod source;
mod spec_ids;
mod spirv_opt;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use walkdir::WalkDir;

const BLUR: &[u8] = include_bytes!("../../../../docs/examples/blur.spv");
const SQUARES: &[u8] = include_bytes!("../../../../docs/examples/squares.spv");

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// A folder to run the command in, with `blur.spv`.
struct Sandbox(tempfile::TempDir);

impl Sandbox {
    fn new() -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        sandbox.write("blur.spv", BLUR);
        sandbox
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    /// Copies all but what Cargo has built.
    fn copy(&self, folder: &Path, name: &str) {
        let walk = WalkDir::new(folder).into_iter().filter_entry(|e| e.file_name() != "target");
        for file in walk.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file()) {
            let inside = file.strip_prefix(folder).unwrap().display();
            self.write(&format!("{name}/{inside}"), fs::read(&file).unwrap());
        }
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// How many instructions the functions of a SPIR-V file have.
    fn size(&self, name: &str) -> usize {
        tepui::spirv::read(&tepui_testing::words(&self.read(name))).unwrap().size()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tepui"));
        command.args(line.split(' ')).current_dir(&self.0);
        command
    }

    /// Another program, which finds `tepui` on its path.
    fn tool(&self, program: &str) -> Command {
        let built = Path::new(env!("CARGO_BIN_EXE_tepui")).with_file_name("");
        let path = std::env::var_os("PATH").unwrap();
        let path = std::env::join_paths([built].into_iter().chain(std::env::split_paths(&path)));
        let mut command = Command::new(program);
        command.env("PATH", path.unwrap()).current_dir(&self.0);
        command
    }

    /// What another program prints, which must succeed.
    fn ask(&self, program: &str, args: &[&str]) -> String {
        let output = self.tool(program).args(args).output();
        let output = output.unwrap_or_else(|e| panic!("{program}: {e}; `.ci/test` installs it"));
        let [printed, said] = [&output.stdout, &output.stderr].map(|s| String::from_utf8_lossy(s));
        assert!(output.status.success(), "{program}: {printed}{said}");
        printed.into_owned()
    }

    fn exits(&self, code: i32, line: &str) -> Output {
        let output = self.command(line).output().unwrap();
        assert_eq!(output.status.code(), Some(code), "{}", String::from_utf8_lossy(&output.stderr));
        output
    }

    /// What a command that succeeds prints.
    fn ok(&self, line: &str) -> String {
        String::from_utf8(self.exits(0, line).stdout).unwrap()
    }

    /// What a command that exits with `code` says on standard error.
    fn says(&self, code: i32, line: &str) -> String {
        String::from_utf8(self.exits(code, line).stderr).unwrap()
    }
}
