//! When a dump is written. The log is off, so only a dump brings data back.

use std::fs;
use std::time::SystemTime;

use tempfile::{TempDir, tempdir};

use crate::process::Zsetd;
use crate::{ask, board, info, logging_in, run, wait_until};

fn start(folder: &TempDir, rules: &str) -> Zsetd {
    Zsetd::start(logging_in(folder).args(["--appendonly", "no", "--save", rules]))
}

#[test]
fn a_kill_keeps_what_a_command_or_a_rule_has_saved() {
    for (rules, command) in [("", "SAVE"), ("", "BGSAVE"), ("3600 1 1 2", "PING")] {
        let folder = tempdir().unwrap();
        let server = start(&folder, rules);
        let client = &mut server.connect();
        run(client, "ZADD board 1 ann");
        run(client, "ZADD board 2 bob");
        run(client, command);
        wait_until(|| command == "SAVE" || info(client, "rdb_saves") == "1");
        assert_eq!(info(client, "rdb_changes_since_last_save"), "0");
        run(client, "ZADD board 3 cy");
        drop(server);
        assert_eq!(board(&start(&folder, "")), ["ann", "bob"], "{command}");
    }
}

#[test]
fn lastsave_moves_only_with_a_dump() {
    let folder = tempdir().unwrap();
    let server = start(&folder, "");
    let client = &mut server.connect();
    let now = || SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let started: u64 = ask(client, "LASTSAVE").unwrap();
    wait_until(|| now() > started);
    assert_eq!(ask::<u64>(client, "LASTSAVE").unwrap(), started);
    run(client, "SAVE");
    assert!(ask::<u64>(client, "LASTSAVE").unwrap() > started);
}

#[test]
fn a_stop_saves_if_there_are_rules_unless_told_otherwise() {
    for (rules, stop, saves) in [
        ("3600 1", "TERM", true),
        ("3600 1", "SHUTDOWN", true),
        ("3600 1", "SHUTDOWN FORCE", true),
        ("3600 1", "SHUTDOWN NOSAVE", false),
        ("", "TERM", false),
        ("", "SHUTDOWN", false),
        ("", "SHUTDOWN SAVE", true),
    ] {
        let folder = tempdir().unwrap();
        let server = start(&folder, rules);
        run(&mut server.connect(), "ZADD board 1 ann");
        match stop {
            "TERM" => server.signal(stop),
            _ => assert!(ask::<()>(&mut server.connect(), stop).unwrap_err().is_io_error()),
        }
        server.finish();
        assert_eq!(board(&start(&folder, "")) == ["ann"], saves, "{stop} with save '{rules}'");
    }
}

#[test]
fn a_dump_that_fails_calls_off_shutdown_and_stops_writes_until_one_succeeds() {
    let folder = tempdir().unwrap();
    let server = start(&folder, "3600 1");
    let client = &mut server.connect();
    run(client, "ZADD board 1 ann");
    let obstacle = folder.path().join("dump.rdb");
    fs::create_dir(&obstacle).unwrap();
    for (command, cause) in
        [("SAVE", "dump.rdb"), ("SHUTDOWN", "trying to SHUTDOWN"), ("ZADD board 2 bob", "MISCONF")]
    {
        let error = ask::<()>(client, command).unwrap_err().to_string();
        assert!(error.contains(cause), "{command}: {error}");
    }
    assert_eq!(board(&server), ["ann"]);
    fs::remove_dir(obstacle).unwrap();
    run(client, "SAVE");
    run(client, "ZADD board 3 cy");
    server.signal("TERM");
    server.finish();
    assert_eq!(board(&start(&folder, "")), ["ann", "cy"]);
}
