//! CONFIG REWRITE: brings the file in line with the running server, touching as little as it can.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;

use nix::unistd::Uid;
use tempfile::NamedTempFile;

use super::load::{Launch, Loader};
use super::syntax::{self, Line};
use super::{Config, ConfigError, Name, Profile, Setting, Traits};
use crate::folder::sync_folder;

#[derive(Debug, thiserror::Error)]
pub enum RewriteError {
    #[error("The server is running without a config file")]
    NoFile,
    #[error("Rewriting config file: {0}")]
    Unreadable(#[from] ConfigError),
    #[error("Rewriting config file: {0}")]
    Unwritable(#[from] io::Error),
}

/// A setting whose value in the file is not the running one.
struct Change {
    setting: &'static Setting,
    /// One for each line.
    values: Vec<String>,
    /// An included file sets it too, so only the end of the file is sure to win.
    goes_last: bool,
}

pub(crate) fn rewrite_file(config: &Config) -> Result<(), RewriteError> {
    let (file, launch) =
        config.file.as_ref().zip(config.launch.as_ref()).ok_or(RewriteError::NoFile)?;
    // A link stays a link.
    let file = fs::canonicalize(file)?;
    if !file.is_file() {
        return Err(io::Error::other("it is not a regular file").into());
    }
    let mut on_disk = Loader::new(launch.folder.clone(), launch.profile);
    let old = on_disk.read_main(&file)?;
    on_disk.complete();
    let mut wanted = config.clone();
    if on_disk.included.contains("user") {
        wanted.disable_missing_users(&on_disk.config);
    }
    Ok(replace(&file, &edit(&old, changes(&wanted, launch, &on_disk)))?)
}

fn changes(config: &Config, launch: &Launch, on_disk: &Loader) -> Vec<Change> {
    let wanted = Setting::ours().filter_map(|(setting, field)| {
        let can_change = setting.traits.intersects(Traits::LIVE | Traits::COMMANDED);
        let words = (field.get)(if can_change { config } else { &launch.given });
        let is_from_environment =
            setting.is(Traits::SECRET) && words == launch.environment_password.as_slice();
        // No line takes such a directive back.
        let stays = setting.is(Traits::UNLISTED) && !can_change;
        let differs = words != (field.get)(&on_disk.config);
        (!is_from_environment && !stays).then_some((setting, words, differs))
    });
    let wanted: Vec<_> = wanted.collect();
    let is_linked = |setting: &Setting| Profile::LINKED.contains(&setting.name());
    // Under Redis's name they also depend on what lies in the folder.
    let pins_linked = launch.profile.name != Name::Zsetd
        || wanted.iter().any(|&(setting, _, differs)| differs && is_linked(setting));
    let is_pinned =
        |it: &Setting| pins_linked && is_linked(it) && !on_disk.given.contains(it.name());
    let changed = wanted.into_iter().filter(|&(setting, _, differs)| differs || is_pinned(setting));
    let change = |(setting, words, _): (&'static Setting, Vec<String>, bool)| Change {
        setting,
        values: if setting.is(Traits::LINES) { words } else { vec![syntax::spell(&words)] },
        goes_last: on_disk.included.contains(setting.name()),
    };
    changed.map(change).collect()
}

/// A new value takes the place of its setting's first line, and the others go.
fn edit(old: &[u8], changes: Vec<Change>) -> Vec<u8> {
    let mut unwritten: Vec<&Change> = changes.iter().collect();
    let mut new = Vec::new();
    let usual_ending = syntax::lines(old).map(|line| line.ending).find(|ending| !ending.is_empty());
    let usual_ending = usual_ending.unwrap_or(b"\n");
    for line in syntax::lines(old) {
        let Line { indent, text, ending } = line;
        let setting = line.words().ok().and_then(|words| Setting::find(words.first()?));
        let is_for_line =
            |change: &Change| setting.is_some_and(|own| own.names == change.setting.names);
        if !changes.iter().any(is_for_line) {
            new.extend([indent, text, ending].concat());
        } else if let Some(Change { setting, values, .. }) =
            unwritten.extract_if(.., |change| is_for_line(change) && !change.goes_last).next()
        {
            for value in values {
                new.extend([indent, setting.name().as_bytes(), b" ", value.as_bytes()].concat());
                new.extend(if ending.is_empty() && values.len() > 1 {
                    usual_ending
                } else {
                    ending
                });
            }
        }
    }
    for Change { setting, values, goes_last } in unwritten {
        if new.last().is_some_and(|last| !b"\r\n".contains(last)) {
            new.extend(usual_ending);
        }
        let start_over = (*goes_last && setting.is(Traits::REPEATS)).then_some("\"\"");
        for value in start_over.into_iter().chain(values.iter().map(String::as_str)) {
            new.extend([setting.name().as_bytes(), b" ", value.as_bytes(), usual_ending].concat());
        }
    }
    new
}

/// After a crash at any point, the file is whole: the old one or the new.
pub(super) fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let old = fs::metadata(path)?;
    let mut new = NamedTempFile::new_in(folder)?;
    new.write_all(contents)?;
    // Only root may give a file away. Debian's systemd unit kills anyone else who tries.
    if Uid::effective().is_root() {
        fchown(&new, Some(old.uid()), Some(old.gid())).ok();
    }
    new.as_file().set_permissions(old.permissions())?;
    new.as_file().sync_all()?;
    new.persist(path)?;
    sync_folder(&File::open(folder)?)
}
