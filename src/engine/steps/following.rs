//! Following a primary. The server holds the link, and reports here what arrives on it.

use std::mem;
use std::rc::Rc;

use super::announce::announce;
use super::settle::{conclude, settle};
use super::situation::{self, read_clock, tune};
use super::{output, roles};
use crate::admission::Situation;
use crate::command::{Arg, Write};
use crate::engine::parts::Parts;
use crate::engine::parts::channels::{CHANNEL, SHARD};
use crate::engine::parts::history::Offset;
use crate::engine::parts::upstream::{Arrival, FullSync, LinkState};
use crate::engine::{ClientId, Link, Peer};
use crate::keyspace::Keyspace;
use crate::replay::{Replay, ReplayError, Target};
use crate::resp::{Limits, Scanned};

/// Where this server could go on without a full sync.
pub struct Resumption {
    pub id: String,
    pub offset: Offset,
    /// Redis's stream would do other things to boards and to members with deadlines.
    pub needs_zsetd: bool,
    /// A snapshot from Redis lacks those, even if Redis had it from a zsetd.
    pub came_through_redis: bool,
}

/// The engine, as the link to the primary sees it.
pub struct Follower<'a>(pub(in crate::engine) &'a mut Parts);

impl Follower<'_> {
    /// Whether the stream could be applied and kept. A link that is up waits until it can.
    pub fn is_ready(&self) -> bool {
        let obstacles =
            Situation::LOADING | Situation::LOG_FAILS | Situation::BUSY | Situation::PASSING;
        matches!(self.0.upstream.arrival, Arrival::None)
            && !situation::of_server(self.0).intersects(obstacles)
    }

    /// Returns whether there is a primary to connect to.
    pub fn begin_link(&mut self, link: Rc<dyn Link>) -> bool {
        let is_stopped = match self.0.upstream.state {
            LinkState::Stopped { can_skip } => !(can_skip && self.0.config.skip_unsupported),
            _ => false,
        };
        let begins = self.0.config.replicaof.is_some() && self.is_ready() && !is_stopped;
        if begins {
            self.0.upstream.connect(link);
        }
        begins
    }

    pub fn resumption(&self) -> Option<Resumption> {
        let history = &self.0.stream.history;
        history.is_kept.then(|| Resumption {
            id: history.id.clone(),
            offset: history.end,
            came_through_redis: self.0.upstream.replay.is_from_redis,
            needs_zsetd: self.0.keyspace.may_differ_from_redis(),
        })
    }

    /// The primary goes on where this server left off, perhaps under a new name.
    pub fn resume_history(&mut self, id: Option<String>) {
        let Parts { stream, replicas, clients, .. } = self.0;
        if let Some(id) = id.filter(|id| *id != stream.history.id) {
            replicas.drop_all(clients);
            stream.history.rename(id);
        }
    }

    pub fn begin_sync(&mut self) {
        self.0.upstream.state = LinkState::Syncing;
    }

    /// The engine must be ready. It is so again once the data has been taken over.
    pub fn receive(&mut self, sync: Box<FullSync>) {
        if self.0.is_logging() {
            self.0.upstream.arrival = Arrival::Waiting(sync);
            self.0.host.attend();
        } else {
            roles::adopt(self.0, *sync);
            conclude(self.0);
        }
    }

    /// The primary is listed among the clients, where CLIENT KILL can end the link.
    pub fn link_is_up(&mut self, peer: Peer, link: Rc<dyn Link>) -> ClientId {
        let now = read_clock(self.0);
        let id = self.0.clients.add(peer, link, now);
        self.0.upstream.come_up(id);
        id
    }

    /// Applies the whole commands in `input`, and returns how many bytes those were.
    pub fn follow(&mut self, primary: ClientId, input: &[u8]) -> Result<usize, String> {
        self.0.clients[primary].active_at = read_clock(self.0);
        tune(self.0);
        self.0.keyspace.spares_keys = false;
        let mut replay = mem::take(&mut self.0.upstream.replay);
        replay.skips = self.0.config.skip_unsupported;
        let consumed = self.apply(&mut replay, input);
        self.0.upstream.replay = replay;
        let consumed = consumed.map_err(|failure| match failure {
            Failure::Damage(text) => text,
            Failure::Replay(error) => {
                self.stop_following(&error);
                // Part of a transaction may have run.
                roles::forget_history(self.0);
                error.to_string()
            }
        });
        self.0.clients.traffic.followed_bytes += *consumed.as_ref().unwrap_or(&0) as u64;
        conclude(self.0);
        consumed
    }

    fn apply(&mut self, replay: &mut Replay, input: &[u8]) -> Result<usize, Failure> {
        let (mut rest, mut words) = (input, Vec::new());
        loop {
            words.clear();
            let len = match self.0.upstream.scanner.scan(rest, &Limits::NONE, &mut words) {
                Ok(Scanned::Frame { len }) => len,
                Ok(Scanned::Inline { len, words }) if words.is_empty() => len,
                Ok(Scanned::Inline { .. }) => {
                    return Err(Failure::Damage("the stream is damaged".into()));
                }
                Ok(Scanned::Incomplete) => return Ok(input.len() - rest.len()),
                Err(error) => {
                    return Err(Failure::Damage(format!("the stream is damaged: {error}")));
                }
            };
            if !words.is_empty() {
                let fed = replay.feed(self, &words);
                settle(self.0, None);
                fed.map_err(Failure::Replay)?;
            }
            let command = rest.split_off(..len).expect("it was scanned");
            self.0.upstream.relay(
                command,
                replay.is_inside_transaction(),
                &mut self.0.stream.history,
            );
        }
    }

    /// The offset to report, if it is time to or the primary has asked. That is a promise like any
    /// reply, so it may be made once the primary's client is no longer held.
    pub fn due_ack(&mut self, primary: ClientId, is_time: bool) -> Option<Offset> {
        let is_due = mem::take(&mut self.0.upstream.wants_ack) || is_time;
        is_due.then(|| {
            output::hold(self.0, primary);
            self.0.stream.history.end
        })
    }

    /// Ends the link until the user acts.
    pub fn stop_following(&mut self, cause: &ReplayError) {
        self.end_link(Some(&cause.to_string()));
        let can_skip = matches!(cause, ReplayError::Unsupported { .. });
        self.0.upstream.state = LinkState::Stopped { can_skip };
    }

    pub fn end_link(&mut self, cause: Option<&str>) {
        roles::end_link(self.0, cause);
    }
}

enum Failure {
    Damage(String),
    Replay(ReplayError),
}

impl Target for Follower<'_> {
    fn keyspace(&mut self) -> &mut Keyspace {
        &mut self.0.keyspace
    }

    fn announce(&mut self, write: Option<Write>) {
        announce(self.0, write.as_ref());
    }

    fn publish(&mut self, message: [Arg; 2], is_sharded: bool) {
        let (kind, is_logged) = (if is_sharded { SHARD } else { CHANNEL }, self.0.is_logging());
        self.0.channels.publish(kind, message, is_logged, &mut self.0.clients, &self.0.config);
    }

    fn acknowledge(&mut self) {
        self.0.upstream.wants_ack = true;
    }
}
