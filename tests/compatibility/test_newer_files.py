"""A stored file, changed as a later release would write it, says to upgrade.

The tests of the container, the lock and the packed cases each cover their own version number.
"""

import struct

import myelin
import pytest
from compatibility.container import Container, Section, hash_of
from compatibility.release import session_of
from support.project import diagnostic_of, mln


def assert_says_to_upgrade(artifact, command):
    report = diagnostic_of(mln(command, artifact))
    assert "E3604" in report and "help: upgrade" in report


@pytest.mark.parametrize("command", ["run", "inspect", "verify", "test"])
def test_a_mandatory_section_of_a_new_type(v1, tmp_path, command):
    container = Container(v1 / "stored/app.mln")
    container.sections.append(Section(type=1000, flags=0, payload=b"new"))
    assert_says_to_upgrade(container.write(tmp_path / "app.mln"), command)


@pytest.mark.parametrize("abi", ["native_abi", "driver_abi"])
def test_a_newer_abi(v1, tmp_path, abi):
    container = Container(v1 / "stored/devices.mln")
    container.metadata["requirements"][abi] = 1000
    assert_says_to_upgrade(container.write(tmp_path / "devices.mln"), "run")


def test_a_newer_saved_state(v1):
    saved = (v1 / "stored/app.state").read_bytes()
    assert saved[:12] == b"MLNSTATE\1\0\0\0" and saved[-32:] == hash_of(saved[:-32])
    newer = b"MLNSTATE" + struct.pack("<I", 1000) + saved[12:-32]
    with session_of(v1 / "stored/app.mln") as session, pytest.raises(myelin.MyeLiNError) as failure:
        session.restore_state(newer + hash_of(newer))
    assert failure.value.code == "E3094" and "upgrade" in failure.value.help
