//! Moves bytes between one socket and the engine.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::io;
use std::pin::{Pin, pin};
use std::rc::Rc;
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::{Buf, Bytes, BytesMut};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, ReadBuf};
use tokio::net::TcpStream;
use tokio::sync::watch;
use tokio::{task, time};
use tracing::debug;

use super::service::{Shared, now};
use crate::engine::{ClientId, Next};

/// A client with this much unsent output runs no more commands until it has read some. Its input
/// is still read, since real clients send a whole pipeline before they read a reply.
const OUTPUT_PAUSE: usize = 1 << 20;
/// How long a closing connection waits for a pause in its client's sending, and how many times.
const LINGER: (Duration, usize) = (Duration::from_millis(20), 256);

struct Connection {
    socket: TcpStream,
    shared: Rc<Shared>,
    id: ClientId,
    input: BytesMut,
    input_ended: bool,
    output: VecDeque<Bytes>,
    output_len: usize,
    next: Next,
}

pub async fn serve(socket: TcpStream, shared: Rc<Shared>, stopping: watch::Receiver<()>) {
    let id = shared.engine.borrow_mut().connect();
    let mut connection = Connection {
        socket,
        shared,
        id,
        input: BytesMut::new(),
        input_ended: false,
        output: VecDeque::new(),
        output_len: 0,
        next: Next::MoreInput,
    };
    if let Err(error) = connection.run(stopping).await {
        debug!("lost a connection: {error}");
    }
}

impl Connection {
    async fn run(&mut self, mut stopping: watch::Receiver<()>) -> io::Result<()> {
        self.socket.set_nodelay(true)?;
        let mut stop = pin!(stopping.changed());
        loop {
            poll_fn(|context| {
                self.input_ended = self.input_ended || stop.as_mut().poll(context).is_ready();
                self.poll_exchange(context)
            })
            .await?;
            if self.next != Next::AnotherTurn {
                return self.close().await;
            }
            self.take_turn();
            if self.next == Next::AnotherTurn {
                task::yield_now().await;
            }
        }
    }

    fn take_turn(&mut self) {
        let mut engine = self.shared.engine.borrow_mut();
        let turn = engine.run(self.id, &self.input, now());
        self.next = turn.next;
        self.input.advance(turn.consumed);
        if self.input.is_empty() {
            self.input = BytesMut::new();
        }
        let output = engine.take_output(self.id);
        if !output.is_empty() {
            self.output_len += output.len();
            self.output.push_back(output.into());
        }
    }

    /// Writes and reads until the client can take a turn, or is finished.
    fn poll_exchange(&mut self, context: &mut Context) -> Poll<io::Result<()>> {
        self.write_some(context)?;
        loop {
            if self.next == Next::AnotherTurn && self.output_len < OUTPUT_PAUSE {
                return Poll::Ready(Ok(()));
            }
            if self.output.is_empty() && (self.input_ended || self.next == Next::Close) {
                return Poll::Ready(Ok(()));
            }
            if self.input_ended || self.poll_read(context)?.is_pending() {
                return Poll::Pending;
            }
        }
    }

    fn poll_read(&mut self, context: &mut Context) -> Poll<io::Result<()>> {
        let mut buffer = self.shared.read_buffer.borrow_mut();
        let mut buffer = ReadBuf::new(&mut buffer);
        std::task::ready!(Pin::new(&mut self.socket).poll_read(context, &mut buffer))?;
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

    fn write_some(&mut self, context: &mut Context) -> io::Result<()> {
        while let Some(chunk) = self.output.front_mut()
            && let Poll::Ready(written) = Pin::new(&mut self.socket).poll_write(context, chunk)?
        {
            chunk.advance(written);
            self.output_len -= written;
            if chunk.is_empty() {
                self.output.pop_front();
            }
        }
        Ok(())
    }

    /// Closing a socket with unread input resets it, which can destroy the last replies.
    async fn close(&mut self) -> io::Result<()> {
        self.socket.shutdown().await?;
        let mut discarded = vec![0; 16 * 1024];
        for _ in 0..LINGER.1 {
            let Ok(Ok(1..)) = time::timeout(LINGER.0, self.socket.read(&mut discarded)).await
            else {
                break;
            };
        }
        Ok(())
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.shared.engine.borrow_mut().disconnect(self.id);
    }
}
