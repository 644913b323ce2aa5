"""`synps.lock`. Its Git revisions are in test_git.py."""

import hashlib
import os
import re
import resource
import shutil
import subprocess

import pytest
from support.packages import Hub, Repository, locked, manifest, refusal
from support.project import BUILD, Project, code_blocks, output_of


@pytest.fixture
def app(tmp_path):
    files = {
        "synps.toml": manifest("app", lib='path = "../lib"', tokenizer='version = "0.1"'),
        "../lib/synps.toml": manifest("lib"),
    }
    project = Project(tmp_path / "top/app", files)
    output_of(project.synps("install"))
    return project


def lock_of(project):
    return project.folder / "synps.lock"


def test_lock_lists_each_package(app):
    assert re.sub(r"blake2b:[0-9a-f]{64}", "...", lock_of(app).read_text()) == (
        "# Written by `synps`. Keep it under version control.\n"
        "version = 1\n"
        '\n[[package]]\nname = "app"\nversion = "1.0.0"\nsource = "path"\nlocation = "."\n'
        'dependencies = ["lib", "tokenizer"]\n'
        '\n[[package]]\nname = "lib"\nversion = "1.0.0"\nsource = "path"\nlocation = "../lib"\n'
        'hash = "..."\n'
        '\n[[package]]\nname = "tokenizer"\nversion = "0.1.0"\nsource = "standard"\n'
        'location = "tokenizer"\nhash = "..."\n'
    )


def test_hash_covers_the_names_and_bytes_of_the_files(tmp_path):
    files = {"a/b.h": "b", "synps.toml": manifest("lib"), ".hidden": "", "build/old": ""}
    Repository(tmp_path / "lib", files)
    app = Project(tmp_path, {"synps.toml": manifest("app", lib='git = "lib"')})
    output_of(app.synps("install", env={"HOME": tmp_path}))
    parts = ["file a/b.h", "b", "file synps.toml", manifest("lib")]
    stream = "".join(f"{len(part)}:{part}" for part in parts).encode()
    expected = hashlib.blake2b(stream, digest_size=32).hexdigest()
    assert locked(app)["lib"]["hash"] == f"blake2b:{expected}"


def test_same_bytes_in_any_folder_and_locale(app, tmp_path):
    Repository(tmp_path / "top/repository", {"synps.toml": manifest("remote")})
    output_of(app.synps("add", "remote", "--git", "../repository"))
    output_of(app.synps("install", env={"HOME": tmp_path / "first"}))
    name = os.fsdecode(b"-a b=c,d:'e\" $f #g \\ \n \xc3\xbc \xfc")
    moved = Project(shutil.copytree(tmp_path / "top", tmp_path / name / "deeper") / "app")
    lock_of(moved).unlink()
    env = {"HOME": tmp_path / name, "LC_ALL": "de_DE.UTF-8"}
    output_of(Project(tmp_path).synps("install", "--project", moved.folder, env=env))
    assert lock_of(moved).read_bytes() == lock_of(app).read_bytes()


def test_files_as_editors_save_them_pass_locked_and_stay_as_they_are(app):
    for file in [lock_of(app), app.folder / "synps.toml", app.folder / "../lib/synps.toml"]:
        file.write_bytes(("# Mine\n" + file.read_text()).replace("\n", "\r\n").encode("utf-8-sig"))
    app.write("../lib/src/new.cpp", "")
    saved = lock_of(app).read_bytes()
    output_of(app.synps("install", "--locked"))
    output_of(app.synps("install"))
    assert lock_of(app).read_bytes() == saved


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("../lib/synps.toml", "1.0.0", "1.1.0", "`lib` has changed"),
        ("../lib/synps.toml", "[dependencies]", '[dependencies]\nllama = "0.1"', "`lib`"),
        ("synps.toml", 'lib = { path = "../lib" }', "", "`app` has changed"),
    ],
)
def test_locked_refuses_a_change(app, file, old, new, words):
    before = lock_of(app).read_bytes()
    app.replace(file, old, new)
    assert words in refusal(app.synps("install", "--locked"), 503)
    assert lock_of(app).read_bytes() == before
    output_of(app.synps("install"))
    output_of(app.synps("install", "--locked"))


@pytest.mark.parametrize(
    "earlier",
    [
        'version = "0.0.9"\n',
        'version = "0.1.0"\ndependencies = ["gone"]\n',
    ],
)
def test_locked_accepts_the_standard_packages_of_another_release(app, earlier):
    app.replace("synps.lock", 'version = "0.1.0"\n', earlier)
    app.replace("synps.lock", locked(app)["tokenizer"]["hash"], "blake2b:" + "0" * 64)
    if "gone" in earlier:
        with lock_of(app).open("a") as lock:
            lock.write('[[package]]\nname = "gone"\nversion = "0.1.0"\nsource = "standard"\n')
            lock.write(f'location = "gone"\nhash = "blake2b:{"0" * 64}"\n')
    before = lock_of(app).read_bytes()
    result = app.synps("install", "--locked")
    output_of(result)
    assert "another release of PLeX (`tokenizer` has changed)" in result.stderr
    assert lock_of(app).read_bytes() == before

    app.replace("../lib/synps.toml", "1.0.0", "1.1.0")
    assert "`lib` has changed" in refusal(app.synps("install", "--locked"), 503)


@pytest.mark.parametrize("command", ["install", "build", "run", "test"])
def test_locked_needs_a_lock(tmp_path, command):
    project = Project.from_example("hello", tmp_path)
    assert "there is none" in refusal(project.synps(command, "-locked"), 503)
    assert not lock_of(project).exists()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("version = 1\n", ""),
        ("version = 1\n", "version = 1\n<<<<<<< HEAD\n"),
        ('name = "lib"', 'name = "app"'),
        ('source = "standard"', 'source = "git"\nrevision = "../.."'),
        ('location = "tokenizer"', 'locaton = "tokenizer"'),
        ("version = 1\n", "version = 1\n" + "#" * (4 << 20)),
    ],
    ids=["no-version", "merge-conflict", "twice", "revision", "key", "size"],
)
def test_damaged_lock_is_refused_until_update(app, old, new):
    good = lock_of(app).read_bytes()
    app.replace("synps.lock", old, new)
    assert " --> synps.lock" in refusal(app.synps("install"), 501)
    output_of(app.synps("update"))
    assert lock_of(app).read_bytes() == good


@pytest.mark.parametrize("command", ["install", "update", "graph", "build"])
def test_lock_of_a_newer_version_is_never_replaced(app, command):
    app.write("synps.lock", "version = 2\nnews = true\n")
    report = refusal(app.synps(command), 502)
    assert "1 | version = 2" in report
    assert "help: upgrade `synps`" in report
    assert "news" in lock_of(app).read_text()


def test_write_that_fails_leaves_the_old_lock(app):
    before = lock_of(app).read_bytes()
    app.replace("synps.toml", "1.0.0", "2.0.0")
    result = subprocess.run(
        [BUILD / "bin" / "synps", "install"],
        cwd=app.folder,
        capture_output=True,
        text=True,
        # Python ignores SIGXFSZ, so the write fails as on a full disk.
        restore_signals=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
    )
    refusal(result, 607)
    assert lock_of(app).read_bytes() == before
    assert sorted(os.listdir(app.folder)) == ["synps.lock", "synps.toml"]


def test_each_manifest_of_a_folder_has_its_own_lock(app):
    before = lock_of(app).read_bytes()
    app.write("arm.toml", manifest("arm"))
    output_of(app.synps("install", "--project", "arm.toml"))
    assert 'name = "arm"' in (app.folder / "arm.lock").read_text()
    assert lock_of(app).read_bytes() == before


def test_lock_of_the_docs_is_one_that_synps_reads(app):
    (lock,) = (text for text in code_blocks("packages.md", "toml") if "# Written by" in text)
    app.write("synps.lock", lock)
    assert "`app` has changed" in refusal(app.synps("install", "--locked"), 503)


@pytest.fixture
def hub(tmp_path):
    with Hub(tmp_path / "hub") as server:
        yield server


def with_model(folder, source, more=""):
    tail = f'[models.net]\nsource = "{source}"\n{more}'
    return Project(folder / "app", {"synps.toml": manifest("app", tail)})


def revisions(project):
    return {name: entry["revision"] for name, entry in locked(project, "model").items()}


def test_model_keeps_its_revision_until_update(hub, tmp_path):
    first = hub.publish({"a": b"1"})
    proposal = hub.publish({"a": b"2"}, "refs/pr/1")
    more = '[assets]\na = "hf://owner/tiny@main/a"\nb = "hf://owner/tiny@refs%2Fpr%2F1/a"\n'
    app = with_model(tmp_path, "${MODEL:-hf://owner/tiny}", more)
    env = {**hub.env, "MODEL": ""}
    output_of(app.synps("install", env=env))
    names = ["hf://owner/tiny@main", "hf://owner/tiny@refs%2Fpr%2F1"]
    assert revisions(app) == dict(zip(names, [first, proposal], strict=True))

    second = hub.publish({"a": b"3"})
    hub.requests.clear()
    app.replace("synps.toml", more, "")
    output_of(app.synps("install", env={**env, "MODEL": tmp_path}))
    output_of(app.synps("install", "--locked", env=env))
    assert revisions(app) == {names[0]: first}
    assert hub.requests == []

    assert f"{first[:8]} -> {second[:8]}" in app.synps("update", env=env).stderr
    assert revisions(app) == {names[0]: second}


def test_commit_needs_no_hub_and_a_new_name_is_a_change(hub, tmp_path):
    app = with_model(tmp_path, "hf://owner/tiny@" + "a" * 40)
    output_of(app.synps("install", env=hub.env))
    assert list(revisions(app).values()) == ["a" * 40]
    app = with_model(tmp_path, "hf://owner/tiny")
    assert "synps.toml:6:10" in refusal(app.synps("install", "--locked", env=hub.env), 503)
    assert hub.requests == []


def test_without_the_hub_install_takes_the_cached_revision_and_update_fails(hub, tmp_path):
    commit = hub.publish({})
    Project(hub.env["HF_HUB_CACHE"], {"models--owner--tiny/refs/main": commit})
    hub.is_down = True
    app = with_model(tmp_path, "hf://owner/tiny")
    output_of(app.synps("install", env=hub.env))
    refusal(app.synps("update", env=hub.env), 179)
    assert list(revisions(app).values()) == [commit]


@pytest.mark.parametrize(
    ("source", "words"),
    [("hf://owner/other", "no such repository"), ("hf://owner/tiny@v9", "no such revision")],
)
def test_name_that_the_hub_lacks_is_shown_in_the_manifest(hub, tmp_path, source, words):
    report = refusal(with_model(tmp_path, source).synps("install", env=hub.env), 179)
    assert words in report
    assert f'6 | source = "{source}"' in report
