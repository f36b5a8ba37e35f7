//! One self-signed certificate, which every server shows and the client trusts.

use std::net::TcpStream;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use anyhow::Result;
use rcgen::{CertifiedKey, KeyPair};
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};

static IDENTITY: LazyLock<CertifiedKey<KeyPair>> = LazyLock::new(|| {
    rcgen::generate_simple_self_signed(["127.0.0.1".into()]).expect("the name is an address")
});

/// Writes the files to `folder`, and gives the flags that serve them on `port`.
pub fn server_flags(folder: &Path, port: u16) -> Result<Vec<String>> {
    let [certificate, key] = ["server.crt", "server.key"].map(|name| folder.join(name));
    std::fs::write(&certificate, IDENTITY.cert.pem())?;
    std::fs::write(&key, IDENTITY.signing_key.serialize_pem())?;
    let settings = [
        ("--tls-port", port.to_string()),
        ("--tls-cert-file", certificate.display().to_string()),
        ("--tls-key-file", key.display().to_string()),
        ("--tls-auth-clients", "no".into()),
    ];
    Ok(settings.into_iter().flat_map(|(flag, value)| [flag.into(), value]).collect())
}

pub fn secure(socket: TcpStream) -> Result<StreamOwned<ClientConnection, TcpStream>> {
    let mut roots = RootCertStore::empty();
    roots.add(IDENTITY.cert.der().clone())?;
    #[expect(deprecated, reason = "as in the server: ring builds with Rust and C alone")]
    let config = ClientConfig::builder().with_root_certificates(roots).with_no_client_auth();
    let name = socket.peer_addr()?.ip().into();
    Ok(StreamOwned::new(ClientConnection::new(Arc::new(config), name)?, socket))
}
