//! The real program with a folder of its own. Its replicas reach it through its relay.

use std::fs;
use std::time::{Duration, Instant};

use tempfile::{TempDir, tempdir};

use crate::client::Client;
use crate::data::{Data, read_data};
use crate::process::Zsetd;
use crate::relay::Relay;

pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !condition() {
        assert!(Instant::now() < deadline, "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(2));
    }
}

pub struct Node {
    process: Option<Zsetd>,
    client: Client,
    pub relay: Relay,
    folder: TempDir,
}

fn launch(folder: &TempDir) -> Zsetd {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_zsetd"));
    command.env_remove("ZSETD_REQUIREPASS").env_remove("NOTIFY_SOCKET");
    command.arg(folder.path().join("zsetd.conf")).args(["--port", "0", "--dir"]).arg(folder.path());
    Zsetd::start(&mut command)
}

impl Node {
    pub fn start() -> Self {
        let folder = tempdir().unwrap();
        // A ping would move the offsets that the tests compare.
        let settings = "appendonly yes\nsave \"\"\nrepl-ping-replica-period 3600\n";
        fs::write(folder.path().join("zsetd.conf"), settings).unwrap();
        let process = launch(&folder);
        let (client, relay) = (Client::connect(process.address), Relay::to(process.address));
        Self { process: Some(process), client, relay, folder }
    }

    pub fn replica_of(primary: &Self) -> Self {
        let mut replica = Self::start();
        replica.follow(primary);
        replica
    }

    pub fn follow(&mut self, primary: &Self) {
        let port = primary.relay.address.port();
        assert_eq!(self.ask(&format!("REPLICAOF 127.0.0.1 {port}\nCONFIG REWRITE")), "+OK +OK");
    }

    pub fn kill_and_restart(&mut self) {
        self.relay.plan().target = None;
        self.process = None;
        let address = self.process.insert(launch(&self.folder)).address;
        (self.client, self.relay.plan().target) = (Client::connect(address), Some(address));
    }

    pub fn connect(&self) -> Client {
        Client::connect(self.process.as_ref().unwrap().address)
    }

    pub fn ask(&mut self, commands: &str) -> String {
        self.client.ask(commands)
    }

    /// Empty if there is no such field.
    pub fn info(&mut self, field: &str) -> String {
        let info = self.ask("INFO");
        let mut lines = info.split("\\r\\n");
        lines.find_map(|line| line.strip_prefix(field)?.strip_prefix(':')).unwrap_or("").to_owned()
    }

    /// How many full syncs and resumptions it has served.
    pub fn syncs(&mut self) -> [u32; 2] {
        ["sync_full", "sync_partial_ok"].map(|field| self.info(field).parse().unwrap())
    }

    /// A change of settings ends the pause between two attempts to connect.
    pub fn hurry(&mut self) {
        self.ask("CONFIG SET replica-priority 100");
    }

    pub fn contents(&mut self) -> (Data, String) {
        let data = read_data(|command| self.ask(command));
        (data, self.ask("SELECT 0\nZBOARD LIST"))
    }

    pub fn catch_up(&mut self, primary: &mut Self) {
        let position =
            |node: &mut Self| ["master_replid", "master_repl_offset"].map(|it| node.info(it));
        wait_until("the replica to catch up", || {
            self.hurry();
            self.info("master_link_status") == "up" && position(self) == position(primary)
        });
    }

    /// Compares only while nothing expires on the primary, so a difference is never forgiven.
    pub fn assert_equals(&mut self, primary: &mut Self) {
        wait_until("the primary's data to stand still", || {
            let due = primary.contents();
            self.catch_up(primary);
            let found = self.contents();
            let stood_still = primary.contents() == due;
            assert!(!stood_still || found == due, "{found:?}\nin place of\n{due:?}");
            stood_still
        });
    }
}
