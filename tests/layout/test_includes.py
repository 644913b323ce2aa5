"""Includes point one way: up the table of docs/architecture.md."""

import functools
import os
import re
from fnmatch import fnmatch

import pytest
from support.project import ROOT

FOLDERS = re.findall(
    r"^\|`(src/[\w/]+|tools)`\|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE
)
BUILD_HALF = FOLDERS[FOLDERS.index("src/sdk") : FOLDERS.index("tools")]
SUFFIXES = {".c", ".cpp", ".h", ".hpp", ".inc", ".cuh", ".kernel"}

# The folder that implements each public header. The first match counts.
OWNERS = {
    # These contracts between folders need no code but that of base.
    "src/base": [
        *["mln/dtype.hpp", "mln/error.hpp", "mln/message.hpp", "mlrt/q4_group.hpp"],
        *["mlrt/kernel_primitive.hpp", "mlrt/gpu_primitive.hpp"],
        *["mlrt/host_call.h", "mlrt/host_call.hpp", "mln/sdk/driver/*"],
        *["mln/sdk/native/abi.h", "mln/sdk/native/serialization.hpp"],
    ],
    "src/asyncrt": ["asyncrt/*"],
    "src/mlrt/core": [
        *["mlrt/buffer.hpp", "mlrt/tensor.hpp", "mlrt/state_*", "mlrt/io.hpp"],
        *["mlrt/mapping.hpp", "mlrt/mojo_value.hpp"],
    ],
    "src/mlrt/driver": ["mlrt/device.hpp", "mlrt/driver.hpp", "mlrt/nixl.hpp", "mlrt/profile.hpp"],
    "src/mlrt/graphrt": ["mlrt/graphrt.hpp", "mlrt/host_primitive.hpp", "mlrt/joined_context.hpp"],
    "src/artifact": ["mln/package.hpp", "mln/signing.hpp"],
    "src/runtime": ["mln/buffer.hpp", "mln/runtime/*", "mln/c/runtime.h"],
    "src/compiler": ["syn/compiler_api.h"],
    "src/sdk": ["mln/sdk/*", "mln/c/*", "syn/*"],
}


def below(path, *folders):
    return path.startswith(tuple(f"{folder}/" for folder in folders))


def folder_of(path):
    """The row of the table that a file belongs to, or None."""
    for folder, patterns in OWNERS.items():
        if any(fnmatch(path, f"include/{pattern}") for pattern in patterns):
            return folder
    return next((folder for folder in FOLDERS if below(path, folder)), None)


def sources(*folders):
    for folder in folders:
        for parent, children, names in os.walk(ROOT / folder):
            children[:] = [child for child in children if child != "build"]
            files = (ROOT / parent / name for name in names)
            yield from (str(file.relative_to(ROOT)) for file in files if file.suffix in SUFFIXES)


@functools.cache
def included_by(source):
    """The files of this repository that it names, wherever a compiler could find them."""
    file = ROOT / source
    places = [
        ROOT / "include",
        ROOT / "src",
        ROOT / "tests",
        ROOT,
        *ROOT.glob("packages/*/include"),
    ]
    found = []
    for mark, name in re.findall(r'^\s*#\s*include\s*([<"])([^>"]+)', file.read_text(), re.M):
        candidates = [place / name for place in [file.parent] * (mark == '"') + places]
        found += [path.resolve() for path in candidates if path.is_file()][:1]
    return [str(path.relative_to(ROOT)) for path in found]


def violations(folders, is_allowed):
    pairs = [(source, header) for source in sources(*folders) for header in included_by(source)]
    assert pairs
    return [
        f"{source} includes {header}" for source, header in pairs if not is_allowed(source, header)
    ]


def test_every_source_and_public_header_has_its_row():
    assert [source for source in sources("src", "include", "tools") if not folder_of(source)] == []
    assert [folder for folder in FOLDERS if not (ROOT / folder).is_dir()] == []


def test_a_folder_uses_only_those_above_it():
    def is_allowed(source, header):
        return folder_of(header) in FOLDERS[: FOLDERS.index(folder_of(source)) + 1]

    assert violations(["src", "include", "tools"], is_allowed) == []


def test_public_headers_include_no_private_one():
    assert violations(["include"], lambda _, header: below(header, "include")) == []


@pytest.mark.parametrize("folder", ["packages", "examples"])
def test_packages_and_examples_use_only_public_headers(folder):
    def is_allowed(source, header):
        own = "/".join(source.split("/")[:2])
        return below(header, "include", own) or re.match(r"packages/[^/]+/include/", header)

    assert violations([folder], is_allowed) == []


def test_graphrt_and_the_drivers_never_include_the_kernels():
    folders = ["src/mlrt/graphrt", "src/mlrt/driver"]
    assert violations(folders, lambda _, header: folder_of(header) != "src/mlrt/kernels") == []


def test_the_mln_command_stays_in_the_deployment_half():
    """The order of the table does the same for the libraries."""

    def is_allowed(_, header):
        return folder_of(header) not in BUILD_HALF and not below(header, "tools/synps")

    assert violations(["tools/mln"], is_allowed) == []
