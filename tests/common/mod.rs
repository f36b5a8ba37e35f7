//! A server and a redis-rs client for each test.

use std::net::SocketAddr;
use std::time::Duration;

use redis::{Client, Connection, RedisResult};
use zsetd::{Config, Server};

pub type TestResult = Result<(), Box<dyn std::error::Error>>;

const PASSWORD: &str = "secret";

/// An empty server that asks for a password, and the protocol to speak to it.
pub struct Fixture {
    address: SocketAddr,
    protocol: &'static str,
}

impl Fixture {
    pub fn run(protocol: &'static str, test: fn(&Self) -> TestResult) -> TestResult {
        let server = Server::start(Config::ephemeral().with("requirepass", PASSWORD)?)?;
        let address = server.address();
        test(&Self { address, protocol })
    }

    pub fn connect(&self) -> RedisResult<Connection> {
        self.connect_with(PASSWORD)
    }

    pub fn connect_with(&self, password: &str) -> RedisResult<Connection> {
        let Self { address, protocol } = self;
        let url = format!("redis://:{password}@{address}/?protocol={protocol}");
        let connection = Client::open(url)?.get_connection()?;
        // A lost reply should fail the test, not hang it.
        connection.set_read_timeout(Some(Duration::from_secs(20)))?;
        Ok(connection)
    }
}

/// Turns each `fn(&Fixture) -> TestResult` into the tests `NAME::resp2` and `NAME::resp3`.
macro_rules! on_both_protocols {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            use $crate::common::{Fixture, TestResult};

            #[test]
            fn resp2() -> TestResult {
                Fixture::run("resp2", super::$test)
            }

            #[test]
            fn resp3() -> TestResult {
                Fixture::run("resp3", super::$test)
            }
        }
    )+};
}
pub(crate) use on_both_protocols;
