"""Runs zsetd, Redis or Valkey on a free loopback port, and reads all that one holds."""

import os
import shlex
import subprocess
import tempfile
import time
from pathlib import Path

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

PATIENCE = 20
PROGRAMS = {
    "zsetd": os.environ["ZSETD_BIN"],
    "redis": f"{os.environ['REDIS_BIN']}/redis-server",
    "valkey": f"{os.environ['VALKEY_BIN']}/valkey-server",
}
# The two ways in which zsetd keeps its data across a clean stop.
KEEPING = {"log": {"appendonly": "yes"}, "dump": {"appendonly": "no", "save": "3600 1"}}


class Refused(Exception):
    """The server exited instead of starting. The text is its log."""


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


def free_port():
    return int(subprocess.check_output(Path(__file__).parent / "../free-port"))


class Server:
    """One of PROGRAMS, with its own defaults but for `settings`, in which _ stands for -."""

    def __init__(self, program, folder, port=None, **settings):
        self.program, self.port = program, port or free_port()
        self.client = self.connect()
        command = [PROGRAMS[program]]
        settings = {"bind": "127.0.0.1", "port": self.port, "dir": folder, "save": ""} | settings
        for name, value in settings.items():
            command += [f"--{name.replace('_', '-')}"] + ([] if value is None else [str(value)])
        # Beside the folder, which then holds only what the server put there.
        with tempfile.NamedTemporaryFile(dir=folder.parent, suffix=".log", delete=False) as log:
            self.log_path = Path(log.name)
            self.process = subprocess.Popen(command, stdout=log, stderr=log)

    def connect(self, database=0):
        """A client that hides no failure by trying again."""
        once = Retry(NoBackoff(), 0)
        return redis.Redis("127.0.0.1", self.port, database, socket_timeout=PATIENCE, retry=once)

    def run(self, commands):
        """Takes commands with ; between them. `<dump>` stands for the DUMP of the key z."""
        with self.connect() as client:
            client.response_callbacks = {}
            for words in map(shlex.split, commands.split(";")):
                client.execute_command(*[client.dump("z") if w == "<dump>" else w for w in words])

    def is_ready(self):
        if self.process.poll() is not None:
            raise Refused(self.log())
        try:
            return self.client.ping()
        except redis.ConnectionError:
            return False

    def log(self):
        return self.log_path.read_text(errors="replace")

    def stop(self):
        self.process.terminate()
        assert self.process.wait(PATIENCE) == 0, self.log()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def contents(self):
        """{(database, key): (type, value, deadline)}, which is equal for equal data."""
        found = {}
        for name in self.client.info("keyspace"):
            database = int(name.removeprefix("db"))
            with self.connect(database) as client:
                found |= {(database, key): read_key(client, key) for key in client.scan_iter()}
        return found


def read_key(client, key):
    kind = client.type(key).decode()
    readers = {
        "string": client.get,
        "hash": client.hgetall,
        "set": client.smembers,
        "zset": lambda key: client.zrange(key, 0, -1, withscores=True),
        "list": lambda key: client.lrange(key, 0, -1),
        "stream": lambda key: read_stream(client, key),
    }
    return kind, readers[kind](key), client.pexpiretime(key)


def read_stream(client, key):
    """All but the times, and the counts and idle consumers that the peers' replicas get wrong."""
    groups = {}
    for group in client.xinfo_groups(key):
        name = group["name"]
        pending = client.xpending_range(key, name, "-", "+", 10**6)
        owners = [(entry["message_id"], entry["consumer"]) for entry in pending]
        groups[name] = group["last-delivered-id"], owners
    info = client.xinfo_stream(key)
    return client.xrange(key), groups, info["last-generated-id"], info["entries-added"]
