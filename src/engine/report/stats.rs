//! INFO's section of counts.

use super::Report;
use crate::engine::parts::Parts;
use crate::engine::parts::channels::KINDS;

pub fn report(parts: &Parts, report: &mut Report) {
    let (stats, counters) = (&parts.stats, &parts.keyspace.counters);
    let [channels, patterns, shards] = KINDS.map(|kind| parts.channels.names(kind).len());
    let (traffic, syncs) = (&parts.clients.traffic, &parts.replicas.syncs);
    let [commands_per_second, byte_rates @ ..] = stats.per_second;
    report.field("total_connections_received", traffic.connections);
    report.field("total_commands_processed", stats.total_commands());
    report.field("instantaneous_ops_per_sec", commands_per_second);
    report.field("total_net_input_bytes", traffic.input_bytes);
    report.field("total_net_output_bytes", traffic.output_bytes);
    report.field("total_net_repl_input_bytes", traffic.followed_bytes);
    report.field("total_net_repl_output_bytes", traffic.fed_bytes);
    for (way, rate) in ["input", "output", "input_repl", "output_repl"].into_iter().zip(byte_rates)
    {
        report.decimal(&format!("instantaneous_{way}_kbps"), rate as f64 / 1024.0);
    }
    report.field("rejected_connections", traffic.rejected_connections);
    report.field("longest_step_usec", stats.longest_step_nanos / 1000);
    report.field("sync_full", syncs.full);
    report.field("sync_partial_ok", syncs.partial);
    report.field("sync_partial_err", syncs.refused_partial);
    report.field("expired_keys", counters.expired);
    report.field("expired_keys_active", counters.swept);
    report.field("expired_subkeys", counters.expired_members);
    report.field("capped_members", counters.capped_members);
    report.field("keyspace_hits", counters.hits);
    report.field("keyspace_misses", counters.misses);
    report.field("pubsub_channels", channels);
    report.field("pubsub_patterns", patterns);
    report.field("pubsubshard_channels", shards);
    report.field("evicted_keys", counters.evicted);
    for (name, size) in ["keys", "items", "prefixes"].into_iter().zip(parts.tracking.sizes()) {
        report.field(format_args!("tracking_total_{name}"), size);
    }
    report.field("total_error_replies", stats.errors);
    report.field("unknown_commands", stats.troubles.unknown_commands.count);
    report.field("memory_refusals", stats.troubles.memory_refusals.count);
    report.field("total_reads_processed", traffic.reads);
    report.field("total_writes_processed", traffic.writes);
    report.field("client_query_buffer_limit_disconnections", traffic.input_limit_drops);
    report.field("client_output_buffer_limit_disconnections", traffic.output_limit_drops);
    report.field("slowlog_commands_count", stats.slow_commands.count);
    report.decimal("slowlog_commands_time_ms_max", stats.slow_commands.longest_nanos as f64 / 1e6);
    report.decimal("slowlog_commands_time_ms_sum", stats.slow_commands.nanos as f64 / 1e6);
    for (reason, count) in ["cmd", "key", "channel", "auth", "tls_cert"].iter().zip(stats.denials) {
        report.field(format_args!("acl_access_denied_{reason}"), count);
    }
    report.zeros(
        "evicted_clients latest_fork_usec total_forks \
         migrate_cached_sockets slave_expires_tracked_keys active_defrag_hits active_defrag_misses \
         active_defrag_key_hits active_defrag_key_misses total_active_defrag_time \
         current_active_defrag_time unexpected_error_replies io_threaded_reads_processed \
         io_threaded_writes_processed io_threaded_total_prefetch_batches \
         io_threaded_total_prefetch_entries",
    );
}
