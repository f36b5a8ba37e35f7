//! The settings of Redis and Valkey that zsetd doesn't have.

use super::setting::{Effect, Setting, Traits};

const NO_TLS: &str = "zsetd has no TLS; put a TLS proxy before it";
const NO_USERS: &str = "zsetd has one user, who may do everything; requirepass sets the password";

/// An unrestricted user, as CONFIG REWRITE spells it in Redis and Valkey.
const OPEN_USER: &[&str] = &[
    "default on nopass sanitize-payload ~* &* +@all",
    "default on nopass sanitize-payload ~* &* alldbs +@all",
    "default on nopass ~* &* +@all",
    "default on nopass ~* +@all",
];

const DIRECTIVE: Traits = Traits::UNLISTED.union(Traits::REPEATS);
const SECRET: Traits = Traits::LIVE.union(Traits::SECRET);

const SPECIAL: &[Setting] = &[
    refused("tls-port", Traits::LIVE, &["0"], NO_TLS),
    refused("tls-replication", Traits::LIVE, &["no"], NO_TLS),
    refused("tls-cluster", Traits::LIVE, &["no"], NO_TLS),
    refused("user", DIRECTIVE, OPEN_USER, NO_USERS),
    refused("aclfile", Traits::empty(), &[""], NO_USERS),
    refused("rename-command", DIRECTIVE, &[], "zsetd can't rename or disable commands"),
    refused("loadmodule", DIRECTIVE, &[], "zsetd has no modules"),
    refused("sentinel", DIRECTIVE, &[], "zsetd is not a Sentinel"),
    refused("notify-keyspace-events", Traits::LIVE, &[""], "zsetd sends no keyspace notifications"),
    refused("cluster-enabled", Traits::empty(), &["no"], "zsetd has no cluster mode"),
    ignored("tls-key-file-pass", SECRET, ""),
    ignored("tls-client-key-file-pass", SECRET, ""),
    ignored("cluster-config-file", Traits::empty(), "nodes.conf"),
];

const fn refused(
    names: &'static str,
    traits: Traits,
    harmless: &'static [&'static str],
    why: &'static str,
) -> Setting {
    Setting { names, traits, effect: Effect::Refused { harmless, why } }
}

const fn ignored(names: &'static str, traits: Traits, default: &'static str) -> Setting {
    Setting { names, traits, effect: Effect::Ignored { default } }
}

pub fn settings() -> impl Iterator<Item = Setting> {
    let lines = include_str!("ignored.txt").lines().filter(|line| !line.starts_with('#'));
    SPECIAL.iter().copied().chain(lines.map(|line| {
        let (names, default) = line.split_once(' ').unwrap_or((line, ""));
        ignored(names, Traits::LIVE, default)
    }))
}
