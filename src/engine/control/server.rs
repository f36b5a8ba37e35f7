//! Small commands about the server as a whole.

use tracing::info;

use super::{container, controls, help};
use crate::command::{self, Args, Keys};
use crate::engine::stats::Stats;
use crate::engine::{Engine, Error, Result};
use crate::keyspace::Counters;

controls! {
    "server";
    "time" 1 [LOADING STALE FAST] Keys::NONE => time, "", "Gives the Unix time in seconds and microseconds.";
    "config|resetstat" 2 [ADMIN NOSCRIPT LOADING STALE] Keys::NONE => reset_stats,
        "", "Starts INFO's counts again.";
    "latency" -2 [] Keys::NONE => container, "", "Reports on latency.";
    "latency|latest" 2 [ADMIN NOSCRIPT LOADING STALE] Keys::NONE => latest_latency,
        "", "Lists nothing, as Redis does while its latency monitor is off. Use SLOWLOG.";
    "latency|help" 2 [LOADING STALE] Keys::NONE => help, "", "Lists the subcommands.";
    "shutdown" -1 [ADMIN NOSCRIPT LOADING STALE NO_MULTI ALLOW_BUSY] Keys::NONE => shut_down,
        "[NOSAVE|SAVE] [NOW] [FORCE]", "Stops the server.";
}

/// It stands still during a transaction or a script.
fn time(engine: &mut Engine, _: Args) -> Result {
    let (micros, reply) = (engine.turn_micros, engine.reply());
    reply.array(2);
    reply.bulk_integer(micros / 1_000_000);
    reply.bulk_integer(micros % 1_000_000);
    Ok(())
}

fn reset_stats(engine: &mut Engine, _: Args) -> Result {
    (engine.stats, engine.keyspace.counters) = (Stats::default(), Counters::default());
    engine.reply().ok();
    Ok(())
}

fn latest_latency(engine: &mut Engine, _: Args) -> Result {
    engine.reply().array(0);
    Ok(())
}

fn shut_down(engine: &mut Engine, mut args: Args) -> Result {
    let (mut saves, mut is_forced) = (None, false);
    while !args.is_empty() {
        if let Some(wanted) = args.choice(&[("SAVE", true), ("NOSAVE", false)])
            && saves.replace(wanted) != Some(!wanted)
        {
            continue;
        }
        if args.keyword("ABORT") {
            return Err(Error::NoShutdown);
        }
        is_forced |=
            args.choice(&[("NOW", false), ("FORCE", true)]).ok_or(command::Error::Syntax)?;
    }
    if engine.busy.is_some() && saves != Some(false) {
        return Err(Error::Busy);
    }
    info!("{} asked for a shutdown", engine.client().peer.address);
    engine.persistence.save_on_stop = saves;
    engine.stop_after_saving(is_forced)
}
