//! MONITOR.

use std::fmt::Write;

use super::controls;
use crate::command::{Arg, Args, Keys};
use crate::config::{Setting, Traits};
use crate::engine::gate::Origin;
use crate::engine::registry::Call;
use crate::engine::{Engine, Result};

controls! {
    "server";
    "monitor" 1 [ADMIN NOSCRIPT LOADING STALE NO_MULTI] Keys::NONE => monitor,
        "", "Streams every command that the server runs.";
}

fn monitor(engine: &mut Engine, _: Args) -> Result {
    if engine.monitors.insert(engine.current) {
        engine.client().is_monitor = true;
        engine.reply().ok();
    }
    Ok(())
}

/// Escapes as Redis does, except that text beyond ASCII stays text.
fn write_quoted(line: &mut String, word: &[u8]) {
    line.push_str(" \"");
    for chunk in word.utf8_chunks() {
        for character in chunk.valid().chars() {
            if character == '\'' || !(character.is_ascii() || character.is_control()) {
                line.push(character);
            } else {
                let mut bytes = [0; 4];
                let escaped = character.encode_utf8(&mut bytes).as_bytes().escape_ascii();
                line.extend(escaped.map(char::from));
            }
        }
        line.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    line.push('"');
}

impl Engine {
    #[cold]
    pub(in crate::engine) fn show_monitors(&mut self, call: Call, origin: Origin) {
        let (micros, client) = (self.host.unix_micros(), &self.clients[self.current]);
        let mut line =
            format!("+{}.{:06} [{} ", micros / 1_000_000, micros % 1_000_000, client.database);
        match origin {
            Origin::Script => write!(line, "lua]"),
            _ if client.peer.is_unix => {
                write!(line, "unix:{}]", client.peer.address.trim_end_matches(":0"))
            }
            _ => write!(line, "{}]", client.peer.address),
        }
        .expect("a string takes any text");
        call.public_words().for_each(|word| write_quoted(&mut line, word));
        line.push_str("\r\n");
        for id in self.monitors.clone() {
            self.deliver(id, line.as_bytes());
        }
    }
}

impl<'a> Call<'a> {
    /// The words as MONITOR and SLOWLOG may show them: none that could be a password.
    pub(super) fn public_words(self) -> impl Iterator<Item = Arg<'a>> {
        let names_secret = |word: &Arg| {
            let name = String::from_utf8_lossy(word);
            name.eq_ignore_ascii_case("auth")
                || Setting::find(&name).is_some_and(|it| it.is(Traits::SECRET))
        };
        let takes_secrets = ["auth", "hello", "config|set"].contains(&self.entry.spec.name);
        let last_shown = takes_secrets.then(|| self.words.iter().position(names_secret)).flatten();
        self.words.iter().enumerate().map(move |(at, &word)| {
            if last_shown.is_some_and(|last| at > last) { b"(redacted)" } else { word }
        })
    }
}
