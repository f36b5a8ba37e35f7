//! A Lua state, and the accounting of its memory.

use std::alloc::{self, Layout};
use std::cell::{Cell, RefCell};
use std::ffi::{c_int, c_void};
use std::ptr;
use std::rc::Rc;

use corosensei::stack::DefaultStack;
use mlua::ffi;

use super::library;
use super::lua::Lua;
use super::native::{Failure, OUT_OF_MEMORY};
use super::run::Session;

/// What Rust keeps beside a Lua state. Every Lua thread reaches it through its allocator.
#[derive(Default)]
pub struct Host {
    used_memory: Cell<usize>,
    /// Memory in use after the last full collection.
    live_memory: Cell<usize>,
    /// The sum of all growth since the script last paused.
    pub allocated: Cell<usize>,
    pub memory_limit: Cell<usize>,
    /// Off while Rust code runs, which checks the limit for itself.
    refusing: Cell<bool>,
    pub session: RefCell<Session>,
}

impl Host {
    pub fn used_memory(&self) -> usize {
        self.used_memory.get()
    }

    pub fn check_memory(&self) -> Result<(), Failure> {
        let fits = self.used_memory() <= self.memory_limit.get();
        fits.then_some(()).ok_or(Failure::Plain(OUT_OF_MEMORY))
    }

    /// Runs `work` with `bytes` that Rust holds counted as Lua's.
    pub fn holding<T>(&self, bytes: usize, work: impl FnOnce() -> T) -> T {
        self.used_memory.update(|used| used + bytes);
        let result = work();
        self.used_memory.update(|used| used - bytes);
        result
    }

    /// Runs `work` with allocations beyond the limit refused, or allowed.
    pub fn limited<T>(&self, refusing: bool, work: impl FnOnce() -> T) -> T {
        let before = self.refusing.replace(refusing);
        let result = work();
        self.refusing.set(before);
        result
    }
}

pub struct Vm {
    lua: Lua,
    host: Rc<Host>,
    /// The machine stack of the last run, for the next.
    pub spare_stack: Cell<Option<DefaultStack>>,
    pub running: Cell<bool>,
}

impl Vm {
    pub fn new() -> Self {
        let host = Rc::new(Host { memory_limit: Cell::new(usize::MAX), ..Host::default() });
        // SAFETY: the host outlives the state, which `drop` closes.
        let lua = Lua(unsafe { ffi::lua_newstate(allocate, Rc::as_ptr(&host).cast_mut().cast()) });
        assert!(!lua.0.is_null(), "no memory for a Lua state");
        library::install(lua);
        Self { lua, host, spare_stack: Cell::new(None), running: Cell::new(false) }
    }

    pub fn lua(&self) -> &Lua {
        &self.lua
    }

    /// Returns the function's place in the registry, or the compiler's complaint.
    pub fn compile(&self, source: &[u8], memory_limit: usize) -> Result<c_int, String> {
        let limit_before = self.host.memory_limit.replace(memory_limit);
        let compiled = if self.lua.load(source, c"@user_script") {
            Ok(self.lua.retain())
        } else {
            let cause = String::from_utf8_lossy(self.lua.text(-1).unwrap_or_default()).into_owned();
            self.lua.pop();
            Err(cause)
        };
        self.lua.tidy();
        self.host.memory_limit.set(limit_before);
        compiled
    }
}

impl Lua {
    /// Lua 5.1 doesn't collect when an allocation is refused, so garbage must not be left to take
    /// much of the room.
    pub fn tidy(&self) {
        let (host, live) = (self.host(), self.host().live_memory.get());
        if host.used_memory().saturating_sub(live)
            > host.memory_limit.get().saturating_sub(live) / 8
        {
            host.limited(false, || self.collect_garbage());
            host.live_memory.set(host.used_memory());
        }
    }
}

impl Drop for Vm {
    fn drop(&mut self) {
        // SAFETY: every script and run holds the `Vm`, so nothing uses the state any more.
        unsafe { ffi::lua_close(self.lua.0) };
    }
}

unsafe extern "C" fn allocate(
    host: *mut c_void,
    block: *mut c_void,
    old_size: usize,
    new_size: usize,
) -> *mut c_void {
    // SAFETY: `Vm::new` passed the host.
    let host = unsafe { &*host.cast::<Host>() };
    let used = (host.used_memory() - old_size).saturating_add(new_size);
    let refused = new_size > old_size && host.refusing.get() && used > host.memory_limit.get();
    let layout = |size| Layout::from_size_align(size, align_of::<f64>());
    let (false, Ok(old), Ok(new)) = (refused, layout(old_size), layout(new_size)) else {
        return ptr::null_mut();
    };
    // SAFETY: Lua passes a block of ours with its size, or null with a size of 0.
    let moved = unsafe {
        match (old_size, new_size) {
            (0, 0) => ptr::null_mut(),
            (0, _) => alloc::alloc(new),
            (_, 0) => {
                alloc::dealloc(block.cast(), old);
                ptr::null_mut()
            }
            _ => alloc::realloc(block.cast(), old, new_size),
        }
    };
    if moved.is_null() && new_size > 0 {
        alloc::handle_alloc_error(new);
    }
    host.used_memory.set(used);
    host.allocated.update(|sum| sum.saturating_add(new_size.saturating_sub(old_size)));
    moved.cast()
}
