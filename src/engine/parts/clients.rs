//! The connections, and the bounds on what they may hold.

use std::fmt::Display;
use std::mem;
use std::ops::{Index, IndexMut};
use std::rc::Rc;

use slab::Slab;
use tracing::warn;

use super::claims::Claims;
use super::history::Offset;
use super::transaction::Transaction;
use super::users::{UserId, Users};
use crate::config::{Config, OutputLimit};
use crate::engine::{Error, Link, Peer};
use crate::keyspace::Millis;
use crate::resp::{Protocol, Reply, Scanner};

const INPUT_LIMIT_BEFORE_AUTH: usize = 1 << 20;

/// Names a client until it disconnects. After that it may name another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClientId(pub(super) usize);

impl ClientId {
    #[inline]
    pub(super) fn index(self) -> usize {
        self.0
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Life {
    #[default]
    Open,
    /// Takes no more commands, and is closed once its replies are out.
    Closing,
    /// Is closed at once.
    Dropped,
}

/// Which replies CLIENT REPLY has switched off.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Mute {
    #[default]
    None,
    All,
    Next,
    /// That to the command under way, or to the latest.
    This,
}

/// How many bytes a connection holds.
#[derive(Clone, Copy, Default)]
pub struct Buffers {
    pub input: usize,
    pub output: usize,
}

#[derive(Default)]
pub struct Client {
    /// What CLIENT ID reports. It is never reused.
    pub serial: u64,
    pub peer: Peer,
    link: Option<Rc<dyn Link>>,
    life: Life,
    pub scanner: Scanner,
    pub reply: Reply,
    /// Its own reply, while `reply` takes the answer to a command of its script.
    pub set_aside: Option<Reply>,
    /// Messages that it didn't ask for. They join its replies only between two commands.
    mail: Vec<u8>,
    pub claims: Claims,
    /// Whether CLIENT PAUSE holds up its next command.
    pub is_held: bool,
    pub buffers: Buffers,
    pub database: usize,
    pub login: Option<UserId>,
    pub transaction: Option<Box<Transaction>>,
    /// Where its latest write ends in the replicas' stream.
    pub written: Offset,
    pub name: Box<str>,
    pub library_name: Box<str>,
    pub library_version: Box<str>,
    pub connected_at: Millis,
    pub active_at: Millis,
    pub last_command: Option<&'static str>,
    pub mute: Mute,
    pub spares_keys: bool,
    pub resists_eviction: bool,
    pub totals: Totals,
    /// Since when it has been over its soft limit on output.
    lags_since: Option<Millis>,
}

#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub commands: u64,
    pub input_bytes: u64,
    pub output_bytes: u64,
}

impl Client {
    #[inline]
    pub fn life(&self) -> Life {
        self.life
    }

    pub fn wake(&self) {
        self.link.iter().for_each(|link| link.wake());
    }

    pub fn has_hung_up(&self) -> bool {
        self.link.as_ref().is_some_and(|link| link.has_hung_up())
    }

    pub fn protocol(&self) -> Protocol {
        self.set_aside.as_ref().unwrap_or(&self.reply).protocol
    }

    pub fn close(&mut self) {
        if self.life == Life::Open {
            self.life = Life::Closing;
        }
    }

    /// Makes an error its last reply.
    pub fn close_with(&mut self, error: &impl Display) {
        self.reply.error(error);
        self.close();
    }

    #[inline]
    pub fn collect_mail(&mut self) {
        if !self.mail.is_empty() {
            self.reply.raw(&mem::take(&mut self.mail));
        }
    }

    /// Takes back the reply from `start` on, if the client doesn't want it.
    pub fn hush(&mut self, start: usize) {
        if matches!(self.mute, Mute::All | Mute::This) {
            self.claims.forget_from(start);
            self.reply.truncate(start);
        }
    }

    pub fn unsent_bytes(&self) -> usize {
        self.buffers.output + self.reply.len() + self.mail.len()
    }

    pub fn queued_bytes(&self) -> usize {
        self.transaction.as_ref().map_or(0, |transaction| transaction.bytes())
    }

    pub fn held_bytes(&self) -> usize {
        size_of::<Self>() + self.buffers.input + self.queued_bytes() + self.unsent_bytes()
    }
}

#[derive(Clone, Copy, Default)]
pub struct Traffic {
    pub connections: u64,
    pub rejected_connections: u64,
    pub input_bytes: u64,
    pub output_bytes: u64,
    /// Turns that took input, and those that gave output.
    pub reads: u64,
    pub writes: u64,
    /// The stream that came from a primary, and that went to replicas.
    pub followed_bytes: u64,
    pub fed_bytes: u64,
    pub input_limit_drops: u64,
    pub output_limit_drops: u64,
}

#[derive(Default)]
pub struct Clients {
    all: Slab<Client>,
    last_serial: u64,
    /// They are to take part in nothing more, and the other parts have yet to forget them.
    departed: Vec<ClientId>,
    pub traffic: Traffic,
}

impl Clients {
    pub fn add(&mut self, peer: Peer, link: Rc<dyn Link>, now: Millis) -> ClientId {
        self.last_serial += 1;
        ClientId(self.all.insert(Client {
            serial: self.last_serial,
            peer,
            link: Some(link),
            connected_at: now,
            active_at: now,
            ..Client::default()
        }))
    }

    /// Adds a client, which may be refused with an error as its only reply.
    pub fn accept(
        &mut self,
        peer: Peer,
        link: Rc<dyn Link>,
        users: &Users,
        config: &Config,
        now: Millis,
    ) -> ClientId {
        // Dropped clients count until their connections have gone.
        let refusal = match self.all.len() < config.maxclients {
            true => (users.are_protected(config) && peer.is_remote).then_some(Error::ProtectedMode),
            false => Some(Error::TooManyClients),
        };
        self.traffic.rejected_connections += u64::from(refusal.is_some());
        self.traffic.connections += u64::from(refusal.is_none());
        let id = self.add(peer, link, now);
        self[id].login = users.guest();
        refusal.inspect(|error| self[id].close_with(error));
        id
    }

    /// The other parts must have forgotten it.
    pub fn remove(&mut self, id: ClientId) {
        self.departed.retain(|&other| other != id);
        self.all.remove(id.0);
    }

    /// Unless it has been dropped, or has disconnected.
    pub fn get(&self, id: ClientId) -> Option<&Client> {
        self.all.get(id.0).filter(|client| client.life != Life::Dropped)
    }

    pub fn iter(&self) -> impl Iterator<Item = (ClientId, &Client)> {
        let live = self.all.iter().filter(|(_, client)| client.life != Life::Dropped);
        live.map(|(id, client)| (ClientId(id), client))
    }

    pub fn ids(&self, test: impl Fn(ClientId, &Client) -> bool) -> Vec<ClientId> {
        self.iter().filter(|&(id, client)| test(id, client)).map(|(id, _)| id).collect()
    }

    pub fn wake_all(&self) {
        self.iter().for_each(|(_, client)| client.wake());
    }

    /// From here on the client takes part in nothing, and its connection should close.
    pub fn drop_client(&mut self, id: ClientId) {
        self[id].life = Life::Dropped;
        self[id].wake();
        self.departed.push(id);
    }

    pub fn drop_slow_reader(&mut self, id: ClientId) {
        warn!("dropped {}: over its client-output-buffer-limit", self[id].peer.address);
        self.traffic.output_limit_drops += 1;
        self.drop_client(id);
    }

    /// Drops a client whose unsent bytes have been over the soft limit for too long.
    pub fn apply_soft_limit(
        &mut self,
        id: ClientId,
        unsent: usize,
        limit: OutputLimit,
        now: Millis,
    ) {
        let since = &mut self[id].lags_since;
        *since = (1..=unsent).contains(&limit.soft).then(|| since.unwrap_or(now));
        if since.is_some_and(|since| (now - since) / 1000 > limit.soft_seconds.into()) {
            self.drop_slow_reader(id);
        }
    }

    #[inline]
    pub fn count_input(&mut self, id: ClientId, bytes: usize) {
        self[id].totals.input_bytes += bytes as u64;
        self.traffic.input_bytes += bytes as u64;
        self.traffic.reads += u64::from(bytes > 0);
    }

    #[inline]
    pub fn count_output(&mut self, id: ClientId, bytes: usize) {
        self[id].totals.output_bytes += bytes as u64;
        self.traffic.output_bytes += bytes as u64;
        self.traffic.writes += u64::from(bytes > 0);
    }

    #[inline]
    pub fn next_departed(&mut self) -> Option<ClientId> {
        self.departed.pop()
    }

    /// Sends a message that the client didn't ask for, and drops a client that is too far behind.
    pub fn deliver(&mut self, id: ClientId, message: &[u8], config: &Config) {
        let client = &mut self[id];
        if client.life == Life::Dropped {
            return;
        }
        if (1..client.unsent_bytes() + message.len())
            .contains(&config.output_limits.subscriber.hard)
        {
            return self.drop_slow_reader(id);
        }
        client.mail.extend_from_slice(message);
        client.wake();
    }

    /// Records what the connection holds, and ends it if that is too much. A replica's output has
    /// a limit of its own.
    #[inline]
    pub fn check_in(
        &mut self,
        id: ClientId,
        buffers: Buffers,
        is_replica: bool,
        users: &Users,
        config: &Config,
        now: Millis,
    ) {
        let client = &mut self[id];
        if buffers.output < client.buffers.output || buffers.input > client.buffers.input {
            client.active_at = now;
        }
        client.buffers = buffers;
        if client.life != Life::Open {
            return;
        }
        let limit = match client.login.is_some() || users.guest().is_some() {
            true => config.client_query_buffer_limit,
            false => INPUT_LIMIT_BEFORE_AUTH,
        };
        if buffers.input + client.queued_bytes() > limit {
            warn!("closing {}: over {limit} bytes of pending input", client.peer.address);
            client.close_with(&Error::TooMuchInput(limit));
            client.transaction = None;
            client.wake();
            self.traffic.input_limit_drops += 1;
            self.departed.push(id);
        } else if (1..buffers.output).contains(&config.output_limits.normal.hard) && !is_replica {
            self.drop_slow_reader(id);
        }
    }
}

impl Index<ClientId> for Clients {
    type Output = Client;

    #[inline]
    fn index(&self, id: ClientId) -> &Client {
        &self.all[id.0]
    }
}

impl IndexMut<ClientId> for Clients {
    #[inline]
    fn index_mut(&mut self, id: ClientId) -> &mut Client {
        &mut self.all[id.0]
    }
}
