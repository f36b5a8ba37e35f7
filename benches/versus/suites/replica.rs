//! What one replica costs its primary, and what following costs the replica.

use anyhow::{Context, Result};
use itertools::Itertools;

use crate::data::load;
use crate::drive::{ROUNDS, ensure_same_data, measure};
use crate::options::{Options, Scale};
use crate::report::{Kind, Table};
use crate::server::{Lineup, Program, Server, Setup, wait_until};
use crate::system::field;
use crate::wire::command;
use crate::workloads::INCREMENT;

const ROWS: [&str; 3] = ["primary, no replica", "primary, one replica", "the replica"];

pub fn run(lineup: &Lineup, options: &Options) -> Result<Vec<Table>> {
    let about = "CPU time per pipelined ZINCRBY on 1M members. A replica is of its primary's kind.";
    let mut table = Table::new("Replication", Kind::Cost, lineup.names(), about);
    if ROWS.iter().any(|row| options.wants_row(row)) {
        let time = |it: &Program| time_program(it, options.scale).context(it.name.clone());
        let columns: Vec<_> = lineup.0.iter().map(time).try_collect()?;
        for (index, row) in ROWS.into_iter().enumerate().filter(|(_, it)| options.wants_row(it)) {
            table.add(row, "ns", columns.iter().map(|column| column[index]));
        }
    }
    Ok(vec![table])
}

/// Nanoseconds a command, for each row. Fails unless the replica ends with its primary's data.
fn time_program(program: &Program, scale: Scale) -> Result<[f64; 3]> {
    // The replica may take any core. It starts first, since the last start binds the client.
    let mut replica = Server::start(program, Setup::UNPINNED)?;
    let start = || Server::start(program, Setup::PINNED);
    let mut primaries = [start()?, start()?];
    load(&mut primaries, INCREMENT.data.scaled(scale).commands())?;
    let followed = &mut primaries[1];
    followed.client.run(&command!("CONFIG", "SET", "repl-diskless-sync-delay", 0))?;
    replica.client.run(&command!("REPLICAOF", "127.0.0.1", followed.port))?;
    catch_up(followed)?;

    let before = replica.cpu_time()?;
    let times = measure(&primaries, &INCREMENT, scale)?;
    catch_up(&mut primaries[1])?;
    // It runs behind the rounds, so its figure is the mean of them all.
    let commands = (ROUNDS + 1) * scale.of(INCREMENT.steps).next_multiple_of(INCREMENT.depth);
    let following = (replica.cpu_time()? - before).as_nanos() as f64 / commands as f64;

    let [_, followed] = primaries;
    ensure_same_data(&mut [followed, replica])?;
    Ok([times[0], times[1], following])
}

/// Asks only the primary, so that the waiting costs the replica no CPU time.
fn catch_up(primary: &mut Server) -> Result<()> {
    wait_until("the replica to connect", || {
        Ok(field(&primary.info()?, "slave0").is_some_and(|it| it.contains("state=online")))
    })?;
    // WAIT covers only the writes up to this connection's last.
    primary.client.run(&command!("INCR", "catch-ups"))?;
    wait_until("the replica to catch up", || {
        Ok(primary.client.number(&command!("WAIT", 1, 1000))? == 1)
    })
}
