//! One run of a script. It has a machine stack of its own, so it can pause anywhere.

use std::borrow::Cow;
use std::mem;
use std::ptr::NonNull;
use std::rc::Rc;

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};
use mlua::ffi;

use super::library::{self, JsonSettings};
use super::lua::{Lua, REGISTRY, Value};
use super::native::{Failure, OUT_OF_MEMORY, Results};
use super::{Code, Script, to_resp};
use crate::resp::{Protocol, Reply};

/// Room for Lua's 200 nested C calls with the deepest pattern or conversion on top.
/// Only the pages that are touched cost memory.
const STACK_BYTES: usize = 8 << 20;
/// Each Lua coroutine counts instructions for itself, so they count in small lots toward one total.
const INSTRUCTIONS_PER_LOT: i32 = 1000;
const LOTS_PER_TICK: u32 = 100;
/// One instruction can fill a huge string, so allocating is work too.
const BYTES_PER_TICK: usize = 8 << 20;

const KILLED: &str = "Script killed by user with SCRIPT KILL...";

#[derive(Debug, PartialEq, Eq)]
pub enum Step {
    /// The script waits for this command's reply, in `protocol`.
    Call { words: Vec<Vec<u8>>, protocol: Protocol },
    /// The script has run about 100,000 more instructions.
    Tick,
    /// The whole reply for the client, which may be an error.
    Done(Vec<u8>),
}

pub enum Resume {
    /// Starts a run, and answers a tick.
    Continue,
    /// Answers a call.
    Reply(Vec<u8>),
    /// Ends the run: the next step is `Done`.
    Kill,
}

/// All that a script can change outside its own values. Each run starts with a fresh one.
#[derive(Default)]
pub struct Session {
    /// Of the replies to `redis.call`.
    pub protocol: Protocol,
    pub json: JsonSettings,
    pub random: Option<fastrand::Rng>,
    yielder: Option<NonNull<Yielder<Resume, Step>>>,
    lots: u32,
    killed: bool,
    failed_at: Option<String>,
}

pub struct Run {
    code: Rc<Code>,
    state: State,
}

enum State {
    Running(Coroutine<Resume, Step, Vec<u8>>),
    /// Can't go on, for this reason.
    Stopped(Cow<'static, str>),
}

impl Run {
    /// Prepares a run whose reply is in `protocol`. One run may be under way at a time.
    pub fn new(
        script: &Script,
        keys: &[&[u8]],
        args: &[&[u8]],
        protocol: Protocol,
        memory_limit: usize,
    ) -> Self {
        let (code, vm) = (Rc::clone(&script.code), &script.code.vm);
        let stack = if vm.running.get() {
            Err("BUSY another script is running".into())
        } else {
            let stack = vm.spare_stack.take().map_or_else(|| DefaultStack::new(STACK_BYTES), Ok);
            stack.map_err(|cause| format!("ERR can't make a stack for the script: {cause}").into())
        };
        let state = stack.map_or_else(State::Stopped, |stack| {
            vm.running.set(true);
            vm.lua().host().memory_limit.set(memory_limit);
            library::set_arguments(*vm.lua(), keys, args);
            let code = Rc::clone(&code);
            State::Running(Coroutine::with_stack(stack, move |yielder, first| {
                let (yielder, killed) = (Some(yielder.into()), matches!(first, Resume::Kill));
                code.vm.lua().host().session.replace(Session { yielder, killed, ..<_>::default() });
                execute(&code, protocol)
            }))
        });
        Self { code, state }
    }

    pub fn resume(&mut self, with: Resume) -> Step {
        let reply = match &mut self.state {
            State::Stopped(reason) => return Step::Done(error_reply(reason.as_bytes())),
            State::Running(coroutine) => match coroutine.resume(with) {
                CoroutineResult::Yield(step) => return step,
                CoroutineResult::Return(reply) => reply,
            },
        };
        let ended = State::Stopped("ERR the script has ended".into());
        if let State::Running(coroutine) = mem::replace(&mut self.state, ended) {
            self.code.vm.spare_stack.set(Some(coroutine.into_stack()));
            self.code.vm.running.set(false);
        }
        Step::Done(reply)
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        // Lua must leave its own frames: Rust's unwinding would leave the state halfway.
        if matches!(&self.state, State::Running(coroutine) if !coroutine.done()) {
            self.resume(Resume::Kill);
        }
    }
}

fn execute(code: &Code, protocol: Protocol) -> Vec<u8> {
    let lua = *code.vm.lua();
    let memory_limit = lua.host().memory_limit.get();
    set_hook(lua, INSTRUCTIONS_PER_LOT);
    lua.push_native(note_location);
    lua.item(REGISTRY, code.reference as usize);
    let returned = !is_killed(lua) && lua.call(0, Some(1));
    lua.set_top(2);
    lua.host().memory_limit.set(memory_limit);
    let reply = if returned && !is_killed(lua) {
        to_resp::convert(lua, protocol).unwrap_or_else(|failure| match failure {
            Failure::Message(message) => error_reply(format!("ERR {message}").as_bytes()),
            _ => error_reply(&out_of_memory(lua)),
        })
    } else {
        error_reply(&describe_error(lua, &code.digest))
    };
    lua.set_top(0);
    library::clear_arguments(lua);
    lua.host().session.take();
    lua.tidy();
    reply
}

/// The error handler, which runs while the failed function is still on the stack.
fn note_location(lua: Lua) -> Results {
    let location = lua.location(1);
    let mut session = lua.host().session.borrow_mut();
    if !session.killed {
        session.failed_at = location;
    }
    Ok(1)
}

/// The reply's text for the error on top of the stack.
fn describe_error(lua: Lua, digest: &[u8]) -> Vec<u8> {
    let mut text = match lua.value(-1) {
        _ if is_killed(lua) => format!("ERR {KILLED}").into_bytes(),
        Value::String(text) if text == OUT_OF_MEMORY.as_bytes() => out_of_memory(lua),
        Value::Table => {
            lua.field(lua.top(), "err");
            to_resp::until_nul(lua.text(-1).unwrap_or(b"ERR unknown error")).to_vec()
        }
        Value::Boolean(value) => format!("ERR {value}").into_bytes(),
        _ => {
            let text = lua.text(-1).unwrap_or(lua.type_name(-1).as_bytes());
            [b"ERR ", to_resp::until_nul(text)].concat()
        }
    };
    if let Some(location) = &lua.host().session.borrow().failed_at {
        text.extend([b" script: ", digest, b", on ", location.as_bytes(), b"."].concat());
    }
    text
}

fn out_of_memory(lua: Lua) -> Vec<u8> {
    let limit = lua.host().memory_limit.get();
    format!("ERR the script exceeds the memory limit of {limit} bytes").into_bytes()
}

fn error_reply(text: &[u8]) -> Vec<u8> {
    let mut reply = Reply::default();
    reply.error_bytes(text);
    reply.take()
}

fn is_killed(lua: Lua) -> bool {
    lua.host().session.borrow().killed
}

/// Hands `step` to the caller of [`Run::resume`], and returns the answer unless it is to die.
pub fn pause(lua: Lua, step: Step) -> Result<Resume, Failure> {
    let host = lua.host();
    host.allocated.set(0);
    let yielder = host.session.borrow().yielder;
    if let Some(yielder) = yielder.filter(|_| !is_killed(lua)) {
        // SAFETY: a session holds the yielder only while its run is on the yielder's stack.
        match host.limited(false, || unsafe { yielder.as_ref() }.suspend(step)) {
            Resume::Kill => {
                let mut session = host.session.borrow_mut();
                session.killed = true;
                session.failed_at = lua.location(0);
            }
            answer => return Ok(answer),
        }
    }
    // From here on every instruction and every allocation fails, so catching the error is no use.
    set_hook(lua, 1);
    host.memory_limit.set(0);
    Err(Failure::Redis(KILLED))
}

pub fn has_allocated_much(lua: Lua) -> bool {
    lua.host().allocated.get() >= BYTES_PER_TICK
}

/// Counts one lot of work toward the next tick.
pub fn count_work(lua: Lua) -> Result<(), Failure> {
    let mut session = lua.host().session.borrow_mut();
    session.lots = (session.lots + 1) % LOTS_PER_TICK;
    let due = session.lots == 0 || session.killed || has_allocated_much(lua);
    drop(session);
    if due { pause(lua, Step::Tick).map(drop) } else { Ok(()) }
}

fn set_hook(lua: Lua, instructions: i32) {
    // SAFETY: the state is live. Coroutines inherit the hook from the thread that makes them.
    unsafe { ffi::lua_sethook(lua.0, Some(hook), ffi::LUA_MASKCOUNT, instructions) };
}

unsafe extern "C-unwind" fn hook(state: *mut ffi::lua_State, _: *mut ffi::lua_Debug) {
    Lua(state).tidy();
    if count_work(Lua(state)).is_err() {
        // Die of a refused allocation. Any other error would run the script's `xpcall` handler
        // inside this hook, where no hook could stop it.
        // SAFETY: the error jumps over this frame, which has nothing to drop.
        unsafe { ffi::lua_newuserdata(state, 1) };
        Lua(state).pop();
    }
}
