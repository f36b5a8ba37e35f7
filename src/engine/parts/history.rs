//! The stream of writes that a primary and its replicas share: its name, its length, and its
//! latest bytes.

use std::collections::VecDeque;

use crate::id::random_id;

/// A point in the stream: how many bytes came before it.
pub type Offset = u64;

/// The backlog grows and shrinks by this much, so it never moves what it holds.
const CHUNK: usize = 64 * 1024;

pub struct History {
    pub id: String,
    /// The name that the stream had until a failover, and where that was.
    pub former: Option<(String, Offset)>,
    /// Where the backlog starts and ends.
    pub start: Offset,
    pub end: Offset,
    /// Whether writes are counted and kept. They aren't until another server needs them.
    pub is_kept: bool,
    /// All but the last are full.
    chunks: VecDeque<Vec<u8>>,
}

impl Default for History {
    fn default() -> Self {
        let id = random_id();
        Self { is_kept: false, ..Self::starting(id, 0) }
    }
}

impl History {
    pub fn starting(id: String, at: Offset) -> Self {
        Self { id, former: None, start: at, end: at, is_kept: true, chunks: VecDeque::new() }
    }

    /// Those who know the stream by its old name can still resume, from no later than here.
    pub fn rename(&mut self, id: String) {
        self.former = Some((std::mem::replace(&mut self.id, id), self.end));
    }

    /// Whether the backlog has all that follows this point of that stream.
    pub fn continues(&self, id: &[u8], offset: Offset) -> bool {
        let is_former = |(former, end): &(String, _)| former.as_bytes() == id && offset <= *end;
        let is_ours = self.id.as_bytes() == id || self.former.as_ref().is_some_and(is_former);
        self.is_kept && is_ours && (self.start..=self.end).contains(&offset)
    }

    pub fn push(&mut self, mut bytes: &[u8]) {
        self.end += bytes.len() as Offset;
        while !bytes.is_empty() {
            match self.chunks.back_mut().filter(|last| last.len() < CHUNK) {
                Some(last) => {
                    let (fitting, rest) = bytes.split_at(bytes.len().min(CHUNK - last.len()));
                    last.extend_from_slice(fitting);
                    bytes = rest;
                }
                None => self.chunks.push_back(Vec::with_capacity(CHUNK)),
            }
        }
    }

    /// The first few of the bytes after an offset within the backlog. Empty only at its end.
    pub fn after(&self, offset: Offset) -> &[u8] {
        let at = (offset - self.start) as usize;
        self.chunks.get(at / CHUNK).map_or(&[], |chunk| &chunk[at % CHUNK..])
    }

    /// Keeps at least what follows `offset`.
    pub fn forget_before(&mut self, offset: Offset) {
        while self.start + CHUNK as Offset <= offset {
            self.chunks.pop_front();
            self.start += CHUNK as Offset;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gives_back_every_byte_that_it_keeps() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut history, mut all) = (History::starting("a".into(), 7), vec![0; 7]);
        for _ in 0..50 {
            let len = [rng.usize(..100), CHUNK, rng.usize(..3 * CHUNK)][rng.usize(..3)];
            let bytes: Vec<u8> = (0..len).map(|_| rng.u8(..)).collect();
            history.push(&bytes);
            all.extend(bytes);
            let from = rng.u64(history.start..=history.end);
            history.forget_before(from);
            assert!(from - history.start < CHUNK as Offset);
            let mut read = all[..from as usize].to_vec();
            while let more @ [_, ..] = history.after(read.len() as Offset) {
                read.extend(more);
            }
            assert!(read == all);
        }
    }

    #[test]
    fn the_old_name_serves_only_up_to_the_failover() {
        let mut history = History::starting("old".into(), 10);
        history.push(b"12345");
        history.rename("new".into());
        history.push(b"678");
        let resumable =
            |id: &[u8]| (0..30).filter(|&at| history.continues(id, at)).collect::<Vec<_>>();
        assert_eq!(resumable(b"old"), [10, 11, 12, 13, 14, 15]);
        assert_eq!(resumable(b"new"), [10, 11, 12, 13, 14, 15, 16, 17, 18]);
        assert!(resumable(b"other").is_empty());
    }
}
