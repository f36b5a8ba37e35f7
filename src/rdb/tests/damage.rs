//! Whatever happens to a file, the reader gives an error or sound values.

use fastrand::Rng;

use super::fixtures::{SERVERS, fixture};
use super::round_trip::{board, saved};
use super::*;
use crate::collections::Ties;
use crate::rdb::error::Cause;

fn files() -> impl Iterator<Item = Bytes> {
    let large = saved(board(&mut Rng::with_seed(1), 300, 0, Ties::ByMember).into());
    SERVERS.iter().map(|(server, _)| fixture(&format!("{server}.rdb"))).chain([large])
}

#[test]
fn every_truncation_is_reported_where_it_is() {
    for file in files() {
        for len in 0..file.len() {
            let error = read(&file[..len]).unwrap_err();
            assert!(
                matches!(error.cause, Cause::CutShort) && error.offset == len as u64,
                "{error}"
            );
        }
    }
}

#[test]
fn changed_bytes_are_refused_and_never_make_an_unsound_value() {
    let mut rng = Rng::with_seed(2);
    for file in files() {
        for _ in 0..2_000 {
            let mut changed = file.clone();
            for _ in 0..rng.usize(1..4) {
                let at = rng.usize(..file.len());
                let choices = [rng.u8(..), file[at] ^ 1 << rng.u8(..8), 0, 0x80, 0x81, 0xc3, 0xff];
                changed[at] = rng.choice(choices).unwrap();
            }
            // The checksum comes last, so the values before it are built and checked all the same.
            if let Ok(contents) = read(&changed[..]) {
                let ends_early = changed.windows(9).any(|end| end == b"\xff\0\0\0\0\0\0\0\0");
                assert!(changed == file || ends_early, "{contents:?}");
            }
        }
    }
}
