import os

import pytest
from redis import Redis


@pytest.fixture
def redis():
    """A client of the server that with-servers started, which is now empty."""
    port = int(os.environ["TEST_PORT"])
    with Redis("127.0.0.1", port, password=os.environ.get("TEST_PASSWORD")) as client:
        client.flushall()
        yield client
