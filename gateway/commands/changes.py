"""Commands that show what a session did. They cost no tokens."""

import re
from collections.abc import Sequence
from functools import partial

from bindings.sessions import Session
from gateway.commands.review import about, first_file_rows
from gateway.contracts.cards import Card, Row
from gateway.contracts.commands import Call, Command
from gateway.contracts.errors import Refused
from gateway.contracts.events import Step
from gateway.projects.builder_sessions import BuilderSessions
from gateway.sessions.cards import changes_line, step_row
from gateway.sessions.finder import SessionFinder
from gateway.sessions.history import History, PastTurn
from gateway.sessions.progress import is_failure
from gateway.sessions.queue import TurnQueue
from gateway.state.activity import steps_command
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import as_text, code, fence, plain, shorten
from gateway.toolkit.wording import ago, count, dotted

MAX_COMMANDS, MAX_TURNS = 10, 5
_TESTING = re.compile(r"\b(?:\w*tests?|jest|rspec|tox)\b")


class ChangeCommands(Component):
    _queue: TurnQueue
    _history: History
    _finder: SessionFinder
    _builder_sessions: BuilderSessions

    def commands(self) -> list[Command]:
        tool = partial(Command, role="viewer", slow=True, tool=True)
        hidden = partial(Command, role="viewer", hidden=True)
        return [
            tool("changes", "Show the last turn's files, commands and tests", self.changes, "[BUILDER]"),
            tool("history", "Show the last prompts and answers", self.history, "[BUILDER]"),
            hidden("history steps", "A turn's steps, or one", self.steps, "SESSION TURN [STEP]"),
        ]

    async def changes(self, call: Call) -> Card:
        session = await self._session(call, call.text)
        diff = code(f"!diff {session.name}" if call.text else "!diff")
        if not (turn := await self._history.last(session.key)):
            return Card(text=f"No turn has ended in this session yet. See the work so far with {diff}.")
        files = () if turn.undone else turn.changes
        is_working = bool(await self._queue.going(session))
        commands = [step for step in turn.steps if step.kind == "command"]
        unchanged = "No files changed where git can see" if commands else "No files changed"
        unchanged = "Its changes were undone" if turn.undone else unchanged
        all_steps = steps_command(session.key, turn.id)
        rows = (
            Row(text=dotted(changes_line(files) or unchanged, turn.caveat), rows=first_file_rows(session, files)),
            Row(text=count(len(commands), "command"), rows=_command_rows(commands, all_steps)),
        )
        heading = f"{turn.ending.kind.capitalize()} {ago(turn.ended_at)}: {plain(turn.prompt, 100)}"
        advice = "Another turn is under way: see all work so far" if is_working else "See the patch"
        return Card(text=about(session, heading), rows=rows, footer=f"{advice} with {diff}")

    async def history(self, call: Call) -> Card:
        session = await self._session(call, call.text)
        turns = await self._history.turns(session.key, last=MAX_TURNS + 1)
        rows = tuple(map(_history_row, turns[-MAX_TURNS:]))
        footer = f"The last {MAX_TURNS} turns. The dashboard has the earlier ones" if turns[MAX_TURNS:] else ""
        return Card(rows=rows, footer=footer) if rows else Card(text="No turn has ended in this session yet.")

    async def steps(self, call: Call) -> Card:
        key, turn, wanted = [*call.text.split(maxsplit=2), "", "", ""][:3]
        if not (session := await self._finder.by_key(call, key, "viewer")):
            raise Refused("There is no such session. See this one's last turn with `!changes`.")
        steps = await self._steps(session, turn)
        if step := next((step for step in steps if step.id == wanted), None):
            return Card(text="\n".join(map(fence, _details(step))))
        rows = (
            step_row(step).but(more=f"{steps_command(key, turn)} {step.id}" if _details(step) else "") for step in steps
        )
        return Card(rows=tuple(rows)) if steps else Card(text="No steps are kept for that turn.")

    async def _steps(self, session: Session, turn: str) -> Sequence[Step]:
        if any(each.id == turn for each in await self._queue.turns(session)):
            return await self._history.steps_so_far(turn)
        past = await self._history.turn(session.key, turn)
        return past.steps if past else ()

    async def _session(self, call: Call, typed: str) -> Session:
        if typed:
            return await self._builder_sessions.session_named(call, typed)
        return (await self._finder.here(call, "viewer"))[1]


def _history_row(turn: PastTurn) -> Row:
    changes = "undone" if turn.undone else changes_line(turn.changes)
    answer = Row(text=dotted(plain(as_text(turn.answer), 400) or turn.ending.kind, changes))
    return Row(text=f"{ago(turn.ended_at)}, {plain(turn.author)}: {plain(turn.prompt, 150)}", rows=(answer,))


def _details(step: Step) -> list[str]:
    """What its row leaves out."""
    whole = "" if shorten(step.target, 100) == step.target else step.target
    return [text for text in (whole, step.output) if text.strip()]


def _command_rows(commands: Sequence[Step], all_steps: str) -> tuple[Row, ...]:
    rows = tuple(map(_command_row, commands[-MAX_COMMANDS:]))
    earlier = len(commands) - len(rows)
    return (Row(text=f"{earlier:,} earlier", more=all_steps), *rows) if earlier else rows


def _command_row(step: Step) -> Row:
    failed = is_failure(step) or step.state != "done"
    shows_result = failed or _TESTING.search(step.target)
    last_line = step.output.strip().rpartition("\n")[2].strip("= ") if shows_result else ""
    return Row(text=f"{'✗' if failed else '✓'} {code(step.target, 100)} {plain(last_line, 100)}".strip())
