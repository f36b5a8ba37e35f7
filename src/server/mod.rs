//! tokio: the listener, connections, timers and signals. It doesn't know what a command means.

mod connection;
mod host;
mod listen;
mod outbox;
mod service;

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::{io, panic};

use listen::{Endpoint, Listener};
use tokio::runtime::{self, LocalOptions};
use tokio::sync::Notify;

use crate::Config;

/// Why a server could not start. Its text says what to do.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct StartError(#[from] Cause);

#[derive(Debug, thiserror::Error)]
enum Cause {
    #[error("{0} is already in use: stop what listens there, or choose another --port")]
    PortBusy(SocketAddr),
    #[error("can't listen on {0}: {1}; check --bind and --port")]
    Listen(SocketAddr, io::Error),
    #[error("can't listen on {path}: {1}; check --unixsocket", path = .0.display())]
    UnixSocket(PathBuf, io::Error),
    #[error("this machine has none of the addresses in --bind")]
    NoAddress,
    #[error("{} is not a folder: create it, or choose another --dir", .0.display())]
    NoFolder(PathBuf),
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
    stop: Arc<Notify>,
    thread: Option<JoinHandle<()>>,
}

impl Server {
    /// Returns once the server accepts connections.
    pub fn start(config: Config) -> Result<Self, StartError> {
        let bound = Bound::new(config)?;
        let (address, stop) = (bound.address(), Arc::new(Notify::new()));
        let stopped = Arc::clone(&stop).notified_owned();
        let serve = move || bound.run(|| Ok(stopped)).expect("the server's runtime starts");
        let thread =
            thread::Builder::new().name("zsetd".to_owned()).spawn(serve).map_err(Cause::from)?;
        Ok(Self { address, stop, thread: Some(thread) })
    }

    /// Where clients connect over TCP. The port is 0 if there is only a Unix socket.
    pub fn address(&self) -> SocketAddr {
        self.address
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop.notify_one();
        if let Some(Err(failure)) = self.thread.take().map(JoinHandle::join)
            && !thread::panicking()
        {
            panic::resume_unwind(failure);
        }
    }
}

/// A server that has its port and has not begun to serve.
pub(crate) struct Bound {
    config: Config,
    listeners: Vec<Listener>,
}

impl Bound {
    pub fn new(mut config: Config) -> Result<Self, StartError> {
        if !config.dir.is_dir() {
            return Err(Cause::NoFolder(config.dir).into());
        }
        let listeners = listen::open_all(&mut config)?;
        Ok(Self { config, listeners })
    }

    pub fn address(&self) -> SocketAddr {
        match self.listeners[0].endpoint {
            Endpoint::Tcp(address) => address,
            Endpoint::Unix(_) => (Ipv4Addr::UNSPECIFIED, 0).into(),
        }
    }

    /// Serves on this thread until the future that `stop` makes, inside the runtime, is done.
    pub fn run<F: Future<Output = ()>>(
        self,
        stop: impl FnOnce() -> io::Result<F>,
    ) -> Result<(), StartError> {
        let runtime = runtime::Builder::new_current_thread()
            .enable_all()
            .build_local(LocalOptions::default());
        let served = runtime.and_then(|runtime| {
            runtime.block_on(async { service::serve(self.config, self.listeners, stop()?).await })
        });
        Ok(served.map_err(Cause::from)?)
    }
}
