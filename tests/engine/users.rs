//! What a user's rules mean for our own commands. `transcripts/users.txt` has what Redis shares.

use crate::notation::strings;
use crate::simulation::Simulation;

const NO_KEY: &str = "-NOPERM No permissions to access a key";

/// Client 2 is ann, who has these rules.
fn with_ann(rules: &str) -> Simulation {
    let mut server = Simulation::new();
    for command in [
        "ZBOARD DEFINE board:* HIGH EVERY DAY KEEP 1 ROLLING 60 10",
        "ZSUBMIT board:1 bob 5 ONCE first",
        "HSET user:bob name Bob",
        "SADD user:friends bob",
        "SADD board:ann cat",
        "SADD board:cat dan",
    ] {
        assert!(!server.ask(command).starts_with('-'), "{command}");
    }
    assert_eq!(server.ask(&format!("ACL SETUSER ann on nopass {rules}")), "+OK");
    server.ask_as(2, "AUTH ann any");
    server
}

#[test]
fn a_command_needs_every_key_that_it_reads_or_writes() {
    for (command, short, rest) in [
        ("ZSTANDINGS board:1 AMONG user:friends", "%R~board:*", "%R~user:friends"),
        ("ZSTANDINGS board:1 EXCEPT user:friends", "%R~board:*", "%R~user:friends"),
        ("ZSTANDINGS board:1 PROFILE user:* 1 name", "%R~board:* %W~user:*", "%R~user:*"),
        ("ZSTANDINGS board:1 PERIOD DAY", "~board:1", "%R~board:1@day:*"),
        ("ZSTANDINGS board:1 PERIOD ROLLING", "~board:1", "%R~board:1@rolling"),
        ("ZSUBMIT board:1 ann 1", "~board:1 ~board:1@day:*", "~board:1@rolling"),
        ("ZSUBMIT board:1 ann 1", "~board:1 ~board:1@rolling", "~board:1@day:*"),
        ("ZSUBMIT board:1 ann 1 ONCE t", "~board:1 ~board:1@[dr]*", "~board:1@*"),
        ("ZWITHDRAW board:1 bob", "~board:1 %R~board:1@*", "~board:1@*"),
        ("ZSUGGEST board: ann", "%R~board:ann", "%R~board:*"),
        ("ZBOARD DEFINE b* HIGH CAP 1", "~board:*", "~b*"),
        ("ZBOARD DEFINE game HIGH CAP 1", "~game", "~game@*"),
        ("ZBOARD DROP board:*", "~board:1", "~board:*"),
    ] {
        let mut server = with_ann(&format!("+@all {short}"));
        let changes = server.info("rdb_changes_since_last_save");
        assert_eq!(server.ask_as(2, command), NO_KEY, "{command}");
        server.ask_as(2, "MULTI");
        assert!((server.ask_as(2, command) + &server.ask_as(2, "EXEC")).contains(NO_KEY));
        let script = "EVAL \"return redis.call(unpack(ARGV))\" 0";
        assert!(server.ask_as(2, &format!("{script} {command}")).contains("No permissions"));
        assert_eq!(server.info("rdb_changes_since_last_save"), changes, "{command}");
        assert_eq!(server.info("acl_access_denied_key"), "3", "{command}");

        server.ask(&format!("ACL SETUSER ann {rest}"));
        assert!(!server.ask_as(2, command).starts_with('-'), "{command}");
    }
}

#[test]
fn defining_a_board_is_not_among_the_sorted_set_commands() {
    for rules in ["+@sortedset", "+@write", "+@all -@admin", "+@all -@dangerous"] {
        let mut server = with_ann(&format!("~* {rules}"));
        for command in ["ZBOARD DEFINE x HIGH CAP 1", "ZBOARD DROP board:*"] {
            assert!(server.ask_as(2, command).contains("no permissions to run"), "{rules}");
        }
        assert!(server.ask_as(2, "ZSUBMIT board:1 ann 1").starts_with("[:2"), "{rules}");
    }
}

#[test]
fn the_names_of_other_keys_stay_hidden() {
    let mut server = with_ann("+@all %R~board:?");
    assert_eq!(server.ask_as(2, "KEYS *"), r#"["board:1"]"#);
    assert_eq!(strings(&server.ask_as(2, "SCAN 0 COUNT 100")), ["0", "board:1"]);
    assert!((0..50).all(|_| !server.ask_as(2, "RANDOMKEY").contains("user")));
    server.ask_as(2, "HELLO 3");
    server.ask_as(2, "CLIENT TRACKING ON BCAST");
    server.ask("MSET user:x 1 board:2 1");
    assert_eq!(server.receive(2), r#">["invalidate" ["board:2"]]"#);
}

#[test]
fn the_log_groups_denials_and_names_their_objects() {
    let mut server = with_ann("+@read ~board:*");
    for command in ["GET user:x", "GET user:x", "DEL board:1", "AUTH nobody sesame"] {
        server.ask_as(2, command);
    }
    let log = server.ask("ACL LOG");
    for entry in [
        r#""count" :2 "reason" "key" "context" "toplevel" "object" "user:x" "username" "ann""#,
        r#""count" :1 "reason" "command" "context" "toplevel" "object" "del" "username" "ann""#,
        r#""count" :1 "reason" "auth" "context" "toplevel" "object" "AUTH" "username" "nobody""#,
    ] {
        assert!(log.contains(entry) && !log.contains("sesame"), "{log}");
    }
    server.ask("ACL LOG RESET");
    assert_eq!(server.ask("ACL LOG"), "[]");
}

#[test]
fn no_secret_reaches_a_monitor_or_the_slow_log() {
    let mut server = with_ann("+@all ~*");
    server.ask("CONFIG SET slowlog-log-slower-than 0");
    server.ask_as(3, "MONITOR");
    for command in [
        "AUTH ann sesame",
        "HELLO 2 AUTH ann sesame",
        "ACL SETUSER bob >sesame",
        "ACL DRYRUN ann AUTH sesame",
        "COMMAND GETKEYS ZSUBMIT board:1 ann 1 ONCE sesame",
        "CONFIG SET masterauth sesame tls-key-file-pass sesame",
        "ZSUBMIT board:1 once 1 ONCE sesame",
    ] {
        server.ask_as(2, command);
    }
    for shown in [server.receive(3), server.ask("SLOWLOG GET 100")] {
        assert!(shown.contains("ZSUBMIT") && !shown.contains("sesame"), "{shown}");
    }
}

#[test]
fn deleting_a_user_ends_its_clients_and_gives_nobody_its_place() {
    let mut server = with_ann("+@all ~*");
    server.ask_as(2, "BZPOPMIN jobs 0");
    server.ask("ACL DELUSER ann");
    server.ask("ACL SETUSER bob on nopass +@all ~*");
    server.ask("ZADD jobs 1 a");
    assert!(server.is_closed(2));
    assert_eq!(server.ask("ZCARD jobs"), ":1");
}

#[test]
fn a_user_that_deletes_itself_does_not_become_default() {
    let mut server = with_ann("+@all ~board:*");
    for command in ["MULTI", "ACL DELUSER ann", "SET board:2 1", "EXEC"] {
        server.ask_as(2, command);
    }
    assert_eq!(server.ask("EXISTS board:2"), ":0");
}

#[test]
fn a_revoked_password_is_no_longer_a_setting() {
    let mut server = Simulation::new();
    server.ask("AUTH default any");
    server.ask("CONFIG SET requirepass old");
    server.ask("ACL SETUSER default resetpass >new");
    assert_eq!(strings(&server.ask("CONFIG GET requirepass")), ["requirepass", ""]);
}
