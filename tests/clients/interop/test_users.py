"""Seeded random rules and requests get the verdicts that they get from Redis."""

import re
from random import Random

import pytest
import redis

from test_command_info import REQUESTS, rows
from writes import PLAIN, Writer

OTHER_REQUESTS = """
GET {t}
MGET {t} {c}
STRLEN {t}
TYPE {k}
EXISTS {k} {k}
TTL {k}
SISMEMBER {s} {m}
ZSCORE {z} {m}
ZCARD {z}
ZUNION 2 {z} {s}
LMOVE {k} {k} LEFT RIGHT
LPUSH {k} {m}
LPOP {k}
XADD {k} 1-1 a b
XREAD STREAMS {k} {k} 0 0
XINFO STREAM {k}
BITFIELD {t} GET u8 0
BITFIELD {t} SET u8 0 1
BITOP OR {t} {t} {c}
PFCOUNT {k} {k}
PFMERGE {k} {k}
SORT {s} ALPHA STORE {k}
SORT_RO {s} ALPHA
OBJECT ENCODING {k}
MEMORY USAGE {k}
WATCH {k}
PUBLISH {k} {m}
SPUBLISH {k} {m}
SUBSCRIBE {z} {s}
SSUBSCRIBE {z}
PSUBSCRIBE z:* s:?
UNSUBSCRIBE {z}
CONFIG GET port
CONFIG SET hz 10
CLIENT ID
CLIENT LIST
SELECT {db}
FLUSHALL
AUTH x
PING
""".strip().splitlines()
TEMPLATES = list(dict.fromkeys(PLAIN + REQUESTS + OTHER_REQUESTS))
GLOBS = ["z:*", "s:?", "*:[01]", "text:*", "*:[^1]", "[a-h]*", "z:1", "?", "*"]
CATEGORIES = ["read", "write", "sortedset", "set", "keyspace", "dangerous", "admin", "fast", "slow"]
CATEGORIES += ["string", "pubsub", "connection", "blocking", "geo", "hash", "list", "all", "all"]
NAMES = sorted({it.split()[0] for it in TEMPLATES} | {"config|get", "client|id", "select|1"})
RESETS = ["allkeys", "resetkeys", "allchannels", "resetchannels", "allcommands", "nocommands"]
OF_USERS = ["on", "off", ">a", "<a", "nopass", "resetpass", "clearselectors", "reset", "junk"]


class Line:
    """One connection, which gives replies and errors as they came."""

    def __init__(self, server):
        self.connection = redis.Connection(
            host="127.0.0.1", port=server.port, protocol=3, decode_responses=True
        )

    def ask(self, *words):
        self.connection.send_command(*words)
        try:
            return self.connection.read_response()
        except redis.ResponseError as error:
            return f"error: {error}"


def draw_rule(random):
    sign, access = random.choice("++-"), random.choice(["", "", "%R", "%W", "%RW"])
    kinds = {
        f"{sign}@{random.choice(CATEGORIES)}": 8,
        f"{sign}{random.choice(NAMES)}": 4,
        f"{access}~{random.choice(GLOBS[:-1])}": 8,
        f"&{random.choice(GLOBS)}": 2,
        random.choice(RESETS): 1,
    }
    return random.choices(list(kinds), list(kinds.values()))[0]


def draw_rules(random):
    rules = [draw_rule(random) for _ in range(random.randint(1, 9))]
    if random.random() < 0.4:
        rules.append(f"({' '.join(draw_rule(random) for _ in range(random.randint(1, 6)))})")
    if random.random() < 0.3:
        rules.insert(random.randrange(len(rules)), random.choice(OF_USERS))
    return rules


@pytest.fixture
def servers(start):
    return [start("zsetd"), start("redis")]


def agreed(lines, *words):
    ours, theirs = (line.ask(*words) for line in lines)
    assert ours == theirs, f"{words}, with {lines[1].ask('ACL', 'LIST')}"
    return ours


@pytest.mark.parametrize("seed", [1, 2])
def test_random_rules_give_the_same_users_and_verdicts(servers, seed):
    lines, random, writer = [Line(it) for it in servers], Random(seed), Writer(servers[0], seed)
    verdicts = set()
    for round in range(300):
        user = f"user{round // 2}"
        agreed(lines, "ACL", "SETUSER", user, *draw_rules(random))
        agreed(lines, "ACL", "GETUSER", user)
        for template in random.sample(TEMPLATES, 40):
            verdict = agreed(lines, "ACL", "DRYRUN", user, *writer.command(template, "payload"))
            verdicts.add(verdict.split()[-1])
    agreed(lines, "ACL", "LIST")
    assert {"OK", "command", "key", "channel"} <= verdicts


@pytest.mark.parametrize("wrapping", ["alone", "queued", "scripted"])
def test_requests_that_really_run_are_denied_alike(servers, wrapping):
    admins, random, writer = [Line(it) for it in servers], Random(3), Writer(servers[0], 3)
    keyed = [it for it in TEMPLATES if not re.match("BZ|BL|EVAL|WATCH|.*SUBS|CONF|AUTH", it)]
    denials = 0
    for round in range(60):
        user, lines = f"user{round}", [Line(it) for it in servers]
        agreed(admins, "ACL", "SETUSER", user, *draw_rules(random))
        agreed(admins, "ACL", "SETUSER", user, "on", "nopass", "+eval", "+@transaction")
        agreed(lines, "AUTH", user, "any")
        for template in random.sample(keyed, 30):
            words = writer.command(template, "payload")
            requests = {
                "alone": [words],
                "queued": [["MULTI"], words, ["EXEC"]],
                "scripted": [["EVAL", "return redis.pcall(unpack(ARGV))", 0, *words]],
            }[wrapping]
            replies = ([str(line.ask(*it)) for it in requests] for line in lines)
            ours, theirs = ([it for it in all if "permissions" in it] for all in replies)
            assert ours == theirs, words
            denials += len(ours)
    assert 500 < denials < 1700

    def entries(admin):
        fields = ("reason", "context", "object", "username")
        return [[it[field] for field in fields] for it in admin.ask("ACL", "LOG", 100)]

    assert entries(admins[0]) == entries(admins[1])


def test_a_rule_may_name_any_command_or_category_of_redis(servers):
    ours, theirs = (Line(it) for it in servers)
    names = [*rows(servers[1]), *(f"@{it}" for it in theirs.ask("ACL", "CAT"))]
    assert [it for it in names if ours.ask("ACL", "SETUSER", "ann", f"-{it}") != "OK"] == []
