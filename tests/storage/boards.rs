//! Definitions, the order of ties, members' deadlines, windows and tokens outlive the server, by every route.

use fastrand::Rng;

use crate::disk::{Memory, Outage};
use crate::node::{Node, Settings};
use crate::notation::strings;
use crate::simulation::START;

const NO_LOG: Settings = &[("appendonly", "no")];
const DEFINITIONS: &str = "ZBOARD DEFINE high:* HIGH CAP 2500\nZBOARD DEFINE low:* LOW\n\
    ZBOARD DEFINE ids:* HIGH EXACT\nZBOARD DEFINE fields:* LOW THEN HIGH THEN LOW CAP 2500\n\
    ZBOARD DEFINE game:* HIGH THEN LOW EVERY DAY KEEP 1 ZONE Asia/Tokyo ROLLING 3 1";
/// One block, a few, and many.
const SIZES: [u32; 3] = [5, 200, 3000];

/// Fills boards, plain sorted sets and sets, in no order and with long ties.
fn fill(node: &mut Node) {
    let mut rng = Rng::with_seed(1);
    for size in SIZES {
        let mut names =
            Vec::from_iter((0..size).map(|n| format!("{}{n}", ["", "m"][n as usize % 2])));
        for (kind, scores) in [("high", 3), ("low", 40), ("low:even", 1), ("plain", 3)] {
            rng.shuffle(&mut names);
            let pairs: String =
                names.iter().map(|it| format!(" {} {it}", rng.u8(..scores))).collect();
            assert_eq!(node.ask(&format!("ZADD {kind}:{size}{pairs}")), format!(":{size}"));
            for (seconds, timed) in (1..4).zip(names.chunks(names.len() / 4)) {
                let members = format!("MEMBERS {} {}", timed.len(), timed.join(" "));
                node.ask(&format!("ZEXPIRE {kind}:{size} {seconds} {members}"));
            }
        }
        for name in &names {
            let [a, b, c] =
                [(); 3].map(|()| [0, 1 << 53, i64::MIN][rng.usize(..3)] + rng.i64(0..3));
            let options = ["", "GT", "INCR"][rng.usize(..3)];
            let write =
                |key, score| format!("ZADD {key}:{size} {options} {score} {name}\n").repeat(2);
            node.ask(&(write("ids", a.to_string()) + &write("fields", format!("{a}#{b}#{c}"))));
        }
        for (number, name) in names.iter().chain(&names).enumerate() {
            let (score, at) = (rng.u8(..3), START - rng.i64(0..3000));
            node.ask(&format!("ZSUBMIT game:{size} {name} {score}#1 AT {at} ONCE t{number}"));
        }
        node.ask(&format!("ZEXPIRE fields:{size} 2 MEMBERS 2 m1 2"));
        node.ask(&format!("ZUNIONSTORE fields:min{size} 2 fields:{size} ids:{size} AGGREGATE MIN"));
        node.ask(&format!("SADD f:{size} {}\nSADD f:fan{size} {size}", names.join(" ")));
    }
}

/// Both must hold the same now, and after further writes and deadlines.
fn assert_alike(mut a: Node, mut b: Node) {
    for size in SIZES {
        for command in [
            "ZBOARD LIST".to_owned(),
            format!("ZSUGGEST f: fan{size} FANOUT 3"),
            format!(
                "ZBOARD INFO game:{size}\nZSUBMIT game:{size} m1 9 ONCE t1\nZSUBMIT game:{size} m1 1"
            ),
            format!("ZSTANDINGS low:{size} TIES DENSE AROUND m3"),
            format!("ZADD high:{size} 1 late\nZADD low:{size} 1 late\nZADD plain:{size} 1 late"),
        ] {
            assert_eq!(a.ask(&command), b.ask(&command), "{command}");
        }
        assert!(a.data() == b.data());
        a.simulation.wait(1001);
        b.simulation.wait(1001);
    }
    assert!(a.data() == b.data());
}

#[test]
fn a_kill_a_compaction_and_a_save_keep_everything() {
    for (settings, command, next_settings) in [
        (&[][..], "PING", &[][..]),
        (&[], "BGREWRITEAOF", &[]),
        (NO_LOG, "SAVE", NO_LOG),
        (NO_LOG, "SAVE", &[]),
        (NO_LOG, "CONFIG SET appendonly yes", &[]),
    ] {
        let mut node = Node::fresh(settings);
        node.ask(DEFINITIONS);
        fill(&mut node);
        node.send(1, command);
        node.finish_jobs();
        let next = Node::start(&node.disk.after(Outage::Kill), next_settings).unwrap();
        assert_alike(node, next);
    }
}

#[test]
fn payloads_carry_everything_to_a_server_with_the_same_definitions() {
    let [mut from, mut to] = [(); 2].map(|()| Node::fresh(&[]));
    from.ask(DEFINITIONS);
    to.ask(DEFINITIONS);
    fill(&mut from);
    for key in strings(&from.simulation.ask("KEYS *")) {
        let payload = from.simulation.ask(&format!("DUMP {key}"));
        let deadline = from.simulation.ask(&format!("PEXPIRETIME {key}"))[1..].replace("-1", "0");
        assert_eq!(to.simulation.ask(&format!("RESTORE {key} {deadline} {payload} ABSTTL")), "+OK");
    }
    assert_alike(from, Node::start(&to.stop(), &[]).unwrap());
}

#[test]
fn a_payload_whose_members_have_expired_may_replace_another_type() {
    for restore in ["RESTORE board 0", "RESTORE plain 9000"] {
        let mut node = Node::fresh(&[]);
        node.ask("ZBOARD DEFINE board HIGH\nMSET board 1 plain 1");
        node.ask("ZADD k 1 gone 1 kept\nZPEXPIRE k 10 MEMBERS 1 gone");
        let payload = node.ask("DUMP k");
        node.simulation.skip(11);
        assert_eq!(node.ask(&format!("{restore} {payload} REPLACE")), "+OK");
        assert_eq!(node.data_after(Outage::Kill), Ok(node.data()));
    }
}

#[test]
fn members_expire_while_the_server_is_down_unless_their_deadline_was_lifted() {
    for command in ["PING", "BGREWRITEAOF"] {
        let mut node = Node::fresh(&[]);
        node.ask("ZADD k 1 a 1 b\nZADD all 1 a\nZPEXPIRE all 10 MEMBERS 1 a");
        node.ask(&format!("ZPEXPIRE k 10 MEMBERS 2 a b\n{command}"));
        node.finish_jobs();
        node.ask("ZINCRBY k 1 a\nZPERSIST k MEMBERS 1 a");
        let mut later = Node::start_at(&node.disk, &[], START + 1000).unwrap();
        assert_eq!(later.ask("ZRANGE k 0 -1 WITHSCORES\nEXISTS all"), r#"["a" "2"] :0"#);
    }
}

#[test]
fn the_setting_defines_its_boards_at_every_start_and_they_are_stored() {
    let setting = &[("zboard", "b HIGH CAP 2")];
    let mut node = Node::start(&Memory::default(), setting).unwrap();
    node.ask("ZADD b 1 x 1 z 1 y");
    let mut node = Node::start(&node.stop(), &[]).unwrap();
    assert_eq!(node.ask("ZBOARD LIST\nZREVRANGE b 0 -1"), r#"[["b" "HIGH" :2]] ["x" "z"]"#);
    node.ask("ZBOARD DEFINE b LOW\nZBOARD DEFINE a LOW");
    let mut node = Node::start(&node.stop(), setting).unwrap();
    assert_eq!(node.ask("ZBOARD LIST"), r#"[["a" "LOW" $-1] ["b" "HIGH" :2]]"#);
}

#[test]
fn a_definition_is_saved_although_there_are_no_keys() {
    let mut node = Node::fresh(NO_LOG);
    node.ask("ZBOARD DEFINE \"\\xff\\r\\n*\" LOW\nFLUSHALL\nSAVE");
    node.finish_jobs();
    let mut next = Node::start(&node.disk.after(Outage::Kill), NO_LOG).unwrap();
    assert_eq!(next.ask("ZBOARD LIST"), r#"[["\xff\r\n*" "LOW" $-1]]"#);
}
