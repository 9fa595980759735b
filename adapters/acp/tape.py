"""What one agent process and its gateways have said to each other. No I/O: any gateway that reads it knows the same."""

import json
import posixpath
import re
from collections.abc import Callable

from adapters.acp.abilities import Abilities, Menu
from adapters.acp.asking import FORM, PERMISSION, Pending
from adapters.acp.calls import ToolCall
from adapters.acp.forms import Form
from adapters.acp.meter import Meter
from adapters.acp.rpc import Json, dig
from adapters.acp.work import Work
from bindings.ids import derive_id
from bindings.records import Value
from gateway.contracts.events import Asked, Busy, SessionEvent

HELLO = "hello"
"""The id of `initialize`."""
_MODE_IN_WORDS = re.compile(r"\[MODE_UPDATE\] (\w+)")


class Purpose(Value):
    """What the process was started for. It is the note that ends a start."""

    session: str = ""
    """Our id for it."""
    remote: str = ""
    """The agent's."""
    folder: str = ""
    fingerprint: str = ""
    is_assistant: bool = False
    only_file: str = ""
    cost: float | None = 0
    """The session's total as the agent will go on counting it, if that is known."""
    keep_running: bool = False
    remark: str = ""
    """For the footer of its first turn."""


class Tape:
    def __init__(self, name: str, emit: Callable[[SessionEvent], None] = lambda _: None) -> None:
        self._name, self.emit = name, emit
        self.purpose, self.abilities, self.menu = Purpose(), Abilities({}), Menu()
        self.replies: dict[str, Json] = {}
        self.pending: dict[str, Pending] = {}
        self.work: Work | None = None
        """On the latest prompt."""
        self.cost: float | None = 0
        self.has_saved = False
        """The agent has exited in good order."""
        self.active_at, self.prompts, self._lines = 0.0, 0, 0
        self._choosing: dict[str, Json] = {}

    def work_on(self, prompt: str) -> Work | None:
        return self.work if self.work and self.work.id == prompt else None

    def feed(self, mark: str, at: float, message: Json) -> None:
        self.active_at, self._lines = at, self._lines + 1
        if mark == "#":
            self._note(message)
        elif mark == ">":
            self._ours(message, at)
        elif "method" not in message:
            self._reply(str(message["id"]), message, at)
        elif "id" in message:
            self._request(message)
        else:
            self._notice(message["method"], message.get("params") or {}, at)

    @property
    def is_at_rest(self) -> bool:
        return not self._running

    @property
    def _running(self) -> Work | None:
        return self.work if self.work and not self.work.reply else None

    def _note(self, note: Json) -> None:
        if "fingerprint" in note:
            self.purpose = Purpose.model_validate(note)
            self.cost = self.purpose.cost
        elif "exit" in note:
            self.has_saved = note["exit"] == 0
        elif self.work:
            self.work.note(note)

    def _ours(self, message: Json, at: float) -> None:
        match message.get("method"):
            case "session/prompt":
                prompt = message["id"].partition("+")[0]
                if not self.work_on(prompt):
                    meter = Meter(self.cost, self.work.meter.context if self.work else 0)
                    self.work = Work(prompt, self.purpose.session, self.purpose.folder, meter)
                    self.prompts += 1
                assert self.work
                self.work.begin(message["id"])
            case "session/cancel" if self.work:
                self.work.cancelled_at = self.work.cancelled_at or at
            case "session/set_mode" | "session/set_model":
                self._choosing[message["id"]] = message["params"]
            case None:
                asked = self.pending.pop(json.dumps(message["id"]))
                if asked.call:
                    chosen = dig(message, "result", "outcome", "optionId")
                    kinds = [each["kind"] for each in asked.message["params"]["options"] if each["optionId"] == chosen]
                    asked.call.is_refused = kinds != ["allow_once"]
                if asked.ruling is False and self.work:
                    self.work.broken_rule = self._rule()

    def _reply(self, id: str, message: Json, at: float) -> None:
        if self.work and id in self.work.requests:
            self.work.finish(message, at)
            self.cost = self.cost if self.work.meter.total is None else self.work.meter.total
            return
        self.replies[id] = message
        if id == HELLO:
            self.abilities = Abilities(message.get("result") or {})
        elif not message.get("error"):
            chosen = self._choosing.pop(id, {})
            self.menu.mode.current = chosen.get("modeId", self.menu.mode.current)
            self.menu.model.current = chosen.get("modelId", self.menu.model.current)
            self.menu.feed(message.get("result") or {})

    def _request(self, message: Json) -> None:
        """It is noted first, so that even one which makes no sense gets a reply."""
        pending = self.pending[json.dumps(message["id"])] = Pending(message)
        params, id, work = message.get("params") or {}, derive_id(self._name, str(self._lines)), self._running
        if not work or work.cancelled_at:
            return
        if message["method"] == PERMISSION and params["options"]:
            for event in work.note_call(params["toolCall"]):
                self.emit(event)
            call, known = work.calls[str(params["toolCall"]["toolCallId"])], self.abilities.known
            ask = call.permission(id, titles_commands=bool(known and known.titles_commands))
            pending.call, pending.ruling = call, self._ruling_on(call)
            pending.ask = ask if pending.ruling is None else None
        elif message["method"] == FORM and params.get("mode", "form") == "form":
            form = Form(params)
            pending.ask, pending.form = form.ask(id), form
        if pending.ask:
            self.emit(Asked(self.purpose.session, pending.ask))

    def _rule(self) -> str:
        may = (
            f"change only {self.purpose.only_file}, and run no command"
            if self.purpose.only_file
            else "use no such tool"
        )
        return f"That was refused: here you may {may}. Go on without it."

    def _ruling_on(self, call: ToolCall) -> bool | None:
        known, purpose = self.abilities.known, self.purpose
        if known and call.id.startswith(known.harmless):
            return True
        if purpose.is_assistant:  # the tools that it may use need no asking
            return False
        if purpose.only_file and call.kind not in ("read", "search", "fetch"):
            return call.kind == "edit" and call.paths == [posixpath.normpath(purpose.only_file)]
        return None

    def _notice(self, method: str, params: Json, at: float) -> None:
        work = self._running
        if method == "$/cancel_request":
            if pending := self.pending.get(json.dumps(params.get("requestId"))):
                pending.ask = None
                self.emit(Busy(self.purpose.session))
        elif method == "_claude/sdkMessage" and work and (retry := params["message"])["subtype"] == "api_retry":
            cause = " ".join(str(retry.get(key) or "") for key in ("error_status", "error")).replace("_", " ").strip()
            self.emit(work.note_retry(cause, at + retry["retry_delay_ms"] / 1000))
        elif method == "session/update" and params["sessionId"] == (self.purpose.remote or params["sessionId"]):
            update = _as_the_protocol_has_it(params["update"])
            self.menu.feed(update)
            for event in work.feed(update) if work else ():
                self.emit(event)


def _as_the_protocol_has_it(update: Json) -> Json:
    """Gemini CLI tells of a change of mode as if the model had said so."""
    is_speech = update["sessionUpdate"] == "agent_message_chunk"
    if is_speech and (mode := _MODE_IN_WORDS.fullmatch(dig(update, "content", "text") or "")):
        return {"sessionUpdate": "current_mode_update", "currentModeId": mode[1]}
    return update
