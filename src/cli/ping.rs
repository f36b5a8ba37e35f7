//! `zsetd ping`: a health check that needs no other program in the image.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use redis_protocol::resp2::decode::decode;
use redis_protocol::resp2::types::OwnedFrame;

use super::Outcome;

const PATIENCE: Duration = Duration::from_secs(3);

/// A demand for the password also shows that the server is alive.
pub fn run(address: SocketAddr) -> Outcome {
    let line = ask(address).map_err(|error| format!("no answer from {address}: {error}"))?;
    match decode(&line) {
        Ok(Some((OwnedFrame::SimpleString(_), _))) => Ok(()),
        Ok(Some((OwnedFrame::Error(error), _))) if error.starts_with("NOAUTH") => Ok(()),
        _ => Err(format!("{address} answered {:?}", String::from_utf8_lossy(&line)).into()),
    }
}

fn ask(address: SocketAddr) -> io::Result<Vec<u8>> {
    let mut socket = TcpStream::connect_timeout(&address, PATIENCE)?;
    socket.set_read_timeout(Some(PATIENCE))?;
    socket.write_all(b"PING\r\n")?;
    let mut line = Vec::new();
    BufReader::new(socket).read_until(b'\n', &mut line)?;
    Ok(line)
}
