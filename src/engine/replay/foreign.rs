//! Commands that zsetd lacks, but that Redis and Valkey log or send to their replicas.
//!
//! A write is logged only if it took effect, so its conditions were met and can be dropped.

use crate::command::Arg;

fn is_any(word: Arg, names: &[&str]) -> bool {
    names.iter().any(|name| word.eq_ignore_ascii_case(name.as_bytes()))
}

/// Commands of ours with the same effect, if there are any.
pub fn equivalents<'a>(words: &[Arg<'a>]) -> Option<Vec<Vec<Arg<'a>>>> {
    let [name, first, rest @ ..] = words else { return None };
    let on_fields = |command: Arg<'a>| {
        let idle = ["fnx", "fxx", "nx", "xx", "keepttl"];
        let at = rest.iter().position(|word| !is_any(word, &idle))?;
        let [marker, _count, fields @ ..] = &rest[at..] else { return None };
        is_any(marker, &["fields"]).then(|| vec![[&[command, first], fields].concat()])
    };
    match &*name.to_ascii_lowercase() {
        // Nobody here can listen to a sharded channel, and there are no functions to remove.
        b"spublish" => Some(Vec::new()),
        b"function" if is_any(first, &["flush", "delete"]) => Some(Vec::new()),
        // Redis 8 logs HINCRBYFLOAT this way too.
        b"hsetex" => on_fields(b"HSET"),
        b"hgetdel" => on_fields(b"HDEL"),
        b"set" => {
            let is_condition = |word: &Arg| is_any(word, &["ifeq", "ifne", "ifdeq", "ifdne"]);
            let at = 3 + words.get(3..)?.iter().position(is_condition)?;
            let after = words.get(at + 2..)?;
            (!after.iter().any(is_condition)).then(|| vec![[&words[..at], after].concat()])
        }
        b"msetex" => {
            let count: usize = str::from_utf8(first).ok()?.parse().ok()?;
            let (pairs, options) = rest.split_at_checked(count.checked_mul(2)?)?;
            let deadline = match options {
                [condition, rest @ ..] | [rest @ .., condition]
                    if is_any(condition, &["nx", "xx"]) =>
                {
                    rest
                }
                all => all,
            };
            let set = |pair: &[Arg<'a>]| [&[&b"SET"[..]][..], pair, deadline].concat();
            (deadline.len() <= 2).then(|| pairs.chunks(2).map(set).collect())
        }
        _ => None,
    }
}

/// The key that the command writes.
pub fn written_key<'a>(words: &[Arg<'a>]) -> Arg<'a> {
    let at = match &*words[0].to_ascii_lowercase() {
        b"bitop" | b"xgroup" | b"lmove" | b"rpoplpush" | b"msetex" => 2,
        b"sort" | b"georadius" | b"georadiusbymember" => {
            let options = &words[..words.len() - 1];
            let keyword = options.iter().rposition(|word| is_any(word, &["store", "storedist"]));
            keyword.map_or(1, |at| at + 1)
        }
        b"function" => usize::MAX,
        _ => 1,
    };
    words.get(at).copied().unwrap_or_default()
}

/// The type that the command brings into being, if zsetd lacks it.
pub fn created_type(name: Arg) -> Option<&'static str> {
    match &*name.to_ascii_lowercase() {
        b"lpush" | b"rpush" | b"lmove" | b"rpoplpush" | b"sort" => Some("list"),
        b"xadd" | b"xgroup" => Some("stream"),
        b"hsetex" | b"hpexpireat" => Some("hash with field deadlines"),
        _ => None,
    }
}
