//! A connection that speaks in the notation of the engine's tests.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use crate::notation::{encode, render};

pub struct Client(BufReader<TcpStream>);

impl Client {
    pub fn connect(address: SocketAddr) -> Self {
        let socket = TcpStream::connect(address).unwrap();
        socket.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
        Self(BufReader::new(socket))
    }

    /// Takes a command on each line.
    pub fn send(&mut self, commands: &str) {
        self.0.get_mut().write_all(&commands.lines().flat_map(encode).collect::<Vec<_>>()).unwrap();
    }

    pub fn ask(&mut self, commands: &str) -> String {
        self.send(commands);
        commands.lines().map(|_| self.receive()).collect::<Vec<_>>().join(" ")
    }

    pub fn receive(&mut self) -> String {
        render(&self.reply())
    }

    fn reply(&mut self) -> Vec<u8> {
        let line = self.line();
        let rest = match (&line[..1], line[1..].trim().parse::<usize>()) {
            ("$", Ok(len)) => self.bytes(len + 2),
            ("*", Ok(len)) => (0..len).flat_map(|_| self.reply()).collect(),
            _ => Vec::new(),
        };
        [line.into_bytes(), rest].concat()
    }

    pub fn line(&mut self) -> String {
        let mut line = String::new();
        assert!(self.0.read_line(&mut line).unwrap() > 0, "the server hung up");
        line
    }

    pub fn bytes(&mut self, len: usize) -> Vec<u8> {
        let mut bytes = vec![0; len];
        self.0.read_exact(&mut bytes).unwrap();
        bytes
    }
}
