//! Whether the ratios hold on a board ten times the size.

use anyhow::Result;

use super::memory::load_and_weigh;
use crate::data::{BOARD, Board, Data, MILLION};
use crate::drive::compare;
use crate::options::Options;
use crate::report::{Kind, Table};
use crate::server::{Lineup, Setup};
use crate::workloads::{INCREMENT, RANK, SCORE, Workload};

pub fn run(lineup: &Lineup, options: &Options) -> Result<Vec<Table>> {
    let about = "Resident memory per member, and the server's CPU time per command.";
    let mut table = Table::new("Large boards", Kind::Cost, lineup.names(), about);
    for millions in [1, 10] {
        let label = |name: &str| format!("{name} at {millions}M");
        let is_wanted = |name: &str| options.wants_row(&label(name));
        let workloads: Vec<_> =
            [SCORE, RANK, INCREMENT].into_iter().filter(|row| is_wanted(row.name)).collect();
        if workloads.is_empty() && !is_wanted("memory") {
            continue;
        }
        eprintln!("        {}", label("memory"));
        let data = Data::Board(Board { size: millions * MILLION, ..BOARD });
        let mut servers = lineup.start(Setup::PINNED)?;
        let bytes = load_and_weigh(&mut servers, data, options.scale)?;
        if is_wanted("memory") {
            table.add(label("memory"), "B", bytes);
        }
        for workload in workloads {
            let figures = compare(&mut servers, &Workload { data, ..workload }, options.scale)?;
            table.add(label(workload.name), "ns", figures);
        }
    }
    Ok(vec![table])
}
