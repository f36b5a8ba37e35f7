//! Deadlines on members. The replies are those of Redis's commands for hash fields.

use super::counted_members;
use crate::collections::{Probe, SortedSet};
use crate::command::expiry::{Clock, Condition};
use crate::command::{Arg, Args, Context, Effect, Error, Result};
use crate::keyspace::{Collection, Timed, update_sorted};

const NO_MEMBER: i64 = -2;
const NO_DEADLINE: i64 = -1;
const REFUSED: i64 = 0;
const DONE: i64 = 1;
const REMOVED: i64 = 2;

fn key_and_members<'a>(mut args: Args<'a>) -> Result<(Arg<'a>, &'a [Arg<'a>])> {
    let key = args.required()?;
    args.keyword("MEMBERS").then_some(()).ok_or(Error::NoMembersKeyword)?;
    let members = counted_members(&mut args)?;
    args.finish().map_err(|_| Error::WrongMemberCount)?;
    Ok((key, members))
}

pub struct Expire<'a> {
    command: &'static str,
    key: Arg<'a>,
    amount: i64,
    clock: Clock,
    condition: Condition,
    members: &'a [Arg<'a>],
}

impl<'a> Expire<'a> {
    pub fn parse(mut args: Args<'a>, clock: Clock) -> Result<Self> {
        let (key, amount) = (args.required()?, args.integer()?);
        if amount < 0 {
            return Err(Error::NegativeExpireTime);
        }
        let (mut condition, mut members) = (None, None);
        while !args.is_empty() {
            if let Some(chosen) = args.choice(&Condition::KEYWORDS) {
                condition.replace(chosen).map_or(Ok(()), |_| Err(Error::SeveralConditions))?;
            } else if members.is_some() {
                return Err(Error::WrongMemberCount);
            } else if args.keyword("MEMBERS") {
                members = Some(counted_members(&mut args)?);
            } else {
                break;
            }
        }
        let (condition, members) =
            (condition.unwrap_or(Condition::empty()), members.ok_or(Error::NoMembersKeyword)?);
        Ok(Self { command: args.command, key, amount, clock, condition, members })
    }

    pub fn execute(self, Context { keyspace, reply, effect, .. }: &mut Context) -> Result {
        let deadline = self.clock.deadline(self.amount, keyspace.now);
        let deadline = deadline.filter(|&deadline| deadline <= Timed::MAX_DEADLINE);
        let deadline = deadline.ok_or(Error::InvalidExpireTime(self.command))?;
        let (has_come, mut changed) = (keyspace.has_come(deadline), Vec::new());
        keyspace.feed.name_event(if has_come { "zrem" } else { "zexpire" });
        update_sorted::<Error>(keyspace, self.key, |set| {
            reply.array(self.members.len());
            for &member in self.members {
                let probe = Probe::new(member);
                let outcome = if set.score(&probe).is_none() {
                    NO_MEMBER
                } else if !self.condition.allows(set.deadline(&probe), deadline) {
                    REFUSED
                } else if has_come {
                    set.remove(&probe);
                    REMOVED
                } else {
                    set.set_deadline(&probe, Some(deadline));
                    DONE
                };
                changed.extend((outcome >= DONE).then(|| member.to_vec()));
                reply.integer(outcome);
            }
            Ok(!changed.is_empty())
        })?;
        let (at, count) = (deadline.to_string(), changed.len().to_string());
        let start: &[Arg] = match changed.len() {
            0 => &[],
            _ if has_come => &[b"ZREM", self.key],
            _ => &[b"ZPEXPIREAT", self.key, at.as_bytes(), b"MEMBERS", count.as_bytes()],
        };
        *effect = Effect::Instead(start.iter().map(|word| word.to_vec()).chain(changed).collect());
        Ok(())
    }
}

pub struct Deadlines<'a> {
    key: Arg<'a>,
    members: &'a [Arg<'a>],
    clock: Clock,
}

impl<'a> Deadlines<'a> {
    pub fn parse(args: Args<'a>, clock: Clock) -> Result<Self> {
        key_and_members(args).map(|(key, members)| Self { key, members, clock })
    }

    pub fn execute(self, Context { keyspace, reply, .. }: &mut Context) -> Result {
        let (now, value) = (keyspace.now, keyspace.value(self.key));
        let set = value.map_or(Ok(SortedSet::empty()), SortedSet::of)?;
        reply.array(self.members.len());
        for probe in self.members.iter().map(|member| Probe::new(member)) {
            reply.integer(
                match value.and_then(|value| value.as_timed()?.timers().deadline(&probe)) {
                    Some(deadline) => self.clock.amount_up(deadline, now),
                    None if set.score(&probe).is_some() => NO_DEADLINE,
                    None => NO_MEMBER,
                },
            );
        }
        Ok(())
    }
}

pub struct Persist<'a> {
    key: Arg<'a>,
    members: &'a [Arg<'a>],
}

impl<'a> Persist<'a> {
    pub fn parse(args: Args<'a>) -> Result<Self> {
        key_and_members(args).map(|(key, members)| Self { key, members })
    }

    pub fn execute(self, Context { keyspace, reply, .. }: &mut Context) -> Result {
        update_sorted(keyspace, self.key, |set| {
            let mut changed = false;
            reply.array(self.members.len());
            for probe in self.members.iter().map(|member| Probe::new(member)) {
                reply.integer(match set.deadline(&probe) {
                    Some(_) => {
                        set.set_deadline(&probe, None);
                        changed = true;
                        DONE
                    }
                    None if set.score(&probe).is_some() => NO_DEADLINE,
                    None => NO_MEMBER,
                });
            }
            Ok(changed)
        })
    }
}
