//! Following a primary. The server holds the link, and reports here what arrives on it.

use std::mem;
use std::rc::Rc;

use tracing::{info, warn};

use super::{History, Offset};
use crate::command::{Arg, Effect};
use crate::engine::registry::Call;
use crate::engine::replay::Target;
use crate::engine::{ClientId, Engine, Link, Peer, Replay, ReplayError};
use crate::keyspace::{Keyspace, Millis};
use crate::resp::{Limits, Scanned, Scanner};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum LinkState {
    #[default]
    Down,
    Connecting,
    Syncing,
    Up(ClientId),
    /// The primary has something that zsetd can't hold, so trying again is of no use, unless that can
    /// be skipped and the user allows it.
    Stopped {
        can_skip: bool,
    },
}

#[derive(Default)]
pub struct Following {
    pub state: LinkState,
    /// Why the link last ended or failed to come up.
    pub error: Option<Box<str>>,
    pub down_since: Option<Millis>,
    /// Waits for storage to put it in the log.
    arrived: Option<Box<FullSync>>,
    /// Storage is doing so. The data will be replaced whatever becomes of the link.
    pub(super) is_storing: bool,
    wants_ack: bool,
    pub(super) replay: Replay,
    /// Waking it ends the link.
    link: Option<Rc<dyn Link>>,
    scanner: Scanner,
    /// A transaction joins the history only when it is whole.
    unfinished: Vec<u8>,
}

impl Following {
    pub(super) fn start_over(&mut self) {
        (self.state, self.error, self.down_since) = (LinkState::Down, None, None);
    }

    pub fn is_replacing_data(&self) -> bool {
        self.arrived.is_some() || self.is_storing
    }
}

/// A primary's data, and the point of its stream at which it had that data.
pub struct FullSync {
    pub keyspace: Keyspace,
    pub replay: Replay,
    pub id: String,
    pub offset: Offset,
}

/// Where this server could go on without a full sync.
pub struct Resumption {
    pub id: String,
    pub offset: Offset,
    /// Redis's stream would do other things to boards and to members with deadlines.
    pub needs_zsetd: bool,
    /// A snapshot from Redis lacks those, even if Redis had it from a zsetd.
    pub came_through_redis: bool,
}

impl Engine {
    /// Whether the stream could be applied and kept. A link that is up waits until it can.
    pub fn can_follow(&self) -> bool {
        self.persistence.loading.is_none()
            && self.persistence.log_failure.is_none()
            && !self.replication.following.is_replacing_data()
            && !self.is_busy()
    }

    /// Whether this is a replica whose link is not up.
    #[inline]
    pub(in crate::engine) fn is_cut_off(&self) -> bool {
        self.is_replica() && !matches!(self.replication.following.state, LinkState::Up(_))
    }

    /// Whether the data may be out of date, and the user would rather have an error.
    #[inline]
    pub(in crate::engine) fn refuses_stale_reads(&self) -> bool {
        self.is_cut_off() && !self.config.replica_serve_stale_data
    }

    /// Returns whether there is a primary to connect to.
    pub fn begin_link(&mut self, link: Rc<dyn Link>) -> bool {
        let is_stopped = match self.replication.following.state {
            LinkState::Stopped { can_skip } => !(can_skip && self.config.skip_unsupported),
            _ => false,
        };
        if !self.is_replica() || !self.can_follow() || is_stopped {
            return false;
        }
        let following = &mut self.replication.following;
        (following.state, following.link) = (LinkState::Connecting, Some(link));
        true
    }

    pub fn resumption(&self) -> Option<Resumption> {
        let history = &self.replication.history;
        history.is_kept.then(|| Resumption {
            id: history.id.clone(),
            offset: history.end,
            came_through_redis: self.replication.following.replay.is_from_redis,
            needs_zsetd: self.keyspace.may_differ_from_redis(),
        })
    }

    /// The primary goes on where this server left off, perhaps under a new name.
    pub fn resume_history(&mut self, id: Option<String>) {
        if let Some(id) = id.filter(|id| *id != self.replication.history.id) {
            self.drop_replicas();
            self.replication.history.rename(id);
        }
    }

    pub fn begin_sync(&mut self) {
        self.replication.following.state = LinkState::Syncing;
    }

    /// With a log, the data is replaced only once it is there, so a kill finds the old or the new.
    pub fn receive(&mut self, sync: Box<FullSync>) {
        if self.is_logging {
            self.replication.following.arrived = Some(sync);
            self.host.attend();
        } else {
            self.adopt(*sync);
        }
    }

    /// Hands storage the data that has arrived, which it must then adopt or reject.
    pub fn begin_storing(&mut self) -> Option<Box<FullSync>> {
        let following = &mut self.replication.following;
        following.arrived.take().inspect(|_| following.is_storing = true)
    }

    pub fn reject_sync(&mut self, sync: Box<FullSync>, cause: &str) {
        self.replication.following.is_storing = false;
        self.keyspace.free_later(sync);
        self.end_link(Some(cause));
    }

    pub fn adopt(&mut self, FullSync { keyspace, replay, id, offset }: FullSync) {
        self.replication.following.is_storing = false;
        info!("took {} keys from the primary", keyspace.len());
        if replay.skipped > 0 {
            warn!("left out {} keys that zsetd can't hold", replay.skipped);
        }
        self.keyspace.adopt(keyspace);
        self.drop_replicas();
        self.persistence.skipped_keys = replay.skipped;
        self.replication.history = History::starting(id, offset);
        self.replication.following.replay = replay;
        self.journal.restart();
        if !self.is_replica() {
            self.branch_history();
            self.pass_on();
        }
    }

    /// The primary is listed among the clients, where CLIENT KILL can end the link.
    pub fn link_is_up(&mut self, peer: Peer, link: Rc<dyn Link>) -> ClientId {
        let id = self.register(peer, link);
        self.clients[id].is_primary = true;
        let following = &mut self.replication.following;
        (following.state, following.error, following.down_since) = (LinkState::Up(id), None, None);
        following.wants_ack = true;
        id
    }

    /// Applies the whole commands in `input`, and returns how many bytes those were.
    pub fn follow(&mut self, primary: ClientId, input: &[u8]) -> Result<usize, String> {
        self.current = primary;
        self.client().active_at = self.read_clock();
        let mut replay = mem::take(&mut self.replication.following.replay);
        replay.skips = self.config.skip_unsupported;
        let (skipped, consumed) = (replay.skipped, self.apply_stream(&mut replay, input));
        self.persistence.skipped_keys += replay.skipped - skipped;
        self.replication.following.replay = replay;
        self.pass_on();
        self.offer_stream();
        consumed
    }

    fn apply_stream(&mut self, replay: &mut Replay, input: &[u8]) -> Result<usize, String> {
        let (mut rest, mut words) = (input, Vec::new());
        loop {
            words.clear();
            let len = match self.replication.following.scanner.scan(rest, &Limits::NONE, &mut words)
            {
                Ok(Scanned::Frame { len }) => len,
                Ok(Scanned::Inline { len, words }) if words.is_empty() => len,
                Ok(Scanned::Inline { .. }) => return Err("the stream is damaged".to_owned()),
                Ok(Scanned::Incomplete) => return Ok(input.len() - rest.len()),
                Err(error) => return Err(format!("the stream is damaged: {error}")),
            };
            let fed = if words.is_empty() { Ok(()) } else { replay.feed(self, &words) };
            self.settle();
            if let Err(error) = fed {
                // Part of a transaction may have run.
                self.stop_following(&error);
                self.forget_history();
                return Err(error.to_string());
            }
            let (history, unfinished) =
                (&mut self.replication.history, &mut self.replication.following.unfinished);
            let command = rest.split_off(..len).expect("it was scanned");
            if replay.is_inside_transaction() {
                unfinished.extend_from_slice(command);
            } else {
                history.push(&mem::take(unfinished));
                history.push(command);
            }
        }
    }

    /// The offset to report, if it is time to or the primary has asked.
    pub fn due_ack(&mut self, is_time: bool) -> Option<Offset> {
        let is_wanted = mem::take(&mut self.replication.following.wants_ack);
        (is_wanted || is_time).then_some(self.replication.history.end)
    }

    /// Ends the link until the user acts.
    pub fn stop_following(&mut self, cause: &ReplayError) {
        self.end_link(Some(&cause.to_string()));
        let can_skip = matches!(cause, ReplayError::Unsupported { .. });
        self.replication.following.state = LinkState::Stopped { can_skip };
    }

    /// A cause is logged once, however many attempts it ends.
    pub fn end_link(&mut self, cause: Option<&str>) {
        self.hang_up();
        if let (Some(cause), Some(primary)) = (cause, &self.config.replicaof)
            && self.replication.following.error.replace(cause.into()).as_deref() != Some(cause)
        {
            warn!("can't follow {primary}: {cause}");
        }
    }

    pub(super) fn hang_up(&mut self) {
        let now = self.now();
        let following = &mut self.replication.following;
        let Some(link) = following.link.take() else { return };
        link.wake();
        (following.scanner, following.unfinished) = Default::default();
        following.replay.abandon_transaction();
        following.arrived.take().into_iter().for_each(|sync| self.keyspace.free_later(sync));
        if let LinkState::Up(id) = mem::take(&mut following.state) {
            following.down_since = Some(now);
            self.disconnect(id);
        }
    }
}

impl Target for Engine {
    fn keyspace(&mut self) -> &mut Keyspace {
        &mut self.keyspace
    }

    fn changed(&mut self, call: Call, effect: Effect) {
        if self.is_journaling() {
            self.record(call, effect);
        }
    }

    fn notice(&mut self, command: &str, args: &[Arg]) {
        match (command, args) {
            ("publish", [channel, message]) => _ = self.publish(channel, message),
            ("replconf", _) => self.replication.following.wants_ack = true,
            _ => {}
        }
    }
}
