//! The server's settings.

mod error;
mod foreign;
mod kind;
mod load;
mod manual;
mod rewrite;
mod setting;
mod settings;
mod syntax;

use std::collections::BTreeMap;
use std::fmt;
use std::net::{IpAddr, Ipv4Addr};
use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use error::Cause;
pub use error::ConfigError;
use load::Launch;
pub(crate) use load::{Flag, Loader};
pub(crate) use manual::flag_list;
pub use manual::setting_list;
pub(crate) use setting::{Setting, Traits};
pub(crate) use settings::{LogLevel, Supervised};

use crate::keyspace::DATABASES;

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
    /// Milliseconds, or 0 for never.
    pub(crate) busy_reply_threshold: u32,
    pub(crate) script_memory_limit: usize,
    /// The file that the settings were read from.
    pub(crate) file: Option<PathBuf>,
    pub(crate) dir: PathBuf,
    /// Empty for none.
    pub(crate) requirepass: String,
    pub(crate) loglevel: LogLevel,
    pub(crate) logfile: Option<PathBuf>,
    pub(crate) daemonize: bool,
    pub(crate) pidfile: Option<PathBuf>,
    pub(crate) supervised: Supervised,
    databases: usize,
    /// The values given for settings that have no effect.
    ignored: BTreeMap<&'static str, String>,
    launch: Option<Arc<Launch>>,
    /// Called after CONFIG SET, for the settings that act outside the engine.
    pub(crate) on_change: fn(&Self),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BindAddress {
    pub ip: IpAddr,
    /// Skipped if the machine doesn't have it.
    pub optional: bool,
}

impl Config {
    /// What the program starts with when it gets no flags.
    pub(crate) fn standard() -> Self {
        Self {
            port: 6379,
            bind: vec![BindAddress { ip: Ipv4Addr::LOCALHOST.into(), optional: false }],
            unixsocket: None,
            unixsocketperm: 0,
            timeout: 0,
            tcp_keepalive: 300,
            maxclients: 10_000,
            slowlog_log_slower_than: 10_000,
            slowlog_max_len: 128,
            busy_reply_threshold: 5_000,
            script_memory_limit: 256 << 20,
            file: None,
            dir: ".".into(),
            requirepass: String::new(),
            loglevel: LogLevel::Notice,
            logfile: None,
            daemonize: false,
            pidfile: None,
            supervised: Supervised::No,
            databases: DATABASES,
            ignored: BTreeMap::new(),
            launch: None,
            on_change: |_| {},
        }
    }

    /// A server for tests: on a free loopback port, with nothing on disk.
    pub fn ephemeral() -> Self {
        Self { port: 0, ..Self::standard() }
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
