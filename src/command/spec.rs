//! What the command tables say about a command, and the macros that write the tables.

use super::Arg;
use crate::resp::number::parse_integer;

bitflags::bitflags! {
    /// In the order and, in lower case, the spelling that COMMAND reports.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u32 {
        const WRITE = 1 << 0;
        const READONLY = 1 << 1;
        /// May need more memory.
        const DENYOOM = 1 << 2;
        const ADMIN = 1 << 3;
        const PUBSUB = 1 << 4;
        const NOSCRIPT = 1 << 5;
        const BLOCKING = 1 << 6;
        /// Runs while data is being loaded.
        const LOADING = 1 << 7;
        /// Runs on a replica that has lost its primary.
        const STALE = 1 << 8;
        /// Is shown to monitors before it runs, not after, so that what it calls follows it.
        const SKIP_MONITOR = 1 << 9;
        const SKIP_SLOWLOG = 1 << 10;
        const FAST = 1 << 11;
        const NO_AUTH = 1 << 12;
        const NO_MULTI = 1 << 13;
        /// Runs while a script keeps the server busy.
        const ALLOW_BUSY = 1 << 14;
        /// Runs at once between MULTI and EXEC.
        const UNQUEUED = 1 << 15;
        /// Runs for a RESP2 client that has subscriptions.
        const SUBSCRIBED = 1 << 16;
        /// Has an effect that others see, although it writes no key.
        const PUBLISHES = 1 << 17;
        /// Depends on the clock, so what is replayed is the deadline that its first key ends up with.
        const RESTATES_DEADLINE = 1 << 18;
        /// Might turn out differently elsewhere, so what is replayed is its first key's new value.
        const RESTATES_VALUE = 1 << 19;
        /// A write that Redis doesn't have, and that a Redis replica must therefore not see.
        const OWN = 1 << 20;
    }
}

impl Flags {
    /// The flags from `UNQUEUED` on, which Redis doesn't have and COMMAND therefore leaves out.
    pub const PRIVATE: Self = Self::from_bits_truncate(!(Self::UNQUEUED.bits() - 1));
}

/// Which arguments are keys. The command's name is argument 0.
#[derive(Clone, Copy, Debug)]
pub struct Keys {
    /// Keys at fixed positions: the first (0 for none), the last (negative from the end), the step.
    pub range: (i8, i8, i8),
    /// The argument that says how many keys follow it.
    pub counted_at: Option<usize>,
    pub visit: Option<Visit>,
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
}

impl Keys {
    pub const NONE: Self = Self::range(0, 0, 0);
    pub const ONE: Self = Self::range(1, 1, 1);
    pub const TWO: Self = Self::range(1, 2, 1);
    pub const ALL: Self = Self::range(1, -1, 1);

    pub const fn range(first: i8, last: i8, step: i8) -> Self {
        Self { range: (first, last, step), counted_at: None, visit: None }
    }

    pub const fn counted(self, at: usize) -> Self {
        Self { counted_at: Some(at), ..self }
    }

    pub const fn to(self, visit: Visit) -> Self {
        Self { visit: Some(visit), ..self }
    }

    /// The keys among a request's words, unless their count is wrong.
    pub fn among<'a>(self, words: &[Arg<'a>]) -> Option<Vec<Arg<'a>>> {
        let mut keys = Vec::new();
        if let (first @ 1.., last, step) = self.range {
            let last =
                if last < 0 { words.len() - last.unsigned_abs() as usize } else { last as usize };
            keys.extend(words.get(first as usize..=last)?.iter().step_by(step as usize));
        }
        if let Some(at) = self.counted_at {
            let count = usize::try_from(parse_integer(words.get(at)?)?).ok()?;
            keys.extend(words[at + 1..].get(..count)?);
        }
        Some(keys)
    }
}

#[derive(Debug)]
pub struct Spec {
    /// In lower case. A subcommand is `container|name`.
    pub name: &'static str,
    /// The number of words, the name included. If negative, at least that many.
    pub arity: i32,
    pub flags: Flags,
    pub keys: Keys,
    /// The arguments, in the notation of Redis's manual.
    pub syntax: &'static str,
    pub summary: &'static str,
}

impl Spec {
    #[inline]
    pub fn accepts(&self, words: usize) -> bool {
        let wanted = self.arity.unsigned_abs() as usize;
        if self.arity < 0 { words >= wanted } else { words == wanted }
    }
}

/// The commands of one family, each with what handles it.
pub struct Family<H: 'static> {
    /// The group's name in COMMAND DOCS.
    pub group: &'static str,
    pub rows: &'static [(Spec, H)],
}

/// One row of a table: `"name" arity [FLAGS] keys, "syntax", "summary"`.
macro_rules! spec {
    ($name:literal $arity:literal [$($flag:ident)*] $keys:expr, $syntax:literal, $summary:literal) => {
        $crate::command::Spec {
            name: $name,
            arity: $arity,
            flags: $crate::command::Flags::empty()$(.union($crate::command::Flags::$flag))*,
            keys: $keys,
            syntax: $syntax,
            summary: $summary,
        }
    };
}

/// Declares a family's enum, its table and its dispatch. Each variant holds a struct with an
/// `execute` method, and lists the commands that parse into that struct.
macro_rules! family {
    ($family:ident $group:literal; $($variant:ident($parsed:ty) {$(
        $name:literal $arity:literal [$($flag:ident)*] $keys:expr => $parse:expr,
        $syntax:literal, $summary:literal;
    )+})+) => {
        pub enum Command<'a> {
            $($variant($parsed),)+
        }

        impl Command<'_> {
            #[inline]
            pub fn execute(self, context: &mut $crate::command::Context) -> $crate::command::Result {
                match self {
                    $(Self::$variant(parsed) => parsed.execute(context),)+
                }
            }
        }

        pub const FAMILY: $crate::command::Family<$crate::command::Parser> = $crate::command::Family {
            group: $group,
            rows: &[$($((
                $crate::command::spec!($name $arity [$($flag)*] $keys, $syntax, $summary),
                |args| $crate::command::parse_with(args, $parse).map(|parsed| $crate::command::Command::$family(Command::$variant(parsed))),
            ),)+)+],
        };
    };
}

pub(crate) use {family, spec};
