import functools
from pathlib import Path

import pytest
from support.installed import Environment, bash, documented, package
from support.project import output_of


@pytest.fixture(scope="session")
def from_wheel(tmp_path_factory):
    return Environment(tmp_path_factory.mktemp("wheel") / "plex", package("plex-*.whl"))


@pytest.fixture(scope="session")
def release_of(from_wheel, tmp_path_factory):
    """Gives a template's release artifact, as the installed `synps` builds it."""
    folder = tmp_path_factory.mktemp("releases")

    @functools.cache
    def build(template):
        script = f"synps new {template} --template {template}; cd {template}; synps build --release"
        output_of(from_wheel.run(script, folder))
        return folder / template / "build" / f"{template}.mln"

    return build


@pytest.fixture(scope="session")
def from_tarball(tmp_path_factory):
    """The folder that it unpacks to."""
    folder = tmp_path_factory.mktemp("tarball")
    tarball = package("*.tar.gz")
    (folder / tarball.name).symlink_to(tarball)
    printed = output_of(bash(documented("tar xf") + 'echo "$PREFIX"', cwd=folder))
    version, prefix = printed.decode().splitlines()
    assert version == f"mln {tarball.name.split('-')[2]}"
    return Path(prefix)
