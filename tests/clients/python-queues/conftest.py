import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

PATIENCE = 60


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


class Server:
    """zsetd with its default settings, on a free loopback port."""

    def __init__(self, folder):
        self.port = int(subprocess.check_output(Path(__file__).parent / "../free-port"))
        self.folder, self.url = folder, f"redis://127.0.0.1:{self.port}"
        once = Retry(NoBackoff(), 0)
        self.client = redis.Redis("127.0.0.1", self.port, socket_timeout=PATIENCE, retry=once)

    def start(self):
        settings = ["--port", str(self.port), "--bind", "127.0.0.1", "--dir", self.folder]
        self.process = subprocess.Popen([os.environ["ZSETD_BIN"], *settings])
        wait_until(self.is_ready)

    def is_ready(self):
        assert self.process.poll() is None, "the server ended"
        try:
            return self.client.ping()
        except redis.ConnectionError:
            return False

    def has_a_blocked_client(self):
        return self.client.info("clients")["blocked_clients"] > 0

    def kill(self):
        self.client.close()
        self.process.kill()
        self.process.wait()

    def crash_and_restart(self):
        self.kill()
        self.start()


@pytest.fixture
def server(tmp_path):
    server = Server(tmp_path)
    try:
        server.start()
        yield server
    finally:
        server.kill()


@pytest.fixture
def spawn(server):
    """Starts a worker, which ends with all its children before the server does."""
    workers = []

    def spawn(*command):
        workers.append(subprocess.Popen(command, cwd=Path(__file__).parent, start_new_session=True))

    yield spawn
    for worker in workers:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(worker.pid, signal.SIGKILL)
        worker.wait()
