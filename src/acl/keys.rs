//! Key patterns, each with what it allows.

use std::fmt;

use super::Flaw;
use crate::glob;

bitflags::bitflags! {
    /// An empty one asks only whether a key exists, or how large it is.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Access: u8 {
        const READ = 1;
        const WRITE = 2;
    }
}

#[derive(Clone, PartialEq, Eq)]
pub struct KeyPattern {
    pub access: Access,
    pub glob: Box<str>,
}

impl KeyPattern {
    pub fn everything() -> Self {
        Self { access: Access::all(), glob: "*".into() }
    }

    /// `~glob`, or `%R~glob` with R, W or both.
    pub fn parse(rule: &str) -> Result<Self, Flaw> {
        let (head, glob) = rule.split_once('~').unwrap_or((rule, ""));
        let access = match &*head.to_ascii_uppercase() {
            "" | "%RW" | "%WR" => Access::all(),
            "%R" => Access::READ,
            "%W" => Access::WRITE,
            _ => return Err(Flaw::Syntax),
        };
        glob::checked(glob.as_bytes())?;
        Ok(Self { access, glob: glob.into() })
    }

    #[inline]
    pub fn permits(&self, key: &[u8], access: Access) -> bool {
        self.access.contains(access) && glob::matches(self.glob.as_bytes(), key)
    }

    /// Whether it is plain to see that it permits every key that `other` matches.
    pub fn covers(&self, other: &[u8], access: Access) -> bool {
        let prefix = self.glob.strip_suffix('*').filter(|it| !it.contains(['*', '?', '[', '\\']));
        self.access.contains(access)
            && prefix.map_or(self.glob.as_bytes() == other, |it| other.starts_with(it.as_bytes()))
    }
}

impl fmt::Display for KeyPattern {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let head = match self.access {
            Access::READ => "%R",
            Access::WRITE => "%W",
            _ => "",
        };
        write!(formatter, "{head}~{}", self.glob)
    }
}
