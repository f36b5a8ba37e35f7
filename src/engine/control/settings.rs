//! CONFIG.

use super::{container, controls, help};
use crate::command::{self, Args, Keys};
use crate::config::{Cause, Config, Setting, Traits};
use crate::engine::{Engine, Error, Result};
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
    let (pairs, []) = args.rest.as_chunks() else { return Err(command::Error::Syntax.into()) };
    let config = changed(&engine.config, pairs)?;
    if config.dir.is_none() && (config.appendonly || !config.save.is_empty()) {
        return Err(Error::NoFolder);
    }
    engine.persistence.compaction.is_wanted |= config.appendonly && !engine.config.appendonly;
    engine.config = config;
    engine.host.attend();
    (engine.config.on_change)(&engine.config);
    engine.reply().ok();
    Ok(())
}

/// As in Redis, every name is checked before any value.
fn changed(config: &Config, pairs: &[[&[u8]; 2]]) -> Result<Config> {
    let refused = |name, cause| Error::Setting(Box::new((name, cause)));
    let mut changes: Vec<(String, &Setting, &[u8])> = Vec::new();
    for [name, value] in pairs {
        let name = String::from_utf8_lossy(name).into_owned();
        let Some(setting) = Setting::find(&name).filter(|it| !it.is(Traits::UNLISTED)) else {
            return Err(Error::UnknownSetting(name.into()));
        };
        if setting.is(Traits::PROTECTED) {
            return Err(refused(name, Cause::Protected));
        } else if !setting.is(Traits::LIVE) {
            return Err(refused(name, Cause::Immutable));
        } else if changes.iter().any(|(earlier, ..)| earlier.eq_ignore_ascii_case(&name)) {
            return Err(refused(name, Cause::Duplicate));
        }
        changes.push((name, setting, value));
    }
    let mut config = config.clone();
    for (name, setting, value) in changes {
        String::from_utf8(value.to_vec())
            .map_err(|_| Cause::NotText)
            .and_then(|value| setting.set(&mut config, &[value]))
            .map_err(|cause| refused(name.to_ascii_lowercase(), cause))?;
    }
    Ok(config)
}

fn rewrite(engine: &mut Engine, _: Args) -> Result {
    engine.config.rewrite_file().map_err(|error| Error::Failed(error.to_string().into()))?;
    engine.reply().ok();
    Ok(())
}
