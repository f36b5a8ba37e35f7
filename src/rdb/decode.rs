//! From every encoding of our types to a value.

use std::io::BufRead;

use super::error::{Cause, Result};
use super::format::{Dialect, tag};
use super::input::Input;
use super::packed::Packing;
use super::{skip, stream};
use crate::collections::{
    Builder, ByteString, End, Entry, FieldMap, List, Member, SetBuilder, Ties,
};
use crate::keyspace::Value;
use crate::resp::number::parse_double;

pub enum Decoded {
    Value(Value),
    /// A collection with nothing in it, which no key may hold.
    Empty,
    /// The name of what was stepped over.
    Foreign(&'static str),
    /// Nothing was read, since nothing says where it ends.
    Unknown,
}

impl Decoded {
    fn collection(len: usize, collection: impl Into<Value>) -> Self {
        if len == 0 { Self::Empty } else { Self::Value(collection.into()) }
    }
}

pub fn value(
    input: &mut Input<impl BufRead>,
    tag: u8,
    dialect: Dialect,
    ties: Ties,
) -> Result<Decoded> {
    use Packing::{Intset, Listpack, Ziplist};
    match (tag, dialect) {
        (tag::STRING, _) => Ok(Decoded::Value(ByteString::new(&input.string()?).into())),
        (tag::SET, _) => set(input, None),
        (tag::SET_INTSET, _) => set(input, Some(Intset)),
        (tag::SET_LISTPACK, _) => set(input, Some(Listpack)),
        (tag::ZSET, _) => sorted_set(input, ties, |input| input.array().map(f64::from_le_bytes)),
        (tag::ZSET_TEXT_SCORES, _) => sorted_set(input, ties, text_score),
        (tag::ZSET_ZIPLIST, _) => packed_sorted_set(&input.string()?, Ziplist, ties),
        (tag::ZSET_LISTPACK, _) => packed_sorted_set(&input.string()?, Listpack, ties),
        (tag::HASH, _) => hash(input, |_| Ok(false), |_| Ok(false)),
        (tag::HASH_ZIPLIST, _) => packed_hash::<2>(&input.string()?, Ziplist),
        (tag::HASH_LISTPACK, _) => packed_hash::<2>(&input.string()?, Listpack),
        (tag::LIST | tag::LIST_ZIPLIST | tag::LIST_OF_ZIPLISTS | tag::LIST_OF_LISTPACKS, _) => {
            list(input, tag)
        }
        (tag::VALKEY_TIMED_HASH, Dialect::Valkey) => {
            hash(input, |_| Ok(false), |input| Ok(i64::from_le_bytes(input.array()?) != -1))
        }
        (tag::VALKEY_TIMED_HASH.., Dialect::Valkey) => Ok(Decoded::Unknown),
        (tag::DRAFT_TIMED_HASH, _) => hash(input, |input| Ok(input.length()? != 0), |_| Ok(false)),
        (tag::DRAFT_TIMED_HASH_LISTPACK, _) => packed_hash::<3>(&input.string()?, Listpack),
        (tag::TIMED_HASH, _) => {
            input.skip(8)?;
            value(input, tag::DRAFT_TIMED_HASH, dialect, ties)
        }
        (tag::TIMED_HASH_LISTPACK, _) => {
            input.skip(8)?;
            value(input, tag::DRAFT_TIMED_HASH_LISTPACK, dialect, ties)
        }
        (tag::STREAM_1 | tag::STREAM_2 | tag::STREAM_3 | tag::STREAM_4 | tag::STREAM_5, _) => {
            stream::read(input, tag)
        }
        _ => Ok(skip::value(input, tag)?.map_or(Decoded::Unknown, Decoded::Foreign)),
    }
}

fn list(input: &mut Input<impl BufRead>, tag: u8) -> Result<Decoded> {
    // Which of the two a piece of a list of listpacks is.
    const LONE_ELEMENT: u64 = 1;
    const LISTPACK: u64 = 2;
    let mut list = List::default();
    let mut add = |piece: Vec<u8>, packing: Option<Packing>| {
        let mut push = |[element]: [Member; 1]| {
            element.with_bytes(|bytes| list.push(End::Right, bytes));
            Ok(())
        };
        match packing {
            Some(packing) => packing.unpack(&piece, push),
            None => push([Member::text(&piece)]),
        }
    };
    match tag {
        tag::LIST => input.each(|input| add(input.string()?, None)),
        tag::LIST_ZIPLIST => add(input.string()?, Some(Packing::Ziplist)),
        tag::LIST_OF_ZIPLISTS => input.each(|input| add(input.string()?, Some(Packing::Ziplist))),
        _ => input.each(|input| match input.length()? {
            LONE_ELEMENT => add(input.string()?, None),
            LISTPACK => add(input.string()?, Some(Packing::Listpack)),
            _ => Err(Cause::Damaged("a piece of a list has an unknown form")),
        }),
    }?;
    Ok(Decoded::collection(list.len(), list))
}

fn set(input: &mut Input<impl BufRead>, packing: Option<Packing>) -> Result<Decoded> {
    let (mut builder, mut buffer) = (SetBuilder::default(), Vec::new());
    match packing {
        None => input.each(|input| input.member(&mut buffer).map(|member| builder.push(member))),
        Some(packing) => packing.unpack(&input.string()?, |[member]| {
            builder.push(member);
            Ok(())
        }),
    }?;
    let set = builder.finish()?;
    Ok(Decoded::collection(set.members().len(), set))
}

fn sorted_set<R: BufRead>(
    input: &mut Input<R>,
    ties: Ties,
    score: impl Fn(&mut Input<R>) -> Result<f64>,
) -> Result<Decoded> {
    let (mut builder, mut buffer) = (Builder::new(ties), Vec::new());
    input.each(|input| add_scored(&mut builder, input.member(&mut buffer)?, score(input)?))?;
    let set = builder.finish()?;
    Ok(Decoded::collection(set.len(), set))
}

fn packed_sorted_set(bytes: &[u8], packing: Packing, ties: Ties) -> Result<Decoded> {
    let mut builder = Builder::new(ties);
    packing.unpack(bytes, |[member, score]| {
        let score = match score {
            Member::Integer(whole) => whole as f64,
            text => text.with_bytes(parse_double).unwrap_or(f64::NAN),
        };
        add_scored(&mut builder, member, score)
    })?;
    let set = builder.finish()?;
    Ok(Decoded::collection(set.len(), set))
}

#[inline]
fn add_scored(builder: &mut Builder, member: Member, score: f64) -> Result {
    if score.is_nan() {
        return Err(Cause::Damaged("a score is not a number"));
    }
    builder.push(Entry { score: score.into(), member });
    Ok(())
}

fn text_score(input: &mut Input<impl BufRead>) -> Result<f64> {
    Ok(match input.byte()? {
        253 => f64::NAN,
        254 => f64::INFINITY,
        255 => f64::NEG_INFINITY,
        len => parse_double(input.bytes(len.into(), &mut Vec::new())?).unwrap_or(f64::NAN),
    })
}

/// A hash keeps its timed encoding after its last deadline is removed, and then we can hold it.
#[derive(Default)]
struct Fields {
    map: FieldMap,
    any_expires: bool,
}

impl Fields {
    fn add(&mut self, field: Member, value: Member, expires: bool) -> Result {
        self.any_expires |= expires;
        let is_new =
            field.with_bytes(|field| value.with_bytes(|value| self.map.insert(field, value)));
        if is_new { Ok(()) } else { Err(Cause::Damaged("a field comes twice")) }
    }

    fn finish(self) -> Decoded {
        match self.any_expires {
            true => Decoded::Foreign("hash with field deadlines"),
            false => Decoded::collection(self.map.len(), self.map),
        }
    }
}

/// The two functions read what comes before and after each pair, and say whether it is a deadline.
fn hash<R: BufRead>(
    input: &mut Input<R>,
    before: fn(&mut Input<R>) -> Result<bool>,
    after: fn(&mut Input<R>) -> Result<bool>,
) -> Result<Decoded> {
    let (mut fields, mut field, mut value) = (Fields::default(), Vec::new(), Vec::new());
    input.each(|input| {
        let expires = before(input)?;
        fields.add(input.member(&mut field)?, input.member(&mut value)?, expires | after(input)?)
    })?;
    Ok(fields.finish())
}

/// Each field has `N` items: its name, its value, and perhaps its deadline or 0.
fn packed_hash<const N: usize>(bytes: &[u8], packing: Packing) -> Result<Decoded> {
    let mut fields = Fields::default();
    packing.unpack::<N>(bytes, |items| {
        let expires = items.get(2).is_some_and(|&deadline| deadline != Member::Integer(0));
        fields.add(items[0], items[1], expires)
    })?;
    Ok(fields.finish())
}
