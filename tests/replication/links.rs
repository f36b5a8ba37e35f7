//! Making, breaking and turning round a link.

use crate::node::{Node, wait_until};

fn pair() -> (Node, Node) {
    let mut primary = Node::start();
    primary.ask("ZBOARD DEFINE z HIGH\nZADD z 1 b 1 a 1 c\nZEXPIRE z 900 MEMBERS 1 a");
    let mut replica = Node::replica_of(&primary);
    replica.catch_up(&mut primary);
    (primary, replica)
}

#[test]
fn a_link_that_either_side_kills_resumes_in_the_same_database() {
    let (mut primary, mut replica) = pair();
    assert_eq!(primary.ask("SELECT 2\nINCR n\nWAIT 1 0"), "+OK :1 :1");
    assert_eq!(primary.ask("CLIENT KILL TYPE replica\nINCR n"), ":1 :2");
    replica.catch_up(&mut primary);
    assert_eq!(replica.ask("CLIENT KILL TYPE master"), ":1");
    assert_eq!(primary.ask("INCR n\nWAIT 1 0"), ":3 :1");
    replica.assert_equals(&mut primary);
    assert_eq!(primary.syncs(), [1, 2]);
}

#[test]
fn a_break_that_outlasts_the_backlog_takes_a_full_sync() {
    let (mut primary, mut replica) = pair();
    let target = primary.relay.plan().target.take();
    primary.ask("CONFIG SET repl-backlog-size 1\nCLIENT KILL TYPE replica");
    primary.ask(&format!("SET long {}", "x".repeat(200_000)));
    primary.relay.plan().target = target;
    replica.assert_equals(&mut primary);
    assert_eq!(primary.syncs(), [2, 0]);
}

#[test]
fn after_a_failover_the_old_primary_and_the_other_replica_resume() {
    let (mut old, mut new) = pair();
    let mut other = Node::replica_of(&old);
    other.catch_up(&mut old);
    assert_eq!(old.ask("SELECT 1\nINCR n\nWAIT 2 0"), "+OK :1 :2");
    new.catch_up(&mut old);
    assert_eq!(new.ask("REPLICAOF NO ONE\nZADD z 1 d\nSELECT 1\nINCR n"), "+OK :1 +OK :2");
    for node in [&mut old, &mut other] {
        node.follow(&new);
        node.assert_equals(&mut new);
    }
    assert_eq!(new.syncs(), [0, 2]);
}

#[test]
fn an_old_primary_that_took_more_writes_loses_them() {
    let (mut old, mut new) = pair();
    new.ask("REPLICAOF NO ONE\nSET kept 1\nSET longer 1");
    old.ask("SET lost 1");
    old.follow(&new);
    old.assert_equals(&mut new);
    assert_eq!(new.syncs(), [1, 0]);
}

#[test]
fn a_replica_that_is_promoted_and_killed_at_once_has_everything() {
    let (mut primary, mut replica) = pair();
    assert_eq!(replica.ask("REPLICAOF NO ONE\nCONFIG REWRITE\nZADD z 1 d"), "+OK +OK :1");
    replica.kill_and_restart();
    primary.ask("ZADD z 1 d");
    assert_eq!(replica.info("role"), "master");
    assert_eq!(replica.contents(), primary.contents());
}

#[test]
fn a_killed_replica_keeps_its_role_and_all_that_it_acknowledged() {
    let (mut primary, mut replica) = pair();
    assert_eq!(primary.ask("ZADD z 1 d\nWAIT 1 0"), ":1 :1");
    primary.relay.plan().target = None;
    replica.kill_and_restart();
    assert_eq!(replica.info("master_port"), primary.relay.address.port().to_string());
    assert_eq!(replica.contents(), primary.contents());
}

#[test]
fn the_link_needs_the_right_password() {
    let mut primary = Node::start();
    primary.ask("SET a 1\nCONFIG SET requirepass right\nAUTH right");
    let mut replica = Node::replica_of(&primary);
    for (password, error) in [("''", "set masterauth"), ("wrong", "WRONGPASS")] {
        replica.ask(&format!("CONFIG SET masterauth {password}"));
        wait_until(error, || replica.info("master_link_error").contains(error));
        assert_eq!(replica.ask("DBSIZE"), ":0");
    }
    replica.ask("CONFIG SET masterauth right");
    replica.assert_equals(&mut primary);
    assert_eq!(replica.info("master_link_error"), "");
}

#[test]
fn a_message_reaches_the_subscribers_of_every_replica() {
    let (mut primary, middle) = pair();
    let mut last = Node::replica_of(&middle);
    last.catch_up(&mut primary);
    let mut subscribers = [middle.connect(), last.connect()];
    subscribers.iter_mut().for_each(|subscriber| _ = subscriber.ask("SUBSCRIBE news"));
    primary.ask("PUBLISH news hello");
    for subscriber in &mut subscribers {
        assert_eq!(subscriber.receive(), r#"["message" "news" "hello"]"#);
    }
}

#[test]
fn an_answer_that_is_cut_short_does_not_rename_the_stream() {
    let (mut primary, mut replica) = pair();
    primary.relay.plan().cuts = (15..40).step_by(4).collect();
    primary.ask("CLIENT KILL TYPE replica\nINCR n");
    replica.assert_equals(&mut primary);
    assert_eq!(primary.syncs()[0], 1);
}
