//! The probes, the metrics and the page's data. The suite `tests/clients/page` drives the page itself.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value, json};

use crate::authority::Authority;
use crate::process::wire::Wire;
use crate::process::{PATIENCE, Zsetd, zsetd};

struct Site {
    admin: Wire,
    address: SocketAddr,
    server: Zsetd,
}

/// The status and the body.
fn exchange(mut stream: impl Read + Write, start: &str, headers: &str) -> (u16, String) {
    let mut response = String::new();
    let request = format!("{start} HTTP/1.1\r\nconnection: close\r\n{headers}\r\n\r\n");
    stream.write_all(request.as_bytes()).unwrap();
    stream.read_to_string(&mut response).unwrap();
    (response[9..12].parse().unwrap(), response.split_once("\r\n\r\n").unwrap().1.into())
}

impl Site {
    fn new() -> Self {
        Self::of(Zsetd::start(zsetd().args(["--http-port", "auto"])))
    }

    fn of(server: Zsetd) -> Self {
        let address = (server.address.ip(), server.port("http-port")).into();
        Self { admin: server.wire(), address, server }
    }

    fn socket(&self) -> TcpStream {
        let socket = TcpStream::connect(self.address).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        socket
    }

    fn get(&self, path: &str) -> (u16, String) {
        exchange(self.socket(), &format!("GET {path}"), "host: localhost")
    }

    fn get_as(&self, login: &str, path: &str) -> (u16, String) {
        let login = BASE64_STANDARD.encode(login);
        let headers = format!("host: board.example\r\nauthorization: Basic {login}");
        exchange(self.socket(), &format!("GET {path}"), &headers)
    }

    fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.get(path).1).unwrap()
    }
}

const GUARDED: [&str; 6] = ["/", "/main.js", "/metrics", "/api/server", "/api/sets", "/api/board"];

#[test]
fn readiness_fails_while_writes_are_refused_or_the_primary_is_missing() {
    let mut site = Site::new();
    for (trouble, cause, cure) in [
        ("SET a 1\nCONFIG SET maxmemory 1", "maxmemory", "CONFIG SET maxmemory 0"),
        ("CONFIG SET min-replicas-to-write 1", "replicas", "CONFIG SET min-replicas-to-write 0"),
        ("REPLICAOF 127.0.0.1 1", "no link to its primary", "REPLICAOF NO ONE"),
    ] {
        site.admin.ask(trouble);
        let (status, why) = site.get("/readyz");
        assert!(status == 503 && why.contains(cause), "{status} {why}");
        assert_eq!(site.get("/healthz").0, 200);
        site.admin.ask(cure);
        assert_eq!(site.get("/readyz").0, 200);
    }
}

#[test]
fn only_the_probes_are_open() {
    let mut site = Site::new();
    site.admin.ask("CONFIG SET requirepass sesame");
    for path in GUARDED {
        let tried = [site.get(path), site.get_as(":wrong", path), site.get_as(":sesame", path)];
        assert!(!tried[2].1.contains("sesame"));
        assert_eq!(tried.map(|it| it.0), [401, 401, 200], "{path}");
    }
    assert_eq!([site.get("/healthz").0, site.get("/readyz").0], [200, 200]);
    assert_eq!(exchange(site.socket(), "POST /healthz", "host: localhost").0, 405);
}

#[test]
fn without_a_password_a_stranger_s_name_for_us_is_refused() {
    let mut site = Site::new();
    let status =
        |site: &Site, host| exchange(site.socket(), "GET /api/sets", &format!("host: {host}")).0;
    let hosts = ["127.0.0.1:80", "[::1]:80", "zsetd:80", "board.example", "localhost.example"];
    assert_eq!(hosts.map(|host| status(&site, host)), [200, 200, 200, 403, 403]);
    assert!(GUARDED.iter().all(|path| site.get_as("default:made-up", path).0 == 403));
    site.admin.ask("CONFIG SET http-hosts board.example");
    assert_eq!(status(&site, "Board.example:80"), 200);
}

#[test]
fn a_visitor_sees_what_its_user_may_read() {
    let mut site = Site::new();
    site.admin.ask(
        "ZBOARD DEFINE board HIGH EVERY DAY KEEP 1\nZSUBMIT board a 1 ONCE sesame\nZADD secret 1 a\n\
         ACL SETUSER ann on >pw %R~board +@read",
    );
    let sets = site.get_as("ann:pw", "/api/sets").1;
    assert!(sets.contains("board") && !sets.contains("secret"), "{sets}");
    let paths = ["board?key=board", "board?key=secret", "board?key=board&period=day", "server"];
    assert_eq!(
        paths.map(|it| site.get_as("ann:pw", &format!("/api/{it}")).0),
        [200, 403, 403, 403]
    );
    assert_eq!(site.get_as("ann:pw", "/metrics").0, 403);
    assert_eq!(site.get("/api/board?key=board@zsetd:tokens").0, 400);
    assert!(!site.get("/api/sets?pattern=*@*").1.contains("tokens"));
}

#[test]
fn a_board_keeps_its_digits_and_its_bytes() {
    let mut site = Site::new();
    site.admin.ask(
        "ZBOARD DEFINE * LOW THEN HIGH\nZADD \"k\\xff\" 9007199254740993#2 \"<b>\\x00\" -1 ann 7 bob",
    );
    let board = site.json(r"/api/board?key=k%5Cxff&count=2&member=%3Cb%3E%5Cx00");
    assert_eq!(board["rows"], json!([{ "member": r"<b>\x00", "score": "9007199254740993#2" }]));
    assert_eq!((&board["from"], &board["total"]), (&json!(2), &json!(3)));
    for extremes in ["-inf a inf b", "-1.7e308 c 1.7e308 d", "5e-324 a 1e-323 b 0 c 0 d"] {
        site.admin.ask(&format!("ZBOARD DROP *\nZADD wide {extremes}"));
        let board = site.json("/api/board?key=wide&from=18446744073709551615");
        let counts = board["histogram"]["counts"].as_array();
        let counted = counts.map(|all| all.iter().flat_map(Value::as_u64).sum::<u64>());
        assert!(counted.is_none_or(|sum| board["total"] == sum), "{board}");
    }
}

#[test]
fn metrics_and_the_log_tell_of_unknown_commands() {
    let mut site = Site::new();
    site.admin.ask(&("ZADD z 1 a\n".to_owned() + &["FROB sesame"; 50].join("\n")));
    let metrics = site.get("/metrics").1;
    for line in [
        "zsetd_unknown_commands_total 50",
        r#"zsetd_keys{db="0"} 1"#,
        r#"zsetd_command_duration_seconds_count{command="zadd"} 1"#,
    ] {
        assert!(metrics.lines().any(|it| it == line), "{line} is not in {metrics}");
    }
    let log = site.server.stop();
    assert!(log.matches("'FROB'").count() == 1 && !log.contains("sesame"), "{log}");
}

#[test]
fn over_tls_only_the_probes_need_no_certificate() {
    let ours = Authority::new();
    let mut site = Site::of(Zsetd::start(&mut ours.zsetd("--http-port auto --http-tls yes")));
    let status =
        |site: &Site, path| exchange(ours.secure(site.socket()), path, "host: a.example").0;
    assert_eq!([status(&site, "GET /readyz"), status(&site, "GET /")], [200, 403]);
    site.admin.ask("CONFIG SET tls-auth-clients no");
    assert_eq!([status(&site, "GET /"), site.get("/").0], [200, 400]);
}
