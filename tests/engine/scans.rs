use std::collections::HashSet;

use crate::notation::strings;
use crate::simulation::Simulation;

/// Scans while `add` and `remove`, with `{}` for a name, swell the collection and drain it again.
fn lasting_names_are_all_seen(scan: &str, add: &str, remove: &str) {
    let mut server = Simulation::new();
    let lasting: Vec<_> = (0..1_500).map(|n| format!("lasting{n}")).collect();
    for name in &lasting {
        server.ask(&add.replace("{}", name));
    }
    let (mut seen, mut cursor, mut steps) = (HashSet::new(), "0".to_owned(), 0);
    loop {
        let mut reply = strings(&server.ask(&format!("{scan} {cursor} COUNT 50")));
        cursor = reply.remove(0);
        seen.extend(reply);
        if cursor == "0" {
            break;
        }
        let change = if steps / 10 % 2 == 0 { add } else { remove };
        for n in 0..if steps < 40 { 1_000 } else { 0 } {
            server.ask(&change.replace("{}", &format!("passing{}-{n}", steps % 10)));
        }
        steps += 1;
    }
    assert!(steps > 40, "the scan ended before the collection had grown and shrunk twice");
    assert!(lasting.iter().all(|name| seen.contains(name)));
}

#[test]
fn keys() {
    lasting_names_are_all_seen("SCAN", "SADD {} a", "DEL {}");
}

#[test]
fn sorted_set_members() {
    lasting_names_are_all_seen("ZSCAN k", "ZADD k 1 {}", "ZREM k {}");
}

#[test]
fn set_members() {
    lasting_names_are_all_seen("SSCAN k", "SADD k {}", "SREM k {}");
}
