"""The live move of docs/replication.md and the way back, under constant writes."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import redis

from links import PROMPT, check_equal, follow, state, syncs
from samples import fill
from servers import wait_until

WRITERS = 3
MAX_WRITES = 1_000_000


class Application:
    """Writes to whichever server it is pointed at, and repeats a write that was refused."""

    def __init__(self, server):
        self.server, self.done = server, Event()
        self.acknowledged, self.refusals = [0] * WRITERS, 0

    def write(self, writer):
        for _ in range(MAX_WRITES):
            if self.done.is_set():
                return
            try:
                total = self.server.client.zincrby("totals", 1, writer)
            except redis.ResponseError as error:
                assert isinstance(error, redis.ReadOnlyError) or "NOREPLICAS" in str(error)
                self.refusals += 1
            else:
                self.acknowledged[writer] += 1
                assert total == self.acknowledged[writer]

    def await_writes(self):
        wanted = max(self.acknowledged) + 100
        wait_until(lambda: min(self.acknowledged) > wanted)

    def switch_to(self, server):
        """Late, so that some writes go to the server that has stepped down."""
        refusals = self.refusals
        wait_until(lambda: self.refusals > refusals)
        self.server = server
        self.await_writes()


def move_in(old, zsetd, application):
    follow(zsetd, old)
    wait_until(lambda: state(old).get("slave0", {}).get("state") == "online")
    application.await_writes()
    old.client.execute_command("FAILOVER", "TO", "127.0.0.1", zsetd.port, "TIMEOUT", 5000)
    wait_until(lambda: state(old)["master_failover_state"] == "no-failover")
    assert state(zsetd)["role"] == "master"
    application.switch_to(zsetd)


def move_back(old, zsetd, application):
    wait_until(lambda: state(old)["master_link_status"] == "up")
    zsetd.client.config_set("min-replicas-to-write", 99)
    offset = state(zsetd)["master_repl_offset"]
    wait_until(lambda: state(old)["slave_repl_offset"] >= offset)
    old.client.replicaof("NO", "ONE")
    follow(zsetd, old)
    zsetd.client.config_set("min-replicas-to-write", 0)
    application.switch_to(old)


def test_moving_in_and_back_loses_no_acknowledged_write(start, peer):
    old, zsetd = start(peer, **PROMPT), start("zsetd")
    fill(old)
    old.client.zadd("players", {f"player:{n}": n % 977 for n in range(50_000)})
    wanted = old.contents()
    application = Application(old)
    with ThreadPoolExecutor(WRITERS) as pool:
        writers = [pool.submit(application.write, writer) for writer in range(WRITERS)]
        try:
            move_in(old, zsetd, application)
            assert syncs(zsetd) == (0, 1)
            move_back(old, zsetd, application)
        finally:
            application.done.set()
            for writer in writers:
                writer.result()
    check_equal(zsetd, old)
    assert old.client.zmscore("totals", list(range(WRITERS))) == application.acknowledged
    assert wanted.items() <= zsetd.contents().items()
