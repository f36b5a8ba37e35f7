//! Turns a snapshot into the pieces that a replica is sent, on another thread.

use std::io::{self, Write};

use tokio::sync::mpsc;
use tokio::task;

use crate::engine::{Engine, Transfer, random_id};
use crate::storage::Snapshot;

/// The writer stays this many pieces ahead of the socket.
const PIECES_AHEAD: usize = 4;

/// Takes the snapshot now. Dropping the receiver ends the work.
pub fn start(engine: &Engine, transfer: Transfer) -> mpsc::Receiver<Vec<u8>> {
    let snapshot = Snapshot::for_replica(&engine.keyspace, transfer.database, engine.now());
    let (sender, receiver) = mpsc::channel(PIECES_AHEAD);
    task::spawn_blocking(move || write(snapshot, &transfer, Pieces(sender)));
    receiver
}

fn write(snapshot: Snapshot, transfer: &Transfer, mut output: Pieces) -> io::Result<()> {
    output.write_all(transfer.preamble.as_bytes())?;
    let mark = if transfer.has_end_mark { random_id() } else { String::new() };
    let header = match transfer.has_end_mark {
        true => format!("$EOF:{mark}\r\n"),
        false => format!("${}\r\n", snapshot.clone().write(Length(0))?.0),
    };
    output.write_all(header.as_bytes())?;
    snapshot.write(output)?.write_all(mark.as_bytes())
}

struct Pieces(mpsc::Sender<Vec<u8>>);

impl Write for Pieces {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let piece = &bytes[..bytes.len().min(1 << 18)];
        self.0.blocking_send(piece.to_vec()).map_err(|_| io::ErrorKind::BrokenPipe)?;
        Ok(piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct Length(usize);

impl Write for Length {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
