//! Large sets take other ways to the same answers.

use fastrand::Rng;
use itertools::{Itertools, iproduct};
use zsetd::internal::Next;

use crate::notation::encode;
use crate::simulation::{START, Simulation};

fn fill(server: &mut Simulation, start: &str, items: impl Iterator<Item = String>) {
    for mut chunk in &items.chunks(500) {
        assert!(server.ask(&format!("{start} {}", chunk.join(" "))).starts_with(':'));
    }
}

#[test]
fn standings_among_a_large_group_are_those_of_a_board_of_its_members() {
    let (mut server, mut rng) = (Simulation::new(), Rng::with_seed(1));
    let scores = Vec::from_iter((0..20_000).map(|_| rng.u32(..300)));
    let groups: [fn(usize, u32) -> bool; 3] =
        [|n, _| n % 3 > 0, |_, score| score < 90, |_, score| score > 200];
    for (direction, is_in) in ["HIGH", "LOW"].into_iter().cartesian_product(groups) {
        server.ask("FLUSHALL");
        server.ask(&format!("ZBOARD DEFINE board* {direction}"));
        let pair = |n: usize| format!("{} m{n}", scores[n]);
        let grouped = || (0..20_000).filter(|&n| is_in(n, scores[n]));
        fill(&mut server, "ZADD board", (0..20_000).map(pair));
        fill(&mut server, "SADD group", grouped().map(|n| format!("m{n}")));
        fill(&mut server, "ZADD board:model", grouped().merge([33]).dedup().map(pair));
        fill(&mut server, "SADD banned", (0..20_000).step_by(70).map(|n| format!("m{n}")));
        for _ in 0..40 {
            let [a, b] = [(); 2].map(|()| rng.usize(..20_000));
            let pages = [
                format!("FROM {}", a >> rng.u8(..14)),
                format!("AROUND m{a}"),
                format!("MEMBERS 3 m{a} m33 m{b}"),
            ];
            let extras = ["", "EXCEPT banned", "CUTOFF 150"];
            let options = format!(
                "{} {} COUNT {} TIES {}",
                pages[rng.usize(..3)],
                extras[rng.usize(..3)],
                rng.u8(..30),
                ["ORDINAL", "SHARED", "DENSE"][rng.usize(..3)]
            );
            assert_eq!(
                server.ask(&format!("ZSTANDINGS board AMONG group INCLUDE m33 {options}")),
                server.ask(&format!("ZSTANDINGS board:model {options}")),
                "{direction} {options}"
            );
        }
    }
}

#[test]
fn members_that_were_cut_out_can_come_back_before_and_after_the_sweep() {
    let mut server = Simulation::new();
    let pairs = || (0..50_000).map(|n| format!("{n} m{n}"));
    fill(&mut server, "ZADD z", pairs());
    for millis in [0, 1_000] {
        assert_eq!(server.ask("ZREMRANGEBYRANK z 5000 29999"), ":25000");
        server.ask("RENAME z y");
        server.wait(millis);
        server.ask("RENAME y z");
        assert_eq!(
            server.ask("ZMSCORE z m4999 m5000 m20000 m30000"),
            r#"["4999" $-1 $-1 "30000"]"#
        );
        assert_eq!(server.ask("ZRANK z m30000"), ":5000");
        fill(&mut server, "ZADD z", pairs());
        assert_eq!(server.ask("ZSUM z 0 -1"), r#""1249975000""#);
    }
}

#[test]
fn those_who_stay_after_a_large_trim_keep_their_deadlines() {
    let mut server = Simulation::new();
    fill(&mut server, "ZADD z", (0..1_000).map(|n| format!("{n} m{n}")));
    server.ask("ZPEXPIRE z 500 MEMBERS 3 m0 m500 m999");
    server.ask("ZREMRANGEBYRANK z 1 -3");
    server.ask("ZADD z 1 m500");
    assert_eq!(server.ask("ZPTTL z MEMBERS 4 m0 m500 m998 m999"), "[:500 :-1 :-1 :500]");
}

#[test]
fn a_backlog_of_expired_members_holds_up_only_those_who_need_it_gone() {
    let mut server = Simulation::new();
    fill(&mut server, "ZADD z", (0..=10_000).map(|n| format!("{n} m{n}")));
    let members = (0..10_000).map(|n| format!("m{n}")).join(" ");
    server.ask(&format!("ZPEXPIREAT z {} MEMBERS 10000 {members}", START + 10));
    server.skip(11);
    assert_eq!(server.ask("ZMSCORE z m1 m10000"), r#"[$-1 "10000"]"#);
    assert_eq!(server.ask("ZCARD z"), ":1");
    assert_eq!(server.info("expired_subkeys"), "0");

    assert_eq!(server.turn(2, &encode("ZRANGE z 0 -1")), Next::AnotherTurn);
    assert_eq!(server.info("expired_subkeys"), "1000");
    assert_eq!(server.receive(2), r#"["m10000"]"#);
    assert_eq!(server.info("expired_subkeys"), "10000");
}

#[test]
fn a_trim_forgets_the_few_deadlines_in_its_range() {
    let mut server = Simulation::new();
    fill(&mut server, "ZADD z", (0..1_000).map(|n| format!("{n} m{n}")));
    server.ask("ZPEXPIRE z 500 MEMBERS 4 m99 m100 m599 m600");
    server.ask("ZREMRANGEBYRANK z 100 599");
    server.ask("ZADD z 1 m100 1 m599");
    assert_eq!(server.ask("ZPTTL z MEMBERS 4 m99 m100 m599 m600"), "[:500 :-1 :-1 :500]");
}

#[test]
fn a_former_board_orders_new_ties_by_member_in_every_block() {
    let mut server = Simulation::new();
    server.ask("ZBOARD DEFINE board HIGH");
    for n in 1..=400 {
        server.ask(&format!("ZADD board {n} m{n}"));
    }
    fill(&mut server, "ZADD board", (1..=400).map(|n| format!("{n} b{n}")));
    server.ask("RENAME board plain");
    fill(&mut server, "ZADD plain", (1..=400).map(|n| format!("{n} a{n}")));
    let expected = (1..=400).map(|n| format!(r#""a{n}" "b{n}" "m{n}""#)).join(" ");
    assert_eq!(server.ask("ZRANGE plain 0 -1"), format!("[{expected}]"));
}

#[test]
fn a_limited_sort_is_a_part_of_the_whole_one() {
    let (mut server, mut rng) = (Simulation::new(), Rng::with_seed(1));
    let numbers = Vec::from_iter((0..3_000).map(|_| rng.u32(..2_000)));
    fill(&mut server, "RPUSH list", numbers.iter().map(u32::to_string));
    fill(&mut server, "SADD set", numbers.iter().map(u32::to_string));
    fill(&mut server, "ZADD sorted", numbers.iter().map(|n| format!("{} {n}", n % 7)));
    server.ask(&format!("MSET {}", (0..1_500).map(|n| format!("w{n} {}", n % 13)).join(" ")));
    let ways = ["", "ALPHA", "BY w*", "BY w* ALPHA", "BY nosort"];
    for (key, way, order) in iproduct!(["list", "set", "sorted"], ways, ["ASC", "DESC"]) {
        let whole = server.ask(&format!("SORT {key} {way} {order}"));
        let (offset, count) = (rng.usize(..3_100), rng.usize(..40));
        let part = whole.trim_matches(['[', ']']).split(' ').skip(offset).take(count).join(" ");
        let limited = format!("SORT {key} {way} {order} LIMIT {offset} {count}");
        assert_eq!(server.ask(&limited), format!("[{part}]"), "{limited}");
    }
}
