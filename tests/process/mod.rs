//! Runs the real program on a free loopback port.

pub mod wire;

use std::io::{self, BufRead, BufReader, Read};
use std::net::SocketAddr;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use wire::Wire;

pub const PATIENCE: Duration = Duration::from_secs(30);

/// Later flags override the ones given here.
pub fn zsetd() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_zsetd"));
    command.args(["--save", "", "--appendonly", "no", "--port", "0"]);
    command.env_remove("ZSETD_REQUIREPASS").env_remove("NOTIFY_SOCKET");
    command
}

/// What a command that must fail says.
pub fn refusal(command: &mut Command) -> String {
    let (status, said) = Zsetd::spawn(command.stderr(Stdio::piped())).exit_with_errors();
    assert_eq!(status.code(), Some(1), "{said}");
    said
}

pub fn signal(name: &str, process: u32) {
    let kill = format!("kill -{name} {process}");
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}

#[track_caller]
pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !condition() {
        assert!(Instant::now() < deadline, "waited in vain");
        thread::sleep(Duration::from_millis(1));
    }
}

/// Killed when dropped.
pub struct Zsetd {
    pub address: SocketAddr,
    pub log: String,
    child: Child,
    /// From a thread of their own, so that a wait for one can give up.
    lines: Receiver<String>,
}

impl Zsetd {
    fn spawn(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let (output, (send, lines)) =
            (BufReader::new(child.stdout.take().unwrap()), mpsc::channel());
        thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|it| send.send(it))
        });
        Self { address: ([0; 4], 0).into(), log: String::new(), child, lines }
    }

    /// Returns once the server says that it is ready.
    pub fn start(command: &mut Command) -> Self {
        Self::try_start(command).unwrap_or_else(|said| panic!("it exited:\n{said}"))
    }

    /// The error is what it said in place of starting.
    pub fn try_start(command: &mut Command) -> Result<Self, String> {
        let mut server = Self::spawn(command.stderr(Stdio::piped()));
        let Some(address) = server.read_log_up_to(Some("is ready on ")) else {
            return Err(server.exit_with_errors().1);
        };
        server.address = address.split([',', ' ', '\n']).next().unwrap().parse().unwrap();
        let mut errors = server.child.stderr.take().unwrap();
        thread::spawn(move || io::copy(&mut errors, &mut io::stderr()));
        Ok(server)
    }

    /// Reads the log up to a line with `text`, and returns the rest of that line.
    pub fn await_log(&mut self, text: &str) -> String {
        self.read_log_up_to(Some(text)).unwrap_or_else(|| panic!("it exited:\n{}", self.log))
    }

    /// `None` at the end of the log.
    fn read_log_up_to(&mut self, text: Option<&str>) -> Option<String> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let line = match self.lines.recv_timeout(deadline - Instant::now()) {
                Ok(line) => line + "\n",
                Err(RecvTimeoutError::Disconnected) => return None,
                Err(RecvTimeoutError::Timeout) => {
                    panic!("waited in vain for '{}':\n{}", text.unwrap_or("its exit"), self.log)
                }
            };
            self.log += &line;
            if let Some((_, rest)) = text.and_then(|text| line.split_once(text)) {
                return Some(rest.to_owned());
            }
        }
    }

    pub fn connect(&self) -> redis::Connection {
        let client = redis::Client::open(format!("redis://{}", self.address)).unwrap();
        let connection = client.get_connection().unwrap();
        connection.set_read_timeout(Some(PATIENCE)).unwrap();
        connection
    }

    pub fn wire(&self) -> Wire {
        Wire::connect(self.address)
    }

    /// The number that a setting such as `tls-port` has come to.
    pub fn port(&self, setting: &str) -> u16 {
        let reply = self.wire().ask(&format!("CONFIG GET {setting}"));
        reply.trim_matches(|it: char| !it.is_ascii_digit()).parse().unwrap()
    }

    pub fn signal(&self, name: &str) {
        signal(name, self.child.id());
    }

    /// The server finds all that `act` has done at once, as it would after a slow command.
    pub fn while_paused(&self, act: impl FnOnce()) {
        self.signal("STOP");
        act();
        self.signal("CONT");
    }

    /// Waits for any exit, and returns its status and the whole log.
    pub fn exit(&mut self) -> (ExitStatus, String) {
        self.read_log_up_to(None);
        (self.child.wait().unwrap(), self.log.clone())
    }

    fn exit_with_errors(mut self) -> (ExitStatus, String) {
        let (status, mut errors) = (self.exit().0, String::new());
        self.child.stderr.take().unwrap().read_to_string(&mut errors).unwrap();
        (status, errors)
    }

    /// Waits for a clean exit, and returns the whole log.
    pub fn finish(mut self) -> String {
        let (status, log) = self.exit();
        assert!(status.success(), "{status}:\n{log}");
        log
    }

    pub fn stop(self) -> String {
        self.signal("TERM");
        self.finish()
    }
}

impl Drop for Zsetd {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}
