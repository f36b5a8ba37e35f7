//! What clients send.

use fastrand::Rng;
use redis_protocol::{resp2, resp3};
use zsetd::internal::{Next, command_list, split_words};

use crate::mutation::{edge_word, mutate, pick};
use crate::notation::{encode, encode_words, render};
use crate::simulation::Simulation;
use crate::{fuzz, samples};

type Words = Vec<Vec<u8>>;

/// The commands of each block of the transcripts, and of each command's syntax in the manual.
pub fn dialogues() -> Vec<Vec<Words>> {
    let command = |line: &str| {
        let command = line.split_once("=>")?.0.trim_start_matches(|it: char| !it.is_alphabetic());
        split_words(command.as_bytes()).ok().filter(|words| !words.is_empty())
    };
    let text = String::from_utf8(samples("tests/engine/transcripts", "txt").join(&b'\n')).unwrap();
    let mut dialogues: Vec<Vec<_>> =
        text.split("\n\n").map(|block| block.lines().filter_map(command).collect()).collect();
    let manual = command_list().replace(['[', ']', '<', '>', '\\', '|', '.'], " ");
    let usages =
        manual.lines().filter_map(|line| split_words(line.split('`').nth(1)?.as_bytes()).ok());
    dialogues.extend(usages.collect::<Vec<_>>().chunks(8).map(<[_]>::to_vec));
    dialogues.retain(|dialogue| !dialogue.is_empty());
    dialogues
}

pub fn vary(rng: &mut Rng, words: &Words, others: &[Words]) -> Words {
    let mut words = words.clone();
    for _ in 0..rng.u32(..3) {
        let (at, other) = (rng.usize(..words.len()), pick(rng, others));
        match rng.u32(..6) {
            0 => words.insert(at + 1, pick(rng, other).clone()),
            1 => words[at] = pick(rng, other).clone(),
            _ if at == 0 => {}
            2 => drop(words.remove(at)),
            3 => words[at] = mutate(rng, &words[at]),
            _ => words[at] = edge_word(rng),
        }
    }
    words
}

/// What follows one reply. A client may change its protocol, so the reply may be in either.
fn after_reply(bytes: &[u8]) -> Option<&[u8]> {
    // The library takes no map inside a set, which COMMAND sends in RESP3, as Redis does.
    if let [kind @ (b'*' | b'~' | b'%'), b'0'..=b'9', ..] = bytes {
        let end = bytes.windows(2).position(|pair| pair == b"\r\n")?;
        let len: usize = str::from_utf8(&bytes[1..end]).ok()?.parse().ok()?;
        let items = if *kind == b'%' { 2 * len } else { len };
        return (0..items).try_fold(&bytes[end + 2..], |rest, _| after_reply(rest));
    }
    let in_resp2 = resp2::decode::decode_range(bytes).ok().flatten().map(|it| it.1);
    let in_resp3 = || resp3::decode::complete::decode_range(bytes).ok().flatten().map(|it| it.1);
    in_resp2.or_else(in_resp3).map(|len| &bytes[len..])
}

fn is_whole_replies(bytes: &[u8]) -> bool {
    std::iter::successors(Some(bytes), |rest| after_reply(rest)).any(<[u8]>::is_empty)
}

#[test]
fn a_set_of_maps_is_a_whole_reply_and_no_part_of_it_is() {
    let mut server = Simulation::new();
    server.ask("HELLO 3");
    let reply = server.send(1, &encode("COMMAND INFO zadd"));
    assert!(render(&reply).contains(r#"~[%["flags" ~[+RW +update] "begin_search""#));
    assert!(is_whole_replies(&reply));
    assert!((1..reply.len()).all(|len| !is_whole_replies(&reply[..len])));
}

#[test]
fn commands() {
    let dialogues = dialogues();
    fuzz(1_500, |rng| {
        let limits =
            [("maxmemory", "16mb"), ("script-memory-limit", "4mb"), ("lua-time-limit", "1")];
        let mut server = Simulation::with(&limits);
        server.engine.set_logging(rng.bool());
        server.world.pace.set(100_000);
        let lines = [pick(rng, &dialogues).clone(), pick(rng, &dialogues).clone()].concat();
        for words in &lines {
            let (client, words) = (rng.u32(..5) / 4, vary(rng, words, &lines));
            let reply = server.send(client, &encode_words(&words));
            let shown: Vec<_> = words.iter().map(|word| word.escape_ascii().to_string()).collect();
            match server.client(client).next {
                Next::Busy | Next::Close | Next::Wait(_) | Next::Snapshot => {
                    server.disconnect(client)
                }
                _ => assert!(is_whole_replies(&reply), "{shown:?}: {}", reply.escape_ascii()),
            }
            server.wait(rng.i64(..) & 0x3ff);
        }
    });
}

#[test]
fn requests() {
    let long = format!("ECHO {}", "x".repeat(120));
    let framed = ["ZADD z 1 a 2 b", "ZRANGE z 0 -1", "ECHO ''", &long].map(encode).concat();
    let original = [&framed[..], b"*0\r\nECHO \"a\\x41\" \r\n\r\nECHO 'b'\n", &framed].concat();
    fuzz(5_000, |rng| {
        let input = mutate(rng, &original);
        let whole = Simulation::new().send(1, &input);
        let (mut server, mut pieced, mut rest) = (Simulation::new(), Vec::new(), &input[..]);
        while let Some(piece) = rest.split_off(..rng.usize(1..40).min(rest.len().max(1))) {
            pieced.extend(server.send(1, piece));
        }
        assert!(is_whole_replies(&whole) && whole == pieced, "{}", input.escape_ascii());
    });
}
