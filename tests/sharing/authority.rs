//! A certificate authority for one test, and a folder of what it has issued.

use std::fs;
use std::net::TcpStream;
use std::process::Command;
use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use redis::{Client, ClientTlsConfig, Connection, RedisResult, TlsCertificates};
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use tempfile::TempDir;

use crate::process::{PATIENCE, zsetd};

pub struct Authority {
    issuer: CertifiedIssuer<'static, KeyPair>,
    pub folder: TempDir,
}

impl Authority {
    /// It has issued `server` and `ann`.
    pub fn new() -> Self {
        let mut own = CertificateParams::default();
        own.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        let issuer = CertifiedIssuer::self_signed(own, KeyPair::generate().unwrap()).unwrap();
        let authority = Self { issuer, folder: tempfile::tempdir().unwrap() };
        authority.write("ca.crt", &authority.issuer.pem());
        authority.issue("server");
        authority.issue("ann");
        authority
    }

    pub fn issue(&self, name: &str) {
        self.issue_until(name, 4000);
    }

    pub fn issue_until(&self, name: &str, year: i32) {
        let (mut own, key) =
            (CertificateParams::new(["127.0.0.1".into()]).unwrap(), KeyPair::generate().unwrap());
        own.distinguished_name.push(DnType::CommonName, name);
        own.not_after = rcgen::date_time_ymd(year, 1, 1);
        self.write(&format!("{name}.crt"), &own.signed_by(&key, &self.issuer).unwrap().pem());
        self.write(&format!("{name}.key"), &key.serialize_pem());
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap()
    }

    pub fn write(&self, name: &str, contents: &str) {
        fs::write(self.folder.path().join(name), contents).unwrap();
    }

    /// With a plain port and one for TLS.
    pub fn zsetd(&self, flags: &str) -> Command {
        let files =
            "--tls-cert-file server.crt --tls-key-file server.key --tls-ca-cert-file ca.crt";
        let mut command = zsetd();
        command.current_dir(&self.folder).args(["--tls-port", "auto"]);
        command.args(files.split(' ').chain(flags.split_whitespace()));
        command
    }

    /// Trusts this authority, and shows ann's certificate from `shown`.
    pub fn connect(&self, port: u16, shown: Option<&Self>) -> RedisResult<Connection> {
        let client_tls = shown.map(|it| ClientTlsConfig {
            client_cert: it.read("ann.crt").into(),
            client_key: it.read("ann.key").into(),
        });
        let files = TlsCertificates { client_tls, root_cert: Some(self.read("ca.crt").into()) };
        let client = Client::build_with_tls(format!("rediss://127.0.0.1:{port}"), files)?;
        let mut connection = client.get_connection_with_timeout(PATIENCE)?;
        connection.set_read_timeout(Some(PATIENCE))?;
        redis::cmd("PING").exec(&mut connection).map(|()| connection)
    }

    /// Shows no certificate.
    pub fn secure(&self, socket: TcpStream) -> StreamOwned<ClientConnection, TcpStream> {
        let mut roots = RootCertStore::empty();
        roots.add(self.issuer.der().clone()).unwrap();
        #[expect(deprecated, reason = "as in the server: ring builds with Rust and C alone")]
        let config = ClientConfig::builder().with_root_certificates(roots).with_no_client_auth();
        let name = socket.peer_addr().unwrap().ip().into();
        StreamOwned::new(ClientConnection::new(Arc::new(config), name).unwrap(), socket)
    }
}
