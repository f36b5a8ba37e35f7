//! ZSUM.

use super::range::Range;
use crate::collections::{Direction, Score, SortedSet};
use crate::command::{Args, Context, Error, Result};

pub struct Sum<'a>(Range<'a>);

impl<'a> Sum<'a> {
    pub fn parse(args: Args<'a>) -> Result<Self> {
        let range = Range::parse(args, None)?;
        if range.with_scores { Err(Error::Syntax) } else { Ok(Self(range)) }
    }

    pub fn execute(self, Context { keyspace, reply, .. }: &mut Context) -> Result {
        let is_exact = keyspace.boards().is_exact(self.0.key);
        let (set, ranks) = self.0.select(keyspace)?;
        if is_exact {
            let mut sum = 0;
            each_score(set, ranks, |score| sum += i128::from(score.first_field().unwrap_or(0)));
            reply.bulk(itoa::Buffer::new().format(sum));
            return Ok(());
        }
        // Neumaier's method keeps what each addition rounds off.
        let (mut sum, mut lost) = (0.0_f64, 0.0);
        each_score(set, ranks, |Score { double, .. }| {
            let next = sum + double;
            lost +=
                if sum.abs() >= double.abs() { sum - next + double } else { double - next + sum };
            sum = next;
        });
        if sum.is_nan() {
            return Err(Error::NanScore);
        }
        reply.double(if sum.is_finite() { sum + lost } else { sum });
        Ok(())
    }
}

#[inline(always)]
fn each_score(set: &SortedSet, ranks: std::ops::Range<usize>, mut visit: impl FnMut(Score)) {
    let mut entries = set.range(ranks, Direction::Ascending);
    while let Some(run) = entries.next_run() {
        run.for_each(
            #[inline(always)]
            |entry| visit(entry.score),
        );
    }
}
