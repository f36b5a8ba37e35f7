//! A cursor over a command's arguments.

use std::ops::Range;

use super::{Error, Result};
use crate::keyspace::Keyspace;
use crate::resp::number::{LongDouble, parse_double, parse_integer};

pub type Arg<'a> = &'a [u8];

/// The arguments after the command's name. Their number already fits the command's arity.
#[derive(Clone, Copy)]
pub struct Args<'a> {
    /// The command's name, for errors to mention.
    pub command: &'static str,
    pub rest: &'a [Arg<'a>],
}

// On the busiest paths `let else` stands for `ok_or`, which builds and drops an error every time.
#[inline]
pub fn integer(arg: Arg) -> Result<i64> {
    let Some(integer) = parse_integer(arg) else { return Err(Error::NotAnInteger) };
    Ok(integer)
}

#[inline]
pub fn double(arg: Arg) -> Result<f64> {
    let Some(double) = parse_double(arg) else { return Err(Error::NotAFloat) };
    Ok(double)
}

pub fn long_double(arg: Arg) -> Result<LongDouble> {
    LongDouble::parse(arg).ok_or(Error::NotAFloat)
}

impl<'a> Args<'a> {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    #[inline]
    pub fn optional(&mut self) -> Option<Arg<'a>> {
        self.rest.split_off_first().copied()
    }

    #[inline]
    pub fn required(&mut self) -> Result<Arg<'a>> {
        let Some(arg) = self.optional() else { return Err(Error::Syntax) };
        Ok(arg)
    }

    pub fn take(&mut self, count: usize) -> Result<&'a [Arg<'a>]> {
        self.rest.split_off(..count).ok_or(Error::Syntax)
    }

    /// The remaining arguments, two at a time.
    pub fn pairs(self) -> Result<&'a [[Arg<'a>; 2]]> {
        match self.rest.as_chunks() {
            (pairs, []) => Ok(pairs),
            _ => Err(Error::Arity(self.command)),
        }
    }

    /// Steps over `word`, in any letter case, if it comes next.
    #[inline]
    pub fn keyword(&mut self, word: &str) -> bool {
        self.option(word, 0)
    }

    /// Steps over `word` if it comes next and at least `values` arguments follow it.
    #[inline]
    pub fn option(&mut self, word: &str, values: usize) -> bool {
        let found = self.rest.len() > values && self.rest[0].eq_ignore_ascii_case(word.as_bytes());
        if found {
            self.rest = &self.rest[1..];
        }
        found
    }

    /// The value of whichever of `choices` comes next.
    #[inline]
    pub fn choice<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|(word, _)| self.keyword(word)).map(|&(_, value)| value)
    }

    #[inline]
    pub fn integer(&mut self) -> Result<i64> {
        integer(self.required()?)
    }

    pub fn integer_between(&mut self, min: i64, max: i64) -> Result<i64> {
        let value = self.integer()?;
        if (min..=max).contains(&value) { Ok(value) } else { Err(Error::NotBetween(min, max)) }
    }

    /// An integer of at least `min`. Anything else gives `error`.
    pub fn at_least(&mut self, min: usize, error: Error) -> Result<usize> {
        let value = parse_integer(self.required()?).and_then(|value| usize::try_from(value).ok());
        value.filter(|&value| value >= min).ok_or(error)
    }

    pub fn natural(&mut self) -> Result<usize> {
        usize::try_from(self.integer()?).map_err(|_| Error::Negative)
    }

    /// The count that may end a pop.
    pub fn optional_count(mut self) -> Result<Option<usize>> {
        match self.rest.len() {
            0 => Ok(None),
            1 => self.at_least(0, Error::Negative).map(Some),
            _ => Err(Error::Syntax),
        }
    }

    /// `numkeys key [key ...] end [COUNT count]`
    pub fn keys_end_and_count<T>(
        mut self,
        parse_end: fn(&mut Args) -> Result<T>,
    ) -> Result<(&'a [Arg<'a>], T, usize)> {
        let key_count = self.at_least(1, Error::NotPositive("numkeys"))?;
        let (keys, end) = (self.take(key_count)?, parse_end(&mut self)?);
        let has_count = self.option("COUNT", 1);
        let count = if has_count { self.at_least(1, Error::NotPositive("count"))? } else { 1 };
        self.finish().map(|()| (keys, end, count))
    }

    pub fn int32(&mut self) -> Result<i32> {
        Ok(self.integer_between(i32::MIN.into(), i32::MAX.into())? as i32)
    }

    /// Fails if arguments are left over.
    #[inline]
    pub fn finish(self) -> Result {
        if self.is_empty() { Ok(()) } else { Err(Error::Syntax) }
    }
}

/// From the first to the last of `len` items, where a negative position counts from the end.
#[inline]
pub fn positions(first: i64, last: i64, len: usize) -> Range<usize> {
    let len = len as i64;
    let from_start = |position: i64| if position < 0 { position + len } else { position };
    let start = from_start(first).clamp(0, len);
    start as usize..from_start(last).saturating_add(1).clamp(start, len) as usize
}

pub fn database(index: i32, keyspace: &Keyspace) -> Result<usize> {
    let index = usize::try_from(index).ok().filter(|&index| index < keyspace.databases().len());
    index.ok_or(Error::NoSuchDatabase)
}
