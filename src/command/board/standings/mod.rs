//! ZSTANDINGS: a whole leaderboard screen.

mod cursor;
mod cutoff;
mod group;
mod profile;
mod query;
mod table;

use std::borrow::Cow;
use std::ops::Range;

use cutoff::Cutoff;
use group::Among;
pub use query::GROUPS;
use query::{Page, Period, Query};
use table::{Places, Standing, Table};

use super::{read_groups, series_of};
use crate::acl::Access;
use crate::collections::{Direction, SortedSet};
use crate::command::{Arg, Args, Context, Error, Result};
use crate::keyspace::{Board, BoardError};
use crate::resp::Reply;

/// A member's row on a board, or a null.
pub fn write_own_row(reply: &mut Reply, set: &SortedSet, board: Board, member: Arg) {
    let table = Table::new(set.clone(), board.best_first, Places::Ordinal, board.kind.is_exact());
    table.write_optional(reply, table.standing_of(member));
}

pub struct Standings<'a>(Box<Query<'a>>);

impl<'a> Standings<'a> {
    pub fn parse(args: Args<'a>) -> Result<Self> {
        Query::parse(args).map(|query| Self(query.into()))
    }

    #[inline(never)]
    pub fn execute(self, context: &mut Context) -> Result {
        let (query, key) = (&*self.0, self.key_to_read(context)?);
        if context.is_cluster && !query.profiles.iter().all(|it| it.shares_slot_with(query.key)) {
            return Err(Error::ProfilesCrossSlots);
        }
        let board = context.keyspace.boards().of(&key);
        let (table, start) = (self.table(context, &key, board)?, context.reply.len());
        self.write(context, &table, board).inspect_err(|_| context.reply.truncate(start))
    }

    fn key_to_read(&self, context: &Context) -> Result<Cow<'a, [u8]>> {
        let Some(period) = self.0.period else { return Ok(self.0.key.into()) };
        let (series, now) = (series_of(context, self.0.key)?, context.keyspace.now);
        let key = match period {
            Period::Calendar(unit, ago) => series.period_key(unit, now, ago)?,
            Period::Rolling => series.window_at(now).ok_or(BoardError::NoWindow)?.0,
        };
        context.reach.require(&key, Access::READ).map(|()| key.into())
    }

    fn table(&self, context: &mut Context, key: Arg, board: Option<Board>) -> Result<Table> {
        let (query, keyspace) = (&*self.0, &mut *context.keyspace);
        let best_first = board.map(|it| it.best_first).or(query.best_first);
        let best_first = best_first.unwrap_or(Direction::Descending);
        let cutoff = query.cutoff.map(|text| Cutoff::parse(text, keyspace, key, best_first));
        let (cutoff, mut set) = (cutoff.transpose()?, keyspace.read::<SortedSet>(key)?.clone());
        if query.period.is_some() {
            keyspace.note_read(key);
        }
        let (groups, barred) =
            (&read_groups(keyspace, &query.among)?, read_groups(keyspace, &query.except)?);
        if !groups.is_empty() {
            let excepted = barred.iter().map(SortedSet::len).sum();
            set = Among { set: &set, groups, query, best_first, excepted }.narrow();
        }
        let mut table = Table::new(set, best_first, query.places, Board::kind(board).is_exact());
        if let Some(cutoff) = cutoff {
            table.cut_off(cutoff.count(table.set(), best_first));
        }
        if !barred.is_empty() {
            table.leave_out(&barred);
        }
        Ok(table)
    }

    /// The positions that are wanted. With MEMBERS there are none.
    fn positions(&self, table: &Table, board: Option<Board>) -> Result<Range<usize>> {
        let (total, count) = (table.total(), self.0.count.min(table.total()));
        let start = match self.0.page {
            Page::From(offset) => offset.min(total),
            Page::Around(member) => table.find(member).map_or(total, |(row, _)| {
                table.position_at(row).saturating_sub(self.0.count / 2).min(total - count)
            }),
            Page::After(cursor) => table.position_at(cursor::row_of(cursor, table, board)?),
            Page::Members(_) => total,
        };
        Ok(start..total.min(start + count))
    }

    fn write(&self, context: &mut Context, table: &Table, board: Option<Board>) -> Result {
        let (query, positions) = (&*self.0, self.positions(table, board)?);
        let rows = table.rows_at(positions.clone());
        let len =
            if let Page::Members(members) = query.page { members.len() } else { positions.len() };
        profile::check_size(&query.profiles, len)?;
        if query.viewer.is_some() {
            context.reply.map(4);
            context.reply.field("rows");
        }
        context.reply.array(len);
        let viewer = query.viewer.map(|viewer| table.standing_of(viewer));
        match query.profiles.is_empty() {
            true => self.write_bare(context.reply, table, rows.clone(), viewer),
            false => {
                let mut listed = Vec::with_capacity(len + 1);
                match query.page {
                    Page::Members(names) => {
                        listed.extend(names.iter().map(|it| table.standing_of(it)))
                    }
                    _ => table.visit(rows.clone(), |_, standing| {
                        listed.push(Some(standing));
                        true
                    }),
                }
                listed.extend(viewer);
                profile::write_rows(context, table, &query.profiles, &listed, viewer.is_some())?;
            }
        }
        if viewer.is_none() {
            return Ok(());
        }
        context.reply.field("total").count(table.total());
        let next = (positions.end < table.total())
            .then(|| cursor::cursor_at(table, rows.end, board.is_some()));
        context.reply.field("next").optional(next, Reply::bulk);
        Ok(())
    }

    fn write_bare(
        &self,
        reply: &mut Reply,
        table: &Table,
        rows: Range<usize>,
        viewer: Option<Option<Standing>>,
    ) {
        match self.0.page {
            Page::Members(names) => {
                names.iter().for_each(|name| table.write_optional(reply, table.standing_of(name)));
            }
            _ => table.stream(reply, rows),
        }
        viewer.into_iter().for_each(|standing| table.write_optional(reply.field("me"), standing));
    }
}
