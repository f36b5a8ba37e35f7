//! Loading what a batch of commands will read, so that their cache misses overlap. It only guesses:
//! a wrong guess costs time and changes nothing.

use crate::collections::{Errand, Exact, FieldWrite, Hash, Probe, Scouts, SortedSet, Ties};
use crate::command::{Amount, Arg, Flags, Submit, Visit};
use crate::engine::registry::Call;
use crate::keyspace::{Board, Boards, Keyspace, Rule};
use crate::resp::number::{parse_bound, parse_double};
use crate::short;

/// Up to this many keys, their table stays in the processor's cache.
const CACHED_KEYS: usize = 256;

#[inline(never)]
pub fn look_ahead<'a>(
    keyspace: &'a Keyspace,
    database: usize,
    calls: impl Iterator<Item = Call<'a>> + Clone,
) {
    let records = keyspace.databases()[database].records();
    let keyed = calls.filter_map(|call| Some((call, first_key(call)?)));
    if records.len() > CACHED_KEYS {
        let (mut latest, mut hashes): (Arg, _) = (&[], Vec::with_capacity(64));
        for (_, key) in keyed.clone() {
            if !short::equal(key, std::mem::replace(&mut latest, key)) {
                let hash = Hash::of(key);
                records.prefetch_slot(hash);
                hashes.push(hash);
            }
        }
        hashes.into_iter().for_each(|key| records.prefetch_record(key));
    }
    let mut field_writes = Vec::new();
    if keyspace.boards().has_exact() {
        field_writes =
            keyed.clone().map(|(call, _)| field_write(keyspace.boards(), call)).collect();
    }
    let (mut scouts, mut latest) = (Scouts::default(), None::<(Arg, Option<&SortedSet>)>);
    let mut destinations = None;
    for (at, (call @ Call { entry, words }, key)) in keyed.enumerate() {
        let visit = entry.spec.keys.visit;
        match visit {
            Some(Visit::Submit) => {
                scout_submission(keyspace, database, call, &mut destinations, &mut scouts);
                continue;
            }
            None if !call.has(Flags::RUNS_SCRIPT) => continue,
            _ => {}
        }
        let set = match latest {
            Some((last, Some(set))) if short::equal(last, key) && set.is_compact() => continue,
            Some((last, set)) if short::equal(last, key) => set,
            _ => records.get(key).and_then(|it| it.whole_value()?.as_scored().ok()),
        };
        latest = Some((key, set));
        match set {
            Some(set) if set.is_compact() => set.prefetch_if_compact(),
            Some(set) if let Some(Some((write, ties))) = field_writes.get(at) => {
                let member = Probe::new(words[words.len() - 1]);
                set.scout(&mut scouts, Errand::Fields(member, write, *ties));
            }
            Some(set) if let Some(visit) = visit => errands(
                visit,
                words,
                keyspace.boards(),
                #[inline(always)]
                |errand| set.scout(&mut scouts, errand),
            ),
            _ => {}
        }
    }
    scouts.run();
}

#[inline(always)]
fn first_key<'a>(call: Call<'a>) -> Option<Arg<'a>> {
    match *call.words {
        [_, key, ..] if call.entry.spec.keys.range.0 == 1 => Some(key),
        [_, _, count, key, ..] if call.has(Flags::RUNS_SCRIPT) && count != b"0" => Some(key),
        _ => None,
    }
}

#[inline(always)]
fn errands<'a>(visit: Visit, words: &[Arg<'a>], boards: &Boards, mut send: impl FnMut(Errand<'a>)) {
    let last = words.len() - 1;
    let member = |at: usize| Probe::new(words[at.min(last)]);
    let score = || rough_score(words[last - 1]);
    let ties = || Board::ties(boards.of(words[1]));
    let bound = |word: Arg| parse_bound(word.strip_prefix(b"(").unwrap_or(word)).unwrap_or(0.0);
    let errand = match visit {
        Visit::Score => Errand::Score(member(2).hash()),
        Visit::Rank(at) => Errand::Rank(member(at).hash()),
        Visit::Remove => Errand::Remove(member(2).hash()),
        Visit::Set => Errand::Set(member(last), score(), ties()),
        Visit::Increase => Errand::Increase(member(last), score(), ties()),
        Visit::Submit => return,
        Visit::Between => {
            send(Errand::CountBelow(bound(words[2])));
            Errand::CountBelow(bound(words[3]))
        }
    };
    send(errand);
}

/// For ZADD or ZINCRBY, on a board with several fields.
#[inline(never)]
fn field_write(boards: &Boards, Call { entry, words }: Call) -> Option<(FieldWrite, Ties)> {
    let visit = entry.spec.keys.visit.filter(|it| matches!(it, Visit::Set | Visit::Increase))?;
    let score = Some(words[words.len() - 2]).filter(|score| score.contains(&b'#'))?;
    let board = boards.of(words[1]).filter(|board| board.kind.fields() > 1)?;
    let given = Exact::read(score, board.kind).ok()?;
    Some((FieldWrite::new(given, matches!(visit, Visit::Increase)), Board::ties(Some(board))))
}

/// The sets that the submissions to a key go to.
struct Destinations<'a> {
    key: Arg<'a>,
    board: Board,
    sets: Vec<&'a SortedSet>,
    tokens: Option<&'a SortedSet>,
}

impl<'a> Destinations<'a> {
    fn of(keyspace: &'a Keyspace, database: usize, key: Arg<'a>) -> Option<Self> {
        let (records, series) =
            (keyspace.databases()[database].records(), keyspace.boards().series(key).ok()?);
        let set_at = |key: &[u8]| records.get(key)?.whole_value()?.as_scored().ok();
        let periods = series.periods_at(keyspace.now).chain(series.window_at(keyspace.now));
        let sets = set_at(key).into_iter().chain(periods.filter_map(|(key, _)| set_at(&key)));
        let tokens = set_at(&series.tokens_key());
        Some(Self { key, board: series.board(), sets: sets.collect(), tokens })
    }
}

#[inline(never)]
fn scout_submission<'a>(
    keyspace: &'a Keyspace,
    database: usize,
    call: Call<'a>,
    latest: &mut Option<Destinations<'a>>,
    scouts: &mut Scouts<'a>,
) {
    let Ok(Submit { key, member, score, token, .. }) = Submit::parse(call.args()) else { return };
    if latest.as_ref().is_none_or(|latest| latest.key != key) {
        *latest = Destinations::of(keyspace, database, key);
    }
    let Some(Destinations { board, sets, tokens, .. }) = latest else { return };
    let errand = if board.rule == Rule::Sum { Errand::Increase } else { Errand::Set };
    let errand = errand(Probe::new(member), rough_score(score), Board::ties(Some(*board)));
    sets.iter().for_each(|set| set.scout(scouts, errand));
    if let Some((tokens, token)) = tokens.zip(token) {
        tokens.scout(scouts, Errand::Score(Probe::new(token).hash()));
    }
}

#[inline(always)]
fn rough_score(score: Arg) -> f64 {
    parse_double(score).unwrap_or_else(|| first_field(score))
}

#[cold]
fn first_field(score: Arg) -> f64 {
    score.split(|&byte| byte == b'#').next().and_then(parse_double).unwrap_or(0.0)
}
