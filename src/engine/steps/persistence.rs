//! Hands storage what it needs, and acts on its events.

use std::mem;

use tracing::warn;

use super::announce::{announce, release_messages};
use super::perform::execute;
use super::settle::conclude;
use super::situation::{self, read_clock, tune};
use super::{answer, roles, stopping};
use crate::admission::Situation;
use crate::engine::parts::Parts;
use crate::engine::parts::claims::{Read, Retracted};
use crate::engine::parts::upstream::Arrival;
use crate::engine::parts::waits::Cause;
use crate::engine::registry::{Handler, REGISTRY};
use crate::engine::{ClientId, Error};
use crate::resp::decode_request;
use crate::storage::{self, Event, Job, Loss, Outcome, Storage, View};

/// Begins the load, if there is anything to load from.
pub fn start(parts: &mut Parts) {
    match &mut parts.storage {
        Some(storage) => storage.load(&parts.config, parts.clock.now()),
        None => roles::begin(parts, None),
    }
    tune(parts);
}

/// Appends the units so far to the log.
pub fn commit(parts: &mut Parts) {
    parts.storage.iter_mut().for_each(|storage| storage.flush(&parts.config));
    release_messages(parts);
}

/// Takes the outcomes of jobs, unless a script is half done. Returns the jobs to start now.
pub fn keep(parts: &mut Parts, outcomes: &mut Vec<Outcome>) -> Vec<Job> {
    let (mut jobs, was_passing) = (Vec::new(), situation::of_server(parts) & Situation::PASSING);
    read_clock(parts);
    if !parts.scripting.is_busy() {
        for outcome in outcomes.drain(..) {
            with_storage(parts, |storage, view| storage.finish(outcome, view));
            handle_events(parts);
        }
        store_arrival(parts);
    }
    while !parts.stop.is_stopped() {
        stopping::reconsider(parts);
        roles::define_configured_boards(parts);
        conclude(parts);
        with_storage(parts, |storage, view| jobs.extend(storage.plan(view)));
        if parts.scripting.is_busy() || !handle_events(parts) {
            break;
        }
    }
    tune(parts);
    answer_log_waiters(parts);
    release_messages(parts);
    conclude(parts);
    if !(was_passing - situation::of_server(parts)).is_empty() {
        parts.clients.wake_all();
    }
    jobs
}

fn with_storage(parts: &mut Parts, action: impl FnOnce(&mut Storage, &View)) {
    let stream = roles::stream_point(parts);
    let Parts { storage, keyspace, config, clock, journal, scripting, .. } = parts;
    if let Some(storage) = storage {
        let (now, mark, is_busy) = (clock.now(), journal.mark(), scripting.is_busy());
        action(storage, &View { keyspace, config, now, mark, stream, is_busy });
    }
}

/// Returns whether there were any.
fn handle_events(parts: &mut Parts) -> bool {
    let mut were_any = false;
    while let Some(event) = parts.storage.as_mut().and_then(Storage::next_event) {
        were_any = true;
        match event {
            Event::Loaded(data, point) => {
                parts.keyspace.adopt(data.keyspace);
                announce(parts, None);
                parts.storage.iter_mut().for_each(|it| it.count_as_saved(parts.keyspace.changes()));
                parts.upstream.replay = data.replay;
                roles::begin(parts, point);
                parts.host.attend();
            }
            Event::LoadFailed(error) => stopping::end(parts, Err(error)),
            Event::LogRestarts => parts.journal.restart(),
            Event::LogNotStarted(error) => {
                warn!("{error}; so the log stays off");
                parts.config.appendonly = false;
                let error = Error::LogNotStarted(error.to_string().into());
                answer::end_waits(parts, |cause| matches!(cause, Cause::Log { .. }), Some(&error));
            }
            Event::Lost(loss) => retract(parts, loss),
            Event::Saved(result) => {
                let failure = result.err().map(Error::Failed);
                answer::end_waits(parts, |cause| matches!(cause, Cause::Dump), failure.as_ref());
            }
            Event::Replaced(result) => end_replacement(parts, result),
            Event::Closed(result) => stopping::close(parts, result),
        }
        tune(parts);
    }
    were_any
}

fn answer_log_waiters(parts: &mut Parts) {
    let Some(storage) = &parts.storage else { return };
    let failure = storage.log_failure().filter(|_| parts.config.appendonly);
    if failure.is_some() || storage.has_log_file() || !parts.config.appendonly {
        let failure = failure.map(|cause| Error::LogFailure(cause.into()));
        answer::end_waits(parts, |cause| matches!(cause, Cause::Log { .. }), failure.as_ref());
    }
}

/// Puts a primary's data in the log, or takes it over at once if the log is off by now.
fn store_arrival(parts: &mut Parts) {
    let now = parts.clock.now();
    parts.upstream.arrival = match (mem::take(&mut parts.upstream.arrival), &mut parts.storage) {
        (Arrival::Waiting(sync), Some(storage)) if storage.is_logging() => {
            storage.flush(&parts.config);
            match storage.replace_log(&sync.keyspace, now) {
                true => Arrival::Storing(sync),
                false => Arrival::Waiting(sync),
            }
        }
        (Arrival::Waiting(sync), _) if parts.stop.is_serving() => {
            return roles::adopt(parts, *sync);
        }
        (arrival, _) => arrival,
    };
}

fn end_replacement(parts: &mut Parts, result: Result<(), storage::Error>) {
    let Arrival::Storing(sync) = mem::take(&mut parts.upstream.arrival) else {
        unreachable!("storage replaces the log only when asked to");
    };
    match result {
        Ok(()) => roles::adopt(parts, *sync),
        Err(error) => {
            parts.keyspace.free_later(sync);
            roles::end_link(parts, Some(&format!("can't store its data: {error}")));
        }
    }
}

/// Takes back all that depends on writes that the log has refused.
fn retract(parts: &mut Parts, Loss { after, cause, undone }: Loss) {
    roles::forget_history(parts);
    parts.channels.retract(after);
    let is_undone = undone.is_some();
    if let Some(keyspace) = undone {
        parts.journal.start_over();
        parts.presets.retract(after);
        parts.keyspace.adopt(*keyspace);
        announce(parts, None);
    }
    let refusal = Error::LogFailure(cause);
    for id in parts.clients.ids(|_, client| client.claims.reach_beyond(after)) {
        // Neither "done" nor "refused" would be true of a write that may yet reach the disk.
        if !is_undone {
            parts.clients.drop_client(id);
            continue;
        }
        let client = &mut parts.clients[id];
        let retracted = client.claims.retract(after, &mut client.reply);
        for Retracted { read, after } in retracted {
            match read {
                Some(read) => read_again(parts, id, &read),
                None => answer::error(parts, id, &refusal),
            }
            parts.clients[id].reply.raw(&after);
        }
    }
}

fn read_again(parts: &mut Parts, id: ClientId, read: &Read) {
    let words = decode_request(&mut &read.request[..]).expect("we encoded it");
    let call = REGISTRY.resolve(&words).expect("it has run before");
    let Handler::Data(parse) = call.entry.handler else { unreachable!("only data commands read") };
    let client = &mut parts.clients[id];
    let database = mem::replace(&mut client.database, read.reader.database);
    let protocol = mem::replace(&mut client.reply.protocol, read.reader.protocol);
    let login = mem::replace(&mut client.login, read.reader.login);
    if let Err(error) = execute(parts, id, call, parse) {
        answer::error(parts, id, &error);
    }
    let client = &mut parts.clients[id];
    (client.database, client.reply.protocol, client.login) = (database, protocol, login);
}
