"""The .deb, in a new Debian 12 that has little else."""

import os
import re
import shutil

import pytest
from support.installed import assert_embeds_hello, documented, package
from support.project import ROOT, code_blocks, output_of, run
from support.sanitizers import needs_plain_build

pytestmark = [pytest.mark.full, needs_plain_build]


def dependencies():
    field = output_of(run("dpkg-deb", "--field", package("*.deb"), "Depends")).decode()
    return {entry.split()[0] for entry in field.split(",")}


def inside(root, *command):
    """With /proc, and with no network."""
    namespaces = ["--net", "--pid", "--fork", f"--root={root}", "--mount-proc"]
    return run("unshare", *namespaces, "env", "-i", "PATH=/usr/sbin:/usr/bin", *command)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    if os.geteuid() != 0 or not shutil.which("debootstrap"):
        pytest.skip("needs debootstrap, and to be root")
    folder = tmp_path_factory.mktemp("debian") / "root"
    included = f"--include={','.join(dependencies())}"
    output_of(run("debootstrap", "--variant=minbase", included, "bookworm", folder, timeout=3600))
    shutil.copy(package("*.deb"), folder)
    steps = documented(".deb").replace("sudo apt-get", "apt-get --yes")
    assert re.search(rb"^mln \d", output_of(inside(folder, "bash", "-ec", steps)), re.MULTILINE)
    # Debian's own tools bring these two, which the package does not declare.
    for pattern in ("libpcre*", "libz.*"):
        for library in list(folder.glob(f"usr/lib/*/{pattern}")):
            library.unlink()
    yield folder
    shutil.rmtree(folder)


def answer(root, artifact, *arguments):
    shutil.copy(artifact, root / "app.mln")
    return output_of(inside(root, "mln", "run", "/app.mln", *arguments))


def test_it_declares_only_the_basic_libraries():
    assert dependencies() == {"libc6", "libgcc-s1", "libsodium23", "libstdc++6"}


def test_the_root_has_no_python_compiler_regex_or_image_library(root):
    names = [path.name for path in [*root.glob("usr/bin/*"), *root.glob("usr/lib/*/*.so*")]]
    assert "mln" in names
    unwanted = r"python|clang|gcc$|cc$|lib(pcre|utf8proc|jpeg|png|z\.)"
    assert [name for name in names if re.match(unwanted, name)] == []


def test_chat_runs(root, release_of):
    assert b"Paris" in answer(root, release_of("chat"), "--input", "What is the capital of France?")


def test_embed_runs(root, release_of):
    assert_embeds_hello(answer(root, release_of("embed"), "--input", "Hello, world!"))


@pytest.mark.parametrize("suffix", ["png", "jpg"])
def test_classify_runs(root, release_of, suffix):
    from PIL import Image

    with Image.open(ROOT / "examples/classify/tests/traffic_light.png") as photo:
        photo.convert("RGB").save(root / f"photo.{suffix}", quality=95)
    labels = answer(root, release_of("classify"), "--file", f"/photo.{suffix}")
    assert labels.startswith(b"traffic light")


def test_the_loader_finds_the_library_for_a_host(root, release_of, tmp_path):
    (tmp_path / "host.cpp").write_text(code_blocks("runtime.md", "cpp")[0])
    library = root / "usr/lib/libmln_runtime.so"
    flags = ["-std=c++20", f"-I{root}/usr/include", library, "-o", root / "host"]
    output_of(run("c++", tmp_path / "host.cpp", *flags))
    shutil.copy(release_of("embed"), root / "app.mln")
    assert_embeds_hello(output_of(inside(root, "/host", "/app.mln", "Hello, world!")))
