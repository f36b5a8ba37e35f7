//! What the command tables say about a command, and the macros that write the tables.

use super::Keys;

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
        const NO_MANDATORY_KEYS = 1 << 13;
        const NO_MULTI = 1 << 14;
        /// Runs while a script keeps the server busy.
        const ALLOW_BUSY = 1 << 15;
        /// Runs at once between MULTI and EXEC.
        const UNQUEUED = 1 << 16;
        /// Runs for a RESP2 client that has subscriptions.
        const SUBSCRIBED = 1 << 17;
        /// Has an effect that others see, although it writes no key.
        const PUBLISHES = 1 << 18;
        /// Depends on the clock, so what is replayed is the deadline that its first key ends up with.
        const RESTATES_DEADLINE = 1 << 19;
        /// Might turn out differently elsewhere, so what is replayed is its first key's new value.
        const RESTATES_VALUE = 1 << 20;
        /// A write that Redis doesn't have, and that a Redis replica must therefore not see.
        const OWN = 1 << 21;
        /// Runs the queued commands, so it is admitted with their flags, and its refusal drops them.
        const RUNS_QUEUE = 1 << 22;
        /// May read, write or publish, as its script sees fit.
        const RUNS_SCRIPT = 1 << 23;
        /// An argument may be a password or a token.
        const SECRETS = 1 << 24;
        /// In the ACL category of that name, as all that is ADMIN is too.
        const DANGEROUS = 1 << 25;
        /// Only describes its keys, which doesn't count as using them.
        const SPARES_KEYS = 1 << 26;
        /// Uses its keys even for a client that has asked to spare them.
        const TOUCHES = 1 << 27;
        /// Exists only with `cluster-enabled`.
        const CLUSTER = 1 << 28;
        /// Uses or shows keys that no argument names, and asks its `Reach` about each.
        const ROAMS = 1 << 29;
        /// Changes all the keys that its first argument matches, so it is for administrators.
        const GOVERNS = 1 << 30;
        /// Reads past expired members, so it need not wait for their removal.
        const GLANCES = 1 << 31;
    }
}

impl Flags {
    /// The flags from `UNQUEUED` on, which Redis doesn't have and COMMAND therefore leaves out.
    pub const PRIVATE: Self = Self::from_bits_truncate(!(Self::UNQUEUED.bits() - 1));
    /// A command with one of these may have an effect that others see.
    pub const ACTS: Self = Self::WRITE.union(Self::PUBLISHES).union(Self::RUNS_SCRIPT);
    /// The reply to a command with one of these depends on the data, or reports an effect.
    pub const USES_DATA: Self = Self::ACTS.union(Self::READONLY);

    /// Like having one of [`Self::ACTS`], but a script that only reads doesn't count.
    pub fn may_act(self) -> bool {
        self.contains(Self::WRITE)
            || (self.intersects(Self::ACTS) && !self.contains(Self::READONLY))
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
    pub group: Group,
    pub rows: &'static [(Spec, H)],
}

/// What some families have in common.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Group {
    /// In COMMAND DOCS.
    pub name: &'static str,
    /// In the manual.
    pub heading: &'static str,
    /// For ACLs, with spaces between several.
    pub category: Option<&'static str>,
    /// What TYPE calls the values that its commands work on, unless they take any.
    pub value_type: Option<&'static str>,
}

impl Group {
    pub const fn new(name: &'static str, heading: &'static str) -> Self {
        Self { name, heading, category: None, value_type: None }
    }

    pub const fn category(self, category: &'static str) -> Self {
        Self { category: Some(category), ..self }
    }

    pub const fn on(self, value_type: &'static str) -> Self {
        Self { value_type: Some(value_type), ..self }
    }
}

/// One row of a table: `"name" arity [FLAGS] keys, "syntax", "summary"`.
macro_rules! spec {
    ($name:literal $arity:literal [$($flag:ident)*] $keys:expr, $syntax:literal, $summary:literal) => {
        $crate::command::Spec {
            name: $name,
            arity: $arity,
            flags: $crate::command::Flags::empty()$(.union($crate::command::Flags::$flag))*,
            keys: {
                #[allow(unused_imports)]
                use $crate::command::{Channels::*, Use::*};
                $keys
            },
            syntax: $syntax,
            summary: $summary,
        }
    };
}

/// Declares a family's enum, its table and its dispatch. Each variant holds a struct with an
/// `execute` method, and lists the commands that parse into that struct.
macro_rules! family {
    ($family:ident $group:expr; $($variant:ident($parsed:ty) {$(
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

pub(crate) use family;
pub(crate) use spec;
