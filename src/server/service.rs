//! The tasks of a running server, which all share its one thread.

use std::cell::RefCell;
use std::io;
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::{self, JoinSet};
use tokio::time;
use tracing::{debug, info, warn};

use super::connection;
use crate::Config;
use crate::engine::Engine;
use crate::keyspace::Millis;

const MAINTENANCE_INTERVAL: Duration = Duration::from_millis(100);
/// How long a stop waits for clients to take their last replies.
const FAREWELL: Duration = Duration::from_secs(5);
const READ_SIZE: usize = 64 * 1024;

/// No borrow of its cells lasts across an `await`.
pub struct Shared {
    pub engine: RefCell<Engine>,
    /// Every connection reads through this buffer, so that an idle one holds none.
    pub read_buffer: RefCell<Box<[u8]>>,
}

pub fn now() -> Millis {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_millis() as Millis)
}

pub async fn serve(
    config: Config,
    listener: std::net::TcpListener,
    stop: impl Future<Output = ()>,
) -> io::Result<()> {
    let listener = TcpListener::from_std(listener)?;
    info!("zsetd {} is ready on {}", env!("CARGO_PKG_VERSION"), listener.local_addr()?);
    let shared = Rc::new(Shared {
        engine: RefCell::new(Engine::new(config, now())),
        read_buffer: RefCell::new(vec![0; READ_SIZE].into()),
    });
    let (stopping, _) = watch::channel(());
    let mut connections = JoinSet::new();
    tokio::select! {
        () = stop => info!("stopping"),
        () = accept(listener, &shared, &stopping, &mut connections) => {}
        () = maintain(&shared) => {}
    }
    stopping.send_replace(());
    if time::timeout(FAREWELL, connections.join_all()).await.is_err() {
        warn!("some clients did not take their last replies");
    }
    Ok(())
}

async fn accept(
    listener: TcpListener,
    shared: &Rc<Shared>,
    stopping: &watch::Sender<()>,
    connections: &mut JoinSet<()>,
) {
    loop {
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok((socket, peer)) => {
                    debug!("accepted {peer}");
                    connections.spawn_local(connection::serve(socket, Rc::clone(shared), stopping.subscribe()));
                }
                Err(error) => {
                    // Without the pause, running out of file descriptors would spin.
                    warn!("can't accept a connection: {error}");
                    time::sleep(MAINTENANCE_INTERVAL).await;
                }
            },
            Some(_) = connections.join_next() => {}
        }
    }
}

async fn maintain(shared: &Shared) {
    loop {
        let more_is_waiting = shared.engine.borrow_mut().maintain(now());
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
