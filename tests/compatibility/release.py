"""The folder of one format version: its sources, and the files that a release made of them."""

import hashlib
import lzma
import re
import shutil
from pathlib import Path

import myelin
from support.hosts import LIBRARY
from support.project import ROOT, Project, output_of, run

#: Each artifact, and its manifest in app/.
MANIFESTS = {"app": "synps.toml", "devices": "devices.toml"}


class Release:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.stored = self.folder / "stored"
        #: Only a released version has it.
        self.seal = self.folder / "SHA256SUMS"

    def checksums(self):
        """Of all the other files, as `sha256sum` prints them."""
        files = (path for path in sorted(self.folder.rglob("*")) if path.is_file())
        return "".join(
            f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.relative_to(self.folder)}\n"
            for path in files
            if path != self.seal and path.parent.name != "__pycache__"
        )

    def unpacked_in(self, parent):
        """A copy of the folder, with each stored/*.mln.xz decompressed."""
        copy = shutil.copytree(self.folder, parent / self.folder.name)
        for file in copy.glob("stored/*.xz"):
            file.with_suffix("").write_bytes(lzma.decompress(file.read_bytes()))
        return copy

    def project_in(self, parent):
        return Project(shutil.copytree(self.folder / "app", parent / "app"))


V1 = Release(Path(__file__).with_name("v1"))


def build(project, name, *options):
    """With a Git cache and a Hub cache of its own, both empty at first. Returns the artifact."""
    caches = project.folder.parent / "home"
    env = {"MOTTO": "motto.txt", "HOME": caches, "XDG_CACHE_HOME": caches, "HF_HOME": caches}
    output_of(project.synps("build", "--locked", "--project", MANIFESTS[name], *options, env=env))
    return project.folder / "build" / f"{name}.mln"


def session_of(artifact, configuration=None):
    session = myelin.Runtime(configuration).session()
    session.load(artifact)
    return session


def exported_symbols():
    """Without the weak ones, of which a host has copies of its own."""
    listing = output_of(run("nm", "--dynamic", "--defined-only", LIBRARY)).decode()
    return set(re.findall(r" [TDBR] (\w+)", listing))


def type_layouts():
    """The size and the offsets, in bits, of each type that a host and the library share."""
    patterns = ["mln/*.hpp", "mln/runtime/*.hpp", "mln/c/runtime.h"]
    headers = [path for pattern in patterns for path in (ROOT / "include").glob(pattern)]
    source = "".join(f'#include "{header}"\n' for header in headers).encode()
    flags = ["-std=c++20", f"-I{ROOT}/include", "-fsyntax-only", "-xc++", "-"]
    for option in ("complete", "simple"):
        flags += ["-Xclang", f"-fdump-record-layouts-{option}"]
    dump = output_of(run("clang++-19", *flags, stdin=source)).decode()
    record = r"^Type: (?:\w+ )?((?:Mln::|mln_)[\w:]+)$.*? Size:(\d+).*?FieldOffsets: \[(.*?)\]"
    return {
        name: [int(number) for number in re.findall(r"\d+", f"{size} {offsets}")]
        for name, size, offsets in re.findall(record, dump, re.MULTILINE | re.DOTALL)
    }
