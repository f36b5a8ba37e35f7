//! The one table of settings, behind the flags and CONFIG.

use std::str::FromStr;

use super::Config;
use crate::keyspace::DATABASES;

pub struct Setting {
    pub name: &'static str,
    pub summary: &'static str,
    pub get: fn(&Config) -> String,
    /// Fails with the cause, and what to give instead.
    pub set: fn(&mut Config, &str) -> Result<(), String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogLevel {
    Debug,
    Verbose,
    Notice,
    Warning,
    Nothing,
}

const LOG_LEVELS: [(&str, LogLevel); 5] = [
    ("debug", LogLevel::Debug),
    ("verbose", LogLevel::Verbose),
    ("notice", LogLevel::Notice),
    ("warning", LogLevel::Warning),
    ("nothing", LogLevel::Nothing),
];

fn parse<T: FromStr>(value: &str, wanted: &str) -> Result<T, String> {
    value.parse().map_err(|_| format!("'{value}' is not {wanted}"))
}

fn require(value: &str, only: &str, why: &str) -> Result<(), String> {
    if value.eq_ignore_ascii_case(only) {
        Ok(())
    } else {
        Err(format!("{why}; give \"{only}\" or leave it out"))
    }
}

const NO_PERSISTENCE: &str = "zsetd keeps its data in memory only";

pub const SETTINGS: &[Setting] = &[
    Setting {
        name: "port",
        summary: "The TCP port; 0 takes a free one",
        get: |config| config.port.to_string(),
        set: |config, value| parse(value, "a port from 0 to 65535").map(|port| config.port = port),
    },
    Setting {
        name: "bind",
        summary: "The IP address to listen on",
        get: |config| config.bind[0].ip.to_string(),
        set: |config, value| {
            parse(value, "an IP address such as 0.0.0.0").map(|ip| config.bind[0].ip = ip)
        },
    },
    Setting {
        name: "dir",
        summary: "The data folder, which must exist",
        get: |config| config.dir.display().to_string(),
        set: |config, value| parse(value, "a path").map(|dir| config.dir = dir),
    },
    Setting {
        name: "requirepass",
        summary: "The password that clients must give",
        get: |config| config.requirepass.clone(),
        set: |config, value| parse(value, "text").map(|password| config.requirepass = password),
    },
    Setting {
        name: "loglevel",
        summary: "debug, verbose, notice, warning or nothing",
        get: |config| LOG_LEVELS[config.loglevel as usize].0.to_owned(),
        set: |config, value| {
            let found = LOG_LEVELS.iter().find(|(name, _)| name.eq_ignore_ascii_case(value));
            config.loglevel = found
                .ok_or(format!("'{value}' is not debug, verbose, notice, warning or nothing"))?
                .1;
            Ok(())
        },
    },
    Setting {
        name: "databases",
        summary: "The number of databases, which is fixed",
        get: |_| DATABASES.to_string(),
        set: |_, value| require(value, &DATABASES.to_string(), "the number of databases is fixed"),
    },
    Setting {
        name: "save",
        summary: "Only \"\": there are no snapshots",
        get: |_| String::new(),
        set: |_, value| require(value, "", NO_PERSISTENCE),
    },
    Setting {
        name: "appendonly",
        summary: "Only no: there is no log",
        get: |_| "no".to_owned(),
        set: |_, value| require(value, "no", NO_PERSISTENCE),
    },
];
