//! What a setting is, and how one is found, read and written by its name.

use std::sync::LazyLock;

use super::foreign::Values;
use super::settings::SETTINGS;
use super::{Cause, Config, foreign, syntax};

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    pub struct Traits: u16 {
        /// CONFIG SET may change it.
        const LIVE = 1;
        /// No message shows its value.
        const SECRET = 1 << 1;
        /// Its lines and flags add up, and `""` starts over.
        const REPEATS = 1 << 2;
        /// Redis calls it protected, rather than immutable.
        const PROTECTED = 1 << 3;
        /// CONFIG doesn't know it.
        const UNLISTED = 1 << 4;
        /// A command of its own changes it, and CONFIG SET doesn't.
        const COMMANDED = 1 << 5;
        /// Its first flag starts over.
        const FLAGS_REPLACE = 1 << 6;
        /// Each word that it shows is the whole value of a line of its own.
        const LINES = 1 << 7;
        /// CONFIG SET takes only the value that it has.
        const CONFIRMED = 1 << 8;
    }
}

#[derive(Clone, Copy)]
pub struct Setting {
    /// The name, then its aliases, joined by `|`.
    pub names: &'static str,
    pub traits: Traits,
    pub effect: Effect,
}

#[derive(Clone, Copy)]
pub enum Effect {
    Field(Field),
    /// None. The value is only remembered, for CONFIG GET.
    Ignored {
        values: Values,
        default: &'static str,
    },
    /// None, and users would count on one, so only a harmless value passes.
    Refused {
        harmless: &'static [&'static str],
        why: &'static str,
    },
}

#[derive(Clone, Copy)]
pub struct Field {
    pub summary: &'static str,
    pub takes_several: bool,
    pub describe: fn() -> String,
    pub get: fn(&Config) -> Vec<String>,
    pub set: fn(&mut Config, &[String]) -> Result<(), Cause>,
}

static ALL: LazyLock<Vec<Setting>> =
    LazyLock::new(|| SETTINGS.iter().copied().chain(foreign::settings()).collect());

impl Setting {
    /// Ours, then those that only Redis has.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        ALL.iter()
    }

    pub fn ours() -> impl Iterator<Item = (&'static Self, &'static Field)> {
        SETTINGS.iter().filter_map(|setting| Some((setting, setting.field()?)))
    }

    pub fn find(name: &str) -> Option<&'static Self> {
        Self::all().find(|setting| setting.names().any(|own| own.eq_ignore_ascii_case(name)))
    }

    /// The known name that `name` is probably a misspelling of.
    pub fn nearest(name: &str) -> Option<&'static str> {
        let name = name.to_ascii_lowercase();
        let slips = if name.len() < 6 { 1 } else { 2 };
        let known = Self::all().flat_map(Self::names).chain([syntax::INCLUDE]);
        let alike = known.filter(|known| known.len().abs_diff(name.len()) <= slips);
        let (distance, nearest) =
            alike.map(|known| (strsim::osa_distance(&name, known), known)).min()?;
        (distance <= slips).then_some(nearest)
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.names.split('|')
    }

    pub fn name(&self) -> &'static str {
        self.names.split_once('|').map_or(self.names, |(name, _)| name)
    }

    pub fn is(&self, traits: Traits) -> bool {
        self.traits.contains(traits)
    }

    pub fn field(&self) -> Option<&Field> {
        if let Effect::Field(field) = &self.effect { Some(field) } else { None }
    }

    /// The value as CONFIG GET gives it, and as CONFIG SET takes it.
    pub fn text(&self, config: &Config) -> String {
        match self.effect {
            Effect::Field(field) if field.takes_several => syntax::join(&(field.get)(config)),
            Effect::Field(field) => (field.get)(config).concat(),
            Effect::Ignored { default, .. } => {
                config.ignored.get(self.name()).map_or(default, String::as_str).to_owned()
            }
            Effect::Refused { harmless, .. } => harmless.first().unwrap_or(&"").to_string(),
        }
    }

    /// The value's separate words, which may have come as one: `--bind "::1 127.0.0.1"`.
    pub fn words(&self, given: &[String]) -> Result<Vec<String>, Cause> {
        match given {
            [all] if self.field().is_some_and(|field| field.takes_several) => {
                // Without a shell, the quotes of `--save ""` arrive too.
                syntax::split(all.as_bytes())
                    .map(|words| if words == [""] { Vec::new() } else { words })
            }
            _ => Ok(given.to_vec()),
        }
    }

    pub fn set(&self, config: &mut Config, given: &[String]) -> Result<(), Cause> {
        match self.effect {
            Effect::Field(field) => (field.set)(config, &self.words(given)?),
            Effect::Ignored { values, .. } => {
                config.ignored.insert(self.name(), values.check(given)?);
                Ok(())
            }
            Effect::Refused { harmless, why } => {
                let text = given.join(" ");
                let is_harmless = harmless.iter().any(|value| value.eq_ignore_ascii_case(&text));
                is_harmless.then_some(()).ok_or(Cause::Unsupported(why))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn no_name_has_two_rows() {
        let mut seen = HashSet::new();
        for name in Setting::all().flat_map(Setting::names) {
            assert!(seen.insert(name), "{name} is still listed as a setting that only Redis has");
        }
    }

    #[test]
    fn every_setting_takes_the_value_that_it_shows() {
        let mut config = Config::standard();
        for setting in Setting::all().filter(|setting| !setting.is(Traits::UNLISTED)) {
            let shown = [setting.text(&config)];
            if shown == [""] && matches!(setting.effect, Effect::Ignored { .. }) {
                continue;
            }
            setting.set(&mut config, &shown).expect(setting.names);
            assert_eq!([setting.text(&config)], shown, "{}", setting.names);
        }
    }
}
