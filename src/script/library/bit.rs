//! The `bit` table: operations on signed 32-bit integers.

use crate::script::lua::{Index, Lua};
use crate::script::native::{Failure, Results};

pub fn install(lua: Lua, table: Index) {
    lua.register(
        table,
        &[
            ("tobit", |lua| answer(lua, bits(lua, 1)?)),
            ("bnot", |lua| answer(lua, !bits(lua, 1)?)),
            ("bswap", |lua| answer(lua, bits(lua, 1)?.swap_bytes())),
            ("band", |lua| fold(lua, |a, b| a & b)),
            ("bor", |lua| fold(lua, |a, b| a | b)),
            ("bxor", |lua| fold(lua, |a, b| a ^ b)),
            ("lshift", |lua| shift(lua, u32::wrapping_shl)),
            ("rshift", |lua| shift(lua, u32::wrapping_shr)),
            ("arshift", |lua| shift(lua, |bits, by| (bits as i32).wrapping_shr(by) as u32)),
            ("rol", |lua| shift(lua, u32::rotate_left)),
            ("ror", |lua| shift(lua, u32::rotate_right)),
            ("tohex", tohex),
        ],
    );
}

/// An argument rounded to an integer, modulo 2^32.
fn bits(lua: Lua, at: Index) -> Result<u32, Failure> {
    // Adding this leaves the rounded number in the low bits of the mantissa.
    const ALIGNER: f64 = (3u64 << 51) as f64;
    Ok((lua.number_argument(at)? + ALIGNER).to_bits() as u32)
}

fn answer(lua: Lua, bits: u32) -> Results {
    lua.push_number((bits as i32).into());
    Ok(1)
}

fn fold(lua: Lua, combine: fn(u32, u32) -> u32) -> Results {
    let step = |all, at| bits(lua, at).map(|next| combine(all, next));
    answer(lua, (2..=lua.top()).try_fold(bits(lua, 1)?, step)?)
}

fn shift(lua: Lua, shift: fn(u32, u32) -> u32) -> Results {
    answer(lua, shift(bits(lua, 1)?, bits(lua, 2)?))
}

/// A negative number of digits asks for capitals.
fn tohex(lua: Lua) -> Results {
    let value = bits(lua, 1)?;
    let digits = if lua.top() < 2 { 8 } else { bits(lua, 2)? as i32 };
    let text = if digits < 0 { format!("{value:08X}") } else { format!("{value:08x}") };
    lua.push_string(&text[8 - digits.unsigned_abs().min(8) as usize..]);
    Ok(1)
}
