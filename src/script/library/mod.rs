//! All that a script can reach: the harmless part of Lua's library, and Redis's additions.

mod base;
mod bit;
mod json;
mod msgpack;
mod packed;
mod pattern;
mod redis;

use mlua::ffi;

pub use json::JsonSettings;

use super::lua::{GLOBALS, Index, Lua, REGISTRY};

/// The registry's name for the table behind the read-only globals.
const ENVIRONMENT: &str = "environment";

/// Fills a library's table.
type Installer = fn(Lua, Index);

pub fn install(lua: Lua) {
    let standard = [
        ffi::luaopen_base,
        ffi::luaopen_table,
        ffi::luaopen_string,
        ffi::luaopen_math,
        ffi::luaopen_os,
    ];
    for open in standard {
        // SAFETY: this is how Lua's libraries are opened, and the stack is empty.
        unsafe { ffi::lua_pushcfunction(lua.0, open) };
        assert!(lua.call(0, None), "Lua's library opens");
        lua.set_top(0);
    }
    base::install(lua);
    lua.field(GLOBALS, "string");
    pattern::install(lua, lua.top());
    lua.pop();
    let additions: [(&str, Installer); _] = [
        ("redis", redis::install),
        ("cjson", json::install),
        ("cmsgpack", msgpack::install),
        ("struct", packed::install),
        ("bit", bit::install),
    ];
    for (name, install) in additions {
        install(lua, lua.push_table(0));
        lua.set_field(GLOBALS, name);
    }

    assert!(lua.load(include_bytes!("sandbox.lua"), c"=sandbox"), "the sandbox compiles");
    lua.push_copy(REGISTRY);
    lua.push_native(base::refuse_write);
    lua.push_native(base::refuse_undefined_global);
    assert!(lua.call(3, None), "the sandbox is built");
    lua.set_field(REGISTRY, ENVIRONMENT);
    lua.replace(GLOBALS);
}

pub fn set_arguments(lua: Lua, keys: &[&[u8]], args: &[&[u8]]) {
    lua.field(REGISTRY, ENVIRONMENT);
    for (name, words) in [("KEYS", keys), ("ARGV", args)] {
        let table = lua.push_table(words.len());
        for (at, word) in words.iter().enumerate() {
            lua.push_string(word);
            lua.set_item(table, at + 1);
        }
        lua.set_field(table - 1, name);
    }
    lua.pop();
}

pub fn clear_arguments(lua: Lua) {
    lua.field(REGISTRY, ENVIRONMENT);
    for name in ["KEYS", "ARGV"] {
        lua.push_boolean(false);
        lua.set_field(lua.top() - 1, name);
    }
    lua.pop();
}
