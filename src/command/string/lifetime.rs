//! The expiry options of SET and GETEX.

use crate::command::args::integer;
use crate::command::expiry::Clock;
use crate::command::{Arg, Args, Error, Result};
use crate::keyspace::Millis;

const CLOCKS: [(&str, Clock); 4] = [
    ("EX", Clock::SECONDS),
    ("PX", Clock::MILLIS),
    ("EXAT", Clock::UNIX_SECONDS),
    ("PXAT", Clock::UNIX_MILLIS),
];

/// The amount stays text, since Redis checks it only after the other options.
#[derive(Clone, Copy)]
pub struct Lifetime<'a> {
    pub command: &'static str,
    pub clock: Clock,
    pub amount: Arg<'a>,
}

impl<'a> Lifetime<'a> {
    /// Parses the option that must come next. It may repeat an `earlier` one, but not contradict it.
    pub fn parse(args: &mut Args<'a>, earlier: Option<Self>) -> Result<Self> {
        let clock = args
            .choice(&CLOCKS)
            .filter(|&clock| earlier.is_none_or(|earlier| earlier.clock == clock))
            .ok_or(Error::Syntax)?;
        Ok(Self { command: args.command, clock, amount: args.required()? })
    }

    pub fn deadline(self, now: Millis) -> Result<Millis> {
        let amount = integer(self.amount)?;
        let deadline = self.clock.deadline(amount, now).filter(|_| amount > 0);
        deadline.ok_or(Error::InvalidExpireTime(self.command))
    }
}
