//! What the engine knows of one connection.

use std::ops::{Index, IndexMut};
use std::rc::Rc;

use slab::Slab;

use super::blocking::Waiting;
use super::control::{Subscriptions, Transaction, Watched};
use super::replication::{Replica, Stage};
use super::{Link, Mark, Peer};
use crate::keyspace::Millis;
use crate::resp::{Protocol, Reply, Scanner};

/// Names a client until it disconnects. After that it may name another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClientId(usize);

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Life {
    #[default]
    Open,
    /// Takes no more commands, and is closed once its replies are out.
    Closing,
    /// Is closed at once.
    Dropped,
}

/// How many bytes a connection holds.
#[derive(Clone, Copy, Default)]
pub struct Buffers {
    pub input: usize,
    pub output: usize,
}

#[derive(Default)]
pub(super) struct Client {
    /// What CLIENT ID reports. It is never reused.
    pub serial: u64,
    pub peer: Peer,
    pub link: Option<Rc<dyn Link>>,
    pub life: Life,
    pub scanner: Scanner,
    pub reply: Reply,
    /// Its own reply, while `reply` takes the answer to a command of its script.
    pub set_aside: Option<Reply>,
    /// Messages for it that its own command caused, which must not land inside that one's reply.
    pub postponed: Vec<u8>,
    pub buffers: Buffers,
    pub database: usize,
    pub authenticated: bool,
    pub transaction: Option<Box<Transaction>>,
    pub watched: Watched,
    pub waiting: Option<Box<Waiting>>,
    pub subscriptions: Subscriptions,
    pub is_monitor: bool,
    pub is_primary: bool,
    pub replica: Option<Box<Replica>>,
    /// Where its latest write ends in the journal, and whether it has had no receipt for that.
    pub written: Mark,
    pub has_written: bool,
    pub name: Box<str>,
    pub library_name: Box<str>,
    pub library_version: Box<str>,
    pub connected_at: Millis,
    pub active_at: Millis,
    pub last_command: Option<&'static str>,
}

impl Client {
    pub fn wake(&self) {
        self.link.iter().for_each(|link| link.wake());
    }

    /// Whether it has asked for the stream.
    #[inline]
    pub fn is_replica(&self) -> bool {
        self.replica.as_ref().is_some_and(|replica| replica.stage != Stage::Introduced)
    }

    pub fn protocol(&self) -> Protocol {
        self.set_aside.as_ref().unwrap_or(&self.reply).protocol
    }

    /// RESP2 can't tell messages from replies, so a subscriber may do little else.
    #[inline]
    pub fn only_listens(&self) -> bool {
        self.subscriptions.count() > 0 && self.protocol() == Protocol::Resp2
    }

    pub fn unsent_bytes(&self) -> usize {
        self.buffers.output + self.reply.len() + self.postponed.len()
    }

    pub fn queued_bytes(&self) -> usize {
        self.transaction.as_ref().map_or(0, |transaction| transaction.bytes())
    }

    pub fn held_bytes(&self) -> usize {
        size_of::<Self>() + self.buffers.input + self.queued_bytes() + self.unsent_bytes()
    }
}

#[derive(Default)]
pub(super) struct Clients(Slab<Client>);

impl Clients {
    pub fn insert(&mut self, client: Client) -> ClientId {
        ClientId(self.0.insert(client))
    }

    pub fn remove(&mut self, id: ClientId) {
        self.0.remove(id.0);
    }

    /// Dropped clients count until their connections have gone.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (ClientId, &Client)> {
        let live = self.0.iter().filter(|(_, client)| client.life != Life::Dropped);
        live.map(|(id, client)| (ClientId(id), client))
    }
}

impl Index<ClientId> for Clients {
    type Output = Client;

    #[inline]
    fn index(&self, id: ClientId) -> &Client {
        &self.0[id.0]
    }
}

impl IndexMut<ClientId> for Clients {
    #[inline]
    fn index_mut(&mut self, id: ClientId) -> &mut Client {
        &mut self.0[id.0]
    }
}
