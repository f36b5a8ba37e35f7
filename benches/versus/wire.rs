//! A client that sends bytes encoded beforehand, and parses replies only when asked to.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

/// One command. An argument that is a vector gives one argument for each item.
macro_rules! command {
    ($name:expr $(, $argument:expr)* $(,)?) => {
        $crate::wire::Batch::packed(redis::cmd($name)$(.arg($argument))*.get_packed_command())
    };
}
pub(crate) use command;

/// Commands that are sent together.
#[derive(Default)]
pub struct Batch {
    bytes: Vec<u8>,
    pub commands: usize,
}

impl Batch {
    pub fn packed(command: Vec<u8>) -> Self {
        Self { bytes: command, commands: 1 }
    }
}

impl FromIterator<Batch> for Batch {
    fn from_iter<I: IntoIterator<Item = Batch>>(parts: I) -> Self {
        let mut whole = Self::default();
        for part in parts {
            whole.bytes.extend(part.bytes);
            whole.commands += part.commands;
        }
        whole
    }
}

pub trait Stream: Read + Write + Send {}

impl<T: Read + Write + Send> Stream for T {}

pub struct Connection(BufReader<Box<dyn Stream>>);

fn dial(port: u16) -> Result<TcpStream> {
    const PATIENCE: Option<Duration> = Some(Duration::from_secs(300));
    let socket = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
    socket.set_nodelay(true)?;
    socket.set_read_timeout(PATIENCE)?;
    socket.set_write_timeout(PATIENCE)?;
    Ok(socket)
}

impl Connection {
    pub fn open(port: u16) -> Result<Self> {
        Ok(Self::over(dial(port)?))
    }

    pub fn open_tls(port: u16) -> Result<Self> {
        Ok(Self::over(crate::tls::secure(dial(port)?)?))
    }

    fn over(stream: impl Stream + 'static) -> Self {
        Self(BufReader::with_capacity(1 << 16, Box::new(stream)))
    }

    /// Keeps the connection open without its buffer.
    pub fn into_socket(self) -> Box<dyn Stream> {
        self.0.into_inner()
    }

    pub fn send(&mut self, batch: &Batch) -> Result<()> {
        Ok(self.0.get_mut().write_all(&batch.bytes)?)
    }

    /// Appends that many replies to `raw`. An error reply, at any depth, is an error.
    pub fn receive(&mut self, mut pending: usize, raw: &mut Vec<u8>) -> Result<()> {
        while pending > 0 {
            let start = raw.len();
            self.0.read_until(b'\n', raw)?;
            let line = raw[start..].strip_suffix(b"\r\n").context("the server hung up")?;
            pending -= 1;
            match line {
                [b'+' | b':', ..] | b"$-1" | b"*-1" => {}
                [b'*', digits @ ..] => pending += length(digits)?,
                [b'$', digits @ ..] => {
                    let body = raw.len();
                    raw.resize(body + length(digits)? + 2, 0);
                    self.0.read_exact(&mut raw[body..])?;
                }
                _ => bail!("the server replied {}", line.escape_ascii()),
            }
        }
        Ok(())
    }

    /// The replies, unparsed.
    pub fn run(&mut self, batch: &Batch) -> Result<Vec<u8>> {
        let mut raw = Vec::new();
        self.send(batch)?;
        self.receive(batch.commands, &mut raw)?;
        Ok(raw)
    }

    /// The words of each reply.
    pub fn ask(&mut self, batch: &Batch) -> Result<Vec<Words>> {
        self.send(batch)?;
        let reply = |_| {
            let mut raw = Vec::new();
            self.receive(1, &mut raw)?;
            words(&raw)
        };
        (0..batch.commands).map(reply).collect()
    }

    pub fn word(&mut self, command: &Batch) -> Result<String> {
        words(&self.run(command)?)?.pop().context("the reply is empty")
    }

    pub fn number(&mut self, command: &Batch) -> Result<usize> {
        Ok(self.word(command)?.parse()?)
    }
}

fn length(digits: &[u8]) -> Result<usize> {
    Ok(str::from_utf8(digits)?.parse()?)
}

/// The strings and integers of a reply, in order, without its nesting.
pub type Words = Vec<String>;

pub fn words(raw: &[u8]) -> Result<Words> {
    let (mut rest, mut words) = (str::from_utf8(raw)?, Words::new());
    while let Some((line, after)) = rest.split_once("\r\n") {
        rest = after;
        match line.split_at(1) {
            (_, "-1") if !line.starts_with(':') => words.push("(nil)".into()),
            ("*", _) => {}
            ("$", digits) => {
                let (body, after) = rest.split_at(digits.parse()?);
                words.push(body.into());
                rest = &after[2..];
            }
            (_, word) => words.push(word.into()),
        }
    }
    Ok(words)
}

/// Numbers are compared by value, since releases print the same score with different digits.
pub fn ensure_same(ours: &[String], theirs: &[String]) -> Result<()> {
    for (ours, theirs) in ours.iter().zip(theirs) {
        let is_same = ours == theirs || ours.parse::<f64>().is_ok_and(|n| theirs.parse() == Ok(n));
        ensure!(is_same, "one answer has {ours:?} where the other has {theirs:?}");
    }
    let (ours, theirs) = (ours.len(), theirs.len());
    ensure!(ours == theirs, "one answer has {ours} words and the other {theirs}");
    Ok(())
}
