"""The scripted model behind Anthropic's, OpenAI's and Google's APIs, for Claude Code, Codex and Gemini CLI.

Scripts are those of `tests.support.model`. `bash` becomes the agent's own shell tool, and `fail: 429` with
`retry_after` is put as that provider puts a used-up quota.
"""

import json
import re
import time
from uuid import uuid4

from tests.support.model import Completion, ScriptedModel

OUTPUT_TOKENS = 50
TOOL_RESULT = {"role": "assistant"}


def start_providers(**options):
    model = ScriptedModel(**options).start(_Providers)
    model.root = model.url.removesuffix("/v1")
    return model


def keep_to_the_script(providers, instead=lambda body, step: step):
    """Told to go on, the model plays the script's next step. Work is thus repeated if the session has lost any."""
    play = providers.next_step

    def next_step(session, body):
        said = [each for each in body["messages"] if each == TOOL_RESULT or "SCRIPT" in each["content"]]
        return instead(body, play(session, body | {"messages": body["messages"][:1] + said}))

    providers.next_step = next_step


def last_call(providers):
    """The last call for a turn. One without tools only names the session."""
    return json.dumps([each["body"]["raw"] for each in providers.requests if each["body"]["tools"]][-1])


def _said(texts):
    """Agents add context of their own in tags, and as a user."""
    return [{"role": "user", "content": text} for text in texts if text.strip() and not text.lstrip().startswith("<")]


def _pieces(step):
    return re.findall(r"\s*\S+\s*", step.get("text", ""))


def _calls(step, shell, argument):
    return [
        (shell, {argument: given["command"]}) if name == "bash" else (name, given)
        for name, given in step.get("tools", [])
    ]


class _Anthropic:
    def history(self, body):
        for message in (each for each in body["messages"] if each["role"] == "user"):
            content = message["content"]
            blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
            yield from [TOOL_RESULT] * any(block["type"] == "tool_result" for block in blocks)
            yield from _said(block.get("text", "") for block in blocks)

    def events(self, step, model):
        usage = {"input_tokens": step.get("tokens", 1000), "output_tokens": 0}
        message = {"id": f"msg_{uuid4().hex}", "type": "message", "role": "assistant", "model": model, "usage": usage}
        yield {"type": "message_start", "message": message | {"content": [], "stop_reason": None}}
        blocks = [({"type": "text", "text": ""}, "text_delta", "text", _pieces(step))] if step.get("text") else []
        for name, given in _calls(step, "Bash", "command"):
            call = {"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": name, "input": {}}
            blocks.append((call, "input_json_delta", "partial_json", [json.dumps(given)]))
        for index, (block, kind, key, pieces) in enumerate(blocks):
            yield {"type": "content_block_start", "index": index, "content_block": block}
            for piece in pieces:
                yield {"type": "content_block_delta", "index": index, "delta": {"type": kind, key: piece}}
            yield {"type": "content_block_stop", "index": index}
        ending = {"stop_reason": "tool_use" if step.get("tools") else "end_turn"}
        yield {"type": "message_delta", "delta": ending, "usage": {"output_tokens": OUTPUT_TOKENS}}
        yield {"type": "message_stop"}

    def quota(self, seconds):
        return {"type": "rate_limit_error", "message": "This request would exceed your account's rate limit."}


class _OpenAi:
    def history(self, body):
        for item in body["input"]:
            if item.get("type", "").endswith("call_output"):
                yield TOOL_RESULT
            elif item.get("role") == "user":
                yield from _said(part.get("text", "") for part in item["content"])

    def events(self, step, model):
        id, items = f"resp_{uuid4().hex}", []
        yield {"type": "response.created", "response": {"id": id}}
        if step.get("text"):
            message = {"type": "message", "id": f"msg_{uuid4().hex}", "role": "assistant"}
            yield {"type": "response.output_item.added", "item": message | {"content": []}}
            for piece in _pieces(step):
                yield {"type": "response.output_text.delta", "item_id": message["id"], "delta": piece}
            items.append(message | {"content": [{"type": "output_text", "text": step["text"]}]})
        for name, given in _calls(step, "exec_command", "cmd"):
            items.append(
                {"type": "function_call", "call_id": uuid4().hex, "name": name, "arguments": json.dumps(given)}
            )
        for item in items:
            yield {"type": "response.output_item.done", "item": item}
        read = step.get("tokens", 1000)
        usage = {"input_tokens": read, "output_tokens": OUTPUT_TOKENS, "total_tokens": read + OUTPUT_TOKENS}
        yield {"type": "response.completed", "response": {"id": id, "usage": usage}}

    def quota(self, seconds):
        return {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": int(time.time() + seconds)}


class _Google:
    def history(self, body):
        for parts in (each["parts"] for each in body["contents"] if each.get("role") == "user"):
            yield from [TOOL_RESULT] * any("functionResponse" in part for part in parts)
            yield from _said(part.get("text", "") for part in parts)

    def events(self, step, model):
        parts = [{"text": piece} for piece in _pieces(step)]
        parts += [
            {"functionCall": {"name": n, "args": given}} for n, given in _calls(step, "run_shell_command", "command")
        ]
        read = step.get("tokens", 1000)
        usage = {
            "promptTokenCount": read,
            "candidatesTokenCount": OUTPUT_TOKENS,
            "totalTokenCount": read + OUTPUT_TOKENS,
        }
        for part in parts[:-1]:
            yield {"candidates": [{"content": {"role": "model", "parts": [part]}}]}
        last = {"content": {"role": "model", "parts": parts[-1:]}, "finishReason": "STOP"}
        yield {"candidates": [last], "usageMetadata": usage}

    def quota(self, seconds):
        wait = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": f"{seconds}s"}
        return {
            "code": 429,
            "status": "RESOURCE_EXHAUSTED",
            "message": "You have exhausted your quota.",
            "details": [wait],
        }


_APIS = {"/messages": _Anthropic(), "/responses": _OpenAi(), ":streamGenerateContent": _Google()}


class _Providers(Completion):
    def do_GET(self):
        self._json(404, {})

    def do_HEAD(self):
        self._begin(404, {})

    def do_POST(self):
        body, path = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.path.partition("?")[0]
        if path.endswith(":generateContent"):  # Gemini CLI's questions on the side, which want JSON
            return self._json(200, next(_Google().events({"text": "{}"}, "")))
        if not (api := next((api for ending, api in _APIS.items() if path.endswith(ending)), None)):
            return self._json(404, {})
        model = body.get("model") or path.rpartition("/")[2].partition(":")[0]
        messages = [{"role": "user", "content": ""}, *api.history(body)]
        step = self.server.model.next_step(
            None, {"model": model, "messages": messages, "tools": body.get("tools"), "raw": body}
        )
        if step.get("fail"):
            wait = step.get("retry_after")
            error = {"code": step["fail"], "message": f"Scripted provider error {step['fail']}"}
            error = api.quota(wait) if wait else error
            return self._json(step["fail"], {"error": error}, {"Retry-After": wait} if wait else {})
        self._begin(200, {"Content-Type": "text/event-stream"})
        for event in api.events(step, model):
            self._write((f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n")
        return self._write("")

    def _json(self, status, body, headers=()):
        self._begin(status, {"Content-Type": "application/json", **dict(headers)})
        self._write(json.dumps(body))
        self._write("")
