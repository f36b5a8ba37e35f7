//! A fixed address for a server that comes and goes, and a link that breaks when told to.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

#[derive(Default)]
pub struct Plan {
    /// With none, connections are closed at once.
    pub target: Option<SocketAddr>,
    /// How many of the target's bytes each of the next connections passes on.
    pub cuts: VecDeque<u64>,
    /// Likewise for those after them.
    pub limit: Option<u64>,
    /// How many connections have reached their limit.
    pub cuts_made: usize,
    is_over: bool,
}

pub struct Relay {
    pub address: SocketAddr,
    plan: Arc<Mutex<Plan>>,
}

impl Relay {
    pub fn to(target: SocketAddr) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let plan = Arc::new(Mutex::new(Plan { target: Some(target), ..Plan::default() }));
        let relay = Self { address: listener.local_addr().unwrap(), plan: plan.clone() };
        thread::spawn(move || {
            for near in listener.incoming().flatten() {
                let mut now = plan.lock().unwrap();
                if now.is_over {
                    return;
                }
                let Some(Ok(far)) = now.target.map(TcpStream::connect) else { continue };
                let (near, far) = (Arc::new(near), Arc::new(far));
                let limit = now.cuts.pop_front().or(now.limit).unwrap_or(u64::MAX);
                pump(far.clone(), near.clone(), limit, plan.clone());
                pump(near, far, u64::MAX, plan.clone());
            }
        });
        relay
    }

    pub fn plan(&self) -> MutexGuard<'_, Plan> {
        self.plan.lock().unwrap()
    }
}

fn pump(from: Arc<TcpStream>, to: Arc<TcpStream>, limit: u64, plan: Arc<Mutex<Plan>>) {
    thread::spawn(move || {
        _ = to.set_nodelay(true);
        let copied = io::copy(&mut (&*from).take(limit), &mut &*to);
        plan.lock().unwrap().cuts_made += usize::from(copied.is_ok_and(|len| len == limit));
        _ = (to.shutdown(Shutdown::Both), from.shutdown(Shutdown::Both));
    });
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.plan().is_over = true;
        _ = TcpStream::connect(self.address);
    }
}
