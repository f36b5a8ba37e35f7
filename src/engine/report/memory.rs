//! INFO's section on memory, MEMORY STATS and MEMORY DOCTOR.

use super::Report;
use crate::engine::parts::Parts;
use crate::resp::Reply;

/// Below this, the program's own size outweighs any waste.
const WORTH_A_WARNING: usize = 64 << 20;

/// In bytes.
struct Memory {
    used: usize,
    peak: usize,
    dataset: usize,
    scripts: usize,
    resident: usize,
    system: usize,
    backlog: usize,
    replicas: usize,
    clients: usize,
}

impl Memory {
    fn of(parts: &Parts) -> Self {
        let (used, usage, history) =
            (parts.used_memory(), parts.host.usage(), &parts.stream.history);
        let held_by = |replicas: bool| {
            let those =
                parts.clients.iter().filter(|&(id, _)| parts.replicas.contains(id) == replicas);
            those.map(|(_, client)| client.held_bytes()).sum()
        };
        Self {
            used,
            peak: parts.stats.peak_memory.max(used),
            dataset: parts.keyspace.heap_bytes(),
            scripts: parts.scripting.cache.used_memory(),
            resident: usage.resident_bytes,
            system: usage.system_bytes,
            backlog: (history.end - history.start) as usize,
            replicas: held_by(true),
            clients: held_by(false),
        }
    }

    fn beyond_used(&self) -> i64 {
        self.resident as i64 - self.used as i64
    }
}

fn ratio(part: usize, whole: usize) -> f64 {
    part as f64 / whole.max(1) as f64
}

pub fn report(parts: &Parts, report: &mut Report) {
    let (memory, stats) = (Memory::of(parts), &parts.stats);
    let percent = |part, whole| format!("{:.2}%", 100.0 * ratio(part, whole));
    let peak_at = if memory.peak > stats.peak_memory { parts.keyspace.now } else { stats.peak_at };
    report.bytes("used_memory", memory.used);
    report.bytes("used_memory_rss", memory.resident);
    report.bytes("used_memory_peak", memory.peak);
    report.field("used_memory_peak_time", peak_at / 1000);
    report.field("used_memory_peak_perc", percent(memory.used, memory.peak));
    report.field("used_memory_overhead", memory.scripts);
    report.field("used_memory_dataset", memory.dataset);
    report.field("used_memory_dataset_perc", percent(memory.dataset, memory.used));
    report.bytes("total_system_memory", memory.system);
    report.bytes("used_memory_lua", memory.scripts);
    report.field("used_memory_vm_eval", memory.scripts);
    report.bytes("used_memory_vm_total", memory.scripts);
    report.field("number_of_cached_scripts", parts.scripting.cache.len());
    // Scripts are held only inside Lua.
    report.bytes("used_memory_scripts", 0);
    report.bytes("maxmemory", parts.config.maxmemory);
    report.field("maxmemory_policy", parts.config.text_of("maxmemory-policy"));
    report.decimal("mem_fragmentation_ratio", ratio(memory.resident, memory.used));
    report.field("mem_fragmentation_bytes", memory.beyond_used());
    report.field("mem_replication_backlog", memory.backlog);
    report.field("mem_total_replication_buffers", memory.backlog);
    report.field("mem_clients_slaves", memory.replicas);
    report.field("mem_clients_normal", memory.clients);
    report.field("mem_aof_buffer", parts.storage.as_ref().map_or(0, |it| it.status().staged_bytes));
    report.field("mem_allocator", parts.config.allocator.name);
    report.field("lazyfree_pending_objects", parts.keyspace.pending_garbage());
    report.field("lazyfreed_objects", parts.keyspace.counters.freed_later);
    report.zeros(
        "used_memory_startup used_memory_scripts_eval number_of_functions number_of_libraries \
         used_memory_vm_functions used_memory_functions mem_not_counted_for_evict \
         mem_replica_full_sync_buffer mem_cluster_links mem_overhead_db_hashtable_rehashing \
         active_defrag_running",
    );
}

pub fn write_stats(parts: &Parts, reply: &mut Reply) {
    let (memory, keys) = (Memory::of(parts), parts.keyspace.len());
    let sizes = [
        ("peak.allocated", memory.peak),
        ("total.allocated", memory.used),
        ("startup.allocated", 0),
        ("replication.backlog", memory.backlog),
        ("clients.slaves", memory.replicas),
        ("clients.normal", memory.clients),
        ("cluster.links", 0),
        ("aof.buffer", parts.storage.as_ref().map_or(0, |it| it.status().staged_bytes)),
        ("lua.caches", 0),
        ("functions.caches", 0),
        ("script.VMs", memory.scripts),
        ("overhead.total", memory.scripts),
        ("keys.count", keys),
        ("keys.bytes-per-key", memory.dataset.checked_div(keys).unwrap_or(0)),
        ("dataset.bytes", memory.dataset),
    ];
    let ratios = [
        ("dataset.percentage", 100.0 * ratio(memory.dataset, memory.used)),
        ("peak.percentage", 100.0 * ratio(memory.used, memory.peak)),
        ("fragmentation", ratio(memory.resident, memory.used)),
    ];
    let tables = parts.keyspace.databases_in_use().iter().map(|it| it.records()).enumerate();
    let tables: Vec<_> = tables.filter(|(_, table)| !table.is_empty()).collect();
    reply.map(sizes.len() + tables.len() + ratios.len() + 1);
    sizes.into_iter().for_each(|(name, size)| reply.field(name).count(size));
    for (index, table) in tables {
        reply.field(&format!("db.{index}")).map(2);
        reply.field("overhead.hashtable.main").count(table.index_bytes());
        reply.field("overhead.hashtable.expires").count(0);
    }
    ratios.into_iter().for_each(|(name, ratio)| reply.field(name).double(ratio));
    reply.field("fragmentation.bytes").integer(memory.beyond_used());
}

pub fn diagnosis(parts: &Parts) -> String {
    let (memory, limit) = (Memory::of(parts), parts.config.maxmemory);
    let is_much = |bytes: usize| bytes > WORTH_A_WARNING.max(memory.used / 2);
    let findings = [
        (
            limit > 0 && parts.config.maxmemory_policy.is_none() && memory.used > limit / 10 * 9,
            "The data takes over 90% of maxmemory.\n",
        ),
        (is_much(memory.clients), "Clients hold large buffers: CLIENT LIST shows which.\n"),
        (
            is_much(memory.backlog),
            "The stream for replicas is large: see repl-backlog-size, and their lag.\n",
        ),
        (
            is_much(memory.resident.saturating_sub(memory.used + memory.clients + memory.backlog)),
            "The process is much larger than its data: try MEMORY PURGE, or disable-thp yes.\n",
        ),
    ];
    let found: String = findings.into_iter().filter_map(|(is, text)| is.then_some(text)).collect();
    if found.is_empty() { "Nothing is wrong with the memory.\n".to_owned() } else { found }
}
