//! redis-rs with its default settings, sync and async, without and with a password.

use std::collections::HashMap;
use std::error::Error;
use std::thread;

use redis::{Client, InfoDict, Pipeline, RedisResult, Script};
use zsetd::{Config, Server};

type TestResult = Result<(), Box<dyn Error>>;
type Rows = Vec<(String, f64)>;
type Profile = HashMap<String, String>;

const SCORE_AND_RANK: &str = "
    redis.call('ZINCRBY', KEYS[1], ARGV[1], ARGV[2])
    return redis.call('ZREVRANK', KEYS[1], ARGV[2]) + 1";

/// Runs `test` on an empty server that has no password, and then on one that has.
fn on_both_servers(test: impl Fn(&Client) -> TestResult) -> TestResult {
    let open = Server::start(Config::ephemeral())?;
    test(&Client::open(format!("redis://{}", open.address()))?)?;
    let guarded = Server::start(Config::ephemeral().with("requirepass", "secret")?)?;
    test(&Client::open(format!("redis://:secret@{}", guarded.address()))?)
}

/// Loads a board and its profiles, and reads some of both.
fn season() -> Pipeline {
    let mut pipeline = redis::pipe();
    for i in 0..200 {
        pipeline.zadd("board", format!("p{i}"), f64::from(i) / 2.0).ignore();
        pipeline.hset(format!("player:p{i}"), "nickname", format!("Zoë {i}")).ignore();
    }
    pipeline.zrevrange_withscores("board", 0, 1).hgetall("player:p7");
    pipeline
}

fn check_season((top, profile): (Rows, Profile)) {
    assert_eq!(top, [("p199".to_owned(), 99.5), ("p198".to_owned(), 99.0)]);
    assert_eq!(profile, Profile::from([("nickname".to_owned(), "Zoë 7".to_owned())]));
}

mod blocking {
    use std::time::Duration;

    use redis::{Commands, Connection};

    use super::*;

    /// A lost reply should fail the test, not hang it.
    const PATIENCE: Option<Duration> = Some(Duration::from_secs(20));

    fn connect(client: &Client) -> RedisResult<Connection> {
        let connection = client.get_connection()?;
        connection.set_read_timeout(PATIENCE)?;
        Ok(connection)
    }

    fn blocked_clients(redis: &mut Connection) -> RedisResult<Option<u32>> {
        let info: InfoDict = redis::cmd("INFO").arg("clients").query(redis)?;
        Ok(info.get("blocked_clients"))
    }

    #[test]
    fn a_pipeline_loads_a_board_and_its_profiles() -> TestResult {
        on_both_servers(|client| {
            check_season(season().query(&mut connect(client)?)?);
            Ok(())
        })
    }

    #[test]
    fn a_transaction_runs_again_after_a_rivals_write() -> TestResult {
        on_both_servers(|client| {
            let (mut redis, mut rival) = (connect(client)?, connect(client)?);
            let () = redis.zadd("board", "ann", 100)?;
            let mut seen = Vec::new();
            let scores: (f64, f64) = redis::transaction(&mut redis, &["board"], |redis, gift| {
                let points: f64 = redis.zscore("board", "ann")?;
                if seen.is_empty() {
                    let () = rival.zincr("board", "ann", 20)?;
                }
                seen.push(points);
                let half = points / 2.0;
                gift.zincr("board", "ann", -half).zincr("board", "bob", half).query(redis)
            })?;
            assert_eq!(seen, [100.0, 120.0]);
            assert_eq!(scores, (60.0, 60.0));
            Ok(())
        })
    }

    #[test]
    fn a_script_scores_and_ranks_at_once() -> TestResult {
        on_both_servers(|client| {
            let (mut redis, script) = (connect(client)?, Script::new(SCORE_AND_RANK));
            assert_eq!(script.key("board").arg(9).arg("ann").invoke::<u32>(&mut redis)?, 1);
            assert_eq!(script.key("board").arg(5).arg("bob").invoke::<u32>(&mut redis)?, 2);
            Ok(())
        })
    }

    #[test]
    fn a_waiting_worker_gets_the_earliest_job() -> TestResult {
        on_both_servers(|client| {
            let (mut redis, mut worker) = (connect(client)?, connect(client)?);
            let waiting = thread::spawn(move || worker.bzpopmin("jobs", 0.0));
            while !waiting.is_finished() && blocked_clients(&mut redis)? != Some(1) {}
            let () = redis.zadd_multiple("jobs", &[(2000, "report"), (1000, "mail")])?;
            let job: (String, String, f64) = waiting.join().expect("the worker ends")?;
            assert_eq!(job, ("jobs".to_owned(), "mail".to_owned(), 1000.0));
            Ok(())
        })
    }

    #[test]
    fn a_subscriber_hears_of_a_new_leader() -> TestResult {
        on_both_servers(|client| {
            let (mut redis, mut subscriber) = (connect(client)?, connect(client)?);
            let mut news = subscriber.as_pubsub();
            news.subscribe("leader")?;
            let listeners: u32 = redis.publish("leader", "ann")?;
            assert_eq!(listeners, 1);
            assert_eq!(news.get_message()?.get_payload::<String>()?, "ann");
            Ok(())
        })
    }
}

mod multiplexed {
    use redis::AsyncCommands;
    use redis::aio::MultiplexedConnection;
    use tokio::runtime;
    use tokio::task::JoinSet;

    use super::*;

    fn on_both_connections(test: impl AsyncFn(MultiplexedConnection) -> TestResult) -> TestResult {
        let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
        on_both_servers(|client| {
            runtime.block_on(async { test(client.get_multiplexed_async_connection().await?).await })
        })
    }

    #[test]
    fn a_transaction_loads_a_board_and_its_profiles() -> TestResult {
        on_both_connections(async |mut redis| {
            check_season(season().atomic().query_async(&mut redis).await?);
            Ok(())
        })
    }

    #[test]
    fn tasks_that_share_a_connection_get_their_own_replies() -> TestResult {
        on_both_connections(async |redis| {
            let mut tasks = JoinSet::new();
            for points in 0..100_u32 {
                let mut redis = redis.clone();
                tasks.spawn(async move {
                    let score: RedisResult<u32> = redis.zincr("board", points, points).await;
                    (points, score)
                });
            }
            for (points, score) in tasks.join_all().await {
                assert_eq!(score?, points);
            }
            Ok(())
        })
    }

    #[test]
    fn a_script_scores_and_ranks_at_once() -> TestResult {
        on_both_connections(async |mut redis| {
            let script = Script::new(SCORE_AND_RANK);
            let ann: u32 = script.key("board").arg(9).arg("ann").invoke_async(&mut redis).await?;
            let bob: u32 = script.key("board").arg(5).arg("bob").invoke_async(&mut redis).await?;
            assert_eq!((ann, bob), (1, 2));
            Ok(())
        })
    }
}

#[test]
#[ignore = "needs twemproxy: tests/clients/run twemproxy"]
fn works_through_twemproxy() -> TestResult {
    use redis::{Commands, IntoConnectionInfo, RedisConnectionInfo};

    let proxy = format!("redis://127.0.0.1:{}", std::env::var("BASE_PORT")?);
    let settings = RedisConnectionInfo::default().set_skip_set_lib_name();
    let client = Client::open(proxy.into_connection_info()?.set_redis_settings(settings))?;
    let mut connection = client.get_connection()?;
    let () = connection.zadd("weekly:redis-rs", "ann", 5)?;
    let mut eval = redis::cmd("EVAL");
    eval.arg(SCORE_AND_RANK).arg(1).arg("weekly:redis-rs").arg(5).arg("bob");
    assert_eq!(eval.query::<i64>(&mut connection)?, 2);
    Ok(())
}
