"""Ray Serve. test_ray.py runs these, in a folder with the artifacts."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection, IncompleteRead
from pathlib import Path

import myelin.ray
import pytest
from ray import serve
from support.local_ray import two_nodes
from support.project import code_blocks

#: More than the sockets' buffers hold.
LONG = bytes(range(256)) * (1 << 17)


@pytest.fixture(scope="module", autouse=True)
def applications():
    """One replica of each, whose file is gone once it has loaded."""
    with two_nodes(cpus_each=4):
        serve.start(proxy_location="HeadOnly", http_options={"host": "127.0.0.1"})
        copy = shutil.copy("app.mln", "copy.mln")
        routes = {name: (name, copy) for name in ("generate", "count", "spin")}
        routes["hasty"] = ("spin", myelin.ray.Artifact(copy, timeout=0.01))
        for route, (name, artifact) in routes.items():
            application = myelin.ray.deployment(
                artifact, entrypoint=f"application.{name}", max_request_bytes=100
            )
            serve.run(application, name=route, route_prefix=f"/{route}")
        echo = myelin.ray.deployment(copy, max_request_bytes=len(LONG))
        serve.run(echo, name="echo", route_prefix="/echo")
        Path(copy).unlink()
        yield
        serve.shutdown()


@contextmanager
def request(route, body, method="POST", timeout=60):
    with closing(HTTPConnection("127.0.0.1", 8000, timeout=timeout)) as connection:
        connection.request(method, f"/{route}", body)
        with connection.getresponse() as response:
            yield response


def answer(route, body, **options):
    with request(route, body, **options) as response:
        return response.status, response.read()


def test_concurrent_clients_get_their_own_answers_and_share_no_state():
    bodies = [b"", b"\0\xff", *(b"text %d" % i for i in range(8))]
    with ThreadPoolExecutor(4) as clients:
        echoes = list(clients.map(lambda body: answer("generate", body), bodies))
        counts = list(clients.map(lambda body: answer("count", body), bodies))
    assert echoes == [(200, body) for body in bodies]
    assert set(counts) == {(200, b"1")}


def test_values_arrive_during_the_call_and_a_client_that_leaves_cancels_it():
    # `spin` never ends, so the one replica can take another request only after a cancel.
    for word in (b"first", b"second"):
        with request("spin", word) as response:
            assert response.read(len(word)) == word
    with pytest.raises(TimeoutError):
        answer("spin", b"", timeout=2)  # It leaves before any value.
    with request("spin", b"third") as response:
        assert response.read(5) == b"third"


def test_a_client_that_does_not_read_holds_up_no_other():
    with request("echo", LONG) as slow:
        assert answer("echo", b"next") == (200, b"next")
        assert slow.read() == LONG


def test_a_failure_before_the_first_value_is_a_status_with_the_diagnostic():
    status, body = answer("generate", b"!")
    assert (status, json.loads(body)) == (
        400,
        dict(code="E12", domain="app", message="too loud", location="prompt", help="calm down"),
    )
    status, body = answer("hasty", b"")
    assert (status, json.loads(body)["code"]) == (504, "E3503")
    assert answer("generate", b"x" * 101)[0] == 413
    assert answer("generate", None, method="GET")[0] == 405
    assert answer("generate", b"x" * 100) == (200, b"x" * 100)


def test_a_later_failure_breaks_the_connection():
    with pytest.raises(IncompleteRead):
        answer("generate", b"ab!")
    assert answer("generate", b"ab") == (200, b"ab")


def test_the_documented_example():
    Path("chat.mln").symlink_to("app.mln")
    exec(code_blocks("ray.md", "python")[2], {})
    with request("chat", b"Hello") as response:
        assert response.headers["content-type"] == "text/plain; charset=utf-8"
        assert response.read() == b"Hello"
