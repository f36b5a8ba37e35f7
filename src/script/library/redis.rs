//! The `redis` table.

use crate::resp::number::DoubleText;
use crate::resp::{Protocol, REDIS_VERSION};
use crate::script::budget::Budget;
use crate::script::digest::digest_of;
use crate::script::exchange::Exchange;
use crate::script::from_resp;
use crate::script::lua::{Failure, Fallible, Results, Table, Value, native};
use crate::script::session::{Lua, Resume, Step, pause};
use crate::script::text::{trim_line_breaks, until_nul};

const REPL_ALL: u32 = 3;
const WRONG_ARGUMENTS: &str = "ERR wrong number or type of arguments";

pub fn install<'f>(lua: &mut Lua<'f>, table: Table<'f>) -> Fallible {
    native::register(
        lua,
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
            ("acl_check_cmd", |lua| ask(lua, Step::Check(read_command(lua)?))),
            ("replicate_commands", |lua| answer(lua, true)),
            // These two act only under Redis's debugger.
            ("breakpoint", |lua| answer(lua, false)),
            ("debug", |_| Ok(0)),
        ],
    )?;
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
        table.set_field(lua, name, Value::Number(value.into()))?;
    }
    table.set_field(lua, "REDIS_VERSION", Value::String(REDIS_VERSION.as_bytes()))
}

fn answer(lua: &mut Lua, value: bool) -> Results {
    lua.push(Value::Boolean(value))?;
    Ok(1)
}

fn call(lua: &mut Lua) -> Results {
    let exchange = read_command(lua)?;
    let protocol = lua.session().protocol.get();
    ask(lua, Step::Call { exchange, protocol })
}

fn ask(lua: &mut Lua, question: Step) -> Results {
    let Resume::Reply(exchange) = pause(lua.thread(), question)? else {
        return Err(Failure::Table("ERR The command gave no reply"));
    };
    from_resp::push(lua, &mut &exchange.reply[..])?;
    let has_failed = exchange.reply.starts_with(b"-");
    lua.session().spare_exchange.set(exchange.recycle());
    if has_failed { Err(Failure::Pushed) } else { Ok(1) }
}

fn pcall(lua: &mut Lua) -> Results {
    match call(lua) {
        Err(Failure::Table(message)) => return_error(lua, message),
        Err(Failure::Pushed) => Ok(1),
        results => results,
    }
}

fn return_error(lua: &mut Lua, message: &str) -> Results {
    lua.push_wrapped("err", |lua| lua.push_string(message))?;
    Ok(1)
}

fn read_command(lua: &Lua) -> Fallible<Box<Exchange>> {
    if lua.arguments().len() == 0 {
        return Err(Failure::Table(
            "ERR Please specify at least one argument for this redis lib call",
        ));
    }
    let budget = Budget::new(lua.memory(), "the command");
    let mut exchange = lua.session().spare_exchange.take().unwrap_or_default();
    for at in 1..=lua.arguments().len() {
        match lua.arguments().get(at) {
            Value::String(bytes) => exchange.add_word(bytes),
            // Adding zero drops the sign of a negative zero.
            Value::Number(number) => exchange.add_word(DoubleText::new(number + 0.0).as_bytes()),
            _ => {
                let message = "ERR Lua redis lib command arguments must be strings or integers";
                return Err(Failure::Table(message));
            }
        }
        budget.fit(exchange.text_len())?;
    }
    Ok(exchange)
}

/// The first word is the error's code. A text of one word gets `ERR`.
fn error_reply(lua: &mut Lua) -> Results {
    let (1, Value::String(text)) = (lua.arguments().len(), lua.arguments().get(1)) else {
        return return_error(lua, WRONG_ARGUMENTS);
    };
    let text = until_nul(text.strip_prefix(b"-").unwrap_or(text));
    let (code, message) = match memchr::memchr(b' ', text) {
        Some(space) => text.split_at(space + 1),
        None => (&b"ERR "[..], text),
    };
    lua.push_wrapped("err", |lua| lua.push_string([code, trim_line_breaks(message)].concat()))?;
    Ok(1)
}

fn status_reply(lua: &mut Lua) -> Results {
    let (1, Value::String(text)) = (lua.arguments().len(), lua.arguments().get(1)) else {
        return return_error(lua, WRONG_ARGUMENTS);
    };
    lua.push_wrapped("ok", |lua| lua.push_string(text))?;
    Ok(1)
}

fn sha1hex(lua: &mut Lua) -> Results {
    if lua.arguments().len() != 1 {
        return Err(Failure::Table("ERR wrong number of arguments"));
    }
    lua.push_string(digest_of(lua.arguments().as_text(1).unwrap_or_default()))?;
    Ok(1)
}

fn log(lua: &mut Lua) -> Results {
    /// Redis cuts a line of its log here too.
    const MAX_LINE: usize = 1024;
    if lua.arguments().len() < 2 {
        return Err(Failure::Table("ERR redis.log() requires two arguments or more."));
    }
    let level = lua
        .arguments()
        .as_number(1)
        .ok_or(Failure::Table("ERR First argument must be a number (log level)."))?;
    let words = (2..=lua.arguments().len()).filter_map(|at| lua.arguments().as_text(at));
    let line: Vec<u8> =
        words.flat_map(|word| b" ".iter().chain(word)).skip(1).take(MAX_LINE).copied().collect();
    let line = String::from_utf8_lossy(&line).replace(char::is_control, " ");
    match level as i64 {
        0 => tracing::trace!("{line}"),
        1 => tracing::debug!("{line}"),
        2 => tracing::info!("{line}"),
        3 => tracing::warn!("{line}"),
        _ => return Err(Failure::Table("ERR Invalid log level.")),
    }
    Ok(0)
}

fn setresp(lua: &mut Lua) -> Results {
    if lua.arguments().len() != 1 {
        return Err(Failure::Table("ERR redis.setresp() requires one argument."));
    }
    let protocol = match lua.arguments().as_number(1).map(|number| number as i64) {
        Some(2) => Protocol::Resp2,
        Some(3) => Protocol::Resp3,
        _ => return Err(Failure::Table("ERR RESP version must be 2 or 3.")),
    };
    lua.session().protocol.set(protocol);
    Ok(0)
}

fn set_repl(lua: &mut Lua) -> Results {
    if lua.arguments().len() != 1 {
        return Err(Failure::Table("ERR redis.set_repl() requires one argument."));
    }
    if lua.arguments().as_number(1) != Some(REPL_ALL.into()) {
        let message = "ERR redis.set_repl() accepts only REPL_ALL: every write is kept.";
        return Err(Failure::Table(message));
    }
    Ok(0)
}
