//! What periods, windows and tokens cost zsetd in memory, and in waiting when they end.

use std::time::Duration;

use anyhow::{Result, ensure};

use super::game::unix_millis;
use super::memory::{growth, resident};
use super::pauses::watch;
use crate::data::{MILLION, Names, load};
use crate::options::{Options, Scale};
use crate::report::{Kind, Table};
use crate::server::{Lineup, Server, Setup, wait_until};
use crate::wire::{Batch, command};

const HOUR: u64 = 3_600_000;

/// Options of the definition, how many submissions each member makes, and whether they have tokens.
const WEIGHED: [(&str, &str, u64, bool); 4] = [
    ("the board alone", "", 1, false),
    ("with a window, one submission each", " ROLLING 86400 3600", 1, false),
    ("with a window, submissions in ten steps", " ROLLING 86400 3600", 10, false),
    ("with a token each, a UUID", "", 1, true),
];

pub fn run(lineup: &Lineup, options: &Options) -> Result<Vec<Table>> {
    let (scale, size) = (options.scale, options.scale.of(MILLION));
    let about = "zsetd alone: growth of resident memory for each of 1M members.";
    let mut memory = Table::new("Windows and tokens", Kind::Plain, vec!["Memory".into()], about);
    for (name, words, steps, has_token) in WEIGHED.into_iter().filter(|it| options.wants_row(it.0))
    {
        let (mut server, now) = (start(lineup, words)?, unix_millis());
        let submit = move |(step, user): (u64, usize)| {
            let token = Vec::from_iter(has_token.then(|| ("ONCE", Names::Uuids.of(user))));
            command!(
                "ZSUBMIT",
                "game",
                Names::Players.of(user),
                user,
                "AT",
                now - step * HOUR,
                token
            )
        };
        let empty = resident(&server)?;
        load(&mut server, itertools::iproduct!((0..steps).rev(), 0..size).map(submit))?;
        std::thread::sleep(scale.seconds(2.0));
        memory.add(name, "B", growth(&server, &empty, size)?);
    }

    let about =
        "zsetd alone, with the log: the longest wait for PING, and the longest step, in wall time.";
    let columns = ["Wait", "Step"].map(String::from).into();
    let mut pauses = Table::new("When a period ends", Kind::Plain, columns, about);
    for (name, is_window) in [("a period of 1M ends", false), ("a window's step of 1M ends", true)]
    {
        if options.wants_row(name) {
            pauses.add(name, "ms", end(lineup, is_window, scale)?);
        }
    }
    Ok(vec![memory, pauses])
}

fn start(lineup: &Lineup, options: &str) -> Result<[Server; 1]> {
    let mut server = Server::start(&lineup.0[0], Setup::UNPINNED)?;
    server.client.run(&define(options))?;
    Ok([server])
}

fn define(options: &str) -> Batch {
    command!("ZBOARD", format!("DEFINE game HIGH{options}").split(' ').collect::<Vec<_>>())
}

/// In a window, half of the members stay with a lower score.
fn end(lineup: &Lineup, is_window: bool, scale: Scale) -> Result<[Option<f64>; 2]> {
    let mut server = [Server::start(&lineup.0[0], Setup { logged: true, ..Setup::UNPINNED })?];
    let options = if is_window { " ROLLING 3600 2" } else { " EVERY MONTH KEEP 1" };
    let (size, now) = (scale.of(MILLION), unix_millis());
    let due = now + scale.seconds(20.0).max(Duration::from_secs(2)).as_millis() as u64;
    let submit = |user, at| command!("ZSUBMIT", "game", Names::Players.of(user), user, "AT", at);
    let old = (0..size).map(|user| submit(user, if is_window { due - HOUR } else { now }));
    let staying = if is_window { size / 2 } else { 0 };
    let recent = (0..staying).map(|user| submit(2 * user, now));
    load(&mut server, [define(options)].into_iter().chain(old).chain(recent))?;
    let [server] = &mut server;
    let key = server.client.word(&command!("KEYS", "game@*"))?;
    let count = command!("ZCARD", &key);
    ensure!(server.client.number(&count)? == size, "the step ended while it was being filled");
    if is_window {
        std::thread::sleep(Duration::from_millis(due.saturating_sub(unix_millis() + 100)));
    }
    let pause = watch(server, scale, |server| {
        if !is_window {
            server.client.run(&command!("PEXPIRE", &key, 50))?;
        }
        wait_until("the end", || Ok(server.client.number(&count)? == staying))
    })?;
    Ok([Some(pause.longest_wait), pause.longest_step])
}
