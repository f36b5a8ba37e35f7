//! What a replay does with each command: those on data, and the others that logs and primaries use.

use std::sync::LazyLock;

use super::foreign::{self, Translation};
use super::missing::{Kind, UNKNOWN};
use crate::command::{self, Arg, Entry, Family, Flags, Group, Keys, Parser, Registry, spec};

#[derive(Clone, Copy)]
pub enum Action {
    Data(Parser),
    /// Runs commands of ours with the same effect. If there are none, it makes this type.
    Translate(Translation, Kind),
    /// It makes a value of this type that zsetd can't.
    Lack(Kind),
    /// Runs the command of our own that it carries, if any.
    Unwrap,
    Select,
    Multi,
    Exec,
    Publish {
        is_sharded: bool,
    },
    Acknowledge,
    Nothing,
}

pub type Call<'a> = command::Call<'a, Action>;

pub static TABLE: LazyLock<Registry<Action>> = LazyLock::new(|| {
    let data = Entry::all_of(command::FAMILIES, Action::Data);
    let data = data.chain(Entry::all_of(command::REPLAYED, Action::Data));
    Registry::new(data.chain(Entry::all_of(OTHERS, |action| action)))
});

macro_rules! rows {
    ($($name:literal $arity:literal [$($flag:ident)*] $keys:expr => $action:expr;)+) => {
        &[$((spec!($name $arity [$($flag)*] $keys, "", ""), { use Action::*; $action }),)+]
    };
}

const TIMED_HASH: Kind = "hash with field deadlines";
const SECOND: Keys = Keys::range(2, 2, 1);

/// A command that isn't here and that we lack is taken to write the key that comes first.
const OTHERS: &[Family<Action>] = &[Family {
    group: Group::new("replay", ""),
    rows: rows! {
        "select" 2 [] Keys::NONE => Select;
        "multi" 1 [] Keys::NONE => Multi;
        "exec" 1 [] Keys::NONE => Exec;
        "echo" 2 [] Keys::NONE => Unwrap;
        "publish" 3 [] Keys::NONE => Publish { is_sharded: false };
        "replconf" -1 [] Keys::NONE => Acknowledge;
        "ping" -1 [] Keys::NONE => Nothing;
        "script" -2 [] Keys::NONE => Nothing;
        "spublish" 3 [] Keys::NONE => Publish { is_sharded: true };
        "eval" -3 [RUNS_SCRIPT] Keys::NONE => Nothing;
        "evalsha" -3 [RUNS_SCRIPT] Keys::NONE => Nothing;

        "delex" -2 [WRITE] Keys::ONE => Translate(foreign::delete, UNKNOWN);
        "delifeq" 3 [WRITE] Keys::ONE => Translate(foreign::delete, UNKNOWN);
        "restore-asking" -4 [WRITE] Keys::ONE => Translate(foreign::restore, UNKNOWN);
        "msetex" -4 [WRITE] SECOND => Translate(foreign::set_each, "string");
        // Redis 8 logs HINCRBYFLOAT this way too.
        "hsetex" -6 [WRITE] Keys::ONE => Translate(foreign::set_fields, TIMED_HASH);
        "function" -2 [WRITE] Keys::NONE => Translate(foreign::remove_functions, UNKNOWN);

        "hpexpireat" -6 [WRITE] Keys::ONE => Lack(TIMED_HASH);
        "hpersist" -5 [WRITE] Keys::ONE => Lack(TIMED_HASH);
    },
}];

/// Whether anything is known to stand in its way before it runs.
pub fn can_run(call: Call) -> bool {
    match call.entry.handler {
        Action::Translate(translate, _) => translate(call.words).is_some(),
        action => !matches!(action, Action::Lack(_)),
    }
}

/// Whether this is a command that Redis doesn't have.
pub fn is_own(words: &[Arg]) -> bool {
    TABLE.resolve(words).is_ok_and(|call| call.has(Flags::OWN))
}
