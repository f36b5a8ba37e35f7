//! The commands on data. Each is a row in its family's table, a parser that can't see the
//! keyspace, and an `execute` that writes straight into the reply.

pub mod args;
mod board;
mod error;
mod expiry;
mod geo;
mod hash;
mod keys;
mod members;
mod scan;
mod set;
mod sorted_set;
mod spec;
mod string;
mod strings;

pub use args::{Arg, Args};
pub use error::{Error, Result, quoted};
pub use spec::{Family, Flags, Keys, Spec, Visit};
pub(crate) use spec::{family, spec};

use crate::keyspace::Keyspace;
use crate::resp::Reply;

/// What a command runs on. A command that fails has changed nothing and written nothing.
pub struct Context<'a> {
    pub keyspace: &'a mut Keyspace,
    pub reply: &'a mut Reply,
    pub effect: Effect,
}

/// What is replayed, here or on a Redis replica, for a command that has changed something.
pub enum Effect {
    /// The command itself, or what its flags say.
    AsGiven,
    /// Another command, or none.
    Instead(Vec<Vec<u8>>),
    /// The value that this key ends up with.
    ValueOf(Vec<u8>),
}

impl<'a> Context<'a> {
    #[inline]
    pub fn new(keyspace: &'a mut Keyspace, reply: &'a mut Reply) -> Self {
        Self { keyspace, reply, effect: Effect::AsGiven }
    }
}

/// A parsed command, which borrows its arguments from the request.
pub enum Command<'a> {
    SortedSet(sorted_set::Command<'a>),
    Board(board::Command<'a>),
    Geo(geo::Command<'a>),
    Set(set::Command<'a>),
    String(string::Command<'a>),
    Hash(hash::Command<'a>),
    Keys(keys::Command<'a>),
    Expiry(expiry::Command<'a>),
}

pub type Parser = for<'a> fn(Args<'a>) -> Result<Command<'a>>;

pub const FAMILIES: &[Family<Parser>] = &[
    sorted_set::FAMILY,
    board::FAMILY,
    geo::FAMILY,
    set::FAMILY,
    string::FAMILY,
    hash::FAMILY,
    keys::FAMILY,
    expiry::FAMILY,
];

impl Command<'_> {
    #[inline(always)]
    pub fn execute(self, context: &mut Context) -> Result {
        match self {
            Self::SortedSet(command) => command.execute(context),
            Self::Board(command) => command.execute(context),
            Self::Geo(command) => command.execute(context),
            Self::Set(command) => command.execute(context),
            Self::String(command) => command.execute(context),
            Self::Hash(command) => command.execute(context),
            Self::Keys(command) => command.execute(context),
            Self::Expiry(command) => command.execute(context),
        }
    }
}

/// Gives the closures in a table the type of their argument.
#[inline]
fn parse_with<'a, T>(args: Args<'a>, parse: impl FnOnce(Args<'a>) -> Result<T>) -> Result<T> {
    parse(args)
}
