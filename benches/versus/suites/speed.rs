//! CPU time per command, in memory, with the log, and over TLS.

use anyhow::Result;
use itertools::Itertools;

use crate::data::load;
use crate::drive::compare;
use crate::options::Options;
use crate::report::{Kind, Table};
use crate::server::{Lineup, Setup};
use crate::workloads::{
    INCREMENT, PAGE, RANK, SCORE, SCRIPTS, TOP_TEN, UNPIPELINED, WORKLOADS, Workload,
};

pub fn in_memory(lineup: &Lineup, options: &Options) -> Result<Vec<Table>> {
    let about = "The server's CPU time per command. A board has 1M members.";
    let table = Table::new("Speed", Kind::Headline, lineup.names(), about);
    fill(table, lineup, options, Setup::PINNED, WORKLOADS)
}

pub fn durable(lineup: &Lineup, options: &Options) -> Result<Vec<Table>> {
    let about = "The server's CPU time per command, with `appendfsync everysec` and no compaction.";
    let table = Table::new("Durable writes", Kind::Cost, lineup.names(), about);
    fill(table, lineup, options, Setup { logged: true, ..Setup::PINNED }, WORKLOADS)
}

pub fn of_scripts(lineup: &Lineup, options: &Options) -> Result<Vec<Table>> {
    let about = "The server's CPU time per command, for scripts.";
    let table = Table::new("Scripts", Kind::Cost, lineup.names(), about);
    fill(table, lineup, options, Setup::PINNED, SCRIPTS)
}

pub fn over_tls(lineup: &Lineup, options: &Options) -> Result<Vec<Table>> {
    let about = "The server's CPU time per command, over TLS 1.3.";
    let table = Table::new("TLS", Kind::Cost, lineup.names(), about);
    let rows = [SCORE, RANK, TOP_TEN, PAGE, INCREMENT, UNPIPELINED];
    fill(table, lineup, options, Setup { tls: true, ..Setup::PINNED }, &rows)
}

fn fill(
    mut table: Table,
    lineup: &Lineup,
    options: &Options,
    setup: Setup,
    rows: &[Workload],
) -> Result<Vec<Table>> {
    let is_wanted = |row: &&Workload| (row.writes || !setup.logged) && options.wants_row(row.name);
    for (data, workloads) in &rows.iter().filter(is_wanted).chunk_by(|row| row.data) {
        let mut servers = lineup.start(setup)?;
        load(&mut servers, data.scaled(options.scale).commands())?;
        if setup.logged {
            // Lets the fsync of the load pass, so that no row is charged for it.
            std::thread::sleep(options.scale.seconds(2.0));
        }
        for workload in workloads {
            table.add(workload.name, "ns", compare(&mut servers, workload, options.scale)?);
        }
    }
    Ok(vec![table])
}
