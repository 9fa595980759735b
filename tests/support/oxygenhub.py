"""A stateful OxygenHub on loopback. It follows the same guesses as the adapter, so it cannot prove them right."""

import re
import secrets
from datetime import UTC, datetime
from difflib import ndiff

from aiohttp import web
from aiohttp.test_utils import TestServer

from tests.support.oxygenhub_content import empty_repo, issue, sample_repo

_NOT_SENT = ("base", "projected", "renames", "comments", "reviews", "timeline")
_REPO = "/repos/{owner}/{name}"


class No(Exception):
    """With a status and the hub's words."""


class FakeHub:
    def __init__(self):
        self.token, self.scopes = f"oxh_{secrets.token_hex(12)}", {"user:read"}
        self.repos = {"acme/calc": sample_repo()}
        self.notifications, self.drops = [], []
        self.calls, self.tokens_seen = [], set()
        self.overrides = {}
        """By `METHOD /path`: an async function of the request and the real handler."""
        self.is_down = False

    async def start(self):
        app = web.Application(middlewares=[self._gate], client_max_size=60 * 2**20)
        for (method, path), handler in self._routes().items():
            app.router.add_route(method, f"/api/v1{path}", self._serving(handler))
        self._server = TestServer(app, host="127.0.0.1")
        await self._server.start_server(access_log=None)
        self.url = f"http://127.0.0.1:{self._server.port}"
        return self

    async def close(self):
        await self._server.close()

    @property
    def settings(self):
        return {"url": self.url, "token": self.token, "repos": list(self.repos)}

    @property
    def calc(self):
        return self.repos["acme/calc"]

    @property
    def writes(self):
        return [call for call in self.calls if not call.startswith("GET")]

    def proposal(self, number):
        return _find(self.calc["proposals"], number=number)

    def issue(self, number):
        return _find(self.calc["issues"], number=number)

    def notify(self, title, **fields):
        entry = {"id": len(self.notifications) + 1, "title": title, "unread": True, "at": _now()}
        self.notifications.insert(0, entry | fields)

    def answer(self, call, body, status=200, **headers):
        async def instead(*_):
            return web.json_response(body, status=status, headers=headers)

        self.overrides[call] = instead

    @web.middleware
    async def _gate(self, request, handler):
        self.calls.append(call := f"{request.method} {request.path.removeprefix('/api/v1')}")
        self.tokens_seen.add(token := request.headers.get("Authorization", "").removeprefix("Bearer "))
        try:
            if self.is_down:
                raise No(503, "down for maintenance")
            if token != self.token:
                raise No(401, "bad credentials")
            return await (self.overrides[call](request, handler) if call in self.overrides else handler(request))
        except No as refusal:
            return web.json_response({"error": refusal.args[1]}, status=refusal.args[0])

    def _serving(self, handler):
        async def serve(request):
            given = {**request.query, **(await request.json() if request.can_read_body else {}), **request.match_info}
            if "owner" in request.match_info and not (repo := self.repos.get(f"{given['owner']}/{given['name']}")):
                raise No(404, "no such repository")
            reply = handler(repo, given) if "owner" in request.match_info else handler(given)
            if isinstance(reply, str):
                return web.Response(text=reply)
            if isinstance(reply, list):
                size, page = min(int(given.get("limit", 30)), 50), int(given.get("page", 1))
                return web.json_response([_public(each) for each in reply[(page - 1) * size : page * size]])
            return web.json_response(_public(reply or {}))

        return serve

    def _routes(self):
        in_repo = {
            ("GET", "/proposals"): lambda repo, given: _in_state(repo["proposals"], given),
            ("GET", "/proposals/{n}"): _proposal,
            ("PATCH", "/proposals/{n}"): lambda repo, given: _edit(_proposal(repo, given), given, "draft", "state"),
            ("GET", "/proposals/{n}/files"): lambda repo, given: _files(_proposal(repo, given)),
            ("GET", "/proposals/{n}/content/{side:base|head}/{path:.+}"): _content,
            ("GET", "/proposals/{n}/comments"): lambda repo, given: _proposal(repo, given)["comments"],
            ("POST", "/proposals/{n}/comments"): _comment,
            ("PATCH", "/proposals/{n}/comments/{id}"): _resolve,
            ("POST", "/proposals/{n}/reviews"): _review,
            ("GET", "/issues"): lambda repo, given: _in_state(repo["issues"], given),
            ("POST", "/issues"): _new_issue,
            ("GET", "/issues/{n}"): _issue,
            ("PATCH", "/issues/{n}"): lambda repo, given: _edit(_issue(repo, given), given, "state", "assignees"),
            ("GET", "/issues/{n}/timeline"): lambda repo, given: _issue(repo, given)["timeline"],
            ("POST", "/issues/{n}/comments"): _comment_on_issue,
            ("GET", "/tests"): lambda repo, g: [r for r in repo["tests"] if g.get("bookmark") in (None, r["bookmark"])],
            ("GET", "/tests/{id}"): lambda repo, given: _find(repo["tests"], id=given["id"]),
            ("GET", "/runs"): lambda repo, given: _in_state(repo["runs"], given),
            ("GET", "/runs/{run}"): lambda repo, given: _find(repo["runs"], id=given["run"]),
            ("POST", "/runs/{run}/jobs/{job}/{verb:approve|reject}"): _decide,
            ("POST", "/runs/{run}/expedite"): lambda repo, given: _edit(_active_run(repo, given), given, "reason"),
            ("POST", "/runs/{run}/cancel"): _cancel,
            ("GET", "/releases"): lambda repo, _: {"releases": repo["releases"]},
            ("POST", "/releases"): lambda repo, given: repo["releases"].insert(0, given | {"at": _now()}),
            ("GET", "/releases/trust/{tag}"): lambda repo, given: repo["trust"].get(given["tag"]) or _find([]),
            ("GET", "/tags"): lambda repo, _: repo["tags"],
            ("GET", "/changes"): _changes,
            ("GET", "/diffusion"): lambda repo, _: repo["diffusion"],
            ("POST", "/starter"): lambda repo, _: repo.update(starter=["working", "committed"]),
            ("GET", "/starter"): lambda repo, _: {"state": repo["starter"].pop(0)},
        }
        return {(method, _REPO + path): handler for (method, path), handler in in_repo.items()} | {
            ("GET", "/user"): lambda _: {"login": "sam"},
            ("GET", "/user/orgs"): lambda _: [{"login": "acme"}],
            ("GET", "/user/starter"): lambda given: {"available": given["owner"] == "acme"},
            ("GET", "/user/proposals"): self._landable,
            ("GET", "/notifications"): self._notifications,
            ("POST", "/notifications/read"): self._mark_all_read,
            ("POST", "/notifications/{id}/read"): lambda g: _find(self.notifications, id=g["id"]).update(unread=False),
            ("GET", "/drops"): lambda _: [drop for drop in self.drops if drop.get("owner", "sam") == "sam"],
            ("POST", "/drops"): self._new_drop,
            ("GET", "/drops/{id}"): self._drop,
            ("DELETE", "/drops/{id}"): lambda given: self.drops.remove(self._own_drop(given)),
            ("PATCH", "/drops/{id}"): self._edit_drop,
            ("POST", "/drops/{id}/fork"): lambda g: self._new_drop(self._drop(g) | {"owner": "sam", "fork": True}),
            ("PUT", "/drops/{id}/star"): lambda g: _find(self.drops, id=g["id"]).update(starred=True, stars=1),
            ("DELETE", "/drops/{id}/star"): lambda g: _find(self.drops, id=g["id"]).update(starred=False, stars=0),
            ("GET", "/drops/{id}/raw/{file}"): self._raw,
            ("POST", "/repos"): self._new_repo,
        }

    def _landable(self, _):
        everything = [each | {"repo": path} for path, repo in self.repos.items() for each in repo["proposals"]]
        return [each for each in everything if each["landable"] and each["state"] == "open"]

    def _notifications(self, _):
        if "user:read" not in self.scopes:
            raise No(403, "the token lacks user:read")
        return {"notifications": self.notifications[:50], "unread": sum(n["unread"] for n in self.notifications)}

    def _mark_all_read(self, given):
        for entry in self.notifications:
            entry["unread"] &= datetime.fromisoformat(entry["at"]) > datetime.fromisoformat(given["until"])

    def _own_drop(self, given):
        if (drop := _find(self.drops, id=given["id"])).get("owner", "sam") != "sam":
            raise No(403, "only its owner may change a drop")
        return drop

    def _edit_drop(self, given):
        drop = self._own_drop(given)
        if "files" in given:
            files = list({file["name"]: file for file in drop["files"] + given["files"]}.values())
            _check_drop(files)
            drop.update(files=files, history=[*drop.get("history", []), given["message"]])
        _edit(drop, given, "title", "visibility")

    def _new_drop(self, given):
        _check_drop(given["files"])
        self.drops.insert(0, given | {"id": f"d{len(self.drops) + 1}"})
        return self.drops[0]

    def _drop(self, given):
        drop = _find(self.drops, id=given["id"])
        return drop | {"files": [f if len(f["content"]) <= 2**19 else {"name": f["name"]} for f in drop["files"]]}

    def _raw(self, given):
        return _find(_find(self.drops, id=given["id"])["files"], name=given["file"])["content"]

    def _new_repo(self, given):
        if (path := f"{given['owner']}/{given['name']}") in self.repos:
            raise No(409, "that name is taken")
        self.repos[path] = empty_repo() | {"made": given}


def _now():
    return datetime.now(UTC).isoformat()


def _public(record):
    return {key: value for key, value in record.items() if key not in _NOT_SENT}


def _find(records, **wanted):
    for record in records:
        if all(str(record[key]) == str(value) for key, value in wanted.items()):
            return record
    raise No(404, "not found")


def _in_state(records, given):
    states = {"open": ("open",), "active": ("queued", "running")}.get(given.get("state"))
    return [record for record in records if not states or record["state"] in states]


def _edit(record, given, *fields):
    record.update({field: given[field] for field in fields if field in given})


def _check_drop(files):
    if len(files) > 50 or any(len(file["content"].encode()) > 2**20 for file in files):
        raise No(413, "a drop holds at most 50 files of 1 MiB")
    if any(re.search("(?i)password *=", file["content"]) for file in files):
        raise No(422, "push protection: that looks like a password")


def _proposal(repo, given):
    return _find(repo["proposals"], number=given["n"])


def _issue(repo, given):
    return _find(repo["issues"], number=given["n"])


def _files(proposal):
    base, head, renames = proposal["base"], proposal["projected"], proposal["renames"]
    files = []
    for path in (head | base).keys() - renames.values():
        old = renames.get(path, path)
        kind = "renamed" if old != path else "added" if old not in base else "modified" if path in head else "deleted"
        signs = [line[0] for line in ndiff(base.get(old, "").splitlines(), head.get(path, "").splitlines())]
        counts = {"added": signs.count("+"), "removed": signs.count("-")}
        files.append({"path": path, "kind": kind, "old_path": renames.get(path)} | counts)
    return sorted(files, key=lambda file: file["path"])


def _content(repo, given):
    side = _proposal(repo, given)["base" if given["side"] == "base" else "projected"]
    return side[given["path"]] if given["path"] in side else _find([])


def _comment(repo, given):
    proposal = _proposal(repo, given)
    if "path" in given and not 1 <= given["line"] <= len(proposal["projected"].get(given["path"], "").splitlines()):
        raise No(422, f"line {given['line']} is not in the projected state")
    fields = {key: given[key] for key in ("body", "path", "line") if key in given}
    proposal["comments"].append({"id": 100 + len(proposal["comments"]), "author": "sam"} | fields)


def _resolve(repo, given):
    comment = _find(_proposal(repo, given)["comments"], id=given["id"])
    if not comment.get("path") or not isinstance(given.get("resolved"), bool):
        raise No(422, "only a comment on a line has a resolved flag, which is true or false")
    comment["resolved"] = given["resolved"]


def _review(repo, given):
    proposal = _proposal(repo, given)
    if given["verdict"] == "approve":
        if proposal["author"]["login"] == "sam":
            raise No(422, "you cannot approve your own proposal")
        proposal["approvals"].append({"user": "sam", "sealed": False})
    proposal["reviews"].append((given["verdict"], given["body"]))


def _new_issue(repo, given):
    number = max((each["number"] for each in repo["issues"] + repo["proposals"]), default=0) + 1
    repo["issues"].insert(0, issue(number, given["title"], body=given["body"], author="sam"))
    return repo["issues"][0]


def _comment_on_issue(repo, given):
    _issue(repo, given)["timeline"].append({"kind": "commented", "author": "sam", "body": given["body"]})


def _active_run(repo, given):
    if (run := _find(repo["runs"], id=given["run"]))["state"] not in ("queued", "running"):
        raise No(409, "that run has ended")
    return run


def _cancel(repo, given):
    run = _active_run(repo, given)
    for each in _in_state([run, *run["jobs"]], {"state": "active"}):
        each["state"] = "cancelled"


def _decide(repo, given):
    run = _active_run(repo, given)
    job = _find(run["jobs"], id=given["job"])
    if job.get("approval") != "waiting":
        raise No(409, "that job does not wait for approval")
    is_approved = given["verb"] == "approve"
    job.update(approval="approved" if is_approved else "rejected", decided_by="sam")
    job["state"] = run["state"] = "running" if is_approved else "failed"


def _changes(repo, given):
    tags = [change["tag"] for change in repo["changes"]]
    return repo["changes"][tags.index(given["tag"]) : tags.index(given["since"]) if "since" in given else None]
