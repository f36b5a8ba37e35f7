//! Runs the real program on a free loopback port.

use std::io::{BufRead, BufReader, Read};
use std::net::SocketAddr;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

/// Later flags override the ones given here.
pub fn zsetd() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_zsetd"));
    command.args(["--save", "", "--appendonly", "no", "--port", "0"]);
    command.env_remove("ZSETD_REQUIREPASS").env_remove("NOTIFY_SOCKET");
    command
}

/// What a command that must fail says.
pub fn refusal(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    String::from_utf8(output.stderr).unwrap()
}

pub fn signal(name: &str, process: u32) {
    let kill = format!("kill -{name} {process}");
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}

/// Killed when dropped.
pub struct Zsetd {
    pub address: SocketAddr,
    pub log: String,
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Zsetd {
    /// Returns once the server says that it is ready.
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        let mut server = Self { address: ([0; 4], 0).into(), log: String::new(), child, output };
        let address = server.await_log("is ready on ");
        server.address = address.split([',', '\n']).next().unwrap().parse().unwrap();
        server
    }

    /// Reads the log up to a line with `text`, and returns the rest of that line.
    pub fn await_log(&mut self, text: &str) -> String {
        loop {
            let start = self.log.len();
            assert!(self.output.read_line(&mut self.log).unwrap() > 0, "it exited:\n{}", self.log);
            if let Some((_, rest)) = self.log[start..].split_once(text) {
                return rest.to_owned();
            }
        }
    }

    pub fn connect(&self) -> redis::Connection {
        let client = redis::Client::open(format!("redis://{}", self.address)).unwrap();
        let connection = client.get_connection().unwrap();
        connection.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
        connection
    }

    pub fn signal(&self, name: &str) {
        signal(name, self.child.id());
    }

    /// Waits for a clean exit, and returns the whole log.
    pub fn finish(mut self) -> String {
        self.output.read_to_string(&mut self.log).unwrap();
        assert!(self.child.wait().unwrap().success(), "{}", self.log);
        self.log.clone()
    }
}

impl Drop for Zsetd {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}
