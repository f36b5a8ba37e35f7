//! The framing of the log. docs/persistence.md describes the format.

use std::io::{self, BufRead, Read, Write};

use crc_fast::{CrcAlgorithm, Digest, crc32_iscsi as checksum};

pub const SIGNATURE: &[u8; 8] = b"ZSETDLOG";
pub const VERSION: u32 = 2;
pub const FILE_HEADER_LEN: u64 = 12;
pub const HEADER_LEN: usize = 17;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A piece of the snapshot that the log starts with. An empty one ends it.
    Base = 1,
    Commands = 2,
    /// No part of the data: a note for the next start, or padding that tests for room.
    Aside = 3,
}

pub fn file_header() -> Vec<u8> {
    [&SIGNATURE[..], &VERSION.to_le_bytes()].concat()
}

pub fn encode(kind: Kind, payload: &[u8], into: &mut Vec<u8>) {
    into.clear();
    into.resize(HEADER_LEN, 0);
    into.extend_from_slice(payload);
    fill_in_header(kind, into);
}

/// `record` is room for a header, and then the payload.
pub fn fill_in_header(kind: Kind, record: &mut [u8]) {
    let (header, payload) = record.split_at_mut(HEADER_LEN);
    header[0] = kind as u8;
    header[1..9].copy_from_slice(&(payload.len() as u64).to_le_bytes());
    header[9..13].copy_from_slice(&checksum(payload).to_le_bytes());
    let own_checksum = checksum(&header[..13]);
    header[13..].copy_from_slice(&own_checksum.to_le_bytes());
}

struct Header {
    kind: Kind,
    len: u64,
    checksum: u32,
}

impl Header {
    /// The header has a checksum of its own, so that a damaged length can't pass for a torn tail.
    fn decode(bytes: &[u8]) -> Option<Self> {
        let (checked, own_checksum) = bytes.split_last_chunk()?;
        let (&kind, rest) = checked.split_first()?;
        let kind =
            [Kind::Base, Kind::Commands, Kind::Aside].into_iter().find(|&it| it as u8 == kind)?;
        let (len, of_payload) = rest.split_first_chunk()?;
        let of_payload = u32::from_le_bytes(of_payload.try_into().ok()?);
        let is_sound = checksum(checked) == u32::from_le_bytes(*own_checksum);
        is_sound.then_some(Self { kind, len: u64::from_le_bytes(*len), checksum: of_payload })
    }
}

/// Whether the next `len` bytes are sound records. It holds none of them, since one may be huge.
pub fn are_sound(mut input: impl Read, mut len: u64) -> io::Result<bool> {
    let (mut bytes, mut digest) = (Vec::new(), Digest::new(CrcAlgorithm::Crc32Iscsi));
    while len > 0 {
        let mut rest = input.by_ref().take(len);
        bytes.clear();
        rest.by_ref().take(HEADER_LEN as u64).read_to_end(&mut bytes)?;
        let Some(header) = Header::decode(&bytes) else { return Ok(false) };
        let is_whole = io::copy(&mut rest.by_ref().take(header.len), &mut digest)? == header.len;
        if !is_whole || digest.finalize_reset() != u64::from(header.checksum) {
            return Ok(false);
        }
        len = rest.limit();
    }
    Ok(true)
}

pub enum Found {
    Record(Kind),
    End,
    /// What is left is not a whole, sound record, and no record follows it.
    Tail,
    /// This is not a sound record, and yet another follows.
    Damage,
}

pub struct Records<R> {
    input: R,
    /// Where the latest record starts, or what stood in its place.
    pub start: u64,
    pub end: u64,
    pub payload: Vec<u8>,
}

impl<R: BufRead> Records<R> {
    /// `input` is past the file's header.
    pub fn new(input: R) -> Self {
        Self { input, start: FILE_HEADER_LEN, end: FILE_HEADER_LEN, payload: Vec::new() }
    }

    /// Reserves nothing for bytes that aren't there.
    fn fill(&mut self, len: u64) -> io::Result<bool> {
        self.payload.clear();
        Ok(self.input.by_ref().take(len).read_to_end(&mut self.payload)? as u64 == len)
    }

    pub fn next(&mut self) -> io::Result<Found> {
        self.start = self.end;
        if !self.fill(HEADER_LEN as u64)? {
            return Ok(if self.payload.is_empty() { Found::End } else { Found::Tail });
        }
        if let Some(header) = Header::decode(&self.payload) {
            if self.fill(header.len)? && checksum(&self.payload) == header.checksum {
                self.end += HEADER_LEN as u64 + header.len;
                return Ok(Found::Record(header.kind));
            }
            self.payload.clear();
        }
        Ok(if self.finds_later_header()? { Found::Damage } else { Found::Tail })
    }

    fn finds_later_header(&mut self) -> io::Result<bool> {
        while self.input.by_ref().take(1 << 16).read_to_end(&mut self.payload)? > 0 {
            if self.payload.windows(HEADER_LEN).any(|window| Header::decode(window).is_some()) {
                return Ok(true);
            }
            self.payload.drain(..self.payload.len().saturating_sub(HEADER_LEN));
        }
        Ok(false)
    }
}

/// Cuts a snapshot into records.
pub struct BaseWriter<W> {
    output: W,
    record: Vec<u8>,
}

impl<W: Write> BaseWriter<W> {
    pub fn new(mut output: W) -> io::Result<Self> {
        output.write_all(&file_header())?;
        Ok(Self { output, record: Vec::new() })
    }

    pub fn finish(mut self) -> io::Result<W> {
        self.write_record(&[])?;
        Ok(self.output)
    }

    fn write_record(&mut self, payload: &[u8]) -> io::Result<()> {
        encode(Kind::Base, payload, &mut self.record);
        self.output.write_all(&self.record)
    }
}

impl<W: Write> Write for BaseWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let piece = &bytes[..bytes.len().min(1 << 20)];
        if !piece.is_empty() {
            self.write_record(piece)?;
        }
        Ok(piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}

/// Joins the snapshot's records again. It ends early at one that is missing or unsound.
pub struct BaseReader<'a, R> {
    records: &'a mut Records<R>,
    consumed: usize,
    /// Once it has ended: whether that was at the snapshot's proper end.
    pub is_whole: Option<bool>,
}

impl<'a, R: BufRead> BaseReader<'a, R> {
    pub fn new(records: &'a mut Records<R>) -> Self {
        Self { records, consumed: 0, is_whole: None }
    }
}

impl<R: BufRead> BufRead for BaseReader<'_, R> {
    #[inline]
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.consumed == self.records.payload.len() && self.is_whole.is_none() {
            self.consumed = 0;
            if !matches!(self.records.next()?, Found::Record(Kind::Base)) {
                self.records.payload.clear();
                self.is_whole = Some(false);
            } else if self.records.payload.is_empty() {
                self.is_whole = Some(true);
            }
        }
        Ok(&self.records.payload[self.consumed..])
    }

    #[inline]
    fn consume(&mut self, len: usize) {
        self.consumed += len;
    }
}

impl<R: BufRead> Read for BaseReader<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.fill_buf()?.read(buffer)?;
        self.consume(len);
        Ok(len)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_are_sound_only_if_whole_and_unchanged() {
        let records = [0, 300, 7].map(|len| {
            let mut record = Vec::new();
            encode(Kind::Commands, &vec![b'x'; len], &mut record);
            record
        });
        let (all, ends) = (records.concat(), [0, 17, 334, 358]);
        let len = all.len() as u64;
        assert!(are_sound(&all[..], len).unwrap());
        for at in 0..all.len() {
            assert_eq!(are_sound(&all[..], at as u64).unwrap(), ends.contains(&at));
            assert!(!are_sound(&all[..at], len).unwrap());
            let mut changed = all.clone();
            changed[at] ^= 1;
            assert!(!are_sound(&changed[..], len).unwrap());
        }
    }
}
