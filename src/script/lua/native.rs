//! Rust functions that Lua calls, and the way in and out of them.
//!
//! Lua's errors jump over the `extern` functions here, so those hold nothing that needs dropping.

use std::ffi::{c_int, c_void};
use std::marker::PhantomData;
use std::panic::{self, AssertUnwindSafe};
use std::{mem, process};

use mlua_sys::{self as ffi, lua_State};

use super::failure::{Failure, Fallible};
use super::frame::Frame;
use super::thread::Thread;
use super::value::{Slot, Table, Value};

/// Of one Lua function.
const MAX_REGISTERS: c_int = 250;

/// How many of the last values pushed are a function's results.
pub type Results = Fallible<usize>;
pub type Native<S> = fn(&mut Frame<'_, S>) -> Results;

/// The embedder's state, which gets its say while Lua code runs.
pub trait Pacer: Sized + 'static {
    /// What a suspended call hands out, and what it is resumed with.
    type Question;
    type Answer;

    /// Called as [`set_pace`] says. A failure ends the Lua code with a memory error.
    fn after_instructions(thread: Thread<'_, Self>) -> Fallible;

    /// A failure is raised in place of the call.
    fn before_native(thread: Thread<'_, Self>) -> Fallible;
}

/// How many instructions this thread, and coroutines that it makes, run between two calls of
/// [`Pacer::after_instructions`].
pub fn set_pace<S: Pacer>(thread: Thread<'_, S>, instructions: u16) {
    let count = instructions.into();
    // SAFETY: the hook is for this kind of host.
    unsafe { ffi::lua_sethook(thread.state, Some(hook::<S>), ffi::LUA_MASKCOUNT, count) };
}

pub fn push_native<'f, S: Pacer>(frame: &mut Frame<'f, S>, function: Native<S>) -> Fallible {
    // SAFETY: `enter` needs only its function.
    unsafe { push_entry(frame, enter::<S>, function, []).map(drop) }
}

/// Pushes a function that finds `captured` through [`captured`].
pub fn push_closure<'f, S: Pacer, const N: usize>(
    frame: &mut Frame<'f, S>,
    function: Native<S>,
    captured: [Value<'f>; N],
) -> Fallible<Value<'f>> {
    // SAFETY: `enter` needs only its function.
    unsafe { push_entry(frame, enter::<S>, function, captured) }
}

/// Pushes a function like Lua's `pcall`. After an error, it returns what `caught` makes of it.
pub fn push_catcher<'f, S: Pacer>(frame: &mut Frame<'f, S>, caught: Native<S>) -> Fallible {
    // SAFETY: `enter_catching` needs only its function.
    unsafe { push_entry(frame, enter_catching::<S>, caught, []).map(drop) }
}

pub fn register<'f, S: Pacer>(
    frame: &mut Frame<'f, S>,
    table: Table<'f>,
    functions: &[(&str, Native<S>)],
) -> Fallible {
    functions.iter().try_for_each(|&(name, function)| {
        table.build_field(frame, name, |frame| push_native(frame, function))
    })
}

/// Puts `check` before Lua's own `table[name]`. Its results replace the first arguments.
/// The two share one frame, so errors still name the function and the script's line.
pub fn guard<'f, S: Pacer>(
    frame: &mut Frame<'f, S>,
    table: Table<'f>,
    name: &'static str,
    check: Native<S>,
) -> Fallible {
    let guarded = table.field(frame, name)?;
    frame.reserve(1)?;
    let state = frame.state();
    // SAFETY: there is room for an upvalue, the height is put back, and `enter_guarded` gets
    // a C function without upvalues.
    unsafe {
        let is_plain = matches!(guarded, Value::Function(Slot(at, _))
            if ffi::lua_iscfunction(state, at) != 0
                && ffi::lua_getupvalue(state, at, 1).is_null());
        ffi::lua_settop(state, frame.top);
        if !is_plain {
            return Err(Failure::Message(format!("'{name}' is not a plain C function")));
        }
        let guard = push_entry(frame, enter_guarded::<S>, check, [guarded])?;
        table.set_field(frame, name, guard)
    }
}

/// Pushes one of the values that the running function captured, counting from 0.
pub fn captured<'f, S: Pacer>(frame: &mut Frame<'f, S>, index: u8) -> Fallible<Value<'f>> {
    let Some(upvalue) = upvalue(frame, index) else { return Ok(Value::Nil) };
    // SAFETY: the slot is claimed, and keeps the copy even if the upvalue changes.
    unsafe {
        ffi::lua_pushvalue(frame.claim()?, upvalue);
        Ok(frame.value(frame.top))
    }
}

/// Changes a captured value for the calls to come.
pub fn recapture<'f, S: Pacer>(frame: &mut Frame<'f, S>, index: u8, number: f64) -> Fallible {
    let upvalue = upvalue(frame, index).ok_or("no such captured value")?;
    frame.push_number(number)?;
    // SAFETY: the upvalue exists, and only copies of it are handed out.
    unsafe { ffi::lua_replace(frame.state(), upvalue) };
    frame.top -= 1;
    Ok(())
}

fn upvalue<'f, S: Pacer>(frame: &Frame<'f, S>, index: u8) -> Option<c_int> {
    let upvalue = frame.arguments.map(|_| ffi::lua_upvalueindex(c_int::from(index) + 2))?;
    // SAFETY: a C closure may ask for any upvalue.
    (unsafe { ffi::lua_type(frame.state(), upvalue) } != ffi::LUA_TNONE).then_some(upvalue)
}

/// # Safety
/// `entry` takes `function` as its first upvalue, and `captured` as the others.
unsafe fn push_entry<'f, S: Pacer, const N: usize>(
    frame: &mut Frame<'f, S>,
    entry: ffi::lua_CFunction,
    function: Native<S>,
    captured: [Value<'f>; N],
) -> Fallible<Value<'f>> {
    const { assert!(N < u8::MAX as usize, "Lua counts upvalues in a byte") };
    frame.reserve(1 + N)?;
    // SAFETY: the slot is claimed, and the closure replaces just what is pushed here.
    unsafe {
        ffi::lua_pushlightuserdata(frame.claim()?, function as *mut c_void);
        captured.into_iter().try_for_each(|value| frame.push(value))?;
        ffi::lua_pushcclosure(frame.state(), entry, 1 + N as c_int);
    }
    frame.top -= N as c_int;
    Ok(Value::Function(Slot(frame.top, PhantomData)))
}

/// How a native function ends. What it returns or raises is on top of the stack.
#[derive(Clone, Copy)]
enum Exit {
    Return(c_int),
    Raise,
    BlameArgument(c_int),
    OutOfMemory,
}

/// Runs Rust code that Lua has called. A panic would leave Lua's own frames halfway, so it aborts.
#[inline(always)]
fn in_rust<S, T: Copy>(thread: Thread<'_, S>, work: impl FnOnce() -> T) -> T {
    thread.memory().refusing.set(false);
    let result = panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| process::abort());
    thread.memory().refusing.set(true);
    result
}

/// # Safety
/// Lua has called a closure from `push_entry`, with `LUA_MINSTACK` slots free.
unsafe extern "C-unwind" fn enter<S: Pacer>(state: *mut lua_State) -> c_int {
    // SAFETY: the first upvalue was made from a `Native<S>`, and no safe code can change it.
    // The function can't keep anything of its frame.
    unsafe {
        let function = ffi::lua_touserdata(state, ffi::lua_upvalueindex(1));
        let function = mem::transmute::<*mut c_void, Native<S>>(function);
        let (thread, top) = (Thread::<S>::new(state), ffi::lua_gettop(state));
        let exit = in_rust(thread, || {
            let mut frame = Frame::new(thread, top, ffi::LUA_MINSTACK, Some(top));
            let exit = match S::before_native(thread).and_then(|()| function(&mut frame)) {
                Ok(count) => Exit::Return(count.min(frame.top as usize) as c_int),
                Err(Failure::Pushed) if frame.top > 0 => Exit::Raise,
                Err(failure) => push_failure(thread, failure),
            };
            thread.tidy();
            if thread.memory().check().is_ok() { exit } else { Exit::OutOfMemory }
        });
        match exit {
            Exit::Return(count) => count,
            Exit::Raise => ffi::lua_error(state),
            Exit::BlameArgument(at) => ffi::luaL_argerror(state, at, ffi::lua_tostring(state, -1)),
            Exit::OutOfMemory => raise_out_of_memory(state),
        }
    }
}

/// # Safety
/// As for [`enter`], and the second upvalue is no C function that has upvalues.
unsafe extern "C-unwind" fn enter_guarded<S: Pacer>(state: *mut lua_State) -> c_int {
    // SAFETY: only values above the arguments replace them, and the stack is as high as at first.
    unsafe {
        let arguments = ffi::lua_gettop(state);
        let results = enter::<S>(state);
        if results > 0 {
            let pushed = ffi::lua_gettop(state) - arguments;
            for at in (1..=results.min(pushed).min(arguments)).rev() {
                ffi::lua_replace(state, at);
            }
        }
        ffi::lua_settop(state, arguments);
        ffi::lua_tocfunction(state, ffi::lua_upvalueindex(2)).map_or(0, |guarded| guarded(state))
    }
}

/// # Safety
/// As for [`enter`].
unsafe extern "C-unwind" fn enter_catching<S: Pacer>(state: *mut lua_State) -> c_int {
    // SAFETY: there is a function to call. After an error the stack is no higher than at first.
    unsafe {
        ffi::luaL_checkany(state, 1);
        ffi::lua_pushboolean(state, 1);
        ffi::lua_insert(state, 1);
        if ffi::lua_pcall(state, ffi::lua_gettop(state) - 2, ffi::LUA_MULTRET, 0) == ffi::LUA_OK {
            return ffi::lua_gettop(state);
        }
        ffi::lua_remove(state, 1);
        enter::<S>(state)
    }
}

unsafe extern "C-unwind" fn hook<S: Pacer>(state: *mut lua_State, _: *mut ffi::lua_Debug) {
    // SAFETY: `set_pace` was called on a thread with this kind of host.
    let thread = unsafe { Thread::<S>::new(state) };
    let may_go_on = in_rust(thread, || {
        if thread.memory().needs_collection() {
            // In a hook, Lua forgets the function's registers above the stack's top, and a
            // collection would shrink the stack under them. Reserving covers them again.
            // SAFETY: any size may be asked for. It fails only if the top is far above them all.
            unsafe { ffi::lua_checkstack(state, MAX_REGISTERS) };
            thread.tidy();
        }
        S::after_instructions(thread).is_ok()
    });
    if !may_go_on {
        // Any other error would run the script's `xpcall` handler inside this hook, where no hook
        // could stop it.
        // SAFETY: there is nothing to drop.
        unsafe { raise_out_of_memory(state) };
    }
}

/// # Safety
/// No Rust frame up to the last protected call has anything to drop.
unsafe fn raise_out_of_memory(state: *mut lua_State) -> ! {
    // SAFETY: the allocator refuses this size, so nothing is pushed.
    unsafe { ffi::lua_newuserdata(state, isize::MAX as usize) };
    process::abort()
}

/// Leaves the value to raise alone on the stack.
///
/// # Safety
/// A native function has returned, and its frame is no longer used.
#[cold]
unsafe fn push_failure<S>(thread: Thread<'_, S>, failure: Failure) -> Exit {
    let state = thread.state;
    // SAFETY: a C function has this many slots. Joining two strings runs no Lua code.
    let pushed = unsafe {
        ffi::lua_settop(state, 0);
        let mut frame = Frame::new(thread, 0, ffi::LUA_MINSTACK, None);
        match &failure {
            Failure::Message(message) => frame.push_string(message).map(|()| {
                ffi::luaL_where(state, 1);
                ffi::lua_insert(state, 1);
                ffi::lua_concat(state, 2);
            }),
            Failure::Plain(text) => frame.push_string(text),
            Failure::Argument(_, message) => frame.push_string(message),
            Failure::Table(text) => {
                frame.push_wrapped("err", |frame| frame.push_string(text)).map(drop)
            }
            Failure::Pushed => frame.push(Value::Nil),
        }
    };
    match (pushed, failure) {
        (Err(_), _) => Exit::OutOfMemory,
        (_, Failure::Argument(position, _)) => Exit::BlameArgument(position as c_int),
        _ => Exit::Raise,
    }
}
