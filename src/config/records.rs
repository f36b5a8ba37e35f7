//! The kinds of setting whose value is one or more records of several words.

use std::{fmt, str};

use itertools::Itertools;

use super::Cause;
use super::kind::{Choice, Integer, Kind, Size, must_be};
use crate::integer::parse_integer;
use crate::keyspace::{Definition, Grammar};

fn records<const WORDS: usize>(words: &[String], of: &str) -> Result<Vec<[String; WORDS]>, Cause> {
    match words.as_chunks() {
        (records, []) => Ok(records.to_vec()),
        _ => Err(Cause::MustBe(format!("groups of {of}"))),
    }
}

/// Save when this many seconds have passed and this many changes were made.
#[derive(Clone, Copy)]
pub struct SaveRule {
    pub seconds: u32,
    pub changes: u32,
}

impl SaveRule {
    /// What Redis does when it is told nothing.
    pub const STOCK: [Self; 3] = [
        Self { seconds: 3600, changes: 1 },
        Self { seconds: 300, changes: 100 },
        Self { seconds: 60, changes: 10_000 },
    ];
}

pub struct SaveRules;

impl Kind for SaveRules {
    type Value = Vec<SaveRule>;
    const TAKES_SEVERAL: bool = true;

    fn describe(&self) -> String {
        "seconds changes ...".to_owned()
    }

    fn parse(&self, words: &[String]) -> Result<Self::Value, Cause> {
        let rule = |[seconds, changes]: [String; 2]| {
            let seconds = Integer(1, u32::MAX).parse(&[seconds])?;
            Ok(SaveRule { seconds, changes: Integer(0, u32::MAX).parse(&[changes])? })
        };
        records(words, "seconds and changes")?.into_iter().map(rule).collect()
    }

    fn show(&self, rules: &Self::Value) -> Vec<String> {
        rules
            .iter()
            .flat_map(|rule| [rule.seconds, rule.changes])
            .map(|it| it.to_string())
            .collect()
    }
}

/// The unsent bytes at which a client is dropped, or 0 for no limit.
#[derive(Clone, Copy, Default)]
pub struct OutputLimit {
    pub hard: usize,
    /// It counts once the client has been over it for `soft_seconds`.
    pub soft: usize,
    pub soft_seconds: u32,
}

#[derive(Clone, Copy)]
pub struct OutputLimits {
    pub normal: OutputLimit,
    pub replica: OutputLimit,
    pub subscriber: OutputLimit,
}

impl Default for OutputLimits {
    fn default() -> Self {
        let of = |hard: usize| OutputLimit { hard, ..OutputLimit::default() };
        Self { normal: OutputLimit::default(), replica: of(256 << 20), subscriber: of(32 << 20) }
    }
}

pub struct OutputClasses;

impl Kind for OutputClasses {
    type Value = OutputLimits;
    const TAKES_SEVERAL: bool = true;

    fn describe(&self) -> String {
        "class size soft-size seconds ...".to_owned()
    }

    fn parse(&self, words: &[String]) -> Result<OutputLimits, Cause> {
        let mut limits = OutputLimits::default();
        self.update(&mut limits, words).map(|()| limits)
    }

    /// The classes that aren't named keep their limits. Naming none brings back the defaults.
    fn update(&self, limits: &mut OutputLimits, words: &[String]) -> Result<(), Cause> {
        let classes = Choice(&[("normal", 0), ("replica", 1), ("slave", 1), ("pubsub", 2)]);
        if words.is_empty() {
            *limits = OutputLimits::default();
        }
        for [class, hard, soft, seconds] in records(words, "class, size, soft size and seconds")? {
            let OutputLimits { normal, replica, subscriber } = limits;
            *[normal, replica, subscriber][classes.parse(&[class])?] = OutputLimit {
                hard: Size::ANY.parse(&[hard])?,
                soft: Size::ANY.parse(&[soft])?,
                soft_seconds: Integer(0, u32::MAX).parse(&[seconds])?,
            };
        }
        Ok(())
    }

    fn show(&self, limits: &OutputLimits) -> Vec<String> {
        let classes =
            [("normal", limits.normal), ("slave", limits.replica), ("pubsub", limits.subscriber)];
        let words = |(class, OutputLimit { hard, soft, soft_seconds }): (&str, _)| {
            [class.to_owned(), hard.to_string(), soft.to_string(), soft_seconds.to_string()]
        };
        classes.into_iter().flat_map(words).collect()
    }
}

/// What SHUTDOWN or a signal asks for.
#[derive(Clone, Copy, Default)]
pub struct StopMode {
    /// Whether to write a dump. Unless it says, the `save` rules decide.
    pub saves: Option<bool>,
    /// Whether to stop even if the data can't be written.
    pub is_forced: bool,
}

impl StopMode {
    /// Only what a later request says outright overrides an earlier one.
    pub fn after(self, earlier: Self) -> Self {
        Self { saves: self.saves.or(earlier.saves), is_forced: self.is_forced || earlier.is_forced }
    }
}

pub struct StopModes;

impl Kind for StopModes {
    type Value = StopMode;
    const TAKES_SEVERAL: bool = true;

    fn describe(&self) -> String {
        "default, save, nosave, now, force ...".to_owned()
    }

    fn parse(&self, words: &[String]) -> Result<StopMode, Cause> {
        let mut mode = StopMode::default();
        words.first().ok_or(Cause::NoValue)?;
        for word in words {
            match word.to_ascii_lowercase().as_str() {
                // A stop never waits for replicas. The last two are for Valkey's cluster.
                "default" | "now" | "safe" | "failover" => {}
                "force" => mode.is_forced = true,
                "save" if mode.saves != Some(false) => mode.saves = Some(true),
                "nosave" if mode.saves != Some(true) => mode.saves = Some(false),
                "save" | "nosave" => return Err(must_be("save or nosave, but not both")),
                _ => return Err(Cause::NotAChoice("default, save, nosave, now, force".into())),
            }
        }
        Ok(mode)
    }

    fn show(&self, mode: &StopMode) -> Vec<String> {
        let saves = mode.saves.map(|saves| if saves { "save" } else { "nosave" });
        let words = saves.into_iter().chain(mode.is_forced.then_some("force"));
        words.pad_using(1, |_| "default").map(str::to_owned).collect()
    }
}

/// A command's name and its new one, which is empty to disable it.
pub struct Renames;

impl Kind for Renames {
    type Value = Vec<[String; 2]>;
    const TAKES_SEVERAL: bool = true;

    fn describe(&self) -> String {
        "command name".to_owned()
    }

    fn parse(&self, words: &[String]) -> Result<Self::Value, Cause> {
        records(words, "a command and its new name")
    }

    fn show(&self, renames: &Self::Value) -> Vec<String> {
        renames.concat()
    }
}

pub struct Definitions;

impl Kind for Definitions {
    type Value = Vec<Definition>;
    const TAKES_SEVERAL: bool = true;

    fn describe(&self) -> String {
        "pattern HIGH or LOW [option of ZBOARD DEFINE]... ...".to_owned()
    }

    fn parse(&self, words: &[String]) -> Result<Self::Value, Cause> {
        Ok(Definition::parse_all(words, Grammar::Current)?)
    }

    fn show(&self, definitions: &Self::Value) -> Vec<String> {
        let words = definitions.iter().flat_map(Definition::words);
        words.map(|word| String::from_utf8_lossy(&word).into()).collect()
    }
}

/// The server that a replica follows.
#[derive(Clone, PartialEq, Eq)]
pub struct Primary {
    pub host: String,
    pub port: u16,
}

impl Primary {
    /// `NO ONE` names none.
    pub fn parse(host: &[u8], port: &[u8]) -> Result<Option<Self>, Cause> {
        if host.eq_ignore_ascii_case(b"no") && port.eq_ignore_ascii_case(b"one") {
            return Ok(None);
        }
        let port = parse_integer(port).and_then(|port| port.try_into().ok());
        let is_name =
            |host: &&str| !host.is_empty() && host.bytes().all(|it| it.is_ascii_graphic());
        let host = str::from_utf8(host).ok().filter(is_name);
        Ok(Some(Self {
            port: port.ok_or(Cause::InvalidPrimary("port"))?,
            host: host.ok_or(Cause::InvalidPrimary("host"))?.to_owned(),
        }))
    }
}

impl fmt::Display for Primary {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}", self.host, self.port)
    }
}

pub struct HostAndPort;

impl Kind for HostAndPort {
    type Value = Option<Primary>;
    const TAKES_SEVERAL: bool = true;

    fn describe(&self) -> String {
        "host port".to_owned()
    }

    fn parse(&self, words: &[String]) -> Result<Self::Value, Cause> {
        match words {
            [] => Ok(None),
            [host, port] => Primary::parse(host.as_bytes(), port.as_bytes()),
            _ => Err(Cause::MustBe("a host and a port".to_owned())),
        }
    }

    fn show(&self, primary: &Self::Value) -> Vec<String> {
        primary.iter().flat_map(|it| [it.host.clone(), it.port.to_string()]).collect()
    }
}
