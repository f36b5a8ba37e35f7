//! Replicas get each write in a form that Redis 6.2 and Valkey understand, and that does the same.

#[expect(dead_code, reason = "other tests use the rest")]
mod process;

use process::wire::{Wire, encode};
use process::{Zsetd, zsetd};

/// Those of our commands that Redis 6.2 can take from a primary.
const OLD_COMMANDS: &str = "APPEND BZPOPMAX BZPOPMIN COPY DECR DECRBY DEL ECHO EXEC FLUSHALL \
    FLUSHDB GEOADD GETDEL GETSET HDEL HINCRBY HINCRBYFLOAT HMSET HSET HSETNX INCR INCRBY MOVE \
    MSET MSETNX MULTI PERSIST PEXPIREAT PING PUBLISH RENAME RENAMENX REPLCONF RESTORE SADD \
    SDIFFSTORE SELECT SET SETNX SETRANGE SINTERSTORE SMOVE SREM SUNIONSTORE SWAPDB UNLINK ZADD \
    ZDIFFSTORE ZINCRBY ZINTERSTORE ZPOPMAX ZPOPMIN ZRANGESTORE ZREM ZREMRANGEBYLEX \
    ZREMRANGEBYRANK ZREMRANGEBYSCORE ZUNIONSTORE";
const OLD_RDB_VERSION: u8 = 9;
const FIRST_DATA: &str = "ZADD z 1 a 2 b 20 c\nSADD s a d\nHSET h a 1 b 2\nSET t 1";
const READS: &str = "ZRANGE z 0 -1 WITHSCORES\nZRANGE out 0 -1 WITHSCORES\nHMGET h a b\nGET t\n\
    PEXPIRETIME t\nDBSIZE";

/// Why Redis 6.2 or Valkey would refuse the command, if so.
fn objection(command: &[String]) -> Option<&'static str> {
    let has = |word: &str| command.iter().any(|it| it == word);
    let is_odd_number = |word: &String| {
        word.starts_with(' ') || word.trim_start_matches(['(', '+', '-']).starts_with("0X")
    };
    match &*command[0] {
        name if !OLD_COMMANDS.split(' ').any(|it| it == name) => Some("too new"),
        "ZUNIONSTORE" | "ZINTERSTORE" if has("COUNT") => Some("AGGREGATE COUNT is too new"),
        "SET" if has("NX") && has("GET") => Some("NX with GET is too new"),
        "PEXPIREAT" if command.len() > 3 => Some("its conditions are too new"),
        "RESTORE" => None,
        _ => command.iter().any(is_odd_number).then_some("a number is not plain"),
    }
}

/// A link whose snapshot has been read, so that commands come next.
fn follow(primary: &Zsetd) -> Wire {
    let mut link = primary.wire();
    assert!(link.ask("PSYNC ? -1").starts_with("+FULLRESYNC"));
    let len = link.line()[1..].parse().unwrap();
    link.bytes(len);
    link
}

/// Each of `writes` starts from the same data. A second server runs what the link carries.
fn check(writes: &[&str]) {
    let [primary, replica] = [(); 2].map(|()| Zsetd::start(&mut zsetd()));
    let (mut link, mut client, mut copy) = (follow(&primary), primary.wire(), replica.wire());
    let mut objections = Vec::new();
    for write in writes {
        client.ask(&format!("FLUSHALL\n{FIRST_DATA}"));
        let before = client.ask(READS);
        client.ask(write);
        assert_ne!(client.ask(READS), before, "{write} has changed nothing");
        client.ask("SET end 1");
        loop {
            let command = link.receive_command();
            let words = command.iter().map(|word| String::from_utf8_lossy(word).to_uppercase());
            let words = Vec::from_iter(words);
            objections.extend(objection(&words).map(|why| format!("{}: {why}", words.join(" "))));
            if words[0] == "RESTORE" {
                assert!(command[3][command[3].len() - 10] <= OLD_RDB_VERSION);
            }
            copy.send_bytes(&encode(&command));
            assert!(!copy.receive().starts_with("-ERR"), "{words:?}");
            if words.get(1).is_some_and(|key| key == "END") {
                break;
            }
        }
        assert_eq!(copy.ask(READS), client.ask(READS), "after {write}");
    }
    assert!(objections.is_empty(), "{objections:#?}");
}

#[test]
fn aggregate_count_is_not_sent() {
    check(&[
        "ZUNIONSTORE out 2 z s AGGREGATE COUNT",
        "ZINTERSTORE out 2 z s WEIGHTS 2 3 aggregate count",
        "ZUNIONSTORE out 2 z s AGGREGATE COUNT AGGREGATE SUM",
        "ZINTERSTORE z 2 z none AGGREGATE COUNT",
    ]);
}

#[test]
fn numbers_are_sent_as_plain_decimals() {
    check(&[
        "ZADD z 3 d 0x10 e",
        "ZADD z INCR -0X1p-1 a",
        "ZINCRBY z 0x10 a",
        "ZUNIONSTORE out 2 z s WEIGHTS 1 0x10",
        "ZINTERSTORE out 2 z s WEIGHTS 0x10 1",
        "ZREMRANGEBYSCORE z (0x1 0x10",
        "ZREMRANGEBYSCORE z \" 1\" 2",
        "ZRANGESTORE out z 0x2 0x20 BYSCORE",
        "GEOADD out 0x10 0x10 place",
        "HINCRBYFLOAT h a 0x10",
        "INCRBYFLOAT t 0x10",
    ]);
}

#[test]
fn newer_commands_are_sent_as_older_ones() {
    check(&[
        "HGETDEL h FIELDS 2 a none",
        "HGETDEL h FIELDS 2 a b",
        "ZMPOP 2 none z MIN",
        "ZMPOP 1 z MAX COUNT 2",
        "BZMPOP 0 2 none z MAX COUNT 5",
        "BZPOPMIN none z 0",
        "EXPIRE t 5000 NX",
        "DEL t\nSET t 2 NX GET",
    ]);
}

#[test]
fn transactions_scripts_and_boards_are_no_exception() {
    check(&[
        "MULTI\nZADD z 0x10 d\nHGETDEL h FIELDS 1 a\nEXEC",
        "EVAL \"redis.call('ZADD', 'z', '0x10', 'd') redis.call('ZMPOP', 1, 'z', 'MIN')\" 0",
        "ZBOARD DEFINE z HIGH CAP 3\nZADD z 0x10 d",
    ]);
}

#[test]
fn a_pop_that_had_to_wait_is_sent_as_an_older_command() {
    let primary = Zsetd::start(&mut zsetd());
    let (mut link, mut waiter, mut client) = (follow(&primary), primary.wire(), primary.wire());
    waiter.send("BZMPOP 0 1 z MIN COUNT 2");
    process::wait_until(|| client.info("blocked_clients") == "1");
    assert_eq!(client.ask("ZADD z 1 a 2 b 3 c"), ":3");
    assert_eq!(waiter.receive(), "[z [[a 1] [b 2]]]");
    let names = (0..10).map(|_| String::from_utf8(link.receive_command().remove(0)).unwrap());
    let mut names = names.map(|name| name.to_uppercase());
    let pop = names.find(|name| name.contains('Z') && name != "ZADD").unwrap();
    assert_eq!(objection(std::slice::from_ref(&pop)), None, "{pop}");
}

/// The copy has no boards, so it has other members at the same ranks, as Redis would.
#[test]
fn a_long_range_of_a_board_is_removed_in_few_words() {
    let [primary, replica] = [(); 2].map(|()| Zsetd::start(&mut zsetd()));
    let (mut link, mut client, mut copy) = (follow(&primary), primary.wire(), replica.wire());
    let trims =
        ["ZREMRANGEBYRANK b 7 -9", "ZPOPMAX b 5555", "ZBOARD DEFINE b LOW CAP 9\nZADD b -1 new"];
    for (scores, trim) in [1, 50, 6_000].into_iter().flat_map(|it| trims.map(|trim| (it, trim))) {
        client.ask("DEL b\nZBOARD DEFINE b HIGH");
        for first in [0, 3_000] {
            let pairs = (first..first + 3_000).map(|n| format!(" {}.1 m{n}", n * 7 % scores));
            assert_eq!(client.ask(&format!("ZADD b{}", String::from_iter(pairs))), ":3000");
        }
        client.ask(&format!("{trim}\nSET end 1"));
        for command in std::iter::repeat_with(|| link.receive_command()) {
            assert!(command[0] != b"ZREM" || command.len() < 1_000, "{trim}");
            copy.send_bytes(&encode(&command));
            copy.receive();
            if command[0] == b"SET" {
                break;
            }
        }
        let read = "ZUNION 1 b WITHSCORES";
        assert_eq!(copy.ask(read), client.ask(read), "{trim} on {scores} scores");
    }
}
