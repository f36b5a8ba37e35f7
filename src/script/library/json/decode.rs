//! JSON to Lua values.

use std::ffi::CStr;
use std::str;

use crate::script::budget::MAX_DEPTH;
use crate::script::json_settings::{ARRAY_MARK, JsonSettings};
use crate::script::lua::{Failure, Fallible, Results, Value, c_number};
use crate::script::session::Lua;

pub fn decode(lua: &mut Lua, settings: JsonSettings) -> Results {
    if matches!(lua.arguments().string(1)?, [0, _, ..] | [_, 0, ..]) {
        return Err("JSON parser does not support UTF-16 or UTF-32".into());
    }
    let source = lua.arguments().c_string(1)?;
    let text = source.to_bytes();
    let mut decoder = Decoder { settings, source, text, at: 0, start: 0, string: Vec::new() };
    let first = decoder.token();
    decoder.value(lua, first, 0)?;
    decoder.expect(Token::End, "the end")?;
    Ok(1)
}

#[derive(Clone, Copy, PartialEq)]
enum Token {
    Punctuation(u8),
    /// Its bytes are in [`Decoder::string`].
    String,
    Number(f64),
    Boolean(bool),
    Null,
    End,
    Invalid(&'static str),
}

impl Token {
    /// As cjson's errors name it.
    fn name(self) -> &'static str {
        match self {
            Self::Punctuation(b'{') => "T_OBJ_BEGIN",
            Self::Punctuation(b'}') => "T_OBJ_END",
            Self::Punctuation(b'[') => "T_ARR_BEGIN",
            Self::Punctuation(b']') => "T_ARR_END",
            Self::Punctuation(b':') => "T_COLON",
            Self::Punctuation(_) => "T_COMMA",
            Self::String => "T_STRING",
            Self::Number(_) => "T_NUMBER",
            Self::Boolean(_) => "T_BOOLEAN",
            Self::Null => "T_NULL",
            Self::End => "T_END",
            Self::Invalid(cause) => cause,
        }
    }
}

struct Decoder<'a> {
    settings: JsonSettings,
    source: &'a CStr,
    /// The bytes of `source`.
    text: &'a [u8],
    at: usize,
    /// Where the last token began, or went wrong.
    start: usize,
    string: Vec<u8>,
}

impl Decoder<'_> {
    fn value(&mut self, lua: &mut Lua, first: Token, depth: usize) -> Fallible {
        lua.memory().check()?;
        match first {
            Token::String => lua.push_string(&self.string),
            Token::Number(number) => lua.push_number(number),
            Token::Boolean(value) => lua.push(Value::Boolean(value)),
            Token::Null => lua.push(Value::Null),
            Token::Punctuation(b'{') => self.table(lua, b'}', depth + 1),
            Token::Punctuation(b'[') => self.table(lua, b']', depth + 1),
            other => Err(self.unexpected(other, "value")),
        }
    }

    fn table(&mut self, lua: &mut Lua, closer: u8, depth: usize) -> Fallible {
        if depth > self.settings.decode_max_depth.min(MAX_DEPTH) {
            return Err(Failure::Message(format!(
                "Found too many nested data structures ({depth}) at character {}",
                self.at
            )));
        }
        let (table, is_array) = (lua.push_table(0)?, closer == b']');
        if is_array && self.settings.mark_arrays {
            table.mark(lua, ARRAY_MARK)?;
        }
        let mut token = self.token();
        if token == Token::Punctuation(closer) {
            return Ok(());
        }
        for position in 1.. {
            if is_array {
                table.build_item(lua, position, |lua| self.value(lua, token, depth))?;
            } else {
                table.build_entry(lua, |lua| self.member(lua, token, depth))?;
            }
            token = match self.token() {
                Token::Punctuation(b',') => self.token(),
                Token::Punctuation(found) if found == closer => break,
                other if is_array => return Err(self.unexpected(other, "comma or array end")),
                other => return Err(self.unexpected(other, "comma or object end")),
            };
        }
        Ok(())
    }

    /// Pushes a name and its value.
    fn member(&mut self, lua: &mut Lua, first: Token, depth: usize) -> Fallible {
        if first != Token::String {
            return Err(self.unexpected(first, "object key string"));
        }
        lua.push_string(&self.string)?;
        self.expect(Token::Punctuation(b':'), "colon")?;
        let token = self.token();
        self.value(lua, token, depth)
    }

    fn expect(&mut self, wanted: Token, description: &str) -> Fallible {
        let token = self.token();
        if token == wanted { Ok(()) } else { Err(self.unexpected(token, description)) }
    }

    fn unexpected(&self, found: Token, expected: &str) -> Failure {
        let (found, position) = (found.name(), self.start + 1);
        Failure::Message(format!("Expected {expected} but found {found} at character {position}"))
    }

    fn peek(&self, ahead: usize) -> u8 {
        self.text.get(self.at + ahead).copied().unwrap_or(0)
    }

    fn token(&mut self) -> Token {
        while matches!(self.peek(0), b' ' | b'\t' | b'\r' | b'\n') {
            self.at += 1;
        }
        self.start = self.at;
        let (token, len) = match &self.text[self.at..] {
            [] => (Token::End, 0),
            [mark @ (b'{' | b'}' | b'[' | b']' | b':' | b','), ..] => {
                (Token::Punctuation(*mark), 1)
            }
            [b'"', ..] => return self.string(),
            [b't', b'r', b'u', b'e', ..] => (Token::Boolean(true), 4),
            [b'f', b'a', b'l', b's', b'e', ..] => (Token::Boolean(false), 5),
            [b'n', b'u', b'l', b'l', ..] => (Token::Null, 4),
            _ => self.number(),
        };
        self.at += len;
        token
    }

    /// Reads what C's `strtod` does, which is more than JSON allows.
    fn number(&self) -> (Token, usize) {
        let rest = &self.text[self.at..];
        let unsigned = rest.strip_prefix(b"-").unwrap_or(rest);
        let is_word = |word: &[u8]| unsigned.get(..3).is_some_and(|s| s.eq_ignore_ascii_case(word));
        let beyond_json = is_word(b"inf")
            || is_word(b"nan")
            || matches!(unsigned, [b'+', ..] | [b'0', b'x' | b'X' | b'0'..=b'9', ..]);
        let allowed = !beyond_json || self.settings.decode_invalid_numbers;
        match (matches!(rest[0], b'-' | b'0'..=b'9'), allowed) {
            (true, false) => return (Token::Invalid("invalid number"), 0),
            (false, _) if !(beyond_json && allowed) => return (Token::Invalid("invalid token"), 0),
            _ => {}
        }
        match c_number::read(&self.source[self.at..]) {
            (_, 0) => (Token::Invalid("invalid number"), 0),
            (number, len) => (Token::Number(number), len),
        }
    }

    fn string(&mut self) -> Token {
        self.string.clear();
        self.at += 1;
        let cause = loop {
            let (byte, len) = match (self.peek(0), self.peek(1)) {
                (0, _) => break "unexpected end of string",
                (b'"', _) => {
                    self.at += 1;
                    return Token::String;
                }
                (b'\\', b'u') => match self.unicode_escape() {
                    Some(()) => continue,
                    None => break "invalid unicode escape code",
                },
                (b'\\', byte @ (b'"' | b'\\' | b'/')) => (byte, 2),
                (b'\\', b'b') => (0x08, 2),
                (b'\\', b't') => (b'\t', 2),
                (b'\\', b'n') => (b'\n', 2),
                (b'\\', b'f') => (0x0c, 2),
                (b'\\', b'r') => (b'\r', 2),
                (b'\\', _) => break "invalid escape code",
                (byte, _) => (byte, 1),
            };
            self.string.push(byte);
            self.at += len;
        };
        self.start = self.at;
        Token::Invalid(cause)
    }

    /// Reads one `\uXXXX`, or two that are a surrogate pair.
    fn unicode_escape(&mut self) -> Option<()> {
        const LEN: usize = "\\u0000".len();
        let units = self.text[self.at..].chunks_exact(LEN).map_while(|escape| {
            let digits = str::from_utf8(escape.strip_prefix(b"\\u")?).ok()?;
            const_hex::FromHex::from_hex(digits).ok().map(u16::from_be_bytes)
        });
        let character = char::decode_utf16(units).next()?.ok()?;
        self.string.extend(character.encode_utf8(&mut [0; 4]).bytes());
        self.at += LEN * character.len_utf16();
        Some(())
    }
}
