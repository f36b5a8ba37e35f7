//! What is wrong with a definition, or with the use of a key under one.

use super::definition::MAX_DEFINITIONS;
use super::schedule::{MAX_KEEP, MAX_STEPS, MAX_WINDOW_SECONDS};
use super::series::MAX_KEY_LEN;
use crate::collections::{MAX_FIELDS, Unfit};
use crate::glob;
use crate::quote::quoted;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BoardError {
    #[error("syntax error: a board is a pattern, HIGH or LOW, and then its options")]
    Syntax,
    #[error("syntax error: '{0}' is no option of a board, or lacks its value")]
    Option(Box<str>),
    #[error("syntax error: {0} may be given only once")]
    Repeated(&'static str),
    #[error("CAP should be an integer greater than 0")]
    Cap,
    #[error("a score may have at most {MAX_FIELDS} fields")]
    Fields,
    #[error("syntax error: EVERY takes HOUR, DAY, WEEK or MONTH, and then KEEP n")]
    Every,
    #[error("KEEP should be an integer from 0 to {MAX_KEEP}")]
    Keep,
    #[error("unknown time zone '{0}': ZONE takes an IANA name, such as Europe/Berlin")]
    Zone(Box<str>),
    #[error("ROLLING takes a length and a step, in whole seconds from 1 to {MAX_WINDOW_SECONDS}")]
    Rolling,
    #[error("the step of ROLLING is longer than its window")]
    LongStep,
    #[error("a ROLLING window may have at most {MAX_STEPS} steps; choose a longer step")]
    Steps,
    #[error(transparent)]
    Pattern(#[from] glob::TooLong),
    #[error(
        "there may be at most {MAX_DEFINITIONS} board definitions; one pattern can serve many keys"
    )]
    TooMany,
    #[error("{0}")]
    Unfit(Box<str>),
    #[error("no board definition governs this key; see ZBOARD DEFINE")]
    Undefined,
    #[error("this key is a period of a board; name the board itself")]
    IsPeriod,
    #[error("the key of a board that takes submissions may have at most {MAX_KEY_LEN} bytes")]
    LongKey,
    #[error("the definition of this board has no EVERY {0}")]
    NoUnit(&'static str),
    #[error("the definition of this board has no ROLLING")]
    NoWindow,
}

impl BoardError {
    pub fn unfit(key: &[u8], Unfit { member, cause }: Unfit) -> Self {
        let [key, member] = [key, &member].map(quoted);
        Self::Unfit(format!("at the key '{key}', the score of '{member}' {cause}").into())
    }
}
