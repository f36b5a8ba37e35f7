//! The steps for members' deadlines, and how expired members are freed.

use super::Trial;
use super::model::{KEYS, list};
use crate::simulation::Simulation;

fn members(names: &[String]) -> String {
    format!("MEMBERS {} {}", names.len(), names.join(" "))
}

pub fn expire(trial: &mut Trial, key: &'static str) {
    let (names, now) = (trial.some_names(), trial.model.now);
    let condition = trial.pick(&["", "", "NX", "XX", "GT", "LT"]);
    let (seconds, millis) = (trial.rng.i64(0..6), 250 * trial.rng.i64(0..20));
    let (command, amount, deadline) = trial.pick(&[
        ("ZEXPIRE", seconds, now + 1000 * seconds),
        ("ZPEXPIRE", millis, now + millis),
        ("ZEXPIREAT", now / 1000 + seconds, (now / 1000 + seconds) * 1000),
        ("ZPEXPIREAT", now + millis - 250, now + millis - 250),
    ]);
    let rows = trial.model.rows_mut(key);
    let wanted = list(names.iter().map(|name| {
        let Some(at) = rows.iter().position(|row| row.name == *name) else {
            return ":-2".to_owned();
        };
        let is_allowed = match (condition, rows[at].deadline) {
            ("NX", old) => old.is_none(),
            ("XX", old) => old.is_some(),
            ("GT", old) => old.is_some_and(|old| deadline > old),
            ("LT", old) => old.is_none_or(|old| deadline < old),
            _ => true,
        };
        if !is_allowed {
            ":0".to_owned()
        } else if deadline <= now {
            rows.remove(at);
            ":2".to_owned()
        } else {
            rows[at].deadline = Some(deadline);
            ":1".to_owned()
        }
    }));
    trial.model.trim(key);
    trial.check(&format!("{command} {key} {amount} {condition} {}", members(&names)), &wanted);
}

pub fn inspect(trial: &mut Trial, key: &'static str) {
    let (names, now) = (trial.some_names(), trial.model.now);
    let (command, origin, unit) = trial.pick(&[
        ("ZTTL", now, 1000),
        ("ZPTTL", now, 1),
        ("ZEXPIRETIME", 0, 1000),
        ("ZPEXPIRETIME", 0, 1),
    ]);
    let wanted = list(names.iter().map(|name| match trial.model.find(key, name) {
        None => ":-2".to_owned(),
        Some(row) => row.deadline.map_or(":-1".to_owned(), |deadline| {
            format!(":{}", u64::try_from(deadline - origin).unwrap().div_ceil(unit))
        }),
    }));
    trial.check(&format!("{command} {key} {}", members(&names)), &wanted);
}

pub fn persist(trial: &mut Trial, key: &'static str) {
    let (names, rows) = (trial.some_names(), trial.model.rows_mut(key));
    let wanted = list(names.iter().map(|name| {
        let row = rows.iter_mut().find(|row| row.name == *name);
        format!(":{}", row.map_or(-2, |row| row.deadline.take().map_or(-1, |_| 1)))
    }));
    trial.model.trim(key);
    trial.check(&format!("ZPERSIST {key} {}", members(&names)), &wanted);
}

/// Often lands on a deadline, or just after it.
pub fn pass_time(trial: &mut Trial, _: &'static str) {
    let millis = trial.pick(&[1, 249, 250, 250, 1000]);
    trial.model.pass(millis);
    if trial.rng.bool() {
        return trial.server.skip(millis);
    }
    trial.server.wait(millis);
    let keys = KEYS.iter().filter(|key| !trial.model.rows(key).is_empty()).count();
    let info = trial.server.ask("INFO keyspace");
    assert_eq!(info.contains(&format!("db0:keys={keys},")), keys > 0, "{info}");
}

#[test]
fn members_that_nobody_reads_are_freed_in_slices_and_the_key_goes_with_the_last() {
    let mut server = Simulation::new();
    server.ask("SELECT 5");
    for (key, size) in (0..1500).map(|key| (key, if key == 0 { 9000 } else { 3 })) {
        for member in 0..size {
            server.ask(&format!("ZADD k{key} 1 {member}"));
            server.ask(&format!("ZEXPIRE k{key} {} MEMBERS 1 {member}", 1 + member % 3));
        }
    }
    server.ask("ZPERSIST k1 MEMBERS 1 2");
    let per_second = 3000 + 1499;
    let freed = |server: &mut Simulation| server.info("expired_subkeys").parse::<u32>().unwrap();
    server.wait(1000);
    assert_eq!(freed(&mut server), 0);
    server.skip(1);
    assert!(server.engine.maintain());
    assert!((1..per_second).contains(&freed(&mut server)));
    server.wait(0);
    assert_eq!(freed(&mut server), per_second);
    server.wait(1000);
    assert_eq!(freed(&mut server), 2 * per_second);
    server.wait(1000);
    assert_eq!(server.info("db5"), "keys=1,expires=0,avg_ttl=0");
    assert_eq!(server.ask("ZRANGE k1 0 -1"), "[\"2\"]");
}

#[test]
fn no_command_sees_an_expired_member_before_it_is_freed() {
    let commands = "ZCARD k; ZSCORE k gone; ZMSCORE k gone; ZRANK k kept; ZCOUNT k 0 9; ZSCAN k 0
        ZLEXCOUNT k - +; ZRANGE k 0 -1; ZRANDMEMBER k 5; ZUNION 1 k; ZINTERCARD 1 k; ZPOPMIN k
        BZPOPMIN k 1; ZREM k gone; ZADD k XX CH 5 gone; ZINCRBY k 1 gone; ZRANGESTORE to k 0 -1
        ZSTANDINGS k; ZSTANDINGS all AMONG k; ZSUGGEST '' me; ZTTL k MEMBERS 1 gone; DUMP k
        ZPERSIST k MEMBERS 1 gone; ZEXPIRE k 9 MEMBERS 1 gone; GEOPOS k gone; EXISTS k; TYPE k
        KEYS k; SCAN 0 MATCH k; DBSIZE; COPY k to; RENAME k to; OBJECT ENCODING k";
    for command in commands.split([';', '\n']) {
        for others in [&[][..], &["ZADD k 1 kept"]] {
            let [mut timed, mut plain] = [(); 2].map(|()| Simulation::new());
            for setup in others.iter().chain(&["ZADD all 1 gone 1 kept 1 k", "ZADD me 1 k"]) {
                assert_eq!(timed.ask(setup), plain.ask(setup));
            }
            timed.ask("ZADD k 1 gone");
            assert_eq!(timed.ask("ZPEXPIRE k 100 MEMBERS 1 gone"), "[:1]");
            timed.skip(101);
            assert_eq!(timed.ask(command), plain.ask(command), "{command} after {others:?}");
        }
    }
}
