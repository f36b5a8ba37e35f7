//! The data structures. They know nothing of RESP, keys or time.

pub mod algebra;
mod block;
mod buffer;
mod byte_string;
mod chain;
mod cut;
mod field_map;
pub mod hyper_log_log;
mod list;
mod member;
mod memory;
mod set;
mod skiplist;
mod small_bytes;
mod sorted_set;
pub mod stream;
mod table;
mod totals;

pub use byte_string::ByteString;
pub use cut::Ties;
pub use field_map::{FieldMap, Pair};
pub use list::{End, List};
pub use member::{Entry, Member, Probe};
pub use set::{Set, SetBuilder};
pub use skiplist::{Errand, Scouts};
pub use small_bytes::SmallBytes;
pub use sorted_set::{Builder, Direction, Duplicate, SortedSet};
pub use table::{Hash, Place, Sieve, Table};
pub use totals::Totals;
