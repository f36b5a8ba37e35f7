//! LATENCY. Apart from its histogram, it is as in Redis while the latency monitor is off.

use itertools::Itertools;

use super::server::list_nothing;
use super::{Caller, container, controls, help};
use crate::command::{Args, Keys, SERVER, quoted};
use crate::engine::parts::stats::Stats;
use crate::engine::registry::REGISTRY;
use crate::engine::{Error, Result};

controls! {
    FAMILY = SERVER;
    "latency" -2 [] Keys::NONE => container[], "", "Reports on latency.";
    "latency|latest" 2 [ADMIN NOSCRIPT LOADING STALE] Keys::NONE => list_nothing[],
        "", "Lists nothing, since no events are sampled. Use SLOWLOG.";
    "latency|history" 3 [ADMIN NOSCRIPT LOADING STALE] Keys::NONE => list_nothing[], "event", "Lists no samples.";
    "latency|graph" 3 [ADMIN NOSCRIPT LOADING STALE] Keys::NONE => graph[], "event", "Fails, for want of samples.";
    "latency|reset" -2 [ADMIN NOSCRIPT LOADING STALE] Keys::NONE => reset[], "[event [event ...]]", "Forgets no samples.";
    "latency|doctor" 2 [ADMIN NOSCRIPT LOADING STALE] Keys::NONE => doctor[stats], "", "Tells of the longest pause.";
    "latency|histogram" -2 [ADMIN NOSCRIPT LOADING STALE] Keys::NONE => histogram[stats],
        "[command [command ...]]", "Gives how many calls of each command have taken how long.";
    "latency|help" 2 [LOADING STALE] Keys::NONE => help[], "", "Lists the subcommands.";
}

fn graph(_: Caller, args: Args) -> Result {
    Err(Error::NoSamples(quoted(args.rest[0])))
}

fn reset(mut client: Caller, _: Args) -> Result {
    client.reply.count(0);
    Ok(())
}

fn doctor(mut client: Caller, _: Args, stats: &Stats) -> Result {
    client.reply.text(&format!(
        "The longest that clients have waited for one piece of work is {} microseconds. \
         SLOWLOG GET lists the slow commands.\n",
        stats.longest_step_nanos / 1000
    ));
    Ok(())
}

/// The name of a container stands for all its subcommands.
fn histogram(mut client: Caller, args: Args, stats: &Stats) -> Result {
    let named = args.rest.iter().filter_map(|name| REGISTRY.named(name));
    let named = named.flat_map(|entry| [entry].into_iter().chain(REGISTRY.subcommands(entry)));
    let entries = named.chain(REGISTRY.entries.iter().filter(|_| args.is_empty()));
    let called: Vec<_> = entries
        .unique_by(|entry| entry.index)
        .filter_map(|it| Some((it.spec.name, stats.commands[it.index].latencies.as_ref()?)))
        .collect();
    client.reply.map(called.len());
    for (name, latencies) in called {
        let buckets = latencies.buckets();
        client.reply.field(name).map(2);
        client.reply.field("calls").integer(latencies.calls() as i64);
        client.reply.field("histogram_usec").map(buckets.len());
        for (micros, calls) in buckets {
            client.reply.integer(micros as i64);
            client.reply.integer(calls as i64);
        }
    }
    Ok(())
}
