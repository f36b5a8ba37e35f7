"""TLS with programs that are built on OpenSSL."""

import subprocess

import pytest

import links
from servers import PATIENCE, free_port
from writes import Writer


@pytest.fixture(scope="module")
def issued(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificates")
    subprocess.run(["../certificates", folder], check=True, capture_output=True)
    return folder


def settings(issued):
    return {
        "tls_port": free_port(),
        "tls_cert_file": issued / "server.crt",
        "tls_key_file": issued / "server.key",
        "tls_ca_cert_file": issued / "ca.crt",
    }


@pytest.mark.parametrize(
    ("wanted", "admitted"),
    [("yes", [True, False]), ("optional", [True, True]), ("no", [True, True])],
)
def test_redis_cli_connects_with_and_without_a_certificate(start, issued, wanted, admitted):
    own = settings(issued)
    start("zsetd", tls_auth_clients=wanted, **own)
    cli = ["redis-cli", "-p", str(own["tls_port"]), "--tls", "--cacert", issued / "ca.crt"]

    def is_answered(*options):
        command = [*cli, *options, "PING"]
        ended = subprocess.run(command, check=False, capture_output=True, timeout=PATIENCE)
        return ended.stdout == b"PONG\n"

    shown = ["--cert", issued / "ann.crt", "--key", issued / "ann.key"]
    assert [is_answered(*shown), is_answered()] == admitted


@pytest.mark.parametrize("version", ["TLSv1.2", "TLSv1.3"])
@pytest.mark.parametrize(("leader", "follower"), [("redis", "zsetd"), ("zsetd", "redis")])
def test_a_replica_follows_over_tls_as_its_own_user(start, issued, leader, follower, version):
    own = settings(issued)
    primary = start(leader, tls_protocols=version, **own, **links.PROMPT)
    primary.run("ACL SETUSER copy on >pw +psync +replconf +ping")
    writer = Writer(primary, seed=5, is_plain=True)
    writer.write()

    login = {"masteruser": "copy", "masterauth": "pw"}
    replica = start(follower, tls_replication="yes", **login, **settings(issued))
    replica.client.replicaof("127.0.0.1", own["tls_port"])
    links.catch_up(replica, primary)
    writer.write()
    links.check_equal(replica, primary)
    assert [it["user"] for it in primary.client.client_list("replica")] == ["copy"]
