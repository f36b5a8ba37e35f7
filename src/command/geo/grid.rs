//! The grid that turns positions into scores.
//!
//! At level `n` each axis is cut into 2^n slices. A cell's code interleaves the bits of its column
//! and its row, and a score is a code at the finest level. So every cell is one range of scores.

use std::ops::{Range, RangeInclusive};

pub const FINEST: u32 = 26;

/// The degrees from `-limit` to `limit`.
#[derive(Clone, Copy)]
pub struct Axis {
    pub limit: f64,
}

pub const LONGITUDE: Axis = Axis { limit: 180.0 };
/// As far as the web's Mercator maps reach.
pub const LATITUDE: Axis = Axis { limit: 85.051_128_78 };

impl Axis {
    pub fn contains(self, degrees: f64) -> bool {
        degrees.abs() <= self.limit
    }

    fn clamp(self, degrees: f64) -> f64 {
        degrees.clamp(-self.limit, self.limit)
    }

    /// As in Redis, the upper limit itself falls in an extra slice after the last.
    pub fn slice(self, degrees: f64, level: u32) -> u32 {
        ((self.clamp(degrees) + self.limit) / (2.0 * self.limit) * f64::from(1 << level)) as u32
    }

    /// The slices that lie within `reach` degrees of `middle`, without wrapping around.
    pub fn slices(self, middle: f64, reach: f64, level: u32) -> RangeInclusive<u32> {
        self.slice(middle - reach, level)..=self.slice(middle + reach, level)
    }

    /// Where a slice begins.
    pub fn edge(self, slice: i64, level: u32) -> f64 {
        slice as f64 / f64::from(1 << level) * (2.0 * self.limit) - self.limit
    }

    /// The middle of a slice of the finest level.
    pub fn middle(self, slice: u32) -> f64 {
        let slice = i64::from(slice);
        self.clamp((self.edge(slice, FINEST) + self.edge(slice + 1, FINEST)) / 2.0)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cell {
    pub column: u32,
    pub row: u32,
}

impl Cell {
    pub fn from_code(code: u64) -> Self {
        Self { column: gather(code >> 1), row: gather(code) }
    }

    pub fn code(self) -> u64 {
        spread(self.column) << 1 | spread(self.row)
    }

    /// The scores of the positions in this cell of `level`.
    pub fn scores(self, level: u32) -> Range<f64> {
        let score = |code: u64| (code << (2 * (FINEST - level))) as f64;
        score(self.code())..score(self.code() + 1)
    }
}

/// Mask `n` has runs of 2^n ones, with as many zeros between them.
const RUNS: [u64; 6] = [
    0x5555_5555_5555_5555,
    0x3333_3333_3333_3333,
    0x0f0f_0f0f_0f0f_0f0f,
    0x00ff_00ff_00ff_00ff,
    0x0000_ffff_0000_ffff,
    0x0000_0000_ffff_ffff,
];

/// Moves bit `n` to bit `2n`.
fn spread(bits: u32) -> u64 {
    (0..5).rev().fold(bits.into(), |bits, n| (bits | bits << (1 << n)) & RUNS[n])
}

/// Moves bit `2n` to bit `n`.
fn gather(bits: u64) -> u32 {
    (0..5).fold(bits & RUNS[0], |bits, n| (bits | bits >> (1 << n)) & RUNS[n + 1]) as u32
}
