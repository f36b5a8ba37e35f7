//! EVAL and SCRIPT: the commands that a script calls, and what happens when it runs too long.

use std::mem;

use tracing::warn;

use super::{container, controls, help};
use crate::command::{self, Arg, Args, Flags, Keys};
use crate::engine::gate::Origin;
use crate::engine::pipeline::TURN_NANOS;
use crate::engine::registry::{Call, REGISTRY};
use crate::engine::{ClientId, Engine, Error, Result};
use crate::resp::{Protocol, Reply};
use crate::script::{Resume, Run, ScriptFlags, Step};

controls! {
    "scripting";
    "eval" -3 [NOSCRIPT STALE SKIP_MONITOR] Keys::NONE.counted(2) => eval,
        "script numkeys [key [key ...]] [arg [arg ...]]", "Runs a Lua script.";
    "evalsha" -3 [NOSCRIPT STALE SKIP_MONITOR] Keys::NONE.counted(2) => eval,
        "sha1 numkeys [key [key ...]] [arg [arg ...]]", "Runs a cached script.";
    "eval_ro" -3 [READONLY NOSCRIPT STALE SKIP_MONITOR] Keys::NONE.counted(2) => eval,
        "script numkeys [key [key ...]] [arg [arg ...]]", "Runs a Lua script that may not write.";
    "evalsha_ro" -3 [READONLY NOSCRIPT STALE SKIP_MONITOR] Keys::NONE.counted(2) => eval,
        "sha1 numkeys [key [key ...]] [arg [arg ...]]", "Runs a cached script that may not write.";
    "script" -2 [] Keys::NONE => container, "", "Manages scripts.";
    "script|load" 3 [NOSCRIPT STALE] Keys::NONE => load, "script", "Caches a script, and gives its SHA-1.";
    "script|exists" -3 [NOSCRIPT] Keys::NONE => exists, "sha1 [sha1 ...]", "Tells which scripts are cached.";
    "script|flush" -2 [NOSCRIPT] Keys::NONE => flush, "[ASYNC|SYNC]", "Empties the cache of scripts.";
    "script|kill" 2 [NOSCRIPT ALLOW_BUSY] Keys::NONE => kill,
        "", "Ends the script that keeps the server busy, unless it has written.";
    "script|help" 2 [LOADING STALE] Keys::NONE => help, "", "Lists the subcommands.";
}

pub struct RunningScript {
    pub owner: ClientId,
    /// What is left of the transaction that it is part of.
    pub then: Vec<u8>,
    run: Run,
    next: Resume,
    /// A SELECT inside the script doesn't outlast it.
    database: usize,
    is_read_only: bool,
    /// What it has declared that it may do regardless.
    waived: Flags,
    has_written: bool,
}

fn eval(engine: &mut Engine, mut args: Args) -> Result {
    let (by_digest, as_read_only) = (args.command.contains("sha"), args.command.ends_with("_ro"));
    let source = args.required()?;
    if by_digest && source.len() != 40 {
        return Err(Error::NoScript);
    }
    let key_count = usize::try_from(args.integer()?).map_err(|_| Error::NegativeKeyCount)?;
    let keys = args.take(key_count).map_err(|_| command::Error::TooFewKeys)?;
    let memory_limit = engine.config.script_memory_limit;
    let script = if by_digest {
        engine.scripts.find(source).ok_or(Error::NoScript)?
    } else {
        engine.scripts.load_for_eval(source, memory_limit).map_err(script_error)?
    };
    let declares_no_writes = script.flags.map(|flags| flags.contains(ScriptFlags::NO_WRITES));
    if as_read_only && declares_no_writes == Some(false) {
        return Err(Error::WritingScriptAsReadOnly);
    }
    let allows = |flag| script.flags.is_some_and(|flags| flags.contains(flag));
    let waived = if allows(ScriptFlags::ALLOW_OOM) { Flags::DENYOOM } else { Flags::empty() };
    if declares_no_writes == Some(false) {
        engine.admit_write((Flags::WRITE | Flags::DENYOOM) - waived)?;
    }
    if engine.refuses_stale_reads() && !allows(ScriptFlags::ALLOW_STALE) {
        return Err(Error::PrimaryDown);
    }

    let protocol = engine.reply().protocol;
    let mut script = RunningScript {
        owner: engine.current,
        then: Vec::new(),
        run: Run::new(&script, keys, args.rest, protocol, memory_limit),
        next: Resume::Continue,
        database: engine.client().database,
        is_read_only: as_read_only || declares_no_writes == Some(true),
        waived,
        has_written: false,
    };
    let patience = match engine.config.busy_reply_threshold {
        0 => u64::MAX,
        millis => millis.saturating_mul(1_000_000),
    };
    engine.drive(&mut script, patience).unwrap_or_else(|| {
        warn!("a script is taking long: others get BUSY until it ends, or until SCRIPT KILL");
        engine.busy = Some(Box::new(script));
        Ok(())
    })
}

fn script_error(text: String) -> Error {
    Error::Script(text.into())
}

impl Engine {
    /// Gives the current client's slow script, if it has one, another slice of time.
    #[inline]
    pub(in crate::engine) fn resume_script(&mut self) {
        let Some(mut script) = self.busy.take_if(|script| script.owner == self.current) else {
            return;
        };
        let Some(result) = self.drive(&mut script, TURN_NANOS) else {
            self.busy = Some(script);
            return;
        };
        result.unwrap_or_else(|error| self.answer_error(&error));
        self.run_queued(&script.then);
        self.settle();
        self.read_clock();
    }

    /// Runs a script to its end, or for about `nanos`.
    fn drive(&mut self, script: &mut RunningScript, nanos: u64) -> Option<Result> {
        let until = self.lap.saturating_add(nanos);
        while self.lap < until {
            match script.run.resume(mem::replace(&mut script.next, Resume::Continue)) {
                Step::Tick => self.lap = self.host.stopwatch(),
                Step::Call { words, protocol } => {
                    let words: Vec<Arg> = words.iter().map(Vec::as_slice).collect();
                    script.next = Resume::Reply(self.answer_script(script, &words, protocol));
                }
                Step::Done(reply) => {
                    if let [b'-', error @ .., b'\r', b'\n'] = &reply[..] {
                        return Some(Err(script_error(String::from_utf8_lossy(error).into())));
                    }
                    self.reply().raw(&reply);
                    return Some(Ok(()));
                }
            }
        }
        None
    }

    fn answer_script(
        &mut self,
        script: &mut RunningScript,
        words: &[Arg],
        protocol: Protocol,
    ) -> Vec<u8> {
        let client = self.client();
        client.set_aside = Some(mem::replace(&mut client.reply, Reply::speaking(protocol)));
        mem::swap(&mut client.database, &mut script.database);
        match self.admit_from_script(script, words) {
            Ok(call) => self.perform(call, Origin::Script),
            Err(error) => self.answer_error(&error),
        }
        let client = self.client();
        mem::swap(&mut client.database, &mut script.database);
        let answer = mem::replace(&mut client.reply, client.set_aside.take().unwrap_or_default());
        answer.into_bytes(self.config.script_memory_limit).unwrap_or_else(|| {
            let mut refusal = Reply::default();
            refusal.error(&command::Error::ScriptReplyTooLarge);
            refusal.take()
        })
    }

    fn admit_from_script<'a>(
        &self,
        script: &mut RunningScript,
        words: &'a [Arg<'a>],
    ) -> Result<Call<'a>> {
        let call = REGISTRY.resolve(words).map_err(|error| match error {
            Error::Command(command::Error::Arity(_)) => Error::ArityInScript,
            _ => Error::UnknownInScript,
        })?;
        if call.has(Flags::NOSCRIPT) {
            return Err(Error::NotInScript);
        }
        if self.clients[self.current].is_monitor && call.has(Flags::WRITE | Flags::READONLY) {
            return Err(Error::NoKeyspaceAccess);
        }
        if script.is_read_only && call.has(Flags::WRITE | Flags::PUBLISHES) {
            return Err(Error::WriteInReadOnlyScript);
        }
        if self.refuses_stale_reads() && !call.has(Flags::STALE) {
            return Err(Error::StaleInScript);
        }
        // Once it has begun to write, stopping it would leave half of its work done.
        if !script.has_written {
            self.admit_write(call.entry.spec.flags - script.waived)?;
        }
        script.has_written |= call.has(Flags::WRITE);
        Ok(call)
    }
}

fn load(engine: &mut Engine, mut args: Args) -> Result {
    let memory_limit = engine.config.script_memory_limit;
    let digest = engine.scripts.load(args.required()?, memory_limit).map_err(script_error)?;
    engine.reply().bulk(digest);
    Ok(())
}

fn exists(engine: &mut Engine, args: Args) -> Result {
    engine.reply().array(args.rest.len());
    for digest in args.rest {
        let is_cached = engine.scripts.find(digest).is_some();
        engine.reply().count(is_cached.into());
    }
    Ok(())
}

fn flush(engine: &mut Engine, mut args: Args) -> Result {
    args.choice(&[("ASYNC", ()), ("SYNC", ())]);
    args.finish().map_err(|_| Error::FlushMode)?;
    engine.scripts.flush();
    engine.reply().ok();
    Ok(())
}

fn kill(engine: &mut Engine, _: Args) -> Result {
    let script = engine.busy.as_mut().ok_or(Error::NotBusy)?;
    if script.has_written {
        return Err(Error::Unkillable);
    }
    script.next = Resume::Kill;
    engine.reply().ok();
    Ok(())
}
