//! What the engine knows of one connection.

use crate::resp::{Reply, Scanner};

/// Names a client until it disconnects. After that it may name another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ClientId(pub(super) usize);

#[derive(Default)]
pub(super) struct Client {
    /// What CLIENT ID reports. It is never reused.
    pub serial: u64,
    pub scanner: Scanner,
    pub reply: Reply,
    pub database: usize,
    pub authenticated: bool,
    /// Takes no more commands, and is to be closed once its replies are out.
    pub closing: bool,
    pub name: Box<str>,
    pub library_name: Box<str>,
    pub library_version: Box<str>,
}
