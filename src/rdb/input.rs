//! The lengths and strings that all else is made of. Memory grows only as bytes arrive.

use std::io::{BufRead, ErrorKind};

use crc_fast::Digest;

use super::error::{Cause, Result};
use super::format::{checksum, prefix};
use crate::collections::Member;

/// At its best, LZF spells 264 bytes with three.
const MAX_COMPRESSION: u64 = 88;
/// The longest string that Redis takes by default.
const MAX_DECOMPRESSED_LEN: u64 = 512 << 20;

pub struct Input<R> {
    source: R,
    /// How far we have read into the source's buffer. Those bytes are consumed in one piece later,
    /// since the checksum is quick only on long runs.
    at: usize,
    consumed: u64,
    checksum: Digest,
}

impl<R: BufRead> Input<R> {
    pub fn new(source: R) -> Self {
        Self { source, at: 0, consumed: 0, checksum: checksum() }
    }

    pub fn offset(&self) -> u64 {
        self.consumed + self.at as u64
    }

    /// Consumes what has been read, and returns the checksum of it all.
    pub fn settle(&mut self) -> Result<u64> {
        if self.at > 0 {
            self.checksum.update(&self.source.fill_buf()?[..self.at]);
            self.source.consume(self.at);
            (self.consumed, self.at) = (self.offset(), 0);
        }
        Ok(self.checksum.finalize())
    }

    /// Hands the next `len` bytes to `take`, in as many pieces as they arrive in.
    #[inline]
    fn read(&mut self, len: u64, mut take: impl FnMut(&[u8])) -> Result {
        // With nothing read from it, the buffer may be empty, and asking for it could wait.
        if self.at > 0
            && let Some(bytes) = self.source.fill_buf()?[self.at..].get(..len as usize)
        {
            take(bytes);
            self.at += bytes.len();
            return Ok(());
        }
        self.read_across_buffers(len, &mut take)
    }

    #[cold]
    fn read_across_buffers(&mut self, mut len: u64, take: &mut dyn FnMut(&[u8])) -> Result {
        while len > 0 {
            self.settle()?;
            let buffer = match self.source.fill_buf() {
                Ok([]) => return Err(Cause::CutShort),
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                buffer => buffer?,
            };
            self.at = len.min(buffer.len() as u64) as usize;
            take(&buffer[..self.at]);
            len -= self.at as u64;
        }
        Ok(())
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (mut array, mut filled) = ([0; N], 0);
        self.read(N as u64, |piece| {
            array[filled..][..piece.len()].copy_from_slice(piece);
            filled += piece.len();
        })?;
        Ok(array)
    }

    #[inline]
    pub fn byte(&mut self) -> Result<u8> {
        self.array().map(|[byte]| byte)
    }

    /// Replaces what `buffer` holds by the next `len` bytes.
    #[inline]
    pub fn bytes<'b>(&mut self, len: u64, buffer: &'b mut Vec<u8>) -> Result<&'b [u8]> {
        buffer.clear();
        self.read(len, |piece| buffer.extend_from_slice(piece))?;
        Ok(buffer)
    }

    pub fn skip(&mut self, len: u64) -> Result {
        self.read(len, |_| ())
    }

    pub fn length(&mut self) -> Result<u64> {
        let first = self.byte()?;
        self.length_from(first)
    }

    #[inline]
    fn length_from(&mut self, first: u8) -> Result<u64> {
        Ok(match first {
            ..prefix::LENGTH_14 => first.into(),
            prefix::LENGTH_14..prefix::LENGTH_32 => {
                u16::from_be_bytes([first - prefix::LENGTH_14, self.byte()?]).into()
            }
            prefix::LENGTH_32 => u32::from_be_bytes(self.array()?).into(),
            prefix::LENGTH_64 => u64::from_be_bytes(self.array()?),
            _ => return Err(Cause::Damaged("a length has an unknown form")),
        })
    }

    /// Reads a count, and then that many things with `read`, which must read at least a byte.
    #[inline]
    pub fn each(&mut self, mut read: impl FnMut(&mut Self) -> Result) -> Result {
        (0..self.length()?).try_for_each(|_| read(self))
    }

    /// A string in whichever form it was stored. Text goes into `buffer`.
    #[inline]
    pub fn member<'b>(&mut self, buffer: &'b mut Vec<u8>) -> Result<Member<'b>> {
        Ok(match self.byte()? {
            prefix::INTEGER_8 => Member::Integer(i8::from_le_bytes(self.array()?).into()),
            prefix::INTEGER_16 => Member::Integer(i16::from_le_bytes(self.array()?).into()),
            prefix::INTEGER_32 => Member::Integer(i32::from_le_bytes(self.array()?).into()),
            prefix::COMPRESSED => {
                *buffer = self.decompress(buffer)?;
                Member::text(buffer)
            }
            first => {
                let len = self.length_from(first)?;
                Member::text(self.bytes(len, buffer)?)
            }
        })
    }

    pub fn string(&mut self) -> Result<Vec<u8>> {
        let mut buffer = Vec::new();
        Ok(match self.member(&mut buffer)? {
            Member::Text { .. } => buffer,
            integer => integer.to_vec(),
        })
    }

    fn decompress(&mut self, scratch: &mut Vec<u8>) -> Result<Vec<u8>> {
        let (stored_len, len) = (self.length()?, self.length()?);
        let stored = self.bytes(stored_len, scratch)?;
        if len > stored_len * MAX_COMPRESSION {
            return Err(Cause::Damaged("a compressed string claims more than it can hold"));
        }
        if len > MAX_DECOMPRESSED_LEN {
            return Err(Cause::Damaged("a compressed string claims more than 512 MiB"));
        }
        lzf_rust::decompress_into_vec(stored, len as usize)
            .map_err(|_| Cause::Damaged("a compressed string doesn't decompress"))
    }
}
