//! One set of commands, keys and channels. A request must fit wholly into one of its user's.

use itertools::Itertools;

use super::keys::{Access, KeyPattern};
use super::{Flaw, Terms, word};
use crate::glob;

#[derive(Clone, PartialEq, Eq)]
pub struct CommandRule {
    pub allows: bool,
    /// In lower case: `@category`, `command`, or `command|word`.
    pub name: Box<str>,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Selector {
    /// `None` for all, here and in `channels`.
    keys: Option<Vec<KeyPattern>>,
    channels: Option<Vec<Box<str>>>,
    starts_from_all: bool,
    commands: Vec<CommandRule>,
}

impl Selector {
    pub(super) fn new(terms: Terms) -> Self {
        let channels = (!terms.grants_channels).then(Vec::new);
        Self { keys: Some(Vec::new()), channels, ..Self::default() }
    }

    pub(super) fn unrestricted() -> Self {
        Self { starts_from_all: true, ..Self::default() }
    }

    pub(super) fn apply(&mut self, rule: &[u8], terms: Terms) -> Result<(), Flaw> {
        let rule = word(rule).ok_or(Flaw::Syntax)?;
        let lower = rule.to_ascii_lowercase();
        match (&*lower, lower.chars().next()) {
            ("allkeys" | "~*", _) => self.keys = None,
            ("resetkeys", _) => self.keys = Some(Vec::new()),
            ("allchannels" | "&*", _) => self.channels = None,
            ("resetchannels", _) => self.channels = Some(Vec::new()),
            ("allcommands" | "+@all", _) => (self.starts_from_all, self.commands) = (true, vec![]),
            ("nocommands" | "-@all", _) => (self.starts_from_all, self.commands) = (false, vec![]),
            // Valkey writes it for every user.
            ("alldbs", _) => {}
            (_, Some('~' | '%')) => self.add_keys(rule)?,
            (_, Some('&')) => self.add_channels(&rule[1..])?,
            (_, Some(sign @ ('+' | '-'))) => {
                let rule = CommandRule { allows: sign == '+', name: lower[1..].into() };
                (terms.check_command)(&rule)?;
                let is_outdated = |old: &CommandRule| {
                    let rest = old.name.strip_prefix(&*rule.name);
                    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('|'))
                };
                self.commands.retain(|old| !is_outdated(old));
                self.commands.push(rule);
            }
            _ => return Err(Flaw::Syntax),
        }
        Ok(())
    }

    fn add_keys(&mut self, rule: &str) -> Result<(), Flaw> {
        let patterns = self.keys.as_mut().ok_or(Flaw::AfterAll("keys", "patterns"))?;
        let new = KeyPattern::parse(rule)?;
        match patterns.iter_mut().find(|old| old.glob == new.glob) {
            Some(old) => old.access |= new.access,
            None => patterns.push(new),
        }
        Ok(())
    }

    fn add_channels(&mut self, pattern: &str) -> Result<(), Flaw> {
        let patterns = self.channels.as_mut().ok_or(Flaw::AfterAll("channels", "channels"))?;
        glob::checked(pattern.as_bytes())?;
        if !patterns.iter().any(|old| **old == *pattern) {
            patterns.push(pattern.into());
        }
        Ok(())
    }

    /// Whether it starts from every command, and what it then adds and takes away, in order.
    pub fn commands(&self) -> (bool, &[CommandRule]) {
        (self.starts_from_all, &self.commands)
    }

    pub fn is_unrestricted(&self) -> bool {
        self.has_all_keys() && self.has_all_channels() && self.commands() == (true, &[])
    }

    pub fn has_all_keys(&self) -> bool {
        self.covers(b"*", Access::all())
    }

    pub fn has_all_channels(&self) -> bool {
        self.channels.is_none()
    }

    #[inline]
    pub fn permits_key(&self, key: &[u8], access: Access) -> bool {
        self.keys.as_ref().is_none_or(|all| all.iter().any(|it| it.permits(key, access)))
    }

    /// Whether it is sure to permit all the keys that a glob matches.
    pub fn covers(&self, glob: &[u8], access: Access) -> bool {
        self.keys.as_ref().is_none_or(|all| all.iter().any(|it| it.covers(glob, access)))
    }

    /// A subscriber's pattern must be one of ours, letter for letter.
    pub fn permits_channel(&self, name: &[u8], is_pattern: bool) -> bool {
        let fits = |own: &[u8]| if is_pattern { own == name } else { glob::matches(own, name) };
        self.channels.as_ref().is_none_or(|all| all.iter().any(|own| fits(own.as_bytes())))
    }

    pub fn key_rules(&self) -> String {
        match &self.keys {
            // No pattern may follow that one.
            Some(all) if !all.contains(&KeyPattern::everything()) => all.iter().join(" "),
            _ => "~*".into(),
        }
    }

    pub fn channel_rules(&self) -> String {
        let spell = |all: &Vec<_>| all.iter().map(|glob| format!("&{glob}")).join(" ");
        self.channels.as_ref().map_or("&*".into(), spell)
    }

    pub fn command_rules(&self) -> String {
        let spell = |allows, name: &str| format!("{}{name}", if allows { '+' } else { '-' });
        let rules = self.commands.iter().map(|rule| spell(rule.allows, &rule.name));
        [spell(self.starts_from_all, "@all")].into_iter().chain(rules).join(" ")
    }

    pub(super) fn rules(&self) -> String {
        let reset = if self.has_all_channels() { "" } else { "resetchannels" };
        let all = [self.key_rules(), reset.into(), self.channel_rules(), self.command_rules()];
        all.iter().filter(|rules| !rules.is_empty()).join(" ")
    }
}
