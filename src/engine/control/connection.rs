//! Handshakes, and the state that a connection chooses for itself.

use subtle::ConstantTimeEq;

use super::client::client_name;
use super::controls;
use crate::command::{self, Arg, Args, Keys, quoted};
use crate::engine::{Engine, Error, REDIS_VERSION, Result};
use crate::resp::Protocol;

controls! {
    "connection";
    "ping" -1 [FAST SUBSCRIBED] Keys::NONE => ping, "[message]", "Answers PONG, or the message.";
    "echo" 2 [LOADING STALE FAST] Keys::NONE => echo, "message", "Answers with the message.";
    "auth" -2 [NOSCRIPT LOADING STALE FAST NO_AUTH ALLOW_BUSY] Keys::NONE => auth,
        "[username] password", "Logs in. The only user is `default`.";
    "hello" -1 [NOSCRIPT LOADING STALE FAST NO_AUTH ALLOW_BUSY] Keys::NONE => hello,
        "[protover [AUTH username password] [SETNAME name]]",
        "Chooses RESP2 or RESP3, and describes the server.";
    "select" 2 [LOADING STALE FAST] Keys::NONE => select, "index", "Chooses one of the 16 databases.";
    "reset" 1 [NOSCRIPT LOADING STALE FAST NO_AUTH ALLOW_BUSY UNQUEUED SUBSCRIBED] Keys::NONE => reset,
        "", "Makes the connection as good as new.";
    "quit" -1 [NOSCRIPT LOADING STALE FAST NO_AUTH ALLOW_BUSY UNQUEUED SUBSCRIBED] Keys::NONE => quit,
        "", "Closes the connection.";
}

fn ping(engine: &mut Engine, mut args: Args) -> Result {
    let (message, client) = (args.optional(), engine.client());
    args.finish().map_err(|_| command::Error::Arity(args.command))?;
    match message {
        _ if client.only_listens() => {
            client.reply.array(2);
            client.reply.bulk("pong");
            client.reply.bulk(message.unwrap_or_default());
        }
        None => client.reply.status("PONG"),
        Some(message) => client.reply.bulk(message),
    }
    Ok(())
}

fn echo(engine: &mut Engine, mut args: Args) -> Result {
    engine.reply().bulk(args.required()?);
    Ok(())
}

fn log_in(engine: &mut Engine, user: Arg, password: Arg) -> Result {
    let wanted = engine.config.requirepass.as_bytes();
    // Comparing digests takes the same time whatever the length of either.
    let is_right = wanted.is_empty() || digest(password).ct_eq(&digest(wanted)).into();
    if user != b"default" || !is_right {
        return Err(Error::WrongPassword);
    }
    engine.client().authenticated = true;
    Ok(())
}

fn digest(password: &[u8]) -> [u8; 32] {
    <sha2::Sha256 as sha2::Digest>::digest(password).into()
}

fn auth(engine: &mut Engine, args: Args) -> Result {
    match args.rest {
        [_] if engine.config.requirepass.is_empty() => return Err(Error::NoPasswordSet),
        [password] => log_in(engine, b"default", password)?,
        [user, password] => log_in(engine, user, password)?,
        _ => return Err(command::Error::Syntax.into()),
    }
    engine.reply().ok();
    Ok(())
}

fn hello(engine: &mut Engine, mut args: Args) -> Result {
    let protocol = match (!args.is_empty()).then(|| args.integer()) {
        None => engine.reply().protocol,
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
        log_in(engine, user, password)?;
    }
    let role = if engine.is_replica() { "replica" } else { "master" };
    let client = engine.client();
    if !client.authenticated {
        return Err(Error::HelloNoAuth);
    }
    if let Some(name) = name {
        client.name = name;
    }

    let reply = &mut client.reply;
    reply.protocol = protocol;
    reply.map(7);
    reply.field("server").bulk("zsetd");
    reply.field("version").bulk(REDIS_VERSION);
    reply.field("proto").integer(protocol as i64);
    reply.field("id").integer(client.serial as i64);
    reply.field("mode").bulk("standalone");
    reply.field("role").bulk(role);
    reply.field("modules").array(0);
    Ok(())
}

fn select(engine: &mut Engine, mut args: Args) -> Result {
    engine.client().database = args.database()?;
    engine.reply().ok();
    Ok(())
}

fn reset(engine: &mut Engine, _: Args) -> Result {
    let authenticated = engine.config.requirepass.is_empty();
    engine.release(engine.current);
    let client = engine.client();
    client.transaction = None;
    client.authenticated = authenticated;
    client.database = 0;
    client.name = Box::default();
    client.reply.protocol = Protocol::Resp2;
    client.reply.status("RESET");
    Ok(())
}

fn quit(engine: &mut Engine, _: Args) -> Result {
    engine.close();
    engine.reply().ok();
    Ok(())
}
