//! A user: whether and how it may log in, and its selectors.

use itertools::Itertools;
use sha2::Sha256;
use subtle::ConstantTimeEq;

use super::{BadRule, Flaw, Selector, Terms};

type Digest = [u8; 32];

fn digest(password: &[u8]) -> Digest {
    <Sha256 as sha2::Digest>::digest(password).into()
}

fn parse_digest(hex: &[u8]) -> Result<Digest, Flaw> {
    let digest = const_hex::decode_to_array(hex).ok();
    digest.filter(|digest| const_hex::encode(digest).as_bytes() == hex).ok_or(Flaw::Digest)
}

/// The same rule, with a digest in the place of a password.
pub fn conceal(rule: &str) -> String {
    let hex = |password: &str| const_hex::encode(digest(password.as_bytes()));
    match rule.split_at_checked(1) {
        Some((">", password)) => format!("#{}", hex(password)),
        Some(("<", password)) => format!("!{}", hex(password)),
        _ => rule.into(),
    }
}

#[derive(Clone, PartialEq, Eq)]
pub struct User {
    is_on: bool,
    /// `None` if any will do.
    passwords: Option<Vec<Digest>>,
    /// Only kept for showing: every payload is checked.
    skips_sanitizing: bool,
    /// The rules outside parentheses come first.
    selectors: Vec<Selector>,
}

impl User {
    /// It can't log in, and may do nothing.
    pub fn new(terms: Terms) -> Self {
        let selectors = vec![Selector::new(terms)];
        Self { is_on: false, passwords: Some(Vec::new()), skips_sanitizing: false, selectors }
    }

    /// It needs no password, and may do everything.
    pub fn unrestricted() -> Self {
        let selectors = vec![Selector::unrestricted()];
        Self { is_on: true, passwords: None, skips_sanitizing: false, selectors }
    }

    /// A selector may be one word, or spread over several.
    pub fn with(mut self, rules: &[impl AsRef<[u8]>], terms: Terms) -> Result<Self, BadRule> {
        let mut words = rules.iter().map(AsRef::as_ref).zip(1..);
        while let Some((first, number)) = words.next() {
            let mut rule = first.to_vec();
            while rule.starts_with(b"(") && !rule.ends_with(b")") {
                let (next, _) =
                    words.next().ok_or_else(|| BadRule::new(number, first, Flaw::Unclosed))?;
                rule.extend([b" ", next].concat());
            }
            self.apply(&rule, terms).map_err(|flaw| BadRule::new(number, &rule, flaw))?;
        }
        Ok(self)
    }

    fn apply(&mut self, rule: &[u8], terms: Terms) -> Result<(), Flaw> {
        match (&*rule.to_ascii_lowercase(), rule) {
            (b"", _) => {}
            (b"on", _) => self.is_on = true,
            (b"off", _) => self.is_on = false,
            (b"nopass", _) => self.passwords = None,
            (b"resetpass", _) => self.passwords = Some(Vec::new()),
            (b"sanitize-payload", _) => self.skips_sanitizing = false,
            (b"skip-sanitize-payload", _) => self.skips_sanitizing = true,
            (b"clearselectors", _) => self.selectors.truncate(1),
            (b"reset", _) => *self = Self::new(terms),
            (_, [b'>', password @ ..]) => self.add_password(digest(password)),
            (_, [b'#', hex @ ..]) => self.add_password(parse_digest(hex)?),
            (_, [b'<', password @ ..]) => self.remove_password(digest(password))?,
            (_, [b'!', hex @ ..]) => self.remove_password(parse_digest(hex)?)?,
            (_, [b'(', inner @ .., b')']) => self.add_selector(inner, terms)?,
            _ => self.selectors[0].apply(rule, terms)?,
        }
        Ok(())
    }

    fn add_password(&mut self, new: Digest) {
        let passwords = self.passwords.get_or_insert_default();
        if !passwords.contains(&new) {
            passwords.push(new);
        }
    }

    fn remove_password(&mut self, old: Digest) -> Result<(), Flaw> {
        let passwords = self.passwords.as_mut().filter(|all| all.contains(&old));
        passwords.ok_or(Flaw::NoSuchPassword).map(|all| all.retain(|&other| other != old))
    }

    fn add_selector(&mut self, rules: &[u8], terms: Terms) -> Result<(), Flaw> {
        let mut selector = Selector::new(terms);
        for rule in rules.split(u8::is_ascii_whitespace).filter(|rule| !rule.is_empty()) {
            // In a file it would end the selector.
            if rule.ends_with(b")") {
                return Err(Flaw::Syntax);
            }
            selector.apply(rule, terms)?;
        }
        self.selectors.push(selector);
        Ok(())
    }

    /// Makes it the only password. With an empty one, any will do.
    pub fn set_password(&mut self, password: &str) {
        self.passwords = (!password.is_empty()).then(|| vec![digest(password.as_bytes())]);
    }

    #[inline]
    pub fn is_on(&self) -> bool {
        self.is_on
    }

    #[inline]
    pub fn needs_password(&self) -> bool {
        self.passwords.is_some()
    }

    /// Comparing digests takes the same time whatever the length of either password.
    pub fn knows(&self, password: &[u8]) -> bool {
        let given = digest(password);
        self.passwords.as_ref().is_none_or(|all| all.iter().any(|own| own.ct_eq(&given).into()))
    }

    pub fn has_only_password(&self, password: &str) -> bool {
        !password.is_empty() && self.passwords == Some(vec![digest(password.as_bytes())])
    }

    pub fn selectors(&self) -> &[Selector] {
        &self.selectors
    }

    pub fn flags(&self) -> Vec<&'static str> {
        let state = if self.is_on { "on" } else { "off" };
        let payload =
            if self.skips_sanitizing { "skip-sanitize-payload" } else { "sanitize-payload" };
        [state]
            .into_iter()
            .chain(self.passwords.is_none().then_some("nopass"))
            .chain([payload])
            .collect()
    }

    pub fn digests(&self) -> Vec<String> {
        self.passwords.iter().flatten().map(const_hex::encode).collect()
    }

    /// The rules that make a new user into this one, with single spaces between their words.
    pub fn rules(&self) -> String {
        let flags = self.flags().into_iter().map(str::to_owned);
        let digests = self.digests().into_iter().map(|hex| format!("#{hex}"));
        let others = self.selectors[1..].iter().map(|selector| format!("({})", selector.rules()));
        flags.chain(digests).chain([self.selectors[0].rules()]).chain(others).join(" ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_user_reads_back_from_its_rules() {
        let choices = "on off nopass >a <a reset ~a* %R~a* %W~a* %R~* %W~* ~* resetkeys ~b) ~\" &x &* \
            resetchannels +@all +get -get +config|get -config -@read ( ) (+set ~c) clearselectors";
        let (choices, mut rng) = (choices.split(' ').collect_vec(), fastrand::Rng::with_seed(1));
        let new = || User::new(Terms::SYNTAX);
        let drawn =
            (0..20_000).map(|_| (0..7).map(|_| *rng.choice(&choices).unwrap()).collect_vec());
        let users = drawn.filter_map(|rules| new().with(&rules, Terms::SYNTAX).ok()).collect_vec();
        assert!(users.len() > 2000);
        for rules in users.iter().map(User::rules) {
            let again = new().with(&rules.split(' ').collect_vec(), Terms::SYNTAX).expect(&rules);
            assert_eq!(again.rules(), rules);
        }
    }
}
