//! Every released format keeps opening. The folders in `data/format-*` are never rewritten: each
//! is what that version left after the commands in its `written-by.txt`.

use std::fs;

use redis::{Connection, FromRedisValue, TypedCommands};
use zsetd::{Config, Server};

/// Starts a server on a copy of each file of the folder, and then again on what that one leaves
/// after writes that only the newest format can hold.
fn open(folder: &str, check: fn(&mut Connection)) {
    for file in ["zsetd.log", "dump.rdb"] {
        let copy = tempfile::tempdir().unwrap();
        let original = format!("{}/tests/data/{folder}/{file}", env!("CARGO_MANIFEST_DIR"));
        fs::copy(original, copy.path().join(file)).unwrap();
        for start in 0..3 {
            let config = Config::ephemeral().with("dir", copy.path().to_str().unwrap()).unwrap();
            let server = Server::start(config.with("appendonly", "yes").unwrap()).unwrap();
            let client = redis::Client::open(format!("redis://{}", server.address())).unwrap();
            check(&mut client.get_connection().unwrap());
            add_to_a_board(&mut client.get_connection().unwrap(), start);
        }
    }
}

fn ask<T: FromRedisValue>(client: &mut Connection, command: &str) -> T {
    redis::Cmd::new().arg(Vec::from_iter(command.split(' '))).query(client).unwrap()
}

/// Adds a member with a deadline, behind those that the earlier starts have added.
fn add_to_a_board(client: &mut Connection, start: usize) {
    const NAMES: [&str; 3] = ["z", "a", "m"];
    ask::<()>(client, "SELECT 9");
    if start == 0 {
        ask::<()>(client, "ZBOARD DEFINE added LOW");
    }
    client.zadd("added", NAMES[start], 1).unwrap();
    ask::<()>(client, &format!("ZEXPIREAT added 4102444800 MEMBERS 1 {}", NAMES[start]));
    assert_eq!(client.zrange("added", 0, -1).unwrap(), NAMES[..=start]);
    assert_eq!(ask::<[i64; 1]>(client, "ZEXPIRETIME added MEMBERS 1 z"), [4_102_444_800]);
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

#[test]
fn format_2_opens() {
    open("format-2", |client| {
        let mut boards: Vec<(String, String, Option<u8>)> = ask(client, "ZBOARD LIST");
        boards.retain(|board| board.0 != "added");
        let defined = [("queue", "LOW", None), ("week:*", "HIGH", Some(3)), ("laps", "LOW", None)];
        assert_eq!(boards, defined.map(|it| (it.0.into(), it.1.into(), it.2)));
        assert_eq!(client.zrevrange("week:1", 0, -1).unwrap(), ["dee", "bob", "cy"]);
        assert_eq!(client.zrange("dropped", 0, -1).unwrap(), ["a", "b", "c"]);
        assert_eq!(client.zrange("top", 0, -1).unwrap(), ["cy", "dee"]);
        assert_eq!(client.zrange("online", 0, -1).unwrap(), ["ann", "bob"]);
        let mut laps = Vec::from_iter((1..=300).rev());
        laps.sort_by_key(|n| n % 7);
        let laps = Vec::from_iter(laps[1..].iter().map(|n| format!("m{n}")));
        assert_eq!(client.zrange("laps", 0, -1).unwrap(), laps);
        for (members, deadlines) in [
            ("laps MEMBERS 3 m7 m8 m9", [4_102_444_800_000_i64, 4_102_444_800_000, -1]),
            ("online MEMBERS 3 ann bob cy", [4_102_444_801_000, -1, -2]),
            ("week:1 MEMBERS 3 cy bob ann", [4_102_444_800_002, -1, -2]),
        ] {
            assert_eq!(ask::<[i64; 3]>(client, &format!("ZPEXPIRETIME {members}")), deadlines);
        }
        ask::<()>(client, "SELECT 3");
        assert_eq!(client.zrange("queue", 0, -1).unwrap(), ["z", "a"]);
    });
}

#[test]
fn format_2_with_exact_scores_and_periods_opens() {
    open("format-2-periods", |client| {
        let rows = |client: &mut Connection, key: &str| {
            let rows: Vec<(u64, String, String)> =
                ask(client, &format!("ZSTANDINGS {key} COUNT 3"));
            Vec::from_iter(rows.iter().map(|(_, member, score)| format!("{member} {score}")))
        };
        assert_eq!(rows(client, "ids"), ["b 9223372036854775807", "a 9007199254740994", "c -5"]);
        assert_eq!(rows(client, "game"), ["ann 12#3", "bob 7#1", "cy 7#1"]);
        assert_eq!(rows(client, "game@month:2026-12"), rows(client, "game"));
        assert_eq!(client.lrange("jobs", 0, -1).unwrap(), ["b", "c"]);
        assert_eq!(ask::<Vec<String>>(client, "XCLAIM events g other 0 1-1 JUSTID"), ["1-1"]);
        assert!(client.zscore("game@zsetd:tokens", "t1").unwrap().is_some());
        // Only a window that has its submissions adds to them. They count until 2037.
        if client.zscore("views@rolling", "post").unwrap() == Some(0.75) {
            ask::<()>(client, "ZSUBMIT views post 1");
        }
        assert_eq!(client.zscore("views@rolling", "post"), Ok(Some(1.75)));
    });
}
