//! The one path from a client's request to its command.

use super::announce::announce;
use super::perform::{claim, perform};
use super::room::make_room;
use super::settle::settle;
use super::situation::{Sender, admit, explain, read_clock};
use super::{access, answer, queue, script, slots};
use crate::admission::{Origin, Situation};
use crate::command::{Arg, Flags};
use crate::engine::control::Nested;
use crate::engine::parts::Parts;
use crate::engine::parts::clients::Mute;
use crate::engine::registry::{Call, Entry, REGISTRY};
use crate::engine::{ClientId, Error, Result};
use crate::keyspace::work_off_backlog;

/// The request was not run, and is to be sent in again.
pub enum Postponed {
    UntilWoken,
    OneTurn,
}

#[inline(always)]
pub fn dispatch(parts: &mut Parts, sender: &mut Sender, call: Call) -> Result<(), Postponed> {
    let (id, mut flags) = (sender.id, call.entry.spec.flags);
    let client = &mut parts.clients[id];
    client.last_command = Some(call.entry.spec.name);
    client.totals.commands += 1;
    let start = client.reply.len();
    let is_queueing = sender.situation.contains(Situation::QUEUEING);
    if is_queueing && call.has(Flags::RUNS_QUEUE) {
        flags |= client.transaction.iter().map(|transaction| transaction.needs()).collect();
    }
    if sender.is_restricted
        && !sender.situation.contains(Situation::STRANGER)
        && let Err(error) = access::require(parts, sender, call, Origin::Client)
    {
        reject(parts, sender, Some(call.entry), error);
        return Ok(());
    }
    if parts.config.maxmemory_policy.is_some()
        && flags.intersects(Flags::USES_DATA)
        && !sender.situation.contains(Situation::STRANGER)
    {
        make_room(parts);
    }
    if let Err(refusal) = admit(parts, flags, Origin::Client, sender.situation) {
        let Some(error) = explain(parts, refusal, call.entry.spec.name) else {
            parts.clients[id].totals.commands -= 1;
            return Err(Postponed::UntilWoken);
        };
        reject(parts, sender, Some(call.entry), error);
        return Ok(());
    }
    if parts.config.cluster_enabled
        && let Err(error) = slots::check(call, parts.clients[id].transaction.as_deref_mut())
    {
        reject(parts, sender, Some(call.entry), error);
        return Ok(());
    }
    if is_queueing && !call.has(Flags::UNQUEUED) {
        let client = &mut parts.clients[id];
        client.transaction.iter_mut().for_each(|transaction| transaction.push(call.words, flags));
        client.reply.status("QUEUED");
        return Ok(());
    }
    if parts.keyspace.databases()[parts.clients[id].database].may_have_backlog
        && works_off_backlog(parts, id, call)
    {
        parts.clients[id].totals.commands -= 1;
        return Err(Postponed::OneTurn);
    }
    perform(parts, sender, call, Origin::Client, nest);
    if sender.is_logged && (parts.journal.has_write() || parts.journal.mark() > parts.safe_mark()) {
        claim(parts, id, call, start);
    }
    end_unit(parts, sender);
    Ok(())
}

/// Where a key of the command has too many expired members for one step, removes a slice of them.
/// Returns whether the command must wait for more.
#[inline(never)]
fn works_off_backlog(parts: &mut Parts, id: ClientId, call: Call) -> bool {
    if call.has(Flags::GLANCES) || parts.scripting.is_busy() {
        return false;
    }
    let client = &parts.clients[id];
    parts.keyspace.selected = client.database;
    let mut meets = |call: Call| {
        let mut keys = call.keys().unwrap_or_default().into_iter();
        keys.any(|(key, _)| work_off_backlog(&mut parts.keyspace, key))
    };
    let has_met = match client.transaction.as_deref().filter(|_| call.has(Flags::RUNS_QUEUE)) {
        Some(transaction) => {
            transaction.commands().any(|words| REGISTRY.resolve(&words).is_ok_and(&mut meets))
        }
        None => meets(call),
    };
    announce(parts, None);
    has_met
}

fn nest(parts: &mut Parts, sender: &mut Sender, nested: Nested) -> Result {
    match nested {
        Nested::Script(script) => script::start(parts, sender, script),
        Nested::Transaction(transaction) => queue::start(parts, sender, *transaction),
    }
}

#[inline(always)]
fn end_unit(parts: &mut Parts, sender: &Sender) {
    settle(parts, Some(sender.id));
    if !parts.scripting.is_busy_for(sender.id) && !sender.is_muted {
        parts.clients[sender.id].collect_mail();
    }
    if sender.is_tracked
        && !sender.situation.contains(Situation::QUEUEING)
        && !parts.scripting.is_busy()
    {
        parts.tracking.end_command(sender.id);
    }
}

/// The same for a request that may be no command, or whose reply may be unwanted. An empty one gets
/// no reply.
#[cold]
pub fn dispatch_words(
    parts: &mut Parts,
    sender: &mut Sender,
    words: &[Arg],
) -> Result<(), Postponed> {
    let Some(name) = words.first() else { return Ok(()) };
    let client = &mut parts.clients[sender.id];
    let (former, start) = (client.mute, client.reply.len());
    client.mute = match former {
        Mute::Next => Mute::This,
        Mute::This => Mute::None,
        lasting => lasting,
    };
    sender.is_muted = client.mute != Mute::None;
    look_up(parts, sender, words).inspect_err(|_| parts.clients[sender.id].mute = former)?;
    // A change of subscriptions is confirmed by a push, which is no reply.
    if !REGISTRY
        .find(name)
        .is_some_and(|it| it.spec.flags.contains(Flags::PUBSUB | Flags::SUBSCRIBED))
    {
        parts.clients[sender.id].hush(start);
    }
    Ok(())
}

fn look_up(parts: &mut Parts, sender: &mut Sender, words: &[Arg]) -> Result<(), Postponed> {
    let words = parts.names.translate(words);
    let Ok(words) = words.map_err(|error| reject(parts, sender, None, error.into())) else {
        return Ok(());
    };
    match REGISTRY.look_up(&words) {
        Ok(entry) => match entry.call(&words) {
            Ok(call) => return dispatch(parts, sender, call),
            Err(error) => reject(parts, sender, Some(entry), error.into()),
        },
        Err(error) => {
            if !sender.situation.contains(Situation::STRANGER) {
                let name = &words[..1 + usize::from(REGISTRY.find(words[0]).is_some())];
                let address = &parts.clients[sender.id].peer.address;
                parts.stats.troubles.note_unknown(name, address, parts.keyspace.now);
            }
            reject(parts, sender, None, error.into());
        }
    }
    Ok(())
}

/// Refuses a request without running it, which dooms the transaction that it was meant for.
#[cold]
fn reject(parts: &mut Parts, sender: &mut Sender, entry: Option<&Entry>, mut error: Error) {
    entry.inspect(|entry| parts.stats.commands[entry.index].rejected += 1);
    let transaction = &mut parts.clients[sender.id].transaction;
    if entry.is_some_and(|entry| entry.spec.flags.contains(Flags::RUNS_QUEUE)) {
        if transaction.take().is_some() {
            parts.watchers.forget(sender.id);
        }
        *sender = Sender::of(parts, sender.id);
        if !matches!(error, Error::CrossSlot) {
            error = Error::RefusedTransaction(Box::new(error));
        }
    } else if let Some(transaction) = transaction {
        transaction.is_spoiled = true;
    }
    answer::error(parts, sender.id, &error);
    if !sender.situation.contains(Situation::QUEUEING) {
        parts.tracking.end_command(sender.id);
    }
}

/// Gives the client's slow script another slice of time.
#[cold]
pub fn resume_script(parts: &mut Parts, sender: &mut Sender, nanos: u64) {
    let Some(mut script) = parts.scripting.busy.take() else { return };
    let (id, start) = (sender.id, parts.clients[sender.id].reply.len());
    let Some(result) = script::drive(parts, sender, &mut script, nanos) else {
        parts.scripting.busy = Some(script);
        return;
    };
    result.unwrap_or_else(|error| answer::error(parts, id, &error));
    if sender.is_logged && script.then.as_ref().is_none_or(|queue| queue.whole_reply.is_none()) {
        let client = &mut parts.clients[id];
        client.claims.add_write(start..client.reply.len());
    }
    script.then.into_iter().for_each(|rest| queue::run(parts, sender, rest));
    parts.clients[id].hush(start);
    end_unit(parts, sender);
    read_clock(parts);
    *sender = Sender::of(parts, id);
    parts.host.attend();
}
