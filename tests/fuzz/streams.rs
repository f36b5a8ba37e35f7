//! What a primary sends.

use crate::commands::{dialogues, vary};
use crate::fuzz;
use crate::mutation::{mutate, pick};
use crate::notation::{encode, encode_words};
use crate::simulation::{REPLICA, Simulation};

const FOREIGN: &str = "LPUSH k a; SORT k STORE z; SORT; HSETEX h FNX FIELDS 1 a b; SET s 1 IFEQ 2
    MSETEX 1 a b NX PXAT 5; RENAME k z; COPY z k DB 1; MOVE k 1; SWAPDB 0 1; FUNCTION FLUSH; MULTI
    EXEC; SELECT 1; REPLCONF GETACK *; PUBLISH a b";

/// Whatever comes, and in whatever pieces, the offset counts no more than what was applied.
#[test]
fn streams() {
    let dialogues = dialogues();
    let words = |line: &str| line.split_whitespace().map(Vec::from).collect();
    let foreign: Vec<Vec<Vec<u8>>> = FOREIGN.split([';', '\n']).map(words).collect();
    fuzz(2_000, |rng| {
        let skips = if rng.u8(..4) > 0 { "yes" } else { "no" };
        let mut replica = Simulation::with(&[REPLICA, ("skip-unsupported", skips)]);
        replica.engine.set_logging(rng.bool());
        let (lines, mut stream) = (pick(rng, &dialogues), Vec::new());
        for line in lines {
            let line = if rng.u8(..4) == 0 { pick(rng, &foreign) } else { line };
            let command = encode_words(&vary(rng, line, lines));
            stream.extend(match rng.u8(..30) {
                0 => mutate(rng, &command),
                1 | 2 => encode_words(&[b"ECHO", &[b"zsetd:", &command[..]].concat()[..]]),
                _ => command,
            });
        }
        let (primary, mut applied, mut arrived) = (replica.link_up(), 0, 0);
        while arrived < stream.len() {
            arrived = stream.len().min(arrived + rng.usize(1..200));
            let Ok(len) = replica.engine.follow(primary, &stream[applied..arrived]) else { break };
            applied += len;
            replica.wait(rng.i64(0..1000));
            replica.send(1, &encode("ZRANGE z 0 -1"));
        }
        assert!(replica.info("slave_repl_offset").parse::<usize>().unwrap() <= arrived);
        assert_eq!(replica.ask("REPLICAOF NO ONE"), "+OK");
        assert_eq!(replica.ask("SET a 1"), "+OK");
    });
}
