//! Applies writes that a server has already run: from our log, Redis's files or a primary.

mod foreign;
mod missing;

use std::collections::HashMap;

use foreign::{created_type, equivalents, written_key};
use missing::Missing;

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

#[derive(Default)]
pub struct Replay {
    /// Whether to leave out what zsetd can't hold, rather than fail.
    pub skips: bool,
    /// How many keys it has left out.
    pub skipped: usize,
    /// The keys that exist at the source and not here. Changes to them are left out too.
    missing: HashMap<FullKey, Missing>,
    pub database: usize,
    /// Whether the snapshot before the writes was one that Redis wrote.
    pub is_from_redis: bool,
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
}
