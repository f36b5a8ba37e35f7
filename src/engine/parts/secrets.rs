//! Keeping passwords and tokens out of MONITOR and SLOWLOG.

use crate::command::{Arg, Flags};
use crate::config::{Setting, Traits};

const HERALDS: [&str; 3] = ["auth", "setuser", "once"];

/// A request's words as others may see them: none after one that announces a secret.
pub fn public_words<'a>(words: &'a [Arg<'a>], flags: Flags) -> impl Iterator<Item = Arg<'a>> {
    let names_secret = |word: &Arg| {
        let name = String::from_utf8_lossy(word);
        HERALDS.iter().any(|herald| name.eq_ignore_ascii_case(herald))
            || Setting::find(&name).is_some_and(|it| it.is(Traits::SECRET))
    };
    // ZSUBMIT's key and member may be any word.
    let first = if flags.contains(Flags::WRITE) { 4 } else { 0 };
    let last_shown =
        flags.contains(Flags::SECRETS).then(|| words.iter().skip(first).position(names_secret));
    words.iter().enumerate().map(move |(at, &word)| {
        if last_shown.flatten().is_some_and(|last| at > first + last) {
            b"(redacted)"
        } else {
            word
        }
    })
}
