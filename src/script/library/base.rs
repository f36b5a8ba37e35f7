//! Changes to Lua's own library, so that a script can't harm the server or the next script.

use std::ffi::CString;

use mlua::ffi;

use crate::script::lua::{GLOBALS, Lua, REGISTRY, Value};
use crate::script::native::{Failure, Native, Results};
use crate::script::run::count_work;
use crate::script::to_resp::until_nul;

const READ_ONLY: &str = "Attempt to modify a readonly table";
/// `table.insert` visits every position from the end down to the one it is given.
const LEAST_POSITION: i32 = -1000;

pub fn install(lua: Lua) {
    let guards: [(&str, &[&str], Native); _] = [
        ("_G", &["rawset", "setmetatable"], check_writable),
        ("_G", &["rawget", "next"], look_through_view),
        ("_G", &["unpack"], check_unpack),
        ("_G", &["collectgarbage"], keep_collector_settings),
        ("table", &["insert"], check_insert),
        ("string", &["rep"], shorten_empty_repeat),
        // A new coroutine's count of instructions starts afresh, and may never come to a lot.
        ("coroutine", &["create", "wrap"], |lua| count_work(lua).map(|()| 0)),
    ];
    for (library, names, check) in guards {
        lua.field(GLOBALS, library);
        names.iter().for_each(|name| lua.guard(lua.top(), name, check));
        lua.pop();
    }
    lua.register(GLOBALS, &[("pcall", pcall), ("loadstring", loadstring)]);
    lua.field(GLOBALS, "math");
    lua.register(lua.top(), &[("random", random), ("randomseed", randomseed)]);

    lua.field(GLOBALS, "pairs");
    lua.field(GLOBALS, "next");
    // SAFETY: `pairs` is a C function whose one upvalue is the `next` that it returns.
    unsafe { ffi::lua_setupvalue(lua.0, -2, 1) };
    lua.set_top(0);
}

pub fn refuse_write(_: Lua) -> Results {
    Err(READ_ONLY.into())
}

pub fn refuse_undefined_global(lua: Lua) -> Results {
    let name = String::from_utf8_lossy(lua.string_argument(2)?);
    Err(Failure::Message(format!(
        "Script attempted to access nonexistent global variable '{name}'"
    )))
}

/// If the first argument is a read-only view, pushes the table behind it.
fn push_viewed(lua: Lua) -> bool {
    if lua.value(1) != Value::Table {
        return false;
    }
    lua.push_copy(1);
    let is_view = lua.get(REGISTRY) == Value::Table;
    if !is_view {
        lua.pop();
    }
    is_view
}

fn check_writable(lua: Lua) -> Results {
    if push_viewed(lua) { Err(Failure::Plain(READ_ONLY)) } else { Ok(0) }
}

fn look_through_view(lua: Lua) -> Results {
    if push_viewed(lua) {
        lua.replace(1);
    }
    Ok(0)
}

/// An argument as Lua's C code reads it: with only its low 32 bits.
fn c_integer(lua: Lua, at: i32) -> Option<i32> {
    // SAFETY: any position among a function's first arguments may be read.
    lua.number(at).map(|_| unsafe { ffi::lua_tointeger_(lua.0, at) } as i32)
}

fn check_insert(lua: Lua) -> Results {
    if lua.top() == 3 && c_integer(lua, 2).is_some_and(|position| position < LEAST_POSITION) {
        return Err(Failure::Argument(2, "position out of bounds".into()));
    }
    check_writable(lua)
}

/// Lua 5.1 lets the length of the range overflow.
fn check_unpack(lua: Lua) -> Results {
    let first = i64::from(c_integer(lua, 2).unwrap_or(1));
    let last = i64::from(c_integer(lua, 3).unwrap_or(0));
    if last - first > 1 << 20 { Err("too many results to unpack".into()) } else { Ok(0) }
}

/// The collector is shared with later scripts, so stopping or tuning it does nothing.
fn keep_collector_settings(lua: Lua) -> Results {
    if let Some(b"stop" | b"setpause" | b"setstepmul") = lua.text(1).map(until_nul) {
        lua.push_string("restart");
        lua.replace(1);
    }
    Ok(0)
}

/// Repeating nothing takes time but no memory, so no limit would end it.
fn shorten_empty_repeat(lua: Lua) -> Results {
    if lua.value(1) == Value::String(b"") && lua.number(2).is_some() {
        lua.push_number(0.0);
        lua.replace(2);
    }
    Ok(0)
}

/// As in Redis, an error table is caught as its text.
fn pcall(lua: Lua) -> Results {
    if lua.top() == 0 {
        return Err(Failure::Argument(1, "value expected".into()));
    }
    lua.push_boolean(true);
    lua.insert(1);
    if lua.call(lua.top() - 2, None) {
        return Ok(lua.top());
    }
    lua.push_boolean(false);
    lua.replace(1);
    if lua.value(2) == Value::Table && matches!(lua.field(2, "err"), Value::String(_)) {
        lua.replace(2);
    }
    lua.set_top(2);
    Ok(2)
}

fn loadstring(lua: Lua) -> Results {
    let source = lua.string_argument(1)?;
    let name = CString::new(until_nul(lua.text(2).unwrap_or(source))).unwrap_or_default();
    if lua.load(source, &name) {
        return Ok(1);
    }
    lua.push_nil();
    lua.insert(-2);
    Ok(2)
}

/// Unlike C's generator, this one belongs to the run, so a seed doesn't reach the next script.
fn random(lua: Lua) -> Results {
    let range = match lua.top() {
        0 => None,
        1 => Some(1..=lua.integer_argument(1)?),
        2 => Some(lua.integer_argument(1)?..=lua.integer_argument(2)?),
        _ => return Err("wrong number of arguments".into()),
    };
    let mut session = lua.host().session.borrow_mut();
    let generator = session.random.get_or_insert_with(fastrand::Rng::new);
    lua.push_number(match range {
        None => generator.f64(),
        Some(range) if !range.is_empty() => generator.i64(range) as f64,
        Some(_) => return Err(Failure::Argument(lua.top(), "interval is empty".into())),
    });
    Ok(1)
}

fn randomseed(lua: Lua) -> Results {
    let seed = lua.integer_argument(1)? as u64;
    lua.host().session.borrow_mut().random = Some(fastrand::Rng::with_seed(seed));
    Ok(0)
}
