//! `zsetd ping`: a health check that needs no other program in the image.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::time::Duration;

use redis_protocol::resp2::decode::decode;
use redis_protocol::resp2::types::OwnedFrame;
use socket2::{SockAddr, Socket, Type};

use super::Outcome;
use crate::Config;
use crate::server::{Endpoint, NEEDS_TLS, resolve};

const PATIENCE: Duration = Duration::from_secs(3);
const DEMANDS: [&str; 3] = ["NOAUTH", "NOPERM", NEEDS_TLS];
const MAX_ANSWER: u64 = 1024;

/// Where a server with these settings listens.
pub fn endpoint_of(config: &Config) -> Outcome<Endpoint> {
    let surest = config.bind.iter().min_by_key(|bind| bind.optional);
    match (&config.unixsocket, surest) {
        (Some(path), _) if config.port == 0 || surest.is_none() => {
            Ok(Endpoint::Unix(config.folder().join(path)))
        }
        (_, Some(bind)) => Ok(Endpoint::Tcp(resolve(&bind.host, config.main_port())?)),
        (_, None) => Err("these settings listen nowhere".into()),
    }
}

/// A demand for a password, for a user or for TLS also shows that the server is alive.
pub fn run(name: &Endpoint) -> Outcome {
    let address = match name {
        Endpoint::Tcp(address) => (*address).into(),
        Endpoint::Unix(path) => SockAddr::unix(path)?,
    };
    let line = ask(&address).map_err(|error| format!("no answer from {name}: {error}"))?;
    match decode(&line) {
        Ok(Some((OwnedFrame::SimpleString(_), _))) => Ok(()),
        Ok(Some((OwnedFrame::Error(error), _)))
            if DEMANDS.iter().any(|it| error.starts_with(it)) =>
        {
            Ok(())
        }
        _ => Err(format!("{name} answered {:?}", String::from_utf8_lossy(&line)).into()),
    }
}

fn ask(address: &SockAddr) -> io::Result<Vec<u8>> {
    let mut socket = Socket::new(address.domain(), Type::STREAM, None)?;
    socket.connect_timeout(address, PATIENCE)?;
    socket.set_read_timeout(Some(PATIENCE))?;
    socket.write_all(b"PING\r\n")?;
    let mut line = Vec::new();
    BufReader::new(socket.take(MAX_ANSWER)).read_until(b'\n', &mut line)?;
    Ok(line)
}
