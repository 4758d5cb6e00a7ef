"""Servers on loopback: a Hub that holds its repositories in memory, and one that gives set answers."""

import base64
import hashlib
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import yaml

HUB_ID = r"(?:[\w-]+/)?[\w.-]+"


class Handler(BaseHTTPRequestHandler):
    def handle_any(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, content, headers = self.server.answer(self.command, unquote(urlsplit(self.path).path), body)
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_GET = do_HEAD = do_POST = handle_any

    def log_message(self, *arguments):
        pass


@contextmanager
def serve(answer):
    """Yield the address of a server that calls `answer(method, path, body)` for (status, content, headers)."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.answer = answer
    threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
        server.server_close()


class Hub:
    def __init__(self):
        self.repos = {}
        self.private = set()
        self.url = None

    def add(self, repo, folder):
        self.repos[repo] = {file.name: file.read_bytes() for file in Path(folder).iterdir() if file.is_file()}

    def environment(self, home):
        """The variables that make a new process use this Hub, with an empty cache."""
        caches = {"HF_HOME": home, "HF_HUB_CACHE": home / "hub"}
        return {"HF_ENDPOINT": self.url, "HF_TOKEN": "dummy", "HF_HUB_DISABLE_XET": 1, "HF_HUB_OFFLINE": 0, **caches}

    def commit_id(self, repo):
        return hashlib.sha1(repr(sorted(self.repos[repo].items())).encode()).hexdigest()

    def answer(self, method, path, body):
        if path == "/api/validate-yaml":
            errors = card_errors(json.loads(body)["content"])
            return 400 if errors else 200, {"errors": [{"message": error} for error in errors]}, {}
        if path == "/api/repos/create":
            request = json.loads(body)
            repo = f"{request.get('organization') or 'me'}/{request['name']}"
            if repo not in self.repos and (request.get("private") or request.get("visibility") == "private"):
                self.private.add(repo)
            self.repos.setdefault(repo, {})
            return 200, {"url": f"{self.url}/{repo}"}, {}
        match = re.fullmatch(r"/(?:api/)?(?:models/|datasets/)?([^/]+/[^/]+)(?:/(\w+)/([^/]+)(?:/(.*))?)?", path)
        if match is None or match[1] not in self.repos:
            return 404, {"error": "not found"}, {"X-Error-Code": "RepoNotFound"}
        return self.answer_for_repo(*match.groups(), body)

    def answer_for_repo(self, repo, action, revision, name, body):
        # There is no history: a pinned commit gets the current files.
        files, commit = self.repos[repo], revision if len(revision or "") == 40 else self.commit_id(repo)
        if action == "preupload":
            listed = [
                {"path": f["path"], "uploadMode": "regular", "shouldIgnore": False} for f in json.loads(body)["files"]
            ]
            return 200, {"files": listed}, {}
        if action == "commit":
            for line in map(json.loads, body.splitlines()):
                if line["key"] == "file":
                    files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
                elif line["key"] == "deletedFile":
                    del files[line["value"]["path"]]
            commit = self.commit_id(repo)
            return 200, {"commitUrl": f"{self.url}/{repo}/commit/{commit}", "commitOid": commit}, {}
        if action in (None, "revision"):
            siblings = [{"rfilename": file} for file in files]
            return 200, {"id": repo, "sha": commit, "private": repo in self.private, "siblings": siblings}, {}
        if action == "tree" and not name:
            return 200, [{"type": "file", "path": f, "size": len(c), "oid": _blob_id(c)} for f, c in files.items()], {}
        if action == "resolve" and name in files:
            return 200, files[name], {"ETag": f'"{_blob_id(files[name])}"', "X-Repo-Commit": commit}
        return 404, {"error": "not found"}, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit}


def card_errors(card):
    """Return what the Hub would refuse in the metadata of a README."""
    front = re.match(r"---\r?\n(.*?)^---", card, re.DOTALL | re.MULTILINE)
    metadata = yaml.safe_load(front[1]) if front else {}
    checks = [("tags", tag, r".+") for tag in metadata.get("tags", ())]
    checks += [(key, metadata[key], HUB_ID) for key in ("base_model", "license") if key in metadata]
    for model in metadata.get("model-index", ()):
        checks.append(("model-index.name", model.get("name"), r".+"))
        for result in model["results"]:
            checks += [(f"{key}.type", result[key].get("type"), HUB_ID) for key in ("task", "dataset")]
            checks.append(("dataset.name", result["dataset"].get("name"), r".+"))
            checks += [("metrics.type", metric.get("type"), HUB_ID) for metric in result["metrics"]]
    return [
        f"{key} with value {value!r} fails to match the required pattern {pattern}"
        for key, value, pattern in checks
        if not (isinstance(value, str) and re.fullmatch(pattern, value, re.ASCII))
    ]


def _blob_id(content):
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


@contextmanager
def running_hub():
    hub = Hub()
    with serve(hub.answer) as hub.url:
        yield hub
