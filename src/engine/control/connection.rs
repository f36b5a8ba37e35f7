//! Handshakes, and the state that a connection chooses for itself.

use super::client::client_name;
use super::{Caller, Then, controls};
use crate::acl::DEFAULT_USER;
use crate::command::args::database;
use crate::command::{self, Arg, Args, Group, Keys, quoted};
use crate::config::Config;
use crate::engine::parts::channels::Channels;
use crate::engine::parts::clients::Client;
use crate::engine::parts::users::Users;
use crate::engine::{Error, Result};
use crate::keyspace::Keyspace;
use crate::resp::Protocol;

pub const GROUP: Group = Group::new("connection", "Connections").category("@connection");

controls! {
    FAMILY = GROUP;
    "ping" -1 [FAST SUBSCRIBED] Keys::NONE => ping[channels], "[message]", "Answers PONG, or the message.";
    "echo" 2 [LOADING STALE FAST] Keys::NONE => echo[], "message", "Answers with the message.";
    "auth" -2 [NOSCRIPT LOADING STALE FAST NO_AUTH ALLOW_BUSY SECRETS] Keys::NONE => auth[users],
        "[username] password", "Logs in, as `default` unless a user is named.";
    "hello" -1 [NOSCRIPT LOADING STALE FAST NO_AUTH ALLOW_BUSY SECRETS] Keys::NONE => hello[users config],
        "[protover [AUTH username password] [SETNAME name]]",
        "Chooses RESP2 or RESP3, and describes the server.";
    "select" 2 [LOADING STALE FAST] Keys::NONE => select[keyspace config], "index", "Chooses a database.";
    "reset" 1 [NOSCRIPT LOADING STALE FAST NO_AUTH ALLOW_BUSY UNQUEUED SUBSCRIBED] Keys::NONE => reset[users],
        "", "Makes the connection as good as new.";
    "quit" -1 [NOSCRIPT LOADING STALE FAST NO_AUTH ALLOW_BUSY UNQUEUED SUBSCRIBED] Keys::NONE => quit[],
        "", "Closes the connection.";
}

fn ping(mut client: Caller, mut args: Args, channels: &Channels) -> Result {
    let message = args.optional();
    args.finish().map_err(|_| command::Error::Arity(args.command))?;
    match message {
        _ if channels.has_subscriber(client.id) && client.protocol() == Protocol::Resp2 => {
            client.reply.array(2);
            client.reply.bulk("pong");
            client.reply.bulk(message.unwrap_or_default());
        }
        None => client.reply.status("PONG"),
        Some(message) => client.reply.bulk(message),
    }
    Ok(())
}

fn echo(mut client: Caller, mut args: Args) -> Result {
    client.reply.bulk(args.required()?);
    Ok(())
}

fn log_in(client: &mut Caller, user: Arg, password: Arg, users: &Users) -> Result {
    client.login =
        Some(users.log_in(user, password).ok_or_else(|| Error::WrongPassword(quoted(user)))?);
    Ok(())
}

fn auth(mut client: Caller, args: Args, users: &Users) -> Result {
    match args.rest {
        [_] if !users.default_user().needs_password() => return Err(Error::NoPasswordSet),
        [password] => log_in(&mut client, DEFAULT_USER.as_bytes(), password, users)?,
        [user, password] => log_in(&mut client, user, password, users)?,
        _ => return Err(command::Error::Syntax.into()),
    }
    client.reply.ok();
    Ok(())
}

fn hello(mut client: Caller, mut args: Args, users: &Users, config: &Config) -> Result {
    let protocol = match (!args.is_empty()).then(|| args.integer()) {
        None => client.reply.protocol,
        Some(Ok(2)) => Protocol::Resp2,
        Some(Ok(3)) => Protocol::Resp3,
        Some(Ok(_)) => return Err(Error::UnsupportedProtocol),
        Some(Err(_)) => return Err(Error::InvalidProtocol),
    };
    let (mut credentials, mut name) = (None, None);
    while let Some(option) = args.rest.first() {
        if args.option("AUTH", 2) {
            credentials = Some((args.required()?, args.required()?));
        } else if args.option("SETNAME", 1) {
            name = Some(client_name(args.required()?)?);
        } else {
            return Err(Error::HelloOption(quoted(option)));
        }
    }
    if let Some((user, password)) = credentials {
        log_in(&mut client, user, password, users)?;
    }
    let role = if config.replicaof.is_some() { "replica" } else { "master" };
    if users.account_of(client.login).is_none() {
        return Err(Error::HelloNoAuth);
    }
    if let Some(name) = name {
        client.name = name;
    }

    let Client { reply, serial, .. } = &mut *client;
    reply.protocol = protocol;
    reply.map(7);
    // Jedis caches only for a server of that name.
    reply.field("server").bulk(if config.redis_version.is_empty() { "zsetd" } else { "redis" });
    reply.field("version").bulk(config.reported_version());
    reply.field("proto").integer(protocol as i64);
    reply.field("id").integer(*serial as i64);
    reply.field("mode").bulk(config.mode());
    reply.field("role").bulk(role);
    reply.field("modules").array(0);
    Ok(())
}

fn select(mut client: Caller, mut args: Args, keyspace: &Keyspace, config: &Config) -> Result {
    let index = args.int32()?;
    if config.cluster_enabled && index != 0 {
        return Err(command::Error::NotInCluster("SELECT").into());
    }
    client.database = database(index, keyspace)?;
    client.reply.ok();
    Ok(())
}

fn reset(mut client: Caller, _: Args, users: &Users) -> Result<Then> {
    client.transaction = None;
    client.login = users.guest();
    client.database = 0;
    client.name = Box::default();
    (client.mute, client.spares_keys, client.resists_eviction) = Default::default();
    client.reply.protocol = Protocol::Resp2;
    client.reply.status("RESET");
    Ok(Then::Release)
}

fn quit(mut client: Caller, _: Args) -> Result {
    client.close();
    client.reply.ok();
    Ok(())
}
