//! The `zsetd` program: its flags, its log and its signals.

mod access;
mod address_file;
mod arguments;
mod huge_pages;
mod log;
mod ping;
mod process;

use std::env::{self, VarError};
use std::error::Error;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::SystemTime;

use address_file::AddressFile;
use arguments::{Arguments, Task};
use process::Process;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc;
use tokio::task;
use tracing::warn;

use crate::Config;
use crate::config::{Allocator, Loader};
use crate::keyspace::Millis;
use crate::server::{Bound, Stop, descriptors};
use crate::storage::{self, Folder, check};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

pub fn main(allocator: Allocator) -> ExitCode {
    run(allocator).map_or_else(
        |error| {
            eprintln!("zsetd: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(allocator: Allocator) -> Outcome {
    let Arguments { task, profile, mut files, mut flags } = Arguments::parse(env::args_os())?;
    let now = SystemTime::UNIX_EPOCH.elapsed()?.as_millis() as Millis;
    // The image's working directory is /data, and a file is as likely to be mounted at its root.
    for file in files.iter_mut().filter(|file| profile.is_in_container && !file.exists()) {
        *file = Some(Path::new("/").join(&file)).filter(|it| it.exists()).unwrap_or(file.clone());
    }
    if let (Task::Check | Task::Repair, [folder]) = (task, &files[..])
        && folder.is_dir()
    {
        flags.push(("dir".into(), vec![folder.to_string_lossy().into()]));
        files.clear();
    }
    let load = |files: &[PathBuf]| -> Outcome<_> {
        // Nothing needs a working directory as long as the paths are absolute.
        let loader = Loader::new(env::current_dir().unwrap_or_default(), profile);
        Ok(loader.load(files, environment_password()?, &flags)?)
    };
    if let (Task::Check, [file]) = (task, &files[..])
        && file.is_file()
        && let Some(line) = check_file(file, &load(&[])?.0, now)?
    {
        return report(line);
    }
    let (mut config, ignored) = load(&files)?;
    config.allocator = allocator;
    match task {
        Task::Serve => serve(config, &ignored),
        Task::Ping => {
            let noted = (files.is_empty() && flags.is_empty()).then(address_file::read).flatten();
            ping::run(&noted.unwrap_or_else(|| ping::endpoint_of(&config))?)
        }
        Task::Check => report(check::check(&open_folder(&config)?, &config, now)?),
        Task::Repair => {
            let folder = open_folder(&config)?;
            access::drop_root(&config, None)?;
            report(check::repair(&folder, &config, now)?)
        }
    }
}

/// `None` unless it is a file of data.
fn check_file(path: &Path, config: &Config, now: Millis) -> Outcome<Option<String>> {
    let folder = Folder::open(&path.parent().map(PathBuf::from).unwrap_or_default())?;
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    Ok(check::check_file(&folder, &name, config, now)?)
}

fn report(line: String) -> Outcome {
    Ok(writeln!(io::stdout(), "{line}")?)
}

fn open_folder(config: &Config) -> Outcome<Folder> {
    Folder::open(config.folder()).map_err(|error| folder_error(config, &error))
}

fn folder_error(config: &Config, error: &io::Error) -> Box<dyn Error> {
    if error.kind() == io::ErrorKind::PermissionDenied {
        return access::explain(config.folder(), "open", error).into();
    }
    let dir = config.folder().display();
    format!("can't use the folder {dir}: {error}; create it, or choose another --dir").into()
}

/// An empty one counts as unset, so that a template's blank can't switch off the file's password.
fn environment_password() -> Outcome<Option<String>> {
    match env::var("ZSETD_REQUIREPASS") {
        Err(VarError::NotUnicode(_)) => Err("ZSETD_REQUIREPASS is not UTF-8 text".into()),
        password => Ok(password.ok().filter(|password| !password.is_empty())),
    }
}

fn serve(mut config: Config, ignored: &[&str]) -> Outcome {
    env::set_current_dir(config.folder()).map_err(|error| folder_error(&config, &error))?;
    open_folder(&config)?;
    // The log is opened at once, so this can't wait for the server.
    storage::check_names(&config)?;
    log::start(&config)?;
    config.on_change = follow_settings;
    follow_settings(&config);
    descriptors::allow(&config);
    if !ignored.is_empty() {
        warn!("these Redis settings have no effect here: {}", ignored.join(", "));
    }
    let mut process = Process::new(&config);
    let bound = Bound::new(config)?;
    let mut address_file = AddressFile::claim(bound.endpoint());
    access::drop_root(bound.config(), address_file.as_ref().map(AddressFile::path))?;
    access::check(bound.config())?;
    process.detach().map_err(|error| format!("can't go into the background: {error}"))?;
    let announce = || {
        address_file.iter_mut().for_each(AddressFile::announce);
        process.announce()
    };
    Ok(bound.run(stop_signals, announce)?)
}

/// Applies the settings that act on the whole process.
fn follow_settings(config: &Config) {
    log::set_threshold(config);
    huge_pages::disable(config.disable_thp);
}

fn stop_signals() -> io::Result<mpsc::UnboundedReceiver<Stop>> {
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    // A limit on file sizes then fails the write, as a full disk does, rather than ending the process.
    drop(signal(SignalKind::from_raw(nix::libc::SIGXFSZ))?);
    // A closed terminal or a log rotator is no reason to stop.
    drop(signal(SignalKind::hangup())?);
    let (stop, stops) = mpsc::unbounded_channel();
    task::spawn_local(async move {
        while !stop.is_closed() {
            _ = stop.send(tokio::select! {
                _ = terminate.recv() => Stop::Terminate,
                _ = interrupt.recv() => Stop::Interrupt,
            });
        }
    });
    Ok(stops)
}
