//! Takes flags from the words of a command line.

use std::ffi::OsString;
use std::fs;

use tepui::Error;

use crate::flags::{Flags, Step};
use crate::table::{Action, FLAGS, Value};

type Words<'a> = &'a mut dyn Iterator<Item = OsString>;

impl Flags {
    /// The flags in `words`, which hold nothing else. Those that only make the command print
    /// something, such as `--time-report`, have no effect.
    ///
    /// # Errors
    /// If a flag is unknown, or its value is bad.
    pub fn parse(words: impl IntoIterator<Item = impl Into<OsString>>) -> Result<Self, Error> {
        let mut flags = Self { checks_spec_ids: true, ..Self::default() };
        let is_respelled = |word: &&OsString| {
            FLAGS.iter().any(|flag| matches!(flag.action, Action::Command(ours) if *word == ours))
        };
        match flags.take(words)?.iter().find(|word| !is_respelled(word)) {
            Some(word) => {
                Err(Error::new(format!("`{}` is not a flag of the optimizer", word.display())))
            }
            None => Ok(flags),
        }
    }

    /// Adds the flags among `words`, up to a `--`, and gives the other words. Whether the inputs
    /// have the specialization constants that are named is left to the caller, who may have many.
    ///
    /// # Errors
    /// If the value of a flag is bad.
    pub fn take(
        &mut self,
        words: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Result<Vec<OsString>, Error> {
        let mut others = Vec::new();
        self.take_all(&mut words.into_iter().map(Into::into), &mut others, false)
            .map_err(Error::new)?;
        Ok(others)
    }

    fn take_all(
        &mut self,
        words: Words<'_>,
        others: &mut Vec<OsString>,
        is_in_file: bool,
    ) -> Result<(), String> {
        while let Some(word) = words.next() {
            let text = word.to_str().filter(|text| text.starts_with('-')).unwrap_or_default();
            let (name, value) =
                text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value)));
            let Some(flag) = FLAGS.iter().find(|flag| flag.name() == name) else {
                let ends_flags = word == "--";
                others.push(word);
                others.extend(ends_flags.then_some(&mut *words).into_iter().flatten());
                continue;
            };
            let value = match (flag.value, value) {
                (Value::None, Some(_)) => return Err(format!("{name} takes no value")),
                (Value::Required(what), None) => {
                    let next = words.next().filter(|_| name.starts_with("--"));
                    next.and_then(|next| next.into_string().ok())
                        .ok_or_else(|| format!("expected {name}={what}"))?
                }
                (Value::Number, Some(value)) if value.parse::<f64>().is_err() => {
                    return Err(format!("{name} takes a number, not `{value}`"));
                }
                (_, value) => value.unwrap_or_default().to_owned(),
            };
            match flag.action {
                Action::File if is_in_file => {
                    return Err("one such file cannot name another".to_owned());
                }
                Action::File => {
                    self.take_file(&value, others).map_err(|cause| format!("{value}: {cause}"))?;
                    continue;
                }
                Action::Command(ours) => others.push(ours.into()),
                Action::Run([]) => _ = self.steps(),
                Action::Run(kinds) => self.steps().push(Step::Job(kinds)),
                Action::Set(set) => {
                    set(self, &value).map_err(|cause| format!("{name}: {cause}"))?
                }
            }
            self.given.push(if value.is_empty() {
                name.to_owned()
            } else {
                format!("{name}={value}")
            });
        }
        Ok(())
    }

    /// The words of the file are split and quoted as by a shell, and `#` starts a comment.
    fn take_file(&mut self, path: &str, others: &mut Vec<OsString>) -> Result<(), String> {
        let text = fs::read_to_string(path).map_err(|cause| cause.to_string())?;
        // Even a file without flags chooses the passes.
        self.steps();
        let mut words = Vec::new();
        let lines = text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'));
        for (number, line) in (1..).zip(lines) {
            let split = shlex::split(line)
                .ok_or_else(|| format!("line {number}: a quote is not closed"))?;
            words.extend(split.into_iter().map(|word| (number, word)));
        }
        let mut line = 0;
        let mut words = words.into_iter().map(|(number, word)| {
            line = number;
            word.into()
        });
        self.take_all(&mut words, others, true).map_err(|cause| format!("line {line}: {cause}"))
    }
}
