//! Runs a script and the commands that it calls.

use std::mem;

use tracing::warn;

use super::perform::perform;
use super::situation::{Sender, require};
use super::{access, answer, slots};
use crate::admission::{Origin, Situation};
use crate::command::{self, Arg, Flags};
use crate::engine::parts::Parts;
use crate::engine::parts::scripting::Running;
use crate::engine::registry::{Call, REGISTRY};
use crate::engine::{Error, Result};
use crate::resp::{Protocol, Reply};
use crate::script::{Resume, Step};

/// A script that runs for too long is left to be resumed, and the server is busy until it ends.
pub fn start(parts: &mut Parts, sender: &mut Sender, mut script: Box<Running>) -> Result {
    require(parts, script.declared, Origin::Declaration, sender.situation)?;
    let patience = match parts.config.busy_reply_threshold {
        0 => u64::MAX,
        millis => millis.saturating_mul(1_000_000),
    };
    drive(parts, sender, &mut script, patience).unwrap_or_else(|| {
        warn!("a script is taking long: others get BUSY until it ends, or until SCRIPT KILL");
        parts.scripting.busy = Some(script);
        Ok(())
    })
}

/// Runs a script to its end, or for about `nanos`.
pub fn drive(
    parts: &mut Parts,
    sender: &mut Sender,
    script: &mut Running,
    nanos: u64,
) -> Option<Result> {
    let until = parts.clock.lap().saturating_add(nanos);
    while parts.clock.lap() < until {
        match script.run.resume(mem::replace(&mut script.next, Resume::Continue)) {
            Step::Tick => _ = parts.clock.next_lap(),
            Step::Call { mut exchange, protocol } => {
                let reply = Reply::in_buffer(mem::take(&mut exchange.reply), protocol);
                let reply = call(parts, sender, script, &exchange.words(), reply);
                exchange.reply = reply;
                script.next = Resume::Reply(exchange);
            }
            Step::Check(mut exchange) => {
                let mut reply = Reply::speaking(Protocol::Resp3);
                match is_permitted(parts, sender, &exchange.words()) {
                    Ok(verdict) => reply.boolean(verdict),
                    Err(error) => reply.error(&error),
                }
                exchange.reply = reply.take();
                script.next = Resume::Reply(exchange);
            }
            Step::Done(reply) => {
                if let [b'-', error @ .., b'\r', b'\n'] = &reply[..] {
                    return Some(Err(Error::Script(String::from_utf8_lossy(error).into())));
                }
                parts.clients[sender.id].reply.raw(&reply);
                return Some(Ok(()));
            }
        }
    }
    None
}

fn call(
    parts: &mut Parts,
    sender: &mut Sender,
    script: &mut Running,
    words: &[Arg],
    reply: Reply,
) -> Vec<u8> {
    let client = &mut parts.clients[sender.id];
    client.set_aside = Some(mem::replace(&mut client.reply, reply));
    mem::swap(&mut client.database, &mut script.database);
    let words = parts.names.translate(words).map_err(|_| Error::UnknownInScript);
    let performed = words.and_then(|words| {
        let call = admit(parts, sender, script, &words)?;
        perform(parts, sender, call, Origin::Script, |_, _, _| Err(Error::NotInScript));
        Ok(())
    });
    performed.unwrap_or_else(|error| answer::error(parts, sender.id, &error));
    let client = &mut parts.clients[sender.id];
    mem::swap(&mut client.database, &mut script.database);
    let answer = mem::replace(&mut client.reply, client.set_aside.take().unwrap_or_default());
    answer.into_bytes(parts.config.script_memory_limit).unwrap_or_else(|| {
        let mut refusal = Reply::default();
        refusal.error(&command::Error::ScriptReplyTooLarge);
        refusal.take()
    })
}

fn is_permitted(parts: &Parts, sender: &Sender, words: &[Arg]) -> Result<bool> {
    let words = parts.names.translate(words).map_err(|_| Error::UnknownInCheck)?;
    let entry = REGISTRY.look_up(&words).map_err(|_| Error::UnknownInCheck)?;
    let call = entry.call(&words).map_err(|_| Error::ArityInCheck)?;
    Ok(access::judge(parts, sender.id, call).is_ok())
}

fn admit<'a>(
    parts: &mut Parts,
    sender: &Sender,
    script: &mut Running,
    words: &'a [Arg<'a>],
) -> Result<Call<'a>> {
    let call = REGISTRY.resolve(words).map_err(|error| match error {
        command::Error::Arity(_) => Error::ArityInScript,
        _ => Error::UnknownInScript,
    })?;
    let flags = call.entry.spec.flags - script.waived;
    if !call.has(Flags::NOSCRIPT) {
        access::require(parts, sender, call, Origin::Script)?;
    }
    require(parts, flags, Origin::Script, sender.situation | script.situation)?;
    if parts.config.cluster_enabled {
        let slot = slots::slot_for(call).map_err(|_| Error::CrossSlotInScript)?;
        if slots::leaves(&mut script.slot, slot) && script.keeps_to_slot {
            return Err(Error::CrossSlotInScript);
        }
    }
    if call.has(Flags::WRITE) {
        script.situation |= Situation::SCRIPT_HAS_WRITTEN;
    }
    Ok(call)
}
