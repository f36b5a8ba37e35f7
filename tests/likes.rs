//! A leaderboard on redis-rs: authors ranked by the likes that their posts hold.

mod common;

use std::ops::RangeInclusive;

use common::{Fixture, TestResult, on_both_protocols};
use redis::{Commands, Connection, RedisResult};

const BOARD: &str = "BOARD";
const PAGE_SIZE: isize = 10;

struct Post<'a> {
    id: u32,
    author: &'a str,
}

#[derive(Debug, PartialEq)]
struct Row {
    /// Starts at 1.
    rank: isize,
    author: String,
    likes: f64,
}

fn row(rank: isize, author: &str, likes: f64) -> Row {
    let author = author.to_owned();
    Row { rank, author, likes }
}

struct Page {
    rows: Vec<Row>,
    reader: Option<Row>,
}

struct LikeBoard(Connection);

impl LikeBoard {
    /// Returns whether `user` now likes the post, and how many do.
    fn toggle(&mut self, user: &str, post: &Post) -> RedisResult<(bool, usize)> {
        let redis = &mut self.0;
        let likers = format!("LIKES_{}", post.id);
        let liked_before: bool = redis.sismember(&likers, user)?;
        if liked_before {
            let () = redis.srem(&likers, user)?;
            let () = redis.zincr(BOARD, post.author, -1)?;
        } else {
            let () = redis.sadd(&likers, user)?;
            let () = redis.zincr(BOARD, post.author, 1)?;
        }
        Ok((!liked_before, redis.scard(&likers)?))
    }

    /// Pages start at 0. Authors on zero have no row, even as the reader.
    fn page(&mut self, number: isize, reader: &str) -> RedisResult<Page> {
        let redis = &mut self.0;
        let offset = number * PAGE_SIZE;
        let scores: Vec<(String, f64)> =
            redis.zrevrangebyscore_limit_withscores(BOARD, "+inf", "(0", offset, PAGE_SIZE)?;
        let rows = (offset + 1..)
            .zip(scores)
            .map(|(rank, (author, likes))| row(rank, &author, likes))
            .collect();

        let likes: Option<f64> = redis.zscore(BOARD, reader)?;
        let above: Option<isize> = redis.zrevrank(BOARD, reader)?;
        let reader = match (likes, above) {
            (Some(likes), Some(above)) if likes > 0.0 => Some(row(above + 1, reader, likes)),
            _ => None,
        };
        Ok(Page { rows, reader })
    }
}

const fn post(id: u32, author: &str) -> Post<'_> {
    Post { id, author }
}

const BY_ANN: Post = post(1, "ann");
const ALSO_BY_ANN: Post = post(2, "ann");
const BY_BOB: Post = post(3, "bob");

on_both_protocols!(
    a_second_like_takes_the_first_back,
    likes_add_up_across_posts_and_ties_go_to_the_later_name,
    authors_on_zero_are_left_out,
    pages_hold_ten_and_the_readers_own_row,
);

fn a_second_like_takes_the_first_back(fixture: &Fixture) -> TestResult {
    let mut board = LikeBoard(fixture.connect()?);
    assert_eq!(board.toggle("cat", &BY_ANN)?, (true, 1));
    assert_eq!(board.toggle("dan", &BY_ANN)?, (true, 2));
    assert_eq!(board.toggle("cat", &BY_ANN)?, (false, 1));
    assert_eq!(board.toggle("dan", &BY_ANN)?, (false, 0));
    assert_eq!(board.toggle("cat", &BY_ANN)?, (true, 1));
    assert_eq!(board.page(0, "ann")?.rows, [row(1, "ann", 1.0)]);
    Ok(())
}

fn likes_add_up_across_posts_and_ties_go_to_the_later_name(fixture: &Fixture) -> TestResult {
    let mut board = LikeBoard(fixture.connect()?);
    board.toggle("cat", &BY_ANN)?;
    board.toggle("cat", &BY_BOB)?;
    let tied = board.page(0, "cat")?;
    assert_eq!(tied.rows, [row(1, "bob", 1.0), row(2, "ann", 1.0)]);

    board.toggle("cat", &ALSO_BY_ANN)?;
    let overtaken = board.page(0, "cat")?;
    assert_eq!(overtaken.rows, [row(1, "ann", 2.0), row(2, "bob", 1.0)]);
    Ok(())
}

fn authors_on_zero_are_left_out(fixture: &Fixture) -> TestResult {
    let mut board = LikeBoard(fixture.connect()?);
    let page = board.page(0, "ann")?;
    assert_eq!((page.rows, page.reader), (vec![], None));

    board.toggle("cat", &BY_ANN)?;
    board.toggle("cat", &BY_BOB)?;
    board.toggle("cat", &BY_ANN)?;
    let page = board.page(0, "ann")?;
    assert_eq!((page.rows, page.reader), (vec![row(1, "bob", 1.0)], None));
    Ok(())
}

fn pages_hold_ten_and_the_readers_own_row(fixture: &Fixture) -> TestResult {
    let mut board = LikeBoard(fixture.connect()?);
    for id in 1..=25 {
        for fan in 0..id {
            board.toggle(&format!("fan{fan}"), &post(id, &format!("author{id}")))?;
        }
    }
    let ranks = |ranks: RangeInclusive<isize>| -> Vec<Row> {
        ranks.map(|rank| row(rank, &format!("author{}", 26 - rank), (26 - rank) as f64)).collect()
    };
    let pages = [ranks(1..=10), ranks(11..=20), ranks(21..=25), vec![]];
    for (number, expected) in (0..).zip(pages) {
        let page = board.page(number, "author7")?;
        assert_eq!(page.rows, expected);
        assert_eq!(page.reader, Some(row(19, "author7", 7.0)));
    }
    Ok(())
}
