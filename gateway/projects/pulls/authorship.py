"""Telling whose feedback is: a writer's, an outsider's, or the builder's own under someone's login."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from bindings.builders import BuilderStore
from bindings.sessions import SessionStore
from gateway.contracts.events import Step
from gateway.contracts.forge import Feedback, Forge
from gateway.projects.pulls.records import Opinion, Sight
from gateway.sessions.history import History
from gateway.sessions.queue import TurnQueue
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import shorten

MAX_OPINIONS, LAST_TURNS = 200, 20
GIST = 200
ROUNDING = 1
"""Forges give whole seconds."""
TELLING_LENGTH = 12


@dataclass(frozen=True)
class Shift:
    """A turn of the builder's."""

    start: float
    end: float
    steps: Sequence[Step]


def may_be_the_builders(feedback: Feedback, logins: Iterable[str], shifts: Iterable[Shift]) -> bool:
    """If it came during a turn under a login that the agent may have, or the agent had used its very words."""
    texts = [_letters(each)[:80] for each in (feedback.text, *(line.text for line in feedback.lines))]
    has_its_login = feedback.author.lower() in map(str.lower, logins)
    for shift in (each for each in shifts if feedback.at >= each.start - ROUNDING):
        could_post = any(step.kind in ("command", "delegate", "other") for step in shift.steps)
        if not could_post or (feedback.at > shift.end + ROUNDING and not has_its_login):
            continue
        typed = _letters(" ".join(step.target for step in shift.steps if step.kind == "command"))
        if any(text in typed for text in texts if len(text) >= TELLING_LENGTH):
            return True
        if has_its_login and feedback.at <= shift.end:
            return True
    return False


def _letters(text: str) -> str:
    """Quoting for a shell or for JSON leaves these as they are."""
    return "".join(filter(str.isalnum, text.replace("\\n", "")))


class Authorship(Component):
    _sessions: SessionStore
    _builders: BuilderStore
    _queue: TurnQueue
    _history: History

    async def opinions(
        self, forge: Forge, sight: Sight, builder: str, feedback: Sequence[Feedback]
    ) -> tuple[Opinion, ...]:
        """Each is judged once, since the turns that it is judged by are not kept for long. It must be masked."""
        sources = {each.id: each.source for each in sight.opinions}
        if new := [each for each in feedback if each.id not in sources]:
            authors = {each.author for each in new}
            writers = {author for author in authors if await forge.can_write(sight.repo, author)}
            logins, shifts = (sight.request.author, await forge.login()), await self._shifts(builder)
            sources |= {each.id: _source(each, writers, logins, shifts) for each in new}
        # A flood of outsiders' comments must not push a review out.
        kept = {each.id for each in sorted(feedback, key=lambda each: sources[each.id] != "outsider")[-MAX_OPINIONS:]}
        return tuple(_opinion(each, sources[each.id]) for each in feedback if each.id in kept)

    async def _shifts(self, name: str) -> list[Shift]:
        builder = await self._builders.get(name)
        if not (session := builder and await self._sessions.get(builder.session)):
            return []
        shifts = []
        # The running one first, since it may end meanwhile.
        if (turn := await self._queue.head(session)) and turn.state != "queued":
            steps = await self._history.steps_so_far(turn.id)
            shifts.append(Shift(turn.started_at, math.inf, [*steps, _NOT_YET_STORED]))
        past = await self._history.turns(session.key, LAST_TURNS)
        return shifts + [Shift(each.started_at, each.ended_at, each.steps) for each in past]


_NOT_YET_STORED = Step(id="", kind="other", target="", state="running")


def _source(
    feedback: Feedback, writers: set[str], logins: Sequence[str], shifts: Sequence[Shift]
) -> Literal["writer", "outsider", "builder"]:
    if feedback.author not in writers:
        return "outsider"
    return "builder" if may_be_the_builders(feedback, logins, shifts) else "writer"


def _opinion(feedback: Feedback, source: Literal["writer", "outsider", "builder"]) -> Opinion:
    words = feedback.text.strip() or next((line.text for line in feedback.lines), "")
    gist = shorten(words, GIST) if source != "outsider" else ""
    fields = feedback.model_dump(exclude={"text", "lines"})
    return Opinion(**fields, text=gist, source=source, line_count=len(feedback.lines))
