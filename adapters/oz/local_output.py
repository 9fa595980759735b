"""What a local run prints, turned into the core's events and an ending. No I/O."""

from collections import deque
from typing import Literal

from pydantic import ValidationError

from adapters.oz import advice, outcome, wire
from gateway.contracts.agent import FileChange, Snapshot
from gateway.contracts.events import Planned, SessionEvent, Step, Stepped
from gateway.toolkit.markdown import code, paragraphs
from gateway.toolkit.steps import end_of_output

MAX_STEPS = 500
_KINDS: dict[str, Literal["command", "edit", "read", "search"]] = {
    "run_command": "command",
    "edit_files": "edit",
    "read_files": "read",
    "search_codebase": "search",
    "grep": "search",
    "file_glob": "search",
}


class LocalOutput:
    def __init__(self, session: str) -> None:
        self._session = session
        self.conversation = ""
        self.steps: dict[str, Step] = {}
        self._calls = 0
        self._open: dict[str, wire.Line] = {}
        self._lingering: dict[str, wire.Line] = {}  # commands that were left running in the background
        self._words: deque[str] = deque(maxlen=MAX_STEPS)  # one entry between two rounds of tool calls
        self._has_acted = False
        self._todos: dict[str, bool] = {}
        self._changes: dict[str, FileChange] = {}
        self._pulls: list[str] = []
        self._other_lines: deque[str] = deque(maxlen=20)

    def feed(self, printed: str) -> SessionEvent | None:
        try:
            line = wire.Line.from_json(printed)
        except ValidationError:
            if printed.strip():
                self._other_lines.append(printed)
            return None
        match line.type:
            case "agent" if line.text.strip():
                so_far = self._words.pop() if self._words and not self._has_acted else ""
                self._words.append(paragraphs(so_far, line.text.strip()))
                self._has_acted = False
            case "system" if line.event_type == "conversation_started":
                self.conversation = line.conversation_id or ""
            case "artifact_created" if line.artifact_type == "pull_request":
                self._pulls.append(line.url)
            case "update_todos" | "complete_todos":
                return self._plan(line)
            case "tool_call" if line.tool != "write_to_command":  # its result is that of the command
                return self._call(line)
            case "tool_result" | "tool_error" | "tool_canceled":
                return self._result(line)
        return None

    def so_far(self, state: Literal["answered", "failed", "stopped", "unfinished"], error: str = "") -> Snapshot:
        answer = outcome.with_pulls(self._pulls, outcome.answer_from([*self._words]) if state == "answered" else "")
        steps, changes = tuple(self.steps.values()), tuple(self._changes.values())
        return Snapshot(state=state, answer=answer, error=error, steps=steps, changes=changes)

    def ending(self, exit_code: int) -> Snapshot:
        if exit_code:
            return self.so_far("failed", advice.cli_failure(exit_code, "\n".join(self._other_lines)))
        if self._other_lines and not self._words and not self.steps:
            return self.so_far("failed", advice.unparsable("oz agent run", f"with {code(self._other_lines[-1])}"))
        return self.so_far("answered")

    def _plan(self, line: wire.Line) -> Planned:
        done = {title: True for title, is_done in self._todos.items() if is_done}
        if line.type == "update_todos":
            self._todos = done | {todo.title: todo.title in done for todo in line.todo_list}
        self._todos |= {todo.title: True for todo in line.completed_todos}
        current = next((title for title, is_done in self._todos.items() if not is_done), "")
        return Planned(self._session, sum(self._todos.values()), len(self._todos), current)

    def _call(self, line: wire.Line) -> Stepped:
        self._calls += 1
        self._has_acted, id = True, str(self._calls)
        self._open[id] = line
        named = [*line.file_paths, *(file.path for file in line.files or ()), *line.queries, *line.patterns]
        target = line.command or ", ".join(named) or line.query or line.name or line.tool
        if len(self.steps) >= MAX_STEPS:
            oldest = next(iter(self.steps))
            for known in (self.steps, self._open, self._lingering):
                known.pop(oldest, None)
        return self._show(Step(id=id, kind=_KINDS.get(line.tool, "other"), target=target, state="running"))

    def _result(self, line: wire.Line) -> Stepped | None:
        waiting = [*self._open.items(), *self._lingering.items()]
        if not (found := next(((id, call) for id, call in waiting if line.tool in ("", call.tool)), None)):
            return None
        id, call = found
        self._open.pop(id, None)
        if line.status == "running":
            self._lingering[id] = call
            return None
        self._lingering.pop(id, None)
        if line.type != "tool_result":
            return self._show(self.steps[id].but(state="failed", output=end_of_output(line.error)))
        self._count_changes(call.file_paths, line.diff)
        return self._show(self.steps[id].but(state="done", exit_code=line.exit_code, output=end_of_output(line.output)))

    def _count_changes(self, paths: tuple[str, ...], diff: str) -> None:
        lines = diff.splitlines() if len(paths) == 1 else []  # a diff of several does not say which line is whose
        marks = [line[:1] for line in lines if not line.startswith(("+++ ", "--- "))]
        for path in paths:
            old = self._changes.get(path, FileChange(path=path))
            self._changes[path] = old.but(added=old.added + marks.count("+"), removed=old.removed + marks.count("-"))

    def _show(self, step: Step) -> Stepped:
        self.steps[step.id] = step
        return Stepped(self._session, step)
