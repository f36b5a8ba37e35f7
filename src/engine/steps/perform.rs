//! Runs one admitted command, and keeps the books on it.

use super::announce::{announce, announce_by};
use super::situation::{Sender, tune};
use super::{access, answer, departure, roles, stopping};
use crate::admission::Origin;
use crate::command::{Context, Effect, Flags, Parser, WouldBlock, Write};
use crate::engine::control::{Control, Nested, Then};
use crate::engine::parts::claims::Reader;
use crate::engine::parts::tracking::Post;
use crate::engine::parts::waits::{Blocked, Cause};
use crate::engine::parts::{Parts, monitors};
use crate::engine::registry::{Call, Handler};
use crate::engine::{ClientId, Error, Result, report};
use crate::resp::encode_request;

/// Runs the commands that a command holds.
pub type Nest = fn(&mut Parts, &mut Sender, Nested) -> Result;

/// It writes one reply, unless the client is left waiting or is a replica.
#[inline(always)]
pub fn perform(parts: &mut Parts, sender: &mut Sender, call: Call, origin: Origin, nest: Nest) {
    let is_monitored = !parts.monitors.is_empty() && !call.has(Flags::ADMIN);
    if is_monitored && call.has(Flags::SKIP_MONITOR) {
        show_monitors(parts, sender.id, call, origin);
    }
    let (id, start) = (sender.id, parts.clock.lap());
    let result = match call.entry.handler {
        Handler::Data(parse) => {
            parts.keyspace.feed.is_reader_tracked = sender.is_tracked;
            let result = execute(parts, id, call, parse);
            track_reads(parts, sender, call);
            result.map(|blocked| {
                if let Some((on, reply_start)) = blocked.filter(|_| origin == Origin::Client) {
                    block(parts, id, call, on, reply_start);
                }
            })
        }
        Handler::Control(run) => control(parts, sender, call, run, origin, nest),
    };
    let nanos = parts.clock.next_lap().saturating_sub(start);
    let stats = &mut parts.stats.commands[call.entry.index];
    stats.calls += 1;
    stats.nanos += nanos;
    if parts.config.latency_tracking {
        stats.latencies.get_or_insert_default().record(nanos);
    }
    if let Err(error) = result {
        stats.failed += 1;
        let error = access::review(parts, id, error, origin);
        answer::error(parts, id, &error);
    }
    if nanos / 1000 >= parts.config.slowlog_log_slower_than as u64 && !call.has(Flags::SKIP_SLOWLOG)
    {
        let flags = call.entry.spec.flags;
        parts.slow_log.add(call.words, flags, &parts.clients[id], nanos, parts.keyspace.now);
        parts.stats.note_slow_command(nanos);
        parts.slow_log.truncate(parts.config.slowlog_max_len);
    }
    if is_monitored && !call.has(Flags::SKIP_MONITOR) {
        show_monitors(parts, id, call, origin);
    }
}

/// Runs a data command. If it would block, this says on what, and where its reply starts.
#[inline(always)]
pub fn execute(
    parts: &mut Parts,
    id: ClientId,
    call: Call,
    parse: Parser,
) -> Result<Option<(Box<WouldBlock>, usize)>> {
    let (client, keyspace) = (&mut parts.clients[id], &mut parts.keyspace);
    keyspace.selected = client.database;
    keyspace.spares_keys =
        call.has(Flags::SPARES_KEYS) | (client.spares_keys & !call.has(Flags::TOUCHES));
    let (changes, reply_start) = (keyspace.changes(), client.reply.len());
    keyspace.feed.event = call.entry.event;
    let login = client.login;
    let mut context = Context::new(keyspace, &mut client.reply);
    if call.has(Flags::ROAMS) {
        context.reach = access::reach_of(&parts.users, login, call);
    }
    context.is_cluster = parts.config.cluster_enabled;
    context.max_string_len = context.max_string_len.min(parts.config.proto_max_bulk_len);
    let result = parse(call.args())?.execute(&mut context);
    let (flags, Context { effect, wait, .. }) = (call.entry.spec.flags, context);
    if flags.contains(Flags::WRITE) {
        // A write that finds its work done stands or falls with the writes before it.
        client.written = parts.stream.history.end;
    }
    let write = Write { flags, words: call.words, effect: &effect };
    announce_by(parts, Some(id), (parts.keyspace.changes() != changes).then_some(&write));
    // Dropping it is a call, which is a hundredth of a quick command.
    if matches!(effect, Effect::AsGiven) {
        std::mem::forget(effect);
    }
    result?;
    Ok(wait.map(|on| (on, reply_start)))
}

#[inline(always)]
pub fn track_reads(parts: &mut Parts, sender: &Sender, call: Call) {
    if sender.is_tracked && call.has(Flags::READONLY) {
        remember_keys(parts, sender.id, call);
    }
}

#[cold]
fn remember_keys(parts: &mut Parts, id: ClientId, call: Call) {
    let Parts { tracking, clients, channels, config, .. } = parts;
    let keys = call.keys().unwrap_or_default().into_iter().map(|(key, _)| key);
    tracking.remember(id, keys, &mut Post { clients, channels, config });
}

#[cold]
fn block(parts: &mut Parts, id: ClientId, call: Call, on: Box<WouldBlock>, reply_start: usize) {
    let (client, mut request, deadline) = (&mut parts.clients[id], Vec::new(), on.until);
    match &on.retry {
        Some(words) => encode_request(words, &mut request),
        None => encode_request(call.words, &mut request),
    }
    client.reply.truncate(reply_start);
    parts.waits.begin(
        id,
        Cause::Keys(Blocked { request, database: client.database, on }),
        deadline,
    );
    tune(parts);
}

/// Runs a control command, and then does what it leaves to be done.
#[inline(never)]
fn control(
    parts: &mut Parts,
    sender: &mut Sender,
    call: Call,
    run: Control,
    origin: Origin,
    nest: Nest,
) -> Result {
    if call.has(Flags::CLUSTER) && !parts.config.cluster_enabled {
        return Err(Error::NoCluster);
    }
    let id = sender.id;
    let then = run(parts, id, call.args());
    announce(parts, None);
    let result = then.and_then(|then| match then {
        Then::Nest(nested) => nest(parts, sender, nested),
        then => follow_up(parts, id, call, origin, then),
    });
    *sender = Sender::of(parts, id);
    result
}

fn follow_up(parts: &mut Parts, id: ClientId, call: Call, origin: Origin, then: Then) -> Result {
    match then {
        Then::Done | Then::Nest(_) => {}
        Then::Watch => {
            let database = parts.clients[id].database;
            call.args().rest.iter().for_each(|key| parts.watchers.watch(id, database, key));
        }
        Then::Wait(Cause::Log { .. }) if origin != Origin::Client => {
            parts.clients[id].reply.ok();
            parts.waits.begin(id, Cause::Log { is_answered: true }, None);
        }
        Then::Wait(cause) => parts.waits.begin(id, cause, None),
        Then::AwaitReplicas { offset, .. } if origin != Origin::Client => {
            parts.clients[id].reply.count(parts.replicas.count_at(offset));
        }
        Then::AwaitReplicas { offset, wanted, deadline } => {
            parts.stream.notice(&["REPLCONF", "GETACK", "*"], &parts.config);
            parts.waits.begin(id, Cause::Acks { offset, wanted }, deadline);
        }
        Then::EndWaits(ids, error) => {
            ids.into_iter().for_each(|id| answer::end_wait(parts, id, error.as_deref()))
        }
        Then::Release => departure::release(parts, id),
        Then::Follow(Some(primary)) => roles::become_replica(parts, primary, id),
        Then::Follow(None) => roles::become_primary(parts),
        Then::Attach { takes_over, from } => {
            if takes_over {
                roles::become_primary(parts);
            }
            roles::attach(parts, id, from)?;
        }
        Then::Stop(request) => {
            parts.waits.begin(id, Cause::Stop, None);
            stopping::begin(parts, request);
        }
        Then::AbortStop => stopping::abort(parts).map(|()| parts.clients[id].reply.ok())?,
        Then::Report(topic) => {
            let report = report::on(parts, &topic, parts.clients[id].reply.protocol);
            parts.clients[id].reply.raw(&report);
        }
    }
    Ok(())
}

/// Ties the reply from `start` on to the log, if the command has used the data.
#[inline(always)]
pub fn claim(parts: &mut Parts, id: ClientId, call: Call, start: usize) {
    let client = &mut parts.clients[id];
    let reply = start..client.reply.len();
    if !call.has(Flags::USES_DATA) || reply.is_empty() {
        return;
    }
    match call.has(Flags::ACTS) {
        true => client.claims.add_write(reply),
        false => {
            let reader = Reader {
                database: client.database,
                protocol: client.reply.protocol,
                login: client.login,
            };
            client.claims.add_read(reply, reader, call.words);
        }
    }
}

#[cold]
fn show_monitors(parts: &mut Parts, id: ClientId, call: Call, origin: Origin) {
    let (flags, micros) = (call.entry.spec.flags, parts.clock.micros());
    let line = monitors::line(call.words, flags, &parts.clients[id], origin, micros);
    parts.monitors.show(&line, &mut parts.clients, &parts.config);
}
