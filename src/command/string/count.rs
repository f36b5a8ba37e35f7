//! Strings as counters.

use crate::collections::ByteString;
use crate::command::args::{integer, long_double};
use crate::command::{Arg, Args, Context, Error, Result};
use crate::resp::number::LongDouble;

pub struct Increment<'a> {
    key: Arg<'a>,
    amount: i64,
}

impl<'a> Increment<'a> {
    pub fn parse(mut args: Args<'a>, sign: i64) -> Result<Self> {
        let key = args.required()?;
        let size = args.optional().map_or(Ok(1), integer)?;
        Ok(Self { key, amount: size.checked_mul(sign).ok_or(Error::DecrementOverflow)? })
    }

    pub fn execute(self, context: &mut Context) -> Result {
        context.keyspace.update(self.key, |string: &mut ByteString| {
            let old = string.present().map_or(Ok(0), integer)?;
            let sum = old.checked_add(self.amount).ok_or(Error::Overflow)?;
            *string = ByteString::new(itoa::Buffer::new().format(sum).as_bytes());
            context.reply.integer(sum);
            Ok(true)
        })
    }
}

/// Redis reports a wrong type before a bad amount, so the amount stays text.
pub struct IncrementFloat<'a> {
    key: Arg<'a>,
    amount: Arg<'a>,
}

impl<'a> IncrementFloat<'a> {
    pub fn parse(mut args: Args<'a>) -> Result<Self> {
        Ok(Self { key: args.required()?, amount: args.required()? })
    }

    pub fn execute(self, context: &mut Context) -> Result {
        context.keyspace.update(self.key, |string: &mut ByteString| {
            let old = string.present().map_or(Ok(LongDouble::ZERO), long_double)?;
            let sum = old.checked_add(long_double(self.amount)?).ok_or(Error::InfiniteSum)?;
            *string = ByteString::new(sum.to_string().as_bytes());
            context.reply.bulk(&**string);
            Ok(true)
        })
    }
}
