use std::collections::HashSet;

use super::*;

fn hash(item: u32) -> Hash {
    // Every three items collide.
    Hash::of_integer((item / 3).into())
}

fn remove(table: &mut Table<u32>, item: u32) -> bool {
    let place = table.find(hash(item), |&found| found == item);
    place.map(|place| assert_eq!(table.remove(place), item)).is_some()
}

fn table_of(len: u32) -> Table<u32> {
    let mut table = Table::default();
    (0..len).for_each(|item| table.insert(hash(item), item));
    table
}

#[test]
fn matches_a_set_while_it_grows_and_drains() {
    let mut rng = fastrand::Rng::with_seed(4);
    let (mut table, mut model) = (Table::default(), HashSet::new());
    for _ in 0..100_000 {
        let item = rng.u32(..40_000);
        assert_eq!(remove(&mut table, item), model.remove(&item));
        if rng.bool() {
            table.insert(hash(item), item);
            model.insert(item);
        }
    }
    assert!(table.segments.len() > 2);
    assert_eq!(table.iter().copied().collect::<HashSet<_>>(), model);
    assert!(model.into_iter().all(|item| remove(&mut table, item)));
    assert_eq!((table.len(), table.segments.len()), (0, 1));
}

#[test]
fn a_scan_sees_each_lasting_item_once_while_others_come_and_go() {
    let mut table = table_of(200);
    let (mut cursor, mut seen) = (0, Vec::new());
    for step in 0.. {
        cursor = table.scan(cursor, 20, |found, &item| {
            assert_eq!(found, hash(item));
            seen.extend((item < 200).then_some(item));
        });
        if cursor == 0 {
            break;
        }
        for item in 200..20_000 {
            if step % 2 == 0 {
                table.insert(hash(item), item);
            } else {
                assert!(remove(&mut table, item));
            }
        }
    }
    seen.sort_unstable();
    assert_eq!(seen, (0..200).collect::<Vec<_>>());
}

#[test]
fn a_clone_is_unaffected_by_later_writes() {
    let mut table = table_of(10_000);
    let clone = table.clone();
    assert!((0..9_000).all(|item| remove(&mut table, item)));
    assert!((0..10_000).all(|item| clone.find(hash(item), |&found| found == item).is_some()));
}

#[test]
fn random_reaches_every_item() {
    let (table, mut rng) = (table_of(50), fastrand::Rng::with_seed(5));
    let picked: HashSet<_> =
        (0..2_000).map(|_| *table.get(table.random(&mut rng).unwrap())).collect();
    assert_eq!(picked.len(), 50);
}
