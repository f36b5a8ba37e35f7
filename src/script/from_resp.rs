//! A command's reply as a Lua value, built straight from its bytes.

use std::str;

use super::lua::{Failure, Fallible, Value};
use super::session::Lua;
use crate::resp::number::parse_integer;

const MALFORMED: Failure = Failure::Table("ERR The command's reply is not valid RESP");

/// Pushes the first reply in `input`, and moves past it.
pub fn push(lua: &mut Lua, input: &mut &[u8]) -> Fallible {
    lua.memory().check()?;
    let end = input.iter().position(|&byte| byte == b'\r').ok_or(MALFORMED)?;
    let (&kind, line) = take_line(input, end)?.split_first().ok_or(MALFORMED)?;
    let integer = || parse_integer(line).ok_or(MALFORMED);
    let len = || usize::try_from(integer()?).map_err(|_| MALFORMED);
    match kind {
        b'$' | b'*' if line == b"-1" => lua.push(Value::Boolean(false)),
        b'$' => lua.push_string(take_line(input, len()?)?),
        b':' => lua.push_number(integer()? as f64),
        b'_' => lua.push(Value::Nil),
        b'#' => lua.push(Value::Boolean(line == b"t")),
        b'+' => lua.push_wrapped("ok", |lua| lua.push_string(line)).map(drop),
        b'-' => {
            let table = lua.push_wrapped("err", |lua| lua.push_string(line))?;
            table.set_field(lua, "ignore_error_stats_update", Value::Boolean(true))
        }
        b'(' => lua.push_wrapped("big_number", |lua| lua.push_string(line)).map(drop),
        b',' => {
            let number = str::from_utf8(line).ok().and_then(|text| text.parse().ok());
            lua.push_wrapped("double", |lua| lua.push_number(number.ok_or(MALFORMED)?)).map(drop)
        }
        b'=' => {
            let (format, text) = take_line(input, len()?)?.split_at_checked(4).ok_or(MALFORMED)?;
            let wrapped = lua.push_wrapped("verbatim_string", |lua| {
                let table = lua.push_wrapped("string", |lua| lua.push_string(text))?;
                table.build_field(lua, "format", |lua| lua.push_string(&format[..3]))
            });
            wrapped.map(drop)
        }
        b'*' | b'>' => {
            let len = len()?;
            let table = lua.push_table(len.min(input.len()))?;
            (0..len).try_for_each(|at| table.build_item(lua, at + 1, |lua| push(lua, input)))
        }
        b'%' => lua.push_wrapped("map", |lua| push_entries(lua, input, len()?, push)).map(drop),
        b'~' => {
            let push_true = |lua: &mut Lua, _: &mut &[u8]| lua.push(Value::Boolean(true));
            lua.push_wrapped("set", |lua| push_entries(lua, input, len()?, push_true)).map(drop)
        }
        _ => Err(MALFORMED),
    }
}

fn push_entries(
    lua: &mut Lua,
    input: &mut &[u8],
    len: usize,
    push_value: fn(&mut Lua, &mut &[u8]) -> Fallible,
) -> Fallible {
    let table = lua.push_table(0)?;
    (0..len).try_for_each(|_| {
        table.build_entry(lua, |lua| push(lua, input).and_then(|()| push_value(lua, input)))
    })
}

fn take_line<'a>(input: &mut &'a [u8], len: usize) -> Fallible<&'a [u8]> {
    Ok(&input.split_off(..len + 2).ok_or(MALFORMED)?[..len])
}
