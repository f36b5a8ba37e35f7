//! Loading what a batch of commands will read, so that their cache misses overlap. It only guesses:
//! a wrong guess costs time and changes nothing.

use crate::collections::{Errand, Hash, Probe, Scouts, SortedSet};
use crate::command::{Arg, Visit};
use crate::engine::registry::Call;
use crate::keyspace::{Board, Boards, Keyspace};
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
    let keyed = calls.filter(|call| call.entry.spec.keys.range.0 == 1);
    if records.len() > CACHED_KEYS {
        let (mut latest, mut hashes): (Arg, _) = (&[], Vec::with_capacity(64));
        for key in keyed.clone().map(|call| call.words[1]) {
            if !short::equal(key, std::mem::replace(&mut latest, key)) {
                let hash = Hash::of(key);
                records.prefetch_slot(hash);
                hashes.push(hash);
            }
        }
        hashes.into_iter().for_each(|key| records.prefetch_record(key));
    }
    let (mut scouts, mut latest) = (Scouts::default(), None::<(Arg, Option<&SortedSet>)>);
    for Call { entry, words } in keyed {
        let Some(visit) = entry.spec.keys.visit else { continue };
        let set = match latest {
            Some((key, Some(set))) if short::equal(key, words[1]) && set.is_compact() => {
                continue;
            }
            Some((key, set)) if short::equal(key, words[1]) => set,
            _ => records.get(words[1]).and_then(|it| it.whole_value()?.as_scored().ok()),
        };
        latest = Some((words[1], set));
        match set {
            Some(set) if set.is_compact() => set.prefetch_if_compact(),
            Some(set) => errands(
                visit,
                words,
                keyspace.boards(),
                #[inline(always)]
                |errand| set.scout(&mut scouts, errand),
            ),
            None => {}
        }
    }
    scouts.run();
}

#[inline(always)]
fn errands<'a>(visit: Visit, words: &[Arg<'a>], boards: &Boards, mut send: impl FnMut(Errand<'a>)) {
    let last = words.len() - 1;
    let member = |at: usize| Probe::new(words[at.min(last)]);
    let score = || parse_double(words[last - 1]).unwrap_or_else(|| first_field(words[last - 1]));
    let ties = || Board::ties(boards.of(words[1]));
    let bound = |word: Arg| parse_bound(word.strip_prefix(b"(").unwrap_or(word)).unwrap_or(0.0);
    let errand = match visit {
        Visit::Score => Errand::Score(member(2).hash()),
        Visit::Rank(at) => Errand::Rank(member(at).hash()),
        Visit::Remove => Errand::Remove(member(2).hash()),
        Visit::Set => Errand::Set(member(last), score(), ties()),
        Visit::Increase => Errand::Increase(member(last), score(), ties()),
        Visit::Between => {
            send(Errand::CountBelow(bound(words[2])));
            Errand::CountBelow(bound(words[3]))
        }
    };
    send(errand);
}

#[cold]
fn first_field(score: Arg) -> f64 {
    score.split(|&byte| byte == b'#').next().and_then(parse_double).unwrap_or(0.0)
}
