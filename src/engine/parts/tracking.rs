//! Client-side caching: who may have a copy of which key, and telling them when it changes. As in
//! Redis, a key's database doesn't count.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::mem;

use super::Announcement;
use super::by_client::ByClient;
use super::channels::{Channels, Name};
use super::clients::{ClientId, Clients};
use super::users::Users;
use crate::command::Arg;
use crate::config::Config;
use crate::keyspace::Change;
use crate::resp::{Protocol, Reply};

bitflags::bitflags! {
    /// In the order and, in lower case, the spelling of CLIENT TRACKINGINFO.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct Modes: u8 {
        const BCAST = 1;
        const OPTIN = 1 << 1;
        const OPTOUT = 1 << 2;
        const NOLOOP = 1 << 3;
    }
}

/// A client's id may pass to another, and its serial never does.
pub type Identity = (ClientId, u64);

#[derive(Default)]
pub struct Tracker {
    pub modes: Modes,
    pub redirect: Option<Identity>,
    pub has_lost_redirect: bool,
    pub prefixes: BTreeSet<Name>,
    /// For how many more commands CLIENT CACHING holds, itself included.
    pub exceptions: u8,
}

/// A prefix's listeners, and its changed keys with the one client that changed each, if so.
#[derive(Default)]
struct Broadcast {
    listeners: BTreeSet<ClientId>,
    changed: BTreeMap<Name, Option<ClientId>>,
}

#[derive(Default)]
pub struct Tracking {
    trackers: ByClient<Tracker>,
    /// Those who have stopped tracking are left in, and passed over.
    readers: HashMap<Name, BTreeSet<Identity>>,
    /// How many they are in all.
    readings: usize,
    broadcasts: BTreeMap<Name, Broadcast>,
    has_broadcast: bool,
}

/// The parts that a message passes through.
pub struct Post<'a> {
    pub clients: &'a mut Clients,
    pub channels: &'a Channels,
    pub config: &'a Config,
}

impl Tracking {
    #[inline]
    pub fn clients(&self) -> usize {
        self.trackers.len()
    }

    /// The keys, all their readers, and the prefixes.
    pub fn sizes(&self) -> [usize; 3] {
        [self.readers.len(), self.readings, self.broadcasts.len()]
    }

    #[inline]
    pub fn of(&self, id: ClientId) -> Option<&Tracker> {
        self.trackers.get(id)
    }

    /// The serial of the client that is told in its place, 0 for itself, or -1 if it doesn't track.
    pub fn redirect_of(&self, id: ClientId) -> i64 {
        self.of(id).map_or(-1, |tracker| tracker.redirect.map_or(0, |(_, serial)| serial as i64))
    }

    pub fn start(
        &mut self,
        id: ClientId,
        modes: Modes,
        redirect: Option<Identity>,
        prefixes: &[Arg],
    ) {
        let tracker = self.trackers.get_or_insert_with(id, Tracker::default);
        (tracker.modes, tracker.redirect, tracker.has_lost_redirect) = (modes, redirect, false);
        for &prefix in prefixes {
            tracker.prefixes.insert(prefix.into());
            self.broadcasts.entry(prefix.into()).or_default().listeners.insert(id);
        }
    }

    pub fn stop(&mut self, id: ClientId) {
        for prefix in self.trackers.remove(id).into_iter().flat_map(|tracker| tracker.prefixes) {
            let broadcast = self.broadcasts.get_mut(&prefix).expect("it has this listener");
            if broadcast.listeners.remove(&id) && broadcast.listeners.is_empty() {
                self.broadcasts.remove(&prefix);
            }
        }
        if self.clients() == 0 && !self.readers.is_empty() {
            (self.readers, self.readings) = Default::default();
        }
    }

    /// Turns the client's OPTIN or OPTOUT around for its next command, transaction or script.
    pub fn make_exception(&mut self, id: ClientId) {
        self.trackers.get_mut(id).into_iter().for_each(|tracker| tracker.exceptions = 2);
    }

    pub fn end_command(&mut self, id: ClientId) {
        self.trackers
            .get_mut(id)
            .into_iter()
            .for_each(|it| it.exceptions = it.exceptions.saturating_sub(1));
    }

    pub fn remember<'k>(
        &mut self,
        id: ClientId,
        keys: impl Iterator<Item = Arg<'k>>,
        post: &mut Post,
    ) {
        let Some(Tracker { modes, exceptions, .. }) = self.of(id) else { return };
        if modes
            .intersects(Modes::BCAST | if *exceptions > 0 { Modes::OPTOUT } else { Modes::OPTIN })
        {
            return;
        }
        for key in keys {
            let readers = self.readers.entry(key.into()).or_default();
            // An earlier client with the same id has gone.
            let (former_len, serial) = (readers.len(), post.clients[id].serial);
            readers.extract_if((id, 0)..(id, serial), |_| true).for_each(drop);
            readers.insert((id, serial));
            self.readings = self.readings + readers.len() - former_len;
        }
        self.keep_to_limit(post);
    }

    pub fn keep_to_limit(&mut self, post: &mut Post) {
        let limit = post.config.tracking_max_keys;
        if (1..self.readers.len()).contains(&limit) {
            // Many go at once, since finding the first one takes longer each time.
            let excess = (self.readers.len() - limit + limit / 64).min(20_000);
            let keys: Vec<_> = self.readers.keys().take(excess).cloned().collect();
            keys.iter().for_each(|key| self.tell_readers(key, None, post));
        }
    }

    pub fn hear(&mut self, news: Announcement, post: &mut Post) {
        if news.changes.iter().any(Change::is_sweeping) {
            return self.forget_all(post);
        }
        for change in news.changes {
            if let (Change::Read(key), Some(reader)) = (change, news.author) {
                self.remember(reader, [&key[..]].into_iter(), post);
            }
            let Some((_, key)) = change.key() else { continue };
            let author = news.author.filter(|_| matches!(change, Change::Key { .. }));
            self.tell_readers(key, author, post);
            for (_, broadcast) in self.broadcasts.iter_mut().filter(|it| key.starts_with(it.0)) {
                let known = broadcast.changed.entry(key.into()).or_insert(author);
                *known = author.filter(|_| *known == author);
                self.has_broadcast = true;
            }
        }
    }

    fn forget_all(&mut self, post: &mut Post) {
        (self.readers, self.readings) = Default::default();
        for id in post.clients.ids(|id, _| self.of(id).is_some()) {
            self.send(id, None, post);
        }
    }

    fn tell_readers(&mut self, key: Arg, author: Option<ClientId>, post: &mut Post) {
        for (id, serial) in self.readers.remove(key).into_iter().flatten() {
            self.readings -= 1;
            let is_there = post.clients.get(id).is_some_and(|client| client.serial == serial);
            let modes = self.of(id).filter(|_| is_there).map(|tracker| tracker.modes);
            let silent =
                if author == Some(id) { Modes::BCAST | Modes::NOLOOP } else { Modes::BCAST };
            if modes.is_some_and(|modes| !modes.intersects(silent)) {
                self.send(id, Some(&[key]), post);
            }
        }
    }

    #[inline]
    pub fn has_broadcast(&self) -> bool {
        self.has_broadcast
    }

    /// Sends each prefix's changed keys in one message.
    pub fn broadcast(&mut self, users: &Users, post: &mut Post) {
        self.has_broadcast = false;
        let due = self.broadcasts.values_mut().filter(|it| !it.changed.is_empty());
        let due: Vec<_> =
            due.map(|it| (it.listeners.clone(), mem::take(&mut it.changed))).collect();
        for (listeners, changed) in due {
            for id in listeners {
                let hears_itself = self.of(id).is_some_and(|it| !it.modes.contains(Modes::NOLOOP));
                let keys =
                    changed.iter().filter(|&(_, &author)| hears_itself || author != Some(id));
                let account = users.account_of(post.clients[id].login);
                let is_seen = |key: &Arg| account.is_some_and(|account| account.sees(key));
                let keys: Vec<Arg> = keys.map(|(key, _)| &key[..]).filter(is_seen).collect();
                if !keys.is_empty() {
                    self.send(id, Some(&keys), post);
                }
            }
        }
    }

    /// No keys stand for all.
    fn send(
        &mut self,
        id: ClientId,
        keys: Option<&[Arg]>,
        Post { clients, channels, config }: &mut Post,
    ) {
        let Some(tracker) = self.trackers.get_mut(id) else { return };
        let (target, serial) = tracker.redirect.unwrap_or((id, clients[id].serial));
        let is_there = clients.get(target).is_some_and(|client| client.serial == serial);
        tracker.has_lost_redirect |= !is_there;
        let receiver = if is_there { target } else { id };
        let mut message = Reply::speaking(clients[receiver].protocol());
        match (message.protocol, is_there) {
            (Protocol::Resp3, false) => {
                message.push(2);
                message.bulk("tracking-redir-broken");
                message.integer(serial as i64);
                return clients.deliver(receiver, &message.take(), config);
            }
            (Protocol::Resp3, true) => {
                message.push(2);
                message.bulk("invalidate");
            }
            (Protocol::Resp2, true)
                if tracker.redirect.is_some() && channels.has_subscriber(target) =>
            {
                message.push(3);
                message.bulk("message");
                message.bulk("__redis__:invalidate");
            }
            (Protocol::Resp2, _) => return,
        }
        message.optional(keys, |message, keys| {
            message.array(keys.len());
            keys.iter().for_each(|key| message.bulk(key));
        });
        clients.deliver(receiver, &message.take(), config);
    }
}
