//! What lies in files. Each must load or be refused with its name, and both must happen.

use std::fs;

use fastrand::Rng;
use zsetd::Config;
use zsetd::internal::{Folder, Loader, check, setting_list};

use crate::mutation::{edge_word, mutate, pick};
use crate::{fuzz, samples};

fn fuzz_data_file(name: &str, mut contents: impl FnMut(&mut Rng) -> Vec<u8>) {
    let folder = tempfile::tempdir().unwrap();
    let disk = Folder::open(folder.path()).unwrap();
    let config = Config::ephemeral().with("skip-unsupported", "yes").unwrap();
    let mut outcomes = [0, 0];
    fuzz(3_000, |rng| {
        fs::write(folder.path().join(name), contents(rng)).unwrap();
        let refusal = check::check(&disk, &config).err().map(|error| error.to_string());
        outcomes[usize::from(refusal.is_some())] += 1;
        assert!(refusal.as_ref().is_none_or(|it| it.contains(name)), "{refusal:?}");
    });
    assert!(outcomes.iter().all(|&count| count > 100), "{outcomes:?}");
}

/// A checksum of zero stands for none, so the damage reaches the decoders.
fn mutate_snapshot(rng: &mut Rng, snapshot: &[u8]) -> Vec<u8> {
    [mutate(rng, &snapshot[..snapshot.len() - 8]), vec![0; 8]].concat()
}

#[test]
fn dumps() {
    let dumps = samples("tests/data/*", "rdb");
    fuzz_data_file("dump.rdb", |rng| {
        let dump = pick(rng, &dumps);
        mutate_snapshot(rng, dump)
    });
}

/// Changes one record's kind or payload, and gives it the right checksums.
fn mutate_record(rng: &mut Rng, log: &[u8]) -> Vec<u8> {
    let (mut mutant, mut rest, mut records) = (log[..12].to_vec(), &log[12..], Vec::new());
    while let Some(header) = rest.split_off(..17) {
        let len = u64::from_le_bytes(header[1..9].try_into().unwrap());
        records.push((header[0], rest.split_off(..len as usize).unwrap().to_vec()));
    }
    let at = rng.usize(..2 * records.len()).saturating_sub(records.len());
    let (kind, payload) = &mut records[at];
    match rng.u32(..20) {
        0 => *kind = rng.u8(..5),
        _ if at == 0 => *payload = mutate_snapshot(rng, payload),
        _ => *payload = mutate(rng, payload),
    }
    for (kind, payload) in records {
        let checksum = |bytes: &[u8]| crc_fast::crc32_iscsi(bytes).to_le_bytes();
        let header =
            [&[kind][..], &(payload.len() as u64).to_le_bytes(), &checksum(&payload)].concat();
        mutant.extend([&header[..], &checksum(&header), &payload].concat());
    }
    mutant
}

#[test]
fn logs() {
    let logs = samples("tests/data/format-*", "log");
    fuzz_data_file("zsetd.log", |rng| {
        let log = pick(rng, &logs);
        if rng.u32(..4) == 0 { mutate(rng, log) } else { mutate_record(rng, log) }
    });
}

#[test]
fn config_files() {
    let folder = tempfile::tempdir().unwrap();
    let manual = setting_list().replace('`', "");
    let rows = manual.lines().map(|line| line.split(" | ").collect::<Vec<_>>());
    let line = |row: Vec<&str>| {
        Some(format!("{} {}\n", row[0].strip_prefix("| ")?.split(',').next()?, row.get(2)?))
    };
    let mut lines: Vec<_> = rows.filter(|row| row.len() == 5).filter_map(line).collect();
    lines.extend(
        ["save 1 2 3 4\n", "include *.conf\r", "# a\r\n", "requirepass 'a\\''\n"].map(String::from),
    );
    let mut outcomes = [0, 0];
    fuzz(3_000, |rng| {
        let mut text = Vec::new();
        for _ in 0..rng.u32(1..4) {
            let line = pick(rng, &lines).as_bytes();
            text.extend(match rng.u32(..3) {
                0 => line.to_vec(),
                1 => [line.split(|&it| it == b' ').next().unwrap(), b" ", &edge_word(rng), b"\n"]
                    .concat(),
                _ => mutate(rng, line),
            });
        }
        fs::write(folder.path().join("redis.conf"), text).unwrap();
        let loaded = Loader::new(folder.path().into()).load(Some("redis.conf".as_ref()), None, &[]);
        let refusal = loaded.err().map(|error| error.to_string());
        outcomes[usize::from(refusal.is_some())] += 1;
        assert!(refusal.as_ref().is_none_or(|it| it.contains("redis.conf")), "{refusal:?}");
    });
    assert!(outcomes.iter().all(|&count| count > 100), "{outcomes:?}");
}
