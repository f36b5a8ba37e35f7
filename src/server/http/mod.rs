//! The HTTP port: the page and its data, metrics, and the two probes. It changes no data.

mod api;
mod gate;
mod metrics;

use std::convert::Infallible;
use std::pin::pin;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::Full;
use hyper::header::{self, HeaderName, HeaderValue};
use hyper::http::request::Parts as Request;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::time;

use super::listen::Stream;
use super::service::Shared;
use crate::engine::Peer;

type Response = hyper::Response<Full<Bytes>>;

/// For a request's head, also on a connection that is idle, and for the last reply to be taken.
const PATIENCE: Duration = Duration::from_secs(20);
/// So that no client holds a connection for ever by never reading.
const LIFETIME: Duration = Duration::from_secs(300);
const MAX_HEAD_BYTES: usize = 64 * 1024;

const TEXT: &str = "text/plain; charset=utf-8";
const SCRIPT: &str = "text/javascript; charset=utf-8";

macro_rules! files {
    ($($name:literal $kind:expr,)+) => {
        &[$((concat!("/", $name), $kind, include_str!(concat!("../../page/", $name)))),+]
    };
}

/// Each with its path and its type.
const FILES: &[(&str, &str, &str)] = files![
    "index.html" "text/html; charset=utf-8",
    "style.css" "text/css; charset=utf-8",
    "icon.svg" "image/svg+xml",
    "address.js" SCRIPT,
    "api.js" SCRIPT,
    "board.js" SCRIPT,
    "dom.js" SCRIPT,
    "glance.js" SCRIPT,
    "histogram.js" SCRIPT,
    "main.js" SCRIPT,
    "rows.js" SCRIPT,
    "sets.js" SCRIPT,
];

const ALWAYS: [(&str, &str); 5] = [
    ("cache-control", "no-store"),
    ("content-security-policy", "default-src 'self'; base-uri 'none'; frame-ancestors 'none'"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "no-referrer"),
    ("x-content-type-options", "nosniff"),
];

pub async fn serve(socket: Box<dyn Stream>, peer: Peer, shared: &Shared) {
    let service = service_fn(|request| async {
        Ok::<_, Infallible>(answer(&request.into_parts().0, &peer, shared).await)
    });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(PATIENCE).max_buf_size(MAX_HEAD_BYTES);
    let mut connection = pin!(builder.serve_connection(TokioIo::new(socket), service));
    if time::timeout(LIFETIME, connection.as_mut()).await.is_err() {
        connection.as_mut().graceful_shutdown();
        _ = time::timeout(PATIENCE, connection).await;
    }
}

async fn answer(request: &Request, peer: &Peer, shared: &Shared) -> Response {
    let path = request.uri.path();
    if ![Method::GET, Method::HEAD].contains(&request.method) {
        return with(
            text(StatusCode::METHOD_NOT_ALLOWED, "This port only reads."),
            header::ALLOW,
            "GET, HEAD",
        );
    }
    let visitor = match path {
        "/healthz" => return text(StatusCode::OK, "ok"),
        "/readyz" => return readiness(shared),
        _ => gate::admit(request, peer, &mut shared.engine.borrow_mut()),
    };
    let visitor = match visitor {
        Ok(visitor) => visitor,
        Err(rejection) => return rejection.response(),
    };
    match path {
        "/metrics" => metrics::answer(&shared.engine.borrow().view(&visitor)),
        "/login" if !request.headers.contains_key(header::AUTHORIZATION) => {
            gate::Rejection::Login.response()
        }
        "/login" => with(text(StatusCode::SEE_OTHER, "Signed in."), header::LOCATION, "./"),
        "/api/sets" => api::sets(request, &visitor, shared).await,
        "/api/board" => api::board(request, &shared.engine.borrow().view(&visitor)),
        "/api/server" => api::server(&shared.engine.borrow().view(&visitor)),
        _ => file(if path == "/" { "/index.html" } else { path }),
    }
}

fn readiness(shared: &Shared) -> Response {
    match shared.engine.borrow().hindrance() {
        None => text(StatusCode::OK, "ready"),
        Some(why) => text(StatusCode::SERVICE_UNAVAILABLE, why),
    }
}

fn file(path: &str) -> Response {
    match FILES.iter().find(|(own, ..)| *own == path) {
        Some(&(_, kind, contents)) => respond(StatusCode::OK, kind, contents),
        None => text(StatusCode::NOT_FOUND, "There is nothing here. The page is at /."),
    }
}

fn text(status: StatusCode, line: &str) -> Response {
    respond(status, TEXT, format!("{line}\n"))
}

fn respond(status: StatusCode, kind: &'static str, body: impl Into<Bytes>) -> Response {
    let mut response = Response::new(Full::new(body.into()));
    *response.status_mut() = status;
    let add = |response, (name, value)| with(response, HeaderName::from_static(name), value);
    ALWAYS.into_iter().fold(with(response, header::CONTENT_TYPE, kind), add)
}

fn with(mut response: Response, name: HeaderName, value: &'static str) -> Response {
    response.headers_mut().insert(name, HeaderValue::from_static(value));
    response
}
