//! The options of ZSTANDINGS.

use itertools::Itertools;

use super::profile::{MAX_PROFILES, Profile};
use super::table::Places;
use crate::collections::Direction;
use crate::command::board::{counted_members, once};
use crate::command::{Arg, Args, Error, OptionalKeys, Result, Use};
use crate::keyspace::{Board, MAX_KEEP, Unit};

pub const GROUPS: OptionalKeys = OptionalKeys {
    keywords: &["AMONG", "EXCEPT"],
    from: 2,
    usage: Use::Reads,
    takes_half: false,
    find: |words| {
        let parsed = Query::parse(Args { command: "", rest: &words[1..] });
        parsed.into_iter().flat_map(|it| it.among.into_iter().chain(it.except)).collect()
    },
};

/// Which rows are wanted.
#[derive(Clone, Copy)]
pub enum Page<'a> {
    From(usize),
    Around(Arg<'a>),
    Members(&'a [Arg<'a>]),
    After(Arg<'a>),
}

#[derive(Clone, Copy)]
pub enum Period {
    /// So many periods ago.
    Calendar(Unit, u16),
    Rolling,
}

pub struct Query<'a> {
    pub key: Arg<'a>,
    pub period: Option<Period>,
    pub places: Places,
    pub best_first: Option<Direction>,
    pub cutoff: Option<Arg<'a>>,
    pub among: Vec<Arg<'a>>,
    /// They count as part of the group, since a player is not among their own friends.
    pub included: Vec<Arg<'a>>,
    pub except: Vec<Arg<'a>>,
    pub profiles: Vec<Profile<'a>>,
    /// Whose screen it is.
    pub viewer: Option<Arg<'a>>,
    pub page: Page<'a>,
    pub count: usize,
}

impl<'a> Query<'a> {
    pub fn parse(mut args: Args<'a>) -> Result<Self> {
        let mut query = Self {
            key: args.required()?,
            period: None,
            places: Places::Ordinal,
            best_first: None,
            cutoff: None,
            among: Vec::new(),
            included: Vec::new(),
            except: Vec::new(),
            profiles: Vec::new(),
            viewer: None,
            page: Page::From(0),
            count: 10,
        };
        let (mut page, mut cursor, mut unit, mut ago) = (None, None, None, None);
        while !args.is_empty() {
            if args.option("COUNT", 1) {
                query.count = args.natural()?;
            } else if args.option("TIES", 1) {
                query.places = args.choice(&Places::NAMED).ok_or(Error::Syntax)?;
            } else if args.option("AMONG", 1) {
                query.among.push(args.required()?);
            } else if args.option("INCLUDE", 1) {
                query.included.push(args.required()?);
            } else if args.option("EXCEPT", 1) {
                query.except.push(args.required()?);
            } else if args.option("PROFILE", 2) {
                query.profiles.push(Profile::parse(&mut args)?);
            } else if args.option("PERIOD", 1) {
                let named = args
                    .choice(&Unit::NAMED)
                    .map(Some)
                    .or_else(|| args.keyword("ROLLING").then_some(None));
                once(&mut unit, named.ok_or(Error::UnknownPeriod)?, "PERIOD")?;
            } else if args.option("AGO", 1) {
                once(&mut ago, args.integer()?, "AGO")?;
            } else if args.option("CUTOFF", 1) {
                once(&mut query.cutoff, args.required()?, "CUTOFF")?;
            } else if args.option("SCREEN", 1) {
                once(&mut query.viewer, args.required()?, "SCREEN")?;
            } else if args.option("AFTER", 1) {
                once(&mut cursor, args.required()?, "AFTER")?;
            } else if let Some(direction) = args.choice(&Board::DIRECTIONS) {
                if query.best_first.replace(direction).is_some_and(|other| other != direction) {
                    return Err(Error::HighWithLow);
                }
            } else if page.replace(Page::parse(&mut args)?).is_some() {
                return Err(Error::SeveralPages);
            }
        }
        if query.profiles.len() > MAX_PROFILES {
            return Err(Error::TooManyProfiles(MAX_PROFILES));
        }
        query.period = match (unit, ago.map_or(Ok(0), u16::try_from)) {
            (None, _) if ago.is_none() => None,
            (Some(Some(unit)), Ok(ago @ ..=MAX_KEEP)) => Some(Period::Calendar(unit, ago)),
            (Some(Some(_)), _) => return Err(Error::InvalidAgo(MAX_KEEP)),
            (Some(None), Ok(0)) => Some(Period::Rolling),
            _ => return Err(Error::AgoWithoutUnit),
        };
        // So that the next page is the same request, and a cursor.
        query.page = match (page, cursor) {
            (Some(Page::Members(_)), Some(_)) => return Err(Error::CursorWithMembers),
            _ => cursor.map(Page::After).or(page).unwrap_or(query.page),
        };
        for names in [&mut query.among, &mut query.included, &mut query.except] {
            if names.len() > 1 {
                *names = names.iter().copied().unique().collect();
            }
        }
        Ok(query)
    }
}

impl<'a> Page<'a> {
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
