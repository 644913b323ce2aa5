"""The `mln` command, and the examples in the Runtime's docs."""

import json
import os
import pty
import shutil
import signal
import subprocess

import pytest
from support.hosts import compile_host
from support.project import BUILD, Project, code_blocks, diagnostic_of, mln, output_of, run
from support.sanitizers import needs_plain_memory

MLN = BUILD / "bin" / "mln"


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    """The application of `app/`, alone in a folder."""
    built = Project(BUILD / "tests" / "runtime" / "app").build()
    return shutil.copy(built, tmp_path_factory.mktemp("alone") / "app.mln")


def test_input_comes_from_a_file_or_standard_input_unchanged(app, tmp_path):
    data = bytes(range(256)) * 1000
    (tmp_path / "input").write_bytes(data)
    assert output_of(mln("run", app, stdin=data)) == data
    assert output_of(mln("run", app, "--file", tmp_path / "input")) == data


@pytest.mark.parametrize("text", ["", "{}", "[1,2]", '"é"', "--entry", " a\n"])
def test_an_input_option_is_taken_literally(app, text):
    assert output_of(mln("run", app, "--input", text, stdin=b"unread")) == text.encode()


def test_the_bundled_library_is_what_the_provider_uses(app):
    result = mln("run", app, "--entry", "wasm.imports", "--backend", "local", "--threads", 3)
    assert output_of(result).startswith(b"42 ")


def test_orchestration_sees_no_files_or_environment_and_prints_nothing(app):
    result = mln("run", app, "--entry", "wasm.sandbox", "--input", app)
    assert output_of(result) == b"file=false environment=false clock=true random=true"
    assert result.stderr == ""


def test_warnings_go_to_standard_error(app):
    result = mln("run", app, "--entry", "wasm.misbehave", "--input", "warn")
    assert output_of(result) == b"survived"
    assert result.stderr == "warning[E13]: mind the gap\n"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--entry", "nothing"], "error[E3141]: there is no entrypoint `nothing`"),
        (["--entry", "wasm.misbehave", "--input", "trap"], "`unreachable` instruction"),
        (["--file", "absent"], "cannot read `absent`"),
        (["--backend", "tpu"], "E3056"),
        (["--backend", "local-sync", "--threads", 2], "E3001"),
    ],
)
def test_a_failure_is_a_diagnostic(app, arguments, words):
    assert words in diagnostic_of(mln("run", app, *arguments))


@pytest.mark.parametrize("command", ["run", "inspect"])
def test_a_cut_artifact_is_refused(app, tmp_path, command):
    cut = tmp_path / "cut.mln"
    cut.write_bytes(app.read_bytes()[:-1])
    assert f"cut short: it has {cut.stat().st_size} of" in diagnostic_of(mln(command, cut))


@pytest.mark.parametrize(
    "arguments",
    [[], ["run"], ["run", "a", "--input", "x", "--file", "y"], ["run", "a", "--threads", "-1"]],
)
def test_wrong_usage_exits_with_2(arguments):
    assert mln(*arguments).returncode == 2


def test_a_full_disk_is_a_diagnostic(app):
    with open("/dev/full", "wb") as full:
        result = subprocess.run(
            [MLN, "run", app, "--input", "x"], stdout=full, stderr=subprocess.PIPE, timeout=60
        )
    assert result.returncode == 1
    assert b"cannot write to standard output" in result.stderr


def test_a_closed_standard_output_is_a_diagnostic(app):
    command = [MLN, "run", app, "--input", "x"]
    result = subprocess.run(command, stderr=subprocess.PIPE, preexec_fn=lambda: os.close(1))
    assert result.returncode == 1
    assert b"cannot write to standard output" in result.stderr


@needs_plain_memory
def test_it_runs_in_3_gib_of_address_space(app):
    result = run("prlimit", f"--as={3 << 30}", MLN, "run", app, "--entry", "wasm.count")
    assert output_of(result) == b"1"


def test_output_streams_and_ctrl_c_cancels(app):
    command = [MLN, "run", app, "--entry", "wasm.spin", "--input", ""]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert process.stdout.read(8) == b"spinning"
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=60) == 1
            assert b"cancelled" in process.stderr.read()
        finally:
            process.kill()


def typed_at_a_terminal(keys, *arguments):
    keyboard, terminal = pty.openpty()
    try:
        os.write(keyboard, keys + b"\x04")
        return subprocess.run([MLN, *arguments], stdin=terminal, capture_output=True, timeout=60)
    finally:
        os.close(keyboard)
        os.close(terminal)


def test_inspect_shows_what_is_packed(app):
    shown = json.loads(output_of(mln("inspect", app, "--json")))
    assert (shown["name"], shown["version"]) == ("app", "1.2.3")
    assert shown["bytes"] == app.stat().st_size
    assert [entry["name"] for entry in shown["entrypoints"] if entry["default"]] == ["app"]
    assert {"type": "asset", "name": "digits", "bytes": 16, "optional": False} in shown["sections"]
    (total,) = (graph for graph in shown["graphs"] if graph["path"] == "total.forward")
    assert total["signatures"][0]["aliases"] == [{"result": 0, "input": 0}]
    (state, *_) = total["signatures"][0]["inputs"]
    assert (state, shown["state_bytes"]) == ({"dtype": "f32", "shape": [4]}, 16)

    text = output_of(mln("inspect", app)).decode()
    assert " of weights, 16 B of state for each Session" in text
    assert "  app (wasm, default)\n" in text
    assert "  (f32[?, 2]) -> (f32[?, 2])\n" in text


def compile_documented_host(page, folder):
    (source,) = code_blocks(page, "cpp")
    assert len(source.splitlines()) <= 15
    (folder / "host.cpp").write_text(source)
    compile_host(folder / "host.cpp")


def test_the_documented_host_resumes_from_its_saved_state(app, tmp_path):
    compile_documented_host("saved-state.md", tmp_path)
    counts = [output_of(run("./host", app, "wasm.count", "", cwd=tmp_path)) for _ in range(3)]
    assert counts == [b"1", b"2", b"3"]


def test_the_documented_host_links_the_runtime_alone(app, tmp_path):
    compile_documented_host("runtime.md", tmp_path)
    assert output_of(run(tmp_path / "host", app, "hello")) == b"hello"
    assert "E606" in diagnostic_of(run(tmp_path / "host", "absent.mln", "hello"))


def test_the_documented_application_keeps_its_state_between_typed_lines(tmp_path):
    blocks = code_blocks("orchestration.md", "(?:toml|cpp)")
    project = Project(tmp_path, {block.split()[1]: block for block in blocks})
    result = typed_at_a_terminal(b"one two\n\n a  b c \n", "run", project.build())
    assert output_of(result) == b"request 1: 2 words\nrequest 2: 3 words\n"
    assert b"error[E1]: there is no text" in result.stderr
