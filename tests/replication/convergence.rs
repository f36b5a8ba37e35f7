//! Under seeded writes, a replica and its own replica come to equal the primary.

use std::time::SystemTime;

use fastrand::Rng;

use crate::commands::{
    BOARD_COMMANDS, COMMANDS, EXACT_COMMANDS, PERIOD_COMMANDS, QUEUE_COMMANDS, command,
};
use crate::node::{Node, wait_until};

/// The other commands' deadlines are short, and their keys are soon overwritten.
const LASTING: &str = "ZADD top S M S M S M; ZINCRBY top S M; ZADD low S M S M; ZREM low M
    ZEXPIRE top 900 MEMBERS 2 M M; ZEXPIRE low 800 MEMBERS 1 M; EXPIRE K 700; APPEND trail N";

struct Chain {
    nodes: [Node; 3],
    rng: Rng,
    payload: String,
}

impl Chain {
    fn new(seed: u64) -> Self {
        let mut primary = Node::start();
        primary.ask("ZBOARD DEFINE top HIGH CAP 5\nZBOARD DEFINE low LOW\nZADD k0 1 b 1 a");
        let payload = primary.ask("DUMP k0").replace("\\'", "'");
        let middle = Node::replica_of(&primary);
        let last = Node::replica_of(&middle);
        Self { nodes: [primary, middle, last], rng: Rng::with_seed(seed), payload }
    }

    fn write(&mut self, count: usize) {
        for _ in 0..count {
            let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as i64;
            let writes = (0..self.rng.usize(1..4)).map(|_| {
                let commands = self
                    .rng
                    .choice([
                        COMMANDS,
                        BOARD_COMMANDS,
                        EXACT_COMMANDS,
                        PERIOD_COMMANDS,
                        QUEUE_COMMANDS,
                        LASTING,
                    ])
                    .unwrap();
                command(commands, &mut self.rng, now, &self.payload)
            });
            let writes = writes.collect::<Vec<_>>().join("\n");
            // In a transaction, a blocking command doesn't block.
            let is_wrapped =
                writes.contains("BZ") || writes.contains("BL") || self.rng.u8(..4) == 0;
            self.nodes[0].ask(&if is_wrapped { format!("MULTI\n{writes}\nEXEC") } else { writes });
        }
        self.nodes[1..].iter_mut().for_each(Node::hurry);
    }

    fn assert_equal(&mut self) {
        let [primary, middle, last] = &mut self.nodes;
        middle.assert_equals(primary);
        last.assert_equals(primary);
        assert!(!primary.contents().0.is_empty());
    }
}

#[test]
fn with_a_sound_link() {
    let mut chain = Chain::new(1);
    for _ in 0..4 {
        chain.write(200);
        chain.assert_equal();
    }
    assert_eq!([0, 1].map(|at| chain.nodes[at].syncs()), [[1, 0]; 2]);
}

#[test]
fn with_links_that_are_cut_anywhere() {
    let mut chain = Chain::new(2);
    chain.assert_equal();
    for at in 0..2 {
        let mut rng = Rng::with_seed(at as u64);
        chain.nodes[at].relay.plan().cuts = (0..40).map(|_| rng.u64(..80) << rng.u8(..7)).collect();
        chain.nodes[at].ask("CLIENT KILL TYPE replica");
        wait_until("all the cuts", || {
            chain.write(10);
            chain.nodes[at].relay.plan().cuts.is_empty()
        });
        chain.assert_equal();
        let [full, partial] = chain.nodes[at].syncs();
        assert!(full == 1 && partial > 20, "{full} full syncs and {partial} resumptions");
    }
}

#[test]
fn with_each_server_killed_and_restarted() {
    let mut chain = Chain::new(3);
    for round in 0..9 {
        chain.write(60);
        let cut = chain.rng.u64(..600);
        chain.nodes[round % 2].relay.plan().cuts = [cut].into();
        chain.nodes[round % 3].kill_and_restart();
        chain.write(60);
        if round % 2 == 0 {
            chain.assert_equal();
        }
    }
}
