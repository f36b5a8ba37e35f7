//! The kinds of value that settings take, and their spelling.

use std::fmt::Display;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::path::PathBuf;

use super::{BindAddress, Cause, LOG};
use crate::integer::parse_integer;
use crate::keyspace::{MAX_DATABASES, MIN_DATABASES};

pub(super) trait Kind {
    type Value;
    const TAKES_SEVERAL: bool = false;

    /// A few words for `--help` and the docs.
    fn describe(&self) -> String;
    fn parse(&self, words: &[String]) -> Result<Self::Value, Cause>;
    /// Words that `parse` turns back into `value`.
    fn show(&self, value: &Self::Value) -> Vec<String>;

    fn update(&self, value: &mut Self::Value, words: &[String]) -> Result<(), Cause> {
        self.parse(words).map(|new| *value = new)
    }
}

pub fn one(words: &[String]) -> Result<&str, Cause> {
    match words {
        [] => Err(Cause::NoValue),
        [word] => Ok(word),
        _ => Err(Cause::SeveralValues),
    }
}

pub fn must_be(wanted: impl Display) -> Cause {
    Cause::MustBe(wanted.to_string())
}

fn between(min: impl Display, max: impl Display) -> Cause {
    must_be(format_args!("between {min} and {max} inclusive"))
}

pub struct YesNo;

impl Kind for YesNo {
    type Value = bool;

    fn describe(&self) -> String {
        "yes, no".to_owned()
    }

    fn parse(&self, words: &[String]) -> Result<bool, Cause> {
        match one(words)?.to_ascii_lowercase().as_str() {
            "yes" => Ok(true),
            "no" => Ok(false),
            _ => Err(must_be("'yes' or 'no'")),
        }
    }

    fn show(&self, value: &bool) -> Vec<String> {
        vec![if *value { "yes" } else { "no" }.to_owned()]
    }
}

/// From the first to the second, inclusive.
pub struct Integer<T>(pub T, pub T);

impl<T: TryFrom<i64> + PartialOrd + Display> Kind for Integer<T> {
    type Value = T;

    fn describe(&self) -> String {
        "number".to_owned()
    }

    fn parse(&self, words: &[String]) -> Result<T, Cause> {
        let Self(min, max) = self;
        let value = parse_integer(one(words)?.as_bytes()).ok_or(Cause::NotAnInteger)?;
        let value = T::try_from(value).ok().filter(|value| (min..=max).contains(&value));
        value.ok_or_else(|| between(min, max))
    }

    fn show(&self, value: &T) -> Vec<String> {
        vec![value.to_string()]
    }
}

/// A port that may be off. `Some(0)` asks for a free one.
pub struct ExtraPort;

impl Kind for ExtraPort {
    type Value = Option<u16>;

    fn describe(&self) -> String {
        "number, auto".to_owned()
    }

    fn parse(&self, words: &[String]) -> Result<Option<u16>, Cause> {
        match one(words)?.eq_ignore_ascii_case("auto") {
            true => Ok(Some(0)),
            false => Integer(0, u16::MAX).parse(words).map(|port| (port > 0).then_some(port)),
        }
    }

    fn show(&self, value: &Option<u16>) -> Vec<String> {
        vec![if *value == Some(0) { "auto".to_owned() } else { value.unwrap_or(0).to_string() }]
    }
}

/// Bytes, from the first to the second.
pub struct Size(pub usize, pub usize);

impl Size {
    pub const ANY: Self = Self::at_least(0);

    pub const fn at_least(bytes: usize) -> Self {
        Self(bytes, isize::MAX as usize)
    }
}

fn parse_size(text: &str) -> Option<usize> {
    // As Redis reads an unset variable.
    let text = if text.is_empty() { "0" } else { text };
    let digits = text.trim_end_matches(char::is_alphabetic);
    let unit = match text[digits.len()..].to_ascii_lowercase().as_str() {
        "" | "b" => 1,
        "k" => 1_000,
        "m" => 1_000_000,
        "g" => 1_000_000_000,
        "kb" => 1 << 10,
        "mb" => 1 << 20,
        "gb" => 1 << 30,
        _ => return None,
    };
    digits.parse::<usize>().ok()?.checked_mul(unit)
}

impl Kind for Size {
    type Value = usize;

    fn describe(&self) -> String {
        "size".to_owned()
    }

    fn parse(&self, words: &[String]) -> Result<usize, Cause> {
        let &Self(min, max) = self;
        let bytes = parse_size(one(words)?).ok_or_else(|| must_be("a memory value"))?;
        (min..=max).contains(&bytes).then_some(bytes).ok_or_else(|| between(min, max))
    }

    fn show(&self, value: &usize) -> Vec<String> {
        vec![value.to_string()]
    }
}

pub struct Choice<T: 'static>(pub &'static [(&'static str, T)]);

impl<T: Copy + PartialEq> Kind for Choice<T> {
    type Value = T;

    fn describe(&self) -> String {
        self.0.iter().map(|&(name, _)| name).collect::<Vec<_>>().join(", ")
    }

    fn parse(&self, words: &[String]) -> Result<T, Cause> {
        let word = one(words)?;
        let found = self.0.iter().find(|(name, _)| name.eq_ignore_ascii_case(word));
        found.map(|&(_, value)| value).ok_or_else(|| Cause::NotAChoice(self.describe()))
    }

    fn show(&self, value: &T) -> Vec<String> {
        let found = self.0.iter().find(|(_, own)| own == value);
        found.iter().map(|(name, _)| name.to_string()).collect()
    }
}

pub struct Percentiles;

impl Kind for Percentiles {
    type Value = Vec<f64>;
    const TAKES_SEVERAL: bool = true;

    fn describe(&self) -> String {
        "number ...".to_owned()
    }

    fn parse(&self, words: &[String]) -> Result<Vec<f64>, Cause> {
        let read = |word: &str| word.parse().ok().filter(|it| (0.0..=100.0).contains(it));
        let all = words.iter().flat_map(|word| word.split_whitespace()).map(read);
        all.collect::<Option<_>>().ok_or_else(|| must_be("percentiles between 0 and 100"))
    }

    fn show(&self, value: &Vec<f64>) -> Vec<String> {
        value.iter().map(f64::to_string).collect()
    }
}

pub struct Text;

impl Kind for Text {
    type Value = String;

    fn describe(&self) -> String {
        "text".to_owned()
    }

    fn parse(&self, words: &[String]) -> Result<String, Cause> {
        one(words).map(str::to_owned)
    }

    fn show(&self, value: &String) -> Vec<String> {
        vec![value.clone()]
    }
}

pub struct Path;

impl Kind for Path {
    type Value = PathBuf;

    fn describe(&self) -> String {
        "path".to_owned()
    }

    fn parse(&self, words: &[String]) -> Result<PathBuf, Cause> {
        let path = Some(one(words)?).filter(|path| !path.is_empty());
        path.map(PathBuf::from).ok_or_else(|| must_be("a path"))
    }

    fn show(&self, value: &PathBuf) -> Vec<String> {
        vec![value.display().to_string()]
    }
}

/// A name in the data folder.
pub struct FileName;

impl Kind for FileName {
    type Value = String;

    fn describe(&self) -> String {
        "file name".to_owned()
    }

    fn parse(&self, words: &[String]) -> Result<String, Cause> {
        let is_fine =
            |name: &&str| !name.is_empty() && !name.contains('/') && !name.starts_with(LOG);
        let name = Some(one(words)?).filter(is_fine).map(str::to_owned);
        name.ok_or_else(|| must_be("a file name without a path, and not the log's"))
    }

    /// Redis takes an empty name, from those who don't mean to use the file.
    fn update(&self, value: &mut String, words: &[String]) -> Result<(), Cause> {
        if words == [""] { Ok(()) } else { self.parse(words).map(|name| *value = name) }
    }

    fn show(&self, value: &String) -> Vec<String> {
        vec![value.clone()]
    }
}

/// A file's permissions.
pub struct Mode;

impl Kind for Mode {
    type Value = u32;

    fn describe(&self) -> String {
        "octal mode".to_owned()
    }

    fn parse(&self, words: &[String]) -> Result<u32, Cause> {
        let mode = u32::from_str_radix(one(words)?, 8).ok().filter(|&mode| mode <= 0o777);
        mode.ok_or_else(|| must_be("an octal mode from 0 to 777"))
    }

    fn show(&self, value: &u32) -> Vec<String> {
        vec![format!("{value:o}")]
    }
}

pub struct Address;

impl Kind for Address {
    type Value = BindAddress;

    fn describe(&self) -> String {
        "address".to_owned()
    }

    fn parse(&self, words: &[String]) -> Result<BindAddress, Cause> {
        let word = one(words)?;
        let optional = word.strip_prefix('-');
        let is_in_name = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        let host = match optional.unwrap_or(word) {
            "*" => Ipv4Addr::UNSPECIFIED.to_string(),
            "::*" => Ipv6Addr::UNSPECIFIED.to_string(),
            name if name.eq_ignore_ascii_case("localhost") => Ipv4Addr::LOCALHOST.to_string(),
            ip if let Ok(ip) = ip.parse::<IpAddr>() => ip.to_string(),
            name if !name.is_empty() && name.chars().all(is_in_name) => name.to_owned(),
            _ => return Err(must_be("an IP address, a host name, * or ::*")),
        };
        Ok(BindAddress { host, optional: optional.is_some() })
    }

    fn show(&self, value: &BindAddress) -> Vec<String> {
        vec![format!("{}{}", if value.optional { "-" } else { "" }, value.host)]
    }
}

pub struct Databases;

impl Kind for Databases {
    type Value = usize;

    fn describe(&self) -> String {
        format!("1 to {MAX_DATABASES}")
    }

    fn parse(&self, words: &[String]) -> Result<usize, Cause> {
        Integer(1, MAX_DATABASES).parse(words).map(|wanted| wanted.max(MIN_DATABASES))
    }

    fn show(&self, value: &usize) -> Vec<String> {
        vec![value.to_string()]
    }
}

/// `""` for none.
pub struct Optional<K>(pub K);

impl<K: Kind> Kind for Optional<K> {
    type Value = Option<K::Value>;
    const TAKES_SEVERAL: bool = K::TAKES_SEVERAL;

    fn describe(&self) -> String {
        self.0.describe()
    }

    fn parse(&self, words: &[String]) -> Result<Self::Value, Cause> {
        match words {
            [] if K::TAKES_SEVERAL => Ok(None),
            [word] if word.is_empty() => Ok(None),
            _ => self.0.parse(words).map(Some),
        }
    }

    fn show(&self, value: &Self::Value) -> Vec<String> {
        value.iter().flat_map(|value| self.0.show(value)).collect()
    }
}

/// Items of one word each, with the least and the most of them.
pub struct List<K>(pub K, pub usize, pub usize);

impl<K: Kind> Kind for List<K> {
    type Value = Vec<K::Value>;
    const TAKES_SEVERAL: bool = true;

    fn describe(&self) -> String {
        format!("{} ...", self.0.describe())
    }

    fn parse(&self, words: &[String]) -> Result<Self::Value, Cause> {
        let Self(item, min, max) = self;
        if !(min..=max).contains(&&words.len()) {
            return Err(must_be(format_args!("a list of {min} to {max} values")));
        }
        words.chunks(1).map(|word| item.parse(word)).collect()
    }

    fn show(&self, value: &Self::Value) -> Vec<String> {
        value.iter().flat_map(|item| self.0.show(item)).collect()
    }
}

/// Three numbers, or nothing.
pub struct Version;

impl Kind for Version {
    type Value = String;

    fn describe(&self) -> String {
        "version".to_owned()
    }

    fn parse(&self, words: &[String]) -> Result<String, Cause> {
        let text = one(words)?;
        let is_number =
            |part: &str| part.bytes().all(|it| it.is_ascii_digit()) && part.parse::<u8>().is_ok();
        match text.split('.').all(is_number).then(|| text.split('.').count()) {
            Some(2) => Ok(format!("{text}.0")),
            Some(3) => Ok(text.to_owned()),
            _ if text.is_empty() => Ok(String::new()),
            _ => Err(must_be("a version such as 7.4.0")),
        }
    }

    fn show(&self, value: &String) -> Vec<String> {
        vec![value.clone()]
    }
}

/// A host's name or address, or nothing.
pub struct Host;

impl Kind for Host {
    type Value = String;

    fn describe(&self) -> String {
        "host".to_owned()
    }

    fn parse(&self, words: &[String]) -> Result<String, Cause> {
        let is_in_host = |c: char| c.is_ascii_alphanumeric() || "-_.:".contains(c);
        let host = Some(one(words)?).filter(|host| host.chars().all(is_in_host));
        host.map(str::to_owned).ok_or_else(|| must_be("a host name or an IP address"))
    }

    fn show(&self, value: &String) -> Vec<String> {
        vec![value.clone()]
    }
}
