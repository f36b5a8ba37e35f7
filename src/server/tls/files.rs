//! Reading certificates and keys.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, UnixTime};
use rustls::sign::CertifiedKey;
use tracing::warn;
use x509_cert::Certificate;
use x509_cert::der::Decode;

use super::{SetupError, trust};
use crate::Config;

const MAX_FILE_BYTES: u64 = 16 << 20;

pub struct Files<'a> {
    pub config: &'a Config,
    pub provider: &'a CryptoProvider,
    /// There is a certificate in use to stay with.
    pub is_renewal: bool,
}

/// A file, and the setting that names it.
struct Source(&'static str, PathBuf);

impl Source {
    fn error(&self, why: impl Display) -> SetupError {
        SetupError(self.0, format!("{}: {why}", self.1.display()))
    }

    fn read(&self) -> Result<Vec<u8>, SetupError> {
        // Opening a pipe would wait for ever, and every client with it.
        if !fs::metadata(&self.1).map_err(|error| self.error(error))?.is_file() {
            return Err(self.error("it is not a regular file"));
        }
        let mut bytes = Vec::new();
        let read =
            File::open(&self.1).and_then(|it| it.take(MAX_FILE_BYTES).read_to_end(&mut bytes));
        read.map_err(|error| self.error(error))?;
        Ok(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).to_vec())
    }

    fn certificates(&self) -> Result<Vec<CertificateDer<'static>>, SetupError> {
        let all: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(&self.read()?).collect();
        match all {
            Ok(all) if all.is_empty() => Err(self.error("it holds no certificate in PEM")),
            all => all.map_err(|_| self.error("its PEM is damaged")),
        }
    }

    /// The library's errors quote lines of the file.
    fn key(&self) -> Result<PrivateKeyDer<'static>, SetupError> {
        let bytes = self.read()?;
        if memchr::memmem::find(&bytes, b"ENCRYPTED").is_some() {
            return Err(self.error("the key is encrypted; give a copy made by `openssl pkey`"));
        }
        PrivateKeyDer::from_pem_slice(&bytes).map_err(|error| match error {
            pem::Error::NoItemsFound => self.error("it holds no private key in PEM"),
            _ => self.error("its PEM is damaged"),
        })
    }
}

impl Files<'_> {
    fn source(&self, setting: &'static str, path: Option<&Path>) -> Result<Source, SetupError> {
        let path = path.ok_or_else(|| SetupError(setting, "TLS needs this setting".into()))?;
        Ok(Source(setting, self.config.folder().join(path)))
    }

    pub fn server_identity(&self) -> Result<Arc<CertifiedKey>, SetupError> {
        let tls = &self.config.tls;
        let certificate = self.source("tls-cert-file", tls.certificate.as_deref())?;
        self.identity(&certificate, &self.source("tls-key-file", tls.key.as_deref())?)
    }

    pub fn client_identity(&self) -> Result<Option<Arc<CertifiedKey>>, SetupError> {
        let tls = &self.config.tls;
        let Some(path) = tls.client_certificate.as_deref() else { return Ok(None) };
        let key = self.source("tls-client-key-file", tls.client_key.as_deref())?;
        self.identity(&self.source("tls-client-cert-file", Some(path))?, &key).map(Some)
    }

    fn identity(
        &self,
        certificate: &Source,
        key: &Source,
    ) -> Result<Arc<CertifiedKey>, SetupError> {
        let chain = certificate.certificates()?;
        let contents = Certificate::from_der(&chain[0]).ok();
        let end = contents.map(|it| it.tbs_certificate().validity().not_after);
        if let Some(end) =
            end.filter(|end| end.to_unix_duration().as_secs() < UnixTime::now().as_secs())
        {
            // As in Redis the server starts with it: its other ports still serve.
            let error = certificate.error(format_args!("it expired on {end}"));
            match self.is_renewal {
                true => return Err(error),
                false => warn!("{error}"),
            }
        }
        let signer = self.provider.key_provider.load_private_key(key.key()?);
        let signer = signer.map_err(|_| {
            key.error("the key must be RSA of 2048 to 4096 bits, P-256, P-384 or Ed25519")
        })?;
        let identity = CertifiedKey::new(chain, signer);
        match identity.keys_match() {
            Ok(()) => Ok(Arc::new(identity)),
            Err(rustls::Error::InconsistentKeys(_)) => {
                Err(key.error(format_args!("it is not the key of {}", certificate.1.display())))
            }
            Err(error) => Err(certificate.error(trust::explain(&error))),
        }
    }

    /// In the folder, what is no certificate is passed over.
    pub fn authorities(
        &self,
        are_needed: bool,
    ) -> Result<Vec<CertificateDer<'static>>, SetupError> {
        let (tls, mut all) = (&self.config.tls, Vec::new());
        if tls.authorities.is_some() || (are_needed && tls.authorities_folder.is_none()) {
            all = self.source("tls-ca-cert-file", tls.authorities.as_deref())?.certificates()?;
        }
        if let Some(path) = tls.authorities_folder.as_deref() {
            let folder = self.source("tls-ca-cert-dir", Some(path))?;
            let entries = fs::read_dir(&folder.1).map_err(|error| folder.error(error))?.flatten();
            all.extend(entries.flat_map(|it| Source(folder.0, it.path()).certificates()).flatten());
            if all.is_empty() && are_needed {
                return Err(folder.error("it holds no certificate in PEM"));
            }
        }
        Ok(all)
    }
}
