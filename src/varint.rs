//! Varints at the ends of byte strings. A signed type is zigzagged, so the type is part of a format.

use integer_encoding::{VarInt, VarIntWriter};

#[inline]
pub fn put_varint<T: VarInt>(bytes: &mut Vec<u8>, number: T) {
    bytes.write_varint(number).expect("a vector takes every write");
}

#[inline]
pub fn take_varint<T: VarInt>(bytes: &mut &[u8]) -> Option<T> {
    let (number, len) = T::decode_var(bytes)?;
    bytes.split_off(..len).map(|_| number)
}
