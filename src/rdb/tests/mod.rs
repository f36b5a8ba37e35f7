//! Snapshots are compared as plain data.

mod damage;
mod fixtures;
mod handmade;
mod round_trip;

use std::collections::BTreeMap;
use std::io::BufRead;

use super::*;
use crate::collections::{Probe, SortedSet};
use crate::keyspace::{Millis, Value};

type Bytes = Vec<u8>;

#[derive(Clone, Debug, PartialEq)]
enum Plain {
    String(Bytes),
    /// In byte order.
    Set(Vec<Bytes>),
    Hash(BTreeMap<Bytes, Bytes>),
    /// In rank order.
    SortedSet(Vec<(f64, Bytes)>),
    List(Vec<Bytes>),
    /// Each entry's values, and the consumer of each pending entry.
    Stream(Vec<Bytes>, Vec<Bytes>),
}

impl Plain {
    /// Also checks that the value is sound.
    fn of(value: &Value) -> Self {
        match value {
            Value::String(string) => Self::String(string.present().unwrap().to_vec()),
            Value::SortedSet(set) => Self::SortedSet(checked_entries(set)),
            Value::Timed(timed) => Self::SortedSet(checked_entries(timed.members())),
            Value::Set(set) => {
                let entries = checked_entries(set.members());
                let mut members: Vec<_> = entries.into_iter().map(|entry| entry.1).collect();
                members.sort();
                Self::Set(members)
            }
            Value::Hash(hash) => {
                let map: BTreeMap<_, _> = hash.iter().map(|(f, v)| (f.into(), v.into())).collect();
                assert!(!map.is_empty() && map.len() == hash.len());
                Self::Hash(map)
            }
            Value::List(list) => Self::List(list.iter().map(|it| it.to_vec()).collect()),
            Value::Stream(stream) => {
                let fields = stream.entries().runs().flatten().flat_map(|entry| entry.fields());
                let pending =
                    stream.groups().values().flat_map(|it| it.pending_from(Default::default()));
                let owners = pending.map(|(_, delivery)| delivery.consumer.to_vec());
                Self::Stream(fields.map(|[_, value]| value.to_vec()).collect(), owners.collect())
            }
        }
    }
}

fn checked_entries(set: &SortedSet) -> Vec<(f64, Bytes)> {
    let entries: Vec<_> =
        set.iter().map(|entry| (entry.score.double, entry.member.to_vec())).collect();
    assert!(!entries.is_empty() && entries.is_sorted_by_key(|entry| entry.0));
    for (rank, (score, member)) in entries.iter().enumerate() {
        assert_eq!(set.rank(&Probe::new(member)), Some((rank, (*score).into())));
    }
    entries
}

#[derive(Debug, Default, PartialEq)]
struct Contents {
    keys: BTreeMap<(usize, Bytes), (Plain, Option<Millis>)>,
    notes: BTreeMap<Bytes, Bytes>,
    /// Each is `database/key: kind`.
    foreign: Vec<String>,
}

fn read_all(mut reader: Reader<impl BufRead>) -> Result<Contents, Error> {
    let mut contents = Contents::default();
    while let Some(item) = reader.next()? {
        match item {
            Item::Note { name, value } => _ = contents.notes.insert(name, value),
            Item::Key { database, key, value, deadline } => {
                contents.keys.insert((database, key), (Plain::of(&value), deadline));
            }
            Item::ModuleState => {}
            Item::Foreign { database, key, kind } => {
                contents.foreign.push(format!("{database}/{}: {kind}", key.escape_ascii()));
            }
        }
    }
    contents.foreign.sort();
    Ok(contents)
}

fn read(input: impl BufRead) -> Result<Contents, Error> {
    read_all(Reader::new(input)?)
}
