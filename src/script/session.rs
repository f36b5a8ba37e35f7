//! What one run keeps beside Lua, and how it pauses: for a command, or for other clients.

use std::cell::{Cell, RefCell};

use corosensei::Yielder;

use super::exchange::Exchange;
use super::json_settings::JsonSettings;
use super::lua::{self, Failure, Fallible, Frame, Pacer, native};
use crate::resp::Protocol;

/// Each Lua coroutine counts instructions for itself, so they count in small lots toward one total.
const INSTRUCTIONS_PER_LOT: u16 = 1000;
const LOTS_PER_TICK: u32 = 100;
/// One instruction can fill a huge string, so allocating is work too.
const BYTES_PER_TICK: usize = 8 << 20;

pub const KILLED: &str = "ERR Script killed by user with SCRIPT KILL...";

pub type Lua<'f> = Frame<'f, Session>;
pub type Thread<'t> = lua::Thread<'t, Session>;
pub type Native = lua::Native<Session>;

#[derive(Debug, PartialEq, Eq)]
pub enum Step {
    /// The script waits for this command's reply, in `protocol`.
    Call { exchange: Box<Exchange>, protocol: Protocol },
    /// It waits for a boolean or an error: whether its user may run this command.
    Check(Box<Exchange>),
    /// The script has run about 100,000 more instructions.
    Tick,
    /// The whole reply for the client, which may be an error.
    Done(Vec<u8>),
}

pub enum Resume {
    /// Starts a run, and answers a tick.
    Continue,
    /// Answers a call or a check, with the reply filled in.
    Reply(Box<Exchange>),
    /// Ends the run: the next step is `Done`.
    Kill,
}

/// All that a script can change outside its own values. Each run starts afresh.
#[derive(Default)]
pub struct Session {
    /// Of the replies to `redis.call`.
    pub protocol: Cell<Protocol>,
    pub json: RefCell<JsonSettings>,
    pub random: RefCell<Option<fastrand::Rng>>,
    pub failed_at: Cell<Option<String>>,
    /// Empty. It alone outlasts the run.
    pub spare_exchange: Cell<Option<Box<Exchange>>>,
    lots: Cell<u32>,
    killed: Cell<bool>,
}

impl Session {
    pub fn is_killed(&self) -> bool {
        self.killed.get()
    }
}

impl Pacer for Session {
    type Question = Step;
    type Answer = Resume;

    fn after_instructions(thread: Thread) -> Fallible {
        count_work(thread)
    }

    fn before_native(thread: Thread) -> Fallible {
        if has_allocated_much(thread) { count_work(thread) } else { Ok(()) }
    }
}

/// Runs `work` in a fresh session that pauses through `yielder`.
pub fn conduct<T>(
    thread: Thread,
    yielder: &Yielder<Resume, Step>,
    first: &Resume,
    work: impl FnOnce() -> T,
) -> T {
    let Session { protocol, json, random, failed_at, spare_exchange: _, lots, killed } =
        thread.session();
    protocol.take();
    json.take();
    random.take();
    failed_at.take();
    lots.take();
    killed.set(matches!(first, Resume::Kill));
    native::set_pace(thread, INSTRUCTIONS_PER_LOT);
    thread.suspendable(yielder, work)
}

/// Hands `step` to whoever resumed the run, and returns the answer unless it is to die.
pub fn pause(thread: Thread, step: Step) -> Fallible<Resume> {
    let session = thread.session();
    thread.memory().allocated.set(0);
    if !session.is_killed() {
        match thread.suspend(step).unwrap_or(Resume::Kill) {
            Resume::Kill => {
                session.killed.set(true);
                session.failed_at.set(thread.location(0));
            }
            answer => return Ok(answer),
        }
    }
    // From here on every instruction and every allocation fails, so catching the error is no use.
    native::set_pace(thread, 1);
    thread.memory().limit.set(0);
    Err(Failure::Table(KILLED))
}

/// Counts one lot of work toward the next tick.
pub fn count_work(thread: Thread) -> Fallible {
    let session = thread.session();
    session.lots.update(|lots| (lots + 1) % LOTS_PER_TICK);
    let due = session.lots.get() == 0 || session.is_killed() || has_allocated_much(thread);
    if due { pause(thread, Step::Tick).map(drop) } else { Ok(()) }
}

fn has_allocated_much(thread: Thread) -> bool {
    thread.memory().allocated.get() >= BYTES_PER_TICK
}
