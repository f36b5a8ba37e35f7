//! The `zsetd` program: its flags, its log and its signals.

mod arguments;
mod log;
mod ping;
mod process;

use std::env::{self, VarError};
use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;
use std::time::SystemTime;

use arguments::{Arguments, Task};
use process::Process;
use tokio::signal::unix::{SignalKind, signal};
use tracing::warn;

use crate::Config;
use crate::config::Loader;
use crate::keyspace::Millis;
use crate::server::Bound;
use crate::storage::{Folder, check};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// `release_memory` is the program's allocator's part of [`Config::release_memory`].
pub fn main(release_memory: fn(bool)) -> ExitCode {
    run(release_memory).map_or_else(
        |error| {
            eprintln!("zsetd: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(release_memory: fn(bool)) -> Outcome {
    let Arguments { task, file, flags } = Arguments::parse(env::args_os().skip(1))?;
    // Nothing needs a working directory as long as the paths are absolute.
    let loader = Loader::new(env::current_dir().unwrap_or_default());
    let (mut config, ignored) = loader.load(file.as_deref(), environment_password()?, &flags)?;
    config.release_memory = release_memory;
    match task {
        Task::Serve => serve(config, &ignored),
        Task::Ping => ping::run(&config),
        Task::Check => report(check::check(&open_folder(&config)?, &config)?),
        Task::Repair => {
            let now = SystemTime::UNIX_EPOCH.elapsed()?.as_millis() as Millis;
            report(check::repair(&open_folder(&config)?, &config, now)?)
        }
    }
}

fn report(line: String) -> Outcome {
    Ok(writeln!(io::stdout(), "{line}")?)
}

fn open_folder(config: &Config) -> Outcome<Folder> {
    Folder::open(config.folder()).map_err(|error| folder_error(config, &error))
}

fn folder_error(config: &Config, error: &io::Error) -> Box<dyn Error> {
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
    process::allow_descriptors(config.maxclients);
    log::start(&mut config)?;
    if !ignored.is_empty() {
        warn!("these Redis settings have no effect here: {}", ignored.join(", "));
    }
    let mut process = Process::new(&config);
    let bound = Bound::new(config)?;
    process.detach().map_err(|error| format!("can't go into the background: {error}"))?;
    Ok(bound.run(stop_signals, || process.announce())?)
}

fn stop_signals() -> io::Result<impl Future<Output = ()>> {
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    // A limit on file sizes then fails the write, as a full disk does, rather than ending the process.
    drop(signal(SignalKind::from_raw(nix::libc::SIGXFSZ))?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}
