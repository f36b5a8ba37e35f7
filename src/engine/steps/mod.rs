//! The order in which the parts act. Steps hold no state, and each uses only those above it here.
//!
//! | Step | What it does |
//! |---|---|
//! | `situation` | Asks the parts what is out of the ordinary, and has a command admitted |
//! | `access` | Holds a command against its user's rules |
//! | `announce` | Tells the parts of a change, and ends a unit |
//! | `answer` | Errors, and the ends of waits |
//! | `departure` | Has the parts forget a client |
//! | `roles` | Becoming a primary or a replica |
//! | `stopping` | The way from serving to stopped |
//! | `perform` | Runs one admitted command |
//! | `script`, `queue` | Run the commands of a script and of a transaction |
//! | `settle` | What follows a unit: serving the clients that waited for it |
//! | `dispatch`, `pipeline` | A client's request, and its turn |
//! | `output`, `following`, `persistence`, `chores` | The other ways in from the server |

pub mod access;
mod announce;
mod answer;
pub mod chores;
pub mod departure;
mod dispatch;
pub mod following;
mod look_ahead;
pub mod output;
mod perform;
pub mod persistence;
pub mod pipeline;
mod queue;
mod roles;
mod room;
mod script;
mod settle;
pub mod situation;
mod slots;
pub mod stopping;
