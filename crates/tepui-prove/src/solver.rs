//! Talking to Z3 through pipes.

use std::io::{self, BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use tepui_ir::Error;

const HOW_TO_INSTALL: &str = "install the solver Z3, with `apt install z3`, `brew install z3` or \
    `conda install -c conda-forge z3-solver`";

/// The share of the resource limit that a question gets before it is split into cases.
const GLANCE: u64 = 100;
/// The limit counts steps, but not all of them. This many a millisecond is far below any machine.
const LEAST_STEPS_A_MILLISECOND: u64 = 30;
/// Puts in the value that a case fixes, before anything is turned into bits.
const TACTIC: &str = "(then simplify propagate-values solve-eqs simplify default)";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Answer {
    /// No values satisfy the assertions.
    Impossible,
    /// Some do.
    Found,
    Unknown,
}

pub(crate) struct Solver {
    program: PathBuf,
    limit: u64,
    running: Option<(Child, ChildStdin, BufReader<ChildStdout>)>,
}

impl Solver {
    pub(crate) fn new(program: PathBuf, limit: u64) -> Self {
        Self { program, limit, running: None }
    }

    /// Whether any values satisfy the assertions of `script`. If there are `cases`, one of them
    /// must always hold.
    pub(crate) fn check(&mut self, script: &str, cases: &[String]) -> Result<Answer, Error> {
        let limit = if cases.is_empty() { self.limit } else { self.limit / GLANCE };
        let whole = self.attempt(&format!("(reset)\n{script}(push)"), limit)?;
        if whole != Answer::Unknown || cases.is_empty() {
            return Ok(whole);
        }
        for case in cases {
            let answer = self.attempt(&format!("(pop)(push)(assert {case})"), self.limit)?;
            if answer != Answer::Impossible {
                return Ok(answer);
            }
        }
        Ok(Answer::Impossible)
    }

    fn attempt(&mut self, commands: &str, limit: u64) -> Result<Answer, Error> {
        let [steps, time] = [limit, self.limit / LEAST_STEPS_A_MILLISECOND]
            .map(|number| number.min(u32::MAX.into()));
        let request = format!(
            "{commands}\n(set-option :rlimit {steps})(set-option :timeout {time})\n\
             (check-sat-using {TACTIC})(set-option :rlimit 0)"
        );
        match self.ask(&request)?.as_str() {
            "unsat" => Ok(Answer::Impossible),
            "sat" => Ok(Answer::Found),
            "unknown" => Ok(Answer::Unknown),
            other => Err(self.unexpected(other)),
        }
    }

    /// The bit vector that `formula` is, for the values that were just [found](Answer::Found).
    pub(crate) fn number(&mut self, formula: &str) -> Result<u64, Error> {
        let reply = self.ask(&format!("(eval {formula} :completion true)"))?;
        let number = reply.strip_prefix("#x").and_then(|hex| u64::from_str_radix(hex, 16).ok());
        number.ok_or_else(|| self.unexpected(&reply))
    }

    fn unexpected(&self, reply: &str) -> Error {
        Error::new(format!(
            "`{}` gave an answer that Z3 should not: {reply}",
            self.program.display()
        ))
    }

    /// All that the solver says to `request`.
    fn ask(&mut self, request: &str) -> Result<String, Error> {
        self.exchange(request).map_err(|cause| {
            let program = self.program.display();
            Error::new(match cause.kind() {
                io::ErrorKind::NotFound => format!("`{program}` was not found; {HOW_TO_INSTALL}"),
                _ => format!("`{program}` failed: {cause}"),
            })
        })
    }

    fn exchange(&mut self, request: &str) -> io::Result<String> {
        let (_, input, output) = match &mut self.running {
            Some(running) => running,
            none => {
                let mut command = Command::new(&self.program);
                command.arg("-in").stdin(Stdio::piped()).stdout(Stdio::piped());
                let mut child = command.spawn()?;
                let pipes = child.stdin.take().zip(child.stdout.take());
                let (input, output) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
                none.insert((child, input, BufReader::new(output)))
            }
        };
        input.write_all(format!("{request}\n(echo \"done\")\n").as_bytes())?;
        let mut reply = Vec::new();
        for line in output.lines() {
            match line?.trim().trim_matches('"') {
                "done" => return Ok(reply.join(" ")),
                line => reply.push(line.to_owned()),
            }
        }
        Err(io::ErrorKind::UnexpectedEof.into())
    }
}

impl Drop for Solver {
    fn drop(&mut self) {
        if let Some((child, ..)) = &mut self.running {
            _ = child.kill();
            _ = child.wait();
        }
    }
}
