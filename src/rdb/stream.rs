//! Streams, read in every version and written in Redis 7.2's. Each version has a higher tag, and only
//! adds to the one before.
//!
//! Entries come in runs. Each is a first id and a listpack: the numbers of live and of deleted entries,
//! the shared names with their number, a 0, and the entries. An entry is its flags, its id less the
//! first, its values or its counted pairs, and the number of its items.

use std::collections::BTreeMap;
use std::io::{self, BufRead, Write};

use super::decode::Decoded;
use super::encode::{length, string};
use super::error::{Cause, Result};
use super::format::tag;
use super::input::Input;
use super::listpack::Listpack;
use super::packed::Packing;
use super::skip;
use crate::collections::stream::{Delivery, Entries, Entry, Group, Id, Stream};
use crate::integer::parse_integer;

const DELETED: i64 = 1;
const SHARES_NAMES: i64 = 2;
/// For a count or a time that isn't known.
const UNKNOWN: u64 = u64::MAX;
/// A run's shared names, spelt out for each entry, may be this many times its size. Redis puts at
/// most 100 entries in a run, by default.
const MAX_GROWTH: usize = 128;
const MALFORMED: Cause = Cause::Damaged("a stream is malformed");

pub fn write(out: &mut impl Write, stream: &Stream) -> io::Result<()> {
    let entries = stream.entries();
    length(out, entries.runs().len())?;
    entries.runs().try_for_each(|run| write_run(out, run))?;
    length(out, entries.len())?;
    for id in [entries.last_id, entries.first_id(), entries.highest_deleted] {
        write_id(out, id)?;
    }
    length(out, entries.added as usize)?;
    length(out, stream.groups().len())?;
    stream.groups().iter().try_for_each(|(name, group)| write_group(out, name, group))
}

fn write_id(out: &mut impl Write, id: Id) -> io::Result<()> {
    length(out, id.millis as usize)?;
    length(out, id.sequence as usize)
}

fn raw(id: Id) -> [u8; 16] {
    u128::from(id).to_be_bytes()
}

fn write_run<'a>(
    out: &mut impl Write,
    run: impl Iterator<Item = Entry<'a>> + Clone,
) -> io::Result<()> {
    let (first, mut pack) = (run.clone().next().expect("no run is empty"), Listpack::default());
    let names = |entry: Entry<'a>| entry.fields().map(|[name, _]| name);
    [run.clone().count(), 0, names(first).count()]
        .iter()
        .for_each(|&it| pack.push_integer(it as i64));
    names(first).for_each(|name| pack.push(name));
    pack.push_integer(0);
    for entry in run {
        let (shares_names, len) = (names(entry).eq(names(first)), entry.fields().count() as i64);
        pack.push_integer(if shares_names { SHARES_NAMES } else { 0 });
        pack.push_integer(entry.id.millis.wrapping_sub(first.id.millis) as i64);
        pack.push_integer(entry.id.sequence.wrapping_sub(first.id.sequence) as i64);
        if shares_names {
            entry.fields().for_each(|[_, value]| pack.push(value));
        } else {
            pack.push_integer(len);
            entry.fields().flatten().for_each(|item| pack.push(item));
        }
        pack.push_integer(3 + if shares_names { len } else { 2 * len + 1 });
    }
    for bytes in [&raw(first.id)[..], &pack.finish()] {
        length(out, bytes.len())?;
        out.write_all(bytes)?;
    }
    Ok(())
}

fn write_group(out: &mut impl Write, name: &[u8], group: &Group) -> io::Result<()> {
    string(out, name)?;
    write_id(out, group.last_delivered)?;
    length(out, group.entries_read.unwrap_or(UNKNOWN) as usize)?;
    length(out, group.pending_len())?;
    for (id, delivery) in group.pending_from(Id::MIN) {
        out.write_all(&raw(*id))?;
        out.write_all(&delivery.at.to_le_bytes())?;
        length(out, delivery.count as usize)?;
    }
    length(out, group.consumers().len())?;
    for (name, consumer) in group.consumers() {
        string(out, name)?;
        out.write_all(&consumer.seen_at.to_le_bytes())?;
        out.write_all(&consumer.active_at.unwrap_or(UNKNOWN as i64).to_le_bytes())?;
        length(out, consumer.pending_len())?;
        consumer.pending_from(Id::MIN).try_for_each(|id| out.write_all(&raw(id)))?;
    }
    Ok(())
}

pub fn read(input: &mut Input<impl BufRead>, tag: u8) -> Result<Decoded> {
    let mut stream = Stream::default();
    let entries = stream.entries_mut();
    input.each(|input| {
        let first = input.string()?.try_into().map_err(|_| MALFORMED)?;
        read_run(entries, u128::from_be_bytes(first).into(), &input.string()?)
    })?;
    let (len, last_id) = (input.length()?, read_id(input)?);
    if len != entries.len() as u64 || last_id < entries.last_id {
        return Err(MALFORMED);
    }
    entries.last_id = last_id;
    if tag >= tag::STREAM_2 {
        let _first_id = read_id(input)?;
        (entries.highest_deleted, entries.added) = (read_id(input)?, input.length()?);
    }
    let mut has_released = false;
    input.each(|input| {
        let name = input.string()?;
        let group = read_group(input, tag, stream.entries(), &mut has_released)?;
        if stream.groups().contains_key(&name[..]) {
            return Err(MALFORMED);
        }
        stream.add_group(&name, group);
        Ok(())
    })?;
    if tag >= tag::STREAM_4 {
        // What XADD IDMP needs: two limits, each producer's recent messages, and two totals.
        skip::lengths(input, 2)?;
        input.each(|input| {
            skip::string(input)?;
            input.each(|input| skip::string(input).and_then(|()| skip::lengths(input, 2)))
        })?;
        skip::lengths(input, 2)?;
    }
    Ok(match has_released {
        true => Decoded::Foreign("stream with entries that XNACK has released"),
        false => Decoded::Value(stream.into()),
    })
}

fn read_id(input: &mut Input<impl BufRead>) -> Result<Id> {
    Ok(Id { millis: input.length()?, sequence: input.length()? })
}

fn read_raw_id(input: &mut Input<impl BufRead>) -> Result<Id> {
    input.array().map(|bytes| u128::from_be_bytes(bytes).into())
}

fn read_time(input: &mut Input<impl BufRead>) -> Result<i64> {
    input.array().map(i64::from_le_bytes)
}

fn read_run(entries: &mut Entries, first: Id, listpack: &[u8]) -> Result {
    let mut items = Vec::new();
    Packing::Listpack.unpack(listpack, |[item]| {
        items.push(item.to_vec());
        Ok(())
    })?;
    let items: Vec<&[u8]> = items.iter().map(Vec::as_slice).collect();
    let mut room = listpack.len().checked_mul(MAX_GROWTH);
    add_run(entries, first, &items, &mut room).ok_or(match room {
        Some(_) => MALFORMED,
        None => Cause::Damaged("too many of a stream's entries share very long names"),
    })
}

/// `room` is how many bytes of shared names may be spelt out, and `None` once there were more.
fn add_run(
    entries: &mut Entries,
    first: Id,
    mut items: &[&[u8]],
    room: &mut Option<usize>,
) -> Option<()> {
    let integer = |items: &mut &[&[u8]]| parse_integer(items.split_off_first()?);
    let count = |items: &mut &[&[u8]]| usize::try_from(integer(items)?).ok();
    let (_live, _deleted, shared) = (count(&mut items)?, count(&mut items)?, count(&mut items)?);
    let (names, _end) = (items.split_off(..shared)?, integer(&mut items)?);
    let (mut fields, names_len) = (Vec::new(), names.iter().map(|name| name.len()).sum());
    while !items.is_empty() {
        let flags = integer(&mut items)?;
        let millis = first.millis.wrapping_add_signed(integer(&mut items)?);
        let id = Id { millis, sequence: first.sequence.wrapping_add_signed(integer(&mut items)?) };
        fields.clear();
        if flags & SHARES_NAMES != 0 {
            *room = room.and_then(|room| room.checked_sub(names_len));
            room.as_ref()?;
            fields.extend(
                names.iter().zip(items.split_off(..shared)?).map(|(&name, &it)| [name, it]),
            );
        } else {
            let len = count(&mut items)?.checked_mul(2)?;
            fields.extend(items.split_off(..len)?.as_chunks().0);
        }
        count(&mut items)?;
        if flags & DELETED == 0 {
            (id > entries.last_id && !fields.is_empty()).then(|| entries.push(id, &fields))?;
        }
    }
    Some(())
}

fn read_group(
    input: &mut Input<impl BufRead>,
    tag: u8,
    entries: &Entries,
    has_released: &mut bool,
) -> Result<Group> {
    let (mut group, mut unowned) = (Group::default(), BTreeMap::new());
    group.last_delivered = read_id(input)?;
    group.entries_read = match tag >= tag::STREAM_2 {
        true => Some(input.length()?).filter(|&read| read != UNKNOWN),
        false => entries.added_up_to(group.last_delivered),
    };
    input.each(|input| {
        unowned.insert(
            read_raw_id(input)?,
            (read_time(input)?, input.length()?.min(Delivery::MAX_COUNT)),
        );
        Ok(())
    })?;
    input.each(|input| {
        let (name, seen_at) = (input.string()?, read_time(input)?);
        let active_at = if tag >= tag::STREAM_3 { read_time(input)? } else { seen_at };
        let (name, _) = group.meet(&name, seen_at);
        group.note_activity(&name, Some(active_at).filter(|&at| at != UNKNOWN as i64));
        input.each(|input| {
            let id = read_raw_id(input)?;
            let (at, count) = unowned.remove(&id).ok_or(MALFORMED)?;
            group.assign(id, Delivery { consumer: name.clone(), at, count });
            Ok(())
        })
    })?;
    if tag >= tag::STREAM_5 {
        input.each(|input| {
            *has_released = true;
            unowned.remove(&read_raw_id(input)?).map(drop).ok_or(MALFORMED)
        })?;
    }
    if unowned.is_empty() { Ok(group) } else { Err(MALFORMED) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shared_names_may_grow_a_run_only_so_far() {
        let name = [b'n'; 20_000];
        for (count, is_taken) in [(100, true), (2_000, false)] {
            let ids: Vec<_> = (0..count).map(|sequence| sequence.to_string()).collect();
            let count = count.to_string();
            let mut items: Vec<&[u8]> = vec![count.as_bytes(), b"0", b"1", &name, b"0"];
            ids.iter().for_each(|id| items.extend([b"2", b"1", id.as_bytes(), b"v", b"4"]));
            let (mut entries, mut room) = (Entries::default(), Some(name.len() * MAX_GROWTH));
            let added = add_run(&mut entries, Id::MIN, &items, &mut room);
            assert_eq!((added.is_some(), room.is_some()), (is_taken, is_taken));
        }
    }
}
