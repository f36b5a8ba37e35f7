//! All that a server holds, in a form that can be compared.

use std::collections::BTreeMap;

use crate::notation::strings;

/// The tests use no others.
pub const DATABASES: usize = 3;

/// The deadline and the value of each key of each database.
pub type Data = BTreeMap<(usize, String), (i64, String)>;

pub fn read_data(mut ask: impl FnMut(&str) -> String) -> Data {
    let mut data = Data::new();
    for database in 0..DATABASES {
        ask(&format!("SELECT {database}"));
        for key in strings(&ask("KEYS *")) {
            let mut ask = |command: &str| ask(&command.replace('$', &key));
            let sorted = |mut items: Vec<String>| {
                items.sort();
                items.join(" ")
            };
            let kind = ask("TYPE $");
            let value = match &*kind {
                "+zset" => {
                    let members = strings(&ask("ZRANGE $ 0 -1"));
                    let named = format!("MEMBERS {} {}", members.len(), members.join(" "));
                    ask(&format!("ZSTANDINGS $ LOW COUNT {}", members.len()))
                        + &ask(&format!("ZPEXPIRETIME $ {named}"))
                }
                "+set" => sorted(strings(&ask("SMEMBERS $"))),
                "+hash" => {
                    sorted(strings(&ask("HGETALL $")).chunks(2).map(|it| it.join("=")).collect())
                }
                "+list" => ask("LRANGE $ 0 -1"),
                "+stream" => {
                    // A replay can't know when a consumer was seen, nor where blocks had begun.
                    let all = ask("XINFO STREAM $ FULL COUNT 0");
                    let is_loose = |word: &str| word.contains("-time") || word.contains("radix");
                    let words = all.split(' ').collect::<Vec<_>>();
                    words.windows(2).filter(|pair| !is_loose(pair[0])).map(|pair| pair[1]).collect()
                }
                _ => ask("GET $"),
            };
            let deadline = ask("PEXPIRETIME $")[1..].parse().unwrap();
            data.insert((database, key), (deadline, kind + &value));
        }
    }
    data
}
