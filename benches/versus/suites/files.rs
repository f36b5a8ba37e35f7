//! The time to write a dump, and to start from it.

use std::time::Instant;

use anyhow::{Result, ensure};

use crate::data::{BOARD, Board, Data, MILLION, load};
use crate::drive::{ensure_same_data, medians};
use crate::options::Options;
use crate::report::{Kind, Table};
use crate::server::{Lineup, Setup};
use crate::wire::command;

const ROWS: [&str; 2] = ["SAVE a board of 4M", "load a board of 4M"];
const ROUNDS: usize = 3;

pub fn run(lineup: &Lineup, options: &Options) -> Result<Vec<Table>> {
    if !ROWS.iter().any(|name| options.wants_row(name)) {
        return Ok(Vec::new());
    }
    let data = Data::Board(Board { size: 4 * MILLION, ..BOARD }).scaled(options.scale);
    let mut servers = lineup.start(Setup::UNPINNED)?;
    load(&mut servers, data.commands())?;

    // All saves come first, because a loaded board lies in memory in order, and saves faster.
    eprintln!("        {}", ROWS[0]);
    let mut saves = vec![Vec::new(); ROUNDS];
    for round in &mut saves {
        for server in &mut servers {
            let started = Instant::now();
            server.client.run(&command!("SAVE"))?;
            round.push(started.elapsed().as_secs_f64() * 1e3);
        }
    }

    eprintln!("        {}", ROWS[1]);
    let mut loads = vec![Vec::new(); ROUNDS];
    for round in &mut loads {
        for server in std::mem::take(&mut servers) {
            let (mut server, took) = server.restart()?;
            let members = server.client.number(&command!("ZCARD", "board"))?;
            ensure!(members == data.members(), "{} loaded {members} members", server.program.name);
            round.push(took.as_secs_f64() * 1e3);
            servers.push(server);
        }
    }
    ensure_same_data(&mut servers)?;

    let about = "Wall time. A load runs from the start of the process until it serves the board.";
    let mut table = Table::new("Files", Kind::Cost, lineup.names(), about);
    for (name, rounds) in ROWS.into_iter().zip([saves, loads]) {
        if options.wants_row(name) {
            table.add(name, "ms", medians(&rounds));
        }
    }
    Ok(vec![table])
}
