//! The kinds of setting whose value is one or more records of several words.

use std::{fmt, str};

use super::Cause;
use super::kind::{Choice, Integer, Kind, Size};
use crate::integer::parse_integer;
use crate::keyspace::Definition;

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

/// The unsent bytes at which each class of client is dropped, or 0 for no limit.
#[derive(Clone, Copy)]
pub struct OutputLimits {
    pub normal: usize,
    pub replica: usize,
    pub subscriber: usize,
}

impl Default for OutputLimits {
    fn default() -> Self {
        Self { normal: 0, replica: 256 << 20, subscriber: 32 << 20 }
    }
}

/// Redis's soft limits are read, and have no effect.
pub struct OutputClasses;

impl Kind for OutputClasses {
    type Value = OutputLimits;
    const TAKES_SEVERAL: bool = true;

    fn describe(&self) -> String {
        "class size soft-size seconds ...".to_owned()
    }

    fn parse(&self, words: &[String]) -> Result<OutputLimits, Cause> {
        let classes = Choice(&[("normal", 0), ("replica", 1), ("slave", 1), ("pubsub", 2)]);
        let mut limits = OutputLimits::default();
        for [class, hard, soft, seconds] in records(words, "class, size, soft size and seconds")? {
            let OutputLimits { normal, replica, subscriber } = &mut limits;
            *[normal, replica, subscriber][classes.parse(&[class])?] = Size::ANY.parse(&[hard])?;
            Size::ANY.parse(&[soft])?;
            Integer(0, u32::MAX).parse(&[seconds])?;
        }
        Ok(limits)
    }

    fn show(&self, limits: &OutputLimits) -> Vec<String> {
        let OutputLimits { normal, replica, subscriber } = limits;
        let all = format!("normal {normal} 0 0 slave {replica} 0 0 pubsub {subscriber} 0 0");
        all.split(' ').map(str::to_owned).collect()
    }
}

pub struct Definitions;

impl Kind for Definitions {
    type Value = Vec<Definition>;
    const TAKES_SEVERAL: bool = true;

    fn describe(&self) -> String {
        "pattern HIGH or LOW [CAP n] ...".to_owned()
    }

    fn parse(&self, words: &[String]) -> Result<Self::Value, Cause> {
        Ok(Definition::parse_all(words)?)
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
