//! From a listener to connections that are ready to be served.

use std::cell::Cell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use socket2::SockRef;
use tokio::net::TcpStream;
use tokio::sync::mpsc::UnboundedSender;
use tokio::task::JoinSet;
use tokio::time;
use tracing::{debug, warn};

use super::listen::{Accepted, Acceptor, Service, Stream};
use super::service::Shared;
use super::{descriptors, http};
use crate::engine::Peer;

const RETRY: Duration = Duration::from_millis(100);
const WARNING_GAP: Duration = Duration::from_secs(10);
pub const MAX_HTTP_CONNECTIONS: usize = 1024;

pub type Arrival = (Box<dyn Stream>, Peer);

/// Keeps clients from flooding the log.
#[derive(Default)]
struct Warnings(Cell<Option<Instant>>);

impl Warnings {
    fn give(&self, text: std::fmt::Arguments) {
        if self.0.get().is_none_or(|at| at.elapsed() >= WARNING_GAP) {
            self.0.set(Some(Instant::now()));
            warn!("{text}");
        } else {
            debug!("{text}");
        }
    }
}

/// It never returns. Dropping it ends the handshakes and the HTTP connections that it has begun.
pub async fn run(
    acceptor: Acceptor,
    service: Service,
    shared: Rc<Shared>,
    arrive: UnboundedSender<Arrival>,
) {
    let (warnings, mut tasks) = (Rc::new(Warnings::default()), JoinSet::new());
    loop {
        let (socket, peer) = match acceptor.accept().await {
            Ok(accepted) => accepted,
            Err(error) => {
                warnings.give(format_args!("can't accept a connection: {error}"));
                // Without the pause, running out of file descriptors would spin.
                time::sleep(RETRY).await;
                continue;
            }
        };
        while tasks.try_join_next().is_some() {}
        match (socket, service) {
            (socket, _) if descriptors::is_reserved(peer.descriptor) => {
                warnings.give(format_args!(
                    "refused a client: max number of clients that the limit on open files allows"
                ));
                if service == Service::Plain {
                    // The client may have gone already.
                    _ = SockRef::from(&socket.boxed().as_fd())
                        .send(b"-ERR max number of clients reached\r\n");
                }
            }
            (_, Service::Http) if tasks.len() >= MAX_HTTP_CONNECTIONS => {
                warnings.give(format_args!(
                    "refused a client: the HTTP port has {MAX_HTTP_CONNECTIONS} already"
                ));
            }
            (Accepted::Tcp(socket), Service::Tls | Service::Http) => {
                let (shared, warnings, arrive) = (shared.clone(), warnings.clone(), arrive.clone());
                tasks.spawn_local(async move {
                    match (secure(socket, peer, service, &shared, &warnings).await, service) {
                        (Some((socket, peer)), Service::Http) => {
                            http::serve(socket, peer, &shared).await
                        }
                        (Some(arrival), _) => drop(arrive.send(arrival)),
                        (None, _) => {}
                    }
                });
            }
            (socket, _) => drop(arrive.send((socket.boxed(), peer))),
        }
    }
}

/// Goes through the handshake, if the service has one.
async fn secure(
    socket: TcpStream,
    mut peer: Peer,
    service: Service,
    shared: &Shared,
    warnings: &Warnings,
) -> Option<Arrival> {
    let secured = match service {
        Service::Tls => shared.host.credentials()?.accept_client(socket, &mut peer).await,
        _ if shared.engine.borrow().config().http_tls => {
            shared.host.credentials()?.accept_http(socket, &mut peer).await
        }
        _ => return Some((Box::new(socket), peer)),
    };
    let tell = |error: &_| {
        warnings.give(format_args!("the TLS handshake with {} failed: {error}", peer.address))
    };
    let stream = secured.inspect_err(tell).ok()??;
    Some((Box::new(stream), peer))
}
