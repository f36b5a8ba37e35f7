//! The users, and logging in.

mod account;
mod commands;
mod log;

use std::collections::BTreeMap;

pub use account::{Account, Denial, Reason};
pub use log::{AccessLog, Attempt, Place};
use slab::Slab;

use crate::acl::{BadRule, DEFAULT_USER, Terms, User};
use crate::command::{Arg, Registry};
use crate::config::{Config, ConfigError};

/// Names a user until it is deleted. After that it may name another.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct UserId(usize);

impl UserId {
    pub const DEFAULT: Self = Self(0);
    /// Of a client whose user was deleted. It may do nothing, not even what a guest may.
    pub const GONE: Self = Self(usize::MAX);
}

#[derive(Default)]
pub struct Users {
    accounts: Slab<Account>,
    ids: BTreeMap<Box<str>, UserId>,
}

fn with_terms<H, R>(config: &Config, registry: &Registry<H>, read: impl FnOnce(Terms) -> R) -> R {
    let check_command = &|rule: &_| commands::check(rule, registry);
    read(Terms { grants_channels: config.grants_channels, check_command })
}

impl Users {
    pub fn from_settings<H>(config: &Config, registry: &Registry<H>) -> Result<Self, ConfigError> {
        let mut users = Self::default();
        for (name, user) in with_terms(config, registry, |terms| config.declared_users(terms))? {
            users.put(Account::new(name.into(), user, registry));
        }
        Ok(users)
    }

    fn put(&mut self, account: Account) {
        match self.id_of(account.name.as_bytes()) {
            Some(id) => self.accounts[id.0] = account,
            None => {
                _ = self.ids.insert(account.name.clone(), UserId(self.accounts.insert(account)))
            }
        }
    }

    /// Those in both keep their ids.
    pub fn replace_with(&mut self, new: Self) {
        new.accounts.into_iter().for_each(|(_, account)| self.put(account));
        for (_, id) in self.ids.extract_if(.., |name, _| !new.ids.contains_key(name)) {
            self.accounts.remove(id.0);
        }
    }

    /// Applies all the rules or none, to a new user if there is none of that name.
    pub fn change<H>(
        &mut self,
        name: &str,
        rules: &[Arg],
        config: &Config,
        registry: &Registry<H>,
    ) -> Result<(), BadRule> {
        let old = self.named(name.as_bytes()).map(|account| account.user.clone());
        let new = with_terms(config, registry, |terms| {
            old.unwrap_or(User::new(terms)).with(rules, terms)
        })?;
        self.put(Account::new(name.into(), new, registry));
        Ok(())
    }

    /// Returns whether there was one to remove. `default` stays.
    pub fn remove(&mut self, name: Arg) -> bool {
        let id = self.id_of(name).filter(|&id| id != UserId::DEFAULT);
        id.and_then(|id| self.ids.remove(&self.accounts.remove(id.0).name)).is_some()
    }

    pub fn set_default_password(&mut self, password: &str) {
        self.accounts[UserId::DEFAULT.0].user.set_password(password);
    }

    pub fn id_of(&self, name: Arg) -> Option<UserId> {
        self.ids.get(str::from_utf8(name).ok()?).copied()
    }

    pub fn named(&self, name: Arg) -> Option<&Account> {
        self.accounts.get(self.id_of(name)?.0)
    }

    /// By name.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Account> {
        self.ids.values().map(|id| &self.accounts[id.0])
    }

    /// As ACL LIST and an `aclfile` have them.
    pub fn lines(&self) -> Vec<String> {
        self.iter().map(|it| format!("user {} {}", it.name, it.user.rules())).collect()
    }

    #[inline]
    pub fn default_user(&self) -> &User {
        &self.accounts[UserId::DEFAULT.0].user
    }

    /// The user that a client is without logging in, if there is one.
    #[inline]
    pub fn guest(&self) -> Option<UserId> {
        let user = self.default_user();
        (user.is_on() && !user.needs_password()).then_some(UserId::DEFAULT)
    }

    /// For a client that has logged in as this user, or hasn't. Without one it may only log in.
    #[inline]
    pub fn account_of(&self, login: Option<UserId>) -> Option<&Account> {
        self.accounts.get(login.or_else(|| self.guest())?.0)
    }

    pub fn name_of(&self, login: Option<UserId>) -> &str {
        self.account_of(login).map_or(DEFAULT_USER, |account| &account.name)
    }

    /// The user of that name, if it may log in at all.
    pub fn enabled(&self, name: Arg) -> Option<UserId> {
        self.id_of(name).filter(|id| self.accounts[id.0].user.is_on())
    }

    pub fn log_in(&self, name: Arg, password: Arg) -> Option<UserId> {
        self.enabled(name).filter(|id| self.accounts[id.0].user.knows(password))
    }

    /// Whether protected mode turns away clients from other machines.
    pub fn are_protected(&self, config: &Config) -> bool {
        config.protected_mode && !self.default_user().needs_password()
    }
}
