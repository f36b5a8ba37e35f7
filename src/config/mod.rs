//! The server's settings.

mod cache;
mod error;
mod foreign;
mod kind;
mod load;
mod manual;
mod profile;
mod records;
mod rewrite;
mod setting;
mod settings;
mod syntax;
mod tls;
mod users;

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use cache::{Order, Policy};
pub(crate) use error::Cause;
pub use error::ConfigError;
use load::Launch;
pub use load::Loader;
pub(crate) use load::{Flag, STANDARD_INPUT};
pub(crate) use manual::flag_list;
pub use manual::setting_list;
pub use profile::{Name, Profile};
pub(crate) use records::{OutputLimit, OutputLimits, Primary, SaveRule, StopMode};
pub(crate) use rewrite::rewrite_file;
pub(crate) use setting::{Setting, Traits};
pub(crate) use settings::{Fsync, LogLevel, Supervised};
pub(crate) use tls::{ClientCertificates, NameInCertificate, Tls};
pub(crate) use users::Declaration;

use crate::keyspace::{Classes, Definition, MIN_DATABASES, Wear};
use crate::resp::REDIS_VERSION;

/// The name of the log in the data folder.
pub(crate) const LOG: &str = "zsetd.log";

/// How a server is set up. The settings have the names and values of the command line's flags.
#[derive(Clone)]
pub struct Config {
    pub(crate) port: u16,
    pub(crate) bind: Vec<BindAddress>,
    pub(crate) unixsocket: Option<PathBuf>,
    /// The socket file's mode, or 0 to leave it to the umask.
    pub(crate) unixsocketperm: u32,
    /// Seconds, or 0 for none.
    pub(crate) timeout: u32,
    /// Seconds, or 0 for none.
    pub(crate) tcp_keepalive: u32,
    pub(crate) maxclients: usize,
    /// Microseconds, or negative for never.
    pub(crate) slowlog_log_slower_than: i64,
    pub(crate) slowlog_max_len: usize,
    pub(crate) latency_tracking: bool,
    pub(crate) latency_percentiles: Vec<f64>,
    /// Milliseconds, or 0 for never.
    pub(crate) busy_reply_threshold: u64,
    pub(crate) script_memory_limit: usize,
    /// The file that the settings were read from.
    pub(crate) file: Option<PathBuf>,
    /// Without one, the server neither reads nor writes any file.
    pub(crate) dir: Option<PathBuf>,
    pub(crate) appendonly: bool,
    pub(crate) appendfsync: Fsync,
    /// 0 for never.
    pub(crate) compaction_growth_percent: u32,
    pub(crate) compaction_min_size: usize,
    pub(crate) save: Vec<SaveRule>,
    pub(crate) stop_writes_on_bgsave_error: bool,
    pub(crate) dbfilename: String,
    pub(crate) appenddirname: String,
    pub(crate) appendfilename: String,
    pub(crate) aof_load_truncated: bool,
    pub(crate) on_terminate: StopMode,
    pub(crate) on_interrupt: StopMode,
    pub(crate) skip_unsupported: bool,
    pub(crate) boards: Vec<Definition>,
    pub(crate) replicaof: Option<Primary>,
    /// Empty for none.
    pub(crate) masterauth: String,
    pub(crate) masteruser: String,
    pub(crate) repl_backlog_size: usize,
    /// Seconds, like the next three.
    pub(crate) repl_sync_delay: u32,
    pub(crate) repl_timeout: u32,
    pub(crate) repl_ping_period: u32,
    pub(crate) min_replicas_max_lag: u32,
    pub(crate) min_replicas_to_write: usize,
    pub(crate) replica_serve_stale_data: bool,
    pub(crate) replica_priority: u32,
    pub(crate) replica_announced: bool,
    pub(crate) replica_announce_ip: String,
    pub(crate) replica_announce_port: u16,
    pub(crate) protected_mode: bool,
    /// 0 for none.
    pub(crate) maxmemory: usize,
    pub(crate) maxmemory_policy: Option<Policy>,
    pub(crate) maxmemory_samples: usize,
    lfu_log_factor: u32,
    lfu_decay_minutes: u32,
    pub(crate) tracking_max_keys: usize,
    pub(crate) notified_events: Classes,
    /// Empty for the usual one.
    pub(crate) redis_version: String,
    pub(crate) cluster_enabled: bool,
    /// Each is empty or 0 unless it is announced.
    pub(crate) cluster_ip: String,
    pub(crate) cluster_port: u16,
    pub(crate) cluster_tls_port: u16,
    pub(crate) cluster_hostname: String,
    pub(crate) cluster_endpoint: &'static str,
    pub(crate) proto_max_bulk_len: usize,
    pub(crate) client_query_buffer_limit: usize,
    pub(crate) output_limits: OutputLimits,
    /// Empty for none.
    pub(crate) requirepass: String,
    /// Even over the passwords that are declared for `default`.
    requirepass_wins: bool,
    /// As they were at the start.
    pub(crate) users: Vec<Declaration>,
    pub(crate) aclfile: Option<PathBuf>,
    pub(crate) grants_channels: bool,
    pub(crate) acllog_max_len: usize,
    pub(crate) tls: Tls,
    /// 0 for a free one, as in `tls.port`.
    pub(crate) http_port: Option<u16>,
    pub(crate) http_tls: bool,
    pub(crate) http_hosts: Vec<String>,
    pub(crate) renames: Vec<[String; 2]>,
    pub(crate) disable_thp: bool,
    pub(crate) loglevel: LogLevel,
    pub(crate) logfile: Option<PathBuf>,
    pub(crate) daemonize: bool,
    pub(crate) pidfile: Option<PathBuf>,
    pub(crate) supervised: Supervised,
    pub(crate) databases: usize,
    /// The values given for settings that have no effect.
    ignored: BTreeMap<&'static str, String>,
    launch: Option<Arc<Launch>>,
    /// Called after CONFIG SET, for the settings that act outside the engine.
    pub(crate) on_change: fn(&Self),
    pub(crate) allocator: Allocator,
}

/// What the server needs of the program's allocator.
#[derive(Clone, Copy)]
pub struct Allocator {
    pub name: &'static str,
    /// Pools the calling thread's free memory, and with `true` also returns the pool to the system,
    /// which takes too long for the keyspace's thread.
    pub release: fn(bool),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct BindAddress {
    /// An IP address or a name.
    pub host: String,
    /// Skipped if it can't be had.
    pub optional: bool,
}

impl Config {
    /// What the program starts with when it gets no flags.
    pub(crate) fn standard() -> Self {
        Self {
            port: 6379,
            bind: [("127.0.0.1", false), ("::1", true)]
                .map(|(host, optional)| BindAddress { host: host.into(), optional })
                .into(),
            unixsocket: None,
            unixsocketperm: 0,
            timeout: 0,
            tcp_keepalive: 300,
            maxclients: 10_000,
            slowlog_log_slower_than: 10_000,
            slowlog_max_len: 128,
            latency_tracking: true,
            latency_percentiles: vec![50.0, 99.0, 99.9],
            busy_reply_threshold: 5_000,
            script_memory_limit: 256 << 20,
            file: None,
            dir: Some(".".into()),
            appendonly: true,
            appendfsync: Fsync::EverySecond,
            compaction_growth_percent: 100,
            compaction_min_size: 64 << 20,
            save: Vec::new(),
            stop_writes_on_bgsave_error: true,
            dbfilename: "dump.rdb".to_owned(),
            appenddirname: "appendonlydir".to_owned(),
            appendfilename: "appendonly.aof".to_owned(),
            aof_load_truncated: true,
            on_terminate: StopMode::default(),
            on_interrupt: StopMode::default(),
            skip_unsupported: false,
            boards: Vec::new(),
            replicaof: None,
            masterauth: String::new(),
            masteruser: String::new(),
            repl_backlog_size: 1 << 20,
            repl_sync_delay: 0,
            repl_timeout: 60,
            repl_ping_period: 10,
            min_replicas_max_lag: 10,
            min_replicas_to_write: 0,
            replica_serve_stale_data: true,
            replica_priority: 100,
            replica_announced: true,
            replica_announce_ip: String::new(),
            replica_announce_port: 0,
            protected_mode: true,
            maxmemory: 0,
            maxmemory_policy: None,
            maxmemory_samples: 5,
            lfu_log_factor: 10,
            lfu_decay_minutes: 1,
            tracking_max_keys: 1_000_000,
            notified_events: Classes::empty(),
            redis_version: String::new(),
            cluster_enabled: false,
            cluster_ip: String::new(),
            cluster_port: 0,
            cluster_tls_port: 0,
            cluster_hostname: String::new(),
            cluster_endpoint: "ip",
            proto_max_bulk_len: 512 << 20,
            client_query_buffer_limit: 1 << 30,
            output_limits: OutputLimits::default(),
            requirepass: String::new(),
            requirepass_wins: false,
            users: Vec::new(),
            aclfile: None,
            grants_channels: false,
            acllog_max_len: 128,
            tls: Tls::default(),
            http_port: None,
            http_tls: false,
            http_hosts: Vec::new(),
            renames: Vec::new(),
            disable_thp: false,
            loglevel: LogLevel::Notice,
            logfile: None,
            daemonize: false,
            pidfile: None,
            supervised: Supervised::No,
            databases: MIN_DATABASES,
            ignored: BTreeMap::new(),
            launch: None,
            on_change: |_| {},
            allocator: Allocator { name: "unknown", release: |_| {} },
        }
    }

    /// A server for tests: on a free loopback port, with nothing on disk. To keep its data, set
    /// `dir`, and `appendonly` to `yes`.
    pub fn ephemeral() -> Self {
        Self { port: 0, dir: None, appendonly: false, ..Self::standard() }
    }

    /// Where relative paths start.
    pub(crate) fn folder(&self) -> &Path {
        self.dir.as_deref().unwrap_or(Path::new("."))
    }

    /// Whether clients can connect over TCP without TLS.
    pub(crate) fn has_plain_port(&self) -> bool {
        self.port != 0 || (self.unixsocket.is_none() && self.tls.port.is_none_or(|port| port == 0))
    }

    /// The one that tells this server from others on its machine.
    pub(crate) fn main_port(&self) -> u16 {
        self.tls.port.filter(|_| self.port == 0).unwrap_or(self.port)
    }

    pub(crate) fn uses_tls(&self) -> bool {
        self.tls.port.is_some()
            || self.tls.replication
            || (self.http_tls && self.http_port.is_some())
    }

    /// What CONFIG GET gives for a setting that exists.
    pub(crate) fn text_of(&self, name: &str) -> String {
        Setting::find(name).expect("it exists").text(self)
    }

    pub(crate) fn reported_version(&self) -> &str {
        if self.redis_version.is_empty() { REDIS_VERSION } else { &self.redis_version }
    }

    pub(crate) fn mode(&self) -> &'static str {
        if self.cluster_enabled { "cluster" } else { "standalone" }
    }

    #[inline]
    pub(crate) fn wear(&self) -> Wear {
        match self.maxmemory_policy.map(|policy| policy.order) {
            Some(Order::LeastRecentlyModified) => Wear::Modification,
            Some(Order::LeastFrequentlyUsed) => Wear::Frequency {
                log_factor: self.lfu_log_factor,
                decay_minutes: self.lfu_decay_minutes,
            },
            _ => Wear::Recency,
        }
    }

    pub(crate) fn profile(&self) -> Profile {
        self.launch.as_ref().map_or_else(Profile::default, |launch| launch.profile)
    }

    /// Whether a line or a flag has set it.
    pub(crate) fn was_given(&self, name: &str) -> bool {
        self.launch.as_ref().is_none_or(|launch| launch.names.contains(name))
    }

    /// Whether it is certain that Redis's files are to be chosen as Redis would choose them.
    pub(crate) fn follows_redis(&self) -> bool {
        let profile = self.profile();
        profile.name != Name::Zsetd || (profile.is_in_container && self.was_given("appendonly"))
    }

    /// Whether Redis, started in the same way, would load its log rather than its dump.
    pub(crate) fn redis_would_log(&self) -> bool {
        self.appendonly && (self.was_given("appendonly") || !self.profile().stands_in())
    }

    /// Changes one setting, as the flag `--name value` would.
    pub fn with(mut self, name: &str, value: &str) -> Result<Self, ConfigError> {
        let setting = Setting::find(name).ok_or_else(|| Cause::unknown(name).at(name))?;
        setting.set(&mut self, &[value.to_owned()]).map_err(|cause| cause.at(name))?;
        Ok(self)
    }
}

/// Leaves out the passwords.
impl fmt::Debug for Config {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let shown = Setting::ours().filter(|(setting, _)| !setting.is(Traits::SECRET));
        let entries = shown.map(|(setting, _)| (setting.name(), setting.text(self)));
        formatter.debug_map().entries(entries).finish()
    }
}
