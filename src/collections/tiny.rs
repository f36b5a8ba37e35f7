//! The few members of a tiny set as a short run of bytes, for a key that is at rest.
//!
//! Each member starts with a varint, whose low two bits say what it is. In a sorted set its score
//! follows, mostly as the distance from the one before.

use super::hex_id::Spelling;
use super::{Entry, Member, Score, Set, SortedSet};
use crate::varint::{put_varint, take_varint};

/// Unpacking takes time for each member, and saves less and less.
const MAX_LEN: usize = 16;

const TEXT: u64 = 0;
const INTEGER: u64 = 1;
const ID: u64 = 2;

fn put_member(out: &mut Vec<u8>, member: Member) {
    let mut put = |header: u64, bytes: &[u8]| {
        put_varint(out, header);
        out.extend_from_slice(bytes);
    };
    match (member, member.as_integer()) {
        (_, Some(value @ 0..0x4000_0000_0000_0000)) => put((value as u64) << 2 | INTEGER, &[]),
        (Member::Id(spelling, bytes), _) => put((spelling as u64) << 2 | ID, bytes),
        _ => member.with_bytes(|text| put((text.len() as u64) << 2 | TEXT, text)),
    }
}

#[inline]
fn take_member<'a>(bytes: &mut &'a [u8]) -> Option<Member<'a>> {
    let header = take_varint::<u64>(bytes)?;
    match (header & 3, header >> 2) {
        (INTEGER, value) => Some(Member::Integer(value as i64)),
        (ID, spelling) => {
            let spelling = Spelling::ALL[spelling as usize];
            Some(Member::Id(spelling, bytes.split_off(..spelling.bytes())?))
        }
        (_, len) => bytes.split_off(..len as usize).map(Member::text),
    }
}

/// An even header is twice the zigzagged distance. An odd one has the length of the rest.
fn put_score(out: &mut Vec<u8>, score: Score, before: &mut i64) {
    match score.first_field() {
        Ok(whole) if score.is_short() => {
            let distance = whole - std::mem::replace(before, whole);
            put_varint(out, ((distance << 1 ^ distance >> 63) as u64) << 1);
        }
        _ => {
            put_varint(out, (score.rest.len() as u64) << 1 | 1);
            out.extend(score.double.to_le_bytes());
            out.extend_from_slice(score.rest);
        }
    }
}

#[inline]
fn take_score<'a>(bytes: &mut &'a [u8], before: &mut i64) -> Option<Score<'a>> {
    let header = take_varint::<u64>(bytes)?;
    if header & 1 == 0 {
        *before += (header >> 2) as i64 ^ -((header >> 1 & 1) as i64);
        return Some((*before as f64).into());
    }
    let double = f64::from_le_bytes(*bytes.split_off(..8)?.first_chunk()?);
    Some(Score { double, rest: bytes.split_off(..(header >> 1) as usize)? })
}

#[inline]
pub fn is_tiny(set: &SortedSet) -> bool {
    set.is_compact() && set.len() <= MAX_LEN
}

pub fn pack_sorted_set(set: &SortedSet, out: &mut Vec<u8>) {
    let mut before = 0;
    for Entry { score, member } in set.iter() {
        put_member(out, member);
        put_score(out, score, &mut before);
    }
}

pub fn unpack_sorted_set(bytes: &[u8]) -> SortedSet {
    let mut before = 0;
    unpack(bytes, |bytes| take_score(bytes, &mut before))
}

pub fn pack_set(set: &Set, out: &mut Vec<u8>) {
    set.members().iter().for_each(|entry| put_member(out, entry.member));
}

pub fn unpack_set(bytes: &[u8]) -> Set {
    Set(unpack(bytes, |_| Some(Set::SCORE.into())))
}

#[inline]
fn unpack<'a>(
    mut bytes: &'a [u8],
    mut take_score: impl FnMut(&mut &'a [u8]) -> Option<Score<'a>>,
) -> SortedSet {
    let mut entries = Vec::with_capacity(MAX_LEN);
    while let Some(member) = take_member(&mut bytes) {
        entries.push(Entry { member, score: take_score(&mut bytes).expect("it was packed whole") });
    }
    SortedSet::of_one_block(&entries)
}
