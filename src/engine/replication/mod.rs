//! Redis's replication protocol, without its sockets. A primary's stream is its journal. A replica
//! replays its primary's stream, and passes it on byte for byte.

mod following;
mod history;
mod serving;

use std::mem;

pub use following::{Following, FullSync, LinkState, Resumption};
use history::History;
pub use history::Offset;
pub use serving::{Replica, Stage, Transfer};
use tracing::info;

use super::blocking::Cause;
use super::{ClientId, Engine, Error, Mark, Replay, Result, random_id};
use crate::config::Primary;
use crate::keyspace::{Expiry, Millis};
use crate::resp::encode_request;

#[derive(Default)]
pub struct Replication {
    pub history: History,
    /// The clients that have asked for the stream.
    pub replicas: Vec<ClientId>,
    pub following: Following,
    /// How much of the journal is in the stream.
    streamed: Mark,
    /// Where that ends in the stream. Only notices follow.
    writes_end: Offset,
    /// Commands for replicas alone, which follow the writes of the current turn.
    notices: Vec<u8>,
    wants_acks: bool,
    pinged_at: Millis,
}

impl Engine {
    #[inline]
    pub(super) fn is_replica(&self) -> bool {
        self.config.replicaof.is_some()
    }

    /// Whether the journal goes into the stream.
    #[inline]
    pub(super) fn is_streaming(&self) -> bool {
        self.replication.history.is_kept && !self.is_replica()
    }

    /// Why this server's place among the others forbids a write, if it does.
    #[inline]
    pub(super) fn check_role(&self) -> Result {
        let wanted = self.config.min_replicas_to_write;
        if self.is_replica() {
            Err(Error::ReadOnly)
        } else if self.replication.following.is_storing {
            Err(Error::Loading)
        } else if wanted > 0
            && self.config.min_replicas_max_lag > 0
            && self.good_replicas() < wanted
        {
            Err(Error::NoReplicas)
        } else {
            Ok(())
        }
    }

    /// Has the replicas run a command that changes no data.
    pub(super) fn tell_replicas(&mut self, words: &[impl AsRef<[u8]>]) {
        if self.is_streaming() {
            encode_request(words, &mut self.replication.notices);
        }
    }

    /// Moves what the journal has gained into the stream. It must follow whatever seals a unit,
    /// before storage takes the journal.
    #[inline]
    pub(super) fn pass_on(&mut self) {
        if self.is_streaming() {
            self.stream_journal();
        }
        if !self.is_logging {
            self.journal.advance();
        }
    }

    fn stream_journal(&mut self) {
        if mem::take(&mut self.replication.wants_acks) {
            self.tell_replicas(&["REPLCONF", "GETACK", "*"]);
        }
        let Replication { history, streamed, writes_end, notices, .. } = &mut self.replication;
        let before = history.end;
        history.push(self.journal.since(mem::replace(streamed, self.journal.mark())));
        if history.end > before {
            *writes_end = history.end;
        }
        if self.busy.is_none() {
            history.push(&mem::take(notices));
        }
        if history.end > before {
            self.offer_stream();
        }
    }

    /// Makes the stream go on from here in a way that needs nothing before it.
    fn restart_stream(&mut self) {
        self.update_journaling();
        self.journal.restart();
        self.replication.streamed = self.journal.mark();
        self.replication.writes_end = self.replication.history.end;
    }

    /// The data is no longer what the stream made it, so whoever shares the stream must start over.
    pub fn forget_history(&mut self) {
        self.drop_replicas();
        self.hang_up();
        (self.replication.history, self.replication.writes_end) = Default::default();
        self.update_journaling();
    }

    pub(super) fn become_replica(&mut self, primary: Primary) {
        info!("following {primary}");
        self.seal();
        self.pass_on();
        self.change_primary(Some(primary));
        for id in self.waiting_clients(|cause| !matches!(cause, Cause::Save { .. })) {
            self.give_up_waiting(id, Some(Error::Demoted));
        }
    }

    pub(super) fn become_primary(&mut self) {
        info!("no longer following a primary: taking writes");
        self.change_primary(None);
        self.branch_history();
    }

    fn change_primary(&mut self, primary: Option<Primary>) {
        self.config.replicaof = primary;
        self.hang_up();
        self.replication.following.start_over();
        self.update_expiry();
        self.update_journaling();
        self.host.attend();
    }

    /// Takes over the stream. Replicas learn its new name when they come back.
    fn branch_history(&mut self) {
        self.drop_replicas();
        self.replication.history.rename(random_id());
        self.replication.following.replay = Replay::default();
        self.restart_stream();
        self.define_configured_boards();
    }

    pub(super) fn update_expiry(&mut self) {
        self.keyspace.set_expiry(if self.is_replica() { Expiry::Hides } else { Expiry::Removes });
    }
}
