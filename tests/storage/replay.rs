//! A replay gives the data that the server had, whatever the clock says.

use fastrand::Rng;

use crate::commands::{
    BOARD_COMMANDS, COMMANDS, EXACT_COMMANDS, PERIOD_COMMANDS, QUEUE_COMMANDS, command,
};
use crate::disk::Outage;
use crate::node::Node;
use crate::simulation::START;

#[test]
fn random_commands_replay_to_the_same_data_at_any_time() {
    replay_at_any_time(COMMANDS, 40, "ZADD k0 1 a 2 b");
}

#[test]
fn so_do_lists_and_streams() {
    replay_at_any_time(
        QUEUE_COMMANDS,
        30,
        "XADD k0 1 f v\nXGROUP CREATE k0 g 0\nXREADGROUP GROUP g m0 STREAMS k0 >",
    );
}

#[test]
fn boards_and_deadlines_of_members_replay_to_the_same_data_at_any_time() {
    replay_at_any_time(BOARD_COMMANDS, 20, "ZADD k0 1 a 1 b 1 c\nZPEXPIRE k0 300 MEMBERS 1 b");
}

#[test]
fn so_do_exact_boards() {
    replay_at_any_time(
        EXACT_COMMANDS,
        20,
        "ZBOARD DEFINE k[0-2] LOW THEN HIGH\nZADD k0 1#2 a 1#2 b 9007199254740993 c",
    );
}

#[test]
fn so_do_periods_windows_and_tokens() {
    replay_at_any_time(PERIOD_COMMANDS, 20, "ZBOARD DEFINE k* HIGH ROLLING 2 1\nZSUBMIT k0 a 1");
}

/// `dumped` makes the key k0, whose payload is P.
fn replay_at_any_time(commands: &str, seeds: u64, dumped: &str) {
    let ages = commands.contains("ROLLING");
    for seed in 0..seeds {
        let (mut node, mut rng) = (Node::fresh(&[]), Rng::with_seed(seed));
        node.ask(dumped);
        let payload = node.ask("DUMP k0").replace("\\'", "'");
        assert_eq!(node.ask(&format!("RESTORE k1 0 {payload}")), "+OK");
        // A client that may be waiting is not used again.
        let mut client = 0;
        for step in 1..=1000 {
            let now = node.now();
            let next = |rng: &mut Rng| command(commands, rng, now, &payload);
            let commands = match rng.u16(..400) {
                0 => "FLUSHDB".to_owned(),
                1 => "FLUSHALL".to_owned(),
                2..4 => "BGREWRITEAOF".to_owned(),
                4..50 => format!("MULTI\n{}\nEXEC", [(); 3].map(|()| next(&mut rng)).join("\n")),
                _ => next(&mut rng),
            };
            let held = node.send(client, &commands);
            client += usize::from(node.answer(&held).is_empty());
            match rng.u8(..20) {
                0 => node.simulation.wait(rng.i64(0..50)),
                1..4 => node.simulation.skip(rng.i64(0..50)),
                4..8 => drop(node.step(&mut rng)),
                _ => {}
            }
            if step % 25 == 0 {
                // The log need not have a window's aging at once, so both must have done all that is due.
                ages.then(|| node.simulation.wait(0));
                // First, since a write that has had no reply, such as a waiting reader's, may be unwritten.
                let data = node.data();
                let clock = rng.choice([1, START, node.now(), 2 * START]).unwrap();
                let started = Node::start_at(&node.disk.after(Outage::Kill), &[], clock);
                let mut reopened = started.unwrap_or_else(|error| panic!("seed {seed}: {error}"));
                reopened.simulation.world.now.set(node.now());
                ages.then(|| reopened.simulation.wait(0));
                assert_eq!(reopened.data(), data, "seed {seed}, step {step}");
                assert_eq!(reopened.ask("ZBOARD LIST"), node.simulation.ask("ZBOARD LIST"));
            }
        }
    }
}

#[test]
fn a_deadline_that_was_lifted_in_time_does_not_strike_later() {
    let mut node = Node::fresh(&[]);
    node.ask("SET a 1 PX 10\nINCR a\nPERSIST a\nSET b 1 PX 10\nINCR b");
    let mut later = Node::start_at(&node.disk, &[], START + 1000).unwrap();
    assert_eq!(later.ask("GET a\nEXISTS b"), "\"2\" :0");
}

#[test]
fn an_evicted_key_stays_gone() {
    let mut node = Node::fresh(&[("maxmemory-policy", "allkeys-random"), ("maxmemory", "50000")]);
    for number in 0..100 {
        assert_eq!(node.ask(&format!("SET k{number} {}", "x".repeat(1000))), "+OK");
    }
    node.ask("CONFIG SET maxmemory 0");
    assert!((10..50).contains(&node.data().len()));
    assert_eq!(node.data_after(Outage::Kill), Ok(node.data()));
}

#[test]
fn a_count_of_deliveries_stops_where_the_log_can_still_hold_it() {
    let mut node = Node::fresh(&[]);
    node.ask("XADD s 1 f v\nXGROUP CREATE s g 0");
    node.ask(&format!("XCLAIM s g c 0 1 FORCE RETRYCOUNT {}\nXCLAIM s g c 0 1", i64::MAX));
    assert!(node.ask("XPENDING s g - + 1").ends_with(&format!(":{}]]", i64::MAX)));
    assert_eq!(node.data_after(Outage::Kill), Ok(node.data()));
}
