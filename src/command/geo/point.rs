//! Positions on the Earth, and the distances between them.

use super::grid::{Axis, Cell, FINEST, LATITUDE, LONGITUDE};
use crate::collections::{Probe, SortedSet};
use crate::command::args::double;
use crate::command::{Arg, Error, Result};

/// In metres. Redis takes the Earth for a sphere of this radius.
pub const EARTH_RADIUS: f64 = 6_372_797.560_856;

/// In degrees.
#[derive(Clone, Copy, Default)]
pub struct Point {
    pub longitude: f64,
    pub latitude: f64,
}

impl Point {
    pub fn parse(longitude: Arg, latitude: Arg) -> Result<Self> {
        let (longitude, latitude) = (double(longitude)?, double(latitude)?);
        if LONGITUDE.contains(longitude) && LATITUDE.contains(latitude) {
            Ok(Self { longitude, latitude })
        } else {
            Err(Error::InvalidPosition(format!("{longitude:.6},{latitude:.6}").into()))
        }
    }

    /// Any score reads as some position, even one that ZADD stored.
    pub fn from_score(score: f64) -> Self {
        let Cell { column, row } = Cell::from_code(score as i64 as u64);
        Self { longitude: LONGITUDE.middle(column), latitude: LATITUDE.middle(row) }
    }

    pub fn of_member(set: &SortedSet, member: Arg) -> Option<Self> {
        set.score(&Probe::new(member)).map(|score| Self::from_score(score.double))
    }

    pub fn cell(self, level: u32) -> Cell {
        Cell {
            column: LONGITUDE.slice(self.longitude, level),
            row: LATITUDE.slice(self.latitude, level),
        }
    }

    pub fn score(self) -> f64 {
        self.cell(FINEST).code() as f64
    }

    /// The standard geohash, whose latitudes reach the poles. Redis fills ten of its eleven letters.
    pub fn geohash(self) -> [u8; 11] {
        const LETTERS: &[u8; 32] = b"0123456789bcdefghjkmnpqrstuvwxyz";
        let row = Axis { limit: 90.0 }.slice(self.latitude, FINEST);
        let code = Cell { row, ..self.cell(FINEST) }.code();
        let mut text = [b'0'; 11];
        for (count, letter) in (1..=10).zip(&mut text) {
            *letter = LETTERS[(code >> (2 * FINEST - 5 * count)) as usize % LETTERS.len()];
        }
        text
    }

    /// The metres to the latitude of `other`, along a meridian.
    pub fn north_south_distance(self, other: Self) -> f64 {
        EARTH_RADIUS * (other.latitude.to_radians() - self.latitude.to_radians()).abs()
    }

    /// In metres, by the haversine formula. The order of operations decides the last digit.
    pub fn distance(self, other: Self) -> f64 {
        let across = ((other.longitude.to_radians() - self.longitude.to_radians()) / 2.0).sin();
        if across == 0.0 {
            return self.north_south_distance(other);
        }
        let (from, to) = (self.latitude.to_radians(), other.latitude.to_radians());
        let along = ((to - from) / 2.0).sin();
        let haversine = along * along + from.cos() * to.cos() * across * across;
        2.0 * EARTH_RADIUS * haversine.min(1.0).sqrt().asin()
    }
}
