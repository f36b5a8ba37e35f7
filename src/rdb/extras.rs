//! What Redis has no place for in a sorted set: members' deadlines, exact scores, and a window's
//! submissions. In a file each is a note before its key. In a payload they follow the value, where
//! Redis doesn't look.

use std::io::{self, Write};

use integer_encoding::VarIntWriter;

use super::decode::{self, Decoded};
use super::encode;
use super::error::{Cause, Result};
use super::format::{Dialect, opcode, tag};
use super::input::Input;
use crate::collections::{
    Builder, Entry, Exact, Inexact, Probe, ScoreKind, SortedSet, Ties, conversion,
};
use crate::keyspace::{Collection, Ledger, Timed, Timers, Value};
use crate::varint::take_varint;

const DEADLINES_NOTE: &str = "zsetd-deadlines";
const WINDOW_NOTE: &str = "zsetd-window";
const SCORES_NOTE: &str = "zsetd-scores";

/// No bytes stand for none.
#[derive(Default)]
pub struct Extras {
    /// A sorted set with no tag.
    deadlines: Vec<u8>,
    /// The number of later fields, and for each a 1 if it is inverted. Then, for each member in rank
    /// order, its first field less its double, and its later fields. All are zigzag varints.
    scores: Vec<u8>,
    /// Strings: each member that has submissions, and its history.
    window: Vec<u8>,
}

impl Extras {
    pub fn of(value: &Value) -> io::Result<Self> {
        let mut extras = Self::default();
        if let Some(Timers { deadlines, ledger }) = value.as_timed().map(Timed::timers) {
            if !deadlines.is_empty() {
                encode::value(&mut extras.deadlines, deadlines.clone().into())?;
            }
            for (member, history) in ledger.iter() {
                encode::string(&mut extras.window, &member)?;
                encode::string(&mut extras.window, history)?;
            }
        }
        if let Some(set) = SortedSet::of(value).ok().filter(|set| conversion::has_rests(set)) {
            write_scores(&mut extras.scores, set)?;
        }
        Ok(extras)
    }

    pub fn write_before_key(&self, out: &mut impl Write) -> io::Result<()> {
        let notes = [
            (DEADLINES_NOTE, &self.deadlines),
            (SCORES_NOTE, &self.scores),
            (WINDOW_NOTE, &self.window),
        ];
        let mut present = notes.into_iter().filter(|(_, bytes)| !bytes.is_empty());
        present.try_for_each(|(name, bytes)| encode::note(out, name, bytes))
    }

    /// The deadlines come last and bare. No sorted set starts as a note does.
    pub fn write_after_value(mut self, out: &mut impl Write) -> io::Result<()> {
        let deadlines = std::mem::take(&mut self.deadlines);
        self.write_before_key(out)?;
        out.write_all(&deadlines)
    }

    pub fn read_after_value(mut bytes: &[u8]) -> Result<Self> {
        let mut extras = Self::default();
        while let Some((&opcode::NOTE, note)) = bytes.split_first() {
            let mut input = Input::new(note);
            let name = input.string()?;
            *extras.named(&name).ok_or(Cause::Damaged("a note is unknown"))? = input.string()?;
            bytes = &note[input.offset() as usize..];
        }
        extras.deadlines.extend(bytes);
        Ok(extras)
    }

    /// Where a note's value belongs, if it is one of these.
    pub fn named(&mut self, name: &[u8]) -> Option<&mut Vec<u8>> {
        match str::from_utf8(name).ok()? {
            DEADLINES_NOTE => Some(&mut self.deadlines),
            SCORES_NOTE => Some(&mut self.scores),
            WINDOW_NOTE => Some(&mut self.window),
            _ => None,
        }
    }

    /// Whether the value must be read with its ties in the order in which they were written.
    pub fn needs_tie_order(&self) -> bool {
        !self.scores.is_empty()
    }

    pub fn apply(self, value: Value) -> Result<Value> {
        let mut members = match value {
            value if self.deadlines.len() + self.scores.len() + self.window.len() == 0 => {
                return Ok(value);
            }
            Value::SortedSet(members) => members,
            _ => return Err(Cause::Damaged("a note is for a sorted set, and its key holds none")),
        };
        if !self.scores.is_empty() {
            let exact = with_scores(members, &self.scores);
            members =
                exact.ok_or(Cause::Damaged("exact scores don't fit the members of their key"))?;
        }
        let deadlines = read_deadlines(&self.deadlines, &members)?;
        let ledger = read_ledger(&self.window, &members)?;
        Ok(Timed::value(members, Timers { deadlines, ledger }))
    }
}

fn read_deadlines(bytes: &[u8], members: &SortedSet) -> Result<SortedSet> {
    if bytes.is_empty() {
        return Ok(SortedSet::default());
    }
    let mut input = Input::new(bytes);
    match decode::value(&mut input, tag::ZSET, Dialect::Redis, Ties::NewestLast)? {
        Decoded::Value(Value::SortedSet(deadlines))
            if input.offset() == bytes.len() as u64
                && Timed::are_deadlines_of(&deadlines, members) =>
        {
            Ok(deadlines)
        }
        _ => Err(Cause::Damaged("deadlines don't fit the members of their key")),
    }
}

fn read_ledger(bytes: &[u8], members: &SortedSet) -> Result<Ledger> {
    let (mut input, mut ledger) = (Input::new(bytes), Ledger::default());
    while input.offset() < bytes.len() as u64 {
        let (member, history) = (input.string()?, input.string()?);
        if members.score(&Probe::new(&member)).is_none() || !ledger.restore(&member, &history) {
            return Err(Cause::Damaged("submissions don't fit the members of their window"));
        }
    }
    Ok(ledger)
}

fn write_scores(out: &mut Vec<u8>, set: &SortedSet) -> io::Result<()> {
    let exact = |entry: Entry| Exact::of(entry.score).map_err(io::Error::other);
    let kind = exact(set.at(0))?.kind();
    let mut put = |number: i64| out.write_varint(number).map(drop);
    put(kind.fields() as i64 - 1)?;
    (1..kind.fields()).try_for_each(|field| put(kind.is_inverted(field).into()))?;
    for entry in set.iter() {
        let exact = exact(entry)?;
        put((i128::from(exact.first()) - entry.score.double as i128) as i64)?;
        exact.fields()[1..].iter().try_for_each(|&field| put(field))?;
    }
    Ok(())
}

fn with_scores(rounded: SortedSet, mut bytes: &[u8]) -> Option<SortedSet> {
    let mut take = || take_varint::<i64>(&mut bytes);
    let kind = (0..take()?).try_fold(ScoreKind::EXACT, |kind, _| kind.then(take()? == 1))?;
    let mut builder = Builder::new(Ties::NewestLast);
    let mut push = |Entry { score, member }: Entry| {
        let first = i64::try_from((score.double as i128).checked_add(take()?.into())?).ok();
        let first = first.filter(|&first| first as f64 == score.double);
        let later = (1..kind.fields()).map(|_| take());
        let fields = [first].into_iter().chain(later).map(|it| it.ok_or(Inexact::Fields));
        builder.push(Entry { score: Exact::new(kind, fields).ok()?.encode().score(), member });
        Some(())
    };
    rounded.consume(|entry| push(entry).ok_or(())).ok()?;
    builder.finish().ok().filter(|set| bytes.is_empty() && conversion::has_rests(set))
}
