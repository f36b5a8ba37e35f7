//! Publish and subscribe.

use std::collections::{BTreeSet, HashMap};

use super::{container, controls, help};
use crate::command::{self, Arg, Args, Keys};
use crate::engine::{ClientId, Engine, Result};
use crate::glob;
use crate::resp::{Protocol, Reply};

controls! {
    "pubsub";
    "subscribe" -2 [PUBSUB NOSCRIPT LOADING STALE SUBSCRIBED] Keys::NONE => subscribe::<CHANNEL>,
        "channel [channel ...]", "Listens to channels.";
    "psubscribe" -2 [PUBSUB NOSCRIPT LOADING STALE SUBSCRIBED] Keys::NONE => subscribe::<PATTERN>,
        "pattern [pattern ...]", "Listens to the channels that match globs.";
    "unsubscribe" -1 [PUBSUB NOSCRIPT LOADING STALE SUBSCRIBED] Keys::NONE => unsubscribe::<CHANNEL>,
        "[channel [channel ...]]", "Stops listening to some channels, or to all.";
    "punsubscribe" -1 [PUBSUB NOSCRIPT LOADING STALE SUBSCRIBED] Keys::NONE => unsubscribe::<PATTERN>,
        "[pattern [pattern ...]]", "Stops listening to some globs, or to all.";
    "publish" 3 [PUBSUB LOADING STALE FAST PUBLISHES] Keys::NONE => publish,
        "channel message", "Sends a message, and counts who got it.";
    "pubsub" -2 [] Keys::NONE => container, "", "Describes the subscriptions.";
    "pubsub|channels" -2 [PUBSUB LOADING STALE] Keys::NONE => list_channels,
        "[pattern]", "Lists the channels that have subscribers.";
    "pubsub|numsub" -2 [PUBSUB LOADING STALE] Keys::NONE => count_subscribers,
        "[channel [channel ...]]", "Counts channels' subscribers.";
    "pubsub|numpat" 2 [PUBSUB LOADING STALE] Keys::NONE => count_patterns,
        "", "Counts the globs that have subscribers.";
    "pubsub|help" 2 [LOADING STALE] Keys::NONE => help, "", "Lists the subcommands.";
}

/// The two kinds of subscription, as indexes.
const CHANNEL: usize = 0;
const PATTERN: usize = 1;

type Name = Box<[u8]>;

/// Who listens to each name.
#[derive(Default)]
pub struct Channels([HashMap<Name, BTreeSet<ClientId>>; 2]);

/// What one client listens to.
#[derive(Default)]
pub struct Subscriptions([BTreeSet<Name>; 2]);

impl Channels {
    /// Channels, then patterns.
    pub fn counts(&self) -> [usize; 2] {
        self.0.each_ref().map(HashMap::len)
    }
}

impl Subscriptions {
    /// Channels, then patterns.
    #[inline]
    pub fn counts(&self) -> [usize; 2] {
        self.0.each_ref().map(BTreeSet::len)
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.counts().iter().sum()
    }
}

fn confirm(engine: &mut Engine, command: &str, name: Option<Arg>) {
    let client = engine.client();
    client.reply.push(3);
    client.reply.bulk(command);
    client.reply.optional(name, Reply::bulk);
    client.reply.count(client.subscriptions.count());
}

fn subscribe<const KIND: usize>(engine: &mut Engine, args: Args) -> Result {
    if KIND == PATTERN {
        for pattern in args.rest {
            glob::checked(pattern).map_err(command::Error::from)?;
        }
    }
    for &name in args.rest {
        engine.client().subscriptions.0[KIND].insert(name.into());
        engine.channels.0[KIND].entry(name.into()).or_default().insert(engine.current);
        confirm(engine, args.command, Some(name));
    }
    Ok(())
}

fn unsubscribe<const KIND: usize>(engine: &mut Engine, args: Args) -> Result {
    let names: Vec<Name> = match args.rest {
        [] => engine.client().subscriptions.0[KIND].iter().cloned().collect(),
        names => names.iter().map(|&name| name.into()).collect(),
    };
    for name in &names {
        engine.leave(engine.current, KIND, name);
        confirm(engine, args.command, Some(name));
    }
    if names.is_empty() {
        confirm(engine, args.command, None);
    }
    Ok(())
}

fn publish(engine: &mut Engine, mut args: Args) -> Result {
    let (channel, message) = (args.required()?, args.required()?);
    engine.tell_replicas(&[b"PUBLISH", channel, message]);
    let listeners = engine.publish(channel, message);
    engine.reply().count(listeners);
    Ok(())
}

fn list_channels(engine: &mut Engine, mut args: Args) -> Result {
    let pattern = glob::checked(args.optional().unwrap_or(b"*")).map_err(command::Error::from)?;
    args.finish().map_err(|_| command::Error::Arity(args.command))?;
    let names = engine.channels.0[CHANNEL].keys();
    let names: Vec<_> = names.filter(|name| glob::matches(pattern, name)).collect();
    let reply = &mut engine.clients[engine.current].reply;
    reply.array(names.len());
    names.into_iter().for_each(|name| reply.bulk(name));
    Ok(())
}

fn count_subscribers(engine: &mut Engine, args: Args) -> Result {
    let reply = &mut engine.clients[engine.current].reply;
    reply.array(2 * args.rest.len());
    for &name in args.rest {
        reply.bulk(name);
        reply.count(engine.channels.0[CHANNEL].get(name).map_or(0, BTreeSet::len));
    }
    Ok(())
}

fn count_patterns(engine: &mut Engine, _: Args) -> Result {
    let count = engine.channels.0[PATTERN].len();
    engine.reply().count(count);
    Ok(())
}

impl Engine {
    /// Returns how many got the message.
    pub(in crate::engine) fn publish(&mut self, channel: Arg, message: Arg) -> usize {
        let [channels, patterns] = &self.channels.0;
        let exact = channels.get(channel).map(|listeners| (None, listeners));
        let matching = patterns.iter().filter(|(pattern, _)| glob::matches(pattern, channel));
        let audiences: Vec<(Option<Name>, Vec<ClientId>)> = exact
            .into_iter()
            .chain(matching.map(|(pattern, listeners)| (Some(pattern.clone()), listeners)))
            .map(|(pattern, listeners)| (pattern, listeners.iter().copied().collect()))
            .collect();

        for (pattern, listeners) in &audiences {
            let words: &[Arg] = match pattern {
                None => &[b"message", channel, message],
                Some(pattern) => &[b"pmessage", pattern, channel, message],
            };
            let [resp2, resp3] = [Protocol::Resp2, Protocol::Resp3].map(|protocol| {
                let mut push = Reply::speaking(protocol);
                push.push(words.len());
                words.iter().for_each(|word| push.bulk(word));
                push.take()
            });
            for &id in listeners {
                let speaks_resp3 = self.clients[id].protocol() == Protocol::Resp3;
                self.deliver(id, if speaks_resp3 { &resp3 } else { &resp2 });
            }
        }
        audiences.iter().map(|(_, listeners)| listeners.len()).sum()
    }

    fn leave(&mut self, id: ClientId, kind: usize, name: &[u8]) {
        self.clients[id].subscriptions.0[kind].remove(name);
        if let Some(listeners) = self.channels.0[kind].get_mut(name)
            && listeners.remove(&id)
            && listeners.is_empty()
        {
            self.channels.0[kind].remove(name);
        }
    }

    pub(in crate::engine) fn unsubscribe_from_all(&mut self, id: ClientId) {
        for kind in [CHANNEL, PATTERN] {
            while let Some(name) = self.clients[id].subscriptions.0[kind].pop_first() {
                self.leave(id, kind, &name);
            }
        }
    }
}
