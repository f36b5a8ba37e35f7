//! Request bytes go in and reply bytes come out. The engine has no sockets and no threads, has the
//! time from its [`Host`], and reaches the disk only through storage, except for the files of
//! settings and users.
//!
//! Its state is in [`parts`], the order in which they act is in [`steps`], and the commands that
//! are not about data are in [`control`].

mod control;
mod error;
mod host;
mod manual;
mod parts;
mod registry;
mod report;
mod steps;
mod syntax;
mod view;

use std::mem;
use std::rc::Rc;

use error::{Error, Result};
pub use host::{CpuTimes, Host, Link, Peer, Usage};
pub use manual::command_list;
use parts::Parts;
use parts::clients::Life;
pub use parts::clients::{Buffers, ClientId};
pub use parts::history::Offset;
use parts::names::Names;
use parts::stop::Stop;
pub use parts::upstream::FullSync;
pub use parts::users::Users;
use registry::REGISTRY;
pub use steps::following::{Follower, Resumption};
pub use steps::output::Transfer;
pub use steps::pipeline::{Next, Turn};
use steps::{access, chores, departure, output, persistence, pipeline, stopping};
pub use view::{BoardQuery, CommandFigures, Figures, Obstacle, Search, View, Visitor};

use crate::config::{Config, ConfigError, StopMode};
use crate::keyspace::{Garbage, Millis};
use crate::storage::{self, Job, Outcome, Progress, Storage};

/// The users to start with. This reads the `aclfile`.
pub fn declared_users(config: &Config) -> Result<Users, ConfigError> {
    Users::from_settings(config, &REGISTRY)
}

pub struct Engine(Parts);

impl Engine {
    /// With storage, it has no data until [`Self::keep`] has been given the first job's outcome.
    pub fn new(config: Config, users: Users, host: Rc<dyn Host>, storage: Option<Storage>) -> Self {
        let names = Names::new(&config.renames, &REGISTRY);
        let mut parts = Parts::new(config, users, host, storage, REGISTRY.entries.len(), names);
        persistence::start(&mut parts);
        Self(parts)
    }

    pub fn config(&self) -> &Config {
        &self.0.config
    }

    pub fn now(&self) -> Millis {
        self.0.clock.now()
    }

    /// The client's first turn should follow at once, since it may be refused.
    pub fn connect(&mut self, peer: Peer, link: Rc<dyn Link>) -> ClientId {
        let (now, login) = (self.now(), access::log_in_by_certificate(&mut self.0, &peer));
        let id = self.0.clients.accept(peer, link, &self.0.users, &self.0.config, now);
        self.0.clients[id].login = login.or(self.0.clients[id].login);
        id
    }

    /// Gives a client a turn.
    #[inline]
    pub fn run(&mut self, id: ClientId, input: &[u8]) -> Turn {
        pipeline::run(&mut self.0, id, input)
    }

    /// `None` while the client is held.
    #[inline]
    pub fn take_output(&mut self, id: ClientId) -> Option<Vec<u8>> {
        output::take(&mut self.0, id)
    }

    /// Whether the client's replies wait for the log: for a `commit`, or else for a `keep`.
    pub fn is_held(&self, id: ClientId) -> bool {
        output::is_held(&self.0, id)
    }

    /// Records what the connection holds. Returns whether it may stay open.
    #[inline]
    pub fn check_in(&mut self, id: ClientId, buffers: Buffers) -> bool {
        let Parts { clients, replicas, users, config, keyspace, .. } = &mut self.0;
        clients.check_in(id, buffers, replicas.contains(id), users, config, keyspace.now);
        departure::release_departed(&mut self.0);
        self.0.clients[id].life() != Life::Dropped
    }

    /// From here on the client takes part in nothing.
    pub fn drop_client(&mut self, id: ClientId) {
        self.0.clients.drop_client(id);
        departure::release_departed(&mut self.0);
    }

    /// Not while its turns end in `Next::Busy`, unless the server has stopped.
    pub fn disconnect(&mut self, id: ClientId) {
        departure::disconnect(&mut self.0, id);
    }

    pub fn begin_transfer(&mut self, id: ClientId) -> Option<Transfer> {
        output::begin_transfer(&mut self.0, id)
    }

    pub fn end_transfer(&mut self, id: ClientId) {
        output::end_transfer(&mut self.0, id);
    }

    pub fn follower(&mut self) -> Follower<'_> {
        Follower(&mut self.0)
    }

    /// Whether protected mode turns away clients from other machines.
    pub fn is_protected(&self) -> bool {
        self.0.users.are_protected(&self.0.config)
    }

    /// `login` is a user's name and a password.
    pub fn admit_visitor(&mut self, peer: &Peer, login: Option<(&[u8], &[u8])>) -> Option<Visitor> {
        Visitor::admit(&mut self.0, peer, login)
    }

    pub fn view<'a>(&'a self, visitor: &'a Visitor) -> View<'a> {
        View::new(&self.0, visitor)
    }

    /// Why clients should not be sent here now, if there is a reason.
    pub fn hindrance(&self) -> Option<&'static str> {
        view::hindrance(&self.0)
    }

    /// Appends the writes so far to the log.
    pub fn commit(&mut self) {
        self.timed(persistence::commit);
    }

    /// Takes the outcomes of storage's jobs as soon as it can, and returns the jobs to start now.
    /// Call it when a job has ended, when the host is asked to attend, and now and then.
    pub fn keep(&mut self, outcomes: &mut Vec<Outcome>) -> Vec<Job> {
        self.timed(|parts| persistence::keep(parts, outcomes))
    }

    /// Of the load, until it has ended well.
    pub fn progress(&self) -> Option<&Progress> {
        self.0.storage.as_ref()?.progress()
    }

    /// Does a slice of the work that no command asks for. Returns whether more is waiting.
    pub fn maintain(&mut self) -> bool {
        self.timed(chores::maintain)
    }

    pub fn take_garbage(&mut self) -> Vec<Garbage> {
        self.0.keyspace.take_garbage()
    }

    pub fn used_memory(&self) -> usize {
        self.0.used_memory()
    }

    /// Begins to stop, as SHUTDOWN does.
    pub fn stop(&mut self, is_forced: bool) {
        self.stop_as(StopMode { saves: None, is_forced });
    }

    pub(crate) fn stop_as(&mut self, mode: StopMode) {
        stopping::begin(&mut self.0, mode);
    }

    pub fn is_stopped(&self) -> bool {
        self.0.stop.is_stopped()
    }

    /// Why it has stopped without loading or without storing its data, if it has.
    pub fn take_failure(&mut self) -> Result<(), storage::Error> {
        if let Stop::Stopped(result) = &mut self.0.stop {
            mem::replace(result, Ok(()))
        } else {
            Ok(())
        }
    }

    /// Counts `work` towards the longest step in INFO.
    fn timed<R>(&mut self, work: impl FnOnce(&mut Parts) -> R) -> R {
        let start = self.0.host.stopwatch();
        let result = work(&mut self.0);
        self.0.stats.note_step(self.0.host.stopwatch().saturating_sub(start));
        result
    }
}
