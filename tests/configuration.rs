//! Config files, flags and CONFIG, through the real program.

#[expect(dead_code, reason = "other tests use the rest")]
mod process;

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::Command;

use process::{Zsetd, refusal, zsetd};
use redis::Connection;
use tempfile::TempDir;

/// A folder with a redis.conf, from which the program runs.
struct Folder(TempDir);

impl Folder {
    fn with(config: impl AsRef<[u8]>) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("redis.conf", config);
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn zsetd(&self) -> Command {
        let mut command = zsetd();
        command.current_dir(&self.0).arg("redis.conf");
        command
    }
}

fn start(command: &mut Command, password: Option<&str>) -> (Zsetd, Connection) {
    let server = Zsetd::start(command);
    let mut client = server.connect();
    if let Some(password) = password {
        redis::cmd("AUTH").arg(password).exec(&mut client).unwrap();
    }
    (server, client)
}

fn settings(client: &mut Connection) -> BTreeMap<String, String> {
    redis::cmd("CONFIG").arg(&["GET", "*"]).query(client).unwrap()
}

#[track_caller]
fn expect(client: &mut Connection, wanted: &[(&str, &str)]) {
    let settings = settings(client);
    for &(name, value) in wanted {
        assert_eq!(settings[name], value, "{name}");
    }
}

fn config(client: &mut Connection, args: &[&str]) -> Result<(), String> {
    redis::cmd("CONFIG").arg(args).exec(client).map_err(|error| error.detail().unwrap().to_owned())
}

#[test]
fn a_stock_file_starts_it_and_one_line_names_what_is_ignored() {
    let folder = Folder::with(
        "bind 127.0.0.1 -::1\nprotected-mode yes\ndaemonize yes\nlogfile \"\"\ndatabases 4\n\
         save 900 1\nsave 300 10\nappendonly no\ntls-port 0\nhz 10\nhz 20\nmaxmemory 2mb\n\
         client-output-buffer-limit normal 0 0 0\nclient-output-buffer-limit pubsub 9 8 7\n\
         slave-read-only no\nuser default on nopass ~* &* +@all\nmasterauth sesame\n",
    );
    let (server, mut client) = start(folder.zsetd().args(["--daemonize", "no"]), None);
    expect(
        &mut client,
        &[
            ("bind", "127.0.0.1 -::1"),
            ("databases", "16"),
            ("save", ""),
            ("maxmemory", "2097152"),
            ("maxmemory-policy", "noeviction"),
            ("replica-read-only", "no"),
            ("client-output-buffer-limit", "normal 0 0 0 slave 268435456 0 0 pubsub 9 8 7"),
        ],
    );
    server.signal("TERM");
    let log = server.finish();
    let ignored = "no effect here: hz, replica-read-only\n";
    assert!(log.contains(ignored) && !log.contains("sesame"), "{log}");
}

#[test]
fn flags_override_the_environment_which_overrides_the_file() {
    let folder = Folder::with("requirepass file\ntimeout 100\nmaxclients 50\nappendonly yes\n");
    start(folder.zsetd().env("ZSETD_REQUIREPASS", ""), Some("file"));
    let mut command = folder.zsetd();
    start(command.env("ZSETD_REQUIREPASS", "environment"), Some("environment"));
    command.args(["--requirepass", "--flag", "--timeout", "200", "--timeout=300", "--hz", "5"]);
    command.args(["--slowlog-log-slower-than", "-1", "--bind", "localhost", "-::1", "--save"]);
    let (_server, mut client) = start(&mut command, Some("--flag"));
    expect(&mut client, &[("timeout", "300"), ("maxclients", "50"), ("bind", "127.0.0.1 -::1")]);
    expect(&mut client, &[("slowlog-log-slower-than", "-1")]);
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    for file in [
        &b"timeout 70\nrequirepass 'a #b'\nscript-memory-limit 2097152\nloglevel verbose\n"[..],
        b"\xef\xbb\xbfTimeOut\t70 \r\n\r\n  requirepass \"a\\x20#b\"\r\nscript-memory-limit 2MB\r\nloglevel VERBOSE",
        b"# caf\xe9's\rtimeout \"70\"\rrequirepass \"a #b\"\rscript-memory-limit 2048kb\rloglevel verbose\r",
    ] {
        let folder = Folder::with(file);
        let (_server, mut client) = start(&mut folder.zsetd(), Some("a #b"));
        let wanted = [("timeout", "70"), ("script-memory-limit", "2097152"), ("loglevel", "verbose")];
        expect(&mut client, &wanted);
    }
}

#[test]
fn includes_are_read_in_place_and_in_order() {
    let folder = Folder::with("timeout 10\ninclude d/*.conf\ninclude none/*\nmaxclients 40\n");
    folder.write("d/1.conf", "timeout 20\nmaxclients 20\nlua-time-limit 20");
    folder.write("d/2.conf", "timeout 30");
    let (_server, mut client) = start(&mut folder.zsetd(), None);
    expect(&mut client, &[("timeout", "30"), ("maxclients", "40"), ("busy-reply-threshold", "20")]);
    folder.write("d/2.conf", "\ninclude redis.conf");
    let line = refusal(&mut folder.zsetd());
    assert!(line.contains("2.conf:2: include: ") && line.contains("includes itself"), "{line}");
}

#[test]
fn a_bad_line_is_named_with_its_cause_and_without_its_password() {
    for (line, cause) in [
        ("requirepas sesame", "requirepas: there is no such setting; did you mean requirepass?"),
        ("requirepass=sesame", "requirepass: only spaces or tabs"),
        ("sesame", "there is no such setting"),
        ("requirepass open sesame", "requirepass: it takes one value"),
        ("requirepass \"sesame", "a quote is not closed"),
        ("requirepass \"sesame\\xff\"", "this is not UTF-8 text"),
        ("requirepass", "requirepass: a value is missing"),
        ("#\0 \0", "this is not UTF-8 text"),
        ("timeout 5 # seconds", "timeout: a comment needs a line of its own"),
        ("databases 16385", "databases: argument must be between 1 and 16384"),
        ("hz fast", "hz: argument couldn't be parsed into an integer"),
        ("maxmemory-policy lru", "maxmemory-policy: argument(s) must be one of the following"),
        ("activedefrag yes no", "activedefrag: it takes one value"),
        ("maxmemory-clients 101%", "maxmemory-clients: argument must be between 0 and 100"),
        ("shutdown-on-sigint save nosave", "shutdown-on-sigint: argument must be save or nosave"),
        ("user default on sesame ~* +@all", "user: rule 2: Syntax error"),
        ("user default on #sesame ~* +@all", "user: rule 2: The password hash must be"),
        ("user ann on (>sesame", "user: rule 2: Unmatched parenthesis"),
        ("script-memory-limit 99999999999gb", "script-memory-limit: argument must be a memory"),
        ("bind 10.0.0.0/8", "bind: argument must be an IP address, a host name"),
        ("include missing.conf", "include: can't read"),
        ("include /dev/zero", "include: the configuration has more than 4 MiB"),
        ("rename-command CONFIG open sesame", "rename-command: argument must be groups of"),
        ("tls-auth-clients maybe", "tls-auth-clients: argument(s) must be one of"),
        ("redis-version 7", "redis-version: argument must be a version"),
        ("loadmodule json.so", "loadmodule: zsetd has no modules"),
        ("slaveof 127.0.0.1 x", "slaveof: Invalid master port"),
    ] {
        // `ping` reads the same settings, and starts no server if a check fails to refuse them.
        let folder = Folder::with(format!("# First.\r\n{line}\n"));
        let said = refusal(folder.zsetd().arg("ping"));
        assert!(said.starts_with(&format!("zsetd: redis.conf:2: {cause}")), "{line}: {said}");
        assert!(said.lines().count() == 1 && !said.contains("sesame"), "{said}");
    }
}

#[test]
fn set_changes_all_or_nothing() {
    let (_server, mut client) = start(&mut zsetd(), None);
    config(&mut client, &["SET", "TIMEOUT", "90", "lua-time-limit", "7", "hz", "50"]).unwrap();
    expect(&mut client, &[("timeout", "90"), ("busy-reply-threshold", "7"), ("hz", "50")]);
    let before = settings(&mut client);
    for (name, value, cause) in [
        ("maxclients", "x", "argument couldn't be parsed into an integer"),
        ("maxclients", "0", "argument must be between 1 and 4294967295 inclusive"),
        ("TIMEOUT", "2", "duplicate parameter"),
        ("dir", "/", "can't set protected config"),
        ("dbfilename", "x", "can't set protected config"),
        ("logfile", "x", "can't set immutable config"),
        ("cluster-enabled", "yes", "can't set immutable config"),
    ] {
        assert_eq!(
            config(&mut client, &["SET", "timeout", "100", name, value]).unwrap_err(),
            format!("CONFIG SET failed (possibly related to argument '{name}') - {cause}")
        );
    }
    let mut error = |args: &[&str]| config(&mut client, args).unwrap_err();
    assert!(error(&["SET", "timeout", "x", "nope", "1"]).ends_with("CONFIG SET - 'nope'"));
    assert_eq!(error(&["SET", "timeout", "1", "hz"]), "syntax error");
    assert_eq!(error(&["REWRITE"]), "The server is running without a config file");
    assert_eq!(settings(&mut client), before);
}

#[test]
fn rewrite_changes_only_what_differs() {
    let folder = Folder::with("");
    let kept = "\u{feff}# Größe\r\nPORT 0\r\nhz 5\r\nappendonly no\r\nsave ''\r\nscript-memory-limit 2mb\r\n";
    let old = "  timeout 10\r\nmaxclients 10\r\ntimeout 20\r\ninclude more.conf\r\ndir data";
    folder.write("data/real.conf", [kept, old].concat());
    folder.write("more.conf", "maxclients 20");
    fs::remove_file(folder.path("redis.conf")).unwrap();
    symlink("data/real.conf", folder.path("redis.conf")).unwrap();
    fs::set_permissions(folder.path("redis.conf"), Permissions::from_mode(0o640)).unwrap();

    let (_server, mut client) = start(folder.zsetd().args(["--tcp-keepalive", "60"]), None);
    let password = "密码 \"é\"\n";
    config(&mut client, &["SET", "timeout", "30", "maxclients", "30", "requirepass", password])
        .unwrap();
    let new = "  timeout 30\r\ninclude more.conf\r\ndir data\r\n\
        requirepass \"密码 \\\"é\\\"\\x0a\"\r\nmaxclients 30\r\ntcp-keepalive 60\r\n";
    for _ in 0..2 {
        config(&mut client, &["REWRITE"]).unwrap();
        assert_eq!(folder.read("data/real.conf"), [kept, new].concat());
    }
    let mode = fs::metadata(folder.path("redis.conf")).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o640);
    let (_restarted, mut client) = start(&mut folder.zsetd(), Some(password));
    expect(&mut client, &[("timeout", "30"), ("maxclients", "30"), ("requirepass", password)]);
}

#[test]
fn rewrite_keeps_the_role_for_the_next_start() {
    let primary = zsetd::Server::start(zsetd::Config::ephemeral()).unwrap();
    let port = primary.address().port().to_string();
    let folder = Folder::with("port 0\nappendonly no\n");
    let address = format!("127.0.0.1 {port}");
    let mut stored = "";
    for (words, next) in [(["127.0.0.1", &port], address.as_str()), (["NO", "ONE"], "")] {
        let (_server, mut client) = start(&mut folder.zsetd(), None);
        expect(&mut client, &[("replicaof", stored)]);
        redis::cmd("REPLICAOF").arg(&words).exec(&mut client).unwrap();
        config(&mut client, &["REWRITE"]).unwrap();
        stored = next;
    }
    let (_server, mut client) = start(&mut folder.zsetd(), None);
    expect(&mut client, &[("replicaof", stored)]);
}

#[test]
fn rewrite_leaves_out_the_password_from_the_environment() {
    let folder = Folder::with("port 0\nappendonly no\nsave ''\nrequirepass file\n");
    let (_server, mut client) =
        start(folder.zsetd().env("ZSETD_REQUIREPASS", "sesame"), Some("sesame"));
    config(&mut client, &["REWRITE"]).unwrap();
    assert_eq!(folder.read("redis.conf"), "port 0\nappendonly no\nsave ''\nrequirepass file\n");
}

#[test]
fn requirepass_can_be_changed_in_a_file_that_was_rewritten_with_users() {
    let folder = Folder::with("port 0\nappendonly no\nsave ''\nrequirepass old\n");
    let (server, mut client) = start(&mut folder.zsetd(), Some("old"));
    redis::cmd("ACL").arg(&["SETUSER", "ann", "on"]).exec(&mut client).unwrap();
    config(&mut client, &["REWRITE"]).unwrap();
    drop(server);
    folder.write(
        "redis.conf",
        folder.read("redis.conf").replace("requirepass old", "requirepass new"),
    );
    let (_server, mut client) = start(&mut folder.zsetd(), Some("new"));
    assert!(redis::cmd("AUTH").arg("old").exec(&mut client).is_err());
}

#[test]
fn rewrite_leaves_a_broken_file_alone() {
    let folder = Folder::with("");
    let (_server, mut client) = start(&mut folder.zsetd(), None);
    folder.write("redis.conf", "timeout soon");
    assert!(config(&mut client, &["REWRITE"]).unwrap_err().contains("redis.conf:1: timeout"));
    assert_eq!(folder.read("redis.conf"), "timeout soon");
}

#[test]
fn an_embedded_config_checks_values_and_hides_its_password() {
    let config = zsetd::Config::ephemeral().with("requirepass", "sesame").unwrap();
    let shown = format!("{:?}", config.clone().with("bind", "::1 *").unwrap());
    assert!(shown.contains("::1 0.0.0.0") && !shown.contains("sesame"), "{shown}");
    assert!(config.with("prot", "1").unwrap_err().to_string().ends_with("did you mean port?"));
}
