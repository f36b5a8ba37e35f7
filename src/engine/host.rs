//! All that the engine needs of the world outside it.

use std::time::Duration;

use crate::Config;

pub trait Host {
    /// Microseconds since the Unix epoch.
    fn unix_micros(&self) -> i64;
    /// Nanoseconds on a clock that never jumps. It is read once for every command.
    fn stopwatch(&self) -> u64;
    fn usage(&self) -> Usage;
    /// Asks the server to look soon at the settings, at the jobs to be done, and whether to stop.
    fn attend(&self);
    /// Reads the files that the settings of TLS name. If that fails, the former ones stay in use.
    fn renew_certificates(&self, config: &Config) -> Result<(), String>;
}

/// What the whole process has used.
#[derive(Default)]
pub struct Usage {
    pub resident_bytes: usize,
    /// All that the machine has.
    pub system_bytes: usize,
    pub process: CpuTimes,
    /// The engine's own, where the system tells.
    pub thread: Option<CpuTimes>,
}

#[derive(Clone, Copy, Default)]
pub struct CpuTimes {
    pub user: Duration,
    pub system: Duration,
}

/// The way back to a client's connection.
pub trait Link {
    /// Asks for a turn, because something has happened to the client while it sent nothing.
    fn wake(&self);
    /// Whether the other side has closed, even if the connection has not noticed yet.
    fn has_hung_up(&self) -> bool;
}

/// Where a connection comes from.
#[derive(Clone, Default)]
pub struct Peer {
    pub address: Box<str>,
    pub local_address: Box<str>,
    pub descriptor: i32,
    pub is_unix: bool,
    /// Neither on loopback nor on a Unix socket.
    pub is_remote: bool,
    pub is_tls: bool,
    /// If it has shown a valid certificate: the names in it that may stand for a user.
    pub certified_names: Option<Box<[String]>>,
}
