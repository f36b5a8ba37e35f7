//! Lua scripts: their cache, their sandbox, and runs that pause for commands and for other clients.
//!
//! This layer knows RESP, but nothing of commands, keys or clients. Each group of modules below
//! uses only its own and those before it.

#![deny(unsafe_code)]

/// A string's length can leave the scope that pops it:
///
/// ```standalone_crate
/// # #[path = "lua/mod.rs"] mod lua;
/// fn first_item<'f>(frame: &mut lua::Frame<'f, ()>, table: lua::Table<'f>) {
///     _ = table.with_item(frame, 1, |frame, item| Ok(frame.text(item)?.map(<[u8]>::len)));
/// }
/// # fn main() {}
/// ```
///
/// But its bytes can't:
///
/// ```compile_fail
/// # #[path = "lua/mod.rs"] mod lua;
/// fn first_item<'f>(frame: &mut lua::Frame<'f, ()>, table: lua::Table<'f>) {
///     _ = table.with_item(frame, 1, |frame, item| frame.text(item));
/// }
/// # fn main() {}
/// ```
#[expect(unsafe_code)]
mod lua;

mod digest;
mod shebang;
mod text;

mod budget;
mod exchange;
mod json_settings;
mod session;

mod from_resp;
mod to_resp;

mod library;

mod cache;
mod interpreter;
mod run;

pub use cache::Scripts;
pub use run::Run;
pub use session::{Resume, Step};
pub use shebang::ScriptFlags;
#[allow(unused_imports, reason = "callers may hold these without naming them")]
pub use {cache::Script, digest::Digest, exchange::Exchange};

#[cfg(test)]
mod tests;
