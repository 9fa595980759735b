"""Stand-ins for Oz: Warp's API on loopback, and an `oz` binary.

All that the API takes and gives is checked against `warp-platform-sdk`, where that has a model for it.
"""

import json
import shlex
import sys
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from uuid import uuid4

from aiohttp import web
from aiohttp.test_utils import TestServer
from pydantic import TypeAdapter
from warp_platform_sdk import types
from warp_platform_sdk.types import agent as agent_types

KEY = "wk-1.stand-in-key"
ACTIVE = ("QUEUED", "PENDING", "CLAIMED", "INPROGRESS")
adapter_for = cache(TypeAdapter)


def now():
    return datetime.now(UTC).isoformat()


def problem(status, code, words):
    body = {"type": f"https://docs.warp.dev/errors/{code}", "title": words, "status": status, "error": words}
    return web.json_response(body, status=status, content_type="application/problem+json")


def message(role, text):
    return {"role": role, "content": [{"type": "text", "text": text}]}


def checked(shape, body):
    assert adapter_for(shape).validate_python(body) == body, "It has a field that the SDK does not know."
    return body


def reply(model, body, status=200):
    model.model_validate(body)
    return web.json_response(body, status=status)


class FakeWarp:
    """A prompt `say X` is answered X at once, and `fail` fails. Any other waits for `move`."""

    def __init__(self):
        self.runs, self.messages, self.schedules = {}, {}, {}
        self.launches, self.follow_ups, self.calls = [], [], []
        self.instead, self.afterwards = {}, {}
        """By handler's name: what makes the response in place of the work, or once the work is done."""
        self.takes_up_follow_ups, self.page_size, self.faults = True, 500, []
        self.outcome = None
        """How follow-ups are said to be routed, in place of what the run's state implies."""
        repositories = [{"owner": "acme", "repo": "shop"}]
        self.environments = [
            {"uid": uid, "config": config, "setup_failed": False, "last_updated": now()}
            for uid, config in (("EnvShop", {"name": "Web Shop", "github_repos": repositories}), ("EnvBare", {}))
        ]

    async def start(self):
        app = web.Application(middlewares=[self._gate])
        for method, path, handler in (
            ("POST", "runs", self.launch),
            ("GET", "runs", self.list_runs),
            ("GET", "runs/{run}", self.get_run),
            ("GET", "runs/{run}/conversation", self.conversation),
            ("POST", "runs/{run}/followups", self.follow_up),
            ("POST", "runs/{run}/cancel", self.cancel),
            ("POST", "schedules", self.add_schedule),
            ("GET", "schedules", self.list_schedules),
            ("POST", "schedules/{schedule}/{verb:pause|resume}", self.switch_schedule),
            ("DELETE", "schedules/{schedule}", self.delete_schedule),
            ("GET", "environments", self.list_environments),
            ("GET", "models", self.list_models),
        ):
            app.router.add_route(method, f"/api/v1/agent/{path}", handler)
        self._server = TestServer(app, host="127.0.0.1")
        await self._server.start_server()
        self.settings = {"api_key": KEY, "api_url": str(self._server.make_url("/api/v1"))}
        return self

    async def close(self):
        await self._server.close()
        assert not self.faults

    @property
    def last(self):
        return list(self.runs)[-1]

    def add(self, title, state="QUEUED", **fields):
        id = str(uuid4())
        self.runs[id] = {"run_id": id, "task_id": id, "title": title, "prompt": title, "created_at": now()}
        self.runs[id]["root_run_id"] = id
        self.messages[id] = [message("user", title)]
        self.move(state, session_link=f"https://warp.example/session/{id}", **fields)
        return id

    def move(self, state, answer="", *, run=None, pull="", status=None, dollars=0, **fields):
        id = run or self.last
        times = {"updated_at": now(), "finished_at": None if state in ACTIVE else now()}
        self.runs[id] |= {"state": state, "status_message": status} | times | fields
        if answer:
            self.messages[id] += [message("assistant", "Let me look."), message("assistant", answer)]
        if dollars:
            self.runs[id]["request_usage"] = {"inference_cost_usd": dollars, "inference_cost": dollars * 50}
        if pull:
            data = {"url": pull, "branch": "oz", "status": "open"}
            artifact = {"artifact_type": "PULL_REQUEST", "created_at": now(), "data": data}
            self.runs[id].setdefault("artifacts", []).append(artifact)

    def take_up(self, text, run=None):
        """A follow-up shows in the conversation."""
        self.messages[run or self.last].append(message("user", text))

    def _work_on(self, id, prompt):
        if prompt.startswith("say "):
            self.move("SUCCEEDED", prompt[4:], run=id)
        elif prompt == "fail":
            self.move("FAILED", run=id, status={"message": "The build broke"})
        else:
            self.move("INPROGRESS", run=id)

    @web.middleware
    async def _gate(self, request, handler):
        name, ids = request.match_info.handler.__name__, request.match_info
        self.calls.append(name)
        if request.headers.get("Authorization") != f"Bearer {KEY}":
            return problem(401, "authentication_required", "Invalid API key")
        if any(
            kind in ids and ids[kind] not in known for kind, known in (("run", self.runs), ("schedule", self.schedules))
        ):
            return problem(404, "resource_not_found", "No such thing")
        if name in self.instead:
            return self.instead[name]()
        try:
            response = await handler(request)
        except (AssertionError, ValueError) as error:
            self.faults.append(error)
            raise
        return self.afterwards[name]() if name in self.afterwards else response

    async def launch(self, request):
        self.launches.append(body := checked(types.AgentRunParams, await request.json()))
        id = self.add(body["title"], prompt=body["prompt"], metadata=body["metadata"])
        self._work_on(id, body["prompt"])
        return reply(types.AgentRunResponse, {"run_id": id, "task_id": id, "state": "QUEUED"})

    async def list_runs(self, request):
        query, runs = request.query, sorted(self.runs.values(), key=lambda run: run["updated_at"], reverse=True)
        assert set(query) <= set(agent_types.RunListParams.__annotations__)
        runs = [run for run in runs if run["state"] in query.getall("state", [run["state"]])]
        for field in ("created", "updated"):
            if after := query.get(f"{field}_after"):
                runs = [
                    run for run in runs if datetime.fromisoformat(run[f"{field}_at"]) > datetime.fromisoformat(after)
                ]
        start = int(query.get("cursor", 0))
        end = start + min(int(query["limit"]), self.page_size)
        page = {"has_next_page": end < len(runs), "next_cursor": str(end)}
        return web.json_response({"runs": runs[start:end], "page_info": page})

    async def get_run(self, request):
        return reply(agent_types.RunItem, self.runs[request.match_info["run"]])

    async def conversation(self, request):
        delegated = {
            "id": "sub",
            "messages": [message("user", "Help"), message("assistant", "A helper's notes")],
            "steps": [],
        }
        result = {"action_id": "a1", "category": "command", "name": "run_command", "output": {}, "state": "completed"}
        acted = {"role": "tool", "content": [{"type": "action_result", **result}]}
        messages = [each for said in self.messages[request.match_info["run"]] for each in (said, acted)]
        steps = [{"id": "root", "messages": messages, "steps": [delegated] if len(messages) > 2 else []}]
        return reply(agent_types.RunGetConversationResponse, {"conversation_id": "c1", "steps": steps})

    async def follow_up(self, request):
        text = checked(agent_types.RunSubmitFollowupParams, await request.json())["message"]
        self.follow_ups.append(text)
        state = self.runs[id := request.match_info["run"]]["state"]
        usual = {"QUEUED": "queued_prompt", "INPROGRESS": "live_session"}
        outcome = self.outcome or usual.get(state, "queue_pending" if state in ACTIVE else "handoff_execution")
        if outcome == "queued_prompt":
            self.messages[id][0]["content"][0]["text"] += f"\n\n{text}"
        elif outcome != "queue_pending" and self.takes_up_follow_ups:
            self.take_up(text, id)
            self._work_on(id, text)
        followup_id = None if outcome == "queued_prompt" else str(uuid4())
        return reply(agent_types.RunSubmitFollowupResponse, {"outcome": outcome, "followup_id": followup_id})

    async def cancel(self, request):
        run = self.runs[id := request.match_info["run"]]
        if run.get("is_run_type_cancellable") is False:
            return problem(422, "operation_not_supported", "This kind of run cannot be cancelled")
        if run["state"] == "PENDING":
            return problem(409, "conflict", "The run is pending")
        if run["state"] not in ACTIVE:
            return problem(400, "invalid_request", "The run has already ended")
        self.move("CANCELLED", run=id)
        return web.json_response(id)

    async def add_schedule(self, request):
        body, id = checked(agent_types.ScheduleCreateParams, await request.json()), uuid4().hex
        self.schedules[id] = body | {"id": id, "created_at": now(), "updated_at": now()}
        return reply(agent_types.ScheduledAgentItem, self.schedules[id], 201)

    async def list_schedules(self, _):
        return reply(agent_types.ScheduleListResponse, {"schedules": list(self.schedules.values())})

    async def switch_schedule(self, request):
        schedule = self.schedules[request.match_info["schedule"]]
        schedule["enabled"] = request.match_info["verb"] == "resume"
        return reply(agent_types.ScheduledAgentItem, schedule)

    async def delete_schedule(self, request):
        del self.schedules[request.match_info["schedule"]]
        return reply(agent_types.ScheduleDeleteResponse, {"success": True})

    async def list_environments(self, _):
        return reply(types.AgentListEnvironmentsResponse, {"environments": self.environments})

    async def list_models(self, _):
        models = [
            {"id": "auto", "display_name": "Auto", "provider": "UNKNOWN"},
            {"id": "gpt-5", "display_name": "GPT 5", "provider": "OPENAI"},
            {"id": "huge", "display_name": "Huge", "provider": "OPENAI", "disable_reason": "REQUIRES_UPGRADE"},
        ]
        models = [model | {"vision_supported": True} for model in models]
        return reply(types.AgentListModelsResponse, {"default_model_id": "auto", "models": models})


class FakeCli:
    """`oz_binary.py` as an executable, with a folder of its own."""

    def __init__(self, folder):
        self.folder, self.path = folder, folder / "oz"
        folder.mkdir()
        words = [sys.executable, "-IS", str(Path(__file__).with_name("oz_binary.py")), str(folder)]
        self.path.write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
        self.path.chmod(0o755)

    @property
    def runs(self):
        """The flags, folder, environment and process ids of each `agent run`."""
        log = self.folder / "runs"
        return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []

    def script(self, *steps):
        """For the prompt `play`. See `oz_binary.play`."""
        (self.folder / "script").write_text(json.dumps(steps))

    def release(self):
        (self.folder / "released").touch()

    def always(self, *steps):
        """In place of whatever it is asked."""
        (self.folder / "always").write_text(json.dumps(steps))
