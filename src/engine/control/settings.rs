//! CONFIG.

use super::{container, controls, help};
use crate::command::{Args, Error, Keys, Result};
use crate::config::{Cause, Config, RewriteError, Setting, Traits};
use crate::engine::Engine;
use crate::glob;

controls! {
    "server";
    "config" -2 [] Keys::NONE => container, "", "Reads and changes settings.";
    "config|get" -3 [ADMIN NOSCRIPT LOADING STALE] Keys::NONE => get,
        "pattern [pattern ...]", "Gives the settings whose names match a glob.";
    "config|set" -4 [ADMIN NOSCRIPT LOADING STALE] Keys::NONE => set,
        "name value [name value ...]", "Changes settings: all of them, or none.";
    "config|rewrite" 2 [ADMIN NOSCRIPT LOADING STALE] Keys::NONE => rewrite,
        "", "Writes the running settings to the config file.";
    "config|help" 2 [LOADING STALE] Keys::NONE => help, "", "Lists the subcommands.";
}

#[derive(Debug, thiserror::Error)]
enum Refusal {
    #[error("ERR Unknown option or number of arguments for CONFIG SET - '{0}'")]
    Unknown(String),
    #[error("ERR CONFIG SET failed (possibly related to argument '{0}') - {1}")]
    Set(String, Cause),
    #[error("ERR {0}")]
    Rewrite(RewriteError),
}

fn get(engine: &mut Engine, args: Args) -> Result {
    let patterns: Vec<_> = args.rest.iter().map(|arg| (*arg, arg.to_ascii_lowercase())).collect();
    let mut found = Vec::new();
    for setting in Setting::all().filter(|setting| !setting.is(Traits::UNLISTED)) {
        for name in setting.names().map(str::as_bytes) {
            if let Some((typed, pattern)) = patterns.iter().find(|it| glob::matches(&it.1, name)) {
                // A name asked for in full comes back in the client's own letter case.
                let name = if pattern == name { typed } else { name };
                found.push((name, setting.text(&engine.config)));
            }
        }
    }
    let reply = engine.reply();
    reply.map(found.len());
    for (name, value) in found {
        reply.bulk(name);
        reply.bulk(value);
    }
    Ok(())
}

fn set(engine: &mut Engine, args: Args) -> Result {
    let (pairs, []) = args.rest.as_chunks() else { return Err(Error::Syntax) };
    match changed(&engine.config, pairs) {
        Ok(config) => {
            (config.on_change)(&config);
            engine.config = config;
            engine.reply().ok();
        }
        Err(refusal) => engine.reply().error(&refusal),
    }
    Ok(())
}

/// As in Redis, every name is checked before any value.
fn changed(config: &Config, pairs: &[[&[u8]; 2]]) -> Result<Config, Refusal> {
    let mut changes: Vec<(String, &Setting, &[u8])> = Vec::new();
    for [name, value] in pairs {
        let name = String::from_utf8_lossy(name).into_owned();
        let Some(setting) = Setting::find(&name).filter(|it| !it.is(Traits::UNLISTED)) else {
            return Err(Refusal::Unknown(name));
        };
        if setting.is(Traits::PROTECTED) {
            return Err(Refusal::Set(name, Cause::Protected));
        } else if !setting.is(Traits::LIVE) {
            return Err(Refusal::Set(name, Cause::Immutable));
        } else if changes.iter().any(|(earlier, ..)| earlier.eq_ignore_ascii_case(&name)) {
            return Err(Refusal::Set(name, Cause::Duplicate));
        }
        changes.push((name, setting, value));
    }
    let mut config = config.clone();
    for (name, setting, value) in changes {
        String::from_utf8(value.to_vec())
            .map_err(|_| Cause::NotText)
            .and_then(|value| setting.set(&mut config, &[value]))
            .map_err(|cause| Refusal::Set(name.to_ascii_lowercase(), cause))?;
    }
    Ok(config)
}

fn rewrite(engine: &mut Engine, _: Args) -> Result {
    match engine.config.rewrite_file() {
        Ok(()) => engine.reply().ok(),
        Err(error) => engine.reply().error(&Refusal::Rewrite(error)),
    }
    Ok(())
}
