//! Applies writes that a server has already run: from our log, or from Redis's files.

use std::collections::HashSet;
use std::mem;

use super::foreign::{created_type, equivalents, written_key};
use super::journal::OWN_PREFIX;
use super::registry::{Call, Handler, REGISTRY};
use crate::command::{Arg, Args, Context, quoted};
use crate::keyspace::{Expiry, FullKey, Keyspace};
use crate::resp::{Reply, decode_request, encode_request};

#[derive(Debug, thiserror::Error)]
pub enum ReplayError {
    #[error(
        "zsetd can't hold {what}, at the key '{key}'; give --skip-unsupported yes to leave out such keys"
    )]
    Unsupported { key: Box<str>, what: String },
    #[error("it has a script in place of the script's effects, as Redis wrote before version 5")]
    Script,
    #[error("it has a database beyond the 16 that zsetd has")]
    Database,
}

#[derive(Default)]
pub struct Replay {
    /// Whether to leave out what zsetd can't hold, rather than fail.
    pub skips: bool,
    /// How many keys it has left out.
    pub skipped: usize,
    /// The keys that exist at the source and not here. Changes to them are left out too.
    missing: HashSet<FullKey>,
    database: usize,
    /// The commands since MULTI.
    unfinished: Option<Vec<u8>>,
}

impl Replay {
    pub fn new(skips: bool) -> Self {
        Self { skips, ..Self::default() }
    }

    pub fn is_inside_transaction(&self) -> bool {
        self.unfinished.is_some()
    }

    /// A transaction takes effect only when its EXEC comes. `words` is not empty.
    pub fn feed(&mut self, keyspace: &mut Keyspace, words: &[Arg]) -> Result<(), ReplayError> {
        let is = |name: &str| words[0].eq_ignore_ascii_case(name.as_bytes());
        let wrapped =
            words.get(1).filter(|_| is("echo")).and_then(|it| it.strip_prefix(OWN_PREFIX));
        let own = wrapped.and_then(|mut wrapped| decode_request(&mut wrapped));
        let words = own.as_deref().unwrap_or(words);
        if is("multi") {
            self.unfinished.get_or_insert_default();
        } else if is("exec") {
            let mut queued = &self.unfinished.take().unwrap_or_default()[..];
            while let Some(words) = decode_request(&mut queued) {
                self.apply(keyspace, &words)?;
            }
        } else if let Some(queued) = &mut self.unfinished {
            encode_request(words, queued);
        } else {
            self.apply(keyspace, words)?;
        }
        Ok(())
    }

    fn apply(&mut self, keyspace: &mut Keyspace, words: &[Arg]) -> Result<(), ReplayError> {
        keyspace.selected = self.database;
        let expiry = mem::replace(&mut keyspace.expiry, Expiry::Waits);
        let result = self.execute(keyspace, words);
        keyspace.expiry = expiry;
        result
    }

    fn execute(&mut self, keyspace: &mut Keyspace, words: &[Arg]) -> Result<(), ReplayError> {
        let command = || format!("what {} writes", quoted(words[0]).to_uppercase());
        let Ok(call) = REGISTRY.resolve(words) else {
            let what = match created_type(words[0]) {
                Some(kind) => format!("the type \"{kind}\""),
                None => command(),
            };
            return self.translate(keyspace, words, what);
        };
        let Handler::Data(parse) = call.entry.handler else {
            return self.control(call.args());
        };
        if !self.missing.is_empty() && self.concerns_missing_key(keyspace, call)? {
            return Ok(());
        }
        let mut unread = Reply::default();
        let mut context = Context::new(keyspace, &mut unread);
        match parse(call.args()).and_then(|command| command.execute(&mut context)) {
            Ok(()) => Ok(()),
            Err(error) => self.translate(keyspace, words, format!("{} ({error})", command())),
        }
    }

    /// Deals with a command that zsetd can't run as it stands.
    fn translate(
        &mut self,
        keyspace: &mut Keyspace,
        words: &[Arg],
        what: String,
    ) -> Result<(), ReplayError> {
        match equivalents(words) {
            Some(commands) => commands.iter().try_for_each(|words| self.execute(keyspace, words)),
            None => self.leave_out(keyspace, written_key(words), what),
        }
    }

    /// The other commands that are not about data, such as PING, leave nothing to replay.
    fn control(&mut self, mut args: Args) -> Result<(), ReplayError> {
        match args.command {
            "select" => self.database = args.database().map_err(|_| ReplayError::Database)?,
            "eval" | "evalsha" => return Err(ReplayError::Script),
            _ => {}
        }
        Ok(())
    }

    /// Gives up on a key of the selected database, all of it, if that is allowed.
    pub fn leave_out(
        &mut self,
        keyspace: &mut Keyspace,
        key: Arg,
        what: String,
    ) -> Result<(), ReplayError> {
        if !self.skips {
            return Err(ReplayError::Unsupported { key: quoted(key), what });
        }
        keyspace.remove(key);
        self.skipped += usize::from(self.missing.insert((keyspace.selected, key.into())));
        Ok(())
    }

    /// Follows what a command does to the missing keys. Returns whether that is all that it does.
    fn concerns_missing_key(
        &mut self,
        keyspace: &mut Keyspace,
        call: Call,
    ) -> Result<bool, ReplayError> {
        let here = keyspace.selected;
        let keys = call.keys().unwrap_or_default();
        let full = |database: usize, key: Arg| -> FullKey { (database, key.into()) };
        let database_at = |at: usize| {
            let mut args = Args { command: "", rest: call.words.get(at..).unwrap_or_default() };
            args.database().map_err(|_| ReplayError::Database)
        };
        match (call.entry.spec.name, call.entry.group) {
            ("flushall", _) => self.missing.clear(),
            ("flushdb", _) => self.missing.retain(|key| key.0 != here),
            ("swapdb", _) => {
                let (a, b) = (database_at(1)?, database_at(2)?);
                let swapped = |at| {
                    if at == a {
                        b
                    } else if at == b {
                        a
                    } else {
                        at
                    }
                };
                self.missing = self.missing.drain().map(|(at, key)| (swapped(at), key)).collect();
            }
            (name @ ("rename" | "renamenx" | "copy" | "move"), _) => {
                let option =
                    call.words.iter().skip(3).position(|it| it.eq_ignore_ascii_case(b"db"));
                let target = match (name, option) {
                    ("move", _) => full(database_at(2)?, keys[0]),
                    (_, Some(at)) => full(database_at(at + 4)?, keys[1]),
                    (_, None) => full(here, keys[1]),
                };
                self.missing.remove(&target);
                if self.missing.contains(&full(here, keys[0])) {
                    if name != "copy" {
                        self.missing.remove(&full(here, keys[0]));
                    }
                    keyspace.within(target.0, |keyspace| keyspace.remove(&target.1));
                    self.missing.insert(target);
                    return Ok(true);
                }
            }
            // After these the keys are gone, or hold only what we know.
            ("del" | "unlink" | "set" | "setex" | "psetex" | "setnx" | "mset" | "restore", _)
            | (_, "sorted-set" | "set" | "geo") => {
                keys.iter().for_each(|key| _ = self.missing.remove(&full(here, key)));
            }
            _ => return Ok(keys.iter().any(|key| self.missing.contains(&full(here, key)))),
        }
        Ok(false)
    }
}
