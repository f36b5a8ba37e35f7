//! Whose certificates are good. As in Redis, any that an authority vouches for is, whatever host it
//! names; and so is an authority's own, since one self-signed certificate often serves for all.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::verify_server_cert_signed_by_trust_anchor;
use rustls::crypto::{
    CryptoProvider, WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature,
};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::server::{ParsedCertificate, WebPkiClientVerifier};
use rustls::{
    CertificateError, DigitallySignedStruct, DistinguishedName, Error, RootCertStore,
    SignatureScheme,
};

use super::SetupError;
use crate::config::ClientCertificates;

type Signed = Result<HandshakeSignatureValid, Error>;

#[derive(Debug)]
pub struct Trust {
    authorities: Vec<CertificateDer<'static>>,
    roots: Arc<RootCertStore>,
    clients: Arc<dyn ClientCertVerifier>,
    algorithms: WebPkiSupportedAlgorithms,
}

/// What rustls has no name of its own for.
fn cause_of(error: &Error) -> Option<&webpki::Error> {
    let Error::InvalidCertificate(CertificateError::Other(other)) = error else { return None };
    other.0.downcast_ref()
}

pub fn explain(error: &Error) -> String {
    match cause_of(error) {
        Some(webpki::Error::UnsupportedCertVersion) => {
            "the certificate is not X.509 version 3; issue it with an extension, such as subjectAltName".into()
        }
        _ => error.to_string(),
    }
}

impl Trust {
    pub fn new(
        authorities: &[CertificateDer<'static>],
        wanted: ClientCertificates,
        provider: &Arc<CryptoProvider>,
    ) -> Result<Arc<Self>, SetupError> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(authorities.iter().cloned());
        let roots = Arc::new(roots);
        let strict = WebPkiClientVerifier::builder_with_provider(roots.clone(), provider.clone());
        let clients = match wanted {
            ClientCertificates::NotAsked => Ok(WebPkiClientVerifier::no_client_auth()),
            ClientCertificates::Optional => strict.allow_unauthenticated().build(),
            ClientCertificates::Required => strict.build(),
        };
        let clients = clients.map_err(|_| {
            SetupError("tls-ca-cert-file", "no authority's certificate is sound".into())
        })?;
        let algorithms = provider.signature_verification_algorithms;
        Ok(Arc::new(Self { authorities: authorities.to_vec(), roots, clients, algorithms }))
    }

    /// webpki has checked the dates before it objects to an authority's own certificate.
    fn excuse(&self, shown: &CertificateDer, error: Error) -> Result<(), Error> {
        match cause_of(&error) {
            Some(webpki::Error::CaUsedAsEndEntity) if self.authorities.contains(shown) => Ok(()),
            Some(_) => Err(Error::General(explain(&error))),
            None => Err(error),
        }
    }
}

impl ClientCertVerifier for Trust {
    fn offer_client_auth(&self) -> bool {
        self.clients.offer_client_auth()
    }

    fn client_auth_mandatory(&self) -> bool {
        self.clients.client_auth_mandatory()
    }

    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        self.clients.root_hint_subjects()
    }

    fn verify_client_cert(
        &self,
        shown: &CertificateDer,
        chain: &[CertificateDer],
        now: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        let verified = self.clients.verify_client_cert(shown, chain, now).map(drop);
        verified
            .or_else(|error| self.excuse(shown, error))
            .map(|()| ClientCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        shown: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Signed {
        verify_tls12_signature(message, shown, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        shown: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Signed {
        verify_tls13_signature(message, shown, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        shown: &CertificateDer,
        chain: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let verified = ParsedCertificate::try_from(shown).and_then(|parsed| {
            verify_server_cert_signed_by_trust_anchor(
                &parsed,
                &self.roots,
                chain,
                now,
                self.algorithms.all,
            )
        });
        verified
            .or_else(|error| self.excuse(shown, error))
            .map(|()| ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        shown: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Signed {
        verify_tls12_signature(message, shown, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        shown: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Signed {
        verify_tls13_signature(message, shown, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
