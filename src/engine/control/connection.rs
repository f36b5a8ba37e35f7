//! Handshakes, and the state that a connection chooses for itself.

use subtle::ConstantTimeEq;

use super::client::client_name;
use super::controls;
use crate::command::{Arg, Args, Error, Keys, Result, quoted};
use crate::engine::{Engine, REDIS_VERSION};
use crate::resp::Protocol;

controls! {
    "connection";
    "ping" -1 [FAST] Keys::NONE => ping, "[message]", "Answers PONG, or the message.";
    "echo" 2 [LOADING STALE FAST] Keys::NONE => echo, "message", "Answers with the message.";
    "auth" -2 [NOSCRIPT LOADING STALE FAST NO_AUTH ALLOW_BUSY] Keys::NONE => auth,
        "[username] password", "Logs in. The only user is `default`.";
    "hello" -1 [NOSCRIPT LOADING STALE FAST NO_AUTH ALLOW_BUSY] Keys::NONE => hello,
        "[protover [AUTH username password] [SETNAME name]]",
        "Chooses RESP2 or RESP3, and describes the server.";
    "select" 2 [LOADING STALE FAST] Keys::NONE => select, "index", "Chooses one of the 16 databases.";
    "reset" 1 [NOSCRIPT LOADING STALE FAST NO_AUTH ALLOW_BUSY] Keys::NONE => reset,
        "", "Makes the connection as good as new.";
    "quit" -1 [NOSCRIPT LOADING STALE FAST NO_AUTH ALLOW_BUSY] Keys::NONE => quit,
        "", "Closes the connection.";
}

fn ping(engine: &mut Engine, args: Args) -> Result {
    match args.rest {
        [] => engine.reply().status("PONG"),
        [message] => engine.reply().bulk(message),
        _ => return Err(Error::Arity(args.command)),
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
        _ => return Err(Error::Syntax),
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
    reply.field("role").bulk("master");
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
    let client = engine.client();
    client.authenticated = authenticated;
    client.database = 0;
    client.name = Box::default();
    client.reply.protocol = Protocol::Resp2;
    client.reply.status("RESET");
    Ok(())
}

fn quit(engine: &mut Engine, _: Args) -> Result {
    engine.client().closing = true;
    engine.reply().ok();
    Ok(())
}
