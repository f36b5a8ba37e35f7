//! CONFIG.

use std::rc::Rc;

use super::{Caller, Then, container, controls, help};
use crate::command::{self, Args, Keys, SERVER};
use crate::config::{Cause, Config, Setting, Traits, rewrite_file};
use crate::engine::parts::presets::Presets;
use crate::engine::parts::users::Users;
use crate::engine::parts::waits;
use crate::engine::{Error, Host, Result, declared_users};
use crate::glob;
use crate::keyspace::Keyspace;
use crate::storage::Storage;

controls! {
    FAMILY = SERVER;
    "config" -2 [] Keys::NONE => container[], "", "Reads and changes settings.";
    "config|get" -3 [ADMIN NOSCRIPT LOADING STALE] Keys::NONE => get[config keyspace presets],
        "pattern [pattern ...]", "Gives the settings whose names match a glob.";
    "config|set" -4 [ADMIN NOSCRIPT LOADING STALE SECRETS] Keys::NONE => set[config users host storage],
        "name value [name value ...]", "Changes settings: all of them, or none.";
    "config|rewrite" 2 [ADMIN NOSCRIPT LOADING STALE] Keys::NONE => rewrite[config users keyspace presets],
        "", "Writes the running settings to the config file.";
    "config|help" 2 [LOADING STALE] Keys::NONE => help[], "", "Lists the subcommands.";
}

/// The settings, with their boards as ZBOARD has left them: the next start applies those again.
fn running(config: &Config, keyspace: &Keyspace, presets: &Presets) -> Config {
    let boards = config.boards.iter().filter_map(|given| {
        keyspace.boards().definition_of(&given.pattern).or(presets.are_due().then_some(given))
    });
    let mut running = config.clone();
    running.boards = boards.cloned().collect();
    running
}

fn get(
    mut client: Caller,
    args: Args,
    config: &Config,
    keyspace: &Keyspace,
    presets: &Presets,
) -> Result {
    let patterns: Vec<_> = args.rest.iter().map(|arg| (*arg, arg.to_ascii_lowercase())).collect();
    let (config, mut found) = (running(config, keyspace, presets), Vec::new());
    for setting in Setting::all().filter(|setting| !setting.is(Traits::UNLISTED)) {
        for name in setting.names().map(str::as_bytes) {
            if let Some((typed, pattern)) = patterns.iter().find(|it| glob::matches(&it.1, name)) {
                // A name asked for in full comes back in the client's own letter case.
                let name = if pattern == name { typed } else { name };
                found.push((name, setting.text(&config)));
            }
        }
    }
    let reply = &mut client.reply;
    reply.map(found.len());
    for (name, value) in found {
        reply.bulk(name);
        reply.bulk(value);
    }
    Ok(())
}

fn set(
    mut client: Caller,
    args: Args,
    config: &mut Config,
    users: &mut Users,
    host: &Rc<dyn Host>,
    storage: &Option<Storage>,
) -> Result<Then> {
    let (pairs, []) = args.rest.as_chunks() else { return Err(command::Error::Syntax.into()) };
    let new = changed(config, pairs)?;
    if storage.is_none() && (new.appendonly || !new.save.is_empty()) {
        return Err(Error::NoFolder);
    }
    let names = || pairs.iter().map(|[name, _]| String::from_utf8_lossy(name).to_ascii_lowercase());
    // A renewed certificate often has the old one's path.
    if let Some(name) = names().find(|name| name.starts_with("tls-")) {
        let renewed = host.renew_certificates(&new);
        renewed.map_err(|why| Error::Setting(Box::new((name, Cause::Tls(why)))))?;
    }
    if names().any(|name| name == "requirepass") {
        users.set_default_password(&new.requirepass);
    }
    let names_log = names().any(|name| name == "appendonly");
    let has_log = config.appendonly && storage.as_ref().is_some_and(Storage::has_log_file);
    let starts_log = names_log && new.appendonly && !has_log;
    *config = new;
    host.attend();
    (config.on_change)(config);
    // OK means that the data is in the log.
    if starts_log {
        return Ok(Then::Wait(waits::Cause::Log { is_answered: false }));
    }
    client.reply.ok();
    Ok(Then::Done)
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
        if setting.is(Traits::CONFIRMED) && setting.text(config).as_bytes() == *value {
            continue;
        } else if setting.is(Traits::PROTECTED) {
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

fn rewrite(
    mut client: Caller,
    _: Args,
    config: &Config,
    users: &Users,
    keyspace: &Keyspace,
    presets: &Presets,
) -> Result {
    let mut running = running(config, keyspace, presets);
    let is_unchanged = || declared_users(config).is_ok_and(|it| it.lines() == users.lines());
    if config.aclfile.is_none() && !is_unchanged() {
        running.users = users.iter().map(|it| config.declaration_of(&it.name, &it.user)).collect();
    }
    rewrite_file(&running).map_err(|error| Error::Failed(error.to_string().into()))?;
    client.reply.ok();
    Ok(())
}
