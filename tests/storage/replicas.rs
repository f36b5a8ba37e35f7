//! A replica's own log.

use std::rc::Rc;

use fastrand::Rng;
use zsetd::internal::{FullSync, Loading};

use crate::commands::{
    BOARD_COMMANDS, COMMANDS, EXACT_COMMANDS, PERIOD_COMMANDS, QUEUE_COMMANDS, command,
};
use crate::disk::{Fault, Outage};
use crate::node::{Data, Node};
use crate::notation::encode;
use crate::simulation::{REPLICA, Wire};

/// A replica with data of its own, to which a snapshot has just come. Then the old and new data.
fn receiving() -> (Node, Data, Data) {
    let mut primary = Node::fresh(&[]);
    primary.ask("ZBOARD DEFINE z HIGH\nZADD z 1 b 1 a 1 c\nSELECT 1\nSET new 1 EX 900\nBGSAVE");
    primary.finish_jobs();
    let mut loading = Loading::new(16, false, 0);
    loading.read_snapshot(&primary.disk.get("dump.rdb")[..]).unwrap();
    let Loading { keyspace, replay, .. } = loading;

    let mut node = Node::fresh(&[("appendfsync", "always")]);
    node.ask("SET old 1\nZADD z 5 x\nBGSAVE\nREPLICAOF 127.0.0.1 1");
    node.finish_jobs();
    let (old, engine) = (node.data(), &mut node.simulation.engine);
    assert!(engine.follower().begin_link(Rc::new(Wire::default())));
    engine.follower().receive(Box::new(FullSync {
        keyspace,
        replay,
        id: "a".repeat(40),
        offset: 7,
    }));
    node.disk.state().operations = 0;
    (node, old, primary.data())
}

#[test]
fn an_outage_in_a_full_sync_leaves_the_old_data_or_the_new() {
    let (mut node, old, new) = receiving();
    node.disk.state().images = Some(Vec::new());
    node.finish_jobs();
    let images = node.disk.state().images.take().unwrap();
    assert!(images.len() >= 5);
    for (number, image) in images.iter().enumerate() {
        let ragged = (0..20).map(Outage::RaggedPowerCut);
        for outage in [Outage::Kill, Outage::PowerCut].into_iter().chain(ragged) {
            let found = Node::start(&image.after(outage), &[]).unwrap().data();
            assert!(found == old || found == new, "{outage:?} at {number}: {found:?}");
        }
    }
    assert_eq!(node.data(), new);
    assert_eq!(node.data_after(Outage::PowerCut), Ok(new));
}

#[test]
fn a_failure_in_a_full_sync_leaves_the_same_whole_data_in_memory_and_on_disk() {
    let (mut sound, ..) = receiving();
    sound.finish_jobs();
    let operations = sound.disk.state().operations;
    for fault in [Fault::Once, Fault::Partial, Fault::Full, Fault::Broken] {
        for at in 0..operations {
            let ((mut node, old, new), case) = (receiving(), format!("{fault:?} at {at}"));
            node.disk.state().fault = Some((fault, at));
            node.finish_jobs();
            let found = node.data();
            if found != new {
                assert_eq!(found, old, "{case}");
                assert!(node.simulation.info("master_link_error").contains("zsetd.log"), "{case}");
            }
            assert_eq!(
                node.simulation.engine.follower().resumption().is_some(),
                found == new,
                "{case}"
            );
            assert_eq!(node.data_after(Outage::Kill), Ok(found), "{case}");
            node.disk.cure();
            node.rest();
            assert_eq!(node.ask("REPLICAOF NO ONE\nSET later 1"), "+OK +OK", "{case}");
            assert_eq!(node.data_after(Outage::PowerCut), Ok(node.data()), "{case}");
        }
    }
}

#[test]
fn a_promotion_at_any_step_of_a_full_sync_loses_no_write() {
    for steps in 0..5 {
        let (mut node, old, new) = receiving();
        (0..steps).for_each(|_| _ = node.step(&mut Rng::with_seed(0)));
        node.ask("REPLICAOF NO ONE");
        let is_taken = node.ask("SET early 1") == "+OK";
        node.finish_jobs();
        assert_eq!(node.data_after(Outage::PowerCut), Ok(node.data()));
        assert_eq!(node.ask("DEL early") == ":1", is_taken);
        assert!([old, new].contains(&node.data()));
    }
}

#[test]
fn a_replica_that_cannot_log_a_write_starts_over() {
    let (mut node, _, new) = receiving();
    node.finish_jobs();
    let primary = node.simulation.link_up();
    node.disk.fail_from_now(Fault::Once);
    node.simulation.engine.follower().follow(primary, &encode("SET lost 1")).unwrap();
    node.rest();
    assert_eq!(node.data(), new);
    assert_eq!(node.simulation.info("master_link_status"), "down");
    assert!(node.simulation.engine.follower().resumption().is_none());
}

#[test]
fn a_replica_and_its_log_equal_the_primary_however_late_the_stream_comes() {
    for seed in 0..15 {
        let (mut primary, mut replica) = (Node::fresh(&[]), Node::fresh(&[REPLICA]));
        let (link, mut rng) = (replica.simulation.link_up(), Rng::with_seed(seed));
        primary.simulation.attach(9);
        primary.ask("ZADD k0 1 a 1 b 1 c\nZPEXPIRE k0 300 MEMBERS 1 b");
        let payload = primary.ask("DUMP k0").replace("\\'", "'");
        for round in 0..30 {
            for _ in 0..25 {
                let commands =
                    [COMMANDS, BOARD_COMMANDS, QUEUE_COMMANDS, EXACT_COMMANDS, PERIOD_COMMANDS]
                        [seed as usize % 5];
                let write = command(commands, &mut rng, primary.now(), &payload);
                primary.ask(&format!("MULTI\n{write}\nEXEC"));
                primary.simulation.skip(rng.i64(0..10));
            }
            // Only a primary takes submissions out of a window.
            if seed % 5 == 4 {
                primary.simulation.wait(rng.i64(0..500));
            }
            replica.simulation.world.now.set(primary.now() + rng.i64(-2000..2000));
            let stream = [(); 2].map(|()| primary.simulation.send(9, b"")).concat();
            assert_eq!(
                replica.simulation.engine.follower().follow(link, &stream),
                Ok(stream.len())
            );
            replica.simulation.world.now.set(primary.now());
            replica.finish_jobs();
            let due = primary.data();
            assert_eq!(replica.data(), due, "seed {seed}, round {round}");
            assert_eq!(replica.data_after(Outage::Kill), Ok(due), "seed {seed}, round {round}");
        }
    }
}

#[test]
fn no_replica_is_fed_while_refused_writes_await_their_undoing() {
    let mut node = Node::fresh(&[]);
    node.simulation.attach(9);
    node.disk.fail_from_now(Fault::Once);
    node.send(1, "SET refused 1");
    node.simulation.turn(9, b"");
    assert_eq!(node.simulation.take_output(9), None);
    node.simulation.turn(7, &encode("PSYNC ? -1"));
    let queued = node.simulation.client(7).id;
    assert!(node.simulation.engine.begin_transfer(queued).is_none());
    assert_eq!(node.simulation.send(9, b""), b"");
    assert_eq!(node.simulation.info("connected_slaves"), "0");
    node.rest();
    node.simulation.attach(8);
    assert_eq!(node.simulation.info("connected_slaves"), "1");
}
