//! ZSUGGEST on seeded follow graphs, against a plain count.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use fastrand::Rng;

use crate::simulation::Simulation;

/// Whom each user follows, newest first.
type Graph = BTreeMap<String, Vec<String>>;

fn name(user: usize) -> String {
    if user.is_multiple_of(2) { user.to_string() } else { format!("u{user}") }
}

/// Stores each user's followings as a set or as a sorted set. Some follow themselves, or nobody.
fn graph(server: &mut Simulation, rng: &mut Rng, users: usize, usual: usize) -> Graph {
    let mut graph = Graph::new();
    for user in 0..users {
        let amount = if user % 500 == 0 { users * 2 / 3 } else { rng.usize(..=usual) };
        let mut oldest_first: Vec<_> = (0..amount).map(|_| rng.usize(..users)).collect();
        let mut seen = vec![false; users];
        oldest_first.retain(|&other| !std::mem::replace(&mut seen[other], true));
        let names: Vec<_> = oldest_first.into_iter().map(name).collect();
        let mut pairs: Vec<_> =
            names.iter().zip(0..).map(|(it, at)| format!("{at} {it}")).collect();
        rng.shuffle(&mut pairs);
        let command = match rng.bool() {
            true => format!("SADD f:{} {}", name(user), names.join(" ")),
            false => format!("ZADD f:{} {}", name(user), pairs.join(" ")),
        };
        if !names.is_empty() {
            assert_eq!(server.ask(&command), format!(":{}", names.len()));
        }
        graph.insert(name(user), names.into_iter().rev().collect());
    }
    graph
}

fn suggestions(graph: &Graph, user: &String, count: usize, fanout: usize) -> String {
    let mut votes: BTreeMap<&String, usize> = BTreeMap::new();
    for followed in graph[user].iter().take(fanout) {
        graph[followed].iter().take(fanout).for_each(|it| *votes.entry(it).or_default() += 1);
    }
    graph[user].iter().chain([user]).for_each(|known| _ = votes.remove(known));
    let mut rows = Vec::from_iter(votes);
    rows.sort_by_key(|&(name, votes)| (Reverse(votes), name));
    let rows = rows.iter().take(count).map(|(name, votes)| format!("[\"{name}\" :{votes}]"));
    format!("[{}]", Vec::from_iter(rows).join(" "))
}

#[test]
fn suggestions_are_the_most_followed_by_the_newest_followings() {
    for (seed, users, usual) in [(0, 6, 4), (1, 15, 8), (2, 200, 150), (3, 3000, 20)] {
        let (server, rng) = (&mut Simulation::new(), &mut Rng::with_seed(seed));
        let graph = graph(server, rng, users, usual);
        for round in 0..120 {
            let user = name(if round % 6 == 0 { 0 } else { rng.usize(..users) });
            let count = rng.choice([None, Some(0), Some(3), Some(5000)]).unwrap();
            let fanout = rng.choice([None, None, Some(1), Some(5), Some(5000)]).unwrap();
            let mut command = format!("ZSUGGEST f: {user}");
            command.extend(count.map(|count| format!(" COUNT {count}")));
            command.extend(fanout.map(|fanout| format!(" FANOUT {fanout}")));
            let wanted = suggestions(&graph, &user, count.unwrap_or(10), fanout.unwrap_or(500));
            assert_eq!(server.ask(&command), wanted, "seed {seed}: {command}");
        }
    }
}
