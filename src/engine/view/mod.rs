//! What the HTTP port shows. It reads the parts and changes none: a look is no command, uses no key,
//! and leaves expired data to the sweep. Each look needs the right to a command that tells the same.

mod board;
mod figures;
mod histogram;
mod search;

pub use board::BoardQuery;
pub use figures::{CommandFigures, Figures};
pub use search::Search;
use serde_json::Value as Json;

use super::Peer;
use super::parts::Parts;
use super::parts::users::{Account, Reason};
use super::registry::REGISTRY;
use super::steps::{access, situation};
use crate::admission::{Origin, Refusal, Situation};
use crate::command::{Arg, Flags};
use crate::keyspace::{Database, Definition};
use crate::legible;

/// Somebody who has logged in for one request.
pub struct Visitor {
    user: Box<str>,
    pub knew_password: bool,
}

impl Visitor {
    /// As a new client would be: by its name and password, by its certificate, or as a guest.
    pub(super) fn admit(parts: &mut Parts, peer: &Peer, login: Option<(Arg, Arg)>) -> Option<Self> {
        let id = match login {
            Some((user, password)) => parts.users.log_in(user, password).or_else(|| {
                access::note_failed_login(parts, peer, Reason::Password, user);
                None
            }),
            None => access::log_in_by_certificate(parts, peer).or(parts.users.guest()),
        };
        let account = parts.users.account_of(Some(id?))?;
        Some(Self {
            user: account.name.clone(),
            knew_password: login.is_some() && account.user.needs_password(),
        })
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Obstacle {
    #[error("{0}")]
    Invalid(String),
    #[error("{0}.")]
    Forbidden(String),
    #[error("{0}")]
    Unavailable(&'static str),
}

type Result<T = Json> = std::result::Result<T, Obstacle>;

pub struct View<'a> {
    parts: &'a Parts,
    visitor: &'a Visitor,
}

impl<'a> View<'a> {
    pub(super) fn new(parts: &'a Parts, visitor: &'a Visitor) -> Self {
        Self { parts, visitor }
    }

    pub fn board(&self, query: &BoardQuery) -> Result {
        board::look(self, query)
    }

    /// Takes a search a short step further. Returns whether it has found enough, or all there is.
    pub fn search(&self, search: &mut Search) -> Result<bool> {
        search.step(self)
    }

    pub fn findings(&self, search: Search) -> Json {
        search.findings(self)
    }

    pub fn figures(&self) -> Result<Figures> {
        self.require(&[b"INFO"]).map(|()| Figures::of(self.parts))
    }

    pub fn glance(&self) -> Result {
        self.figures().map(|figures| figures.glance())
    }

    fn account(&self) -> Result<&'a Account> {
        let account = self.parts.users.named(self.visitor.user.as_bytes());
        account.ok_or_else(|| Obstacle::Forbidden("Your user has been deleted".into()))
    }

    fn require(&self, words: &[Arg]) -> Result<()> {
        let verdict = self.account()?.judge(REGISTRY.resolve(words).expect("it is one of ours"));
        verdict.map_err(|denial| Obstacle::Forbidden(denial.explain(&self.visitor.user, true)))
    }

    fn require_reading(&self, key: Arg) -> Result<()> {
        self.require(&[b"ZSTANDINGS", key])
            .or_else(|_| self.require(&[b"ZRANGE", key, b"0", b"-1"]))
    }

    /// Unless a client's read would be refused now, or have to wait for the data to be whole.
    fn database(&self, index: usize) -> Result<&'a Database> {
        let situation = situation::of_server(self.parts) - Situation::ALL_PAUSED;
        let admitted = situation::admit(self.parts, Flags::READONLY, Origin::Client, situation);
        admitted.map_err(|refusal| Obstacle::Unavailable(explain(refusal)))?;
        let database = self.parts.keyspace.databases().get(index);
        database.ok_or_else(|| Obstacle::Invalid(format!("There is no database {index}.")))
    }

    /// As ZBOARD DEFINE takes it, if there is one that the user may know of.
    fn definition_of(&self, key: Arg) -> Option<String> {
        let words = self.parts.keyspace.boards().governing(key).map(Definition::words)?;
        self.require(&[b"ZBOARD", b"INFO", key]).ok()?;
        Some(legible::text_of(&words.join(&b' ')))
    }
}

/// Why clients should not be sent here now, if there is a reason. A pause is none, since it refuses
/// nothing.
pub fn hindrance(parts: &Parts) -> Option<&'static str> {
    let mut situation =
        situation::of_server(parts) - Situation::ALL_PAUSED - Situation::WRITES_PAUSED;
    let mut write = Flags::WRITE | Flags::DENYOOM;
    if situation.contains(Situation::REPLICA) {
        situation -= Situation::REPLICA | Situation::FEW_REPLICAS;
        situation.set(Situation::STALE, parts.upstream.client().is_none());
        write -= Flags::DENYOOM;
    }
    match situation.contains(Situation::STOPPING) {
        true => Some("The server is stopping."),
        false => situation::admit(parts, write, Origin::Client, situation).err().map(explain),
    }
}

fn explain(refusal: Refusal) -> &'static str {
    match refusal {
        Refusal::Loading => "The data is being loaded.",
        Refusal::PrimaryDown => "This replica has no link to its primary.",
        Refusal::NoReplicas => "Writes are refused: there are too few good replicas.",
        Refusal::OutOfMemory => "Writes are refused: the data is over maxmemory.",
        Refusal::LogFails => "Writes are refused: the log can't be written.",
        Refusal::DumpFails => "Writes are refused: the dump can't be written.",
        Refusal::Busy => "A slow script keeps the server busy.",
        _ => "Commands wait while the log is being mended.",
    }
}
