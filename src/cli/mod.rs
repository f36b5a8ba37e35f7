//! The `zsetd` program: its flags, its log and its signals.

mod ping;

use std::error::Error;
use std::io;
use std::process::ExitCode;

use clap::{Arg, ArgMatches, Command};
use tokio::signal::unix::{SignalKind, signal};
use tracing::level_filters::LevelFilter;

use crate::Config;
use crate::config::{LogLevel, SETTINGS};
use crate::server::Bound;

type Outcome = Result<(), Box<dyn Error>>;

pub fn main() -> ExitCode {
    let outcome = match interface().try_get_matches() {
        Ok(matches) => run(&matches),
        Err(shown) if !shown.use_stderr() => shown.exit(),
        Err(error) => {
            let text = error.to_string();
            let cause = text.lines().next().unwrap_or_default().trim_start_matches("error: ");
            Err(format!("{cause}; zsetd --help lists the flags").into())
        }
    };
    outcome.map_or_else(
        |error| {
            eprintln!("zsetd: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn interface() -> Command {
    let standard = Config::standard();
    let flags = SETTINGS.iter().map(|setting| {
        let flag = Arg::new(setting.name)
            .long(setting.name)
            .value_name("VALUE")
            .help(setting.summary)
            .global(true);
        match setting.name {
            "requirepass" => {
                flag.env("ZSETD_REQUIREPASS").hide_env_values(true).allow_hyphen_values(true)
            }
            _ => flag.default_value((setting.get)(&standard)),
        }
    });
    Command::new("zsetd")
        .version(env!("CARGO_PKG_VERSION"))
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .args_override_self(true)
        .args(flags)
        .subcommand(
            Command::new("ping").about("Exits with 0 if the server at --bind and --port answers"),
        )
}

fn run(matches: &ArgMatches) -> Outcome {
    let mut config = Config::standard();
    for setting in SETTINGS {
        if let Some(value) = matches.get_one::<String>(setting.name) {
            config = config.with(setting.name, value).map_err(|error| format!("--{error}"))?;
        }
    }
    if matches.subcommand_name() == Some("ping") {
        return ping::run((config.bind[0].ip, config.port).into());
    }
    start_logging(config.loglevel);
    Ok(Bound::new(config)?.run(stop_signal)?)
}

fn start_logging(level: LogLevel) {
    let filter = match level {
        LogLevel::Debug => LevelFilter::TRACE,
        LogLevel::Verbose => LevelFilter::DEBUG,
        LogLevel::Notice => LevelFilter::INFO,
        LogLevel::Warning => LevelFilter::WARN,
        LogLevel::Nothing => LevelFilter::OFF,
    };
    tracing_subscriber::fmt().with_max_level(filter).with_target(false).init();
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
