"""Seeded random writes. Each {word} of a template is drawn afresh from WORDS."""

import re
from random import Random

import redis

from samples import YEAR_2100
from servers import wait_until

BRIEF_MS = 20
DATABASES = [0, 0, 0, 1, 15]
WORDS = {
    "z": [f"z:{n}" for n in range(6)],
    "g": ["geo:0", "geo:1"],
    "s": [f"s:{n}" for n in range(4)],
    "h": [f"h:{n}" for n in range(3)],
    "t": [f"text:{n}" for n in range(5)],
    "c": [f"count:{n}" for n in range(3)],
    "m": [*"abcdefghijkl", "1", "2", "-70000", "名前"],
    "n": [1, 2, 3],
    "score": [0, 1, 1, 2, 2, -3, 0.1, 2.7, 1e17, "inf"],
    "step": [1, -2, 0.1, 1.25],
    "place": ["13.4 52.5", "13.41 52.52", "2.35 48.85", "-0.12 51.5", "12.5 41.9", "179.9 0"],
    "ms": [1, BRIEF_MS, 5_000_000, 6_000_000],
    "at": [1, YEAR_2100, YEAR_2100 + 1],
    "db": DATABASES,
    "end": ["MIN", "MAX"],
    "if": ["", "", "NX", "XX"],
    "gt": ["", "", "NX", "XX", "GT", "LT"],
    "sum": ["", "AGGREGATE MIN", "AGGREGATE MAX", "WEIGHTS 0.1 3"],
    "near": ["", "COUNT 2", "COUNT 2 DESC", "COUNT 2 ANY"],
}
WORDS["k"] = [key for kind in "zshtc" for key in WORDS[kind]]

GROWING = """
ZADD {z} {gt} {score} {m} {score} {m} {score} {m} {score} {m} {score} {m}
SADD {s} {m} {m} {m} {m} {m}
HSET {h} {m} {m} {m} {n}
GEOADD {g} {if} {place} {m} {place} {m} {place} {m}
""".strip().splitlines()
COMMON = """
ZADD {z} {gt} CH INCR {step} {m}
ZINCRBY {z} {step} {m}
ZREM {z} {m} {m}
ZREMRANGEBYRANK {z} {n} {n}
ZREMRANGEBYSCORE {z} ({score} {score}
ZADD lex 0 {m} 0 {m} 0 {m}
ZREMRANGEBYLEX lex [{m} ({m}
ZPOPMIN {z}
ZPOPMAX {z} {n}
ZMPOP 2 {z} {z} {end} COUNT {n}
BZPOPMIN {z} {z} {z} 0.001
BZPOPMAX {z} {z} {z} 0.001
BZMPOP 0.001 3 {z} {z} {z} {end} COUNT {n}
ZRANGESTORE {z} {z} 0 {n} REV
ZRANGESTORE {z} {z} -inf +inf BYSCORE LIMIT {n} 4
ZUNIONSTORE {z} 2 {z} {s} {sum}
ZUNIONSTORE {z} 4 {z} {z} {z} {z} WEIGHTS 0.1 0.7 1.3 1
ZINTERSTORE {z} 2 {z} {z} {sum}
ZDIFFSTORE {z} 2 {z} {s}
GEOSEARCHSTORE {z} {g} FROMLONLAT {place} BYRADIUS 1500 km
GEOSEARCHSTORE {z} {g} FROMLONLAT {place} BYBOX 3000 2000 km STOREDIST
GEORADIUS {g} {place} 1000 km STORE {z}
GEOADD apart 13.4 52.5 a 13.41 52.52 b 2.35 48.85 c -0.12 51.5 d
GEOSEARCHSTORE {z} apart FROMLONLAT {place} BYRADIUS 1500 km COUNT {n} DESC
GEORADIUSBYMEMBER {g} {m} 900 mi STOREDIST {z}
SREM {s} {m} {m}
SMOVE {s} {s} {m}
SPOP {s}
SPOP {s} {n}
SUNIONSTORE {s} {s} {s}
SINTERSTORE {s} {s} {s}
SDIFFSTORE {s} {s} {s}
HMSET {h} {m} {m}
HSETNX {h} {m} {m}
HINCRBY {h} whole {n}
HINCRBYFLOAT {h} ratio {step}
HDEL {h} {m} {m}
HGETDEL {h} FIELDS 2 {m} {m}
SET {t} {m} {if} GET
SET {t} {m} {if} PX {ms}
SET {c} {n} PXAT {at}
SET {t} {m} KEEPTTL
SETEX {t} 5000 {m}
PSETEX {c} {ms} {n}
SETNX {t} {m}
GETSET {t} {m}
GETDEL {t}
GETEX {t} PX {ms}
GETEX {t} PXAT {at}
GETEX {t} PERSIST
MSET {t} {m} {c} {n}
MSETNX {t} {m} {t} {m}
APPEND {t} {m}
SETRANGE {t} {n} {m}
INCR {c}
DECR {c}
INCRBY {c} {n}
DECRBY {c} {n}
INCRBYFLOAT ratio {step}
DEL {k} {k}
UNLINK {k}
RENAME {z} {z}
RENAMENX {s} {s}
COPY {z} {z} DB {db} REPLACE
COPY {h} {h}
MOVE {k} {db}
RESTORE {z} {ms} <dump> REPLACE
RESTORE {z} {at} <dump> REPLACE ABSTTL
EXPIRE {k} 5000 {gt}
EXPIRE {k} -1
PEXPIRE {k} {ms} {gt}
EXPIREAT {k} 4102444800
PEXPIREAT {k} {at} {gt}
PERSIST {k}
SWAPDB {db} {db}
EVAL <script> 2 {z} {s} {db}
""".strip().splitlines()
PLAIN = GROWING * 8 + COMMON
# Rare, since they hide what went wrong before them.
WIPING = ["FLUSHDB", "FLUSHALL ASYNC"]

# What only that program accepts, or only it passes on as a result and not as a choice among ties.
SPECIAL = {
    "redis": """
SET {t} {m} IFNE {m} PX {ms}
DELEX {t} IFNE {m}
MSETEX 2 {t} {m} {c} {n} {if} PX {ms}
MSETEX 1 {t} {m} KEEPTTL
HSETEX {h} FIELDS 1 {m} {m}
HSETEX {h} FNX KEEPTTL FIELDS 1 {m} {m}
HSETEX {h} PXAT 1 FIELDS 1 {m} {m}
HGETEX {h} PXAT 1 FIELDS 1 {m}
HPEXPIREAT {h} 1 FIELDS 2 {m} {m}
INCREX {c} BYINT {n} PX {ms}
ZUNIONSTORE {z} 2 {z} {z} AGGREGATE COUNT
""",
    "valkey": """
SET {c} {n} IFEQ {n} PX {ms}
DELIFEQ {c} {n}
MSETEX 2 {t} {m} {c} {n} {if} PX {ms}
MSETEX 1 {t} {m} KEEPTTL
HSETEX {h} FIELDS 1 {m} {m}
HSETEX {h} {if} FNX KEEPTTL FIELDS 1 {m} {m}
HSETEX {h} PXAT 1 FIELDS 1 {m} {m}
HGETEX {h} PXAT 1 FIELDS 1 {m}
HPEXPIREAT {h} 1 FIELDS 2 {m} {m}
""",
    "zsetd": """
ZBOARD DEFINE z:[01] HIGH CAP 4
ZBOARD DEFINE z:[12] LOW CAP 6
ZBOARD DEFINE z:3 HIGH
ZBOARD DROP z:[12]
ZBOARD DEFINE game HIGH CAP 9 EVERY MONTH KEEP {n} ROLLING 3600 60
ZSUBMIT game {m} {step}
ZSUBMIT game {m} {n} ONCE {m}
ZWITHDRAW game {m}
GEOSEARCHSTORE {z} {g} FROMLONLAT {place} BYRADIUS 1500 km {near}
GEORADIUS {g} {place} 1000 km {near} STORE {z}
GEOADD edge 180 0 {m}
GEORADIUS edge 179.9 0 100 km STORE {z}
ZUNIONSTORE {z} 2 {z} {z} {sum} REV LIMIT 0 4
ZINTERSTORE {z} 2 {z} {z} LIMIT 1 3
ZDIFFSTORE {z} 2 {z} {s} REV LIMIT {n} -1
ZEXPIRE {z} 5000 {gt} MEMBERS 2 {m} {m}
ZPEXPIRE {z} {ms} MEMBERS 3 {m} {m} {m}
ZEXPIREAT {z} 4102444800 MEMBERS 1 {m}
ZPEXPIREAT {z} {at} {gt} MEMBERS 2 {m} {m}
ZPERSIST {z} MEMBERS 3 {m} {m} {m}
""",
}
SCRIPT = """
local member = redis.call('SPOP', KEYS[2]) or 'nobody'
redis.call('SELECT', ARGV[1])
redis.call('ZADD', KEYS[1], redis.call('TIME')[2], member)
"""
# The errors that the state of the data can cause.
EXPECTED = re.compile(
    "no such key|are the same|NaN|not a number|could not decode|member .* not exist|no board def"
)


def templates(program):
    return PLAIN + SPECIAL[program].strip().splitlines()


class Writer:
    def __init__(self, server, seed, is_plain=False):
        """Plain writes are those that all three programs accept."""
        self.server, self.random = server, Random(seed)
        self.templates = PLAIN if is_plain else templates(server.program)

    def command(self, template, dump):
        text = re.sub(r"{(\w+)}", lambda it: str(self.random.choice(WORDS[it[1]])), template)
        return [{"<dump>": dump, "<script>": SCRIPT}.get(word, word) for word in text.split()]

    def write(self, rounds=1):
        """A round runs every template once, and ends with a pop that had to wait."""
        client = self.server.client
        for _ in range(rounds):
            client.zadd("dumped", {self.random.choice(WORDS["m"]): self.random.random()})
            dump = client.dump("dumped")
            order = self.random.sample(self.templates, len(self.templates))
            if self.random.random() < 0.1:
                order.insert(0, self.random.choice(WIPING))
            while order:
                size = self.random.randint(1, 12)
                self.send([self.command(it, dump) for it in order[:size]])
                del order[:size]
            self.serve_blocked_pop()

    def send(self, commands):
        pipeline = self.server.client.pipeline(transaction=self.random.random() < 0.3)
        pipeline.response_callbacks = {}
        for command in [["SELECT", self.random.choice(DATABASES)], *commands, ["SELECT", 0]]:
            pipeline.execute_command(*command)
        for reply in pipeline.execute(raise_on_error=False):
            if isinstance(reply, redis.RedisError) and not EXPECTED.search(str(reply)):
                raise reply

    def serve_blocked_pop(self):
        client = self.server.client
        client.delete("awaited")
        pops = ["BZPOPMIN awaited 0", "BZPOPMAX awaited 0", "BZMPOP 0 1 awaited MAX COUNT 2"]
        waiter = client.connection_pool.get_connection()
        waiter.send_command(*self.random.choice(pops).split())
        wait_until(lambda: client.info("clients")["blocked_clients"])
        client.zadd("awaited", {"a": 1, "b": 1, "c": 1, "d": 2})
        assert waiter.read_response()[0] == b"awaited"
        client.connection_pool.release(waiter)


def outlast_brief_deadlines(server):
    server.client.set("clock", 1, px=BRIEF_MS + 1)
    wait_until(lambda: not server.client.exists("clock"))
