//! Jobs that zsetd does in one command, and the ways to do each on a peer.

use anyhow::Result;
use fastrand::Rng;
use itertools::{Itertools, izip};

use crate::data::{BOARD, Data, Names, sample};
use crate::options::Scale;
use crate::wire::{Batch, Connection, Words, command};

/// Answers the job for each of those users, who share every round trip.
pub type Way = fn(&mut Connection, &[usize]) -> Result<Vec<Words>>;

pub type Commands = Box<dyn Iterator<Item = Batch>>;

#[derive(Clone, Copy)]
pub struct Job {
    pub name: &'static str,
    /// For every server, and then for zsetd alone and for the peers alone.
    pub data: fn(Scale) -> Commands,
    pub own_data: fn(Scale) -> Commands,
    pub their_data: fn(Scale) -> Commands,
    /// How many users there are to ask about.
    pub users: usize,
    /// In each round.
    pub calls: usize,
    /// The calls that are sent at once.
    pub depth: usize,
    pub ours: Way,
    pub theirs: &'static [(&'static str, Way)],
}

impl Job {
    pub const NO_DATA: fn(Scale) -> Commands = |_| Box::new(std::iter::empty());
}

const AROUND: Job = Job {
    name: "standings around a player",
    data: |scale| Data::Board(BOARD).scaled(scale).commands(),
    own_data: Job::NO_DATA,
    their_data: Job::NO_DATA,
    users: BOARD.size,
    calls: 8_000,
    depth: 32,
    ours: |client, users| {
        each(client, users, |&user| command!("ZSTANDINGS", "board", "AROUND", player(user)))
    },
    theirs: &[("pipeline", around_by_pipeline), ("script", around_by_script)],
};

pub const JOBS: [Job; 6] = [
    AROUND,
    Job { name: "standings around a player, unpipelined", calls: 2_000, depth: 1, ..AROUND },
    Job {
        name: "standings among 200 friends",
        data: board_and_friends,
        users: USERS,
        calls: 640,
        depth: 8,
        ours: |client, users| {
            each(client, users, |user| command!("ZSTANDINGS", "board", "AMONG", friends(user)))
        },
        theirs: &[
            ("pipeline, ranked by the server", among_by_intersection),
            ("pipeline, ranked by the client", among_by_scores),
            ("script", among_by_script),
        ],
        ..AROUND
    },
    Job {
        name: "top ten of seven daily boards",
        data: |scale| Data::Days { days: 7, size: 50_000 }.scaled(scale).commands(),
        users: 1,
        calls: 1,
        depth: 1,
        ours: |client, users| {
            let top = |_: &_| command!("ZUNION", 7, week(), "REV", "LIMIT", 0, 10, "WITHSCORES");
            each(client, users, top)
        },
        theirs: &[("pipeline", week_by_pipeline), ("script", week_by_script)],
        ..AROUND
    },
    Job {
        name: "friend suggestions from 100 x 100",
        data: follow_graph,
        users: USERS,
        calls: 48,
        depth: 4,
        ours: |client, users| each(client, users, |user| command!("ZSUGGEST", "friends:", user)),
        theirs: &[
            ("pipeline, counted by the server", suggest_by_union),
            ("pipeline, counted by the client", suggest_by_reading),
            ("script", suggest_by_script),
        ],
        ..AROUND
    },
    Job {
        name: "sum of 1M scores",
        calls: 1,
        depth: 1,
        ours: |client, users| each(client, users, |_| command!("ZSUM", "board", 0, -1)),
        theirs: &[("script", |client, users| {
            each(client, users, |_| command!("EVAL", SUM, 1, "board"))
        })],
        ..AROUND
    },
];

/// Pages keep Lua's tables small, which is quicker than one range.
const SUM: &str = "local sum = 0
    for first = 0, redis.call('ZCARD', KEYS[1]) - 1, 1000 do
        local rows = redis.call('ZRANGE', KEYS[1], first, first + 999, 'WITHSCORES')
        for at = 2, #rows, 2 do sum = sum + rows[at] end
    end
    return string.format('%.0f', sum)";

const USERS: usize = 5_000;

pub fn player(user: usize) -> String {
    Names::Players.of(user)
}

fn friends(user: impl std::fmt::Display) -> String {
    format!("friends:{user}")
}

fn week() -> Vec<String> {
    (0..7).map(|day| format!("day:{day}")).collect()
}

fn board_and_friends(scale: Scale) -> Commands {
    let (mut rng, players) = (Rng::with_seed(2), scale.of(BOARD.size));
    let sets = (0..scale.of(USERS)).map(move |user| {
        let names = sample(&mut rng, 0..players, 200).into_iter().map(player).collect_vec();
        command!("SADD", friends(user), names)
    });
    Box::new(Data::Board(BOARD).scaled(scale).commands().chain(sets))
}

/// Plain sets, whose union counts on every peer. A small scale still leaves strangers to suggest.
fn follow_graph(scale: Scale) -> Commands {
    let (mut rng, users) = (Rng::with_seed(3), scale.of(USERS).max(500));
    let follow = move |user| command!("SADD", friends(user), sample(&mut rng, 0..users, 100));
    Box::new((0..users).map(follow))
}

/// One round trip, with one command for each item.
pub fn each<T>(
    client: &mut Connection,
    items: impl IntoIterator<Item = T>,
    command: impl FnMut(T) -> Batch,
) -> Result<Vec<Words>> {
    client.ask(&items.into_iter().map(command).collect())
}

/// One round trip. Each call fills the key `scratch`, reads it, and deletes it.
fn through_scratch<T>(
    client: &mut Connection,
    items: impl IntoIterator<Item = T>,
    mut fill_and_read: impl FnMut(T) -> Vec<Batch>,
) -> Result<Vec<Words>> {
    let call = |item| fill_and_read(item).into_iter().chain([command!("DEL", "scratch")]).collect();
    let calls: Vec<Batch> = items.into_iter().map(call).collect();
    let length = calls[0].commands;
    let replies = client.ask(&calls.into_iter().collect())?;
    Ok(replies.into_iter().skip(length - 2).step_by(length).collect())
}

/// Calls a script by its digest. `load_scripts` has loaded it.
pub fn script(source: &str, keys: Vec<String>, arguments: Vec<String>) -> Batch {
    command!("EVALSHA", redis::Script::new(source).get_hash(), keys.len(), keys, arguments)
}

pub fn load_scripts() -> impl Iterator<Item = Batch> {
    let sources = [AROUND_SCRIPT, AMONG_SCRIPT, WEEK_SCRIPT, SUGGEST_SCRIPT];
    sources.into_iter().map(|source| command!("SCRIPT", "LOAD", source))
}

/// Puts a place before each member and its score, as ZSTANDINGS does.
pub fn with_places(skipped: usize, pairs: &[String]) -> Words {
    let row = |(place, pair): (usize, &[String])| [&[place.to_string()], pair].concat();
    (skipped + 1..).zip(pairs.chunks(2)).flat_map(row).collect()
}

fn from_first_place(answers: Vec<Words>) -> Vec<Words> {
    answers.iter().map(|pairs| with_places(0, pairs)).collect()
}

fn around_by_pipeline(client: &mut Connection, users: &[usize]) -> Result<Vec<Words>> {
    let ranks = users.iter().map(|&user| command!("ZREVRANK", "board", player(user)));
    let replies = client.ask(&ranks.chain([command!("ZCARD", "board")]).collect())?;
    let mut ranks: Vec<usize> = replies.iter().map(|words| words[0].parse()).try_collect()?;
    let size = ranks.pop().expect("ZCARD was asked");
    let firsts = ranks.iter().map(|rank| rank.saturating_sub(5).min(size - 10)).collect_vec();
    let page = |first| command!("ZREVRANGE", "board", first, first + 9, "WITHSCORES");
    let pages = each(client, &firsts, page)?;
    Ok(izip!(firsts, pages).map(|(first, pairs)| with_places(first, &pairs)).collect())
}

const AROUND_SCRIPT: &str = "
    local rank, size = redis.call('ZREVRANK', KEYS[1], ARGV[1]), redis.call('ZCARD', KEYS[1])
    local first = math.max(0, math.min(rank - 5, size - 10))
    return {first, redis.call('ZREVRANGE', KEYS[1], first, first + 9, 'WITHSCORES')}";

fn around_by_script(client: &mut Connection, users: &[usize]) -> Result<Vec<Words>> {
    let call = |&user| script(AROUND_SCRIPT, vec!["board".into()], vec![player(user)]);
    let replies = each(client, users, call)?;
    replies.iter().map(|words| Ok(with_places(words[0].parse()?, &words[1..]))).collect()
}

fn among_by_intersection(client: &mut Connection, users: &[usize]) -> Result<Vec<Words>> {
    let call = |user| {
        vec![
            command!("ZINTERSTORE", "scratch", 2, "board", friends(user), "WEIGHTS", 1, 0),
            command!("ZREVRANGE", "scratch", 0, 9, "WITHSCORES"),
        ]
    };
    through_scratch(client, users, call).map(from_first_place)
}

fn among_by_scores(client: &mut Connection, users: &[usize]) -> Result<Vec<Words>> {
    let groups = each(client, users, |user| command!("SMEMBERS", friends(user)))?;
    let scores = each(client, &groups, |names| command!("ZMSCORE", "board", names))?;
    let rank = |(names, scores): (Words, Words)| {
        let scores: Vec<u64> = scores.iter().map(|score| score.parse()).try_collect()?;
        let best = izip!(scores, names).k_largest(10);
        Ok(with_places(0, &best.flat_map(|(score, name)| [name, score.to_string()]).collect_vec()))
    };
    izip!(groups, scores).map(rank).collect()
}

const AMONG_SCRIPT: &str = "
    redis.call('ZINTERSTORE', KEYS[1], 2, KEYS[2], KEYS[3], 'WEIGHTS', 1, 0)
    local best = redis.call('ZREVRANGE', KEYS[1], 0, 9, 'WITHSCORES')
    redis.call('DEL', KEYS[1])
    return best";

fn among_by_script(client: &mut Connection, users: &[usize]) -> Result<Vec<Words>> {
    let keys = |user| vec!["scratch".into(), "board".into(), friends(user)];
    each(client, users, |user| script(AMONG_SCRIPT, keys(user), vec![])).map(from_first_place)
}

fn week_by_pipeline(client: &mut Connection, users: &[usize]) -> Result<Vec<Words>> {
    through_scratch(client, users, |_| {
        vec![
            command!("ZUNIONSTORE", "scratch", 7, week()),
            command!("ZREVRANGE", "scratch", 0, 9, "WITHSCORES"),
        ]
    })
}

const WEEK_SCRIPT: &str = "
    redis.call('ZUNIONSTORE', KEYS[1], #KEYS - 1, unpack(KEYS, 2))
    local best = redis.call('ZREVRANGE', KEYS[1], 0, 9, 'WITHSCORES')
    redis.call('DEL', KEYS[1])
    return best";

fn week_by_script(client: &mut Connection, users: &[usize]) -> Result<Vec<Words>> {
    each(client, users, |_| script(WEEK_SCRIPT, [vec!["scratch".into()], week()].concat(), vec![]))
}

/// Counts are made negative, so that ZRANGE gives the highest first and ties in byte order.
fn suggest_by_union(client: &mut Connection, users: &[usize]) -> Result<Vec<Words>> {
    let followed = each(client, users, |user| command!("SMEMBERS", friends(user)))?;
    let call = |(user, names): (&usize, Words)| {
        let (keys, weights) = (names.iter().map(friends).collect_vec(), vec![-1; names.len()]);
        vec![
            command!("ZUNIONSTORE", "scratch", keys.len(), keys, "WEIGHTS", weights),
            command!("ZREM", "scratch", user, names),
            command!("ZRANGE", "scratch", 0, 9, "WITHSCORES"),
        ]
    };
    let unsigned = |words: Words| words.iter().map(|word| word.replace('-', "")).collect();
    Ok(through_scratch(client, izip!(users, followed), call)?.into_iter().map(unsigned).collect())
}

fn suggest_by_reading(client: &mut Connection, users: &[usize]) -> Result<Vec<Words>> {
    let followed = each(client, users, |user| command!("SMEMBERS", friends(user)))?;
    let read = |name| command!("SMEMBERS", friends(name));
    let mut sets = each(client, followed.iter().flatten(), read)?.into_iter();
    let suggest = |(user, names): (&usize, &Words)| {
        let mut votes = sets.by_ref().take(names.len()).flatten().counts();
        for known in names.iter().chain([&user.to_string()]) {
            votes.remove(known);
        }
        let best = votes.into_iter().k_smallest_by(10, |a, b| (b.1, &a.0).cmp(&(a.1, &b.0)));
        best.flat_map(|(name, count)| [name, count.to_string()]).collect()
    };
    Ok(izip!(users, &followed).map(suggest).collect())
}

const SUGGEST_SCRIPT: &str = "
    local followed, arguments = redis.call('SMEMBERS', KEYS[2]), {}
    for i, name in ipairs(followed) do arguments[i] = 'friends:' .. name end
    arguments[#followed + 1] = 'WEIGHTS'
    for i = 1, #followed do arguments[#followed + 1 + i] = '-1' end
    redis.call('ZUNIONSTORE', KEYS[1], #followed, unpack(arguments))
    redis.call('ZREM', KEYS[1], ARGV[1], unpack(followed))
    local best = redis.call('ZRANGE', KEYS[1], 0, 9, 'WITHSCORES')
    redis.call('DEL', KEYS[1])
    for i = 2, #best, 2 do best[i] = -best[i] end
    return best";

fn suggest_by_script(client: &mut Connection, users: &[usize]) -> Result<Vec<Words>> {
    each(client, users, |user| {
        script(SUGGEST_SCRIPT, vec!["scratch".into(), friends(user)], vec![user.to_string()])
    })
}
