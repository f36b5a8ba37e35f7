//! Every released format keeps opening. The folders in `data/format-*` are never rewritten: each
//! is what that version left after the commands in its `written-by.txt`.

use std::fs;

use redis::{Connection, TypedCommands};
use zsetd::{Config, Server};

/// Starts a server on a copy of each file of the folder, and then again on what that one leaves.
fn open(folder: &str, check: fn(&mut Connection)) {
    for file in ["zsetd.log", "dump.rdb"] {
        let copy = tempfile::tempdir().unwrap();
        let original = format!("{}/tests/data/{folder}/{file}", env!("CARGO_MANIFEST_DIR"));
        fs::copy(original, copy.path().join(file)).unwrap();
        for _ in 0..2 {
            let config = Config::ephemeral().with("dir", copy.path().to_str().unwrap()).unwrap();
            let server = Server::start(config.with("appendonly", "yes").unwrap()).unwrap();
            let client = redis::Client::open(format!("redis://{}", server.address())).unwrap();
            check(&mut client.get_connection().unwrap());
        }
    }
}

#[test]
fn format_1_opens() {
    open("format-1", |client| {
        let mut keys = client.keys("*").unwrap();
        keys.sort();
        assert_eq!(keys, ["board", "greeting", "large", "likes", "profile"]);
        let board = [("7", f64::NEG_INFINITY), ("al", 95.5), ("ann", 120.0), ("bob", 125.5)];
        assert_eq!(
            client.zrange_withscores("board", 0, -1).unwrap(),
            board.map(|it| (it.0.into(), it.1))
        );
        assert_eq!(client.zcard("large"), Ok(300));
        assert_eq!(client.zrange("large", 0, 1).unwrap(), ["m105", "m112"]);
        assert_eq!(client.smembers("likes"), Ok(["1", "three"].map(String::from).into()));
        assert_eq!(client.hget("profile", "name"), Ok(Some("Zoë".into())));
        assert_eq!(redis::cmd("GET").arg("greeting").query(client), Ok(vec![0u8, 255]));
        for (key, deadline) in [("greeting", 4_102_444_800_000_i64), ("profile", 4_102_444_800_001)]
        {
            assert_eq!(redis::cmd("PEXPIRETIME").arg(key).query(client), Ok(deadline));
        }
        redis::cmd("SELECT").arg(3).exec(client).unwrap();
        assert_eq!(client.zrange("queue", 0, -1).unwrap(), ["second"]);
    });
}
