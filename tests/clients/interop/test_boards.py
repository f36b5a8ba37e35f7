"""Boards and member deadlines reach Redis and Valkey as plain sorted sets."""

import pytest

YEAR_2100 = 4_102_444_800_000
# They load a small set into a listpack, and a large one into a skiplist.
SIZES = {"small": 6, "large": 600}


@pytest.fixture
def zsetd(start, folder):
    server = start("zsetd", folder)
    call = server.client.execute_command
    call("ZBOARD", "DEFINE", "high:*", "HIGH", "CAP", max(SIZES.values()))
    call("ZBOARD", "DEFINE", "low:*", "LOW")
    for key, size in keys():
        server.client.zadd(key, scores(size))
        in_byte_order = server.client.zrange(key, 0, -1, withscores=True) == plain(size)
        assert in_byte_order == key.startswith("plain:")
        if key.endswith(":timed"):
            assert call("ZPEXPIREAT", key, YEAR_2100, "MEMBERS", 2, "p0", "p1") == [1, 1]
    return server


def keys():
    kinds = ["high:{}", "low:{}", "high:{}:timed", "low:{}:timed", "plain:{}:timed"]
    return [(kind.format(name), size) for kind in kinds for name, size in SIZES.items()]


def scores(size):
    """Ties that arrive neither in byte order nor in its reverse."""
    return {f"p{(i + 2) % size}".encode(): float(i % 2) for i in range(size)}


def plain(size):
    return sorted(scores(size).items(), key=lambda row: (row[1], row[0]))


def check_plain(server):
    wanted = {(0, key.encode()): ("zset", plain(size), -1) for key, size in keys()}
    assert server.contents() == wanted
    # A search by score and name goes wrong if the ties were loaded as they came.
    for key, size in keys():
        ranks = [server.client.zrank(key, member) for member, _ in plain(size)]
        assert ranks == list(range(size))


def test_they_load_a_dump_with_boards_and_member_deadlines(zsetd, start, peer, folder):
    zsetd.client.save()
    dump = (folder / "dump.rdb").read_bytes()
    assert b"zsetd-boards" in dump
    assert b"zsetd-deadlines" in dump
    check_plain(start(peer, folder))


@pytest.mark.parametrize("sanitize", ["no", "yes"])
def test_they_restore_boards_and_sets_with_member_deadlines(zsetd, start, peer, sanitize):
    target = start(peer, sanitize_dump_payload=sanitize)
    for key, _ in keys():
        target.client.restore(key, 0, zsetd.client.dump(key))
    check_plain(target)
