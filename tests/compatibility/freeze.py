"""Makes the stored files of a format version from its sources, with the PLeX in build/.

    PYTHONPATH=tests:python .venv/bin/python -m compatibility.freeze v1 [--release]

It asks the Hugging Face Hub for one commit, which goes into the lock.
"""

import argparse
import importlib
import json
import lzma
import os
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from compatibility.release import (
    MANIFESTS,
    Release,
    build,
    exported_symbols,
    session_of,
    type_layouts,
)
from safetensors.numpy import save
from support.hosts import LIBRARY
from support.project import BUILD, ROOT, Project, mln, output_of, run

# The same commit, whoever makes it and when.
GIT = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_SYSTEM": "/dev/null"} | {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in [("NAME", "PLeX"), ("EMAIL", "plex@example.org"), ("DATE", "@1 +0000")]
}


def write_inputs(app, reference):
    app.write("weights.safetensors", save(reference.WEIGHTS))
    app.write("tests/bad.f32", reference.decoded("bad").astype("<f4").tobytes())
    for name, tensor in reference.CASE_TENSORS.items():
        np.save(app.folder / "tests" / name, tensor)


def write_bundle(package, bundle, scratch):
    repository = shutil.copytree(package, scratch / package.name)
    for command in [
        ["init", "--initial-branch=main"],
        ["add", "."],
        ["commit", "--message=Count vowels"],
        ["tag", "1.0.0"],
        ["bundle", "create", bundle, "--all"],
    ]:
        output_of(run("git", *command, cwd=repository, env=GIT))


def write_locks(app):
    for manifest in MANIFESTS.values():
        output_of(app.synps("update", "--project", manifest, env={"MOTTO": ""}))


def signed_artifacts(release, scratch):
    """The secret key goes with the scratch folder."""
    project = release.project_in(scratch)
    output_of(mln("keygen", "publisher", cwd=scratch))
    artifacts = [build(project, name, "--release") for name in MANIFESTS]
    for artifact in artifacts:
        output_of(mln("sign", artifact, "--key", scratch / "publisher.key"))
    return artifacts


def saved_state(artifact, reference):
    with session_of(artifact) as session:
        session.invoke(reference.SAVED_LETTERS)
        session.invoke("hi", "app.recall")
        return session.save_state()


def freeze(release, scratch):
    reference = importlib.import_module(f"compatibility.{release.folder.name}.reference")
    app = Project(release.folder / "app")
    write_inputs(app, reference)
    write_bundle(release.folder / "vowels", app.folder / "vowels.bundle", scratch)
    write_locks(app)
    artifacts = signed_artifacts(release, scratch)

    for file in [*artifacts, *app.folder.glob("*.lock")]:
        for folder in [scratch, ROOT, BUILD, Path.home(), (ROOT / ".venv").resolve()]:
            if f"{folder}/".encode() in file.read_bytes():
                sys.exit(f"{file.name} holds the path {folder}")

    stored = Project(release.stored)
    for artifact in artifacts:
        stored.write(f"{artifact.name}.xz", lzma.compress(artifact.read_bytes()))
    stored.write("publisher.pub", (scratch / "publisher.pub").read_bytes())
    stored.write("app.state", saved_state(artifacts[0], reference))
    stored.write("exports.txt", "".join(f"{name}\n" for name in sorted(exported_symbols())))
    layouts = sorted(type_layouts().items())
    stored.write("layouts.jsonl", "".join(f"{json.dumps(layout)}\n" for layout in layouts))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    versions = sorted(path.name for path in Path(__file__).parent.glob("v*"))
    parser.add_argument("version", choices=versions)
    parser.add_argument("--release", action="store_true", help="also seal the folder for good")
    options = parser.parse_args()

    release = Release(Path(__file__).resolve().with_name(options.version))
    if release.seal.exists():
        sys.exit(f"{options.version} is released, so its files stay: make a folder for the next")
    os.environ["MLN_RUNTIME_LIBRARY"] = str(LIBRARY)
    with tempfile.TemporaryDirectory() as scratch:
        freeze(release, Path(scratch))
    if options.release:
        release.seal.write_text(release.checksums())


if __name__ == "__main__":
    main()
