//! Who gets past the probes: the same clients as on the main port, as the same users.

use std::net::IpAddr;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use hyper::http::uri::Authority;
use hyper::{StatusCode, header};

use super::{Request, Response, text, with};
use crate::acl::DEFAULT_USER;
use crate::config::ClientCertificates;
use crate::engine::{Engine, Peer, Visitor};

pub enum Rejection {
    Protected,
    NoCertificate,
    Login,
    ForeignHost,
}

impl Rejection {
    pub fn response(self) -> Response {
        let why = match self {
            Self::Login => {
                let response = text(
                    StatusCode::UNAUTHORIZED,
                    "Sign in as a user of this server. With only a password, the user is default.",
                );
                return with(
                    response,
                    header::WWW_AUTHENTICATE,
                    r#"Basic realm="zsetd", charset="UTF-8""#,
                );
            }
            Self::Protected => {
                "zsetd is in protected mode: it has no password, so it serves only its own machine. \
                 Start it with --requirepass, or with --protected-mode no."
            }
            Self::NoCertificate => "This server wants a client certificate: see tls-auth-clients.",
            Self::ForeignHost => {
                "Without a password, zsetd answers to no domain name, which any site could point at \
                 it. Use its address, set a password, or list this name in http-hosts."
            }
        };
        text(StatusCode::FORBIDDEN, why)
    }
}

pub fn admit(request: &Request, peer: &Peer, engine: &mut Engine) -> Result<Visitor, Rejection> {
    let wants_certificate = engine.config().tls.client_certificates == ClientCertificates::Required;
    if peer.is_remote && engine.is_protected() {
        return Err(Rejection::Protected);
    } else if peer.is_tls && wants_certificate && peer.certified_names.is_none() {
        return Err(Rejection::NoCertificate);
    }
    let given = request.headers.get(header::AUTHORIZATION);
    let login =
        given.map(|value| basic_login(value.as_bytes()).ok_or(Rejection::Login)).transpose()?;
    let login = login.as_ref().map(|(user, password)| (&user[..], &password[..]));
    let visitor = engine.admit_visitor(peer, login).ok_or(Rejection::Login)?;
    // Over TLS, a browser has checked the name against our certificate.
    match visitor.knew_password || peer.is_tls || names_us(request, &engine.config().http_hosts) {
        true => Ok(visitor),
        false => Err(Rejection::ForeignHost),
    }
}

fn basic_login(header: &[u8]) -> Option<(Vec<u8>, Vec<u8>)> {
    let (_, encoded) =
        header.split_at_checked(6).filter(|it| it.0.eq_ignore_ascii_case(b"basic "))?;
    let decoded = BASE64_STANDARD.decode(encoded.trim_ascii()).ok()?;
    let colon = memchr::memchr(b':', &decoded)?;
    let user = if colon == 0 { DEFAULT_USER.as_bytes() } else { &decoded[..colon] };
    Some((user.into(), decoded[colon + 1..].into()))
}

/// Whether the request's host is one that no stranger's DNS server answers for. A name without a dot,
/// such as a container's, is looked up in the local network.
fn names_us(request: &Request, listed: &[String]) -> bool {
    let authority =
        request.headers.get(header::HOST).and_then(|it| Authority::try_from(it.as_bytes()).ok());
    authority.is_some_and(|authority| {
        let host = authority.host().to_ascii_lowercase();
        host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
            || !host.contains('.')
            || host.ends_with(".localhost")
            || listed.iter().any(|name| name.eq_ignore_ascii_case(&host))
    })
}
