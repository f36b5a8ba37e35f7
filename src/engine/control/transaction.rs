//! MULTI, EXEC and WATCH.

use std::collections::BTreeMap;
use std::mem;

use super::controls;
use crate::command::{Args, Flags, Keys};
use crate::engine::registry::{Call, REGISTRY};
use crate::engine::reply_budget::ReplyBudget;
use crate::engine::{ClientId, Engine, Error, Result};
use crate::keyspace::FullKey;
use crate::resp::{decode_request, encode_request};

controls! {
    "transactions";
    "multi" 1 [NOSCRIPT LOADING STALE FAST ALLOW_BUSY UNQUEUED] Keys::NONE => multi,
        "", "Starts queueing commands.";
    "exec" 1 [NOSCRIPT LOADING STALE SKIP_SLOWLOG UNQUEUED] Keys::NONE => exec,
        "", "Runs the queued commands as one, unless a watched key has changed.";
    "discard" 1 [NOSCRIPT LOADING STALE FAST ALLOW_BUSY UNQUEUED] Keys::NONE => discard,
        "", "Drops the queued commands.";
    "watch" -2 [NOSCRIPT LOADING STALE FAST ALLOW_BUSY UNQUEUED] Keys::ALL => watch,
        "key [key ...]", "Makes the next EXEC fail if one of the keys changes first.";
    "unwatch" 1 [NOSCRIPT LOADING STALE FAST ALLOW_BUSY] Keys::NONE => unwatch,
        "", "Forgets the watched keys.";
}

/// Requests are queued unparsed, since Redis reports bad options only at EXEC.
#[derive(Default)]
pub struct Transaction {
    requests: Vec<u8>,
    pub len: usize,
    /// A request was refused, so EXEC will be too.
    pub spoiled: bool,
    /// Those of all its commands.
    pub flags: Flags,
}

impl Transaction {
    pub fn bytes(&self) -> usize {
        self.requests.len()
    }
}

/// Each key with the version that it had when it was first watched.
pub type Watched = BTreeMap<FullKey, u64>;

fn multi(engine: &mut Engine, _: Args) -> Result {
    let client = engine.client();
    if client.transaction.is_some() {
        return Err(Error::NestedMulti);
    }
    client.transaction = Some(Box::default());
    client.reply.ok();
    Ok(())
}

fn exec(engine: &mut Engine, _: Args) -> Result {
    let (keyspace, client) = (&mut engine.keyspace, &engine.clients[engine.current]);
    let is_overtaken = client.watched.iter().any(|(key, &version)| {
        keyspace.settle(key);
        keyspace.observers.version(key) != version
    });
    let transaction = engine.end_transaction().ok_or(Error::WithoutMulti("EXEC"))?;
    if transaction.spoiled {
        return Err(Error::SpoiledTransaction);
    }
    if is_overtaken {
        engine.reply().null_array();
    } else {
        engine.reply().array(transaction.len);
        engine.run_queued(&transaction.requests);
    }
    Ok(())
}

fn discard(engine: &mut Engine, _: Args) -> Result {
    engine.end_transaction().ok_or(Error::WithoutMulti("DISCARD"))?;
    engine.reply().ok();
    Ok(())
}

fn watch(engine: &mut Engine, args: Args) -> Result {
    let (keyspace, client) = (&mut engine.keyspace, &mut engine.clients[engine.current]);
    if client.transaction.is_some() {
        return Err(Error::WatchInMulti);
    }
    for &key in args.rest {
        client.watched.entry((client.database, key.into())).or_insert_with_key(|key| {
            keyspace.settle(key);
            keyspace.observers.observe(key);
            keyspace.observers.version(key)
        });
    }
    client.reply.ok();
    Ok(())
}

fn unwatch(engine: &mut Engine, _: Args) -> Result {
    engine.unwatch(engine.current);
    engine.reply().ok();
    Ok(())
}

impl Engine {
    pub(in crate::engine) fn queue(&mut self, call: Call) {
        let client = self.client();
        let transaction = client.transaction.as_mut().expect("the gate saw a transaction");
        encode_request(call.words, &mut transaction.requests);
        transaction.len += 1;
        transaction.flags |= call.entry.spec.flags;
        client.reply.status("QUEUED");
    }

    /// A script that turns out slow takes the rest of the queue with it.
    pub(super) fn run_queued(&mut self, mut requests: &[u8]) {
        let mut budget = ReplyBudget::default();
        while let Some(words) = decode_request(&mut requests) {
            let call = REGISTRY.resolve(&words).expect("it was resolved when it was queued");
            self.perform_within(call, &mut budget);
            if let Some(script) = &mut self.busy {
                script.then = requests.to_vec();
                return;
            }
        }
    }

    pub(in crate::engine) fn end_transaction(&mut self) -> Option<Box<Transaction>> {
        let transaction = self.client().transaction.take()?;
        self.unwatch(self.current);
        Some(transaction)
    }

    pub(in crate::engine) fn unwatch(&mut self, id: ClientId) {
        let watched = mem::take(&mut self.clients[id].watched);
        watched.keys().for_each(|key| self.keyspace.observers.forget(key));
    }
}
