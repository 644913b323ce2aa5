"""`pip install`, in a new environment outside the checkout."""

import json
import re
import zipfile

import pytest
from support.installed import Environment, assert_embeds_hello, documented, package
from support.project import BUILD, ROOT, Project, diagnostic_of, output_of, run
from support.providers import NATIVE, c_project, returning
from support.sanitizers import needs_plain_build

pytestmark = [pytest.mark.full, needs_plain_build]


def assert_answers(environment, folder):
    assert b"Paris" in output_of(environment.run(documented("--template chat"), folder))


def test_the_wheel_answers_a_question(from_wheel, tmp_path):
    assert_answers(from_wheel, tmp_path)


def test_a_git_url_answers_a_question(tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("needs a Git checkout")
    # The flags of `./dev package`, so that a compiler cache serves both.
    strict = {"CMAKE_ARGS": "-DCMAKE_COMPILE_WARNING_AS_ERROR=ON"}
    assert_answers(Environment(tmp_path / "plex", f"git+{ROOT.as_uri()}", strict), tmp_path)


def test_python_uses_the_runtime_of_its_environment(from_wheel, release_of, tmp_path):
    (tmp_path / "host.py").write_text(
        "import sys, myelin\n"
        "session = myelin.Runtime().session()\n"
        "session.load(sys.argv[1])\n"
        "print(session.invoke('Hello, world!').decode())\n"
        "assert sys.prefix + '/lib/libmln_runtime.so.1' in open('/proc/self/maps').read()\n"
    )
    assert_embeds_hello(
        output_of(from_wheel.run(f"python host.py {release_of('embed')}", tmp_path))
    )


def test_the_onnx_importer_runs(from_wheel, tmp_path):
    output_of(from_wheel.run("synps new x --template onnx; cd x; synps test", tmp_path))


def test_the_sdk_builds_from_its_installed_sources(from_wheel, tmp_path):
    output_of(from_wheel.run("synps new x", tmp_path))
    hello = Project(tmp_path / "x")
    provider = c_project(tmp_path / "y", NATIVE, {"src/answer.c": returning('"from C"')})
    toolchains = [(hello, "cpp.orchestration", "libc++"), (provider, "c.native", "libstdc++")]
    for project, table, library in toolchains:
        with (project.folder / "synps.toml").open("a") as manifest:
            manifest.write(f'\n[toolchain.{table}]\nflags = ["-stdlib={library}"]\n')
    output_of(from_wheel.run("synps test", hello.folder))
    assert output_of(from_wheel.run("synps run -- --input ''", provider.folder)) == b"from C"
    for project in (hello, provider):
        assert list(project.folder.glob("build/**/libmln_sdk.a"))


@pytest.mark.parametrize("template", ["classify", "rag"])
def test_templates_and_locks_are_those_of_the_checkout(from_wheel, tmp_path, template):
    output_of(from_wheel.run(f"synps new a --template {template}; cd a; synps install", tmp_path))
    output_of(Project(tmp_path).synps("new", "b", "--name", "a", "--template", template))
    output_of(Project(tmp_path / "b").synps("install"))
    assert output_of(run("diff", "--recursive", tmp_path / "a", tmp_path / "b")) == b""


def test_every_backend_is_on(from_wheel, tmp_path):
    project = Project.from_example("hello", tmp_path)
    with (project.folder / "synps.toml").open("a") as manifest:
        manifest.write('\n[policies.shout.backend]\ndevice = "cuda"\n')
        manifest.write('flags.iree-hal-target-device = "local,vulkan,cuda"\n')
    script = "synps build; mln inspect build/hello.mln --json"
    described = json.dumps(json.loads(output_of(from_wheel.run(script, project.folder))))
    assert "vulkan://" in described
    assert "cuda://" in described
    library = (from_wheel.prefix / "lib/libmln_runtime.so.1").read_bytes()
    assert b"libvulkan.so.1" in library
    assert b"libcuda.so.1" in library


def test_it_needs_only_the_c_and_cpp_libraries_of_the_system(from_wheel):
    prefix = from_wheel.prefix
    files = [prefix / "bin/synps", prefix / "bin/mln", *prefix.glob("lib/libmln*")]
    found = re.findall(r"(\S+) => (\S+)", output_of(run("ldd", *files)).decode())
    outside = {name.split(".")[0] for name, path in found if not path.startswith(str(prefix))}
    assert outside == {"libc", "libdl", "libgcc_s", "libm", "libpthread", "libstdc++"}


def test_it_names_no_folder_of_the_checkout():
    with zipfile.ZipFile(package("plex-*.whl")) as wheel:
        assert [name for name in wheel.namelist() if bytes(ROOT) + b"/" in wheel.read(name)] == []


def test_it_has_the_licences_of_what_it_bundles(from_wheel):
    names = {path.stem for path in from_wheel.prefix.glob("share/doc/myelin/licenses/*")}
    assert names >= {"fmt", "nlohmann-json", "sodium", "wasmtime", "xxhash"}


def test_doctor_names_pip_in_an_environment_that_lacks_iree(from_wheel, tmp_path):
    script = f"python -m venv bare; bare/bin/pip install --no-deps {package('plex-*.whl')}"
    report = diagnostic_of(from_wheel.run(f"{script}; bare/bin/synps doctor", tmp_path))
    assert f"`{tmp_path}/bare/bin/python3 -m pip install iree-base-compiler==" in report


def test_its_version_is_that_of_the_build(from_wheel, tmp_path):
    expected = output_of(run(BUILD / "bin/synps", "--version"))
    assert output_of(from_wheel.run("synps --version", tmp_path)) == expected


def test_the_readme_has_the_same_commands():
    readme = (ROOT / "README.md").read_text()
    assert documented("pip install .") in readme
    assert documented("--template chat") in readme
