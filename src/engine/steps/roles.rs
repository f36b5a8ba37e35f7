//! Becoming a primary or a replica, and what that does to the history.

use tracing::{info, warn};

use super::announce::{announce, seal};
use super::situation::{self, tune};
use super::{answer, departure};
use crate::admission::Situation;
use crate::command::{Arg, Effect, Flags, Write};
use crate::config::Primary;
use crate::engine::parts::Parts;
use crate::engine::parts::history::{History, Offset};
use crate::engine::parts::presets::Presets;
use crate::engine::parts::upstream::FullSync;
use crate::engine::{ClientId, Error};
use crate::id::random_id;
use crate::keyspace::define_board;
use crate::storage::{Mark, StreamPoint};

pub fn become_replica(parts: &mut Parts, primary: Primary, asker: ClientId) {
    info!("following {primary}");
    seal(parts, Some(asker));
    change_primary(parts, Some(primary));
    for id in
        parts.clients.ids(|id, _| parts.waits.of(id).is_some_and(|it| it.cause.is_open_ended()))
    {
        answer::end_wait(parts, id, Some(&Error::Demoted));
    }
}

pub fn become_primary(parts: &mut Parts) {
    info!("no longer following a primary: taking writes");
    change_primary(parts, None);
    branch_history(parts);
}

fn change_primary(parts: &mut Parts, primary: Option<Primary>) {
    parts.config.replicaof = primary;
    parts.presets = Presets::due(false);
    hang_up(parts);
    parts.upstream.start_over();
    tune(parts);
    parts.host.attend();
}

/// Takes over the stream. Replicas learn its new name when they come back.
fn branch_history(parts: &mut Parts) {
    parts.replicas.drop_all(&mut parts.clients);
    parts.stream.history.rename(random_id());
    parts.upstream.forget_source();
    parts.journal.restart();
    // The primary may have raised a cap, and the setting's lower one would then delete members.
    parts.presets = Presets::due(false);
    define_configured_boards(parts);
}

/// Starts feeding a replica. With PSYNC it says how far it has come in which stream.
pub fn attach(
    parts: &mut Parts,
    id: ClientId,
    from: Option<(Box<[u8]>, i64)>,
) -> Result<(), Error> {
    let Parts { clients, replicas, stream, keyspace, .. } = parts;
    if parts.config.replicaof.is_some() && parts.upstream.client().is_none() {
        return Err(Error::NoPrimaryLink);
    } else if replicas.contains(id) {
        return Ok(());
    }
    let (replica, history) = (replicas.introduce(id), &stream.history);
    replica.tracks_offsets = from.is_some();
    // The backlog is not kept for one that wants only a snapshot.
    let offset =
        from.as_ref().filter(|_| !replica.wants_only_snapshot).and_then(|(name, first_wanted)| {
            (*first_wanted as Offset).checked_sub(1).filter(|&at| history.continues(name, at))
        });
    if offset.is_some() {
        clients[id].reply.status(&format!("CONTINUE {}", history.id));
        replicas.syncs.partial += 1;
    } else if from.is_some_and(|(name, _)| *name != *b"?") {
        replicas.syncs.refused_partial += 1;
    }
    replicas.attach(id, offset, keyspace.now);
    let how = if offset.is_some() { "resumes from the backlog" } else { "needs a full sync" };
    info!("the replica {} {how}", clients[id].peer.address);
    Ok(())
}

/// Takes up the role that the settings give, with data that was stored at this point of a stream.
pub fn begin(parts: &mut Parts, point: Option<StreamPoint>) {
    let is_primary = parts.config.replicaof.is_none();
    if let Some(point) = point.filter(|point| point.database < parts.config.databases) {
        parts.stream.start_over(History::starting(point.id, point.offset));
        let replay = &mut parts.upstream.replay;
        (replay.database, replay.is_from_redis) = (point.database, point.came_through_redis);
        // The former run may have sent replicas more under the old name than it has stored.
        if is_primary {
            parts.stream.history.rename(random_id());
        }
    }
    if is_primary {
        parts.upstream.forget_source();
        define_configured_boards(parts);
    }
}

/// As if by ZBOARD DEFINE, so they are stored with the data. A replica has its primary's.
pub fn define_configured_boards(parts: &mut Parts) {
    let obstacles =
        Situation::REPLICA | Situation::LOADING | Situation::REPLACING | Situation::WRITES_PAUSED;
    let obstacles = obstacles | Situation::LOG_FAILS | Situation::BUSY | Situation::PASSING;
    if !parts.presets.are_due() || situation::of_server(parts).intersects(obstacles) {
        return;
    }
    tune(parts);
    let replaces = parts.presets.replace;
    for definition in parts.config.boards.clone() {
        if !replaces && parts.keyspace.boards().definition_of(&definition.pattern).is_some() {
            continue;
        }
        let options = definition.words();
        let name: [Arg; 2] = [b"ZBOARD", b"DEFINE"];
        let words: Vec<Arg> = name.into_iter().chain(options.iter().map(Vec::as_slice)).collect();
        let write = Write { flags: Flags::OWN, words: &words, effect: &Effect::AsGiven };
        parts.keyspace.selected = 0;
        match define_board(&mut parts.keyspace, &definition) {
            Ok(has_changed) => announce(parts, has_changed.then_some(&write)),
            Err(error) => warn!("a zboard setting has no effect: {error}"),
        }
    }
    parts.presets.note_defined(parts.journal.mark() + Mark::from(parts.journal.has_write()));
}

/// Replaces the data by a primary's.
pub fn adopt(parts: &mut Parts, FullSync { keyspace, replay, id, offset }: FullSync) {
    info!("took {} keys from the primary", keyspace.len());
    if replay.skipped > 0 {
        warn!("left out {} keys that zsetd can't hold", replay.skipped);
    }
    parts.keyspace.adopt(keyspace);
    announce(parts, None);
    parts.replicas.drop_all(&mut parts.clients);
    parts.stream.start_over(History::starting(id, offset));
    parts.upstream.replay = replay;
    parts.journal.restart();
    if parts.config.replicaof.is_none() {
        branch_history(parts);
    }
}

/// The data is no longer what the stream made it, so whoever shares the stream must start over.
pub fn forget_history(parts: &mut Parts) {
    parts.replicas.drop_all(&mut parts.clients);
    hang_up(parts);
    parts.stream.start_over(History::default());
    tune(parts);
}

/// Ends the link to the primary. A cause is logged once, however many attempts it ends.
pub fn end_link(parts: &mut Parts, cause: Option<&str>) {
    hang_up(parts);
    if let (Some(cause), Some(primary)) = (cause, &parts.config.replicaof)
        && parts.upstream.error.replace(cause.into()).as_deref() != Some(cause)
    {
        warn!("can't follow {primary}: {cause}");
    }
}

fn hang_up(parts: &mut Parts) {
    let (client, unwanted) = parts.upstream.hang_up(parts.clock.now());
    client.into_iter().for_each(|id| departure::disconnect(parts, id));
    unwanted.into_iter().for_each(|sync| parts.keyspace.free_later(sync));
}

/// Where a server that loads the data as it is now could go on without a full sync.
pub fn stream_point(parts: &Parts) -> Option<StreamPoint> {
    let (history, replay) = (&parts.stream.history, &parts.upstream.replay);
    // No file says which keys are missing.
    (history.is_kept && replay.missing.is_empty() && !parts.journal.is_withheld).then(|| {
        StreamPoint {
            id: history.id.clone(),
            offset: history.end,
            database: if parts.config.replicaof.is_some() {
                replay.database
            } else {
                parts.journal.database()
            },
            came_through_redis: replay.is_from_redis,
        }
    })
}
