//! What definitions cost: zsetd with them, beside zsetd with simpler ones.

use anyhow::Result;

use super::memory::load_and_weigh;
use crate::data::{BOARD, Board, Data, Scores, load};
use crate::drive::{measure, medians};
use crate::options::{Options, Scale};
use crate::report::{Kind, Table};
use crate::server::{Lineup, Server, Setup};
use crate::wire::command;
use crate::workloads::{INCREMENT, SCORE, TIED_INCREMENT, Workload, write};

/// A definition, and what is done under it. With an `N`, it stands for a thousand.
type Side = (&'static str, Workload);

const PLAIN: &str = "other HIGH";
const EXACT: &str = "board HIGH EXACT";

const fn scored(scores: Scores) -> Data {
    Data::Board(Board { scores, ..BOARD })
}

const LONG: Workload = Workload { data: scored(Scores::Long), ..INCREMENT };
const THREE_FIELDS: Workload = write("increment", scored(Scores::ThreeFields), |step| {
    vec![command!("ZINCRBY", "board", format!("1#{}#5000", step.rng.u8(..9)), step.member())]
});
const ONE_KEY: Workload = write("increment", Data::Empty, |step| {
    vec![command!("ZINCRBY", "game:weekly:500", 1, step.rng.u32(..10_000))]
});
const MANY_KEYS: Workload = write("increment", Data::Empty, |step| {
    let key = format!("game:weekly:{}", step.rng.u32(..1_000));
    vec![command!("ZINCRBY", key, 1, step.rng.u32(..100))]
});

const ROWS: [(&str, [Side; 2]); 9] = [
    ("a board, over a plain set", [("board HIGH", INCREMENT), (PLAIN, INCREMENT)]),
    ("the same with tied scores", [("board HIGH", TIED_INCREMENT), (PLAIN, TIED_INCREMENT)]),
    ("EXACT, over a plain set", [(EXACT, INCREMENT), (PLAIN, INCREMENT)]),
    ("the same for ZSCORE", [(EXACT, SCORE), (PLAIN, SCORE)]),
    ("the same with scores of 62 bits", [(EXACT, LONG), (PLAIN, LONG)]),
    (
        "three fields, over one",
        [("board HIGH THEN LOW THEN LOW", THREE_FIELDS), (EXACT, TIED_INCREMENT)],
    ),
    (
        "1,000 prefixes, over one",
        [("game:weekly:N* HIGH", ONE_KEY), ("game:weekly:500* HIGH", ONE_KEY)],
    ),
    (
        "1,000 like `*:weekly:N`, over one",
        [("*:weekly:N HIGH", ONE_KEY), ("*:weekly:500 HIGH", ONE_KEY)],
    ),
    ("the same on 1,000 keys", [("*:weekly:N HIGH", MANY_KEYS), ("*:weekly:* HIGH", MANY_KEYS)]),
];

pub fn run(lineup: &Lineup, options: &Options) -> Result<Vec<Table>> {
    let about = "zsetd alone: CPU time per ZINCRBY, and resident memory per member of 1M, \
        each as a multiple of that in the simpler case.";
    let columns = ["Time", "With the log", "Memory"].map(String::from).into();
    let mut table = Table::new("The cost of a board", Kind::Plain, columns, about);
    for (name, sides) in ROWS.iter().filter(|(name, _)| options.wants_row(name)) {
        eprintln!("        {name}");
        let (time, memory) = compare(lineup, sides, Setup::PINNED, options.scale)?;
        let (logged, _) =
            compare(lineup, sides, Setup { logged: true, ..Setup::PINNED }, options.scale)?;
        table.add(*name, "x", [Some(time), Some(logged), memory]);
    }
    Ok(vec![table])
}

/// The first side's time and memory over the second's. Their replies differ, and are not compared.
fn compare(
    lineup: &Lineup,
    sides: &[Side; 2],
    setup: Setup,
    scale: Scale,
) -> Result<(f64, Option<f64>)> {
    let (mut servers, mut bytes) = (Vec::new(), Vec::new());
    for (definition, workload) in sides {
        let mut server = [Server::start(&lineup.0[0], setup)?];
        let define = |number: usize| {
            let words = definition.replace(":N", &format!(":{number}"));
            command!("ZBOARD", "DEFINE", words.split(' ').collect::<Vec<_>>())
        };
        load(&mut server, (0..if definition.contains(":N") { 1_000 } else { 1 }).map(define))?;
        if workload.data != Data::Empty {
            bytes.extend(load_and_weigh(&mut server, workload.data, scale)?);
        }
        servers.push(server);
    }
    let round = |_| {
        let times = servers
            .iter()
            .zip(sides)
            .map(|(server, (_, workload))| measure(server, workload, scale));
        Ok(times.collect::<Result<Vec<_>>>()?.concat())
    };
    let times = medians(&(0..3).map(round).collect::<Result<Vec<_>>>()?);
    Ok((times[0] / times[1], bytes.last().filter(|&&it| it > 0.0).map(|base| bytes[0] / base)))
}
