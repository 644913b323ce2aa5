import os
import shutil

import pytest
from support.project import BUILD, Project, diagnostic_of, mln, output_of, run


@pytest.fixture(scope="module")
def hello(tmp_path_factory):
    project = Project.from_example("hello", tmp_path_factory.mktemp("example"))
    project.build()
    return project


@pytest.mark.parametrize("who", ["world", "`az{ @AZ[ 09", "Zoë 世界 👋", "x" * 100_000], ids=len)
def test_hello_shouts(hello, who):
    output = output_of(mln("run", hello.folder / "build/hello.mln", stdin=f"{who}\n".encode()))
    assert output == f"Hello, {who}!\n".encode().upper()


def test_run_passes_on_arguments_and_environment(hello):
    result = hello.synps("run", "--", "--input", "", env={"GREETING": "Ahoy"})
    assert output_of(result) == b"AHOY, WORLD!\n"


def test_any_folder_and_locale_give_the_same_bytes(hello, tmp_path):
    name = os.fsdecode(b"-a b=c,d:'e\" $f #g \\ \n \xc3\xbc \xfc")
    moved = Project(shutil.copytree(hello.folder, tmp_path / name))
    result = moved.synps("build", "--jobs", "3", env={"LC_ALL": "de_DE.UTF-8"})
    assert " 0 cached" in result.stderr
    artifact = "build/hello.mln"
    assert (moved.folder / artifact).read_bytes() == (hello.folder / artifact).read_bytes()


def test_so_do_any_installation_and_temporary_folder(hello, tmp_path):
    odd = tmp_path / "a b 'c\" $d;e"
    for folder in ("bin", "libexec/synps", "tmp"):
        (odd / folder).mkdir(parents=True)
    shutil.copy(BUILD / "bin/synps", odd / "bin")
    for name in ("lib", "share", "libexec/synps/venv"):
        (odd / name).symlink_to(BUILD / name)
    ignore = shutil.ignore_patterns("build")
    project = shutil.copytree(hello.folder, tmp_path / "hello", ignore=ignore)
    output_of(run(odd / "bin/synps", "build", cwd=project, env={"TMPDIR": odd / "tmp"}))
    artifact = "build/hello.mln"
    assert (project / artifact).read_bytes() == (hello.folder / artifact).read_bytes()


def test_import_with_no_provider_fails_the_build(hello):
    manifest = hello.folder / "synps.toml"
    text = manifest.read_text()
    manifest.write_text(text.split("[build.native]")[0])
    try:
        assert "greeting" in diagnostic_of(hello.synps("build"))
    finally:
        manifest.write_text(text)
