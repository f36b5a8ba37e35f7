//! The examples in the README and the guide. Their Rust runs as doctests.

use redis::Value;

use crate::notation::encode;
use crate::simulation::Simulation;

const README: &str = include_str!("../../README.md");
const GUIDE: &str = include_str!("../../docs/guide.md");
const JEDIS_TESTS: [&str; 2] = [
    include_str!("../clients/jedis/src/test/java/zsetd/apps/GuideTest.java"),
    include_str!("../clients/jedis/src/test/java/zsetd/apps/SendCommandTest.java"),
];

fn code_blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let fenced = page.split("```").skip(1).step_by(2);
    let blocks: Vec<_> =
        fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect();
    assert!(!blocks.is_empty(), "the page has no {language} block");
    blocks
}

/// A reply as `redis-cli --json` prints it.
fn json(reply: &Value) -> String {
    match reply {
        Value::Nil => "null".into(),
        Value::Okay => "\"OK\"".into(),
        Value::Int(integer) => integer.to_string(),
        Value::Double(score) => score.to_string(),
        Value::BulkString(text) => format!("\"{}\"", text.escape_ascii()),
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(json)).join(",")),
        Value::Map(pairs) => {
            let pairs = pairs.iter().map(|(name, value)| format!("{}:{}", json(name), json(value)));
            format!("{{{}}}", Vec::from_iter(pairs).join(","))
        }
        other => panic!("an example got {other:?}"),
    }
}

/// A page's blocks are one session, in which each command is followed by one line of reply.
fn play(page: &str) {
    let mut simulation = Simulation::new();
    simulation.ask("HELLO 3");
    let blocks = code_blocks(page, "console").concat();
    let mut lines = blocks.lines().filter(|&line| line != "$ redis-cli --json");
    while let Some(line) = lines.next() {
        let command = line.strip_prefix("> ").unwrap_or_else(|| panic!("not a command: {line}"));
        let reply = redis::parse_redis_value(&simulation.send(1, &encode(command))).unwrap();
        assert_eq!(Some(json(&reply).as_str()), lines.next(), "{command}");
    }
}

#[test]
fn the_readme_shows_true_replies() {
    play(README);
}

#[test]
fn the_guide_shows_true_replies() {
    play(GUIDE);
}

#[test]
fn the_java_of_the_guide_is_what_the_jedis_suite_runs() {
    let words = |code: &str| Vec::from_iter(code.split_whitespace()).join(" ");
    for block in code_blocks(GUIDE, "java") {
        let is_run = JEDIS_TESTS.iter().any(|test| words(test).contains(&words(block)));
        assert!(is_run, "no Jedis test has this:\n{block}");
    }
}
