//! The CLIENT subcommands that look at other clients, or end them.

use super::controls;
use crate::command::args::integer;
use crate::command::{self, Arg, Args, Keys, quoted};
use crate::engine::client::Client;
use crate::engine::{ClientId, Engine, Error, Result};
use crate::keyspace::Millis;

controls! {
    "connection";
    "client|info" 2 [NOSCRIPT LOADING STALE] Keys::NONE => info, "", "Describes this connection.";
    "client|list" -2 [ADMIN NOSCRIPT LOADING STALE] Keys::NONE => list,
        "[TYPE type|ID id [id ...]]", "Describes the connections.";
    "client|kill" -3 [ADMIN NOSCRIPT LOADING STALE] Keys::NONE => kill,
        "[address] [ID id] [TYPE type] [USER user] [ADDR address] [LADDR address] [SKIPME <YES|NO>] [MAXAGE seconds]",
        "Closes connections.";
    "client|unblock" -3 [ADMIN NOSCRIPT LOADING STALE] Keys::NONE => unblock,
        "id [TIMEOUT|ERROR]", "Ends another client's wait.";
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Normal,
    Subscriber,
    Primary,
    Replica,
}

impl Kind {
    fn of(client: &Client) -> Self {
        match client.subscriptions.count() {
            _ if client.is_primary => Self::Primary,
            _ if client.is_replica() => Self::Replica,
            0 => Self::Normal,
            _ => Self::Subscriber,
        }
    }

    fn parse(args: &mut Args) -> Result<Self> {
        let kind = args.choice(&[
            ("NORMAL", Self::Normal),
            ("PUBSUB", Self::Subscriber),
            ("MASTER", Self::Primary),
            ("REPLICA", Self::Replica),
            ("SLAVE", Self::Replica),
        ]);
        kind.ok_or_else(|| Error::UnknownClientType(quoted(args.rest[0])))
    }
}

fn flags(client: &Client) -> String {
    let all = [
        ('O', client.is_monitor),
        ('S', client.is_replica()),
        ('M', client.is_primary),
        ('P', Kind::of(client) == Kind::Subscriber),
        ('x', client.transaction.is_some()),
        ('b', client.waiting.is_some()),
        ('U', client.peer.is_unix),
    ];
    let flags: String = all.into_iter().filter_map(|(flag, has)| has.then_some(flag)).collect();
    if flags.is_empty() { "N".to_owned() } else { flags }
}

fn describe(client: &Client, now: Millis) -> String {
    let Client { serial, peer, name, database, library_name, library_version, .. } = client;
    let [channels, patterns] = client.subscriptions.counts();
    format!(
        "id={serial} addr={} laddr={} fd={} name={name} age={} idle={} flags={} db={database} \
         sub={channels} psub={patterns} ssub=0 multi={} watch={} qbuf={} qbuf-free=0 argv-mem=0 \
         multi-mem={} obl=0 oll=0 omem={} tot-mem={} cmd={} user=default redir=-1 resp={} \
         lib-name={library_name} lib-ver={library_version}\n",
        peer.address,
        peer.local_address,
        peer.descriptor,
        (now - client.connected_at) / 1000,
        (now - client.active_at) / 1000,
        flags(client),
        client.transaction.as_ref().map_or(-1, |transaction| transaction.len as i64),
        client.watched.len(),
        client.buffers.input,
        client.queued_bytes(),
        client.unsent_bytes(),
        client.held_bytes(),
        client.last_command.unwrap_or("NULL"),
        client.protocol() as u8,
    )
}

fn info(engine: &mut Engine, _: Args) -> Result {
    let line = describe(&engine.clients[engine.current], engine.keyspace.now);
    engine.reply().text(&line);
    Ok(())
}

fn list(engine: &mut Engine, mut args: Args) -> Result {
    let (mut kind, mut serials) = (None, Vec::new());
    if args.rest.len() == 2 && args.keyword("TYPE") {
        kind = Some(Kind::parse(&mut args)?);
    } else if args.option("ID", 1) {
        while let Some(serial) = args.optional() {
            serials.push(integer(serial).map_err(|_| Error::InvalidClientId)? as u64);
        }
        serials.sort_unstable();
    }
    args.finish()?;
    let mut clients: Vec<&Client> = engine.clients.iter().map(|(_, client)| client).collect();
    clients.retain(|client| kind.is_none_or(|kind| kind == Kind::of(client)));
    clients.retain(|client| serials.is_empty() || serials.binary_search(&client.serial).is_ok());
    clients.sort_by_key(|client| client.serial);
    let lines: String =
        clients.iter().map(|client| describe(client, engine.keyspace.now)).collect();
    engine.reply().text(&lines);
    Ok(())
}

#[derive(Default)]
struct Filter<'a> {
    serial: Option<u64>,
    kind: Option<Kind>,
    address: Option<Arg<'a>>,
    local_address: Option<Arg<'a>>,
    min_age_seconds: i64,
    includes_self: bool,
}

impl<'a> Filter<'a> {
    fn parse(mut args: Args<'a>) -> Result<Self> {
        let mut filter = Self::default();
        while !args.is_empty() {
            if args.option("ID", 1) {
                let serial = args.integer().ok().filter(|&serial| serial > 0);
                filter.serial = Some(serial.ok_or(Error::ClientIdNotPositive)? as u64);
            } else if args.option("TYPE", 1) {
                filter.kind = Some(Kind::parse(&mut args)?);
            } else if args.option("ADDR", 1) {
                filter.address = args.optional();
            } else if args.option("LADDR", 1) {
                filter.local_address = args.optional();
            } else if args.option("MAXAGE", 1) {
                filter.min_age_seconds = args.integer()?;
            } else if args.option("USER", 1) {
                if let Some(user) = args.optional().filter(|user| user != b"default") {
                    return Err(Error::NoSuchUser(quoted(user)));
                }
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

    fn accepts(&self, client: &Client, now: Millis) -> bool {
        self.serial.is_none_or(|serial| serial == client.serial)
            && self.kind.is_none_or(|kind| kind == Kind::of(client))
            && self.address.is_none_or(|address| address == client.peer.address.as_bytes())
            && self.local_address.is_none_or(|it| it == client.peer.local_address.as_bytes())
            && (now - client.connected_at).max(0) / 1000 >= self.min_age_seconds
    }
}

fn kill(engine: &mut Engine, args: Args) -> Result {
    let filter = match args.rest {
        &[address] => Filter { address: Some(address), includes_self: true, ..Filter::default() },
        _ => Filter::parse(args)?,
    };
    let others =
        engine.clients.iter().filter(|&(id, _)| filter.includes_self || id != engine.current);
    let matching = others.filter(|(_, client)| filter.accepts(client, engine.keyspace.now));
    let doomed: Vec<ClientId> = matching.map(|(id, _)| id).collect();
    match args.rest {
        [_] if doomed.is_empty() => return Err(Error::NoSuchClient),
        [_] => engine.reply().ok(),
        _ => engine.reply().count(doomed.len()),
    }
    for id in doomed {
        if id == engine.current { engine.close() } else { engine.drop_client(id) }
    }
    Ok(())
}

fn unblock(engine: &mut Engine, mut args: Args) -> Result {
    let serial = args.integer()? as u64;
    let with_error = args.choice(&[("TIMEOUT", false), ("ERROR", true)]);
    args.finish().map_err(|_| Error::UnblockReason)?;
    let error = (with_error == Some(true)).then_some(Error::Unblocked);
    let found = engine.clients.iter().find(|(_, client)| client.serial == serial).map(|(id, _)| id);
    let was_waiting = found.is_some_and(|id| engine.give_up_waiting(id, error));
    engine.reply().count(was_waiting.into());
    Ok(())
}
