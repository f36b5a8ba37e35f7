//! zsetd's own commands, beside the best way to do each job on a peer.

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use itertools::Itertools;

use super::game;
use super::jobs::{JOBS, Job, Way, load_scripts};
use crate::data::load;
use crate::drive::{ROUNDS, medians};
use crate::options::{Options, Scale};
use crate::report::{Kind, Table};
use crate::server::{Lineup, Server, Setup};
use crate::wire::{Words, ensure_same};

pub fn run(lineup: &Lineup, options: &Options) -> Result<Vec<Table>> {
    let about = "The server's CPU time per job: one command on zsetd, and each peer's best way.";
    let mut best = Table::new("Features", Kind::Cost, lineup.names(), about);
    let about = "Every way that was tried. The client's share of the work is not counted.";
    let mut ways = Table::new("Ways on the peers", Kind::Plain, lineup.names().split_off(1), about);
    for job in JOBS.iter().chain(&game::JOBS).filter(|job| options.wants_row(job.name)) {
        eprintln!("        {}", job.name);
        let figures = time_job(lineup, job, options.scale).context(job.name)?;
        let peers = figures[1..].chunks(job.theirs.len());
        let lowest = peers.clone().map(|ways| ways.iter().copied().fold(f64::INFINITY, f64::min));
        best.add(job.name, "µs", [figures[0]].into_iter().chain(lowest));
        for (index, (way, _)) in job.theirs.iter().enumerate() {
            ways.add(format!("{}: {way}", job.name), "µs", peers.clone().map(|ways| ways[index]));
        }
    }
    Ok(vec![best, ways])
}

/// Microseconds a job: on zsetd, then in each way on the first peer, and so on.
fn time_job(lineup: &Lineup, job: &Job, scale: Scale) -> Result<Vec<f64>> {
    let mut servers = lineup.start(Setup::PINNED)?;
    load(&mut servers, (job.data)(scale).chain(load_scripts()))?;
    load(&mut servers[..1], (job.own_data)(scale))?;
    load(&mut servers[1..], (job.their_data)(scale))?;
    let (ours, peers) = servers.split_first_mut().expect("zsetd is in the lineup");
    let mut rng = Rng::with_seed(4);
    let mut pick_users =
        || (0..scale.of(job.calls)).map(|_| rng.usize(..scale.of(job.users))).collect_vec();
    let mut rounds = Vec::new();
    for _ in 0..=ROUNDS {
        let users = pick_users();
        let (figure, expected) = time_way(ours, job.ours, &users, job.depth)?;
        ensure!(!expected.is_empty(), "zsetd's answers are empty");
        let mut figures = vec![figure];
        for peer in &mut *peers {
            for (name, way) in job.theirs {
                let label = format!("{name}, on {}", peer.program.name);
                let (figure, answers) =
                    time_way(peer, *way, &users, job.depth).with_context(|| label.clone())?;
                ensure_same(&expected, &answers).context(label)?;
                figures.push(figure);
            }
        }
        rounds.push(figures);
    }
    Ok(medians(&rounds[1..]))
}

fn time_way(server: &mut Server, way: Way, users: &[usize], depth: usize) -> Result<(f64, Words)> {
    let before = server.cpu_time()?;
    let answers: Vec<_> =
        users.chunks(depth).map(|it| way(&mut server.client, it)).try_collect()?;
    let micros = (server.cpu_time()? - before).as_secs_f64() * 1e6 / users.len() as f64;
    Ok((micros, answers.into_iter().flatten().flatten().collect()))
}
