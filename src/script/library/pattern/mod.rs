//! `string.find`, `match`, `gmatch` and `gsub`. Lua's own can backtrack for years without reaching
//! the hook, which would stop the whole server, and can overflow the stack.

mod matcher;

use std::ffi::c_int;
use std::ops::Range;

use crate::script::budget::Budget;
use crate::script::lua::{Index, Lua, REGISTRY, Value};
use crate::script::native::{Failure, Results, upvalue};
use crate::script::to_resp::until_nul;
use matcher::{Capture, Matcher};

pub fn install(lua: Lua, table: Index) {
    lua.register(
        table,
        &[("find", find), ("match", first), ("gmatch", gmatch), ("gfind", gmatch), ("gsub", gsub)],
    );
}

/// The pattern in the second argument without its anchor, and whether it had one.
fn pattern_argument(lua: &Lua) -> Result<(&[u8], bool), Failure> {
    let pattern = until_nul(lua.string_argument(2)?);
    Ok(pattern.strip_prefix(b"^").map_or((pattern, false), |rest| (rest, true)))
}

/// The offset that the third argument names. A negative one counts from the end.
fn start_argument(lua: Lua, len: usize) -> Result<usize, Failure> {
    let position = lua.optional_integer(3)?.unwrap_or(1);
    let offset = if position < 0 { position + len as i64 } else { position - 1 };
    Ok(offset.clamp(0, len as i64) as usize)
}

fn no_match(lua: Lua) -> Results {
    lua.push_nil();
    Ok(1)
}

fn find(lua: Lua) -> Results {
    let mut matcher = Matcher::new(lua, lua.string_argument(1)?);
    let (needle, from) = (lua.string_argument(2)?, start_argument(lua, matcher.subject.len())?);
    let is_special = |byte| b"^$*+?.([%-".contains(byte);
    let found = if lua.is_true(4) || !until_nul(needle).iter().any(is_special) {
        let found = memchr::memmem::find(&matcher.subject[from..], needle);
        found.map(|at| from + at..from + at + needle.len())
    } else {
        let (pattern, anchored) = pattern_argument(&lua)?;
        matcher.find(pattern, from, anchored)?
    };
    let Some(found) = found else { return no_match(lua) };
    lua.push_number(found.start as f64 + 1.0);
    lua.push_number(found.end as f64);
    Ok(2 + if matcher.captures.is_empty() { 0 } else { push_captures(lua, &matcher, &found)? })
}

fn first(lua: Lua) -> Results {
    let mut matcher = Matcher::new(lua, lua.string_argument(1)?);
    let (pattern, anchored) = pattern_argument(&lua)?;
    match matcher.find(pattern, start_argument(lua, matcher.subject.len())?, anchored)? {
        Some(found) => push_captures(lua, &matcher, &found),
        None => no_match(lua),
    }
}

fn gmatch(lua: Lua) -> Results {
    lua.string_argument(1)?;
    lua.string_argument(2)?;
    lua.set_top(2);
    lua.push_number(0.0);
    lua.push_closure(next_match, 3);
    Ok(1)
}

fn next_match(lua: Lua) -> Results {
    let [subject, pattern, from] = [1, 2, 3].map(upvalue);
    let mut matcher = Matcher::new(lua, lua.string_argument(subject)?);
    let pattern = until_nul(lua.string_argument(pattern)?);
    let Some(found) = matcher.find(pattern, lua.integer_argument(from)? as usize, false)? else {
        return Ok(0);
    };
    lua.push_number(resume_after(&found) as f64);
    lua.replace(from);
    push_captures(lua, &matcher, &found)
}

fn resume_after(found: &Range<usize>) -> usize {
    found.end + usize::from(found.is_empty())
}

fn gsub(lua: Lua) -> Results {
    let subject = lua.string_argument(1)?;
    let (pattern, anchored) = pattern_argument(&lua)?;
    let most = lua.optional_integer(4)?.unwrap_or(i64::MAX);
    if !matches!(lua.type_name(3), "string" | "number" | "table" | "function") {
        return Err(Failure::Argument(3, "string/function/table expected".into()));
    }
    let (mut matcher, budget) = (Matcher::new(lua, subject), Budget::new(lua, "the string"));
    let (mut output, mut copied, mut from, mut count) = (Vec::new(), 0, 0, 0);
    while count < if anchored { most.min(1) } else { most }
        && let Some(found) = matcher.find(pattern, from, anchored)?
    {
        output.extend_from_slice(&subject[copied..found.start]);
        lua.set_top(3);
        if let Some(template) = lua.text(3) {
            matcher.spend(template.len())?;
            expand(lua, template, &matcher, &found, &mut output, &budget)?;
        } else {
            lua.host().holding(output.len(), || look_up(lua, &matcher, &found))?;
            output.extend_from_slice(lua.text(-1).unwrap_or(&subject[found.clone()]));
        }
        budget.fit(output.len())?;
        (copied, from, count) = (found.end, resume_after(&found), count + 1);
    }
    output.extend_from_slice(&subject[copied..]);
    lua.push_string(output);
    lua.push_number(count as f64);
    Ok(2)
}

/// Appends `template` with its `%0` to `%9` filled in.
fn expand(
    lua: Lua,
    template: &[u8],
    matcher: &Matcher,
    found: &Range<usize>,
    output: &mut Vec<u8>,
    budget: &Budget,
) -> Result<(), Failure> {
    let mut bytes = template.iter().copied();
    while let Some(byte) = bytes.next() {
        match (byte == b'%').then(|| bytes.next().unwrap_or(0)) {
            Some(b'0') => output.extend_from_slice(&matcher.subject[found.clone()]),
            Some(digit @ b'1'..=b'9') => {
                push_capture(lua, matcher, found, usize::from(digit - b'1'))?;
                output.extend_from_slice(lua.text(-1).unwrap_or_default());
                lua.pop();
            }
            escaped => output.push(escaped.unwrap_or(byte)),
        }
        budget.fit(output.len())?;
    }
    Ok(())
}

/// Pushes what the table or function in the third argument gives for a match.
fn look_up(lua: Lua, matcher: &Matcher, found: &Range<usize>) -> Result<(), Failure> {
    if lua.value(3) == Value::Table {
        lua.field(REGISTRY, "index");
    }
    lua.push_copy(3);
    push_captures(lua, matcher, found)?;
    if !lua.call(lua.top() - 4, None) {
        return Err(Failure::Pushed);
    }
    lua.set_top(4);
    if lua.is_true(4) && lua.text(4).is_none() {
        return Err(Failure::Message(format!(
            "invalid replacement value (a {})",
            lua.type_name(4)
        )));
    }
    Ok(())
}

/// Without captures, the whole match stands for the first.
fn push_captures(lua: Lua, matcher: &Matcher, found: &Range<usize>) -> Results {
    let count = matcher.captures.len().max(1);
    (0..count).try_for_each(|index| push_capture(lua, matcher, found, index))?;
    Ok(count as c_int)
}

fn push_capture(
    lua: Lua,
    matcher: &Matcher,
    found: &Range<usize>,
    index: usize,
) -> Result<(), Failure> {
    lua.reserve()?;
    match matcher.captures.get(index) {
        Some(&Capture::Closed(start, end)) => lua.push_string(&matcher.subject[start..end]),
        Some(&Capture::Position(at)) => lua.push_number(at as f64 + 1.0),
        Some(Capture::Open(_)) => return Err("unfinished capture".into()),
        None if index == 0 => lua.push_string(&matcher.subject[found.clone()]),
        None => return Err("invalid capture index".into()),
    }
    Ok(())
}
