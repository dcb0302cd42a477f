//! `tepui opt`, `print`, `verify` and `passes`, run as a user runs them.

mod bad_input;
mod folders;
mod lower;
mod run;
mod single_files;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

const BLUR: &[u8] = include_bytes!("../../../../docs/examples/blur.spv");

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

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tepui"));
        command.args(line.split(' ')).current_dir(&self.0);
        command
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
