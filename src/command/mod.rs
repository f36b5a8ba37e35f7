//! The commands on data. Each is a row in its family's table, a parser that can't see the
//! keyspace, and an `execute` that writes straight into the reply.

pub mod absent;
pub mod args;
mod bits;
mod blocking;
mod board;
mod error;
mod expiry;
mod geo;
mod hash;
mod hyper_log_log;
mod key_spec;
mod keys;
mod list;
mod members;
mod memory;
mod reach;
mod registry;
mod restatement;
mod scan;
mod set;
mod sort;
mod sorted_set;
mod spec;
mod stream;
mod string;
mod strings;

pub use args::{Arg, Args};
pub use blocking::{Timeout, WouldBlock};
pub use board::Submit;
use board::window;
pub use board::window::restate_aging;
pub use error::{Error, Result};
pub use key_spec::{Channels, Keys, OptionalKeys, Use, Visit};
pub use keys::GROUP as KEYS;
pub use memory::GROUP as SERVER;
pub use reach::Reach;
pub use registry::{CATEGORIES, Call, Entry, Registry};
pub use restatement::{INSTEAD_PREFIX, OWN_PREFIX, Restatement, wrap};
pub use sort::ANY_COLLECTION;
pub use sorted_set::{Amount, GROUP as SORTED_SETS};
pub use spec::{Family, Flags, Group, Spec};
pub(crate) use spec::{family, spec};
pub use stream::GROUP as STREAMS;

use crate::keyspace::Keyspace;
pub use crate::quote::quoted;
use crate::resp::{Limits, Reply};

/// What a command runs on. A command that fails has changed nothing and written nothing.
pub struct Context<'a> {
    pub keyspace: &'a mut Keyspace,
    pub reply: &'a mut Reply,
    pub reach: Reach<'a>,
    pub effect: Effect,
    pub wait: Option<Box<WouldBlock>>,
    /// Whether the server poses as a cluster, where some things are not allowed.
    pub is_cluster: bool,
    /// A string may grow as long as one that a request can carry.
    pub max_string_len: usize,
}

/// What a command has done besides replying. If it has changed something, this says what is
/// replayed for it, in a form that Redis 6.2 and all after it run alike. Consumer groups need 7.0.
pub enum Effect {
    /// The command itself, or what its flags say.
    AsGiven,
    /// Another command, or none.
    Instead(Vec<Vec<u8>>),
    Restatement(Restatement),
    /// The value that this key ends up with.
    ValueOf(Vec<u8>),
    /// The first fields that members of an exact board end up with, each with the member's place
    /// among the command's words. If there are more fields, zsetd runs the command itself instead.
    Rescored {
        firsts: Vec<(i64, usize)>,
        has_more_fields: bool,
    },
}

impl Effect {
    pub fn instead(words: &[Arg]) -> Self {
        Self::Instead(words.iter().map(|word| word.to_vec()).collect())
    }

    /// For a command whose effect comes in parts.
    pub fn restatement(&mut self) -> &mut Restatement {
        if !matches!(self, Self::Restatement(_)) {
            *self = Self::Restatement(Restatement::default());
        }
        let Self::Restatement(restated) = self else { unreachable!("it was just made one") };
        restated
    }
}

/// A command that has changed something.
pub struct Write<'a> {
    pub flags: Flags,
    pub words: &'a [Arg<'a>],
    pub effect: &'a Effect,
}

impl<'a> Context<'a> {
    #[inline]
    pub fn new(keyspace: &'a mut Keyspace, reply: &'a mut Reply) -> Self {
        Self {
            keyspace,
            reply,
            reach: Reach::default(),
            effect: Effect::AsGiven,
            wait: None,
            is_cluster: false,
            max_string_len: Limits::DEFAULT.bulk_len,
        }
    }

    /// Whether anyone will replay this command. If not, its effect need not be spelt out.
    #[inline]
    pub fn is_replayed(&self) -> bool {
        self.keyspace.feed.interest.removals
    }
}

pub type Parser = for<'a> fn(Args<'a>) -> Result<Command<'a>>;

macro_rules! families {
    ($($variant:ident($folder:ident)),+; $own:ident($own_folder:ident)) => {
        /// A parsed command, which borrows its arguments from the request.
        pub enum Command<'a> {
            $($variant($folder::Command<'a>),)+
            $own($own_folder::Command<'a>),
        }

        pub const FAMILIES: &[Family<Parser>] = &[$($folder::FAMILY),+];
        /// The commands that only a log or a primary sends.
        pub const REPLAYED: &[Family<Parser>] = &[$own_folder::FAMILY];

        impl Command<'_> {
            #[inline(always)]
            pub fn execute(self, context: &mut Context) -> Result {
                match self {
                    $(Self::$variant(command) => command.execute(context),)+
                    Self::$own(command) => command.execute(context),
                }
            }
        }
    };
}

families! {
    SortedSet(sorted_set), Board(board), Set(set), Geo(geo), Hash(hash), String(string),
    Bits(bits), HyperLogLog(hyper_log_log), List(list), Stream(stream),
    Keys(keys), Sort(sort), Expiry(expiry), Memory(memory);
    Window(window)
}

/// Gives the closures in a table the type of their argument.
#[inline]
fn parse_with<'a, T>(args: Args<'a>, parse: impl FnOnce(Args<'a>) -> Result<T>) -> Result<T> {
    parse(args)
}

/// Parses a container without its subcommand.
fn container<T>(args: Args) -> Result<T> {
    Err(Error::Arity(args.command))
}
