import re
import shutil

from support.project import ROOT, Project, diagnostic_of, output_of
from support.providers import script


def commands_in(result):
    """By the name of what is not `ok`."""
    rows = re.findall(r"^(?:missing|unknown)  (.+?) +(sudo .*)", result.stdout.decode(), re.M)
    return dict(rows)


def test_a_machine_that_builds_is_well(tmp_path):
    lines = output_of(Project(tmp_path).synps("doctor")).decode().splitlines()
    assert "ok       clang 19 or later" in lines
    assert [line for line in lines if not line.startswith("ok") and "(for " not in line] == []


def test_with_no_tools_it_gives_one_command_for_all(tmp_path):
    result = Project(tmp_path).synps("doctor", env={"PATH": tmp_path})
    (packages,) = re.findall(r"run `sudo apt-get install (.*)`", diagnostic_of(result))
    assert {"clang-19", "lld-19", "wasi-libc"} <= set(packages.split())
    commands = commands_in(result)
    assert commands["git (for Git dependencies)"] == "sudo apt-get install git"
    listed = {word for path in ROOT.glob("requirements/*.apt") for word in path.read_text().split()}
    # The others come with these.
    assert {command.split()[-1] for command in commands.values()} - listed == {"binutils"}


def test_it_names_just_the_library_that_clang_cannot_find(tmp_path):
    project = Project(tmp_path)
    hides = '[ "$2" != -print-file-name=libc++abi.a ] || exec echo libc++abi.a\n'
    script(project, "clang++-19", f'{hides}exec {shutil.which("clang++-19")} "$@"')
    result = project.synps("doctor", env={"PATH": tmp_path})
    report = diagnostic_of(result)
    assert "E125" in report
    assert "run `sudo apt-get install libc++abi-19-dev-wasm32`" in report


def test_a_wrong_wasi_sdk_is_not_mistaken_for_a_missing_package(tmp_path):
    result = Project(tmp_path).synps("doctor", env={"WASI_SDK_PATH": tmp_path})
    assert "set WASI_SDK_PATH" in diagnostic_of(result)
