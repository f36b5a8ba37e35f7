"""Boards and member deadlines reach Redis and Valkey as plain sorted sets."""

import pytest

from links import catch_up, joined
from servers import wait_until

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


def write_exact_scores(server):
    """Returns what a server with only doubles should make of them."""
    for command in [
        "ZBOARD DEFINE ids HIGH EXACT",
        "ZBOARD DEFINE games* HIGH THEN LOW",
        f"ZADD ids {2**53} a {2**63 - 1} b 1.0E10 c",
        *["ZINCRBY ids 1 a"] * 4,
        "ZADD games 120#31 ann 7#1 bob 9#9 cy",
        "ZINCRBY games 5#-1 ann",
        "ZADD games GT 7#2 bob 8#2 cy",
        "ZREMRANGEBYSCORE games (8.5 9",
        "ZUNIONSTORE games:all 2 games ids",
    ]:
        server.client.execute_command(*command.split())
    ids = [(b"c", 1e10), (b"a", 2.0**53 + 4), (b"b", 2.0**63)]
    games = [(b"bob", 7.0), (b"ann", 125.0)]
    sets = {b"ids": ids, b"games": games, b"games:all": games + ids}
    return {(0, key): ("zset", rows, -1) for key, rows in sets.items()}


def test_they_see_the_first_field_of_an_exact_score_as_its_nearest_double(start, peer, folder):
    zsetd, replica = joined(start("zsetd", folder), start(peer))
    wanted = write_exact_scores(zsetd)
    catch_up(replica, zsetd)
    assert replica.contents() == wanted
    assert replica.client.info("stats").get("unexpected_error_replies", 0) == 0
    zsetd.client.save()
    assert start(peer, folder).contents() == wanted


def test_they_see_periods_and_windows_as_plain_sorted_sets(start, peer, folder):
    zsetd, replica = joined(start("zsetd", folder), start(peer))
    call = zsetd.client.execute_command
    definition = "ZBOARD DEFINE g HIGH THEN LOW ROLLING 3600 1 EVERY MONTH KEEP"
    call(*definition.split(), 1)
    seconds, micros = zsetd.client.time()
    nearly_out = (seconds - 3599) * 1000 + micros // 1000
    for member in ["ann", "bob"]:
        call("ZSUBMIT", "g", member, "5#1", "AT", nearly_out, "ONCE", member)
    for member in ["ann", "cheat"]:
        call("ZSUBMIT", "g", member, "2#1")
    call("ZWITHDRAW", "g", "cheat")
    call(*definition.split(), 2)
    wait_until(lambda: zsetd.client.zrange("g@rolling", 0, -1, withscores=True) == [(b"ann", 2)])
    catch_up(replica, zsetd)
    assert len(replica.contents()) >= 4
    assert replica.contents() == zsetd.contents()
    assert replica.client.info("stats").get("unexpected_error_replies", 0) == 0
    zsetd.client.save()
    assert start(peer, folder).contents() == zsetd.contents()
