//! TLS: the certificates in use, and handshakes with clients and with a primary.

mod files;
mod names;
mod trust;

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use files::Files;
use rustls::crypto::ring;
use rustls::pki_types::ServerName;
use rustls::sign::SingleCertAndKey;
use rustls::version::{TLS12, TLS13};
use rustls::{ClientConfig, ClientConnection, ServerConfig, SupportedProtocolVersion};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::time;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;
use trust::Trust;

use crate::Config;
use crate::config::{ClientCertificates, NameInCertificate};
use crate::engine::Peer;

const HANDSHAKE_PATIENCE: Duration = Duration::from_secs(10);
/// The type of the record that a handshake starts with.
const HANDSHAKE: u8 = 22;
/// For a client that speaks plain text. `zsetd ping` takes it as a sign of life.
pub const NEEDS_TLS: &str = "ERR this port needs TLS";

/// Its text starts with the setting that is at fault.
#[derive(Debug, thiserror::Error)]
#[error("{0}: {1}")]
pub struct SetupError(&'static str, String);

/// All that the settings of TLS come to. Connections keep the one that they began with.
pub struct Credentials {
    for_clients: Arc<ServerConfig>,
    /// A probe has no certificate, so it is each request that is refused for lack of one.
    for_http: Arc<ServerConfig>,
    for_primary: Arc<ClientConfig>,
    user_name: Option<NameInCertificate>,
}

impl Credentials {
    /// `None` if nothing uses TLS.
    pub fn load(config: &Config) -> Result<Option<Self>, SetupError> {
        config.uses_tls().then(|| Self::read(config, false)).transpose()
    }

    /// The same, but it refuses a certificate that has expired.
    pub fn renew(config: &Config) -> Result<Option<Self>, SetupError> {
        config.uses_tls().then(|| Self::read(config, true)).transpose()
    }

    fn read(config: &Config, is_renewal: bool) -> Result<Self, SetupError> {
        #[expect(deprecated, reason = "it lacks post-quantum key exchange, but builds in seconds")]
        let (tls, provider) = (&config.tls, Arc::new(ring::default_provider()));
        let (files, versions) =
            (Files { config, provider: &provider, is_renewal }, versions(&tls.protocols)?);
        let unfit = |error: rustls::Error| SetupError("tls-protocols", error.to_string());
        let (own, as_client) = (files.server_identity()?, files.client_identity()?);
        let needs_authorities =
            tls.replication || tls.client_certificates != ClientCertificates::NotAsked;
        let authorities = files.authorities(needs_authorities)?;
        let trust = |wanted| Trust::new(&authorities, wanted, &provider);

        let server = |wanted| -> Result<_, SetupError> {
            let mut server = ServerConfig::builder_with_provider(provider.clone())
                .with_protocol_versions(&versions)
                .map_err(unfit)?
                .with_client_cert_verifier(trust(wanted)?)
                .with_cert_resolver(Arc::new(SingleCertAndKey::from(own.clone())));
            server.ignore_client_order = tls.prefers_own_ciphers;
            Ok(Arc::new(server))
        };
        let for_primary = ClientConfig::builder_with_provider(provider.clone())
            .with_protocol_versions(&versions)
            .map_err(unfit)?
            .dangerous()
            .with_custom_certificate_verifier(trust(ClientCertificates::NotAsked)?)
            .with_client_cert_resolver(Arc::new(SingleCertAndKey::from(
                as_client.unwrap_or(own.clone()),
            )));
        Ok(Self {
            for_clients: server(tls.client_certificates)?,
            for_http: server(match tls.client_certificates {
                ClientCertificates::NotAsked => ClientCertificates::NotAsked,
                _ => ClientCertificates::Optional,
            })?,
            for_primary: Arc::new(for_primary),
            user_name: tls.user_name,
        })
    }

    pub async fn accept_client(
        &self,
        socket: TcpStream,
        peer: &mut Peer,
    ) -> io::Result<Option<TlsStream<TcpStream>>> {
        self.accept(&self.for_clients, socket, peer, format!("-{NEEDS_TLS}\r\n")).await
    }

    pub async fn accept_http(
        &self,
        socket: TcpStream,
        peer: &mut Peer,
    ) -> io::Result<Option<TlsStream<TcpStream>>> {
        let refusal =
            "HTTP/1.1 400 Bad Request\r\ncontent-length: 26\r\n\r\nThis port needs https://.\n";
        self.accept(&self.for_http, socket, peer, refusal.into()).await
    }

    /// `None` if the peer never begins a handshake: it leaves, or speaks plain text and gets `refusal`.
    async fn accept(
        &self,
        config: &Arc<ServerConfig>,
        mut socket: TcpStream,
        peer: &mut Peer,
        refusal: String,
    ) -> io::Result<Option<TlsStream<TcpStream>>> {
        let handshake = async {
            let mut first = [0];
            if socket.peek(&mut first).await? == 0 || first != [HANDSHAKE] {
                // Closing with unread input would reset the connection, and lose the refusal.
                _ = socket.try_read(&mut [0; 4096]);
                _ = socket.write_all(refusal.as_bytes()).await;
                return Ok(None);
            }
            TlsAcceptor::from(config.clone()).accept(socket).await.map(Some)
        };
        let stream = time::timeout(HANDSHAKE_PATIENCE, handshake).await??;
        let shown = stream.as_ref().and_then(|it| it.get_ref().1.peer_certificates()?.first());
        peer.is_tls = true;
        peer.certified_names = shown.map(|it| names::in_certificate(it, self.user_name).into());
        Ok(stream)
    }

    pub fn connect(&self, host: &str, address: SocketAddr) -> io::Result<ClientConnection> {
        let name = ServerName::try_from(host.to_owned()).unwrap_or(address.ip().into());
        ClientConnection::new(self.for_primary.clone(), name).map_err(io::Error::other)
    }
}

/// Older versions may be listed too, and are never spoken.
fn versions(setting: &str) -> Result<Vec<&'static SupportedProtocolVersion>, SetupError> {
    let unfit = || SetupError("tls-protocols", "it must list TLSv1.2, TLSv1.3 or both".into());
    let (setting, mut versions) =
        (if setting.is_empty() { "TLSv1.2 TLSv1.3" } else { setting }, vec![]);
    for name in setting.to_ascii_lowercase().split_whitespace() {
        match name {
            "tlsv1.2" => versions.push(&TLS12),
            "tlsv1.3" => versions.push(&TLS13),
            "tlsv1" | "tlsv1.1" => tracing::warn!("{name} in tls-protocols has no effect"),
            _ => return Err(unfit()),
        }
    }
    if versions.is_empty() { Err(unfit()) } else { Ok(versions) }
}
