//! What idle connections cost: their memory, and the CPU time of the busy ones.

use std::thread::sleep;

use anyhow::Result;

use super::memory::{growth, resident};
use crate::data::load;
use crate::drive::compare;
use crate::options::Options;
use crate::report::{Kind, Table};
use crate::server::{Lineup, Setup};
use crate::system::allow_open_files;
use crate::workloads::UNPIPELINED;

const ROWS: [&str; 3] = ["none idle", "5,000 idle", "memory per idle connection"];

pub fn run(lineup: &Lineup, options: &Options) -> Result<Vec<Table>> {
    if !ROWS.iter().any(|name| options.wants_row(name)) {
        return Ok(Vec::new());
    }
    // Scaled down only, to stay under the default maxclients.
    let (scale, idle) = (options.scale, options.scale.of(5_000).min(5_000));
    let count = lineup.0.len();
    allow_open_files((idle * count + 1_000) as u64)?;
    // Two of each server, so that both cases share the same rounds.
    let mut servers = lineup.start(Setup::PINNED)?;
    servers.extend(lineup.start(Setup::PINNED)?);

    eprintln!("        {}", ROWS[2]);
    let crowded = &servers[count..];
    let before = resident(crowded)?;
    let opened = crowded.iter().flat_map(|server| (0..idle).map(|_| server.connect()));
    let _sockets: Vec<_> = opened.map(|it| Ok(it?.into_socket())).collect::<Result<_>>()?;
    // The peers shrink the buffers of clients that have been idle for a few seconds.
    sleep(scale.seconds(8.0));
    let bytes = growth(crowded, &before, idle)?;

    load(&mut servers, UNPIPELINED.data.scaled(scale).commands())?;
    let times = compare(&mut servers, &UNPIPELINED, scale)?;

    let about = "The server's CPU time per unpipelined ZINCRBY from 16 busy connections, \
        and its resident memory per connection that has sent one PING.";
    let mut table = Table::new("Connections", Kind::Cost, lineup.names(), about);
    let measured = [("ns", &times[..count]), ("ns", &times[count..]), ("B", &bytes[..])];
    for (name, (unit, figures)) in ROWS.into_iter().zip(measured) {
        if options.wants_row(name) {
            table.add(name, unit, figures.iter().copied());
        }
    }
    Ok(vec![table])
}
