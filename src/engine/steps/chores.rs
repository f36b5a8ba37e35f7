//! The work that no command asks for.

use super::announce::announce;
use super::persistence::commit;
use super::room::make_room;
use super::settle::{conclude, settle};
use super::situation::{self, read_clock, tune};
use crate::admission::Situation;
use crate::engine::parts::Parts;
use crate::engine::parts::tracking::Post;
use crate::keyspace::Millis;

/// Does a slice of it. Returns whether more is waiting.
pub fn maintain(parts: &mut Parts) -> bool {
    let (now, used_memory) = (read_clock(parts), parts.used_memory());
    if parts.pause.end_by(now) {
        parts.clients.wake_all();
    }
    tune(parts);
    // The stream must end where the last dump says that it does.
    if parts.stats.sample(now, used_memory, &parts.clients.traffic) && parts.stop.is_serving() {
        drop_idle_clients(parts, now);
        drop_lagging_clients(parts, now);
        let has_replicas = parts.replicas.iter().next().is_some();
        parts.stream.keep_alive(has_replicas, &parts.config, now);
        parts.replicas.drop_silent(&mut parts.clients, &parts.config, now);
    }
    let Parts { tracking, clients, channels, config, .. } = parts;
    tracking.keep_to_limit(&mut Post { clients, channels, config });
    let more_is_due = !parts.scripting.is_busy() && parts.keyspace.sweep();
    announce(parts, None);
    settle(parts, None);
    let more_must_go = make_room(parts);
    conclude(parts);
    // No reply waits for these writes, so they would pile up into one long append.
    if more_is_due || more_must_go {
        commit(parts);
    }
    more_is_due || more_must_go
}

fn drop_idle_clients(parts: &mut Parts, now: Millis) {
    let patience = Millis::from(parts.config.timeout) * 1000;
    if patience == 0
        || situation::of_server(parts)
            .intersects(Situation::BUSY | Situation::PASSING | Situation::WRITES_PAUSED)
    {
        return;
    }
    let idle = parts.clients.ids(|id, client| {
        let listens = parts.monitors.contains(id) || parts.channels.has_subscriber(id);
        let replicates = parts.upstream.client() == Some(id) || parts.replicas.contains(id);
        !listens && !replicates && parts.waits.of(id).is_none() && now - client.active_at > patience
    });
    idle.into_iter().for_each(|id| parts.clients.drop_client(id));
}

fn drop_lagging_clients(parts: &mut Parts, now: Millis) {
    let Parts { clients, replicas, channels, stream, config, .. } = parts;
    let limits = config.output_limits;
    if [limits.normal, limits.subscriber, limits.replica].iter().all(|limit| limit.soft == 0) {
        return;
    }
    for id in clients.ids(|id, _| !replicas.contains(id)) {
        let limit = if channels.has_subscriber(id) { limits.subscriber } else { limits.normal };
        clients.apply_soft_limit(id, clients[id].unsent_bytes(), limit, now);
    }
    for (id, replica) in replicas.iter() {
        clients.apply_soft_limit(id, replica.unsent_bytes(&stream.history), limits.replica, now);
    }
}
