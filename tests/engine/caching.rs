//! Eviction, and the cluster of one: both need a server that is set up for them.

use crate::notation::strings;
use crate::simulation::Simulation;

/// 200 keys of about 1 KB, of which the even ones have deadlines that grow with their number.
fn filled(policy: &str) -> Simulation {
    let mut server = Simulation::with(&[("maxmemory-policy", policy)]);
    for number in 0..200 {
        let lifetime =
            if number % 2 == 0 { format!("EX {}", 9000 + number) } else { String::new() };
        server.ask(&format!("SET k{number} {} {lifetime}", "x".repeat(1000)));
    }
    server
}

/// The numbers of the keys that are left after the limit is set to three quarters of the data.
fn survivors(server: &mut Simulation) -> Vec<usize> {
    let limit = server.info("used_memory_dataset").parse::<usize>().unwrap() * 3 / 4;
    server.ask(&format!("CONFIG SET maxmemory {limit}"));
    while server.engine.maintain() {}
    assert!(server.info("used_memory_dataset").parse::<usize>().unwrap() <= limit);
    let left: Vec<_> =
        strings(&server.ask("KEYS *")).iter().map(|it| it[1..].parse().unwrap()).collect();
    assert_eq!(server.info("evicted_keys"), (200 - left.len()).to_string());
    assert!(left.len() > 110, "{}", left.len());
    left
}

#[test]
fn each_policy_spares_the_keys_that_it_values() {
    for (policy, uses) in [
        ("allkeys-lru", "GET"),
        ("volatile-lru", "GET"),
        ("allkeys-lfu", "GET"),
        ("volatile-lfu", "GET"),
        ("allkeys-lrm", "APPEND"),
        ("volatile-lrm", "APPEND"),
        ("volatile-ttl", "EXISTS"),
    ] {
        let mut server = filled(policy);
        server.wait(5_000);
        for number in 170..200 {
            server.ask(&format!("{uses} k{number} {}", if uses == "APPEND" { "''" } else { "" }));
        }
        if uses == "APPEND" {
            server.wait(5_000);
            (0..170).for_each(|number| _ = server.ask(&format!("GET k{number}")));
        }
        let left = survivors(&mut server);
        assert!((170..200).filter(|it| left.contains(it)).count() >= 28, "{policy}: {left:?}");
        let has_all_lasting = left.iter().filter(|number| *number % 2 == 1).count() == 100;
        assert_eq!(has_all_lasting, policy.starts_with("volatile"), "{policy}");
    }
}

#[test]
fn a_write_is_refused_only_once_no_key_may_go() {
    for (policy, reply) in [("volatile-random", "-OOM"), ("allkeys-random", "+OK")] {
        let mut server = filled(policy);
        server.ask("CONFIG SET maxmemory 90000");
        assert!(server.ask("SET new 1").starts_with(reply), "{policy}");
        assert_eq!(server.ask("DBSIZE") == ":100", reply == "-OOM");
    }
}

#[test]
fn an_evicted_key_is_announced_like_any_change() {
    let settings = [("maxmemory-policy", "allkeys-lru"), ("notify-keyspace-events", "Ee")];
    let mut server = Simulation::with(&settings);
    server.ask("SET k 1");
    server.ask_as(2, "SUBSCRIBE __keyevent@0__:evicted");
    server.ask_as(3, "WATCH k");
    server.ask("CONFIG SET maxmemory 1");
    server.engine.maintain();
    assert_eq!(server.receive(2), r#"["message" "__keyevent@0__:evicted" "k"]"#);
    server.ask_as(3, "MULTI");
    assert_eq!(server.ask_as(3, "EXEC"), "*-1");
}

#[test]
fn a_frequency_grows_slowly_and_decays() {
    let mut server =
        Simulation::with(&[("maxmemory-policy", "allkeys-lfu"), ("lfu-log-factor", "0")]);
    for _ in 0..11 {
        server.ask("SET k 1");
    }
    assert_eq!(server.ask("OBJECT FREQ k"), ":15");
    server.wait(180_000);
    assert_eq!(server.ask("OBJECT FREQ k"), ":12");
    server.ask("CONFIG SET lfu-log-factor 1000000");
    (0..20).for_each(|_| _ = server.ask("GET k"));
    assert_eq!(server.ask("OBJECT FREQ k"), ":12");
}

#[test]
fn a_cluster_of_one_refuses_what_a_cluster_would() {
    const CROSS: &str = "-CROSSSLOT Keys in request don't hash to the same slot";
    let announced = [("cluster-announce-ip", "10.1.1.1"), ("cluster-announce-port", "7000")];
    let mut server = Simulation::with(&[&[("cluster-enabled", "yes")][..], &announced].concat());
    let touch_both = "redis.call('get', 'a') return redis.call('exists', 'b')";
    for (command, reply) in [
        ("CLUSTER KEYSLOT 123456789", ":12739"),
        ("CLUSTER KEYSLOT a{123456789}{b}", ":12739"),
        ("MSET {u}a 1 {u}b 2", "+OK"),
        ("CLUSTER COUNTKEYSINSLOT 11826", ":2"),
        ("MGET a b", CROSS),
        ("ZUNIONSTORE {u}z 2 {u}x y", CROSS),
        ("XREAD STREAMS a b 0 0", CROSS),
        ("SSUBSCRIBE a b", CROSS),
        ("EVAL 'return 1' 2 a b", CROSS),
        (&format!("EVAL \"{touch_both}\" 0"), ":0"),
        (&format!("EVAL \"#!lua\\n{touch_both}\" 0"), "-ERR Script attempted to access keys that"),
        ("SORT {u}l BY {u}* GET #", "[]"),
        ("SORT {u}l BY w*", "-ERR BY option of SORT denied"),
        ("SELECT 1", "-ERR SELECT is not allowed in cluster mode"),
        ("MOVE a 1", "-ERR MOVE is not allowed in cluster mode"),
        ("REPLICAOF NO ONE", "-ERR REPLICAOF not allowed in cluster mode."),
        ("MULTI", "+OK"),
        ("SET a 1", "+QUEUED"),
        ("SET b 1", "+QUEUED"),
        ("EXEC", CROSS),
        ("EXISTS a", ":0"),
        ("CLUSTER SLOTS", r#"[[:0 :16383 ["10.1.1.1" :7000 "#),
    ] {
        let got = server.ask(command);
        assert!(got.starts_with(reply), "{command}: {got}");
    }
    assert_eq!(server.info("redis_mode"), "cluster");
}

#[test]
fn a_read_makes_room_too() {
    let mut server = Simulation::with(&[("maxmemory-policy", "volatile-random")]);
    server.ask("SET v x EX 1000");
    server.ask("CONFIG SET maxmemory 200000");
    server.ask("SETBIT big 8000000 0");
    assert_eq!(server.ask("EXISTS v"), ":0");
}

#[test]
fn a_cluster_of_one_needs_a_hash_tag_for_periods_and_profiles() {
    let mut server = Simulation::with(&[("cluster-enabled", "yes")]);
    server.ask("ZBOARD DEFINE *g* HIGH EVERY DAY KEEP 1");
    for (command, is_refused) in [
        ("ZSUBMIT g ann 1", true),
        ("ZWITHDRAW g ann", true),
        ("ZSTANDINGS g PERIOD DAY", true),
        ("ZSUBMIT {g} ann 1 ONCE a", false),
        ("ZSTANDINGS {g} PERIOD DAY PROFILE {g}:* 1 name", false),
        ("ZSTANDINGS {g} PROFILE user:*:{g} 1 name", true),
        ("ZSTANDINGS {g} EXCEPT banned", true),
    ] {
        let reply = server.ask(command);
        assert!(
            reply.starts_with(if is_refused { "-CROSSSLOT" } else { "[" }),
            "{command}: {reply}"
        );
    }
}

#[test]
fn a_volatile_policy_spares_periods_and_tokens() {
    let mut server =
        Simulation::with(&[("maxmemory-policy", "volatile-lru"), ("maxmemory", "900000")]);
    server.ask("ZBOARD DEFINE g* HIGH EVERY DAY KEEP 1");
    (0..3000).for_each(|number| _ = server.ask(&format!("ZSUBMIT g{number} ann 1 ONCE a")));
    server.wait(60_000);
    for number in 0..200 {
        assert_eq!(server.ask(&format!("SET c{number} {} EX 900", "x".repeat(100_000))), "+OK");
    }
    assert_ne!(server.info("evicted_keys"), "0");
    assert_eq!(server.ask("KEYS g*@*").matches('@').count(), 6000);
}
