"""What has come of one prompt so far. No I/O: messages in, events out."""

from collections.abc import Iterator

from adapters.acp.calls import ToolCall, is_a_subagents
from adapters.acp.meter import Meter
from adapters.acp.rpc import Json, dig
from gateway.contracts.agent import Snapshot
from gateway.contracts.events import Planned, Retrying, SessionEvent, Spent, Step, Stepped
from gateway.toolkit.markdown import paragraphs, plain
from gateway.toolkit.steps import added_up, cut_short
from gateway.toolkit.wording import dotted

MAX_STEPS = 500
MAX_REMINDERS = 3


class Work:
    def __init__(self, id: str, session: str, folder: str, meter: Meter) -> None:
        self.id, self._session, self._folder, self.meter = id, session, folder, meter
        self.requests: list[str] = []
        """The ids of its `session/prompt`s: the first, and one for each decision that had to be put in words."""
        self.reply: Json | None = None
        """To the last of those."""
        self.calls: dict[str, ToolCall] = {}
        self.cancelled_at = self.ended_at = self.processes_before = 0.0
        self.is_command = self.is_stopped = self.is_denied = self.has_broken_down = False
        self.broken_rule = ""
        """What to tell it, if it gives up at a refusal that no person made."""
        self.follow_up = self.remark = self.if_silent = ""
        self.retry: Retrying | None = None
        self._steps: dict[str, Step] = {}
        self._messages: dict[str, list[str]] = {}
        self._has_acted_since = False

    def begin(self, request: str) -> None:
        self.requests.append(request)
        self.reply, self.cancelled_at, self.is_denied, self.follow_up = None, 0, False, ""

    def note(self, note: Json) -> None:
        """One that a gateway left on the tape."""
        self.is_stopped |= "stopped" in note
        self.is_denied |= "denied" in note
        self.is_command |= bool(note.get("is_command"))
        self.follow_up = paragraphs(self.follow_up, note.get("denied", ""))
        self.remark = note.get("remark", self.remark)
        self.if_silent = note.get("if_silent", self.if_silent)
        self.processes_before = note.get("processes_before", self.processes_before)

    def finish(self, reply: Json, at: float) -> None:
        self.reply, self.ended_at = reply, at
        if self.broken_rule and dig(reply, "result", "stopReason") == "cancelled" and not self.cancelled_at:
            self.is_denied, self.follow_up = True, self.broken_rule if len(self.requests) <= MAX_REMINDERS else ""
        self.broken_rule = ""
        self.meter.settle(dig(reply, "result", "usage"))

    def feed(self, update: Json) -> Iterator[SessionEvent]:
        match update["sessionUpdate"]:
            case "agent_message_chunk" if not is_a_subagents(update):
                self._say(update.get("messageId") or "", dig(update, "content", "text") or "")
            case "tool_call" | "tool_call_update":
                yield from self.note_call(update)
            case "plan" if not is_a_subagents(update):
                states = [(entry.get("status"), entry["content"]) for entry in update["entries"]]
                current = next((content for state, content in states if state == "in_progress"), "")
                yield Planned(self._session, sum(state == "completed" for state, _ in states), len(states), current)
            case "notice" if update["severity"] == "error":  # Codex repeats its warnings in every turn
                self.remark = dotted(self.remark, plain(update["title"], 1000))
            case "usage_update":
                self.meter.feed(update)
            case "session_info_update":
                # Codex tells of a provider's error as an ordinary answer, and only here that it is none.
                self.has_broken_down |= dig(update, "_meta", "codex", "threadStatus", "type") == "systemError"
                if dig(error := dig(update, "_meta", "codex", "error"), "willRetry"):
                    yield self.note_retry(error.get("additionalDetails") or error["message"])

    def note_call(self, fields: Json) -> Iterator[SessionEvent]:
        if (id := str(fields["toolCallId"])) not in self.calls:
            self.calls[id], self._has_acted_since, self.retry = ToolCall(id, self._folder), True, None
            if self.meter.count_call():
                yield Spent(self._session, self.id, 0, self.meter.unpriced)
        self.calls[id].update(fields)
        if (step := self.calls[id].step()) and step != self._steps.get(id):
            self._steps[id] = step
            yield Stepped(self._session, step)

    def note_retry(self, cause: str, at: float = 0) -> Retrying:
        self.retry = Retrying(self._session, self.retry.attempt + 1 if self.retry else 1, cause, at)
        return self.retry

    @property
    def words(self) -> str:
        """What it said after its last tool call, or else just before."""
        return paragraphs(*("".join(chunks).strip() for chunks in self._messages.values()))

    @property
    def last_message(self) -> str:
        return "".join(next(reversed(self._messages.values()), [])).strip()

    @property
    def is_busy(self) -> bool:
        return any(step.state == "running" for step in self._steps.values())

    @property
    def has_run_commands(self) -> bool:
        """Or may have: Codex calls one that only looks a read or a search."""
        return any(
            step.state != "done" or step.kind in ("command", "delegate", "other") for step in self._steps.values()
        )

    def so_far(self) -> Snapshot:
        return Snapshot(
            state="working",
            steps=tuple(self._steps.values())[-MAX_STEPS:],
            cost=self.meter.dollars,
            unpriced=((self.id, self.meter.unpriced),),
            context=self.meter.context,
            remark=self.remark,
        )

    def at_its_end(self) -> Snapshot:
        """But for its state and its words."""
        snapshot, changes = self.so_far(), (change for call in self.calls.values() for change in call.changes())
        return snapshot.but(steps=cut_short(snapshot.steps), changes=added_up(changes))

    def _say(self, message: str, text: str) -> None:
        if self._has_acted_since and text.strip():
            self._messages, self._has_acted_since = {}, False
        if not self._has_acted_since:
            self._messages.setdefault(message, []).append(text)
        self.retry = None
