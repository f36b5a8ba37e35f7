//! The users that the settings declare: in `user` lines, or in an `aclfile`.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;

use super::kind::{Kind, must_be};
use super::rewrite::replace;
use super::{Cause, Config, ConfigError, syntax};
use crate::acl::{DEFAULT_USER, Terms, User, conceal, user_name};

const MAX_FILE_BYTES: u64 = 64 << 20;

/// One line: `user NAME RULE ...`.
#[derive(Clone)]
pub struct Declaration {
    name: String,
    /// They hold no password, only digests.
    rules: Vec<String>,
}

impl Declaration {
    fn parse(words: &[impl AsRef<str>]) -> Result<Self, Cause> {
        let (name, rules) = words.split_first().ok_or(Cause::NoValue)?;
        let name =
            user_name(name.as_ref().as_bytes()).ok_or_else(|| must_be("a name without spaces"))?;
        let rules = rules.iter().map(|rule| conceal(rule.as_ref())).collect();
        let declaration = Self { name: name.into(), rules };
        declaration.user(Terms::SYNTAX).map(|_| declaration)
    }

    fn user(&self, terms: Terms) -> Result<User, Cause> {
        Ok(User::new(terms).with(&self.rules, terms)?)
    }

    fn is_default(&self) -> bool {
        self.name == DEFAULT_USER
    }

    fn needs_password(&self) -> bool {
        self.user(Terms::SYNTAX).is_ok_and(|user| user.needs_password())
    }

    /// A user who may do everything else could give itself the channels anyway.
    fn complete_default(&self, terms: Terms) -> Option<User> {
        let user = self.user(Terms { grants_channels: true, ..terms }).ok()?;
        (self.is_default() && user.selectors()[0].is_unrestricted()).then_some(user)
    }
}

/// Each line declares one user. A later one for the same user takes its place.
pub struct Declarations;

impl Kind for Declarations {
    type Value = Vec<Declaration>;
    const TAKES_SEVERAL: bool = true;

    fn describe(&self) -> String {
        "name rule ...".to_owned()
    }

    fn parse(&self, words: &[String]) -> Result<Self::Value, Cause> {
        Ok(vec![Declaration::parse(words)?])
    }

    /// A later `nopass` lifts no password of `default`.
    fn update(&self, all: &mut Self::Value, words: &[String]) -> Result<(), Cause> {
        let mut new = Declaration::parse(words)?;
        let old = all.extract_if(.., |old| old.name == new.name).next();
        if let Some(old) = old.filter(|_| new.is_default() && !new.needs_password()) {
            new.rules
                .extend(old.user(Terms::SYNTAX)?.digests().iter().map(|hex| format!("#{hex}")));
        }
        all.push(new);
        Ok(())
    }

    /// A whole line's value for each.
    fn show(&self, all: &Self::Value) -> Vec<String> {
        let spell =
            |it: &Declaration| syntax::join(&[vec![it.name.clone()], it.rules.clone()].concat());
        all.iter().map(spell).collect()
    }
}

impl Config {
    /// `default` is among them. This reads the `aclfile`, if there is one.
    pub(crate) fn declared_users(&self, terms: Terms) -> Result<Vec<(String, User)>, ConfigError> {
        let declared = match &self.aclfile {
            Some(_) if !self.users.is_empty() => return Err(Cause::UsersTwice.at("aclfile")),
            Some(_) => self.read_aclfile()?,
            None => self.users.iter().map(|it| (format!("user {}", it.name), it.clone())).collect(),
        };
        let mut users = vec![(DEFAULT_USER.to_owned(), User::unrestricted())];
        for (place, declaration) in declared {
            let user = declaration.user(terms).map_err(|cause| cause.at(place))?;
            match declaration.is_default() {
                true => users[0].1 = declaration.complete_default(terms).unwrap_or(user),
                false => users.push((declaration.name, user)),
            }
        }
        if !self.requirepass.is_empty() && (self.requirepass_wins || !users[0].1.needs_password()) {
            users[0].1.set_password(&self.requirepass);
        }
        Ok(users)
    }

    /// The line for a user. It leaves `requirepass` out, so that changing that setting still works.
    pub(crate) fn declaration_of(&self, name: &str, user: &User) -> Declaration {
        let mut user = user.clone();
        if name == DEFAULT_USER && user.has_only_password(&self.requirepass) {
            user.set_password("");
        }
        Declaration {
            name: name.into(),
            rules: user.rules().split(' ').map(str::to_owned).collect(),
        }
    }

    fn aclfile_path(&self) -> PathBuf {
        self.folder().join(self.aclfile.as_deref().unwrap_or("".as_ref()))
    }

    /// Each with its place. As in Redis, this file has no quoting.
    fn read_aclfile(&self) -> Result<Vec<(String, Declaration)>, ConfigError> {
        let (path, mut bytes) = (self.aclfile_path(), Vec::new());
        let read =
            File::open(&path).and_then(|it| it.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
        if read.map_err(|error| Cause::Unreadable(path.clone(), error).at("aclfile"))? as u64
            > MAX_FILE_BYTES
        {
            return Err(
                Cause::TooLarge(MAX_FILE_BYTES as usize >> 20, "MiB of users").at("aclfile")
            );
        }
        let (mut declared, mut names) = (Vec::new(), HashSet::new());
        let lines = syntax::lines(&bytes).map(|line| line.text).zip(1..);
        for (text, number) in lines.filter(|(text, _)| !text.is_empty() && !text.starts_with(b"#"))
        {
            let place = format!("{}:{number}", path.display());
            let text = str::from_utf8(text).map_err(|_| Cause::NotText.at(&place))?;
            let declaration = match &text.split_ascii_whitespace().collect::<Vec<_>>()[..] {
                [start, words @ ..] if start.eq_ignore_ascii_case("user") => {
                    Declaration::parse(words)
                }
                _ => Err(Cause::NotAUser),
            };
            let declaration = declaration.map_err(|cause| cause.at(&place))?;
            if !names.insert(declaration.name.clone()) {
                return Err(Cause::SameUserTwice.at(place));
            }
            declared.push((place, declaration));
        }
        Ok(declared)
    }

    pub(crate) fn write_aclfile(&self, lines: &[String]) -> io::Result<()> {
        replace(&self.aclfile_path().canonicalize()?, (lines.join("\n") + "\n").as_bytes())
    }

    /// No line deletes a user, so one from an included file is left with no rights instead.
    pub(super) fn disable_missing_users(&mut self, on_disk: &Self) {
        let is_missing = |old: &&Declaration| self.users.iter().all(|it| it.name != old.name);
        let missing = on_disk.users.iter().filter(is_missing).filter(|old| !old.is_default());
        let off =
            missing.map(|old| Declaration { name: old.name.clone(), rules: vec!["off".into()] });
        self.users.extend(off.collect::<Vec<_>>());
    }
}
