//! Writing a snapshot that Redis and Valkey can load.

use std::io::{self, BufWriter, IntoInnerError, Write};

use crc_fast::Digest;

use super::encode;
use super::extras::Extras;
use super::format::{WRITTEN_VERSION, checksum, opcode};
use crate::keyspace::{Millis, Value};

const BUFFER_SIZE: usize = 256 * 1024;

/// Buffers by itself.
pub struct Writer<W: Write>(BufWriter<Summed<W>>);

impl<W: Write> Writer<W> {
    pub fn new(out: W) -> Self {
        let mut out = BufWriter::with_capacity(BUFFER_SIZE, Summed { out, checksum: checksum() });
        write!(out, "REDIS{WRITTEN_VERSION:04}").expect("the header fits in the buffer");
        Self(out)
    }

    /// What Redis calls an AUX field. It may come between keys too.
    pub fn note(&mut self, name: &str, value: &[u8]) -> io::Result<()> {
        encode::note(&mut self.0, name, value)
    }

    /// Starts a database. The counts are only hints, by which Redis sizes its tables.
    pub fn select(&mut self, database: usize, keys: usize, expiring: usize) -> io::Result<()> {
        self.0.write_all(&[opcode::SELECT])?;
        encode::length(&mut self.0, database)?;
        self.0.write_all(&[opcode::DATABASE_SIZES])?;
        encode::length(&mut self.0, keys)?;
        encode::length(&mut self.0, expiring)
    }

    /// Takes the value, so as to let go of a large set piece by piece.
    pub fn key(&mut self, key: &[u8], value: Value, deadline: Option<Millis>) -> io::Result<()> {
        Extras::of(&value)?.write_before_key(&mut self.0)?;
        if let Some(deadline) = deadline {
            encode::prefixed(&mut self.0, opcode::DEADLINE_MILLIS, &deadline.to_le_bytes())?;
        }
        self.0.write_all(&[encode::tag_of(&value)])?;
        encode::string(&mut self.0, key)?;
        encode::value(&mut self.0, value)
    }

    /// Writes the checksum, and flushes.
    pub fn finish(mut self) -> io::Result<W> {
        self.0.write_all(&[opcode::END])?;
        let Summed { mut out, checksum } =
            self.0.into_inner().map_err(IntoInnerError::into_error)?;
        out.write_all(&checksum.finalize().to_le_bytes())?;
        out.flush()?;
        Ok(out)
    }
}

struct Summed<W> {
    out: W,
    checksum: Digest,
}

impl<W: Write> Write for Summed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes).inspect(|&written| self.checksum.update(&bytes[..written]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
