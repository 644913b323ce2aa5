"""Git dependencies, on repositories that the tests make."""

import shutil
import signal
import subprocess

import pytest
from support.packages import Repository, locked, manifest, refusal
from support.project import BUILD, Project, output_of
from support.providers import script


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return tmp_path / "home/.cache/synapse/git"


@pytest.fixture
def lib(tmp_path):
    return Repository(tmp_path / "lib", {"synps.toml": manifest("lib"), "note": "first\n"})


def app_of(lib, keys="", **more):
    text = manifest("app", lib=f'git = "../lib"{keys}', **more)
    return Project(lib.folder.parent / "app", {"synps.toml": text})


def revision(project, *arguments, **options):
    output_of(project.synps(*(arguments or ["install"]), **options))
    return locked(project)["lib"]["revision"]


def test_rev_comes_before_the_tag_and_that_before_head(lib, cache):
    lib.git("tag", "--annotate", "--message", "One", "1.0")
    second = lib.commit({"note": "second\n"})
    lib.git("branch", "stable")
    lib.git("branch", "1.0")
    head = lib.commit({"note": "third\n"})
    choices = {
        "": head,
        ', version = "1.0"': lib.first,
        ', version = "1.0", rev = "stable"': second,
        f', rev = "{lib.first}"': lib.first,
        f', rev = "{second[:7]}"': second,
    }
    for keys, commit in choices.items():
        shutil.rmtree(cache, ignore_errors=True)
        assert revision(app_of(lib, keys)) == commit, keys
    assert (cache / second / "note").read_text() == "second\n"


def test_lock_keeps_the_revision_until_update_even_on_another_machine(lib, cache):
    app = app_of(lib)
    assert revision(app) == lib.first
    head = lib.commit({"note": "second\n"})
    shutil.rmtree(cache)
    assert revision(app, "install", "--locked") == lib.first
    assert (cache / lib.first / "note").read_text() == "first\n"
    assert app.synps("update").stderr == (
        "    Fetching ../lib\n"
        f"    Updating lib {lib.first[:8]} -> {head[:8]}\n"
        "      Locked 2 packages in synps.lock\n"
    )
    assert revision(app) == head


def test_only_a_changed_entry_is_resolved_again(lib):
    assert revision(app_of(lib)) == lib.first
    head = lib.commit({"note": "second\n"})
    assert revision(app_of(lib, tokenizer='version = "0.1"')) == lib.first
    changed = app_of(lib, ', rev = "main"')
    assert "synps.toml:5:1" in refusal(changed.synps("install", "--locked"), 503)
    assert revision(changed) == head


def test_locked_revision_in_the_cache_needs_no_git(lib):
    app = app_of(lib)
    revision(app)
    shutil.rmtree(lib.folder)
    assert (
        app.synps("install", env={"PATH": ""}).stderr == "   Unchanged 2 packages in synps.lock\n"
    )


def test_offline_takes_what_was_last_fetched(lib):
    app = app_of(lib)
    assert "without `--offline`" in refusal(app.synps("install", "--offline"), 109)
    revision(app)
    lib.commit({"note": "second\n"})
    (app.folder / "synps.lock").unlink()
    assert revision(app, "install", "--offline") == lib.first


def test_packages_of_one_repository_share_its_commit(lib):
    commit = lib.commit(
        {
            "synps.toml": manifest("top"),
            "parts/lib/synps.toml": manifest("lib", base='path = "../base"'),
            "parts/base/synps.toml": manifest("base"),
        }
    )
    base = f'git = "file://{lib.folder}", rev = "main", subdir = "parts/base"'
    app = app_of(lib, ', subdir = "parts/lib/"', base=base)
    revision(app)
    lib.commit({"note": "second\n"})
    assert revision(app, "install", "--locked") == commit
    entry = locked(app)["base"]
    assert (entry["source"], entry["subdir"], entry["revision"]) == ("git", "parts/base", commit)
    assert f"lib 1.0.0 (../lib#{commit[:8]}/parts/lib)" in output_of(app.synps("graph")).decode()


def test_two_revisions_of_one_package_conflict(lib):
    lib.commit({"note": "second\n"})
    app = app_of(lib, old=f'git = "../lib", rev = "{lib.first}"')
    assert "one revision" in refusal(app.synps("install"), 105)


def test_nothing_leads_out_of_the_checkout(lib, tmp_path):
    Project(tmp_path / "outside", {"synps.toml": manifest("outside")})
    (lib.folder / "link").symlink_to(tmp_path / "outside")
    lib.commit(
        {
            "path/synps.toml": manifest("lib", x=f'path = "{tmp_path}/outside"'),
            "git/synps.toml": manifest("lib", x='git = "../../other"'),
        }
    )
    for subdir in ["..", "a/../../b", tmp_path / "outside", "link", "path", "git"]:
        refusal(app_of(lib, f', subdir = "{subdir}"').synps("install"), 448)


@pytest.mark.parametrize(
    ("source", "code", "words"),
    [
        ('git = "../gone"', 605, "does not appear to be a git repository"),
        ('git = "../lib", rev = "mian"', 108, "`../lib` has no revision `mian`"),
        ('git = "../lib", rev = "0123abc"', 108, "`0123abc`"),
        ('git = "../lib", version = "2"', 108, "`refs/tags/2`"),
        ('git = "../lib", subdir = "gone"', 414, "`subdir`"),
        ('git = "../lib", branch = "main"', 420, "`rev`"),
        ('git = "../lib", path = "../lib"', 416, "`git`"),
        ('path = "../lib", rev = "main"', 415, "only to a Git dependency"),
        ('git = ""', 423, "empty"),
        ('git = "--version"', 423, "start with `-`"),
        ('git = "../lib", rev = "--all"', 423, "a branch"),
        ('git = "../lib", rev = "main:main"', 423, "a branch"),
        ('git = "../lib", version = "^1.0"', 423, "a branch"),
    ],
)
def test_fault_has_its_code_and_line_and_writes_no_lock(lib, tmp_path, source, code, words):
    app = Project(tmp_path / "app", {"synps.toml": manifest("app", lib=source)})
    report = refusal(app.synps("install"), code)
    assert " --> synps.toml:5:" in report
    assert words in report
    assert not (app.folder / "synps.lock").exists()


def test_url_stays_text(tmp_path):
    name = "-a b;$(c) 'é' #d"
    lib = Repository(tmp_path / name, {"synps.toml": manifest("lib")})
    app = Project(tmp_path, {"synps.toml": manifest("app", lib=f'git = "./{name}"')})
    assert revision(app) == lib.first


def test_users_git_settings_change_nothing(lib, tmp_path, cache):
    Project(tmp_path / "home", {".gitconfig": "[core]\nautocrlf = true\n"})
    index = (lib.folder / ".git/index").read_bytes()
    as_in_a_hook = {"GIT_DIR": lib.folder / ".git", "GIT_INDEX_FILE": lib.folder / ".git/index"}
    revision(app_of(lib), env=as_in_a_hook)
    assert (cache / lib.first / "note").read_bytes() == b"first\n"
    assert (lib.folder / ".git/index").read_bytes() == index


def test_edited_checkout_is_noticed(lib, cache):
    app = app_of(lib)
    revision(app)
    (cache / lib.first / "note").write_text("edited\n")
    for command in ["install", "update"]:
        assert f"delete `{cache / lib.first}`" in refusal(app.synps(command), 504)
    shutil.rmtree(cache / lib.first)
    assert revision(app, "install", "--locked") == lib.first


@pytest.mark.parametrize("step", ["init", "fetch", "rev-parse", "read-tree"])
def test_killed_fetch_leaves_nothing_that_counts(lib, tmp_path, cache, step):
    body = f'{shutil.which("git")} "$@"\ncase "$*" in *" {step} "*) kill -9 $PPID; esac'
    script(Project(tmp_path / "bin"), "git", body)
    app = app_of(lib)
    assert app.synps("install", env={"PATH": tmp_path / "bin"}).returncode == -signal.SIGKILL
    refusal(app.synps("install", "--offline"), 109)
    assert revision(app) == lib.first
    assert not any((cache / "work").iterdir())


def test_fetches_at_once_all_succeed(lib, cache):
    app = app_of(lib)
    command = [BUILD / "bin" / "synps", "update"]
    runs = [subprocess.Popen(command, cwd=app.folder, stderr=subprocess.DEVNULL) for _ in range(6)]
    assert [process.wait() for process in runs] == [0] * 6
    assert revision(app, "install", "--locked", "--offline") == lib.first
    assert not any((cache / "work").iterdir())
