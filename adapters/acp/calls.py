"""An agent's tool calls, as steps, as changes and as what a permission allows."""

import json
import re
import shlex
from collections.abc import Iterator
from difflib import unified_diff
from typing import Literal

from adapters.acp.rpc import Json, dig
from gateway.contracts.agent import FileChange
from gateway.contracts.events import Step
from gateway.contracts.requests import Ask
from gateway.toolkit.markdown import code
from gateway.toolkit.steps import end_of_output, relative, run_in

_KINDS: dict[str, Literal["command", "edit", "read", "search"]] = {
    "execute": "command",
    "edit": "edit",
    "delete": "edit",
    "move": "edit",
    "read": "read",
    "fetch": "read",
    "search": "search",
}
_ON_FILES = {"edit": "change", "delete": "delete", "move": "move", "read": "read"}
_FOLDER_KEYS = ("cwd", "workdir", "directory", "dir_path")
_SAY_NO_MORE = {"command", "description", "timeout", "run_in_background", "is_background", *_FOLDER_KEYS}
"""With any other input, the command is not all that would be allowed."""
_IN_A_FOLDER = re.compile(r"\[in (.+?)\](?= \(| \[background\]|$)", re.MULTILINE)
_EXIT_CODE = re.compile(r"\AExit code (\d+)\n?")
_FENCED = re.compile(r"\A(`{3,})\w*\n(.*)\n\1\s*\Z", re.DOTALL)
_PRINTED_KEPT = 20_000


class ToolCall:
    """An update brings only the fields that have changed."""

    def __init__(self, id: str, folder: str) -> None:
        self.id, self._folder, self._fields = id, folder, Json()
        self._printed, self._exit_code = "", None
        self.is_refused = self.by_subagent = False

    def update(self, fields: Json) -> None:
        self._fields |= {key: value for key, value in fields.items() if value is not None}
        meta = fields.get("_meta")
        self._printed = (self._printed + (dig(meta, "terminal_output_delta", "data") or ""))[-_PRINTED_KEPT:]
        if (exit_code := dig(meta, "terminal_exit", "exit_code")) is not None:
            self._exit_code = exit_code
        self.by_subagent |= is_a_subagents(fields)

    @property
    def kind(self) -> str:
        return str(self._fields.get("kind", "other"))

    @property
    def paths(self) -> list[str]:
        named = [*self._diffs, *self._fields.get("locations", ())]
        return list(dict.fromkeys(relative(each["path"], self._folder) for each in named))

    def step(self) -> Step | None:
        """None while it says too little to be worth showing."""
        status, kind = self._fields.get("status", "pending"), _KINDS.get(self.kind)
        is_unwritten = status == "pending" and self._fields.get("rawInput") == {}
        if is_unwritten or dig(self._fields, "rawInput", "questions"):
            return None
        delegates = not kind and dig(self._fields, "rawInput", "subagent_type")
        target = self._command() if kind == "command" else ", ".join(self.paths) if self.kind in _ON_FILES else ""
        step = Step(
            id=self.id,
            kind=kind or ("delegate" if delegates else "other"),
            target=target or self._title,
            state="running",
        )
        if status not in ("completed", "failed"):
            return step
        if kind == "command" and not self.is_refused:
            return self._ran(step, has_failed=status == "failed")
        if status == "failed" or self.is_refused:
            return step.but(state="failed", output=end_of_output(self._text()))
        return step.but(state="done")

    def changes(self) -> Iterator[FileChange]:
        for diff in self._diffs if self._fields.get("status") == "completed" else ():
            signs = [line[0] for line in _hunks(diff)]
            yield FileChange(
                path=relative(diff["path"], self._folder), added=signs.count("+"), removed=signs.count("-")
            )

    def permission(self, id: str, *, titles_commands: bool) -> Ask:
        """Its tool and targets are all that "Allow for session" remembers, so they must tell this call from others."""
        given, ask = self._fields.get("rawInput"), Ask(id=id, kind="permission", by_subagent=self.by_subagent)
        command = self._command() or (self._title if titles_commands else "")
        if (
            self.kind == "execute"
            and command
            and (not given or (isinstance(given, dict) and given.keys() <= _SAY_NO_MORE))
        ):
            ask = ask.but(title="run this command", tool="shell", targets=(command,))
            return run_in(ask, self._place(), self._folder)
        if self.kind in _ON_FILES and (paths := self.paths):
            verb = self._verb()
            title, tool = f"{verb} {'this file' if len(paths) == 1 else 'these files'}", self.kind
            diff = self._diff(named=len(paths) > 1)
            return ask.but(title=title, tool="delete" if "delete" in verb else tool, targets=tuple(paths), diff=diff)
        if self.kind == "fetch" and isinstance(url := dig(given, "url"), str):
            return ask.but(title="fetch this address", tool="webfetch", targets=(url,))
        name, text = str(self._fields.get("name", "")), self._text()
        details = [text] if text else []
        details += [each for each in _arguments(given) if each.partition(": ")[2] not in (text, self._title)]
        return ask.but(
            title=f"use {code(name)}" if name else "do this",
            tool=name.lower() or self.kind,
            targets=(self._title, *(details if given else [*details, f"(call {self.id})"])),
        )

    @property
    def _title(self) -> str:
        return str(self._fields.get("title") or self._fields.get("name") or "a tool")

    @property
    def _diffs(self) -> list[Json]:
        return [each for each in self._fields.get("content", ()) if each.get("type") == "diff"]

    def _place(self) -> str:
        """Gemini CLI tells it only in words."""
        told = _IN_A_FOLDER.match(self._text())
        given = (dig(self._fields, "rawInput", key) for key in _FOLDER_KEYS)
        return str(next(filter(None, given), told[1] if told else "."))

    def _verb(self) -> str:
        """A diff alone can look like less than it is."""
        kinds = {dig(diff, "_meta", "kind") for diff in self._diffs}
        if dig(self._fields, "rawInput", "replace_all"):
            return "make this change everywhere in"
        if "delete" in kinds:
            return "delete" if len(kinds) == 1 else "change or delete"
        if any(diff.get("oldText") is None for diff in self._diffs):
            return "create or overwrite" if len(self._diffs) == 1 else "change, create or overwrite"
        return _ON_FILES[self.kind]

    def _diff(self, *, named: bool) -> str:
        lines = []
        for diff in self._diffs:
            lines += [f"+++ {relative(diff['path'], self._folder)}"] if named else []
            lines += _hunks(diff)
        return "\n".join(lines)

    def _command(self) -> str:
        command = dig(self._fields, "rawInput", "command") or ""
        return shlex.join(command) if isinstance(command, list) else str(command)

    def _text(self) -> str:
        texts = (dig(each, "content", "text") or "" for each in self._fields.get("content", ()))
        return "\n".join(_FENCED.sub(r"\2", text) for text in texts if text)

    def _ran(self, step: Step, *, has_failed: bool) -> Step:
        """The protocol has no exit code, so each agent tells it in its own way, or not at all."""
        output, exit_code = self._printed or self._text(), self._exit_code
        if exit_code is None and has_failed and (told := _EXIT_CODE.match(output)):
            output, exit_code = output[told.end() :], int(told[1])
        if exit_code is None and has_failed:
            return step.but(state="failed", output=end_of_output(output))
        return step.but(state="done", exit_code=exit_code or 0, output=end_of_output(output))


def is_a_subagents(update: Json) -> bool:
    return bool(dig(update, "_meta", "claudeCode", "parentToolUseId"))


def _hunks(diff: Json) -> list[str]:
    old, new = ((diff.get(side) or "").splitlines() for side in ("oldText", "newText"))
    return list(unified_diff(old, new, lineterm=""))[2:]


def _arguments(given: object) -> list[str]:
    pairs = given.items() if isinstance(given, dict) else [("input", given)] if given else []
    return [f"{key}: {each if isinstance(each, str) else json.dumps(each, ensure_ascii=False)}" for key, each in pairs]
