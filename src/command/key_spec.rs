//! Which of a command's arguments are keys, and what it does with them.

use super::Arg;
use crate::acl::Access;
use crate::resp::number::parse_integer;

/// The command's name is argument 0.
#[derive(Clone, Copy, Debug)]
pub struct Keys {
    /// Keys at fixed positions: the first (0 for none), the last (negative from the end), the step.
    pub range: (i8, i8, i8),
    /// The argument that says how many keys follow it.
    pub counted_at: Option<usize>,
    pub optional: Option<&'static OptionalKeys>,
    /// It also reads keys that no argument spells out.
    pub has_unnamed: bool,
    /// Of the first key, if that differs from the others'.
    first_use: Option<Use>,
    /// Unless that is to read them, or for a write to update them.
    other_use: Option<Use>,
    pub channels: Option<Channels>,
    pub visit: Option<Visit>,
    /// What subscribers call its writes, unless that is its own name.
    pub event: Option<&'static str>,
}

/// The arguments that a user's rules on channels apply to.
#[derive(Clone, Copy, Debug)]
pub enum Channels {
    First,
    All,
    Patterns,
}

impl Channels {
    /// With whether they are patterns.
    pub fn among<'a>(self, words: &'a [Arg<'a>]) -> (&'a [Arg<'a>], bool) {
        let end = if matches!(self, Self::First) { 2 } else { words.len() };
        (&words[1..end], matches!(self, Self::Patterns))
    }
}

/// Keys that are the values of options.
#[derive(Debug)]
pub struct OptionalKeys {
    pub keywords: &'static [&'static str],
    /// Where the options start.
    pub from: usize,
    pub usage: Use,
    /// Picks the keys out of a request's words. Other values may look like a keyword.
    pub find: for<'a> fn(&'a [Arg<'a>]) -> Vec<Arg<'a>>,
    /// Whether half of the words after the keyword are keys, and not just the next.
    pub takes_half: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    Reads,
    /// Shows nothing of the contents.
    Measures,
    Updates,
    /// Updates, and shows the contents.
    Exchanges,
    Inserts,
    Deletes,
    /// Deletes, and shows what it has deleted.
    Takes,
    Overwrites,
    /// Overwrites, and shows the former contents if asked to.
    Sets,
    Creates,
    Unlinks,
    /// Updates or only reads, as its arguments say.
    Computes,
    /// Reads, and in Redis may store what it has worked out.
    Caches,
    /// Adds to the contents, which it shows.
    Absorbs,
    /// It is a channel, which only has a slot like a key.
    Routes,
}

impl Use {
    /// As COMMAND spells it.
    pub fn labels(self) -> &'static [&'static str] {
        match self {
            Self::Reads => &["RO", "access"],
            Self::Measures => &["RO"],
            Self::Updates => &["RW", "update"],
            Self::Exchanges => &["RW", "access", "update"],
            Self::Inserts => &["RW", "insert"],
            Self::Deletes => &["RW", "delete"],
            Self::Takes => &["RW", "access", "delete"],
            Self::Overwrites => &["OW", "update"],
            Self::Sets | Self::Computes => &["RW", "access", "update", "variable_flags"],
            Self::Creates => &["OW", "insert"],
            Self::Unlinks => &["RM", "delete"],
            Self::Caches => &["RW", "access"],
            Self::Absorbs => &["RW", "access", "insert"],
            Self::Routes => &["not_key"],
        }
    }

    /// What it comes to in one request.
    pub fn in_request(self, words: &[Arg]) -> Self {
        let has =
            |from, name: &[u8]| words.iter().skip(from).any(|it| it.eq_ignore_ascii_case(name));
        match self {
            Self::Sets if has(3, b"GET") => Self::Exchanges,
            Self::Sets => Self::Overwrites,
            Self::Computes if has(2, b"SET") || has(2, b"INCRBY") => Self::Exchanges,
            Self::Computes => Self::Reads,
            _ => self,
        }
    }

    /// What a user's rules must allow, if it is a key at all.
    pub fn access(self) -> Option<Access> {
        Some(match self {
            Self::Routes => return None,
            Self::Measures => Access::empty(),
            Self::Reads | Self::Caches => Access::READ,
            Self::Exchanges | Self::Takes | Self::Sets | Self::Computes | Self::Absorbs => {
                Access::all()
            }
            Self::Updates
            | Self::Inserts
            | Self::Deletes
            | Self::Overwrites
            | Self::Creates
            | Self::Unlinks => Access::WRITE,
        })
    }

    pub fn writes(self) -> bool {
        !matches!(self, Self::Reads | Self::Measures | Self::Caches | Self::Routes)
    }

    /// Whether the outcome is the same whatever the key held.
    pub fn ignores_contents(self) -> bool {
        matches!(self, Self::Overwrites | Self::Sets | Self::Creates | Self::Unlinks)
    }
}

/// What a command usually does in its first key, for looking ahead in a pipeline.
#[derive(Clone, Copy, Debug)]
pub enum Visit {
    /// The argument after the key is a member, whose score it reads.
    Score,
    /// It removes that member.
    Remove,
    /// This argument is a member, whose rank it reads.
    Rank(usize),
    /// Its last two arguments are a score and a member.
    Set,
    Increase,
    /// The two arguments after the key are scores.
    Between,
    /// It is ZSUBMIT, and so visits the key's periods too.
    Submit,
}

impl Keys {
    pub const NONE: Self = Self::range(0, 0, 0);
    pub const ONE: Self = Self::range(1, 1, 1);
    pub const TWO: Self = Self::range(1, 2, 1);
    pub const ALL: Self = Self::range(1, -1, 1);
    pub const UNNAMED: Self = Self { has_unnamed: true, ..Self::NONE };

    pub const fn range(first: i8, last: i8, step: i8) -> Self {
        Self {
            range: (first, last, step),
            counted_at: None,
            optional: None,
            has_unnamed: false,
            first_use: None,
            other_use: None,
            channels: None,
            visit: None,
            event: None,
        }
    }

    pub const fn counted(self, at: usize) -> Self {
        Self { counted_at: Some(at), ..self }
    }

    pub const fn and(self, optional: &'static OptionalKeys) -> Self {
        Self { optional: Some(optional), ..self }
    }

    pub const fn with_unnamed(self) -> Self {
        Self { has_unnamed: true, ..self }
    }

    pub const fn on(self, channels: Channels) -> Self {
        Self { channels: Some(channels), ..self }
    }

    pub const fn tells(self, event: &'static str) -> Self {
        Self { event: Some(event), ..self }
    }

    pub const fn to(self, visit: Visit) -> Self {
        Self { visit: Some(visit), ..self }
    }

    /// What it does with each key.
    pub const fn each(self, usage: Use) -> Self {
        Self { other_use: Some(usage), ..self }
    }

    /// What it does with the first key, and with the rest.
    pub const fn split(self, first: Use, others: Use) -> Self {
        Self { first_use: Some(first), other_use: Some(others), ..self }
    }

    /// It stores in the first key what it makes of the others.
    pub const fn storing(self) -> Self {
        self.split(Use::Overwrites, Use::Reads)
    }

    /// Of the first key and of the others.
    pub fn uses(self, is_write: bool) -> (Use, Use) {
        let others = self.other_use.unwrap_or(if is_write { Use::Updates } else { Use::Reads });
        (self.first_use.unwrap_or(others), others)
    }

    /// Whether `range` alone doesn't find them all.
    pub fn are_movable(self) -> bool {
        self.counted_at.is_some() || self.optional.is_some() || self.has_unnamed
    }

    /// The keys among a request's words, unless their count is wrong.
    pub fn among<'a>(self, words: &'a [Arg<'a>], is_write: bool) -> Option<Vec<(Arg<'a>, Use)>> {
        let mut keys: Vec<Arg> = Vec::new();
        if let (first @ 1.., last, step) = self.range {
            let last =
                if last < 0 { words.len() - last.unsigned_abs() as usize } else { last as usize };
            keys.extend(words.get(first as usize..=last)?.iter().step_by(step as usize));
        }
        if let Some(at) = self.counted_at {
            let count = usize::try_from(parse_integer(words.get(at)?)?).ok()?;
            keys.extend(words[at + 1..].get(..count)?);
        }
        let (first, others) = self.uses(is_write);
        let uses = [first].into_iter().chain(std::iter::repeat(others));
        let optional = self
            .optional
            .into_iter()
            .flat_map(|it| (it.find)(words).into_iter().map(|key| (key, it.usage)));
        Some(keys.into_iter().zip(uses).chain(optional).collect())
    }
}
