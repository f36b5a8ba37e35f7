//! Finds whole requests in a connection's input.

use super::inline::split_words;
use super::number::parse_integer;

/// The longest inline request, and the longest line that may declare a length.
const MAX_LINE: usize = 64 * 1024;

/// How large a request may declare itself to be.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub arguments: usize,
    pub bulk_len: usize,
    authenticated: bool,
}

impl Limits {
    pub const BEFORE_AUTH: Self = Self { arguments: 10, bulk_len: 16 * 1024, authenticated: false };
    pub const DEFAULT: Self = Self { arguments: 1 << 25, bulk_len: 512 << 20, authenticated: true };
    /// For writes that a server has already accepted.
    pub const NONE: Self = Self { arguments: 1 << 40, bulk_len: 1 << 40, authenticated: true };

    pub fn with_bulk_len(bulk_len: usize) -> Self {
        Self { bulk_len, ..Self::DEFAULT }
    }
}

/// Input that is not a request. The connection can't be read any further.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ProtocolError {
    #[error("invalid multibulk length")]
    ArgumentCount,
    #[error("invalid bulk length")]
    BulkLength,
    #[error("unauthenticated multibulk length")]
    ArgumentCountBeforeAuth,
    #[error("unauthenticated bulk length")]
    BulkLengthBeforeAuth,
    #[error("too big mbulk count string")]
    ArgumentCountTooLong,
    #[error("too big bulk count string")]
    BulkLengthTooLong,
    #[error("expected '$', got '{0}'")]
    ExpectedBulk(char),
    #[error("expected CRLF after a bulk string")]
    ExpectedCrlf,
    #[error("too big inline request")]
    InlineTooLong,
    #[error("unbalanced quotes in request")]
    UnbalancedQuotes,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Scanned {
    /// A request of `len` bytes, whose arguments were appended. It may have none.
    Frame {
        len: usize,
    },
    /// A line of `len` bytes. Unquoting changes its words, so they can't borrow from the input.
    Inline {
        len: usize,
        words: Vec<Vec<u8>>,
    },
    Incomplete,
}

/// Remembers how far it checked an unfinished request, so that a large one costs linear time
/// however it is split, and no memory beyond the bytes that have arrived.
#[derive(Default)]
pub struct Scanner {
    unfinished: Option<Progress>,
}

#[derive(Clone, Copy)]
struct Progress {
    offset: usize,
    arguments_left: usize,
}

impl Scanner {
    /// Scans the request at the start of `input`. After `Incomplete`, the next call's input must
    /// start with the same bytes.
    #[inline(always)]
    pub fn scan<'a>(
        &mut self,
        input: &'a [u8],
        limits: &Limits,
        arguments: &mut Vec<&'a [u8]>,
    ) -> Result<Scanned, ProtocolError> {
        let earlier_arguments = arguments.len();
        if self.unfinished.is_none()
            && let Some(len) = scan_short(input, limits, arguments)
        {
            return Ok(Scanned::Frame { len });
        }
        arguments.truncate(earlier_arguments);
        self.scan_any(input, limits, arguments)
    }

    #[inline(never)]
    fn scan_any<'a>(
        &mut self,
        input: &'a [u8],
        limits: &Limits,
        arguments: &mut Vec<&'a [u8]>,
    ) -> Result<Scanned, ProtocolError> {
        if input.first() != Some(&b'*') {
            return scan_inline(input);
        }
        if let Some(progress) = &mut self.unfinished {
            progress.advance(input, limits, |_| ())?;
            if progress.arguments_left > 0 {
                return Ok(Scanned::Incomplete);
            }
            self.unfinished = None;
        }
        let Some(mut progress) = Progress::begin(input, limits)? else {
            return Ok(Scanned::Incomplete);
        };
        let earlier_arguments = arguments.len();
        progress.advance(input, limits, |argument| arguments.push(argument))?;
        if progress.arguments_left > 0 {
            arguments.truncate(earlier_arguments);
            self.unfinished = Some(progress);
            return Ok(Scanned::Incomplete);
        }
        Ok(Scanned::Frame { len: progress.offset })
    }
}

/// The usual request: whole, with fewer than 100 arguments of fewer than 100 bytes.
#[inline(always)]
fn scan_short<'a>(
    input: &'a [u8],
    limits: &Limits,
    arguments: &mut Vec<&'a [u8]>,
) -> Option<usize> {
    let (count, mut rest) = short_length(b'*', input).filter(|it| it.0 <= limits.arguments)?;
    for _ in 0..count {
        let (len, after) = short_length(b'$', rest)?;
        let (argument, after) = after.split_at_checked(len)?;
        rest = after.strip_prefix(b"\r\n")?;
        arguments.push(argument);
    }
    Some(input.len() - rest.len())
}

/// Reads a line such as `*3\r\n` or `$16\r\n`, and returns what follows it too.
#[inline(always)]
fn short_length(kind: u8, input: &[u8]) -> Option<(usize, &[u8])> {
    let (line, rest) = input.split_first_chunk::<5>().filter(|(line, _)| line[0] == kind)?;
    let [first, second] = [line[1], line[2]].map(|digit| usize::from(digit.wrapping_sub(b'0')));
    if first < 10 && line[2..4] == *b"\r\n" {
        Some((first, &input[4..]))
    } else {
        ((1..10).contains(&first) && second < 10 && line[3..] == *b"\r\n")
            .then(|| (first * 10 + second, rest))
    }
}

impl Progress {
    #[inline]
    fn begin(input: &[u8], limits: &Limits) -> Result<Option<Self>, ProtocolError> {
        match length_line(input) {
            Line::Incomplete => Ok(None),
            Line::TooLong => Err(ProtocolError::ArgumentCountTooLong),
            Line::Length(count, offset) if count <= limits.arguments as i64 => {
                Ok(Some(Self { offset, arguments_left: count.max(0) as usize }))
            }
            Line::Length(..) if !limits.authenticated => {
                Err(ProtocolError::ArgumentCountBeforeAuth)
            }
            Line::Length(..) | Line::Invalid => Err(ProtocolError::ArgumentCount),
        }
    }

    /// Passes each argument that has fully arrived to `found`.
    #[inline]
    fn advance<'a>(
        &mut self,
        input: &'a [u8],
        limits: &Limits,
        mut found: impl FnMut(&'a [u8]),
    ) -> Result<(), ProtocolError> {
        while self.arguments_left > 0 {
            let rest = &input[self.offset..];
            match rest.first() {
                None => break,
                Some(b'$') => {}
                Some(&other) => return Err(ProtocolError::ExpectedBulk(other.into())),
            }
            let (len, start) = match length_line(rest) {
                Line::Incomplete => break,
                Line::TooLong => return Err(ProtocolError::BulkLengthTooLong),
                Line::Length(len, start) if len as u64 <= limits.bulk_len as u64 => {
                    (len as usize, start)
                }
                Line::Length(0.., _) if !limits.authenticated => {
                    return Err(ProtocolError::BulkLengthBeforeAuth);
                }
                Line::Length(..) | Line::Invalid => return Err(ProtocolError::BulkLength),
            };
            let Some(terminated) = rest.get(start..start + len + 2) else {
                break;
            };
            found(terminated.strip_suffix(b"\r\n").ok_or(ProtocolError::ExpectedCrlf)?);
            self.offset += start + len + 2;
            self.arguments_left -= 1;
        }
        Ok(())
    }
}

enum Line {
    /// The declared length, and the size of the line that declared it.
    Length(i64, usize),
    Incomplete,
    Invalid,
    TooLong,
}

fn length_line(input: &[u8]) -> Line {
    if let Some((len, rest)) = short_length(input[0], input) {
        return Line::Length(len as i64, input.len() - rest.len());
    }
    match memchr::memchr(b'\r', input) {
        None if input.len() > MAX_LINE => Line::TooLong,
        None => Line::Incomplete,
        Some(end) => match (parse_integer(&input[1..end]), input.get(end + 1)) {
            (_, None) => Line::Incomplete,
            (Some(length), Some(b'\n')) => Line::Length(length, end + 2),
            _ => Line::Invalid,
        },
    }
}

fn scan_inline(input: &[u8]) -> Result<Scanned, ProtocolError> {
    match memchr::memchr(b'\n', &input[..input.len().min(MAX_LINE + 1)]) {
        None if input.len() > MAX_LINE => Err(ProtocolError::InlineTooLong),
        None => Ok(Scanned::Incomplete),
        Some(end) => match split_words(&input[..end]) {
            Ok(words) => Ok(Scanned::Inline { len: end + 1, words }),
            Err(_) => Err(ProtocolError::UnbalancedQuotes),
        },
    }
}

#[cfg(test)]
mod tests;
