//! How a key is held in memory.

use super::{container, controls, help};
use crate::command::{self, Args, Keys};
use crate::engine::{Engine, Result};
use crate::resp::Reply;

controls! {
    "generic";
    "object" -2 [] Keys::NONE => container, "", "Describes how a key is held.";
    "object|encoding" 3 [READONLY] Keys::range(2, 2, 1) => encoding,
        "key", "Names the nearest of Redis's encodings.";
    "object|help" 2 [LOADING STALE] Keys::NONE => help, "", "Lists the subcommands.";
    "memory" -2 [] Keys::NONE => container, "", "Reports on memory.";
    "memory|usage" -3 [READONLY] Keys::range(2, 2, 1) => usage,
        "key [SAMPLES count]", "Gives the bytes that a key takes. It never needs to sample.";
    "memory|help" 2 [LOADING STALE] Keys::NONE => help, "", "Lists the subcommands.";
}

fn encoding(engine: &mut Engine, mut args: Args) -> Result {
    let encoding = engine.keyspace.record(args.required()?).map(|record| record.value.encoding());
    engine.reply().optional(encoding, Reply::bulk);
    Ok(())
}

fn usage(engine: &mut Engine, mut args: Args) -> Result {
    let key = args.required()?;
    while args.option("SAMPLES", 1) {
        if args.integer()? < 0 {
            return Err(command::Error::Syntax.into());
        }
    }
    args.finish()?;
    let bytes = engine.keyspace.record(key).map(|record| size_of_val(record) + record.heap_bytes());
    engine.reply().optional(bytes, Reply::count);
    Ok(())
}
