//! The real world, as the engine sees it.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use nix::libc::{_SC_PAGESIZE, _SC_PHYS_PAGES, sysconf};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::{TimeVal, TimeValLike};
use tokio::sync::Notify;
use tracing::warn;

use super::tls::Credentials;
use crate::Config;
use crate::engine::{CpuTimes, Host, Usage};

pub struct System {
    /// The processor's own counter, which is several times cheaper to read than the system's clock.
    clock: quanta::Clock,
    origin: u64,
    credentials: RefCell<Option<Rc<Credentials>>>,
    /// For the keeper, and for the link to the primary.
    pub attention: Notify,
    pub relink: Notify,
}

impl System {
    pub fn new(credentials: Option<Credentials>) -> Self {
        let (clock, credentials) = (quanta::Clock::new(), RefCell::new(credentials.map(Rc::new)));
        Self {
            origin: clock.raw(),
            clock,
            credentials,
            attention: Notify::new(),
            relink: Notify::new(),
        }
    }

    /// There are some whenever the settings use TLS.
    pub fn credentials(&self) -> Option<Rc<Credentials>> {
        self.credentials.borrow().clone()
    }
}

impl Host for System {
    fn unix_micros(&self) -> i64 {
        SystemTime::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_micros() as i64)
    }

    fn stopwatch(&self) -> u64 {
        self.clock.delta_as_nanos(self.origin, self.clock.raw())
    }

    fn usage(&self) -> Usage {
        let times_of = |who| {
            let times = getrusage(who).expect("a process may ask about itself");
            let duration = |time: TimeVal| Duration::from_micros(time.num_microseconds() as u64);
            CpuTimes { user: duration(times.user_time()), system: duration(times.system_time()) }
        };
        // SAFETY: it only reads constants of the system.
        let [pages, page_size] =
            [_SC_PHYS_PAGES, _SC_PAGESIZE].map(|name| unsafe { sysconf(name) });
        Usage {
            resident_bytes: memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem),
            system_bytes: pages.max(0) as usize * page_size.max(0) as usize,
            process: times_of(UsageWho::RUSAGE_SELF),
            thread: cfg_select! {
                target_os = "linux" => Some(times_of(UsageWho::RUSAGE_THREAD)),
                _ => None,
            },
        }
    }

    fn attend(&self) {
        self.attention.notify_one();
        self.relink.notify_one();
    }

    fn renew_certificates(&self, config: &Config) -> Result<(), String> {
        let renewed = Credentials::renew(config).map_err(|error| error.to_string());
        let renewed = renewed.inspect_err(|error| warn!("TLS stays as it was: {error}"))?;
        self.credentials.replace(renewed.map(Rc::new));
        Ok(())
    }
}
