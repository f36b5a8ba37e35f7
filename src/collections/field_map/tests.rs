use super::*;

type Model = Vec<(Vec<u8>, Vec<u8>)>;

fn assert_same(map: &FieldMap, model: &Model) {
    let mut pairs: Vec<Pair> = map.iter().collect();
    let mut wanted: Vec<Pair> = model.iter().map(|(field, value)| (&**field, &**value)).collect();
    if !map.is_compact() {
        pairs.sort();
        wanted.sort();
    }
    assert_eq!((map.len(), pairs), (model.len(), wanted));
}

#[test]
fn edits_match_a_list_and_leave_clones_alone() {
    let mut rng = Rng::with_seed(2);
    for (fields, longest, compact) in
        [(9, 64, true), (512, 64, true), (40, 65, false), (2_000, 30, false)]
    {
        let (mut map, mut model) = (FieldMap::default(), Model::new());
        for _ in 0..20 {
            let (clone, cloned_model) = (map.clone(), model.clone());
            for _ in 0..200 {
                let field = "f".repeat(fields % 23) + &rng.usize(..fields).to_string();
                let field = field.into_bytes();
                let at = model.iter().position(|pair| pair.0 == field);
                assert_eq!(map.get(&field), at.map(|at| &*model[at].1));
                if rng.u8(..3) == 0 {
                    assert_eq!(map.remove(&field), at.map(|at| model.remove(at)).is_some());
                    continue;
                }
                let value = vec![rng.u8(..); rng.usize(..=longest)];
                assert_eq!(map.insert(&field, &value), at.is_none());
                match at {
                    Some(at) => model[at].1 = value,
                    None => model.push((field, value)),
                }
            }
            assert_same(&map, &model);
            assert_same(&clone, &cloned_model);
        }
        assert_eq!(map.is_compact(), compact);
    }
}

#[test]
fn heap_bytes_follow_the_values() {
    let mut map = FieldMap::from_iter([(&b"a"[..], &[0; 100][..])]);
    map.insert(b"a", &[0; 50_000]);
    map.insert(&[1; 50_000], b"b");
    assert!(map.heap_bytes() > 100_000);
    map.insert(b"a", &[0; 100]);
    map.remove(&[1; 50_000]);
    assert!((100..2_000).contains(&map.heap_bytes()));
}
