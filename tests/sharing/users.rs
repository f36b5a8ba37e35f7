//! Users in the config file and in an `aclfile`.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::process::{Zsetd, refusal, zsetd};

fn zsetd_in(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = zsetd();
    command.current_dir(folder).args(arguments);
    command
}

#[test]
fn a_rewritten_config_brings_back_the_same_users() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("redis.conf");
    fs::write(&file, "port 0\nuser old on >pw +@all\nuser ann on >pw ~a:* +get\n").unwrap();
    let start = || {
        let mut command = Command::new(env!("CARGO_BIN_EXE_zsetd"));
        Zsetd::start(command.current_dir(&folder).arg("redis.conf"))
    };
    let server = start();
    let mut admin = server.wire();
    let changes =
        "ACL DELUSER old\nACL SETUSER bob on >sesame '~\"é' (+set %W~b:*)\nCONFIG REWRITE";
    assert_eq!(admin.ask(changes), ":1 +OK +OK");
    let users = admin.ask("ACL LIST");
    server.stop();
    assert!(!fs::read_to_string(file).unwrap().contains("sesame"));
    assert_eq!(start().wire().ask("ACL LIST"), users);
}

#[test]
fn an_aclfile_is_loaded_whole_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let write = |text: &str| fs::write(folder.path().join("users.acl"), text).unwrap();
    write("\u{feff}# Ours\r\nUSER ann on >pw ~* +@read\r\n\r\nuser bob on >pw +ping\r\n");
    let start = || Zsetd::start(&mut zsetd_in(folder.path(), &["--aclfile", "users.acl"]));
    let server = start();
    let (mut admin, mut ann) = (server.wire(), server.wire());
    assert_eq!(ann.ask("AUTH ann pw\nZCARD z"), "+OK :0");

    write("user ann on >pw\nuser cat on sesame\n");
    let said = admin.ask("ACL LOAD");
    assert!(
        said.contains("users.acl:2: rule 2: Syntax error") && !said.contains("sesame"),
        "{said}"
    );
    assert_eq!(admin.ask("ACL USERS"), "[ann bob default]");

    write("user ann on >pw\n");
    assert_eq!(admin.ask("ACL LOAD\nACL SETUSER dan on\nACL SAVE"), "+OK +OK +OK");
    assert!(ann.ask("ZCARD z").starts_with("-NOPERM"));
    assert_eq!(start().wire().ask("ACL USERS"), "[ann dan default]");
}

#[test]
fn users_that_can_t_be_read_stop_the_start() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("twice.acl"), "user a\nuser a\n").unwrap();
    for (flags, cause) in [
        (&["--aclfile", "none.acl"][..], "aclfile: can't read"),
        (&["--aclfile", "twice.acl"], "twice.acl:2: an earlier line"),
        (&["--aclfile", "twice.acl", "--user", "b", "on"], "together with user lines"),
        (&["--user", "b", "+zadd", "+zdd"], "user b: the rule '+zdd': Unknown command"),
    ] {
        let said = refusal(&mut zsetd_in(folder.path(), flags));
        assert!(said.contains(cause), "{said}");
    }
}
