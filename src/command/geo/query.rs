//! The arguments of the six search commands.

use super::area::{Area, Shape};
use super::parse_unit;
use super::point::Point;
use crate::collections::{Direction, SortedSet};
use crate::command::{Arg, Args, Error, Result};
use crate::resp::number::parse_double;

/// How a command gives its area.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    AroundPoint,
    AroundMember,
    Keywords,
}

bitflags::bitflags! {
    /// What a reply tells about each member besides its name.
    #[derive(Clone, Copy, Default)]
    pub struct Details: u8 {
        const DISTANCE = 1 << 0;
        const SCORE = 1 << 1;
        const POSITION = 1 << 2;
    }
}

const DETAILS: [(&str, Details); 3] = [
    ("WITHDIST", Details::DISTANCE),
    ("WITHHASH", Details::SCORE),
    ("WITHCOORD", Details::POSITION),
];
const ORDERS: [(&str, Direction); 2] =
    [("ASC", Direction::Ascending), ("DESC", Direction::Descending)];

#[derive(Clone, Copy)]
enum Centre {
    Given(Point),
    OfMember(Point),
}

#[derive(Default)]
pub struct Query<'a> {
    centre: Option<Centre>,
    shape: Option<Shape>,
    /// The metres in the unit of the request, which is that of the reply too.
    pub unit: f64,
    pub order: Option<Direction>,
    pub count: Option<usize>,
    /// Whether any `count` members will do, not only the nearest.
    pub any: bool,
    pub details: Details,
    pub destination: Option<Arg<'a>>,
    pub stores_distances: bool,
}

impl<'a> Query<'a> {
    /// Parses what follows the key of `set`. Redis reports an unknown member as soon as it reads it.
    pub fn parse(
        mut args: Args<'a>,
        syntax: Syntax,
        may_store: bool,
        destination: Option<Arg<'a>>,
        set: &SortedSet,
    ) -> Result<Self> {
        let mut query = Self { destination, ..Self::default() };
        match syntax {
            Syntax::AroundPoint => {
                query.parse_point(&mut args)?;
                query.parse_circle(&mut args)?;
            }
            // On a missing key, Redis looks at neither the member nor the radius and its unit.
            Syntax::AroundMember if set.is_empty() => _ = args.take(3)?,
            Syntax::AroundMember => {
                query.parse_member(&mut args, set)?;
                query.parse_circle(&mut args)?;
            }
            Syntax::Keywords => {}
        }
        while !args.is_empty() {
            if let Some(detail) = args.choice(&DETAILS) {
                query.details |= detail;
            } else if let Some(order) = args.choice(&ORDERS) {
                query.order = Some(order);
            } else if args.keyword("ANY") {
                query.any = true;
            } else if args.option("COUNT", 1) {
                let count = usize::try_from(args.integer()?).ok().filter(|&count| count > 0);
                query.count = Some(count.ok_or(Error::CountNotPositive)?);
            } else if syntax == Syntax::Keywords {
                query.parse_keyword(&mut args, set)?;
            } else {
                let distances = args.choice(&[("STORE", false), ("STOREDIST", true)]);
                query.stores_distances = distances.filter(|_| may_store).ok_or(Error::Syntax)?;
                query.destination = Some(args.required()?);
            }
        }
        query.check(syntax, args.command).map(|()| query)
    }

    /// Only a query on a missing key can lack one.
    pub fn area(&self) -> Option<Area> {
        let (Centre::Given(centre) | Centre::OfMember(centre)) = self.centre?;
        Some(Area { centre, shape: self.shape? })
    }

    /// One of GEOSEARCH's own options. It may repeat an earlier one, but not contradict it.
    fn parse_keyword(&mut self, args: &mut Args, set: &SortedSet) -> Result {
        if !matches!(self.centre, Some(Centre::Given(_))) && args.option("FROMMEMBER", 1) {
            self.parse_member(args, set)
        } else if !matches!(self.centre, Some(Centre::OfMember(_))) && args.option("FROMLONLAT", 2)
        {
            self.parse_point(args)
        } else if !matches!(self.shape, Some(Shape::Box { .. })) && args.option("BYRADIUS", 2) {
            self.parse_circle(args)
        } else if !matches!(self.shape, Some(Shape::Circle { .. })) && args.option("BYBOX", 3) {
            self.parse_box(args)
        } else if self.destination.is_some() && args.keyword("STOREDIST") {
            self.stores_distances = true;
            Ok(())
        } else {
            Err(Error::Syntax)
        }
    }

    fn parse_point(&mut self, args: &mut Args) -> Result {
        self.centre = Some(Centre::Given(Point::parse(args.required()?, args.required()?)?));
        Ok(())
    }

    fn parse_member(&mut self, args: &mut Args, set: &SortedSet) -> Result {
        // On a missing key, any centre finds nothing.
        let point = Point::of_member(set, args.required()?).or(set.is_empty().then(Point::default));
        self.centre = Some(Centre::OfMember(point.ok_or(Error::UnknownCentre)?));
        Ok(())
    }

    fn parse_circle(&mut self, args: &mut Args) -> Result {
        let radius = parse_length(args, "radius")?;
        if radius < 0.0 {
            return Err(Error::NegativeLength("radius"));
        }
        self.unit = parse_unit(args)?;
        self.shape = Some(Shape::Circle { radius: radius * self.unit });
        Ok(())
    }

    fn parse_box(&mut self, args: &mut Args) -> Result {
        let (width, height) = (parse_length(args, "width")?, parse_length(args, "height")?);
        if width.min(height) < 0.0 {
            return Err(Error::NegativeLength("height or width"));
        }
        self.unit = parse_unit(args)?;
        let [half_width, half_height] = [width, height].map(|side| side * self.unit / 2.0);
        self.shape = Some(Shape::Box { half_width, half_height });
        Ok(())
    }

    fn check(&self, syntax: Syntax, command: &'static str) -> Result {
        let by_keywords = syntax == Syntax::Keywords;
        if self.destination.is_some() && !self.details.is_empty() {
            let store = if by_keywords { "GEOSEARCHSTORE" } else { "STORE option in GEORADIUS" };
            Err(Error::StoreWithDetails(store))
        } else if by_keywords && self.centre.is_none() {
            Err(Error::NoCentre(command))
        } else if by_keywords && self.shape.is_none() {
            Err(Error::NoShape(command))
        } else if self.any && self.count.is_none() {
            Err(Error::AnyWithoutCount)
        } else {
            Ok(())
        }
    }
}

fn parse_length(args: &mut Args, name: &'static str) -> Result<f64> {
    // Adding zero turns -0 into 0.
    parse_double(args.required()?).map(|length| length + 0.0).ok_or(Error::InvalidLength(name))
}
