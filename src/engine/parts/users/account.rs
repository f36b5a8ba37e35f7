//! A user with its rules made ready for judging requests.

use super::commands::CommandSet;
use crate::acl::{Access, Selector, User};
use crate::command::{Arg, Call, Flags, Reach, Registry};
use crate::quote::quoted;

/// Of the denials of several selectors, the later reason is the one that is told.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    Command,
    Key,
    Channel,
    Password,
    Certificate,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Denial {
    pub reason: Reason,
    /// The name of the command, key or channel.
    pub object: Box<str>,
}

impl Denial {
    pub fn new(reason: Reason, object: impl AsRef<[u8]>) -> Self {
        Self { reason, object: quoted(object.as_ref()) }
    }

    /// In Redis's words. It keeps the name of a key from the user who was refused it.
    pub fn explain(&self, user: &str, names_object: bool) -> String {
        let Self { reason, object } = self;
        let kind = if *reason == Reason::Key { "key" } else { "channel" };
        match reason {
            Reason::Command => {
                format!("User {user} has no permissions to run the '{object}' command")
            }
            _ if names_object => {
                format!("User {user} has no permissions to access the '{object}' {kind}")
            }
            _ => format!("No permissions to access a {kind}"),
        }
    }
}

/// What a selector refuses: why, the place among the keys or channels, and the name.
type Refusal<'a> = (Reason, usize, Arg<'a>);

pub struct Account {
    pub name: Box<str>,
    pub user: User,
    /// One for each selector.
    commands: Vec<CommandSet>,
    is_unrestricted: bool,
}

impl Account {
    pub(super) fn new<H>(name: Box<str>, user: User, registry: &Registry<H>) -> Self {
        let commands = user.selectors().iter().map(|it| CommandSet::new(it, registry)).collect();
        let is_unrestricted = user.selectors().iter().any(Selector::is_unrestricted);
        Self { name, user, commands, is_unrestricted }
    }

    #[inline]
    pub fn is_unrestricted(&self) -> bool {
        self.is_unrestricted
    }

    fn verdicts<'a, H>(
        &self,
        call: Call<'a, H>,
    ) -> impl Iterator<Item = (&Selector, Option<Refusal<'a>>)> {
        let selectors = self.user.selectors().iter().zip(&self.commands);
        selectors.map(move |(selector, commands)| (selector, refusal(selector, commands, call)))
    }

    /// By the request's words. What else its command comes to use is a matter of its [`Reach`].
    pub fn judge<H>(&self, call: Call<H>) -> Result<(), Denial> {
        let mut furthest = None;
        for (_, refusal) in self.verdicts(call) {
            let Some(refusal) = refusal else { return Ok(()) };
            furthest = furthest.max(Some(refusal));
        }
        let (reason, _, object) = furthest.expect("a user has a selector");
        Err(Denial::new(reason, object))
    }

    pub fn reach<H>(&self, call: Call<H>) -> Reach<'_> {
        let admitting = self.verdicts(call).filter(|(_, refusal)| refusal.is_none());
        Reach::within(admitting.map(|(selector, _)| selector).collect(), self.user.selectors())
    }

    /// Whether it may learn that this key exists.
    pub fn sees(&self, key: Arg) -> bool {
        self.user.selectors().iter().any(|selector| selector.permits_key(key, Access::empty()))
    }

    pub fn may_listen(&self, name: Arg, is_pattern: bool) -> bool {
        self.user.selectors().iter().any(|selector| selector.permits_channel(name, is_pattern))
    }
}

fn refusal<'a, H>(
    selector: &Selector,
    commands: &CommandSet,
    call: Call<'a, H>,
) -> Option<Refusal<'a>> {
    if !commands.permits(call) && !call.has(Flags::NO_AUTH) {
        return Some((Reason::Command, 0, call.entry.spec.name.as_bytes()));
    }
    if call.has(Flags::GOVERNS) {
        // A definition governs its keys' periods too.
        let (pattern, covers) = (call.words[2], |glob: &[u8]| selector.covers(glob, Access::WRITE));
        if !covers(pattern) || !covers(&[pattern, b"@*"].concat()) {
            return Some((Reason::Key, 0, pattern));
        }
    }
    if !selector.has_all_keys() {
        for (at, (key, usage)) in call.keys().into_iter().flatten().enumerate() {
            let access = usage.in_request(call.words).access();
            if access.is_some_and(|access| !selector.permits_key(key, access)) {
                return Some((Reason::Key, at, key));
            }
        }
    }
    let (channels, are_patterns) = call.entry.spec.keys.channels?.among(call.words);
    let at = channels.iter().position(|name| !selector.permits_channel(name, are_patterns))?;
    Some((Reason::Channel, at, channels[at]))
}
