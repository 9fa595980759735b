"""The filter: which of an agent's events matter, and what they add up to. No I/O and no model."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import dropwhile

from gateway.contracts.events import (
    Asked,
    Busy,
    Failed,
    Idle,
    Planned,
    Retrying,
    SessionEvent,
    Settled,
    Spent,
    Step,
    Stepped,
    Tokens,
)
from gateway.toolkit import shell

MAX_STEPS = 500
"""Limit (operations): Steps that are kept of one turn."""
_SAY_NO_WITH_1 = {"grep", "egrep", "fgrep", "rg", "diff", "cmp", "test", "[", "which", "pgrep", "git grep", "git diff"}


class Effect(Enum):
    NONE = auto()
    REDRAW = auto()
    """The status message may need an edit."""
    RELAY = auto()
    """A request opened or closed."""
    COUNT = auto()
    """The turn has cost more."""
    LOOK = auto()
    """The turn may be over or held up: read the agent's stored messages."""


@dataclass
class Progress:
    steps: dict[str, Step] = field(default_factory=dict)
    plan: Planned | None = None
    retry: Retrying | None = None
    error: str = ""
    calls: dict[str, float] = field(default_factory=dict)
    """What each model call cost."""
    unpriced: dict[str, Tokens] = field(default_factory=dict)

    def feed(self, event: SessionEvent) -> Effect:
        match event:
            case Stepped(step=step):
                return self.note(step)
            case Planned():
                self.plan = event
                return Effect.REDRAW
            case Retrying():
                self.retry = event
                return Effect.LOOK if event.at else Effect.REDRAW
            case Spent():
                self.calls[event.call] = event.dollars
                if event.unpriced:
                    self.unpriced[event.call] = event.unpriced
                return Effect.COUNT
            case Busy():
                self.error = ""  # the agent got past it
            case Asked() | Settled():
                return Effect.RELAY
            case Failed(error=error):
                self.error = self.error or error
                return Effect.LOOK
            case Idle():
                return Effect.LOOK
        return Effect.NONE

    def note(self, step: Step) -> Effect:
        known = self.steps.get(step.id)
        if known and (known == step or step.state == "running"):
            return Effect.NONE
        self.steps[step.id], self.retry = step, None
        if len(self.steps) > MAX_STEPS:
            del self.steps[next(iter(self.steps))]
        return Effect.REDRAW

    @property
    def cost(self) -> float:
        return sum(self.calls.values())

    @property
    def current(self) -> Step | None:
        latest_first = list(reversed(self.steps.values()))
        return next((step for step in latest_first if step.state == "running"), next(iter(latest_first), None))


def is_failure(step: Step) -> bool:
    """A command that went wrong. Finding no match or no difference is an answer, not a failure."""
    if step.kind != "command" or step.state != "done" or step.exit_code == 0:
        return False
    parts = _parts(step)
    if step.exit_code != 1 or not parts:
        return True
    program, *arguments = [*dropwhile(lambda word: "=" in word, parts[-1])] or [""]
    program = program.rpartition("/")[2]
    says_no = {program, " ".join([program, *arguments[:1]])} & _SAY_NO_WITH_1
    an_earlier_part_may_have_failed = len(parts) > 1 and "&&" in step.target and step.output
    return not says_no or bool(an_earlier_part_may_have_failed)


def unresolved_failures(steps: Iterable[Step]) -> list[Step]:
    """Failed commands that no later run of the same or a broader command put right."""
    failures: dict[tuple[str, ...], Step] = {}
    for step in steps:
        if is_failure(step):
            failures[_gist(step)] = step
        elif failures and step.kind == "command" and step.exit_code == 0 and (gist := _gist(step)):
            failures = {failed: run for failed, run in failures.items() if failed[: len(gist)] != gist}
    return list(failures.values())


def _parts(step: Step) -> list[tuple[str, ...]]:
    return [words for words in shell.parse(step.target).parts if words[0] != "cd"]


def _gist(step: Step) -> tuple[str, ...]:
    words = (word for words in _parts(step) for word in words)
    return tuple(word for word in words if not word.startswith("-") or word in ("--help", "--version"))
