//! Rust functions that Lua calls: their arguments, their errors, and the way in and out.

use std::ffi::{c_int, c_void};
use std::mem;

use mlua::ffi::{self, lua_State};

use super::lua::{Index, Lua, Value};
use super::run::{count_work, has_allocated_much};

/// Lua's own words for a refused allocation.
pub const OUT_OF_MEMORY: &str = "not enough memory";

/// An error on its way to Lua.
pub enum Failure {
    /// Raised as a string, after the caller's file and line.
    Message(String),
    /// Raised as it is.
    Plain(&'static str),
    /// Raised as "bad argument #n to ...".
    Argument(Index, String),
    /// Raised as the table `{err = "ERR ..."}`.
    Redis(&'static str),
    /// The value to raise is on top of the stack.
    Pushed,
}

impl From<&str> for Failure {
    fn from(message: &str) -> Self {
        Self::Message(message.into())
    }
}

/// How many values on top of the stack are a function's results.
pub type Results = Result<c_int, Failure>;
pub type Native = fn(Lua) -> Results;

impl Lua {
    pub fn string_argument(&self, at: Index) -> Result<&[u8], Failure> {
        self.text(at).ok_or_else(|| self.wrong_type(at, "string"))
    }

    pub fn number_argument(&self, at: Index) -> Result<f64, Failure> {
        self.number(at).ok_or_else(|| self.wrong_type(at, "number"))
    }

    pub fn integer_argument(&self, at: Index) -> Result<i64, Failure> {
        self.number_argument(at).map(|number| number as i64)
    }

    pub fn optional_integer(&self, at: Index) -> Result<Option<i64>, Failure> {
        (self.value(at) != Value::Nil).then(|| self.integer_argument(at)).transpose()
    }

    fn wrong_type(&self, at: Index, expected: &str) -> Failure {
        Failure::Argument(at, format!("{expected} expected, got {}", self.type_name(at)))
    }

    pub fn push_native(&self, function: Native) {
        self.push_closure(function, 0);
    }

    /// Pops `captured` values into a function, which finds them at [`upvalue`].
    pub fn push_closure(&self, function: Native, captured: c_int) {
        // SAFETY: `enter` finds its function in its first upvalue.
        unsafe {
            ffi::lua_pushlightuserdata(self.0, function as *mut c_void);
            self.insert(-1 - captured);
            ffi::lua_pushcclosure(self.0, enter, 1 + captured);
        }
    }

    pub fn register(&self, table: Index, functions: &[(&str, Native)]) {
        for &(name, function) in functions {
            self.push_native(function);
            self.set_field(table, name);
        }
    }

    /// Puts `check` before Lua's own `table[name]`, a C function without upvalues.
    /// The two share one frame, so errors still name the function and the script's line.
    pub fn guard(&self, table: Index, name: &str, check: Native) {
        // SAFETY: `enter_guarded` finds the check and the function in its two upvalues.
        unsafe {
            ffi::lua_pushlightuserdata(self.0, check as *mut c_void);
            self.field(table, name);
            ffi::lua_pushcclosure(self.0, enter_guarded, 2);
        }
        self.set_field(table, name);
    }
}

/// Where a closure finds its `n`th captured value, counting from 1.
pub fn upvalue(n: c_int) -> Index {
    ffi::lua_upvalueindex(n + 1)
}

unsafe extern "C-unwind" fn enter(state: *mut lua_State) -> c_int {
    let lua = Lua(state);
    // SAFETY: the upvalue was made from a `Native`.
    let function = unsafe {
        mem::transmute::<*mut c_void, Native>(ffi::lua_touserdata(state, ffi::lua_upvalueindex(1)))
    };
    let call = || {
        let may_go_on = if has_allocated_much(lua) { count_work(lua) } else { Ok(()) };
        may_go_on.and_then(|()| function(lua)).map_err(|failure| push_failure(lua, failure))
    };
    let outcome = lua.host().limited(false, call);
    lua.tidy();
    // SAFETY: raising jumps over this frame, which has nothing left to drop.
    unsafe {
        if lua.host().check_memory().is_err() {
            // Unless a collection makes room, this is refused and raises Lua's own memory error.
            ffi::lua_newuserdata(state, 1);
            lua.pop();
        }
        match outcome {
            Ok(count) => count,
            Err(Some(argument)) => {
                ffi::luaL_argerror(state, argument, ffi::lua_tostring(state, -1))
            }
            Err(None) => ffi::lua_error(state),
        }
    }
}

unsafe extern "C-unwind" fn enter_guarded(state: *mut lua_State) -> c_int {
    // SAFETY: Lua called this with the upvalues that `guard` gave it, and there is nothing to drop.
    unsafe {
        enter(state);
        ffi::lua_tocfunction(state, ffi::lua_upvalueindex(2)).map_or(0, |guarded| guarded(state))
    }
}

/// Pushes the value to raise, and says which argument is to blame, if any.
fn push_failure(lua: Lua, failure: Failure) -> Option<Index> {
    if !matches!(failure, Failure::Pushed) {
        lua.set_top(0);
    }
    match failure {
        Failure::Message(message) => {
            // SAFETY: the stack is empty, and joining two strings runs no Lua code.
            unsafe {
                ffi::luaL_where(lua.0, 1);
                lua.push_string(message);
                ffi::lua_concat(lua.0, 2);
            }
        }
        Failure::Plain(message) => lua.push_string(message),
        Failure::Argument(at, message) => {
            lua.push_string(message);
            return Some(at);
        }
        Failure::Redis(message) => push_error(lua, message),
        Failure::Pushed => {}
    }
    None
}

/// Pushes `{err = "ERR message"}`.
pub fn push_error(lua: Lua, message: &str) {
    lua.push_string(format!("ERR {message}"));
    lua.wrap_in("err");
}
