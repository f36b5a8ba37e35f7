//! Lua's stack, over the C API that mlua exports.
//!
//! mlua's own values cost a protected call each, and its errors reach scripts as userdata where
//! they expect strings and tables. Here no method raises a Lua error, so none jumps over a Rust
//! frame: all access is raw, and memory is refused only while Lua code runs.
//!
//! Callers keep the C API's rules. Indexes are valid; borrowed bytes are used only while their
//! string is on the stack; and code that nests, or pushes without end, calls [`Lua::reserve`].

use std::ffi::{CStr, c_int};
use std::{mem, ptr, slice};

use mlua::ffi;

use super::native::Failure;
use super::vm::Host;

pub type Index = c_int;
pub const REGISTRY: Index = ffi::LUA_REGISTRYINDEX;
pub const GLOBALS: Index = ffi::LUA_GLOBALSINDEX;

/// The most slots that one level of any conversion uses.
const SLOTS_PER_LEVEL: c_int = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Value<'a> {
    Nil,
    Boolean(bool),
    Number(f64),
    String(&'a [u8]),
    Table,
    /// `cjson.null`.
    Null,
    /// A function or a coroutine.
    Other,
}

/// One Lua thread of a live [`Vm`](super::vm::Vm).
#[derive(Clone, Copy)]
pub struct Lua(pub *mut ffi::lua_State);

macro_rules! api {
    ($lua:expr, $function:ident $(, $argument:expr)*) => {{
        // SAFETY: the state is live, and callers keep the rules at the top of this file.
        unsafe { ffi::$function($lua.0 $(, $argument)*) }
    }};
}

impl Lua {
    pub fn host(&self) -> &Host {
        let mut host = ptr::null_mut();
        api!(self, lua_getallocf, &mut host);
        // SAFETY: the allocator's argument is the host, which outlives the state.
        unsafe { &*host.cast() }
    }

    /// Makes room for one more level of a conversion, and checks the memory limit.
    pub fn reserve(&self) -> Result<(), Failure> {
        if api!(self, lua_checkstack, SLOTS_PER_LEVEL) == 0 {
            return Err("reached lua stack limit".into());
        }
        self.host().check_memory()
    }

    pub fn top(&self) -> Index {
        api!(self, lua_gettop)
    }

    pub fn set_top(&self, top: Index) {
        api!(self, lua_settop, top);
    }

    pub fn pop(&self) {
        api!(self, lua_pop, 1);
    }

    /// Moves the top value to `at`, over what was there.
    pub fn replace(&self, at: Index) {
        api!(self, lua_replace, at);
    }

    /// Moves the top value to `at`, below what was there.
    pub fn insert(&self, at: Index) {
        api!(self, lua_insert, at);
    }

    pub fn value(&self, at: Index) -> Value<'_> {
        match api!(self, lua_type, at) {
            ffi::LUA_TNONE | ffi::LUA_TNIL => Value::Nil,
            ffi::LUA_TBOOLEAN => Value::Boolean(api!(self, lua_toboolean, at) != 0),
            ffi::LUA_TNUMBER => Value::Number(api!(self, lua_tonumber, at)),
            ffi::LUA_TSTRING => Value::String(self.text(at).unwrap_or_default()),
            ffi::LUA_TTABLE => Value::Table,
            ffi::LUA_TLIGHTUSERDATA => Value::Null,
            _ => Value::Other,
        }
    }

    /// A string, or a number, which becomes a string where it lies.
    pub fn text(&self, at: Index) -> Option<&[u8]> {
        let mut len = 0;
        let start = api!(self, lua_tolstring, at, &mut len);
        // SAFETY: Lua keeps these bytes in place while the string is on the stack.
        (!start.is_null()).then(|| unsafe { slice::from_raw_parts(start.cast(), len) })
    }

    /// A number, or a string that reads as one.
    pub fn number(&self, at: Index) -> Option<f64> {
        (api!(self, lua_isnumber, at) != 0).then(|| api!(self, lua_tonumber, at))
    }

    pub fn is_true(&self, at: Index) -> bool {
        api!(self, lua_toboolean, at) != 0
    }

    pub fn type_name(&self, at: Index) -> &'static str {
        let name = api!(self, luaL_typename, at);
        // SAFETY: the names of types are static C strings.
        unsafe { CStr::from_ptr(name) }.to_str().unwrap_or_default()
    }

    pub fn push_nil(&self) {
        api!(self, lua_pushnil);
    }

    pub fn push_null(&self) {
        api!(self, lua_pushlightuserdata, ptr::null_mut());
    }

    pub fn push_boolean(&self, value: bool) {
        api!(self, lua_pushboolean, value.into());
    }

    pub fn push_number(&self, value: f64) {
        api!(self, lua_pushnumber, value);
    }

    pub fn push_string(&self, bytes: impl AsRef<[u8]>) {
        let bytes = bytes.as_ref();
        api!(self, lua_pushlstring, bytes.as_ptr().cast(), bytes.len());
    }

    pub fn push_copy(&self, of: Index) {
        api!(self, lua_pushvalue, of);
    }

    /// Pushes an empty table with room for `items`, and says where it is.
    pub fn push_table(&self, items: usize) -> Index {
        api!(self, lua_createtable, items.try_into().unwrap_or(0), 0);
        self.top()
    }

    /// Replaces the top value with the table `{[name] = value}`.
    pub fn wrap_in(&self, name: &str) {
        self.push_table(0);
        self.insert(-2);
        self.set_field(self.top() - 1, name);
    }

    /// Replaces the key on top with its value in `table`.
    pub fn get(&self, table: Index) -> Value<'_> {
        api!(self, lua_rawget_, table);
        self.value(-1)
    }

    /// Pushes `table[name]`.
    pub fn field(&self, table: Index, name: &str) -> Value<'_> {
        self.push_string(name);
        self.get(table)
    }

    /// Pushes `table[position]`.
    pub fn item(&self, table: Index, position: usize) -> Value<'_> {
        api!(self, lua_rawgeti_, table, position as c_int);
        self.value(-1)
    }

    /// Pops a value and its key into `table`.
    pub fn set(&self, table: Index) -> Result<(), Failure> {
        match self.value(-2) {
            Value::Nil => return Err(Failure::Plain("table index is nil")),
            Value::Number(key) if key.is_nan() => return Err(Failure::Plain("table index is NaN")),
            _ => api!(self, lua_rawset, table),
        }
        Ok(())
    }

    /// Pops a value into `table[name]`.
    pub fn set_field(&self, table: Index, name: &str) {
        self.push_string(name);
        self.insert(-2);
        api!(self, lua_rawset, table);
    }

    /// Pops a value into `table[position]`.
    pub fn set_item(&self, table: Index, position: usize) {
        api!(self, lua_rawseti_, table, position as c_int);
    }

    /// Pops a table, and makes it the metatable of `table`.
    pub fn set_metatable(&self, table: Index) {
        api!(self, lua_setmetatable, table);
    }

    /// Whether the metatable of `table` has a true field `name`.
    pub fn is_marked(&self, table: Index, name: &CStr) -> bool {
        let top = self.top();
        let marked = api!(self, luaL_getmetafield_, table, name.as_ptr()) != 0 && self.is_true(-1);
        self.set_top(top);
        marked
    }

    /// Visits where each key and its value lie. `visit` must leave the key as it is.
    pub fn for_each(
        &self,
        table: Index,
        mut visit: impl FnMut(Index, Index) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        self.push_nil();
        let key = self.top();
        while api!(self, lua_next, table) != 0 {
            visit(key, key + 1)?;
            self.set_top(key);
        }
        Ok(())
    }

    /// Pops a value into the registry, and says where it is.
    pub fn retain(&self) -> c_int {
        api!(self, luaL_ref, REGISTRY)
    }

    pub fn release(&self, reference: c_int) {
        api!(self, luaL_unref, REGISTRY, reference);
    }

    pub fn collect_garbage(&self) {
        api!(self, lua_gc, ffi::LUA_GCCOLLECT, 0);
    }

    /// Compiles text, never bytecode. Pushes the function and returns true, or pushes the error.
    pub fn load(&self, source: &[u8], name: &CStr) -> bool {
        if source.starts_with(b"\x1b") {
            // Behind a space, bytecode's signature is a syntax error.
            return self.load(b" \x1b", name);
        }
        // The parser doesn't protect the chunk's name from the collector.
        self.push_string(name.to_bytes());
        let (start, len) = (source.as_ptr().cast(), source.len());
        let status =
            self.host().limited(true, || api!(self, luaL_loadbuffer, start, len, name.as_ptr()));
        self.replace(-2);
        status == ffi::LUA_OK
    }

    /// Replaces a function and its arguments with its results and returns true, or with its error.
    pub fn call(&self, arguments: c_int, handler: Option<Index>) -> bool {
        let call = || api!(self, lua_pcall, arguments, ffi::LUA_MULTRET, handler.unwrap_or(0));
        self.host().limited(true, call) == ffi::LUA_OK
    }

    /// Where the function `level` calls up stands, or its caller if it is not written in Lua.
    pub fn location(&self, level: c_int) -> Option<String> {
        // SAFETY: the record holds only integers and raw pointers.
        let mut frame: ffi::lua_Debug = unsafe { mem::zeroed() };
        for level in [level, level + 1] {
            if api!(self, lua_getstack, level, &mut frame) == 0 {
                return None;
            }
            api!(self, lua_getinfo, c"Sl".as_ptr(), &mut frame);
            if frame.currentline >= 0 {
                break;
            }
        }
        // SAFETY: `lua_getinfo` has set it to a C string that the running function keeps alive.
        let source = unsafe { CStr::from_ptr(frame.source) };
        Some(format!("{}:{}", source.to_string_lossy(), frame.currentline))
    }
}
