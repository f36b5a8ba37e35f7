//! The socket to a primary, with or without TLS. It blocks during the handshake, and not after it.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::os::fd::{AsRawFd, RawFd};

use rustls::{ClientConnection, Stream};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

pub struct Uplink {
    pub socket: TcpStream,
    pub tls: Option<ClientConnection>,
}

impl Read for Uplink {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(tls) = &mut self.tls else { return self.socket.read(buffer) };
        match Stream::new(tls, &mut self.socket).read(buffer) {
            // The protocol itself shows whether something was cut off.
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(0),
            read => read,
        }
    }
}

impl Write for Uplink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Some(tls) = &mut self.tls else { return self.socket.write(bytes) };
        Stream::new(tls, &mut self.socket).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.tls.as_mut().map_or(Ok(()), |tls| Stream::new(tls, &mut self.socket).flush())
    }
}

impl AsRawFd for Uplink {
    fn as_raw_fd(&self) -> RawFd {
        self.socket.as_raw_fd()
    }
}

pub struct AsyncUplink(AsyncFd<Uplink>);

impl AsyncUplink {
    pub fn new(link: Uplink) -> io::Result<Self> {
        link.socket.set_nonblocking(true)?;
        // SAFETY: the link owns its socket, and nothing here replaces that.
        Ok(Self(unsafe { AsyncFd::register(link) }?))
    }

    /// It tries before it waits, since TLS may hold bytes that the socket no longer shows.
    async fn retry<T>(
        &mut self,
        interest: Interest,
        mut attempt: impl FnMut(&mut Uplink) -> io::Result<T>,
    ) -> io::Result<T> {
        loop {
            match attempt(self.0.get_mut()) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    self.0.ready(interest).await?.clear_ready()
                }
                result => return result,
            }
        }
    }

    /// Nothing is lost if it is cancelled.
    pub async fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.retry(Interest::READABLE, |link| link.read(buffer)).await
    }

    pub async fn write_all(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            bytes = &bytes[self.retry(Interest::WRITABLE, |link| link.write(bytes)).await?..];
        }
        self.retry(Interest::WRITABLE, Uplink::flush).await
    }
}
