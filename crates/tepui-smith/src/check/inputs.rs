//! Files that may hold anything.

use tepui_ir::{Error, Module, text};

use super::recipes::{Action, Recipe};
use super::trial::Trial;
use super::{Failure, panics};
use crate::{Choices, Program};

#[derive(Clone, Copy)]
pub(super) enum Format {
    Spirv,
    Text,
}

/// How many words come before the instructions of a SPIR-V module.
const HEADER: usize = 5;

impl Format {
    /// Says whether `bytes` hold a module.
    pub(super) fn check(self, bytes: &[u8]) -> Result<bool, Failure> {
        let module = match self.read(bytes) {
            Ok(Ok(module)) => module,
            Ok(Err(_)) => return Ok(false),
            Err(panic) => return Err(self.reduce_panic(bytes, panic)),
        };
        let actions = vec![Action::Interpret, Action::Optimize, Action::ThroughSpirv];
        let recipe = Recipe { actions, settings: Vec::new() };
        Trial { module, dispatch: None, recipe }.check().map(|()| true)
    }

    /// Whether `bytes` are an attempt at this format. Most mutations of a real file are.
    pub(super) fn is_meant(self, bytes: &[u8]) -> bool {
        match self {
            Self::Spirv => bytes.starts_with(&0x0723_0203_u32.to_le_bytes()),
            Self::Text => bytes.windows(4).any(|window| window == b"tir "),
        }
    }

    fn read(self, bytes: &[u8]) -> Result<Result<Module, Error>, String> {
        panics::catch(|| {
            let module = match self {
                Self::Spirv => tepui_spirv::read(&tepui_spirv::words_from_bytes(bytes)?)?,
                Self::Text => {
                    // Unlike the reader, the parser leaves this to its caller.
                    let module = text::parse(&String::from_utf8_lossy(bytes))?;
                    tepui_verify::verify_input(&module).map(|()| module)?
                }
            };
            text::print(&module);
            Ok(module)
        })
    }

    /// The lines or instructions of a file, each as its tokens or words.
    fn split(self, bytes: &[u8]) -> Vec<Vec<Vec<u8>>> {
        let mut lines = Vec::new();
        match self {
            Self::Text => {
                let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_%@.".contains(byte);
                for line in bytes.split_inclusive(|&byte| byte == b'\n') {
                    lines.push(
                        line.chunk_by(|a, b| is_word(a) && is_word(b))
                            .map(<[u8]>::to_vec)
                            .collect(),
                    );
                }
            }
            Self::Spirv => {
                let mut words = bytes.chunks(4).map(<[u8]>::to_vec).peekable();
                lines.push(words.by_ref().take(HEADER).collect());
                while let Some(first) = words.peek() {
                    let count =
                        first.get(2..4).map_or(1, |n| u16::from_le_bytes([n[0], n[1]]).max(1));
                    lines.push(words.by_ref().take(count.into()).collect());
                }
            }
        }
        lines
    }

    /// A generated program with a few things wrong, mostly in ways that still parse.
    pub(super) fn damaged_program(self, choices: &mut Choices<'_>) -> Result<Vec<u8>, Failure> {
        let mut damage = Choices::from_seed(choices.word().into());
        let module = Program::for_any_stage(choices).module;
        let bytes = match self {
            Self::Text => text::print(&module).into_bytes(),
            Self::Spirv => match tepui_spirv::write(&module) {
                Ok(words) => tepui_spirv::bytes_from_words(&words),
                Err(error) => {
                    return Err(Failure { summary: error.to_string(), case: text::print(&module) });
                }
            },
        };
        let mut lines = self.split(&bytes);
        for _ in 0..damage.pick(&[1, 1, 1, 2, 4]) {
            self.damage(&mut lines, &mut damage);
        }
        Ok(lines.concat().concat())
    }

    fn damage(self, lines: &mut Vec<Vec<Vec<u8>>>, choices: &mut Choices<'_>) {
        let at = choices.index(lines.len());
        let column = choices.index(lines[at].len());
        let near = (at + choices.index(9)).saturating_sub(4).min(lines.len() - 1);
        // The same field of an instruction of the same kind is the likeliest to be accepted.
        let is_alike = |line: &&Vec<Vec<u8>>| match self {
            Self::Spirv => line[0] == lines[at][0],
            Self::Text => line.len() == lines[at].len(),
        };
        let alike = choices.recent(lines.iter().filter(is_alike)).and_then(|line| line.get(column));
        let token = match (choices.below(12), self) {
            (0, _) if lines.len() > 1 => return drop(lines.remove(at)),
            (1, _) => return lines.swap(at, near),
            (2, _) => return lines.insert(near, lines[at].clone()),
            (3, _) if choices.one_in(4) => return lines.truncate(at + 1),
            (3 | 4, _) => lines[near][choices.index(lines[near].len())].clone(),
            (5, _) => {
                let mut token = lines[at][column].clone();
                token[0] ^= 1 << choices.below(8);
                token
            }
            (6 | 7, Self::Spirv) => {
                choices.pick(&[0u32, 1, 2, 3, 64, 0xffff, 1 << 31, u32::MAX]).to_le_bytes().to_vec()
            }
            (6 | 7, Self::Text) => choices
                .pick(&["0", "-1", "4294967295", "99999999999999999999", "{", "}", "\"", "é"])
                .into(),
            // Another op with as many words.
            (8, Self::Spirv) => {
                return lines[at][0][..2]
                    .copy_from_slice(&(choices.below(400) as u16).to_le_bytes());
            }
            _ => alike.unwrap_or(&lines[at][column]).clone(),
        };
        lines[at][column] = token;
    }

    /// Drops lines for as long as reading the rest still panics.
    fn reduce_panic(self, bytes: &[u8], mut panic: String) -> Failure {
        let mut lines = self.split(bytes);
        let mut run = lines.len();
        while run > 0 {
            for start in (0..lines.len()).step_by(run).rev() {
                let mut fewer = lines.clone();
                fewer.drain(start..lines.len().min(start + run));
                if let Err(still) = self.read(&fewer.concat().concat()) {
                    (lines, panic) = (fewer, still);
                }
            }
            run /= 2;
        }
        let hex = |word: &Vec<u8>| {
            word.iter().rev().map(|byte| format!("{byte:02x}")).collect::<String>()
        };
        let case = match self {
            Self::Text => String::from_utf8_lossy(&lines.concat().concat()).into_owned(),
            Self::Spirv => lines
                .iter()
                .map(|line| line.iter().map(hex).collect::<Vec<_>>().join(" ") + "\n")
                .collect(),
        };
        Failure { summary: format!("reading: panic: {panic}"), case }
    }
}
