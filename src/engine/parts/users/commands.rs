//! What the names in `+` and `-` rules stand for.

use crate::acl::{CommandRule, Flaw, Selector};
use crate::command::{CATEGORIES, Call, Registry, absent};

enum Meaning<'a> {
    /// These entries, with their subcommands. What only Redis has stands for none.
    Entries(Vec<usize>),
    /// An entry without subcommands, when this word follows its name.
    FirstArgument(usize, &'a str),
}

fn meaning<'a, H>(rule: &'a CommandRule, registry: &Registry<H>) -> Result<Meaning<'a>, Flaw> {
    let name = &*rule.name;
    if CATEGORIES.split(' ').any(|category| category == name) {
        let members = registry.entries.iter().filter(|entry| entry.categories().contains(&name));
        return Ok(Meaning::Entries(members.map(|entry| entry.index).collect()));
    }
    let entry = registry.named(name.as_bytes());
    if entry.is_some() || absent::is_known_to_redis(name) {
        return Ok(Meaning::Entries(entry.iter().map(|entry| entry.index).collect()));
    }
    let (command, word) =
        name.rsplit_once('|').filter(|_| rule.allows).ok_or(Flaw::UnknownCommand)?;
    match registry.named(command.as_bytes()) {
        Some(entry) if entry.is_subcommand() => Err(Flaw::ArgumentOfSubcommand),
        Some(_) if word.is_empty() => Err(Flaw::Syntax),
        Some(entry) if entry.subcommands.is_empty() => {
            Ok(Meaning::FirstArgument(entry.index, word))
        }
        None if absent::is_known_to_redis(command) => Ok(Meaning::Entries(Vec::new())),
        _ => Err(Flaw::UnknownCommand),
    }
}

pub fn check<H>(rule: &CommandRule, registry: &Registry<H>) -> Result<(), Flaw> {
    meaning(rule, registry).map(drop)
}

/// The commands of one selector.
pub struct CommandSet {
    /// For each of the registry's entries.
    is_allowed: Vec<bool>,
    first_arguments: Vec<(usize, Box<str>)>,
}

impl CommandSet {
    /// The selector's rules have passed [`check`].
    pub fn new<H>(selector: &Selector, registry: &Registry<H>) -> Self {
        let (starts_from_all, rules) = selector.commands();
        let mut set = Self {
            is_allowed: vec![starts_from_all; registry.entries.len()],
            first_arguments: Vec::new(),
        };
        for rule in rules {
            match meaning(rule, registry).expect("it was checked") {
                Meaning::FirstArgument(index, word) => {
                    set.first_arguments.push((index, word.into()))
                }
                Meaning::Entries(indexes) => {
                    set.first_arguments.retain(|(index, _)| !indexes.contains(index));
                    let subcommands =
                        indexes.iter().flat_map(|&at| &registry.entries[at].subcommands);
                    indexes
                        .iter()
                        .chain(subcommands)
                        .for_each(|&at| set.is_allowed[at] = rule.allows);
                }
            }
        }
        set
    }

    #[inline]
    pub fn permits<H>(&self, Call { entry, words }: Call<H>) -> bool {
        let is_first =
            |word: &str| words.get(1).is_some_and(|it| it.eq_ignore_ascii_case(word.as_bytes()));
        self.is_allowed[entry.index]
            || self
                .first_arguments
                .iter()
                .any(|(index, word)| *index == entry.index && is_first(word))
    }
}
