//! The commands whose replies no transcript can hold.

use std::collections::HashSet;

use crate::notation::strings;
use crate::simulation::Simulation;

fn filled(len: usize) -> Simulation {
    let mut server = Simulation::new();
    for n in 0..len {
        server.ask(&format!("ZADD z {n} m{n}"));
        server.ask(&format!("SADD s m{n}"));
    }
    server
}

#[test]
fn a_positive_count_draws_distinct_members_with_their_scores() {
    for (len, count) in [(5, 3), (5, 9), (1_000, 999)] {
        let drawn = strings(&filled(len).ask(&format!("ZRANDMEMBER z {count} WITHSCORES")));
        assert!(drawn.chunks(2).all(|pair| pair[0] == format!("m{}", pair[1])));
        assert_eq!(drawn.iter().step_by(2).collect::<HashSet<_>>().len(), count.min(len));
    }
}

#[test]
fn a_negative_count_draws_with_repeats_from_all_members() {
    for command in ["ZRANDMEMBER z -20000", "SRANDMEMBER s -20000"] {
        let drawn = strings(&filled(200).ask(command));
        assert_eq!((drawn.len(), drawn.iter().collect::<HashSet<_>>().len()), (20_000, 200));
    }
}

#[test]
fn a_huge_negative_count_is_refused() {
    let reply = filled(1).ask("ZRANDMEMBER z -4000000000000");
    assert_eq!(reply, "-ERR a negative count may ask for at most 32 MiB of members");
}

#[test]
fn spop_takes_each_member_once() {
    let mut server = filled(300);
    let mut taken = strings(&server.ask("SPOP s"));
    taken.extend(strings(&server.ask("SPOP s 200")));
    assert_eq!(server.ask("SCARD s"), ":99");
    taken.extend(strings(&server.ask("SPOP s 200")));
    assert_eq!((taken.len(), taken.iter().collect::<HashSet<_>>().len()), (300, 300));
    assert_eq!(server.ask("EXISTS s"), ":0");
}

#[test]
fn randomkey_reaches_every_key() {
    let mut server = filled(1);
    let keys: HashSet<_> = (0..100).map(|_| server.ask("RANDOMKEY")).collect();
    assert_eq!(keys, ["\"z\"", "\"s\""].map(String::from).into());
}
