//! ZSTANDINGS: a whole leaderboard screen.

use std::ops::Range;

use super::counted_members;
use crate::collections::{Direction, Entry, Exact, Member, Probe, Score, SortedSet};
use crate::command::members::write_member;
use crate::command::{Arg, Args, Context, Error, OptionalKeys, Result, Use};
use crate::keyspace::{Board, Collection, Value};
use crate::resp::Reply;

type Scored<'a> = (Probe<'a>, Score<'a>);

pub const AMONG: OptionalKeys = OptionalKeys {
    keywords: &["AMONG"],
    from: 2,
    usage: Use::Reads,
    takes_half: false,
    find: |words| {
        let parsed = Standings::parse(Args { command: "", rest: &words[1..] });
        parsed.into_iter().flat_map(|it| it.among).collect()
    },
};

/// How equal scores are numbered.
#[derive(Clone, Copy)]
enum Places {
    Ordinal,
    Shared,
    Dense,
}

const PLACES: [(&str, Places); 3] =
    [("ORDINAL", Places::Ordinal), ("SHARED", Places::Shared), ("DENSE", Places::Dense)];

#[derive(Clone, Copy)]
enum Window<'a> {
    From(usize),
    Around(Arg<'a>),
    Members(&'a [Arg<'a>]),
}

pub struct Standings<'a> {
    key: Arg<'a>,
    places: Places,
    among: Option<Arg<'a>>,
    /// Counts as one of the group, since a player is not among their own friends.
    included: Option<Arg<'a>>,
    best_first: Option<Direction>,
    window: Option<Window<'a>>,
    count: usize,
}

impl<'a> Standings<'a> {
    pub fn parse(mut args: Args<'a>) -> Result<Self> {
        let mut standings = Self {
            key: args.required()?,
            places: Places::Ordinal,
            among: None,
            included: None,
            best_first: None,
            window: None,
            count: 10,
        };
        while !args.is_empty() {
            if args.option("TIES", 1) {
                standings.places = args.choice(&PLACES).ok_or(Error::Syntax)?;
            } else if args.option("AMONG", 1) {
                standings.among = args.optional();
            } else if args.option("INCLUDE", 1) {
                standings.included = args.optional();
            } else if args.option("COUNT", 1) {
                standings.count = args.natural()?;
            } else if let Some(direction) = args.choice(&Board::DIRECTIONS) {
                if standings.best_first.replace(direction).is_some_and(|other| other != direction) {
                    return Err(Error::HighWithLow);
                }
            } else if standings.window.replace(Window::parse(&mut args)?).is_some() {
                return Err(Error::SeveralWindows);
            }
        }
        Ok(standings)
    }

    pub fn execute(self, Context { keyspace, reply, .. }: &mut Context) -> Result {
        let board = keyspace.boards().of(self.key);
        let of_board = board.map(|board| board.best_first);
        let best_first = of_board.or(self.best_first).unwrap_or(Direction::Descending);
        let narrowed;
        let set = match self.among {
            None => keyspace.read(self.key)?,
            Some(group) => {
                let values = keyspace.values(&[self.key, group]);
                let set = values[0].as_deref().map_or(Ok(SortedSet::empty()), SortedSet::of)?;
                let group =
                    values[1].as_deref().map_or(Ok(SortedSet::empty()), Value::as_scored)?;
                narrowed = self.down_to_window(&narrow(set, group, self.included), best_first);
                &narrowed
            }
        };
        let table =
            Table { best_first, places: self.places, is_exact: Board::kind(board).is_exact() };
        let (count, row_of) = (self.count.min(set.len()), |name| table.row_of(set, name));
        let start = match self.window.unwrap_or(Window::From(0)) {
            Window::From(offset) => offset.min(set.len()),
            Window::Around(member) => row_of(member).map_or(set.len(), |(row, _)| {
                row.saturating_sub(self.count / 2).min(set.len() - count)
            }),
            Window::Members(members) => {
                reply.array(members.len());
                for &member in members {
                    let Some((row, score)) = row_of(member) else {
                        reply.null_array();
                        continue;
                    };
                    let entry = Entry { score, member: Member::text(member) };
                    table.write_row(reply, table.place(set, row, score), entry);
                }
                return Ok(());
            }
        };
        table.write(reply, set, start..set.len().min(start + count));
        Ok(())
    }

    /// A set of the best members, without those that are too far down to be shown.
    fn down_to_window(&self, ascending: &[Scored], best_first: Direction) -> SortedSet {
        let len = ascending.len();
        let above = match self.window.unwrap_or(Window::From(0)) {
            Window::From(offset) => offset,
            Window::Around(name) => {
                let member = Probe::new(name).member();
                let rank = ascending.iter().position(|(probe, _)| probe.member() == member);
                rank.map_or(0, |rank| best_first.rank(rank, len))
            }
            Window::Members(_) => len,
        };
        let kept = best_first.ascending_ranks(0..len.min(above.saturating_add(self.count)), len);
        SortedSet::from_ordered(ascending[kept].iter().copied())
    }
}

impl<'a> Window<'a> {
    fn parse(args: &mut Args<'a>) -> Result<Self> {
        if args.option("FROM", 1) {
            args.natural().map(Self::From)
        } else if args.option("AROUND", 1) {
            args.required().map(Self::Around)
        } else if args.option("MEMBERS", 1) {
            counted_members(args).map(Self::Members)
        } else {
            Err(Error::Syntax)
        }
    }
}

/// The members of `set` that are in the group, in the order that they have. It walks the smaller.
fn narrow<'a>(
    set: &'a SortedSet,
    group: &'a SortedSet,
    included: Option<Arg<'a>>,
) -> Vec<Scored<'a>> {
    let included = included.map(Probe::new).filter(|member| group.score(member).is_none());
    let walked = if set.len() <= group.len() { set } else { group };
    let mut candidates = walked.runs(0..walked.len()).into_vec();
    if set.len() <= group.len() {
        let mut shared = Vec::new();
        group.each_score(&candidates, |it| &it.0, |&it, score| shared.extend(score.map(|_| it)));
        candidates = shared;
    }
    candidates.extend(included.map(|probe| (probe, 0.0)));
    let mut found = Vec::with_capacity(candidates.len());
    set.each_score(
        &candidates,
        |it| &it.0,
        |it, score| found.extend(score.map(|score| (score, it))),
    );
    found.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    for tied in found.chunk_by_mut(|a, b| a.0 == b.0).filter(|tied| tied.len() > 1) {
        tied.sort_by_cached_key(|(_, (probe, _))| set.rank(probe).map(|(rank, _)| rank));
    }
    found.into_iter().map(|(score, &(probe, _))| (probe, score)).collect()
}

/// A way to read a set as rows, which count from 0 at the best.
#[derive(Clone, Copy)]
struct Table {
    best_first: Direction,
    places: Places,
    is_exact: bool,
}

impl Table {
    fn row_of<'s>(self, set: &'s SortedSet, member: Arg) -> Option<(usize, Score<'s>)> {
        let (rank, score) = set.rank(&Probe::new(member))?;
        Some((self.best_first.rank(rank, set.len()), score))
    }

    fn place(self, set: &SortedSet, row: usize, score: Score) -> usize {
        let (len, scores_through) = (set.len(), |rank| set.count_scores_through(rank));
        1 + match (self.places, self.best_first) {
            (Places::Ordinal, _) => row,
            (Places::Shared, Direction::Ascending) => set.count_below_score(score, false),
            (Places::Shared, Direction::Descending) => len - set.count_below_score(score, true),
            (Places::Dense, Direction::Ascending) => scores_through(row) - 1,
            (Places::Dense, Direction::Descending) => {
                scores_through(len - 1) - scores_through(len - 1 - row)
            }
        }
    }

    /// Only the first row's place takes a search.
    fn write(self, reply: &mut Reply, set: &SortedSet, mut rows: Range<usize>) {
        reply.array(rows.len());
        reply.stream(set, SortedSet::heap_bytes, move |set, reply, until| {
            let ranks = self.best_first.ascending_ranks(rows.clone(), set.len());
            let mut above = None;
            for entry in set.range(ranks, self.best_first) {
                let place = match (above, self.places) {
                    _ if reply.len() >= until => break,
                    (None, _) => self.place(set, rows.start, entry.score),
                    (Some((place, score)), Places::Shared | Places::Dense)
                        if score == entry.score =>
                    {
                        place
                    }
                    (Some((place, _)), Places::Dense) => place + 1,
                    (Some(_), _) => rows.start + 1,
                };
                self.write_row(reply, place, entry);
                (above, rows.start) = (Some((place, entry.score)), rows.start + 1);
            }
            rows.is_empty()
        });
    }

    /// An exact score is a string in RESP3 too, so that no client makes a double of it.
    #[inline]
    fn write_row(self, reply: &mut Reply, place: usize, Entry { score, member }: Entry) {
        reply.array(3);
        reply.count(place);
        write_member(reply, member);
        match self.is_exact.then(|| Exact::of(score).ok()).flatten() {
            Some(exact) => reply.bulk(exact.text(&mut [0; _])),
            None => reply.double(score.double),
        }
    }
}
