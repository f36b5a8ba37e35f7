//! Plays the files in `transcripts/`. Unless a file says otherwise, its replies are Redis 8.8's.
//!
//! Blocks are separated by blank lines, and each starts on a new engine. A line is one of:
//!
//! ```text
//! # a comment
//! COMMAND argument => reply      client 1 sends a command
//! 2: COMMAND argument => reply   client 2 does
//! 2: => reply                    client 2 has been sent this meanwhile
//! 2: disconnects
//! wait 1500                      milliseconds pass
//! ```

use std::fs;

use crate::simulation::Simulation;

/// Returns the first line that went wrong, with what came instead.
fn play(block: &str) -> Result<(), String> {
    let mut simulation = Simulation::new();
    for line in block.lines().filter(|line| !line.starts_with('#')) {
        let numbered = line.split_once(": ").and_then(|(n, rest)| Some((n.parse().ok()?, rest)));
        let (client, step) = numbered.unwrap_or((1, line));
        if let Some(millis) = step.strip_prefix("wait ") {
            simulation.wait(millis.parse().unwrap());
        } else if step == "disconnects" {
            simulation.disconnect(client);
        } else {
            let (command, wanted) = step.split_once("=>").unwrap();
            let got = simulation.ask_as(client, command);
            if got.trim() != wanted.trim() {
                return Err(format!("{}\n{line}\ngot {got}", block.lines().next().unwrap()));
            }
        }
    }
    Ok(())
}

#[test]
fn every_transcript_plays() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/engine/transcripts");
    let read = |file: std::io::Result<fs::DirEntry>| fs::read_to_string(file?.path());
    let files: Vec<_> = fs::read_dir(folder).unwrap().map(|file| read(file).unwrap()).collect();
    assert!(!files.is_empty());
    let blocks = files.iter().flat_map(|file| file.split("\n\n"));
    let failures: Vec<_> = blocks.filter_map(|block| play(block).err()).collect();
    assert!(failures.is_empty(), "\n{}", failures.join("\n\n"));
}
