//! The `zsetd` program: its flags, its log and its signals.

#[expect(dead_code, reason = "other tests use the rest")]
mod process;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::net::{UnixDatagram, UnixListener};
use std::time::Duration;
use std::{fs, thread};

use process::{Zsetd, refusal, signal, zsetd};

#[test]
fn bad_flags_give_one_line_that_says_what_to_do() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    for (flags, advice) in [
        (&["--port", &port][..], "choose another --port"),
        (&["--port", "99999"], "--port: argument must be between 0 and 65535"),
        (&["--prot", "1"], "--prot: there is no such setting; did you mean port?"),
        (&["--colour", "red"], "--help lists them"),
        (&["--timeout", "--port", "0"], "--timeout: a value is missing"),
        (&["--requirepass", "two", "words"], "--requirepass: it takes one value"),
        (&["--save", "900"], "groups of seconds and changes"),
        (&["--replicaof", "127.0.0.1"], "a host and a port"),
        (&["--logfile", "/no/such/folder/log"], "can't open logfile"),
        (&["--daemonize", "yes", "--port", &port], "choose another --port"),
        (&["--timeout", "0", "missing.conf"], "can't read \"missing.conf\""),
        (&["--loglevel", "loud"], "debug, verbose, notice"),
        (&["--dir", "/no/such/folder"], "create it"),
        (&["--dbfilename", "../dump.rdb"], "without a path"),
    ] {
        let line = refusal(zsetd().args(flags));
        assert!(line.contains(advice) && line.lines().count() == 1, "{flags:?}: {line}");
    }
}

#[test]
fn the_password_comes_from_the_environment_and_stays_out_of_the_log() {
    let mut command = zsetd();
    let server =
        Zsetd::start(command.env("ZSETD_REQUIREPASS", "sesame").args(["--loglevel", "debug"]));
    let mut client = server.connect();
    assert_eq!(redis::cmd("PING").exec(&mut client).unwrap_err().code(), Some("NOAUTH"));
    redis::cmd("AUTH").arg("sesame").exec(&mut client).unwrap();
    server.signal("TERM");
    assert!(!server.finish().contains("sesame"));
}

#[test]
fn a_signal_lets_the_replies_under_way_finish() {
    const SIZE: usize = 32 << 20;
    for signal in ["TERM", "INT"] {
        let server = Zsetd::start(&mut zsetd());
        let mut socket = TcpStream::connect(server.address).unwrap();
        write!(socket, "*2\r\n$4\r\nECHO\r\n${SIZE}\r\n").unwrap();
        socket.write_all(&[&vec![b'x'; SIZE][..], b"\r\n"].concat()).unwrap();
        let mut header = [0; 11];
        socket.read_exact(&mut header).unwrap();
        server.signal(signal);
        assert_eq!(socket.read_to_end(&mut Vec::new()).unwrap(), SIZE + 2);
        server.finish();
    }
}

#[test]
fn ping_tells_a_live_server_from_none() {
    let server = Zsetd::start(&mut zsetd());
    let mut ping = zsetd();
    ping.args(["ping", "--port", &server.address.port().to_string()]);
    assert!(ping.status().unwrap().success());
    server.signal("TERM");
    server.finish();
    assert!(refusal(&mut ping).contains("no answer"));
}

#[test]
fn ping_finds_a_unix_socket_through_the_file() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("redis.conf"), "unixsocket zsetd.sock").unwrap();
    let listener = UnixListener::bind(folder.path().join("zsetd.sock")).unwrap();
    thread::spawn(move || {
        let (mut socket, _) = listener.accept().unwrap();
        BufReader::new(&socket).read_line(&mut String::new()).unwrap();
        socket.write_all(b"+PONG\r\n").unwrap();
    });
    assert!(zsetd().current_dir(&folder).args(["ping", "redis.conf"]).status().unwrap().success());
}

#[test]
fn help_lists_the_settings() {
    let help = String::from_utf8(zsetd().arg("--help").output().unwrap().stdout).unwrap();
    assert!(help.contains("--tcp-keepalive <number>  [default: 300]"), "{help}");
}

#[test]
fn the_log_level_changes_at_run_time() {
    let mut server = Zsetd::start(&mut zsetd());
    let mut client = server.connect();
    let mut set_level = |level| {
        redis::cmd("CONFIG").arg(&["SET", "loglevel", level]).exec(&mut client).unwrap();
    };
    set_level("verbose");
    drop(server.connect());
    server.await_log("accepted");
    set_level("warning");
    server.signal("TERM");
    let log = server.finish();
    assert!(log.matches("accepted").count() == 1 && !log.contains("stopping"), "{log}");
}

#[test]
fn a_daemon_logs_to_its_file_and_removes_its_pidfile() {
    let folder = tempfile::tempdir().unwrap();
    let flags = ["--daemonize", "yes", "--pidfile", "pid", "--logfile", "log", "--dir"];
    // This waits for the pipes too, so the daemon has let go of them.
    assert!(zsetd().args(flags).arg(folder.path()).output().unwrap().status.success());
    let read = |name| fs::read_to_string(folder.path().join(name));
    signal("TERM", read("pid").unwrap().trim().parse().unwrap());
    let is_removed = (0..3_000).any(|_| {
        thread::sleep(Duration::from_millis(10));
        read("pid").is_err()
    });
    assert!(is_removed && read("log").unwrap().contains("is ready on"));
}

#[test]
fn a_pidfile_that_cannot_be_written_is_a_warning() {
    let server = Zsetd::start(zsetd().args(["--pidfile", "/no/such/folder/pid"]));
    assert!(server.log.contains("can't write pidfile"), "{}", server.log);
}

#[test]
fn systemd_hears_that_it_is_ready() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("notify");
    let systemd = UnixDatagram::bind(&path).unwrap();
    systemd.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
    for mode in ["systemd", "auto"] {
        let _server =
            Zsetd::start(zsetd().env("NOTIFY_SOCKET", &path).args(["--supervised", mode]));
        let mut message = [0; 64];
        let len = systemd.recv(&mut message).unwrap();
        assert_eq!(message[..len].trim_ascii(), b"READY=1");
    }
}

#[test]
fn it_listens_on_several_addresses_and_a_unix_socket_until_shutdown() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("z.sock");
    // Below the ports that the kernel hands out, which another test could get first.
    let is_free = |&port: &u16| TcpListener::bind(("127.0.0.1", port)).is_ok();
    let port = (9_000..10_000).find(is_free).unwrap().to_string();
    let mut command = zsetd();
    command.args(["--port", &port, "--bind", "127.0.0.1", "127.0.0.2", "-::1", "-192.0.2.1"]);
    let server = Zsetd::start(command.arg("--unixsocket").arg(&path));
    let connect = |url| redis::Client::open(url).unwrap().get_connection().unwrap();
    let mut second = connect(format!("redis://127.0.0.2:{port}"));
    let mut local = connect(format!("redis+unix://{}", path.display()));
    redis::cmd("SET").arg("k").arg(7).exec(&mut second).unwrap();
    assert_eq!(redis::cmd("GET").arg("k").query(&mut local), Ok(7));
    redis::cmd("SHUTDOWN").exec(&mut local).unwrap_err();
    server.finish();
    assert!(!path.exists());
}

#[test]
fn a_waiter_that_disconnects_takes_no_member() {
    let server = Zsetd::start(&mut zsetd());
    let mut client = server.connect();
    for _ in 0..50 {
        let mut waiter = TcpStream::connect(server.address).unwrap();
        waiter.write_all(b"PING\r\nBZPOPMIN jobs 0\r\n").unwrap();
        waiter.read_exact(&mut [0; 7]).unwrap();
        drop(waiter);
        redis::cmd("ZADD").arg("jobs").arg(1).arg("a").exec(&mut client).unwrap();
        assert_eq!(redis::cmd("ZREM").arg("jobs").arg("a").query(&mut client), Ok(1));
    }
}
