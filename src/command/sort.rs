//! SORT: a list or a set in order, by its elements or by other keys that they name.

use std::cmp::Ordering;

use itertools::{Either, Itertools};

use super::strings::StringList;
use super::{Arg, Args, Context, Effect, Error, Group, Keys, OptionalKeys, Result, Use, family};
use crate::collections::{ByteString, Direction, End, List, Member};
use crate::keyspace::{Classes, Event, Keyspace, Value};
use crate::resp::number::parse_bound;
use crate::slot::{slot_of, tag_of};

/// In the place of a type's name.
pub const ANY_COLLECTION: &str = "collection";

/// Each pattern is looked up for each element, and costs a request a few bytes.
const MAX_LOOKUPS: usize = 10_000_000;

const READS: Keys = Keys::ONE.each(Use::Reads).with_unnamed();
const STORE: OptionalKeys = OptionalKeys {
    keywords: &[],
    from: 2,
    usage: Use::Overwrites,
    find: |words| {
        Options::parse(Args { command: "sort", rest: &words[2..] }, true)
            .ok()
            .and_then(|it| it.store)
            .into_iter()
            .collect()
    },
    takes_half: false,
};

family! {
    Sort Group::new("generic", "Keys").category("@set @sortedset @list").on(ANY_COLLECTION);
    Sort(Sort<'a>) {
        "sort" -2 [WRITE DENYOOM DANGEROUS ROAMS] READS.and(&STORE) => |args| Sort::parse(args, true),
            "key [BY pattern] [LIMIT offset count] [GET pattern [GET pattern ...]] [ASC|DESC] [ALPHA] [STORE destination]",
            "Sorts a list or a set, and may store the result as a list.";
        "sort_ro" -2 [READONLY DANGEROUS ROAMS] READS => |args| Sort::parse(args, false),
            "key [BY pattern] [LIMIT offset count] [GET pattern [GET pattern ...]] [ASC|DESC] [ALPHA]",
            "SORT without STORE.";
    }
}

#[derive(Default)]
struct Options<'a> {
    by: Option<Arg<'a>>,
    /// BY was given a pattern that is the same for all.
    keeps_order: bool,
    offset: usize,
    count: Option<usize>,
    gets: Vec<Arg<'a>>,
    is_descending: bool,
    is_alphabetic: bool,
    store: Option<Arg<'a>>,
}

impl<'a> Options<'a> {
    fn parse(mut args: Args<'a>, may_store: bool) -> Result<Self> {
        let mut options = Self::default();
        while !args.is_empty() {
            if let Some(is_descending) = args.choice(&[("ASC", false), ("DESC", true)]) {
                options.is_descending = is_descending;
            } else if args.keyword("ALPHA") {
                options.is_alphabetic = true;
            } else if args.option("LIMIT", 2) {
                options.offset = args.integer()?.max(0) as usize;
                options.count = args.integer()?.try_into().ok();
            } else if may_store && args.option("STORE", 1) {
                options.store = args.optional();
            } else if args.option("BY", 1) {
                options.by = args.optional().filter(|pattern| pattern.contains(&b'*'));
                options.keeps_order |= options.by.is_none();
            } else if args.option("GET", 1) {
                options.gets.push(args.required()?);
            } else {
                return Err(Error::Syntax);
            }
        }
        Ok(options)
    }
}

pub struct Sort<'a> {
    key: Arg<'a>,
    options: Box<Options<'a>>,
}

struct Row {
    element: ByteString,
    /// Where it was, which settles a tie.
    index: usize,
    number: f64,
    /// What ALPHA with BY goes by.
    text: ByteString,
}

impl<'a> Sort<'a> {
    pub fn parse(mut args: Args<'a>, may_store: bool) -> Result<Self> {
        Ok(Self { key: args.required()?, options: Options::parse(args, may_store)?.into() })
    }

    pub fn execute(self, context: &mut Context) -> Result {
        if context.is_cluster {
            self.check_slots()?;
        }
        // As in Redis, a pattern needs the right to read every key.
        match (self.options.by, self.options.gets.first()) {
            _ if context.reach.reads_everything() => {}
            (Some(_), _) => return Err(Error::ForbiddenPattern("BY")),
            (_, Some(_)) => return Err(Error::ForbiddenPattern("GET")),
            _ => {}
        }
        let Context { keyspace, reply, effect, .. } = context;
        let (options, source) = (&self.options, keyspace.value(self.key).cloned());
        let rows = source.map_or(Ok(Vec::new()), |source| options.select(&source, keyspace))?;
        let patterns = if options.gets.is_empty() { &[&b"#"[..]] } else { &options.gets[..] };
        let len = Some(rows.len().saturating_mul(patterns.len()))
            .filter(|&it| it <= MAX_LOOKUPS.max(rows.len()));
        let len = len.ok_or(Error::TooManyLookups(MAX_LOOKUPS))?;
        let cells =
            rows.iter().flat_map(|element| patterns.iter().map(move |pattern| (pattern, element)));
        let found = cells.map(|(pattern, element)| look_up(keyspace, pattern, element));
        let Some(destination) = options.store else {
            reply.array(len);
            let mut list = StringList::new(reply);
            found.for_each(|value| list.push(value.present(), || value.clone()));
            list.finish();
            return Ok(());
        };
        let mut list = List::default();
        for value in found {
            list.push(End::Right, &value);
            if !options.gets.is_empty() && list.heap_bytes() > 4 * context.max_string_len {
                return Err(Error::StringTooLong);
            }
        }
        keyspace.feed.event = Event(Classes::LIST, "sortstore");
        keyspace.store(destination, list.into(), None);
        reply.count(len);
        // Equal weights and a board's ties might come in another order elsewhere.
        *effect = Effect::ValueOf(destination.into());
        Ok(())
    }

    fn check_slots(&self) -> Result {
        let is_elsewhere = |pattern: &&Arg| {
            let end =
                pattern.iter().position(|byte| b"*?[\\".contains(byte)).unwrap_or(pattern.len());
            let fixed = &pattern[..end];
            (end < pattern.len() && tag_of(fixed).is_none()) || slot_of(fixed) != slot_of(self.key)
        };
        if self.options.by.iter().any(|pattern| is_elsewhere(&pattern)) {
            return Err(Error::PatternInCluster("BY"));
        }
        match self.options.gets.iter().filter(|pattern| **pattern != b"#").find(is_elsewhere) {
            Some(_) => Err(Error::PatternInCluster("GET")),
            None => Ok(()),
        }
    }
}

impl Options<'_> {
    /// The elements within LIMIT, in order. It holds few others.
    fn select(&self, source: &Value, keyspace: &mut Keyspace) -> Result<Vec<ByteString>> {
        let (is_unordered, count) =
            (matches!(source, Value::Set(_)), self.count.unwrap_or(usize::MAX));
        // What is stored must not depend on how a set happens to be laid out.
        if self.keeps_order && !(is_unordered && self.store.is_some()) {
            let from = if self.is_descending && !is_unordered { End::Right } else { End::Left };
            return Ok(elements(source, from, self.offset)?.take(count).collect());
        }
        let rows = elements(source, End::Left, 0)?.zip(0..).map(|it| self.weigh(it, keyspace));
        // The selection holds up to twice as many.
        let end = self.offset.saturating_add(count).min(usize::MAX / 2);
        let sorted =
            rows.process_results(|it| it.k_smallest_relaxed_by(end, |a, b| self.compare(a, b)))?;
        Ok(sorted.skip(self.offset).take(count).map(|row| row.element).collect())
    }

    fn goes_by_element(&self) -> bool {
        self.keeps_order || (self.is_alphabetic && self.by.is_none())
    }

    fn weigh(&self, (element, index): (ByteString, usize), keyspace: &mut Keyspace) -> Result<Row> {
        let mut row = Row { element, index, number: 0.0, text: ByteString::default() };
        if self.goes_by_element() {
            return Ok(row);
        }
        let weight = look_up(keyspace, self.by.unwrap_or(b"#"), &row.element);
        if self.is_alphabetic {
            row.text = weight;
        } else if let Some(text) = weight.present() {
            row.number =
                parse_bound(text).filter(|_| !text.is_empty()).ok_or(Error::NotSortable)?;
        }
        Ok(row)
    }

    fn compare(&self, a: &Row, b: &Row) -> Ordering {
        let order = match self.is_alphabetic && !self.goes_by_element() {
            true => a.text.present().cmp(&b.text.present()),
            false => a
                .number
                .partial_cmp(&b.number)
                .unwrap_or(Ordering::Equal)
                .then_with(|| a.element.cmp(&b.element)),
        };
        if self.is_descending { order.reverse() } else { order }.then(a.index.cmp(&b.index))
    }
}

/// In order from one end, without the first `skipped`.
fn elements(source: &Value, from: End, skipped: usize) -> Result<impl Iterator<Item = ByteString>> {
    let members = match source {
        Value::List(list) => Either::Left(list.iter_from(from, skipped)),
        other => {
            let (set, len) = other.as_scored().map(|set| (set, set.len()))?;
            let direction =
                if from == End::Left { Direction::Ascending } else { Direction::Descending };
            let ranks = direction.ascending_ranks(skipped.min(len)..len, len);
            Either::Right(set.range(ranks, direction).map(|it| it.member))
        }
    };
    Ok(members.map(|member: Member| member.with_bytes(ByteString::new)))
}

/// What `#`, `name*` or `name*->field` stands for, with the element in the place of the star.
fn look_up(keyspace: &mut Keyspace, pattern: Arg, element: &ByteString) -> ByteString {
    let Some(star) = memchr::memchr(b'*', pattern) else {
        return if pattern == b"#" { element.clone() } else { ByteString::default() };
    };
    let after = &pattern[star + 1..];
    let arrow = memchr::memmem::find(after, b"->").filter(|at| at + 2 < after.len());
    let key = [&pattern[..star], element, &after[..arrow.unwrap_or(after.len())]].concat();
    match (keyspace.value(&key), arrow) {
        (Some(Value::String(string)), None) => string.clone(),
        (Some(Value::Hash(hash)), Some(at)) => {
            hash.get(&after[at + 2..]).map(ByteString::new).unwrap_or_default()
        }
        _ => ByteString::default(),
    }
}
