//! The settings of Redis and Valkey that zsetd doesn't have.

use super::Cause;
use super::kind::{Integer, Kind, Size, YesNo, must_be, one};
use super::setting::{Effect, Setting, Traits};

const SECRET: Traits = Traits::LIVE.union(Traits::SECRET);

const SPECIAL: &[Setting] = &[
    refused("loadmodule", Traits::UNLISTED, &[], "zsetd has no modules"),
    refused("sentinel", Traits::UNLISTED, &[], "zsetd is not a Sentinel"),
    ignored("tls-key-file-pass", SECRET, "text", ""),
    ignored("tls-client-key-file-pass", SECRET, "text", ""),
    ignored("cluster-config-file", Traits::empty(), "text", "nodes.conf"),
];

const fn refused(
    names: &'static str,
    traits: Traits,
    harmless: &'static [&'static str],
    why: &'static str,
) -> Setting {
    Setting { names, traits, effect: Effect::Refused { harmless, why } }
}

const fn ignored(
    names: &'static str,
    traits: Traits,
    values: &'static str,
    default: &'static str,
) -> Setting {
    Setting { names, traits, effect: Effect::Ignored { values: Values(values), default } }
}

pub fn settings() -> impl Iterator<Item = Setting> {
    let lines = include_str!("ignored.txt").lines().filter(|line| !line.starts_with('#'));
    SPECIAL.iter().copied().chain(lines.map(|line| {
        let mut columns = line.splitn(3, ' ');
        let [names, values, default] = [(); 3].map(|()| columns.next().unwrap_or_default());
        ignored(names, Traits::LIVE, values, default)
    }))
}

/// What an ignored setting takes: `a|b|c`, a range such as `1..` or `size:0..9`, or a kind's name.
#[derive(Clone, Copy)]
pub struct Values(&'static str);

impl Values {
    /// The value as CONFIG GET shows it, unless Redis would refuse it.
    pub fn check(self, words: &[String]) -> Result<String, Cause> {
        let listed = || words.iter().flat_map(|word| word.split_whitespace());
        let joined_if = |is_fine: bool, wanted: &str| {
            is_fine.then(|| words.join(" ")).ok_or_else(|| must_be(wanted))
        };
        match self.0 {
            _ if words.is_empty() => Err(Cause::NoValue),
            "words" => Ok(words.join(" ")),
            "text" => one(words).map(str::to_owned),
            "yes|no" => YesNo.parse(words).map(|value| YesNo.show(&value).concat()),
            "oom-scores" => joined_if(
                listed().count() == 3
                    && listed().all(|it| it.parse().is_ok_and(|it: i64| it.unsigned_abs() <= 2000)),
                "three numbers between -2000 and 2000",
            ),
            "size-or-percent" => match one(words)?.strip_suffix('%') {
                Some(share) => Integer(0, 100).parse(&[share.into()]).map(|it| format!("{it}%")),
                None => Size::ANY.parse(words).map(|bytes| bytes.to_string()),
            },
            range if let Some((min, max)) = range.split_once("..") => {
                let bound = |text: &str| text.parse().unwrap_or(i64::MAX);
                Ok(match min.strip_prefix("size:") {
                    Some(min) => Size(bound(min) as _, bound(max) as _).parse(words)?.to_string(),
                    None => Integer(bound(min), bound(max)).parse(words)?.to_string(),
                })
            }
            choices => {
                let word = one(words)?;
                let chosen = choices.split('|').find(|it| it.eq_ignore_ascii_case(word));
                chosen
                    .map(str::to_owned)
                    .ok_or_else(|| Cause::NotAChoice(choices.replace('|', ", ")))
            }
        }
    }
}
