//! A script's result as a reply.

use super::budget::{Budget, MAX_DEPTH};
use super::lua::{Index, Lua, Value};
use super::native::Failure;
use crate::resp::{Protocol, Reply};

/// Converts the value on top of the stack.
pub fn convert(lua: Lua, protocol: Protocol) -> Result<Vec<u8>, Failure> {
    let mut writer = Writer { lua, reply: Reply::default(), budget: Budget::new(lua, "the reply") };
    writer.reply.protocol = protocol;
    writer.value(lua.top(), 0)?;
    Ok(writer.reply.take())
}

/// Redis reads statuses and errors as C strings.
pub fn until_nul(text: &[u8]) -> &[u8] {
    &text[..memchr::memchr(0, text).unwrap_or(text.len())]
}

pub fn trim_line_breaks(mut text: &[u8]) -> &[u8] {
    while let [b'\r' | b'\n', rest @ ..] | [rest @ .., b'\r' | b'\n'] = text {
        text = rest;
    }
    text
}

/// Drops the fraction. What doesn't fit becomes the least integer, as in Redis on x86-64.
pub fn truncate(number: f64) -> i64 {
    if number < i64::MAX as f64 { number as i64 } else { i64::MIN }
}

struct Writer {
    lua: Lua,
    reply: Reply,
    budget: Budget,
}

impl Writer {
    fn value(&mut self, at: Index, depth: usize) -> Result<(), Failure> {
        let lua = self.lua;
        match lua.value(at) {
            Value::String(bytes) => self.reply.bulk(bytes),
            Value::Number(number) => self.reply.integer(truncate(number)),
            Value::Boolean(value) if lua.host().session.borrow().protocol == Protocol::Resp3 => {
                self.reply.boolean(value);
            }
            Value::Boolean(true) => self.reply.integer(1),
            Value::Table if depth == MAX_DEPTH => return Err("reached lua stack limit".into()),
            Value::Table => {
                lua.reserve()?;
                let top = lua.top();
                self.table(at, depth + 1)?;
                lua.set_top(top);
            }
            _ => self.reply.null(),
        }
        self.budget.spend(self.reply.len())
    }

    fn table(&mut self, table: Index, depth: usize) -> Result<(), Failure> {
        let (lua, top) = (self.lua, self.lua.top());
        for tag in ["err", "ok", "double", "big_number", "verbatim_string", "map", "set"] {
            let inner = top + 1;
            match (tag, lua.field(table, tag)) {
                ("err", Value::String(text)) => {
                    self.reply.error_bytes(trim_line_breaks(until_nul(text)));
                }
                ("ok", Value::String(text)) => self.reply.status_bytes(until_nul(text)),
                ("double", Value::Number(number)) => self.reply.double(number),
                ("big_number", Value::String(digits)) => self.reply.big_number(digits),
                ("verbatim_string", Value::Table) if self.verbatim(inner) => {}
                ("map", Value::Table) => {
                    self.reply.map(self.count_keys(inner)?);
                    lua.for_each(inner, |key, value| {
                        self.value(key, depth)?;
                        self.value(value, depth)
                    })?;
                }
                ("set", Value::Table) => {
                    self.reply.set(self.count_keys(inner)?);
                    lua.for_each(inner, |key, _| self.value(key, depth))?;
                }
                _ => {
                    lua.set_top(top);
                    continue;
                }
            }
            return Ok(());
        }
        self.array(table, depth)
    }

    /// Writes `{format = ..., string = ...}`, if that is what `table` is.
    fn verbatim(&mut self, table: Index) -> bool {
        let fields = (self.lua.field(table, "format"), self.lua.field(table, "string"));
        let (Value::String(format), Value::String(text)) = fields else { return false };
        let format = [0, 1, 2].map(|at| until_nul(format).get(at).copied().unwrap_or(b' '));
        self.reply.verbatim(format, text);
        true
    }

    fn count_keys(&self, table: Index) -> Result<usize, Failure> {
        let mut keys = 0;
        self.lua.for_each(table, |_, _| {
            keys += 1;
            Ok(())
        })?;
        Ok(keys)
    }

    /// An array ends before its first nil.
    fn array(&mut self, table: Index, depth: usize) -> Result<(), Failure> {
        let lua = self.lua;
        let mut len = 0;
        while lua.item(table, len + 1) != Value::Nil {
            lua.pop();
            len += 1;
        }
        lua.pop();
        self.reply.array(len);
        for position in 1..=len {
            lua.item(table, position);
            self.value(lua.top(), depth)?;
            lua.pop();
        }
        Ok(())
    }
}
