//! What is written reads back the same.

use fastrand::Rng;

use super::*;
use crate::collections::{ByteString, FieldMap, Set, Ties};

fn word(rng: &mut Rng, style: usize) -> Bytes {
    match style % 4 {
        0 => format!("player:{}", rng.u32(..)).into(),
        1 => (rng.i64(..) >> rng.u32(..64)).to_string().into(),
        2 => {
            let len = if rng.u8(..50) == 0 { 20_000 } else { rng.usize(..70) };
            vec![rng.u8(..); len]
        }
        _ => {
            let style = rng.usize(..3);
            word(rng, style)
        }
    }
}

pub fn board(rng: &mut Rng, len: usize, style: usize, ties: Ties) -> SortedSet {
    let mut set = SortedSet::default();
    for _ in 0..len {
        let score = [rng.f64(), rng.i8(-2..3).into(), f64::INFINITY][rng.usize(..3)];
        set.update(&Probe::new(&word(rng, style)), ties, |_| Some(score.into()));
    }
    set
}

pub fn saved(value: Value) -> Bytes {
    let mut writer = Writer::new(Vec::new());
    writer.key(b"key", value, None).unwrap();
    writer.finish().unwrap()
}

fn value(rng: &mut Rng) -> Value {
    let (len, style) = (rng.choice([1, 5, 112, 113, 128, 129, 700]).unwrap(), rng.usize(..4));
    match rng.u8(..4) {
        0 => ByteString::new(&word(rng, style)).into(),
        1 => board(rng, len, style, Ties::ByMember).into(),
        2 => {
            let mut set = Set::default();
            (0..len).for_each(|_| _ = set.insert(&Probe::new(&word(rng, style))));
            set.into()
        }
        _ => {
            let mut hash = FieldMap::default();
            (0..len).for_each(|_| _ = hash.insert(&word(rng, style), &word(rng, style)));
            hash.into()
        }
    }
}

#[test]
fn a_file_holds_what_was_written() {
    let (rng, mut model) = (&mut Rng::with_seed(1), Contents::default());
    let mut writer = Writer::new(Vec::new());
    for database in [0, 15, 70_000] {
        writer.select(database, 60, 30).unwrap();
        for _ in 0..60 {
            let (key, value, deadline) =
                (word(rng, 3), value(rng), rng.bool().then(|| rng.i64(..)));
            model.keys.insert((database, key.clone()), (Plain::of(&value), deadline));
            writer.key(&key, value, deadline).unwrap();
            writer.note("last-key", &key).unwrap();
            model.notes.insert("last-key".into(), key);
        }
    }
    assert!(read(&writer.finish().unwrap()[..]).unwrap() == model);
}

#[test]
fn a_payload_holds_what_was_dumped() {
    let rng = &mut Rng::with_seed(2);
    for _ in 0..100 {
        let value = value(rng);
        let mut payload = dump(&value);
        let restored = restore(&payload, false).unwrap();
        assert!(Plain::of(&restored) == Plain::of(&value));
        assert_eq!(restored.encoding(), value.encoding());
        let at = rng.usize(..payload.len());
        payload[at] ^= 1;
        assert_eq!(restore(&payload, false).err(), Some(PayloadError::Footer));
    }
}

#[test]
fn equal_scores_keep_their_order_only_on_request() {
    for len in [50, 120, 1_000] {
        let set = board(&mut Rng::with_seed(3), len, 0, Ties::NewestLast);
        let (mut entries, file) = (checked_entries(&set), saved(set.into()));
        for keeps_tie_order in [true, false] {
            let mut reader = Reader::new(&file[..]).unwrap();
            reader.keeps_tie_order = keeps_tie_order;
            let (_, (found, _)) = read_all(reader).unwrap().keys.pop_first().unwrap();
            assert_eq!(found, Plain::SortedSet(entries.clone()));
            entries.sort_by(|a, b| a.partial_cmp(b).unwrap());
        }
    }
}
