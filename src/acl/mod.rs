//! Redis's rules on what a user may do: reading them, spelling them, and matching keys and channels.
//! It knows commands only by name.

mod error;
mod keys;
mod selector;
mod user;

pub use error::{BadRule, Flaw};
pub use keys::Access;
pub use selector::{CommandRule, Selector};
pub use user::{User, conceal};

/// The user that a new connection is.
pub const DEFAULT_USER: &str = "default";

/// What rules are read against.
#[derive(Clone, Copy)]
pub struct Terms<'a> {
    /// Whether a new selector has every channel.
    pub grants_channels: bool,
    pub check_command: &'a dyn Fn(&CommandRule) -> Result<(), Flaw>,
}

impl Terms<'_> {
    /// Any name passes for a command's.
    pub const SYNTAX: Self = Self { grants_channels: false, check_command: &|_| Ok(()) };
}

/// A name or a pattern, which must survive being one word of a file.
fn word(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(bytes)
        .ok()
        .filter(|text| !text.contains([' ', '\t', '\n', '\x0b', '\x0c', '\r', '\0']))
}

pub fn user_name(bytes: &[u8]) -> Option<&str> {
    word(bytes).filter(|name| !name.is_empty())
}
