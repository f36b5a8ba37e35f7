//! Runs the requests that one read brought, a batch at a time.

use std::ops::Range;

use tracing::warn;

use super::client::Life;
use super::registry::{Call, Entry, REGISTRY};
use super::replication::Stage;
use super::{ClientId, Engine, Result};
use crate::command::Arg;
use crate::keyspace::Millis;
use crate::resp::{Limits, ProtocolError, Scanned, Scanner};

/// How many requests are scanned, and have their data prefetched, before the first one runs.
const BATCH: usize = 40;
/// A turn ends once it has this much to send or has taken this long, so that others get theirs.
const TURN_BYTES: usize = 64 * 1024;
pub const TURN_NANOS: u64 = 1_000_000;
/// Enough for most turns' replies, which then need a single allocation.
const REPLY_RESERVE: usize = 16 * 1024;

/// What a client needs after its turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    MoreInput,
    AnotherTurn,
    /// Its next turn comes when it is woken, or when this time has passed.
    Wait(Option<Millis>),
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

impl Engine {
    pub fn run(&mut self, id: ClientId, input: &[u8]) -> Turn {
        self.current = id;
        let now = self.read_clock();
        self.lap = self.host.stopwatch();
        let (start, turn_ends) = (self.lap, self.lap + TURN_NANOS);
        let client = self.client();
        client.active_at = now;
        if let Some(replica) = client.replica.as_mut().filter(|_| !input.is_empty()) {
            replica.heard_at = replica.heard_at.and(Some(now));
        }
        if client.waiting.as_ref().and_then(|waiting| waiting.deadline).is_some_and(|at| at < now) {
            self.give_up_waiting(id, None);
        }
        self.resume_script();
        let turn = match self.interruption(turn_ends) {
            Some(next) => Turn { consumed: 0, next },
            None if input.is_empty() => Turn { consumed: 0, next: Next::MoreInput },
            None => self.run_requests(input, turn_ends),
        };
        self.pass_on();
        self.note_step(self.lap.saturating_sub(start));
        self.stats.input_bytes += turn.consumed as u64;
        turn
    }

    fn run_requests(&mut self, input: &[u8], turn_ends: u64) -> Turn {
        self.reply().reserve(REPLY_RESERVE.min(16 * input.len()));
        let (mut consumed, expected) = (0, (input.len() / 16).min(BATCH));
        let (mut words, mut requests) =
            (Vec::with_capacity(4 * expected), Vec::with_capacity(expected));
        loop {
            let after_batch = self.scan_batch(input, consumed, &mut words, &mut requests);
            if requests.len() > 1 {
                self.look_ahead(requests.iter().filter_map(|request| request.call(&words)));
            }
            for request in &requests {
                if let Some(next) = self.interruption(turn_ends) {
                    // What the scanner remembers is about a later request than the next one.
                    self.client().scanner = Scanner::default();
                    return Turn { consumed, next };
                }
                match request.call(&words) {
                    Some(call) => self.dispatch(call),
                    None => self.run_words(&words[request.words.clone()]),
                }
                consumed = request.end;
            }
            let has_read_enough = (consumed >= TURN_BYTES).then_some(Next::AnotherTurn);
            match (after_batch, self.interruption(turn_ends).or(has_read_enough)) {
                (_, Some(next)) => return Turn { consumed, next },
                (Ok(Scanned::Frame { .. }), _) => {}
                (Ok(Scanned::Incomplete), _) => return Turn { consumed, next: Next::MoreInput },
                (Ok(Scanned::Inline { len, words }), _) => {
                    self.run_inline(&words);
                    consumed += len;
                }
                (Err(error), _) => self.close_with(&format_args!("ERR Protocol error: {error}")),
            }
        }
    }

    fn run_inline(&mut self, words: &[Vec<u8>]) {
        let words: Vec<Arg> = words.iter().map(Vec::as_slice).collect();
        let starts_with =
            |word: &[u8]| words.first().is_some_and(|it| it.eq_ignore_ascii_case(word));
        // A web page can make a browser post commands to this port.
        if starts_with(b"POST") || starts_with(b"Host:") {
            warn!("dropped {}: it sent an HTTP request", self.client().peer.address);
            return self.drop_client(self.current);
        }
        self.run_words(&words);
    }

    /// An empty request gets no reply.
    #[cold]
    fn run_words(&mut self, words: &[Arg]) {
        match (!words.is_empty()).then(|| REGISTRY.resolve(words)) {
            Some(Ok(call)) => self.dispatch(call),
            Some(Err(error)) => self.reject_unresolved(error),
            None => {}
        }
    }

    /// Why the current client's turn ends here, if it does.
    #[inline(always)]
    fn interruption(&self, turn_ends: u64) -> Option<Next> {
        let client = &self.clients[self.current];
        if self.busy.as_ref().is_some_and(|script| script.owner == self.current) {
            return Some(Next::Busy);
        }
        if client.reply.is_deferred() && client.life != Life::Dropped {
            return Some(Next::AnotherTurn);
        }
        if client.life != Life::Open {
            return Some(Next::Close);
        }
        if let Some(waiting) = &client.waiting {
            return Some(Next::Wait(waiting.deadline));
        }
        if client.replica.as_ref().is_some_and(|replica| replica.stage == Stage::Queued) {
            return Some(Next::Snapshot);
        }
        (client.reply.len() >= TURN_BYTES || self.lap >= turn_ends).then_some(Next::AnotherTurn)
    }

    /// Collects framed requests from `start` on, and returns the scan that ended the batch.
    #[inline(never)]
    fn scan_batch<'a>(
        &mut self,
        input: &'a [u8],
        start: usize,
        words: &mut Vec<Arg<'a>>,
        requests: &mut Vec<Request>,
    ) -> Result<Scanned, ProtocolError> {
        let limits = Limits::with_bulk_len(self.config.proto_max_bulk_len);
        let client = self.client();
        // AUTH lifts the limits for the very next request, so nothing is scanned ahead of it.
        let (limits, batch) =
            if client.authenticated { (limits, BATCH) } else { (Limits::BEFORE_AUTH, 1) };
        words.clear();
        requests.clear();
        let (mut end, registry) = (start, &*REGISTRY);
        loop {
            let first_word = words.len();
            let scanned = client.scanner.scan(&input[end..], &limits, words)?;
            let Scanned::Frame { len } = scanned else {
                return Ok(scanned);
            };
            end += len;
            let own = &words[first_word..];
            let entry = own.first().and_then(|name| registry.find(name));
            let entry = entry.filter(|it| it.subcommands.is_empty() && it.spec.accepts(own.len()));
            requests.push(Request { words: first_word..words.len(), end, entry });
            if requests.len() == batch || end - start >= TURN_BYTES {
                return Ok(scanned);
            }
        }
    }
}
