//! Publish and subscribe.

use super::{Caller, container, controls, help};
use crate::command::{self, Arg, Args, Group, Keys};
use crate::config::Config;
use crate::engine::Result;
use crate::engine::parts::channels::{CHANNEL, Channels, PATTERN, SHARD};
use crate::engine::parts::stream::Stream;
use crate::glob;
use crate::resp::Reply;
use crate::storage::Storage;

controls! {
    FAMILY = Group::new("pubsub", "Publish and subscribe");
    "subscribe" -2 [DENYOOM PUBSUB NOSCRIPT LOADING STALE SUBSCRIBED] Keys::NONE.on(All) => subscribe::<CHANNEL>[channels],
        "channel [channel ...]", "Listens to channels.";
    "psubscribe" -2 [DENYOOM PUBSUB NOSCRIPT LOADING STALE SUBSCRIBED] Keys::NONE.on(Patterns) => subscribe::<PATTERN>[channels],
        "pattern [pattern ...]", "Listens to the channels that match globs.";
    "unsubscribe" -1 [PUBSUB NOSCRIPT LOADING STALE SUBSCRIBED] Keys::NONE => unsubscribe::<CHANNEL>[channels],
        "[channel [channel ...]]", "Stops listening to some channels, or to all.";
    "punsubscribe" -1 [PUBSUB NOSCRIPT LOADING STALE SUBSCRIBED] Keys::NONE => unsubscribe::<PATTERN>[channels],
        "[pattern [pattern ...]]", "Stops listening to some globs, or to all.";
    "publish" 3 [PUBSUB LOADING STALE FAST PUBLISHES] Keys::NONE.on(First) => publish::<CHANNEL>[channels stream storage config],
        "channel message", "Sends a message, and counts who got it.";
    "ssubscribe" -2 [DENYOOM PUBSUB NOSCRIPT LOADING STALE SUBSCRIBED] Keys::ALL.each(Routes).on(All) => subscribe::<SHARD>[channels],
        "channel [channel ...]", "Listens to sharded channels.";
    "sunsubscribe" -1 [PUBSUB NOSCRIPT LOADING STALE SUBSCRIBED] Keys::ALL.each(Routes) => unsubscribe::<SHARD>[channels],
        "[channel [channel ...]]", "Stops listening to some sharded channels, or to all.";
    "spublish" 3 [PUBSUB LOADING STALE FAST PUBLISHES] Keys::ONE.each(Routes).on(First) => publish::<SHARD>[channels stream storage config],
        "channel message", "Sends a message on a sharded channel.";
    "pubsub" -2 [] Keys::NONE => container[], "", "Describes the subscriptions.";
    "pubsub|channels" -2 [PUBSUB LOADING STALE] Keys::NONE => list_channels::<CHANNEL>[channels],
        "[pattern]", "Lists the channels that have subscribers.";
    "pubsub|numsub" -2 [PUBSUB LOADING STALE] Keys::NONE => count_subscribers::<CHANNEL>[channels],
        "[channel [channel ...]]", "Counts channels' subscribers.";
    "pubsub|numpat" 2 [PUBSUB LOADING STALE] Keys::NONE => count_patterns[channels],
        "", "Counts the globs that have subscribers.";
    "pubsub|shardchannels" -2 [PUBSUB LOADING STALE] Keys::NONE => list_channels::<SHARD>[channels],
        "[pattern]", "Lists the sharded channels that have subscribers.";
    "pubsub|shardnumsub" -2 [PUBSUB LOADING STALE] Keys::NONE => count_subscribers::<SHARD>[channels],
        "[channel [channel ...]]", "Counts sharded channels' subscribers.";
    "pubsub|help" 2 [LOADING STALE] Keys::NONE => help[], "", "Lists the subcommands.";
}

fn confirm<const KIND: usize>(
    client: &mut Caller,
    command: &str,
    name: Option<Arg>,
    channels: &Channels,
) {
    let counts = channels.counts_of(client.id);
    let count = if KIND == SHARD { counts[SHARD] } else { counts[CHANNEL] + counts[PATTERN] };
    client.reply.push(3);
    client.reply.bulk(command);
    client.reply.optional(name, Reply::bulk);
    client.reply.count(count);
}

fn subscribe<const KIND: usize>(mut client: Caller, args: Args, channels: &mut Channels) -> Result {
    if KIND == PATTERN {
        for pattern in args.rest {
            glob::checked(pattern).map_err(command::Error::from)?;
        }
    }
    for &name in args.rest {
        channels.join(client.id, KIND, name);
        confirm::<KIND>(&mut client, args.command, Some(name), channels);
    }
    Ok(())
}

fn unsubscribe<const KIND: usize>(
    mut client: Caller,
    args: Args,
    channels: &mut Channels,
) -> Result {
    let names = match args.rest {
        [] => channels.names_of(client.id, KIND),
        names => names.iter().map(|&name| name.into()).collect(),
    };
    for name in &names {
        channels.leave(client.id, KIND, name);
        confirm::<KIND>(&mut client, args.command, Some(name), channels);
    }
    if names.is_empty() {
        confirm::<KIND>(&mut client, args.command, None, channels);
    }
    Ok(())
}

fn publish<const KIND: usize>(
    mut client: Caller,
    mut args: Args,
    channels: &mut Channels,
    stream: &mut Stream,
    storage: &Option<Storage>,
    config: &Config,
) -> Result {
    let (channel, message) = (args.required()?, args.required()?);
    let name: Arg = if KIND == SHARD { b"SPUBLISH" } else { b"PUBLISH" };
    stream.notice(&[name, channel, message], config);
    let is_logged = storage.as_ref().is_some_and(Storage::is_logging);
    let listeners = channels.publish(KIND, [channel, message], is_logged, client.all, config);
    client.reply.count(listeners);
    Ok(())
}

fn list_channels<const KIND: usize>(
    mut client: Caller,
    mut args: Args,
    channels: &Channels,
) -> Result {
    let pattern = glob::checked(args.optional().unwrap_or(b"*")).map_err(command::Error::from)?;
    args.finish().map_err(|_| command::Error::Arity(args.command))?;
    let names: Vec<_> = channels.names(KIND).filter(|name| glob::matches(pattern, name)).collect();
    client.reply.array(names.len());
    names.into_iter().for_each(|name| client.reply.bulk(name));
    Ok(())
}

fn count_subscribers<const KIND: usize>(
    mut client: Caller,
    args: Args,
    channels: &Channels,
) -> Result {
    client.reply.array(2 * args.rest.len());
    for &name in args.rest {
        client.reply.bulk(name);
        client.reply.count(channels.listeners_of(KIND, name));
    }
    Ok(())
}

fn count_patterns(mut client: Caller, _: Args, channels: &Channels) -> Result {
    client.reply.count(channels.names(PATTERN).len());
    Ok(())
}
