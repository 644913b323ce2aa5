"""The cases that a release carries, and `mln test`."""

import json
import re

import numpy as np
from support.packages import refusal
from support.project import mln, output_of
from support.vulkan import UNVALIDATED

ONES = '{ dtype = "f32", values = [1, 1, 1, 1] }'


def expect(values, dtype="f32", key="output"):
    return f'{key} = {{ dtype = "{dtype}", values = {values} }}\n'


PASSING = [
    f'name = "scales"\ninput = {ONES}\n' + expect([1, 2, 3, 4]),
    f"input = {ONES}\ntolerance = 0.25\n" + expect([1.25, 2], key="starts_with"),
    f'entry = "net.forward"\ntensors = [{ONES}]\nrelative_tolerance = 0.5\n' + expect([2, 2, 3, 4]),
    'input = { file = "ones.bin" }\noutput = { dtype = "f32", file = "scaled.bin" }',
    f'input = {ONES}\ncontains = "@@"',  # In the bytes of 3.0.
    'input = "ab"\nerror = "E3118"',
    'tensors = []\nerror = "E3161"',
]
FAILING = {
    f"input = {ONES}\n" + expect([1, 2, 3, 5]): "element 3 is 4, not 5",
    f'input = {ONES}\nerror = "E3118"': "the call did not fail",
    'input = "ab"\noutput = ""': "the call failed\nerror[E3118]",
    'entry = "absent"\nerror = "E3118"': "E3141",
    f"tensors = [{ONES}]\n" + expect([1, 2, 3, 4], "i32"): "the result is `f32`, not `i32`",
    f"tensors = [{ONES}]\nresult = 1\n" + expect([1]): "the graph has no result 1",
}


def verdicts(result):
    return re.findall(r"^ +(Passed|Failed) (.*)", result.stderr, re.MULTILINE)


def test_both_commands_give_the_same_verdicts_for_the_same_reasons(gain_project, release, tmp_path):
    gain_project.write("tests/ones.bin", np.ones(4, np.float32).tobytes())
    gain_project.write("tests/scaled.bin", np.float32([1, 2, 3, 4]).tobytes())
    packed = mln("test", release(tmp_path, *FAILING, *PASSING), cwd=tmp_path)
    at_source = gain_project.synps("test", "--release")
    assert verdicts(packed) == verdicts(at_source)
    expected = ["Failed"] * len(FAILING) + ["Passed"] * len(PASSING)
    assert [verdict for verdict, _ in verdicts(packed)] == expected
    assert f"{len(FAILING)} of {len(expected)} test cases failed" in refusal(packed, 3171)
    for result, code in [(packed, "error[E3172]"), (at_source, "error[E183]")]:
        for report, words in zip(result.stderr.split(code)[1:], FAILING.values(), strict=True):
            assert words in report


def test_it_runs_on_the_chosen_device_and_names_it(release, tmp_path):
    artifact = release(tmp_path, PASSING[0], 'error = "error"')
    for backend, uri in [("local", "local-task://"), ("vulkan", "vulkan://")]:
        result = mln("test", artifact, "--backend", backend, env={"TMPDIR": "/absent"})
        assert output_of(result) == b""
        assert result.stderr == (
            "      Passed tests/a.toml: scales\n"
            "      Passed tests/a.toml: 2\n"
            f"         Ran on `{uri}`\n"
            "      Tested 2 of 2 cases passed\n"
        )
    # The second case would take any failure, but not that of the load.
    no_vulkan = {"VK_DRIVER_FILES": "/nonexistent.json", **UNVALIDATED}
    result = mln("test", artifact, ": 2", "--backend", "vulkan", env=no_vulkan)
    assert (result.returncode, verdicts(result)) == (1, [])
    assert verdicts(mln("test", artifact, "scales")) == [("Passed", "tests/a.toml: scales")]
    refusal(mln("test", artifact, "absent"), 3170)


def test_damaged_weights_are_named_as_that(release, tmp_path):
    artifact = release(tmp_path, PASSING[0])
    weights = np.float32([1, 2, 3, 4]).tobytes()
    artifact.write_bytes(artifact.read_bytes().replace(weights, weights[::-1], 1))
    refusal(mln("test", artifact), 3603)


def test_only_the_cases_that_are_asked_for_are_packed(gain_project, release, tmp_path):
    private = 'input = "confidential"\nerror = "E3118"\npack = false'
    artifact = release(tmp_path, PASSING[0], private)
    assert len(verdicts(mln("test", artifact))) == 1
    assert b"confidential" not in artifact.read_bytes()
    sections = json.loads(output_of(mln("inspect", artifact, "--json")))["sections"]
    assert [each["optional"] for each in sections if each["type"] == "cases"] == [True]
    assert " 0 steps executed" in gain_project.synps("build", "--release").stderr

    gain_project.write("tests/a.toml", f"[[case]]\n{private}")
    assert " --> synps.toml:" in refusal(gain_project.synps("build", "--release"), 181)
    gain_project.replace("synps.toml", "pack = true", "pack = false")
    without = mln("test", gain_project.build("--release"))
    gain_project.replace("synps.toml", "pack = false", "pack = true")
    assert "`pack = true`" in refusal(without, 3170)
    refusal(mln("test", gain_project.build()), 3170)
