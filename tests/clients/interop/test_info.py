"""INFO, CLIENT INFO and MEMORY STATS have Redis's fields, but for those that have no value here."""

from fnmatch import fnmatch

# docs/differences.md gives the reasons.
ABSENT = [
    "monotonic_clock",
    "atomicvar_api",
    "active_clients",
    "allocator*",
    "rss?overhead*",
    "mem_clients_normal_*shared",
    "mem_cluster_slot_*",
    "current_save_keys_*",
    "rdb_last_load_keys_expired",
    "io_thread_0",
    "evicted_scripts",
    "*_eviction_exceeded_time",
    "expired_subkeys_active",
    "expired_stale_perc",
    "expired_time_cap_*",
    "expire_cycle_*",
    "dump_payload_*",
    "reply_buffer_*",
    "*eventloop_*",
    "total_client_processing_events",
    "avg?pipeline*",
    "modules",
    "db0_distrib_*",
    "aof_pending_bio_fsync",
    "omem-*shared",
    "read-events",
    "clients.normal.*",
    "replica.fullsync.buffer",
    "overhead.db.*",
    "db.dict.*",
]


def fields(server):
    server.client.set("a", 1)
    server.client.info()
    return server.client.info("all") | server.client.client_info() | server.client.memory_stats()


def test_the_fields_are_those_of_redis(start):
    ours, theirs = (fields(start(program, appendonly="yes")) for program in ["zsetd", "redis"])
    absent = {name for name in theirs if any(fnmatch(name, pattern) for pattern in ABSENT)}
    assert theirs.keys() - ours.keys() == absent
    for name in theirs.keys() - absent:
        is_number = [isinstance(side[name], int | float) for side in (ours, theirs)]
        may_be_either = name in ("redis_build_id", "redis_git_sha1") or name.startswith(
            "master_replid"
        )
        assert is_number[0] == is_number[1] or may_be_either, name
