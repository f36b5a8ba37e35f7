//! The commands that act on clients and on the server rather than on data. They are few and never
//! hot, so each is one function that reads its arguments and replies.

mod boards;
mod client;
mod clients;
mod connection;
mod describe;
mod info;
mod inspect;
mod monitor;
mod persistence;
mod pubsub;
mod replication;
mod scripting;
mod server;
mod settings;
mod slow_log;
mod transaction;

pub use persistence::{Persistence, Progress};
pub use pubsub::{Channels, Subscriptions};
pub use scripting::RunningScript;
pub use slow_log::SlowLog;
pub use transaction::{Transaction, Watched};

use super::registry::REGISTRY;
use super::{Engine, Result};
use crate::command::{self, Args, Family};

pub type Control = fn(&mut Engine, Args) -> Result;

pub const FAMILIES: &[Family<Control>] = &[
    boards::FAMILY,
    connection::FAMILY,
    client::FAMILY,
    clients::FAMILY,
    transaction::FAMILY,
    scripting::FAMILY,
    pubsub::FAMILY,
    inspect::FAMILY,
    info::FAMILY,
    settings::FAMILY,
    describe::FAMILY,
    slow_log::FAMILY,
    monitor::FAMILY,
    persistence::FAMILY,
    replication::FAMILY,
    server::FAMILY,
];

/// Declares a family's table, with the same rows as a family of data commands.
macro_rules! controls {
    ($group:literal; $(
        $name:literal $arity:literal [$($flag:ident)*] $keys:expr => $run:expr,
        $syntax:literal, $summary:literal;
    )+) => {
        pub const FAMILY: $crate::command::Family<$crate::engine::control::Control> = $crate::command::Family {
            group: $group,
            rows: &[$(($crate::command::spec!($name $arity [$($flag)*] $keys, $syntax, $summary), $run),)+],
        };
    };
}

use controls;

/// Handles a container without its subcommand.
fn container(_: &mut Engine, args: Args) -> Result {
    Err(command::Error::Arity(args.command).into())
}

/// Handles every container's HELP.
fn help(engine: &mut Engine, args: Args) -> Result {
    let name = args.command.trim_end_matches("|help");
    let container = REGISTRY.find(name.as_bytes()).expect("HELP has a container");
    let reply = engine.reply();
    reply.array(1 + 2 * container.subcommands.len());
    reply.status(&format!("{} <subcommand> [<arg> ...]. Subcommands are:", name.to_uppercase()));
    for entry in REGISTRY.subcommands(container) {
        reply.status(
            format!("{} {}", entry.own_name().to_uppercase(), entry.spec.syntax).trim_end(),
        );
        reply.status(&format!("    {}", entry.spec.summary));
    }
    Ok(())
}
