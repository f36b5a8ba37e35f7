//! The tasks of a running server, which all share its one thread.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;
use std::{io, panic};

use tokio::sync::mpsc;
use tokio::task::{JoinError, JoinSet};
use tokio::time;
use tracing::{debug, info, warn};

use super::accept::{self, Arrival};
use super::host::System;
use super::keeper::Keeper;
use super::listen::{self, Endpoint, Listener, Service};
use super::{Bound, Cause, Stop, connection, follower, maintenance};
use crate::Config;
use crate::engine::{Engine, Users};

/// How long a stop waits for clients to take their last replies.
const FAREWELL: Duration = Duration::from_secs(5);
/// Clients wait this long to be accepted, so that they never see a short load.
const QUICK_LOAD: Duration = Duration::from_millis(100);
const READ_SIZE: usize = 64 * 1024;

/// No borrow of its cells lasts across an `await`.
pub struct Shared {
    pub engine: RefCell<Engine>,
    pub host: Rc<System>,
    pub keeper: Keeper,
    /// Every connection reads through this buffer, so that an idle one holds none.
    pub read_buffer: RefCell<Box<[u8]>>,
}

/// Calls `ready` once the data is loaded.
pub async fn serve(
    Bound { config, users, credentials, listeners, storage }: Bound,
    stops: mpsc::UnboundedReceiver<Stop>,
    ready: impl FnOnce() -> io::Result<()>,
) -> Result<(), Cause> {
    warn_of_open_doors(&config, &users);
    let host = Rc::new(System::new(credentials));
    let shared = Rc::new(Shared {
        engine: RefCell::new(Engine::new(config, users, host.clone(), storage)),
        keeper: Keeper::default(),
        host,
        read_buffer: RefCell::new(vec![0; READ_SIZE].into()),
    });
    let mut connections = JoinSet::new();
    let served = async {
        let failed = serve_clients(&shared, listeners, &mut connections, ready).await;
        shared.engine.borrow_mut().stop(true);
        failed
    };
    let kept = shared.keeper.run(&shared, stops);
    tokio::pin!(kept);
    let served = tokio::select! {
        () = &mut kept => Ok(()),
        failed = served => {
            kept.await;
            failed
        }
    };
    let all_gone = async { while connections.join_next().await.map(stop_on_panic).is_some() {} };
    if time::timeout(FAREWELL, all_gone).await.is_err() {
        warn!("some clients did not take their last replies");
    }
    connections.shutdown().await;
    shared.engine.borrow_mut().take_failure()?;
    Ok(served?)
}

/// It ends only if it fails.
async fn serve_clients(
    shared: &Rc<Shared>,
    listeners: Vec<Listener>,
    connections: &mut JoinSet<()>,
    ready: impl FnOnce() -> io::Result<()>,
) -> io::Result<()> {
    let name = |listener: &Listener| match listener.service {
        Service::Plain => Some(listener.endpoint.to_string()),
        Service::Tls => Some(format!("{} (TLS)", listener.endpoint)),
        Service::Http => None,
    };
    let endpoints: Vec<_> = listeners.iter().filter_map(name).collect();
    let kind = match listeners[0] {
        Listener { service: Service::Tls, .. } => "tls",
        Listener { endpoint: Endpoint::Tcp(_), .. } => "tcp",
        _ => "unix",
    };
    if let Some(http) = listeners.iter().find(|listener| listener.service == Service::Http) {
        let scheme = if shared.engine.borrow().config().http_tls { "https" } else { "http" };
        info!("the page is at {scheme}://{}/", http.endpoint);
    }
    let loaded = async || {
        while shared.engine.borrow().progress().is_some() {
            shared.keeper.is_loaded.notified().await;
        }
    };
    if time::timeout(QUICK_LOAD, loaded()).await.is_err() {
        info!("listening on {}; clients get LOADING until the data is in", endpoints.join(", "));
    }
    let (arrive, arrivals) = mpsc::unbounded_channel();
    let mut acceptors = JoinSet::new();
    for listener in listeners {
        let service = listener.service;
        acceptors.spawn_local(accept::run(
            listener.activate()?,
            service,
            shared.clone(),
            arrive.clone(),
        ));
    }
    let announce_and_maintain = async {
        loaded().await;
        ready()?;
        info!("zsetd {} is ready on {}", env!("CARGO_PKG_VERSION"), endpoints.join(", "));
        // Test harnesses wait for these words of Redis's.
        info!("* Ready to accept connections {kind}");
        tokio::join!(maintenance::run(shared), follower::run(shared));
        Ok(())
    };
    tokio::select! {
        () = attend(arrivals, shared, connections) => Ok(()),
        failed = announce_and_maintain => failed,
    }
}

fn warn_of_open_doors(config: &Config, users: &Users) {
    let default = users.default_user();
    if !config.protected_mode && users.guest().is_some() {
        warn!(
            "protected mode is off and there is no password: whoever reaches the port may do anything"
        );
    }
    if !config.requirepass.is_empty() && !default.knows(config.requirepass.as_bytes()) {
        warn!("the user default has its own passwords, so this has no effect here: requirepass");
    }
    if config.http_port.is_some()
        && !config.http_tls
        && !config.has_plain_port()
        && config.tls.port.is_some()
    {
        warn!("clients need TLS, but the HTTP port shows the data without it: see http-tls");
    }
}

async fn attend(
    mut arrivals: mpsc::UnboundedReceiver<Arrival>,
    shared: &Rc<Shared>,
    connections: &mut JoinSet<()>,
) {
    loop {
        tokio::select! {
            Some((socket, peer)) = arrivals.recv() => {
                debug!("accepted {}", peer.address);
                let keepalive = shared.engine.borrow().config().tcp_keepalive;
                if keepalive > 0 && !peer.is_unix && let Err(error) = listen::keep_alive(&*socket, keepalive) {
                    debug!("no keepalive for {}: {error}", peer.address);
                }
                connections.spawn_local(connection::serve(socket, peer, Rc::clone(shared)));
            }
            Some(ended) = connections.join_next() => stop_on_panic(ended),
        }
    }
}

/// After a panic the data may be half changed, and must not be served.
fn stop_on_panic(ended: Result<(), JoinError>) {
    if let Err(Ok(failure)) = ended.map_err(JoinError::try_into_panic) {
        panic::resume_unwind(failure);
    }
}
