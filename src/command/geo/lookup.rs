//! Reading the positions of members by name.

use super::point::Point;
use super::{parse_unit, write_distance, write_position};
use crate::command::{Arg, Args, Context, Error, Result};
use crate::resp::Reply;

/// Writes what a command tells about one member, given its position.
type Answer = fn(&mut Reply, Option<Point>);

pub fn position(reply: &mut Reply, point: Option<Point>) {
    match point {
        Some(point) => write_position(reply, point),
        None => reply.null_array(),
    }
}

pub fn geohash(reply: &mut Reply, point: Option<Point>) {
    reply.optional(point.map(Point::geohash), Reply::bulk);
}

pub struct Locate<'a> {
    key: Arg<'a>,
    members: &'a [Arg<'a>],
    answer: Answer,
}

impl<'a> Locate<'a> {
    pub fn parse(mut args: Args<'a>, answer: Answer) -> Result<Self> {
        Ok(Self { key: args.required()?, members: args.rest, answer })
    }

    pub fn execute(self, Context { keyspace, reply, .. }: &mut Context) -> Result {
        let set = keyspace.read(self.key)?;
        reply.array(self.members.len());
        self.members.iter().for_each(|member| (self.answer)(reply, Point::of_member(set, member)));
        Ok(())
    }
}

pub struct Distance<'a> {
    key: Arg<'a>,
    members: [Arg<'a>; 2],
    unit: f64,
}

impl<'a> Distance<'a> {
    pub fn parse(mut args: Args<'a>) -> Result<Self> {
        let (key, members) = (args.required()?, [args.required()?, args.required()?]);
        let unit = match args.rest.len() {
            0 => 1.0,
            1 => parse_unit(&mut args)?,
            _ => return Err(Error::Syntax),
        };
        Ok(Self { key, members, unit })
    }

    pub fn execute(self, Context { keyspace, reply, .. }: &mut Context) -> Result {
        let set = keyspace.read(self.key)?;
        let [from, to] = self.members.map(|member| Point::of_member(set, member));
        reply
            .optional(from.zip(to).map(|(from, to)| from.distance(to) / self.unit), write_distance);
        Ok(())
    }
}
