//! A follow graph on redis-rs: two sorted sets per user, scored by epoch milliseconds.

mod common;

use std::collections::BTreeMap;
use std::thread;

use common::{Fixture, TestResult, on_both_protocols};
use redis::{Connection, ConnectionLike, RedisResult, TypedCommands};

#[derive(Debug, PartialEq)]
enum Relation {
    None,
    Follows,
    Fan,
    Mutual,
}

/// Holds a pool of one connection, which is tested on each borrow.
struct FollowGraph<'a> {
    fixture: &'a Fixture,
    idle: Connection,
}

impl<'a> FollowGraph<'a> {
    fn new(fixture: &'a Fixture) -> RedisResult<Self> {
        let idle = fixture.connect()?;
        Ok(Self { fixture, idle })
    }

    fn connection(&mut self) -> RedisResult<&mut Connection> {
        if !self.idle.check_connection() {
            self.idle = self.fixture.connect()?;
        }
        Ok(&mut self.idle)
    }

    /// Follows `other`, or unfollows if already following. Returns the new state.
    fn toggle(&mut self, user: &str, other: &str, epoch_millis: u64) -> RedisResult<bool> {
        let redis = self.connection()?;
        let follow = redis.zrank(following_key(user), other)?.is_none();
        if follow {
            redis.zadd(following_key(user), other, epoch_millis)?;
            redis.zadd(fans_key(other), user, epoch_millis)?;
        } else {
            redis.zrem(following_key(user), other)?;
            redis.zrem(fans_key(other), user)?;
        }
        Ok(follow)
    }

    /// `Fan` means that `other` is a fan of `user`.
    fn relation(&mut self, user: &str, other: &str) -> RedisResult<Relation> {
        let redis = self.connection()?;
        let follows = redis.zrank(following_key(user), other)?;
        let fan = redis.zrank(fans_key(user), other)?;
        Ok(match (follows, fan) {
            (None, None) => Relation::None,
            (Some(_), None) => Relation::Follows,
            (None, Some(_)) => Relation::Fan,
            (Some(_), Some(_)) => Relation::Mutual,
        })
    }

    fn following(&mut self, user: &str) -> RedisResult<Vec<String>> {
        self.connection()?.zrevrange(following_key(user), 0, -1)
    }

    fn fans(&mut self, user: &str) -> RedisResult<Vec<String>> {
        self.connection()?.zrevrange(fans_key(user), 0, -1)
    }

    /// Those whom both follow, ordered by the sum of the two follow times.
    fn common_following(&mut self, user: &str, other: &str) -> RedisResult<Vec<String>> {
        let redis = self.connection()?;
        let scratch = format!("COMMON_{user}_{other}");
        redis.zinterstore(&scratch, &[following_key(user), following_key(other)])?;
        let common = redis.zrange(&scratch, 0, -1)?;
        redis.del(&scratch)?;
        Ok(common)
    }
}

fn following_key(user: &str) -> String {
    format!("FOLLOWING_{user}")
}

fn fans_key(user: &str) -> String {
    format!("FANS_{user}")
}

const TIME_SPAN: u64 = 10_000_000_000;

/// Six digits of points and ten of time in one score, so that the earlier of two equals wins.
fn pack_as_integer(points: u64, epoch_seconds: u64) -> f64 {
    (points * TIME_SPAN + (TIME_SPAN - 1 - epoch_seconds)) as f64
}

fn pack_as_fraction(points: u64, epoch_seconds: u64) -> f64 {
    pack_as_integer(points, epoch_seconds) / TIME_SPAN as f64
}

const NOW: u64 = 1_760_000_000_123;
const NOW_SECONDS: u64 = NOW / 1000;
const NOBODY: [&str; 0] = [];

on_both_protocols!(
    relation_tracks_each_follow_and_unfollow,
    lists_are_newest_first,
    common_following_leaves_no_key_behind,
    many_fans_come_and_go_over_several_connections,
    borrowing_replaces_only_a_closed_connection,
    a_wrong_password_is_refused,
    the_earlier_of_two_equals_wins,
    every_packed_score_comes_back_as_the_same_double,
);

fn keys(fixture: &Fixture) -> RedisResult<Vec<String>> {
    let mut keys = fixture.connect()?.keys("*")?;
    keys.sort();
    Ok(keys)
}

fn relation_tracks_each_follow_and_unfollow(fixture: &Fixture) -> TestResult {
    let mut graph = FollowGraph::new(fixture)?;
    assert_eq!(graph.relation("ann", "bob")?, Relation::None);

    assert!(graph.toggle("ann", "bob", NOW)?);
    assert_eq!(graph.relation("ann", "bob")?, Relation::Follows);
    assert_eq!(graph.relation("bob", "ann")?, Relation::Fan);

    assert!(graph.toggle("bob", "ann", NOW + 1)?);
    assert_eq!(graph.relation("ann", "bob")?, Relation::Mutual);

    assert!(!graph.toggle("ann", "bob", NOW + 2)?);
    assert_eq!(graph.relation("ann", "bob")?, Relation::Fan);
    assert_eq!(keys(fixture)?, ["FANS_ann", "FOLLOWING_bob"]);
    Ok(())
}

fn lists_are_newest_first(fixture: &Fixture) -> TestResult {
    let mut graph = FollowGraph::new(fixture)?;
    graph.toggle("ann", "cat", NOW)?;
    graph.toggle("ann", "bob", NOW + 1)?;
    graph.toggle("ann", "zoë", NOW + 2)?;
    graph.toggle("zoë", "bob", NOW)?;
    assert_eq!(graph.following("ann")?, ["zoë", "bob", "cat"]);
    assert_eq!(graph.fans("bob")?, ["ann", "zoë"]);
    assert_eq!(graph.fans("ann")?, NOBODY);

    graph.toggle("ann", "cat", NOW + 3)?;
    graph.toggle("ann", "cat", NOW + 4)?;
    assert_eq!(graph.following("ann")?, ["cat", "zoë", "bob"]);
    let since = graph.connection()?.zscore("FANS_cat", "ann")?;
    assert_eq!(since, Some(1_760_000_000_127.0));
    Ok(())
}

fn common_following_leaves_no_key_behind(fixture: &Fixture) -> TestResult {
    let mut graph = FollowGraph::new(fixture)?;
    graph.toggle("ann", "cat", NOW + 1)?;
    graph.toggle("ann", "dan", NOW + 2)?;
    graph.toggle("ann", "eve", NOW + 3)?;
    graph.toggle("bob", "dan", NOW + 4)?;
    graph.toggle("bob", "cat", NOW + 9)?;
    let before = keys(fixture)?;

    assert_eq!(graph.common_following("ann", "bob")?, ["dan", "cat"]);
    assert_eq!(graph.common_following("ann", "nobody")?, NOBODY);
    assert_eq!(keys(fixture)?, before);
    Ok(())
}

fn many_fans_come_and_go_over_several_connections(fixture: &Fixture) -> TestResult {
    const FANS: u64 = 2000;
    const THREADS: usize = 4;
    thread::scope(|scope| {
        for first in 0..THREADS as u64 {
            scope.spawn(move || {
                let mut graph = FollowGraph::new(fixture).unwrap();
                let fans = (first..FANS).step_by(THREADS);
                for i in fans.clone().chain(fans.filter(|i| i % 3 == 0)) {
                    graph.toggle(&format!("fan{i}"), "star", NOW + i).unwrap();
                }
            });
        }
    });
    let stayed = (0..FANS).rev().filter(|i| i % 3 != 0);
    let expected: Vec<_> = stayed.map(|i| format!("fan{i}")).collect();
    assert_eq!(FollowGraph::new(fixture)?.fans("star")?, expected);
    Ok(())
}

fn borrowing_replaces_only_a_closed_connection(fixture: &Fixture) -> TestResult {
    let client_id = |graph: &mut FollowGraph| -> RedisResult<u64> {
        redis::cmd("CLIENT").arg("ID").query(graph.connection()?)
    };
    let mut graph = FollowGraph::new(fixture)?;
    let first = client_id(&mut graph)?;
    assert_eq!(client_id(&mut graph)?, first);

    redis::cmd("QUIT").exec(graph.connection()?)?;
    assert_ne!(client_id(&mut graph)?, first);
    Ok(())
}

fn a_wrong_password_is_refused(fixture: &Fixture) -> TestResult {
    let error = fixture.connect_with("wrong").err().ok_or("let in")?;
    // redis-rs passes on HELLO's error, but puts one of its own in place of AUTH's.
    assert!(
        error.code() == Some("WRONGPASS") || error.kind() == redis::ErrorKind::AuthenticationFailed,
        "{error}"
    );
    Ok(())
}

fn the_earlier_of_two_equals_wins(fixture: &Fixture) -> TestResult {
    let mut redis = fixture.connect()?;
    for (key, pack) in
        [("integers", pack_as_integer as fn(u64, u64) -> f64), ("fractions", pack_as_fraction)]
    {
        redis.zadd(key, "early", pack(179_821, NOW_SECONDS))?;
        redis.zadd(key, "late", pack(179_821, NOW_SECONDS + 1))?;
        redis.zadd(key, "best", pack(179_822, NOW_SECONDS + 2))?;
        assert_eq!(redis.zrevrange(key, 0, -1)?, ["best", "early", "late"]);
    }
    assert_eq!(redis.zscore("integers", "early")?, Some(1_798_218_239_999_999.0));
    assert_eq!(redis.zscore("fractions", "early")?, Some(179_821.823_999_999_9));
    Ok(())
}

fn every_packed_score_comes_back_as_the_same_double(fixture: &Fixture) -> TestResult {
    let mut random = fastrand::Rng::with_seed(1);
    let mut sent = BTreeMap::new();
    for i in 0..1000 {
        // Shifted so that short scores are as common as those of 16 digits.
        let points = random.u64(..900_000) >> random.u32(..20);
        let time = NOW_SECONDS + random.u64(..100_000_000);
        sent.insert(format!("integer{i}"), pack_as_integer(points, time));
        sent.insert(format!("fraction{i}"), pack_as_fraction(points, time));
    }
    let mut redis = fixture.connect()?;
    for (member, &score) in &sent {
        redis.zadd("board", member, score)?;
        assert_eq!(redis.zscore("board", member)?, Some(score), "{member}");
    }
    let received = redis.zrange_withscores("board", 0, -1)?;
    assert_eq!(BTreeMap::from_iter(received), sent);
    Ok(())
}
