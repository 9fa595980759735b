"""A run as a list shows it, whether Warp or our own records told of it. No I/O."""

import re
import time
from dataclasses import dataclass
from typing import Literal

from adapters.oz import outcome, wire
from adapters.oz.attempts import Attempt
from gateway.contracts.cards import Action, Document, Row
from gateway.contracts.digest import Item
from gateway.toolkit.markdown import code, plain, shorten
from gateway.toolkit.wording import dotted, duration

Icon = Literal["idle", "working", "asking", "done", "failed", "warning"]
_ICONS: dict[str, Icon] = {
    "SUCCEEDED": "done",
    "FAILED": "failed",
    "ERROR": "failed",
    "BLOCKED": "asking",
    "CANCELLED": "idle",
}
_ENDED: dict[str, tuple[str, Icon]] = {
    "answered": ("done", "done"),
    "failed": ("failed", "failed"),
    "stopped": ("cancelled", "idle"),
    "unfinished": ("interrupted", "warning"),
}


@dataclass(frozen=True)
class RunSummary:
    title: str
    state: str
    icon: Icon
    at: float
    cancellable: bool
    name: str
    """Of its session, if it was started here."""
    run_id: str = ""
    pulls: tuple[str, ...] = ()
    question: str = ""
    """What a blocked run waits for."""

    @classmethod
    def of_attempt(cls, attempt: Attempt) -> "RunSummary":
        unended: tuple[str, Icon] = ("running", "working") if attempt.is_running else ("not sent", "warning")
        state, icon = _ENDED[attempt.ending.state] if attempt.ending else unended
        return cls(attempt.title, state, icon, attempt.at, attempt.is_running, attempt.name)

    @classmethod
    def of_run(cls, run: wire.Run, recent: list[Attempt]) -> "RunSummary":
        return cls(
            title=run.title or "Untitled",
            state=outcome.in_words(run.state),
            icon=_ICONS.get(run.state, "working" if run.is_active else "warning"),
            at=run.updated_at.timestamp(),
            cancellable=run.is_active and run.is_run_type_cancellable is not False,
            name=next((attempt.name for attempt in recent if attempt.handle == run.run_id), ""),
            run_id=run.run_id,
            pulls=run.pulls,
            question=run.status_message.message if run.status_message and run.state == "BLOCKED" else "",
        )

    @property
    def id(self) -> str:
        return self.name or self.run_id

    @property
    def reply(self) -> str:
        return f"reply {self.name}" if self.name else f"oz cloud --run {self.run_id}"

    @property
    def line(self) -> str:
        return dotted(
            f"**{plain(self.title, 60)}**", self.state, f"{duration(time.time() - self.at)} ago", code(self.id)
        )

    @property
    def _label(self) -> str:
        """Each button names its run, since chat puts those of all rows together."""
        return self.name or shorten(self.title, 20)

    @property
    def _reply_action(self) -> Action:
        asks = "What should Oz do next?" + (" It spends Warp credits." if self.run_id else "")
        return Action(label=f"Reply to {self._label}", command=self.reply, asks=asks)

    def actions(self, *, follow_up: bool) -> tuple[Action, ...]:
        cancel = Action(label=f"Cancel {self._label}", command=f"oz cancel {self.id}", style="danger")
        return (self._reply_action,) * follow_up + (cancel,) * self.cancellable

    def row(self) -> Row:
        name = "-".join(re.findall(r"\w+", self.title))[:60] or "run"
        return Row(
            text=dotted(self.line, plain(self.question)),
            rows=tuple(Row(text=link) for link in outcome.pull_links(self.pulls)),
            state=self.icon,
            actions=self.actions(follow_up=self.icon == "asking"),
            menu=() if self.icon == "asking" else (self._reply_action,),
            document=Document(name=f"oz/{self.id}/{name}.md", read=f"oz report {self.id}"),
        )

    def item(self) -> Item:
        text = dotted(f"**{plain(self.title, 50)}**: {self.state}", *outcome.pull_links(self.pulls))
        show, standing = ("show", f"oz status {self.run_id}"), f"oz {self.run_id} {self.state}"
        if self.icon == "asking":
            replies = (show, ("answer", self.reply))
            return Item(text=f"Oz, {text}", replies=replies, standing=f"{standing} {self.at}")
        if self.icon in ("failed", "warning") and not self.name:  # ours is numbered already, as a failed turn
            return Item(text=f"Oz, {text}", replies=(show,))
        return Item(text=text, standing=standing if self.icon == "working" else "")
