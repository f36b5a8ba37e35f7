//! Starts each server on loopback in a folder of its own, and ends it when it is dropped.

use std::fs::{self, File};
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

use crate::system::{self, Core};
use crate::tls;
use crate::wire::{Connection, command};

#[derive(Clone, Copy)]
pub struct Setup {
    /// Whether writes are logged, with an fsync each second.
    pub logged: bool,
    /// Whether the server has one core and the client another, which steadies CPU times.
    pub pinned: bool,
    /// Whether measured connections use TLS.
    pub tls: bool,
}

impl Setup {
    pub const PINNED: Self = Self { logged: false, pinned: true, tls: false };
    pub const UNPINNED: Self = Self { pinned: false, ..Self::PINNED };
}

#[derive(Clone)]
pub struct Program {
    pub path: PathBuf,
    pub name: String,
}

/// The server under test, then its peers. Figures are always in this order.
pub struct Lineup(pub Vec<Program>);

impl Lineup {
    pub fn new(paths: &[PathBuf]) -> Result<Self> {
        let identify = |path: &PathBuf| {
            let unnamed = Program { path: path.clone(), name: path.display().to_string() };
            let info = Server::start(&unnamed, Setup::UNPINNED)?.info()?;
            // The others give a redis_version too, so it comes last.
            let name = ["zsetd", "Valkey", "Redis"].iter().find_map(|product| {
                let version = system::field(&info, &format!("{}_version", product.to_lowercase()))?;
                Some(format!("{product} {version}"))
            });
            Ok(Program { name: name.context("INFO gives no version")?, ..unnamed })
        };
        paths.iter().map(identify).collect::<Result<_>>().map(Self)
    }

    pub fn names(&self) -> Vec<String> {
        self.0.iter().map(|program| program.name.clone()).collect()
    }

    pub fn start(&self, setup: Setup) -> Result<Vec<Server>> {
        self.0.iter().map(|program| Server::start(program, setup)).collect()
    }
}

pub struct Server {
    // First, so that the process ends before its folder is removed.
    process: Process,
    pub client: Connection,
    pub port: u16,
    tls_port: Option<u16>,
    pub program: Program,
    setup: Setup,
    folder: TempDir,
}

impl Server {
    pub fn start(program: &Program, setup: Setup) -> Result<Self> {
        Self::start_in(tempfile::tempdir()?, program.clone(), setup)
    }

    fn start_in(folder: TempDir, program: Program, setup: Setup) -> Result<Self> {
        let port = free_port()?;
        let tls_port = setup.tls.then_some(port + 1);
        let mut command = Command::new(&program.path);
        command.args(["--port", &port.to_string()]);
        if let Some(port) = tls_port {
            command.args(tls::server_flags(folder.path(), port)?);
        }
        let output = folder.path().join("output");
        let mut process = Process::spawn(command, setup, folder.path(), &output)
            .with_context(|| format!("running {}", program.path.display()))?;
        let client = process.await_ready(port).with_context(|| {
            let printed = fs::read_to_string(&output).unwrap_or_default();
            format!("starting {}, which printed:\n{printed}", program.name)
        })?;
        Ok(Self { process, client, port, tls_port, program, setup, folder })
    }

    /// Kills the server and starts it on the same folder. Also gives the time until it answered.
    pub fn restart(self) -> Result<(Self, Duration)> {
        drop(self.process);
        let started = Instant::now();
        Ok((Self::start_in(self.folder, self.program, self.setup)?, started.elapsed()))
    }

    pub fn connect(&self) -> Result<Connection> {
        let mut connection =
            self.tls_port.map_or_else(|| Connection::open(self.port), Connection::open_tls)?;
        connection.run(&command!("PING"))?;
        Ok(connection)
    }

    pub fn info(&mut self) -> Result<String> {
        self.client.word(&command!("INFO"))
    }

    pub fn cpu_time(&self) -> Result<Duration> {
        system::cpu_time(self.process.0.id())
    }

    pub fn resident_bytes(&self) -> Result<f64> {
        system::resident_bytes(self.process.0.id())
    }

    pub fn peak_bytes(&self) -> Result<f64> {
        system::peak_bytes(self.process.0.id())
    }

    /// Returns what the peak starts from.
    pub fn reset_peak_bytes(&self) -> Result<f64> {
        system::reset_peak(self.process.0.id()).and_then(|()| self.peak_bytes())
    }
}

/// The first of two. They lie below those that the kernel hands out, which another socket could get
/// before the server listens.
fn free_port() -> Result<u16> {
    let is_free = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok();
    let mut ports = (fastrand::u16(10_000..19_000)..20_000).step_by(2);
    ports.find(|&port| is_free(port) && is_free(port + 1)).context("no port is free")
}

struct Process(Child);

impl Process {
    fn spawn(mut command: Command, setup: Setup, folder: &Path, output: &Path) -> Result<Self> {
        let output = File::create(output)?;
        command
            .args(["--bind", "127.0.0.1", "--save", ""])
            .args(["--appendonly", if setup.logged { "yes" } else { "no" }])
            .args(["--appendfsync", "everysec", "--auto-aof-rewrite-percentage", "0", "--dir"])
            .arg(folder)
            .env_remove("ZSETD_REQUIREPASS")
            .stdin(Stdio::null())
            .stdout(output.try_clone()?)
            .stderr(output);
        system::pin(if setup.pinned { Core::Last } else { Core::Any })?;
        let process = Self(command.spawn()?);
        system::pin(if setup.pinned { Core::First } else { Core::Any })?;
        Ok(process)
    }

    fn await_ready(&mut self, port: u16) -> Result<Connection> {
        let pid = self.0.id().to_string();
        wait_until("the server to answer", || {
            if let Some(status) = self.0.try_wait()? {
                bail!("it ended with {status}");
            }
            let Ok(mut client) = Connection::open(port) else { return Ok(false) };
            let info = client.word(&command!("INFO"))?;
            let is_ours = system::field(&info, "process_id") == Some(&pid);
            ensure!(is_ours, "another process answers on its port; a wrapper script must exec");
            Ok(system::field(&info, "loading") == Some("0"))
        })?;
        Connection::open(port)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // These fail only if the process has ended already.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub fn wait_until(what: &str, mut is_done: impl FnMut() -> Result<bool>) -> Result<()> {
    let deadline = Instant::now() + Duration::from_secs(300);
    while !is_done()? {
        ensure!(Instant::now() < deadline, "timed out waiting for {what}");
        sleep(Duration::from_millis(2));
    }
    Ok(())
}
