//! The `zsetd` program: its flags, its log and its signals.

mod process;

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use process::{Zsetd, refusal, zsetd};

#[test]
fn bad_flags_give_one_line_that_says_what_to_do() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    for (flags, advice) in [
        (&["--port", &port][..], "choose another --port"),
        (&["--port", "99999"], "'99999' is not a port"),
        (&["--prot", "1"], "--help lists the flags"),
        (&["--loglevel", "loud"], "debug, verbose, notice"),
        (&["--dir", "/no/such/folder"], "create it"),
        (&["--appendonly", "yes"], "in memory only"),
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
