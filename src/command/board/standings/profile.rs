//! PROFILE: fields of each member's own hash, beside its row.

use super::table::{Standing, Table};
use crate::acl::Access;
use crate::collections::{Member, Scouts};
use crate::command::hash::write_fields;
use crate::command::{Arg, Args, Context, Error, Result};
use crate::keyspace::read_hashes;
use crate::short;
use crate::slot::tag_of;

pub const MAX_PROFILES: usize = 8;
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

    #[inline]
    fn append_key(&self, member: Member, keys: &mut Vec<u8>) {
        let [before, after] = self.around;
        let mut join = |head: &[u8], tail: &[u8]| {
            let start = keys.len();
            keys.resize(start + before.len() + head.len() + tail.len() + after.len(), 0);
            let rest = short::copy(head, short::copy(before, &mut keys[start..]));
            short::copy(after, short::copy(tail, rest));
        };
        match member {
            Member::Text { head, tail } => join(head, tail),
            _ => member.with_bytes(|name| join(name, &[])),
        }
    }
}

pub fn check_size(profiles: &[Profile], rows: usize) -> Result {
    let values = rows.saturating_mul(profiles.iter().map(|it| it.fields.len()).sum());
    if values <= MAX_VALUES { Ok(()) } else { Err(Error::TooManyProfileValues(MAX_VALUES)) }
}

/// Writes the rows, with no header. With `has_viewer`, the last one is the `me` of a screen.
pub fn write_rows(
    Context { keyspace, reply, reach, .. }: &mut Context,
    table: &Table,
    profiles: &[Profile],
    rows: &[Option<Standing>],
    has_viewer: bool,
) -> Result {
    let (until, mut left) = (reply.len() + (MAX_REPLY_MIB << 20), rows.len());
    let fields = profiles.iter().map(|profile| profile.fields.len()).sum();
    // The keys of a group, end to end.
    let (mut text, mut ends) = (Vec::with_capacity(1024), Vec::with_capacity(Scouts::GROUP + 1));
    for group in rows.chunks(Scouts::GROUP) {
        text.clear();
        ends.splice(.., [0]);
        for standing in group.iter().flatten() {
            for profile in profiles {
                profile.append_key(standing.entry.member, &mut text);
                ends.push(text.len());
            }
        }
        let keys = ends.windows(2).map(|ends| &text[ends[0]..ends[1]]);
        keys.clone().try_for_each(|key| reach.require(key, Access::READ))?;
        let mut hashes = read_hashes(keyspace, keys);
        for standing in group {
            left -= 1;
            if has_viewer && left == 0 {
                reply.field("me");
            }
            let Some(standing) = standing else {
                reply.null_array();
                continue;
            };
            table.write(reply, *standing, 4);
            reply.array(fields);
            for (profile, hash) in profiles.iter().zip(&mut hashes) {
                write_fields(reply, hash, profile.fields);
            }
            if reply.len() > until {
                return Err(Error::ProfilesTooLarge(MAX_REPLY_MIB));
            }
        }
    }
    Ok(())
}
