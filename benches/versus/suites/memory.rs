//! Resident memory per member: when loaded, after churn, and after a delete.

use std::thread::sleep;

use anyhow::Result;
use itertools::izip;

use crate::data::{BOARD, Board, Data, MILLION, Names, SmallKey, groups, load};
use crate::drive::ensure_same_data;
use crate::options::{Options, Scale};
use crate::report::{Kind, Table};
use crate::server::{Lineup, Server, Setup};
use crate::wire::command;
use crate::workloads::{PROFILES, SETS_OF_3, SETS_OF_50, SETS_OF_500};

const LOADED: [(&str, Data); 5] = [
    ("board of 1M, named members", Data::Board(BOARD)),
    ("board of 1M, numeric members", Data::Board(Board { names: Names::Numbers, ..BOARD })),
    ("board of 1M, UUID members", Data::Board(Board { names: Names::Uuids, ..BOARD })),
    ("20k sets of 50", SETS_OF_50),
    ("2k sets of 500", SETS_OF_500),
];
/// Each with its members to a key.
const SMALL_KEYS: [(&str, Data, f64); 4] = [
    ("1M profiles of three fields", PROFILES, 1.0),
    ("1M sorted sets of 3", SETS_OF_3, 3.0),
    ("1M sets of 3", Data::Small(MILLION, SmallKey::Likes), 1.0),
    ("1M strings with a deadline", Data::Small(MILLION, SmallKey::Session), 1.0),
];
const CHURNED: &str = "board of 1M, after churn";
const DELETED: &str = "board of 1M, after DEL";
/// jemalloc, which the peers use, returns free pages over ten seconds.
const RELEASE_SECONDS: f64 = 12.0;

pub fn run(lineup: &Lineup, options: &Options) -> Result<Vec<Table>> {
    let scale = options.scale;
    let about = "Growth of resident memory per member. \
        Churn changes every score ten times and replaces half of the members.";
    let mut held = Table::new("Memory", Kind::Headline, lineup.names(), about);
    for (name, data) in LOADED.into_iter().filter(|(name, _)| options.wants_row(name)) {
        eprintln!("        {name}");
        let mut servers = lineup.start(Setup::UNPINNED)?;
        held.add(name, "B", load_and_weigh(&mut servers, data, scale)?);
        ensure_same_data(&mut servers)?;
    }
    if options.wants_row(CHURNED) {
        held.add(CHURNED, "B", after_churn(lineup, scale)?);
    }

    let about = "Growth of resident memory per key.";
    let mut keys = Table::new("Small keys", Kind::Cost, lineup.names(), about);
    for (name, data, members) in SMALL_KEYS.into_iter().filter(|(name, ..)| options.wants_row(name))
    {
        eprintln!("        {name}");
        let mut servers = lineup.start(Setup::UNPINNED)?;
        keys.add(
            name,
            "B",
            load_and_weigh(&mut servers, data, scale)?.into_iter().map(|it| it * members),
        );
        ensure_same_data(&mut servers)?;
    }

    let about = "The share of a key's resident memory that the system has back 12 s after DEL.";
    let mut returned = Table::new("Memory given back", Kind::Plain, lineup.names(), about);
    if options.wants_row(DELETED) {
        returned.add(DELETED, "%", given_back(lineup, scale)?);
    }
    Ok(vec![held, keys, returned])
}

pub fn resident(servers: &[Server]) -> Result<Vec<f64>> {
    servers.iter().map(Server::resident_bytes).collect()
}

/// The resident bytes gained since `before`, for each of `count` things.
pub fn growth(servers: &[Server], before: &[f64], count: usize) -> Result<Vec<f64>> {
    Ok(izip!(resident(servers)?, before).map(|(now, then)| (now - then) / count as f64).collect())
}

/// Bytes a member.
pub fn load_and_weigh(servers: &mut [Server], data: Data, scale: Scale) -> Result<Vec<f64>> {
    let (data, empty) = (data.scaled(scale), resident(servers)?);
    load(servers, data.commands())?;
    sleep(scale.seconds(2.0));
    growth(servers, &empty, data.members())
}

fn after_churn(lineup: &Lineup, scale: Scale) -> Result<Vec<f64>> {
    eprintln!("        {CHURNED}");
    let mut servers = lineup.start(Setup::UNPINNED)?;
    let (size, empty) = (scale.of(BOARD.size), resident(&servers)?);
    load(&mut servers, Data::Board(BOARD).scaled(scale).commands())?;
    let mut members: Vec<usize> = (0..size).collect();
    for pass in 0..10 {
        // Every twentieth member leaves, and the pass over the scores adds its replacement.
        let leaving = members.iter_mut().skip(2 * pass).step_by(20);
        let names = leaving.map(|index| BOARD.names.of(std::mem::replace(index, *index + size)));
        load(&mut servers, groups(names, 100).map(|names| command!("ZREM", "board", names)))?;
        load(&mut servers, BOARD.write("board".into(), members.iter().copied(), 2 + pass as u64))?;
    }
    sleep(scale.seconds(RELEASE_SECONDS));
    let figures = growth(&servers, &empty, size)?;
    ensure_same_data(&mut servers)?;
    Ok(figures)
}

/// In percent. None where the board fitted in pages that were resident already.
fn given_back(lineup: &Lineup, scale: Scale) -> Result<Vec<Option<f64>>> {
    eprintln!("        {DELETED}");
    let mut servers = lineup.start(Setup::UNPINNED)?;
    let (data, empty) = (Data::Board(BOARD), resident(&servers)?);
    let full = load_and_weigh(&mut servers, data, scale)?;
    load(&mut servers, [command!("DEL", "board")].into_iter())?;
    sleep(scale.seconds(RELEASE_SECONDS));
    let left = growth(&servers, &empty, data.scaled(scale).members())?;
    let share = |(full, left): (f64, f64)| (full > 0.0).then(|| 100.0 * (full - left) / full);
    Ok(izip!(full, left).map(share).collect())
}
