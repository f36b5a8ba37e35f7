//! Holding a command against its user's rules, and keeping the books on those that are denied.

use super::situation::Sender;
use crate::admission::Origin;
use crate::command::{self, Reach};
use crate::engine::parts::Parts;
use crate::engine::parts::users::{Attempt, Denial, Place, Reason, UserId, Users};
use crate::engine::registry::Call;
use crate::engine::{ClientId, Error, Peer, Result, report};

/// It keeps no books. A client whose user has gone in the middle of a transaction may do nothing.
#[inline(never)]
pub fn judge(parts: &Parts, id: ClientId, call: Call) -> Result<(), Denial> {
    match parts.users.account_of(parts.clients[id].login) {
        Some(account) => account.judge(call),
        None => Err(Denial::new(Reason::Command, call.entry.spec.name)),
    }
}

#[inline]
pub fn require(parts: &mut Parts, sender: &Sender, call: Call, origin: Origin) -> Result {
    if !sender.is_restricted {
        return Ok(());
    }
    judge(parts, sender.id, call).map_err(|denial| {
        let reason = denial.reason;
        let error = deny(parts, sender.id, denial, origin);
        if origin == Origin::Transaction { Error::rules_changed(reason) } else { error }
    })
}

#[inline(never)]
pub fn reach_of<'a>(users: &'a Users, login: Option<UserId>, call: Call) -> Reach<'a> {
    match users.account_of(login) {
        Some(account) if account.is_unrestricted() => Reach::default(),
        Some(account) => account.reach(call),
        None => Reach::within(Vec::new(), &[]),
    }
}

/// Enters a command's own failure in the ACL log, if it belongs there. Returns what the client is told.
#[cold]
pub fn review(parts: &mut Parts, id: ClientId, error: Error, origin: Origin) -> Error {
    match error {
        Error::Command(command::Error::ForbiddenKey(key)) => {
            deny(parts, id, Denial::new(Reason::Key, key), origin)
        }
        Error::WrongPassword(ref user) => {
            let (denial, client) =
                (Denial::new(Reason::Password, "AUTH"), report::describe_client(parts, id));
            note(parts, Attempt { denial, place: place_of(origin), user: user.clone() }, client);
            error
        }
        _ => error,
    }
}

/// The first user that the peer's certificate names.
pub fn log_in_by_certificate(parts: &mut Parts, peer: &Peer) -> Option<UserId> {
    let names = peer.certified_names.as_deref().unwrap_or_default();
    let login = names.iter().find_map(|name| parts.users.enabled(name.as_bytes()));
    if let Some(name) = names.first().filter(|_| login.is_none()) {
        note_failed_login(parts, peer, Reason::Certificate, name.as_bytes());
    }
    login
}

/// For a login that no command asks for.
pub fn note_failed_login(parts: &mut Parts, peer: &Peer, reason: Reason, user: &[u8]) {
    let user = command::quoted(user);
    let denial = Denial::new(reason, if reason == Reason::Password { "AUTH" } else { &user });
    let client = format!("addr={} laddr={}", peer.address, peer.local_address);
    note(parts, Attempt { denial, place: Place::TopLevel, user }, client);
}

#[cold]
fn deny(parts: &mut Parts, id: ClientId, denial: Denial, origin: Origin) -> Error {
    let client = &parts.clients[id];
    let user: Box<str> = parts.users.name_of(client.login).into();
    let text = denial.explain(&user, false).into();
    let place = if client.transaction.is_some() { Place::Transaction } else { place_of(origin) };
    note(parts, Attempt { denial, place, user }, report::describe_client(parts, id));
    if origin == Origin::Script { Error::DeniedInScript(text) } else { Error::Denied(text) }
}

fn place_of(origin: Origin) -> Place {
    match origin {
        Origin::Transaction => Place::Transaction,
        Origin::Script => Place::Script,
        _ => Place::TopLevel,
    }
}

fn note(parts: &mut Parts, attempt: Attempt, client: String) {
    parts.stats.denials[attempt.denial.reason as usize] += 1;
    parts.access_log.add(attempt, client, parts.keyspace.now);
    parts.access_log.truncate(parts.config.acllog_max_len);
}
