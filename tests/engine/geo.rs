//! Searches against a model that measures every member, with other formulas.

use fastrand::Rng;

use crate::notation::strings;
use crate::simulation::Simulation;

const EARTH_RADIUS: f64 = 6_372_797.560_856;
const MAX_LATITUDE: f64 = 85.051_128_78;

/// Longitude and latitude.
type Position = (f64, f64);

/// By the chord between the two points in space.
fn metres(from: Position, to: Position) -> f64 {
    let in_space = |(longitude, latitude): Position| {
        let ((y, x), (z, scale)) =
            (longitude.to_radians().sin_cos(), latitude.to_radians().sin_cos());
        [x * scale, y * scale, z]
    };
    let squared: f64 = in_space(from).iter().zip(in_space(to)).map(|(a, b)| (a - b).powi(2)).sum();
    2.0 * EARTH_RADIUS * (squared.sqrt() / 2.0).min(1.0).asin()
}

/// Now and then right on the date line or on the edge of the map.
fn near((longitude, latitude): Position, degrees: f64, rng: &mut Rng) -> Position {
    let mut offset = || if rng.u8(..10) == 0 { 0.0 } else { (2.0 * rng.f64() - 1.0) * degrees };
    let longitude = longitude + offset();
    let wrapped =
        if longitude.abs() > 180.0 { longitude - 360f64.copysign(longitude) } else { longitude };
    (wrapped, (latitude + offset()).clamp(-MAX_LATITUDE, MAX_LATITUDE))
}

/// Adds the members 0 to 199, and returns their positions as stored.
fn scatter(
    server: &mut Simulation,
    middle: Position,
    degrees: f64,
    rng: &mut Rng,
) -> Vec<Position> {
    let place = |member| {
        let (longitude, latitude) = near(middle, degrees, rng);
        assert_eq!(server.ask(&format!("GEOADD map {longitude} {latitude} {member}")), ":1");
        let stored = strings(&server.ask(&format!("GEOPOS map {member}")));
        let stored = (stored[0].parse().unwrap(), stored[1].parse().unwrap());
        assert!(metres(stored, (longitude, latitude)) < 1.0);
        stored
    };
    (0..200).map(place).collect()
}

#[test]
fn a_search_finds_exactly_the_members_inside() {
    let (mut rng, mut total) = (Rng::with_seed(5), 0);
    for middle in [(24.9, 60.2), (0.0, 0.0), (180.0, -17.0), (-180.0, 84.0), (90.0, -MAX_LATITUDE)]
    {
        for degrees in [0.000_01, 0.01, 1.0, 20.0, 180.0] {
            let mut server = Simulation::new();
            let members = scatter(&mut server, middle, degrees, &mut rng);
            for _ in 0..100 {
                let centre @ (longitude, latitude) = near(middle, degrees, &mut rng);
                let [width, height] =
                    [(); 2].map(|()| rng.f64().powi(3) * degrees * 250_000.0 + 0.01);
                let round = rng.bool();
                let inside = |member: Position| match round {
                    true => metres(centre, member) <= width,
                    false => {
                        let corner = (longitude, member.1);
                        metres(corner, member) <= width / 2.0
                            && metres(corner, centre) <= height / 2.0
                    }
                };
                let shape = if round {
                    format!("BYRADIUS {width}")
                } else {
                    format!("BYBOX {width} {height}")
                };
                let search = format!("GEOSEARCH map FROMLONLAT {longitude} {latitude} {shape} m");
                let mut found: Vec<usize> = strings(&server.ask(&search))
                    .iter()
                    .map(|name| name.parse().unwrap())
                    .collect();
                found.sort();
                let wanted: Vec<_> = (0..members.len()).filter(|&n| inside(members[n])).collect();
                assert_eq!(found, wanted, "{search}");
                total += found.len();
            }
        }
    }
    assert!(total > 50_000);
}
