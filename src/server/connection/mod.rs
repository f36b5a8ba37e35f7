//! Moves bytes between one socket and the engine.

mod outbox;
mod transfer;

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::io;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker, ready};
use std::time::Duration;

use bytes::{Buf, BytesMut};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use outbox::Outbox;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::task;
use tokio::time::{self, Sleep};
use tracing::{debug, warn};

use super::listen::Stream;
use super::service::Shared;
use crate::engine::{Buffers, ClientId, Link, Next, Peer};

/// A client with this much unsent output runs no more commands until it has read some. Real
/// clients send a whole pipeline before they read, so its input is still read, and the bound
/// rises with that input: commands are mostly larger than their replies.
const OUTPUT_PAUSE: (usize, usize) = (1 << 20, 24 << 20);
/// A paused client's input is read up to here.
const PAUSED_INPUT: usize = 32 << 20;
/// After that it must take some output within this time.
const STALL: Duration = Duration::from_secs(10);
/// How long a closing connection waits for a pause in its client's sending, and how many times.
const LINGER: (Duration, usize) = (Duration::from_millis(20), 256);

/// The part of a connection that the engine can reach.
pub struct Line {
    socket: RefCell<Box<dyn Stream>>,
    waker: Waker,
    is_woken: Cell<bool>,
}

impl Link for Line {
    fn wake(&self) {
        if !self.is_woken.replace(true) {
            self.waker.wake_by_ref();
        }
    }

    fn has_hung_up(&self) -> bool {
        // This also sees a close that waits behind unread input.
        #[cfg(target_os = "linux")]
        let closed = PollFlags::from_bits_retain(nix::libc::POLLRDHUP);
        #[cfg(not(target_os = "linux"))]
        let closed = PollFlags::POLLHUP;
        let socket = self.socket.borrow();
        poll(&mut [PollFd::new(socket.as_fd(), closed)], PollTimeout::ZERO) == Ok(1)
    }
}

struct Connection {
    line: Rc<Line>,
    shared: Rc<Shared>,
    id: ClientId,
    input: BytesMut,
    input_ended: bool,
    output: Outbox,
    /// The socket has failed. What the client sent before that still runs.
    is_broken: bool,
    next: Next,
    /// Rings when a wait times out.
    alarm: Option<Pin<Box<Sleep>>>,
    stall: Option<Pin<Box<Sleep>>>,
}

pub async fn serve(socket: Box<dyn Stream>, peer: Peer, shared: Rc<Shared>) {
    let waker = poll_fn(|context| Poll::Ready(context.waker().clone())).await;
    let line = Rc::new(Line { socket: RefCell::new(socket), waker, is_woken: Cell::new(false) });
    let id = shared.engine.borrow_mut().connect(peer, line.clone());
    let mut connection = Connection {
        line,
        shared,
        id,
        input: BytesMut::new(),
        input_ended: false,
        output: Outbox::default(),
        is_broken: false,
        next: Next::AnotherTurn,
        alarm: None,
        stall: None,
    };
    if let Err(error) = connection.run().await {
        debug!("lost a connection: {error}");
    }
}

impl Connection {
    async fn run(&mut self) -> io::Result<()> {
        while poll_fn(|context| self.poll_exchange(context)).await {
            self.take_turn();
            while self.next == Next::Busy {
                task::yield_now().await;
                self.take_turn();
            }
            while !self.take_output() {
                self.shared.keeper.until_released(&self.shared, self.id).await;
            }
            if self.next == Next::Snapshot {
                self.send_snapshot().await?;
            }
            if self.next == Next::AnotherTurn {
                poll_fn(|context| {
                    self.send(context);
                    Poll::Ready(())
                })
                .await;
                task::yield_now().await;
            }
        }
        self.close().await
    }

    fn take_turn(&mut self) {
        let mut engine = self.shared.engine.borrow_mut();
        let turn = engine.run(self.id, &self.input);
        self.next = turn.next;
        self.input.advance(turn.consumed);
        if self.input.is_empty() {
            self.input = BytesMut::new();
        }
        self.alarm = None;
        if let Next::Wait(Some(deadline)) = self.next {
            let left = (deadline - engine.now()).max(0) as u64;
            self.alarm = Some(Box::pin(time::sleep(Duration::from_millis(left + 1))));
        }
    }

    /// Returns false while the replies wait for the log.
    fn take_output(&mut self) -> bool {
        let output = self.shared.engine.borrow_mut().take_output(self.id);
        output.map(|bytes| self.output.push(bytes)).is_some()
    }

    /// Returns whether the connection may stay open.
    fn check_in(&self) -> bool {
        let buffers = Buffers { input: self.input.len(), output: self.output.len() };
        self.shared.engine.borrow_mut().check_in(self.id, buffers)
    }

    /// Writes and reads until the client can take a turn (true), or is finished (false).
    fn poll_exchange(&mut self, context: &mut Context) -> Poll<bool> {
        self.send(context);
        let has_rung = self.alarm.as_mut().is_some_and(|it| it.as_mut().poll(context).is_ready());
        if (self.line.is_woken.take() || has_rung) && self.next != Next::Close {
            self.next = Next::AnotherTurn;
        }
        loop {
            if !self.check_in() {
                return Poll::Ready(false);
            }
            let is_paused =
                self.output.len() >= self.input.len().clamp(OUTPUT_PAUSE.0, OUTPUT_PAUSE.1);
            if self.next == Next::AnotherTurn && !is_paused {
                return Poll::Ready(true);
            }
            let is_finished = match self.next {
                Next::Close => true,
                Next::Paused => false,
                _ => self.input_ended,
            };
            if self.output.is_empty() && is_finished {
                return Poll::Ready(false);
            }
            if is_paused && self.input.len() >= PAUSED_INPUT {
                let stall = self.stall.get_or_insert_with(|| Box::pin(time::sleep(STALL)));
                ready!(stall.as_mut().poll(context));
                warn!("dropped a client that sends commands and reads no replies");
                return Poll::Ready(false);
            }
            if self.input_ended {
                return Poll::Pending;
            }
            if ready!(self.poll_read(context)).is_err() {
                (self.input_ended, self.is_broken, self.output) = (true, true, Outbox::default());
            }
        }
    }

    fn poll_read(&mut self, context: &mut Context) -> Poll<io::Result<()>> {
        let mut buffer = self.shared.read_buffer.borrow_mut();
        let mut buffer = ReadBuf::new(&mut buffer);
        match ready!(Pin::new(&mut *self.line.socket.borrow_mut()).poll_read(context, &mut buffer))
        {
            // Many clients close without the last words of TLS.
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {}
            read => read?,
        }
        match buffer.filled() {
            [] => self.input_ended = true,
            _ if self.next == Next::Close => {}
            bytes => {
                self.input.extend_from_slice(bytes);
                self.next = Next::AnotherTurn;
            }
        }
        Poll::Ready(Ok(()))
    }

    fn send(&mut self, context: &mut Context) {
        if !self.is_broken {
            match self.output.send(&mut **self.line.socket.borrow_mut(), context) {
                Ok(true) => self.stall = None,
                Ok(false) => {}
                Err(_) => self.is_broken = true,
            }
        }
        if self.is_broken {
            self.output = Outbox::default();
        }
    }

    /// Closing a socket with unread input resets it, which can destroy the last replies.
    async fn close(&mut self) -> io::Result<()> {
        self.shared.engine.borrow_mut().drop_client(self.id);
        self.next = Next::Close;
        let shutdown =
            poll_fn(|context| Pin::new(&mut *self.line.socket.borrow_mut()).poll_shutdown(context));
        // TLS has last words, which a client that reads nothing would hold up.
        time::timeout(LINGER.0, shutdown).await??;
        self.input_ended = false;
        for _ in 0..LINGER.1 {
            let read = time::timeout(LINGER.0, poll_fn(|context| self.poll_read(context))).await;
            if !matches!(read, Ok(Ok(()))) || self.input_ended {
                break;
            }
        }
        Ok(())
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.shared.engine.borrow_mut().disconnect(self.id);
    }
}
