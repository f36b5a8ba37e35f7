//! A command's reply as a Lua value, built straight from its bytes.

use std::str;

use super::lua::Lua;
use super::native::Failure;
use crate::resp::number::parse_integer;

const MALFORMED: Failure = Failure::Redis("The command's reply is not valid RESP");

/// Pushes the first reply in `input`, and moves past it.
pub fn push(lua: Lua, input: &mut &[u8]) -> Result<(), Failure> {
    lua.reserve()?;
    let end = memchr::memchr(b'\r', input).ok_or(MALFORMED)?;
    let (&kind, line) = take_line(input, end)?.split_first().ok_or(MALFORMED)?;
    let integer = || parse_integer(line).ok_or(MALFORMED);
    let len = || usize::try_from(integer()?).map_err(|_| MALFORMED);
    match kind {
        b'$' | b'*' if line == b"-1" => lua.push_boolean(false),
        b'$' => lua.push_string(take_line(input, len()?)?),
        b':' => lua.push_number(integer()? as f64),
        b'_' => lua.push_nil(),
        b'#' => lua.push_boolean(line == b"t"),
        b'+' => {
            lua.push_string(line);
            lua.wrap_in("ok");
        }
        b'-' => {
            lua.push_string(line);
            lua.wrap_in("err");
            lua.push_boolean(true);
            lua.set_field(lua.top() - 1, "ignore_error_stats_update");
        }
        b'(' => {
            lua.push_string(line);
            lua.wrap_in("big_number");
        }
        b',' => {
            let number = str::from_utf8(line).ok().and_then(|text| text.parse().ok());
            lua.push_number(number.ok_or(MALFORMED)?);
            lua.wrap_in("double");
        }
        b'=' => {
            let (format, text) = take_line(input, len()?)?.split_at_checked(4).ok_or(MALFORMED)?;
            lua.push_string(text);
            lua.wrap_in("string");
            lua.push_string(&format[..3]);
            lua.set_field(lua.top() - 1, "format");
            lua.wrap_in("verbatim_string");
        }
        b'*' | b'>' => {
            let table = lua.push_table(len()?.min(input.len()));
            for position in 1..=len()? {
                push(lua, input)?;
                lua.set_item(table, position);
            }
        }
        b'%' | b'~' => {
            let table = lua.push_table(0);
            for _ in 0..len()? {
                push(lua, input)?;
                if kind == b'%' {
                    push(lua, input)?
                } else {
                    lua.push_boolean(true)
                }
                lua.set(table)?;
            }
            lua.wrap_in(if kind == b'%' { "map" } else { "set" });
        }
        _ => return Err(MALFORMED),
    }
    Ok(())
}

fn take_line<'a>(input: &mut &'a [u8], len: usize) -> Result<&'a [u8], Failure> {
    Ok(&input.split_off(..len + 2).ok_or(MALFORMED)?[..len])
}
