"""The Runtime's tarball: what it holds, hosts built against it, and old CPUs."""

import platform
import shutil

import pytest
from support.installed import assert_embeds_hello, bash, documented, package
from support.project import Project, code_blocks, output_of, run
from support.sanitizers import needs_plain_build

pytestmark = [pytest.mark.full, needs_plain_build]


def test_the_library_is_stripped_and_under_5_mb(from_tarball):
    library = from_tarball / "lib/libmln_runtime.so.1"
    assert b".symtab" not in output_of(run("readelf", "--sections", library))
    assert library.stat().st_size < 5_000_000


def test_it_brings_its_libraries_and_their_licences(from_tarball):
    listing = output_of(run("ldd", from_tarball / "bin/mln")).decode()
    for name in ("libmln_runtime.so.1", "libwasmtime.so", "libsodium.so.23"):
        assert f"{name} => {from_tarball}/" in listing
    names = {path.stem for path in from_tarball.glob("share/doc/myelin/licenses/*")}
    compiled_in = {"cli11", "flatbuffers", "fmt", "nlohmann-json", "tomlplusplus", "vulkan"}
    assert names == compiled_in | {"Apache-2.0", "sodium", "wasmtime"}


@pytest.mark.parametrize(("words", "host"), [("cmake -B", "build/host"), ("pkg-config", "host")])
@pytest.mark.parametrize("origin", ["tarball", "wheel"])
def test_the_documented_host_builds_and_runs(
    from_tarball, from_wheel, release_of, tmp_path, origin, words, host
):
    files = {
        "host.cpp": code_blocks("runtime.md", "cpp")[0],
        "CMakeLists.txt": documented("find_package", "cmake"),
    }
    prefix = from_tarball if origin == "tarball" else from_wheel.prefix
    output_of(bash(documented(words), cwd=Project(tmp_path, files).folder, env={"PREFIX": prefix}))
    assert_embeds_hello(output_of(run(tmp_path / host, release_of("embed"), "Hello, world!")))


OTHER_TARGETS = {
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.25)
        project(others LANGUAGES CXX)
        find_package(MyeLiN REQUIRED)
        foreach(name package sdk)
          add_executable(${name}_user ${name}.cpp)
          target_link_libraries(${name}_user PRIVATE MyeLiN::${name})
        endforeach()
    """,
    "package.cpp": """
        #include <cstdio>
        #include <mln/package.hpp>
        int main(int, char** argv) {
          std::puts(Mln::Package::File::open(argv[1]).contents().name.c_str());
        }
    """,
    "sdk.cpp": """
        #include <cstdio>
        #include <mln/c/sdk.h>
        #include <mln/sdk/functional.hpp>
        #include <mln/sdk/native.hpp>
        #include <mln/sdk/nn.hpp>
        int main() {
          const Mln::Sdk::Nn::Linear layer(2, 3);
          std::puts(Mln::dtype_name(Mln::DType::Float16).data());
        }
    """,
}


def test_the_package_and_sdk_targets_link(from_tarball, release_of, tmp_path):
    folder = Project(tmp_path, OTHER_TARGETS).folder
    output_of(bash(documented("cmake -B"), cwd=folder, env={"PREFIX": from_tarball}))
    assert output_of(run(folder / "build/package_user", release_of("embed"))) == b"embed\n"
    assert output_of(run(folder / "build/sdk_user")) == b"f16\n"


def test_the_python_package_alone_runs_on_it(from_tarball, release_of, tmp_path):
    program = "import sys, myelin; s = myelin.Runtime().session(); s.load(sys.argv[1]); "
    program += "print(s.invoke('Hello, world!').decode())"
    env = {
        "PYTHONPATH": package("myelin_runtime-*.whl"),
        "LD_LIBRARY_PATH": from_tarball / "lib",
        "MLN_RUNTIME_LIBRARY": "",
    }
    result = run("/usr/bin/python3", "-c", program, release_of("embed"), cwd=tmp_path, env=env)
    assert_embeds_hello(output_of(result))


@pytest.mark.parametrize("cpu", ["Nehalem", "Haswell"])
def test_a_release_runs_on_an_old_cpu(from_tarball, release_of, cpu):
    if platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"):
        pytest.skip("needs qemu-user, on x86-64")

    def answer(template, text):
        command = [from_tarball / "bin/mln", "run", release_of(template), "--input", text]
        return output_of(run("qemu-x86_64", "-cpu", cpu, *command))

    assert_embeds_hello(answer("embed", "Hello, world!"))
    assert answer("chat", '{"prompt": "1, 2, 3,", "temperature": 0, "max_tokens": 2}') == b" 4"
