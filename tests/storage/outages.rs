//! A kill or a power cut before every operation of a run.

use crate::disk::{Memory, Outage};
use crate::node::{Data, Node, data_of};
use crate::workload::Workload;

fn survives_every_outage(mode: &str, seed: u64) {
    let mut run = Workload::new(&[("appendfsync", mode)], seed);
    let mut moments = Vec::new();
    let mut goes_on = true;
    while goes_on {
        run.node.disk.state().images = Some(Vec::new());
        let answered = run.answered();
        goes_on = run.step();
        let images = run.node.disk.state().images.take().unwrap();
        moments
            .extend(images.into_iter().map(|it| (it, answered, run.units.len(), run.node.now())));
    }
    moments.push((run.node.disk.image(), run.answered(), run.units.len(), run.node.now()));
    for chore in ["aof_rewrites", "rdb_saves"] {
        assert_ne!(run.node.simulation.info(chore), "0", "{chore}");
    }
    let mut states = vec![Data::new()];
    run.model(|model| states.push(data_of(model))).unwrap();

    for (number, (image, answered, sent, now)) in moments.into_iter().enumerate() {
        let ragged = Outage::RaggedPowerCut(seed << 32 | number as u64);
        for outage in [Outage::Kill, Outage::PowerCut, ragged] {
            let case = format!("{mode}, seed {seed}, {outage:?} at operation {number}");
            let started = Node::start_at(&image.after(outage), &[("appendfsync", "always")], now);
            let mut node = started.unwrap_or_else(|error| panic!("{case}: {error}"));
            let found = node.data();
            let is_found = |state: &Data| {
                state.iter().filter(|(_, (deadline, _))| !(0..now).contains(deadline)).eq(&found)
            };
            let least = if outage == Outage::Kill || mode == "always" { answered } else { 0 };
            assert!(states[least..=sent].iter().any(is_found), "{case}: {found:?}");

            assert_eq!(node.ask("SET later 1"), "+OK");
            assert_eq!(node.data_after(Outage::PowerCut), Ok(node.data()), "{case}, and another");
        }
    }
}

#[test]
fn always_keeps_every_acknowledged_write() {
    (0..6).for_each(|seed| survives_every_outage("always", seed));
}

#[test]
fn everysec_keeps_all_in_a_kill_and_a_whole_state_in_a_power_cut() {
    (0..6).for_each(|seed| survives_every_outage("everysec", seed));
}

#[test]
fn everysec_syncs_within_a_second() {
    let mut node = Node::fresh(&[]);
    for _ in 0..3 {
        node.ask("INCR a");
        node.simulation.wait(1000);
        node.finish_jobs();
        assert_eq!(node.data_after(Outage::PowerCut), Ok(node.data()));
    }
}

#[test]
fn a_stop_syncs_the_log() {
    let mut node = Node::fresh(&[("appendfsync", "no")]);
    node.ask("SET a 1");
    let disk = node.stop().after(Outage::PowerCut);
    assert_eq!(Node::start(&disk, &[]).unwrap().ask("GET a"), "\"1\"");
}

#[test]
fn an_unsynced_log_does_not_hide_a_dump() {
    let mut node = Node::fresh(&[("appendfsync", "no")]);
    node.ask("SET a 1\nBGSAVE");
    node.finish_jobs();
    assert_eq!(node.data_after(Outage::PowerCut), Ok(node.data()));
}

#[test]
fn the_first_start_can_be_cut_anywhere() {
    let disk = Memory::default();
    disk.state().images = Some(Vec::new());
    Node::start(&disk, &[]).unwrap();
    for image in disk.state().images.take().unwrap() {
        for outage in (0..8).map(Outage::RaggedPowerCut).chain([Outage::Kill]) {
            assert_eq!(Node::start(&image.after(outage), &[]).unwrap().data(), Data::new());
        }
    }
}
