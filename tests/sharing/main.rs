//! TLS, the files of users and the HTTP port, through the real program.

mod authority;
mod http;
#[expect(dead_code, reason = "other tests use the rest")]
#[path = "../process/mod.rs"]
mod process;
mod tls;
mod users;
