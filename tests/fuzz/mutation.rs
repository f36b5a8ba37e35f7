//! Small changes to an input, biased toward the values at which parsers go wrong.

use fastrand::Rng;

const EDGES: &str = "0 1 -1 2 127 128 255 65536 2147483647 -2147483648 4294967296 \
    9223372036854775807 -9223372036854775808 9223372036854775806 18446744073709551615 \
    0.5 -0 1e308 -1e308 5e-324 inf -inf nan (1 ( [ [a + - * \\ \" ' \r\n \n $ # é \0";

pub fn pick<'a, T>(rng: &mut Rng, items: &'a [T]) -> &'a T {
    &items[rng.usize(..items.len())]
}

pub fn edge_word(rng: &mut Rng) -> Vec<u8> {
    pick(rng, &EDGES.split(' ').collect::<Vec<_>>()).as_bytes().to_vec()
}

pub fn mutate(rng: &mut Rng, original: &[u8]) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for _ in 0..1 << rng.u32(..3) {
        let start = rng.usize(..=bytes.len());
        let (len, replacement) = match rng.u32(..8) {
            0 => (1, vec![rng.u8(..)]),
            1 => (1, vec![*pick(rng, &[0, 1, 0x3f, 0x40, 0x7f, 0x80, 0x81, 0xc3, 0xfe, 0xff])]),
            2 => (1, vec![bytes.get(start).unwrap_or(&0).wrapping_add_signed(rng.i8(-2..3))]),
            3 => (8, (u64::MAX >> rng.u32(..64)).to_be_bytes().into()),
            4 => (rng.usize(..16), Vec::new()),
            5 => (rng.usize(..3), edge_word(rng)),
            6 if rng.bool() => (bytes.len(), Vec::new()),
            _ => (
                0,
                bytes[rng.usize(..=bytes.len())..].iter().take(rng.usize(..64)).copied().collect(),
            ),
        };
        bytes.splice(start..bytes.len().min(start + len), replacement);
    }
    bytes
}
