//! Seeded runs against a plain map, with keys that are packed, unpacked and moved on the way.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use super::*;
use crate::collections::{ByteString, FieldMap, Probe, Set};

/// A type, its items in order, and a deadline.
type Plain = (&'static str, Vec<(Vec<u8>, String)>, Option<Millis>);

fn plain(record: Record) -> Plain {
    let items = match &*record.value() {
        Value::String(string) => vec![(string.to_vec(), String::new())],
        Value::Hash(hash) => {
            let pairs =
                hash.iter().map(|(field, value)| (field.into(), value.escape_ascii().to_string()));
            pairs.collect::<BTreeSet<_>>().into_iter().collect()
        }
        value => {
            let entries = value.as_scored().unwrap().iter();
            entries.map(|it| (it.member.to_vec(), it.score.double.to_string())).collect()
        }
    };
    (record.type_name(), items, record.deadline())
}

struct Trial {
    keyspace: Keyspace,
    model: BTreeMap<Vec<u8>, Plain>,
    rng: Rng,
    keys: u32,
}

impl Trial {
    fn key(&mut self) -> Vec<u8> {
        let number = self.rng.u32(..self.keys);
        format!("{}{number}", "k".repeat([0, 1, 1, 1, 30, 300][number as usize % 6])).into()
    }

    fn item(&mut self) -> Vec<u8> {
        let number = self.rng.i64(-3..22);
        match number % 11 {
            0 => format!("{number:x>70}"),
            1 => (i64::MAX - number).to_string(),
            2 => format!("{number:032x}"),
            3..6 => format!("m{number}"),
            _ => number.to_string(),
        }
        .into()
    }

    fn deadline(&mut self) -> Option<Millis> {
        let soon = self.keyspace.now + self.rng.i64(1..3_000);
        [None, None, Some(soon), Some(soon), Some(1 << 48), Some(Millis::MAX)][self.rng.usize(..6)]
    }

    fn set_string(&mut self, key: Vec<u8>) {
        let (text, deadline) =
            (vec![b's'; [0, 5, 5, 23, 240, 260][self.rng.usize(..6)]], self.deadline());
        self.keyspace.store(&key, ByteString::new(&text).into(), deadline);
        self.model.insert(key, ("string", vec![(text, String::new())], deadline));
    }

    /// Adds or removes an item of whatever collection the key has.
    fn edit(&mut self, key: Vec<u8>) {
        let (item, adds) = (self.item(), self.rng.u8(..4) > 0);
        let score = [1.0, -7e15, 0.25, 1e300, self.rng.i32(..).into()][self.rng.usize(..5)];
        let fresh = (["hash", "set", "zset"][self.rng.usize(..3)], Vec::new(), None);
        let (type_name, items, _) = self.model.entry(key.clone()).or_insert(fresh);
        let probe = &Probe::new(&item);
        let result = match *type_name {
            "string" => return,
            "hash" => self.keyspace.update(&key, |hash: &mut FieldMap| {
                Ok(if adds {
                    hash.insert(&item, score.to_string().as_bytes()) | true
                } else {
                    hash.remove(&item)
                })
            }),
            "set" => self.keyspace.update(&key, |set: &mut Set| {
                Ok(if adds { set.insert(probe) } else { set.remove(probe) })
            }),
            _ => update_sorted::<WrongType>(&mut self.keyspace, &key, |set| {
                set.update(probe, |_| Some(score.into()));
                Ok(adds || set.remove(probe))
            }),
        };
        result.unwrap();
        let is_set = *type_name == "set";
        if !(is_set && adds && items.iter().any(|it| it.0 == item)) {
            items.retain(|it| it.0 != item);
            items.extend(adds.then(|| (item, if is_set { 1.0 } else { score }.to_string())));
        }
        match *type_name {
            "hash" => items.sort(),
            "zset" => items.sort_by(|a, b| {
                let score = |it: &(_, String)| it.1.parse::<f64>().unwrap();
                score(a).total_cmp(&score(b)).then(a.0.cmp(&b.0))
            }),
            _ => {}
        }
        if items.is_empty() {
            self.model.remove(&key);
        }
    }

    fn step(&mut self) {
        let key = self.key();
        match self.rng.u8(..40) {
            0 => self.set_string(key),
            1 => assert_eq!(self.keyspace.remove(&key), self.model.remove(&key).is_some()),
            2..5 => {
                let deadline = self.deadline();
                self.keyspace.set_deadline(&key, deadline);
                self.model.entry(key).and_modify(|it| it.2 = deadline);
            }
            5..15 => {
                self.keyspace.value(&key);
                assert_eq!(self.keyspace.record(&key).map(plain).as_ref(), self.model.get(&key));
            }
            _ => self.edit(key),
        }
    }

    fn pass_time(&mut self) {
        self.keyspace.now += 200;
        self.model.retain(|_, it| it.2.is_none_or(|deadline| deadline >= self.keyspace.now));
        while self.keyspace.sweep() {}
    }

    fn check_samples(&mut self) {
        let wanted = self.model.iter().filter(|(_, it)| it.2.is_some()).map(|(key, _)| key.clone());
        let (wanted, mut seen) = (BTreeSet::from_iter(wanted), BTreeSet::new());
        let (database, hand) = (&mut self.keyspace.databases[0], &mut 0);
        assert_eq!(database.expiring(), wanted.len());
        for _ in 0..100_000 {
            database.sample(hand, 5, true, |record, _| _ = seen.insert(record.key().to_vec()));
            if seen.len() == wanted.len() {
                break;
            }
        }
        assert_eq!(seen, wanted);
    }
}

fn check(database: &Database, model: &BTreeMap<Vec<u8>, Plain>) {
    let records = database.records();
    let found: BTreeMap<_, _> = records.iter().map(|it| (it.key().to_vec(), plain(it))).collect();
    assert!(found == *model && records.len() == model.len());
    assert!(model.keys().all(|key| records.get(key).is_some_and(|it| it.key() == key)));
    let sizes: usize = records.iter().map(Record::size).sum();
    assert_eq!(records.heap_bytes(), records.index_bytes() + sizes);
}

#[test]
fn keys_of_all_sizes_follow_the_model_and_leave_snapshots_alone() {
    for (seed, keys) in [3, 40, 400, 4_000].into_iter().enumerate() {
        let (keyspace, rng) = (Keyspace::default(), Rng::with_seed(seed as u64));
        let mut trial = Trial { keyspace, model: BTreeMap::new(), rng, keys };
        let mut has_packed = false;
        for round in 0..30 {
            let before =
                (round % 2 == 0).then(|| (trial.keyspace.database().clone(), trial.model.clone()));
            (0..2_000).for_each(|_| trial.step());
            trial.pass_time();
            check(trial.keyspace.database(), &trial.model);
            before.inspect(|(snapshot, model)| check(snapshot, model));
            has_packed |= trial.keyspace.iter().any(|it| it.whole_value().is_none());
        }
        assert!(has_packed || keys < 10);
        trial.check_samples();
        trial.model.keys().for_each(|key| assert!(trial.keyspace.remove(key)));
        assert!(trial.keyspace.heap_bytes() < 1_000);
    }
}

#[test]
fn a_busy_set_is_unpacked_and_packed_again_when_others_are_busy() {
    let mut keyspace = Keyspace::default();
    let keys: Vec<_> = (0..1_000).map(|number| number.to_string().into_bytes()).collect();
    for key in &keys {
        keyspace.update::<Set, WrongType>(key, |set| Ok(set.insert(&Probe::new(b"m")))).unwrap();
        (0..20).for_each(|_| _ = keyspace.value(key));
        assert!(keyspace.peek(key).unwrap().whole_value().is_some());
    }
    assert_eq!(keyspace.iter().filter(|it| it.whole_value().is_some()).count(), 20);
}

#[test]
fn a_key_is_found_although_the_expiry_of_its_member_moves_it() {
    let (mut keyspace, member) = (Keyspace::default(), &Probe::new(b"timed"));
    for key in (0..200).map(|number| number.to_string().into_bytes()) {
        let deadline = Some(keyspace.now + 1);
        let add = |set: &mut Draft| {
            [member, &Probe::new(&key)].iter().for_each(|it| set.update(it, |_| Some(1.0.into())));
            set.set_deadline(member, deadline);
            Ok::<_, WrongType>(true)
        };
        update_sorted(&mut keyspace, &key, add).unwrap();
        keyspace.now += 2;
        assert_eq!(keyspace.read::<SortedSet>(&key).unwrap().at(0).member.to_vec(), key);
    }
}
