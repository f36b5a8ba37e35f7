//! A script's command and its reply. One pair of buffers goes back and forth for all of them.

use smallvec::SmallVec;

/// Buffers that have grown past this are not kept.
const KEPT_BYTES: usize = 64 * 1024;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Exchange {
    /// The command's words, one after another.
    text: Vec<u8>,
    lens: Vec<usize>,
    pub reply: Vec<u8>,
}

impl Exchange {
    #[inline(always)]
    pub fn words(&self) -> SmallVec<[&[u8]; 8]> {
        let mut rest = &self.text[..];
        self.lens.iter().map(|&len| rest.split_off(..len).expect("it was added")).collect()
    }

    /// The bytes of all words so far.
    pub(super) fn text_len(&self) -> usize {
        self.text.len()
    }

    #[inline]
    pub(super) fn add_word(&mut self, word: &[u8]) {
        self.text.extend_from_slice(word);
        self.lens.push(word.len());
    }

    /// Empties it for the next command, if it is worth keeping.
    #[inline]
    pub(super) fn recycle(mut self: Box<Self>) -> Option<Box<Self>> {
        let Self { text, lens, reply } = &mut *self;
        let size = text.capacity() + size_of_val(&**lens) + reply.capacity();
        text.clear();
        lens.clear();
        reply.clear();
        (size <= KEPT_BYTES).then_some(self)
    }
}
