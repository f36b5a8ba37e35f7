//! SLOWLOG: the latest commands that took long.

use std::collections::VecDeque;

use super::{container, controls, help};
use crate::command::{Args, Flags, Keys};
use crate::engine::registry::Call;
use crate::engine::{Engine, Error, Result};

controls! {
    "server";
    "slowlog" -2 [] Keys::NONE => container, "", "Reads the log of slow commands.";
    "slowlog|get" -2 [ADMIN LOADING STALE] Keys::NONE => get, "[count]", "Lists slow commands, newest first.";
    "slowlog|len" 2 [ADMIN LOADING STALE] Keys::NONE => len, "", "Counts the slow commands.";
    "slowlog|reset" 2 [ADMIN LOADING STALE] Keys::NONE => reset, "", "Forgets the slow commands.";
    "slowlog|help" 2 [LOADING STALE] Keys::NONE => help, "", "Lists the subcommands.";
}

const MAX_WORDS: usize = 32;
const MAX_WORD_LEN: usize = 128;

struct Entry {
    id: usize,
    unix_seconds: i64,
    micros: usize,
    words: Vec<Vec<u8>>,
    address: Box<str>,
    name: Box<str>,
}

#[derive(Default)]
pub struct SlowLog {
    newest_first: VecDeque<Entry>,
    next_id: usize,
}

fn abridged(call: Call) -> Vec<Vec<u8>> {
    let shorten = |word: &[u8]| match word.split_at_checked(MAX_WORD_LEN) {
        Some((kept, cut @ [_, ..])) => {
            [kept, format!("... ({} more bytes)", cut.len()).as_bytes()].concat()
        }
        _ => word.to_vec(),
    };
    let mut words: Vec<_> = call.public_words().take(MAX_WORDS).map(shorten).collect();
    if call.words.len() > MAX_WORDS {
        let left_out = call.words.len() - MAX_WORDS + 1;
        words[MAX_WORDS - 1] = format!("... ({left_out} more arguments)").into();
    }
    words
}

impl Engine {
    #[cold]
    pub(in crate::engine) fn log_slow(&mut self, call: Call, nanos: u64) {
        if call.has(Flags::SKIP_SLOWLOG) {
            return;
        }
        let (log, client) = (&mut self.slow_log, &self.clients[self.current]);
        log.newest_first.push_front(Entry {
            id: log.next_id,
            unix_seconds: self.keyspace.now / 1000,
            micros: (nanos / 1000) as usize,
            words: abridged(call),
            address: client.peer.address.clone(),
            name: client.name.clone(),
        });
        log.next_id += 1;
        log.newest_first.truncate(self.config.slowlog_max_len);
    }
}

fn get(engine: &mut Engine, mut args: Args) -> Result {
    let count = if args.is_empty() { Some(10) } else { args.integer().ok() };
    let count = count.filter(|&count| count >= -1).ok_or(Error::SlowLogCount)?;
    args.finish()?;
    let entries = engine.slow_log.newest_first.iter().take(count as usize);
    let reply = &mut engine.clients[engine.current].reply;
    reply.array(entries.len());
    for entry in entries {
        reply.array(6);
        reply.count(entry.id);
        reply.integer(entry.unix_seconds);
        reply.count(entry.micros);
        reply.array(entry.words.len());
        entry.words.iter().for_each(|word| reply.bulk(word));
        reply.bulk(&*entry.address);
        reply.bulk(&*entry.name);
    }
    Ok(())
}

fn len(engine: &mut Engine, _: Args) -> Result {
    let len = engine.slow_log.newest_first.len();
    engine.reply().count(len);
    Ok(())
}

fn reset(engine: &mut Engine, _: Args) -> Result {
    engine.slow_log.newest_first.clear();
    engine.reply().ok();
    Ok(())
}
