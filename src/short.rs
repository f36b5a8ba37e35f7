//! Comparing and copying the few bytes of a key, a member or a number in registers. A call to
//! `memcmp` or `memcpy` costs several times as much.

use std::cmp::Ordering;

pub const MAX_LEN: usize = 16;

/// Two words that, with the length, determine up to [`MAX_LEN`] bytes.
#[inline(always)]
pub fn ends(bytes: &[u8]) -> [u64; 2] {
    match (bytes.first_chunk(), bytes.last_chunk()) {
        (Some(first), Some(last)) => [*first, *last].map(u64::from_be_bytes),
        _ => [leading_word(bytes), 0],
    }
}

/// The first eight bytes, padded with zeros, as a number that sorts as they do.
#[inline(always)]
fn leading_word(bytes: &[u8]) -> u64 {
    let len = bytes.len();
    if let Some(word) = bytes.first_chunk() {
        u64::from_be_bytes(*word)
    } else if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        let [first, last] = [*first, *last].map(|half| u64::from(u32::from_be_bytes(half)));
        first << 32 | last << (64 - 8 * len)
    } else if len > 0 {
        let byte = |at: usize| u64::from(bytes[at]) << (56 - 8 * at);
        byte(0) | byte(len / 2) | byte(len - 1)
    } else {
        0
    }
}

#[inline(always)]
pub fn equal(a: &[u8], b: &[u8]) -> bool {
    #[inline(always)]
    fn both_ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        (a.first_chunk::<N>() == b.first_chunk()) & (a.last_chunk::<N>() == b.last_chunk())
    }
    match a.len() {
        len if len != b.len() => false,
        8..=16 => both_ends::<8>(a, b),
        4..8 => both_ends::<4>(a, b),
        2..4 => both_ends::<2>(a, b),
        0..2 => a.first() == b.first(),
        _ => a == b,
    }
}

#[inline(always)]
pub fn compare(a: &[u8], b: &[u8]) -> Ordering {
    #[inline(always)]
    fn words(bytes: &[u8]) -> u128 {
        u128::from(leading_word(bytes)) << 64 | u128::from(bytes.get(8..).map_or(0, leading_word))
    }
    let (a_words, b_words) = (words(a), words(b));
    if a_words == b_words { a.cmp(b) } else { a_words.cmp(&b_words) }
}

/// Copies `bytes` to the start of `target`, and returns the rest of that.
#[inline(always)]
pub fn copy<'t>(bytes: &[u8], target: &'t mut [u8]) -> &'t mut [u8] {
    #[inline(always)]
    fn both_ends<const N: usize>(bytes: &[u8], target: &mut [u8]) {
        let last = bytes.len() - N;
        target[..N].copy_from_slice(&bytes[..N]);
        target[last..].copy_from_slice(&bytes[last..]);
    }
    let (target, rest) = target.split_at_mut(bytes.len());
    match bytes.len() {
        8..=16 => both_ends::<8>(bytes, target),
        4..8 => both_ends::<4>(bytes, target),
        2..4 => both_ends::<2>(bytes, target),
        1 => target[0] = bytes[0],
        0 => {}
        _ => target.copy_from_slice(bytes),
    }
    rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_slices_at_every_length() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..100_000 {
            let a: Vec<u8> = (0..rng.usize(..24)).map(|_| [0, 1, 255][rng.usize(..3)]).collect();
            let mut b = a.clone();
            b.resize(if rng.bool() { a.len() } else { rng.usize(..24) }, 0);
            b.get_mut(rng.usize(..24)).into_iter().for_each(|byte| *byte ^= 1);
            assert_eq!((compare(&a, &b), equal(&a, &b)), (a.cmp(&b), a == b), "{a:?} {b:?}");
            let mut target = [7; 30];
            assert_eq!(*copy(&a, &mut target), [7; 30][a.len()..]);
            assert_eq!(target[..a.len()], a);
        }
    }
}
