//! CLIENT PAUSE.

use zsetd::internal::Next;

use crate::simulation::Simulation;

#[test]
fn the_transaction_that_begins_a_pause_still_replaces_an_expired_key() {
    let mut server = Simulation::new();
    server.ask("SET k 5 PX 10");
    server.skip(20);
    for command in ["MULTI", "CLIENT PAUSE 1000 WRITE", "INCR k", "INCR k"] {
        server.ask(command);
    }
    assert_eq!(server.ask("EXEC"), "[+OK :1 :2]");
    assert_eq!(server.ask("DBSIZE"), ":1");
}

#[test]
fn expired_keys_are_hidden_but_stay_until_it_ends() {
    let mut server = Simulation::new();
    server.ask("SET k 5 PX 10");
    server.ask("CLIENT PAUSE 1000 WRITE");
    server.wait(500);
    assert_eq!([server.ask("EXISTS k"), server.ask("DBSIZE")], [":0", ":1"]);
    server.wait(1000);
    assert_eq!([server.ask("EXISTS k"), server.ask("DBSIZE")], [":0", ":0"]);
}

#[test]
fn a_transaction_waits_if_any_of_its_commands_would() {
    let write = "EVAL \"return redis.call('incr', 'k')\" 0";
    for (commands, waits) in [
        (["GET k", write], true),
        (["PUBLISH c m", "GET k"], true),
        (["GET k", "EVAL_RO 'return 1' 0"], false),
    ] {
        let mut server = Simulation::new();
        server.ask_as(2, "MULTI");
        commands.iter().for_each(|command| _ = server.ask_as(2, command));
        server.ask("CLIENT PAUSE 1000 WRITE");
        assert_eq!(server.ask_as(2, "EXEC").is_empty(), waits, "{commands:?}");
    }
}

#[test]
fn a_paused_client_needs_no_turn_once_it_has_hung_up() {
    let mut server = Simulation::new();
    server.ask("CLIENT PAUSE 1000 WRITE");
    assert_eq!(server.ask_as(2, "BLPOP jobs 0"), "");
    assert_eq!(server.client(2).next, Next::Wait(None));
}

#[test]
fn a_client_that_is_held_up_counts_as_blocked() {
    let mut server = Simulation::new();
    server.ask("CLIENT PAUSE 1000 WRITE");
    assert_eq!(server.ask_as(2, "SET k 1"), "");
    assert_eq!(server.info("blocked_clients"), "1");
    assert!(server.ask("CLIENT LIST").contains("flags=b"));
    server.ask("CLIENT UNPAUSE");
    assert_eq!(server.receive(2), "+OK");
    assert_eq!(server.info("blocked_clients"), "0");
}
