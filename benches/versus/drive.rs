//! Runs a workload on several servers in turn, and takes each one's CPU time per command.

use anyhow::{Context, Result};
use fastrand::Rng;
use itertools::Itertools;

use crate::options::Scale;
use crate::server::Server;
use crate::wire::{Batch, Connection, command, ensure_same, words};
use crate::workloads::{Step, WRITTEN_KEYS, Workload};

/// Measured rounds. One more comes first, to warm up.
pub const ROUNDS: usize = 5;

pub fn median(samples: &[f64]) -> f64 {
    samples.iter().copied().sorted_by(f64::total_cmp).nth(samples.len() / 2).expect("a round ran")
}

/// The median for each contestant, of rounds that each give a figure for all of them.
pub fn medians(rounds: &[Vec<f64>]) -> Vec<f64> {
    (0..rounds[0].len()).map(|n| median(&rounds.iter().map(|it| it[n]).collect_vec())).collect()
}

/// Nanoseconds a command. Fails unless all servers give the same replies and hold the same data.
pub fn compare(servers: &mut [Server], workload: &Workload, scale: Scale) -> Result<Vec<f64>> {
    let figures = measure(servers, workload, scale).context(workload.name)?;
    ensure_same_data(servers).context(workload.name)?;
    Ok(figures)
}

/// Nanoseconds a command. Fails unless all servers give the same replies.
pub fn measure(servers: &[Server], workload: &Workload, scale: Scale) -> Result<Vec<f64>> {
    eprintln!("        {}", workload.name);
    let connect = |server: &Server| (0..workload.connections).map(|_| server.connect()).collect();
    let mut pools: Vec<Vec<_>> = servers.iter().map(connect).collect::<Result<_>>()?;
    let data = workload.data.scaled(scale);
    // A seed of its own, so that a row doesn't retrace the members of the row before it.
    let seed = workload.name.bytes().fold(0, |seed: u64, byte| seed.rotate_left(7) ^ byte as u64);
    let mut step = Step { rng: Rng::with_seed(seed), data, number: 0, connection: 0 };
    let mut rounds = Vec::new();
    for _ in 0..=ROUNDS {
        let batches = encode_round(workload, &mut step, scale.of(workload.steps));
        let commands = batches.iter().map(|batch| batch.commands).sum::<usize>() as f64;
        let (mut figures, mut replies) = (Vec::new(), Vec::new());
        for (server, pool) in servers.iter().zip(&mut pools) {
            let before = server.cpu_time()?;
            replies.push(exchange(pool, &batches).with_context(|| server.program.name.clone())?);
            figures.push((server.cpu_time()? - before).as_nanos() as f64 / commands);
        }
        ensure_agreement(servers, &replies)?;
        rounds.push(figures);
    }
    Ok(medians(&rounds[1..]))
}

fn encode_round(workload: &Workload, step: &mut Step, steps: usize) -> Vec<Batch> {
    let batch = |index| {
        step.connection = index % workload.connections;
        let next = |_| {
            step.number += 1;
            (workload.step)(step)
        };
        (0..workload.depth).flat_map(next).collect()
    };
    (0..steps.div_ceil(workload.depth)).map(batch).collect()
}

/// Gives each connection a batch, reads all their replies, and repeats.
fn exchange(pool: &mut [Connection], batches: &[Batch]) -> Result<Vec<u8>> {
    let mut replies = Vec::new();
    for wave in batches.chunks(pool.len()) {
        for (connection, batch) in pool.iter_mut().zip(wave) {
            connection.send(batch)?;
        }
        for (connection, batch) in pool.iter_mut().zip(wave) {
            connection.receive(batch.commands, &mut replies)?;
        }
    }
    Ok(replies)
}

/// Compares the number of keys, and the size and both ends of those that workloads write.
pub fn ensure_same_data(servers: &mut [Server]) -> Result<()> {
    let read = |key| {
        let ends = |name| command!(name, key, 0, 499, "WITHSCORES");
        [command!("ZCARD", key), ends("ZRANGE"), ends("ZREVRANGE")]
    };
    let probe: Batch =
        WRITTEN_KEYS.into_iter().flat_map(read).chain([command!("DBSIZE")]).collect();
    let replies: Vec<_> = servers.iter_mut().map(|it| it.client.run(&probe)).try_collect()?;
    ensure_agreement(servers, &replies).context("the data differs")
}

fn ensure_agreement(servers: &[Server], replies: &[Vec<u8>]) -> Result<()> {
    for (server, theirs) in servers.iter().zip(replies).filter(|(_, it)| **it != replies[0]) {
        ensure_same(&words(&replies[0])?, &words(theirs)?).with_context(|| {
            format!("{} and {} disagree", servers[0].program.name, server.program.name)
        })?;
    }
    Ok(())
}
