//! Listening sockets, on TCP and on a Unix path.

use std::fs::{self, Permissions};
use std::net::{SocketAddr, ToSocketAddrs};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fmt, io};

use socket2::{Domain, SockAddr, SockRef, Socket, TcpKeepalive, Type};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream, UnixListener, UnixStream};
use tokio_rustls::server::TlsStream;
use tracing::warn;

use super::Cause;
use crate::Config;
use crate::config::BindAddress;
use crate::engine::Peer;

pub trait Stream: AsyncRead + AsyncWrite + Unpin {
    fn as_fd(&self) -> BorrowedFd<'_>;
}

impl Stream for TcpStream {
    fn as_fd(&self) -> BorrowedFd<'_> {
        AsFd::as_fd(self)
    }
}

impl Stream for UnixStream {
    fn as_fd(&self) -> BorrowedFd<'_> {
        AsFd::as_fd(self)
    }
}

impl Stream for TlsStream<TcpStream> {
    fn as_fd(&self) -> BorrowedFd<'_> {
        AsFd::as_fd(self.get_ref().0)
    }
}

/// What is spoken on a listener.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Service {
    Plain,
    Tls,
    Http,
}

#[derive(Clone, Debug)]
pub enum Endpoint {
    Tcp(SocketAddr),
    Unix(PathBuf),
}

impl fmt::Display for Endpoint {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Tcp(address) => address.fmt(formatter),
            Self::Unix(path) => path.display().fmt(formatter),
        }
    }
}

pub struct Listener {
    socket: Socket,
    pub endpoint: Endpoint,
    pub service: Service,
}

/// Opens every listener that the settings ask for, and fills in the ports that were left free.
pub fn open_all(config: &mut Config) -> Result<Vec<Listener>, Cause> {
    let mut listeners = Vec::new();
    if config.has_plain_port() {
        listeners.extend(open_port(&config.bind, &mut config.port, Service::Plain, "port")?);
    }
    if let Some(path) = &config.unixsocket {
        let listener = Listener::unix(path, config.unixsocketperm);
        listeners.push(listener.map_err(|error| Cause::UnixSocket(path.clone(), error))?);
    }
    if let Some(port) = &mut config.tls.port {
        listeners.extend(open_port(&config.bind, port, Service::Tls, "tls-port")?);
    }
    if listeners.is_empty() {
        return Err(Cause::NoAddress);
    }
    if let Some(port) = &mut config.http_port {
        listeners.extend(open_port(&config.bind, port, Service::Http, "http-port")?);
    }
    Ok(listeners)
}

fn open_port(
    binds: &[BindAddress],
    port: &mut u16,
    service: Service,
    setting: &'static str,
) -> Result<Vec<Listener>, Cause> {
    let mut listeners = Vec::new();
    for bind in binds {
        let error = match resolve(&bind.host, *port).and_then(|it| Listener::tcp(it, service)) {
            Ok(listener) => {
                if let Endpoint::Tcp(bound) = listener.endpoint {
                    *port = bound.port();
                }
                listeners.push(listener);
                continue;
            }
            Err(error) => error,
        };
        let address = match bind.host.contains(':') {
            true => format!("[{}]:{port}", bind.host),
            false => format!("{}:{port}", bind.host),
        };
        match error.kind() {
            io::ErrorKind::AddrInUse if bind.optional => {
                warn!("not listening on {address}: {error}")
            }
            io::ErrorKind::AddrInUse => return Err(Cause::PortBusy(address, setting)),
            // A kernel without IPv6 is no reason to refuse a stock file.
            _ if bind.optional || error.raw_os_error() == Some(nix::libc::EAFNOSUPPORT) => {}
            _ => return Err(Cause::Listen(address, error, setting)),
        }
    }
    Ok(listeners)
}

/// As in Redis, a name stands for one address, which is IPv4 if it has one.
pub fn resolve(host: &str, port: u16) -> io::Result<SocketAddr> {
    let addresses = (host, port).to_socket_addrs()?;
    addresses.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| io::ErrorKind::NotFound.into())
}

impl Listener {
    fn tcp(address: SocketAddr, service: Service) -> io::Result<Self> {
        let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
        socket.set_reuse_address(true)?;
        if address.is_ipv6() {
            socket.set_only_v6(true)?;
        }
        socket.bind(&address.into())?;
        let endpoint = Endpoint::Tcp(socket.local_addr()?.as_socket().unwrap_or(address));
        Self { socket, endpoint, service }.listening()
    }

    fn unix(path: &Path, mode: u32) -> io::Result<Self> {
        // A killed server leaves its socket file behind.
        let is_socket = fs::symlink_metadata(path).is_ok_and(|file| file.file_type().is_socket());
        if is_socket && std::os::unix::net::UnixStream::connect(path).is_err() {
            fs::remove_file(path)?;
        }
        let socket = Socket::new(Domain::UNIX, Type::STREAM, None)?;
        socket.bind(&SockAddr::unix(path)?)?;
        let listener =
            Self { socket, endpoint: Endpoint::Unix(path.to_owned()), service: Service::Plain };
        if mode != 0 {
            fs::set_permissions(path, Permissions::from_mode(mode))?;
        }
        listener.listening()
    }

    fn listening(self) -> io::Result<Self> {
        self.socket.set_nonblocking(true)?;
        self.socket.listen(4096)?;
        Ok(self)
    }

    /// Must be called inside the runtime.
    pub fn activate(self) -> io::Result<Acceptor> {
        Ok(match self.endpoint {
            Endpoint::Tcp(_) => Acceptor::Tcp(TcpListener::from_std(self.socket.into())?),
            Endpoint::Unix(path) => {
                Acceptor::Unix(UnixListener::from_std(self.socket.into())?, path)
            }
        })
    }
}

pub enum Acceptor {
    Tcp(TcpListener),
    Unix(UnixListener, PathBuf),
}

pub enum Accepted {
    Tcp(TcpStream),
    Unix(UnixStream),
}

impl Accepted {
    pub fn boxed(self) -> Box<dyn Stream> {
        match self {
            Self::Tcp(stream) => Box::new(stream),
            Self::Unix(stream) => Box::new(stream),
        }
    }
}

impl Acceptor {
    pub async fn accept(&self) -> io::Result<(Accepted, Peer)> {
        match self {
            Self::Tcp(listener) => {
                let (stream, from) = listener.accept().await?;
                stream.set_nodelay(true)?;
                let peer = tcp_peer(&stream, from)?;
                Ok((Accepted::Tcp(stream), peer))
            }
            Self::Unix(listener, path) => {
                let stream = listener.accept().await?.0;
                let address: Box<str> = format!("{}:0", path.display()).into();
                let peer = Peer {
                    local_address: address.clone(),
                    address,
                    descriptor: stream.as_raw_fd(),
                    is_unix: true,
                    ..Peer::default()
                };
                Ok((Accepted::Unix(stream), peer))
            }
        }
    }
}

pub fn tcp_peer(stream: &TcpStream, address: SocketAddr) -> io::Result<Peer> {
    Ok(Peer {
        address: address.to_string().into(),
        local_address: stream.local_addr()?.to_string().into(),
        descriptor: stream.as_raw_fd(),
        is_remote: !address.ip().is_loopback(),
        ..Peer::default()
    })
}

/// Has the system find out when the other side has vanished, within about twice `seconds`.
pub fn keep_alive(stream: &dyn Stream, seconds: u32) -> io::Result<()> {
    // Linux takes no more.
    let seconds = u64::from(seconds).min(32_767);
    let probes = TcpKeepalive::new()
        .with_time(Duration::from_secs(seconds))
        .with_interval(Duration::from_secs(seconds.div_ceil(3)))
        .with_retries(3);
    SockRef::from(&stream.as_fd()).set_tcp_keepalive(&probes)
}

impl Drop for Acceptor {
    fn drop(&mut self) {
        if let Self::Unix(_, path) = self {
            // The next start removes it if this can't.
            let _ = fs::remove_file(path);
        }
    }
}
