//! Where a page has ended, in a form that holds while members move.
//!
//! The score says it, unless the page ends inside a tie. A plain set's ties go by member, so there the
//! last name says the rest. A board's go by arrival, which takes no memory and so has no number. Its
//! cursor names a few members on both sides of the end, and the first that is still there marks it.

use itertools::Itertools;

use super::table::Table;
use crate::collections::{Entry, Member, Probe, Score};
use crate::command::board::score_text::{read_score, with_whole_text};
use crate::command::{Arg, Error, Result};
use crate::keyspace::Board;
use crate::resp::number::parse_integer;
use crate::resp::{decode_request, encode_request};

/// Stands for the first page.
const START: &str = "0";
/// On each side.
const MAX_ANCHORS: usize = 8;
const MIN_WITNESSES: usize = 3;
const MAX_ANCHOR_LEN: usize = 256;

struct Cursor<'a> {
    score: Arg<'a>,
    /// The last that were shown, the latest first.
    behind: &'a [Arg<'a>],
    /// The next with the same score.
    ahead: &'a [Arg<'a>],
    /// If there are more than those: how many of the tie were shown, and its last member.
    beyond: Option<(usize, Option<Arg<'a>>)>,
}

impl<'a> Cursor<'a> {
    fn encode(&self) -> String {
        let counts = [self.behind.len(), self.ahead.len()].map(|len| len as u8);
        let shown = self.beyond.map(|(shown, _)| shown.to_string());
        let mut words = [&[self.score, &counts], self.behind, self.ahead].concat();
        words.extend(shown.as_ref().map(String::as_bytes));
        words.extend(self.beyond.and_then(|(_, last)| last));
        let mut bytes = Vec::with_capacity(256);
        encode_request(&words, &mut bytes);
        const_hex::encode(bytes)
    }

    fn decode(mut words: &'a [Arg<'a>]) -> Option<Self> {
        let &[score, &[behind, ahead]] = words.split_off(..2)? else { return None };
        let (behind, ahead) = (words.split_off(..behind.into())?, words.split_off(..ahead.into())?);
        let beyond = match words.first() {
            Some(shown) => Some((parse_integer(shown)?.try_into().ok()?, words.get(1).copied())),
            None => None,
        };
        Some(Self { score, behind, ahead, beyond })
    }

    fn row_on_board(&self, table: &Table, score: Score) -> usize {
        let tie = table.rows_with(score);
        let row_of = |name: Arg| {
            table.locate(&Probe::new(name)).map(|(row, _)| row).filter(|row| tie.contains(row))
        };
        let anchors = self.behind.iter().rev().chain(self.ahead);
        let rows: Vec<_> = anchors.filter_map(|name| row_of(name)).collect();
        let start = match (rows.iter().position_min(), self.beyond) {
            (first, None) => first.map_or(tie.end, |first| rows[first]),
            (None, Some(_)) => tie.start,
            // One that has left the tie and come back is at its end, beyond some that are unseen. So it
            // must be no further in than the page went, and some that followed it must still do so.
            (Some(first), Some((shown, last))) => {
                let (row, last) = (rows[first], last.and_then(row_of));
                let witnesses = rows.len() - first - 1 + usize::from(last.is_some());
                let is_unmoved = row <= tie.start.saturating_add(shown)
                    && last.is_none_or(|last| row < last)
                    && witnesses >= MIN_WITNESSES;
                if is_unmoved { row } else { tie.start }
            }
        };
        let was_shown =
            |it: &Entry| self.behind.iter().any(|&name| it.member == Member::text(name));
        start + table.entries(start..tie.end).take_while(was_shown).count()
    }
}

/// The cursor for the page that starts at this row.
pub fn cursor_at(table: &Table, row: usize, is_board: bool) -> String {
    let Some(last) = table.entries(row.saturating_sub(1)..row).next() else { return START.into() };
    let is_short = |entry: &Entry| entry.member.len() <= MAX_ANCHOR_LEN;
    let (mut behind, mut ahead, mut beyond) = (vec![last.member.to_vec()], Vec::new(), None);
    let next = table.entries(row..table.set().len().min(row + 1)).next();
    if is_board && next.is_some_and(|next| next.score == last.score) {
        let tie = table.rows_with(last.score);
        let following = table.entries(row..tie.end.min(row + MAX_ANCHORS));
        ahead.extend(following.take_while(is_short).map(|it| it.member.to_vec()));
        if row + ahead.len() < tie.end {
            let earlier = table.entries(tie.start.max(row.saturating_sub(MAX_ANCHORS))..row - 1);
            let earlier = Vec::from_iter(earlier).into_iter().rev().take_while(is_short);
            behind.extend(earlier.map(|it| it.member.to_vec()));
            let end = table.entries(tie.end - 1..tie.end).find(is_short);
            beyond = Some((row - tie.start, end.map(|it| it.member.to_vec())));
        }
    }
    let [behind, ahead] =
        [&behind, &ahead].map(|names| Vec::from_iter(names.iter().map(Vec::as_slice)));
    let beyond = beyond.as_ref().map(|(shown, last)| (*shown, last.as_deref()));
    with_whole_text(last.score, |score| {
        Cursor { score, behind: &behind, ahead: &ahead, beyond }.encode()
    })
}

/// The row at which a cursor's page starts now.
pub fn row_of(cursor: Arg, table: &Table, board: Option<Board>) -> Result<usize> {
    if cursor == START.as_bytes() {
        return Ok(0);
    }
    let bytes = const_hex::decode(cursor).map_err(|_| Error::InvalidCursor)?;
    let words = decode_request(&mut &bytes[..]).ok_or(Error::InvalidCursor)?;
    let cursor = Cursor::decode(&words).ok_or(Error::InvalidCursor)?;
    let score = read_score(cursor.score, Board::kind(board)).map_err(|_| Error::InvalidCursor)?;
    let member = Member::text(cursor.behind.first().ok_or(Error::InvalidCursor)?);
    Ok(match board {
        Some(_) => cursor.row_on_board(table, score.score()),
        None => table.row_after(Entry { score: score.score(), member }),
    })
}
