//! Runs the requests that one read brought, a batch at a time.

use std::ops::Range;

use tracing::warn;

use super::answer;
use super::dispatch::{Postponed, dispatch, dispatch_words, resume_script};
use super::look_ahead::look_ahead;
use super::settle::conclude;
use super::situation::{Sender, read_clock};
use crate::admission::Situation;
use crate::command::Arg;
use crate::engine::ClientId;
use crate::engine::parts::Parts;
use crate::engine::parts::clients::Life;
use crate::engine::parts::replicas::Stage;
use crate::engine::registry::{Call, Entry, REGISTRY};
use crate::keyspace::Millis;
use crate::resp::{Limits, ProtocolError, Scanned, Scanner};

/// How many requests are scanned, and have their data prefetched, before the first one runs.
const BATCH: usize = 40;
/// A turn ends once it has this much to send or has taken this long, so that others get theirs.
const TURN_BYTES: usize = 64 * 1024;
const TURN_NANOS: u64 = 1_000_000;
/// Enough for most turns' replies, which then need a single allocation.
const REPLY_RESERVE: usize = 16 * 1024;

/// What a client needs after its turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    MoreInput,
    AnotherTurn,
    /// It waits for other clients. Its next turn comes when it is woken, or when this time has
    /// passed. If it hangs up first, it needs none.
    Wait(Option<Millis>),
    /// It waits for the server, and has its next turn when it is woken, even if it has hung up.
    Paused,
    /// Its script is unfinished, and needs turns whatever becomes of the connection.
    Busy,
    /// It is a replica that needs a snapshot first.
    Snapshot,
    Close,
}

pub struct Turn {
    /// How many bytes of the input were used. The next turn's input starts with the rest.
    pub consumed: usize,
    pub next: Next,
}

/// A scanned request: where its words are in the batch's list, and where it ends in the input.
struct Request {
    words: Range<usize>,
    end: usize,
    /// If it is a plain command with a fitting number of arguments.
    entry: Option<&'static Entry>,
}

impl Request {
    #[inline(always)]
    fn call<'a>(&self, words: &'a [Arg<'a>]) -> Option<Call<'a>> {
        Some(Call { entry: self.entry?, words: &words[self.words.clone()] })
    }
}

#[inline]
pub fn run(parts: &mut Parts, id: ClientId, input: &[u8]) -> Turn {
    let (now, start) = (read_clock(parts), parts.clock.next_lap());
    let client = &mut parts.clients[id];
    (client.active_at, client.is_held) = (now, false);
    if !input.is_empty() {
        parts.replicas.hear_from(id, now);
    }
    if parts.waits.of(id).and_then(|wait| wait.deadline).is_some_and(|at| at < now) {
        answer::end_wait(parts, id, None);
    }
    let (mut sender, turn_ends) = (Sender::of(parts, id), start + TURN_NANOS);
    match parts.scripting.is_busy_for(id) {
        true => resume_script(parts, &mut sender, TURN_NANOS),
        false => parts.clients[id].collect_mail(),
    }
    let turn = match interruption(parts, id, turn_ends) {
        _ if parts.stop.is_stopped() => Turn { consumed: 0, next: farewell(parts, id) },
        Some(next) => Turn { consumed: 0, next },
        None if input.is_empty() => Turn { consumed: 0, next: Next::MoreInput },
        None => run_requests(parts, &mut sender, input, turn_ends),
    };
    conclude(parts);
    parts.stats.note_step(parts.clock.lap().saturating_sub(start));
    parts.clients.count_input(id, turn.consumed);
    turn
}

/// A replica that has the whole stream can resume when the server is back.
fn farewell(parts: &Parts, id: ClientId) -> Next {
    let is_behind = parts.replicas.is_behind(id, &parts.stream.history);
    let has_more = parts.clients.get(id).is_some_and(|it| it.reply.is_deferred() || is_behind);
    if has_more { Next::AnotherTurn } else { Next::Close }
}

fn run_requests(parts: &mut Parts, sender: &mut Sender, input: &[u8], turn_ends: u64) -> Turn {
    let id = sender.id;
    parts.clients[id].reply.reserve(REPLY_RESERVE.min(16 * input.len()));
    let (mut consumed, expected) = (0, (input.len() / 16).min(BATCH));
    let (mut words, mut requests) =
        (Vec::with_capacity(4 * expected), Vec::with_capacity(expected));
    let next = 'turn: loop {
        let after_batch = scan_batch(parts, sender, input, consumed, &mut words, &mut requests);
        if requests.len() > 1 {
            let calls = requests.iter().filter_map(|request| request.call(&words));
            look_ahead(&parts.keyspace, parts.clients[id].database, calls);
        }
        for request in &requests {
            if let Some(next) = interruption(parts, id, turn_ends) {
                break 'turn next;
            }
            let dispatched = match request.call(&words).filter(|_| !sender.is_muted) {
                Some(call) => dispatch(parts, sender, call),
                None => dispatch_words(parts, sender, &words[request.words.clone()]),
            };
            if let Err(postponed) = dispatched {
                break 'turn postponement(parts, id, postponed);
            }
            consumed = request.end;
        }
        let has_read_enough = (consumed >= TURN_BYTES).then_some(Next::AnotherTurn);
        match (after_batch, interruption(parts, id, turn_ends).or(has_read_enough)) {
            (_, Some(next)) => return Turn { consumed, next },
            (Ok(Scanned::Frame { .. }), _) => {}
            (Ok(Scanned::Incomplete), _) => return Turn { consumed, next: Next::MoreInput },
            (Ok(Scanned::Inline { len, words }), _) => match run_inline(parts, sender, &words) {
                Ok(()) => consumed += len,
                Err(postponed) => break postponement(parts, id, postponed),
            },
            (Err(error), _) => {
                parts.clients[id].close_with(&format_args!("ERR Protocol error: {error}"))
            }
        }
    };
    // What the scanner remembers is about a later request than the next one.
    parts.clients[id].scanner = Scanner::default();
    Turn { consumed, next }
}

/// CLIENT PAUSE may last, and what a client that has left would pop after it would be lost.
#[cold]
fn postponement(parts: &mut Parts, id: ClientId, postponed: Postponed) -> Next {
    if let Postponed::OneTurn = postponed {
        return Next::AnotherTurn;
    }
    parts.clients[id].is_held = !parts.pause.situation().is_empty();
    if parts.clients[id].is_held { Next::Wait(None) } else { Next::Paused }
}

fn run_inline(parts: &mut Parts, sender: &mut Sender, words: &[Vec<u8>]) -> Result<(), Postponed> {
    let words: Vec<Arg> = words.iter().map(Vec::as_slice).collect();
    let starts_with = |word: &[u8]| words.first().is_some_and(|it| it.eq_ignore_ascii_case(word));
    // A web page can make a browser post commands to this port.
    if starts_with(b"POST") || starts_with(b"Host:") {
        warn!("dropped {}: it sent an HTTP request", parts.clients[sender.id].peer.address);
        parts.clients.drop_client(sender.id);
        return Ok(());
    }
    dispatch_words(parts, sender, &words)
}

/// Why the client's turn ends here, if it does.
#[inline(always)]
fn interruption(parts: &Parts, id: ClientId, turn_ends: u64) -> Option<Next> {
    let client = &parts.clients[id];
    if parts.scripting.is_busy_for(id) {
        return Some(Next::Busy);
    }
    if client.reply.is_deferred() && client.life() != Life::Dropped {
        return Some(Next::AnotherTurn);
    }
    if client.life() != Life::Open {
        return Some(Next::Close);
    }
    if let Some(wait) = parts.waits.of(id) {
        return Some(if wait.cause.is_open_ended() {
            Next::Wait(wait.deadline)
        } else {
            Next::Paused
        });
    }
    if parts.replicas.stage_of(id) == Stage::Queued {
        return Some(Next::Snapshot);
    }
    (client.reply.len() >= TURN_BYTES || parts.clock.lap() >= turn_ends)
        .then_some(Next::AnotherTurn)
}

/// Collects framed requests from `start` on, and returns the scan that ended the batch.
#[inline(never)]
fn scan_batch<'a>(
    parts: &mut Parts,
    sender: &Sender,
    input: &'a [u8],
    start: usize,
    words: &mut Vec<Arg<'a>>,
    requests: &mut Vec<Request>,
) -> Result<Scanned, ProtocolError> {
    // AUTH lifts the limits for the very next request, so nothing is scanned ahead of it.
    let (limits, batch) = match sender.situation.contains(Situation::STRANGER) {
        true => (Limits::BEFORE_AUTH, 1),
        false => (Limits::with_bulk_len(parts.config.proto_max_bulk_len), BATCH),
    };
    words.clear();
    requests.clear();
    let (scanner, mut end, registry) = (&mut parts.clients[sender.id].scanner, start, &*REGISTRY);
    loop {
        let first_word = words.len();
        let scanned = scanner.scan(&input[end..], &limits, words)?;
        let Scanned::Frame { len } = scanned else {
            return Ok(scanned);
        };
        end += len;
        let own = &words[first_word..];
        let entry = own.first().and_then(|name| registry.find(name));
        let entry = entry.filter(|it| it.subcommands.is_empty() && it.spec.accepts(own.len()));
        let entry = entry.filter(|it| !parts.names.is_moved(it.index));
        requests.push(Request { words: first_word..words.len(), end, entry });
        if requests.len() == batch || end - start >= TURN_BYTES {
            return Ok(scanned);
        }
    }
}
