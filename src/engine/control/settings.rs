//! CONFIG.

use super::{container, controls, help};
use crate::command::{Args, Keys, Result};
use crate::config::SETTINGS;
use crate::engine::Engine;
use crate::glob;

controls! {
    "server";
    "config" -2 [] Keys::NONE => container, "", "Reads settings.";
    "config|get" -3 [ADMIN NOSCRIPT LOADING STALE] Keys::NONE => get,
        "pattern [pattern ...]", "Gives the settings whose names match a glob.";
    "config|help" 2 [LOADING STALE] Keys::NONE => help, "", "Lists the subcommands.";
}

fn get(engine: &mut Engine, args: Args) -> Result {
    let patterns: Vec<Vec<u8>> =
        args.rest.iter().map(|pattern| pattern.to_ascii_lowercase()).collect();
    let is_wanted =
        |name: &str| patterns.iter().any(|pattern| glob::matches(pattern, name.as_bytes()));
    let wanted = SETTINGS.iter().filter(|setting| is_wanted(setting.name));
    let values: Vec<_> =
        wanted.map(|setting| (setting.name, (setting.get)(&engine.config))).collect();
    let reply = engine.reply();
    reply.map(values.len());
    values.into_iter().for_each(|(name, value)| reply.field(name).bulk(value));
    Ok(())
}
