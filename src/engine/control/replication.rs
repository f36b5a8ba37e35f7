//! The commands of replication, and its section of INFO.

use super::controls;
use super::info::Report;
use crate::command::{self, Args, Keys, quoted};
use crate::config::Primary;
use crate::engine::blocking::deadline_after;
use crate::engine::client::Client;
use crate::engine::replication::{LinkState, Offset, Replica, Stage};
use crate::engine::{Engine, Error, Result};

controls! {
    "server";
    "replicaof" 3 [ADMIN NOSCRIPT STALE] Keys::NONE => replica_of,
        "<host port|NO ONE>", "Follows a primary, or stops following and takes writes.";
    "slaveof" 3 [ADMIN NOSCRIPT STALE] Keys::NONE => replica_of,
        "<host port|NO ONE>", "The older name of REPLICAOF.";
    "role" 1 [NOSCRIPT LOADING STALE FAST] Keys::NONE => role,
        "", "Tells whether this is a primary or a replica, and how far it has come.";
    "wait" 3 [BLOCKING] Keys::NONE => wait,
        "numreplicas timeout", "Waits until replicas have this connection's writes, and counts them.";
    "psync" -3 [ADMIN NOSCRIPT NO_MULTI] Keys::NONE => partial_sync,
        "id offset [FAILOVER]", "Asks for the stream of writes from an offset. Replicas send it.";
    "sync" 1 [ADMIN NOSCRIPT NO_MULTI] Keys::NONE => full_sync,
        "", "Asks for a snapshot and the writes after it.";
    "replconf" -1 [ADMIN NOSCRIPT LOADING STALE ALLOW_BUSY] Keys::NONE => configure,
        "[option value [option value ...]]", "Describes a replica to its primary.";
}

fn replica_of(engine: &mut Engine, mut args: Args) -> Result {
    let (host, port) = (args.required()?, args.required()?);
    let is_stopped = matches!(engine.replication.following.state, LinkState::Stopped { .. });
    match Primary::parse(host, port).map_err(|error| Error::Failed(error.to_string().into()))? {
        None if engine.is_replica() => engine.become_primary(),
        None => {}
        Some(primary) if engine.config.replicaof.as_ref() == Some(&primary) && !is_stopped => {
            engine.reply().status("OK Already connected to specified master");
            return Ok(());
        }
        Some(primary) => engine.become_replica(primary),
    }
    engine.reply().ok();
    Ok(())
}

fn wait(engine: &mut Engine, mut args: Args) -> Result {
    if engine.is_replica() {
        return Err(Error::WaitOnReplica);
    }
    let wanted = args.integer()?.max(0) as usize;
    let timeout = args.integer().map_err(|_| Error::InvalidMillis)?;
    let deadline = deadline_after(timeout, engine.keyspace.now)?;
    engine.await_replicas(wanted, deadline);
    Ok(())
}

/// Whether the current client is yet to be fed.
fn may_attach(engine: &mut Engine) -> Result<bool> {
    if engine.is_cut_off() {
        return Err(Error::NoPrimaryLink);
    }
    // The data may hold writes that are about to be undone.
    if let Some(cause) = &engine.persistence.log_failure
        && engine.persistence.has_refused_writes
    {
        return Err(Error::LogFailure(cause.clone()));
    }
    Ok(!engine.client().is_replica())
}

fn full_sync(engine: &mut Engine, _: Args) -> Result {
    if may_attach(engine)? {
        engine.attach_replica(None);
    }
    Ok(())
}

fn partial_sync(engine: &mut Engine, mut args: Args) -> Result {
    let (id, first_wanted) = (args.required()?, args.integer()?);
    // Redis's FAILOVER hands its role to the replica that it then follows.
    if args.keyword("FAILOVER") {
        if !engine.is_replica() {
            return Err(Error::FailoverToPrimary);
        } else if id != engine.replication.history.id.as_bytes() {
            return Err(Error::FailoverFromStranger);
        }
        engine.become_primary();
    }
    if !may_attach(engine)? {
        return Ok(());
    }
    // The backlog is not kept for one that wants only a snapshot.
    let wants_stream = !engine.replica(engine.current).wants_only_snapshot;
    let history = &engine.replication.history;
    let offset = (first_wanted as Offset).checked_sub(1);
    let offset = offset.filter(|&at| wants_stream && history.continues(id, at));
    if offset.is_some() {
        let answer = format!("CONTINUE {}", history.id);
        engine.reply().status(&answer);
        engine.stats.partial_syncs += 1;
    } else if id != b"?" {
        engine.stats.refused_partial_syncs += 1;
    }
    engine.replica(engine.current).tracks_offsets = true;
    engine.attach_replica(offset);
    Ok(())
}

fn configure(engine: &mut Engine, args: Args) -> Result {
    let is_extended = engine.keyspace.may_differ_from_redis();
    for &[option, value] in args.pairs().map_err(|_| command::Error::Syntax)? {
        let integer = || command::args::integer(value);
        let replica = engine.replica(engine.current);
        match &*option.to_ascii_lowercase() {
            // These two have no reply, which would land in the stream.
            b"ack" => {
                integer().into_iter().for_each(|offset| engine.note_ack(offset.max(0) as Offset));
                return Ok(());
            }
            b"getack" => return Ok(()),
            _ if replica.stage != Stage::Introduced => return Ok(()),
            b"listening-port" => replica.port = integer()?,
            b"ip-address" => replica.ip = Some(super::client::label(option, value)?),
            b"capa" => replica.takes_end_mark |= value.eq_ignore_ascii_case(b"eof"),
            b"rdb-only" => match integer()? {
                flag @ (0 | 1) => replica.wants_only_snapshot = flag == 1,
                _ => return Err(Error::NotZeroOrOne),
            },
            // Redis refuses this one, which is how a replica tells the two apart.
            b"zsetd" if is_extended => {
                engine.reply().status("EXTENDED");
                return Ok(());
            }
            b"zsetd" => {}
            _ => return Err(Error::ReplconfOption(quoted(option))),
        }
    }
    engine.reply().ok();
    Ok(())
}

fn ip_of<'a>(client: &'a Client, replica: &'a Replica) -> &'a str {
    let seen = client.peer.address.rsplit_once(':').map_or("", |(ip, _)| ip);
    replica.ip.as_deref().unwrap_or(seen.trim_matches(['[', ']']))
}

fn role(engine: &mut Engine, _: Args) -> Result {
    let (end, state) = (engine.replication.history.end, engine.replication.following.state);
    if let Some(Primary { host, port }) = engine.config.replicaof.clone() {
        let reply = engine.reply();
        reply.array(5);
        reply.bulk("slave");
        reply.bulk(host);
        reply.integer(port.into());
        reply.bulk(match state {
            LinkState::Down | LinkState::Stopped { .. } => "connect",
            LinkState::Connecting => "connecting",
            LinkState::Syncing => "sync",
            LinkState::Up(_) => "connected",
        });
        reply.integer(if matches!(state, LinkState::Up(_)) { end as i64 } else { -1 });
        return Ok(());
    }
    let online = engine.replicas().filter(|(_, replica)| replica.stage == Stage::Online);
    let rows: Vec<_> = online
        .map(|(id, it)| (ip_of(&engine.clients[id], it).to_owned(), it.port, it.acked))
        .collect();
    let reply = engine.reply();
    reply.array(3);
    reply.bulk("master");
    reply.integer(end as i64);
    reply.array(rows.len());
    for (ip, port, acked) in rows {
        reply.array(3);
        reply.bulk(ip);
        reply.bulk_integer(port);
        reply.bulk_integer(acked as i64);
    }
    Ok(())
}

pub fn report(engine: &Engine, report: &mut Report) {
    let (config, history) = (&engine.config, &engine.replication.history);
    report.field("role", if engine.is_replica() { "slave" } else { "master" });
    config.replicaof.iter().for_each(|primary| report_link(engine, primary, report));
    report.field("connected_slaves", engine.replicas().count());
    if config.min_replicas_to_write > 0 {
        report.field("min_slaves_good_slaves", engine.good_replicas());
    }
    for (index, (id, replica)) in engine.replicas().enumerate() {
        let state = match replica.stage {
            Stage::Introduced | Stage::Queued => "wait_bgsave",
            Stage::Receiving | Stage::Loading => "send_bulk",
            Stage::Online => "online",
        };
        let (ip, port, offset) = (ip_of(&engine.clients[id], replica), replica.port, replica.acked);
        let lag = replica.lag_seconds(engine.keyspace.now).unwrap_or(0);
        report.field(
            format_args!("slave{index}"),
            format_args!("ip={ip},port={port},state={state},offset={offset},lag={lag}"),
        );
    }
    let former = history.former.as_ref();
    report.field("master_replid", &history.id);
    report.field("master_replid2", format_args!("{:0>40}", former.map_or("", |(id, _)| id)));
    report.field("master_repl_offset", history.end);
    report.field("second_repl_offset", former.map_or(-1, |&(_, end)| end as i64 + 1));
    report.field("repl_backlog_active", u8::from(history.is_kept));
    report.field("repl_backlog_size", config.repl_backlog_size);
    report.field("repl_backlog_first_byte_offset", history.start + u64::from(history.is_kept));
    report.field("repl_backlog_histlen", history.end - history.start);
}

fn report_link(engine: &Engine, primary: &Primary, report: &mut Report) {
    let (following, end) = (&engine.replication.following, engine.replication.history.end);
    let seconds_since = |at: Option<i64>| at.map_or(-1, |at| (engine.keyspace.now - at) / 1000);
    let heard_at = match following.state {
        LinkState::Up(id) => Some(engine.clients[id].active_at),
        _ => None,
    };
    report.field("master_host", &primary.host);
    report.field("master_port", primary.port);
    report.field("master_link_status", if heard_at.is_some() { "up" } else { "down" });
    report.field("master_last_io_seconds_ago", seconds_since(heard_at));
    report.field("master_sync_in_progress", u8::from(following.state == LinkState::Syncing));
    report.field("slave_read_repl_offset", end);
    report.field("slave_repl_offset", end);
    if heard_at.is_none() {
        report.field("master_link_down_since_seconds", seconds_since(following.down_since));
    }
    if let Some(error) = &following.error {
        report.field("master_link_error", error.replace(['\r', '\n'], " "));
    }
    report.field("slave_priority", engine.config.replica_priority);
    report.field("slave_read_only", 1);
    report.field("replica_announced", u8::from(engine.config.replica_announced));
}
