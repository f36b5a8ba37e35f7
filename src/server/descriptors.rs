//! Keeping clients from using up the file descriptors that storage needs.

use nix::sys::resource::{Resource, getrlimit, setrlimit};
use tracing::info;

use super::accept::MAX_HTTP_CONNECTIONS;
use crate::Config;

/// For the next log, a dump, their copies, the link to a primary and the server's own log.
const RESERVE: u64 = 12;
/// For those, and for the ones that are always open.
const OWN: u64 = RESERVE + 32;

/// The system hands out the lowest free number, so the highest ones stay free if no client keeps
/// one of them.
pub fn is_reserved(descriptor: i32) -> bool {
    getrlimit(Resource::RLIMIT_NOFILE).is_ok_and(|(limit, _)| descriptor as u64 + RESERVE >= limit)
}

/// Raises the limit on open files as far as the settings need and the system allows.
pub fn allow(config: &Config) {
    let clients = config.maxclients;
    let wanted = (clients + config.http_port.map_or(0, |_| MAX_HTTP_CONNECTIONS)) as u64 + OWN;
    if let Ok((soft, hard)) = getrlimit(Resource::RLIMIT_NOFILE)
        && soft < wanted
        && (setrlimit(Resource::RLIMIT_NOFILE, wanted.min(hard), hard).is_err() || hard < wanted)
    {
        info!("the system allows {hard} open files, which is too few for maxclients {clients}");
    }
}
