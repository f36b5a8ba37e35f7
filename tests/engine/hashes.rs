//! What no transcript can hold: random fields, and the order of a large hash.

use std::collections::HashSet;

use crate::notation::strings;
use crate::simulation::Simulation;

fn filled(len: usize) -> Simulation {
    let mut server = Simulation::new();
    for n in 0..len {
        server.ask(&format!("HSET h f{n} {n}"));
    }
    server
}

fn distinct_fields(pairs: &[String]) -> usize {
    assert!(pairs.chunks(2).all(|pair| pair[0] == format!("f{}", pair[1])));
    pairs.iter().step_by(2).collect::<HashSet<_>>().len()
}

#[test]
fn a_positive_count_draws_distinct_fields_with_their_values() {
    for (len, count) in [(30, 10), (5, 3), (5, 9), (1_000, 300), (1_000, 999)] {
        let drawn = strings(&filled(len).ask(&format!("HRANDFIELD h {count} WITHVALUES")));
        assert_eq!((drawn.len() / 2, distinct_fields(&drawn)), (count.min(len), count.min(len)));
    }
}

#[test]
fn a_negative_count_draws_with_repeats_from_all_fields() {
    for len in [10, 600] {
        let drawn = strings(&filled(len).ask("HRANDFIELD h -30000 WITHVALUES"));
        assert_eq!((drawn.len() / 2, distinct_fields(&drawn)), (30_000, len));
    }
}

#[test]
fn values_count_towards_the_limit_on_repeats() {
    let mut server = Simulation::new();
    server.ask(&format!("HSET h f {}", "v".repeat(50_000)));
    assert_eq!(strings(&server.ask("HRANDFIELD h -1000")).len(), 1_000);
    assert!(server.ask("HRANDFIELD h -1000 WITHVALUES").starts_with("-ERR a negative count"));
}

#[test]
fn a_scan_walks_a_large_hash_in_steps() {
    let mut server = filled(2_000);
    let (mut seen, mut cursor) = (Vec::new(), "0".to_owned());
    while seen.is_empty() || cursor != "0" {
        let mut reply = strings(&server.ask(&format!("HSCAN h {cursor} COUNT 50")));
        cursor = reply.remove(0);
        assert!((2..200).contains(&reply.len()));
        seen.extend(reply);
    }
    assert_eq!(distinct_fields(&seen), 2_000);
}
