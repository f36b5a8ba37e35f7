//! What Linux knows of a process, and which cores it may use.

use std::fs::read_to_string;
use std::time::Duration;

use anyhow::{Context, Result};
pub use cores::{pin, threads_cpu_time};
use nix::sys::resource::{Resource, getrlimit, setrlimit};

#[derive(Clone, Copy)]
pub enum Core {
    First,
    Last,
    Any,
}

#[cfg(target_os = "linux")]
mod cores {
    use std::sync::LazyLock;

    use nix::sched::{CpuSet, sched_getaffinity, sched_setaffinity};
    use nix::unistd::Pid;

    use super::{Context, Core, Duration, Result};

    /// Binds this thread, and all that it starts from now on.
    pub fn pin(core: Core) -> Result<()> {
        const THIS_THREAD: Pid = Pid::from_raw(0);
        static ALLOWED: LazyLock<nix::Result<CpuSet>> =
            LazyLock::new(|| sched_getaffinity(THIS_THREAD));
        let allowed = (*ALLOWED)?;
        let mut numbers = (0..CpuSet::count()).filter(|&n| allowed.is_set(n) == Ok(true));
        let number = match core {
            Core::First => numbers.next(),
            Core::Last => numbers.next_back(),
            Core::Any => return Ok(sched_setaffinity(THIS_THREAD, &allowed)?),
        };
        let mut only = CpuSet::new();
        only.set(number.context("no core is allowed")?)?;
        Ok(sched_setaffinity(THIS_THREAD, &only)?)
    }

    /// The sum of every thread's schedstat, which also keeps the threads that have ended.
    pub fn threads_cpu_time(pid: u32) -> Result<Duration> {
        Ok(nix::time::clock_getcpuclockid(Pid::from_raw(pid as i32))?.now()?.into())
    }
}

/// Lets `cargo bench` build on other systems.
#[cfg(not(target_os = "linux"))]
mod cores {
    use super::{Core, Duration, Result};

    pub fn pin(_: Core) -> Result<()> {
        anyhow::bail!("binding to a core needs Linux")
    }

    pub fn threads_cpu_time(_: u32) -> Result<Duration> {
        anyhow::bail!("another process's CPU clock needs Linux")
    }
}

/// User and kernel time of all threads, and of the children that the process has waited for.
pub fn cpu_time(pid: u32) -> Result<Duration> {
    const TICK: Duration = Duration::from_millis(10);
    let stat = read_to_string(format!("/proc/{pid}/stat"))?;
    let (_, after_name) = stat.rsplit_once(") ").context("/proc/PID/stat has no name")?;
    let cutime_and_cstime = after_name.split(' ').skip(13).take(2).map(str::parse::<u32>);
    Ok(threads_cpu_time(pid)? + TICK * cutime_and_cstime.sum::<Result<u32, _>>()?)
}

/// From smaps_rollup, which is exact where the counters in `status` lag.
pub fn resident_bytes(pid: u32) -> Result<f64> {
    size_in(pid, "smaps_rollup", "Rss")
}

/// The most resident memory since [`reset_peak`].
pub fn peak_bytes(pid: u32) -> Result<f64> {
    size_in(pid, "status", "VmHWM")
}

pub fn reset_peak(pid: u32) -> Result<()> {
    Ok(std::fs::write(format!("/proc/{pid}/clear_refs"), "5")?)
}

fn size_in(pid: u32, file: &str, name: &str) -> Result<f64> {
    let text = read_to_string(format!("/proc/{pid}/{file}"))?;
    let size = field(&text, name).with_context(|| format!("{file} has no {name}"))?;
    Ok(size.trim_end_matches(" kB").parse::<f64>()? * 1024.0)
}

/// The value of a `name: value` line, as in /proc and in INFO.
pub fn field<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let mut pairs = text.lines().filter_map(|line| line.split_once(':'));
    pairs.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim())
}

/// For this process, and the servers that it starts afterwards.
pub fn allow_open_files(count: u64) -> Result<()> {
    let (soft, hard) = getrlimit(Resource::RLIMIT_NOFILE)?;
    setrlimit(Resource::RLIMIT_NOFILE, soft.max(count), hard)
        .with_context(|| format!("{count} open files are needed, and `ulimit -Hn` is {hard}"))
}

pub fn describe() -> Result<String> {
    let processors = read_to_string("/proc/cpuinfo")?;
    let model = field(&processors, "model name").unwrap_or(std::env::consts::ARCH);
    let cores = std::thread::available_parallelism()?;
    let kernel = read_to_string("/proc/sys/kernel/osrelease")?;
    Ok(format!("{model}, {cores} cores, Linux {}.", kernel.trim()))
}
