//! What transcripts can't show of blocking pops and subscriptions.

use zsetd::internal::Next;

use crate::notation::encode;
use crate::simulation::{START, Simulation};

#[test]
fn a_waiter_that_has_hung_up_unnoticed_takes_no_member() {
    let mut server = Simulation::new();
    server.ask_as(2, "BZPOPMIN jobs 0");
    server.ask_as(3, "BZPOPMIN jobs 0");
    server.client(2).wire.has_hung_up.set(true);
    server.ask("ZADD jobs 1 a 2 b");
    assert!(server.client(3).wire.is_woken.get());
    assert_eq!(server.receive(3), r#"["jobs" "a" "1"]"#);
    assert_eq!(server.ask("ZRANGE jobs 0 -1"), r#"["b"]"#);
}

#[test]
fn a_timeout_under_a_millisecond_ends_and_the_pipeline_goes_on() {
    let mut server = Simulation::new();
    assert_eq!(server.send(1, &[encode("BZPOPMAX jobs 0.00001"), encode("PING")].concat()), b"");
    assert_eq!(server.client(1).next, Next::Wait(Some(START + 1)));
    server.skip(2);
    assert_eq!(server.receive(1), "*-1 +PONG");
    assert_eq!(server.info("total_blocking_keys"), "0");
}

#[test]
fn a_subscriber_or_monitor_that_never_reads_is_dropped() {
    let mut server = Simulation::new();
    server.ask_as(2, "SUBSCRIBE news");
    server.ask_as(3, "MONITOR");
    let publish = encode(&format!("PUBLISH news {}", "x".repeat(1 << 20)));
    let replies: Vec<_> = (0..40).map(|_| server.send(1, &publish)).collect();
    assert_eq!((&replies[0][..], &replies[39][..]), (&b":1\r\n"[..], &b":0\r\n"[..]));
    assert!(server.is_closed(2) && server.is_closed(3));
}
