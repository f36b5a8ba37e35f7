use super::cache::EVAL_CACHE_LEN;
use super::digest::digest_of;
use super::*;
use crate::resp::{Protocol, Reply};

const LIMIT: usize = 32 << 20;

fn start(scripts: &mut Scripts, source: &str) -> Run {
    let script = scripts.load_for_eval(source.as_bytes(), LIMIT).unwrap();
    Run::new(&script, &[], &[], Protocol::Resp2, LIMIT)
}

/// Runs a script against a server that has only ECHO, and an INCR that always fails.
fn eval_in(scripts: &mut Scripts, source: &str, protocol: Protocol) -> String {
    let script = match scripts.load_for_eval(source.as_bytes(), LIMIT) {
        Ok(script) => script,
        Err(error) => return format!("-{error}"),
    };
    let mut run = Run::new(&script, &[b"key"], &[b"arg"], protocol, LIMIT);
    let mut answer = Resume::Continue;
    loop {
        answer = match run.resume(answer) {
            Step::Tick => Resume::Continue,
            Step::Call { mut exchange, .. } => {
                let mut reply = Reply::default();
                match exchange.words()[..] {
                    [b"echo", word, ..] => reply.bulk(word),
                    _ => reply.error(&"ERR value is not an integer or out of range"),
                }
                exchange.reply = reply.take();
                Resume::Reply(exchange)
            }
            Step::Check(mut exchange) => {
                exchange.reply = b"#t\r\n".into();
                Resume::Reply(exchange)
            }
            Step::Done(reply) => return show(&reply, source),
        }
    }
}

fn eval(source: &str) -> String {
    eval_in(&mut Scripts::default(), source, Protocol::Resp2)
}

fn show(reply: &[u8], source: &str) -> String {
    let text = reply.escape_ascii().to_string().replace("\\r\\n", " ");
    let text = text.replace("\\'", "'").replace("\\\"", "\"");
    text.replace(str::from_utf8(&digest_of(source.as_bytes())).unwrap(), "SHA").trim_end().into()
}

#[test]
fn replies_are_those_of_redis() {
    let mut scripts = Scripts::default();
    let all = include_str!("tests/replies.txt").lines();
    let mut lines = all.filter(|line| !line.is_empty() && !line.starts_with("# ")).peekable();
    let mut differences = Vec::new();
    while let Some(source) = lines.next() {
        let resp2 = lines.next().unwrap();
        let resp3 = lines.next_if(|line| line.starts_with("  3> ")).unwrap_or(resp2);
        for (protocol, expected) in [(Protocol::Resp2, &resp2[5..]), (Protocol::Resp3, &resp3[5..])]
        {
            let found = eval_in(&mut scripts, &source.replace("\\N", "\n"), protocol);
            if found != expected {
                differences.push(format!("{source}\n  Redis: {expected}\n  found: {found}"));
                break;
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn every_kind_of_reply_reaches_lua() {
    let cases = [
        ("$-1", "false"),
        ("*-1", "false"),
        ("_", "null"),
        ("#t", "true"),
        ("+OK", r#"{"ok":"OK"}"#),
        (",1.5", r#"{"double":1.5}"#),
        ("(12", r#"{"big_number":"12"}"#),
        ("*2\r\n:-1\r\n*1\r\n$0\r\n", r#"[-1,[""]]"#),
        ("%1\r\n$1\r\na\r\n:1", r#"{"map":{"a":1}}"#),
        ("~1\r\n$1\r\na", r#"{"set":{"a":true}}"#),
        ("=6\r\ntxt:hi", r#"{"verbatim_string":{"format":"txt","string":"hi"}}"#),
    ];
    let mut scripts = Scripts::default();
    for (reply, json) in cases {
        let mut run =
            start(&mut scripts, "redis.setresp(3) return cjson.encode(redis.call('x', 1))");
        let Step::Call { mut exchange, protocol } = run.resume(Resume::Continue) else {
            panic!("a call comes first");
        };
        assert_eq!((&exchange.words()[..], protocol), (&[&b"x"[..], b"1"][..], Protocol::Resp3));
        exchange.reply = format!("{reply}\r\n").into();
        let Step::Done(found) = run.resume(Resume::Reply(exchange)) else {
            panic!("one call only");
        };
        assert_eq!(show(&found, ""), format!("${} {json}", json.len()));
    }
}

#[test]
fn no_script_survives_a_kill() {
    let mut scripts = Scripts::default();
    for body in [
        "spin()",
        "while true do pcall(spin) end",
        "while true do xpcall(spin, spin) end",
        "xpcall(error, spin)",
        "while true do coroutine.resume(coroutine.create(spin)) end",
        "coroutine.wrap(function() while true do pcall(coroutine.wrap(spin)) end end)()",
        "local function f(n) if n > 0 then coroutine.wrap(f)(n - 1) coroutine.wrap(f)(n - 1) end end f(60)",
        "table.sort({1, 2}, spin)",
        "while true do redis.pcall('x') end",
        "pcall(function() redis.call('x') end) return redis.pcall('x')",
        "string.find(('a'):rep(99), ('a*'):rep(99) .. 'b')",
        "while true do pcall(string.gsub, 'a', 'a', spin) end",
        "while true do xpcall(function() redis.call('x') end, spin) end",
    ] {
        let source = format!("local function spin() while true do end end {body}");
        let mut run = start(&mut scripts, &source);
        assert!(!matches!(run.resume(Resume::Continue), Step::Done(_)), "{body}");
        let Step::Done(reply) = run.resume(Resume::Kill) else { panic!("{body} went on") };
        let killed =
            "-ERR Script killed by user with SCRIPT KILL... script: SHA, on @user_script:1.";
        assert_eq!(show(&reply, &source), killed, "{body}");
        assert_eq!(eval_in(&mut scripts, "return 1", Protocol::Resp2), ":1");
    }
}

#[test]
fn a_run_may_be_dropped_or_outlive_the_cache() {
    let mut scripts = Scripts::default();
    drop(start(&mut scripts, "return redis.call('x')"));
    let mut run = start(&mut scripts, "while true do end");
    assert_eq!(run.resume(Resume::Continue), Step::Tick);
    assert!(eval_in(&mut scripts, "return 1", Protocol::Resp2).starts_with("-BUSY"));
    drop(run);
    let mut run = start(&mut scripts, "for i = 1, 150000 do end return 2");
    assert_eq!(run.resume(Resume::Continue), Step::Tick);
    scripts.flush();
    assert_eq!((scripts.len(), scripts.used_memory()), (0, 0));
    assert_eq!(run.resume(Resume::Continue), Step::Done(b":2\r\n".into()));
}

#[test]
fn small_scripts_cannot_demand_much() {
    let setup = "local loop, wide, big = {}, {}, ('x'):rep(1e6) loop[1] = loop \
                 for i = 1, 60 do wide = {wide, wide} end \
                 local long = {} for i = 1, 5000 do long[i] = big end";
    let mut scripts = Scripts::default();
    for (body, error) in [
        ("return loop", "reached lua stack limit"),
        ("return wide", "the reply repeats the same tables"),
        ("return long", "the reply exceeds the memory limit"),
        ("cjson.encode(wide)", "JSON repeats the same tables"),
        ("cjson.encode(long)", "JSON exceeds the memory limit"),
        ("cjson.encode_max_depth(1e9) cjson.encode(loop)", "excessive nesting"),
        ("cjson.decode('[' .. ('[],'):rep(2e6) .. '1]')", "the script exceeds the memory limit"),
        (
            "for i = 1, 9 do loop[i] = loop end cmsgpack.pack(loop)",
            "MessagePack repeats the same tables",
        ),
        ("cmsgpack.unpack(('\\145'):rep(1e5))", "nests deeper"),
        ("cmsgpack.unpack(big)", "reached lua stack limit"),
        ("struct.pack(('s'):rep(5000), unpack(long))", "exceeds the memory limit"),
        ("redis.call(unpack(long))", "the command exceeds the memory limit"),
        ("big:rep(1e6)", "the script exceeds the memory limit"),
        ("for i = 1, 1e9 do long[i] = {} end", "the script exceeds the memory limit"),
        ("big:find(('x?'):rep(3e5))", "pattern too complex"),
        ("big:gsub('x+', ('%0'):rep(1e5))", "the string exceeds the memory limit"),
        ("table.insert(long, -2e9, 1)", "position out of bounds"),
        (
            "local function f() big:find(('x?'):rep(4990)) string.gsub('a', 'a', f) end f()",
            "C stack",
        ),
        ("local function f() coroutine.wrap(f)() end f()", "C stack overflow"),
        ("assert(loadstring(('('):rep(1e5)))", "too many syntax levels"),
    ] {
        let reply = eval_in(&mut scripts, &format!("{setup} {body}"), Protocol::Resp2);
        assert!(reply.starts_with("-ERR") && reply.contains(error), "{body}: {reply:.200}");
        assert!(scripts.used_memory() < LIMIT / 4, "{body}");
    }
}

#[test]
fn bytecode_is_refused() {
    assert!(eval("\x1bLuaQ").contains("unexpected symbol"));
    assert!(eval("return select(2, loadstring('\\27LuaQ'))").contains("unexpected symbol"));
    assert_eq!(eval("return string.dump or ('').dump"), "$-1");
}

#[test]
fn nothing_reaches_the_next_script() {
    let mut scripts = Scripts::default();
    let mut eval = |source| eval_in(&mut scripts, source, Protocol::Resp2);
    let seeded = eval("math.randomseed(1) return math.random(2^50)");
    assert_eq!(eval("math.randomseed(1) return math.random(2^50)"), seeded);
    eval("math.randomseed(1) KEYS[2] = 1 cjson.encode_number_precision(1) collectgarbage('stop')");
    assert_ne!(eval("return math.random(2^50)"), seeded);
    assert_eq!(
        eval("for i = 1, 1e6 do local t = {} end return #KEYS .. cjson.encode(25)"),
        "$3 125"
    );
}

#[test]
fn only_scripts_from_eval_are_evicted() {
    let mut scripts = Scripts::default();
    let source = |n: usize| format!("return {n}").into_bytes();
    for n in 0..EVAL_CACHE_LEN + 2 {
        scripts.load_for_eval(&source(n), LIMIT).unwrap();
        scripts.load(&source(0), LIMIT).unwrap();
        scripts.find(&digest_of(&source(1)));
    }
    let cached = |n| scripts.find(&digest_of(&source(n)).to_ascii_uppercase()).is_some();
    assert_eq!([0, 1, 2, 3].map(cached), [true, true, false, true]);
    assert_eq!(scripts.len(), EVAL_CACHE_LEN + 1);
}

#[test]
fn a_shebang_gives_flags() {
    let flags = |source: &[u8]| Scripts::default().load_for_eval(source, LIMIT).unwrap().flags;
    assert_eq!(flags(b"return 1"), None);
    assert_eq!(flags(b"#!lua\r\n"), Some(ScriptFlags::empty()));
    let both = ScriptFlags::NO_WRITES | ScriptFlags::ALLOW_STALE;
    assert_eq!(flags(b"#!lua flags=no-writes,allow-stale\n"), Some(both));
}

#[test]
fn garbage_does_not_count_against_the_memory_limit() {
    let source = "local kept = ('k'):rep(9e6) for i = 1, 200 do local _ = ('x'):rep(1e6 + i) end return #kept";
    assert_eq!(eval(source), ":9000000");
}

#[test]
fn a_script_that_allocates_much_pauses_after_few_instructions() {
    let mut run = start(&mut Scripts::default(), "for i = 1, 20 do ('x'):rep(1e6 + i) end");
    assert_eq!(run.resume(Resume::Continue), Step::Tick);
}

#[test]
fn numbers_are_read_and_written_as_in_c() {
    let written = "return table.concat({0, -7, 1e14 - 1, 1e14, -1 / (1 / 0), 2^63, 0.5}, ' ')";
    assert!(eval(written).ends_with(" 0 -7 99999999999999 1e+14 -0 9.2233720368548e+18 0.5"));
    let read = "return table.concat({'007' + 0, '0x10' + 0, ' 5 ' + 0, '1e2' + 0, '-3' + 0}, ' ')";
    assert!(eval(read).ends_with(" 7 16 5 100 -3"));
    assert_eq!(eval("return tonumber('12a') == nil"), ":1");
}
