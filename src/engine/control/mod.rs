//! The commands that act on clients and on the server rather than on data. Each is one function
//! that reads its arguments and replies. Its row names the parts that it is handed, and it sees no
//! others.

mod acl;
mod client;
mod clients;
mod cluster;
mod connection;
mod describe;
mod help;
mod latency;
mod memory;
mod persistence;
mod pubsub;
mod replication;
mod scripting;
mod server;
mod settings;
mod slow_log;
mod tracking;
mod transaction;

use std::ops::{Deref, DerefMut};

use help::{container, help};

use super::parts::Parts;
use super::parts::clients::{Client, Clients};
use super::parts::history::Offset;
use super::parts::scripting::Running;
use super::parts::transaction::Transaction;
use super::parts::waits::Cause;
use super::report::Topic;
use super::{ClientId, Error, Result};
use crate::command::{Args, Family};
use crate::config::{Primary, StopMode};
use crate::keyspace::Millis;

pub type Control = fn(&mut Parts, ClientId, Args) -> Result<Then>;

pub const FAMILIES: &[Family<Control>] = &[
    help::BOARDS,
    help::KEYS,
    help::STREAMS,
    transaction::FAMILY,
    scripting::FAMILY,
    pubsub::FAMILY,
    connection::FAMILY,
    client::FAMILY,
    clients::FAMILY,
    tracking::FAMILY,
    settings::FAMILY,
    describe::FAMILY,
    slow_log::FAMILY,
    latency::FAMILY,
    memory::FAMILY,
    acl::FAMILY,
    persistence::FAMILY,
    replication::FAMILY,
    replication::WAITING,
    server::FAMILY,
    server::STATUS,
    cluster::FAMILY,
    cluster::ROUTING,
];

/// The client whose command this is, and through it the others.
pub struct Caller<'a> {
    pub id: ClientId,
    pub all: &'a mut Clients,
}

impl Caller<'_> {
    /// Closes another client's connection at once, or its own after this reply.
    fn end(&mut self, id: ClientId) {
        if id == self.id { self.close() } else { self.all.drop_client(id) }
    }
}

impl Deref for Caller<'_> {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.all[self.id]
    }
}

impl DerefMut for Caller<'_> {
    fn deref_mut(&mut self) -> &mut Client {
        &mut self.all[self.id]
    }
}

/// What a command leaves to be done, since it takes more than the parts that the command has.
pub enum Then {
    Done,
    Nest(Nested),
    /// Watch the keys that are its arguments.
    Watch,
    Wait(Cause),
    AwaitReplicas {
        offset: Offset,
        wanted: usize,
        deadline: Option<Millis>,
    },
    /// End these clients' waits, with an error or as a timeout does.
    EndWaits(Vec<ClientId>, Option<Box<Error>>),
    /// End all that the client has signed up for.
    Release,
    Follow(Option<Primary>),
    /// Feed the client as a replica: from the byte that it wants of the stream that it names, if
    /// it can be.
    Attach {
        takes_over: bool,
        from: Option<(Box<[u8]>, i64)>,
    },
    Stop(StopMode),
    AbortStop,
    /// Answer with a report, which may read every part.
    Report(Topic),
}

/// Commands inside a command.
pub enum Nested {
    Transaction(Box<Transaction>),
    Script(Box<Running>),
}

impl From<()> for Then {
    fn from((): ()) -> Self {
        Self::Done
    }
}

/// Declares a family's table, with the same rows as a family of data commands. A handler is called
/// with its [`Caller`], its arguments, and the parts in the brackets after it.
macro_rules! controls {
    ($family:ident = $group:expr; $(
        $name:literal $arity:literal [$($flag:ident)*] $keys:expr => $run:path [$($part:ident)*],
        $syntax:literal, $summary:literal;
    )+) => {
        pub const $family: $crate::command::Family<$crate::engine::control::Control> = $crate::command::Family {
            group: $group,
            rows: &[$((
                $crate::command::spec!($name $arity [$($flag)*] $keys, $syntax, $summary),
                |parts, id, args| {
                    let caller = $crate::engine::control::Caller { id, all: &mut parts.clients };
                    $run(caller, args $(, &mut parts.$part)*).map(Into::into)
                },
            ),)+],
        };
    };
}

use controls;
