"""The hosts of version 1 compile against today's headers, and go on from the saved state."""

import numpy as np
import pytest
from compatibility.v1 import reference
from support.hosts import compile_host, run_python
from support.project import output_of, run


def run_host(source, folder):
    if source.suffix == ".py":
        return run_python(source, cwd=folder)
    return run(compile_host(source, "-pedantic", "-Wall", "-Wextra", "-Werror"), cwd=folder)


@pytest.mark.parametrize("name", ["host.c", "host.cpp", "host.py"])
def test_the_host_prints_what_it_did(v1, name):
    printed = output_of(run_host(v1 / "hosts" / name, v1))
    lines = printed.decode().splitlines()

    rows = [[float(word) for word in line.split()] for line in lines[2:5]]
    np.testing.assert_allclose(
        rows, reference.decoded(reference.SAVED_LETTERS + "dog")[-3:], atol=5e-3
    )
    assert lines[:2] == ["1 linux-x86_64", "app.describe"]
    assert lines[5:] == [
        *["Old files open", "hi", "9"],
        *["E8 no vowels", "[hm] has 0 vowels on local-task://", ""],
        "app E7 no letters: pass some",
    ]
