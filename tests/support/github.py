"""A stand-in for GitHub on loopback, laid out as an Enterprise Server is: the API under /api/v3, and git beside it.

A request or a reply that GitHub's description does not allow is answered with 500, and fails `verify` and `stop`.
"""

import base64
import gzip
import itertools
import json
import re
import subprocess
import threading
import time
import traceback
from email.utils import formatdate
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from secrets import token_hex
from urllib.parse import parse_qsl, unquote

from tests.support.github_api import Call, Reply, refusal
from tests.support.github_description import operations
from tests.support.github_limits import Limits
from tests.support.github_repo import GIT, Repo

API = "/api/v3"


class GitHub:
    def __init__(self, folder, clock=time.time):
        self.folder, self.clock, self.lock = Path(folder), clock, threading.RLock()
        self.tokens = {login: f"ghp_{token_hex(18)}" for login in ("sam", "kim", "eve")}
        self.fine_grained_token = f"github_pat_{token_hex(18)}"
        """Also sam's. It cannot read check runs."""
        self.scopes = "gist, read:org, repo"
        self.limits, self.repos = Limits(clock), {}
        self.calls = []
        """Each as its operation and status."""
        self.faults = {}
        """For an operation, the Reply that it gives once in place of its own."""
        self.downloads = []
        """The headers of each request to the store of logs, which is another server."""
        self._ids, self._stored, self._violations = itertools.count(1), {}, []

    def start(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        self._operations = operations()
        self._site, self._store = _serve(self._answer), _serve(self._download)
        self.port = self._site.server_port
        self.url = f"http://127.0.0.1:{self.port}"
        return self

    def stop(self):
        for server in (self._site, self._store):
            server.shutdown()
            server.server_close()
        self.verify()

    def verify(self):
        violations, self._violations = self._violations, []
        assert not violations, violations[0]

    @property
    def settings(self):
        return {"api_url": self.url + API, "token": self.tokens["sam"]}

    def create(self, name):
        with self.lock:
            return Repo(self, f"acme{self.next_id()}/{name}")

    def next_id(self):
        return next(self._ids)

    def owner_of(self, token):
        return {self.fine_grained_token: "sam", **{it: login for login, it in self.tokens.items()}}.get(token)

    def store(self, log):
        self._stored[path := f"/{token_hex(8)}?sig={token_hex(8)}"] = log.encode()
        return f"http://127.0.0.1:{self._store.server_port}{path}"

    def _download(self, request, _):
        self.downloads.append(dict(request.headers))
        return 200, {"Content-Type": "text/plain"}, self._stored[request.path]

    def _answer(self, request, content):
        path, _, query = request.path.partition("?")
        try:
            if not path.startswith(f"{API}/"):
                return self._git(request, path, query, content)
            with self.lock:
                return self._api(request, path.removeprefix(API), query, content)
        except Exception:
            self._violations.append(f"{request.command} {request.path}\n{traceback.format_exc()}")
            return 500, {}, b""

    def _api(self, request, path, query, content):
        if moved := re.match(r"/repositories/(\d+)", path):
            repo = next(repo for repo in self.repos.values() if repo.id == int(moved[1]))
            path = path.replace(moved[0], f"/repos/{repo.path}", 1)
        known = [each for each in self._operations if each.method == request.command and each.pattern.fullmatch(path)]
        assert known, "It is none of the operations in github_description.py"
        [operation] = known
        parts = {name: unquote(part) for name, part in operation.pattern.fullmatch(path).groupdict().items()}
        arguments = (parts, dict(parse_qsl(query)), json.loads(content) if content else None)
        operation.check_request(*arguments)
        assert request.headers["User-Agent"] and request.headers["X-GitHub-Api-Version"] == "2022-11-28"
        try:
            reply = self._run(request, operation, *arguments)
        except Reply as raised:
            reply = raised
        if isinstance(reply.value, bytes):
            status, body, headers = reply.status, reply.value, {"Content-Type": "application/vnd.github.diff"}
        else:
            value = operation.reply(reply.status, reply.value)
            status, body = reply.status, b"" if value is None else json.dumps(value).encode()
            headers = {"Content-Type": "application/json; charset=utf-8"}
        if status == 200 and request.command == "GET":
            headers["ETag"] = f'W/"{sha256(body).hexdigest()}"'
            if request.headers["If-None-Match"] == headers["ETag"]:
                status, body = 304, b""
        self.calls.append((operation.name, status))
        headers |= {"Date": formatdate(self.clock(), usegmt=True), **self.limits.count(status)}
        return status, headers | reply.headers, body

    def _run(self, request, operation, parts, query, body):
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if refused := self.limits.admit(request.command):
            raise Reply(refused[0], {"message": refused[1]}, refused[2])
        if not self.owner_of(token):
            raise refusal(401, "Bad credentials")
        if operation.name in self.faults:
            raise self.faults.pop(operation.name)
        repo = self.repos.get(asked := f"{parts.get('owner')}/{parts.get('repo')}".lower())
        if "repo" in parts and not repo:
            raise refusal(404, "Not Found")
        if repo and repo.path != asked:
            target = self.url + re.sub(r"/repos/[^/]+/[^/?]+", f"/repositories/{repo.id}", request.path, count=1)
            raise Reply(
                301 if request.command == "GET" else 307, {"message": "Moved Permanently"}, {"Location": target}
            )
        call = Call(self, token, repo, parts, query, body, request.headers["Accept"])
        return Reply(200, getattr(call, re.sub("[/-]", "_", operation.name))(), call.headers)

    def _git(self, request, path, query, content):
        name, _, rest = path[1:].partition(".git/")
        if not (repo := self.repos.get(name.lower())):
            return 404, {}, b""
        credentials = base64.b64decode(request.headers.get("Authorization", "").removeprefix("Basic ")).decode()
        login = self.owner_of(credentials.partition(":")[2])
        if "git-receive-pack" in request.path and login not in repo.rights:
            return 403 if login else 401, {"WWW-Authenticate": 'Basic realm="GitHub"'}, b""
        variables = {
            "GIT_PROJECT_ROOT": str(repo.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
            "PATH_INFO": f"/{rest}",
            "QUERY_STRING": query,
            "REQUEST_METHOD": request.command,
            "CONTENT_TYPE": request.headers.get("Content-Type", ""),
            "REMOTE_USER": login or "",
        }
        ran = subprocess.run(["git", "http-backend"], env=GIT | variables, input=content, capture_output=True)
        if rest == "git-receive-pack":
            repo.read_branches()
        head, _, body = ran.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return int(headers.pop("Status", "200")[:3]), headers, body


def _serve(answer):
    """In threads, so that a test can run git against it while its own loop waits."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, body = answer(self, self._content())
            self.send_response_only(status)
            for name, value in {**headers, "Content-Length": len(body)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

        def _content(self):
            content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            while self.headers["Transfer-Encoding"] == "chunked":
                content += self.rfile.read(size := int(self.rfile.readline(), 16))
                self.rfile.readline()
                if not size:
                    break
            return gzip.decompress(content) if self.headers["Content-Encoding"] == "gzip" else content

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

        def handle_error(self, *_):
            """A client that was killed, or has read enough."""

    server = Server(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    return server
