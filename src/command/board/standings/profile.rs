//! PROFILE: fields of each member's own hash, beside its row.

use super::table::{Standing, Table};
use crate::collections::{FieldMap, Hash, Member, Scouts};
use crate::command::hash::write_fields;
use crate::command::{Arg, Args, Context, Error, Result};
use crate::keyspace::Collection;
use crate::slot::tag_of;

const MAX_PATTERN_LEN: usize = 1024;
/// A reply with profiles is made in one step, and a request may name a row or a field many times.
const MAX_VALUES: usize = 100_000;
const MAX_REPLY_MIB: usize = 64;

pub struct Profile<'a> {
    /// The pattern, on either side of its star.
    around: [Arg<'a>; 2],
    fields: &'a [Arg<'a>],
}

impl<'a> Profile<'a> {
    pub fn parse(args: &mut Args<'a>) -> Result<Self> {
        let pattern = args.required()?;
        let star = memchr::memchr(b'*', pattern).filter(|_| pattern.len() <= MAX_PATTERN_LEN);
        let star = star.ok_or(Error::ProfilePattern(MAX_PATTERN_LEN))?;
        let count = args.at_least(1, Error::InvalidFieldCount)?;
        let fields = args.take(count).map_err(|_| Error::WrongFieldCount)?;
        Ok(Self { around: [&pattern[..star], &pattern[star + 1..]], fields })
    }

    /// Whether all its keys are sure to be in the slot of `key`.
    pub fn shares_slot_with(&self, key: Arg) -> bool {
        tag_of(self.around[0]) == Some(tag_of(key).unwrap_or(key))
    }

    fn key_of<'k>(&self, member: Member, key: &'k mut Vec<u8>) -> &'k [u8] {
        self.around[0].clone_into(key);
        member.with_bytes(|name| key.extend_from_slice(name));
        key.extend_from_slice(self.around[1]);
        key
    }
}

pub fn check_size(profiles: &[Profile], rows: usize) -> Result {
    let values = rows.saturating_mul(profiles.iter().map(|it| it.fields.len()).sum());
    if values <= MAX_VALUES { Ok(()) } else { Err(Error::TooManyProfileValues(MAX_VALUES)) }
}

/// Writes the rows, with no header. A key that holds no hash has no fields.
pub fn write_rows(
    Context { keyspace, reply, .. }: &mut Context,
    table: &Table,
    profiles: &[Profile],
    rows: &[Option<Standing>],
) -> Result {
    let (until, mut key) = (reply.len() + (MAX_REPLY_MIB << 20), Vec::with_capacity(64));
    let fields = profiles.iter().map(|profile| profile.fields.len()).sum();
    for group in rows.chunks(Scouts::GROUP) {
        for profile in profiles {
            let members = group.iter().flatten().map(|standing| standing.entry.member);
            keyspace.prefetch(members.map(|member| Hash::of(profile.key_of(member, &mut key))));
        }
        for &standing in group {
            let Some(standing) = standing else {
                reply.null_array();
                continue;
            };
            table.write(reply, standing, 4);
            reply.array(fields);
            for profile in profiles {
                let key = profile.key_of(standing.entry.member, &mut key);
                write_fields(
                    reply,
                    keyspace.read(key).unwrap_or(FieldMap::empty()),
                    profile.fields,
                );
                keyspace.note_read(key);
                if reply.len() > until {
                    return Err(Error::ProfilesTooLarge(MAX_REPLY_MIB));
                }
            }
        }
    }
    Ok(())
}
