//! A replica's link to its primary.

use std::convert::Infallible;
use std::net::Shutdown;
use std::rc::Rc;
use std::time::Duration;
use std::{io, net, panic};

use bytes::{Buf, BytesMut};
use tokio::net::TcpStream;
use tokio::sync::Notify;
use tokio::task;
use tokio::time::{self, Instant};
use tracing::info;

use super::handshake::{Handshake, Terms};
use super::listen::tcp_peer;
use super::service::Shared;
use super::uplink::{AsyncUplink, Uplink};
use crate::engine::{ClientId, Link};
use crate::resp::encode_request;
use crate::storage::{Fault, Loading};

const RETRY: Duration = Duration::from_millis(500);
const HEARTBEAT: Duration = Duration::from_secs(1);
/// How often to look whether the engine can take the stream again.
const POLL: Duration = Duration::from_millis(5);
/// About half a millisecond of work.
const READ_SIZE: usize = 32 * 1024;

/// The engine wakes this link only to end it.
#[derive(Default)]
struct EndSignal(Notify);

impl Link for EndSignal {
    fn wake(&self) {
        self.0.notify_one();
    }

    fn has_hung_up(&self) -> bool {
        false
    }
}

/// Ends the blocking reads of another thread when the link is given up.
struct Interrupter(net::TcpStream);

impl Drop for Interrupter {
    fn drop(&mut self) {
        // It fails if the other side has closed already.
        _ = self.0.shutdown(Shutdown::Both);
    }
}

/// Follows whichever primary the settings name. It never returns.
pub async fn run(shared: &Shared) {
    loop {
        let signal = Rc::new(EndSignal::default());
        if shared.engine.borrow_mut().follower().begin_link(signal.clone()) {
            let cause = tokio::select! {
                biased;
                () = signal.0.notified() => None,
                Err(error) = follow(shared, signal.clone()) => Some(describe(&error)),
            };
            shared.engine.borrow_mut().follower().end_link(cause.as_deref());
        }
        _ = time::timeout(RETRY, shared.host.relink.notified()).await;
    }
}

fn describe(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut => {
            "it was silent for repl-timeout".into()
        }
        _ => error.to_string(),
    }
}

async fn on_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    task::spawn_blocking(work)
        .await
        .unwrap_or_else(|error| panic::resume_unwind(error.into_panic()))
}

async fn follow(shared: &Shared, signal: Rc<EndSignal>) -> io::Result<Infallible> {
    let config = shared.engine.borrow().config().clone();
    let primary = config.replicaof.clone().expect("only a replica begins a link");
    let patience = Duration::from_secs(config.repl_timeout.into());
    let socket =
        time::timeout(patience, TcpStream::connect((&*primary.host, primary.port))).await??;
    socket.set_nodelay(true)?;
    let peer = tcp_peer(&socket, socket.peer_addr()?)?;
    let credentials = shared.host.credentials().filter(|_| config.tls.replication);
    let tls = credentials.map(|it| it.connect(&primary.host, socket.peer_addr()?)).transpose()?;
    let socket = socket.into_std()?;
    socket.set_nonblocking(false)?;
    socket.set_read_timeout(Some(patience))?;
    let _interrupter = Interrupter(socket.try_clone()?);

    let (mut handshake, from) = (
        Handshake::new(Uplink { socket, tls }),
        shared.engine.borrow_mut().follower().resumption(),
    );
    let empty = Loading::with(&config, shared.engine.borrow().now());
    let (terms, mut handshake) =
        on_thread(move || (handshake.negotiate(&config, from), handshake)).await;
    let mut sync = None;
    match terms? {
        Terms::Resume(id) => shared.engine.borrow_mut().follower().resume_history(id),
        Terms::Snapshot { id, offset } => {
            info!("loading a snapshot from {primary}");
            shared.engine.borrow_mut().follower().begin_sync();
            let loaded;
            (loaded, handshake) =
                on_thread(move || (handshake.load(id, offset, empty), handshake)).await;
            if let Err(Fault::Replay(error)) = &loaded {
                shared.engine.borrow_mut().follower().stop_following(error);
            }
            sync = Some(loaded.map_err(io::Error::other)?);
        }
    }

    let (input, socket) = handshake.into_parts();
    let mut link = Upstream { shared, socket: AsyncUplink::new(socket)?, spoke_at: Instant::now() };
    if let Some(sync) = sync {
        link.until_ready().await?;
        shared.engine.borrow_mut().follower().receive(sync);
        link.until_ready().await?;
    }
    info!("the link to {primary} is up");
    let id = shared.engine.borrow_mut().follower().link_is_up(peer, signal);
    link.stream(id, input[..].into()).await
}

struct Upstream<'a> {
    shared: &'a Shared,
    socket: AsyncUplink,
    spoke_at: Instant,
}

impl Upstream<'_> {
    /// Waits until the engine can take the stream. Empty lines tell the primary that we are alive.
    async fn until_ready(&mut self) -> io::Result<()> {
        while !self.shared.engine.borrow_mut().follower().is_ready() {
            if self.spoke_at.elapsed() >= HEARTBEAT {
                self.say(b"\n").await?;
            }
            time::sleep(POLL).await;
        }
        Ok(())
    }

    async fn say(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.spoke_at = Instant::now();
        self.socket.write_all(bytes).await
    }

    async fn stream(&mut self, id: ClientId, mut input: BytesMut) -> io::Result<Infallible> {
        let (mut heard_at, mut piece) = (Instant::now(), vec![0; READ_SIZE]);
        loop {
            self.until_ready().await?;
            let consumed = self.shared.engine.borrow_mut().follower().follow(id, &input);
            input.advance(consumed.map_err(io::Error::other)?);
            self.log_and_acknowledge(id).await?;
            task::yield_now().await;

            if input.is_empty() && input.capacity() > 2 * READ_SIZE {
                input = BytesMut::new();
            }
            let patience = self.shared.engine.borrow().config().repl_timeout.into();
            match time::timeout_at(self.spoke_at + HEARTBEAT, self.socket.read(&mut piece)).await {
                Ok(Ok(0)) => return Err(io::Error::other("it closed the connection")),
                Ok(Ok(len)) => {
                    input.extend_from_slice(&piece[..len]);
                    heard_at = Instant::now();
                }
                Ok(Err(error)) => return Err(error),
                Err(_) if heard_at.elapsed().as_secs() < patience => {}
                Err(_) => return Err(io::ErrorKind::TimedOut.into()),
            }
        }
    }

    async fn log_and_acknowledge(&mut self, id: ClientId) -> io::Result<()> {
        let is_time = self.spoke_at.elapsed() >= HEARTBEAT;
        let offset = {
            let engine = &mut *self.shared.engine.borrow_mut();
            engine.commit();
            engine.follower().due_ack(id, is_time)
        };
        let Some(offset) = offset else { return Ok(()) };
        // If the log fails, the engine ends the link, and this is not resumed.
        self.shared.keeper.until_released(self.shared, id).await;
        let mut ack = Vec::new();
        encode_request(&["REPLCONF", "ACK", &offset.to_string()], &mut ack);
        self.say(&ack).await
    }
}
