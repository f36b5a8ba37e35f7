//! The `zsetd` program: its flags, its log and its signals.

mod arguments;
mod log;
mod ping;
mod process;

use std::env::{self, VarError};
use std::error::Error;
use std::io;
use std::process::ExitCode;

use arguments::{Arguments, Task};
use process::Process;
use tokio::signal::unix::{SignalKind, signal};
use tracing::warn;

use crate::Config;
use crate::config::Loader;
use crate::server::Bound;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

pub fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("zsetd: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run() -> Outcome {
    let Arguments { task, file, flags } = Arguments::parse(env::args_os().skip(1))?;
    // Nothing needs a working directory as long as the paths are absolute.
    let loader = Loader::new(env::current_dir().unwrap_or_default());
    let (config, ignored) = loader.load(file.as_deref(), environment_password()?, &flags)?;
    match task {
        Task::Serve => serve(config, &ignored),
        Task::Ping => ping::run(&config),
    }
}

/// An empty one counts as unset, so that a template's blank can't switch off the file's password.
fn environment_password() -> Outcome<Option<String>> {
    match env::var("ZSETD_REQUIREPASS") {
        Err(VarError::NotUnicode(_)) => Err("ZSETD_REQUIREPASS is not UTF-8 text".into()),
        password => Ok(password.ok().filter(|password| !password.is_empty())),
    }
}

fn serve(mut config: Config, ignored: &[&str]) -> Outcome {
    env::set_current_dir(&config.dir).map_err(|error| {
        let dir = config.dir.display();
        format!("can't use the folder {dir}: {error}; create it, or choose another --dir")
    })?;
    log::start(&mut config)?;
    if !ignored.is_empty() {
        warn!("these Redis settings have no effect here: {}", ignored.join(", "));
    }
    let mut process = Process::new(&config);
    let bound = Bound::new(config)?;
    process.detach().map_err(|error| format!("can't go into the background: {error}"))?;
    // Whoever hears that the server is ready may signal it at once.
    Ok(bound.run(|| stop_signal().and_then(|stop| process.announce().map(|()| stop)))?)
}

fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}
