//! The `cjson` table. JSON crates want UTF-8, but Lua's strings are any bytes.

mod decode;
mod encode;

use std::ops::RangeInclusive;

use crate::script::budget::MAX_DEPTH;
use crate::script::lua::{Index, Lua, Value};
use crate::script::native::{Failure, Results};

/// A metatable with this field makes a table an array, even an empty one.
const ARRAY_MARK: &std::ffi::CStr = c"__is_cjson_array";

/// What a script has set, for the rest of its run.
#[derive(Clone, Copy)]
pub struct JsonSettings {
    encode_max_depth: usize,
    decode_max_depth: usize,
    precision: usize,
    /// Whether an array with too many holes becomes an object, rather than an error.
    convert_sparse: bool,
    sparse_ratio: usize,
    sparse_safe_len: usize,
    mark_arrays: bool,
    keep_buffer: bool,
    encode_invalid_numbers: bool,
    decode_invalid_numbers: bool,
}

impl Default for JsonSettings {
    fn default() -> Self {
        Self {
            encode_max_depth: MAX_DEPTH,
            decode_max_depth: MAX_DEPTH,
            precision: 14,
            convert_sparse: false,
            sparse_ratio: 2,
            sparse_safe_len: 10,
            mark_arrays: false,
            keep_buffer: true,
            encode_invalid_numbers: false,
            decode_invalid_numbers: true,
        }
    }
}

pub fn install(lua: Lua, table: Index) {
    const POSITIVE: RangeInclusive<i64> = 1..=i32::MAX as i64;
    const COUNT: RangeInclusive<i64> = 0..=i32::MAX as i64;
    lua.register(
        table,
        &[
            ("encode", encode::encode),
            ("decode", decode::decode),
            ("encode_max_depth", |lua| number(lua, 1, POSITIVE, |s| &mut s.encode_max_depth)),
            ("decode_max_depth", |lua| number(lua, 1, POSITIVE, |s| &mut s.decode_max_depth)),
            ("encode_number_precision", |lua| number(lua, 1, 1..=14, |s| &mut s.precision)),
            ("decode_array_with_array_mt", |lua| switch(lua, |s| &mut s.mark_arrays)),
            ("encode_keep_buffer", |lua| switch(lua, |s| &mut s.keep_buffer)),
            ("encode_invalid_numbers", |lua| switch(lua, |s| &mut s.encode_invalid_numbers)),
            ("decode_invalid_numbers", |lua| switch(lua, |s| &mut s.decode_invalid_numbers)),
            ("encode_sparse_array", |lua| {
                lua.set_top(3);
                switch(lua, |s| &mut s.convert_sparse)?;
                number(lua, 2, COUNT, |s| &mut s.sparse_ratio)?;
                number(lua, 3, COUNT, |s| &mut s.sparse_safe_len)?;
                Ok(3)
            }),
        ],
    );
    lua.push_null();
    lua.set_field(table, "null");
}

/// Changes a setting if there is an argument, and pushes its value.
fn number(
    lua: Lua,
    at: Index,
    range: RangeInclusive<i64>,
    setting: fn(&mut JsonSettings) -> &mut usize,
) -> Results {
    let mut session = lua.host().session.borrow_mut();
    let setting = setting(&mut session.json);
    match lua.optional_integer(at)? {
        Some(value) if range.contains(&value) => *setting = value as usize,
        Some(_) => {
            let message = format!("expected integer between {} and {}", range.start(), range.end());
            return Err(Failure::Argument(1, message));
        }
        None => {}
    }
    lua.push_number(*setting as f64);
    Ok(1)
}

/// Like [`number`], for a setting that is on or off.
fn switch(lua: Lua, setting: fn(&mut JsonSettings) -> &mut bool) -> Results {
    let mut session = lua.host().session.borrow_mut();
    let setting = setting(&mut session.json);
    match lua.value(1) {
        Value::Nil => {}
        Value::Boolean(value) => *setting = value,
        Value::String(word @ (b"on" | b"off")) => *setting = word == b"on",
        _ => {
            let word = String::from_utf8_lossy(lua.string_argument(1)?);
            return Err(Failure::Argument(1, format!("invalid option '{word}'")));
        }
    }
    lua.push_boolean(*setting);
    Ok(1)
}

/// The settings for a call of `encode` or `decode`.
fn begin(lua: Lua) -> Result<JsonSettings, Failure> {
    if lua.top() != 1 {
        return Err(Failure::Argument(1, "expected 1 argument".into()));
    }
    Ok(lua.host().session.borrow().json)
}
