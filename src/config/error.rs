//! Why a setting was refused. No text quotes a value, so none can give away a password.

use std::io;
use std::path::PathBuf;

use super::setting::Setting;

/// A setting that doesn't exist, or a value that it can't take.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {cause}")]
pub struct ConfigError {
    place: String,
    cause: Cause,
}

/// Those about a value are in Redis's words, since CONFIG SET sends them.
#[derive(Debug, thiserror::Error)]
pub enum Cause {
    #[error(transparent)]
    Board(#[from] crate::keyspace::BoardError),
    #[error(transparent)]
    Rule(#[from] crate::acl::BadRule),
    #[error("it can't be used together with user lines; keep the users in one place")]
    UsersTwice,
    #[error("each line must start with the word user")]
    NotAUser,
    #[error("an earlier line declares the same user")]
    SameUserTwice,
    #[error("{0}")]
    Tls(String),
    #[error("argument must be {0}")]
    MustBe(String),
    #[error("argument(s) must be one of the following: {0}")]
    NotAChoice(String),
    #[error("argument couldn't be parsed into an integer")]
    NotAnInteger,
    #[error("can't set immutable config")]
    Immutable,
    #[error("can't set protected config")]
    Protected,
    #[error("duplicate parameter")]
    Duplicate,
    #[error("Invalid event class character. Use 'Ag$lshzxeKEtmdnocaSTIV'.")]
    EventClass,
    #[error("a value is missing")]
    NoValue,
    #[error("it takes one value; quote one that has spaces")]
    SeveralValues,
    #[error("a comment needs a line of its own")]
    TrailingComment,
    #[error("a quote is not closed, or has no space after it")]
    UnbalancedQuotes,
    #[error("this is not UTF-8 text")]
    NotText,
    #[error("Invalid master {0}")]
    InvalidPrimary(&'static str),
    #[error("there is no such setting; zsetd --help lists them")]
    Unknown,
    #[error("there is no such setting; did you mean {0}?")]
    Misspelt(&'static str),
    #[error("only spaces or tabs may stand between a name and its value")]
    Separator,
    #[error("{0}")]
    Unsupported(&'static str),
    #[error("can't read {0:?}: {1}")]
    Unreadable(PathBuf, io::Error),
    #[error("{0:?} includes itself")]
    Cycle(PathBuf),
    #[error("the configuration has more than {0} {1}")]
    TooLarge(usize, &'static str),
}

impl Cause {
    pub fn unknown(name: &str) -> Self {
        match Setting::nearest(name) {
            Some(nearest) if nearest.eq_ignore_ascii_case(name) => Self::Separator,
            Some(nearest) => Self::Misspelt(nearest),
            None => Self::Unknown,
        }
    }

    pub fn at(self, place: impl Into<String>) -> ConfigError {
        ConfigError { place: place.into(), cause: self }
    }
}
