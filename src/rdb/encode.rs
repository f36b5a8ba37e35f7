//! From a value to the plainest encoding of its type. Redis packs small ones as it loads them.

use std::io::{Result, Write};

use super::format::{opcode, prefix, tag};
use crate::collections::Member;
use crate::keyspace::Value;

pub fn tag_of(value: &Value) -> u8 {
    match value {
        Value::SortedSet(_) | Value::Timed(_) => tag::ZSET,
        Value::Set(_) => tag::SET,
        Value::String(_) => tag::STRING,
        Value::Hash(_) => tag::HASH,
        Value::List(_) => tag::LIST,
        Value::Stream(_) => tag::STREAM_3,
    }
}

/// Sorted sets go in ascending rank order, which also records the order of equal scores.
pub fn value(out: &mut impl Write, value: Value) -> Result<()> {
    match value {
        Value::SortedSet(set) => {
            length(out, set.len())?;
            set.consume(|entry| {
                member(out, entry.member)?;
                out.write_all(&entry.score.double.to_le_bytes())
            })
        }
        Value::Timed(timed) => self::value(out, timed.into_members().into()),
        Value::Set(set) => {
            length(out, set.members().len())?;
            set.into_members().consume(|entry| member(out, entry.member))
        }
        Value::List(list) => {
            length(out, list.len())?;
            list.iter().try_for_each(|element| member(out, element))
        }
        Value::Stream(stream) => super::stream::write(out, &stream),
        Value::String(bytes) => string(out, &bytes),
        Value::Hash(hash) => {
            length(out, hash.len())?;
            hash.iter().try_for_each(|(field, value)| {
                string(out, field)?;
                string(out, value)
            })
        }
    }
}

/// What Redis calls an AUX field.
pub fn note(out: &mut impl Write, name: &str, value: &[u8]) -> Result<()> {
    out.write_all(&[opcode::NOTE])?;
    string(out, name.as_bytes())?;
    string(out, value)
}

#[inline]
pub fn length(out: &mut impl Write, len: usize) -> Result<()> {
    match len {
        ..0x40 => out.write_all(&[len as u8]),
        0x40..0x4000 => out.write_all(&[prefix::LENGTH_14 | (len >> 8) as u8, len as u8]),
        0x4000..=0xffff_ffff => prefixed(out, prefix::LENGTH_32, &(len as u32).to_be_bytes()),
        _ => prefixed(out, prefix::LENGTH_64, &(len as u64).to_be_bytes()),
    }
}

pub fn string(out: &mut impl Write, bytes: &[u8]) -> Result<()> {
    member(out, Member::new(bytes))
}

#[inline]
fn member(out: &mut impl Write, member: Member) -> Result<()> {
    match member {
        Member::Text { head, tail } => {
            length(out, head.len() + tail.len())?;
            out.write_all(head)?;
            out.write_all(tail)
        }
        Member::Id(..) => member.with_bytes(|text| prefixed(out, text.len() as u8, text)),
        Member::Integer(integer) => {
            let bytes = integer.to_le_bytes();
            match integer {
                -0x80..0x80 => prefixed(out, prefix::INTEGER_8, &bytes[..1]),
                -0x8000..0x8000 => prefixed(out, prefix::INTEGER_16, &bytes[..2]),
                -0x8000_0000..0x8000_0000 => prefixed(out, prefix::INTEGER_32, &bytes[..4]),
                _ => member.with_bytes(|digits| prefixed(out, digits.len() as u8, digits)),
            }
        }
    }
}

#[inline]
pub fn prefixed(out: &mut impl Write, first: u8, rest: &[u8]) -> Result<()> {
    out.write_all(&[first])?;
    out.write_all(rest)
}
