//! Redis's snapshot format, as whole files and as the payloads of DUMP. It knows nothing of the
//! clock, the keyspace or where the bytes go.

mod decode;
mod encode;
mod error;
mod extras;
mod format;
mod input;
mod listpack;
mod packed;
mod payload;
mod reader;
mod skip;
mod stream;
#[cfg(test)]
mod tests;
mod writer;

pub use error::Error;
pub use payload::{PayloadError, dump, restore};
pub use reader::{Item, Reader};
pub use writer::Writer;
