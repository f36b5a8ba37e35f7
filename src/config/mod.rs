//! The server's settings.

mod settings;

use std::fmt;
use std::net::{IpAddr, Ipv4Addr};
use std::path::PathBuf;

pub(crate) use settings::{LogLevel, SETTINGS};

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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BindAddress {
    pub ip: IpAddr,
    /// Skipped if the machine doesn't have it.
    pub optional: bool,
}

/// A setting that doesn't exist, or a value that it can't take.
#[derive(Debug, thiserror::Error)]
#[error("{name}: {cause}")]
pub struct ConfigError {
    name: String,
    cause: String,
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
        }
    }

    /// A server for tests: on a free loopback port, with nothing on disk.
    pub fn ephemeral() -> Self {
        Self { port: 0, ..Self::standard() }
    }

    /// Changes one setting, as the flag `--name value` would.
    pub fn with(mut self, name: &str, value: &str) -> Result<Self, ConfigError> {
        let error = |cause| ConfigError { name: name.to_owned(), cause };
        let setting = SETTINGS.iter().find(|setting| setting.name.eq_ignore_ascii_case(name));
        let setting = setting.ok_or_else(|| error("there is no such setting".to_owned()))?;
        (setting.set)(&mut self, value).map_err(error)?;
        Ok(self)
    }
}

/// Leaves out the password.
impl fmt::Debug for Config {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let shown = SETTINGS.iter().filter(|setting| setting.name != "requirepass");
        formatter
            .debug_map()
            .entries(shown.map(|setting| (setting.name, (setting.get)(self))))
            .finish()
    }
}
