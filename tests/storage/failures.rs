//! A disk that fails while the server goes on.

use fastrand::Rng;

use crate::disk::{Fault, Outage};
use crate::node::{Data, Node};
use crate::simulation::REPLICA;
use crate::workload::Workload;

fn compare(what: &str, found: Data, due: &Data) -> Result<(), String> {
    if found == *due { Ok(()) } else { Err(format!("{what}: {found:?} in place of {due:?}")) }
}

/// Returns whether any write was refused.
fn recovers(mut run: Workload, fault: Fault, at: usize) -> Result<bool, String> {
    run.node.disk.state().fault = Some((fault, at));
    while run.step() {}
    run.answer_all();
    run.node.finish_jobs();
    compare("live", run.node.data(), &run.model(|_| {})?)?;
    // A disk that takes no change can't be rid of the refused writes either.
    if fault != Fault::Broken {
        compare("killed", run.node.data_after(Outage::Kill)?, &run.node.data())?;
    }
    run.node.disk.cure();
    run.node.rest();
    compare("cured", run.node.data(), &run.model(|_| {})?)?;
    match &*run.node.ask("SET later 1") {
        "+OK" => run.node.rest(),
        refusal => return Err(refusal.to_owned()),
    }
    compare("reopened", run.node.data_after(Outage::PowerCut)?, &run.node.data())?;
    Ok(run.units.iter().any(|unit| unit.is_refused()))
}

fn recovers_from_every_failure(mode: &str, seed: u64) {
    let workload = || Workload::new(&[("appendfsync", mode)], seed);
    let mut sound = workload();
    while sound.step() {}
    let operations = sound.node.disk.state().operations;
    for fault in [Fault::Once, Fault::Partial, Fault::Full, Fault::Broken] {
        let refusals = (0..operations).filter(|&at| {
            recovers(workload(), fault, at)
                .unwrap_or_else(|error| panic!("{mode}, seed {seed}, {fault:?} at {at}: {error}"))
        });
        assert!(refusals.count() > operations / 4);
    }
}

#[test]
fn always_recovers_from_every_failure() {
    (0..2).for_each(|seed| recovers_from_every_failure("always", seed));
}

#[test]
fn everysec_recovers_from_every_failure() {
    (2..4).for_each(|seed| recovers_from_every_failure("everysec", seed));
}

#[test]
fn a_full_disk_refuses_writes_and_serves_reads_until_there_is_room() {
    let mut node = Node::fresh(&[]);
    node.ask("SET a 1");
    node.disk.fail_from_now(Fault::Full);
    for _ in 0..3 {
        assert!(node.ask("INCR a").starts_with("-MISCONF"));
        assert_eq!(node.ask("GET a"), "\"1\"");
        assert_eq!(node.simulation.info("aof_last_write_status"), "err");
        node.rest();
    }
    node.disk.cure();
    node.rest();
    assert_eq!(node.ask("SETNX a 5"), ":0");
    assert_eq!(node.ask("INCR a"), ":2");
    assert_eq!(node.simulation.info("aof_last_write_status"), "ok");
    assert_eq!(node.simulation.info("disk_failures"), "1");
}

#[test]
fn a_write_that_repeats_a_refused_one_is_refused_too() {
    let mut node = Node::fresh(&[]);
    node.disk.fail_from_now(Fault::Once);
    for held in [1, 2].map(|client| node.send(client, "ZADD board 5 ana")) {
        assert!(node.answer(&held).starts_with("-MISCONF"));
    }
}

#[test]
fn a_refusal_outlasts_the_next_failure() {
    let mut node = Node::fresh(&[]);
    let held = [1, 2].map(|client| {
        node.disk.fail_from_now(Fault::Once);
        let held = node.send(client, "INCR a");
        node.rest();
        held
    });
    assert!(held.iter().all(|held| node.answer(held).starts_with("-MISCONF")));
}

#[test]
fn a_key_that_expires_during_a_failure_is_deleted_in_its_own_database() {
    let mut node = Node::fresh(&[("appendfsync", "no")]);
    node.ask("SET a kept\nSELECT 1\nSET a brief PX 100");
    node.disk.fail_from_now(Fault::Once);
    node.ask("CONFIG SET appendfsync everysec");
    while node.simulation.info("aof_last_write_status") == "ok" {
        assert!(node.step(&mut Rng::with_seed(0)));
    }
    node.simulation.wait(200);
    node.rest();
    assert_eq!(node.data_after(Outage::Kill), Ok(node.data()));
}

#[test]
fn a_failed_dump_leaves_the_one_before() {
    let settings = [("appendonly", "no"), ("save", "3600 1")];
    let mut node = Node::fresh(&settings);
    node.ask("SET a 1\nBGSAVE");
    node.finish_jobs();
    let saved = node.data();
    node.disk.fail_from_now(Fault::Full);
    node.ask("SET a 2\nBGSAVE");
    node.finish_jobs();
    assert!(node.ask("SET a 3").starts_with("-MISCONF"));
    assert_eq!(node.data_after(Outage::Kill), Ok(saved));
    node.disk.cure();
    node.rest();
    assert_eq!(node.data_after(Outage::PowerCut), Ok(node.data()));
    assert_eq!(node.ask("SET a 3"), "+OK");
}

#[test]
fn a_stop_replaces_a_log_whose_sync_has_failed() {
    let mut node = Node::fresh(&[]);
    node.ask("SET a 1");
    node.disk.fail_from_now(Fault::Once);
    let disk = node.stop().after(Outage::PowerCut);
    assert_eq!(Node::start(&disk, &[]).unwrap().ask("GET a"), "\"1\"");
}

#[test]
fn a_start_replaces_a_log_whose_sync_failed_before_a_kill() {
    let mut node = Node::fresh(&[("appendfsync", "no")]);
    node.ask("SET a 1");
    node.finish_jobs();
    node.disk.fail_from_now(Fault::Once);
    node.ask("CONFIG SET appendfsync everysec");
    while node.simulation.info("aof_rewrite_in_progress") == "0" {
        assert!(node.step(&mut Rng::with_seed(0)));
    }
    let mut node =
        Node::start(&node.disk.after(Outage::Kill), &[("appendfsync", "always")]).unwrap();
    node.ask("SET b 2");
    assert_eq!(node.data().len(), 2);
    assert_eq!(node.data_after(Outage::PowerCut), Ok(node.data()));
}

#[test]
fn a_configured_board_waits_for_room_and_holds_up_no_read() {
    let mut node = Node::fresh(&[REPLICA, ("zboard", "top HIGH CAP 1")]);
    node.finish_jobs();
    node.disk.fail_from_now(Fault::Full);
    for _ in 0..2 {
        assert_eq!(node.ask("REPLICAOF NO ONE"), "+OK");
        node.rest();
        assert_eq!(node.ask("GET a"), "$-1");
        assert!(node.ask("CONFIG GET zboard").contains("top"));
        node.ask("REPLICAOF 127.0.0.1 1");
    }
    node.ask("REPLICAOF NO ONE");
    node.disk.cure();
    node.rest();
    assert_eq!(node.ask("ZADD top 1 ann 2 bob\nZCARD top"), ":2 :1");
}

#[test]
fn a_message_that_waits_for_the_log_passes_a_later_subscriber_by() {
    let mut node = Node::fresh(&[("appendfsync", "always")]);
    let early = node.send(1, "SUBSCRIBE news");
    node.answer(&early);
    node.send(2, "SET a 1\nPUBLISH news hello");
    let late = node.send(3, "SUBSCRIBE news");
    node.finish_jobs();
    assert!(node.answer(&early).contains("hello"));
    assert!(!node.answer(&late).contains("hello"));
}
