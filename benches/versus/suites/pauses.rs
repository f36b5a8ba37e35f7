//! The longest that a client waits for PING while the server does something large.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::{self, sleep};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, ensure};

use crate::data::{BOARD, Board, Data, MILLION, groups, load};
use crate::options::{Options, Scale};
use crate::report::{Kind, Table};
use crate::server::{Lineup, Server, Setup, wait_until};
use crate::system::field;
use crate::wire::{Batch, command};

const HUGE: Data = Data::Board(Board { size: 4 * MILLION, ..BOARD });
const EXPIRING_KEYS: usize = MILLION;
const LOGGED: Setup = Setup { logged: true, ..Setup::UNPINNED };

type Event = fn(&mut Server, Scale) -> Result<Pause>;

/// Each event, with the setup and the data that it starts from.
const EVENTS: [(&str, Setup, Data, Event); 9] = [
    ("a board grows to 4M", Setup::UNPINNED, Data::Empty, |server, scale| {
        feed(server, scale, HUGE.scaled(scale).commands())
    }),
    ("the keyspace grows to 4M", Setup::UNPINNED, Data::Empty, |server, scale| {
        let commands = Data::Keys(4 * MILLION).scaled(scale).commands();
        feed(server, scale, groups(commands, 100).map(Batch::from_iter))
    }),
    ("a key of 4M is deleted", Setup::UNPINNED, HUGE, |server, scale| {
        feed(server, scale, [command!("DEL", "board")])
    }),
    ("a key of 4M is overwritten", Setup::UNPINNED, HUGE, |server, scale| {
        feed(server, scale, [command!("SET", "board", "small")])
    }),
    ("a key of 4M is flushed", Setup::UNPINNED, HUGE, |server, scale| {
        feed(server, scale, [command!("FLUSHALL")])
    }),
    ("a list grows to 4M and is deleted", Setup::UNPINNED, Data::Empty, |server, scale| {
        grow_and_delete(server, scale, |number| command!("RPUSH", "key", format!("job:{number}")))
    }),
    ("a stream grows to 4M and is deleted", Setup::UNPINNED, Data::Empty, |server, scale| {
        grow_and_delete(server, scale, |number| command!("XADD", "key", "*", "job", number))
    }),
    ("1M keys expire together", Setup::UNPINNED, Data::Keys(EXPIRING_KEYS), expire),
    ("a log of 4M is compacted under writes", LOGGED, HUGE, compact),
];

/// In milliseconds.
pub struct Pause {
    pub longest_wait: f64,
    pub longest_step: Option<f64>,
}

pub fn run(lineup: &Lineup, options: &Options) -> Result<Vec<Table>> {
    let about = "The longest wait for PING on another connection, in one run. \
        It includes the system's scheduling. Servers free memory as they do by default.";
    let mut waits = Table::new("Pauses", Kind::Cost, lineup.names(), about);
    let about = "`longest_step_usec` from INFO in the same runs, where a server has it.";
    let mut steps = Table::new("Longest steps", Kind::Plain, lineup.names(), about);
    for (name, setup, data, event) in EVENTS.into_iter().filter(|it| options.wants_row(it.0)) {
        eprintln!("        {name}");
        let mut servers = lineup.start(setup)?;
        load(&mut servers, data.scaled(options.scale).commands())?;
        // Each server ends after its turn, so that its background work can't delay the next.
        let take_turn = |mut server: Server| {
            let pause = event(&mut server, options.scale);
            pause.with_context(|| format!("{name}, on {}", server.program.name))
        };
        let pauses: Vec<_> = servers.into_iter().map(take_turn).collect::<Result<_>>()?;
        waits.add(name, "ms", pauses.iter().map(|pause| pause.longest_wait));
        steps.add(name, "ms", pauses.iter().map(|pause| pause.longest_step));
    }
    Ok(vec![waits, steps])
}

fn grow_and_delete(server: &mut Server, scale: Scale, add: fn(usize) -> Batch) -> Result<Pause> {
    let batches = groups((0..scale.of(4 * MILLION)).map(add), 100).map(Batch::from_iter);
    feed(server, scale, batches.chain([command!("DEL", "key")]))
}

/// Probes during the action, and for a second more to catch work that was put off.
pub fn watch(
    server: &mut Server,
    scale: Scale,
    action: impl FnOnce(&mut Server) -> Result<()>,
) -> Result<Pause> {
    const PROBE_GAP: Duration = Duration::from_micros(100);
    let (mut prober, ping) = (server.connect()?, command!("PING"));
    server.client.run(&command!("CONFIG", "RESETSTAT"))?;
    let is_over = AtomicBool::new(false);
    let probe = || -> Result<Duration> {
        let mut longest = Duration::ZERO;
        loop {
            let sent = Instant::now();
            prober.run(&ping)?;
            longest = longest.max(sent.elapsed());
            if is_over.load(Relaxed) {
                return Ok(longest);
            }
            sleep(PROBE_GAP);
        }
    };
    let longest = thread::scope(|scope| {
        let probing = scope.spawn(probe);
        let outcome = action(server);
        sleep(scale.seconds(1.0));
        is_over.store(true, Relaxed);
        outcome.and(probing.join().expect("the probe doesn't panic"))
    })?;
    let info = server.client.word(&command!("INFO", "everything"))?;
    let micros = field(&info, "longest_step_usec").map(str::parse::<f64>).transpose()?;
    Ok(Pause { longest_wait: longest.as_secs_f64() * 1e3, longest_step: micros.map(|it| it / 1e3) })
}

/// Sends one batch at a time, so that the probe never queues behind a long pipeline.
fn feed(
    server: &mut Server,
    scale: Scale,
    batches: impl IntoIterator<Item = Batch>,
) -> Result<Pause> {
    let batches = Vec::from_iter(batches);
    watch(server, scale, |server| batches.iter().try_for_each(|it| server.client.run(it).map(drop)))
}

fn expire(server: &mut Server, scale: Scale) -> Result<Pause> {
    let mut set_deadlines = |delay: Duration| -> Result<Duration> {
        let started = Instant::now();
        let deadline = (SystemTime::UNIX_EPOCH.elapsed()? + delay).as_millis() as u64;
        let keys = (0..scale.of(EXPIRING_KEYS)).map(|n| format!("key:{n}"));
        load(std::slice::from_mut(server), keys.map(|key| command!("PEXPIREAT", key, deadline)))?;
        Ok(started.elapsed())
    };
    // A rehearsal shows how far ahead the deadline must be for every key to get it in time.
    let mut took = set_deadlines(Duration::from_secs(3_600))?;
    let delay = 2 * took + Duration::from_secs(1);
    took = set_deadlines(delay)?;
    sleep(delay.checked_sub(took).context("the deadline passed while it was being set")? * 9 / 10);
    watch(server, scale, |server| {
        wait_until("the keys to expire", || Ok(server.client.number(&command!("DBSIZE"))? == 0))
    })
}

fn compact(server: &mut Server, scale: Scale) -> Result<Pause> {
    let size = HUGE.scaled(scale).members();
    let mut writes = BOARD.write("board".into(), (0..size).cycle(), 2);
    watch(server, scale, |server| {
        server.client.run(&command!("BGREWRITEAOF"))?;
        wait_until("the compaction to end", || {
            server.client.run(&writes.next().expect("the writes never end"))?;
            let info = server.client.word(&command!("INFO", "persistence"))?;
            let status = field(&info, "aof_last_bgrewrite_status");
            ensure!(status == Some("ok"), "the compaction's status is {status:?}");
            let is_set = |name| field(&info, name) == Some("1");
            Ok(!is_set("aof_rewrite_in_progress") && !is_set("aof_rewrite_scheduled"))
        })
    })
}
