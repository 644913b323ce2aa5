"""Each limit of docs/limits.md, from both sides. A refusal has 1 GiB of memory."""

import shutil

import myelin
import numpy as np
import pytest
from support import large_files
from support.examples import session_of
from support.limits import LIMITS, MEMORY_CAP, MIB, Inputs
from support.project import BUILD, diagnostic_of, output_of, run
from support.sanitizers import SANITIZERS

# AddressSanitizer takes more address space than that.
CAP = [] if SANITIZERS else MEMORY_CAP


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    yield Inputs(BUILD, folder)
    shutil.rmtree(folder)


def each(limits):
    cases = [
        pytest.param(limit, id=limit.name, marks=[pytest.mark.full] * limit.is_slow)
        for limit in limits
    ]
    return pytest.mark.parametrize("limit", cases)


@each(LIMITS)
def test_one_more_is_refused_and_the_limit_is_named(inputs, limit):
    report = diagnostic_of(run(*CAP, *limit.command(inputs, limit.most + 1)))
    assert limit.refusal in report
    assert len(report) < 1000


@each(limit for limit in LIMITS if limit.acceptance is not None)
def test_the_most_is_accepted(inputs, limit):
    result = run(*limit.command(inputs, limit.most))
    assert result.returncode in ((0, 1) if limit.acceptance else (0,)), result.stderr
    assert limit.acceptance in result.stdout.decode() + result.stderr


def test_a_models_file_that_would_not_fit_twice_is_not_copied(inputs):
    command = inputs.model("tokenizer.json", "{", 600 * MIB)
    assert "limit of 256 MiB" in diagnostic_of(run(*CAP, *command))


def test_the_index_of_shards_is_never_read(inputs):
    command = inputs.model("model.safetensors.index.json", "[" * 200, 2 << 30)
    assert "the weight `w` is not in `model/m.safetensors`" in diagnostic_of(run(*CAP, *command))


def test_wasm_has_1_gib_unless_the_configuration_gives_more(inputs, tmp_path):
    # Its stack and its data take some of that.
    assert output_of(run(*inputs.call("allocate", str(1020 * MIB)))) == b"allocated"
    whole = inputs.call("allocate", str(1024 * MIB))
    assert "E3206" in diagnostic_of(run(*whole))
    more = large_files.write(tmp_path / "myelin.toml", 'runtime.wasm_memory = "1.1GiB"')
    assert output_of(run(*whole, "--config", more)) == b"allocated"


def test_an_array_from_python_has_at_most_16_dimensions(inputs):
    with session_of(inputs.app_artifact) as session:
        assert session.invoke(np.full((1,) * 16, 7, np.uint8)) == b"\7"
        with pytest.raises(myelin.MyeLiNError, match="16 dimensions"):
            session.invoke(np.zeros((1,) * 17, np.uint8))
