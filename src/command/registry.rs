//! Finds a request's command among some tables. `H` is what handles a command.

use super::{Arg, Args, Error, Family, Flags, Group, Result, Spec, Use, quoted};
use crate::keyspace::{Classes, Event};
use crate::short;

/// The ACL categories, in Redis's order.
pub const CATEGORIES: &str = "@keyspace @read @write @set @sortedset @list @hash @string @bitmap \
    @hyperloglog @geo @stream @pubsub @admin @fast @slow @blocking @dangerous @connection \
    @transaction @scripting";

pub struct Entry<H> {
    /// Its place among the registry's entries.
    pub index: usize,
    pub spec: &'static Spec,
    pub group: Group,
    pub handler: H,
    pub event: Event,
    /// The entries named `this|something`.
    pub subcommands: Vec<usize>,
    name_words: usize,
}

impl<H> Entry<H> {
    /// The rows of some families, each with what `handler` makes of its own.
    pub fn all_of<R: Copy>(
        families: &'static [Family<R>],
        handler: fn(R) -> H,
    ) -> impl Iterator<Item = Self> {
        families.iter().flat_map(move |family| {
            family.rows.iter().map(move |(spec, row)| Self {
                index: 0,
                name_words: spec.name.split('|').count(),
                spec,
                group: family.group,
                event: match spec.flags.contains(Flags::READONLY) {
                    true => Event::MISS,
                    false => Event(
                        Classes::of_type(family.group.value_type),
                        spec.keys.event.unwrap_or(spec.name),
                    ),
                },
                handler: handler(*row),
                subcommands: Vec::new(),
            })
        })
    }

    /// Fails unless the number of words fits.
    #[inline]
    pub fn call<'a>(&'static self, words: &'a [Arg<'a>]) -> Result<Call<'a, H>> {
        match self.spec.accepts(words.len()) {
            true => Ok(Call { entry: self, words }),
            false => Err(Error::Arity(self.spec.name)),
        }
    }

    /// The last word of the name.
    pub fn own_name(&self) -> &'static str {
        self.spec.name.rsplit('|').next().unwrap_or_default()
    }

    /// Whether it does nothing without a subcommand.
    pub fn is_mere_container(&self) -> bool {
        !self.subcommands.is_empty() && !self.spec.accepts(1)
    }

    pub fn is_subcommand(&self) -> bool {
        self.name_words > 1
    }

    /// Those of [`CATEGORIES`] that it is in.
    pub fn categories(&self) -> Vec<&'static str> {
        let has = |flags| self.spec.flags.intersects(flags);
        let by_flags = [
            ("@read", has(Flags::READONLY) && !has(Flags::RUNS_SCRIPT)),
            ("@write", has(Flags::WRITE) && !has(Flags::GOVERNS)),
            ("@pubsub", has(Flags::PUBSUB)),
            ("@admin", has(Flags::ADMIN | Flags::GOVERNS)),
            ("@fast", has(Flags::FAST)),
            ("@slow", !has(Flags::FAST)),
            ("@blocking", has(Flags::BLOCKING)),
            ("@dangerous", has(Flags::ADMIN | Flags::GOVERNS | Flags::DANGEROUS)),
        ];
        let is_in_group = !self.is_mere_container() && !has(Flags::GOVERNS);
        let by_group = self.group.category.filter(|_| is_in_group).unwrap_or_default();
        let is_in = |&name: &&str| {
            by_group.split(' ').any(|it| it == name) || by_flags.contains(&(name, true))
        };
        CATEGORIES.split(' ').filter(is_in).collect()
    }
}

/// A request whose command exists and has a fitting number of arguments.
pub struct Call<'a, H: 'static> {
    pub entry: &'static Entry<H>,
    pub words: &'a [Arg<'a>],
}

impl<H> Copy for Call<'_, H> {}

impl<H> Clone for Call<'_, H> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'a, H> Call<'a, H> {
    #[inline]
    pub fn args(self) -> Args<'a> {
        Args { command: self.entry.spec.name, rest: &self.words[self.entry.name_words..] }
    }

    /// Whether the command has any of these flags.
    #[inline]
    pub fn has(self, flags: Flags) -> bool {
        self.entry.spec.flags.intersects(flags)
    }

    pub fn keys(self) -> Option<Vec<(Arg<'a>, Use)>> {
        self.entry.spec.keys.among(self.words, self.has(Flags::WRITE))
    }
}

pub struct Registry<H> {
    pub entries: Vec<Entry<H>>,
    /// The entries by their short names, in lower case and in upper case, with linear probing.
    by_spelling: Box<[Option<(Spelling, usize)>; SPELLINGS]>,
}

const SPELLINGS: usize = 2048;

/// A short name as numbers, which are quick to hash and to compare.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Spelling([u64; 2], usize);

impl Spelling {
    #[inline(always)]
    fn of(name: &[u8]) -> Option<Self> {
        (name.len() <= short::MAX_LEN).then(|| Self(short::ends(name), name.len()))
    }

    /// Its own slot, or the free one where it would go.
    #[inline(always)]
    fn slot_in(self, table: &[Option<(Self, usize)>; SPELLINGS]) -> usize {
        let [front, back] = self.0;
        let mixed = (front.swap_bytes() ^ back).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut at = (mixed >> (64 - SPELLINGS.ilog2())) as usize;
        while table[at].is_some_and(|(other, _)| other != self) {
            at = (at + 1) % SPELLINGS;
        }
        at
    }
}

impl<H> Registry<H> {
    pub fn new(entries: impl Iterator<Item = Entry<H>>) -> Self {
        let mut entries: Vec<_> = entries.collect();
        let names: Vec<&str> = entries.iter().map(|entry| entry.spec.name).collect();
        let mut by_spelling = Box::new([None; SPELLINGS]);
        for (at, name) in names.iter().enumerate() {
            assert!(!names[..at].contains(name), "{name} has two rows");
            entries[at].index = at;
            match name.split_once('|') {
                Some((container, _)) => {
                    let container = names.iter().position(|name| *name == container);
                    entries[container.expect("a subcommand's container has a row")]
                        .subcommands
                        .push(at);
                }
                None => {
                    let cases = [name.to_string(), name.to_uppercase()];
                    for spelling in cases.iter().filter_map(|it| Spelling::of(it.as_bytes())) {
                        by_spelling[spelling.slot_in(&by_spelling)] = Some((spelling, at));
                    }
                }
            }
        }
        assert!(by_spelling.iter().flatten().count() <= SPELLINGS / 2, "probes must stay short");
        Self { entries, by_spelling }
    }

    pub fn top_level(&self) -> impl Iterator<Item = &Entry<H>> {
        self.entries.iter().filter(|entry| !entry.is_subcommand())
    }

    pub fn subcommands<'r>(
        &'r self,
        container: &'r Entry<H>,
    ) -> impl ExactSizeIterator<Item = &'r Entry<H>> {
        container.subcommands.iter().map(|&at| &self.entries[at])
    }

    /// Looks up a full name such as `client|id`.
    pub fn named(&self, name: &[u8]) -> Option<&Entry<H>> {
        self.entries.iter().find(|entry| name.eq_ignore_ascii_case(entry.spec.name.as_bytes()))
    }

    /// Looks up a command that is not a subcommand.
    #[inline(always)]
    pub fn find(&self, name: &[u8]) -> Option<&Entry<H>> {
        self.spelt(name).or_else(|| self.find_in_any_case(name))
    }

    #[inline(always)]
    fn spelt(&self, name: &[u8]) -> Option<&Entry<H>> {
        let (_, at) = self.by_spelling[Spelling::of(name)?.slot_in(&self.by_spelling)]?;
        Some(&self.entries[at])
    }

    #[cold]
    fn find_in_any_case(&self, name: &[u8]) -> Option<&Entry<H>> {
        match name.len() {
            ..=short::MAX_LEN => self.spelt(&name.to_ascii_lowercase()),
            _ => self.named(name).filter(|entry| !entry.is_subcommand()),
        }
    }

    /// `words` is not empty.
    #[inline(always)]
    pub fn look_up(&self, words: &[Arg]) -> Result<&Entry<H>> {
        let (name, rest) = (words[0], &words[1..]);
        let mut entry = self.find(name).ok_or_else(|| Error::unknown_command(name, rest))?;
        if !entry.subcommands.is_empty()
            && let Some(word) = rest.first()
        {
            let found = self
                .subcommands(entry)
                .find(|sub| word.eq_ignore_ascii_case(sub.own_name().as_bytes()));
            entry = found.ok_or_else(|| {
                Error::UnknownSubcommand(Box::new((quoted(word), entry.spec.name)))
            })?;
        }
        Ok(entry)
    }

    /// `words` is not empty.
    #[inline(always)]
    pub fn resolve<'a>(&'static self, words: &'a [Arg<'a>]) -> Result<Call<'a, H>> {
        self.look_up(words)?.call(words)
    }
}
