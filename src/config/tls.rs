//! The settings of TLS.

use std::path::PathBuf;

use super::kind::Choice;

#[derive(Clone, Default)]
pub struct Tls {
    /// 0 for a free one.
    pub port: Option<u16>,
    pub certificate: Option<PathBuf>,
    pub key: Option<PathBuf>,
    pub client_certificate: Option<PathBuf>,
    pub client_key: Option<PathBuf>,
    pub authorities: Option<PathBuf>,
    pub authorities_folder: Option<PathBuf>,
    pub client_certificates: ClientCertificates,
    pub user_name: Option<NameInCertificate>,
    pub replication: bool,
    /// As in Redis, it is read only once TLS is in use.
    pub protocols: String,
    pub prefers_own_ciphers: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum ClientCertificates {
    NotAsked,
    #[default]
    Required,
    Optional,
}

pub const CLIENT_CERTIFICATES: Choice<ClientCertificates> = Choice(&[
    ("no", ClientCertificates::NotAsked),
    ("yes", ClientCertificates::Required),
    ("optional", ClientCertificates::Optional),
]);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NameInCertificate {
    CommonName,
    Uri,
}

pub const NAMES_IN_CERTIFICATE: Choice<Option<NameInCertificate>> = Choice(&[
    ("CN", Some(NameInCertificate::CommonName)),
    ("URI", Some(NameInCertificate::Uri)),
    ("off", None),
]);
