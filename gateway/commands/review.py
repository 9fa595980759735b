"""A session's changes as documents, and what an editor sends back: comments on lines, and selections."""

import asyncio
from collections.abc import Sequence
from functools import partial
from urllib.parse import quote, unquote

from bindings.builders import BuilderStore
from bindings.sessions import Session
from gateway.contracts.agent import FileChange
from gateway.contracts.cards import Card, Document, File, Row
from gateway.contracts.commands import Call, Command
from gateway.contracts.errors import Refused
from gateway.contracts.requests import Option, Question
from gateway.projects.builder_sessions import BuilderSessions
from gateway.projects.changes.diffs import Diffs, withheld
from gateway.projects.changes.patches import (
    as_files,
    diff_of,
    diff_of_a_path,
    too_long_a_patch,
    what_is_hard_to_see,
)
from gateway.projects.transfer.file_kinds import is_secret, without_secrets
from gateway.projects.transfer.sharing import CANNOT_BE_MASKED
from gateway.sessions.agents import Agents
from gateway.sessions.finder import SessionFinder
from gateway.sessions.prompts import Prompts
from gateway.toolkit.components import Component
from gateway.toolkit.editing import read_review
from gateway.toolkit.markdown import code
from gateway.toolkit.masking import Masker
from gateway.toolkit.wording import count, dotted, first_argument

MAX_FILES, MAX_FILES_IN_CHAT = 500, 20
"""Limit (vscode): Changed files beneath a builder.
Limit (reviewing): Changed files that a message lists."""
_SIDES = ("old", "new", "patch")


def file_rows(session: Session, files: Sequence[FileChange]) -> tuple[Row, ...]:
    def row(file: FileChange) -> Row:
        path = file.path.removeprefix(f"{session.folder}/")
        before, after, patch = (f"side {session.key} {side} {_spelled(path)}" for side in _SIDES)
        review = f"feedback {session.key}"
        document = Document(name=path, read=after, before=before, patch=patch, review=review, session=session.key)
        document = document.but(whose=session.label)
        text = f"{code(file.path)} +{file.added} −{file.removed}"
        return Row(text=dotted(text, "not shown")) if is_secret(path) else Row(text=text, document=document)

    return tuple(map(row, files))


def first_file_rows(session: Session, files: Sequence[FileChange]) -> tuple[Row, ...]:
    rows = file_rows(session, files[:MAX_FILES_IN_CHAT])
    rest = Row(text=f"and {len(files) - len(rows):,} more", more=f"files {session.key}")
    return (*rows, rest) if files[len(rows) :] else rows


def about(session: Session, heading: str) -> str:
    return dotted(code(session.name) if session.name else "", heading)


def _spelled(path: str) -> str:
    """So that reading the command, which trims it, gives the same path."""
    return path if path.isprintable() and path == path.strip() and not path.startswith("%:") else f"%:{quote(path)}"


class ReviewCommands(Component):
    _mask: Masker
    _agents: Agents
    _builders: BuilderStore
    _finder: SessionFinder
    _prompts: Prompts
    _diffs: Diffs
    _builder_sessions: BuilderSessions

    def commands(self) -> list[Command]:
        prompt, hidden = partial(Command, prompts=True), partial(Command, role="viewer", slow=True, hidden=True)
        usage = "BUILDER PATH:LINE: TEXT"
        return [
            prompt("feedback", "Send comments on lines as one review", self.feedback, usage, "member"),
            prompt(
                "builder send", "Prompt a builder that you then choose", self.send, "TEXT", selection="Send to Builder"
            ),
            hidden("files", "List the changed files", self.files, "BUILDER"),
            hidden("side", "One side of a change", self.side, "BUILDER old|new|patch PATH"),
        ]

    async def files(self, call: Call) -> Card:
        session, _ = await self._session(call)
        changes = await self._diffs.changes(await self._agents.folder_of(session))
        text = "" if (files := changes.files) else "No changes yet."
        if len(files) > MAX_FILES:
            text = f"⚠️ The first {MAX_FILES} of {len(files):,}. Narrow them with {diff_of_a_path(session.name)}."
        return Card(text=text, rows=file_rows(session, files[:MAX_FILES]), footer=changes.caveat)

    async def side(self, call: Call) -> Card:
        session, rest = await self._session(call)
        side, path = first_argument(rest)
        path = unquote(path.removeprefix("%:")) if path.startswith("%:") else path
        if side not in _SIDES or not path or path.startswith("/") or ".." in path.split("/"):
            raise Refused("Use `!side BUILDER old PATH`, `new PATH` or `patch PATH`, with a path inside its folder.")
        if "\ufffd" in path:
            diff = diff_of(session.name)
            raise Refused(f"That file's name is not UTF-8, so it cannot be opened here. It is in the patch of {diff}.")
        folder, name = await self._agents.folder_of(session), path.rpartition("/")[2]
        if side == "patch":
            return await self._patch(folder, path, name)
        content = await asyncio.to_thread(without_secrets, self._mask, await self._diffs.side(folder, path, side))
        if content is None:
            raise withheld(path, CANNOT_BE_MASKED)
        return Card(files=(File(name=name, mime="text/plain", content=content),))

    async def _patch(self, folder: str, path: str, name: str) -> Card:
        patches = await self._diffs.patches(folder, path, exactly=True)
        if patches.is_cut:
            raise Refused(too_long_a_patch(path))
        if patches.private and not patches.by_repo:
            raise withheld(path)
        if not patches.by_repo:
            unchanged = "Git ignores it, or it does not differ from the merge base."
            return Card(text="It changed, but is not text." if patches.binaries else unchanged)
        *_, (repo, patch) = patches.by_repo.items()  # before a submodule's file comes the move of its commit
        (*_, file), notes = as_files(patches, "", self._mask)
        notes = [what_is_hard_to_see(patch), *notes, "" if repo == "." else f"Its paths start in {code(repo)}."]
        return Card(text=" ".join(filter(None, notes)), files=(file.but(name=f"{name}.diff"),))

    async def feedback(self, call: Call) -> None:
        session, text = await self._session(call)
        if not (comments := read_review(text)[1]):
            raise Refused("Add a comment on each line, as in `src/app.py:12: name this better`.")
        heading = f"A review of your changes, with {count(len(comments), 'comment')} to address."
        await self._prompts.forward(call, f"{heading}\n\n{text}", to=session)

    async def send(self, call: Call) -> None:
        if not call.text:
            raise Refused("Add what the builder should do.")
        names = [builder.name for builder in await self._builders.all() if not builder.stopped]
        if not names:
            raise Refused("No builder is running. Start one with `!builder start ID`.")
        if len(names) > 1:
            names = list(call.ask(Question(text="Which builder?", options=tuple(Option(label=n) for n in names))))
        await self._prompts.forward(call, call.text, to=await self._builder_sessions.session_named(call, names[0]))

    async def _session(self, call: Call) -> tuple[Session, str]:
        """A row names it by its key, and a person by its builder. Also gives the rest of the text."""
        word, rest = first_argument(call.text)
        by_key = await self._finder.by_key(call, word, "viewer")
        session = by_key or await self._builder_sessions.session_named(call, word)
        if session.kind == "assistant":
            raise Refused("An assistant has no files. Name a builder.")
        return session, rest
