//! INFO, CLIENT LIST and MEMORY STATS. They read every part, and change none.

mod clients;
mod info;
mod memory;
mod persistence;
mod replication;
mod server;
mod stats;

use std::fmt::{Display, Write};

pub use clients::{Kind, describe as describe_client};
pub use info::text as info_text;

use super::parts::Parts;
use crate::resp::{Protocol, Reply};

pub enum Topic {
    /// The sections that were asked for.
    Info(Vec<Vec<u8>>),
    /// `serials` is sorted, or empty for all.
    Clients {
        kind: Option<Kind>,
        serials: Vec<u64>,
    },
    MemoryUse,
    MemoryHealth,
}

/// A whole reply.
pub fn on(parts: &Parts, topic: &Topic, protocol: Protocol) -> Vec<u8> {
    let mut reply = Reply::speaking(protocol);
    match topic {
        Topic::Info(sections) => reply.text(&info::text(parts, sections)),
        Topic::Clients { kind, serials } => reply.text(&clients::list(parts, *kind, serials)),
        Topic::MemoryUse => memory::write_stats(parts, &mut reply),
        Topic::MemoryHealth => reply.text(&memory::diagnosis(parts)),
    }
    reply.take()
}

struct Report(String);

impl Report {
    fn field(&mut self, name: impl Display, value: impl Display) {
        write!(self.0, "{name}:{value}\r\n").expect("a string takes any text");
    }

    /// For a user's text, which must not start a line of its own.
    fn text(&mut self, name: &str, text: impl Display) {
        self.field(name, text.to_string().replace(['\r', '\n'], " "));
    }

    /// For what Redis counts and zsetd never does. The names have spaces between them.
    fn zeros(&mut self, names: &str) {
        names.split(' ').for_each(|name| self.field(name, 0));
    }

    fn decimal(&mut self, name: &str, value: f64) {
        self.field(name, format_args!("{value:.2}"));
    }

    fn bytes(&mut self, name: &str, bytes: usize) {
        self.field(name, bytes);
        let power = (bytes.max(1).ilog2() / 10).min(4);
        let (scaled, unit) =
            (bytes as f64 / 1024f64.powi(power as i32), ["B", "K", "M", "G", "T"][power as usize]);
        let decimals = if power == 0 { 0 } else { 2 };
        self.field(format_args!("{name}_human"), format_args!("{scaled:.decimals$}{unit}"));
    }
}
