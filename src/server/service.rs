//! The tasks of a running server, which all share its one thread.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;
use std::{io, panic};

use tokio::sync::mpsc;
use tokio::task::{self, JoinError, JoinSet};
use tokio::time;
use tracing::{debug, info, warn};

use super::connection;
use super::host::System;
use super::listen::{self, Acceptor, Listener, Stream};
use crate::Config;
use crate::engine::{Engine, Peer};

const MAINTENANCE_INTERVAL: Duration = Duration::from_millis(100);
/// How long a stop waits for clients to take their last replies.
const FAREWELL: Duration = Duration::from_secs(5);
const READ_SIZE: usize = 64 * 1024;

/// No borrow of its cells lasts across an `await`.
pub struct Shared {
    pub engine: RefCell<Engine>,
    pub host: Rc<System>,
    /// Every connection reads through this buffer, so that an idle one holds none.
    pub read_buffer: RefCell<Box<[u8]>>,
    pub is_stopping: Cell<bool>,
}

type Arrival = (Box<dyn Stream>, Peer);

pub async fn serve(
    config: Config,
    listeners: Vec<Listener>,
    stop: impl Future<Output = ()>,
) -> io::Result<()> {
    let host = Rc::new(System::new());
    let shared = Rc::new(Shared {
        engine: RefCell::new(Engine::new(config, host.clone())),
        host,
        read_buffer: RefCell::new(vec![0; READ_SIZE].into()),
        is_stopping: Cell::new(false),
    });
    let endpoints: Vec<_> = listeners.iter().map(|it| it.endpoint.to_string()).collect();
    let (arrive, arrivals) = mpsc::unbounded_channel();
    let (mut acceptors, mut connections) = (JoinSet::new(), JoinSet::new());
    for listener in listeners {
        acceptors.spawn_local(accept(listener.activate()?, arrive.clone()));
    }
    info!("zsetd {} is ready on {}", env!("CARGO_PKG_VERSION"), endpoints.join(", "));
    tokio::select! {
        () = stop => {}
        () = shared.host.shutdown.notified() => {}
        () = attend(arrivals, &shared, &mut connections) => {}
        () = maintain(&shared) => {}
    }
    info!("stopping");
    acceptors.shutdown().await;
    shared.is_stopping.set(true);
    shared.engine.borrow().wake_all();
    if time::timeout(FAREWELL, connections.join_all()).await.is_err() {
        warn!("some clients did not take their last replies");
    }
    Ok(())
}

async fn accept(acceptor: Acceptor, arrive: mpsc::UnboundedSender<Arrival>) {
    loop {
        match acceptor.accept().await {
            Ok(arrival) => drop(arrive.send(arrival)),
            Err(error) => {
                // Without the pause, running out of file descriptors would spin.
                warn!("can't accept a connection: {error}");
                time::sleep(MAINTENANCE_INTERVAL).await;
            }
        }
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

async fn maintain(shared: &Shared) {
    loop {
        let more_is_waiting = shared.engine.borrow_mut().maintain();
        let garbage = shared.engine.borrow_mut().take_garbage();
        if !garbage.is_empty() {
            task::spawn_blocking(|| drop(garbage));
        }
        if more_is_waiting {
            task::yield_now().await
        } else {
            time::sleep(MAINTENANCE_INTERVAL).await
        }
    }
}
