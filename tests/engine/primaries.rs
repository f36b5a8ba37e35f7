//! A primary, with pretend replicas.

use crate::simulation::Simulation;

const REPLICA: u32 = 9;

fn with_replica(settings: &[(&str, &str)]) -> Simulation {
    let mut primary = Simulation::with(settings);
    primary.wait(1000);
    primary.ask_as(REPLICA, "REPLCONF listening-port 7000");
    primary.attach(REPLICA);
    primary
}

fn acknowledge_all(primary: &mut Simulation) {
    let offset = primary.info("master_repl_offset");
    primary.ask_as(REPLICA, &format!("REPLCONF ACK {offset}"));
}

fn write_megabytes(primary: &mut Simulation, count: usize, mut then: impl FnMut(&mut Simulation)) {
    for _ in 0..count * 32 {
        assert_eq!(primary.ask(&format!("SET a {}", "x".repeat(32 << 10))), "+OK");
        then(primary);
    }
}

#[test]
fn wait_ends_when_the_replica_has_the_write() {
    let mut primary = with_replica(&[]);
    primary.ask("SET a 1");
    let written: u64 = primary.info("master_repl_offset").parse().unwrap();
    assert_eq!(primary.ask("WAIT 1 0"), "");
    let stream = r#"["SELECT" "0"] ["SET" "a" "1"] ["REPLCONF" "GETACK" "*"]"#;
    assert_eq!(primary.receive(REPLICA), stream);
    primary.ask_as(2, "SET later 1");
    primary.ask_as(REPLICA, &format!("REPLCONF ACK {}", written - 1));
    assert_eq!(primary.receive(1), "");
    acknowledge_all(&mut primary);
    assert_eq!(primary.receive(1), ":1");
}

#[test]
fn wait_times_out_with_the_count_so_far() {
    let mut primary = with_replica(&[]);
    primary.ask("SET a 1");
    assert_eq!(primary.ask("WAIT 2 100"), "");
    acknowledge_all(&mut primary);
    primary.wait(100);
    assert_eq!(primary.receive(1), "");
    primary.wait(1);
    assert_eq!(primary.receive(1), ":1");
}

#[test]
fn wait_answers_at_once_in_a_transaction_or_script() {
    let mut primary = with_replica(&[]);
    primary.ask("SET a 1");
    for count in [":0", ":1"] {
        assert_eq!(primary.ask("EVAL \"return redis.call('wait', 2, 0)\" 0"), count);
        primary.ask("MULTI");
        primary.ask("WAIT 2 0");
        assert_eq!(primary.ask("EXEC"), format!("[{count}]"));
        acknowledge_all(&mut primary);
    }
}

#[test]
fn a_demotion_ends_waits_and_refuses_queued_writes() {
    let mut primary = with_replica(&[]);
    primary.ask_as(2, "WAIT 2 0");
    primary.ask_as(3, "BZPOPMIN z 0");
    primary.ask_as(4, "MULTI");
    primary.ask_as(4, "SET a 1");
    primary.ask("REPLICAOF 127.0.0.1 1");
    assert!([2, 3].iter().all(|&client| primary.receive(client).starts_with("-UNBLOCKED")));
    assert!(primary.ask_as(4, "EXEC").contains("READONLY"));
    assert_eq!(primary.ask("EXISTS a"), ":0");
}

#[test]
fn writes_need_enough_replicas_that_were_heard_lately() {
    let mut primary = with_replica(&[("min-replicas-to-write", "1")]);
    for _ in 0..2 {
        assert!(primary.ask("SET a 1").starts_with("-NOREPLICAS"));
        assert_eq!(primary.info("min_slaves_good_slaves"), "0");
        acknowledge_all(&mut primary);
        primary.wait(10_999);
        assert_eq!(primary.ask("SET a 1"), "+OK");
        primary.wait(1);
    }
    assert_eq!(primary.ask("GET a"), "\"1\"");
    primary.ask("CONFIG SET min-replicas-max-lag 0");
    assert_eq!(primary.ask("SET a 1"), "+OK");
}

#[test]
fn role_and_info_describe_the_replica() {
    let mut primary = with_replica(&[]);
    primary.ask("SET a 1");
    primary.ask_as(REPLICA, "REPLCONF ACK 23");
    primary.wait(2000);
    assert_eq!(primary.ask("ROLE"), r#"["master" :50 [["10.0.0.9" "7000" "23"]]]"#);
    assert_eq!(primary.info("slave0"), "ip=10.0.0.9,port=7000,state=online,offset=23,lag=2");
    assert_eq!(primary.info("repl_backlog_histlen"), "50");
}

#[test]
fn a_silent_replica_is_pinged_and_then_dropped() {
    let mut primary = with_replica(&[]);
    acknowledge_all(&mut primary);
    primary.wait(60_000);
    assert_eq!(primary.receive(REPLICA), r#"["PING"]"#);
    primary.wait(1000);
    assert!(primary.is_closed(REPLICA));
}

#[test]
fn a_replica_is_dropped_at_its_limit_and_only_if_it_is_slow() {
    let mut primary = with_replica(&[("client-output-buffer-limit", "replica 3mb 0 0")]);
    primary.attach(8);
    let read = |primary: &mut Simulation| while !primary.send(8, b"").is_empty() {};
    write_megabytes(&mut primary, 2, read);
    assert_eq!(primary.info("connected_slaves"), "2");
    write_megabytes(&mut primary, 2, read);
    assert!(primary.is_closed(REPLICA) && !primary.is_closed(8));
    assert!(primary.info("repl_backlog_histlen").parse::<usize>().unwrap() < 1100 << 10);
}

#[test]
fn only_what_is_in_the_backlog_can_be_resumed() {
    let mut primary = with_replica(&[]);
    primary.disconnect(REPLICA);
    primary.ask("SET a 1");
    let id = primary.info("master_replid");
    let resumed = primary.ask_as(2, &format!("PSYNC {id} 24"));
    assert_eq!(resumed, format!(r#"+CONTINUE {id} ["SET" "a" "1"]"#));
    primary.disconnect(2);
    assert_eq!(primary.ask_as(3, &format!("PSYNC {id} 52")), "");
    write_megabytes(&mut primary, 2, |_| {});
    assert_eq!(primary.ask_as(4, &format!("PSYNC {id} 24")), "");
    assert_eq!(primary.info("sync_partial_err"), "2");
}

#[test]
fn one_that_wants_only_a_snapshot_is_not_fed_from_the_backlog() {
    let mut primary = with_replica(&[]);
    primary.disconnect(REPLICA);
    let id = primary.info("master_replid");
    primary.ask_as(2, "REPLCONF rdb-only 1");
    primary.ask_as(2, &format!("PSYNC {id} 1"));
    write_megabytes(&mut primary, 2, |_| {});
    assert_eq!(primary.receive(2), "");
}

#[test]
fn a_replica_is_dropped_once_it_sends_not_even_empty_lines() {
    let mut primary = with_replica(&[("repl-timeout", "3")]);
    for _ in 0..10 {
        primary.wait(1000);
        primary.send(REPLICA, b"\n");
    }
    assert_eq!(primary.info("connected_slaves"), "1");
    primary.wait(4000);
    assert_eq!(primary.info("connected_slaves"), "0");
}

#[test]
fn a_replica_gets_no_score_that_redis_would_refuse_or_round_twice() {
    let mut primary = with_replica(&[]);
    primary.ask("ZBOARD DEFINE k HIGH THEN LOW");
    primary.ask("ZADD k 5#1 a 4 b");
    primary.ask("ZBOARD DEFINE k HIGH THEN LOW CAP 1");
    primary.ask("ZBOARD DEFINE id HIGH EXACT");
    primary.receive(REPLICA);
    for (command, sent) in [
        ("ZADD k 5#1 a", r#"["ZREM" "k" "b"]"#),
        ("ZINCRBY id 1 a", r#"["ZINCRBY" "id" "1" "a"]"#),
        ("ZINCRBY id 9007199254740992 a", r#"["ZADD" "id" "9007199254740993" "a"]"#),
    ] {
        primary.ask(command);
        assert_eq!(primary.receive(REPLICA), sent);
    }
}
