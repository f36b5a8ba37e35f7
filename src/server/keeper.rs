//! Runs storage's jobs on other threads, and tells connections when their replies may leave.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::task::{Poll, Waker};
use std::time::Duration;
use std::{mem, panic};

use tokio::sync::Notify;
use tokio::task::JoinSet;
use tokio::time::{self, Instant};
use tracing::info;

use super::service::Shared;
use crate::engine::{Engine, Receipt};
use crate::storage::{self, Sequel, Storage, Verdict};

const TICK: Duration = Duration::from_millis(100);

pub struct Keeper {
    storage: RefCell<Storage>,
    /// The connections whose replies wait for a job.
    waiting: RefCell<Vec<(Receipt, Waker)>>,
    pub is_loaded: Notify,
    is_closing: Cell<bool>,
}

impl Keeper {
    pub fn new(mut storage: Storage, engine: &mut Engine) -> Self {
        storage.load(engine);
        Self {
            storage: storage.into(),
            waiting: RefCell::default(),
            is_loaded: Notify::new(),
            is_closing: Cell::new(false),
        }
    }

    #[inline]
    pub fn verdict(&self, receipt: Receipt) -> Verdict {
        self.storage.borrow().verdict(receipt)
    }

    /// Appends the journal to the log.
    pub fn log(&self, engine: &mut Engine) {
        engine.timed(|engine| self.storage.borrow_mut().commit(engine));
    }

    /// Waits until the verdict is not to wait.
    pub async fn decide(&self, shared: &Shared, receipt: Receipt) -> Verdict {
        let mut has_yielded = false;
        poll_fn(|context| {
            if let Verdict::Wait = self.verdict(receipt) {
                // Other connections that are ready go first, so that one write to the log serves all.
                if !mem::replace(&mut has_yielded, true) {
                    context.waker().wake_by_ref();
                    return Poll::Pending;
                }
                self.log(&mut shared.engine.borrow_mut());
            }
            let verdict @ (Verdict::Send | Verdict::Refuse(_)) = self.verdict(receipt) else {
                self.waiting.borrow_mut().push((receipt, context.waker().clone()));
                shared.host.attention.notify_one();
                return Poll::Pending;
            };
            Poll::Ready(verdict)
        })
        .await
    }

    fn wake_decided(&self) {
        let is_decided =
            |(receipt, _): &mut (Receipt, _)| !matches!(self.verdict(*receipt), Verdict::Wait);
        self.waiting.borrow_mut().extract_if(.., is_decided).for_each(|(_, waker)| waker.wake());
    }

    /// Makes [`Self::run`] finish the work under way and return.
    pub fn close(&self, shared: &Shared) {
        self.is_closing.set(true);
        self.storage.borrow().wind_down();
        shared.host.attention.notify_one();
    }

    /// Returns early only if the data can't be loaded.
    pub async fn run(&self, shared: &Shared) -> Result<(), storage::Error> {
        let (mut jobs, mut sequels) = (JoinSet::new(), Vec::<Sequel>::new());
        let (mut ticks, mut reported_at) = (time::interval(TICK), Instant::now());
        ticks.set_missed_tick_behavior(time::MissedTickBehavior::Delay);
        loop {
            {
                let (storage, engine) =
                    (&mut *self.storage.borrow_mut(), &mut *shared.engine.borrow_mut());
                if !engine.is_busy() {
                    sequels
                        .drain(..)
                        .for_each(|sequel| engine.timed(|engine| sequel(storage, engine)));
                }
                match (&engine.persistence.loading, storage.fatal.take()) {
                    (_, Some(_)) if self.is_closing.get() => return Ok(()),
                    (_, Some(error)) => return Err(error),
                    (None, _) => self.is_loaded.notify_one(),
                    (Some(progress), _) if reported_at.elapsed().as_secs() > 0 => {
                        info!("loading: {:.0}%", progress.percent());
                        reported_at = Instant::now();
                    }
                    (Some(_), _) => {}
                }
                for job in engine.timed(|engine| storage.jobs(engine)) {
                    jobs.spawn_blocking(job);
                }
                if self.is_closing.get() && jobs.is_empty() {
                    return storage.close(engine);
                }
            }
            self.wake_decided();
            tokio::select! {
                Some(ended) = jobs.join_next() => {
                    sequels.push(ended.unwrap_or_else(|error| panic::resume_unwind(error.into_panic())));
                }
                () = shared.host.attention.notified() => {}
                _ = ticks.tick() => {}
            }
        }
    }
}
