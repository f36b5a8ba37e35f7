//! The CLIENT subcommands that look at other clients, or end them.

use super::connection::GROUP;
use super::{Caller, Then, controls};
use crate::command::args::integer;
use crate::command::{self, Arg, Args, Keys, Timeout, quoted};
use crate::engine::parts::Clock;
use crate::engine::parts::channels::Channels;
use crate::engine::parts::clients::Client;
use crate::engine::parts::pause::Pause;
use crate::engine::parts::replicas::Replicas;
use crate::engine::parts::upstream::Upstream;
use crate::engine::parts::users::{UserId, Users};
use crate::engine::parts::waits::Waits;
use crate::engine::report::{Kind, Topic};
use crate::engine::{Error, Result};
use crate::keyspace::Millis;

controls! {
    FAMILY = GROUP;
    "client|info" 2 [NOSCRIPT LOADING STALE] Keys::NONE => info[], "", "Describes this connection.";
    "client|list" -2 [ADMIN NOSCRIPT LOADING STALE] Keys::NONE => list[],
        "[TYPE type|ID id [id ...]]", "Describes the connections.";
    "client|kill" -3 [ADMIN NOSCRIPT LOADING STALE] Keys::NONE => kill[users channels replicas upstream clock],
        "[address] [ID id] [TYPE type] [USER user] [ADDR address] [LADDR address] [SKIPME <YES|NO>] [MAXAGE seconds]",
        "Closes connections.";
    "client|unblock" -3 [ADMIN NOSCRIPT LOADING STALE] Keys::NONE => unblock[waits],
        "id [TIMEOUT|ERROR]", "Ends another client's wait.";
    "client|pause" -3 [ADMIN NOSCRIPT LOADING STALE] Keys::NONE => pause[pause clock],
        "milliseconds [WRITE|ALL]", "Makes writes, or all commands, wait for a time.";
    "client|unpause" 2 [ADMIN NOSCRIPT LOADING STALE] Keys::NONE => unpause[pause], "", "Ends a pause.";
}

fn parse_kind(args: &mut Args) -> Result<Kind> {
    let kind = args.choice(&[
        ("NORMAL", Kind::Normal),
        ("PUBSUB", Kind::Subscriber),
        ("MASTER", Kind::Primary),
        ("REPLICA", Kind::Replica),
        ("SLAVE", Kind::Replica),
    ]);
    kind.ok_or_else(|| Error::UnknownClientType(quoted(args.rest[0])))
}

fn info(client: Caller, _: Args) -> Result<Then> {
    Ok(Then::Report(Topic::Clients { kind: None, serials: vec![client.serial] }))
}

fn list(_: Caller, mut args: Args) -> Result<Then> {
    let (mut kind, mut serials) = (None, Vec::new());
    if args.rest.len() == 2 && args.keyword("TYPE") {
        kind = Some(parse_kind(&mut args)?);
    } else if args.option("ID", 1) {
        while let Some(serial) = args.optional() {
            serials.push(integer(serial).map_err(|_| Error::InvalidClientId)? as u64);
        }
        serials.sort_unstable();
    }
    args.finish()?;
    Ok(Then::Report(Topic::Clients { kind, serials }))
}

#[derive(Default)]
struct Filter<'a> {
    serial: Option<u64>,
    kind: Option<Kind>,
    user: Option<UserId>,
    address: Option<Arg<'a>>,
    local_address: Option<Arg<'a>>,
    min_age_seconds: i64,
    includes_self: bool,
}

impl<'a> Filter<'a> {
    fn parse(mut args: Args<'a>, users: &Users) -> Result<Self> {
        let mut filter = Self::default();
        while !args.is_empty() {
            if args.option("ID", 1) {
                let serial = args.integer().ok().filter(|&serial| serial > 0);
                filter.serial = Some(serial.ok_or(Error::ClientIdNotPositive)? as u64);
            } else if args.option("TYPE", 1) {
                filter.kind = Some(parse_kind(&mut args)?);
            } else if args.option("ADDR", 1) {
                filter.address = args.optional();
            } else if args.option("LADDR", 1) {
                filter.local_address = args.optional();
            } else if args.option("MAXAGE", 1) {
                filter.min_age_seconds = args.integer()?;
            } else if args.option("USER", 1) {
                let name = args.required()?;
                filter.user =
                    Some(users.id_of(name).ok_or_else(|| Error::NoSuchUser(quoted(name)))?);
            } else if args.option("SKIPME", 1)
                && let Some(includes_self) = args.choice(&[("YES", false), ("NO", true)])
            {
                filter.includes_self = includes_self;
            } else {
                return Err(command::Error::Syntax.into());
            }
        }
        Ok(filter)
    }

    fn accepts(&self, client: &Client, own_kind: Kind, now: Millis) -> bool {
        self.serial.is_none_or(|serial| serial == client.serial)
            && self.kind.is_none_or(|kind| kind == own_kind)
            && self.user.is_none_or(|user| user == client.login.unwrap_or(UserId::DEFAULT))
            && self.address.is_none_or(|address| address == client.peer.address.as_bytes())
            && self.local_address.is_none_or(|it| it == client.peer.local_address.as_bytes())
            && (now - client.connected_at).max(0) / 1000 >= self.min_age_seconds
    }
}

fn kill(
    mut client: Caller,
    args: Args,
    users: &Users,
    channels: &Channels,
    replicas: &Replicas,
    upstream: &Upstream,
    clock: &Clock,
) -> Result {
    let filter = match args.rest {
        &[address] => Filter { address: Some(address), includes_self: true, ..Filter::default() },
        _ => Filter::parse(args, users)?,
    };
    let now = clock.now();
    let doomed = client.all.ids(|id, other| {
        let kind = Kind::of(id, channels, replicas, upstream);
        (filter.includes_self || id != client.id) && filter.accepts(other, kind, now)
    });
    match args.rest {
        [_] if doomed.is_empty() => return Err(Error::NoSuchClient),
        [_] => client.reply.ok(),
        _ => client.reply.count(doomed.len()),
    }
    doomed.into_iter().for_each(|id| client.end(id));
    Ok(())
}

fn unblock(mut client: Caller, mut args: Args, waits: &Waits) -> Result<Then> {
    let serial = args.integer()? as u64;
    let with_error = args.choice(&[("TIMEOUT", false), ("ERROR", true)]);
    args.finish().map_err(|_| Error::UnblockReason)?;
    let waiting = client.all.ids(|id, other| {
        other.serial == serial && waits.of(id).is_some_and(|wait| wait.cause.is_open_ended())
    });
    client.reply.count(waiting.len());
    Ok(Then::EndWaits(waiting, (with_error == Some(true)).then(|| Error::Unblocked.into())))
}

fn pause(mut client: Caller, mut args: Args, pause: &mut Pause, clock: &Clock) -> Result {
    let (millis, stops_reads) = (
        args.required()?,
        match args.rest.len() {
            0 => true,
            1 => args.choice(&[("WRITE", false), ("ALL", true)]).ok_or(Error::PauseMode)?,
            _ => return Err(command::Error::Syntax.into()),
        },
    );
    let timeout = Timeout::from_millis(integer(millis).map_err(|_| Error::InvalidMillis)?)?;
    timeout.deadline(clock.now())?.inspect(|&until| pause.begin(until, stops_reads));
    client.reply.ok();
    Ok(())
}

fn unpause(mut client: Caller, _: Args, pause: &mut Pause) -> Result {
    if pause.end_by(Millis::MAX) {
        client.all.wake_all();
    }
    client.reply.ok();
    Ok(())
}
