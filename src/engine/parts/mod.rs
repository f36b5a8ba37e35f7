//! The engine's state. Each part owns its own, knows nothing of the engine, and is handed the other
//! parts that it needs.

mod by_client;
mod by_key;
pub mod channels;
pub mod claims;
pub mod clients;
mod clock;
mod eviction;
pub mod history;
mod journal;
pub mod latencies;
pub mod monitors;
pub mod names;
pub mod notifications;
pub mod pause;
pub mod presets;
pub mod replicas;
pub mod scripting;
mod secrets;
pub mod slow_log;
pub mod stats;
pub mod stop;
pub mod stream;
pub mod tracking;
pub mod transaction;
mod troubles;
pub mod upstream;
pub mod users;
pub mod waits;
pub mod watchers;

use std::rc::Rc;

pub use clock::Clock;
pub use journal::Journal;

use super::Host;
use crate::command::Write;
use crate::config::Config;
use crate::keyspace::{Change, Keyspace};
use crate::storage::{Mark, Storage};

/// What one command has changed. The journal, the watchers and the waiters all read this.
#[derive(Clone, Copy)]
pub struct Announcement<'a> {
    /// Without one, data has only expired or was replaced whole.
    pub write: Option<&'a Write<'a>>,
    pub author: Option<clients::ClientId>,
    pub changes: &'a [Change],
    /// As it is after them.
    pub keyspace: &'a Keyspace,
}

pub struct Parts {
    pub config: Config,
    pub host: Rc<dyn Host>,
    pub clock: Clock,
    pub keyspace: Keyspace,
    pub names: names::Names,
    pub users: users::Users,
    pub access_log: users::AccessLog,
    pub clients: clients::Clients,
    pub watchers: watchers::Watchers,
    pub waits: waits::Waits,
    pub channels: channels::Channels,
    pub tracking: tracking::Tracking,
    pub eviction: eviction::Eviction,
    pub pause: pause::Pause,
    pub scripting: scripting::Scripting,
    pub journal: Journal,
    pub presets: presets::Presets,
    /// Unless there is no data folder.
    pub storage: Option<Storage>,
    pub stream: stream::Stream,
    pub replicas: replicas::Replicas,
    pub upstream: upstream::Upstream,
    pub stop: stop::Stop,
    pub monitors: monitors::Monitors,
    pub slow_log: slow_log::SlowLog,
    pub stats: stats::Stats,
}

impl Parts {
    /// `commands` is how many there are to count.
    pub fn new(
        config: Config,
        users: users::Users,
        host: Rc<dyn Host>,
        storage: Option<Storage>,
        commands: usize,
        names: names::Names,
    ) -> Self {
        Self {
            keyspace: Keyspace::new(config.databases),
            names,
            users,
            access_log: Default::default(),
            config,
            clock: Clock::new(Rc::clone(&host)),
            host,
            storage,
            stats: stats::Stats::new(commands),
            presets: presets::Presets::due(true),
            clients: Default::default(),
            watchers: Default::default(),
            waits: Default::default(),
            channels: Default::default(),
            tracking: Default::default(),
            eviction: Default::default(),
            pause: Default::default(),
            scripting: Default::default(),
            journal: Default::default(),
            stream: Default::default(),
            replicas: Default::default(),
            upstream: Default::default(),
            stop: Default::default(),
            monitors: Default::default(),
            slow_log: Default::default(),
        }
    }

    #[inline]
    pub fn is_logging(&self) -> bool {
        self.storage.as_ref().is_some_and(Storage::is_logging)
    }

    /// Replies that depend on no later write may leave.
    #[inline]
    pub fn safe_mark(&self) -> Mark {
        self.storage.as_ref().map_or(Mark::MAX, Storage::safe_mark)
    }

    /// The data and the scripts. Clients' buffers have limits of their own.
    pub fn used_memory(&self) -> usize {
        self.keyspace.heap_bytes() + self.scripting.cache.used_memory()
    }
}
