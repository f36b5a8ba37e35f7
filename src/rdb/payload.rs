//! What DUMP gives and RESTORE takes: a tag, a value, the format's version and a checksum.
//! Any extras follow the value.

use super::decode::{self, Decoded};
use super::encode;
use super::extras::Extras;
use super::format::{Dialect, WRITTEN_VERSION, checksum, opcode};
use super::input::Input;
use crate::collections::Ties;
use crate::keyspace::Value;

/// The first two are in Redis's words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PayloadError {
    #[error("DUMP payload version or checksum are wrong")]
    Footer,
    #[error("Bad data format")]
    Damaged,
    #[error("DUMP payload holds a type that zsetd doesn't have: {0}")]
    Foreign(&'static str),
}

fn checksum_of(bytes: &[u8]) -> [u8; 8] {
    let mut checksum = checksum();
    checksum.update(bytes);
    checksum.finalize().to_le_bytes()
}

pub fn dump(value: &Value) -> Vec<u8> {
    let mut payload = vec![encode::tag_of(value)];
    encode::value(&mut payload, value.clone())
        .and_then(|()| Extras::of(value)?.write_after_value(&mut payload))
        .expect("a vector takes every write");
    payload.extend(WRITTEN_VERSION.to_le_bytes());
    payload.extend(checksum_of(&payload));
    payload
}

/// The tag and the value, if the version and the checksum are right. A checksum of 0 means none.
fn verified(payload: &[u8]) -> Option<(&[u8], u16)> {
    let (summed, &stored) = payload.split_last_chunk()?;
    let (body, &version) = summed.split_last_chunk()?;
    (stored == [0; 8] || stored == checksum_of(summed))
        .then_some((body, u16::from_le_bytes(version)))
}

/// Ties go by member, unless they may keep their order and the payload is one of ours, or unless
/// its scores are more than doubles.
pub fn restore(payload: &[u8], may_keep_tie_order: bool) -> Result<Value, PayloadError> {
    let (body, version) = verified(payload).ok_or(PayloadError::Footer)?;
    let dialect = Dialect::of(version).ok_or(PayloadError::Footer)?;
    let keeps_order = may_keep_tie_order && version == WRITTEN_VERSION;
    let ties = if keeps_order { Ties::NewestLast } else { Ties::ByMember };
    let (&tag, encoded) = body.split_first().ok_or(PayloadError::Damaged)?;
    if (tag, dialect) == (opcode::KEY_METADATA, Dialect::Redis) {
        return Err(PayloadError::Foreign("module metadata"));
    }
    let read = |ties| {
        let mut input = Input::new(encoded);
        match decode::value(&mut input, tag, dialect, ties) {
            Ok(Decoded::Value(value)) => Ok((value, &encoded[input.offset() as usize..])),
            Ok(Decoded::Foreign(kind)) => Err(PayloadError::Foreign(kind)),
            _ => Err(PayloadError::Damaged),
        }
    };
    let (mut value, rest) = read(ties)?;
    let extras = Extras::read_after_value(rest).map_err(|_| PayloadError::Damaged)?;
    if extras.needs_tie_order() && !keeps_order {
        value = read(Ties::NewestLast)?.0;
    }
    extras.apply(value).map_err(|_| PayloadError::Damaged)
}
