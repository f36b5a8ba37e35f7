//! Feeding replicas. Each reads the one backlog at its own pace.

use tracing::{info, warn};

use super::Offset;
use crate::engine::blocking::Cause;
use crate::engine::{ClientId, Engine};
use crate::keyspace::Millis;

/// Each takes a thread. More replicas than this wait their turn.
const MAX_TRANSFERS: usize = 8;

/// What a client has said of itself with REPLCONF, and how far it has come.
#[derive(Default)]
pub struct Replica {
    pub ip: Option<Box<str>>,
    pub port: i64,
    /// Whether a mark may end its snapshot, in place of a length before it.
    pub takes_end_mark: bool,
    pub wants_only_snapshot: bool,
    /// Whether it asked with PSYNC, and so expects to be told the stream's name.
    pub tracks_offsets: bool,
    pub stage: Stage,
    sent: Offset,
    pub acked: Offset,
    pub acked_at: Option<Millis>,
    /// Since it has had its snapshot. Empty lines count too.
    pub heard_at: Option<Millis>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Stage {
    #[default]
    Introduced,
    Queued,
    Receiving,
    /// It finds the end mark only if nothing follows, so the stream waits for its first ACK.
    Loading,
    Online,
}

impl Replica {
    fn needs_backlog(&self) -> bool {
        !matches!(self.stage, Stage::Introduced | Stage::Queued) && !self.wants_only_snapshot
    }

    pub fn lag_seconds(&self, now: Millis) -> Option<i64> {
        self.acked_at.map(|at| (now - at).max(0) / 1000)
    }
}

/// How to send a snapshot of the data as it is now.
pub struct Transfer {
    pub preamble: String,
    pub has_end_mark: bool,
    /// The one that the stream has selected.
    pub database: usize,
}

impl Engine {
    /// The client, as a replica.
    pub(in crate::engine) fn replica(&mut self, id: ClientId) -> &mut Replica {
        self.clients[id].replica.get_or_insert_default()
    }

    pub(in crate::engine) fn replicas(&self) -> impl Iterator<Item = (ClientId, &Replica)> {
        let ids = self.replication.replicas.iter();
        ids.filter_map(|&id| Some((id, self.clients[id].replica.as_deref()?)))
    }

    /// Starts feeding the current client: after `offset`, or else after a snapshot.
    pub(in crate::engine) fn attach_replica(&mut self, offset: Option<Offset>) {
        let (id, now) = (self.current, self.keyspace.now);
        self.replication.replicas.push(id);
        let replica = self.replica(id);
        replica.stage = Stage::Queued;
        if let Some(offset) = offset {
            (replica.stage, replica.sent, replica.acked_at) = (Stage::Online, offset, Some(now));
            replica.heard_at = Some(now);
        }
        let how = if offset.is_some() { "resumes from the backlog" } else { "needs a full sync" };
        info!("the replica {} {how}", self.client().peer.address);
    }

    pub(in crate::engine) fn detach_replica(&mut self, id: ClientId) {
        if self.clients[id].replica.take().is_some() {
            self.replication.replicas.retain(|&other| other != id);
        }
    }

    pub fn drop_replicas(&mut self) {
        self.replication.replicas.clone().into_iter().for_each(|id| self.drop_client(id));
    }

    /// For a client whose turn ended in `Next::Snapshot`. `None` means "not yet".
    pub fn begin_transfer(&mut self, id: ClientId) -> Option<Transfer> {
        let under_way = self.replicas().filter(|(_, it)| it.stage == Stage::Receiving).count();
        if self.is_busy() || under_way >= MAX_TRANSFERS {
            return None;
        }
        let replica = self.clients[id].replica.as_deref_mut()?;
        let history = &mut self.replication.history;
        (replica.stage, replica.sent) = (Stage::Receiving, history.end);
        history.is_kept |= !replica.wants_only_snapshot;
        let preamble = format!("+FULLRESYNC {} {}\r\n", history.id, history.end);
        let transfer = Transfer {
            preamble: if replica.tracks_offsets { preamble } else { String::new() },
            has_end_mark: replica.takes_end_mark,
            database: self.replication.following.replay.database,
        };
        self.stats.full_syncs += 1;
        self.restart_stream();
        Some(transfer)
    }

    pub fn end_transfer(&mut self, id: ClientId) {
        let now = self.read_clock();
        self.current = id;
        self.client().replica.iter_mut().for_each(|replica| replica.heard_at = Some(now));
        match self.client().replica.as_deref_mut() {
            Some(replica) if replica.wants_only_snapshot => self.close(),
            Some(replica) if replica.takes_end_mark => replica.stage = Stage::Loading,
            Some(replica) => replica.stage = Stage::Online,
            None => {}
        }
    }

    /// Puts the next piece of the stream into a replica's reply.
    pub(in crate::engine) fn feed_replica(&mut self, id: ClientId) {
        let (client, history) = (&mut self.clients[id], &self.replication.history);
        if let Some(replica) = client.replica.as_mut().filter(|it| it.stage == Stage::Online) {
            let bytes = history.after(replica.sent);
            client.reply.raw(bytes);
            replica.sent += bytes.len() as Offset;
            if replica.sent < history.end {
                client.wake();
            }
        }
    }

    /// Follows every addition to the stream.
    pub(super) fn offer_stream(&mut self) {
        let (end, backlog) = (self.replication.history.end, self.config.repl_backlog_size as u64);
        let limit = match self.config.output_limits.replica {
            0 => u64::MAX,
            limit => backlog.max(limit as u64),
        };
        let (mut oldest, mut too_slow) = (end.saturating_sub(backlog), Vec::new());
        for (id, replica) in self.replicas().filter(|(_, replica)| replica.needs_backlog()) {
            if end - replica.sent > limit {
                too_slow.push(id);
            } else {
                oldest = oldest.min(replica.sent);
                self.clients[id].wake();
            }
        }
        too_slow.into_iter().for_each(|id| self.drop_slow_reader(id));
        self.replication.history.forget_before(oldest);
    }

    /// The current client has run the stream up to `offset`.
    pub(in crate::engine) fn note_ack(&mut self, offset: Offset) {
        let now = self.keyspace.now;
        let Some(replica) = self.client().replica.as_deref_mut() else { return };
        if matches!(replica.stage, Stage::Loading | Stage::Online) {
            (replica.stage, replica.acked_at) = (Stage::Online, Some(now));
            replica.acked = offset.max(replica.acked);
        }
        let is_met = |cause: &Cause| match *cause {
            Cause::Acks { offset, wanted } => self.replicas_at(offset) >= wanted,
            _ => false,
        };
        for id in self.waiting_clients(is_met) {
            self.give_up_waiting(id, None);
        }
    }

    /// Answers with the number of replicas that have the current client's writes, once that is
    /// at least `wanted`.
    pub(in crate::engine) fn await_replicas(&mut self, wanted: usize, deadline: Option<Millis>) {
        self.pass_on();
        // Notices among the later writes can only make this offset later than it need be.
        let later_writes = self.journal.mark() - self.client().written;
        let offset = self.replication.writes_end.saturating_sub(later_writes);
        let count = self.replicas_at(offset);
        if count >= wanted {
            return self.reply().count(count);
        }
        self.replication.wants_acks = true;
        self.wait_for(Cause::Acks { offset, wanted }, deadline);
    }

    pub(in crate::engine) fn replicas_at(&self, offset: Offset) -> usize {
        self.replicas().filter(|(_, it)| it.acked_at.is_some() && it.acked >= offset).count()
    }

    pub(in crate::engine) fn good_replicas(&self) -> usize {
        let lags = self.replicas().filter_map(|(_, it)| it.lag_seconds(self.keyspace.now));
        lags.filter(|&lag| lag <= self.config.min_replicas_max_lag.into()).count()
    }

    /// Shows the replicas that this server is alive, and drops those that don't seem to be.
    pub(in crate::engine) fn check_replicas(&mut self, now: Millis) {
        let period = u64::from(self.config.repl_ping_period) * 1000;
        if self.replication.replicas.is_empty() {
            self.replication.pinged_at = now;
        } else if now.abs_diff(self.replication.pinged_at) >= period {
            self.replication.pinged_at = now;
            self.tell_replicas(&["PING"]);
        }
        let is_silent = |at: Millis| (now - at) / 1000 > self.config.repl_timeout.into();
        // One that asked with SYNC owes no ACK after the one that starts its stream.
        let silent = self
            .replicas()
            .filter(|(_, it)| it.tracks_offsets && it.heard_at.is_some_and(is_silent));
        for id in silent.map(|(id, _)| id).collect::<Vec<_>>() {
            warn!("dropped the replica {}: silent for repl-timeout", self.clients[id].peer.address);
            self.drop_client(id);
        }
    }
}
