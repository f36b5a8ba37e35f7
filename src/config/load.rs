//! Builds a `Config` from a file, the environment and flags.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::kind::one;
use super::syntax::{self, INCLUDE};
use super::{Cause, Config, ConfigError, LOG, Profile, Setting, Traits};
use crate::acl::DEFAULT_USER;

const MAX_FILES: usize = 256;
const MAX_BYTES: usize = 4 << 20;
/// In place of a file's name.
pub const STANDARD_INPUT: &str = "-";

/// A setting's name and the words of its value.
pub type Flag = (String, Vec<String>);

/// How the program was started, which CONFIG REWRITE needs to know.
pub struct Launch {
    /// The working directory at the time.
    pub folder: PathBuf,
    /// The settings as given, before a free port was chosen or a path made absolute.
    pub given: Config,
    /// Those that a line or a flag has set.
    pub names: BTreeSet<&'static str>,
    pub environment_password: Option<String>,
    pub profile: Profile,
}

#[derive(Clone, Copy)]
enum Place<'a> {
    Line(&'a Path, usize),
    Flag,
}

/// What goes before a setting's name in a message.
impl fmt::Display for Place<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Line(file, line) => write!(formatter, "{}:{line}: ", file.display()),
            Self::Flag => formatter.write_str("--"),
        }
    }
}

pub struct Loader {
    pub(super) config: Config,
    /// The settings that some included file has a line for.
    pub(super) included: BTreeSet<&'static str>,
    folder: PathBuf,
    profile: Profile,
    /// The device and inode of each file that is being read, outermost first.
    open_files: Vec<(u64, u64)>,
    files_read: usize,
    bytes_read: usize,
    /// The words so far of the settings whose lines add up.
    repeated: BTreeMap<&'static str, (&'static Setting, Vec<String>)>,
    /// They wait until the end, since a later line or flag may take the value back.
    refusals: Vec<(&'static str, ConfigError)>,
    pub(super) given: BTreeSet<&'static str>,
}

impl Loader {
    /// Relative paths start at `folder`.
    pub fn new(folder: PathBuf, profile: Profile) -> Self {
        Self {
            config: profile.defaults(&folder),
            profile,
            included: BTreeSet::new(),
            folder,
            open_files: Vec::new(),
            files_read: 0,
            bytes_read: 0,
            repeated: BTreeMap::new(),
            refusals: Vec::new(),
            given: BTreeSet::new(),
        }
    }

    /// Each source overrides those before it. Also gives the names of the settings without effect.
    pub fn load(
        mut self,
        files: &[PathBuf],
        environment_password: Option<String>,
        flags: &[Flag],
    ) -> Result<(Config, Vec<&'static str>), ConfigError> {
        for file in files {
            self.read_main(file)?;
        }
        if let Some(password) = &environment_password {
            let declares_default = |(name, value): &Flag| {
                name.eq_ignore_ascii_case("user")
                    && value.join(" ").split(' ').next() == Some(DEFAULT_USER)
            };
            self.config.requirepass = password.clone();
            self.config.requirepass_wins = !flags.iter().any(declares_default);
        }
        let named = flags.iter().filter_map(|(name, _)| Setting::find(name));
        for setting in named.filter(|setting| setting.is(Traits::FLAGS_REPLACE)) {
            self.repeated.remove(setting.name());
        }
        for (name, value) in flags {
            self.apply(Place::Flag, name, value)?;
        }
        self.add_up()?;
        if let Some((_, refusal)) = self.refusals.drain(..).next() {
            return Err(refusal);
        }
        self.complete();
        let Self { mut config, folder, profile, given: names, .. } = self;
        let ignored: Vec<_> = config.ignored.keys().copied().collect();
        let given = config.clone();
        let file = files.iter().find(|file| *file != STANDARD_INPUT);
        config.file = file.map(|file| folder.join(file));
        config.dir = config.dir.map(|dir| folder.join(dir).components().collect());
        config.launch =
            Some(Arc::new(Launch { folder, given, names, environment_password, profile }));
        Ok((config, ignored))
    }

    /// Returns the file's bytes.
    pub(super) fn read_main(&mut self, file: &Path) -> Result<Vec<u8>, ConfigError> {
        let bytes = self.read(file, "config file")?;
        self.add_up().map(|()| bytes)
    }

    /// Sets the defaults that depend on what was read.
    pub(super) fn complete(&mut self) {
        let has_log = self.folder.join(self.config.folder()).join(LOG).exists();
        self.profile.complete(&mut self.config, &self.given, has_log);
    }

    fn add_up(&mut self) -> Result<(), ConfigError> {
        self.repeated.iter().try_for_each(|(name, (setting, words))| {
            setting.set(&mut self.config, words).map_err(|cause| cause.at(*name))
        })
    }

    fn read(&mut self, path: &Path, wanted_by: &str) -> Result<Vec<u8>, ConfigError> {
        let bytes = self.open(path).map_err(|cause| cause.at(wanted_by))?;
        for (line, number) in syntax::lines(&bytes).zip(1..) {
            let words = line.words();
            let words = words.map_err(|cause| cause.at(format!("{}:{number}", path.display())))?;
            if let [name, value @ ..] = &words[..] {
                self.apply(Place::Line(path, number), name, value)?;
            }
        }
        self.open_files.pop();
        Ok(bytes)
    }

    fn open(&mut self, path: &Path) -> Result<Vec<u8>, Cause> {
        let unreadable = |error| Cause::Unreadable(path.to_owned(), error);
        let file = match path == STANDARD_INPUT {
            true => io::stdin().as_fd().try_clone_to_owned().map(File::from),
            false => File::open(self.folder.join(path)),
        };
        let file = file.map_err(unreadable)?;
        let identity = file.metadata().map(|it| (it.dev(), it.ino())).map_err(unreadable)?;
        if self.open_files.contains(&identity) {
            return Err(Cause::Cycle(path.to_owned()));
        }
        self.open_files.push(identity);
        let mut bytes = Vec::new();
        self.bytes_read +=
            file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
        self.files_read += 1;
        if self.files_read > MAX_FILES {
            return Err(Cause::TooLarge(MAX_FILES, "files"));
        }
        if self.bytes_read > MAX_BYTES {
            return Err(Cause::TooLarge(MAX_BYTES >> 20, "MiB"));
        }
        Ok(bytes)
    }

    /// As in Redis, a relative pattern starts at the `dir` so far, and a glob may match nothing.
    fn include(&mut self, place: &str, value: &[String]) -> Result<(), ConfigError> {
        let pattern = one(value).map_err(|cause| cause.at(place))?;
        let start: PathBuf = self.folder.join(self.config.folder()).components().collect();
        if !pattern.contains(['*', '?', '[']) {
            return self.read(&start.join(pattern), place).map(drop);
        }
        let pattern = Path::new(&glob::Pattern::escape(&start.to_string_lossy())).join(pattern);
        let options =
            glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
        let paths = glob::glob_with(&pattern.to_string_lossy(), options)
            .map_err(|error| Cause::MustBe(format!("a valid glob: {}", error.msg)).at(place))?;
        for path in paths {
            let path = path.map_err(|error| {
                Cause::Unreadable(error.path().to_owned(), error.into()).at(place)
            })?;
            self.read(&path, place)?;
        }
        Ok(())
    }

    fn apply(&mut self, place: Place, name: &str, value: &[String]) -> Result<(), ConfigError> {
        if name.eq_ignore_ascii_case(INCLUDE) {
            return self.include(&format!("{place}{INCLUDE}"), value);
        }
        let setting = Setting::find(name).ok_or_else(|| unknown(place, name, value))?;
        let in_file = matches!(place, Place::Line(..));
        let (place, name) = (format!("{place}{name}"), setting.name());
        if self.open_files.len() > 1 {
            self.included.insert(name);
        }
        // No later line takes a user or a module back.
        let stands = setting.is(Traits::UNLISTED);
        self.refusals.retain(|&(refused, _)| refused != name);
        // In a `user` line, # also starts a password's digest.
        let is_mark = |word: &String| word == "#" || (word.starts_with('#') && !stands);
        let has_comment = in_file && value.iter().skip(1).any(is_mark);
        match setting.set(&mut self.config, value) {
            Ok(()) if setting.is(Traits::REPEATS) => {
                let (_, so_far) = self.repeated.entry(name).or_insert((setting, Vec::new()));
                match setting.words(value).map_err(|cause| cause.at(&place))? {
                    words if words.is_empty() => so_far.clear(),
                    words => so_far.extend(words),
                }
            }
            Ok(()) => {}
            Err(_) if has_comment => return Err(Cause::TrailingComment.at(place)),
            Err(cause @ Cause::Unsupported(_)) if !stands => {
                self.refusals.push((name, cause.at(&place)))
            }
            Err(cause) => return Err(cause.at(place)),
        }
        self.given.insert(name);
        Ok(())
    }
}

/// Quotes only what looks like a name: the rest of `requirepass=x`, or a word alone on its line,
/// may be a password.
fn unknown(place: Place, word: &str, value: &[String]) -> ConfigError {
    let ends_name = |c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c);
    let name = word.split(ends_name).next().unwrap_or_default();
    match (Cause::unknown(name), place) {
        (Cause::Unknown, Place::Line(file, line)) if value.is_empty() || name.is_empty() => {
            Cause::Unknown.at(format!("{}:{line}", file.display()))
        }
        (cause, _) => cause.at(format!("{place}{name:.64}")),
    }
}
