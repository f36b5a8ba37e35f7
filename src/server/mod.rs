//! tokio: listeners, connections, timers and the link to a primary. It doesn't know what a command means.

mod accept;
mod connection;
pub(crate) mod descriptors;
mod follower;
mod handshake;
mod host;
mod http;
mod keeper;
mod listen;
mod maintenance;
mod service;
mod tls;
mod uplink;

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::{io, panic};

use listen::Listener;
pub(crate) use listen::{Endpoint, resolve};
use tls::Credentials;
pub(crate) use tls::NEEDS_TLS;
use tokio::runtime::{self, LocalOptions};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use crate::engine::{Users, declared_users};
use crate::storage::{self, Folder, Storage};
use crate::{Config, ConfigError};

/// Why a server could not start. Its text says what to do.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct StartError(#[from] Cause);

#[derive(Debug, thiserror::Error)]
enum Cause {
    #[error("{0}: Address already in use: stop what listens there, or choose another --{1}")]
    PortBusy(String, &'static str),
    #[error("can't listen on {0}: {1}; check --bind and --{2}")]
    Listen(String, io::Error, &'static str),
    #[error("can't listen on {path}: {1}; check --unixsocket", path = .0.display())]
    UnixSocket(PathBuf, io::Error),
    #[error("there is nowhere to listen: give --bind an address that this machine has")]
    NoAddress,
    #[error("can't use the folder {path}: {1}; create it, or choose another --dir", path = .0.display())]
    Folder(PathBuf, io::Error),
    #[error("appendonly and save need a data folder: set dir")]
    NoFolder,
    #[error(transparent)]
    Users(#[from] ConfigError),
    #[error(transparent)]
    Tls(#[from] tls::SetupError),
    #[error(transparent)]
    Storage(#[from] storage::Error),
    #[error("can't start the server's thread: {0}")]
    Runtime(#[from] io::Error),
}

/// A running server, on a thread of its own. Dropping it stops it, once the replies under way
/// are out.
///
/// ```
/// use redis::Commands;
///
/// let server = zsetd::Server::start(zsetd::Config::ephemeral())?;
/// let mut client = redis::Client::open(format!("redis://{}", server.address()))?;
/// let () = client.zadd("board", "ana", 120)?;
/// assert_eq!(client.zscore::<_, _, f64>("board", "ana")?, 120.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Server {
    address: SocketAddr,
    stop: UnboundedSender<Stop>,
    thread: Option<JoinHandle<Result<(), StartError>>>,
}

impl Server {
    /// Returns once the server has loaded its data and accepts connections.
    pub fn start(config: Config) -> Result<Self, StartError> {
        let bound = Bound::new(config)?;
        let (address, (stop, stopped)) = (bound.address(), unbounded_channel());
        let (announce, announced) = mpsc::channel();
        let serve =
            move || bound.run(|| Ok(stopped), move || announce.send(()).map_err(io::Error::other));
        let thread =
            thread::Builder::new().name("zsetd".to_owned()).spawn(serve).map_err(Cause::from)?;
        if announced.recv().is_ok() {
            return Ok(Self { address, stop, thread: Some(thread) });
        }
        thread.join().unwrap_or_else(|failure| panic::resume_unwind(failure))?;
        Ok(Self { address, stop, thread: None })
    }

    /// Where clients connect over TCP: in plain text, if they can. The port is 0 if there is only a Unix socket.
    pub fn address(&self) -> SocketAddr {
        self.address
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // It fails if the server has stopped already.
        _ = self.stop.send(Stop::Anyway);
        match self.thread.take().map(JoinHandle::join) {
            Some(Err(failure)) if !thread::panicking() => panic::resume_unwind(failure),
            Some(Ok(Err(error))) => tracing::error!("{error}"),
            _ => {}
        }
    }
}

/// A request to stop, from outside.
#[derive(Debug)]
pub(crate) enum Stop {
    Terminate,
    Interrupt,
    /// Even if the data can't be stored.
    Anyway,
}

/// A server that has its port and its folder, and has not begun to serve.
pub(crate) struct Bound {
    config: Config,
    users: Users,
    credentials: Option<Credentials>,
    listeners: Vec<Listener>,
    storage: Option<Storage>,
}

impl Bound {
    pub fn new(mut config: Config) -> Result<Self, StartError> {
        if config.dir.is_some() {
            storage::check_names(&config).map_err(Cause::from)?;
        }
        let users = declared_users(&config).map_err(Cause::from)?;
        let credentials = Credentials::load(&config).map_err(Cause::from)?;
        let listeners = listen::open_all(&mut config)?;
        let storage = match &config.dir {
            Some(dir) => {
                let folder =
                    Folder::open(dir).map_err(|error| Cause::Folder(dir.clone(), error))?;
                let storage = Storage::new(Arc::new(folder), &config).map_err(Cause::from)?;
                claim_dump(&storage, &mut config)?;
                Some(storage)
            }
            None if config.appendonly || !config.save.is_empty() => {
                return Err(Cause::NoFolder.into());
            }
            None => None,
        };
        Ok(Self { config, users, credentials, listeners, storage })
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    /// The first of those that it listens on.
    pub fn endpoint(&self) -> &Endpoint {
        &self.listeners[0].endpoint
    }

    fn address(&self) -> SocketAddr {
        match *self.endpoint() {
            Endpoint::Tcp(address) => address,
            Endpoint::Unix(_) => (Ipv4Addr::UNSPECIFIED, 0).into(),
        }
    }

    /// Serves on this thread until it has stopped. `stop` is called inside the runtime, and `ready`
    /// once the data is loaded.
    pub fn run(
        self,
        stop: impl FnOnce() -> io::Result<UnboundedReceiver<Stop>>,
        ready: impl FnOnce() -> io::Result<()>,
    ) -> Result<(), StartError> {
        let mut builder = runtime::Builder::new_current_thread();
        let runtime =
            builder.enable_all().build_local(LocalOptions::default()).map_err(Cause::from)?;
        Ok(runtime.block_on(async { service::serve(self, stop()?, ready).await })?)
    }
}

/// Servers that were given little but their ports may share a folder. Each needs a dump of its own.
fn claim_dump(storage: &Storage, config: &mut Config) -> Result<(), Cause> {
    let claimed = (!config.save.is_empty()).then(|| storage.claim_dump(&config.dbfilename));
    // Any other failure is told of when a dump is tried.
    let Some(Err(taken @ storage::Error::Claimed(_))) = claimed else { return Ok(()) };
    if config.was_given("save") {
        return Err(taken.into());
    }
    config.dbfilename = format!("{}-{}", config.main_port(), config.dbfilename);
    tracing::warn!("{taken}. Until then, this one uses {}", config.dbfilename);
    Ok(storage.claim_dump(&config.dbfilename)?)
}
