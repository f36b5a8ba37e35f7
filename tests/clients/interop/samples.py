"""Data to move between servers."""

from math import inf
from random import Random

from servers import wait_until

YEAR_2100 = 4_102_444_800_000
NUMBERS = [
    sign * 2**bits + step for bits in (7, 12, 15, 23, 31) for sign in (1, -1) for step in (-1, 0)
]
NUMBERS += [0, 2**63 - 1, -(2**63)]
TEXTS = [b"", b"\x00\xff\r\n", "名前".encode(), b"007", b"-0", b"1.5", b"9223372036854775808"]
SCORES = [-inf, inf, 0.1, -2.5, 5e-324, 1.7976931348623157e308, 2**53 + 2, 1e17, *NUMBERS]
ENCODINGS = {
    "string": {b"int", b"embstr", b"raw"},
    "hash": {b"listpack", b"hashtable"},
    "set": {b"intset", b"listpack", b"hashtable"},
    "zset": {b"listpack", b"skiplist"},
}


def fill(server):
    """Gives Redis a reason for each of ENCODINGS, with deadlines and in several databases."""
    client, noise = server.client, Random(4).randbytes
    short = [*TEXTS, *NUMBERS]
    long = [b"compressible" * 9000, noise(70), noise(20_000)]
    client.mset({f"string:{n}": value for n, value in enumerate(short + long)})
    client.mset({b"": "empty name", b"\xff\x00": "binary name", 12: "number", "k" * 300: "long"})
    many = [f"player:{n}" for n in range(2000)]
    for size, items in {"small": short, "wide": short + long, "large": short + many}.items():
        client.hset(f"hash:{size}", mapping=dict(zip(items, reversed(items), strict=True)))
        client.sadd(f"set:{size}", *items)
        client.zadd(f"zset:{size}", {it: SCORES[n % len(SCORES)] for n, it in enumerate(items)})
    for bits in (16, 32, 64):
        client.sadd(f"set:int{bits}", -(2 ** (bits - 1)), 0, 2 ** (bits - 1) - 1)
    client.geoadd("places", [13.4, 52.5, "berlin", -70.7, -33.4, "santiago"])
    for n, key in enumerate(["string:1", "hash:small", "set:int16", "zset:large"]):
        client.pexpireat(key, YEAR_2100 + n)
        client.copy(key, key, destination_db=5 * n or 1)


def encodings(server):
    """Those in use in database 0, in the form of ENCODINGS."""
    client, found = server.client, {}
    for key in client.scan_iter():
        found.setdefault(client.type(key).decode(), set()).add(client.object("encoding", key))
    return found


def churn(server):
    """Writes that Redis logs in another form than it got them. Call it after `fill`."""
    client = server.client
    with client.pipeline(transaction=True) as transaction:
        transaction.zincrby("zset:large", 0.25, "player:2").incr("visits").select(3)
        transaction.sadd("elsewhere", "a").select(0).execute()
    script = "redis.call('ZADD', KEYS[1], redis.call('TIME')[2], redis.call('SPOP', KEYS[2]))"
    client.eval(script, 2, "drawn", "set:large")
    for command in [
        "SET relative v EX 5000",
        "SETEX seconds 5000 v",
        "SET seconds w KEEPTTL GET",
        "GETSET swapped v",
        "GETEX swapped PX 5000000",
        "GETEX string:1 PERSIST",
        "GETDEL string:2",
        "SET string:3 v PXAT 1",
        "INCRBYFLOAT ratio 0.1",
        "HINCRBYFLOAT hash:small ratio 0.1",
        "HSETEX hash:small FNX FIELDS 2 new 1 newer 2",
        "HGETDEL hash:small FIELDS 1 new",
        "SET swapped w IFEQ v EX 5000",
        "MSETEX 2 first 1 second 2 NX EX 5000",
        "EXPIRE hash:large 5000 NX",
        "EXPIRE hash:wide -1",
        "SPOP set:large 5",
        "SPOP set:int32 5",
        "SMOVE set:int16 set:int64 0",
        "BZPOPMIN zset:small 0",
        "BZMPOP 0 1 zset:large MAX COUNT 3",
        "ZUNIONSTORE union 2 drawn set:small WEIGHTS 2 3",
        "ZRANGESTORE top zset:large 0 9 REV",
        "GEOSEARCHSTORE near places FROMLONLAT 13 52 BYRADIUS 200 km",
        "RENAME set:wide renamed",
        "MOVE zset:wide 7",
        "SWAPDB 5 6",
        "SET brief 5 PX 1",
    ]:
        client.execute_command(*command.split())
    client.restore("restored", 5_000_000, client.dump("zset:small"))
    wait_until(lambda: not client.exists("brief"))
    client.incr("brief")


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
