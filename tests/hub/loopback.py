"""As much of the Hub as pushing and loading a model need, in memory, on 127.0.0.1."""

import base64
import hashlib
import json
import re
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

COMMIT = "0" * 39 + "1"


@dataclass
class Repository:
    private: bool
    files: dict = field(default_factory=dict)


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repositories = {}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/api/repos/create":
            request = json.loads(body)
            name = f"{request.get('organization') or 'kim'}/{request['name']}"
            private = bool(request.get("private")) or request.get("visibility") == "private"
            self.server.repositories.setdefault(name, Repository(private))
            return self.reply({"url": f"{self.server.url}/{name}"})
        if self.path == "/api/validate-yaml":
            return self.reply({})
        name, action = re.match(r"/api/models/([^/]+/[^/]+)/(\w+)", self.path).groups()
        if action == "preupload":
            modes = {"uploadMode": "regular", "shouldIgnore": False}
            return self.reply({"files": [{**file, **modes} for file in json.loads(body)["files"]]})
        files = self.server.repositories[name].files
        for line in map(json.loads, body.splitlines()):
            if line["key"] == "file":
                files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
            elif line["key"] == "deletedFile":
                del files[line["value"]["path"]]
        return self.reply({"commitUrl": f"{self.server.url}/{name}/commit/{COMMIT}", "commitOid": COMMIT})

    def do_GET(self):
        route = re.fullmatch(r"(/api/models)?/([^/]+/[^/]+)(?:/(\w+)/[^/]+/?(.*))?", urlsplit(self.path).path)
        if not route or route[2] not in self.server.repositories:
            return self.reply({}, 404, {"X-Error-Code": "RepoNotFound"})
        _, name, action, path = route.groups()
        repository = self.server.repositories[name]
        digests = {file: hashlib.sha1(content).hexdigest() for file, content in repository.files.items()}
        if action in (None, "revision"):
            siblings = [{"rfilename": file} for file in digests]
            return self.reply(
                {"id": name, "sha": COMMIT, "private": repository.private, "siblings": siblings}
            )
        if action == "tree" and not path:
            sizes = {file: len(content) for file, content in repository.files.items()}
            return self.reply(
                [{"type": "file", "path": f, "size": sizes[f], "oid": digests[f]} for f in digests]
            )
        if path not in digests:
            return self.reply({}, 404, {"X-Error-Code": "EntryNotFound"})
        return self.reply(repository.files[path], headers={"ETag": f'"{digests[path]}"'})

    def do_HEAD(self):
        self.do_GET()

    def reply(self, content, status=200, headers=None):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), "X-Repo-Commit": COMMIT, **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass
