//! The `redis` table.

use crate::resp::Protocol;
use crate::resp::REDIS_VERSION;
use crate::resp::number::DoubleText;
use crate::script::budget::Budget;
use crate::script::lua::{Index, Lua, Value};
use crate::script::native::{Failure, Results, push_error};
use crate::script::run::{Resume, Step, pause};
use crate::script::to_resp::{trim_line_breaks, until_nul};
use crate::script::{digest_of, from_resp};

const REPL_ALL: u32 = 3;
const WRONG_ARGUMENTS: &str = "wrong number or type of arguments";

pub fn install(lua: Lua, table: Index) {
    lua.register(
        table,
        &[
            ("call", call),
            ("pcall", pcall),
            ("error_reply", error_reply),
            ("status_reply", status_reply),
            ("sha1hex", sha1hex),
            ("log", log),
            ("setresp", setresp),
            ("set_repl", set_repl),
            // The only user may run every command.
            ("acl_check_cmd", |lua| command_words(lua).and_then(|_| answer(lua, true))),
            ("replicate_commands", |lua| answer(lua, true)),
            // These two act only under Redis's debugger.
            ("breakpoint", |lua| answer(lua, false)),
            ("debug", |_| Ok(0)),
        ],
    );
    let constants = [
        ("LOG_DEBUG", 0),
        ("LOG_VERBOSE", 1),
        ("LOG_NOTICE", 2),
        ("LOG_WARNING", 3),
        ("REPL_NONE", 0),
        ("REPL_AOF", 1),
        ("REPL_SLAVE", 2),
        ("REPL_REPLICA", 2),
        ("REPL_ALL", REPL_ALL),
        (
            "REDIS_VERSION_NUM",
            REDIS_VERSION
                .split('.')
                .flat_map(str::parse::<u32>)
                .fold(0, |sum, part| sum << 8 | part),
        ),
    ];
    for (name, value) in constants {
        lua.push_number(value.into());
        lua.set_field(table, name);
    }
    lua.push_string(REDIS_VERSION);
    lua.set_field(table, "REDIS_VERSION");
}

fn answer(lua: Lua, value: bool) -> Results {
    lua.push_boolean(value);
    Ok(1)
}

fn call(lua: Lua) -> Results {
    let words = command_words(lua)?;
    let protocol = lua.host().session.borrow().protocol;
    lua.set_top(0);
    let Resume::Reply(reply) = pause(lua, Step::Call { words, protocol })? else {
        return Err(Failure::Redis("The command gave no reply"));
    };
    from_resp::push(lua, &mut &reply[..])?;
    if reply.starts_with(b"-") { Err(Failure::Pushed) } else { Ok(1) }
}

fn pcall(lua: Lua) -> Results {
    match call(lua) {
        Err(Failure::Redis(message)) => return_error(lua, message),
        Err(Failure::Pushed) => Ok(1),
        results => results,
    }
}

fn return_error(lua: Lua, message: &str) -> Results {
    push_error(lua, message);
    Ok(1)
}

fn command_words(lua: Lua) -> Result<Vec<Vec<u8>>, Failure> {
    if lua.top() == 0 {
        return Err(Failure::Redis("Please specify at least one argument for this redis lib call"));
    }
    let budget = Budget::new(lua, "the command");
    let (mut words, mut len) = (Vec::with_capacity(lua.top() as usize), 0);
    for at in 1..=lua.top() {
        let word = match lua.value(at) {
            Value::String(bytes) => bytes.to_vec(),
            // Adding zero drops the sign of a negative zero.
            Value::Number(number) => DoubleText::new(number + 0.0).as_bytes().to_vec(),
            _ => {
                let message = "Lua redis lib command arguments must be strings or integers";
                return Err(Failure::Redis(message));
            }
        };
        len += word.len();
        budget.fit(len)?;
        words.push(word);
    }
    Ok(words)
}

/// The first word is the error's code. A text of one word gets `ERR`.
fn error_reply(lua: Lua) -> Results {
    let (1, Value::String(text)) = (lua.top(), lua.value(1)) else {
        return return_error(lua, WRONG_ARGUMENTS);
    };
    let text = until_nul(text.strip_prefix(b"-").unwrap_or(text));
    let (code, message) = match memchr::memchr(b' ', text) {
        Some(space) => text.split_at(space + 1),
        None => (&b"ERR "[..], text),
    };
    lua.push_string([code, trim_line_breaks(message)].concat());
    lua.wrap_in("err");
    Ok(1)
}

fn status_reply(lua: Lua) -> Results {
    let (1, Value::String(_)) = (lua.top(), lua.value(1)) else {
        return return_error(lua, WRONG_ARGUMENTS);
    };
    lua.wrap_in("ok");
    Ok(1)
}

fn sha1hex(lua: Lua) -> Results {
    if lua.top() != 1 {
        return Err(Failure::Redis("wrong number of arguments"));
    }
    lua.push_string(digest_of(lua.text(1).unwrap_or_default()));
    Ok(1)
}

fn log(lua: Lua) -> Results {
    /// Redis cuts a line of its log here too.
    const MAX_LINE: usize = 1024;
    if lua.top() < 2 {
        return Err(Failure::Redis("redis.log() requires two arguments or more."));
    }
    let level =
        lua.number(1).ok_or(Failure::Redis("First argument must be a number (log level)."))?;
    let words = (2..=lua.top()).filter_map(|at| lua.text(at));
    let line: Vec<u8> =
        words.flat_map(|word| b" ".iter().chain(word)).skip(1).take(MAX_LINE).copied().collect();
    let line = String::from_utf8_lossy(&line).replace(char::is_control, " ");
    match level as i64 {
        0 => tracing::trace!("{line}"),
        1 => tracing::debug!("{line}"),
        2 => tracing::info!("{line}"),
        3 => tracing::warn!("{line}"),
        _ => return Err(Failure::Redis("Invalid log level.")),
    }
    Ok(0)
}

fn setresp(lua: Lua) -> Results {
    if lua.top() != 1 {
        return Err(Failure::Redis("redis.setresp() requires one argument."));
    }
    lua.host().session.borrow_mut().protocol = match lua.number(1).map(|number| number as i64) {
        Some(2) => Protocol::Resp2,
        Some(3) => Protocol::Resp3,
        _ => return Err(Failure::Redis("RESP version must be 2 or 3.")),
    };
    Ok(0)
}

fn set_repl(lua: Lua) -> Results {
    if lua.top() != 1 {
        return Err(Failure::Redis("redis.set_repl() requires one argument."));
    }
    if lua.number(1) != Some(REPL_ALL.into()) {
        return Err(Failure::Redis("redis.set_repl() accepts only REPL_ALL: every write is kept."));
    }
    Ok(0)
}
