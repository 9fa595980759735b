"""A stateful Spectra on loopback. It shares the assumptions of `adapters/spectra/wire.py`, so it cannot test them."""

import asyncio
import json
import shlex
import sys
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from aiohttp import web

TOKEN = "bridge-token-0123456789"
NEEDS = {"tasks": "0.2", "decisions": "0.3", "rules": "0.3", "schedules": "0.4", "relay": "0.4"}
LISTS = ("agents", "projects", "channels", "tasks", "decisions", "briefs", "rules", "schedules")
MOVES = {"accept": "accepted", "complete": "completed", "cancel": "cancelled", "reassign": "open", "fail": "failed"}


def now():
    return datetime.now(UTC).isoformat()


def refusal(kind, words):
    return kind(text=json.dumps({"error": words}), content_type="application/json")


class FakeSpectra:
    def __init__(self):
        self.version, self.down, self.page_size = "0.4.1", False, 50
        self.agents = {"claude-calc": {"name": "claude-calc", "project": "calc", "presence": "working"}}
        self.projects = {"calc": {"name": "calc", "path": "/src/calc"}}
        self.channels = {name: {"name": name, "unread": 0} for name in ("general", "calc")}
        self.briefs = {"overall": {"name": "overall", "version": 1, "text": "Be brief.\n"}}
        self.rules = {"house": {"name": "house", "version": 3, "text": "Test first."}}
        self.schedules = {"nightly": {"name": "nightly", "when": "0 2 * * *", "enabled": False}}
        self.tasks, self.decisions, self.messages, self.permissions = {}, {}, {}, {}
        self.mentions, self.verdicts, self.events, self.calls, self.streams = [], [], [], [], []
        self.instead = {}
        """For "METHOD /path": an async function that is handed the real handler, and gives the response."""
        self._ids = count(1)

    async def start(self):
        app = web.Application()
        app.router.add_route("*", "/api/v1/{path:.*}", self._serve)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.01, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.port = self._runner.addresses[0][1]
        self.settings = {"url": f"http://127.0.0.1:{self.port}", "token": TOKEN}
        return self

    async def close(self):
        self.cut()
        await self._runner.cleanup()

    def install(self, folder, **state):
        """A `spectra` program that reaches this daemon. It keeps its state and a list of its runs in that folder."""
        folder.mkdir(exist_ok=True)
        defaults = {"port": self.port, "token": TOKEN, "identity": "Sam", "connected": True}
        (folder / "state.json").write_text(json.dumps(defaults | state))
        line = shlex.join([sys.executable, "-IS", str(Path(__file__).with_name("spectra_cli.py")), str(folder)])
        (folder / "spectra").write_text(f'#!/bin/sh\nexec {line} "$@"\n')
        (folder / "spectra").chmod(0o755)
        return str(folder / "spectra")

    def cut(self):
        self.send(None)

    def send(self, data):
        for stream in self.streams:
            stream.put_nowait(data)

    def emit(self, kind, actor="claude-calc", **payload):
        self.events.append({"kind": kind, "actor": actor, "project": "calc", "payload": payload, "at": now()})
        self.send(json.dumps(self.events[-1]))

    def reply_once(self, call, body, status=200):
        async def reply(_):
            del self.instead[call]
            return web.json_response(body, status=status)

        self.instead[call] = reply

    def ask(self, title, *options):
        return self.add_task(title, kind="human", agent="claude-calc", assignee="sam", options=options)

    def add_task(self, title, assignee="claude-calc", **fields):
        id = f"T{next(self._ids)}"
        self.tasks[id] = {"id": id, "title": title, "state": "open", "assignee": assignee, "updated_at": now()} | fields
        self.emit("task.created", id=id)
        return id

    def move(self, id, transition, **fields):
        task = self._find(self.tasks, id)
        if task["state"] not in ("open", "accepted"):
            raise refusal(web.HTTPConflict, f"task {id} is already {task['state']}")
        if transition == "complete" and task.get("options") and not fields.get("result"):
            raise refusal(web.HTTPBadRequest, "an answer is required")
        task |= fields | {"state": MOVES[transition], "updated_at": now()}
        self.emit(f"task.{task['state']}", id=id)
        return task

    def prompt(self, tool, description):
        id = f"P{next(self._ids)}"
        self.permissions[id] = {"id": id, "agent": "claude-calc", "tool": tool, "description": description}
        self.emit("relay.requested", id=id)
        return id

    def judge(self, id, verdict, reason=""):
        self._find(self.permissions, id)
        del self.permissions[id]
        self.verdicts.append((id, verdict, reason))
        self.emit("relay.verdict", id=id)
        return {}

    def post(self, channel, body, author="claude-calc", thread=None):
        id, kind = f"M{next(self._ids)}", "human" if author == "sam" else "agent"
        message = {"id": id, "channel": channel, "author": author, "author_kind": kind, "body": body, "at": now()}
        if thread:
            root = self._find(self.messages, thread)
            root |= {"reply_count": root.get("reply_count", 0) + 1, "last_reply_at": message["at"]}
        self.messages[id] = message | {"thread": thread}
        if kind == "agent" and ("@sam" in body or channel.startswith("@")):
            self.mentions.append(id)
        self.emit("message.posted", author, id=id, channel=channel, thread=thread)
        return id

    def said(self):
        return [(m["channel"], m["thread"], m["body"]) for m in self.messages.values() if m["author"] == "sam"]

    async def _serve(self, request):
        parts = list(request.rel_url.parts[3:])
        self.calls.append(call := f"{request.method} /{'/'.join(parts)}")
        if self.down:
            raise refusal(web.HTTPServiceUnavailable, "the daemon is not running")
        if not request.headers.get("Authorization", "").startswith(f"Bearer {TOKEN}"):
            raise refusal(web.HTTPUnauthorized, "bad token")
        if self.version < NEEDS.get(parts[0], ""):
            raise refusal(web.HTTPNotFound, "no such route")

        async def handle():
            if request.query.get("follow"):
                return await self._stream(request)
            if request.method == "GET":
                return web.json_response(self._read(parts, request.query))
            if request.method == "DELETE":
                self._write(["DELETE", *parts], None)
                return web.Response(status=204)
            return web.json_response(self._write([request.method, *parts], await request.json()))

        return await (self.instead[call](handle) if call in self.instead else handle())

    async def _stream(self, request):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        self.streams.append(queue := asyncio.Queue())
        try:
            await response.prepare(request)
            while data := await queue.get():
                await response.write(f": heartbeat\n\ndata: {data}\n\n".encode())
        finally:
            self.streams.remove(queue)
        return response

    def _read(self, parts, query):
        messages, limit = list(self.messages.values()), int(query.get("limit", 50))
        requests = [task for task in self.tasks.values() if task.get("kind") == "human" and task["state"] == "open"]
        match parts:
            case ["version"]:
                return {"version": self.version}
            case ["brief"]:
                return {"agents_online": len(self.agents), "unread": len(self.mentions), "open_requests": len(requests)}
            case ["inbox"]:
                mentions = [self.messages[id] for id in self.mentions]
                return {"requests": requests, "permissions": list(self.permissions.values()), "mentions": mentions}
            case [name] if name in LISTS:
                items, start = list(getattr(self, name).values()), int(query.get("cursor", 0))
                end = start + self.page_size
                return {name: items[start:end], "next_cursor": end if items[end:] else None}
            case ["channels", name, "messages"]:
                self._channel(name)
                return [each for each in messages if each["channel"] == name and not each["thread"]][-limit:]
            case ["threads", id]:
                return {"root": self._find(self.messages, id), "replies": [m for m in messages if m["thread"] == id]}
            case ["tasks", id]:
                return self._find(self.tasks, id)
            case ["events"]:
                return self.events[-limit:]
            case ["search"]:
                found = [each for each in messages if query["q"] in each["body"]]
                return [{"author": m["author"], "text": m["body"], "thread": m["thread"] or m["id"]} for m in found]
        raise refusal(web.HTTPNotFound, "no such route")

    def _write(self, call, body):
        match call:
            case ["POST", "channels", name, "messages"]:
                self._channel(name)
                return self.messages[self.post(name, body["body"], "sam", body["thread"])]
            case ["POST", "tasks"]:
                return self.tasks[self.add_task(**body)]
            case ["POST", "tasks", id, transition]:
                return self.move(id, transition, **body)
            case ["POST", "relay", "verdict"]:
                return self.judge(**body)
            case ["PUT", "briefs", name]:
                return self.set_brief(name, author="sam", **body)
            case ["PATCH", "agents", name, "pause"]:
                self._find(self.agents, name).update(body)
                self.emit("agent.paused", "sam")
            case ["PATCH", "schedules", name]:
                if not isinstance(body.get("enabled"), bool):
                    raise refusal(web.HTTPBadRequest, "enabled must be true or false")
                self._find(self.schedules, name)["enabled"] = body["enabled"]
                self.emit("schedule.enabled" if body["enabled"] else "schedule.disabled", "sam", name=name)
            case ["DELETE", "schedules", name]:
                self._find(self.schedules, name)
                del self.schedules[name]
                self.emit("schedule.deleted", "sam", name=name)
            case ["POST", "inbox", "ack"]:
                self.mentions = [id for id in self.mentions if id not in body["ids"]]
                self.emit("inbox.acked", "sam")
            case ["POST", "decisions"]:
                self.decisions[body["title"]] = body | {"author": "sam", "at": now()}
                self.emit("decision.recorded", "sam")
            case ["POST", "projects"]:
                if self.projects.setdefault(body["name"], body) is not body:
                    raise refusal(web.HTTPConflict, f"the name {body['name']} is taken")
                self.emit("project.added", "sam")
            case _:
                raise refusal(web.HTTPNotFound, "no such route")
        return {}

    def set_brief(self, name, text, base_version, author):
        if base_version != self.briefs.get(name, {"version": 0})["version"]:
            raise refusal(web.HTTPConflict, "the brief has changed")
        self.briefs[name] = {"name": name, "version": base_version + 1, "text": text, "author": author}
        self.emit("brief.set", author, name=name)
        return self.briefs[name]

    def _channel(self, name):
        self._find(self.agents if name.startswith("@") else self.channels, name.removeprefix("@"))

    def _find(self, table, key):
        if key not in table:
            raise refusal(web.HTTPNotFound, f"{key} was not found")
        return table[key]
