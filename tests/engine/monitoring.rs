//! What INFO and LATENCY say of the time that commands take, and of refusals.

use crate::simulation::Simulation;

/// 99 quick calls of GET, and a slow one.
fn busy_server() -> Simulation {
    let mut server = Simulation::new();
    for (nanos, calls) in [(1500, 99), (500_000, 1)] {
        server.world.pace.set(nanos);
        (0..calls).for_each(|_| _ = server.ask("GET a"));
    }
    server
}

#[test]
fn percentiles_are_those_that_the_setting_names() {
    let mut server = busy_server();
    assert_eq!(server.info("latency_percentiles_usec_get"), "p50=1.503,p99=1.503,p99.9=501.759");
    assert_eq!(server.ask("CONFIG SET latency-tracking-info-percentiles \"100 1e1\""), "+OK");
    assert_eq!(server.info("latency_percentiles_usec_get"), "p100=501.759,p10=1.503");
    assert!(server.ask("CONFIG SET latency-tracking-info-percentiles 101").contains("0 and 100"));
    assert!(!server.ask("INFO").contains("Latencystats"));
}

#[test]
fn the_histogram_adds_up_the_calls_of_each_command_that_is_asked_for() {
    let mut server = busy_server();
    let of_get = r#"["get" ["calls" :100 "histogram_usec" [:2 :99 :528 :100]]]"#;
    assert_eq!(server.ask("LATENCY HISTOGRAM"), of_get);
    server.ask("CONFIG SET latency-tracking no");
    server.ask("GET a");
    assert_eq!(server.ask("LATENCY HISTOGRAM GET set nothing get"), of_get);
    assert!(
        server.ask("LATENCY HISTOGRAM latency").starts_with(r#"["latency|histogram" ["calls" :1 "#)
    );
    server.ask("CONFIG RESETSTAT");
    assert_eq!(server.ask("LATENCY HISTOGRAM"), "[]");
}

#[test]
fn unknown_commands_and_refusals_for_memory_are_counted() {
    let mut server = Simulation::new();
    for command in
        ["SET a 1", "FCALL f 0", "CLIENT FROB", "GET", "CONFIG SET maxmemory 1", "SET b 1"]
    {
        server.ask(command);
    }
    assert_eq!([server.info("unknown_commands"), server.info("memory_refusals")], ["2", "1"]);
}
