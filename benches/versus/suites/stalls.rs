//! What one command on a huge board costs everybody else.

use std::thread::sleep;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};

use super::pauses::watch;
use crate::data::{BOARD, Board, MILLION, groups, load};
use crate::options::{Options, Scale};
use crate::report::{Kind, Table};
use crate::server::{Lineup, Server, Setup};
use crate::wire::{Batch, command};

const SIZE: usize = 10 * MILLION;

/// Makes a server ready, and gives the command to watch.
type Stall = fn(&mut Server, Scale) -> Result<Batch>;

const STALLS: [(&str, Stall); 10] = [
    ("the best of a group of 10M", |server, _| {
        server.client.run(&command!("ZRANGESTORE", "group", "board", 0, -1))?;
        Ok(command!("ZSTANDINGS", "board", "AMONG", "group", "COUNT", 1))
    }),
    ("the top ten of a union", |_, _| Ok(command!("ZUNION", 1, "board", "REV", "LIMIT", 0, 10))),
    ("all but 1,000 are removed", |_, _| Ok(command!("ZREMRANGEBYRANK", "board", 0, -1_001))),
    ("half are removed", |_, scale| {
        Ok(command!("ZREMRANGEBYRANK", "board", 0, scale.of(SIZE / 2)))
    }),
    ("the first write under a new cap", |server, _| {
        server.client.run(&command!("ZBOARD", "DEFINE", "board", "HIGH", "CAP", 100))?;
        Ok(command!("ZADD", "board", 1, "newcomer"))
    }),
    ("ZSCORE as 1M members expire", |server, scale| {
        expire_members(server, scale).map(|()| command!("ZSCORE", "board", BOARD.names.of(0)))
    }),
    ("ZRANGE as 1M members expire", |server, scale| {
        expire_members(server, scale).map(|()| command!("ZRANGE", "board", 0, 9))
    }),
    ("RENAME to a plain key", |_, _| Ok(command!("RENAME", "board", "plain"))),
    ("ZBOARD DROP", |_, _| Ok(command!("ZBOARD", "DROP", "board"))),
    ("a screen among a group of 10M", |server, _| {
        server.client.run(&command!("ZRANGESTORE", "group", "board", 0, -1))?;
        Ok(command!("ZSTANDINGS", "board", "AMONG", "group", "SCREEN", "nobody"))
    }),
];

pub fn run(lineup: &Lineup, options: &Options) -> Result<Vec<Table>> {
    let about = "zsetd alone, with the log and a board of 10M: the longest wait for PING, the \
        longest step, and how far resident memory rises.";
    let columns = ["Wait, ms", "Step, ms", "Memory, MB"].map(String::from).into();
    let (mut table, scale) = (Table::new("Stalls", Kind::Plain, columns, about), options.scale);
    for (name, prepare) in STALLS.into_iter().filter(|it| options.wants_row(it.0)) {
        eprintln!("        {name}");
        let mut server = [Server::start(&lineup.0[0], Setup { logged: true, ..Setup::UNPINNED })?];
        let board = Board { size: scale.of(SIZE), ..BOARD };
        let define = command!("ZBOARD", "DEFINE", "board", "HIGH");
        load(
            &mut server,
            [define].into_iter().chain(board.write("board".into(), 0..board.size, 1)),
        )?;
        let [server] = &mut server;
        let command = prepare(server, scale).context(name)?;
        let before = server.reset_peak_bytes()?;
        let pause = watch(server, scale, |it| it.client.run(&command).map(drop)).context(name)?;
        let extra = (server.peak_bytes()? - before) / 1e6;
        table.add(name, "", [Some(pause.longest_wait), pause.longest_step, Some(extra)]);
    }
    Ok(vec![table])
}

/// Returns as their deadline passes.
fn expire_members(server: &mut Server, scale: Scale) -> Result<()> {
    let due = SystemTime::now() + scale.seconds(8.0).max(Duration::from_millis(500));
    let deadline = due.duration_since(SystemTime::UNIX_EPOCH)?.as_millis() as u64;
    let members = groups((0..scale.of(MILLION)).map(|n| BOARD.names.of(n)), 100);
    let expire = |it: Vec<_>| command!("ZPEXPIREAT", "board", deadline, "MEMBERS", it.len(), it);
    load(std::slice::from_mut(server), members.map(expire))?;
    sleep(due.duration_since(SystemTime::now()).unwrap_or_default() + Duration::from_millis(1));
    Ok(())
}
