//! CLUSTER, for a cluster of this one node, which owns every slot.

use super::connection::GROUP;
use super::{Caller, container, controls, help};
use crate::command::{Args, Group, Keys, quoted};
use crate::config::Config;
use crate::engine::parts::stream::Stream;
use crate::engine::parts::users::Users;
use crate::engine::{Error, Result};
use crate::keyspace::Keyspace;
use crate::slot::{SLOTS, slot_of};

controls! {
    FAMILY = Group::new("cluster", "A cluster of one");
    "cluster" -2 [] Keys::NONE => container[], "", "Describes the cluster.";
    "cluster|info" 2 [LOADING STALE CLUSTER] Keys::NONE => info[], "", "Reports that the cluster is whole.";
    "cluster|myid" 2 [LOADING STALE CLUSTER] Keys::NONE => my_id[config], "", "Gives the node's id.";
    "cluster|myshardid" 2 [LOADING STALE CLUSTER] Keys::NONE => my_id[config], "", "Gives the shard's id, which is the same.";
    "cluster|nodes" 2 [LOADING STALE CLUSTER] Keys::NONE => nodes[config], "", "Describes the node, as text.";
    "cluster|slots" 2 [LOADING STALE CLUSTER] Keys::NONE => slots[config], "", "Gives all slots to the node.";
    "cluster|shards" 2 [LOADING STALE CLUSTER] Keys::NONE => shards[config stream], "", "Describes the shard.";
    "cluster|links" 2 [LOADING STALE CLUSTER] Keys::NONE => super::server::list_nothing[], "", "Lists no other nodes.";
    "cluster|replicas" 3 [ADMIN LOADING STALE CLUSTER] Keys::NONE => replicas[config], "node", "Lists no replicas.";
    "cluster|slaves" 3 [ADMIN LOADING STALE CLUSTER] Keys::NONE => replicas[config], "node", "The old name of REPLICAS.";
    "cluster|count-failure-reports" 3 [ADMIN LOADING STALE CLUSTER] Keys::NONE => failures[config], "node", "Gives 0.";
    "cluster|keyslot" 3 [LOADING STALE CLUSTER] Keys::NONE => key_slot[], "key", "Gives a key's slot.";
    "cluster|countkeysinslot" 3 [STALE CLUSTER] Keys::NONE => count_keys[keyspace],
        "slot", "Counts the keys in a slot, by a walk over all keys.";
    "cluster|getkeysinslot" 4 [STALE CLUSTER] Keys::NONE => get_keys[keyspace users],
        "slot count", "Lists keys in a slot, by a walk over all keys.";
    "cluster|help" 2 [LOADING STALE CLUSTER] Keys::NONE => help[], "", "Lists the subcommands.";
}

controls! {
    ROUTING = Group { name: "cluster", heading: FAMILY.group.heading, ..GROUP };
    "readonly" 1 [LOADING STALE FAST CLUSTER] Keys::NONE => agree[], "", "Has no effect.";
    "readwrite" 1 [LOADING STALE FAST CLUSTER] Keys::NONE => agree[], "", "Has no effect.";
    "asking" 1 [FAST CLUSTER] Keys::NONE => agree[], "", "Has no effect.";
}

/// How a client is told to reach the node.
struct Node {
    id: String,
    ip: String,
    hostname: String,
    endpoint: String,
    port: u16,
}

impl Node {
    fn seen_by(client: &Caller, config: &Config) -> Self {
        let local = client.peer.local_address.rsplit_once(':').filter(|_| !client.peer.is_unix);
        let ip = match &*config.cluster_ip {
            "" => local.map_or("", |(ip, _)| ip.trim_matches(['[', ']'])),
            ip => ip,
        };
        let (port, announced) = match config.tls.port.filter(|_| client.peer.is_tls) {
            Some(port) => (port, config.cluster_tls_port),
            None => (config.port, config.cluster_port),
        };
        let hostname = config.cluster_hostname.clone();
        let prefers_name = config.cluster_endpoint == "hostname" && !hostname.is_empty();
        Self {
            // It stays the same across restarts.
            id: format!("{:a>40}", config.main_port()),
            endpoint: if prefers_name { &hostname } else { ip }.to_owned(),
            ip: ip.to_owned(),
            hostname,
            port: if announced == 0 { port } else { announced },
        }
    }
}

fn agree(mut client: Caller, _: Args) -> Result {
    client.reply.ok();
    Ok(())
}

fn info(mut client: Caller, _: Args) -> Result {
    client.reply.text(&format!(
        "cluster_state:ok\r\ncluster_slots_assigned:{SLOTS}\r\ncluster_slots_ok:{SLOTS}\r\n\
         cluster_slots_pfail:0\r\ncluster_slots_fail:0\r\ncluster_known_nodes:1\r\ncluster_size:1\r\n\
         cluster_current_epoch:0\r\ncluster_my_epoch:0\r\ncluster_stats_messages_sent:0\r\n\
         cluster_stats_messages_received:0\r\ntotal_cluster_links_buffer_limit_exceeded:0\r\n"
    ));
    Ok(())
}

fn my_id(mut client: Caller, _: Args, config: &Config) -> Result {
    let id = Node::seen_by(&client, config).id;
    client.reply.bulk(id);
    Ok(())
}

fn nodes(mut client: Caller, _: Args, config: &Config) -> Result {
    let Node { id, ip, hostname, port, .. } = Node::seen_by(&client, config);
    let (bus, comma) = (u32::from(port) + 10_000, if hostname.is_empty() { "" } else { "," });
    let line = format!(
        "{id} {ip}:{port}@{bus}{comma}{hostname} myself,master - 0 0 0 connected 0-{}\n",
        SLOTS - 1
    );
    client.reply.text(&line);
    Ok(())
}

fn slots(mut client: Caller, _: Args, config: &Config) -> Result {
    let Node { id, ip, hostname, endpoint, port } = Node::seen_by(&client, config);
    let other_names = [("ip", ip), ("hostname", hostname)];
    let other_names: Vec<_> =
        other_names.iter().filter(|(_, it)| !it.is_empty() && *it != endpoint).collect();
    let reply = &mut client.reply;
    reply.array(1);
    reply.array(3);
    [0, SLOTS - 1].into_iter().for_each(|slot| reply.integer(slot.into()));
    reply.array(4);
    reply.bulk(endpoint);
    reply.integer(port.into());
    reply.bulk(id);
    reply.map(other_names.len());
    other_names.into_iter().for_each(|(kind, name)| reply.field(kind).bulk(name));
    Ok(())
}

fn shards(mut client: Caller, _: Args, config: &Config, stream: &Stream) -> Result {
    let Node { id, ip, hostname, endpoint, port } = Node::seen_by(&client, config);
    let reply = &mut client.reply;
    reply.array(1);
    reply.map(2);
    reply.field("slots").array(2);
    [0, SLOTS - 1].into_iter().for_each(|slot| reply.integer(slot.into()));
    reply.field("nodes").array(1);
    reply.map(7 + usize::from(!hostname.is_empty()));
    reply.field("id").bulk(id);
    reply.field("port").integer(port.into());
    reply.field("ip").bulk(ip);
    reply.field("endpoint").bulk(endpoint);
    if !hostname.is_empty() {
        reply.field("hostname").bulk(hostname);
    }
    reply.field("role").bulk("master");
    reply.field("replication-offset").integer(stream.history.end as i64);
    reply.field("health").bulk("online");
    Ok(())
}

fn check_node(client: &Caller, args: Args, config: &Config) -> Result {
    let is_known = args.rest[0] == Node::seen_by(client, config).id.as_bytes();
    is_known.then_some(()).ok_or_else(|| Error::UnknownNode(quoted(args.rest[0])))
}

fn replicas(mut client: Caller, args: Args, config: &Config) -> Result {
    check_node(&client, args, config).map(|()| client.reply.array(0))
}

fn failures(mut client: Caller, args: Args, config: &Config) -> Result {
    check_node(&client, args, config).map(|()| client.reply.count(0))
}

fn key_slot(mut client: Caller, args: Args) -> Result {
    client.reply.integer(slot_of(args.rest[0]).into());
    Ok(())
}

/// `None` if there is no such slot.
fn keys_in(slot: i64, keyspace: &Keyspace) -> Option<impl Iterator<Item = &[u8]>> {
    let slot = u16::try_from(slot).ok().filter(|&slot| slot < SLOTS)?;
    let live = keyspace.databases()[0].records().iter().filter(|it| !it.has_expired(keyspace.now));
    Some(live.map(|record| record.key()).filter(move |key| slot_of(key) == slot))
}

fn count_keys(mut client: Caller, mut args: Args, keyspace: &Keyspace) -> Result {
    client.reply.count(keys_in(args.integer()?, keyspace).ok_or(Error::InvalidSlot(""))?.count());
    Ok(())
}

fn get_keys(mut client: Caller, mut args: Args, keyspace: &Keyspace, users: &Users) -> Result {
    let found = keys_in(args.integer()?, keyspace).zip(usize::try_from(args.integer()?).ok());
    let (keys, count) = found.ok_or(Error::InvalidSlot(" or number of keys"))?;
    let account = users.account_of(client.login);
    let keys: Vec<_> =
        keys.filter(|key| account.is_some_and(|it| it.sees(key))).take(count).collect();
    client.reply.array(keys.len());
    keys.into_iter().for_each(|key| client.reply.bulk(key));
    Ok(())
}
