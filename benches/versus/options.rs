//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Arg, ArgAction, Command, value_parser};

use crate::suites::SUITES;

pub struct Options {
    /// The server under test, then its peers.
    pub programs: Vec<PathBuf>,
    pub scale: Scale,
    pub chart: Option<PathBuf>,
    pub jedis: bool,
    suites: Vec<String>,
    row_words: Vec<String>,
}

impl Options {
    pub fn parse() -> Self {
        let matches = command().get_matches();
        let paths = |name| matches.get_many::<PathBuf>(name).into_iter().flatten().cloned();
        let filters = matches.get_many::<String>("filter").into_iter().flatten().cloned();
        let (suites, row_words) =
            filters.partition(|word| SUITES.iter().any(|(name, _)| name == word));
        Self {
            programs: paths("server").chain(paths("peer")).collect(),
            scale: *matches.get_one("scale").expect("it has a default"),
            chart: paths("chart").next(),
            jedis: matches.get_flag("jedis"),
            suites,
            row_words,
        }
    }

    pub fn wants_suite(&self, name: &str) -> bool {
        self.suites.is_empty() || self.suites.iter().any(|suite| suite == name)
    }

    pub fn wants_row(&self, name: &str) -> bool {
        let name = name.to_lowercase();
        self.row_words.is_empty()
            || self.row_words.iter().any(|word| name.contains(&word.to_lowercase()))
    }
}

fn command() -> Command {
    let option = |name: &'static str, value: &'static str, help: &'static str| {
        Arg::new(name).long(name).value_name(value).help(help).value_parser(value_parser!(PathBuf))
    };
    let flag = |name: &'static str| Arg::new(name).long(name).action(ArgAction::SetTrue);
    let suites = SUITES.map(|(name, _)| name).join(", ");
    Command::new("versus")
        .bin_name("cargo bench --bench versus --")
        .about("Measures zsetd beside Redis and Valkey, and prints Markdown tables")
        .args([
            option("peer", "PATH", "A redis-server or valkey-server; may be repeated")
                .action(ArgAction::Append),
            option("server", "PATH", "The zsetd to measure")
                .default_value(env!("CARGO_BIN_EXE_zsetd")),
            option("scale", "F", "Multiplies data sizes, request counts and waits")
                .value_parser(Scale::parse)
                .default_value("1"),
            option("chart", "FILE", "Draws the speed and memory ratios there, as SVG"),
            flag("jedis").help("Adds a Jedis pool to the clients suite; needs Java and Maven"),
            // Cargo passes this to every benchmark.
            flag("bench").hide(true),
            Arg::new("filter")
                .value_name("FILTER")
                .action(ArgAction::Append)
                .help(format!("A suite ({suites}), or a part of a row's name")),
        ])
}

#[derive(Clone, Copy)]
pub struct Scale(pub f64);

impl Scale {
    /// Keeps every board larger than a page, and than the number of connections.
    const SMALLEST: f64 = 0.001;

    fn parse(text: &str) -> Result<Self, String> {
        let factor = text.parse().ok().filter(|factor| (Self::SMALLEST..=100.0).contains(factor));
        factor.map(Self).ok_or(format!("it must be a number from {} to 100", Self::SMALLEST))
    }

    pub fn of(self, count: usize) -> usize {
        (count as f64 * self.0).ceil() as usize
    }

    /// A small run waits less, but a large one waits no longer.
    pub fn seconds(self, seconds: f64) -> Duration {
        Duration::from_secs_f64(seconds * self.0.min(1.0))
    }
}
