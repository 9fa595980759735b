"""A scripted model with OpenAI's streaming API, so that real OpenCode can run offline.

The newest user message chooses the script:

    ... SCRIPT [step, ...]    inline JSON; see `script`
    ... #name ...             one of SCRIPTS, or of `scripts`
    anything else             `default` (steps, or a function from the prompt to steps), else "Echo: <prompt>"

Each model call plays one step, and a step without `tools` ends the turn. A step's keys:

    gate: name        wait until `model.release(name)`
    reason: text      stream this reasoning first
    text: text        stream this, a word at a time
    words: count      then stream that many filler words (w0 w1 ...)
    delay: seconds    pause after each chunk
    tools: [[name, arguments], ...]
    fail: status      answer with this HTTP error, and with `retry_after` seconds if given
    cut: true         drop the connection after the text
    times: count      fail or cut only that often
    tokens: count     the prompt tokens to report
"""

import json
import re
import threading
import time
import uuid
from collections import Counter
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def script(*steps):
    return f"SCRIPT {json.dumps(steps)}"


def bash(command):
    return ["bash", {"command": command, "description": "Run it"}]


def choice(header, question, labels, multiple=False):
    options = [{"label": label, "description": f"Use {label}"} for label in labels]
    return {"header": header, "question": question, "options": options, "multiple": multiple}


def todos(*states):
    tasks = zip(("Reproduce the failure", "Fix add()"), states, strict=True)
    return ["todowrite", {"todos": [{"content": task, "status": state, "priority": "high"} for task, state in tasks]}]


RUN_TEST = bash("python3 -B -m unittest test_calc")
QUESTIONS = [
    choice("Database", "Which database?", ["SQLite", "Postgres"]),
    choice("Checks", "Which checks should run?", ["lint", "types", "tests"], multiple=True),
]
CLEANING = {"description": "Clean the build", "subagent_type": "general", "prompt": "Clean the build. #permission"}
SCRIPTS = {
    "plain": [{"reason": "A short answer will do.", "text": "The project is a small calculator."}],
    "fix": [
        {"text": "I will run the test first.", "tools": [todos("in_progress", "pending"), RUN_TEST]},
        {"tools": [todos("completed", "in_progress"), ["read", {"filePath": "calc.py"}]]},
        {
            "text": "The operator is wrong.",
            "tools": [["edit", {"filePath": "calc.py", "oldString": "a - b", "newString": "a + b"}]],
        },
        {"text": "The old build is stale.", "tools": [bash("rm -rf build")]},
        {"tools": [RUN_TEST, todos("completed", "completed")]},
        {"text": "Fixed add() in calc.py. The test passes now."},
    ],
    "permission": [{"tools": [bash("rm -rf build")]}, {"text": "Removed the build directory."}],
    "question": [{"tools": [["question", {"questions": QUESTIONS}]]}, {"text": "Thanks, going ahead with that."}],
    "subagent": [{"tools": [["task", CLEANING]]}, {"text": "The sub-agent cleaned the build."}],
    "retry": [{"fail": 429, "times": 2, "retry_after": 1, "text": "Worked on the third attempt."}],
    "unauthorized": [{"fail": 401}],
    "slow": [{"text": "Starting a long job.", "tools": [bash("echo started; sleep 60")]}, {"text": "Finished."}],
}


class ScriptedModel:
    def __init__(self, scripts=None, default=None):
        self.requests = []
        self._scripts = SCRIPTS | (scripts or {})
        self._default = default or (lambda prompt: [{"text": f"Echo: {prompt[:200]}"}])
        self._attempts = Counter()
        self._gates = threading.Condition()
        self._reached, self._released = set(), set()
        self._closed = False

    def start(self, handler=None):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), handler or Completion)
        self._server.socket.listen(128)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def close(self):
        with self._gates:
            self._closed = True
            self._gates.notify_all()
        self._server.shutdown()
        self._server.server_close()

    def prompts(self):
        """The prompt of every call that began a turn. A call that was retried appears again."""
        positions = (_position(request["body"]) for request in self.requests if request["body"].get("tools"))
        return [prompt for prompt, step in positions if step == 0]

    def reached(self, gate):
        return gate in self._reached

    def release(self, gate):
        with self._gates:
            self._released.add(gate)
            self._gates.notify_all()

    def wait_for(self, gate):
        with self._gates:
            self._reached.add(gate)
            self._gates.wait_for(lambda: self._closed or gate in self._released)

    def next_step(self, session, body):
        self.requests.append({"session": session, "body": body})
        prompt, index = _position(body)
        if not body.get("tools"):  # naming or compacting a session, which quotes old prompts and their scripts
            naming = "title generator" in _text(body["messages"][0])
            return {"text": "Scripted title" if naming else "Scripted summary"}
        steps = self._script_for(prompt)
        step = steps[index] if index < len(steps) else {"text": "Done."}
        if "gate" in step:
            self.wait_for(step["gate"])
        call = (session, prompt, len(body["messages"]))
        self._attempts[call] += 1
        recovered = self._attempts[call] > step.get("times", float("inf"))
        return step | {"fail": None, "cut": False} if recovered else step

    def _script_for(self, prompt):
        if inline := re.search(r"SCRIPT (?=\[)", prompt):
            return json.JSONDecoder().raw_decode(prompt, inline.end())[0]
        for name in re.findall(r"#([\w-]+)", prompt):
            if name in self._scripts:
                return self._scripts[name]
        return self._default(prompt) if callable(self._default) else self._default


def _position(body):
    """The newest prompt, and how many steps were played since."""
    roles = [message["role"] for message in body["messages"]]
    newest = max(index for index, role in enumerate(roles) if role == "user")
    return _text(body["messages"][newest]), roles[newest:].count("assistant")


def _text(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


def _deltas(step):
    filler = "".join(f"w{number} " for number in range(step.get("words", 0)))
    for field, text in (("reasoning_content", step.get("reason", "")), ("content", step.get("text", "") + filler)):
        yield from ({field: word} for word in re.findall(r"\s*\S+\s*", text))
    for index, (name, arguments) in enumerate([] if step.get("cut") else step.get("tools", [])):
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"index": index, "id": f"call_{uuid.uuid4().hex[:12]}", "type": "function", "function": function}
        yield {"tool_calls": [call]}


class Completion(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"  # chunked, so that a cut stream differs from a finished one
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # the turn was stopped
            super().handle()

    def log_message(self, *_):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        step = self.server.model.next_step(self.headers["x-session-id"], body)
        if step.get("fail"):
            self._fail(step)
        else:
            self._stream(step)

    def _fail(self, step):
        headers = {"Retry-After": step["retry_after"]} if "retry_after" in step else {}
        self._begin(step["fail"], {"Content-Type": "application/json", **headers})
        self._write(json.dumps({"error": {"message": f"Scripted provider error {step['fail']}", "type": "scripted"}}))
        self._write("")

    def _stream(self, step):
        self._begin(200, {"Content-Type": "text/event-stream"})
        for delta in _deltas(step):
            self._event(delta)
            time.sleep(step.get("delay", 0))
        if not step.get("cut"):
            usage = {"prompt_tokens": step.get("tokens", 1000), "completion_tokens": 50}
            self._event({}, "tool_calls" if step.get("tools") else "stop", usage=usage)
            self._write("data: [DONE]\n\n")
            self._write("")

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in (headers | {"Transfer-Encoding": "chunked", "Connection": "close"}).items():
            self.send_header(name, value)
        self.end_headers()

    def _event(self, delta, finish=None, **extra):
        choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
        chunk = {"id": "scripted", "object": "chat.completion.chunk", "model": "test", "choices": choices, **extra}
        self._write(f"data: {json.dumps(chunk)}\n\n")

    def _write(self, text):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(text.encode()), text.encode()))
