//! MULTI, EXEC and WATCH.

use super::{Caller, Nested, Then, controls};
use crate::command::{Args, Group, Keys};
use crate::engine::parts::watchers::Watchers;
use crate::engine::{Error, Result};
use crate::keyspace::Keyspace;

controls! {
    FAMILY = Group::new("transactions", "Transactions").category("@transaction");
    "multi" 1 [NOSCRIPT LOADING STALE FAST ALLOW_BUSY UNQUEUED] Keys::NONE => multi[],
        "", "Starts queueing commands.";
    "exec" 1 [NOSCRIPT LOADING STALE SKIP_SLOWLOG UNQUEUED RUNS_QUEUE] Keys::NONE => exec[watchers keyspace],
        "", "Runs the queued commands as one, unless a watched key has changed.";
    "discard" 1 [NOSCRIPT LOADING STALE FAST ALLOW_BUSY UNQUEUED] Keys::NONE => discard[watchers],
        "", "Drops the queued commands.";
    "watch" -2 [NOSCRIPT LOADING STALE FAST ALLOW_BUSY UNQUEUED] Keys::ALL.each(Measures) => watch[keyspace],
        "key [key ...]", "Makes the next EXEC fail if one of the keys changes first.";
    "unwatch" 1 [NOSCRIPT LOADING STALE FAST ALLOW_BUSY] Keys::NONE => unwatch[watchers],
        "", "Forgets the watched keys.";
}

fn multi(mut client: Caller, _: Args) -> Result {
    if client.transaction.is_some() {
        return Err(Error::NestedMulti);
    }
    client.transaction = Some(Box::default());
    client.reply.ok();
    Ok(())
}

/// A watched key that has expired unnoticed has changed too.
fn exec(mut client: Caller, _: Args, watchers: &Watchers, keyspace: &mut Keyspace) -> Result<Then> {
    let transaction = client.transaction.take().ok_or(Error::WithoutMulti("EXEC"))?;
    watchers.keys_of(client.id).for_each(|(database, key)| _ = keyspace.settle(*database, key));
    Ok(Then::Nest(Nested::Transaction(transaction)))
}

fn discard(mut client: Caller, args: Args, watchers: &mut Watchers) -> Result {
    client.transaction.take().ok_or(Error::WithoutMulti("DISCARD"))?;
    unwatch(client, args, watchers)
}

/// What has expired already goes before the watch begins.
fn watch(mut client: Caller, args: Args, keyspace: &mut Keyspace) -> Result<Then> {
    if client.transaction.is_some() {
        return Err(Error::WatchInMulti);
    }
    args.rest.iter().for_each(|&key| _ = keyspace.settle(client.database, key));
    client.reply.ok();
    Ok(Then::Watch)
}

fn unwatch(mut client: Caller, _: Args, watchers: &mut Watchers) -> Result {
    watchers.forget(client.id);
    client.reply.ok();
    Ok(())
}
