"""Manifests, Git repositories and a Hub for the tests of resolution. All stay on this machine."""

import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import tomllib

from support.project import Project, output_of, run


def manifest(name, tail="", **dependencies):
    """A package's manifest. Each dependency is the inside of its inline table."""
    entries = "".join(f"{alias} = {{ {source} }}\n" for alias, source in dependencies.items())
    return f'[package]\nname = "{name}"\nversion = "1.0.0"\n[dependencies]\n{entries}{tail}'


def locked(project, table="package"):
    """The entries of the lock, by name."""
    lock = tomllib.loads((project.folder / "synps.lock").read_text())
    return {entry.pop("name"): entry for entry in lock.get(table, [])}


def refusal(result, code):
    assert result.returncode == 1, result.stderr
    assert f"error[E{code}]: " in result.stderr
    return result.stderr


class Repository(Project):
    def __init__(self, folder, files):
        super().__init__(folder)
        self.git("init", "--quiet", "--initial-branch=main")
        self.first = self.commit(files)

    def git(self, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        env = {"GIT_CONFIG_GLOBAL": "/dev/null"}
        result = run("git", *identity, *arguments, cwd=self.folder, env=env)
        return output_of(result).decode().strip()

    def commit(self, files):
        for name, contents in files.items():
            self.write(name, contents)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--message", "A change")
        return self.git("rev-parse", "HEAD")


class Hub:
    """Serves the model `owner/tiny` on loopback, as huggingface.co would."""

    def __init__(self, home):
        self.commits = {}
        self.branches = {}
        self.requests = []
        self.is_down = False
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _HubHandler)
        self._server.hub = self
        self.env = {
            "HF_ENDPOINT": f"http://127.0.0.1:{self._server.server_port}",
            "HF_HOME": home,
            "HF_HUB_CACHE": home / "hub",
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": 1,
            "HF_HUB_DISABLE_TELEMETRY": 1,
            "HF_HUB_OFFLINE": 0,
            "no_proxy": "127.0.0.1",
        }

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,)).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def publish(self, files, branch="main"):
        commit = hashlib.sha1(repr(files).encode()).hexdigest()
        self.commits[commit] = files
        self.branches[branch] = commit
        return commit

    def answer(self, path):
        """The status, the headers and the body."""
        self.requests.append(path)
        if self.is_down:
            return 503, {}, b""
        route = re.fullmatch(r"(?:/api/models)?/owner/tiny(?:/(\w+)/([^/]+)(?:/(.+))?)?", path)
        if not route:
            return 404, {"X-Error-Code": "RepoNotFound"}, b""
        kind, revision, name = route.groups()
        revision = unquote(revision or "main")
        commit = self.branches.get(revision, revision)
        if commit not in self.commits:
            return 404, {"X-Error-Code": "RevisionNotFound"}, b""
        files = self.commits[commit]
        if kind == "resolve":
            if name not in files:
                return 404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit}, b""
            return 200, {"X-Repo-Commit": commit, "ETag": _blob_id(files[name])}, files[name]
        listing = [
            {"type": "file", "path": name, "size": len(data), "oid": _blob_id(data)}
            for name, data in files.items()
        ]
        body = listing if kind == "tree" else {"id": "owner/tiny", "sha": commit}
        return 200, {}, json.dumps(body).encode()


def _blob_id(data):
    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()


class _HubHandler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        status, headers, body = self.server.hub.answer(urlsplit(self.path).path)
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass
