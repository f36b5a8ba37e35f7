//! redis-rs's Sentinel client across a failover, which tests/clients/sentinel brings about.

use std::collections::HashSet;
use std::error::Error;
use std::thread::sleep;
use std::time::{Duration, Instant};

use redis::sentinel::{SentinelClient, SentinelServerType};
use redis::{Commands, Connection, InfoDict, RedisResult};

const BOARD: &str = "weekly:redis-rs";
const WRITES_AFTER_FAILOVER: usize = 100;

/// Gives the id of the server that took the write, if a replica has it too.
fn add_and_wait(connection: &mut Connection, member: &str) -> RedisResult<Option<String>> {
    let mut pipeline = redis::pipe();
    pipeline.zadd(BOARD, member, 7).ignore().cmd("WAIT").arg(1).arg(1000).cmd("INFO").arg("server");
    let (replicas, info): (usize, InfoDict) = pipeline.query(connection)?;
    Ok(info.get("run_id").filter(|_| replicas > 0))
}

#[test]
#[ignore = "needs Sentinel: tests/clients/run sentinel"]
fn confirmed_writes_keep_their_order_across_a_failover() -> Result<(), Box<dyn Error>> {
    let urls = std::env::var("SENTINELS")?.split(',').map(|it| format!("redis://{it}")).collect();
    let mut client = SentinelClient::build(urls, "boards", None, SentinelServerType::Master)?;
    let mut connection = client.get_connection()?;
    let deadline = Instant::now() + Duration::from_secs(90);
    let (mut confirmed, mut first_primary, mut since_failover) = (Vec::new(), None, 0);

    // Ascending names with one score: a plain sorted set would list them in reverse.
    for member in (0..).map(|n| format!("p{n:07}")) {
        assert!(Instant::now() < deadline, "{since_failover} writes reached a new primary");
        match add_and_wait(&mut connection, &member) {
            Ok(Some(primary)) => {
                confirmed.push(member);
                since_failover +=
                    usize::from(*first_primary.get_or_insert(primary.clone()) != primary);
            }
            Ok(None) => {}
            Err(_) => {
                sleep(Duration::from_millis(50));
                connection = client.get_connection().unwrap_or(connection);
            }
        }
        if since_failover == WRITES_AFTER_FAILOVER {
            break;
        }
    }

    assert!(confirmed.len() > WRITES_AFTER_FAILOVER);
    let mut listed: Vec<String> = connection.zrevrange(BOARD, 0, -1)?;
    // A write that wasn't confirmed may or may not be there.
    let promised: HashSet<_> = confirmed.iter().collect();
    listed.retain(|member| promised.contains(member));
    assert_eq!(listed, confirmed);
    Ok(())
}
