//! `zsetd ping`: a health check that needs no other program in the image.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::SocketAddr;
use std::time::Duration;

use redis_protocol::resp2::decode::decode;
use redis_protocol::resp2::types::OwnedFrame;
use socket2::{SockAddr, Socket, Type};

use super::Outcome;
use crate::Config;

const PATIENCE: Duration = Duration::from_secs(3);
const MAX_ANSWER: u64 = 1024;

/// A demand for the password also shows that the server is alive.
pub fn run(config: &Config) -> Outcome {
    let (name, address) = match &config.unixsocket {
        Some(path) if config.port == 0 => {
            let path = config.folder().join(path);
            (path.display().to_string(), SockAddr::unix(path)?)
        }
        _ => {
            let surest = config.bind.iter().find(|it| !it.optional).unwrap_or(&config.bind[0]);
            let address = SocketAddr::new(surest.ip, config.port);
            (address.to_string(), address.into())
        }
    };
    let line = ask(&address).map_err(|error| format!("no answer from {name}: {error}"))?;
    match decode(&line) {
        Ok(Some((OwnedFrame::SimpleString(_), _))) => Ok(()),
        Ok(Some((OwnedFrame::Error(error), _))) if error.starts_with("NOAUTH") => Ok(()),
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
