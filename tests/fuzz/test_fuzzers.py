"""Each fuzzer runs briefly."""

from pathlib import Path

import pytest
from fuzz.runner import Progress, prepare, program
from fuzz.seeds import WRITERS
from support.project import run
from support.sanitizers import needs_plain_build

pytestmark = [pytest.mark.full, needs_plain_build]

RUNS = 2000


def test_every_fuzzer_has_seeds():
    sources = Path(__file__).parent.glob("*_fuzzer.cpp")
    assert {source.stem for source in sources} == {program(name).name for name in WRITERS}


@pytest.mark.parametrize("name", WRITERS)
def test_a_short_run_finds_nothing(name, tmp_path):
    if not program(name).exists():
        pytest.skip("needs build-fuzz/, which `./dev test --full` builds")
    command = prepare(name, tmp_path)
    result = run(*command, "-seed=1", f"-runs={RUNS}")
    assert result.returncode == 0, result.stderr[-8000:]
    assert Progress.of(result.stderr).executions >= RUNS
