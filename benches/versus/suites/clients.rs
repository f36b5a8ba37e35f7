//! Throughput and latency as redis-benchmark and a Jedis pool see them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use itertools::{Itertools, iproduct};

use crate::data::MILLION;
use crate::drive::medians;
use crate::options::{Options, Scale};
use crate::report::{Kind, Table};
use crate::server::{Lineup, Server, Setup};
use crate::system::field;
use crate::wire::command;

const ROUNDS: usize = 3;
/// Each with its pipeline depth, and its requests in a round.
const PACES: [(&str, usize, usize); 2] = [("unpipelined", 1, 100_000), ("pipelined", 16, 400_000)];

/// A program that sends ZINCRBY for random members, and ends with a line of redis-benchmark's CSV.
enum Client {
    Benchmark(PathBuf),
    Jedis { classpath: String },
}

pub fn run(lineup: &Lineup, options: &Options) -> Result<Vec<Table>> {
    let table = |title, kind, about| Table::new(title, kind, lineup.names(), about);
    let about = "ZINCRBY on up to 1M members. The client has one core, and the server another.";
    let mut rates = table("Client throughput", Kind::Rate, about);
    let about = "The 99th percentile in the same runs. A pipeline of 16 is timed as a whole.";
    let mut tails = table("Client latency", Kind::Cost, about);
    let about =
        "The share of its core that the server used. Well below 100%, the client is the limit.";
    let mut loads = table("Server load", Kind::Plain, about);

    let clients = ["redis-benchmark"].into_iter().chain(options.jedis.then_some("Jedis pool"));
    for (client_name, (pace, depth, requests)) in iproduct!(clients, PACES) {
        let name = format!("{client_name}, {pace}");
        if !options.wants_row(&name) {
            continue;
        }
        eprintln!("        {name}");
        let client =
            if client_name == "Jedis pool" { build_jedis() } else { find_benchmark(lineup) }?;
        let mut servers = lineup.start(Setup::PINNED)?;
        let mut rounds = [(); 3].map(|()| vec![Vec::new(); ROUNDS]);
        for round in 0..ROUNDS {
            for server in &mut servers {
                let figures = client.run(server, depth, requests, options.scale);
                let figures =
                    figures.with_context(|| format!("{name}, on {}", server.program.name))?;
                rounds.iter_mut().zip(figures).for_each(|(all, figure)| all[round].push(figure));
            }
        }
        rates.add(&name, "/s", medians(&rounds[0]));
        tails.add(&name, "ms", medians(&rounds[1]));
        loads.add(&name, "%", medians(&rounds[2]));
    }
    Ok(vec![rates, tails, loads])
}

impl Client {
    /// Requests a second, the 99th percentile in milliseconds, and the server's load in percent.
    fn run(
        &self,
        server: &mut Server,
        depth: usize,
        requests: usize,
        scale: Scale,
    ) -> Result<[f64; 3]> {
        // redis-benchmark's clock counts milliseconds, so a run must last several.
        let requests = scale.of(requests).max(4_000);
        let [port, depth, count, members] =
            [server.port.into(), depth, requests, scale.of(MILLION)].map(|it| it.to_string());
        let mut program;
        match self {
            Self::Benchmark(path) => {
                program = Command::new(path);
                program.args(["-h", "127.0.0.1", "-p", &port, "-P", &depth, "-n", &count]);
                program.args([
                    "-r",
                    &members,
                    "--csv",
                    "ZINCRBY",
                    "board",
                    "1",
                    "player:__rand_int__",
                ]);
            }
            Self::Jedis { classpath } => {
                program = Command::new("java");
                program.args([
                    "-cp",
                    classpath,
                    "zsetd.apps.PoolLoad",
                    &port,
                    &depth,
                    &count,
                    &members,
                ]);
            }
        }
        server.client.run(&command!("CONFIG", "RESETSTAT"))?;
        let before = server.cpu_time()?;
        let printed = output_of(&mut program)?;
        let cpu_time = server.cpu_time()? - before;

        let served = increments_served(server)?;
        ensure!(served >= requests as f64, "the server saw {served} of {requests} requests");
        let rate = csv_field(&printed, "rps")?;
        let load = 100.0 * cpu_time.as_secs_f64() / served * rate;
        Ok([rate, csv_field(&printed, "p99_latency_ms")?, load])
    }
}

/// Fails if any of them got an error reply.
fn increments_served(server: &mut Server) -> Result<f64> {
    let info = server.client.word(&command!("INFO", "commandstats"))?;
    let stats = field(&info, "cmdstat_zincrby").context("the server saw no ZINCRBY")?;
    let pairs: HashMap<_, _> = stats.split(',').filter_map(|pair| pair.split_once('=')).collect();
    let is_zero = |name| pairs.get(name) == Some(&"0");
    ensure!(is_zero("failed_calls") && is_zero("rejected_calls"), "ZINCRBY failed: {stats}");
    Ok(pairs.get("calls").context("INFO doesn't count calls")?.parse()?)
}

/// From the last two lines: names, then values.
fn csv_field(printed: &str, name: &str) -> Result<f64> {
    let lines = printed.lines().rev().map(|line| line.split(',').map(|it| it.trim_matches('"')));
    let (values, names) = lines.take(2).collect_tuple().context("the client printed no CSV")?;
    let found = names.zip(values).find(|(column, _)| *column == name);
    Ok(found.with_context(|| format!("no {name} in:\n{printed}"))?.1.parse()?)
}

fn output_of(program: &mut Command) -> Result<String> {
    let output = program.output().with_context(|| format!("running {program:?}"))?;
    let [printed, errors] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    ensure!(
        output.status.success(),
        "{program:?} ended with {}:\n{printed}{errors}",
        output.status
    );
    Ok(printed.into())
}

fn find_benchmark(lineup: &Lineup) -> Result<Client> {
    let candidates = iproduct!(&lineup.0[1..], ["redis-benchmark", "valkey-benchmark"]);
    let found =
        candidates.map(|(peer, name)| peer.path.with_file_name(name)).find(|it| it.is_file());
    found.map(Client::Benchmark).context("no redis-benchmark or valkey-benchmark is beside a peer")
}

fn build_jedis() -> Result<Client> {
    let project = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/clients/jedis");
    let mut maven = Command::new("mvn");
    output_of(maven.args(["--batch-mode", "--quiet", "-Pload", "compile"]).current_dir(&project))?;
    let built = project.join("target/load");
    let libraries = std::fs::read_to_string(built.join("classpath"))?;
    Ok(Client::Jedis { classpath: format!("{}:{libraries}", built.join("classes").display()) })
}
