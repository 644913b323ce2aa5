"""`mln keygen`, `sign` and `verify`, and `trusted_keys`. OpenSSL is the oracle."""

import hashlib
import json
import os
import shutil
import struct
import time

import myelin
import numpy as np
import pytest
from support.packages import refusal
from support.project import BUILD, Project, code_blocks, mln, output_of, run

MLN = BUILD / "bin" / "mln"
ONES = np.ones(4, np.float32).tobytes()
WEIGHTS = np.float32([1, 2, 3, 4]).tobytes()


@pytest.fixture(scope="module")
def unsigned(release, tmp_path_factory):
    return release(tmp_path_factory.mktemp("unsigned"), 'error = "E3118"')


@pytest.fixture
def signed(unsigned, tmp_path, monkeypatch):
    """`app.mln` in the working folder, signed with `a.key`, which `site/a.toml` trusts."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(unsigned, "app.mln")
    for name in "ab":
        output_of(mln("keygen", name))
    output_of(mln("sign", "app.mln", "--key", "a.key"))
    Project("site", {"a.toml": '[runtime]\ntrusted_keys = ["../a.pub"]\n'})
    return tmp_path / "app.mln"


def openssl(*arguments):
    if shutil.which("openssl") is None:
        pytest.skip("needs the `openssl` command")
    return output_of(run("openssl", *arguments))


def raw_key(file):
    return openssl("pkey", "-pubin", "-in", file, "-outform", "DER")[-32:]


def run_trusting(artifact, *options):
    return mln("run", artifact, "--config", "site/a.toml", *options, stdin=ONES)


def overwrite(file, offset, data):
    with open(file, "r+b") as opened:
        opened.seek(offset)
        opened.write(data)


def damage_weights(file):
    overwrite(file, file.read_bytes().rindex(WEIGHTS), np.float32(9).tobytes())


def test_openssl_agrees_on_the_keys_and_on_the_specified_signature(signed, unsigned):
    assert openssl("pkey", "-in", "a.key") == (signed.parent / "a.key").read_bytes()
    assert openssl("pkey", "-in", "a.key", "-pubout") == (signed.parent / "a.pub").read_bytes()
    bare = unsigned.read_bytes()
    (count,) = struct.unpack_from("<I", bare, 12)
    digest = hashlib.blake2b(bare[:32] + bare[64 : 64 + 64 * count], digest_size=32).digest()
    (signed.parent / "statement").write_bytes(b"MyeLiN artifact signature 1\n" + digest)
    signature = openssl("pkeyutl", "-sign", "-rawin", "-inkey", "a.key", "-in", "statement")
    assert signed.read_bytes()[-96:] == raw_key("a.pub") + signature


def test_a_key_from_openssl_signs_through_a_pipe(signed):
    secret = openssl("genpkey", "-algorithm", "ed25519", "-text")
    output_of(mln("sign", signed, "--key", "/dev/stdin", stdin=secret))
    public = output_of(run("openssl", "pkey", "-pubout", stdin=secret))
    output_of(mln("verify", signed, "--key", "/dev/stdin", stdin=public))


def test_inspect_and_verify_name_the_signer(signed, unsigned):
    signer = raw_key("a.pub").hex()
    assert f"signer: {signer}\n" in output_of(mln("inspect", signed)).decode()
    assert json.loads(output_of(mln("inspect", signed, "--json")))["signer"] == signer
    assert json.loads(output_of(mln("inspect", unsigned, "--json")))["signer"] is None
    result = mln("verify", "--key", "b.pub", "--key", "a.pub", "app.mln")
    assert (result.returncode, result.stdout) == (0, b"")
    assert result.stderr == f"    Verified app.mln is intact, and signed by {signer}\n"
    assert "anyone can sign" in mln("verify", signed).stderr
    assert "intact, and not signed" in mln("verify", unsigned).stderr
    assert signer in refusal(mln("verify", signed, "--key", "b.pub"), 3621)
    refusal(mln("verify", unsigned, "--key", "a.pub"), 3620)
    refusal(mln("verify", unsigned, "--key", ""), 606)
    assert mln("verify", unsigned, "--key=").returncode != 0


def test_keygen_keeps_the_secret_private_and_replaces_nothing(tmp_path):
    output_of(run("sh", "-c", 'umask 0; "$0" keygen k', MLN, cwd=tmp_path))
    assert (tmp_path / "k.key").stat().st_mode & 0o777 == 0o600
    (tmp_path / "only.pub").write_text("mine")
    (tmp_path / "link.key").symlink_to("elsewhere")
    secret = (tmp_path / "k.key").read_bytes()
    for name in ["k", "only", "link"]:
        refusal(mln("keygen", name, cwd=tmp_path), 3623)
    refusal(mln("keygen", "absent/k", cwd=tmp_path), 607)
    refusal(run("sh", "-c", 'ulimit -f 0; "$0" keygen full', MLN, cwd=tmp_path), 607)
    assert sorted(os.listdir(tmp_path)) == ["k.key", "k.pub", "link.key", "only.pub"]
    assert (tmp_path / "k.key").read_bytes() == secret
    assert (tmp_path / "only.pub").read_text() == "mine"


def test_key_files_work_however_an_editor_saved_them(signed):
    text = (signed.parent / "a.pub").read_text()
    windows = ("# Größe\n" + text).replace("\n", " \r\n").encode("utf-8-sig")
    for data in [windows, text.replace("\n", "").encode()]:
        output_of(mln("verify", signed, "--key", "/dev/stdin", stdin=data))


def test_a_file_that_is_not_the_right_kind_of_key_is_refused_and_never_shown(signed):
    secret, public = ((signed.parent / name).read_bytes() for name in ["a.key", "a.pub"])
    for command, data, words in [
        ("verify", secret, "it is a secret one"),
        ("sign", public, "it is a public one"),
        ("verify", public * 2, "more than one"),
        ("sign", secret[:-20], "cut short"),
        ("sign", secret.replace(b"MC4C", b"MC!C"), "damaged"),
        ("sign", secret.decode().encode("utf-16"), "UTF-8"),
        ("sign", openssl("genpkey", "-algorithm", "x25519"), "not for Ed25519"),
        ("sign", openssl("pkey", "-in", "a.key", "-aes256", "-passout", "pass:word"), "encrypted"),
        ("verify", b"", "no PEM file"),
    ]:
        report = refusal(mln(command, signed, "--key", "/dev/stdin", stdin=data), 3624)
        assert words in report
        assert secret.split()[3][24:].decode() not in report
    assert "too large" in refusal(mln("verify", signed, "--key", "/dev/zero"), 3624)
    os.chmod("a.key", 0o644)
    assert "warning[E3625]" in mln("sign", signed, "--key", "a.key").stderr


def test_signing_replaces_the_file_whole_or_not_at_all(signed):
    before = signed.read_bytes()
    names = sorted(os.listdir())
    refusal(run("sh", "-c", 'ulimit -f 16; "$0" sign app.mln --key b.key', MLN), 607)
    assert (signed.read_bytes(), sorted(os.listdir())) == (before, names)
    signed.chmod(0o440)
    os.symlink("app.mln", "latest.mln")
    output_of(mln("sign", "latest.mln", "--key", "b.key"))
    output_of(mln("verify", signed, "--key", "b.pub"))
    assert (os.path.islink("latest.mln"), signed.stat().st_mode & 0o777) == (True, 0o440)


@pytest.mark.parametrize("more", ["", "private_copy = false"])
def test_load_takes_only_what_a_trusted_key_signed(signed, unsigned, more):
    Project("site").replace("a.toml", "]\ntrusted", f"]\n{more}\ntrusted")
    assert output_of(run_trusting(signed)) == WEIGHTS
    refusal(run_trusting(unsigned), 3620)
    refusal(mln("test", unsigned, "--config", "site/a.toml"), 3620)
    output_of(mln("sign", shutil.copy(signed, "other.mln"), "--key", "b.key"))
    refusal(run_trusting("other.mln"), 3621)
    damage_weights(signed)
    assert output_of(mln("run", signed, stdin=ONES)) != WEIGHTS
    refusal(run_trusting(signed), 3603)
    refusal(mln("verify", signed), 3603)


@pytest.mark.parametrize("configuration", [None, "site/a.toml"])
def test_a_whole_file_replaces_a_damaged_one_of_the_same_digest(signed, configuration):
    Project("site").replace("a.toml", "]\ntrusted", "]\nprivate_copy = false\ntrusted")
    shutil.copy(signed, "whole.mln")
    with myelin.Runtime(configuration) as runtime:
        runtime.session().load(signed)
        damage_weights(signed)
        os.rename("whole.mln", signed)
        session = runtime.session()
        session.load(signed)
        assert session.invoke(ONES) == WEIGHTS


def test_a_working_folder_that_cannot_be_entered_gets_a_warning(signed, tmp_path):
    (tmp_path / "closed").mkdir()
    # Root could enter it anyway.
    powerless = ["setpriv", "--bounding-set=-all"] if os.geteuid() == 0 else []
    command = [*powerless, "sh", "-c", 'chmod 0 .; "$@"', "sh", MLN, "run", signed]
    result = run(*command, stdin=ONES, cwd="closed")
    os.chmod("closed", 0o700)
    assert output_of(result) == WEIGHTS
    assert "warning[E3236]" in result.stderr


def test_no_code_runs_before_the_check(signed, tmp_path):
    manifest = '[package]\nname = "n"\nversion = "1"\n[entrypoint]\npackage = "n"\n'
    source = """
        #include <cstdio>
        #include <mln/sdk/native.hpp>
        static const int announced = std::fputs("it ran", stderr);
        struct App { Mln::Buffer forward(Mln::Runtime::Session&, Mln::Buffer x) { return x; } };
        ENTRYPOINT(App);
        """
    manifest += '[build.native]\ntoolchain = "cpp"\n'
    files = {"synps.toml": manifest, "src/a.cpp": source}
    artifact = Project(tmp_path / "native", files).build()
    assert "it ran" not in refusal(run_trusting(artifact), 3620)
    assert "it ran" not in mln("sign", artifact, "--key", "b.key").stderr
    assert "it ran" not in refusal(run_trusting(artifact), 3621)
    output_of(mln("sign", artifact, "--key", "a.key"))
    assert "it ran" not in mln("verify", artifact).stderr
    assert run_trusting(artifact).stderr == "it ran"


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("trusted_keys = []", 3232),
        ('trusted_keys = "../a.pub"', 3232),
        ('trusted_keys = ["../a.pub", "a.pub"]', 606),
        ('trusted_keys = ["../a.key"]', 3624),
        ('trusted_key = ["../a.pub"]', 3231),
        ("private_copy = true", 3232),
    ],
)
def test_a_faulty_setting_never_turns_the_check_off(signed, line, code):
    Project("site").write("a.toml", f"[runtime]\n{line}\n")
    assert " --> site/a.toml:2:" in refusal(run_trusting(signed), code)


def test_a_copy_that_cannot_be_made_is_an_error(signed):
    result = run("sh", "-c", 'ulimit -f 16; "$0" run app.mln --config site/a.toml', MLN)
    assert "private_copy" in refusal(result, 3622)


@pytest.mark.parametrize("backend", ["local", "vulkan"])
def test_a_change_after_the_check_reaches_no_device(signed, backend):
    with myelin.Runtime("site/a.toml") as runtime:
        session = runtime.session()
        session.load(signed, backend)
        damage_weights(signed)
        assert session.invoke(ONES) == WEIGHTS
        with pytest.raises(myelin.MyeLiNError, match="damaged"):
            runtime.session().load(signed, backend)
        os.truncate(signed, 0)
        assert session.invoke(ONES) == WEIGHTS


def test_a_runtime_checks_a_settled_file_once_and_again_when_it_changes(signed):
    def bytes_read():
        with open("/proc/self/io") as counts:
            return int(counts.readline().split()[1])

    time.sleep(3.1)  # Until then, the file system's clock could miss a change.
    with myelin.Runtime("site/a.toml") as runtime:
        runtime.session().load(signed)
        before = bytes_read()
        runtime.session().load(signed)
        assert bytes_read() - before < signed.stat().st_size
        damage_weights(signed)
        with pytest.raises(myelin.MyeLiNError, match="damaged"):
            runtime.session().load(signed)


def test_a_saved_state_outlives_signing(signed, unsigned):
    with myelin.Runtime() as runtime:
        first, second = runtime.session(), runtime.session()
        first.load(unsigned)
        first.state("note", b"kept")
        second.load(signed)
        second.restore_state(first.save_state())
        assert second.state("note", 4).read() == b"kept"


@pytest.mark.parametrize("step", [101, pytest.param(1, marks=pytest.mark.full)])
def test_load_refuses_every_changed_byte_and_every_truncation(signed, step):
    original = signed.read_bytes()
    with myelin.Runtime("site/a.toml") as runtime:
        runtime.session().load(signed)
        session = runtime.session()

        def refuses():
            with pytest.raises(myelin.MyeLiNError) as failure:
                session.load(signed)
            return failure.value.code in ["E3601", "E3602", "E3603", "E3604"]

        for offset in range(0, len(original), step):
            overwrite(signed, offset, bytes([original[offset] ^ (1 + offset % 255)]))
            assert refuses(), offset
            overwrite(signed, offset, original[offset : offset + 1])
        for size in range(len(original) - 1, -1, -step):
            os.truncate(signed, size)
            assert refuses(), size
        signed.write_bytes(original)
        session.load(signed)
        assert session.invoke(ONES) == WEIGHTS


def test_the_page_on_signing_works_as_written(unsigned, tmp_path):
    shutil.copy(unsigned, tmp_path / "app.mln")
    env = {"PATH": f"{MLN.parent}:{os.environ['PATH']}"}
    output_of(run("sh", "-ec", code_blocks("signing.md", "sh")[0], cwd=tmp_path, env=env))
    (tmp_path / "myelin.toml").write_text(*code_blocks("signing.md", "toml"))
    assert output_of(mln("run", "app.mln", cwd=tmp_path, stdin=ONES)) == WEIGHTS
    refusal(mln("run", unsigned, cwd=tmp_path), 3620)
