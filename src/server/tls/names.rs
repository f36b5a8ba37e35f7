//! The names in a client's certificate that may stand for a user.

use x509_cert::Certificate;
use x509_cert::der::Decode;
use x509_cert::ext::pkix::SubjectAltName;
use x509_cert::ext::pkix::name::GeneralName;

use crate::config::NameInCertificate;

pub fn in_certificate(der: &[u8], kind: Option<NameInCertificate>) -> Vec<String> {
    let Some((kind, Ok(certificate))) = kind.map(|kind| (kind, Certificate::from_der(der))) else {
        return Vec::new();
    };
    let contents = certificate.tbs_certificate();
    match kind {
        NameInCertificate::CommonName => {
            let name = contents.subject().common_name().ok().flatten();
            name.iter().map(|name| name.value().to_string()).collect()
        }
        NameInCertificate::Uri => {
            let names = contents.get_extension::<SubjectAltName>().ok().flatten();
            let uri = |name| match name {
                GeneralName::UniformResourceIdentifier(uri) => Some(uri.to_string()),
                _ => None,
            };
            names.into_iter().flat_map(|(_, names)| names.0).filter_map(uri).collect()
        }
    }
}
