//! The jobs of a game with periods: a submission, a screen, and the last 24 hours.

use std::time::SystemTime;

use anyhow::Result;
use fastrand::Rng;
use itertools::{Itertools, izip};

use super::jobs::{Commands, Job, each, player, script, with_places};
use crate::data::{MILLION, Names, groups};
use crate::options::Scale;
use crate::wire::{Batch, Connection, Words, command};

const SUBMIT: Job = Job {
    name: "submission to three boards, with a token",
    data: |_| Box::new([command!("SCRIPT", "LOAD", SUBMIT_SCRIPT)].into_iter()),
    own_data: |scale| {
        let periods = ["EVERY", "DAY", "KEEP", "7", "EVERY", "WEEK", "KEEP", "4"];
        let submit = |(score, name)| command!("ZSUBMIT", "game", name, score);
        let define = command!("ZBOARD", "DEFINE", "game", "HIGH", &periods);
        Box::new([define].into_iter().chain(scores(scale).map(submit)))
    },
    their_data: |scale| {
        let keys = ["script", "pipeline"].into_iter().flat_map(three_keys);
        Box::new(keys.flat_map(move |key| fill(key, scores(scale))))
    },
    users: MILLION,
    calls: 32_000,
    depth: 32,
    ours: |client, users| {
        each(client, users, |&user| {
            command!("ZSUBMIT", "game", player(user), points(user), "ONCE", token(user, users))
        })
    },
    theirs: &[("pipeline", submit_by_pipeline), ("script", submit_by_script)],
};

const SCREEN: Job = Job {
    name: "screen of the top 20 with profiles",
    data: |scale| {
        let profile = |user| {
            let (name, avatar) = (format!("Player {user}"), format!("/a/{user}.png"));
            command!("HSET", profile_key(&player(user)), "name", name, "avatar", avatar, "level", 7)
        };
        let load = [command!("SCRIPT", "LOAD", SCREEN_SCRIPT)];
        let profiles = (0..scale.of(MILLION)).map(profile);
        Box::new(fill("game".into(), scores(scale)).chain(profiles).chain(load))
    },
    own_data: |_| Box::new([command!("ZBOARD", "DEFINE", "game", "HIGH")].into_iter()),
    their_data: Job::NO_DATA,
    calls: 8_000,
    ours: screen::<false>,
    theirs: &[("pipeline", screen_by_pipeline::<false>), ("script", screen_by_script::<false>)],
    ..SUBMIT
};

pub const JOBS: [Job; 6] = [
    SUBMIT,
    Job { name: "submission, unpipelined", calls: 4_000, depth: 1, ..SUBMIT },
    SCREEN,
    Job {
        name: "screen of any 20 with profiles",
        ours: screen::<true>,
        theirs: &[("pipeline", screen_by_pipeline::<true>), ("script", screen_by_script::<true>)],
        ..SCREEN
    },
    Job { name: "screen, unpipelined", calls: 2_000, depth: 1, ..SCREEN },
    Job {
        name: "top ten of the last 24 hours",
        data: Job::NO_DATA,
        own_data: |scale| {
            let define = command!("ZBOARD", "DEFINE", "game", "HIGH", "ROLLING", 86_400, 3_600);
            let now = unix_millis();
            let submit = move |(score, name): (usize, String)| {
                command!(
                    "ZSUBMIT",
                    "game",
                    name,
                    score,
                    "AT",
                    now - (score % 24) as u64 * 3_600_000
                )
            };
            Box::new([define].into_iter().chain(scores(scale).map(submit)))
        },
        their_data: |scale| {
            let of_hour = move |hour| scores(scale).filter(move |(score, _)| score % 24 == hour);
            Box::new((0..24).flat_map(move |hour| fill(format!("hour:{hour}"), of_hour(hour))))
        },
        users: 1,
        calls: 1,
        depth: 1,
        ours: |client, users| {
            each(client, users, |_| command!("ZSTANDINGS", "game", "PERIOD", "ROLLING"))
        },
        theirs: &[("pipeline", last_day_by_union)],
    },
];

pub fn unix_millis() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as u64)
}

/// The last six digits are the player's own, since the servers order ties differently.
fn scores(scale: Scale) -> impl Iterator<Item = (usize, String)> {
    let mut rng = Rng::with_seed(5);
    (0..scale.of(MILLION)).map(move |user| (rng.usize(..1_000) * MILLION + user, player(user)))
}

fn points(user: usize) -> usize {
    (1 + user % 100) * MILLION
}

fn fill(key: String, scores: impl Iterator<Item = (usize, String)> + 'static) -> Commands {
    Box::new(groups(scores, 100).map(move |pairs| command!("ZADD", &key, pairs)))
}

fn token(user: usize, batch: &[usize]) -> String {
    Names::Uuids.of(user ^ batch[0] << 10)
}

/// Each way has boards of its own, so that all give the same answers.
fn three_keys(way: &str) -> [String; 3] {
    ["all", "day", "week"].map(|period| format!("{way}:{period}"))
}

/// A period gets its deadline only when a member is new there, which is seldom.
const SUBMIT_SCRIPT: &str = "
    local score
    if redis.call('SET', KEYS[4], 1, 'NX', 'EX', 86400) then
        score = redis.call('ZINCRBY', KEYS[1], ARGV[2], ARGV[1])
        for at = 2, 3 do
            if redis.call('ZINCRBY', KEYS[at], ARGV[2], ARGV[1]) == ARGV[2] then
                redis.call('EXPIRE', KEYS[at], 3000000, 'NX')
            end
        end
    else
        score = redis.call('ZSCORE', KEYS[1], ARGV[1])
    end
    return {redis.call('ZREVRANK', KEYS[1], ARGV[1]) + 1, ARGV[1], score}";

fn submit_by_script(client: &mut Connection, users: &[usize]) -> Result<Vec<Words>> {
    each(client, users, |&user| {
        let keys =
            [&three_keys("script")[..], &[format!("script:{}", token(user, users))]].concat();
        script(SUBMIT_SCRIPT, keys, vec![player(user), points(user).to_string()])
    })
}

/// It isn't atomic, and sets no deadlines.
fn submit_by_pipeline(client: &mut Connection, users: &[usize]) -> Result<Vec<Words>> {
    let spend = |&user| command!("SET", token(user, users), 1, "NX", "EX", 86_400);
    let are_new = each(client, users, spend)?.into_iter().map(|reply| reply == ["OK"]);
    let keys = three_keys("pipeline");
    let calls = izip!(users, are_new).map(|(&user, is_new)| {
        let writes = keys.iter().filter(|_| is_new);
        let writes = writes.map(|key| command!("ZINCRBY", key, points(user), player(user)));
        writes.chain([command!("ZREVRANK", &keys[0], player(user), "WITHSCORE")]).collect::<Batch>()
    });
    let ranks = client.ask(&calls.collect())?.into_iter().filter(|reply| reply.len() == 2);
    let row = |(&user, rank): (_, Words)| {
        Ok(with_places(rank[0].parse()?, &[player(user), rank[1].clone()]))
    };
    izip!(users, ranks).map(row).collect()
}

fn profile_key(name: &str) -> String {
    format!("user:{name}")
}

/// The first row of a user's screen.
fn offset(is_any: bool, user: usize) -> usize {
    if is_any { user / 2 } else { 0 }
}

/// The rows, the viewer's row and the total, without the map's names and the cursor.
fn screen<const IS_ANY: bool>(client: &mut Connection, users: &[usize]) -> Result<Vec<Words>> {
    let mut screens = each(client, users, |&user| {
        let options = ["COUNT", "20", "PROFILE", "user:*", "2", "name", "avatar"];
        command!(
            "ZSTANDINGS",
            "game",
            "SCREEN",
            player(user),
            "FROM",
            offset(IS_ANY, user),
            &options
        )
    })?;
    for words in &mut screens {
        words.pop();
        words.retain(|word| !["rows", "me", "total", "next"].contains(&&**word));
    }
    Ok(screens)
}

fn screen_by_pipeline<const IS_ANY: bool>(
    client: &mut Connection,
    users: &[usize],
) -> Result<Vec<Words>> {
    let first_trip = users.iter().flat_map(|&user| {
        let rank = command!("ZREVRANK", "game", player(user), "WITHSCORE");
        let first = offset(IS_ANY, user);
        [
            command!("ZREVRANGE", "game", first, first + 19, "WITHSCORES"),
            rank,
            command!("ZCARD", "game"),
        ]
    });
    let replies = client.ask(&first_trip.collect())?;
    let rows_of = |(&user, replies): (_, &[Words])| -> Result<Words> {
        let own = with_places(replies[1][0].parse()?, &[player(user), replies[1][1].clone()]);
        Ok([with_places(offset(IS_ANY, user), &replies[0]), own].concat())
    };
    let screens: Vec<Words> = izip!(users, replies.chunks(3)).map(rows_of).try_collect()?;
    let read = |row: &[String]| command!("HMGET", profile_key(&row[1]), "name", "avatar");
    let mut profiles = each(client, screens.iter().flat_map(|it| it.chunks(3)), read)?.into_iter();
    let join = |(rows, replies): (&Words, &[Words])| {
        let rows =
            rows.chunks(3).zip(&mut profiles).flat_map(|(row, fields)| [row, &fields].concat());
        rows.chain(replies[2].clone()).collect()
    };
    Ok(izip!(&screens, replies.chunks(3)).map(join).collect())
}

const SCREEN_SCRIPT: &str = "
    local function row(place, name, score)
        return {place, name, score, redis.call('HMGET', 'user:' .. name, 'name', 'avatar')}
    end
    local first, rows = tonumber(ARGV[2]), {}
    local page = redis.call('ZREVRANGE', KEYS[1], first, first + 19, 'WITHSCORES')
    for at = 1, #page / 2 do rows[at] = row(first + at, page[2 * at - 1], page[2 * at]) end
    local own = redis.call('ZREVRANK', KEYS[1], ARGV[1], 'WITHSCORE')
    return {rows, row(own[1] + 1, ARGV[1], own[2]), redis.call('ZCARD', KEYS[1])}";

fn screen_by_script<const IS_ANY: bool>(
    client: &mut Connection,
    users: &[usize],
) -> Result<Vec<Words>> {
    each(client, users, |&user| {
        script(
            SCREEN_SCRIPT,
            vec!["game".into()],
            vec![player(user), offset(IS_ANY, user).to_string()],
        )
    })
}

fn last_day_by_union(client: &mut Connection, _: &[usize]) -> Result<Vec<Words>> {
    let hours = (0..24).map(|hour| format!("hour:{hour}")).collect_vec();
    let union = command!("ZUNIONSTORE", "scratch", hours.len(), hours);
    let top = command!("ZREVRANGE", "scratch", 0, 9, "WITHSCORES");
    let replies = client.ask(&[union, top, command!("DEL", "scratch")].into_iter().collect())?;
    Ok(vec![with_places(0, &replies[1])])
}
