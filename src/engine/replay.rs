//! Applies writes that a server has already run: from our log, Redis's files or a primary.

use std::collections::HashMap;
use std::mem;

use super::foreign::{created_type, equivalents, written_key};
use super::journal::OWN_PREFIX;
use super::registry::{Call, Handler, REGISTRY};
use crate::command::{Arg, Args, Context, Effect, quoted};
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

/// What a replay writes to.
pub trait Target {
    fn keyspace(&mut self) -> &mut Keyspace;
    /// Follows each command that has changed something.
    fn changed(&mut self, _: Call, _: Effect) {}
    /// Is shown the commands that are not about data, such as PING.
    fn notice(&mut self, _command: &str, _args: &[Arg]) {}
}

impl Target for Keyspace {
    fn keyspace(&mut self) -> &mut Keyspace {
        self
    }
}

/// What the source has at a key that was left out.
#[derive(Clone, Copy, PartialEq)]
enum Missing {
    /// The result of a command that zsetd can't run, or what was made from one.
    SortedSet,
    /// It is gone by the time that a command for sets or sorted sets succeeds on its key.
    Other,
}

#[derive(Default)]
pub struct Replay {
    /// Whether to leave out what zsetd can't hold, rather than fail.
    pub skips: bool,
    /// How many keys it has left out.
    pub skipped: usize,
    /// The keys that exist at the source and not here. Changes to them are left out too.
    missing: HashMap<FullKey, Missing>,
    pub database: usize,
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

    pub fn abandon_transaction(&mut self) {
        self.unfinished = None;
    }

    /// A transaction takes effect only when its EXEC comes. `words` is not empty.
    pub fn feed(&mut self, target: &mut impl Target, words: &[Arg]) -> Result<(), ReplayError> {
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
                self.apply(target, &words)?;
            }
        } else if let Some(queued) = &mut self.unfinished
            // An unknown command ends the replay before any of its transaction has run.
            && (self.skips || REGISTRY.resolve(words).is_ok() || equivalents(words).is_some())
        {
            encode_request(words, queued);
        } else {
            self.apply(target, words)?;
        }
        Ok(())
    }

    fn apply(&mut self, target: &mut impl Target, words: &[Arg]) -> Result<(), ReplayError> {
        target.keyspace().selected = self.database;
        let expiry = target.keyspace().set_expiry(Expiry::Waits);
        let result = self.execute(target, words);
        target.keyspace().set_expiry(expiry);
        result
    }

    fn execute(&mut self, target: &mut impl Target, words: &[Arg]) -> Result<(), ReplayError> {
        let command = || format!("what {} writes", quoted(words[0]).to_uppercase());
        let Ok(call) = REGISTRY.resolve(words) else {
            let what = match created_type(words[0]) {
                Some(kind) => format!("the type \"{kind}\""),
                None => command(),
            };
            return self.translate(target, words, what);
        };
        let Handler::Data(parse) = call.entry.handler else {
            return self.control(target, call.args());
        };
        if !self.missing.is_empty() && self.concerns_missing_key(target, call)? {
            return Ok(());
        }
        let (changes, mut unread) = (target.keyspace().changes(), Reply::default());
        let mut context = Context::new(target.keyspace(), &mut unread);
        if let Err(error) = parse(call.args()).and_then(|command| command.execute(&mut context)) {
            return self.translate(target, words, format!("{} ({error})", command()));
        }
        let effect = context.effect;
        if target.keyspace().changes() != changes {
            target.changed(call, effect);
        }
        Ok(())
    }

    /// Deals with a command that zsetd can't run as it stands.
    fn translate(
        &mut self,
        target: &mut impl Target,
        words: &[Arg],
        what: String,
    ) -> Result<(), ReplayError> {
        match equivalents(words) {
            Some(commands) => commands.iter().try_for_each(|words| self.execute(target, words)),
            None => {
                let group = REGISTRY.resolve(words).map(|call| call.entry.group);
                let is_sorted_set = matches!(group, Ok("sorted-set" | "geo"));
                let kind = if is_sorted_set { Missing::SortedSet } else { Missing::Other };
                self.leave_out_as(kind, target, written_key(words), what)
            }
        }
    }

    fn control(&mut self, target: &mut impl Target, mut args: Args) -> Result<(), ReplayError> {
        match args.command {
            "select" => self.database = args.database().map_err(|_| ReplayError::Database)?,
            "eval" | "evalsha" => return Err(ReplayError::Script),
            command => target.notice(command, args.rest),
        }
        Ok(())
    }

    /// Gives up on a key of the selected database, all of it, if that is allowed.
    pub fn leave_out(
        &mut self,
        target: &mut impl Target,
        key: Arg,
        what: String,
    ) -> Result<(), ReplayError> {
        self.leave_out_as(Missing::Other, target, key, what)
    }

    fn leave_out_as(
        &mut self,
        kind: Missing,
        target: &mut impl Target,
        key: Arg,
        what: String,
    ) -> Result<(), ReplayError> {
        if !self.skips {
            return Err(ReplayError::Unsupported { key: quoted(key), what });
        }
        let key = (target.keyspace().selected, key.into());
        self.skipped += usize::from(self.mark_missing(target, key, kind));
        Ok(())
    }

    /// Returns whether it wasn't missing already.
    fn mark_missing(&mut self, target: &mut impl Target, key: FullKey, kind: Missing) -> bool {
        let selected = mem::replace(&mut target.keyspace().selected, key.0);
        if target.keyspace().remove(&key.1) {
            let words: [Arg; 2] = [b"DEL", &key.1];
            target.changed(REGISTRY.resolve(&words).expect("it is a command"), Effect::AsGiven);
        }
        target.keyspace().selected = selected;
        self.missing.insert(key, kind).is_none()
    }

    /// Follows what a command does to the missing keys. Returns whether that is all that it does.
    fn concerns_missing_key(
        &mut self,
        target: &mut impl Target,
        call: Call,
    ) -> Result<bool, ReplayError> {
        let here = self.database;
        let keys = call.keys().unwrap_or_default();
        let full = |database: usize, key: Arg| -> FullKey { (database, key.into()) };
        let database_at = |at: usize| {
            let mut args = Args { command: "", rest: call.words.get(at..).unwrap_or_default() };
            args.database().map_err(|_| ReplayError::Database)
        };
        match (call.entry.spec.name, call.entry.group) {
            ("flushall", _) => self.missing.clear(),
            ("flushdb", _) => self.missing.retain(|key, _| key.0 != here),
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
                let moved =
                    self.missing.drain().map(|((at, key), kind)| ((swapped(at), key), kind));
                self.missing = moved.collect();
            }
            (name @ ("rename" | "renamenx" | "copy" | "move"), _) => {
                let option =
                    call.words.iter().skip(3).position(|it| it.eq_ignore_ascii_case(b"db"));
                let destination = match (name, option) {
                    ("move", _) => full(database_at(2)?, keys[0]),
                    (_, Some(at)) => full(database_at(at + 4)?, keys[1]),
                    (_, None) => full(here, keys[1]),
                };
                self.missing.remove(&destination);
                if let Some(&kind) = self.missing.get(&full(here, keys[0])) {
                    if name != "copy" {
                        self.missing.remove(&full(here, keys[0]));
                    }
                    self.mark_missing(target, destination, kind);
                    return Ok(true);
                }
            }
            (name, "sorted-set" | "geo") if !keys.is_empty() => {
                let written =
                    if name.starts_with("georadius") { written_key(call.words) } else { keys[0] };
                let read = &keys[usize::from(name.ends_with("store"))..];
                if read
                    .iter()
                    .any(|key| self.missing.get(&full(here, key)) == Some(&Missing::SortedSet))
                {
                    let is_new = self.mark_missing(target, full(here, written), Missing::SortedSet);
                    self.skipped += usize::from(is_new);
                    return Ok(true);
                }
                read.iter()
                    .chain([&written])
                    .for_each(|key| _ = self.missing.remove(&full(here, key)));
            }
            // After these the keys are gone, or hold only what we know.
            ("del" | "unlink" | "set" | "setex" | "psetex" | "setnx" | "mset" | "restore", _)
            | (_, "set") => {
                keys.iter().for_each(|key| _ = self.missing.remove(&full(here, key)));
            }
            _ => return Ok(keys.iter().any(|key| self.missing.contains_key(&full(here, key)))),
        }
        Ok(false)
    }
}
