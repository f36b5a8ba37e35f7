//! CLIENT LIST, and INFO's section on clients.

use super::Report;
use crate::engine::ClientId;
use crate::engine::parts::Parts;
use crate::engine::parts::channels::Channels;
use crate::engine::parts::clients::Client;
use crate::engine::parts::replicas::Replicas;
use crate::engine::parts::tracking::Modes;
use crate::engine::parts::upstream::Upstream;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Normal,
    Subscriber,
    Primary,
    Replica,
}

impl Kind {
    pub fn of(id: ClientId, channels: &Channels, replicas: &Replicas, upstream: &Upstream) -> Self {
        match channels.has_subscriber(id) {
            _ if upstream.client() == Some(id) => Self::Primary,
            _ if replicas.contains(id) => Self::Replica,
            true => Self::Subscriber,
            false => Self::Normal,
        }
    }
}

fn kind_of(parts: &Parts, id: ClientId) -> Kind {
    Kind::of(id, &parts.channels, &parts.replicas, &parts.upstream)
}

pub fn report(parts: &Parts, report: &mut Report) {
    let all = || parts.clients.iter();
    let most = |bytes: fn(&Client) -> usize| all().map(|(_, it)| bytes(it)).max().unwrap_or(0);
    let has_deadline = |id| parts.waits.of(id).is_some_and(|wait| wait.deadline.is_some());
    report
        .field("connected_clients", all().filter(|&(id, _)| !parts.replicas.contains(id)).count());
    report.field("maxclients", parts.config.maxclients);
    report.field("client_recent_max_input_buffer", most(|client| client.buffers.input));
    report.field("client_recent_max_output_buffer", most(Client::unsent_bytes));
    let held = parts.clients.ids(|_, client| client.is_held).len();
    report.field("blocked_clients", parts.waits.len() + held);
    report.field("pubsub_clients", parts.channels.subscribers());
    report.field("watching_clients", parts.watchers.len());
    report.field("clients_in_timeout_table", all().filter(|&(id, _)| has_deadline(id)).count());
    report.field("total_watched_keys", parts.watchers.keys());
    report.field("total_blocking_keys", parts.waits.keys());
    report.field("total_blocking_keys_on_nokey", parts.waits.keys_heeding_absence());
    report.field("tracking_clients", parts.tracking.clients());
    report.zeros("cluster_connections");
}

pub fn list(parts: &Parts, kind: Option<Kind>, serials: &[u64]) -> String {
    let mut ids = parts.clients.ids(|id, client| {
        (serials.is_empty() || serials.binary_search(&client.serial).is_ok())
            && kind.is_none_or(|kind| kind == kind_of(parts, id))
    });
    ids.sort_by_key(|&id| parts.clients[id].serial);
    ids.into_iter().map(|id| describe(parts, id)).collect()
}

fn flags(parts: &Parts, id: ClientId) -> String {
    let (client, kind, tracker) = (&parts.clients[id], kind_of(parts, id), parts.tracking.of(id));
    let all = [
        ('O', parts.monitors.contains(id)),
        ('S', kind == Kind::Replica),
        ('M', kind == Kind::Primary),
        ('P', kind == Kind::Subscriber),
        ('x', client.transaction.is_some()),
        ('b', parts.waits.of(id).is_some() || client.is_held),
        ('t', tracker.is_some()),
        ('R', tracker.is_some_and(|it| it.has_lost_redirect)),
        ('B', tracker.is_some_and(|it| it.modes.contains(Modes::BCAST))),
        ('U', client.peer.is_unix),
        ('e', client.resists_eviction),
        ('T', client.spares_keys),
    ];
    let flags: String = all.into_iter().filter_map(|(flag, has)| has.then_some(flag)).collect();
    if flags.is_empty() { "N".to_owned() } else { flags }
}

pub fn describe(parts: &Parts, id: ClientId) -> String {
    let (client, now) = (&parts.clients[id], parts.keyspace.now);
    let Client { serial, peer, name, database, library_name, library_version, .. } = client;
    let [channels, patterns, shards] = parts.channels.counts_of(id);
    format!(
        "id={serial} addr={} laddr={} fd={} name={name} age={} idle={} flags={} db={database} \
         sub={channels} psub={patterns} ssub={shards} multi={} watch={} qbuf={} qbuf-free=0 argv-mem=0 \
         multi-mem={} rbs=0 rbp=0 obl=0 oll=0 omem={} tot-mem={} events={} cmd={} user={} redir={} \
         resp={} lib-name={library_name} lib-ver={library_version} io-thread=0 tot-net-in={} \
         tot-net-out={} tot-cmds={}\n",
        peer.address,
        peer.local_address,
        peer.descriptor,
        (now - client.connected_at) / 1000,
        (now - client.active_at) / 1000,
        flags(parts, id),
        client.transaction.as_ref().map_or(-1, |transaction| transaction.len as i64),
        parts.watchers.keys_of(id).count(),
        client.buffers.input,
        client.queued_bytes(),
        client.unsent_bytes(),
        client.held_bytes(),
        if client.buffers.output > 0 { "rw" } else { "r" },
        client.last_command.unwrap_or("NULL"),
        parts.users.name_of(client.login),
        parts.tracking.redirect_of(id),
        client.protocol() as u8,
        client.totals.input_bytes,
        client.totals.output_bytes,
        client.totals.commands,
    )
}
