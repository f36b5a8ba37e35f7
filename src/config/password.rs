//! The one user's password, which is in `requirepass` or, as digests, in a `user` line.

use itertools::Itertools;
use sha2::Sha256;
use subtle::ConstantTimeEq;

use super::foreign::NO_USERS;
use super::kind::{Kind, must_be};
use super::{Cause, Config};

pub type Digest = [u8; 32];

fn digest(password: &[u8]) -> Digest {
    <Sha256 as sha2::Digest>::digest(password).into()
}

impl Config {
    fn listed_passwords(&self) -> &[Digest] {
        self.user_passwords.as_deref().unwrap_or_default()
    }

    #[inline]
    pub(crate) fn has_password(&self) -> bool {
        !self.requirepass.is_empty() || !self.listed_passwords().is_empty()
    }

    /// Comparing digests takes the same time whatever the length of either password.
    pub(crate) fn accepts_password(&self, password: &[u8]) -> bool {
        let is_given = |wanted: &Digest| bool::from(digest(password).ct_eq(wanted));
        match self.listed_passwords() {
            [] => !self.has_password() || is_given(&digest(self.requirepass.as_bytes())),
            listed => listed.iter().any(is_given),
        }
    }

    /// The user, as ACL LIST shows it.
    pub(crate) fn user_line(&self) -> String {
        let passwords = match self.listed_passwords() {
            [] if self.has_password() => vec![digest(self.requirepass.as_bytes())],
            listed => listed.to_vec(),
        };
        format!("user {}", DefaultUser.show(&Some(passwords)).join(" "))
    }

    pub(super) fn ignores_requirepass(&self) -> bool {
        !self.requirepass.is_empty() && !self.accepts_password(self.requirepass.as_bytes())
    }

    /// After CONFIG SET has changed `requirepass`, that is the only password.
    pub(crate) fn follow_requirepass(&mut self) {
        if let Some(listed) = &mut self.user_passwords {
            let password = Some(self.requirepass.as_bytes()).filter(|it| !it.is_empty());
            *listed = password.map(digest).into_iter().collect();
        }
    }
}

/// Redis's ACL rules, as long as they leave `default` free to do everything.
pub struct DefaultUser;

impl Kind for DefaultUser {
    type Value = Option<Vec<Digest>>;
    const TAKES_SEVERAL: bool = true;

    fn describe(&self) -> String {
        "default on >password ~* &* +@all".to_owned()
    }

    fn parse(&self, words: &[String]) -> Result<Self::Value, Cause> {
        let restricted = Err(Cause::Unsupported(NO_USERS));
        let Some((_, rules)) = words.split_first().filter(|(name, _)| *name == "default") else {
            return restricted;
        };
        let (mut passwords, mut grants) = (None::<Vec<Digest>>, Vec::new());
        for rule in rules {
            match (rule.to_ascii_lowercase().as_str(), rule.split_at_checked(1)) {
                (_, Some((">", text))) => {
                    passwords.get_or_insert_default().push(digest(text.as_bytes()))
                }
                (_, Some(("#", hex))) => passwords.get_or_insert_default().push(
                    const_hex::FromHex::from_hex(hex)
                        .map_err(|_| must_be("a SHA-256 in hex after #"))?,
                ),
                ("nopass", _) => passwords = Some(Vec::new()),
                ("resetpass", _) => passwords = None,
                ("on", _) => grants.push("login"),
                ("~*" | "%rw~*" | "allkeys", _) => grants.push("keys"),
                ("+@all" | "allcommands", _) => grants.push("commands"),
                (
                    "&*" | "allchannels" | "alldbs" | "sanitize-payload" | "skip-sanitize-payload",
                    _,
                ) => {}
                _ => return restricted,
            }
        }
        let is_free = passwords.is_some() && grants.iter().unique().count() == 3;
        if is_free { Ok(passwords) } else { restricted }
    }

    /// A later `nopass` lifts no password.
    fn update(&self, passwords: &mut Self::Value, words: &[String]) -> Result<(), Cause> {
        let new = self.parse(words)?.filter(|new| !new.is_empty() || passwords.is_none());
        *passwords = new.or(passwords.take());
        Ok(())
    }

    fn show(&self, passwords: &Self::Value) -> Vec<String> {
        let Some(passwords) = passwords else { return Vec::new() };
        let passwords = passwords.iter().map(|digest| format!("#{}", const_hex::encode(digest)));
        let passwords = passwords.pad_using(1, |_| "nopass".to_owned()).join(" ");
        format!("default on {passwords} ~* &* +@all").split(' ').map(str::to_owned).collect()
    }
}
