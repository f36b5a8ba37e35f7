//! The command line, as redis-server reads it: a flag's value runs up to the next flag.

use std::ffi::OsString;
use std::path::PathBuf;

use super::Outcome;
use crate::config::{Flag, Setting, Traits};

#[derive(Default)]
pub enum Task {
    #[default]
    Serve,
    Ping,
    Help,
    Version,
}

#[derive(Default)]
pub struct Arguments {
    pub task: Task,
    pub file: Option<PathBuf>,
    pub flags: Vec<Flag>,
}

impl Arguments {
    pub fn parse(words: impl Iterator<Item = OsString>) -> Outcome<Self> {
        let mut parsed = Self::default();
        for word in words {
            let word = word.into_string().map_err(|_| "an argument is not UTF-8 text")?;
            let last = parsed.flags.last_mut();
            match (word.as_str(), last) {
                (_, Some((name, value))) if value.is_empty() && starts_value(name, &word) => {
                    value.push(word);
                }
                ("--help" | "-h", _) => return Ok(Self { task: Task::Help, ..parsed }),
                ("--version" | "-v" | "-V", _) => {
                    return Ok(Self { task: Task::Version, ..parsed });
                }
                ("ping", _) => parsed.task = Task::Ping,
                _ if let Some(flag) = word.strip_prefix("--") => {
                    parsed.flags.push(match flag.split_once(['=', ' ']) {
                        Some((name, value)) => (name.to_owned(), vec![value.to_owned()]),
                        None => (flag.to_owned(), Vec::new()),
                    });
                }
                (_, Some((name, value))) if parsed.file.is_some() || may_go_on(name) => {
                    value.push(word);
                }
                _ if parsed.file.is_none() && !word.starts_with('-') => {
                    parsed.file = Some(word.into());
                }
                _ => return Err("give at most one file, and settings as --name value".into()),
            }
        }
        Ok(parsed)
    }
}

/// A password may look like a flag.
fn starts_value(name: &str, word: &str) -> bool {
    !word.starts_with("--") || Setting::find(name).is_some_and(|it| it.is(Traits::SECRET))
}

/// After a flag that is complete, a word is the file: an image's own flags come before the user's
/// arguments. Part of a password is never taken for one, since an error would show it.
fn may_go_on(name: &str) -> bool {
    let ordinary = Setting::find(name).filter(|setting| !setting.is(Traits::SECRET));
    ordinary.and_then(Setting::field).is_none_or(|field| field.takes_several)
}
