//! What the parts' states mean for a command.

use super::room;
use crate::admission::{self, Origin, Refusal, Situation};
use crate::command::Flags;
use crate::engine::parts::Parts;
use crate::engine::parts::clients::Mute;
use crate::engine::{ClientId, Error};
use crate::keyspace::{Classes, Expiry, Interest, Millis};
use crate::resp::Protocol;
use crate::storage::Storage;

/// The client whose command is running. Only a control command can change what this says.
#[derive(Clone, Copy)]
pub struct Sender {
    pub id: ClientId,
    pub situation: Situation,
    /// Whether its user's rules forbid anything.
    pub is_restricted: bool,
    /// Whether its replies depend on the log.
    pub is_logged: bool,
    pub is_tracked: bool,
    pub is_muted: bool,
}

impl Sender {
    #[inline]
    pub fn of(parts: &mut Parts, id: ClientId) -> Self {
        tune(parts);
        let (client, mut situation) = (&parts.clients[id], of_server(parts));
        let listens = parts.channels.has_subscriber(id) && client.protocol() == Protocol::Resp2;
        let account = parts.users.account_of(client.login);
        situation.set(Situation::STRANGER, account.is_none());
        situation.set(Situation::QUEUEING, client.transaction.is_some());
        situation.set(Situation::LISTENING, listens);
        situation
            .set(Situation::OBSERVING, parts.monitors.contains(id) || parts.replicas.contains(id));
        Self {
            id,
            situation,
            is_restricted: account.is_none_or(|account| !account.is_unrestricted()),
            is_logged: parts.is_logging(),
            is_tracked: parts.tracking.of(id).is_some(),
            is_muted: client.mute != Mute::None,
        }
    }
}

#[inline]
pub fn of_server(parts: &Parts) -> Situation {
    let config = &parts.config;
    let mut situation =
        parts.storage.as_ref().map_or(Situation::empty(), |it| it.situation(config));
    if config.replicaof.is_some() {
        situation |= Situation::REPLICA;
        let is_cut_off = parts.upstream.client().is_none();
        situation.set(Situation::STALE, is_cut_off && !config.replica_serve_stale_data);
    }
    if config.min_replicas_to_write > 0 && config.min_replicas_max_lag > 0 {
        let good = parts.replicas.count_good(config, parts.keyspace.now);
        situation.set(Situation::FEW_REPLICAS, good < config.min_replicas_to_write);
    }
    situation.set(Situation::BUSY, parts.scripting.is_busy());
    situation.set(Situation::STOPPING, !parts.stop.is_serving());
    situation |= parts.pause.situation();
    if parts.journal.is_withheld {
        situation |= Situation::UNDOING;
    }
    situation
}

/// Tells the keyspace who listens to it, and whether it may remove what has expired.
#[inline]
pub fn tune(parts: &mut Parts) {
    let events = parts.config.notified_events;
    let are_heard =
        events.intersects(Classes::BY_KEY | Classes::BY_EVENT) && parts.channels.subscribers() > 0;
    parts.keyspace.wear = parts.config.wear();
    parts.keyspace.feed.interest = Interest {
        events: if are_heard { events } else { Classes::empty() },
        keys: parts.watchers.len() + parts.waits.keys() + parts.tracking.clients() > 0,
        removals: parts.is_logging() || parts.stream.is_own(&parts.config),
    };
    let may_remove =
        parts.config.replicaof.is_none() && parts.stop.is_serving() && !parts.pause.holds_data();
    parts.keyspace.set_expiry(if may_remove { Expiry::Removes } else { Expiry::Hides });
}

/// For the data, time stands still while a script runs.
#[inline]
pub fn read_clock(parts: &mut Parts) -> Millis {
    let micros = parts.clock.micros();
    if !parts.scripting.is_busy() {
        (parts.clock.data_micros, parts.keyspace.now) = (micros, micros / 1000);
    }
    micros / 1000
}

/// Each write may use memory, so that alone is looked at anew.
#[inline(always)]
pub fn admit(
    parts: &Parts,
    flags: Flags,
    origin: Origin,
    mut situation: Situation,
) -> Result<(), Refusal> {
    let limit = parts.config.maxmemory;
    if limit > 0 && flags.contains(Flags::DENYOOM) && origin != Origin::Transaction {
        situation.set(
            Situation::OUT_OF_MEMORY,
            match parts.config.maxmemory_policy {
                Some(_) => parts.eviction.is_exhausted && room::is_over(parts),
                None => parts.used_memory() > limit,
            },
        );
    }
    admission::admit(flags, origin, situation)
}

/// The reply to a refused command, unless it is only to wait.
#[cold]
pub fn explain(parts: &Parts, refusal: Refusal, command: &'static str) -> Option<Error> {
    Error::refused(refusal, command, parts.storage.as_ref().and_then(Storage::log_failure))
}

/// For the origins that never wait.
#[inline]
pub fn require(
    parts: &Parts,
    flags: Flags,
    origin: Origin,
    situation: Situation,
) -> Result<(), Error> {
    admit(parts, flags, origin, situation)
        .map_err(|refusal| explain(parts, refusal, "").expect("only a client is made to wait"))
}
