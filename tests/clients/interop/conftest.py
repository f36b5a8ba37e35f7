import pytest

from servers import Server, wait_until


@pytest.fixture(params=["redis", "valkey"])
def peer(request):
    """The program that zsetd exchanges data with."""
    return request.param


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "data").mkdir()
    return tmp_path / "data"


@pytest.fixture
def start(tmp_path_factory):
    """Starts servers, in a new folder unless one is given, and kills them after the test."""
    started = []

    def start(program, folder=None, **settings):
        server = Server(program, folder or tmp_path_factory.mktemp(program), **settings)
        started.append(server)
        wait_until(server.is_ready)
        return server

    yield start
    for server in started:
        server.kill()
        print(server.log())
