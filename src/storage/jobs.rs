//! Work that is handed to other threads.

use crate::keyspace::Millis;

pub type Work<T> = Box<dyn FnOnce() -> T + Send>;

/// The jobs of one part, each of which gives it a `T`.
pub struct Jobs<T> {
    ready: Vec<Work<T>>,
    unfinished: usize,
}

impl<T> Default for Jobs<T> {
    fn default() -> Self {
        Self { ready: Vec::new(), unfinished: 0 }
    }
}

impl<T: 'static> Jobs<T> {
    pub fn start(&mut self, work: impl FnOnce() -> T + Send + 'static) {
        self.unfinished += 1;
        self.ready.push(Box::new(work));
    }

    /// The jobs that were started since the last call, with their outcomes wrapped.
    pub fn take<U: 'static>(&mut self, wrap: fn(T) -> U) -> impl Iterator<Item = Work<U>> {
        self.ready.drain(..).map(move |work| Box::new(move || wrap(work())) as _)
    }

    pub fn note_end(&mut self) {
        self.unfinished -= 1;
    }

    pub fn is_idle(&self) -> bool {
        self.unfinished == 0
    }
}

/// The record of a kind of work that users can ask for.
#[derive(Clone, Copy, Default)]
pub struct Chore {
    pub is_wanted: bool,
    pub completed: u64,
    /// When the latest attempt failed, if it did.
    pub failed_at: Option<Millis>,
    /// How many have failed in a row.
    pub failures: u64,
    pub all_failures: u64,
    /// Of the attempt under way.
    pub began_at: Option<Millis>,
    /// How long the latest one took.
    pub took: Option<Millis>,
}

impl Chore {
    const RETRY_MILLIS: u64 = 5_000;

    pub fn begin(&mut self, now: Millis) {
        (self.is_wanted, self.began_at) = (false, Some(now));
    }

    pub fn end(&mut self, has_failed: bool, now: Millis) {
        self.took = self.began_at.take().map(|at| now - at);
        self.failures = if has_failed { self.failures + 1 } else { 0 };
        self.failed_at = has_failed.then_some(now);
        self.all_failures += u64::from(has_failed);
        self.completed += u64::from(!has_failed);
    }

    pub fn may_retry(&self, now: Millis) -> bool {
        self.failed_at.is_none_or(|at| now.abs_diff(at) >= Self::RETRY_MILLIS)
    }
}
