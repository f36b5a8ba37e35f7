//! Applies writes that a server has already run: from our log, Redis's files or a primary.

mod foreign;
mod missing;
mod table;

pub use missing::Missing;
use missing::{Kind, UNKNOWN};
pub use table::is_own;
use table::{Action, Call, TABLE};
use tracing::warn;

use crate::admission::{Origin, Situation, admit};
use crate::command::{
    self, Arg, Context, INSTEAD_PREFIX, OWN_PREFIX, Parser, Write, absent, quoted,
};
use crate::keyspace::{Expiry, Keyspace};
use crate::rdb::PayloadError;
use crate::resp::{Reply, decode_request, encode_request};

/// The keys that are left out after these are only counted.
const NAMED_IN_LOG: usize = 10;

#[derive(Debug, thiserror::Error)]
pub enum ReplayError {
    #[error(
        "zsetd can't hold {what}, at the key '{key}'; give --skip-unsupported yes to leave out such keys"
    )]
    Unsupported { key: Box<str>, what: String },
    #[error("it has a script in place of the script's effects, as Redis wrote before version 5")]
    Script,
    #[error("it uses more databases than there are here: raise the setting `databases`")]
    Database,
}

type Result<T = ()> = std::result::Result<T, ReplayError>;

/// What a replay writes to.
pub trait Target {
    fn keyspace(&mut self) -> &mut Keyspace;
    /// Follows each command, and must empty the keyspace's feed.
    fn announce(&mut self, write: Option<Write>);
    fn publish(&mut self, _channel_and_message: [Arg; 2], _is_sharded: bool) {}
    /// The primary asks how far the replay has come.
    fn acknowledge(&mut self) {}
}

/// A keyspace that nobody sees yet.
impl Target for Keyspace {
    fn keyspace(&mut self) -> &mut Keyspace {
        self
    }

    fn announce(&mut self, _: Option<Write>) {
        self.clear_feed();
        drop(self.take_garbage());
    }
}

#[derive(Default)]
pub struct Replay {
    /// Whether to leave out what zsetd can't hold, rather than fail.
    pub skips: bool,
    /// Commands with their new names, by which Redis logs them.
    pub renames: Vec<[String; 2]>,
    /// How many keys it has left out.
    pub skipped: usize,
    /// If there is a list, it gets what was left out, and why.
    pub listed: Option<Vec<(Box<str>, String)>>,
    pub missing: Missing,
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
    pub fn feed(&mut self, target: &mut impl Target, words: &[Arg]) -> Result {
        let is_called = |[_, new]: &&[String; 2]| words[0].eq_ignore_ascii_case(new.as_bytes());
        if let Some([own, _]) = self.renames.iter().find(is_called).cloned()
            && TABLE.find(words[0]).is_none()
            && TABLE.find(own.as_bytes()).is_some()
        {
            return self.feed(target, &[&[own.as_bytes()], &words[1..]].concat());
        }
        let call = TABLE.resolve(words).ok();
        match (call.map(|call| call.entry.handler), &mut self.unfinished) {
            (Some(Action::Multi), unfinished) => _ = unfinished.get_or_insert_default(),
            (Some(Action::Exec), unfinished) => {
                let mut queued = &unfinished.take().unwrap_or_default()[..];
                while let Some(words) = decode_request(&mut queued) {
                    self.apply(target, TABLE.resolve(&words).ok(), &words)?;
                    if matches!(words[..], [b"ECHO", text] if text.starts_with(INSTEAD_PREFIX)) {
                        decode_request(&mut queued);
                    }
                }
            }
            // A command that we lack ends the replay before any of its transaction has run.
            (_, Some(queued)) if self.skips || call.is_some_and(table::can_run) => {
                encode_request(words, queued);
            }
            _ => self.apply(target, call, words)?,
        }
        Ok(())
    }

    fn apply(&mut self, target: &mut impl Target, call: Option<Call>, words: &[Arg]) -> Result {
        target.keyspace().selected = self.database;
        let expiry = target.keyspace().set_expiry(Expiry::Waits);
        let result = self.execute(target, call, words);
        target.keyspace().set_expiry(expiry);
        result
    }

    fn execute(&mut self, target: &mut impl Target, call: Option<Call>, words: &[Arg]) -> Result {
        let Some(call) = call else {
            let key = words.get(1).copied().unwrap_or_default();
            let kind = absent::type_of(words[0]).unwrap_or(UNKNOWN);
            return self.leave_out_result(target, words[0], key, kind);
        };
        admit(call.entry.spec.flags, Origin::Replay, Situation::empty())
            .map_err(|_| ReplayError::Script)?;
        match call.entry.handler {
            Action::Data(parse) => return self.run(target, call, parse),
            Action::Translate(translate, kind) => match translate(words) {
                Some(commands) => return self.execute_all(target, commands),
                None => return self.leave_out_result(target, words[0], written_key(call), kind),
            },
            Action::Lack(kind) => {
                return self.leave_out_result(target, words[0], written_key(call), kind);
            }
            Action::Unwrap => {
                let wrapped =
                    [OWN_PREFIX, INSTEAD_PREFIX].iter().find_map(|it| words[1].strip_prefix(*it));
                let own = wrapped.and_then(|mut wrapped| decode_request(&mut wrapped));
                let own =
                    own.map(|words| (TABLE.resolve(&words).map(|it| it.entry.handler), words));
                // Wrapped any deeper, commands could exhaust the stack.
                if let Some((Ok(Action::Data(_)) | Err(_), words)) = own {
                    return self.execute_all(target, vec![words]);
                }
            }
            Action::Select => {
                let index = call.args().int32();
                let index = index.and_then(|it| command::args::database(it, target.keyspace()));
                self.database = index.map_err(|_| ReplayError::Database)?;
            }
            Action::Publish { is_sharded } => target.publish([words[1], words[2]], is_sharded),
            Action::Acknowledge => target.acknowledge(),
            Action::Multi | Action::Exec | Action::Nothing => {}
        }
        Ok(())
    }

    fn execute_all(&mut self, target: &mut impl Target, commands: Vec<Vec<Arg>>) -> Result {
        commands.iter().try_for_each(|words| self.execute(target, TABLE.resolve(words).ok(), words))
    }

    fn run(&mut self, target: &mut impl Target, call: Call, parse: Parser) -> Result {
        if !self.missing.is_empty()
            && let Some(marked) = self.missing.intercept(target, call, parse)
        {
            self.skipped += marked;
            return Ok(());
        }
        let (changes, mut unread) = (target.keyspace().changes(), Reply::default());
        target.keyspace().feed.event = call.entry.event;
        let mut context = Context::new(target.keyspace(), &mut unread);
        if let Err(error) = parse(call.args()).and_then(|command| command.execute(&mut context)) {
            return self.fail(target, call, &error);
        }
        let (flags, effect) = (call.entry.spec.flags, context.effect);
        self.missing.forget_changed(target.keyspace());
        let has_changed = target.keyspace().changes() != changes;
        target.announce(has_changed.then_some(Write { flags, words: call.words, effect: &effect }));
        Ok(())
    }

    /// Deals with a command of ours that can't run as it stands.
    fn fail(&mut self, target: &mut impl Target, call: Call, error: &command::Error) -> Result {
        let kind = match error {
            command::Error::NoSuchDatabase => return Err(ReplayError::Database),
            command::Error::Payload(PayloadError::Foreign(kind)) => kind,
            _ => call.entry.group.value_type.unwrap_or(UNKNOWN),
        };
        match foreign::without_conditions(call) {
            Some(words) => self.execute_all(target, vec![words]),
            None => {
                let what = format!("{} ({error})", result_of(call.words[0]));
                self.leave_out(target, written_key(call), kind, what)
            }
        }
    }

    fn leave_out_result(
        &mut self,
        target: &mut impl Target,
        command: Arg,
        key: Arg,
        kind: Kind,
    ) -> Result {
        let what = match kind {
            UNKNOWN | "string" => result_of(command),
            _ => format!("the type \"{kind}\""),
        };
        self.skip(target, key, kind, what, false)
    }

    /// Gives up on a key of the selected database, all of it, if that is allowed. `kind` starts
    /// with its type, and `what` is what zsetd can't hold.
    pub fn leave_out(
        &mut self,
        target: &mut impl Target,
        key: Arg,
        kind: &str,
        what: String,
    ) -> Result {
        self.skip(target, key, kind, what, true)
    }

    fn skip(
        &mut self,
        target: &mut impl Target,
        key: Arg,
        kind: &str,
        what: String,
        may_expire: bool,
    ) -> Result {
        if !self.skips {
            return Err(ReplayError::Unsupported { key: quoted(key), what });
        }
        // What has no key, such as a function, must not take the empty key with it.
        if key.is_empty() || self.missing.mark(target, key, kind, may_expire) {
            self.skipped += 1;
            match &mut self.listed {
                Some(list) => list.push((quoted(key), what)),
                None if self.skipped <= NAMED_IN_LOG => {
                    warn!(
                        "left out the key '{}': zsetd can't hold {what}",
                        quoted(key).escape_debug()
                    );
                }
                None => {}
            }
        }
        Ok(())
    }
}

fn result_of(command: Arg) -> String {
    format!("what {} writes", quoted(command).to_uppercase())
}

/// The last key that the command writes, which is its destination if it has one.
fn written_key<'a>(call: Call<'a>) -> Arg<'a> {
    let Some(keys) = call.keys() else {
        return call.words.get(2).copied().unwrap_or_default();
    };
    keys.into_iter().rfind(|(_, usage)| usage.writes()).map_or(&[], |(key, _)| key)
}
