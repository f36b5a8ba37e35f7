//! Lua values to JSON.

use std::ffi::c_int;

use nix::libc;

use super::{ARRAY_MARK, JsonSettings};
use crate::script::budget::{Budget, MAX_DEPTH};
use crate::script::lua::{Index, Lua, Value};
use crate::script::native::{Failure, Results};

pub fn encode(lua: Lua) -> Results {
    let (settings, budget) = (super::begin(lua)?, Budget::new(lua, "JSON"));
    let mut encoder = Encoder { lua, settings, budget, output: Vec::new() };
    encoder.value(1, 0)?;
    lua.push_string(encoder.output);
    Ok(1)
}

struct Encoder {
    lua: Lua,
    settings: JsonSettings,
    budget: Budget,
    output: Vec<u8>,
}

impl Encoder {
    fn value(&mut self, at: Index, depth: usize) -> Result<(), Failure> {
        let lua = self.lua;
        match lua.value(at) {
            Value::Nil | Value::Null => self.output.extend(b"null"),
            Value::Boolean(true) => self.output.extend(b"true"),
            Value::Boolean(false) => self.output.extend(b"false"),
            Value::Number(number) => self.number(number)?,
            Value::String(bytes) => self.string(bytes)?,
            Value::Table => self.table(at, depth + 1)?,
            Value::Other => return Err(refusal(lua.type_name(at), "type not supported")),
        }
        self.budget.spend(self.output.len())
    }

    fn number(&mut self, number: f64) -> Result<(), Failure> {
        if !number.is_finite() && !self.settings.encode_invalid_numbers {
            return Err(refusal("number", "must not be NaN or Inf"));
        }
        let (mut text, precision) = ([0u8; 32], self.settings.precision as c_int);
        // SAFETY: the arguments match the format, and the buffer's size is given.
        let len = unsafe {
            libc::snprintf(
                text.as_mut_ptr().cast(),
                text.len(),
                c"%.*g".as_ptr(),
                precision,
                number,
            )
        };
        self.output.extend(&text[..len as usize]);
        Ok(())
    }

    fn string(&mut self, bytes: &[u8]) -> Result<(), Failure> {
        self.output.push(b'"');
        for &byte in bytes {
            match byte {
                b'"' | b'\\' | b'/' => self.output.extend([b'\\', byte]),
                0x08 => self.output.extend(b"\\b"),
                b'\t' => self.output.extend(b"\\t"),
                b'\n' => self.output.extend(b"\\n"),
                0x0c => self.output.extend(b"\\f"),
                b'\r' => self.output.extend(b"\\r"),
                ..0x20 | 0x7f => self.output.extend(format!("\\u{byte:04x}").bytes()),
                _ => self.output.push(byte),
            }
            self.budget.fit(self.output.len())?;
        }
        self.output.push(b'"');
        Ok(())
    }

    fn table(&mut self, table: Index, depth: usize) -> Result<(), Failure> {
        let lua = self.lua;
        if depth > self.settings.encode_max_depth.min(MAX_DEPTH) {
            return Err(Failure::Message(format!("Cannot serialise, excessive nesting ({depth})")));
        }
        lua.reserve()?;
        let Some(len) = self.array_len(table)? else { return self.object(table, depth) };
        self.output.push(b'[');
        for position in 1..=len {
            lua.item(table, position);
            self.value(lua.top(), depth)?;
            lua.pop();
            self.output.push(b',');
        }
        self.close(b']');
        Ok(())
    }

    fn object(&mut self, table: Index, depth: usize) -> Result<(), Failure> {
        let lua = self.lua;
        self.output.push(b'{');
        lua.for_each(table, |key, value| {
            match lua.value(key) {
                Value::String(name) => self.string(name)?,
                Value::Number(number) => {
                    self.output.push(b'"');
                    self.number(number)?;
                    self.output.push(b'"');
                }
                _ => {
                    return Err(refusal(
                        lua.type_name(key),
                        "table key must be a number or string",
                    ));
                }
            }
            self.output.push(b':');
            self.value(value, depth)?;
            self.output.push(b',');
            Ok(())
        })?;
        self.close(b'}');
        Ok(())
    }

    fn close(&mut self, bracket: u8) {
        self.output.pop_if(|last| *last == b',');
        self.output.push(bracket);
    }

    /// The highest position, if the table is to be an array.
    fn array_len(&self, table: Index) -> Result<Option<usize>, Failure> {
        let (mut items, mut len, mut only_positions) = (0, 0, true);
        self.lua.for_each(table, |key, _| {
            match self.lua.value(key) {
                Value::Number(key) if key >= 1.0 && key.fract() == 0.0 => {
                    (items, len) = (items + 1, len.max(key as usize));
                }
                _ => only_positions = false,
            }
            Ok(())
        })?;
        if self.lua.is_marked(table, ARRAY_MARK) {
            return Ok(Some(len));
        }
        let JsonSettings { sparse_ratio, sparse_safe_len, convert_sparse, .. } = self.settings;
        let sparse = sparse_ratio > 0 && len > items * sparse_ratio && len > sparse_safe_len;
        if only_positions && sparse && !convert_sparse {
            return Err(refusal("table", "excessively sparse array"));
        }
        Ok((only_positions && !sparse && len > 0).then_some(len))
    }
}

fn refusal(type_name: &str, reason: &str) -> Failure {
    Failure::Message(format!("Cannot serialise {type_name}: {reason}"))
}
