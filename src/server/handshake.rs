//! Asking a primary for its stream, and loading its snapshot. This blocks, on a thread of its own.

use std::io::{self, BufRead, BufReader, Read, Write};

use super::NEEDS_TLS;
use super::uplink::Uplink;
use crate::Config;
use crate::engine::{FullSync, Offset, Resumption};
use crate::resp::encode_request;
use crate::storage::{Fault, Loading, StreamPoint};

const MAX_LINE: u64 = 4096;

/// What the primary will do.
pub enum Terms {
    /// Go on where we left off, perhaps under a new name.
    Resume(Option<String>),
    Snapshot {
        id: String,
        offset: Offset,
    },
}

pub struct Handshake(BufReader<Uplink>);

fn unexpected(request: &str, answer: &str) -> io::Error {
    io::Error::other(format!("it answered {request} with '{}'", answer.trim_start_matches('-')))
}

impl Handshake {
    pub fn new(socket: Uplink) -> Self {
        Self(BufReader::with_capacity(1 << 18, socket))
    }

    /// The socket, and what has been read of the stream.
    pub fn into_parts(self) -> (Vec<u8>, Uplink) {
        (self.0.buffer().to_vec(), self.0.into_inner())
    }

    /// A primary sends empty lines while it has nothing to say yet.
    fn line(&mut self) -> io::Result<String> {
        let mut line = Vec::new();
        while line.trim_ascii().is_empty() {
            line.clear();
            let len = self.0.by_ref().take(MAX_LINE).read_until(b'\n', &mut line)?;
            if !line.ends_with(b"\n") {
                return Err(io::Error::other(match len as u64 {
                    MAX_LINE => "it doesn't speak Redis's protocol",
                    _ => "it closed the connection",
                }));
            }
        }
        Ok(String::from_utf8_lossy(line.trim_ascii()).into())
    }

    fn ask(&mut self, words: &[&str]) -> io::Result<String> {
        let mut request = Vec::new();
        encode_request(words, &mut request);
        self.0.get_mut().write_all(&request)?;
        self.line()
    }

    fn require(&mut self, words: &[&str]) -> io::Result<()> {
        match self.ask(words)? {
            answer if answer.starts_with('+') => Ok(()),
            answer if answer.starts_with("-NOAUTH") => {
                Err(io::Error::other("it wants a password: set masterauth"))
            }
            answer if answer.ends_with(NEEDS_TLS) => {
                Err(io::Error::other("it needs TLS: set tls-replication yes"))
            }
            answer => Err(unexpected(words[0], &answer)),
        }
    }

    pub fn negotiate(&mut self, config: &Config, from: Option<Resumption>) -> io::Result<Terms> {
        match (&*config.masteruser, &*config.masterauth) {
            (_, "") => {}
            ("", password) => self.require(&["AUTH", password])?,
            (user, password) => self.require(&["AUTH", user, password])?,
        }
        let port = Some(config.replica_announce_port).filter(|&port| port > 0);
        let port = port.or(config.tls.port.filter(|_| config.tls.replication));
        self.require(&["REPLCONF", "listening-port", &port.unwrap_or(config.port).to_string()])?;
        if !config.replica_announce_ip.is_empty() {
            self.require(&["REPLCONF", "ip-address", &config.replica_announce_ip])?;
        }
        self.require(&["REPLCONF", "capa", "eof", "capa", "psync2"])?;
        // Without this, Valkey fails a sync that needs its newest format. Redis refuses it.
        self.ask(&["REPLCONF", "version", "9.1.0"])?;
        let from = match from {
            Some(from) if from.needs_zsetd || from.came_through_redis => {
                let can_resume = match &*self.ask(&["REPLCONF", "zsetd", "1"])? {
                    "+OK" => true,
                    "+EXTENDED" => !from.came_through_redis,
                    _ => !from.needs_zsetd,
                };
                can_resume.then_some(from)
            }
            from => from,
        };
        let answer = match &from {
            Some(Resumption { id, offset, .. }) => {
                self.ask(&["PSYNC", id, &(offset + 1).to_string()])?
            }
            None => self.ask(&["PSYNC", "?", "-1"])?,
        };
        match answer.split(' ').collect::<Vec<_>>()[..] {
            ["+CONTINUE", ref id @ ..] if from.is_some() => {
                Ok(Terms::Resume(id.first().map(|&id| id.to_owned())))
            }
            ["+FULLRESYNC", id, offset]
                if let Ok(offset @ ..StreamPoint::MAX_OFFSET) = offset.parse() =>
            {
                Ok(Terms::Snapshot { id: id.to_owned(), offset })
            }
            _ => Err(unexpected("PSYNC", &answer)),
        }
    }

    /// The snapshot comes after its length, or between two copies of a mark.
    pub fn load(
        &mut self,
        id: String,
        offset: Offset,
        mut data: Loading,
    ) -> Result<Box<FullSync>, Fault> {
        let header = self.line()?;
        let is_whole = if let Some(mark) = header.strip_prefix("$EOF:") {
            data.read_snapshot(&mut self.0)?;
            let mut end = vec![0; mark.len()];
            self.0.read_exact(&mut end)?;
            end == mark.as_bytes()
        } else {
            let len = header.strip_prefix('$').and_then(|len| len.parse().ok());
            let mut snapshot =
                self.0.by_ref().take(len.ok_or_else(|| unexpected("PSYNC", &header))?);
            data.read_snapshot(&mut snapshot)?;
            snapshot.limit() == 0
        };
        if !is_whole {
            return Err(io::Error::other("its snapshot doesn't end where it should").into());
        }
        Ok(Box::new(FullSync { keyspace: data.keyspace, replay: data.replay, id, offset }))
    }
}
